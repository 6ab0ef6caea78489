/* A sum of floats that does not depend on their order, so that threads may add them as they come.
 *
 * Each term is truncated to the 96 bits that start at the leading bit of the greatest magnitude
 * among the terms. Those integers are added exactly, and the total is rounded once. So it is the
 * correctly rounded sum, unless the terms span more than 96 bits. */
#ifndef WKI_PRIMITIVES_FIXED_SUM_H
#define WKI_PRIMITIVES_FIXED_SUM_H

#include "primitives/reduce.h"

enum {
    WKI_FIXED_BITS = 96,
    WKI_SIGNIFICAND_BITS = 53,
    WKI_SPECIAL_EXPONENT = 0x7FF - 1075, /* of infinities and NaNs */
    WKI_SKIPPED_BIT = 144 /* from here up, a total counts the NaNs that it has left out */
};

/* A double's magnitude is significand * 2^exponent. */
typedef struct {
    uint64_t significand;
    int exponent;
    bool is_negative;
} wki_float_parts;

WKI_FOLDED wki_float_parts wki_split_double(double value)
{
    const uint64_t leading_bit = (uint64_t)1 << (WKI_SIGNIFICAND_BITS - 1);
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    int field = (int)(bits >> (WKI_SIGNIFICAND_BITS - 1) & 0x7FF);
    wki_float_parts parts = {(bits & (leading_bit - 1)) | (field ? leading_bit : 0),
                             (field ? field : 1) - 1075, bits >> 63 != 0};
    return parts;
}

WKI_FOLDED int wki_fixed_exponent(double greatest)
{
    return wki_split_double(greatest).exponent + WKI_SIGNIFICAND_BITS - WKI_FIXED_BITS;
}

/* A first pass over the terms. Start from wki_no_terms. */
typedef struct {
    double sum;
    double greatest, least; /* of the magnitudes but 0 and NaN */
} wki_term_span;

WKI_FOLDED wki_term_span wki_no_terms(void)
{
    wki_term_span none = {0, 0, (double)INFINITY};
    return none;
}

WKI_FOLDED void wki_span_term(double term, wki_term_span *span)
{
    span->sum += term;
    span->greatest = fabs(term) > span->greatest ? fabs(term) : span->greatest;
    span->least = fabs(term) < span->least && term != 0 ? fabs(term) : span->least;
}

/* Whether that pass had nothing to round, so that its sum is the answer. */
WKI_FOLDED bool wki_span_is_exact(wk_type type, wki_term_span span, size_t count)
{
    double room = (double)((uint64_t)1 << (WKI_SIGNIFICAND_BITS - 1 - wki_fraction_bits(type)));
    return isfinite(span.sum) &&
           (count == 1 || (type != WK_F64 && span.greatest * (double)count <= span.least * room));
}

#ifndef WKI_OPENCL_C /* which has no 128-bit integers; see opencl/fixed_sum.cl */
/* The double nearest to integer * 2^exponent, which must be a multiple of the least subnormal. */
WKI_FOLDED double wki_round_fixed(wki_i128 integer, int exponent)
{
    wki_u128 size = integer < 0 ? 0 - (wki_u128)integer : (wki_u128)integer;
    uint64_t high = (uint64_t)(size >> 64);
    /* Any shift will do that leaves 55 to 64 bits, if the last tells whether more were set. */
    int shift = high ? wki_split_double((double)high).exponent + WKI_SIGNIFICAND_BITS + 1 : 0;
    uint64_t top = (uint64_t)(size >> shift);
    double rounded = ldexp((double)(top | ((wki_u128)top << shift != size)), exponent + shift);
    return integer < 0 ? -rounded : rounded;
}

/* A term in units of 2^exponent, truncated. It must be less than 2^WKI_FIXED_BITS of them. */
WKI_FOLDED wki_i128 wki_to_fixed(double term, int exponent)
{
    const int spare = WKI_FIXED_BITS - WKI_SIGNIFICAND_BITS;
    wki_float_parts parts = wki_split_double(term);
    unsigned shift = (unsigned)(exponent - parts.exponent + spare);
    wki_i128 size = ((wki_i128)parts.significand << spare) >> (shift < 127 ? shift : 127);
    wki_i128 sign = parts.is_negative ? -1 : 0;
    return (size ^ sign) - sign;
}

/* Beside an infinity, the sum only counts those of each sign. */
WKI_FOLDED void wki_add_fixed_term(double term, double greatest, wki_exact_sum *sum)
{
    if (isnan(term)) {
        sum->wide_high += (wki_i128)1 << (WKI_SKIPPED_BIT - 64);
    } else if (isinf(greatest)) {
        sum->wide_low += term == greatest;
        sum->wide_high += term == -greatest;
    } else {
        wki_i128 fixed = wki_to_fixed(term, wki_fixed_exponent(greatest));
        sum->wide_low += (uint64_t)fixed;
        sum->wide_high += fixed >> 64;
    }
}

/* Turns the exact total of such terms into a partial of the kind WKI_REAL_SUM. */
WKI_FOLDED wki_partial wki_fixed_total(wki_partial exact, double greatest, bool skip_nan)
{
    const int spare = 192 - WKI_SKIPPED_BIT;
    int64_t top = (int64_t)(exact.exact[2] << spare) >> spare;
    uint64_t nans = (exact.exact[2] - (uint64_t)top) >> (64 - spare);
    wki_i128 integer = (wki_i128)((wki_u128)exact.exact[1] << 64 | exact.exact[0]);
    int exponent = wki_fixed_exponent(greatest);
    if (top != (int64_t)exact.exact[1] >> 63) { /* only with over 2^31 terms */
        integer = (wki_i128)((wki_u128)top << 64 | exact.exact[1] | (exact.exact[0] != 0));
        exponent += 64;
    }
    wki_partial total = exact;
    total.real.skipped = skip_nan ? nans : 0;
    total.real.sum = isinf(greatest)
                         ? (exact.exact[0] ? greatest : 0) - (exact.exact[1] ? greatest : 0)
                         : wki_round_fixed(integer, exponent);
    if (nans && !skip_nan)
        total.real.sum = (double)NAN;
    return total;
}
#endif

#endif
