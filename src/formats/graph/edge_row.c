/* The cells of one line of edges, and the values of a dense matrix. */
#include "formats/graph/ids.h"
#include "formats/graph/weights.h"

/* Beyond ASCII there are no-break spaces. */
static bool may_be_space(char byte)
{
    return (signed char)byte <= ' ';
}

/* ---- Cells ---- */

/* The weight in a dictionary as networkx writes it, {'weight': 7}; without one it is 1. */
static wki_cell weight_attribute(const char *at, const char *end)
{
    static const char one[WKI_PADDING] = "1";
    const char *key = memmem(at, (size_t)(end - at), "'weight':", strlen("'weight':"));
    if (!key)
        return (wki_cell){.at = one, .length = 1};
    at = key + strlen("'weight':");
    const char *last = at;
    while (last < end && *last != ',' && *last != '}' && *last != ')')
        if (*last++ == '(') /* as in np.float64(0.5) */
            at = last;
    return wki_trim((wki_cell){.at = at, .length = (size_t)(last - at)});
}

const char *wki_tuple_end(const char *at, const char *end)
{
    enum { MOST_BYTES = 1024 }; /* so that a line of open parentheses takes linear time */
    bool has_comma = false;
    end = at + wki_min((size_t)(end - at), MOST_BYTES);
    for (size_t depth = 0; at < end && *at != '\n' && *at != '\r' && *at != '\t'; at++) {
        has_comma |= *at == ',';
        depth += *at == '(';
        if (depth == 0 || (*at == ')' && --depth == 0))
            return has_comma && *at == ')' ? at : NULL;
    }
    return NULL;
}

static const char *next_cell(const wki_edge_layout *layout, const wki_dialect *d, const char *at,
                             const char *end, wki_cell *cell)
{
    const char *open = at;
    while (layout->tuples && open < end && *open == ' ')
        open++;
    const char *close = layout->tuples ? wki_tuple_end(open, end) : NULL;
    at = wki_next_cell(d, close ? close : at, end, cell);
    if (close)
        *cell = (wki_cell){.at = open, .length = cell->length + (size_t)(close - open)};
    return at;
}

static void split_cells(const wki_edge_layout *layout, const wki_dialect *d, const char *at,
                        const char *end, wki_edge_row *row)
{
    for (int i = 0; i < WKI_EDGE_CELLS; i++)
        row->cells[i] = (wki_cell){.at = at};
    row->count = row->extent = 0;
    row->bad_quotes = false;
    while (at) {
        wki_cell cell;
        at = next_cell(layout, d, at, end, &cell);
        if (cell.quoted)
            row->bad_quotes |= cell.stray || cell.at + cell.length == end;
        else if (cell.length && (may_be_space(*cell.at) || may_be_space(cell.at[cell.length - 1])))
            cell = wki_trim(cell);
        bool is_bare_extra = row->count >= 2 && !cell.quoted && cell.length > 0;
        if (is_bare_extra && d->delimiter == ' ' && wki_is_comment_mark(*cell.at))
            break;
        if (is_bare_extra && layout->attributes && *cell.at == '{') {
            cell = weight_attribute(cell.at, end);
            at = NULL;
        }
        for (int i = 0; i < WKI_EDGE_CELLS; i++)
            if (layout->columns[i] == row->count)
                row->cells[i] = cell;
        row->count++;
        row->extent = cell.length ? row->count : row->extent;
    }
}

/* A short row of cells that are neither empty, padded nor quoted; false for any other. */
WKI_INLINE bool split_plain_cells(const wki_edge_layout *layout, const char *at, size_t length,
                                  wki_edge_row *row)
{
    if (length >= 64 || !layout->dialect.vector || layout->attributes || layout->tuples)
        return false;
    char delimiter = layout->dialect.delimiter;
    uint64_t inside = wki_low_bits(length);
    uint64_t gaps =
        wki_match64_either(true, at, delimiter, (char)(delimiter == ' ' ? '\t' : delimiter));
    if (wki_match64(true, at, '"') & inside)
        return false;
    for (int i = 0; i < WKI_EDGE_CELLS; i++)
        row->cells[i] = (wki_cell){.at = at};
    size_t count = 0;
    size_t first = 0;
    for (gaps = (gaps & inside) | (inside + 1); gaps; gaps &= gaps - 1, count++) {
        size_t stop = wki_lowest_bit(gaps);
        if (stop == first || may_be_space(at[first]) || may_be_space(at[stop - 1]) ||
            wki_is_comment_mark(at[first]))
            return false;
        for (int i = 0; i < WKI_EDGE_CELLS; i++)
            if (layout->columns[i] == count)
                row->cells[i] = (wki_cell){.at = at + first, .length = stop - first};
        first = stop + 1;
    }
    row->count = row->extent = count;
    row->bad_quotes = false;
    return count > 1;
}

void wki_split_edge_row(const wki_edge_layout *layout, const char *at, size_t length,
                        wki_edge_row *row)
{
    if (split_plain_cells(layout, at, length, row))
        return;
    wki_dialect dialect = layout->dialect;
    split_cells(layout, &dialect, at, at + length, row);
    /* Among lines with tabs, one that was typed with spaces. */
    if (row->count == 1 && dialect.delimiter == '\t' && layout->numeric) {
        dialect.delimiter = ' ';
        split_cells(layout, &dialect, at, at + length, row);
    }
}

/* ---- Ends ---- */

bool wki_take_number(const wki_graph_reader *r, wki_edge_chunk *chunk, wki_cell cell, int end,
                     size_t edge)
{
    const wki_edge_layout *layout = &r->layout;
    uint64_t id = 0;
    double value = 0;
    if (!wki_read_id(cell.at, cell.length, &id)) {
        bool is_whole = wki_name_value(cell.at, cell.length, &value) && value >= 1 &&
                        value < 0x1p32 && value == (uint32_t)value;
        id = is_whole ? (uint32_t)value : 0;
    }
    if (id - 1 >= layout->limits[end])
        return wki_chunk_fault(
            chunk, cell.at, "the vertex \"%s\" is out of range: they are numbered from 1 to %u%s",
            wki_excerpt_of(cell.at, cell.length).text, layout->limits[end],
            layout->all_vertices ? "" : "; for any names, say --input-format edges");
    r->ends[end][edge] = (uint32_t)id - 1 + wki_offset_of_end(layout, end);
    chunk->greatest_id = (uint32_t)wki_max(chunk->greatest_id, r->ends[end][edge]);
    return true;
}

bool wki_is_one_too_many(const wki_edge_layout *layout, wki_edge_chunk *chunk, const char *at)
{
    return chunk->records == chunk->most_records &&
           !wki_chunk_fault(chunk, at, "line %llu promises only %llu %s, and this is one more",
                            layout->promise_line, layout->promised, layout->record_name);
}

/* ---- A matrix that lists every value, column by column ---- */

static bool parse_value(wki_graph_reader *r, wki_edge_chunk *chunk, const wki_line *line)
{
    const wki_edge_layout *layout = &r->layout;
    if (wki_is_one_too_many(layout, chunk, line->at))
        return false;
    bool is_edge = false;
    for (size_t i = 0; i < layout->least_cells; i++) {
        double value = 0;
        if (line->count != layout->least_cells ||
            !wki_weight_value(line->words[i].at, line->words[i].length, &value))
            return wki_chunk_fault(chunk, line->at, "\"%s\" is not one finite value of the matrix",
                                   wki_excerpt_of(line->at, line->length).text);
        is_edge |= value != 0;
    }
    size_t edge = chunk->first + chunk->count;
    if (is_edge && !wki_take_weight(r, chunk, line->words[0], edge))
        return false;
    r->ends[WKI_FROM][edge] = r->next_row;
    r->ends[WKI_TO][edge] = r->next_column + wki_offset_of_end(layout, WKI_TO);
    chunk->count += is_edge;
    chunk->records++;
    if (++r->next_row == layout->limits[WKI_FROM]) {
        r->next_column++;
        r->next_row = layout->symmetric ? r->next_column + layout->lacks_diagonal : 0;
    }
    return true;
}

void wki_parse_dense_rows(wki_graph_reader *r, wki_edge_chunk *chunk)
{
    uint32_t row = r->next_row;
    uint32_t column = r->next_column;
    for (const char *at = chunk->begin; at < chunk->end;) {
        wki_line line = wki_line_at(r->layout.dialect.vector, at, chunk->end);
        wki_split_words(&line);
        at += line.size;
        if (line.count && *line.words[0].at != '%' && !parse_value(r, chunk, &line)) {
            /* The chunk may be parsed again. */
            r->next_row = row;
            r->next_column = column;
            return;
        }
    }
}
