/* Writing the cells of CSV (RFC 4180), and JSON's strings. Nothing here depends on the locale. */
#ifndef WKI_FORMATS_CSV_H
#define WKI_FORMATS_CSV_H

#include "core/portable.h"
#include "warpkit/files.h"

typedef enum {
    WKI_CSV_EXACT, /* reads back as the same bytes */
    /* For users' text. A spreadsheet runs a cell that begins with =, +, - or @ as a formula, so an
     * apostrophe goes before it, unless it is a number such as -5. */
    WKI_CSV_KEEP_TEXT
} wki_csv_style;

/* ---- Into memory: each gives the end of what it wrote ---- */

static inline size_t wki_csv_text_bytes(size_t length)
{
    return 2 * length + 3;
}

/* Quotes the text if it needs that. */
char *wki_put_csv_text(char *to, const char *text, size_t length, wki_csv_style style);

/* The shortest text that reads back as *value, in less than WK_NUMBER_TEXT_BYTES. */
char *wki_put_csv_number(char *to, wk_type type, const void *value);

static inline size_t wki_json_text_bytes(size_t length)
{
    return 6 * length + 2;
}

/* A string with its quotes. NULL if the text is not UTF-8, or for lack of memory. */
char *wki_put_json_text(char *to, const char *text, size_t length);

/* ---- To an output: the cell, then after (a comma or a line feed). A failure shows when the output
 * is committed. ---- */

void wki_csv_text(wk_output *output, const char *text, wki_csv_style style, char after);
void wki_csv_number(wk_output *output, wk_type type, const void *value, char after);

#endif
