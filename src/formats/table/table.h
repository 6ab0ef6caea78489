/* What kind of text a file is: lines or a table, its dialect, its header and its key columns. */
#ifndef WKI_TABLE_TABLE_H
#define WKI_TABLE_TABLE_H

#include "formats/table/sample.h"

typedef struct {
    size_t column; /* from 0 */
    bool descending;
    wki_declared declared;
    wki_excerpt name; /* as the user would name it */
    wki_gnu_key gnu;  /* in place of the column, where the dialect is verbatim */

    size_t name_begin, name_end; /* where rows are open-ended: the name's place in the header */
    bool runs_to_end;            /* and whether its text is the rest of the row */
    bool has_quantities;         /* its sample is words, but such as 5 kg or 28/Jan/2014 */
    bool has_long_numbers;       /* in the sample */
} wki_key;

typedef struct {
    bool is_table; /* else each line is one value */
    wki_dialect dialect;
    char line_end[4]; /* for a last row that has none */
    size_t width;     /* of the header, or of the first row */
    bool has_header;
    bool has_row_names; /* a first column that the header leaves out; width counts it */
    bool allows_wide_rows;
    bool may_be_table; /* lines such as 10,20, which are read as one number */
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

/* Whether the row begins with "Total" or the like; with at_end, or ends so, as wc's last does. */
bool wki_is_total(const wki_dialect *dialect, const char *content, size_t length, bool at_end);

#endif
