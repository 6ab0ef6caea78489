/* The end of primitives/fixed_sum.h in 64-bit words. */
#include "primitives/fixed_sum.h"

INLINE wki_partial negated(wki_partial number)
{
    for (int i = 0; i < 3; i++)
        number.exact[i] = ~number.exact[i];
    return wki_add_exact(number, exact_of(1, 0, false));
}

INLINE wki_partial fixed_term(double term, double greatest)
{
    wki_partial fixed = exact_of(0, 0, false);
    if (isnan(term)) {
        fixed.exact[2] = 1UL << (WKI_SKIPPED_BIT - 128);
        return fixed;
    }
    if (isinf(greatest))
        return exact_of(term == greatest, term == -greatest, false);
    wki_float_parts parts = wki_split_double(term);
    int up = parts.exponent - wki_fixed_exponent(greatest);
    if (up > 0)
        fixed = exact_of(parts.significand << up, parts.significand >> (64 - up), false);
    else if (up > -64)
        fixed.exact[0] = parts.significand >> -up;
    return parts.is_negative ? negated(fixed) : fixed;
}

/* Keeps the leading 64 bits, of which the last tells whether more were set. */
INLINE double round_fixed(wki_partial number, int exponent)
{
    bool is_negative = (long)number.exact[2] < 0;
    number = is_negative ? negated(number) : number;
    ulong low = number.exact[0], high = number.exact[1];
    if (number.exact[2]) {
        low = high | (low != 0);
        high = number.exact[2];
        exponent += 64;
    }
    int shift = 64 - (int)clz(high);
    ulong top = shift == 0 ? low : shift == 64 ? high : high << (64 - shift) | low >> shift;
    bool has_more = shift && low << (64 - shift);
    double rounded = ldexp((double)(top | has_more), exponent + shift);
    return is_negative ? -rounded : rounded;
}

INLINE wki_partial fixed_total(wki_partial exact, double greatest, bool skip_nan)
{
    const int spare = 192 - WKI_SKIPPED_BIT;
    long top = (long)(exact.exact[2] << spare) >> spare;
    ulong nans = (exact.exact[2] - (ulong)top) >> (64 - spare);
    exact.exact[2] = top;
    wki_partial total = exact;
    total.real.skipped = skip_nan ? nans : 0;
    total.real.sum = isinf(greatest)
                         ? (exact.exact[0] ? greatest : 0) - (exact.exact[1] ? greatest : 0)
                         : round_fixed(exact, wki_fixed_exponent(greatest));
    if (nans && !skip_nan)
        total.real.sum = (double)NAN;
    return total;
}
