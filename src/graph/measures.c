/* The public calls that measure vertices: degrees, the sizes of components, and PageRank. */
#include "core/float_mode.h"
#include "graph/build.h"
#include "graph/cpu/methods.h"
#include "graph/cuda/methods.h"
#include "graph/query.h"

#include <stdlib.h>

/* One pass over the graph never repays a copy to the GPU, so it runs where the data are. */
static wk_status count_in_place(wk_graph *graph, wki_graph_query query, wki_graph_job *job)
{
    query.cost = wki_cost_of(WKI_WORK_SUM, (double)graph->info.vertices);
    query.cost.only_asking = true;
    return graph->info.vertices ? wki_graph_run(graph, &query, job) : WK_OK;
}

wk_status wk_graph_degrees(wk_graph *graph, uint32_t *out_degree, uint32_t *in_degree,
                           unsigned flags)
{
    wk_status st = wki_graph_check_query(graph, flags, 0);
    wki_graph_query query = {.phase = "degrees",
                             .ways = {WKI_ON_CPU({"counting", wki_cpu_degrees}),
                                      WKI_ON_CUDA({"counting", wki_cuda_degrees})}};
    wki_graph_job job = {.out_degree = out_degree, .in_degree = in_degree};
    return st == WK_OK ? count_in_place(graph, query, &job) : st;
}

wk_status wk_graph_component_sizes(wk_graph *graph, const uint32_t *label, uint32_t *size,
                                   unsigned flags)
{
    wk_status st = wki_graph_check_query(graph, flags, 0);
    if (st == WK_OK)
        st = wki_graph_check_given(graph, label, "label");
    if (st == WK_OK)
        st = wki_graph_check_given(graph, size, "size");
    wki_graph_query query = {.phase = "sizes",
                             .ways = {WKI_ON_CPU({"counting", wki_cpu_component_sizes}),
                                      WKI_ON_CUDA({"counting", wki_cuda_component_sizes})},
                             .needs_no_rows = true};
    wki_graph_job job = {.given_label = label, .size = size};
    return st == WK_OK ? count_in_place(graph, query, &job) : st;
}

/* ---- PageRank ---- */

static long double weight_at(const wki_rows *rows, size_t at)
{
    uint64_t weight = wki_weight(rows->weights, rows->weight_type, at);
    return wki_type_is_float(rows->weight_type) ? wki_double_of_bits(weight) : (long double)weight;
}

/* The graph with every edge reversed, and weighted by the chance that the walk takes it. */
static wk_status make_transitions(wk_graph *graph, wk_graph **transitions)
{
    wk_context *ctx = graph->ctx;
    const wki_rows *rows = &graph->rows[WKI_CPU];
    size_t count = graph->entry_count;
    uint32_t *ends[2] = {NULL};
    double *chances = NULL;
    wk_status st = wki_graph_bring(graph, WKI_CPU, true);
    if (st == WK_OK)
        st = wki_graph_check_room(ctx, count * (2 * sizeof **ends + sizeof *chances));
    for (int i = 0; i < 2 && st == WK_OK; i++)
        st = wki_alloc_array(ctx, count, sizeof **ends, (void **)&ends[i]);
    if (st == WK_OK)
        st = wki_alloc_array(ctx, count, sizeof *chances, (void **)&chances);
    if (st != WK_OK) {
        free(ends[0]);
        free(ends[1]);
        return st;
    }
#pragma omp parallel for num_threads(wki_graph_threads(ctx, count)) schedule(dynamic, 1024)
    for (uint32_t vertex = 0; vertex < rows->vertex_count; vertex++) {
        long double total = 0;
        for (size_t at = rows->offsets[vertex]; at < rows->offsets[vertex + 1]; at++)
            total += weight_at(rows, at);
        for (size_t at = rows->offsets[vertex]; at < rows->offsets[vertex + 1]; at++) {
            ends[0][at] = rows->targets[at];
            ends[1][at] = vertex;
            chances[at] = total > 0 ? (double)(weight_at(rows, at) / total) : 0;
        }
    }
    return wki_graph_from_owned_edges(ctx, rows->vertex_count, ends[0], ends[1], WK_F64, chances,
                                      count, 0, transitions);
}

static wk_status rank_vertices(wk_graph *graph, const uint32_t *sources, size_t source_count,
                               wki_graph_job *job)
{
    bool weighted = job->flags & WK_WEIGHTED;
    wki_graph_query query = {
        .phase = "pagerank",
        .ways = {WKI_ON_CPU({"power method", wki_cpu_pagerank}),
                 WKI_ON_CUDA({"power method", wki_cuda_pagerank})},
        .cost = wki_cost_of(WKI_WORK_SHORTEST_PATHS, (double)graph->info.vertices),
        .needs_weights = weighted,
        .needs_entering = !weighted,
    };
    /* Some 30 iterations take about twice as long as shortest paths, which the model has timed at
     * degree 16. After each the host waits for the GPU. */
    double degree = (double)graph->entry_count / (double)graph->info.vertices;
    query.cost.weight[WKI_CPU] = query.cost.weight[WKI_GPU] = 2 * (4 + degree) / (4 + 16);
    query.cost.extra_gpu_ns = 30 * 25e3;
    return wki_graph_run_from(graph, &query, sources, source_count, job);
}

wk_status wk_graph_pagerank(wk_graph *graph, const uint32_t *sources, size_t source_count,
                            double damping, double tolerance, double *rank, size_t *iterations,
                            unsigned flags)
{
    WKI_KEEP_SUBNORMALS;
    wk_status st = wki_graph_check_query(graph, flags, WK_WEIGHTED);
    if (st == WK_OK)
        st = wki_graph_check_given(graph, rank, "rank");
    if (st == WK_OK && (flags & WK_WEIGHTED))
        st = wki_graph_check_not_negative(graph, "PageRank needs");
    if (st != WK_OK)
        return st;
    if (!(damping >= 0 && damping <= 0.9999))
        return wki_fail(graph->ctx, WK_BAD_ARGUMENT, "damping is %g: use 0 to 0.9999", damping);
    if (!(tolerance > 0))
        return wki_fail(graph->ctx, WK_BAD_ARGUMENT, "tolerance is %g, and must be above 0",
                        tolerance);
    wki_graph_job job = {.flags = graph->info.weighted && graph->entry_count ? flags : 0,
                         .damping = damping,
                         .tolerance = tolerance,
                         .rank = (uint64_t *)(void *)rank};
    wk_graph *transitions = NULL;
    if (job.flags & WK_WEIGHTED)
        st = make_transitions(graph, &transitions);
    if (st == WK_OK && graph->info.vertices)
        st = rank_vertices(transitions ? transitions : graph, sources, source_count, &job);
    wk_graph_close(transitions);
    if (st == WK_OK && iterations)
        *iterations = job.rounds;
    return st;
}
