/* Telling a table's header from the titles above it and the data below. */
#ifndef WKI_TABLE_HEADER_H
#define WKI_TABLE_HEADER_H

#include "formats/table/sample.h"

typedef enum {
    WKI_NO_SIGN,     /* as in a table of words alone */
    WKI_LIKE_HEADER, /* a word stands over numbers or times, or the cells count up years */
    WKI_LIKE_EITHER, /* there are signs of both, or numbers that may be names */
    WKI_LIKE_DATA
} wki_likeness;

/* Compares a row with those below it. */
wki_likeness wki_judge_row(const wki_sample *sample, size_t row);

/* Where spaces part the cells, the "#" before a header such as "# x y" is not one of them. */
void wki_uncover_header(wki_sample *sample);

/* In a table without a header: passes comments, and titles that a blank row sets apart. */
wk_status wki_find_first_row(const wki_sample *sample, const char *file, uint64_t line,
                             size_t *first_row);

/* Sets the header's row; or WKI_NO_ROW, and then first_row is where the data starts. The sample is
 * not empty, and begins on that line of the file. */
wk_status wki_find_header(const wki_sample *sample, const char *file, uint64_t line, size_t *header,
                          size_t *first_row);

#endif
