#include "formats/table/numbers.h"

#include "formats/encoding.h"
#include "formats/number_text.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_CLEAN_BYTES = 400 };

/* One of 18 digits or more belongs to a hash, and not to a number. */
static bool has_vast_exponent(const char *text, size_t count)
{
    size_t digits = 0;
    while (digits < count && wki_is_digit(text[count - 1 - digits]))
        digits++;
    return digits >= 18 && (memchr(text, 'e', count) || memchr(text, 'E', count));
}

static int64_t read_exponent(const char *at, const char *end)
{
    bool negative = at < end && !wki_is_digit(*at) && *at != '+';
    int64_t size = 0;
    for (; at < end; at++)
        size = wki_is_digit(*at) ? 10 * size + (*at - '0') : size;
    return negative ? -size : size;
}

size_t wki_significand(const wki_number *number, char *digits, size_t room, int64_t *exponent)
{
    char spelt[WKI_DIGITS_BYTES];
    const char *at = number->digits;
    size_t length = number->length;
    if (!at && number->whole) {
        length = 0;
        for (wki_exact_integer rest = number->exact; rest != 0; rest /= 10)
            spelt[sizeof spelt - ++length] = (char)('0' + abs((int)(rest % 10)));
        at = spelt + sizeof spelt - length;
    } else if (!at) {
        at = isinf(number->real) ? "1e999999999999999999" : spelt;
        length = at == spelt ? wki_real_to_digits(fabs(number->real), true, 18, spelt) : strlen(at);
    }
    char mark = ".,"[number->digits && number->comma];
    size_t seen = 0;
    size_t count = 0;
    bool in_fraction = false;
    *exponent = 0;
    for (const char *end = at + length; at < end; at++) {
        if ((*at | 0x20) == 'e') {
            *exponent += read_exponent(at + 1, end);
            break;
        }
        in_fraction |= *at == mark;
        if (!wki_is_digit(*at))
            continue;
        if (seen == 0 && *at == '0') {
            *exponent -= in_fraction;
            continue;
        }
        *exponent += !in_fraction;
        if (seen < room)
            digits[seen] = *at;
        seen++;
        count = *at == '0' ? count : seen;
    }
    return count;
}

/* Normal doubles tell apart all numbers of 15 digits (DBL_DIG). */
wki_traits wki_precision_of(const wki_number *number)
{
    if (isnormal(number->real) && number->length <= 19)
        return number->length <= 15 ? 0 : WKI_WIDE;
    size_t count = wki_significand(number, NULL, 0, &(int64_t){0});
    if (count > 19 || (count > 0 && !isnormal(number->real)))
        return WKI_WIDE | WKI_LONG | (isinf(number->real) ? WKI_OVERFLOW : 0);
    return count > 15 ? WKI_WIDE : 0;
}

wki_traits wki_read_plain_real(bool vector, const char *text, size_t count, bool comma,
                               wki_number *number)
{
    size_t minus = *text == '-';
    *number = (wki_number){.digits = text + minus, .length = count - minus, .comma = comma};
    if (number->length <= 16)
        return wki_read_short_real(vector, text, count, comma, &number->real);
    size_t before = wki_lowest_bit(wki_match16(vector, number->digits, '.') | 1 << 16);
    if (comma || before == 16 || !wki_is_digit(*number->digits) ||
        !wki_real_from_text(text, count, false, &number->real) || has_vast_exponent(text, count))
        return 0;
    return WKI_NUMBER | WKI_BARE | WKI_REAL | WKI_BY_POINT | wki_precision_of(number);
}

/* ---- Signs and units ---- */

typedef struct {
    const char *at, *end;
} range;

typedef struct {
    const char *text;
    wki_traits means;
} symbol;

/* Each list has the forms in UTF-8, then those in Windows-1252. */
static const symbol spaces[] = {
    {" ", 1}, {"\xC2\xA0", 1}, {"\xE2\x80\xAF", 1}, {"\xE2\x80\x89", 1}, {"\xA0", 1}, {0}};
static const symbol apostrophes[] = {{"'", 1}, {"\xE2\x80\x99", 1}, {"\x92", 1}, {0}};
static const symbol minuses[] = {
    {"-", 1}, {"\xE2\x88\x92", 1}, {"\xE2\x80\x93", 1}, {"\x96", 1}, {0}};
static const symbol units[] = {{"%", WKI_PERCENT},
                               {"$", WKI_DOLLAR},
                               {"\xE2\x82\xAC", WKI_EURO},
                               {"\xC2\xA3", WKI_OTHER_MONEY},
                               {"\xC2\xA5", WKI_OTHER_MONEY},
                               {"\xE2\x82\xB9", WKI_OTHER_MONEY},
                               {"\x80", WKI_EURO},
                               {"\xA3", WKI_OTHER_MONEY},
                               {"\xA5", WKI_OTHER_MONEY},
                               {0}};

static wki_traits take(range *r, const symbol *symbols, bool from_end)
{
    if (r->at == r->end)
        return 0;
    char edge = *(from_end ? r->end - 1 : r->at);
    if (wki_is_digit(edge) || (unsigned)((edge | 0x20) - 'a') < 26)
        return 0;
    for (; symbols->text; symbols++) {
        if (!from_end && *symbols->text != edge)
            continue;
        size_t length = strlen(symbols->text);
        if (length > (size_t)(r->end - r->at) ||
            memcmp(from_end ? r->end - length : r->at, symbols->text, length) != 0)
            continue;
        if (from_end)
            r->end -= length;
        else
            r->at += length;
        return symbols->means;
    }
    return 0;
}

static wki_traits take_unit(range *r)
{
    for (int from_end = 0; from_end < 2; from_end++) {
        wki_traits unit = take(r, units, from_end);
        if (unit) {
            take(r, spaces, from_end);
            return unit;
        }
    }
    return 0;
}

/* -1, +1, or 0 if there is no sign. */
static int take_sign(range *r)
{
    if (r->end - r->at > 2 && *r->at == '(' && r->end[-1] == ')') {
        r->at++, r->end--;
        return -1;
    }
    if (take(r, minuses, false) || take(r, minuses, true))
        return -1;
    bool plus = r->at < r->end && *r->at == '+';
    r->at += plus;
    return plus;
}

/* ---- Digits ---- */

/* A number without its sign, in C's notation. */
typedef struct {
    char text[MOST_CLEAN_BYTES];
    size_t length;
    bool whole;
    bool uses_mark; /* has a point or a comma */
} clean;

static size_t copy_digits(range *r, clean *c)
{
    size_t count = 0;
    for (; r->at < r->end && wki_is_digit(*r->at); count++)
        c->text[c->length++] = *r->at++;
    return count;
}

static bool copy_byte(range *r, clean *c, char byte, char as)
{
    if (r->at == r->end || *r->at != byte)
        return false;
    r->at++;
    c->text[c->length++] = as;
    return true;
}

/* Groups of three; in India those before the last are of two. */
static bool copy_groups(range *r, clean *c, char separator)
{
    size_t first = c->length;
    size_t size = 3;
    size_t inner_size = 0;
    int kind = 0;
    for (size_t groups = 0; r->at < r->end; groups++) {
        int next = 1;
        if (*r->at == separator)
            r->at++;
        else if (take(r, spaces, false))
            next = 2;
        else if (take(r, apostrophes, false))
            next = 3;
        else
            break;
        if (groups == 1)
            inner_size = size;
        if (first == 0 || first > 3 || c->text[0] == '0' || (kind && next != kind) ||
            (groups > 0 && size != inner_size))
            return false;
        kind = next;
        c->uses_mark = kind == 1;
        size = copy_digits(r, c);
    }
    bool indian = inner_size == 2 && kind == 1 && separator == ',' && first <= 2;
    return size == 3 && (inner_size == 0 || inner_size == 3 || indian);
}

static bool clean_up(range r, bool comma, clean *c)
{
    c->length = 0;
    c->uses_mark = false;
    size_t digits = copy_digits(&r, c);
    if (!copy_groups(&r, c, ",."[comma]))
        return false;
    bool grouped = c->length > digits;
    c->whole = r.at == r.end;
    if (copy_byte(&r, c, ".,"[comma], '.')) {
        c->uses_mark = true;
        digits += copy_digits(&r, c);
    }
    if (!grouped && (copy_byte(&r, c, 'e', 'e') || copy_byte(&r, c, 'E', 'e'))) {
        if (take(&r, minuses, false))
            c->text[c->length++] = '-';
        else
            copy_byte(&r, c, '+', '+');
        if (copy_digits(&r, c) == 0)
            return false;
    }
    return digits > 0 && r.at == r.end;
}

static wki_traits set_integer(wki_exact_integer size, bool negative, bool single,
                              wki_number *number)
{
    number->whole = true;
    number->exact = negative ? -size : size;
    number->real = single ? (double)(float)size : (double)size;
    number->real = negative ? -number->real : number->real;
    return (number->exact < 0 ? WKI_NEGATIVE : 0U) |
           (size > (wki_exact_integer)1 << 53 ? WKI_WIDE : 0U) |
           (size >= INT64_MAX ? WKI_HUGE : 0U) |
           (number->exact != (int64_t)number->exact ? WKI_PAST_I64 : 0U) |
           (size > UINT64_MAX ? WKI_PAST_U64 : 0U) |
           (size >= 10000000000000000000U ? WKI_LONG : 0) |
           ((wki_exact_integer)(double)size != size ? WKI_INEXACT : 0);
}

static wki_traits evaluate(const char *text, size_t length, bool whole, bool negative, bool single,
                           wki_number *number)
{
    while (whole && length > 1 && *text == '0')
        text++, length--;
    if (!whole || length > WKI_MOST_EXACT_DIGITS) {
        wki_real_from_text(text, length, single, &number->real);
        number->real = negative ? -number->real : number->real;
        return WKI_REAL | wki_precision_of(number) | (whole ? WKI_INEXACT : 0);
    }
    wki_exact_integer size = 0;
    for (size_t i = 0; i < length; i++)
        size = 10 * size + (text[i] - '0');
    return set_integer(size, negative, single, number);
}

static wki_traits read_digits(range r, bool negative, wki_number_style style, wki_number *number)
{
    size_t length = (size_t)(r.end - r.at);
    size_t digits = 0;
    while (digits < length && wki_is_digit(r.at[digits]))
        digits++;
    *number = (wki_number){.digits = r.at, .length = length};
    if (digits == length)
        return WKI_NUMBER | WKI_UNMARKED |
               evaluate(r.at, length, true, negative, style.single, number);
    /* Dates and times leave here, and so do most lines of a log. */
    char next = r.at[digits];
    if (next == '-' || next == ':' || next == '/' || has_vast_exponent(r.at, length))
        return 0;
    if (length > MOST_CLEAN_BYTES) {
        if (digits == 0 || !wki_real_from_text(r.at, length, style.single, &number->real))
            return 0;
        return WKI_NUMBER | WKI_BY_POINT |
               evaluate(r.at, length, false, negative, style.single, number);
    }

    clean ways[2];
    bool by_point = clean_up(r, false, &ways[0]);
    bool by_comma = clean_up(r, true, &ways[1]);
    if (!by_point && !by_comma)
        return 0;
    const clean *c = &ways[by_comma && (style.comma || !by_point)];
    number->comma = c == &ways[1];
    wki_traits traits = evaluate(c->text, c->length, c->whole, negative, style.single, number);
    if (!c->uses_mark)
        return WKI_NUMBER | WKI_UNMARKED | traits;
    if (by_point && by_comma)
        return WKI_NUMBER | (ways[0].whole ? WKI_ONE_COMMA : WKI_ONE_POINT) |
               (negative ? WKI_NEGATIVE : 0U);
    return WKI_NUMBER | traits | (by_point ? WKI_BY_POINT : WKI_BY_COMMA);
}

wki_traits wki_read_number(const char *text, size_t count, wki_number_style style,
                           wki_number *number)
{
    range r = {text, text + count};
    wki_traits unit = 0;
    int sign = 0;
    if (count > 0 && !(wki_is_digit(*text) && wki_is_digit(text[count - 1]))) {
        sign = take_sign(&r);
        unit = take_unit(&r);
        sign = sign ? sign : take_sign(&r);
    }
    size_t length = (size_t)(r.end - r.at);
    if ((length == 3 || length == 8) && (*r.at | 0x20) == 'i' &&
        wki_same_letters(r.at, "infinity", length)) {
        *number = (wki_number){.real = sign < 0 ? -INFINITY : INFINITY};
        return WKI_NUMBER | WKI_REAL;
    }
    if (length == 0 || !(wki_is_digit(*r.at) || *r.at == '.' || *r.at == ','))
        return 0;
    wki_traits traits = read_digits(r, sign < 0, style, number);
    return traits ? traits | (unit ? unit : WKI_BARE) : 0;
}

static wki_traits read_hexadecimal(const char *text, size_t count, bool single, wki_number *number)
{
    enum { MOST_DIGITS = 28 }; /* 16^28 has 34 decimal digits */
    size_t minus = *text == '-';
    if (count <= minus + 2 || count > minus + 2 + MOST_DIGITS || text[minus] != '0' ||
        (text[minus + 1] | 0x20) != 'x')
        return 0;
    wki_exact_integer size = 0;
    for (size_t i = minus + 2; i < count; i++) {
        unsigned letter = (unsigned)((text[i] | 0x20) - 'a');
        if (!wki_is_digit(text[i]) && letter >= 6)
            return 0;
        size = 16 * size + (wki_is_digit(text[i]) ? text[i] - '0' : 10 + (int)letter);
    }
    *number = (wki_number){0};
    return WKI_NUMBER | WKI_UNMARKED | WKI_BARE | set_integer(size, minus, single, number);
}

wki_traits wki_read_computer_number(const char *text, size_t count, wki_number_style style,
                                    wki_number *number)
{
    static const char prefixes[] = "KMGTP";
    wki_traits traits = read_hexadecimal(text, count, style.single, number);
    if (traits || count < 2 || count > 16 || !wki_is_digit(*text))
        return traits;
    count -= text[count - 1] == 'B';
    count -= count > 1 && text[count - 1] == 'i';
    const char *prefix = strchr(prefixes, text[count - 1] == 'k' ? 'K' : text[count - 1]);
    if (count < 2 || !prefix || !*prefix)
        return 0;
    count -= 1 + (size_t)(text[count - 2] == ' ');
    traits = read_digits((range){text, text + count}, false, style, number);
    *number = (wki_number){.real = ldexp(number->real, 10 * (int)(prefix - prefixes + 1))};
    return traits ? traits | WKI_REAL | WKI_BARE | WKI_SIZE : 0;
}
