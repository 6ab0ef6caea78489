/* The body of a graph file, a piece at a time. A piece is small enough to stay in the caches while
 * its lines are counted and then parsed, each chunk straight into its place in the arrays.
 *
 * Ends are kept as 32-bit ids and weights as integers for as long as the file allows. The first
 * chunk that needs more has the earlier edges converted, and its piece is parsed again. */
#include "jobs/graph/load.h"

#include "core/memory.h"

enum { THREAD_BYTES = 512 << 10, MOST_PIECE_BYTES = 16 << 20, CHUNK_BYTES = 64 << 10 };
/* A header is believed up to so many times the edges that have come. */
enum { MOST_TRUST = 64, MOST_GUESSED_EDGES = 1 << 30 };

wk_status wki_resize_edges(wki_graph_reader *r, size_t capacity)
{
    void **arrays[] = {(void **)&r->ends[WKI_FROM], (void **)&r->ends[WKI_TO], &r->weights};
    for (int i = 0; i < WKI_WEIGHT + r->keeps_weights; i++) {
        size_t item_bytes = i == WKI_WEIGHT ? sizeof(int64_t) : sizeof(uint32_t);
        void *moved = NULL;
        wk_status st = wki_alloc_array(r->ctx, capacity, item_bytes, &moved);
        if (st != WK_OK)
            return st;
        size_t bytes = r->count * item_bytes;
#pragma omp parallel for num_threads(wki_team(r->ctx, bytes))
        for (size_t at = 0; at < bytes; at += 2 * WKI_MIB)
            memcpy((char *)moved + at, (char *)*arrays[i] + at, wki_min(bytes - at, 2 * WKI_MIB));
        wki_free_pages(*arrays[i], wki_min(r->capacity, capacity) * item_bytes);
        *arrays[i] = moved;
    }
    r->capacity = capacity;
    r->touched = 0;
    return WK_OK;
}

/* ---- Cutting a piece into chunks ---- */

typedef struct {
    wki_text text;
    size_t size;  /* of its whole rows */
    size_t lines; /* in those */
    wki_buffer row_chunks, chunk_memory;
    wki_edge_chunk *chunks;
    size_t count;
    double share; /* of the file that has been read with it, or 0 if that is unknown */
} piece;

static wk_status make_chunks(wk_context *ctx, piece *p, size_t count)
{
    wk_status st = wki_buffer_fit(ctx, &p->chunk_memory, count * sizeof *p->chunks);
    p->chunks = p->chunk_memory.data;
    p->count = 0;
    return st;
}

/* A CR near the end may yet be followed by its LF. */
static size_t whole_lines(wki_text text)
{
    const char *last = memrchr(text.bytes, '\n', text.size);
    if (!last && text.size > 2)
        last = memrchr(text.bytes, '\r', text.size - 2);
    return text.ended ? text.size : last ? (size_t)(last + 1 - text.bytes) : 0;
}

/* Sets *quoted, and leaves the chunks unusable, if they may hold rows that span lines. */
static wk_status cut_at_lines(const wki_graph_reader *r, piece *p, size_t chunk_bytes, bool *quoted)
{
    const wki_dialect *d = &r->layout.dialect;
    p->size = whole_lines(p->text);
    wk_status st = make_chunks(r->ctx, p, p->size / chunk_bytes + 1);
    const char *end = p->text.bytes + p->size;
    for (const char *at = p->text.bytes; st == WK_OK && at < end; at = p->chunks[p->count++].end) {
        const char *inside = at + wki_min(chunk_bytes, (size_t)(end - at)) - 1;
        p->chunks[p->count] =
            (wki_edge_chunk){at, .end = inside + wki_line_at(d->vector, inside, end).size};
    }
    size_t lines = 0;
    bool any = false;
#pragma omp parallel for reduction(+ : lines) reduction(|| : any) num_threads(wki_team(r->ctx, p->size))
    for (size_t i = 0; i < p->count; i++) {
        wki_edge_chunk *chunk = &p->chunks[i];
        size_t bytes = (size_t)(chunk->end - chunk->begin);
        wki_dialect ends = {.cr_ends = memchr(chunk->begin, '\r', bytes), .vector = d->vector};
        chunk->room = chunk->lines = wki_count_lines(&ends, chunk->begin, bytes, 1);
        lines += chunk->lines;
        any = any || (d->quotes && d->delimiter != ' ' && memchr(chunk->begin, '"', bytes));
        if (r->layout.format == WKI_METIS) {
            chunk->room = bytes / 2 + 1;
            chunk->records = wki_count_metis_rows(d->vector, chunk);
        }
    }
    p->lines = lines;
    *quoted = any;
    return st;
}

static wk_status cut_at_rows(const wki_graph_reader *r, piece *p, size_t chunk_bytes)
{
    const wki_dialect *d = &r->layout.dialect;
    wk_status st = wki_cut_rows(r->ctx, d, p->text, chunk_bytes, &p->row_chunks);
    size_t count = p->row_chunks.used / sizeof(wki_chunk);
    if (st == WK_OK)
        st = make_chunks(r->ctx, p, count + 1);
    if (st != WK_OK)
        return st;
    const wki_chunk *rows = p->row_chunks.data;
    p->size = 0;
    for (size_t i = 0; i < count; i++) {
        if (rows[i].rows == 0)
            continue;
        p->chunks[p->count++] = (wki_edge_chunk){
            p->text.bytes + rows[i].begin, p->text.bytes + rows[i].end, true, .room = rows[i].rows};
        p->size = rows[i].end;
    }
    /* What is left at the very end is a row whose quote is open, for the parser to refuse. */
    if (p->text.ended && p->size < p->text.size) {
        p->chunks[p->count++] = (wki_edge_chunk){p->text.bytes + p->size,
                                                 p->text.bytes + p->text.size, true, .room = 1};
        p->size = p->text.size;
    }
    p->lines = wki_count_lines(d, p->text.bytes, p->size, wki_team(r->ctx, p->size));
    return WK_OK;
}

/* ---- Parsing it ---- */

/* A piece fills only a huge page or two of each array, and all the threads would wait while one
 * cleared it. So they clear several ahead, one each. */
static void touch_ahead(wki_graph_reader *r, size_t needed, size_t likely)
{
    enum { PAGE_EDGES = 2 * WKI_MIB / sizeof(uint32_t) };
    size_t threads = (size_t)wki_threads(r->ctx);
    size_t first = wki_round_up(wki_max(r->touched, r->count), PAGE_EDGES);
    if (needed <= first || likely <= needed)
        return;
    r->touched =
        wki_min(needed + wki_min((likely - needed) / 4 * 3, threads * PAGE_EDGES), r->capacity);
#pragma omp parallel for num_threads(threads)
    for (size_t edge = first; edge < r->touched; edge += PAGE_EDGES) {
        r->ends[WKI_FROM][edge] = r->ends[WKI_TO][edge] = 0;
        for (size_t at = edge; r->keeps_weights && at < wki_min(edge + PAGE_EDGES, r->touched);
             at += PAGE_EDGES / 2)
            ((int64_t *)r->weights)[at] = 0;
    }
}

/* The edges in all, or 0. It may be far out, but pages cost nothing until they are touched. */
static size_t likely_edges(const wki_graph_reader *r, const piece *p, size_t so_far)
{
    if (p->text.ended || r->layout.dense)
        return 0;
    if (r->layout.format == WKI_METIS)
        return 2 * wki_min(r->layout.promised_edges, MOST_TRUST * so_far) + so_far - r->count;
    return p->share * MOST_GUESSED_EDGES > (double)so_far ? (size_t)((double)so_far / p->share) : 0;
}

static wk_status place_chunks(wki_graph_reader *r, piece *p)
{
    size_t end = r->count;
    wki_count record = r->records;
    for (size_t i = 0; i < p->count; i++) {
        if (r->layout.columns[WKI_DIRECTION] != WKI_NO_COLUMN)
            p->chunks[i].room *= 2; /* an undirected row gives an edge each way */
        p->chunks[i].first = end;
        p->chunks[i].first_record = record;
        end += p->chunks[i].room;
        record += p->chunks[i].records;
    }
    size_t likely = likely_edges(r, p, end);
    wk_status st = WK_OK;
    if (end > r->capacity && (likely < end || wki_resize_edges(r, likely + likely / 4) != WK_OK))
        st = wki_resize_edges(r, p->text.ended ? end : 2 * end);
    if (st == WK_OK)
        touch_ahead(r, end, likely);
    return st;
}

/* Leaves the chunk to take at most so many records. */
static void parse_chunk(wki_graph_reader *r, wki_edge_chunk *chunk, size_t most_records)
{
    chunk->count = chunk->records = 0;
    chunk->most_records = most_records;
    chunk->needs_text = chunk->needs_reals = false;
    chunk->fault_at = NULL;
    if (r->layout.format == WKI_METIS)
        wki_parse_metis_rows(r, chunk);
    else if (r->layout.dense)
        wki_parse_dense_rows(r, chunk);
    else
        wki_parse_edge_rows(r, chunk);
}

static void make_weights_real(wki_graph_reader *r)
{
#pragma omp parallel for num_threads(wki_team(r->ctx, r->count))
    for (size_t i = 0; i < r->count; i++) {
        double real = (double)((const int64_t *)r->weights)[i];
        memcpy((double *)r->weights + i, &real, sizeof real);
    }
    r->as_reals = true;
}

static void keep_edges(wki_graph_reader *r, const wki_edge_chunk *chunk)
{
    if (chunk->first != r->count) {
        for (int end = WKI_FROM; end <= WKI_TO; end++)
            memmove(r->ends[end] + r->count, r->ends[end] + chunk->first,
                    chunk->count * sizeof(uint32_t));
        if (r->keeps_weights)
            memmove((int64_t *)r->weights + r->count, (int64_t *)r->weights + chunk->first,
                    chunk->count * sizeof(int64_t));
    }
    r->count += chunk->count;
    r->records += chunk->records;
    r->greatest_id = (uint32_t)wki_max(r->greatest_id, chunk->greatest_id);
}

/* Keeps the chunks from *next on, up to one that must be parsed again. */
static wk_status parse_from(wki_graph_reader *r, piece *p, size_t *next)
{
    const wki_edge_layout *layout = &r->layout;
    const wki_edge_chunk *last = &p->chunks[p->count - 1];
    size_t names = 2 * (last->first + last->room - p->chunks[*next].first);
    wk_status st =
        r->as_text ? wki_dictionary_reserve(r->ctx, r->dictionary, names, p->size) : WK_OK;
    if (st != WK_OK)
        return st;
    size_t end = layout->dense ? *next : p->count;
#pragma omp parallel for schedule(dynamic) num_threads(wki_team(r->ctx, p->size))
    for (size_t i = *next; i < end; i++)
        parse_chunk(r, &p->chunks[i], SIZE_MAX);

    for (; *next < p->count; ++*next) {
        wki_edge_chunk *chunk = &p->chunks[*next];
        size_t most = layout->promise_is_exact ? layout->promised - r->records : SIZE_MAX;
        if (layout->dense || chunk->records > most || (chunk->records == most && chunk->fault_at))
            parse_chunk(r, chunk, most);
        if (chunk->fault_at) {
            size_t before = (size_t)(chunk->fault_at - p->text.bytes);
            return wki_refuse_line(
                r, r->line + wki_count_lines(&layout->dialect, p->text.bytes, before, 1), "%s",
                chunk->fault);
        }
        if (chunk->needs_text)
            return wki_spell_ids(r);
        if (chunk->needs_reals) {
            make_weights_real(r);
            return WK_OK;
        }
        keep_edges(r, chunk);
    }
    return WK_OK;
}

static wk_status read_piece(wki_graph_reader *r, piece *p)
{
    size_t chunk_bytes = r->file->chunk_bytes ? r->file->chunk_bytes : CHUNK_BYTES;
    bool quoted = false;
    wk_status st = cut_at_lines(r, p, chunk_bytes, &quoted);
    if (st == WK_OK && quoted)
        st = cut_at_rows(r, p, chunk_bytes);
    if (st == WK_OK)
        st = place_chunks(r, p);
    for (size_t next = 0; st == WK_OK && next < p->count;)
        st = parse_from(r, p, &next);
    r->line += p->lines;
    return st;
}

static void free_piece(piece *p)
{
    wki_buffer_free(&p->row_chunks);
    wki_buffer_free(&p->chunk_memory);
}

wk_status wki_read_edge_lines(wki_graph_reader *r, const char *text, size_t size)
{
    piece p = {.text = {text, size, true}};
    wk_status st = read_piece(r, &p);
    free_piece(&p);
    return st;
}

/* ---- From piece to piece ---- */

/* Fills the buffer up to limit, and ends the file's last line if it is open. */
static wk_status fill(wki_graph_reader *r, wki_buffer *buffer, size_t limit, const wki_work *work,
                      piece *p)
{
    wk_status st = wki_source_fill(r->source, buffer, limit, work);
    bool ended = buffer->used < limit;
    const char *text = buffer->data;
    if (st == WK_OK && ended && buffer->used && text[buffer->used - 1] != '\n' &&
        text[buffer->used - 1] != '\r')
        st = wki_buffer_append(r->ctx, buffer, "\n", 1);
    p->text = (wki_text){buffer->data, buffer->used, ended};
    p->share = work->total ? (double)wki_min(wki_source_position(r->source), work->total) /
                                 (double)work->total
                           : 0;
    return st;
}

wk_status wki_read_pieces(wki_graph_reader *r)
{
    size_t usual = wki_min((size_t)wki_threads(r->ctx) * THREAD_BYTES, MOST_PIECE_BYTES);
    usual = r->file->piece_bytes ? r->file->piece_bytes : usual;
    size_t file_bytes = wki_origin_size(r->origin);
    wki_work work = {0, file_bytes == WKI_UNKNOWN_SIZE ? 0 : file_bytes};
    wki_buffer buffer = {0};
    piece p = {0};
    wk_status st = WK_OK;
    while (st == WK_OK && !p.text.ended) {
        /* A hub's line in METIS is as long as its neighbours are many. */
        if (buffer.used > WKI_MOST_ROW_BYTES && p.size == 0 && r->layout.format != WKI_METIS)
            st = wki_refuse_line(r, r->line, "the row passes the limit of 16 MiB%s",
                                 memchr(buffer.data, '"', buffer.used)
                                     ? "; if a quote was never closed, say --no-quotes"
                                     : "");
        if (st == WK_OK)
            st = fill(r, &buffer, wki_max(usual, 2 * buffer.used), &work, &p);
        if (st != WK_OK || buffer.used == 0)
            break;
        st = read_piece(r, &p);
        buffer.used -= p.size;
        memmove(buffer.data, p.text.bytes + p.size, buffer.used);
    }
    wki_buffer_free(&buffer);
    free_piece(&p);
    return st;
}
