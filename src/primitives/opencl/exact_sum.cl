/* primitives/exact_sum.h in 64-bit words. Include it before primitives/reduce.h. */
#include "primitives/exact_sum.h"

INLINE wki_partial wki_add_exact(wki_partial a, wki_partial b)
{
    ulong low = a.exact[0] + b.exact[0], middle = a.exact[1] + b.exact[1];
    ulong carried = middle + (low < b.exact[0]);
    a.exact[2] += b.exact[2] + (middle < b.exact[1]) + (carried < middle);
    a.exact[1] = carried;
    a.exact[0] = low;
    return a;
}

INLINE wki_partial exact_of(ulong low, ulong high, bool is_signed)
{
    wki_partial number;
    number.exact[0] = low;
    number.exact[1] = high;
    number.exact[2] = is_signed ? (long)high >> 63 : 0;
    return number;
}

typedef struct {
    long narrow; /* of the terms of up to 32 bits */
    wki_partial wide;
} wki_exact_sum;

INLINE wki_exact_sum wki_no_exact_sum(void)
{
    wki_exact_sum none = {0, exact_of(0, 0, false)};
    return none;
}

INLINE void wki_add_exact_term(wk_type type, bool has_y, const global void *x, const global void *y,
                               size_t i, wki_exact_sum *sum)
{
    bool is_signed = wki_type_is_signed_integer(type);
    ulong a = wki_integer_at(type, x, i), b = has_y ? wki_integer_at(type, y, i) : 1;
    if (wki_type_bytes(type) * (has_y ? 2 : 1) <= 4) {
        sum->narrow += (long)(a * b);
        return;
    }
    ulong high = is_signed ? (ulong)mul_hi((long)a, (long)b) : mul_hi(a, b);
    sum->wide = wki_add_exact(sum->wide, exact_of(a * b, high, is_signed));
}

INLINE wki_partial wki_exact_total(wki_exact_sum sum)
{
    return wki_add_exact(sum.wide, exact_of(sum.narrow, sum.narrow >> 63, true));
}
