/* Turning the key cells of rows into parts: words that sort as the rows should.
 *
 * A number or a time becomes a code, whose ascending order is the order wanted; a second, finer
 * code follows where the first could tie unequal values. Text becomes the span of its bytes. In
 * both, WKI_MISSING stands for a missing cell. */
#ifndef WKI_TABLE_KEYS_H
#define WKI_TABLE_KEYS_H

#include "formats/piece.h"
#include "formats/table/table.h"

#define WKI_MISSING UINT64_MAX

typedef struct {
    bool is_text;
    bool descending;
    bool windows;
} wki_part;

typedef struct {
    const wk_input *input;
    const wki_table *table;
    bool reverse; /* turns every key's direction */
    wki_reading readings[WKI_MOST_KEYS];

    /* From those, by wki_plan_parts. */
    int part_count;
    wki_part parts[WKI_MOST_PARTS];
    int first_part[WKI_MOST_KEYS];
    int by_column[WKI_MOST_KEYS]; /* the keys, from left to right */
    const uint8_t *windows_ranks;
} wki_keys;

void wki_plan_parts(wki_keys *keys);

/* What the cells of one key showed. */
typedef struct {
    wki_traits seen;
    uint64_t counts[4]; /* of words, numbers, times and absences */
    size_t first_row[WKI_TRAIT_COUNT];
} wki_tally;

typedef struct {
    /* The first such row, or WKI_NO_ROW. */
    size_t blank_row, wide_row, broken_row;
    bool respelt; /* some row is not just what printing its integer would give */
    wki_tally tallies[WKI_MOST_KEYS];
} wki_findings;

/* Reads the keys of the piece's rows, and with keep stores their parts. A blank row's parts are
 * left unset, unless the rows are lines of text. */
wk_status wki_parse_keys(const wki_keys *keys, wki_piece *piece, bool keep, wki_findings *findings);

static inline bool wki_keeps_blank_rows(const wki_keys *keys)
{
    return !keys->table->is_table && keys->readings[0].kind == WKI_WORDS;
}

/* A row without its line end. */
wki_cell wki_row_content(const wki_table *table, const wki_piece *piece, size_t row);

wki_cell wki_key_cell(const wki_keys *keys, const wki_piece *piece, size_t row, int key);

/* The first key of count rows from first on, as numbers that fit the type. Marks those that are
 * missing in missing, unless that is NULL, and gives how many. */
size_t wki_key_values(const wki_keys *keys, const wki_piece *piece, size_t first, size_t count,
                      wk_type type, void *values, uint8_t *missing);

/* Where a text part's bytes are. */
static inline const char *wki_part_text(const wki_piece *piece, uint64_t span)
{
    size_t offset = wki_span_offset(span);
    if (offset >= WKI_MOST_TEXT_BYTES)
        return (const char *)piece->rewritten.data + (offset - WKI_MOST_TEXT_BYTES);
    return (const char *)piece->data.data + offset;
}

#endif
