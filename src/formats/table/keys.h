/* Turning the key cells of rows into parts: the columns that the string sort orders them by.
 *
 * A number or a time becomes a radix key, and a remainder follows where that could tie unequal
 * values. Text becomes the span of its bytes, or of a collation key. After the parts of all the
 * keys come those that only break ties: the spellings that --unique must not take for one, or GNU
 * sort's last resort, the whole line. */
#ifndef WKI_TABLE_KEYS_H
#define WKI_TABLE_KEYS_H

#include "formats/piece.h"
#include "formats/table/table.h"

typedef struct {
    const wk_input *input;
    const wki_table *table;
    bool reverse;     /* turns every key's direction */
    bool unique;      /* rows that tie will be taken for one */
    bool has_operand; /* the last key is no key, but numbers to carry along in the last part */
    wki_reading readings[WKI_MOST_KEYS];

    /* From those, by wki_plan_parts. */
    int part_count;
    int key_parts; /* the first parts, by which a file counts as sorted */
    int line_part; /* that holds the whole line, or 0 */
    wki_key_column parts[WKI_MOST_PARTS];
    int first_part[WKI_MOST_KEYS];
    int spelling_part[WKI_MOST_KEYS]; /* that holds a missing cell's text, or 0 */
    int by_column[WKI_MOST_KEYS];     /* the keys, from left to right */
} wki_keys;

void wki_plan_parts(wki_keys *keys);

/* Whether every cell of the key needs a collation key. */
static inline bool wki_is_rewritten(const wki_key *key)
{
    return key->declared.natural || key->gnu.order == 'V' || key->gnu.ignore;
}

/* The memory that a row's parts may take. */
size_t wki_key_bytes(const wki_keys *keys);

/* After the counts of words, numbers, times and absences. */
enum { WKI_ONE_COMMA_COUNT = 4, WKI_COUNTS };

/* What the cells of one key showed. */
typedef struct {
    wki_traits seen;
    uint64_t counts[WKI_COUNTS];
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
    return keys->table->dialect.verbatim ||
           (!keys->table->is_table && keys->readings[0].kind == WKI_WORDS);
}

/* A row without its line end. */
wki_cell wki_row_content(const wki_table *table, const wki_piece *piece, size_t row);

wki_cell wki_key_cell(const wki_keys *keys, const wki_piece *piece, size_t row, int key);

/* Those of all keys, with the rest of the row where that belongs to a key of text. */
void wki_whole_key_cells(const wki_keys *keys, const wki_piece *piece, size_t row, wki_cell *cells);

/* The first key of count rows from first on, as numbers that fit the type. Marks those that are
 * missing in missing, unless that is NULL, and gives how many. */
size_t wki_key_values(const wki_keys *keys, const wki_piece *piece, size_t first, size_t count,
                      wk_type type, void *values, uint8_t *missing);

#endif
