/* Unique, run lengths and reduction by key against plain loops over a stable sort by qsort. */
#include "keys.h"

typedef struct {
    size_t count;
    size_t *order;   /* of the keys, group after group */
    size_t *offsets; /* into it */
} groups;

static groups group(wk_type type, const void *keys, size_t count, unsigned flags)
{
    groups g = {0, stable_order(type, keys, count, flags & WK_DESCENDING),
                must_alloc((count + 1) * sizeof(size_t))};
    for (size_t i = 0; i < count; i++) {
        g.order[i] = flags & WK_CONSECUTIVE ? i : g.order[i];
        if (i == 0 || compare_values(element_of(type, keys, g.order[i]),
                                     element_of(type, keys, g.order[i - 1]), false))
            g.offsets[g.count++] = i;
    }
    g.offsets[g.count] = count;
    return g;
}

static void write_distinct(wk_type type, const void *keys, groups g, void *distinct)
{
    for (size_t i = 0; i < g.count; i++) {
        long double key = element_of(type, keys, g.order[g.offsets[i]]);
        set_element(type, distinct, i, isnan(key) ? NAN : key + 0.0L);
    }
}

static size_t random_count(void)
{
    size_t most = size_of_tests() == SMALL_TESTS ? 30000 : 130000;
    return random_below(4) ? random_size(most) - 1
                           : 8192 * random_size(most / 8192) + random_below(3) - 1;
}

static void check_unique(wk_type type, pattern how, unsigned flags)
{
    size_t count = random_count();
    void *keys = make_keys(type, count, how);
    groups g = group(type, keys, count, flags);
    void *want_keys = NULL;
    int64_t *want_counts = NULL, *want_first = NULL, *want_inverse = NULL;
    size_t *want_count = NULL;
    placed in = place(type, keys, count), distinct = blank(type, count, &want_keys);
    placed counts = blank(WK_I64, count, &want_counts), first = blank(WK_I64, count, &want_first);
    placed inverse = blank(WK_I64, count, &want_inverse), found = blank(WK_U64, 1, &want_count);
    bool has_keys = random_below(4), has_counts = random_below(4);
    bool has_first = random_below(2), has_inverse = random_below(2);
    *want_count = g.count;
    if (has_keys)
        write_distinct(type, keys, g, want_keys);
    for (size_t i = 0; i < g.count; i++) {
        if (has_counts)
            want_counts[i] = (int64_t)(g.offsets[i + 1] - g.offsets[i]);
        if (has_first)
            want_first[i] = (int64_t)g.order[g.offsets[i]];
        for (size_t j = g.offsets[i]; has_inverse && j < g.offsets[i + 1]; j++)
            want_inverse[g.order[j]] = (int64_t)i;
    }
    void *outputs[] = {has_keys ? distinct.data : NULL, has_counts ? counts.data : NULL,
                       has_first ? first.data : NULL};
    if ((flags & WK_CONSECUTIVE) && !has_inverse)
        assert_ok(wk_run_lengths(ctx, type, in.data, count, outputs[0], outputs[1], outputs[2],
                                 found.data));
    else
        assert_ok(wk_unique(ctx, type, in.data, count, outputs[0], outputs[1], outputs[2],
                            has_inverse ? inverse.data : NULL, found.data, flags));
    expect(found, want_count), expect(distinct, want_keys), expect(counts, want_counts);
    expect(first, want_first), expect(inverse, want_inverse), expect(in, keys);
    free(g.order), free(g.offsets);
}

/* A group's values are put side by side for wk_reduce_segments, which has its own tests. */
static void check_reduction(wk_type type, pattern how, unsigned flags)
{
    size_t count = random_count();
    wk_type value_type = (wk_type)random_below(WK_BF16 + 1);
    wk_op op = (wk_op)random_below(WK_OP_COUNT + 1);
    unsigned skip_nan = random_below(2) ? WK_SKIP_NAN : 0;
    void *keys = make_keys(type, count, how);
    void *values = is_float(value_type)
                       ? make_keys(value_type, count, random_below(3) ? SPREAD : SPECIAL)
                       : random_array(value_type, count, 44);
    groups g = group(type, keys, count, flags);
    void *grouped = must_alloc(count * wk_type_size(value_type));
    for (size_t i = 0; i < count; i++)
        copy_item(value_type, grouped, i, values, g.order[i]);
    void *want_keys = NULL;
    wk_number *want = NULL;
    size_t *want_count = NULL;
    placed a = place(type, keys, count), b = place(value_type, values, count);
    placed distinct = blank(type, count, &want_keys), results = blank(WK_U64, count, &want);
    placed found = blank(WK_U64, 1, &want_count);
    *want_count = g.count;
    write_distinct(type, keys, g, want_keys);
    assert_ok(wk_reduce_segments(ctx, value_type, grouped, count, WK_U64, g.offsets, g.count, op,
                                 want, skip_nan));
    assert_ok(wk_reduce_by_key(ctx, type, a.data, value_type,
                               op == WK_OP_COUNT && !skip_nan ? NULL : b.data, count, op,
                               distinct.data, results.data, found.data, flags | skip_nan));
    expect(found, want_count), expect(distinct, want_keys), expect(results, want);
    expect(a, keys), expect(b, values);
    free(grouped), free(g.order), free(g.offsets);
}

static void check_consecutive(wk_type type, pattern how)
{
    check_unique(type, how, WK_CONSECUTIVE);
    check_reduction(type, random_below(2) ? how : IN_RUNS, WK_CONSECUTIVE);
}

static void runs_match_the_reference(void **state)
{
    (void)state;
    for_cases(120, check_consecutive);
}

static void check_sorted(wk_type type, pattern how)
{
    unsigned flags = (random_below(2) ? WK_DESCENDING : 0) | (random_below(2) ? WK_NO_WAIT : 0);
    check_unique(type, how, flags);
    check_reduction(type, how, flags);
}

static void groups_match_the_reference(void **state)
{
    (void)state;
    for_cases(72, check_sorted);
}

/* The keys are drawn from a pool, so the reference groups the pool and weighs it. With a long tail,
 * the sample suggests few distinct keys, and the table overflows. */
static void count_many(wk_type type, size_t pool_size, bool has_long_tail, bool in_runs)
{
    const size_t count = ((size_t)1 << 23) + 77;
    unsigned flags = random_below(2) ? WK_DESCENDING : 0;
    char *pool = make_keys(type, pool_size, has_long_tail ? SPREAD : SPECIAL);
    memset(pool, 0xFF, wk_type_size(type));
    void *keys = must_alloc(count * wk_type_size(type));
    int64_t *weights = memset(must_alloc(pool_size * 8), 0, pool_size * 8);
    for (size_t i = 0; i < count; i++) {
        size_t pick = in_runs         ? i / 50 % pool_size
                      : i < pool_size ? i
                                      : random_below(has_long_tail ? 20000 : pool_size);
        copy_item(type, keys, i, pool, pick);
        weights[pick]++;
    }
    groups g = group(type, pool, pool_size, flags);
    void *distinct = must_alloc(count * wk_type_size(type)),
         *want = must_alloc(g.count * wk_type_size(type));
    int64_t *counts = must_alloc(count * sizeof *counts);
    size_t found = 0;
    assert_ok(wk_unique(ctx, type, keys, count, distinct, counts, NULL, NULL, &found, flags));
    assert_string_equal(wk_last_method(ctx), has_long_tail ? "sort, then runs" : "hash table");
    assert_int_equal(found, g.count);
    write_distinct(type, pool, g, want);
    assert_true(memcmp(distinct, want, found * wk_type_size(type)) == 0);
    for (size_t i = 0; i < found; i++) {
        for (size_t j = g.offsets[i]; j < g.offsets[i + 1]; j++)
            counts[i] -= weights[g.order[j]];
        assert_int_equal(counts[i], 0);
    }
    free(pool), free(keys), free(weights), free(g.order), free(g.offsets);
    free(distinct), free(want), free(counts);
}

static void many_keys_are_counted_by_hashing(void **state)
{
    (void)state;
    if (!on_gpu() || under_racecheck())
        skip();
    count_many(WK_I64, 9000, false, true);
    count_many(WK_F32, 30000, false, false);
    if (size_of_tests() == SMALL_TESTS)
        return;
    count_many(WK_F64, 3, false, false);
    count_many(WK_I32, 500000, false, false);
    count_many(WK_U64, 2500000, true, false);
}

static void bad_requests_are_refused(void **state)
{
    (void)state;
    const int32_t keys[] = {1, 2, 2};
    const int64_t values[] = {1, INT64_MAX, 1};
    wk_number results[3];
    size_t count = 0;
    assert_refused(wk_reduce_by_key(ctx, WK_I32, keys, WK_I64, values, 3, WK_OP_SUM, NULL, results,
                                    &count, WK_CONSECUTIVE),
                   WK_BAD_INPUT, "group 1 ");
    assert_refused(
        wk_reduce_by_key(ctx, WK_I32, keys, WK_I64, NULL, 3, WK_OP_SUM, NULL, results, &count, 0),
        WK_BAD_ARGUMENT, "values is NULL");
    assert_refused(wk_reduce_by_key(ctx, WK_I32, keys, WK_I64, values, 3, WK_OP_ARGMAX, NULL,
                                    results, &count, 0),
                   WK_BAD_ARGUMENT, "op 6");
    assert_refused(wk_unique(ctx, WK_I32, keys, 3, (void *)keys, NULL, NULL, NULL, &count, 0),
                   WK_BAD_ARGUMENT, "overlap");
    assert_refused(wk_unique(ctx, WK_I32, keys, 3, NULL, NULL, NULL, NULL, NULL, 0),
                   WK_BAD_ARGUMENT, "distinct_count is NULL");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(runs_match_the_reference),
        cmocka_unit_test(groups_match_the_reference),
        cmocka_unit_test(many_keys_are_counted_by_hashing),
        cmocka_unit_test(bad_requests_are_refused),
    };
    return RUN_TESTS(argc, argv, tests);
}
