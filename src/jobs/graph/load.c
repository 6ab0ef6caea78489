/* The steps of one reading, in their order. */
#include "jobs/graph/load.h"

#include "graph/build.h"

#include <stdlib.h>

static wk_status start(wki_graph_reader *r)
{
    const wk_graph_file *f = r->file;
    const wki_edge_layout *layout = &r->layout;
    wk_status st = wki_recognise(r);
    if (st != WK_OK)
        return st;
    const char *problem = layout->weight_problem;
    if (*problem && f->lengths && !f->unweighted)
        return wki_fail(r->ctx, WK_BAD_INPUT, "%s%c %s", r->origin->name,
                        layout->numbered ? ',' : ':', problem);
    r->keeps_weights = layout->has_weights && !f->unweighted && !*problem;
    r->as_reals = layout->real_weights;
    r->as_text = f->name_kind == WKI_WORDS && !layout->numbered;
    return WK_OK;
}

/* Decides whether the first row was a header, now that all the other names are known. */
static wk_status settle_header(wki_graph_reader *r)
{
    const wki_header_row *h = &r->header;
    wki_edge_row row;
    wki_split_edge_row(&r->layout, h->text.data, h->length, &row);
    bool comes_again = false;
    for (int end = WKI_FROM; end <= WKI_TO && r->as_text; end++)
        comes_again |= wki_dictionary_has(r->dictionary, row.cells[end]);
    wki_excerpt text = wki_excerpt_of(h->text.data, h->length);
    if (!comes_again && h->likely_header) {
        if (r->as_text && !r->layout.has_weights)
            wki_add_note(r,
                         "line %llu, \"%s\", was taken as a header; if it is an edge, say "
                         "--no-header",
                         h->line, text.text);
        return WK_OK;
    }
    bool lone_row = r->count == 0 && r->layout.dialect.delimiter != ' ';
    if (comes_again ? h->likely_header
                    : lone_row || r->count > 2 * wki_dictionary_count(r->dictionary))
        wki_add_note(r, "line %llu, \"%s\", was taken as an edge; if it is a header, say --header",
                     h->line, text.text);
    wki_count end_line = r->line;
    r->line = h->line;
    wk_status st = wki_read_edge_lines(r, h->text.data, h->text.used);
    r->line = end_line;
    return st;
}

/* If every row was marked undirected, so is the graph, and each edge is kept once. */
static void settle_direction(wki_graph_reader *r)
{
    if (r->count == 0 || r->count != 2 * r->records)
        return;
    r->layout.symmetric = true;
    r->count = r->records;
    for (size_t i = 0; i < r->count; i++) {
        r->ends[WKI_FROM][i] = r->ends[WKI_FROM][2 * i];
        r->ends[WKI_TO][i] = r->ends[WKI_TO][2 * i];
        if (r->keeps_weights)
            memmove((int64_t *)r->weights + i, (int64_t *)r->weights + 2 * i, sizeof(int64_t));
    }
}

static wk_status check_end(wki_graph_reader *r)
{
    const wki_edge_layout *layout = &r->layout;
    /* A last vertex without neighbours may have no line end, and so no line. */
    bool may_lack_one = layout->format == WKI_METIS && r->count / 2 >= layout->promised_edges;
    if (layout->tag == 'e' && r->records && 2 * r->records == layout->promised)
        wki_add_note(r,
                     "line %llu promises twice the %llu edges that follow, and was taken to count "
                     "each from both its ends",
                     layout->promise_line, r->records);
    else if (r->records + may_lack_one < layout->promised && !r->file->partial)
        return wki_refuse_line(r, layout->promise_line,
                               "the header promises %llu %s, but the file ends on line %llu after "
                               "%llu: it is cut short. Fetch it again, or say --partial",
                               layout->promised, layout->record_name,
                               (wki_count)wki_max(r->line - 1, layout->promise_line), r->records);
    /* As programming contests write graphs. So short a list may fit by chance. */
    if (!layout->numbered && !r->as_text && r->count > 3 && layout->most_cells == 2 &&
        r->ends[WKI_TO][0] == r->count - 1 && !r->header.length &&
        r->greatest_id == wki_max(r->ends[WKI_FROM][0], r->ends[WKI_TO][0]))
        wki_add_note(r,
                     "the first edge, %u %u, could be the counts of vertices and edges; if it "
                     "is, leave it out with --skip",
                     r->ends[WKI_FROM][0], r->ends[WKI_TO][0]);
    return layout->format == WKI_METIS ? wki_finish_metis(r) : WK_OK;
}

static wk_status add_reverse_edges(wki_graph_reader *r)
{
    size_t count = r->count;
    wk_status st = wki_resize_edges(r, 2 * count);
    if (st != WK_OK)
        return st;
    memcpy(r->ends[WKI_FROM] + count, r->ends[WKI_TO], count * sizeof(uint32_t));
    memcpy(r->ends[WKI_TO] + count, r->ends[WKI_FROM], count * sizeof(uint32_t));
    if (r->keeps_weights)
        memcpy((int64_t *)r->weights + count, r->weights, count * sizeof(int64_t));
    r->count += count;
    return WK_OK;
}

static wk_status build(wki_graph_reader *r, wk_graph **graph)
{
    const wk_graph_file *f = r->file;
    if (f->names.count > WK_MAX_VERTICES)
        return wki_fail(r->ctx, WK_BAD_INPUT, "%s has %zu vertices, and the limit is %zu",
                        r->origin->name, f->names.count, WK_MAX_VERTICES);
    wk_status st = r->capacity ? WK_OK : wki_resize_edges(r, 1);
    if (st == WK_OK && f->directed && r->layout.symmetric && r->count)
        st = add_reverse_edges(r);
    if (st != WK_OK)
        return st;
    bool undirected =
        f->undirected || (!f->directed && (r->layout.symmetric || r->layout.bipartite));
    st = wki_graph_from_owned_edges(r->ctx, f->names.count, r->ends[WKI_FROM], r->ends[WKI_TO],
                                    r->as_reals ? WK_F64 : WK_I64, r->weights, r->count,
                                    undirected ? WK_UNDIRECTED : 0, graph);
    r->ends[WKI_FROM] = r->ends[WKI_TO] = r->weights = NULL;
    return st;
}

static wk_status read_graph(wki_graph_reader *r, wk_graph **graph)
{
    wk_graph_file *f = r->file;
    double began = wki_phase_begin(r->ctx);
    wk_status st = start(r);
    if (st == WK_OK)
        st = wki_read_pieces(r);
    if (st == WK_OK && r->header.in_doubt)
        st = settle_header(r);
    if (st == WK_OK)
        st = check_end(r);
    if (st != WK_OK)
        return st;
    f->info.format = wk_graph_file_format((int)r->layout.format);
    bool has_directions = r->layout.columns[WKI_DIRECTION] != WKI_NO_COLUMN;
    f->info.entries = has_directions ? r->records : r->count;
    if (has_directions)
        settle_direction(r);
    f->info.has_weights = r->layout.has_weights;
    wki_phase_end(r->ctx, began, "read", WKI_CPU, f->info.format);

    began = wki_phase_begin(r->ctx);
    st = r->as_text && r->count ? wki_number_names(r) : wki_number_ids(r);
    if (st != WK_OK)
        return st;
    wki_phase_end(r->ctx, began, "number", WKI_CPU, r->as_text ? "names" : "ids");
    return build(r, graph);
}

wk_status wki_read_graph(wk_graph_file *f, const wki_origin *origin, wk_graph **graph)
{
    wki_dictionary dictionary = {0};
    wki_graph_reader r = {f, f->ctx, origin, .line = 1, .dictionary = &dictionary};
    wk_status st = read_graph(&r, graph);
    wki_source_close(r.source);
    wki_buffer_free(&r.header.text);
    wki_dictionary_free(&dictionary);
    free(r.ends[WKI_FROM]);
    free(r.ends[WKI_TO]);
    free(r.weights);
    return st;
}
