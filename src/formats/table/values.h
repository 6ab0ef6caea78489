/* What a cell holds: a number, a time, a word or nothing. */
#ifndef WKI_TABLE_VALUES_H
#define WKI_TABLE_VALUES_H

#include "formats/input.h"
#include "formats/table/numbers.h"
#include "formats/table/rows.h"
#include "formats/table/times.h"

/* How a column's cells are understood. */
typedef struct {
    wki_kind kind;
    wki_number_style style;
    bool month_first;
    bool windows;  /* text is in Windows-1252 */
    bool integers; /* every number is an integer well within i64 */
    bool fine;     /* values that share a double, or a microsecond, may still differ */
} wki_reading;

typedef struct {
    wki_number number; /* with WKI_NUMBER */
    wki_time time;     /* with WKI_TIME */
    bool absent_text;  /* with WKI_ABSENT: missing even among words, as "NA" is and "-" is not */
} wki_value;

wki_traits wki_read_cell(const wk_input *input, const wki_reading *reading, wki_cell cell,
                         wki_value *value);

/* Stores the number as one element of type; false if that cannot hold it. */
bool wki_store_number(const wki_number *number, wk_type type, void *element);

#endif
