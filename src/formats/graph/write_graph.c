/* A graph as an edge list, as CSV or in Matrix Market's format. */
#include "formats/graph/file.h"

#include "core/float_mode.h"
#include "formats/number_text.h"
#include "formats/output.h"
#include "formats/stream.h"

#include <stdio.h>
#include <string.h>

enum { MOST_LINE_BYTES = 64 };

typedef struct {
    const wk_graph_info *info;
    const uint64_t *offsets;
    const uint32_t *targets;
    const void *weights;
    char separator;
    uint32_t base;
} rows;

static size_t row_of(const rows *g, size_t arc)
{
    size_t row = 0;
    for (size_t left = g->info->vertices; left > 1; left -= left / 2)
        row += g->offsets[row + left / 2] <= arc ? left / 2 : 0;
    return row;
}

/* Of an undirected edge, Matrix Market takes the arc below the diagonal. */
static size_t fill_lines(const void *source, size_t *next, size_t end, char *to, size_t room)
{
    const rows *g = source;
    wk_type type = g->info->weight_type;
    size_t used = 0;
    size_t arc = *next;
    for (size_t row = row_of(g, arc); arc < end && room - used >= MOST_LINE_BYTES; arc++) {
        while (g->offsets[row + 1] <= arc)
            row++;
        uint32_t target = g->targets[arc];
        if (!g->info->directed && (g->base ? target > row : target < row))
            continue;
        used += wki_put_decimal(row + g->base, to + used);
        to[used++] = g->separator;
        used += wki_put_decimal((uint64_t)target + g->base, to + used);
        to[used++] = (char)(g->info->weighted ? g->separator : '\n');
        const char *weight =
            g->info->weighted ? (const char *)g->weights + arc * wk_type_size(type) : NULL;
        /* A float's shortest text would read back as another double. */
        if (weight && type == WK_F32)
            used += wki_numbers_to_lines(WK_F64, &(double){*(const float *)weight}, 1, to + used);
        else if (weight)
            used += wki_numbers_to_lines(type, weight, 1, to + used);
    }
    *next = arc;
    return used;
}

static int format_head(const wk_graph_info *info, const char *format, char *head, size_t room)
{
    if (strcmp(format, "csv") == 0)
        return snprintf(head, room, "source,target%s\n", info->weighted ? ",weight" : "");
    if (strcmp(format, "edges") == 0)
        return snprintf(head, room, "# %s graph\n# Nodes: %zu Edges: %zu\n",
                        info->directed ? "Directed" : "Undirected", info->vertices, info->edges);
    if (strcmp(format, "mtx") != 0)
        return -1;
    const char *field = info->distance_type == WK_F64 ? "real" : "integer";
    return snprintf(head, room, "%%%%MatrixMarket matrix coordinate %s %s\n%zu %zu %zu\n",
                    info->weighted ? field : "pattern", info->directed ? "general" : "symmetric",
                    info->vertices, info->vertices, info->edges);
}

wk_status wk_output_write_graph(wk_output *output, const char *format, wk_graph *graph)
{
    WKI_KEEP_SUBNORMALS;
    wk_status st = wki_output_usable(output);
    if (st != WK_OK)
        return st;
    wk_context *ctx = output->ctx;
    if (!graph)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "graph is NULL");
    if (!format)
        format = wki_has_extension(output->name, ".mtx")   ? "mtx"
                 : wki_has_extension(output->name, ".csv") ? "csv"
                                                           : "edges";
    rows g = {wk_graph_describe(graph), .separator = strcmp(format, "csv") == 0 ? ',' : ' ',
              .base = strcmp(format, "mtx") == 0};
    char head[160];
    int length = format_head(g.info, format, head, sizeof head);
    if (length < 0)
        return wki_fail(ctx, WK_BAD_ARGUMENT,
                        "a graph is written as edges, csv or mtx, not \"%.100s\"", format);
    double began = wki_phase_begin(ctx);
    st = wk_graph_csr(graph, &g.offsets, &g.targets, &g.weights);
    if (st == WK_OK)
        st = wk_output_write(output, head, (size_t)length);
    wki_sink sink = wki_output_sink(output);
    sink.phase = "write";
    if (st == WK_OK && g.info->edges)
        st = wki_stream(&sink,
                        &(wki_stream_items){g.offsets[g.info->vertices], g.info->weighted ? 20 : 16,
                                            MOST_LINE_BYTES, fill_lines, &g});
    if (st == WK_OK)
        wki_phase_end(ctx, began, "write", WKI_CPU, "edges");
    return st;
}
