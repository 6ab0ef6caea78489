/* Numbers to and from text, exactly and whatever the locale: C's door to fast_float and to_chars.
 */
#ifndef WKI_FORMATS_NUMBER_TEXT_H
#define WKI_FORMATS_NUMBER_TEXT_H

#include "core/types.h"

WKI_BEGIN_C

/* False unless all of text is a real in C's notation, without a plus sign. With single it is
 * rounded, once, to a float. Beyond the type's range it becomes an infinity or a zero. */
bool wki_real_from_text(const char *text, size_t count, bool single, double *value);

/* As printf's %.*E, or without scientific its %.*f, with up to 20 decimals; gives the bytes. The
 * second is for sizes below 1e20. */
enum { WKI_DIGITS_BYTES = 48 };
size_t wki_real_to_digits(double value, bool scientific, int decimals, char *to);

/* Writes each value and a line feed, at most wki_line_bytes(type) for each; gives the bytes. */
size_t wki_numbers_to_lines(wk_type type, const void *values, size_t count, char *to);

static inline size_t wki_line_bytes(wk_type type)
{
    /* As "-2.2250738585072014e-308\n". */
    return type == WK_F64 ? 25 : wki_type_is_float(type) ? 16 : 3 * wki_type_bytes(type) + 2;
}

WKI_END_C

#endif
