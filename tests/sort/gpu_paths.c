/* The GPU's sorts of keys alone, on device memory: both sides of each threshold, and keys made to
 * mislead the MSD sort's sample. */
#include "core/memory.h"
#include "sort/gpu_check.h"
#include "sort/shapes.h"

#include <stdlib.h>

static void both_sides_of_one_block(void **state)
{
    (void)state;
    force_method(WKI_MSD_SORT);
    static const struct {
        sort_kind kind;
        wk_type type;
        size_t paired, lone;
    } blocks[] = {{SORT_KEYS, WK_U32, 16384, 32768}, {SORT_KEYS, WK_F64, 8192, 20480}};
    for (int lone = 0; lone < 2; lone++) {
        claim_shared_kib(lone ? 227 : 99);
        for (size_t i = 0; i < WKI_COUNT_OF(blocks); i++) {
            size_t capacity = lone ? blocks[i].lone : blocks[i].paired;
            for (size_t count = capacity - 1; count <= capacity + 1; count++)
                check_by(case_of(blocks[i].kind, blocks[i].type, "uniform", count),
                         count <= capacity ? "one block" : "MSD radix");
        }
    }
}

static void every_shape_in_rounds(void **state)
{
    (void)state;
    force_method(WKI_MSD_SORT);
    for (int shape = 0; wk_distribution(shape, NULL); shape++) {
        for (size_t i = 0; i < by_size(2, 8, 12); i++) {
            size_t count = 33000 + random_count(by_size(40000, 3000000, 8000000));
            check(case_of(i % 2 ? SORT_ORDER : SORT_KEYS, wide_types[random_below(i % 2 ? 3 : 6)],
                          wk_distribution(shape, NULL), count));
        }
    }
}

/* Bins of every size around a warp's halo, of equal and of different keys. */
static void crowded_bins_in_a_block(void **state)
{
    (void)state;
    enum { COUNT = 4000 };
    uint64_t *keys = must_alloc(COUNT * sizeof *keys);
    for (size_t crowd = 2; crowd < COUNT; crowd += crowd < 20 ? by_size(3, 1, 1) : crowd) {
        for (uint64_t spread = 1; spread <= 1000; spread *= 1000) {
            for (size_t i = 0; i < COUNT; i++)
                keys[i] = (i % (COUNT / crowd) << 50) + random_below(spread);
            check_by((sort_case){.type = WK_U64, .count = COUNT, .keys = keys}, "one block");
        }
    }
    free(keys);
}

/* Counts lie around multiples of a block's threads, and the largest code is what pads them. */
static void crowded_keys_in_a_block(void **state)
{
    (void)state;
    force_method(WKI_MSD_SORT);
    static const char *const shapes[] = {"few-bits", "clusters", "distinct-16", "zipf"};
    for (size_t round = 0; round < by_size(16, 120, 120); round++) {
        claim_shared_kib(round % 2 ? 227 : 99);
        sort_case c = case_of(SORT_KEYS, random_wide_type(), shapes[round / 2 % 4], 0);
        size_t bytes = wk_type_size(c.type);
        size_t most = (round % 2 ? bytes == 4 ? 131072 : 163840 : 65536) / bytes;
        c.count = wki_min(512 * (1 + random_below(most / 512)) + random_below(3) - 1, most);
        c.count = random_below(5) ? c.count : 40 + random_below(400);
        void *keys = generate_keys(c);
        for (int i = 0; i < 4; i++)
            wki_store_key(keys, bytes, random_below(c.count), i % 2 ? UINT64_MAX : 0);
        c.keys = keys;
        check_by(c, "one block");
        free(keys);
    }
}

/* The sample sees one value. Keys at every power of two from it then cost a round for each digit.
 */
static void a_crowd_with_neighbours_at_every_scale(void **state)
{
    (void)state;
    force_method(WKI_MSD_SORT);
    size_t count = by_size(40000, 150000, 3000000);
    for (size_t i = 0; i < by_size(2, 6, 6); i++) {
        sort_case c = case_of(SORT_KEYS, wide_types[(i * 4 + i / 3) % 6], "uniform", count);
        size_t bytes = wk_type_size(c.type);
        void *keys = generate_keys(c);
        uint64_t crowd = next_random();
        for (size_t at = 0; at < count; at++)
            if (at % 8)
                wki_store_key(keys, bytes, at, crowd);
        for (size_t bit = 0; bit < 8 * bytes; bit++)
            wki_store_key(keys, bytes, random_below(count), crowd ^ (uint64_t)1 << bit);
        c.keys = keys;
        check_by(c, "MSD radix");
        c.kind = SORT_ORDER;
        check(c);
        free(keys);
    }
}

static void narrow_keys_are_counted(void **state)
{
    (void)state;
    force_method(WKI_MSD_SORT);
    size_t count = by_size(50000, 1000000, 30000000);
    static const uint32_t ranges[] = {1, 2, 1000, 3800};
    for (size_t i = 0; i < WKI_COUNT_OF(ranges); i++) {
        uint64_t ends[] = {0, next_random() >> 1, -(uint64_t)ranges[i]};
        for (size_t end = 0; end < WKI_COUNT_OF(ends); end++) {
            sort_case c = case_of(SORT_KEYS, random_below(2) ? WK_U32 : WK_U64, NULL, count);
            void *keys = must_alloc(count * sizeof(uint64_t));
            for (size_t at = 0; at < count; at++)
                wki_store_key(keys, wk_type_size(c.type), at, ends[end] + random_below(ranges[i]));
            c.keys = keys;
            check_by(c, "counting");
            free(keys);
        }
    }
}

/* One stray key, at every distance from a narrow range and on both sides of it. */
static void a_stray_that_the_sample_misses(void **state)
{
    (void)state;
    force_method(WKI_MSD_SORT);
    enum { COUNT = 50000, CENTRE = 100000 };
    int32_t *keys = must_alloc(COUNT * sizeof *keys);
    static const int32_t distances[] = {2046, 2047, 2048, 70000, INT32_MAX - CENTRE};
    for (size_t i = 0; i < 2 * WKI_COUNT_OF(distances); i++) {
        for (size_t at = 0; at < COUNT; at++)
            keys[at] = CENTRE - 1 + (int32_t)random_below(3);
        keys[random_below(COUNT)] = CENTRE + (i % 2 ? 1 : -1) * distances[i / 2];
        check((sort_case){.type = WK_I32, .count = COUNT, .keys = keys});
    }
    free(keys);
}

static void zeros_and_nans_among_many(void **state)
{
    (void)state;
    force_method(WKI_MSD_SORT);
    static const double specials[] = {0.0, -0.0, NAN, -NAN, INFINITY, -INFINITY};
    size_t count = by_size(35000, 190000, 5000000);
    for (size_t i = 0; i < by_size(3, 12, 12); i++) {
        sort_case c = case_of((sort_kind)(i % 3), i % 2 ? WK_F32 : WK_F64, "normal", count);
        void *keys = generate_keys(c);
        for (size_t at = 0; at < count; at += i < 6 ? 1 + random_below(3) : 1)
            wki_store_key(keys, wk_type_size(c.type), at,
                          wki_bits_of_real(c.type, specials[random_below(6)]));
        c.keys = keys;
        check(c);
        c.flags |= WK_NO_WAIT;
        check(c);
        free(keys);
    }
}

static void gpus_with_less_shared_memory(void **state)
{
    (void)state;
    for (size_t round = 0; round < by_size(24, 120, 120); round++) {
        claim_shared_kib(round % 2 ? 64 : 99);
        check(random_sort_case(random_count(by_size(50000, 150000, 150000))));
    }
}

static void short_keys_at_every_density(void **state)
{
    (void)state;
    force_method(WKI_COUNTING_SORT);
    for (size_t count = 1; count < by_size(100000, 20000000, 60000000); count = count * 4 + 13)
        for (wk_type type = WK_U8; type <= WK_BF16; type++)
            if (wk_type_size(type) <= 2)
                check_by(case_of(SORT_KEYS, type, count % 2 ? "normal" : "any-bits", count),
                         "counting");
}

static void any_mix_of_memory(void **state)
{
    (void)state;
    for (wk_memory keys = WK_HOST; keys <= WK_DEVICE; keys++) {
        for (wk_memory values = WK_HOST; values <= WK_DEVICE; values++) {
            sort_case c = random_sort_case(random_count(by_size(10000, 100000, 100000)));
            c.kind = (sort_kind)(1 + random_below(2));
            c.keys_offset = c.values_offset = 0;
            c.keys_memory = keys;
            c.values_memory = values;
            check_sort(c);
        }
    }
}

static void without_waiting(void **state)
{
    (void)state;
    force_method(WKI_MSD_SORT);
    for (size_t round = 0; round < by_size(10, 60, 60); round++) {
        sort_case c = random_sort_case(random_count(by_size(50000, 150000, 150000)));
        c.flags |= WK_NO_WAIT;
        check(c);
    }
    static const char *const shapes[] = {"few-bits", "half-one-value", "normal", "below-1000"};
    for (size_t i = 0; i < by_size(4, 8, 8); i++) {
        sort_case c = case_of(SORT_KEYS, wide_types[(5 + i * 4) % 6], shapes[i % 4],
                              by_size(60000, 1000000, 3000000));
        c.flags |= WK_NO_WAIT;
        check_by(c, "MSD radix");
        c.kind = SORT_ORDER;
        c.type = wide_types[i % 3];
        check_by(c, "MSD radix");
    }
}

static void both_sides_of_the_least_counts(void **state)
{
    (void)state;
    if (size_of_tests() == SMALL_TESTS)
        skip();
    static const struct {
        sort_kind kind;
        wk_type type;
        unsigned flags;
        size_t least;
        const char *below, *from;
    } steps[] = {{SORT_KEYS, WK_F32, 0, 2000000, "LSD radix", "MSD radix"},
                 {SORT_KEYS, WK_I64, WK_NO_WAIT, 8000000, "sample sort", "MSD radix"},
                 {SORT_ORDER, WK_F32, 0, 2000000, "LSD radix", "MSD radix"},
                 {SORT_ORDER, WK_F64, 0, 8000000, "sample sort", "radix on prefixes"},
                 {SORT_KEYS, WK_I32, 0, 20481, "one block", "sample sort"},
                 {SORT_PAIRS, WK_F32, 0, 3000001, "LSD radix", "sample sort"},
                 {SORT_KEYS, WK_U16, 0, 4000000, "sample sort", "counting"}};
    claim_shared_kib(227);
    for (size_t i = 0; i < WKI_COUNT_OF(steps); i++) {
        sort_case c = case_of(steps[i].kind, steps[i].type, "normal", steps[i].least);
        c.flags |= steps[i].flags;
        check_by(c, steps[i].from);
        c.count--;
        check_by(c, steps[i].below);
    }
}

/* Sizes that take lone blocks, then two rounds by plan, and up to three levels of sample sort. */
static void large_arrays(void **state)
{
    (void)state;
    if (size_of_tests() != LARGE_TESTS)
        skip();
    static const size_t counts[] = {5000000, 12000000, 25000000, 70000000};
    for (size_t i = 0; i < WKI_COUNT_OF(counts) * 6; i++)
        check(case_of((sort_kind)(i % 3), wide_types[random_below(3) + i % 2 * 3],
                      wk_distribution((int)random_below(WKI_SHAPE_COUNT), NULL),
                      counts[i / 6] + i));
    check_by(case_of(SORT_KEYS, WK_F32, "normal", 230000001), "MSD radix");
    check_by(case_of(SORT_ORDER, WK_U64, "clusters", 8000000), "sample sort");
    check_by(case_of(SORT_PAIRS, WK_I32, "uniform", 250000000), "sample sort");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(both_sides_of_one_block),
        TEST(every_shape_in_rounds),
        TEST(crowded_bins_in_a_block),
        TEST(crowded_keys_in_a_block),
        TEST(a_crowd_with_neighbours_at_every_scale),
        TEST(narrow_keys_are_counted),
        TEST(a_stray_that_the_sample_misses),
        TEST(zeros_and_nans_among_many),
        TEST(gpus_with_less_shared_memory),
        TEST(short_keys_at_every_density),
        TEST(any_mix_of_memory),
        TEST(without_waiting),
        TEST(both_sides_of_the_least_counts),
        TEST(large_arrays),
    };
    return RUN_TESTS(argc, argv, tests);
}
