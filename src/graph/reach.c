/* The public calls for breadth-first search, shortest paths and components. How their times go with
 * a graph's shape is rounded from the figures in docs/graphs.md. */
#include "core/float_mode.h"
#include "graph/cpu/methods.h"
#include "graph/cuda/methods.h"
#include "graph/query.h"

#include <math.h>

/* Of the graphs that the cost model has timed. */
enum { FEW_LEVELS = 16, RANDOM_DEGREE = 16, GRID_DEGREE = 4 };

/* Until a search has shown it, the number of levels is guessed from the greatest degree: a path's,
 * a road map's, or a small world's. */
static double expected_levels(const wk_graph *graph)
{
    double vertices = (double)graph->info.vertices;
    if (graph->levels)
        return (double)graph->levels;
    if (graph->info.max_degree <= (graph->info.directed ? 1 : 2))
        return vertices;
    return graph->info.max_degree <= 16 ? 2 * sqrt(vertices) : FEW_LEVELS;
}

/* How many times the work of a graph of that degree, if a vertex counts as 1 and an entry as given.
 */
static double weight_of(const wk_graph *graph, double entry, double timed_entry,
                        double timed_degree)
{
    double degree = (double)graph->entry_count / (double)wki_max(graph->info.vertices, 1);
    return (1 + entry * degree) / (1 + timed_entry * timed_degree);
}

typedef struct {
    wki_work_kind small_world, mesh;
    double gpu_level_ns;
    double entry[2]; /* by wki_processor, as for weight_of */
} search_kind;

/* The model has random graphs, of few levels, and square grids, whose levels are twice the root of
 * their vertices. Narrow levels leave the CPU one thread. one_way is an entry's weight for a search
 * that cannot turn round, or NULL. */
static wki_cost cost_of_search(const wk_graph *graph, const search_kind *kind,
                               const double *one_way)
{
    double vertices = (double)graph->info.vertices;
    double levels = expected_levels(graph);
    double grid_levels = 2 * sqrt(vertices);
    bool is_mesh = levels > FEW_LEVELS && levels > grid_levels / 4;
    wki_cost cost = wki_cost_of(is_mesh ? kind->mesh : kind->small_world, vertices);
    for (wki_processor processor = WKI_CPU; processor <= WKI_GPU; processor++)
        cost.weight[processor] =
            weight_of(graph, one_way && !is_mesh ? one_way[processor] : kind->entry[processor],
                      kind->entry[processor], is_mesh ? GRID_DEGREE : RANDOM_DEGREE);
    if (is_mesh && levels < grid_levels)
        cost.weight[WKI_GPU] *= pow(levels / grid_levels, 2);
    cost.extra_gpu_ns = fmax(levels - (is_mesh ? grid_levels : FEW_LEVELS), 0) * kind->gpu_level_ns;
    cost.serial = !is_mesh && levels > FEW_LEVELS && vertices / levels < 4096;
    return cost;
}

wki_cost wki_graph_search_cost(const wk_graph *graph)
{
    static const search_kind BFS = {WKI_WORK_BFS, WKI_WORK_MESH_BFS, 1.5e3, {0.017, 0.05}};
    bool one_way = graph->info.directed && !graph->entering[WKI_CPU].offsets;
    return cost_of_search(graph, &BFS, one_way ? (double[]){0.33, 1} : NULL);
}

static wk_status check_search(const wk_graph *graph, size_t source_count, const void *result,
                              const char *name)
{
    if (source_count == 0)
        return wki_fail(graph->ctx, WK_BAD_ARGUMENT, "a search needs at least one source");
    return wki_graph_check_given(graph, result, name);
}

/* What a bounded search reaches is not known beforehand, and is mostly little. */
static const char *why_near_search_stays(const wk_graph *graph, bool bounded)
{
    return bounded && graph->ctx->policy == WKI_AUTO && !graph->rows[WKI_GPU].offsets
               ? "a search within a radius seldom repays copying the graph"
               : NULL;
}

static wk_status search_by_levels(wk_graph *graph, const uint32_t *sources, size_t source_count,
                                  wki_graph_job *job)
{
    bool bounded = job->limit < graph->info.vertices;
    wki_graph_query query = {
        .phase = "bfs",
        .ways = {WKI_ON_CPU(
                     {"direction-optimising", job->depth ? wki_cpu_bfs : wki_cpu_count_hops}),
                 WKI_ON_CUDA(
                     {"direction-optimising", job->depth ? wki_cuda_bfs : wki_cuda_count_hops})},
        .cpu_only = why_near_search_stays(graph, bounded),
        .cost = wki_graph_search_cost(graph),
        .gains_from_entering = !bounded && expected_levels(graph) < 256,
    };
    job->limit = wki_min(job->limit, WK_MAX_VERTICES);
    wk_status st = wki_graph_run_from(graph, &query, sources, source_count, job);
    if (!bounded && source_count == 1)
        graph->levels = wki_max(graph->levels, job->rounds);
    return st;
}

wk_status wk_graph_bfs_from(wk_graph *graph, const uint32_t *sources, size_t source_count,
                            uint32_t max_depth, uint32_t *depth, uint32_t *parent, unsigned flags)
{
    wk_status st = wki_graph_check_query(graph, flags, 0);
    if (st == WK_OK)
        st = check_search(graph, source_count, depth, "depth");
    wki_graph_job job = {.limit = max_depth, .depth = depth, .parent = parent};
    return st == WK_OK ? search_by_levels(graph, sources, source_count, &job) : st;
}

wk_status wk_graph_bfs(wk_graph *graph, uint32_t source, uint32_t *depth, uint32_t *parent,
                       unsigned flags)
{
    return wk_graph_bfs_from(graph, &source, 1, WK_NO_DEPTH, depth, parent, flags);
}

static uint64_t limit_of(double radius, bool real)
{
    if (real)
        return wki_bits_of_double(radius + 0.0);
    return radius < 0x1p64 ? (uint64_t)radius : wki_too_far(false);
}

wk_status wk_graph_shortest_paths_from(wk_graph *graph, const uint32_t *sources,
                                       size_t source_count, double radius, void *distance,
                                       uint32_t *parent, unsigned flags)
{
    WKI_KEEP_SUBNORMALS;
    wk_status st = wki_graph_check_query(graph, flags, WK_REAL_DISTANCES);
    if (st == WK_OK)
        st = check_search(graph, source_count, distance, "distance");
    if (st == WK_OK)
        st = wki_graph_check_not_negative(graph, "shortest paths need");
    if (st != WK_OK)
        return st;
    if (!(radius >= 0))
        return wki_fail(graph->ctx, WK_BAD_ARGUMENT, "radius is %g, and must be at least 0",
                        radius);
    bool real = graph->info.distance_type == WK_F64;
    wki_graph_job job = {
        .flags = flags, .limit = limit_of(radius, real), .distance = distance, .parent = parent};
    if (!graph->info.weighted)
        return search_by_levels(graph, sources, source_count, &job);
    static const search_kind PATHS = {
        WKI_WORK_SHORTEST_PATHS, WKI_WORK_MESH_PATHS, 20e3, {0.08, 0.03}};
    wki_graph_query query = {
        .phase = "sssp",
        .ways = {WKI_ON_CPU({"nearest first", wki_cpu_shortest_paths}),
                 WKI_ON_CUDA({"nearest first", wki_cuda_shortest_paths})},
        .cpu_only = why_near_search_stays(graph, job.limit < wki_too_far(real)),
        .cost = cost_of_search(graph, &PATHS, NULL),
        .needs_weights = true,
    };
    st = wki_graph_run_from(graph, &query, sources, source_count, &job);
    if (st == WK_OK && job.overflowed)
        return wki_fail(graph->ctx, WK_BAD_INPUT, "a distance overflows: it is above %s",
                        real ? "the largest double" : "2^64 - 3");
    return st;
}

wk_status wk_graph_shortest_paths(wk_graph *graph, uint32_t source, void *distance,
                                  uint32_t *parent, unsigned flags)
{
    return wk_graph_shortest_paths_from(graph, &source, 1, INFINITY, distance, parent, flags);
}

wk_status wk_graph_nearest_sources(wk_graph *graph, const uint32_t *sources, size_t source_count,
                                   const uint32_t *parent, uint32_t *nearest, unsigned flags)
{
    wk_status st = wki_graph_check_query(graph, flags, 0);
    if (st == WK_OK)
        st = check_search(graph, source_count, nearest, "nearest");
    if (st == WK_OK)
        st = wki_graph_check_given(graph, parent, "parent");
    wki_graph_query query = {.phase = "nearest",
                             .ways = {WKI_ON_CPU({"following parents", wki_cpu_nearest_sources})},
                             .cpu_only = "each step along parents depends on the last",
                             .needs_no_rows = true};
    wki_graph_job job = {.given_parent = parent, .label = nearest};
    if (st == WK_OK)
        st = wki_graph_run_from(graph, &query, sources, source_count, &job);
    if (st == WK_OK && job.overflowed)
        return wki_fail(graph->ctx, WK_BAD_INPUT, "parent has a cycle, or a vertex out of range");
    return st;
}

wk_status wk_graph_components(wk_graph *graph, uint32_t *label, size_t *count, unsigned flags)
{
    wk_status st = wki_graph_check_query(graph, flags, 0);
    if (st == WK_OK)
        st = wki_graph_check_given(graph, label, "label");
    if (st != WK_OK)
        return st;
    wki_graph_query query = {
        .phase = "components",
        .ways = {WKI_ON_CPU({"union-find", wki_cpu_components}),
                 WKI_ON_CUDA({"union-find", wki_cuda_components})},
        .cost = wki_cost_of(WKI_WORK_COMPONENTS, (double)graph->info.vertices),
    };
    query.cost.weight[WKI_CPU] = query.cost.weight[WKI_GPU] =
        weight_of(graph, graph->info.directed ? 0.05 : 0.002, 0.002, RANDOM_DEGREE);
    wki_graph_job job = {.label = label, .wants_count = count != NULL};
    if (graph->info.vertices)
        st = wki_graph_run(graph, &query, &job);
    if (st == WK_OK && count)
        *count = job.count;
    return st;
}
