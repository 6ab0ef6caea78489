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

/* Stores the number as one element of type; false if that cannot hold it. */
bool wki_store_number(const wki_number *number, wk_type type, void *element);

#endif
