/* Dates and times as people write them. */
#ifndef WKI_TABLE_TIMES_H
#define WKI_TABLE_TIMES_H

#include "formats/table/traits.h"

typedef struct {
    int64_t micros; /* since 1970 began in UTC; a time without a zone counts as UTC */
    int nanos;      /* beyond those */
} wki_time;

/* How to read what could be either. */
typedef struct {
    bool month_first;   /* 03/04/2020 */
    bool minutes_first; /* 48:30 */
} wki_time_style;

/* The time's traits, or 0 if the text is none. */
wki_traits wki_read_time(const char *text, size_t count, wki_time_style style, wki_time *time);

/* The same for a date such as 2020-03-04 alone, quickly. The text must be padded as a wki_buffer
 * is. */
wki_traits wki_read_plain_date(const char *text, size_t count, int64_t *micros);

/* Whether the letters are a month's name, whole or cut to three or more. */
bool wki_is_month(const char *letters, size_t count);

#endif
