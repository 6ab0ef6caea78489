/* Dates and times as people write them. */
#ifndef WKI_TABLE_TIMES_H
#define WKI_TABLE_TIMES_H

#include "formats/table/traits.h"

typedef struct {
    int64_t micros; /* since 1970 began in UTC; a time without a zone counts as UTC */
    int nanos;      /* beyond those */
} wki_time;

/* The time's traits, or 0 if the text is none. month_first decides a date that could be either. */
wki_traits wki_read_time(const char *text, size_t count, bool month_first, wki_time *time);

#endif
