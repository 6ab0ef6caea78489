/* Cutting text into rows, and a row into cells.
 *
 * The rules are RFC 4180's, loosened as spreadsheets loosen them: a quote opens only at the start
 * of a cell, and elsewhere is a character like any other. */
#ifndef WKI_TABLE_ROWS_H
#define WKI_TABLE_ROWS_H

#include "formats/buffer.h"
#include "formats/table/scan.h"
#include "sort/strings/keys.h"

enum { WKI_MOST_ROW_BYTES = 16 << 20, WKI_MOST_COLUMNS = 1000000 };

typedef struct {
    char delimiter; /* 0: a row is one cell; ' ': any run of spaces and tabs */
    bool quotes;
    bool cr_ends; /* a CR without an LF ends a row too */
    bool padded;  /* spaces around text are not part of it */
    bool vector;
    bool open_ended; /* spaces part the first cells, and rows end in any number of words */
    bool verbatim;   /* as in GNU sort: every byte but the line feed is text, a CR too */
    bool zero_ends;  /* and a NUL takes the line feed's place */
} wki_dialect;

/* A row's span includes its line end. */
_Static_assert(2 * WKI_MOST_ROW_BYTES < 1 << WKI_LENGTH_BITS, "a key may double its quotes");

typedef struct {
    const char *bytes;
    size_t size;
    bool ended; /* nothing follows it */
} wki_text;

typedef enum { WKI_ROWS_WHOLE, WKI_ROW_UNFINISHED, WKI_QUOTE_OPEN } wki_row_stop;

/* The rows that start in [begin, until). */
typedef struct {
    size_t begin, until;
    size_t end; /* of the last whole row; unless stop says otherwise, the start of the next */
    size_t rows;
    size_t longest;    /* or up to 64, if that is more; set without spans */
    bool has_breaks;   /* within quotes, so that there are more lines than rows */
    bool has_others;   /* quotes or CRs */
    size_t first_row;  /* for the caller */
    wki_row_stop stop; /* whether the text, or the limit on length, cut a row short */
} wki_chunk;

/* Sets the chunk's results, and the rows' spans unless that is NULL. A call without them
 * must come first. */
void wki_split_chunk(const wki_dialect *dialect, wki_text text, wki_chunk *chunk, uint64_t *spans);

/* Cuts all the text into chunks of about chunk_bytes, in parallel, and counts their rows. chunks
 * becomes an array of wki_chunk, in which only the last can have stopped short. */
wk_status wki_cut_rows(wk_context *ctx, const wki_dialect *dialect, wki_text text,
                       size_t chunk_bytes, wki_buffer *chunks);

/* Line ends in count bytes, as an editor would count them. */
size_t wki_count_lines(const wki_dialect *dialect, const char *text, size_t count, int threads);

static inline char wki_terminator(const wki_dialect *dialect)
{
    return dialect->zero_ends ? '\0' : '\n';
}

/* A row's length without its line end. */
WKI_INLINE size_t wki_content_length(const wki_dialect *dialect, const char *row, size_t length)
{
    if (dialect->verbatim)
        return length - 1;
    length -= length > 0 && row[length - 1] == '\n';
    if (length > 0 && row[length - 1] == '\r')
        length -= 1 + (size_t)(dialect->cr_ends && length > 1 && row[length - 2] == '\r');
    return length;
}

bool wki_is_blank(const wki_dialect *dialect, const char *content, size_t length);

/* Also takes a row of bare delimiters, which is how a spreadsheet saves an empty one. */
bool wki_is_blank_row(const wki_dialect *dialect, const char *content, size_t length);

/* A quick test that all such rows pass. */
static inline bool wki_may_be_blank_row(const wki_dialect *dialect, const char *row)
{
    return (unsigned char)*row <= ' ' || *row == dialect->delimiter;
}

typedef struct {
    const char *at; /* within any quotes; doubled ones stay doubled */
    size_t length;
    bool quoted;
    size_t stray; /* bytes of text that follow the closing quote */
} wki_cell;

/* Reads the cell at the start of [at, end), and gives the start of the next, or NULL. */
const char *wki_next_cell(const wki_dialect *dialect, const char *at, const char *end,
                          wki_cell *cell);

/* Takes spaces of any kind off both ends. */
wki_cell wki_trim(wki_cell cell);

#endif
