/* Numbers as people write them. The text must be padded as a wki_buffer is. */
#ifndef WKI_TABLE_NUMBERS_H
#define WKI_TABLE_NUMBERS_H

#include "formats/table/scan.h"
#include "formats/table/traits.h"

#include <math.h>

__extension__ typedef __int128 wki_exact_integer;

/* With more digits an integer is read as a real. */
enum { WKI_MOST_EXACT_DIGITS = 34 };

typedef struct {
    bool whole; /* written as an integer; then exact is its value */
    wki_exact_integer exact;
    double real;
    const char *digits; /* as written, without sign or unit; NULL if not in decimal */
    size_t length;
    bool comma; /* their decimal mark */
} wki_number;

typedef struct {
    bool comma;  /* the decimal mark, for a number that could have either */
    bool single; /* round reals to a float */
} wki_number_style;

/* The number's traits, or 0 if the text is none. Takes signs, exponents, thousands separators,
 * either decimal mark, a currency or percent sign, and an accountant's brackets. */
wki_traits wki_read_number(const char *text, size_t count, wki_number_style style,
                           wki_number *number);

/* The same for what tools print: 0x1F, and sizes such as 4.0K and 2 GiB, in powers of 1024. */
wki_traits wki_read_computer_number(const char *text, size_t count, wki_number_style style,
                                    wki_number *number);

/* The number's size is 0.DIGITS * 10^exponent, with no zero at either end of the digits. Gives how
 * many there are, which is 0 for a zero, and stores those that have room. */
size_t wki_significand(const wki_number *number, char *digits, size_t room, int64_t *exponent);

/* WKI_WIDE, WKI_LONG and WKI_OVERFLOW, for a number that is not whole. */
wki_traits wki_precision_of(const wki_number *number);

/* ---- The common forms, quickly ---- */

/* 1 to 8 digits, in three multiplications (Lemire, "Number parsing at a gigabyte per second"). */
WKI_INLINE bool wki_digits_in_word(uint64_t bytes, size_t count, uint64_t *value)
{
    uint64_t digits = (bytes ^ WKI_EACH_BYTE('0')) << (64 - 8 * count);
    bool valid = !((digits | (digits + WKI_EACH_BYTE(0x76))) & WKI_EACH_BYTE(0x80));
    digits = (digits * 2561 >> 8) & 0x00FF00FF00FF00FFULL;
    digits = (digits * 6553601 >> 16) & 0x0000FFFF0000FFFFULL;
    *value = digits * 42949672960001ULL >> 32;
    return valid;
}

WKI_INLINE bool wki_eight_digits(const char *text, size_t count, uint64_t *value)
{
    return wki_digits_in_word(wki_load8(text), count, value);
}

/* 1 to 16 digits. */
WKI_INLINE bool wki_sixteen_digits(const char *text, size_t count, uint64_t *value)
{
    if (count <= 8)
        return wki_eight_digits(text, count, value);
    uint64_t high = 0;
    bool valid = wki_eight_digits(text, count - 8, &high);
    valid &= wki_eight_digits(text + count - 8, 8, value);
    *value += high * 100000000;
    return valid;
}

/* Digits alone, or after a minus, that are well within i64; else 0. */
WKI_INLINE wki_traits wki_read_plain_integer(const char *text, size_t count, int64_t *value)
{
    size_t minus = *text == '-';
    size_t digits = count - minus;
    uint64_t size = 0;
    uint64_t high = 0;
    if (digits - 1 < 16) {
        if (!wki_sixteen_digits(text + minus, digits, &size))
            return 0;
    } else if (digits - 1 >= 19 || !wki_eight_digits(text + minus, digits - 16, &high) ||
               !wki_sixteen_digits(text + count - 16, 16, &size) ||
               (size += high * 10000000000000000) >= INT64_MAX) {
        return 0;
    }
    *value = (int64_t)((size ^ -minus) + minus);
    wki_traits traits = WKI_NUMBER | WKI_UNMARKED | WKI_BARE | (*value < 0 ? WKI_NEGATIVE : 0U);
    if (size > (uint64_t)1 << 53)
        traits |= WKI_WIDE | (size >> wki_lowest_bit(size) >> 53 ? WKI_INEXACT : 0);
    return traits;
}

/* Digits, the given decimal mark and more digits, 15 at most, as in -12.50; else 0. */
WKI_INLINE wki_traits wki_read_short_real(bool vector, const char *text, size_t count, bool comma,
                                          double *value)
{
    static const int64_t tens[] = {
        1,           10,           100,           1000,           10000,
        100000,      1000000,      10000000,      100000000,      1000000000,
        10000000000, 100000000000, 1000000000000, 10000000000000, 100000000000000};
    size_t minus = *text == '-';
    const char *digits = text + minus;
    size_t before = wki_lowest_bit(wki_match16(vector, digits, ".,"[comma]) | 1 << 16);
    if (before == 0 || count - minus > 16 || minus + before + 1 >= count)
        return 0;
    size_t after = count - minus - before - 1;
    uint64_t all = 0;
    if (before + after <= 8) {
        uint64_t low = ~(UINT64_MAX << 8 * before);
        if (!wki_digits_in_word((wki_load8(digits) & low) | (wki_load8(digits + 1) & ~low),
                                before + after, &all))
            return 0;
    } else {
        uint64_t fraction = 0;
        if (!wki_sixteen_digits(digits, before, &all) ||
            !wki_sixteen_digits(digits + before + 1, after, &fraction))
            return 0;
        all = all * (uint64_t)tens[after] + fraction;
    }
    /* Both sides of the division are exact, so it rounds correctly (Clinger, 1990). */
    double size = (double)(int64_t)all / (double)tens[after];
    *value = copysign(size, 0.5 - (double)(int)minus);
    wki_traits either = comma ? WKI_ONE_COMMA : WKI_ONE_POINT;
    wki_traits sure = WKI_REAL | (comma ? WKI_BY_COMMA : WKI_BY_POINT);
    bool ambiguous = (after == 3) & (before <= 3) & (*digits != '0');
    return WKI_NUMBER | WKI_BARE | (sure ^ ((sure ^ either) & -(wki_traits)ambiguous));
}

/* The same with any number of digits. */
wki_traits wki_read_plain_real(bool vector, const char *text, size_t count, bool comma,
                               wki_number *number);

#endif
