/* Finding the key cells of a row of a table. It is inline, since it runs for every row. */
#ifndef WKI_TABLE_CELLS_H
#define WKI_TABLE_CELLS_H

#include "formats/table/keys.h"

typedef enum { ROW_FINE, ROW_WIDE, ROW_BROKEN } row_state;

/* The keys that lie at or past the column being passed. */
typedef struct {
    const wki_keys *keys;
    int next;
    size_t column; /* of that one; SIZE_MAX past the last */
} wanted;

WKI_INLINE void aim(wanted *w)
{
    const wki_table *table = w->keys->table;
    w->column =
        w->next < table->key_count ? table->keys[w->keys->by_column[w->next]].column : SIZE_MAX;
}

WKI_INLINE void offer(wanted *w, size_t column, wki_cell cell, wki_cell *cells)
{
    while (column == w->column) {
        cells[w->keys->by_column[w->next++]] = cell;
        aim(w);
    }
}

static inline void leave_empty(wanted *w, const char *end, wki_cell *cells)
{
    while (w->column != SIZE_MAX)
        offer(w, w->column, (wki_cell){.at = end}, cells);
}

/* In a row with more or fewer words than the header, each key's word must stand below its name. One
 * that is too wide for its column pushes those after it to the right. */
static inline bool keys_line_up(const wki_table *table, wki_cell row, const wki_cell *cells,
                                bool narrow)
{
    for (int k = 0; k < table->key_count; k++) {
        const wki_key *key = &table->keys[k];
        size_t begin = (size_t)(cells[k].at - row.at);
        if (key->column == 0 || key->name_end == 0)
            continue;
        if (begin == row.length
                ? row.length > key->name_begin
                : begin + cells[k].length <= key->name_begin || (narrow && begin >= key->name_end))
            return false;
    }
    return true;
}

static inline row_state walk_cells(const wki_keys *keys, wki_cell row, wki_cell *cells)
{
    const wki_dialect *d = &keys->table->dialect;
    const char *end = row.at + row.length;
    row_state state = ROW_FINE;
    wanted w = {.keys = keys};
    aim(&w);
    size_t column = 0;
    for (const char *at = row.at; at; column++) {
        wki_cell cell;
        at = wki_next_cell(d, at, end, &cell);
        offer(&w, column, cell, cells);
        if (column >= keys->table->width && !keys->table->allows_wide_rows && state == ROW_FINE &&
            !wki_is_blank(d, cell.at, cell.length))
            state = ROW_WIDE;
        /* Two stray quotes have paired up, and swallowed the rows between them. */
        if (cell.stray &&
            (memchr(cell.at, '\n', cell.length) || memchr(cell.at, '\r', cell.length)))
            state = ROW_BROKEN;
    }
    leave_empty(&w, end, cells);
    if (d->open_ended && column != keys->table->width &&
        !keys_line_up(keys->table, row, cells, column < keys->table->width))
        return ROW_WIDE;
    return state;
}

/* For a row without quotes, where the delimiters alone mark the cells. */
WKI_INLINE row_state find_bare_cells(const wki_keys *keys, wki_cell row, wki_cell *cells)
{
    enum { MOST_WIDTH = 2048 };
    const wki_table *table = keys->table;
    const wki_dialect *d = &table->dialect;
    size_t width = wki_min(table->width, MOST_WIDTH);
    if (d->delimiter == ' ' || d->delimiter == 0)
        return walk_cells(keys, row, cells);
    uint32_t starts[MOST_WIDTH + 64];
    size_t last = starts[0] = 0;
    for (size_t block = 0; block < row.length && last < width; block += 64) {
        uint64_t marks = wki_match64(d->vector, row.at + block, d->delimiter);
        for (marks &= wki_low_bits(row.length - block); marks; marks &= marks - 1)
            starts[++last] = (uint32_t)(block + wki_lowest_bit(marks) + 1);
    }
    if (last >= width)
        return walk_cells(keys, row, cells);
    starts[last + 1] = (uint32_t)row.length + 1;
    for (int k = 0; k < table->key_count; k++) {
        size_t column = table->keys[k].column;
        if (column > last)
            return walk_cells(keys, row, cells);
        cells[k] = (wki_cell){.at = row.at + starts[column],
                              .length = starts[column + 1] - starts[column] - 1};
    }
    return ROW_FINE;
}

WKI_INLINE void find_cells(const wki_keys *keys, wki_cell row, wki_cell *cells)
{
    if (memchr(row.at, '"', row.length))
        walk_cells(keys, row, cells);
    else
        find_bare_cells(keys, row, cells);
}

WKI_INLINE wki_cell row_content(const wki_table *table, const wki_piece *piece, size_t row)
{
    uint64_t span = ((const uint64_t *)piece->spans.data)[row];
    const char *at = (const char *)piece->data.data + wki_span_offset(span);
    return (wki_cell){.at = at,
                      .length = wki_content_length(&table->dialect, at, wki_span_length(span))};
}

WKI_INLINE wki_cell whole_text(const wki_table *table, const wki_piece *piece, size_t row, int key,
                               wki_cell cell)
{
    if (table->keys[key].runs_to_end && !cell.quoted) {
        wki_cell line = row_content(table, piece, row);
        cell.length = (size_t)(line.at + line.length - cell.at);
    }
    return cell;
}

#endif
