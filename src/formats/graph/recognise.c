/* Telling a graph file's format from its content. The name decides only where that fits two. */
#include "formats/graph/reader.h"

#include "formats/names.h"
#include "formats/sniff.h"

/* So many edges that both ends list are no coincidence. */
enum { CONVINCING_EDGES = 8, TAR_MAGIC_AT = 257 };

static wk_status open_text(wki_graph_reader *r)
{
    const char *name = r->origin->name;
    const char *bytes = NULL;
    size_t count = 0;
    wk_status st = wki_source_open(r->ctx, r->origin, false, &r->source);
    if (st == WK_OK)
        st = wki_source_peek(r->source, WKI_SNIFF_BYTES, &bytes, &count);
    if (st == WK_OK)
        st = wki_refuse_foreign(r->ctx, name, bytes, count);
    if (st != WK_OK)
        return st;
    if (count > TAR_MAGIC_AT + 5 && memcmp(bytes + TAR_MAGIC_AT, "ustar", 5) == 0 &&
        memchr(bytes, 0, TAR_MAGIC_AT))
        return wki_fail(r->ctx, WK_BAD_INPUT,
                        "%s is a tar archive: unpack it, and give the graph's own file", name);
    if (count >= 6 && memcmp(bytes, "\x93NUMPY", 6) == 0)
        return wki_fail(r->ctx, WK_BAD_INPUT,
                        "%s is a NumPy array: save its edges as text, as numpy.savetxt does", name);
    wki_encoding encoding = r->file->input->encoding;
    encoding = encoding ? encoding : wki_find_utf16(bytes, count, false);
    size_t controls = wki_count_controls(bytes, count);
    r->from_utf16 = wki_is_utf16(encoding);
    if (r->from_utf16)
        st = wki_source_decode(&r->source, encoding);
    else if (controls > 3 && controls > count / 8 && !r->file->input->delimiter)
        return wki_fail(r->ctx, WK_BAD_INPUT,
                        "%s is not text: save the graph as an edge list, two names to a line",
                        name);
    if (st == WK_OK)
        st = wki_source_peek(r->source, 3, &bytes, &count);
    if (st == WK_OK && wki_begins_with(bytes, count, "\xEF\xBB\xBF", 3))
        wki_source_skip(r->source, 3);
    return st;
}

/* "# Nodes: 7115 Edges: 103689" and "# Undirected graph". Some files list each edge twice. */
static void read_snap_comment(wki_graph_reader *r, const wki_line *line)
{
    wki_count edges = 0;
    if (wki_word_is(line->words[1], "Nodes:") && wki_word_is(line->words[3], "Edges:") &&
        wki_word_count(line->words[4], &edges)) {
        r->layout.promised = edges;
        r->layout.promise_line = r->line;
    }
    if (wki_word_is(line->words[1], "Undirected") && !r->file->directed && !r->file->undirected)
        wki_add_note(r,
                     "a comment on line %llu says that the graph is undirected, but an edge "
                     "list is directed unless you say --undirected",
                     r->line);
}

/* Takes blank lines and comments, up to a banner if there is one. */
static wk_status read_comments(wki_graph_reader *r, wki_line *line)
{
    wki_graph_format *format = &r->layout.format;
    for (bool first = true;; wki_take_line(r, line)) {
        wk_status st = wki_peek_line(r, line);
        if (st != WK_OK || line->size == 0)
            return st;
        if (line->count == 0 || (int64_t)r->line <= r->file->input->skip)
            continue;
        if (!*format && wki_is_mtx_banner(line))
            *format = WKI_MTX;
        if (!*format && first && wki_is_konect_banner(line))
            *format = WKI_KONECT;
        const char *at = line->words[0].at;
        bool is_comment = (*at == '#' || *at == '%') && !r->file->no_comments &&
                          wki_is_plain_comment(at, line->words[0].length);
        if (*format == WKI_MTX || *format == WKI_KONECT || !is_comment)
            return WK_OK;
        read_snap_comment(r, line);
        first = false;
    }
}

static const char *other_language(const wki_line *line)
{
    wki_cell first = line->words[0];
    bool opens = line->count && memchr(line->at, '{', line->length);
    if (wki_begins_with(first.at, first.length, "<?xml", 5) || wki_word_is(first, "<graphml") ||
        wki_word_is(first, "<gexf") || wki_word_is(first, "<!DOCTYPE") ||
        wki_begins_with(first.at, first.length, "<html", 5))
        return "XML or HTML";
    if (wki_word_is(first, "*Vertices") || wki_word_is(first, "*Network"))
        return "in Pajek's format";
    if ((wki_word_is(first, "graph") && (line->count == 1 || *line->words[1].at == '[')) ||
        (wki_word_is(first, "Creator") && *line->words[1].at == '"'))
        return "GML";
    if (wki_word_is(first, "digraph")
            ? opens || line->count == 1
            : opens && (wki_word_is(first, "graph") || wki_word_is(first, "strict")))
        return "in Graphviz's language";
    bool bracket = *first.at == '{' || *first.at == '[';
    if (line->count && bracket && (first.length == 1 || strchr("\"{[", first.at[1])))
        return "JSON";
    return NULL;
}

/* The sample's first line that is neither blank nor begins with marker. */
static wki_line first_line_past(const wki_sample *s, char marker)
{
    wki_line line = {.at = s->text.bytes};
    do {
        line = wki_line_at(s->dialect.vector, line.at + line.size, s->text.bytes + s->text.size);
        wki_split_words(&line);
    } while (line.size && (line.count == 0 || *line.words[0].at == marker));
    return line;
}

static bool has_counts(const wki_line *line, size_t first, size_t end)
{
    wki_count count = 0;
    while (first < end && wki_word_count(line->words[first], &count))
        first++;
    return first == end && line->count == end;
}

static bool is_dimacs(const wki_sample *s, const char *name)
{
    wki_line line = first_line_past(s, 'c');
    if (wki_word_is(line.words[0], "p") && line.count >= 3 && *line.words[1].at >= 'a' &&
        (has_counts(&line, 2, 4) || wki_word_is(line.words[1], "sp") ||
         wki_word_is(line.words[1], "aux")) &&
        line.count + wki_has_extension(name, ".gr") > 3)
        return true;
    /* Without its problem line, or with more comments than the sample holds. */
    if (line.size == 0)
        return s->text.size > 0 && wki_has_extension(name, ".gr");
    return wki_word_is(line.words[0], "a") && has_counts(&line, 1, 4);
}

static bool has_any_extension(const char *name, const char *const *extensions)
{
    while (*extensions && !wki_has_extension(name, *extensions))
        extensions++;
    return *extensions != NULL;
}

static wk_status choose_list_or_metis(wki_graph_reader *r, const wki_sample *s)
{
    const char *name = r->origin->name;
    bool named_metis =
        has_any_extension(name, (const char *[]){".graph", ".metis", ".mgraph", NULL});
    bool named_list = has_any_extension(
        name, (const char *[]){".el", ".wel", ".edges", ".edgelist", ".csv", ".tsv", NULL});
    wki_metis_evidence metis = wki_weigh_metis(s->dialect.vector, s->text);
    bool is_metis = false;
    if (named_metis)
        is_metis = !metis.even || metis.fits || metis.counts_agree;
    else if (!metis.even)
        is_metis = metis.fits && (metis.whole || (!named_list && metis.matched));
    else
        is_metis = metis.fits && metis.whole && !named_list && metis.matched >= CONVINCING_EDGES;
    if (!is_metis && !named_list && metis.even && metis.fits && metis.whole && s->text.ended)
        return wki_refuse_line(r, r->line,
                               "this could begin a METIS file or an edge list: say --input-format "
                               "metis or edges");
    r->layout.format = is_metis ? WKI_METIS : WKI_ANY_GRAPH;
    return WK_OK;
}

/* Leaves WKI_ANY_GRAPH for a list of edges. */
static wk_status choose_format(wki_graph_reader *r, const wki_sample *s)
{
    const wk_graph_file *f = r->file;
    wki_line line = first_line_past(s, '%');
    const char *language = other_language(&line);
    if (language)
        return wki_fail(r->ctx, WK_BAD_INPUT,
                        "%s is %s, which is not among the formats for graphs: save it as an edge "
                        "list or as CSV",
                        r->origin->name, language);
    if (is_dimacs(s, r->origin->name)) {
        r->layout.format = WKI_DIMACS;
        return WK_OK;
    }
    if (wki_has_extension(r->origin->name, ".mtx") && has_counts(&line, 0, 3) &&
        line.words[0].length == line.words[1].length &&
        memcmp(line.words[0].at, line.words[1].at, line.words[0].length) == 0)
        return wki_refuse_line(r, r->line,
                               "the %%%%MatrixMarket line is missing above the sizes: put it back, "
                               "or say --input-format edges --skip %llu",
                               r->line);
    bool told_columns = f->columns[WKI_FROM] || f->columns[WKI_TO] || f->columns[WKI_WEIGHT];
    if (told_columns || f->input->delimiter || f->input->header_rows > 0 || f->input->ragged)
        return WK_OK;
    return choose_list_or_metis(r, s);
}

static wk_status check_options(const wki_graph_reader *r)
{
    const wk_graph_file *f = r->file;
    wki_graph_format format = r->layout.format;
    if (format >= WKI_MTX && (f->columns[WKI_FROM] || f->columns[WKI_TO] || f->columns[WKI_WEIGHT]))
        return wki_fail(r->ctx, WK_BAD_ARGUMENT,
                        "%s is in the format %s, which has no columns to choose", r->origin->name,
                        wk_graph_file_format((int)format));
    if (f->bipartite && format != WKI_MTX && format != WKI_KONECT)
        return wki_fail(r->ctx, WK_BAD_ARGUMENT,
                        "--bipartite is for Matrix Market and KONECT files, and %s is neither",
                        r->origin->name);
    return WK_OK;
}

wk_status wki_recognise(wki_graph_reader *r)
{
    r->layout =
        (wki_edge_layout){.format = r->file->format,
                          .dialect = {' ', .cr_ends = true, .vector = r->ctx->simd != WKI_PORTABLE},
                          .separator = ' ',
                          .columns = {0, 1, WKI_NO_COLUMN, WKI_NO_COLUMN},
                          .least_cells = 2,
                          .most_cells = 2,
                          .record_name = "edges"};
    wki_line line;
    wki_sample sample;
    wk_status st = open_text(r);
    if (st == WK_OK)
        st = read_comments(r, &line);
    if (st == WK_OK)
        st = wki_take_sample(r->file->input, r->source, &sample);
    if (st == WK_OK && r->layout.format == WKI_ANY_GRAPH)
        st = choose_format(r, &sample);
    if (st == WK_OK)
        st = check_options(r);
    if (st != WK_OK)
        return st;
    switch (r->layout.format) {
    case WKI_MTX:
        return wki_read_mtx_head(r);
    case WKI_DIMACS:
        return wki_read_dimacs_head(r);
    case WKI_METIS:
        return wki_read_metis_head(r);
    case WKI_KONECT:
        return wki_read_konect_head(r);
    default:
        return wki_learn_edge_list(r, &sample);
    }
}
