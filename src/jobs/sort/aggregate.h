/* What is known of a group of rows. Adding and combining give the same result in any order, so it
 * does not depend on the threads, or on where the input was cut into pieces.
 *
 * The sum is binned, as in Demmel and Nguyen, "Parallel reproducible summation" (2015): each number
 * is cut at fixed multiples of 64 bits, and the three highest bins in use are summed as integers.
 * So integers are exact, and reals lose nothing within 128 bits of the largest. */
#ifndef WKI_FILE_SORT_AGGREGATE_H
#define WKI_FILE_SORT_AGGREGATE_H

#include "formats/table/keys.h"

#include <math.h>

enum { WKI_BINS = 3, WKI_UNIT_BIN = 20 /* holds 2^0 to 2^63; the least double is 2^-1074 */ };

/* All zero is empty. */
typedef struct {
    uint64_t rows, values;
    int top_bin;
    bool has_infinity[2]; /* by sign */
    /* Integers that share a double are told apart by the second. A sum keeps a lone value here. */
    double extreme;
    int64_t extreme_integer;
    wki_exact_integer bins[WKI_BINS]; /* from top_bin down */
} wki_aggregate;

static inline void wki_raise_bins(wki_aggregate *a, int top_bin)
{
    for (int i = WKI_BINS - 1, rise = top_bin - a->top_bin; i >= 0; i--)
        a->bins[i] = i >= rise ? a->bins[i - rise] : 0;
    a->top_bin = top_bin;
}

/* Adds size * 2^exponent, or takes it away. */
WKI_INLINE void wki_add_to_bins(wki_aggregate *a, uint64_t size, int exponent, bool negative)
{
    int place = exponent + 64 * WKI_UNIT_BIN;
    uint64_t low = size << place % 64;
    uint64_t high = size >> 1 >> (63 - place % 64);
    int top_bin = place / 64 + (high != 0);
    if (size && top_bin > a->top_bin)
        wki_raise_bins(a, top_bin);
    unsigned bin = (unsigned)(a->top_bin - place / 64);
    if (bin < WKI_BINS)
        a->bins[bin] += negative ? -(wki_exact_integer)low : low;
    if (bin - 1 < WKI_BINS)
        a->bins[bin - 1] += negative ? -(wki_exact_integer)high : high;
}

WKI_INLINE void wki_offer_extreme(wki_aggregate *a, wk_op op, double real, int64_t integer)
{
    bool less = real < a->extreme || (real == a->extreme && integer < a->extreme_integer);
    if (a->values == 0 || less == (op == WK_OP_MIN)) {
        a->extreme = real;
        a->extreme_integer = integer;
    }
}

/* Adds a row. operand is its last part, and unused for WK_OP_COUNT. */
WKI_INLINE void wki_aggregate_add(wki_aggregate *a, wk_op op, bool integers, uint64_t operand)
{
    a->rows++;
    if (op == WK_OP_COUNT || operand == WKI_MISSING)
        return;
    bool negative = !(operand >> 63);
    int64_t integer = integers ? (int64_t)(operand ^ (uint64_t)INT64_MIN) : 0;
    uint64_t bits = negative ? ~operand : operand ^ (uint64_t)INT64_MIN;
    int exponent = (int)(bits >> 52 & 0x7FF);
    double real = (double)integer;
    if (!integers)
        memcpy(&real, &bits, sizeof real);
    if (op == WK_OP_MIN || op == WK_OP_MAX || a->values == 0)
        wki_offer_extreme(a, op, real, integer);
    a->values++;
    if (op == WK_OP_MIN || op == WK_OP_MAX)
        return;
    if (integers) {
        wki_add_to_bins(a, negative ? -(uint64_t)integer : (uint64_t)integer, 0, negative);
    } else if (exponent == 0x7FF) {
        a->has_infinity[negative] = true;
    } else {
        uint64_t size = (bits & wki_low_bits(52)) | (uint64_t)(exponent > 0) << 52;
        wki_add_to_bins(a, size, exponent + (exponent == 0) - 1075, negative);
    }
}

static inline void wki_aggregate_combine(wki_aggregate *a, wk_op op, wki_aggregate other)
{
    if (other.values)
        wki_offer_extreme(a, op, other.extreme, other.extreme_integer);
    if (other.top_bin > a->top_bin)
        wki_raise_bins(a, other.top_bin);
    wki_raise_bins(&other, a->top_bin);
    for (int i = 0; i < WKI_BINS; i++)
        a->bins[i] += other.bins[i];
    a->has_infinity[0] |= other.has_infinity[0];
    a->has_infinity[1] |= other.has_infinity[1];
    a->rows += other.rows;
    a->values += other.values;
}

/* The carries go first, so that bins of opposite signs cancel exactly. */
static inline long double wki_aggregate_sum(wki_aggregate a)
{
    if (a.has_infinity[0] || a.has_infinity[1])
        return a.has_infinity[0] && a.has_infinity[1] ? NAN
               : a.has_infinity[0]                    ? INFINITY
                                                      : -INFINITY;
    for (int i = WKI_BINS - 1; i > 0; i--) {
        a.bins[i - 1] += a.bins[i] >> 64;
        a.bins[i] = (uint64_t)a.bins[i];
    }
    long double sum = 0;
    for (int i = 0; i < WKI_BINS; i++)
        sum = sum * 0x1p64L + (long double)a.bins[i];
    return ldexpl(sum, 64 * (a.top_bin - (WKI_BINS - 1) - WKI_UNIT_BIN));
}

#endif
