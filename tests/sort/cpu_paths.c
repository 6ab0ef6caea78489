/* Every path of the CPU sort: each SIMD level, team and threshold, and keys chosen to mislead. */
#include "core/cpu.h"
#include "sort/check.h"
#include "sort/cpu/counting.h"
#include "sort/cpu/thresholds.h"
#include "sort/reference.h"
#include "sort/shapes.h"
#include "sort/trial.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

static wki_cpu_limits limits;

/* Scratch of exactly the stated size and full of rubbish, so that a sanitizer sees any overrun. */
static wk_status sort_under_limits(wk_context *context, const wki_sort_job *job)
{
    wki_sort_shape shape = wki_shape_of_job(job);
    wki_sort_arrays arrays = wki_arrays_of_job(job);
    size_t bytes = wki_cpu_sort_scratch_bytes_under(context, &shape, &limits);
    void *scratch = bytes ? aligned_alloc(256, bytes) : NULL;
    if (bytes && !scratch)
        return WK_OUT_OF_MEMORY;
    if (scratch)
        memset(scratch, 0xEE, bytes);
    const char *method = "";
    wk_status st = wki_cpu_sort_under(context, &shape, &arrays, &limits, scratch, &method);
    wki_ran(context, WKI_CPU, method);
    free(scratch);
    return st;
}

static int restore(void **state)
{
    (void)state;
    ctx->simd = wki_cpu_simd();
    limits = wki_usual_cpu_limits;
    return (int)wk_set_threads(ctx, 0);
}

static void check_at_every_level(sort_case c)
{
    c.sort = sort_under_limits;
    for (ctx->simd = WKI_PORTABLE; ctx->simd < wki_cpu_simd(); ctx->simd++)
        check_sort(c);
    check_sort(c);
}

static void choose_low_limits(void)
{
    static const int threads[] = {1, 1, 2, 3, 5, 8};
    limits.thread_keys = random_count(2000);
    limits.direct_keys = random_count(1500);
    limits.bucket_keys = limits.direct_keys + random_count(3000);
    limits.cached_bytes = random_below(2) ? 0 : SIZE_MAX;
    limits.hints = random_below(2) ? WKI_HINT_ALWAYS : WKI_HINT_NEVER;
    limits.narrow_positions = random_below(4) ? UINT32_MAX : 0;
    assert_ok(wk_set_threads(ctx, threads[random_below(WKI_COUNT_OF(threads))]));
}

static size_t rounds(size_t usual)
{
    return size_of_tests() == LARGE_TESTS ? 10 * usual : usual;
}

static void every_size_of_network(void **state)
{
    (void)state;
    static const wk_type types[] = {WK_U32, WK_I64, WK_F32, WK_F64};
    static const char *const shapes[] = {"any-bits", "timestamps", "few-bits"};
    for (size_t count = 1; count <= 530; count++)
        for (size_t t = 0; t < WKI_COUNT_OF(types); t++)
            check_at_every_level((sort_case){.type = types[t],
                                             .flags = (unsigned)random_below(2),
                                             .count = count,
                                             .shape = shapes[random_below(3)],
                                             .seed = next_random()});
}

static void every_size_of_tags(void **state)
{
    (void)state;
    static const wk_type types[] = {WK_U32, WK_I64, WK_F32, WK_F64};
    static const char *const shapes[] = {"any-bits", "zipf", "few-bits", "clusters", "distinct-16"};
    for (size_t count = 1; count <= 2100; count += count < 270 || count > 2040 ? 1 : 37) {
        for (size_t t = 0; t < WKI_COUNT_OF(types); t++)
            check_at_every_level((sort_case){.kind = random_below(2) ? SORT_ORDER : SORT_PAIRS,
                                             .type = types[t],
                                             .value_size = wk_type_size(types[t]),
                                             .flags = random_below(4) == 0,
                                             .count = count,
                                             .shape = shapes[random_below(WKI_COUNT_OF(shapes))],
                                             .seed = next_random()});
    }
}

/* AVX2 compares 64-bit keys as doubles, which leaves out some at one end of their range. */
static void short_sorts_of_extreme_keys(void **state)
{
    (void)state;
    static const wk_type types[] = {WK_U64, WK_I64, WK_F64};
    uint64_t keys[70];
    for (size_t round = 0; round < rounds(3000); round++) {
        size_t count = 1 + random_below(WKI_COUNT_OF(keys));
        for (size_t i = 0; i < count; i++)
            keys[i] = random_below(count) > 1
                          ? next_random() >> 2
                          : (random_below(2) << 63) + ((random_below(13) - 6) << 52) +
                                random_below(3) - 1;
        check_at_every_level((sort_case){.type = types[round % 3],
                                         .flags = (unsigned)random_below(2),
                                         .count = count,
                                         .keys = keys});
    }
}

static void short_rows_side_by_side(void **state)
{
    (void)state;
    for (size_t round = 0; round < rounds(3000); round++) {
        size_t length = 2 + round % 33;
        trial t = any_trial(WHOLE, length * (15 + random_below(round % 50 ? 40 : 2000)));
        t.extent = ROWS;
        t.args.row_length = length;
        check_trial(t, false);
    }
}

static void random_cases_under_low_limits(void **state)
{
    (void)state;
    for (size_t round = 0; round < rounds(700); round++) {
        choose_low_limits();
        check_at_every_level(random_sort_case(random_count(round % 2 ? 30000 : 3000) + 20));
    }
}

/* Clusters within clusters, at the ends of the range too: every level of bins and buckets meets
 * heavy values, outliers and long shared prefixes. */
static void fill_with_nested_clusters(void *keys, size_t key_bytes, size_t count)
{
    enum { CENTRES = 6 };
    int bits = 8 * (int)key_bytes;
    uint64_t centres[CENTRES];
    uint64_t widths[CENTRES];
    for (int k = 0; k < CENTRES; k++) {
        const uint64_t near[] = {0, (uint64_t)1 << (bits - 1), next_random(),
                                 k ? centres[k - 1] : 0};
        centres[k] = near[random_below(4)] + (next_random() >> random_below(64) >> (64 - bits));
        widths[k] = UINT64_MAX >> random_below((size_t)bits) >> (64 - bits) >> 1;
    }
    bool every_scale = random_below(3) == 0;
    size_t rarity = 2 + random_count(1000);
    for (size_t i = 0; i < count; i++) {
        int k = 0;
        while (k < CENTRES - 1 && random_below(rarity) == 0)
            k++;
        uint64_t offset = (next_random() & widths[k]) >> (every_scale ? random_below(64) : 0);
        wki_store_key(keys, key_bytes, i, centres[k] + offset - (every_scale ? 0 : widths[k] / 2));
    }
}

static void nested_clusters(void **state)
{
    for (size_t round = 0; round < rounds(500); round++) {
        restore(state);
        if (round % 3)
            choose_low_limits();
        sort_case c = random_sort_case(200 + random_count(round % 25 ? 10000 : 400000));
        if (wk_type_size(c.type) < 4)
            c.type = WK_U64;
        c.keys_offset = 0;
        void *keys = must_alloc(c.count * wk_type_size(c.type));
        fill_with_nested_clusters(keys, wk_type_size(c.type), c.count);
        c.keys = keys;
        check_at_every_level(c);
        free(keys);
    }
}

static void expect_method(sort_case c, const char *method)
{
    check_at_every_level(c);
    assert_string_equal(wk_last_method(ctx), method);
}

static void both_sides_of_the_direct_sort(void **state)
{
    (void)state;
    sort_case c = {.shape = "uniform"};
    assert_ok(wk_set_threads(ctx, 2));
    for (c.type = WK_U32; c.type <= WK_U64; c.type++) {
        for (limits.hints = WKI_HINT_ALWAYS; limits.hints <= WKI_HINT_NEVER; limits.hints++) {
            c.count = limits.direct_keys;
            expect_method(c, "in the cache");
            c.count++;
            expect_method(c, "radix");
        }
        limits.hints = WKI_HINT_AS_SUITS;
    }
    c.type = WK_F64;
    c.shape = "normal";
    expect_method(c, "radix, sampled buckets");
}

static void both_sides_of_counting_narrow_keys(void **state)
{
    (void)state;
    expect_method((sort_case){.type = WK_I8, .count = 511, .shape = "uniform"}, "in the cache");
    expect_method((sort_case){.type = WK_I8, .count = 512, .shape = "uniform"}, "counting");
    sort_case c = {.type = WK_I16, .flags = WK_DESCENDING, .count = 131071, .shape = "uniform"};
    expect_method(c, "in the cache");
    c.count++;
    expect_method(c, "counting");
}

static void both_sides_of_a_full_bucket(void **state)
{
    (void)state;
    /* A few far keys leave all the others in the first bucket. */
    enum { FAR_KEYS = 40 };
    assert_ok(wk_set_threads(ctx, 2));
    uint64_t *keys = must_alloc((limits.bucket_keys + 1 + FAR_KEYS) * sizeof *keys);
    for (size_t near = limits.bucket_keys; near <= limits.bucket_keys + 1; near++) {
        for (size_t i = 0; i < near + FAR_KEYS; i++)
            keys[i] = i < FAR_KEYS ? next_random() | (uint64_t)1 << 63 : next_random() >> 34;
        check_at_every_level((sort_case){.type = WK_U64, .count = near + FAR_KEYS, .keys = keys});
    }
    free(keys);
}

static void ranges_around_those_that_are_counted(void **state)
{
    (void)state;
    const size_t spans[] = {60,
                            820,
                            1024,
                            16383,
                            16384,
                            16385,
                            WKI_MAX_COUNTED_KEYS * 3 / 4 - 1,
                            WKI_MAX_COUNTED_KEYS * 3 / 4};
    assert_ok(wk_set_threads(ctx, 1));
    for (size_t s = 0; s < WKI_COUNT_OF(spans); s++) {
        size_t count = spans[s] > 20000 ? 130000 : spans[s] > 2000 ? 20000 : 70000;
        int64_t *keys = must_alloc(count * sizeof *keys);
        for (size_t i = 0; i < count; i++)
            keys[i] =
                (int64_t)(i % 16 == 0 ? i / 16 % 2 * spans[s] : random_below(spans[s] + 1)) - 500;
        check_at_every_level((sort_case){.type = WK_I64, .count = count, .keys = keys});
        bool counted = count > limits.direct_keys && s + 1 < WKI_COUNT_OF(spans);
        assert_int_equal(strcmp(wk_last_method(ctx), "counting") == 0, counted);
        free(keys);
    }
}

/* Keys in order, of which a few are replaced, moved or appended, up to more than are set aside. */
static void outliers_among_keys_in_order(void **state)
{
    size_t recognised = 0;
    for (size_t round = 0; round < rounds(400); round++) {
        restore(state);
        if (round % 2)
            choose_low_limits();
        sort_case c = random_sort_case(300 + random_count(60000));
        size_t bytes = wk_type_size(c.type);
        char *keys = generate_keys(c), *ordered = generate_keys(c);
        int64_t *order = reference_order(c.type, keys, c.count, c.flags & WK_DESCENDING, false);
        for (size_t i = 0; i < c.count; i++)
            memcpy(ordered + i * bytes, keys + (size_t)order[i] * bytes, bytes);
        for (size_t left = random_count(c.count / 15); left > 0; left--) {
            const size_t places[] = {random_below(c.count), c.count - left, left - 1};
            memcpy(ordered + places[round / 2 % 3] * bytes, keys + random_below(c.count) * bytes,
                   bytes);
        }
        c.keys = ordered;
        check_at_every_level(c);
        recognised += strcmp(wk_last_method(ctx), "nearly in order") == 0;
        free(order);
        free(ordered);
        free(keys);
    }
    assert_in_range(recognised, rounds(50), rounds(333));
}

/* The rest is in any order, or is itself a run or two. */
static void a_long_first_run(void **state)
{
    size_t merged = 0;
    for (size_t round = 0; round < rounds(150); round++) {
        restore(state);
        if (round % 2)
            choose_low_limits();
        sort_case c = random_sort_case(400 + random_count(30000));
        size_t bytes = wk_type_size(c.type);
        char *keys = generate_keys(c), *runs = generate_keys(c);
        for (size_t first = 0, run = 0; run <= round % 3 && first < c.count; run++) {
            size_t left = c.count - first;
            size_t length = run && run == round % 3 ? left : left + 1 - random_count(left);
            const char *from = keys + first * bytes;
            int64_t *order = reference_order(c.type, from, length, c.flags, c.kind != SORT_KEYS);
            for (size_t i = 0; i < length; i++)
                memcpy(runs + first++ * bytes, from + (size_t)order[i] * bytes, bytes);
            free(order);
        }
        c.keys = runs;
        check_at_every_level(c);
        merged += strcmp(wk_last_method(ctx), "merging runs") == 0;
        free(runs);
        free(keys);
    }
    assert_in_range(merged, rounds(25), rounds(140));
}

/* Some turn up late, and some are zeros of both signs or NaNs, which tie in a stable sort. */
static void few_values(void **state)
{
    size_t counted = 0;
    for (size_t round = 0; round < rounds(300); round++) {
        restore(state);
        if (round % 2)
            choose_low_limits();
        sort_case c = random_sort_case(300 + random_count(20000));
        size_t bytes = wk_type_size(c.type);
        uint64_t sign = (uint64_t)1 << (8 * bytes - 1);
        const uint64_t special[] = {0, sign, sign - 1, UINT64_MAX};
        uint64_t values[40];
        size_t value_count = 1 + random_count(WKI_COUNT_OF(values) - 1);
        for (size_t v = 0; v < value_count; v++)
            values[v] = random_below(8) ? next_random() : special[random_below(4)];
        void *keys = must_alloc(c.count * bytes);
        size_t late = random_below(c.count);
        for (size_t i = 0; i < c.count; i++)
            wki_store_key(keys, bytes, i, values[random_below(value_count - (i < late))]);
        c.keys = keys;
        check_at_every_level(c);
        counted += strcmp(wk_last_method(ctx), "counting few values") == 0;
        free(keys);
    }
    assert_in_range(counted, rounds(40), rounds(280));
}

/* From one to nearly all, which is more than there is room to save of 8-byte keys. */
static void zeros_and_nans_keep_their_bits(void **state)
{
    static const wk_type types[] = {WK_F16, WK_BF16, WK_F32, WK_F64};
    for (size_t round = 0; round < rounds(200); round++) {
        restore(state);
        if (round % 3)
            choose_low_limits();
        sort_case c = {.kind = SORT_PAIRS,
                       .type = types[round % 4],
                       .flags = (unsigned)random_below(2),
                       .value_size = 4 << random_below(2),
                       .count = 257 + random_count(20000)};
        size_t bytes = wk_type_size(c.type);
        uint64_t sign = (uint64_t)1 << (8 * bytes - 1);
        size_t rarity = random_count(c.count);
        void *keys = must_alloc(c.count * bytes);
        for (size_t i = 0; i < c.count; i++) {
            uint64_t tied = random_below(2) ? 0 : sign - 1 - random_below(8);
            wki_store_key(keys, bytes, i,
                          random_below(rarity) ? next_random() : tied | (next_random() & sign));
        }
        c.keys = keys;
        check_at_every_level(c);
        free(keys);
    }
}

/* It gets a bucket of its own, also where it is the least or the greatest. */
static void one_common_key(void **state)
{
    (void)state;
    for (size_t round = 0; round < rounds(100); round++) {
        choose_low_limits();
        sort_case c = random_sort_case(5000 + random_count(20000));
        size_t bytes = wk_type_size(c.type);
        const uint64_t choices[] = {0, UINT64_MAX, next_random()};
        uint64_t common = choices[random_below(3)];
        size_t percent = 15 + random_below(85);
        void *keys = must_alloc(c.count * bytes);
        for (size_t i = 0; i < c.count; i++)
            wki_store_key(keys, bytes, i,
                          random_below(100) < percent ? common
                          : random_below(2)           ? common + random_below(9) - 4
                                                      : next_random());
        c.keys = keys;
        check_at_every_level(c);
        free(keys);
    }
}

/* From one value to more than the table takes, and from a minority of the keys to all. */
static void repeated_keys(void **state)
{
    (void)state;
    static const wk_type types[] = {WK_I32, WK_U64, WK_F32, WK_F64};
    enum { COUNT = 12000 };
    uint64_t *keys = must_alloc(COUNT * sizeof *keys);
    size_t counted = 0;
    for (size_t round = 0; round < rounds(500); round++) {
        choose_low_limits();
        sort_case c = {.type = types[round % 4],
                       .flags = (unsigned)random_below(2),
                       .count = COUNT,
                       .keys = keys};
        size_t values = random_count(400);
        size_t percent = 20 + random_below(100);
        for (size_t i = 0; i < COUNT; i++) {
            uint64_t key = random_below(100) < percent ? wki_random(round + random_count(values))
                                                       : next_random();
            wki_store_key(keys, wk_type_size(c.type), i, key);
        }
        check_at_every_level(c);
        counted += strcmp(wk_last_method(ctx), "counting repeats") == 0;
    }
    assert_in_range(counted, rounds(250), rounds(475));
    free(keys);
}

/* One key spoils a short cut that all the others, and so the sample, suggest. */
static void one_key_out_of_line(void **state)
{
    (void)state;
    static const char *const shapes[] = {"sorted", "reversed", "all-equal", "below-1000"};
    static const char *const methods[] = {"already in order", "reversal", "already in order",
                                          "counting"};
    enum { STRIPE = 12000, COUNT = 2 * STRIPE };
    static const size_t places[] = {0, 63, 64, 4096, 4097, STRIPE - 1, STRIPE, COUNT - 1};
    limits.direct_keys = limits.thread_keys = 1000;
    assert_ok(wk_set_threads(ctx, 2));
    for (size_t s = 0; s < WKI_COUNT_OF(shapes); s++) {
        sort_case c = {.type = WK_U32, .count = COUNT, .shape = shapes[s]};
        expect_method(c, methods[s]);
        for (size_t i = 0; i < 2 * WKI_COUNT_OF(places); i++) {
            uint32_t *keys = generate_keys(c);
            keys[places[i / 2]] = i % 2 ? UINT32_MAX : 0;
            c.keys = keys;
            check_at_every_level(c);
            free(keys);
        }
    }
}

/* In either direction and by either rule for ties, with zeros of both signs among them. */
static void stable_sorts_of_keys_in_order(void **state)
{
    (void)state;
    size_t recognised = 0;
    for (size_t round = 0; round < rounds(100); round++) {
        choose_low_limits();
        sort_case c = random_sort_case(1024 + random_below(6000));
        c.kind = round % 2 ? SORT_ORDER : SORT_PAIRS;
        c.value_size = 1 + random_below(12);
        c.values_offset = 0;
        c.shape = random_below(2) ? "any-bits" : "distinct-16";
        size_t bytes = wk_type_size(c.type);
        char *keys = generate_keys(c), *ordered = generate_keys(c);
        for (size_t i = 0; i < 8; i++)
            wki_store_key(keys, bytes, i, (uint64_t)(i % 2) << (8 * bytes - 1));
        int64_t *order = reference_order(c.type, keys, c.count, random_below(2), random_below(2));
        for (size_t i = 0; i < c.count; i++)
            memcpy(ordered + i * bytes, keys + (size_t)order[i] * bytes, bytes);
        c.keys = ordered;
        check_at_every_level(c);
        recognised += bytes >= 4 && strcmp(wk_last_method(ctx), "already in order") == 0;
        memcpy(ordered + random_below(c.count) * bytes, keys + 8 * bytes, bytes);
        check_at_every_level(c);
        free(order);
        free(ordered);
        free(keys);
    }
    assert_in_range(recognised, rounds(8), rounds(50));
}

static void large_teams(void **state)
{
    (void)state;
    static const int threads[] = {2, 7, 16, 61};
    for (size_t t = 0; t < WKI_COUNT_OF(threads); t++) {
        assert_ok(wk_set_threads(ctx, threads[t]));
        limits.thread_keys = t < 2 ? wki_usual_cpu_limits.thread_keys : 2000;
        for (size_t round = 0; round < rounds(3); round++)
            check_at_every_level(random_sort_case(70000 + random_below(100000)));
    }
}

static void fewer_threads_than_asked(void **state)
{
    (void)state;
    int levels = omp_get_max_active_levels();
    int dynamic = omp_get_dynamic();
    for (int round = 0; round < 60; round++) {
        /* With no active level OpenMP grants one thread; when dynamic, at most the idle cores. */
        omp_set_max_active_levels(round % 2 ? 0 : levels);
        omp_set_dynamic(1);
        choose_low_limits();
        assert_ok(wk_set_threads(ctx, omp_get_num_procs() + 5));
        check_at_every_level(random_sort_case(5000 + random_below(20000)));
    }
    omp_set_max_active_levels(levels);
    omp_set_dynamic(dynamic);
}

static void small_sorts_allocate_nothing(void **state)
{
    (void)state;
    assert_ok(wk_release_scratch(ctx));
    for (int round = 0; round < 200; round++) {
        sort_case c = random_sort_case(100);
        c.failing_allocation = 1;
        assert_int_equal(sort_scratch_bytes(c), 0);
        check_sort(c);
    }
}

static void both_sides_of_the_stack(void **state)
{
    (void)state;
    for (int round = 0; round < 30; round++) {
        sort_case c = random_sort_case(1);
        while (c.count < 5000 && sort_scratch_bytes(c) == 0)
            c.count++;
        check_at_every_level(c);
        c.count--;
        check_at_every_level(c);
    }
}

#define TEST(name) cmocka_unit_test_setup(name, restore)

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(every_size_of_network),
        TEST(every_size_of_tags),
        TEST(short_sorts_of_extreme_keys),
        TEST(short_rows_side_by_side),
        TEST(random_cases_under_low_limits),
        TEST(nested_clusters),
        TEST(both_sides_of_the_direct_sort),
        TEST(both_sides_of_counting_narrow_keys),
        TEST(both_sides_of_a_full_bucket),
        TEST(ranges_around_those_that_are_counted),
        TEST(outliers_among_keys_in_order),
        TEST(a_long_first_run),
        TEST(few_values),
        TEST(zeros_and_nans_keep_their_bits),
        TEST(one_common_key),
        TEST(repeated_keys),
        TEST(one_key_out_of_line),
        TEST(stable_sorts_of_keys_in_order),
        TEST(large_teams),
        TEST(fewer_threads_than_asked),
        TEST(small_sorts_allocate_nothing),
        TEST(both_sides_of_the_stack),
    };
    return RUN_TESTS(argc, argv, tests);
}
