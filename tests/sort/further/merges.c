/* A merge must give what sorting its two inputs, one after the other, would. */
#include "core/context.h"
#include "sort/further/further.h"

#include <stdio.h>

static void sort_part(sort_case c, char *keys, size_t count)
{
    int64_t *order = reference_order(c.type, keys, count, c.flags, c.kind == SORT_PAIRS);
    char *sorted = in_order(keys, wk_type_size(c.type), order, count);
    memcpy(keys, sorted, count * wk_type_size(c.type));
    free(sorted);
    free(order);
}

static void check_merge(const char *algorithm, sort_case c, size_t a_count, bool sorted)
{
    size_t key_bytes = wk_type_size(c.type);
    size_t size = c.kind == SORT_PAIRS ? c.value_size : 0;
    size_t b_count = c.count - a_count;
    char *keys = generate_keys(c);
    char *values = random_bytes(c.count * size);
    if (sorted) {
        sort_part(c, keys, a_count);
        sort_part(c, keys + a_count * key_bytes, b_count);
    }
    placed a = place(keys, a_count * key_bytes, random_memory(), key_bytes * random_below(3));
    placed b = place(keys + a_count * key_bytes, b_count * key_bytes, random_memory(), 0);
    placed out = place(keys, c.count * key_bytes, random_memory(), c.keys_offset);
    placed a_values = place(values, a_count * size, random_memory(), 0);
    placed b_values = place(values + a_count * size, b_count * size, random_memory(), 0);
    placed out_values = place(values, c.count * size, random_memory(), c.values_offset);
    unsigned flags = c.flags | (sorted && c.seed % 2 ? WK_CHECK_SORTED : 0U);
    assert_ok(size ? wk_merge_pairs_with(ctx, algorithm, c.type, a.data, a_values.data, a_count,
                                         b.data, b_values.data, b_count, out.data, out_values.data,
                                         size, flags)
                   : wk_merge_with(ctx, algorithm, c.type, a.data, a_count, b.data, b_count,
                                   out.data, flags));

    char what[128];
    snprintf(what, sizeof what, "%s of %zu and %zu %s (%s), flags %u, values of %zu bytes",
             algorithm, a_count, b_count, wk_type_name(c.type), c.shape, flags, size);
    int64_t *order = reference_order(c.type, keys, c.count, c.flags, size > 0);
    void *want_keys = in_order(keys, key_bytes, order, c.count);
    void *want_values = in_order(values, size, order, c.count);
    expect_and_free(out, sorted ? want_keys : NULL, what);
    expect_and_free(out_values, sorted ? want_values : NULL, what);
    expect_and_free(a, keys, what);
    expect_and_free(b, keys + a_count * key_bytes, what);
    expect_and_free(a_values, values, what);
    expect_and_free(b_values, values + a_count * size, what);
    free(want_values);
    free(want_keys);
    free(order);
    free(values);
    free(keys);
}

void merges_match_the_reference(void **state)
{
    (void)state;
    wki_simd simd = ctx->simd;
    for (int index = on_opencl(); wk_merge_algorithm(index); index++) {
        for (size_t turn = 0; turn < by_size(20, 80, 80); turn++) {
            size_t most = by_size(12000, 100000, 300000);
            sort_case c = random_sort_case(turn % 7 ? random_count(most) : most - turn);
            c.kind = turn / WKI_TYPE_COUNT % 2 ? SORT_PAIRS : SORT_KEYS;
            c.type = (wk_type)(turn % WKI_TYPE_COUNT);
            c.keys_offset = random_below(2) * wk_type_size(c.type);
            c.shape = turn % 3 && wki_type_is_float(c.type) ? "any-bits" : c.shape;
            size_t few = random_count(c.count) - 1;
            size_t a_counts[] = {c.count / 2, random_below(c.count + 1), few, c.count - few};
            wk_set_threads(ctx, (int)random_below(5));
            ctx->simd = (wki_simd)random_below(simd + 1U);
            check_merge(wk_merge_algorithm(index)->name, c, a_counts[random_below(4)], true);
        }
    }
    ctx->simd = simd;
    wk_set_threads(ctx, 0);
}

void merges_of_the_example(void **state)
{
    (void)state;
    static const int32_t a[] = {1, 4, 10, 30};
    static const int32_t b[] = {11, 15, 24, 35};
    static const int32_t want[] = {1, 4, 10, 11, 15, 24, 30, 35};
    int32_t got[8];
    assert_ok(wk_merge(ctx, WK_I32, a, 4, b, 4, got, 0));
    assert_memory_equal(got, want, sizeof want);
    assert_string_equal(wk_last_method(ctx), "path");

    char letters[9] = "";
    assert_ok(wk_merge_pairs(ctx, WK_I32, a, "abcd", 4, a, "ABCD", 4, got, letters, 1, 0));
    assert_string_equal(letters, "aAbBcCdD");
    assert_ok(wk_merge(ctx, WK_I32, NULL, 0, b, 4, got, 0));
    assert_memory_equal(got, b, sizeof b);
    assert_ok(wk_merge(ctx, WK_I32, NULL, 0, NULL, 0, NULL, 0));
}

void merges_of_unsorted_inputs(void **state)
{
    (void)state;
    /* By rank, two threads may then write to one place, which a race checker would report. */
    for (int index = size_of_tests() == SMALL_TESTS || on_opencl(); wk_merge_algorithm(index);
         index++) {
        for (size_t turn = 0; turn < by_size(4, 6, 20); turn++) {
            sort_case c = random_sort_case(by_size(17000, 70000, 200000));
            c.shape = turn % 2 ? "uniform" : "organ-pipe";
            check_merge(wk_merge_algorithm(index)->name, c, random_below(c.count), false);
        }
    }
    enum { COUNT = 5000 };
    static float rising[COUNT];
    static float faulty[COUNT];
    static float out[2 * COUNT];
    for (int i = 0; i < COUNT; i++)
        rising[i] = faulty[i] = (float)i;
    faulty[2048] = faulty[4000] = -1;
    assert_refused(wk_merge(ctx, WK_F32, rising, COUNT, faulty, COUNT, out, WK_CHECK_SORTED),
                   WK_BAD_INPUT, "b[2048] belongs before b[2047]");
    assert_refused(wk_merge(ctx, WK_F32, rising, 2, NULL, 0, out, WK_CHECK_SORTED | WK_DESCENDING),
                   WK_BAD_INPUT, "a is not in descending order: a[1]");
    assert_true(out[1] == 0);
}

void merges_refuse_bad_calls(void **state)
{
    (void)state;
    uint32_t keys[8] = {0};
    assert_refused(wk_merge(ctx, WK_U32, keys, 2, keys + 6, 2, keys + 1, 0), WK_BAD_ARGUMENT,
                   "a and keys overlap");
    assert_refused(wk_merge(ctx, WK_U32, keys, 2, NULL, 1, keys + 4, 0), WK_BAD_ARGUMENT,
                   "b is NULL");
    assert_refused(wk_merge(ctx, WK_U32, keys, SIZE_MAX, keys, 2, keys + 4, 0), WK_BAD_ARGUMENT,
                   "more than any memory");
    assert_refused(wk_merge_with(ctx, "zip", WK_U32, keys, 1, keys, 1, keys + 4, 0),
                   WK_BAD_ARGUMENT, "rank, path");
    assert_refused(wk_merge(ctx, WK_U32, keys, 1, keys, 1, keys + 4, WK_FORCE), WK_BAD_ARGUMENT,
                   "flags");
    assert_refused(
        wk_merge_pairs(ctx, WK_U32, keys, keys, 1, keys, keys, 1, keys + 2, keys + 4, 0, 0),
        WK_BAD_ARGUMENT, "value_size");
    assert_int_equal(wk_merge(NULL, WK_U32, keys, 1, keys, 1, keys + 4, 0), WK_BAD_ARGUMENT);
}
