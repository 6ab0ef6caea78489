/* METIS graph files (Karypis, the METIS manual). The header is "n m [fmt [ncon]]". Line v then has
 * the vertex's size if fmt's hundreds digit is 1, ncon weights if its tens digit is, and the
 * neighbours, each followed by a weight if its units digit is. A blank line is a vertex too. */
#include "formats/graph/ids.h"
#include "formats/graph/weights.h"

#include "core/memory.h"

#include <stdlib.h>

enum { MOST_CONSTRAINTS = 1 << 20 };

typedef struct {
    wki_count vertices, edges;
    size_t leading_numbers;
    bool weighted;
} header;

static bool read_header(const wki_line *line, header *h)
{
    wki_count numbers[4] = {0};
    for (size_t i = 0; i < line->count; i++)
        if (i == WKI_COUNT_OF(numbers) || !wki_word_count(line->words[i], &numbers[i]))
            return false;
    wki_count sizes = numbers[2] / 100;
    wki_count weights = numbers[2] / 10 % 10;
    if (line->count < 2 || sizes > 1 || weights > 1 || numbers[2] % 10 > 1 ||
        numbers[3] > (weights ? MOST_CONSTRAINTS : 0))
        return false;
    *h = (header){numbers[0], numbers[1], sizes + (numbers[3] ? numbers[3] : weights),
                  numbers[2] % 10 == 1};
    return true;
}

/* Takes the next word off [*at, end); its length is 0 if there is none. */
WKI_INLINE wki_cell next_word(const char **at, const char *end)
{
    const char *first = *at;
    while (first < end && (*first == ' ' || *first == '\t' || *first == 0x1A))
        first++;
    const char *last = first;
    uint32_t gaps = 0;
    while (last < end && !(gaps = wki_match16_either(last, ' ', '\t')))
        last += 16;
    last += gaps ? wki_lowest_bit(gaps) : 0;
    last = last < end ? last : end;
    *at = last;
    return (wki_cell){.at = first, .length = (size_t)(last - first)};
}

static bool is_comment(const wki_line *line)
{
    const char *at = line->at;
    wki_cell word = next_word(&at, at + line->length);
    return word.length > 0 && *word.at == '%';
}

/* Adds up to 0 over arcs that each have their reverse, and otherwise almost never. */
static uint64_t imbalance(uint64_t from, uint64_t to, uint64_t weight)
{
    uint64_t hash = wki_random((wki_min(from, to) << 32 | wki_max(from, to)) ^ wki_random(weight));
    return hash * ((uint64_t)(from < to) - (uint64_t)(from > to));
}

/* ---- Recognising ---- */

typedef struct {
    wki_count rows, arcs, loops, inner_arcs;
    uint64_t balance; /* of the arcs between vertices whose lines are in the sample */
} tally;

static bool tally_line(const header *h, const wki_line *line, wki_count rows_seen, tally *t)
{
    const char *at = line->at;
    const char *end = at + line->length;
    if (t->rows == h->vertices)
        return line->count == 0;
    t->rows++;
    for (size_t i = 0; i < h->leading_numbers; i++)
        if (next_word(&at, end).length == 0)
            return false;
    for (wki_cell word; (word = next_word(&at, end)).length; t->arcs++) {
        wki_count to = 0;
        if (!wki_word_count(word, &to) || to - 1 >= h->vertices ||
            (h->weighted && next_word(&at, end).length == 0))
            return false;
        t->loops += to == t->rows;
        t->inner_arcs += to <= rows_seen && to != t->rows;
        t->balance += to <= rows_seen ? imbalance(t->rows, to, 0) : 0;
    }
    return true;
}

/* Steps to the next whole line that is no comment. */
static bool next_line(bool vector, wki_text text, wki_line *line)
{
    do
        *line = wki_line_at(vector, line->at + line->size, text.bytes + text.size);
    while (line->size && is_comment(line));
    wki_split_words(line);
    return line->size > line->length || (line->size && text.ended);
}

/* A comment, or a dictionary of attributes. */
static bool may_have_more_words(const wki_line *line)
{
    return memchr(line->at, '#', line->length) || memchr(line->at, '{', line->length);
}

wki_metis_evidence wki_weigh_metis(bool vector, wki_text text)
{
    wki_line first = {.at = text.bytes};
    while (next_line(vector, text, &first) && first.count == 0)
        continue;
    header h = {0};
    wki_metis_evidence found = {.fits = read_header(&first, &h), .even = true};
    wki_count number = 0;
    if (!wki_word_count(first.words[0], &number) || !wki_word_count(first.words[1], &number))
        return found;
    wki_count rows_seen = 0;
    wki_line last = first;
    for (; next_line(vector, text, &last); rows_seen++)
        found.even &= last.count == 0 || last.count == first.count || may_have_more_words(&last);
    /* The sample may end within a hub's line. */
    found.even &= last.count <= first.count || may_have_more_words(&last);
    found.counts_agree = found.fits && text.ended && rows_seen == h.vertices &&
                         rows_seen * (first.count - wki_min(first.count, h.leading_numbers)) ==
                             (h.weighted ? 4 : 2) * h.edges;
    tally t = {0};
    for (wki_line line = first; found.fits && next_line(vector, text, &line);)
        found.fits = tally_line(&h, &line, rows_seen, &t);
    found.fits = found.fits && t.balance == 0 && t.arcs / 2 <= h.edges;
    found.matched = t.inner_arcs / 2;
    found.whole = !text.ended || (t.rows + 1 >= h.vertices && rows_seen > 0 &&
                                  (t.arcs == 2 * h.edges || t.arcs + t.loops == 2 * h.edges));
    /* No edge list is one edge above so many blank lines. */
    found.even &= !(found.fits && text.ended && found.whole && t.arcs == 0 && t.rows > 1);
    return found;
}

/* ---- Reading ---- */

wk_status wki_read_metis_head(wki_graph_reader *r)
{
    wki_line line;
    header h;
    wk_status st = wki_peek_past_comments(r, '%', &line);
    if (st != WK_OK)
        return st;
    if (!read_header(&line, &h))
        return wki_refuse_line(r, r->line,
                               "\"%s\" is not a METIS header, as in \"VERTICES EDGES [FORMAT]\"; "
                               "for an edge list, say --input-format edges",
                               wki_excerpt_of(line.at, line.length).text);
    wki_edge_layout *layout = &r->layout;
    layout->numbered = layout->all_vertices = layout->symmetric = true;
    layout->limits[WKI_FROM] = layout->limits[WKI_TO] = (uint32_t)h.vertices;
    layout->leading_numbers = h.leading_numbers;
    layout->has_weights = h.weighted;
    layout->promised = h.vertices;
    layout->promised_edges = h.edges;
    layout->promise_line = r->line;
    layout->promise_is_exact = false;
    layout->record_name = "vertices";
    st = wki_check_promise(r, h.vertices, h.edges);
    wki_take_line(r, &line);
    return st;
}

size_t wki_count_metis_rows(bool vector, const wki_edge_chunk *chunk)
{
    size_t rows = chunk->lines;
    if (!memchr(chunk->begin, '%', (size_t)(chunk->end - chunk->begin)))
        return rows;
    for (const char *at = chunk->begin; at < chunk->end;) {
        wki_line line = wki_line_at(vector, at, chunk->end);
        rows -= is_comment(&line);
        at += line.size;
    }
    return rows;
}

static bool parse_line(wki_graph_reader *r, wki_edge_chunk *chunk, const wki_line *line,
                       wki_count vertex)
{
    const wki_edge_layout *layout = &r->layout;
    const char *at = line->at;
    const char *end = at + line->length;
    if (vertex >= layout->promised)
        return next_word(&at, end).length == 0 ||
               wki_chunk_fault(chunk, line->at,
                               "line %llu promises only %llu vertices, and this "
                               "line would be one more",
                               layout->promise_line, layout->promised);
    for (size_t i = 0; i < layout->leading_numbers; i++) {
        wki_cell word = next_word(&at, end);
        if (!wki_name_value(word.at, word.length, &(double){0}))
            return wki_chunk_fault(chunk, line->at,
                                   "the header's format says that %zu numbers "
                                   "come before a vertex's neighbours",
                                   layout->leading_numbers);
    }
    size_t edge = chunk->first + chunk->count;
    for (wki_cell word; (word = next_word(&at, end)).length; edge++) {
        uint64_t id = 0;
        r->ends[WKI_FROM][edge] = (uint32_t)vertex;
        if (wki_read_id(word.at, word.length, &id) && id - 1 < layout->promised)
            r->ends[WKI_TO][edge] = (uint32_t)id - 1;
        else if (!wki_take_number(r, chunk, word, WKI_TO, edge))
            return false;
        if (!layout->has_weights)
            continue;
        word = next_word(&at, end);
        if (!(word.length && wki_take_plain_weight(r, word.at, word.length, edge)) &&
            !wki_take_weight(r, chunk, word, edge))
            return false;
    }
    chunk->count = edge - chunk->first;
    return true;
}

void wki_parse_metis_rows(wki_graph_reader *r, wki_edge_chunk *chunk)
{
    for (const char *at = chunk->begin; at < chunk->end;) {
        wki_line line = wki_line_at(r->layout.dialect.vector, at, chunk->end);
        at += line.size;
        if (!is_comment(&line) &&
            !parse_line(r, chunk, &line, chunk->first_record + chunk->records++))
            return;
    }
}

/* ---- Checking ---- */

static uint64_t arc_imbalance(const wki_graph_reader *r, size_t arc)
{
    uint64_t weight = 0;
    if (r->keeps_weights)
        memcpy(&weight, (const uint64_t *)r->weights + arc, sizeof weight);
    return imbalance(r->ends[WKI_FROM][arc], r->ends[WKI_TO][arc], weight);
}

/* The first vertex whose sum is not 0, over the arcs whose lesser end is lesser or, if that is
 * WK_NO_VERTEX, over all. Sums are kept by the greater end, or over all by the lesser. */
static uint32_t first_unbalanced(const wki_graph_reader *r, uint64_t *sums, uint32_t lesser)
{
    size_t vertices = r->layout.promised;
    memset(sums, 0, vertices * sizeof *sums);
    for (size_t i = 0; i < r->count; i++) {
        size_t low = wki_min(r->ends[WKI_FROM][i], r->ends[WKI_TO][i]);
        size_t high = wki_max(r->ends[WKI_FROM][i], r->ends[WKI_TO][i]);
        if (lesser == WK_NO_VERTEX || low == lesser)
            sums[lesser == WK_NO_VERTEX ? low : high] += arc_imbalance(r, i);
    }
    uint32_t vertex = 0;
    while (vertex + 1 < vertices && sums[vertex] == 0)
        vertex++;
    return vertex;
}

static wk_status refuse_one_sided(const wki_graph_reader *r)
{
    uint64_t *sums = NULL;
    wk_status st = wki_alloc_array(r->ctx, r->layout.promised, sizeof *sums, (void **)&sums);
    if (st != WK_OK)
        return st;
    uint32_t low = first_unbalanced(r, sums, WK_NO_VERTEX);
    uint32_t high = first_unbalanced(r, sums, low);
    free(sums);
    /* Comments among the vertices would shift their lines. */
    bool knows_line = r->line - r->layout.promise_line - 1 == r->records;
    return wki_refuse_line(r, r->layout.promise_line + (knows_line ? low + 1 : 0),
                           "vertices %u and %u do not list each other alike, as METIS requires: "
                           "say --directed to take the lists as they are",
                           low + 1, high + 1);
}

wk_status wki_finish_metis(wki_graph_reader *r)
{
    wki_edge_layout *layout = &r->layout;
    uint32_t *from = r->ends[WKI_FROM];
    uint32_t *to = r->ends[WKI_TO];
    uint64_t balance = 0;
    size_t loops = 0;
#pragma omp parallel for reduction(+ : balance, loops) num_threads(wki_team(r->ctx, r->count))
    for (size_t i = 0; i < r->count; i++) {
        balance += arc_imbalance(r, i);
        loops += from[i] == to[i];
    }
    bool as_listed = r->file->directed || r->file->partial;
    if (balance != 0 && !as_listed)
        return refuse_one_sided(r);
    /* Writers differ on whether a self loop is listed once or twice. */
    bool agrees =
        (r->count % 2 == 0 && r->count / 2 == layout->promised_edges) ||
        ((r->count + loops) % 2 == 0 && (r->count + loops) / 2 == layout->promised_edges) ||
        (as_listed && r->count == layout->promised_edges);
    if (!agrees && !r->file->partial)
        return wki_refuse_line(r, layout->promise_line,
                               "the header promises %llu edges, each listed by both its ends, but "
                               "the lists hold %zu neighbours: correct it, or say --partial",
                               layout->promised_edges, r->count);
    layout->symmetric = !r->file->directed;
    if (as_listed || r->count == 0)
        return WK_OK;
    size_t kept = 0;
    for (size_t i = 0; i < r->count; i++) {
        size_t keep = from[i] <= to[i];
        from[kept] = from[i];
        to[kept] = to[i];
        if (r->keeps_weights)
            memmove((uint64_t *)r->weights + kept, (uint64_t *)r->weights + i, sizeof(uint64_t));
        kept += keep;
    }
    r->count = kept;
    /* The halves that fell free must not count while the graph is built. */
    wk_status st = WK_OK;
    for (int end = WKI_FROM; end <= WKI_TO && st == WK_OK; end++)
        st = wki_resize_array(r->ctx, kept, sizeof(uint32_t), (void **)&r->ends[end]);
    if (st == WK_OK && r->keeps_weights)
        st = wki_resize_array(r->ctx, kept, sizeof(uint64_t), &r->weights);
    r->capacity = kept;
    return st;
}
