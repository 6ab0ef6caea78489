/* Exact sums of integers, and of their products. */
#ifndef WKI_PRIMITIVES_EXACT_SUM_H
#define WKI_PRIMITIVES_EXACT_SUM_H

#include "primitives/elements.h"

/* What a stretch of the array comes to. */
typedef union {
    struct {
        double sum;
        uint64_t skipped;
    } real;
    uint64_t exact[3]; /* two's complement, low word first: 2^56 products of 128 bits fit */
    struct {
        uint64_t key, position;
    } best;
} wki_partial;

#ifndef WKI_OPENCL_C /* which has no 128-bit integers; see opencl/exact_sum.cl */
__extension__ typedef unsigned __int128 wki_u128;
__extension__ typedef __int128 wki_i128;

WKI_FOLDED wki_partial wki_add_exact(wki_partial a, wki_partial b)
{
    wki_u128 low = (wki_u128)a.exact[1] << 64 | a.exact[0];
    wki_u128 sum = low + ((wki_u128)b.exact[1] << 64 | b.exact[0]);
    a.exact[0] = (uint64_t)sum;
    a.exact[1] = (uint64_t)(sum >> 64);
    a.exact[2] += b.exact[2] + (sum < low);
    return a;
}

/* The exact sum of fewer than 2^31 integer terms. Terms of up to 64 bits are kept as two halves
 * that cannot carry, which vectorises. So are the products of 64-bit elements, in wider halves. */
typedef struct {
    int64_t low, high;
    wki_i128 wide_low, wide_high;
} wki_exact_sum;

WKI_FOLDED wki_exact_sum wki_no_exact_sum(void)
{
    wki_exact_sum none = {0, 0, 0, 0};
    return none;
}

WKI_FOLDED void wki_add_exact_term(wk_type type, bool has_y, const void *x, const void *y, size_t i,
                                   wki_exact_sum *sum)
{
    bool is_signed = wki_type_is_signed_integer(type);
    size_t term_bytes = wki_type_bytes(type) * (has_y ? 2 : 1);
    uint64_t a = wki_integer_at(type, x, i);
    uint64_t b = has_y ? wki_integer_at(type, y, i) : 1;
    if (term_bytes <= 4) {
        sum->low += (int64_t)(a * b);
    } else if (term_bytes == 8) {
        sum->low += (int64_t)(a * b & UINT32_MAX);
        sum->high += is_signed ? (int64_t)(a * b) >> 32 : (int64_t)(a * b >> 32);
    } else {
        wki_u128 term = is_signed ? (wki_u128)((wki_i128)(int64_t)a * (int64_t)b) : (wki_u128)a * b;
        sum->wide_low += (uint64_t)term;
        sum->wide_high += is_signed ? (wki_i128)term >> 64 : (wki_i128)(term >> 64);
    }
}

WKI_FOLDED wki_partial wki_exact_total(wki_exact_sum sum)
{
    wki_i128 low = (wki_i128)sum.high * ((int64_t)1 << 32) + sum.low + sum.wide_low;
    wki_i128 high = sum.wide_high + (low >> 64);
    wki_partial total;
    total.exact[0] = (uint64_t)low;
    total.exact[1] = (uint64_t)high;
    total.exact[2] = (uint64_t)(high >> 64);
    return total;
}
#endif

#endif
