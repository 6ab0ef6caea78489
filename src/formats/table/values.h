/* What a cell holds: a number, a time, a word or nothing. */
#ifndef WKI_TABLE_VALUES_H
#define WKI_TABLE_VALUES_H

#include "formats/input.h"
#include "formats/table/numbers.h"
#include "formats/table/rows.h"
#include "formats/table/times.h"

/* How surely a cell that is missing among numbers is missing among words too. */
typedef enum {
    WKI_IS_TEXT,     /* "-", "None" */
    WKI_MAY_BE_CODE, /* "NA", which is also Namibia */
    WKI_MAY_BE_TEXT, /* "NULL", "N/A" */
    WKI_IS_MISSING   /* an empty cell, or a word given with --missing */
} wki_absence;

/* What parts the numbers that share a double, or the times that share a microsecond. */
typedef enum { WKI_NO_REMAINDER, WKI_REMAINDER_KEY, WKI_REMAINDER_TEXT } wki_remainder;

/* How a column's cells are understood. */
typedef struct {
    wki_kind kind;
    wki_number_style style;
    wki_time_style time_style;
    wki_remainder remainder;
    wki_absence text_up_to; /* among words, only surer absences are missing */
    bool windows;           /* text is in Windows-1252 */
    bool integers;          /* every number is an integer well within i64 */
    bool has_missing;
    bool no_numbers, no_times; /* neither could change the kind, so none is looked for */
} wki_reading;

typedef struct {
    wki_number number;   /* with WKI_NUMBER */
    wki_time time;       /* with WKI_TIME */
    wki_absence absence; /* with WKI_ABSENT */
} wki_value;

wki_traits wki_read_cell(const wk_input *input, const wki_reading *reading, wki_cell cell,
                         wki_value *value);

WKI_INLINE wki_traits wki_encoding_of(wki_cell cell)
{
    uint64_t bits = 0;
    size_t at = 0;
    for (; at + 16 < cell.length; at += 16)
        bits |= wki_load8(cell.at + at) | wki_load8(cell.at + at + 8);
    bits |= wki_load8_of16(cell.at + at, cell.length - at, 0) |
            wki_load8_of16(cell.at + at, cell.length - at, 1);
    if (!(bits & WKI_EACH_BYTE(0x80)))
        return 0;
    return wki_is_utf8(cell.at, cell.length) ? WKI_IS_UTF8 : WKI_NOT_UTF8;
}

/* A date that begins with a word ends in digits, a zone or AM; or else in noon or midnight. The
 * cell has three bytes or more. */
WKI_INLINE bool wki_ends_as_time(wki_cell cell)
{
    const char *end = cell.at + cell.length;
    bool is_long = cell.length >= 16;
    return ((cell.length >= 8) & ((unsigned char)end[-3] <= 'Z')) |
           (is_long & ((end[is_long ? -5 : -1] == ' ') | (end[-1] == 't')));
}

/* A quick test that most words pass, and most lines of a log: only a cell for which wki_read_cell
 * gives WKI_WORD | WKI_NO_CODE, and its encoding, if no --missing word is given. */
WKI_INLINE bool wki_is_plain_word(const wki_reading *reading, wki_cell cell)
{
    if (cell.length < 3 || cell.stray || (signed char)cell.at[cell.length - 1] <= ' ')
        return false;
    unsigned first = (unsigned char)*cell.at | 0x20;
    if (first - 'a' < 26) {
        bool may_be_time = wki_ends_as_time(cell) & !reading->no_times;
        /* How infinity and the missing words begin. */
        static const char starts[][8] = {"inf", "mis", "n.a", "n/a", "nan",
                                         "nat", "nil", "non", "nul"};
        uint64_t start = (wki_load8(cell.at) | WKI_EACH_BYTE(0x20)) & 0xFFFFFF;
        bool known = false;
#pragma GCC unroll 9
        for (size_t i = 0; i < WKI_COUNT_OF(starts); i++)
            known |= start == wki_load8(starts[i]);
        return !(may_be_time | known);
    }
    /* Up to seven digits, then one of - / : and another digit. */
    uint64_t bytes = wki_load8(cell.at) ^ WKI_EACH_BYTE('0');
    uint64_t others = (bytes | (bytes + WKI_EACH_BYTE(0x76))) & WKI_EACH_BYTE(0x80);
    size_t digits = wki_lowest_bit(others | (uint64_t)1 << 63) / 8;
    char mark = cell.at[digits];
    return reading->no_times && digits > 0 && digits + 1 < cell.length &&
           (mark == '-' || mark == '/' || mark == ':') &&
           (unsigned)(cell.at[digits + 1] - '0') < 10;
}

/* Stores the number as one element of type; false if that cannot hold it. */
bool wki_store_number(const wki_number *number, wk_type type, void *element);

#endif
