/* The heads of Matrix Market files (NIST, "The Matrix Market Exchange Formats"), of DIMACS files
 * (the 9th Implementation Challenge's .gr, and the 2nd's "p edge") and of KONECT's out.* files. */
#include "formats/graph/reader.h"

#include "core/free_memory.h"

#include <stdio.h>

/* The least that a graph and one search of it take. */
enum { VERTEX_BYTES = 32, EDGE_BYTES = 14 };
#define SURELY_FREE_BYTES (32 * WKI_MIB)

wk_status wki_check_promise(wki_graph_reader *r, wki_count vertices, wki_count edges)
{
    if (vertices > WK_MAX_VERTICES)
        return wki_refuse_line(r, r->line,
                               "the header promises %llu vertices, and the limit is %zu", vertices,
                               WK_MAX_VERTICES);
    double bytes =
        (double)vertices * VERTEX_BYTES + (r->file->partial ? 0 : (double)edges * EDGE_BYTES);
    size_t room = r->file->memory_bytes;
    if (!room)
        room = bytes > SURELY_FREE_BYTES ? wki_free_memory("") : SURELY_FREE_BYTES;
    if (bytes > (double)room)
        return wki_refuse_line(r, r->line,
                               "the header promises %llu vertices and %llu edges, which need at "
                               "least %.0f MiB of memory, and %zu MiB are free",
                               vertices, edges, bytes / WKI_MIB, room / WKI_MIB);
    return WK_OK;
}

static void promise(wki_graph_reader *r, wki_count records, const char *name, bool exact)
{
    r->layout.promised = records;
    r->layout.promise_line = r->line;
    r->layout.promise_is_exact = exact;
    r->layout.record_name = name;
}

static void number_vertices(wki_edge_layout *layout, wki_count left, wki_count right)
{
    layout->numbered = layout->all_vertices = true;
    layout->limits[WKI_FROM] = (uint32_t)left;
    layout->limits[WKI_TO] = (uint32_t)right;
}

static void expect_cells(wki_graph_reader *r, size_t count, size_t weight_column)
{
    r->layout.least_cells = count;
    r->layout.most_cells = r->file->input->ragged ? SIZE_MAX : count;
    r->layout.columns[WKI_WEIGHT] = weight_column;
    r->layout.has_weights = weight_column != WKI_NO_COLUMN;
}

static bool read_counts(const wki_line *line, size_t first, size_t count, wki_count *counts)
{
    for (size_t i = 0; i < count; i++)
        if (!wki_word_count(line->words[first + i], &counts[i]))
            return false;
    return line->count == first + count;
}

static wk_status expected(const wki_graph_reader *r, const wki_line *line, const char *what)
{
    if (line->size == 0)
        return wki_refuse_line(r, r->line, "the file ends where %s should be", what);
    return wki_refuse_line(r, r->line, "\"%s\" is not %s",
                           wki_excerpt_of(line->at, line->length).text, what);
}

/* The words of a comment after its marks. */
static wki_line uncovered(const wki_line *line)
{
    wki_line rest = *line;
    while (rest.length > 0 && (*rest.at == '%' || *rest.at == ' ' || *rest.at == '\t'))
        rest.at++, rest.length--;
    if (*line->words[0].at != '%')
        rest.length = 0;
    wki_split_words(&rest);
    return rest;
}

static int index_in(wki_cell word, const char *const *list)
{
    for (int i = 0; list[i]; i++)
        if (wki_word_is(word, list[i]))
            return i;
    return -1;
}

/* ---- Matrix Market ---- */

enum { PATTERN, COMPLEX, REAL, DOUBLE, INTEGER };
enum { GENERAL, SYMMETRIC, SKEW, HERMITIAN };

bool wki_is_mtx_banner(const wki_line *line)
{
    wki_line banner = uncovered(line);
    return wki_word_is(banner.words[0], "MatrixMarket") &&
           (banner.words[0].at[-1] == '%' || wki_word_is(banner.words[1], "matrix"));
}

static wk_status read_mtx_banner(wki_graph_reader *r)
{
    static const char *const fields[] = {"pattern", "complex",          "real", "double",
                                         "integer", "unsigned-integer", NULL};
    static const char *const symmetries[] = {"general", "symmetric", "skew-symmetric", "hermitian",
                                             NULL};
    wki_edge_layout *layout = &r->layout;
    wki_line line;
    wk_status st = wki_peek_line(r, &line);
    if (st != WK_OK)
        return st;
    wki_line banner = uncovered(&line);
    int field = index_in(banner.words[3], fields);
    int symmetry = index_in(banner.words[4], symmetries);
    layout->dense = wki_word_is(banner.words[2], "array");
    if (!wki_is_mtx_banner(&line) || !wki_word_is(banner.words[1], "matrix") || field < 0 ||
        symmetry < 0 || !(layout->dense || wki_word_is(banner.words[2], "coordinate")))
        return expected(r, &line,
                        "a banner such as \"%%MatrixMarket matrix coordinate real general\"");
    if (layout->dense && field == PATTERN)
        return wki_refuse_line(r, r->line, "an array cannot be a pattern");
    if (r->file->bipartite && symmetry != GENERAL)
        return wki_refuse_line(r, r->line, "--bipartite takes only a general matrix");

    size_t values = field == PATTERN ? 0 : field == COMPLEX ? 2 : 1;
    expect_cells(r, values + (layout->dense ? 0 : 2), values ? 2 : WKI_NO_COLUMN);
    layout->real_weights = field != PATTERN && field < INTEGER;
    layout->symmetric = symmetry != GENERAL;
    layout->lacks_diagonal = symmetry == SKEW;
    if (field == COMPLEX || (symmetry == SKEW && values))
        snprintf(layout->weight_problem, sizeof layout->weight_problem,
                 "line %llu: %s cannot be lengths: say --unweighted to count edges", r->line,
                 field == COMPLEX ? "complex values"
                                  : "a skew-symmetric matrix has negative values, which");
    wki_take_line(r, &line);
    return WK_OK;
}

wk_status wki_read_mtx_head(wki_graph_reader *r)
{
    wki_edge_layout *layout = &r->layout;
    wki_line line;
    wk_status st = read_mtx_banner(r);
    if (st == WK_OK)
        st = wki_peek_past_comments(r, '%', &line);
    if (st != WK_OK)
        return st;
    wki_count sizes[3] = {0};
    if (!read_counts(&line, 0, layout->dense ? 2 : 3, sizes))
        return expected(r, &line,
                        layout->dense ? "the numbers of rows and columns"
                                      : "the numbers of rows, columns and entries");
    wki_count rows = sizes[0];
    wki_count columns = sizes[1];
    layout->bipartite = r->file->bipartite;
    if (rows != columns && !layout->bipartite)
        return wki_refuse_line(r, r->line,
                               "a matrix of %llu by %llu is not square: say --bipartite if its "
                               "rows and its columns are different vertices",
                               rows, columns);
    if (layout->bipartite && (rows == 0 || columns == 0))
        return wki_refuse_line(r, r->line, "--bipartite needs a row and a column");
    wki_count larger = rows > columns ? rows : columns;
    st = wki_check_promise(
        r, layout->bipartite && larger <= WK_MAX_VERTICES ? rows + columns : larger, sizes[2]);
    if (st != WK_OK)
        return st;
    if (layout->dense && layout->symmetric)
        sizes[2] = rows * (rows + 1) / 2 - (layout->lacks_diagonal ? rows : 0);
    else if (layout->dense)
        sizes[2] = rows * columns;
    r->next_row = layout->lacks_diagonal;
    promise(r, sizes[2], "entries", true);
    number_vertices(layout, rows, columns);
    wki_take_line(r, &line);
    return WK_OK;
}

/* ---- DIMACS ---- */

wk_status wki_read_dimacs_head(wki_graph_reader *r)
{
    static const char *const arcs[] = {"sp", "max", NULL};
    static const char *const edges[] = {"edge", "edges", "col", NULL};
    static const char *const bare[] = {"tw", "tdp", "tww", "cep", "ds", NULL}; /* from PACE */
    wki_edge_layout *layout = &r->layout;
    wki_line line;
    wk_status st = wki_peek_past_comments(r, 'c', &line);
    if (st != WK_OK)
        return st;
    wki_count sizes[2] = {0};
    bool has_arcs = index_in(line.words[1], arcs) >= 0;
    bool has_edges = index_in(line.words[1], edges) >= 0;
    if (!wki_word_is(line.words[0], "p") || !read_counts(&line, 2, 2, sizes) ||
        !(has_arcs || has_edges || index_in(line.words[1], bare) >= 0))
        return expected(r, &line, "a DIMACS graph's problem line, as in \"p sp VERTICES ARCS\"");
    st = wki_check_promise(r, sizes[0], sizes[1]);
    if (st != WK_OK)
        return st;
    layout->tag = (char)(has_arcs ? 'a' : has_edges ? 'e' : 0);
    layout->symmetric = !has_arcs;
    expect_cells(r, has_arcs ? 3 : 2, has_arcs ? 2 : WKI_NO_COLUMN);
    promise(r, sizes[1], has_arcs ? "arcs" : "edges", true);
    number_vertices(layout, sizes[0], sizes[0]);
    wki_take_line(r, &line);
    return WK_OK;
}

/* ---- KONECT ---- */

enum { ASYM, SYM, BIP };
static const char *const konect_forms[] = {"asym", "sym", "bip", NULL};

bool wki_is_konect_banner(const wki_line *line)
{
    wki_line banner = uncovered(line);
    return banner.count <= 3 && index_in(banner.words[0], konect_forms) >= 0;
}

wk_status wki_read_konect_head(wki_graph_reader *r)
{
    wki_edge_layout *layout = &r->layout;
    wki_line line;
    wk_status st = wki_peek_line(r, &line);
    if (st != WK_OK)
        return st;
    if (!wki_is_konect_banner(&line))
        return expected(r, &line, "a KONECT banner such as \"% sym unweighted\"");
    wki_line banner = uncovered(&line);
    if (wki_word_is(banner.words[1], "dynamic"))
        return wki_refuse_line(r, r->line,
                               "a dynamic network removes edges as well as adding them: say "
                               "--input-format edges to take every line as an edge");
    int form = index_in(banner.words[0], konect_forms);
    layout->symmetric = form == SYM;
    layout->bipartite = form == BIP || r->file->bipartite;
    /* One line of such a network may stand for several edges. */
    bool counts_lines = !wki_word_is(banner.words[1], "positive");
    wki_take_line(r, &line);

    st = wki_peek_line(r, &line);
    if (st != WK_OK)
        return st;
    banner = uncovered(&line);
    wki_count sizes[3] = {0};
    bool has_sizes = read_counts(&banner, 0, 3, sizes);
    if (has_sizes && counts_lines) {
        promise(r, sizes[0], "edges", false);
        st = wki_check_promise(r, 0, sizes[0]);
    }
    wki_count left = has_sizes && sizes[1] ? wki_min(sizes[1], WK_MAX_VERTICES) : WK_MAX_VERTICES;
    wki_count right = has_sizes && sizes[2] ? wki_min(sizes[2], WK_MAX_VERTICES) : WK_MAX_VERTICES;
    if (!layout->bipartite)
        left = right = wki_max(left, right);
    number_vertices(layout, left, right);
    layout->all_vertices = false;

    if (st == WK_OK)
        st = wki_peek_past_comments(r, '%', &line);
    expect_cells(r, line.count > 2 ? 3 : 2, line.count > 2 ? 2 : WKI_NO_COLUMN);
    layout->most_cells = line.count > 2 ? SIZE_MAX : layout->most_cells;
    layout->separator = memchr(line.at, '\t', line.length) ? '\t' : ' ';
    return st;
}
