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
    size_t room = wk_most_groups(type, count, flags);
    assert_in_range(room, g.count, count);
    placed in = place(type, keys, count), distinct = blank(type, room, &want_keys);
    placed counts = blank(WK_I64, room, &want_counts), first = blank(WK_I64, room, &want_first);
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

/* The sum that group.h promises for unsorted keys. */
static double sum_in_96_bits(wk_type type, const void *values, size_t from, size_t to, wk_op op,
                             bool skip_nan)
{
    __extension__ typedef __int128 wide;
    int leading = -1022;
    double specials = 0, count = 0;
    for (size_t i = from; i < to; i++) {
        double value = (double)element_of(type, values, i);
        count += !(skip_nan && isnan(value));
        if (isinf(value) || (isnan(value) && !skip_nan))
            specials += value;
        else if (isfinite(value) && ilogb(value) > leading)
            leading = ilogb(value);
    }
    wide total = 0;
    for (size_t i = from; i < to; i++)
        if (isfinite(element_of(type, values, i)))
            total += (wide)ldexpl(element_of(type, values, i), 95 - leading);
    double result = (specials != 0 ? specials : ldexp((double)total, leading - 95)) /
                    (op == WK_OP_MEAN ? count : 1);
    return isnan(result) ? (double)NAN : result;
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
    size_t room = wk_most_groups(type, count, flags);
    placed distinct = blank(type, room, &want_keys), results = blank(WK_U64, room, &want);
    placed found = blank(WK_U64, 1, &want_count);
    *want_count = g.count;
    write_distinct(type, keys, g, want_keys);
    assert_ok(wk_reduce_segments(ctx, value_type, grouped, count, WK_U64, g.offsets, g.count, op,
                                 want, skip_nan));
    if (is_float(value_type) && (op == WK_OP_SUM || op == WK_OP_MEAN) && !(flags & WK_CONSECUTIVE))
        for (size_t i = 0; i < g.count; i++)
            want[i].f64 =
                sum_in_96_bits(value_type, grouped, g.offsets[i], g.offsets[i + 1], op, skip_nan);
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

static void check_bytes(wk_type type, pattern how)
{
    check_unique(is_float(type) ? WK_U8 : WK_I8, how, random_below(2) ? WK_DESCENDING : 0);
}

static void one_byte_keys_make_at_most_256_groups(void **state)
{
    (void)state;
    assert_int_equal(wk_most_groups(WK_I8, 1000, 0), 256);
    assert_int_equal(wk_most_groups(WK_I8, 1000, WK_CONSECUTIVE), 1000);
    for_cases(96, check_bytes);
}

typedef struct {
    wk_type key_type;
    unsigned pool_size; /* the keys are drawn from so many */
    enum { EVENLY, SKEWED, NEIGHBOURS_ALIKE } draw;
    wk_op op;
    wk_type value_type;
    pattern values;
    unsigned flags;
    const char *method;
} many_rows;

/* The reference is the CPU, which sorts, and which the tests above check. */
static void check_many_rows(many_rows c)
{
    const size_t count = ((size_t)1 << 22) + 77;
    size_t key_bytes = wk_type_size(c.key_type);
    char *pool = make_keys(c.key_type, c.pool_size, c.pool_size < 50000 ? SPECIAL : SPREAD);
    memset(pool, 0xFF, key_bytes);
    void *keys = must_alloc(count * key_bytes);
    void *values = random_array(c.value_type, count, c.values == RISING ? 64 : 40);
    void *specials = make_keys(c.value_type, 1000, c.values);
    for (size_t i = 0; i < count; i++) {
        size_t pick = c.draw == NEIGHBOURS_ALIKE ? i / 50 % c.pool_size : random_below(c.pool_size);
        copy_item(c.key_type, keys, i, pool, c.draw == SKEWED ? pick >> random_below(30) : pick);
        if (c.values == SPECIAL && i % 4001 == 0)
            copy_item(c.value_type, values, i, specials, random_below(1000));
    }
    if (c.values == FALLING)
        set_element(c.value_type, values, count - 1, 1e30L);
    wk_context *contexts[2] = {ctx, NULL};
    assert_ok(wk_open(&contexts[1], "cpu"));
    void *distinct[2];
    wk_number *results[2];
    size_t found[2] = {0, 0};
    wk_status status[2];
    for (int i = 0; i < 2; i++) {
        distinct[i] = must_alloc(count * key_bytes);
        results[i] = must_alloc(count * sizeof(wk_number));
        status[i] = wk_reduce_by_key(contexts[i], c.key_type, keys, c.value_type, values, count,
                                     c.op, distinct[i], results[i], &found[i], c.flags);
    }
    assert_int_equal(status[0], c.method ? WK_OK : WK_BAD_INPUT);
    assert_int_equal(status[1], status[0]);
    if (c.method) {
        assert_string_equal(wk_last_method(ctx), c.method);
        assert_int_equal(found[0], found[1]);
        assert_true(memcmp(distinct[0], distinct[1], found[0] * key_bytes) == 0);
        assert_true(memcmp(results[0], results[1], found[0] * sizeof(wk_number)) == 0);
    }
    wk_close(contexts[1]);
    free(pool), free(keys), free(values), free(specials);
    free(distinct[0]), free(distinct[1]), free(results[0]), free(results[1]);
}

/* Here values that are RISING are so large that their sums overflow, and those that are FALLING
 * have one that dwarfs the rest. */
static void many_rows_are_grouped_by_hashing(void **state)
{
    (void)state;
    if (!on_cuda() || under_racecheck())
        skip();
    const char *hashed = "hash tables", *sorted = "sort, then runs";
    const many_rows cases[] = {
        {WK_I32, 30000, SKEWED, WK_OP_SUM, WK_F32, SPECIAL, 0, hashed},
        {WK_F64, 900, EVENLY, WK_OP_MEAN, WK_I64, SPREAD, WK_DESCENDING, hashed},
        {WK_U64, 700000, EVENLY, WK_OP_COUNT, WK_U32, SPREAD, 0, hashed},
        {WK_F32, 9000, NEIGHBOURS_ALIKE, WK_OP_COUNT, WK_F32, SPREAD, WK_DESCENDING, hashed},
        {WK_I64, 500000, SKEWED, WK_OP_MEAN, WK_F64, SPECIAL, WK_SKIP_NAN, hashed},
        {WK_U8, 2, EVENLY, WK_OP_SUM, WK_F64, SPREAD, 0, hashed},
        {WK_BF16, 40000, EVENLY, WK_OP_SUM, WK_I32, SPREAD, 0, hashed},
        {WK_I64, 20000, NEIGHBOURS_ALIKE, WK_OP_SUM, WK_U32, SPREAD, 0, hashed},
        {WK_I16, 100, SKEWED, WK_OP_COUNT, WK_F32, SPECIAL, WK_SKIP_NAN, hashed},
        {WK_U32, 1, EVENLY, WK_OP_MEAN, WK_U64, RISING, 0, hashed},
        {WK_U32, 1000, EVENLY, WK_OP_SUM, WK_I64, RISING, 0, NULL},
        {WK_U32, 1000, SKEWED, WK_OP_SUM, WK_F32, FALLING, 0, sorted},
        {WK_U32, 3000000, EVENLY, WK_OP_SUM, WK_F32, SPREAD, 0, sorted}};
    for (size_t i = 0; i < (size_of_tests() == SMALL_TESTS ? 3 : WKI_COUNT_OF(cases)); i++)
        check_many_rows(cases[i]);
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
        cmocka_unit_test(one_byte_keys_make_at_most_256_groups),
        cmocka_unit_test(many_rows_are_grouped_by_hashing),
        cmocka_unit_test(bad_requests_are_refused),
    };
    return RUN_TESTS(argc, argv, tests);
}
