/* Reductions against plain serial loops, and float sums against the tree as it is documented. */
#include "arrays.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

__extension__ typedef __int128 wide;

static bool close_to(long double got, long double want, long double scale)
{
    return fabsl(got - want) <= 1e-14L * scale;
}

static uint64_t bits_of(double value)
{
    return (wk_number){.f64 = value}.u64;
}

static double pairwise(const double *terms, size_t count)
{
    size_t half = 1;
    while (2 * half < count)
        half *= 2;
    return count == 1 ? terms[0] : pairwise(terms, half) + pairwise(terms + half, count - half);
}

/* NaNs are left out. */
static double tree_sum(wk_type type, const void *x, const void *y, size_t count)
{
    size_t columns = 128 / wk_type_size(type);
    size_t chains = (count / (16 * columns) + 1) * columns;
    double *sums = memset(must_alloc(chains * sizeof *sums), 0, chains * sizeof *sums);
    for (size_t i = 0; i < count; i++) {
        double term = (double)element_of(type, x, i) * (y ? (double)element_of(type, y, i) : 1);
        sums[i / (16 * columns) * columns + i % columns] += isnan(term) ? 0 : term;
    }
    double total = pairwise(sums, chains);
    free(sums);
    return total;
}

static void check_total(wk_type type, const void *x, const void *y, size_t count, wk_status st,
                        wk_number got)
{
    if (is_float(type)) {
        assert_ok(st);
        assert_int_equal(got.u64, bits_of(tree_sum(type, x, y, count)));
        return;
    }
    wide want = 0;
    for (size_t i = 0; i < count; i++)
        want += (wide)element_of(type, x, i) * (y ? (wide)element_of(type, y, i) : 1);
    if (is_signed(type) ? want != (int64_t)want : want != (uint64_t)want) {
        assert_refused(st, WK_BAD_INPUT, "overflows");
        return;
    }
    assert_ok(st);
    assert_int_equal(got.u64, (uint64_t)want);
}

static void check_sums(wk_type type, size_t count)
{
    unsigned bits = random_below(2) ? 22 : 52;
    void *x = random_array(type, count, bits);
    void *y = random_array(type, count, bits);
    unsigned flags = count > 1 && random_below(2) ? WK_SKIP_NAN : 0;
    for (size_t i = 1; flags && is_float(type) && i < count; i += 1 + random_below(50))
        set_element(type, x, i, NAN);
    long double sum = 0, magnitude = 0, squares = 0, values = 0;
    for (size_t i = 0; i < count; i++) {
        long double term = element_of(type, x, i);
        values += !isnan(term);
        term = isnan(term) ? 0 : term;
        sum += term;
        magnitude += fabsl(term);
        squares += term * term;
    }
    placed a = place(type, x, count);
    placed b = place(type, y, count);
    wk_number got = {0};
    wk_status st = wk_sum(ctx, type, a.data, count, &got, flags);
    check_total(type, x, NULL, count, st, got);
    st = wk_dot(ctx, type, a.data, b.data, count, &got, flags);
    check_total(type, x, y, count, st, got);
    assert_ok(wk_norm(ctx, type, a.data, count, &got.f64, flags));
    assert_true(close_to(got.f64, sqrtl(squares), sqrtl(squares)));
    if (count) {
        assert_ok(wk_mean(ctx, type, a.data, count, &got.f64, flags));
        assert_true(close_to(got.f64, sum / values, magnitude / values));
    }
    release(a, x);
    release(b, y);
    free(x);
    free(y);
}

static void sums_match_the_reference(void **state)
{
    (void)state;
    for_types_and_sizes(check_sums);
}

static void check_extremes(wk_type type, size_t count)
{
    if (count == 0)
        return;
    void *x = random_array(type, count, random_below(2) ? 64 : 1 + (unsigned)random_below(12));
    size_t least = 0, greatest = 0;
    for (size_t i = 0; i < count; i++) {
        least = element_of(type, x, i) < element_of(type, x, least) ? i : least;
        greatest = element_of(type, x, i) > element_of(type, x, greatest) ? i : greatest;
    }
    size_t hole = random_below(count);
    bool has_nan = is_float(type) && hole != least && hole != greatest;
    if (has_nan)
        set_element(type, x, hole, random_below(2) ? NAN : -NAN);
    placed a = place(type, x, count);
    int64_t position = -1;
    wk_number value = {0};
    assert_ok(wk_argmin(ctx, type, a.data, count, &position, WK_SKIP_NAN));
    assert_int_equal(position, least);
    assert_ok(wk_argmax(ctx, type, a.data, count, &position, 0));
    assert_int_equal(position, has_nan ? hole : greatest);
    assert_ok(wk_max(ctx, type, a.data, count, &value, WK_SKIP_NAN));
    assert_true(widened(type, value) == element_of(type, x, greatest));
    assert_ok(wk_min(ctx, type, a.data, count, &value, 0));
    assert_true(has_nan ? isnan(value.f64) : widened(type, value) == element_of(type, x, least));
    release(a, x);
    free(x);
}

static void extremes_match_the_reference(void **state)
{
    (void)state;
    for_types_and_sizes(check_extremes);
}

static void floats_are_summed_with_care(void **state)
{
    (void)state;
    wk_number got;
    assert_ok(wk_sum(ctx, WK_F32, (float[]){16777216, 1, 1}, 3, &got, 0));
    assert_true(got.f64 == 16777218);
    const double huge[] = {DBL_MAX, DBL_MAX, -DBL_MAX};
    assert_ok(wk_sum(ctx, WK_F64, huge, 3, &got, 0));
    assert_true(got.f64 == DBL_MAX);
    assert_ok(wk_sum(ctx, WK_F64, huge, 2, &got, 0));
    assert_true(got.f64 == INFINITY);
    assert_ok(wk_mean(ctx, WK_F64, huge, 2, &got.f64, 0));
    assert_true(got.f64 == DBL_MAX);
    for (int exponent = -1074; exponent <= 1020; exponent += 6) {
        double sides[] = {ldexp(3, exponent), ldexp(-4, exponent)};
        assert_ok(wk_norm(ctx, WK_F64, sides, 2, &got.f64, 0));
        assert_true(got.f64 == ldexp(5, exponent));
    }
    assert_ok(wk_sum(ctx, WK_F64, (double[]){INFINITY, -INFINITY}, 2, &got, WK_SKIP_NAN));
    assert_int_equal(got.u64, 0x7FF8000000000000);
    assert_ok(wk_sum(ctx, WK_F32, (float[]){1, -NAN}, 2, &got, 0));
    assert_int_equal(got.u64, 0x7FF8000000000000);
}

static void only_the_exact_total_overflows(void **state)
{
    (void)state;
    wk_number got = {0};
    const int64_t x[] = {INT64_MAX, INT64_MAX, INT64_MIN, INT64_MIN, INT64_MIN, 2};
    assert_ok(wk_sum(ctx, WK_I64, x, 4, &got, 0));
    assert_int_equal(got.i64, -2);
    assert_ok(wk_sum(ctx, WK_I64, x, 6, &got, 0));
    assert_true(got.i64 == INT64_MIN);
    assert_refused(wk_sum(ctx, WK_I64, x, 5, &got, 0), WK_BAD_INPUT, "overflows i64");
    assert_ok(wk_mean(ctx, WK_I64, x, 2, &got.f64, 0));
    assert_true(got.f64 == 0x1p63);

    /* Four products of 2^126 wrap 128 bits to 0; eight more terms bring the total back. */
    int64_t a[12], b[12];
    for (size_t i = 0; i < 12; i++) {
        a[i] = INT64_MIN;
        b[i] = i < 4 ? INT64_MIN : INT64_MAX / 2 + 1;
    }
    assert_refused(wk_dot(ctx, WK_I64, a, b, 4, &got, 0), WK_BAD_INPUT, "3.40282366920938");
    assert_ok(wk_dot(ctx, WK_I64, a, b, 12, &got, 0));
    assert_int_equal(got.i64, 0);
    assert_refused(wk_sum(ctx, WK_U64, (uint64_t[]){UINT64_MAX, 1}, 2, &got, 0), WK_BAD_INPUT,
                   "overflows u64");
}

static void ties_go_to_the_first(void **state)
{
    (void)state;
    int64_t position = -1;
    assert_ok(wk_argmin(ctx, WK_F64, (double[]){1, 0.0, -0.0}, 3, &position, 0));
    assert_int_equal(position, 1);
    assert_ok(wk_argmax(ctx, WK_F32, (float[]){-1, -0.0F, 0.0F}, 3, &position, 0));
    assert_int_equal(position, 1);
    assert_ok(wk_argmin(ctx, WK_U64, (uint64_t[]){UINT64_MAX, UINT64_MAX}, 2, &position, 0));
    assert_int_equal(position, 0);
    assert_ok(wk_argmin(ctx, WK_F32, (float[]){NAN, INFINITY}, 2, &position, WK_SKIP_NAN));
    assert_int_equal(position, 1);
}

static void bad_calls_are_refused(void **state)
{
    (void)state;
    wk_number got = {.f64 = 7};
    const float nans[] = {NAN, NAN};
    assert_refused(wk_min(ctx, WK_F32, nans, 2, &got, WK_SKIP_NAN), WK_BAD_INPUT, "every element");
    assert_refused(wk_mean(ctx, WK_F32, nans, 2, &got.f64, WK_SKIP_NAN), WK_BAD_INPUT, "no values");
    assert_refused(wk_max(ctx, WK_U8, NULL, 0, &got, 0), WK_BAD_INPUT, "empty");
    assert_refused(wk_mean(ctx, WK_U8, NULL, 0, &got.f64, 0), WK_BAD_INPUT, "empty");
    assert_refused(wk_sum(ctx, WK_F32, NULL, 2, &got, 0), WK_BAD_ARGUMENT, "x is NULL");
    assert_refused(wk_dot(ctx, WK_F32, nans, NULL, 2, &got, 0), WK_BAD_ARGUMENT, "y is NULL");
    assert_refused(wk_sum(ctx, WK_F32, nans, 2, NULL, 0), WK_BAD_ARGUMENT, "total is NULL");
    assert_refused(wk_sum(ctx, WK_F32, nans, 2, &got, WK_EXCLUSIVE), WK_BAD_ARGUMENT, "flags");
    assert_refused(wk_sum(ctx, (wk_type)WKI_TYPE_COUNT, nans, 2, &got, 0), WK_BAD_ARGUMENT,
                   "type 12");
    assert_true(got.f64 == 7);
}

static void a_result_may_be_in_any_memory(void **state)
{
    (void)state;
    for (int i = 0; i < 8; i++) {
        placed total = place(WK_I64, &(int64_t){0}, 1);
        assert_ok(wk_sum(ctx, WK_I8, (int8_t[]){-100, -100}, 2, total.data, 0));
        release(total, &(int64_t){-200});
    }
}

/* Untouched pages read as zeros and take no memory. */
static void positions_pass_two_to_the_32(void **state)
{
    (void)state;
    if (size_of_tests() == SMALL_TESTS)
        skip();
    const size_t where = ((size_t)1 << 32) + 12345;
    const size_t count = where + 1000;
    int8_t *x = mmap(NULL, count, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    assert_true(x != MAP_FAILED);
    madvise(x, count, MADV_HUGEPAGE);
    x[where] = x[where + 7] = -3;
    void *d_x = NULL;
    if (on_gpu() && wk_alloc(ctx, WK_DEVICE, count, &d_x) == WK_OK)
        assert_ok(wk_copy(ctx, d_x, x, count));
    int64_t position = 0;
    assert_ok(wk_argmin(ctx, WK_I8, d_x ? d_x : x, count, &position, 0));
    assert_int_equal(position, where);
    assert_ok(wk_free(ctx, d_x));
    munmap(x, count);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sums_match_the_reference),
        cmocka_unit_test(extremes_match_the_reference),
        cmocka_unit_test(floats_are_summed_with_care),
        cmocka_unit_test(only_the_exact_total_overflows),
        cmocka_unit_test(ties_go_to_the_first),
        cmocka_unit_test(bad_calls_are_refused),
        cmocka_unit_test(a_result_may_be_in_any_memory),
        cmocka_unit_test(positions_pass_two_to_the_32),
    };
    return RUN_TESTS(argc, argv, tests);
}
