/* The test keys are what their names say. */
#include "support/harness.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 100000 };
static union {
    double reals[COUNT];
    int64_t wholes[COUNT];
} keys, again;

static void make(wk_type type, const char *shape)
{
    assert_ok(wk_generate(ctx, type, shape, 7, &keys, COUNT));
}

static size_t count_falls(void)
{
    size_t falls = 0;
    for (size_t i = 1; i < COUNT; i++)
        falls += keys.wholes[i] < keys.wholes[i - 1];
    return falls;
}

static int compare_wholes(const void *a, const void *b)
{
    int64_t x = *(const int64_t *)a;
    int64_t y = *(const int64_t *)b;
    return (x > y) - (x < y);
}

static size_t sort_and_count_distinct(const char *shape)
{
    make(WK_I64, shape);
    qsort(keys.wholes, COUNT, sizeof(int64_t), compare_wholes);
    size_t distinct = 1;
    for (size_t i = 1; i < COUNT; i++)
        distinct += keys.wholes[i] != keys.wholes[i - 1];
    return distinct;
}

static void only_the_seed_changes_the_keys(void **state)
{
    (void)state;
    void *placed = NULL;
    assert_ok(wk_alloc(ctx, on_gpu() ? WK_DEVICE : WK_HOST, sizeof keys, &placed));
    for (int shape = 0; wk_distribution(shape, NULL); shape++) {
        assert_ok(wk_set_threads(ctx, 1));
        make(WK_F64, wk_distribution(shape, NULL));
        assert_ok(wk_set_threads(ctx, 3));
        for (uint64_t seed = 7; seed <= 8; seed++) {
            assert_ok(wk_generate(ctx, WK_F64, wk_distribution(shape, NULL), seed, placed, COUNT));
            assert_ok(wk_copy(ctx, &again, placed, sizeof again));
            assert_int_equal(memcmp(keys.wholes, again.wholes, sizeof keys) == 0, seed == 7);
        }
    }
    assert_ok(wk_free(ctx, placed));
    assert_refused(wk_generate(ctx, WK_U8, "bell", 1, &keys, 1), WK_BAD_ARGUMENT, "normal");
}

/* Within five standard errors. */
static void expect_moments(const char *shape, double (*map)(double), double mean, double deviation)
{
    make(WK_F64, shape);
    double sum = 0;
    double squares = 0;
    for (size_t i = 0; i < COUNT; i++) {
        double x = (map ? map(keys.reals[i]) : keys.reals[i]) - mean;
        sum += x;
        squares += x * x;
    }
    assert_true(fabs(sum / COUNT) <= 5 * deviation / sqrt(COUNT));
    assert_true(fabs(sqrt(squares / COUNT) - deviation) <= 5 * deviation / sqrt(2 * COUNT));
}

static void smooth_shapes_have_their_moments(void **state)
{
    (void)state;
    expect_moments("uniform", NULL, 0.5, sqrt(1.0 / 12));
    expect_moments("normal", NULL, 0, 1);
    expect_moments("lognormal", log, 0, 2);
    expect_moments("timestamps", NULL, 1767225600 + 31536000 / 2.0, 31536000 * sqrt(1.0 / 12));
}

static void ordered_shapes_have_their_order(void **state)
{
    (void)state;
    make(WK_I64, "sorted");
    assert_int_equal(count_falls(), 0);
    make(WK_I64, "reversed");
    assert_int_equal(count_falls(), COUNT - 1);
    make(WK_I64, "nearly-sorted");
    assert_in_range(count_falls(), COUNT / 120, COUNT / 80);
    make(WK_I64, "organ-pipe");
    assert_in_range(count_falls(), COUNT / 2 - 1, COUNT / 2);
}

static void repeating_shapes_have_their_values(void **state)
{
    (void)state;
    assert_int_equal(sort_and_count_distinct("all-equal"), 1);
    assert_int_equal(sort_and_count_distinct("distinct-16"), 16);
    assert_in_range(sort_and_count_distinct("half-one-value"), COUNT * 49 / 100, COUNT * 51 / 100);
    assert_int_equal(sort_and_count_distinct("below-1000"), 1000);
    assert_true(keys.wholes[0] == 0 && keys.wholes[COUNT - 1] == 999);
    /* Weights of 1/k put half of the keys below the square root of the count. */
    sort_and_count_distinct("zipf");
    assert_in_range(keys.wholes[COUNT / 2], 280, 350);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_seed_changes_the_keys),
        cmocka_unit_test(smooth_shapes_have_their_moments),
        cmocka_unit_test(ordered_shapes_have_their_order),
        cmocka_unit_test(repeating_shapes_have_their_values),
    };
    return RUN_TESTS(argc, argv, tests);
}
