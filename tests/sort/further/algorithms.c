/* Every row of the table of algorithms. WARPKIT_TEST_ALGORITHMS, a list such as ",quick,merge,",
 * picks some. */
#include "core/types.h"
#include "sort/further/further.h"
#include "sort/shapes.h"

#include <stdio.h>

static const wk_algorithm *algorithm;
static unsigned more_flags;

static bool next_algorithm(int *index)
{
    const char *picked = getenv("WARPKIT_TEST_ALGORITHMS");
    while ((algorithm = wk_sort_algorithm((*index)++))) {
        char word[64];
        snprintf(word, sizeof word, ",%s,", algorithm->name);
        if ((!picked || strstr(picked, word)) && can_be_checked(algorithm))
            return true;
    }
    return false;
}

static wk_status sort_with(wk_context *context, const wki_sort_job *job)
{
    unsigned flags = (job->descending ? WK_DESCENDING : 0U) | more_flags;
    const char *name = algorithm->name;
    if (job->kind == WKI_SORT_KEYS)
        return wk_sort_with(context, name, job->type, job->keys, job->count, flags);
    if (job->kind == WKI_SORT_ORDER)
        return wk_argsort_with(context, name, job->type, job->keys, job->count, job->values, flags);
    return wk_sort_pairs_with(context, name, job->type, job->keys, job->values, job->value_size,
                              job->count, flags);
}

/* Keys that are close in their order: around zero, or around the middle of an unsigned type. Floats
 * are both zeros and the denormal numbers beside them. */
static void *narrow_keys(sort_case c, uint64_t range)
{
    size_t bytes = wk_type_size(c.type);
    uint64_t sign = (uint64_t)1 << (8 * bytes - 1);
    bool real = wki_type_is_float(c.type);
    uint64_t base = c.type >= WK_I8 ? -(range / 2) : random_below(2) * (sign - range / 2);
    void *keys = must_alloc(c.count * bytes + 1);
    for (size_t i = 0; i < c.count; i++) {
        uint64_t step = random_below(range);
        wki_store_key(keys, bytes, i, real ? step / 2 | (step % 2) * sign : base + step);
    }
    return keys;
}

static void check(sort_case c, uint64_t range)
{
    void *keys = algorithm->max_range ? narrow_keys(c, range) : NULL;
    c.keys = keys;
    c.sort = sort_with;
    c.keys_memory = random_memory();
    c.values_memory = random_memory();
    check_sort(c);
    if (c.count > 0 && strcmp(algorithm->name, "radix") != 0)
        assert_string_equal(wk_last_method(ctx), algorithm->name);
    free(keys);
}

static size_t most_keys(void)
{
    return algorithm->max_keys ? by_size(120, 3000, 6000) : by_size(6000, 150000, 400000);
}

void algorithms_match_the_reference(void **state)
{
    (void)state;
    for (int index = 0; next_algorithm(&index);) {
        for (size_t turn = 0; turn < by_size(10, 60, 60); turn++) {
            sort_case c = random_sort_case(random_count(most_keys()));
            c.type = (wk_type)(turn % WKI_TYPE_COUNT);
            c.kind = (sort_kind)(turn % SORT_KIND_COUNT);
            c.flags = turn / 30 % 2 ? c.flags : turn % 4 < 2 ? WK_DESCENDING : 0;
            c.keys_offset = random_below(4) * wk_type_size(c.type);
            c.values_offset = c.kind == SORT_PAIRS ? c.values_offset : 0;
            c.shape = turn % 2 && wki_type_is_float(c.type) ? "any-bits" : c.shape;
            wk_set_threads(ctx, (int)random_below(5));
            lower_limits(random_below(2));
            check(c, random_count(by_size(3000, 100000, 3000000)));
        }
    }
    lower_limits(false);
    wk_set_threads(ctx, 0);
}

/* A leaf, a warp's tile and a block's first run, for each width of key. */
void algorithms_at_their_borders(void **state)
{
    (void)state;
    if (on_opencl())
        skip();
    static const size_t borders[] = {1, 32, 256, 512, 1024, 2048, 8192, 16384, 32768};
    static const sort_case widths[] = {{.kind = SORT_KEYS, .type = WK_I32},
                                       {.kind = SORT_ORDER, .type = WK_F32},
                                       {.kind = SORT_ORDER, .type = WK_F64}};
    for (int index = 0; next_algorithm(&index);) {
        for (size_t i = 0; i < 9 * WKI_COUNT_OF(borders); i++) {
            sort_case c = widths[i % 3];
            c.count = borders[i / 9] + i / 3 % 3 - 1;
            c.shape = "any-bits";
            c.seed = i;
            if (c.count <= most_keys() && (size_of_tests() != SMALL_TESTS || i % 7 == 0))
                check(c, 100);
        }
    }
}

/* A quadratic quicksort would not end within the test's time. */
void algorithms_on_hard_orders(void **state)
{
    (void)state;
    static const char *const shapes[] = {"sorted",     "reversed",       "all-equal",
                                         "organ-pipe", "half-one-value", "distinct-16"};
    for (int index = 0; next_algorithm(&index);) {
        bool recursive = !strcmp(algorithm->name, "quick") || !strcmp(algorithm->name, "merge");
        size_t count = recursive ? by_size(33000, 200000, 2000000) : by_size(300, 2500, 5000);
        for (size_t i = 0; i < WKI_COUNT_OF(shapes); i++) {
            lower_limits(i % 2 == 0);
            check_sort((sort_case){.kind = i == 1 || i == 4 ? SORT_ORDER : SORT_KEYS,
                                   .type = algorithm->max_range ? WK_U16 : WK_U32,
                                   .count = count + i,
                                   .shape = shapes[i],
                                   .sort = sort_with});
        }
    }
}

void counting_in_every_range(void **state)
{
    (void)state;
    if (on_opencl())
        skip();
    for (int index = 0; next_algorithm(&index);) {
        if (!algorithm->max_range)
            continue;
        size_t count = by_size(20000, 100000, 3000000);
        lower_limits(size_of_tests() == SMALL_TESTS);
        for (uint64_t range = 1; range < 2 * count; range = 7 * range + 2)
            check((sort_case){.type = range % 2 ? WK_I32 : WK_I64, .count = count}, range);

        /* Neighbouring counters of one byte that overflow, again and again. */
        uint32_t *keys = must_alloc(count * sizeof *keys);
        for (size_t i = 0; i < count; i++)
            keys[i] = i == 0 ? 0 : (uint32_t)(by_size(2000, 300000, 300000) + random_below(6));
        check_sort((sort_case){.type = WK_U32, .count = count, .keys = keys, .sort = sort_with});
        free(keys);
        lower_limits(false);

        static const double halves[] = {2.5, 1, 1000, 0, 7, 2.5};
        check_sort((sort_case){
            .kind = SORT_ORDER, .type = WK_F64, .count = 6, .keys = halves, .sort = sort_with});
        int64_t wide[] = {-5, -4, (int64_t)algorithm->max_range - 5};
        sort_case c = {.type = WK_I64, .count = 3, .keys = wide, .sort = sort_with};
        c.keys_memory = on_gpu() ? WK_DEVICE : WK_HOST;
        check_sort_refused(c, WK_BAD_INPUT);
        assert_refused(wk_sort_with(ctx, algorithm->name, WK_I64, wide, 3, 0), WK_BAD_INPUT,
                       "that makes 67108865, and the limit is 67108864");
        assert_refused(
            wk_sort_with_algorithm(ctx, algorithm->name, WK_U64, (uint64_t[]){UINT64_MAX, 0}, 2, 0),
            WK_BAD_INPUT, "too wide");
    }
}

static int stop(void *user, const char *phase, uint64_t done, uint64_t total)
{
    (void)user;
    (void)phase;
    return done <= total;
}

void quadratic_sorts_refuse_and_stop(void **state)
{
    (void)state;
    if (on_opencl())
        skip();
    for (int index = 0; next_algorithm(&index);) {
        if (!algorithm->max_keys)
            continue;
        sort_case c = {
            .type = WK_I32, .count = algorithm->max_keys + 1, .shape = "sorted", .sort = sort_with};
        check_sort_refused(c, WK_BAD_INPUT);
        assert_non_null(strstr(wk_error(ctx), "seconds on the CPU"));
        if (size_of_tests() == SMALL_TESTS)
            continue;
        more_flags = WK_FORCE;
        check_sort(c);
        more_flags = 0;

        int32_t *keys = must_alloc(c.count * sizeof *keys);
        for (size_t i = 0; i < c.count; i++)
            keys[i] = -(int32_t)i;
        wk_set_progress_callback(ctx, stop, NULL);
        wk_status st = wk_sort_with(ctx, algorithm->name, WK_I32, keys, c.count, WK_FORCE);
        wk_set_progress_callback(ctx, NULL, NULL);
        assert_int_equal(st, WK_CANCELLED);
        assert_ok(wk_sort(ctx, WK_I32, keys, c.count, WK_DESCENDING));
        for (size_t i = 0; i < c.count; i++)
            assert_int_equal(keys[i], -(int32_t)i);
        free(keys);
    }
}

void algorithms_refuse_bad_calls(void **state)
{
    (void)state;
    uint32_t keys[] = {2, 1};
    assert_null(wk_sort_algorithm(-1));
    assert_int_equal(wk_sort_with(NULL, "quick", WK_U32, keys, 2, 0), WK_BAD_ARGUMENT);
    assert_refused(wk_sort_with(ctx, "bogo", WK_U32, keys, 2, 0), WK_BAD_ARGUMENT,
                   "one of odd-even, insertion,");
    assert_refused(wk_sort_with(ctx, "quick", WK_U32, keys, 2, WK_NO_WAIT), WK_BAD_ARGUMENT,
                   "only radix");
    assert_refused(wk_sort_with(ctx, "quick", WK_U32, keys, 2, 64), WK_BAD_ARGUMENT, "0x40");
    assert_refused(wk_sort_with(ctx, "quick", (wk_type)WKI_TYPE_COUNT, keys, 2, 0), WK_BAD_ARGUMENT,
                   "type");
    assert_refused(wk_sort_with(ctx, "counting", WK_U32, NULL, 2, 0), WK_BAD_ARGUMENT, "NULL");
    assert_refused(wk_sort_pairs_with(ctx, "merge", WK_U32, keys, keys, 4, 2, 0), WK_BAD_ARGUMENT,
                   "overlap");
    assert_refused(wk_sort_pairs_with(ctx, "merge", WK_U32, keys, keys + 1, 0, 1, 0),
                   WK_BAD_ARGUMENT, "value_size");
    assert_int_equal(keys[0], 2);
    assert_ok(wk_sort_with(ctx, "counting", WK_U32, NULL, 0, 0));
    assert_ok(wk_sort_with(ctx, NULL, WK_U32, keys, 2, WK_FORCE | WK_NO_WAIT));
    assert_int_equal(keys[0], 1);
}
