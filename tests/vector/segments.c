/* Reductions and scans by row and segment: against plain loops, the tree as it is documented, and
 * wk_scan of each segment on the CPU. */
#include "arrays.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static double by_columns(const double *terms, size_t count)
{
    double columns[32] = {0};
    for (size_t i = 0; i < count; i++)
        columns[i % 32] += terms[i];
    for (size_t width = 1; width < 32; width *= 2)
        for (size_t i = 0; i < 32; i += 2 * width)
            columns[i] += columns[i + width];
    return columns[0];
}

/* NaNs are left out. */
static double tree_sum(wk_type type, const void *x, size_t first, size_t count, bool squares)
{
    double *terms = must_alloc(count * sizeof *terms);
    double four[4] = {0};
    for (size_t i = 0; i < count; i++) {
        double term = (double)element_of(type, x, first + i);
        four[i % 4] += terms[i] = isnan(term) ? 0 : squares ? term * term : term;
    }
    size_t pieces = wki_divide_up(count, 2048);
    for (size_t p = 0; p < pieces; p++)
        terms[p] = by_columns(terms + 2048 * p, wki_min(2048, count - 2048 * p));
    double sum =
        count <= 128 ? (four[0] + four[2]) + (four[1] + four[3]) : by_columns(terms, pieces);
    free(terms);
    return sum;
}

static long double end_of_range(wk_type type, bool upper)
{
    long double end = ldexpl(1, 8 * (int)wk_type_size(type) - is_signed(type));
    return upper ? end - 1 : is_signed(type) ? -end : 0;
}

static wk_number plain_result(wk_type type, const void *x, size_t first, size_t count, wk_op op,
                              bool skip_nan)
{
    bool greatest = op == WK_OP_MAX || op == WK_OP_ARGMAX;
    long double sum = 0, best = NAN;
    int64_t position = -1, first_nan = -1, values = 0;
    for (size_t i = 0; i < count; i++) {
        long double value = element_of(type, x, first + i);
        first_nan = first_nan < 0 && isnan(value) && !skip_nan ? (int64_t)i : first_nan;
        values += !(isnan(value) && skip_nan);
        sum += value;
        if (!isnan(value) && (position < 0 || (greatest ? value > best : value < best)))
            best = value, position = (int64_t)i;
    }
    if (op >= WK_OP_COUNT && op != WK_OP_NORM)
        return (wk_number){.i64 = op == WK_OP_COUNT ? values
                                  : first_nan >= 0  ? first_nan
                                                    : position};
    sum = is_float(type) ? tree_sum(type, x, first, count, op == WK_OP_NORM) : sum;
    if (first_nan >= 0 || (op == WK_OP_MEAN && values == 0))
        return (wk_number){.f64 = NAN};
    if (op == WK_OP_NORM)
        return (wk_number){.f64 = sqrt((double)sum)};
    if (op == WK_OP_MEAN)
        return (wk_number){.f64 = (double)sum / (double)values};
    if (count == 0 && !is_float(type))
        best = end_of_range(type, !greatest);
    wk_number result = {0};
    set_element(is_float(type)    ? WK_F64
                : is_signed(type) ? WK_I64
                                  : WK_U64,
                &result, 0, op == WK_OP_SUM ? sum : best);
    return result;
}

typedef struct {
    size_t count, row_length; /* SIZE_MAX for segments */
    size_t *offsets;
    wk_type offset_type;
    void *given;
} segments;

/* Rows that take all the elements but a few, or segments of any mix of lengths that leave some out.
 */
static segments cut(size_t *count)
{
    static const wk_type offset_types[] = {WK_I32, WK_U32, WK_I64, WK_U64};
    segments s = {0, SIZE_MAX, must_alloc((*count + 9) * sizeof(size_t)),
                  offset_types[random_below(4)], NULL};
    size_t scale = 2 + (*count >> random_below(14));
    if (random_below(3) == 0) {
        s.row_length = wki_min(random_below(scale), *count);
        s.count = s.row_length ? *count / s.row_length : 3;
        *count = s.count * s.row_length;
        for (size_t i = 0; i <= s.count; i++)
            s.offsets[i] = i * s.row_length;
    } else {
        s.offsets[0] = random_below(wki_min(*count, 5) + 1);
        for (; s.count < *count + 8 && s.offsets[s.count] + 2 < *count; s.count++)
            s.offsets[s.count + 1] = wki_min(
                *count, s.offsets[s.count] + random_below(2 + (scale >> random_below(2) * 6)));
    }
    s.given = must_alloc((s.count + 1) * 8);
    for (size_t i = 0; i <= s.count; i++)
        set_element(s.offset_type, s.given, i, s.offsets[i]);
    return s;
}

static void *random_values(wk_type type, size_t count)
{
    void *x = random_array(type, count, random_below(2) ? 3 : 40);
    size_t gap = 1 + (count >> random_below(20));
    for (size_t i = random_below(2 * gap); is_float(type) && i < count; i += 1 + random_below(gap))
        set_element(type, x, i, -NAN);
    return x;
}

/* With WK_KEEP_TYPE, makes the wk_numbers what the call gives, in place. */
static wk_type keep_type(wk_type type, wk_op op, unsigned flags, wk_number *want, size_t count)
{
    bool is_element = op == WK_OP_MIN || op == WK_OP_MAX;
    if (!(flags & WK_KEEP_TYPE) || (op > WK_OP_MEAN && op != WK_OP_NORM) ||
        !(is_element || is_float(type)))
        return WK_U64;
    for (size_t i = 0; i < count; i++) {
        wk_number wide = want[i];
        long double value = is_signed(type) ? (long double)wide.i64 : (long double)wide.u64;
        set_element(type, want, i,
                    type == WK_F64   ? wide.f64
                    : is_float(type) ? (float)wide.f64
                                     : value);
    }
    return type;
}

static placed place_results(wk_type type, size_t count)
{
    void *unwritten = memset(must_alloc(8 * count), 0x5A, 8 * count);
    placed results = place(type, unwritten, count);
    free(unwritten);
    return results;
}

static void check_reductions(wk_type type, size_t count)
{
    assert_ok(wk_set_device_memory_limit(ctx, 0));
    segments s = cut(&count);
    void *x = random_values(type, count);
    placed in = place(type, x, count), offsets = place(s.offset_type, s.given, s.count + 1);
    wk_number *want = must_alloc(s.count * sizeof *want);
    for (unsigned op = (unsigned)random_below(3); op < WK_OP_NORM + (unsigned)is_float(type);
         op += 3) {
        unsigned flags = (random_below(2) ? WK_SKIP_NAN : 0) | (random_below(2) ? WK_NO_WAIT : 0);
        flags |= s.row_length != SIZE_MAX && random_below(2) ? WK_KEEP_TYPE : 0;
        for (size_t i = 0; i < s.count; i++)
            want[i] = plain_result(type, x, s.offsets[i], s.offsets[i + 1] - s.offsets[i], op,
                                   flags & WK_SKIP_NAN);
        placed results = place_results(keep_type(type, op, flags, want, s.count), s.count);
        if (s.row_length == SIZE_MAX)
            assert_ok(wk_reduce_segments(ctx, type, in.data, count, s.offset_type, offsets.data,
                                         s.count, op, results.data, flags));
        else
            assert_ok(
                wk_reduce_rows(ctx, type, in.data, s.count, s.row_length, op, results.data, flags));
        release(results, want);
    }
    release(in, x), release(offsets, s.given);
    free(x), free(want), free(s.offsets), free(s.given);
}

static void check_columns(wk_type type, size_t count)
{
    static const size_t widths[] = {1, 3, 33, 300, 2000, 9000};
    assert_ok(wk_set_device_memory_limit(ctx, 0));
    size_t columns = widths[random_below(WKI_COUNT_OF(widths))], rows = count / columns;
    size_t bytes = wk_type_size(type);
    char *by_rows = random_values(type, rows * columns), *x = must_alloc(rows * columns * bytes);
    for (size_t i = 0; i < rows * columns; i++)
        memcpy(x + i * bytes, by_rows + (i % columns * rows + i / columns) * bytes, bytes);
    placed in = place(type, x, rows * columns);
    wk_number *want = must_alloc(columns * sizeof *want);
    for (unsigned op = (unsigned)random_below(3); op < WK_OP_NORM + (unsigned)is_float(type);
         op += 3) {
        unsigned flags = (random_below(2) ? WK_SKIP_NAN : 0) | (random_below(2) ? WK_KEEP_TYPE : 0);
        for (size_t i = 0; i < columns; i++)
            want[i] = plain_result(type, by_rows, i * rows, rows, op, flags & WK_SKIP_NAN);
        placed results = place_results(keep_type(type, op, flags, want, columns), columns);
        assert_ok(wk_reduce_columns(ctx, type, in.data, rows, columns, op, results.data, flags));
        release(results, want);
    }
    release(in, x);
    free(x), free(by_rows), free(want);
}

static void columns_are_the_rows_of_the_transpose(void **state)
{
    (void)state;
    for_types_and_sizes(check_columns);
}

static void reductions_match_the_reference(void **state)
{
    (void)state;
    for_types_and_sizes(check_reductions);
}

static wk_context *cpu;

static void check_scans(wk_type type, size_t count)
{
    assert_ok(wk_set_device_memory_limit(ctx, 0));
    segments s = cut(&count);
    size_t bytes = wk_type_size(type);
    bool in_place = random_below(2);
    unsigned flags = (random_below(4) ? WK_SKIP_NAN : 0) | (random_below(2) ? WK_EXCLUSIVE : 0);
    char *x = random_values(type, count);
    char *want =
        in_place ? memcpy(must_alloc(count * bytes), x, count * bytes) : random_values(type, count);
    placed in = place(type, x, count), out = place(type, want, count);
    placed offsets = place(s.offset_type, s.given, s.count + 1);
    for (size_t i = 0; i < s.count; i++)
        assert_int_equal(wk_scan(cpu, type, x + s.offsets[i] * bytes, want + s.offsets[i] * bytes,
                                 s.offsets[i + 1] - s.offsets[i], flags),
                         WK_OK);
    const void *from = in_place ? out.data : in.data;
    if (s.row_length == SIZE_MAX)
        assert_ok(wk_scan_segments(ctx, type, from, out.data, count, s.offset_type, offsets.data,
                                   s.count, flags));
    else
        assert_ok(wk_scan_rows(ctx, type, from, out.data, s.count, s.row_length, flags));
    release(out, want), release(in, x), release(offsets, s.given);
    free(x), free(want), free(s.offsets), free(s.given);
}

static void scans_are_those_of_each_segment(void **state)
{
    (void)state;
    assert_int_equal(wk_open(&cpu, "cpu"), WK_OK);
    for_types_and_sizes(check_scans);
    wk_close(cpu);
}

static void bad_offsets_and_overflow_are_reported(void **state)
{
    (void)state;
    static const int32_t bad[][4] = {{0, 3, 2, 4}, {0, 2, 4, 5}, {-1, 0, 1, 2}};
    static const char *const words[] = {"offsets[1] and", "offsets[2] and", "offsets[0] and"};
    int64_t x[4] = {1, 1, INT64_MIN, -1}, out[4];
    wk_number results[3];
    for (size_t i = 0; i < WKI_COUNT_OF(bad); i++) {
        assert_refused(
            wk_reduce_segments(ctx, WK_I64, x, 4, WK_I32, bad[i], 3, WK_OP_MAX, results, 0),
            WK_BAD_INPUT, words[i]);
        assert_refused(wk_scan_segments(ctx, WK_I64, x, out, 4, WK_I32, bad[i], 3, WK_NO_WAIT),
                       WK_BAD_INPUT, words[i]);
    }
    assert_refused(wk_reduce_rows(ctx, WK_I64, x, 2, 2, WK_OP_SUM, results, 0), WK_BAD_INPUT,
                   "row 1 ");
    assert_ok(wk_reduce_rows(ctx, WK_I64, x, 2, 2, WK_OP_MEAN, results, 0));
    assert_true(results[0].f64 == 1 && results[1].f64 == -0x1p62);
    assert_refused(wk_reduce_rows(ctx, WK_I64, x, 2, 2, (wk_op)99, results, 0), WK_BAD_ARGUMENT,
                   "op 99");
    assert_refused(wk_reduce_rows(ctx, WK_I64, x, 2, 2, WK_OP_NORM, results, 0), WK_BAD_ARGUMENT,
                   "floats");
    const int64_t near_the_ends[] = {INT64_MAX - 1, INT64_MIN + 1, 1, -1, 1, 0};
    assert_ok(wk_reduce_columns(ctx, WK_I64, near_the_ends, 2, 2, WK_OP_SUM, results, 0));
    assert_true(results[0].i64 == INT64_MAX && results[1].i64 == INT64_MIN);
    assert_refused(wk_reduce_columns(ctx, WK_I64, near_the_ends, 3, 2, WK_OP_SUM, results, 0),
                   WK_BAD_INPUT, "column 0 ");
    assert_refused(wk_scan_segments(ctx, WK_I64, x, out, 4, WK_U8, bad[0], 3, 0), WK_BAD_ARGUMENT,
                   "offset_type");
}

static void norms_keep_their_range(void **state)
{
    (void)state;
    static const double x[] = {0x3p1000, 0x4p1000, 0x3p-1070, 0x4p-1070, 0, NAN, 1, INFINITY};
    static const double transposed[] = {0x3p1000, 0x3p-1070, 0,   1,
                                        0x4p1000, 0x4p-1070, NAN, INFINITY};
    static const double want[] = {0x5p1000, 0x5p-1070, 0, INFINITY};
    double norms[4];
    assert_ok(wk_reduce_rows(ctx, WK_F64, x, 4, 2, WK_OP_NORM, norms, WK_SKIP_NAN));
    assert_memory_equal(norms, want, sizeof want);
    assert_ok(wk_reduce_columns(ctx, WK_F64, transposed, 2, 4, WK_OP_NORM, norms, WK_SKIP_NAN));
    assert_memory_equal(norms, want, sizeof want);
}

/* All 65536 patterns are read, and halved so that many results fall on a tie. */
static void halves_convert_exactly(void **state)
{
    (void)state;
    enum { COUNT = 65536 };
    uint16_t *x = must_alloc(COUNT * sizeof *x), *y = must_alloc(COUNT * sizeof *y),
             *want = must_alloc(COUNT * sizeof *y);
    wk_number *sums = must_alloc(COUNT * sizeof *sums);
    for (wk_type type = WK_F16; type <= WK_BF16; type++) {
        for (size_t i = 0; i < COUNT; i++) {
            x[i] = (uint16_t)i;
            y[i] = (uint16_t)random_below(i % 2 ? COUNT : i + 1);
            float sum = 0.5F * (float)element_of(type, x, i) + (float)element_of(type, y, i);
            set_element(type, want, i, isnan(sum) ? NAN : sum);
        }
        assert_ok(wk_reduce_rows(ctx, type, x, COUNT, 1, WK_OP_SUM, sums, 0));
        for (size_t i = 0; i < COUNT; i++)
            assert_true(isnan(element_of(type, x, i)) ? isnan(sums[i].f64)
                                                      : sums[i].f64 == element_of(type, x, i));
        assert_ok(wk_axpy(ctx, type, 0.5, x, y, COUNT));
        assert_memory_equal(y, want, COUNT * sizeof *y);
    }
    free(x), free(y), free(want), free(sums);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reductions_match_the_reference),
        cmocka_unit_test(columns_are_the_rows_of_the_transpose),
        cmocka_unit_test(scans_are_those_of_each_segment),
        cmocka_unit_test(bad_offsets_and_overflow_are_reported),
        cmocka_unit_test(norms_keep_their_range),
        cmocka_unit_test(halves_convert_exactly),
    };
    return RUN_TESTS(argc, argv, tests);
}
