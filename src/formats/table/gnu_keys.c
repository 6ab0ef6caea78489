#include "formats/table/gnu_keys.h"

#include "formats/encoding.h"
#include "formats/number_text.h"

#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>

/* A line feed is a blank too, where a NUL ends the lines. */
static bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t' || byte == '\n';
}

static char upper(char byte)
{
    return (char)(byte >= 'a' && byte <= 'z' ? byte - ('a' - 'A') : byte);
}

/* ---- -k F[.C][OPTS][,F[.C][OPTS]] ---- */

bool wki_add_gnu_option(wki_gnu_key *key, char letter, bool at_start, bool at_end)
{
    if (!letter || !strchr("bdfghiMnrV", letter))
        return false;
    key->has_options = true;
    key->skips_start_blanks |= letter == 'b' && at_start;
    key->skips_end_blanks |= letter == 'b' && at_end;
    key->folds |= letter == 'f';
    key->reverse |= letter == 'r';
    if (letter == 'd' || (letter == 'i' && !key->ignore))
        key->ignore = letter;
    if (strchr("ghMnV", letter)) {
        if (key->order && key->order != letter)
            return false;
        key->order = letter;
    }
    return !key->ignore || !key->order || key->order == 'V';
}

static bool take_count(const char **at, size_t *count)
{
    const char *begin = *at;
    for (*count = 0; wki_is_digit(**at); ++*at)
        *count = wki_min(10 * *count + (size_t)(**at - '0'), UINT32_MAX);
    return *at > begin;
}

static bool take_position(const char **at, wki_gnu_key *key, bool is_start, size_t *field,
                          size_t *byte)
{
    if (!take_count(at, field) || *field == 0)
        return false;
    if (**at == '.' && (++*at, !take_count(at, byte)))
        return false;
    for (; **at && **at != ','; ++*at)
        if (!wki_add_gnu_option(key, **at, is_start, !is_start))
            return false;
    return true;
}

bool wki_parse_gnu_key(const char *text, wki_gnu_key *key)
{
    *key = (wki_gnu_key){.start_byte = 1};
    if (!take_position(&text, key, true, &key->start_field, &key->start_byte) || !key->start_byte)
        return false;
    key->start_field--;
    key->start_byte--;
    if (*text == ',' &&
        (text++, !take_position(&text, key, false, &key->end_field, &key->end_byte)))
        return false;
    return *text == '\0';
}

/* ---- Finding a key in its line ---- */

WKI_INLINE const char *skip_blanks(const char *at, const char *end)
{
    while (at < end && is_blank(*at))
        at++;
    return at;
}

WKI_INLINE const char *end_of_field(int separator, bool vector, const char *at, const char *end)
{
    if (separator >= 0)
        return wki_find(vector, at, end, (char)separator);
    for (at = skip_blanks(at, end); at < end; at += 16) {
        uint32_t blanks = wki_match16(vector, at, ' ') | wki_match16(vector, at, '\t') |
                          wki_match16(vector, at, '\n');
        if (blanks)
            return at + wki_min(wki_lowest_bit(blanks), (size_t)(end - at));
    }
    return end;
}

WKI_INLINE const char *skip_fields(int separator, bool vector, const char *at, const char *end,
                                   size_t count)
{
    for (; count > 0 && at < end; count--) {
        at = end_of_field(separator, vector, at, end);
        at += separator >= 0 && at < end;
    }
    return at;
}

static const char *byte_of_field(const char *field, const char *end, bool skips_blanks, size_t byte)
{
    field = skips_blanks ? skip_blanks(field, end) : field;
    return field + wki_min(byte, (size_t)(end - field));
}

wki_cell wki_gnu_cell(const wki_gnu_key *key, int separator, bool vector, wki_cell line)
{
    const char *end = line.at + line.length;
    const char *field = skip_fields(separator, vector, line.at, end, key->start_field);
    const char *begin = byte_of_field(field, end, key->skips_start_blanks, key->start_byte);
    if (key->end_field) {
        bool ahead = key->end_field > key->start_field;
        field = skip_fields(separator, vector, ahead ? field : line.at, end,
                            key->end_field - 1 - (ahead ? key->start_field : 0));
        end = key->end_byte ? byte_of_field(field, end, key->skips_end_blanks, key->end_byte)
                            : end_of_field(separator, vector, field, end);
    }
    return (wki_cell){.at = begin, .length = end > begin ? (size_t)(end - begin) : 0};
}

/* ---- The orders ---- */

static const char *skip_digits(const char *at, const char *end)
{
    while (at < end && wki_is_digit(*at))
        at++;
    return at;
}

wki_traits wki_gnu_number(wki_cell cell, bool folds, wki_number *number, int *unit)
{
    static const char units[] = "KMGTPEZYRQ";
    const char *end = cell.at + cell.length;
    const char *sign = skip_blanks(cell.at, end);
    bool negative = sign < end && *sign == '-';
    const char *digits = sign + negative;
    int64_t integer = 0;
    wki_traits traits = wki_read_plain_integer(sign, (size_t)(end - sign), &integer);
    const char *after = end;
    if (!traits) {
        after = skip_digits(digits, end);
        if (after < end && *after == '.')
            after = skip_digits(after + 1, end);
        traits = wki_read_plain_integer(sign, (size_t)(after - sign), &integer);
    }
    size_t length = (size_t)(after - digits);
    if (traits || length == 0) {
        *number = (wki_number){true, integer, (double)integer, digits, length, false};
        traits |= WKI_NUMBER;
    } else if (!(traits = wki_read_plain_real(false, sign, length + negative, false, number))) {
        *number = (wki_number){.digits = digits, .length = length};
        wki_real_from_text(digits, length, false, &number->real);
        number->real = negative ? -number->real : number->real;
        traits = WKI_NUMBER | wki_precision_of(number);
    }
    *unit = 0;
    if (after < end && *after && (number->real != 0 || (traits & WKI_LONG))) {
        const char *found = strchr(units, folds || *after == 'k' ? upper(*after) : *after);
        *unit = found ? (int)(found - units + 1) * (negative ? -1 : 1) : 0;
    }
    return (traits & (WKI_NUMBER | WKI_WIDE | WKI_LONG)) | (number->whole ? 0U : WKI_REAL);
}

static struct {
    locale_t c_locale;
    uint8_t folded[256];
} shared;

static void fill_shared(void)
{
    shared.c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    for (int byte = 0; byte < 256; byte++)
        shared.folded[byte] = (uint8_t)upper((char)byte);
}

static void need_shared(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_shared);
}

const uint8_t *wki_gnu_folded_ranks(void)
{
    need_shared();
    return shared.folded;
}

/* What is no number comes first, then NaN, then long doubles: an exponent of 16 bits, and a
 * fraction of 47 here and 64 in the second key. */
bool wki_gnu_general_number(wki_cell cell, uint64_t radix_keys[2])
{
    char small[128];
    char *text = cell.length < sizeof small ? small : malloc(cell.length + 1);
    if (!text)
        return false;
    *(char *)mempcpy(text, cell.at, cell.length) = '\0';
    need_shared();
    char *end = text;
    long double value = strtold_l(text, &end, shared.c_locale);
    bool is_number = end > text;
    if (text != small)
        free(text);
    radix_keys[0] = is_number ? 1 + (uint64_t)(signbit(value) != 0) : 0;
    radix_keys[1] = 0;
    if (!is_number || isnan(value))
        return true;
    int exponent = 20000;
    long double fraction = isinf(value) ? 0 : frexpl(fabsl(value), &exponent) * 0x1p47L;
    uint64_t high = (uint64_t)fraction;
    radix_keys[1] = (uint64_t)((fraction - (long double)high) * 0x1p64L);
    high |= value == 0 ? 0 : (uint64_t)(exponent + 20000) << 47;
    radix_keys[0] = ((uint64_t)1 << 63) + (value < 0 ? -high : high);
    radix_keys[1] = value < 0 ? ~radix_keys[1] : radix_keys[1];
    return true;
}

int wki_gnu_month(wki_cell cell)
{
    const char *end = cell.at + cell.length;
    const char *name = skip_blanks(cell.at, end);
    for (int month = 0; month < 12 && end - name >= 3; month++)
        if (wki_same_letters(name, &"janfebmaraprmayjunjulaugsepoctnovdec"[3 * month], 3))
            return month + 1;
    return 0;
}

size_t wki_gnu_filter(const wki_gnu_key *key, wki_cell cell, char *to)
{
    size_t used = 0;
    for (size_t i = 0; i < cell.length; i++) {
        char byte = cell.at[i];
        bool is_word =
            is_blank(byte) || wki_is_digit(byte) || (upper(byte) >= 'A' && upper(byte) <= 'Z');
        if (!key->ignore || (key->ignore == 'd' ? is_word : byte >= ' ' && byte <= '~'))
            to[used++] = (char)(key->folds ? upper(byte) : byte);
    }
    return used;
}
