/* add, axpy, scan and histogram against plain serial loops. */
#include "arrays.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint64_t low_bits(wk_type type, const void *array, size_t i)
{
    uint64_t bits = 0;
    memcpy(&bits, (const char *)array + i * wk_type_size(type), wk_type_size(type));
    return bits;
}

static void set_low_bits(wk_type type, void *array, size_t i, uint64_t bits)
{
    memcpy((char *)array + i * wk_type_size(type), &bits, wk_type_size(type));
}

static void *plain_axpy(wk_type type, double alpha, const void *x, const void *y, size_t count)
{
    void *out = must_alloc(count * wk_type_size(type));
    for (size_t i = 0; i < count; i++) {
        if (type == WK_F64)
            ((double *)out)[i] = alpha * ((const double *)x)[i] + ((const double *)y)[i];
        else if (is_float(type))
            set_element(type, out, i,
                        (float)alpha * (float)element_of(type, x, i) +
                            (float)element_of(type, y, i));
        else
            set_low_bits(type, out, i,
                         (uint64_t)(int64_t)alpha * low_bits(type, x, i) + low_bits(type, y, i));
    }
    return out;
}

static void check_add_and_axpy(wk_type type, size_t count)
{
    void *x = random_array(type, count, 64);
    void *y = random_array(type, count, 64);
    double alpha = is_float(type) ? -0.3 : -5000000003;
    void *sum = plain_axpy(type, 1, x, y, count);
    void *scaled = plain_axpy(type, alpha, x, y, count);
    void *doubled = plain_axpy(type, 1, x, x, count);
    placed a = place(type, x, count);
    placed b = place(type, y, count);
    placed out = place(type, y, count);
    assert_ok(wk_add(ctx, type, a.data, b.data, out.data, count));
    assert_ok(wk_axpy(ctx, type, alpha, a.data, b.data, count));
    assert_ok(wk_add(ctx, type, a.data, a.data, a.data, count));
    release(out, sum);
    release(b, scaled);
    release(a, doubled);
    free(x), free(y), free(sum), free(scaled), free(doubled);
}

static void add_and_axpy_match_the_reference(void **state)
{
    (void)state;
    for_types_and_sizes(check_add_and_axpy);
}

/* ---- Scans ---- */

/* For floats, the tree as it is documented: held[k] is the sum of the finished parts at level k. */
static void *plain_scan(wk_type type, const void *in, size_t count, unsigned flags)
{
    void *out = memset(must_alloc((count + 1) * 8), 0, (count + 1) * 8);
    const size_t part_bytes[] = {128, 4096, 32768};
    size_t shift = flags & WK_EXCLUSIVE ? 1 : 0;
    double held[4] = {0};
    uint64_t whole = 0;
    for (size_t i = 0; i < count; i++) {
        if (!is_float(type)) {
            set_low_bits(type, out, i + shift, whole += low_bits(type, in, i));
            continue;
        }
        double term = (double)element_of(type, in, i);
        held[0] += isnan(term) && (flags & WK_SKIP_NAN) ? 0 : term;
        double sum = held[3] + (held[2] + (held[1] + held[0]));
        set_element(type, out, i + shift, isnan(sum) ? NAN : sum);
        for (size_t k = 0; k < 3 && (i + 1) * wk_type_size(type) % part_bytes[k] == 0; k++) {
            held[k + 1] += held[k];
            held[k] = 0;
        }
    }
    return out;
}

static void check_scan(wk_type type, size_t count)
{
    void *x = random_array(type, count, 64);
    if (is_float(type) && count)
        set_element(type, x, count - 1 - random_below(count) / 8, -NAN);
    unsigned flags = (random_below(2) ? WK_EXCLUSIVE : 0) | (random_below(2) ? WK_SKIP_NAN : 0);
    void *want = plain_scan(type, x, count, flags);
    void *want_other = plain_scan(type, x, count, flags ^ WK_EXCLUSIVE);
    placed in = place(type, x, count);
    placed out = place(type, x, count);
    assert_ok(wk_scan(ctx, type, in.data, out.data, count, flags));
    assert_ok(wk_scan(ctx, type, in.data, in.data, count, flags ^ WK_EXCLUSIVE));
    release(out, want);
    release(in, want_other);
    free(x), free(want), free(want_other);
}

static void scans_match_the_reference(void **state)
{
    (void)state;
    for_types_and_sizes(check_scan);
    if (on_gpu() && size_of_tests() != SMALL_TESTS) {
        check_scan(WK_U32, 20000003);
        check_scan(WK_F64, 10000003);
    }
}

static void a_float_scan_is_accurate_and_never_falls(void **state)
{
    (void)state;
    enum { COUNT = 100000 };
    double *x = random_array(WK_F64, COUNT, 64);
    double *out = must_alloc(COUNT * sizeof *out);
    for (size_t i = 0; i < COUNT; i++)
        x[i] = random_below(2) ? fabs(x[i]) : 0;
    assert_ok(wk_scan(ctx, WK_F64, x, out, COUNT, 0));
    long double sum = x[0];
    for (size_t i = 1; i < COUNT; i++) {
        sum += x[i];
        assert_true(fabsl(out[i] - sum) <= 2e-15L * sum);
        assert_true(out[i] >= out[i - 1]);
    }
    free(x), free(out);
}

static void check_wrapping(wk_type type, size_t count)
{
    if (is_float(type) || count < 2)
        return;
    size_t bits = 8 * wk_type_size(type);
    long double limit = ldexpl(1, (int)bits - is_signed(type)) - 1;
    bool downwards = is_signed(type) && random_below(2);
    void *x = memset(must_alloc(count * 8), 0, count * 8);
    void *out = must_alloc(count * 8);
    size_t wrap = random_below(3) ? 1 + random_below(count - 1) : count - 1;
    set_element(type, x, random_below(wrap), downwards ? -limit - 1 : limit);
    assert_ok(wk_scan(ctx, type, x, out, count, WK_NO_WRAP));
    set_element(type, x, wrap, downwards ? -1 : 1);
    char words[64];
    snprintf(words, sizeof words, "position %zu ", wrap);
    assert_refused(wk_scan(ctx, type, x, out, count, WK_NO_WRAP), WK_BAD_INPUT, words);
    assert_ok(wk_scan(ctx, type, x, out, wrap + 1, WK_NO_WRAP | WK_EXCLUSIVE));
    free(x), free(out);
}

static void a_scan_reports_its_first_overflow(void **state)
{
    (void)state;
    for_types_and_sizes(check_wrapping);
}

/* ---- Histograms ---- */

static size_t bin_by_search(const double *edges, size_t bins, double value)
{
    size_t low = 0;
    for (size_t high = bins; high - low > 1;) {
        size_t middle = (low + high) / 2;
        *(value >= edges[middle] ? &low : &high) = middle;
    }
    return low;
}

static void check_histogram(wk_type type, size_t count)
{
    static const size_t choices[] = {1, 7, 1000, 1000, 20000, 70000};
    size_t bins = choices[random_below(WKI_COUNT_OF(choices))];
    double low = is_float(type) ? -0.7 : -100;
    double high = is_float(type) ? 1234.1 : 900;
    double *edges = must_alloc((bins + 1) * sizeof *edges);
    assert_ok(wk_histogram_edges(ctx, low, high, bins, edges));
    assert_true(edges[0] == low && edges[bins] == high);
    assert_true(fabs(edges[bins / 2] - low -
                     (high - low) * floor((double)bins / 2) / (double)bins) < 1e-12);

    void *x = random_array(type, count, 11);
    for (size_t i = 0; is_float(type) && i < count; i += 2) {
        double edge = edges[random_below(bins + 1)];
        double near[] = {edge, nextafter(edge, -INFINITY), nextafter(edge, INFINITY), NAN,
                         INFINITY};
        set_element(type, x, i, near[random_below(i % 64 ? 3 : 5)]);
    }
    uint64_t *want = memset(must_alloc(bins * sizeof *want), 0, bins * sizeof *want);
    for (size_t i = 0; i < count; i++) {
        double value = (double)element_of(type, x, i);
        if (value >= low && value <= high)
            want[bin_by_search(edges, bins, value)]++;
    }
    placed in = place(type, x, count);
    placed counts = place(WK_U64, edges, bins);
    assert_ok(wk_histogram(ctx, type, in.data, count, low, high, bins, counts.data));
    release(counts, want);
    release(in, x);
    free(x), free(want), free(edges);
}

static void histograms_match_a_search_of_the_edges(void **state)
{
    (void)state;
    for_types_and_sizes(check_histogram);
}

static void histograms_take_edges_of_the_callers_own(void **state)
{
    (void)state;
    enum { COUNT = 3000, BINS = 50 };
    double edges[BINS + 1];
    float x[COUNT];
    uint64_t got[BINS], want[BINS] = {0};
    for (int i = 0; i <= BINS; i++)
        edges[i] = i + (i % BINS ? ((double)random_below(7) - 3) / 8 : 0);
    for (int i = 0; i < COUNT; i++) {
        x[i] = i % 99 ? (float)random_below(8 * BINS + 40) / 8 - 2 : NAN;
        if (x[i] >= 0 && x[i] <= BINS)
            want[bin_by_search(edges, BINS, x[i])]++;
    }
    assert_ok(wk_histogram_with_edges(ctx, WK_F32, x, COUNT, 0, BINS, BINS, edges, got));
    assert_memory_equal(got, want, sizeof want);
}

/* The narrowest bins that are accepted, with every double of the range as an element. */
static void narrow_bins_keep_to_their_edges(void **state)
{
    (void)state;
    enum { COUNT = 401, BINS = 133 };
    double x[COUNT], edges[BINS + 1];
    uint64_t got[BINS], want[BINS] = {0};
    for (int i = 0; i < COUNT; i++)
        x[i] = 1.5 + i * 0x1p-52;
    assert_ok(wk_histogram_edges(ctx, x[0], x[COUNT - 1], BINS, edges));
    assert_ok(wk_histogram(ctx, WK_F64, x, COUNT, x[0], x[COUNT - 1], BINS, got));
    for (int i = 0; i < COUNT; i++)
        want[bin_by_search(edges, BINS, x[i])]++;
    assert_memory_equal(got, want, sizeof want);
    assert_refused(wk_histogram(ctx, WK_F64, x, COUNT, x[0], x[COUNT - 9], BINS, got),
                   WK_BAD_ARGUMENT, "fewer bins");
}

static void bad_calls_are_refused(void **state)
{
    (void)state;
    uint64_t x[] = {1, 2, 3, 4};
    assert_refused(wk_add(ctx, WK_U64, x, x, x + 1, 3), WK_BAD_ARGUMENT, "overlap");
    assert_refused(wk_add(ctx, WK_U64, x, NULL, x, 3), WK_BAD_ARGUMENT, "y is NULL");
    assert_refused(wk_axpy(ctx, WK_U64, 0.5, x, x, 3), WK_BAD_ARGUMENT, "whole number");
    assert_refused(wk_scan(ctx, WK_U64, x + 1, x, 3, 0), WK_BAD_ARGUMENT, "overlap");
    assert_refused(wk_scan(ctx, WK_U64, x, x, 3, WK_DESCENDING), WK_BAD_ARGUMENT, "flags");
    assert_refused(wk_histogram(ctx, WK_U64, x, 4, 0, 1, 4, x), WK_BAD_ARGUMENT, "overlap");
    assert_refused(wk_histogram(ctx, WK_U64, x, 1, 0, 1, 0, x + 1), WK_BAD_ARGUMENT, "bins is 0");
    assert_refused(wk_histogram(ctx, WK_U64, x, 1, 1, 1, 1, x + 1), WK_BAD_ARGUMENT, "must rise");
    assert_refused(wk_histogram(ctx, WK_U64, x, 1, 0, INFINITY, 1, x + 1), WK_BAD_ARGUMENT,
                   "finite");
    assert_memory_equal(x, ((uint64_t[]){1, 2, 3, 4}), sizeof x);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(add_and_axpy_match_the_reference),
        cmocka_unit_test(scans_match_the_reference),
        cmocka_unit_test(a_float_scan_is_accurate_and_never_falls),
        cmocka_unit_test(a_scan_reports_its_first_overflow),
        cmocka_unit_test(histograms_match_a_search_of_the_edges),
        cmocka_unit_test(narrow_bins_keep_to_their_edges),
        cmocka_unit_test(histograms_take_edges_of_the_callers_own),
        cmocka_unit_test(bad_calls_are_refused),
    };
    return RUN_TESTS(argc, argv, tests);
}
