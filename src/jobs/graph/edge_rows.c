/* Lines that each hold one edge. A quick loop takes those that are small numbers parted by single
 * separators, and leaves every other, and every fault, to the code that knows all the rules. */
#include "formats/graph/ids.h"
#include "formats/graph/weights.h"
#include "jobs/graph/load.h"

typedef struct {
    wki_graph_reader *reader;
    wki_edge_chunk *chunk;
    wki_name_batch batch;
} parser;

static bool take_name(parser *p, wki_cell cell, int end, size_t edge)
{
    wki_graph_reader *r = p->reader;
    wki_edge_chunk *chunk = p->chunk;
    if (r->layout.numbered)
        return wki_take_number(r, chunk, cell, end, edge);
    if (cell.length == 0)
        return wki_chunk_fault(chunk, cell.at,
                               "an edge has no name for the vertex that it leads %s",
                               end == WKI_FROM ? "from" : "to");
    if (cell.length > WKI_MOST_NAME_BYTES)
        return wki_chunk_fault(chunk, cell.at, "a vertex's name passes the limit of 64 KiB");
    if (r->as_text)
        return wki_batch_add(&p->batch, cell, &r->ends[end][edge]) ||
               wki_chunk_fault(chunk, cell.at, "a name holds a zero byte: the file is damaged");
    uint64_t id = 0;
    chunk->needs_text = !wki_read_id(cell.at, cell.length, &id);
    r->ends[end][edge] = (uint32_t)id;
    chunk->greatest_id = (uint32_t)wki_max(chunk->greatest_id, (uint32_t)id);
    return !chunk->needs_text;
}

/* ---- Any row ---- */

static bool has_its_cells(const wki_edge_layout *layout, wki_edge_chunk *chunk, wki_cell content,
                          const wki_edge_row *row)
{
    if (row->bad_quotes)
        return wki_chunk_fault(chunk, content.at,
                               "a quote in \"%s\" is not closed at the end of its cell: correct "
                               "it, or say --no-quotes",
                               wki_excerpt_of(content.at, content.length).text);
    if (row->count >= layout->least_cells && row->extent <= layout->most_cells)
        return true;
    bool is_short = row->count < layout->least_cells;
    const char *way_out = "correct it, or say --ragged to ignore the extra ones";
    if (is_short && layout->numbered)
        way_out = "the line is damaged or cut short";
    else if (row->count < 2)
        way_out = "the line is cut short, or the --delimiter must be given";
    else if (!layout->numbered)
        way_out = "say --ragged if rows may differ, --skip N if the first lines are no edges, or "
                  "give the --delimiter or the --input-format";
    return wki_chunk_fault(chunk, content.at, "\"%s\" has %zu field%s, where an edge has %zu: %s",
                           wki_excerpt_of(content.at, content.length).text,
                           is_short ? row->count : row->extent, row->count == 1 ? "" : "s",
                           is_short ? layout->least_cells : layout->most_cells, way_out);
}

/* A comment, the end of a Markdown block, or the header again, as where files were joined. */
static bool is_no_edge(const wki_graph_reader *r, wki_cell content, const wki_edge_row *row)
{
    const wki_edge_layout *layout = &r->layout;
    if (wki_is_comment_mark(*content.at) && !r->file->no_comments)
        return layout->numbered || layout->numeric || row->count < layout->least_cells ||
               row->extent > layout->most_cells || wki_is_plain_comment(content.at, content.length);
    if (content.length == 3 && memcmp(content.at, "```", 3) == 0)
        return true;
    return r->header.may_repeat && content.length == r->header.length &&
           memcmp(content.at, r->header.text.data, content.length) == 0;
}

static wki_cell without_indent(const wki_edge_layout *layout, wki_cell content)
{
    bool skips_tabs = layout->dialect.delimiter != '\t';
    while (content.length &&
           (*content.at == ' ' || *content.at == 0x1A || (*content.at == '\t' && skips_tabs)))
        content.at++, content.length--;
    return content;
}

/* Takes a DIMACS line's letter off it, and leaves nothing of a line that is no edge. */
static bool take_tag(const wki_edge_layout *layout, wki_edge_chunk *chunk, wki_cell *content)
{
    char letter = *content->at;
    bool alone = content->length == 1 || content->at[1] == ' ' || content->at[1] == '\t';
    /* Beside n for nodes, the colouring challenge has d, v and x for a graph's geometry. */
    if (letter == 'c' || (alone && letter && strchr(layout->tag == 'e' ? "ndvx" : "n", letter))) {
        content->length = 0;
    } else if (layout->tag && letter == layout->tag && alone && content->length > 2) {
        content->at += 2;
        content->length -= 2;
    } else if (layout->tag) {
        return wki_chunk_fault(chunk, content->at, "\"%s\" is not an edge, as in \"%c FROM TO%s\"",
                               wki_excerpt_of(content->at, content->length).text, layout->tag,
                               layout->has_weights ? " WEIGHT" : "");
    }
    return true;
}

static bool parse_row(parser *p, wki_cell content)
{
    const wki_graph_reader *r = p->reader;
    const wki_edge_layout *layout = &r->layout;
    wki_edge_chunk *chunk = p->chunk;
    content = without_indent(layout, content);
    if (content.length && layout->format == WKI_DIMACS && !take_tag(layout, chunk, &content))
        return false;
    if (content.length == 0)
        return true;
    wki_edge_row row;
    wki_split_edge_row(layout, content.at, content.length, &row);
    if ((row.extent == 0 && !row.bad_quotes) || is_no_edge(r, content, &row))
        return true;
    size_t edge = chunk->first + chunk->count;
    bool reads_weight = r->keeps_weights || (layout->numbered && layout->has_weights);
    if (wki_is_one_too_many(layout, chunk, content.at) ||
        !has_its_cells(layout, chunk, content, &row) ||
        !take_name(p, row.cells[WKI_FROM], WKI_FROM, edge) ||
        !take_name(p, row.cells[WKI_TO], WKI_TO, edge) ||
        (reads_weight && !wki_take_weight(r, chunk, row.cells[WKI_WEIGHT], edge)))
        return false;
    chunk->count++;
    chunk->records++;
    if (layout->columns[WKI_DIRECTION] == WKI_NO_COLUMN ||
        !wki_word_is(row.cells[WKI_DIRECTION], "undirected"))
        return true;
    chunk->count++;
    return take_name(p, row.cells[WKI_TO], WKI_FROM, edge + 1) &&
           take_name(p, row.cells[WKI_FROM], WKI_TO, edge + 1) &&
           (!reads_weight || wki_take_weight(r, chunk, row.cells[WKI_WEIGHT], edge + 1));
}

/* ---- The usual row ---- */

/* What is the same for every row. */
typedef struct {
    char separator, tag;
    bool third;
    uint32_t base, from_limit, to_limit, offset;
} row_shape;

/* size is without the line feed. */
WKI_INLINE bool read_usual_row(const wki_graph_reader *r, row_shape shape, const char *row,
                               size_t size, size_t edge, uint64_t ends[2])
{
    if (shape.tag) {
        if (size < 2 || row[0] != shape.tag || row[1] != ' ')
            return false;
        row += 2, size -= 2;
    }
    uint64_t gaps = wki_match16_vector(row, shape.separator) | 3ULL << 32;
    if (shape.third)
        gaps |= wki_match16_vector(row + 16, shape.separator) << 16;
    size_t first = wki_lowest_bit(gaps);
    if (first >= size)
        return false;
    size_t length = size - (row[size - 1] == '\r');
    size_t second = shape.third ? wki_lowest_bit(gaps & (gaps - 1)) : length;
    if ((shape.third && second + 1 >= length) ||
        !wki_read_two_ids(row, first, row + first + 1, second - first - 1, ends))
        return false;
    ends[0] -= shape.base;
    ends[1] -= shape.base;
    return ends[0] < shape.from_limit && ends[1] < shape.to_limit &&
           (!shape.third || wki_take_plain_weight(r, row + second + 1, length - second - 1, edge));
}

/* Takes usual rows from at on, and gives the first that is not one. Line feeds are found a block at
 * a time, so that no row waits for the one before. */
WKI_INLINE const char *parse_usual_rows(const wki_graph_reader *r, wki_edge_chunk *chunk,
                                        const char *at, row_shape shape)
{
    const char *const end = chunk->end;
    uint32_t *const from = r->ends[WKI_FROM];
    uint32_t *const to = r->ends[WKI_TO];
    size_t edge = chunk->first + chunk->count;
    size_t greatest = chunk->greatest_id;
    bool going = true;
    for (const char *block = at; going && block < end && block - at < 128; block += 64) {
        uint64_t feeds = wki_match64(true, block, '\n') & wki_low_bits((size_t)(end - block));
        for (; feeds; feeds &= feeds - 1) {
            const char *feed = block + wki_lowest_bit(feeds);
            uint64_t ends[2];
            going = read_usual_row(r, shape, at, (size_t)(feed - at), edge, ends);
            if (!going)
                break;
            from[edge] = (uint32_t)ends[0];
            to[edge++] = (uint32_t)(ends[1] + shape.offset);
            greatest = wki_max(greatest, wki_max(ends[0], ends[1] + shape.offset));
            at = feed + 1;
        }
    }
    chunk->records = chunk->count = edge - chunk->first;
    chunk->greatest_id = (uint32_t)greatest;
    return at;
}

/* The commonest files get a loop of their own, with a constant shape and all the registers. */
__attribute__((noinline)) static const char *parse_pairs(const wki_graph_reader *r,
                                                         wki_edge_chunk *chunk, const char *at)
{
    return parse_usual_rows(
        r, chunk, at, (row_shape){r->layout.separator, 0, false, 0, UINT32_MAX, UINT32_MAX, 0});
}

static const char *parse_quickly(const wki_graph_reader *r, wki_edge_chunk *chunk, const char *at)
{
    const wki_edge_layout *layout = &r->layout;
    if (!layout->dialect.vector || r->as_text || layout->columns[WKI_FROM] != 0 ||
        layout->columns[WKI_TO] != 1 || layout->columns[WKI_DIRECTION] != WKI_NO_COLUMN)
        return at;
    bool third = layout->most_cells > 2 && (layout->has_weights || layout->least_cells > 2);
    if (layout->least_cells > 3 || (r->keeps_weights && layout->columns[WKI_WEIGHT] != 2) ||
        chunk->most_records != SIZE_MAX)
        return at;
    row_shape shape = {layout->separator,
                       layout->tag,
                       third,
                       1,
                       layout->limits[WKI_FROM],
                       layout->limits[WKI_TO],
                       wki_offset_of_end(layout, WKI_TO)};
    if (!layout->numbered && !third)
        return parse_pairs(r, chunk, at);
    if (!layout->numbered)
        shape = (row_shape){shape.separator, 0, true, 0, UINT32_MAX, UINT32_MAX, 0};
    return parse_usual_rows(r, chunk, at, shape);
}

/* Takes a row off the chunk, and gives it without its line end. */
static wki_cell next_row(const wki_dialect *d, const wki_edge_chunk *chunk, const char **at)
{
    wki_line line = wki_line_at(d->vector, *at, chunk->end);
    if (chunk->quoted && wki_find(d->vector, *at, *at + line.length, '"') < *at + line.length) {
        wki_chunk row = {.until = 1};
        size_t size = (size_t)(chunk->end - *at);
        wki_split_chunk(d, (wki_text){*at, size, true}, &row, NULL);
        line.size = row.rows ? row.end : size;
        line.length = wki_content_length(d, *at, line.size);
    }
    *at += line.size;
    return (wki_cell){.at = line.at, .length = line.length};
}

void wki_parse_edge_rows(wki_graph_reader *r, wki_edge_chunk *chunk)
{
    parser p = {r,
                chunk,
                {r->dictionary, .windows = r->file->input->encoding == WKI_WINDOWS,
                 .from_utf16 = r->from_utf16}};
    const char *at = chunk->begin;
    while ((at = parse_quickly(r, chunk, at)) < chunk->end)
        if (!parse_row(&p, next_row(&r->layout.dialect, chunk, &at)))
            break;
    wki_batch_flush(&p.batch);
}
