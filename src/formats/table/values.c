#include "formats/table/values.h"

#include "core/types.h"

#include <math.h>

/* Missing in any column, spelt just so. */
static const char *const always_absent[] = {"NA",  "N/A", "n/a",  "null", "NULL", "NaN",
                                            "nan", "NaT", "#N/A", "<NA>", "\\N"};

/* Missing among numbers and times, in any letter case. */
static const char *const absent[] = {
    "na",     "n/a",     "n.a.", "n.a",          "#na",          "null",  "(null)", "nil",
    "none",   "missing", "nat",  "#div/0!",      "#value!",      "#ref!", "#num!",  "#name?",
    "#null!", "#n/a",    "#nv",  "\xE2\x80\x93", "\xE2\x80\x94", "\x96",  "\x97"};

static const char *const nans[] = {"nan", "-nan", "+nan", "-nan(ind)", "1.#qnan", "-1.#ind"};

static bool among(wki_cell cell, const char *const *words, size_t count, bool any_case)
{
    for (size_t i = 0; i < count; i++) {
        if (!*words[i] || (words[i][0] | 0x20) != (*cell.at | 0x20) ||
            (cell.length > 1 && (words[i][1] | 0x20) != (cell.at[1] | 0x20)) ||
            strlen(words[i]) != cell.length)
            continue;
        if (any_case ? wki_same_letters(cell.at, words[i], cell.length)
                     : memcmp(cell.at, words[i], cell.length) == 0)
            return true;
    }
    return false;
}

/* "***", "--", "?" and the like. */
static bool is_filler(wki_cell cell)
{
    char byte = *cell.at;
    if (byte != '*' && byte != '-' && byte != '.' && byte != '?' && byte != '#')
        return false;
    for (size_t i = 1; i < cell.length; i++)
        if (cell.at[i] != byte)
            return false;
    return true;
}

static wki_traits read_absence(wki_cell cell, wki_value *value)
{
    enum { LONGEST_WORD = 9 };
    if (is_filler(cell)) {
        value->absence = *cell.at == '*' && cell.length >= 3 ? WKI_MAY_BE_TEXT : WKI_IS_TEXT;
        return WKI_ABSENT;
    }
    /* Most words leave here. */
    unsigned first = (unsigned char)*cell.at | 0x20;
    if (cell.length > LONGEST_WORD || (first - 'a' < 26 && first != 'n' && first != 'm'))
        return 0;
    bool always = among(cell, always_absent, WKI_COUNT_OF(always_absent), false);
    value->absence = !always                                ? WKI_IS_TEXT
                     : among(cell, always_absent, 1, false) ? WKI_MAY_BE_CODE
                                                            : WKI_MAY_BE_TEXT;
    if (among(cell, nans, WKI_COUNT_OF(nans), true))
        return WKI_ABSENT | WKI_NAN;
    return always || among(cell, absent, WKI_COUNT_OF(absent), true) ? WKI_ABSENT : 0;
}

wki_traits wki_read_cell(const wk_input *input, const wki_reading *reading, wki_cell cell,
                         wki_value *value)
{
    enum { LONGEST_TIME = 64 };
    if (cell.stray)
        return WKI_WORD | WKI_NO_CODE;
    if (cell.length > 0 &&
        ((signed char)*cell.at <= ' ' || (signed char)cell.at[cell.length - 1] <= ' '))
        cell = wki_trim(cell);
    value->absence = WKI_IS_MISSING;
    if (cell.length == 0 ||
        among(cell, (const char *const *)input->missing, (size_t)input->missing_count, false))
        return WKI_ABSENT;

    unsigned first = (unsigned char)*cell.at;
    bool letter = (first | 0x20) - 'a' < 26;
    wki_traits traits = 0;
    /* No text is both a number and a time, so the likelier is tried first. */
    bool time_first = reading->kind == WKI_TIMES;
    bool may_be_time = !reading->no_times && cell.length >= 4 && cell.length <= LONGEST_TIME &&
                       (first - '0' < 10 || first == '-' || (letter && wki_ends_as_time(cell)));
    bool may_be_number = !reading->no_numbers && (!letter || (first | 0x20) == 'i');
    if (time_first && may_be_time)
        traits = wki_read_time(cell.at, cell.length, reading->time_style, &value->time);
    if (!traits && may_be_number)
        traits = wki_read_number(cell.at, cell.length, reading->style, &value->number);
    if (!traits && !time_first && may_be_time)
        traits = wki_read_time(cell.at, cell.length, reading->time_style, &value->time);
    if (!traits && may_be_number)
        traits = wki_read_computer_number(cell.at, cell.length, reading->style, &value->number);
    if (!traits)
        traits = read_absence(cell, value);
    bool is_code = cell.length == 2 && first - 'A' < 26 && (unsigned)(cell.at[1] - 'A') < 26;
    return traits ? traits : WKI_WORD | wki_encoding_of(cell) | (is_code ? 0 : WKI_NO_CODE);
}

static bool is_integer(const wki_number *number)
{
    int64_t exponent = 0;
    size_t digits = wki_significand(number, NULL, 0, &exponent);
    return digits == 0 || (int64_t)digits <= exponent;
}

bool wki_store_number(const wki_number *number, wk_type type, void *element)
{
    if (type == WK_F64)
        *(double *)element = number->real;
    if (type == WK_F32)
        *(float *)element = (float)number->real;
    if (wki_type_is_float(type))
        return !number->digits || !isinf(number->real);

    /* 12.0 and 1e3 are integers too, while a double still tells them from their neighbours. */
    if (!number->whole && !(fabs(number->real) < 0x1p53 && is_integer(number)))
        return false;
    wki_exact_integer exact = number->whole ? number->exact : (int64_t)number->real;
    size_t bytes = wki_type_bytes(type);
    wki_exact_integer span = (wki_exact_integer)1 << 8 * bytes;
    wki_exact_integer least = wki_type_is_signed_integer(type) ? -span / 2 : 0;
    uint64_t bits = (uint64_t)exact;
    size_t low_end = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? 0 : sizeof bits - bytes;
    memcpy(element, (const char *)&bits + low_end, bytes);
    return exact >= least && exact < least + span;
}
