#include "bench/calibration/workloads.h"

#include "bench/bench.h"
#include "core/types.h"

#include <math.h>
#include <string.h>

enum { MOST_NAMED = 1 << 23, MOST_VERTICES = 1 << 20, MOST_CELLS = 1 << 22, MOST_WEIGHT = 255 };

/* The subjects' estimates weigh their calls against these. */
const wki_workload_plan wki_timed_workloads[WKI_WORK_END] = {
    [WKI_WORK_SORT_8] = {WKI_DO_SORT, WK_U8, .input = "uniform"},
    [WKI_WORK_SORT_16] = {WKI_DO_SORT, WK_U16, .input = "uniform"},
    [WKI_WORK_SORT_32] = {WKI_DO_SORT, WK_U32, .input = "uniform"},
    [WKI_WORK_SORT_64] = {WKI_DO_SORT, WK_U64, .input = "uniform"},
    [WKI_WORK_SORT_F32] = {WKI_DO_SORT, WK_F32, .input = "normal"},
    [WKI_WORK_SORT_F64] = {WKI_DO_SORT, WK_F64, .input = "normal"},
    [WKI_WORK_SORT_CLOSE] = {WKI_DO_SORT, WK_U32, .input = "below-1000"},
    [WKI_WORK_ARGSORT_8] = {WKI_DO_ARGSORT, WK_U8, .input = "uniform"},
    [WKI_WORK_ARGSORT_32] = {WKI_DO_ARGSORT, WK_U32, .input = "uniform"},
    [WKI_WORK_ARGSORT_64] = {WKI_DO_ARGSORT, WK_U64, .input = "uniform"},
    [WKI_WORK_ARGSORT_F32] = {WKI_DO_ARGSORT, WK_F32, .input = "normal"},
    [WKI_WORK_ARGSORT_F64] = {WKI_DO_ARGSORT, WK_F64, .input = "normal"},
    [WKI_WORK_PAIRS_32] = {WKI_DO_PAIRS, WK_U32, .input = "uniform", 4},
    [WKI_WORK_PAIRS_64] = {WKI_DO_PAIRS, WK_U64, .input = "uniform", 8},
    [WKI_WORK_RECORDS] = {WKI_DO_RECORDS, WK_U32, .input = "uniform", 16},
    [WKI_WORK_SEGMENTS] = {WKI_DO_SEGMENTS, WK_U32, .input = "uniform", 100},
    [WKI_WORK_ODD_EVEN] = {WKI_DO_SORT, WK_U32, .input = "uniform", 0, "odd-even", 1 << 17},
    [WKI_WORK_INSERTION] = {WKI_DO_SORT, WK_U32, .input = "uniform", 0, "insertion", 1 << 17},
    [WKI_WORK_QUICKSORT] = {WKI_DO_SORT, WK_U32, .input = "uniform", 0, "quick", MOST_NAMED},
    [WKI_WORK_MERGESORT] = {WKI_DO_SORT, WK_U32, .input = "uniform", 0, "merge", MOST_NAMED},
    [WKI_WORK_COUNTING_ATOMIC] = {WKI_DO_SORT, WK_U32, .input = "below-1000", 0, "counting-atomic",
                                  MOST_NAMED},
    [WKI_WORK_COUNTING] = {WKI_DO_SORT, WK_U32, .input = "below-1000", 0, "counting", MOST_NAMED},
    [WKI_WORK_THRUST] = {WKI_DO_SORT, WK_U32, .input = "uniform", 0, "thrust", MOST_NAMED},
    [WKI_WORK_RANK_MERGE] = {WKI_DO_MERGE, WK_U32, .input = "uniform", 0, "rank", MOST_NAMED},
    [WKI_WORK_PATH_MERGE] = {WKI_DO_MERGE, WK_U32, .input = "uniform"},
    [WKI_WORK_SUM] = {WKI_DO_SUM, WK_F32, .input = "uniform"},
    [WKI_WORK_DOT] = {WKI_DO_DOT, WK_F32, .input = "uniform"},
    [WKI_WORK_ADD] = {WKI_DO_ADD, WK_F32, .input = "uniform"},
    [WKI_WORK_SCAN_U32] = {WKI_DO_SCAN, WK_U32, .input = "uniform"},
    [WKI_WORK_SCAN_F32] = {WKI_DO_SCAN, WK_F32, .input = "uniform"},
    [WKI_WORK_HISTOGRAM] = {WKI_DO_HISTOGRAM, WK_F32, .input = "uniform", 256},
    [WKI_WORK_GRID_F32] = {WKI_DO_INTEGRAL, WK_F32, .input = "a^2+1", 1},
    [WKI_WORK_GRID_F64] = {WKI_DO_INTEGRAL, WK_F64, .input = "a^2+1", 1},
    [WKI_WORK_GRID_CALLS] = {WKI_DO_INTEGRAL, WK_F64, .input = "sin(a)", 1},
    [WKI_WORK_CLOUD] = {WKI_DO_INTEGRAL, WK_F64, .input = "exp(-a*b*c*d)", 4},
    [WKI_WORK_BFS] = {WKI_DO_BFS, WK_U32, .input = "uniform", 8, NULL, MOST_VERTICES},
    [WKI_WORK_MESH_BFS] = {WKI_DO_BFS, WK_U32, .input = "grid", 0, NULL, MOST_VERTICES},
    [WKI_WORK_SHORTEST_PATHS] = {WKI_DO_SHORTEST_PATHS, WK_U64, .input = "uniform", 8, NULL,
                                 MOST_VERTICES},
    [WKI_WORK_MESH_PATHS] = {WKI_DO_SHORTEST_PATHS, WK_U64, .input = "grid", 0, NULL,
                             MOST_VERTICES},
    [WKI_WORK_COMPONENTS] = {WKI_DO_COMPONENTS, WK_U32, .input = "uniform", 8, NULL, MOST_VERTICES},
    [WKI_WORK_TREE_DFS] = {WKI_DO_DFS, WK_U32, .input = "tree", 0, NULL, MOST_VERTICES},
    [WKI_WORK_RANDOM_DFS] = {WKI_DO_DFS, WK_U32, .input = "uniform", 8, NULL, MOST_VERTICES},
    [WKI_WORK_FLOW_START] = {WKI_DO_WHOLE_FLOW, WK_F32, .input = "square", 0, NULL, MOST_CELLS},
    [WKI_WORK_FLOW_STEPS] = {WKI_DO_FLOW_STEPS, WK_F32, .input = "square", WKI_TIMED_FLOW_STEPS,
                             NULL, MOST_CELLS},
    [WKI_COPY_IN] = {WKI_DO_COPY_IN, WK_U32, .input = "uniform"},
    [WKI_COPY_OUT] = {WKI_DO_COPY_OUT, WK_U32, .input = "uniform"},
    [WKI_COPY_BOTH] = {WKI_DO_COPY_BOTH, WK_U32, .input = "uniform"},
};

static bool has_source(const wki_workload_plan *plan)
{
    return plan->kind <= WKI_DO_COPY_BOTH;
}

static size_t input_bytes(const wki_workload_plan *plan)
{
    return plan->kind == WKI_DO_RECORDS ? plan->detail : wki_type_bytes(plan->type);
}

size_t wki_workload_item_bytes(const wki_workload_plan *plan)
{
    if (plan->kind == WKI_DO_INTEGRAL)
        return 0;
    size_t other = plan->kind == WKI_DO_ARGSORT ? sizeof(int64_t)
                   : plan->kind == WKI_DO_PAIRS ? plan->detail
                                                : 0;
    return wki_max(input_bytes(plan), other);
}

bool wki_workload_has_arrays(const wki_workload_plan *plan)
{
    return plan->kind != WKI_DO_INTEGRAL && plan->kind < WKI_DO_FLOW_STEPS;
}

wk_status wki_workload_generate(wk_context *helper, const wki_workload_plan *plan, size_t size,
                                void *source)
{
    if (!has_source(plan))
        return WK_OK;
    size_t bytes = wki_type_bytes(plan->type);
    wk_status st =
        wk_generate(helper, plan->type, plan->input, 1, source, size * input_bytes(plan) / bytes);
    if (st != WK_OK || plan->kind != WKI_DO_MERGE)
        return st;
    st = wk_sort(helper, plan->type, source, size / 2, 0);
    char *second = (char *)source + size / 2 * bytes;
    return st == WK_OK ? wk_sort(helper, plan->type, second, size - size / 2, 0) : st;
}

/* ---- Handles ---- */

static wk_status open_integral(wki_workload *job)
{
    const wki_workload_plan *plan = job->plan;
    wk_status st = wk_integral_open(job->ctx, &job->integral);
    for (size_t i = 0; i < plan->detail && st == WK_OK; i++)
        st = wk_integral_over(job->integral, (char[]){(char)('a' + i), '\0'}, 0, 2);
    if (st == WK_OK)
        st = wk_integral_set_formula(job->integral, plan->input);
    if (st == WK_OK)
        st =
            wk_integral_set_rule(job->integral, plan->detail > 1 ? WK_RULE_QMC : WK_RULE_TRAPEZOID);
    return st == WK_OK ? wk_integral_set_precision(job->integral, plan->type) : st;
}

/* It has at most size vertices. */
static wk_status make_graph(wki_workload *job)
{
    const wki_workload_plan *plan = job->plan;
    size_t size = job->size;
    size_t side = (size_t)sqrt((double)size);
    uint32_t weight = plan->kind == WKI_DO_SHORTEST_PATHS ? MOST_WEIGHT : 0;
    if (strcmp(plan->input, "tree") == 0)
        return wk_graph_tree(job->ctx, size, weight, 1, WK_UNDIRECTED, &job->graph);
    if (strcmp(plan->input, "grid") == 0)
        return wk_graph_grid(job->ctx, side, side, weight, 1, WK_UNDIRECTED, &job->graph);
    if (strcmp(plan->input, "kronecker") == 0)
        return wk_graph_kronecker(job->ctx, (unsigned)log2((double)size), plan->detail, weight, 1,
                                  WK_UNDIRECTED, &job->graph);
    return wk_graph_uniform(job->ctx, size, size * plan->detail, weight, 1, WK_UNDIRECTED,
                            &job->graph);
}

/* Many of a Kronecker graph's vertices have no edge, or hardly lead anywhere. */
static wk_status find_start(wki_workload *job)
{
    job->start = 0;
    if (strcmp(job->plan->input, "kronecker") != 0)
        return WK_OK;
    const uint64_t *offsets = NULL;
    wk_status st = wk_graph_csr(job->graph, &offsets, NULL, NULL);
    size_t degree = wk_graph_describe(job->graph)->max_degree;
    while (st == WK_OK && offsets[job->start + 1] - offsets[job->start] < degree)
        job->start++;
    return st;
}

/* A channel of at most size cells. Close the solver after a failure too. */
static wk_status start_flow(const wki_workload *job, wk_flow **flow)
{
    const wki_workload_plan *plan = job->plan;
    bool cube = strcmp(plan->input, "cube") == 0;
    size_t side = (size_t)(cube ? cbrt((double)job->size) : sqrt((double)job->size));
    size_t depth = cube ? side : 1;
    wk_status st = wk_flow_open(job->ctx, job->size / side / depth, side, depth, flow);
    if (st == WK_OK)
        st = wk_flow_set_precision(*flow, plan->type == WK_F64 ? WK_FLOW_F64 : WK_FLOW_F32);
    for (wk_flow_face face = WK_FLOW_Y_LOW; face <= WK_FLOW_Y_HIGH && st == WK_OK; face++)
        st = wk_flow_set_wall(*flow, face, NULL);
    if (st == WK_OK)
        st = wk_flow_plan(*flow, plan->detail);
    return st == WK_OK ? wk_flow_start(*flow) : st;
}

static void close_sized(wki_workload *job)
{
    wk_graph_close(job->graph);
    wk_flow_close(job->flow);
    job->graph = NULL;
    job->flow = NULL;
}

wk_status wki_workload_resize(wki_workload *job, size_t size)
{
    wki_workload_kind kind = job->plan->kind;
    close_sized(job);
    job->size = size;
    if (kind == WKI_DO_INTEGRAL) {
        wk_status st = job->integral ? WK_OK : open_integral(job);
        return st == WK_OK ? wk_integral_set_count(job->integral, size) : st;
    }
    if (kind >= WKI_DO_BFS && kind <= WKI_DO_DFS) {
        wk_status st = make_graph(job);
        return st == WK_OK ? find_start(job) : st;
    }
    return kind == WKI_DO_FLOW_STEPS ? start_flow(job, &job->flow) : WK_OK;
}

void wki_workload_close(wki_workload *job)
{
    close_sized(job);
    wk_integral_close(job->integral);
    job->integral = NULL;
}

/* ---- Arrays ---- */

static wk_status copy_source(const wki_workload *job, const wki_workload_arrays *arrays, int index)
{
    size_t bytes = job->size * input_bytes(job->plan);
    if (arrays->kind == WK_DEVICE)
        return wk_copy(job->ctx, arrays->data[index], job->source, bytes);
    wki_bench_copy(job->helper, arrays->data[index], job->source, bytes);
    return WK_OK;
}

static wk_status write_offsets(const wki_workload *job, void *to)
{
    size_t count = wki_divide_up(job->size, job->plan->detail) + 1;
    size_t *offsets = NULL;
    wk_status st = wk_alloc(job->ctx, WK_HOST, count * sizeof *offsets, (void **)&offsets);
    for (size_t i = 0; st == WK_OK && i < count; i++)
        offsets[i] = wki_min(i * job->plan->detail, job->size);
    if (st == WK_OK)
        st = wk_copy(job->ctx, to, offsets, count * sizeof *offsets);
    wk_free(job->ctx, offsets);
    return st;
}

static bool works_in_place(const wki_workload_plan *plan)
{
    return plan->kind <= WKI_DO_SEGMENTS || plan->kind == WKI_DO_COPY_BOTH;
}

wk_status wki_workload_load(const wki_workload *job, const wki_workload_arrays *arrays)
{
    wki_workload_kind kind = job->plan->kind;
    if (kind == WKI_DO_SEGMENTS)
        return write_offsets(job, arrays->data[1]);
    if (!has_source(job->plan) || works_in_place(job->plan))
        return WK_OK;
    wk_status st = copy_source(job, arrays, 0);
    bool has_two = kind == WKI_DO_DOT || kind == WKI_DO_ADD;
    return st == WK_OK && has_two ? copy_source(job, arrays, 1) : st;
}

/* ---- Runs ---- */

static wk_status run_whole_flow(const wki_workload *job, void *density)
{
    wk_flow *flow = NULL;
    wk_status st = start_flow(job, &flow);
    if (st == WK_OK && job->plan->detail)
        st = wk_flow_run(flow, job->plan->detail, NULL);
    if (st == WK_OK)
        st = wk_flow_read(flow, WK_FLOW_DENSITY, NULL, job->plan->type, density);
    wk_flow_close(flow);
    return st;
}

static wk_status run(const wki_workload *job, void *a, void *b, void *c)
{
    const wki_workload_plan *plan = job->plan;
    wk_context *ctx = job->ctx;
    wk_type type = plan->type;
    size_t n = job->size;
    wk_number number;
    switch (plan->kind) {
    case WKI_DO_SORT:
        return plan->algorithm ? wk_sort_with(ctx, plan->algorithm, type, a, n, 0)
                               : wk_sort(ctx, type, a, n, 0);
    case WKI_DO_PAIRS:
        return wk_sort_pairs(ctx, type, a, b, plan->detail, n, 0);
    case WKI_DO_RECORDS:
        return wk_sort_records(ctx, a, n, plan->detail, &(wk_field){0, type, 0}, 1, 0);
    case WKI_DO_SEGMENTS:
        return wk_sort_segments(ctx, type, a, n, b, wki_divide_up(n, plan->detail), 0);
    case WKI_DO_ARGSORT:
        return wk_argsort(ctx, type, a, n, b, 0);
    case WKI_DO_MERGE:
        return wk_merge_with(ctx, plan->algorithm, type, a, n / 2,
                             (char *)a + n / 2 * wki_type_bytes(type), n - n / 2, b, 0);
    case WKI_DO_SUM:
        return wk_sum(ctx, type, a, n, &number, 0);
    case WKI_DO_DOT:
        return wk_dot(ctx, type, a, b, n, &number, 0);
    case WKI_DO_ADD:
        return wk_add(ctx, type, a, b, c, n);
    case WKI_DO_SCAN:
        return wk_scan(ctx, type, a, b, n, 0);
    case WKI_DO_HISTOGRAM:
        return wk_histogram(ctx, type, a, n, -1, 1, plan->detail, b);
    case WKI_DO_COPY_IN:
        return wk_copy(ctx, b, a, n * wki_type_bytes(type));
    case WKI_DO_COPY_OUT:
        return wk_copy(ctx, a, b, n * wki_type_bytes(type));
    case WKI_DO_COPY_BOTH: {
        wk_status st = wk_copy(ctx, b, a, n * wki_type_bytes(type));
        return st == WK_OK ? wk_copy(ctx, a, b, n * wki_type_bytes(type)) : st;
    }
    case WKI_DO_INTEGRAL:
        return wk_integrate(job->integral, &number.f64);
    case WKI_DO_BFS:
        return wk_graph_bfs(job->graph, job->start, a, NULL, 0);
    case WKI_DO_SHORTEST_PATHS:
        return wk_graph_shortest_paths(job->graph, job->start, a, NULL, 0);
    case WKI_DO_COMPONENTS:
        return wk_graph_components(job->graph, a, NULL, 0);
    case WKI_DO_DFS:
        return wk_graph_dfs(job->graph, job->start, a, NULL, NULL, NULL, NULL, 0);
    case WKI_DO_FLOW_STEPS:
        return wk_flow_run(job->flow, plan->detail, NULL);
    default:
        return run_whole_flow(job, a);
    }
}

wk_status wki_workload_time(wki_workload *job, const wki_workload_arrays *arrays, double *ns)
{
    wk_status st = works_in_place(job->plan) ? copy_source(job, arrays, 0) : WK_OK;
    double began = wki_now_ms();
    if (st == WK_OK)
        st = run(job, arrays->data[0], arrays->data[1], arrays->data[2]);
    if (st == WK_OK && arrays->kind == WK_DEVICE)
        st = wk_synchronize(job->ctx);
    *ns = 1e6 * (wki_now_ms() - began);
    /* A CPU learns the branches of a small search that is repeated, and takes a third of the time.
     */
    if (job->graph && strcmp(job->plan->input, "uniform") == 0)
        job->start = (uint32_t)((job->start + 1) % job->size);
    return st;
}
