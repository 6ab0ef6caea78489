/* What kind of text a file is: lines or a table, its dialect, its header and its key columns. */
#ifndef WKI_TABLE_TABLE_H
#define WKI_TABLE_TABLE_H

#include "formats/table/sample.h"

typedef struct {
    size_t column; /* from 0 */
    bool descending;
    wki_declared declared;
    wki_excerpt name; /* as the user would name it */
} wki_key;

typedef struct {
    bool is_table; /* else each line is one value */
    wki_dialect dialect;
    char line_end[4]; /* for a last row that has none */
    size_t width;     /* of the header, or of the first row */
    bool has_header;
    bool skips_comments;
    wki_buffer head;                 /* the mark of byte order, the titles and the header */
    size_t header_at, header_length; /* of the names, within head */

    char decimal;           /* the mark that other columns show, or 0 */
    bool totals_are_data;   /* a row that begins with "Total" is among the first */
    size_t usual_row_bytes; /* in the sample */

    int key_count;
    wki_key keys[WKI_MOST_KEYS];
} wki_table;

/* Learns the table from the first file, given the format that its name or the user has said.
 * Leaves the source at the first row, which is on *line. Free table->head afterwards. */
wk_status wki_learn_table(const wk_input *input, const wki_origin *origin, wk_format format,
                          wki_source *source, wki_table *table, uint64_t *line);

/* The same for a later file, which must have the same columns. */
wk_status wki_join_table(const wk_input *input, const wki_origin *origin, wki_source *source,
                         const wki_table *table, uint64_t *line);

/* Whether the row begins with "Total" or the like. */
bool wki_is_total(const wki_dialect *dialect, const char *content, size_t length);

#endif
