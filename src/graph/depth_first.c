/* The public calls that search depth first. */
#include "graph/cpu/methods.h"
#include "graph/cuda/methods.h"
#include "graph/query.h"

#include <stdio.h>

enum { SINGLE_THREAD, WARP, FORECAST, TREE };

static const char SERIAL[] = "each step of this search depends on the last";

static const wki_dfs_variant variants[] = {
    [SINGLE_THREAD] = {"single-thread",
                       "one GPU thread does what the CPU does",
                       {WKI_ON_CPU(NULL), WKI_ON_CUDA(wki_cuda_dfs_single_thread)}},
    [WARP] = {"warp",
              "32 lanes test a row's neighbours, or step back, at once",
              {WKI_ON_CPU(NULL), WKI_ON_CUDA(wki_cuda_dfs_warp)}},
    [FORECAST] = {"forecast",
                  "the other threads foresee the warp's path, 16 steps at a time",
                  {WKI_ON_CPU(NULL), WKI_ON_CUDA(wki_cuda_dfs_forecast)}},
    [TREE] = {"tree",
              "for forests: every thread ranks a stretch of the Euler tour",
              {WKI_ON_CPU(NULL), WKI_ON_CUDA(wki_cuda_dfs_tree)}},
};

const char *wk_graph_dfs_variant(int index, const char **idea)
{
    bool known = index >= 0 && (size_t)index < WKI_COUNT_OF(variants);
    if (idea)
        *idea = known ? variants[index].idea : NULL;
    return known ? variants[index].name : NULL;
}

wk_status wk_graph_set_dfs_variant(wk_graph *graph, const char *variant)
{
    if (!graph)
        return WK_BAD_ARGUMENT;
    if (!variant || strcmp(variant, "auto") == 0) {
        graph->dfs_variant = NULL;
        return WK_OK;
    }
    char names[128] = "auto";
    for (size_t i = 0; i < WKI_COUNT_OF(variants); i++) {
        if (strcmp(variant, variants[i].name) == 0) {
            graph->dfs_variant = &variants[i];
            return WK_OK;
        }
        snprintf(names + strlen(names), sizeof names - strlen(names), ", %s", variants[i].name);
    }
    return wki_fail(graph->ctx, WK_BAD_ARGUMENT, "there is no variant \"%.64s\": use one of %s",
                    variant, names);
}

static bool may_be_forest(const wk_graph *graph)
{
    const wk_graph_info *info = &graph->info;
    return !graph->is_no_forest && info->self_loops == 0 && info->edges < info->vertices;
}

/* Forecasts cost some hundred launches, and 152 bytes a vertex. On a mesh, which small degrees give
 * away, they mostly lead back to where the search has just been. */
static const wki_dfs_variant *fastest_serial(const wk_graph *graph, unsigned flags)
{
    size_t vertices = graph->info.vertices;
    bool gains = !(flags & WK_STACK_ORDER) && vertices >= 1 << 14 && vertices <= 1 << 25 &&
                 graph->info.max_degree > 16;
    return &variants[gains ? FORECAST : WARP];
}

/* Forecasts beat the CPU only on random graphs that its caches do not hold. On others they are up
 * to twenty times as slow. */
static bool forecasts_gain(wk_graph *graph, const wki_cost *cost)
{
    return wki_expected_ns(graph->ctx, cost, WKI_GPU) <
               wki_expected_ns(graph->ctx, cost, WKI_CPU) &&
           wki_graph_looks_random(graph);
}

static wk_status search(wk_graph *graph, const wki_dfs_variant *variant, wki_graph_job *job)
{
    bool is_tree = variant == &variants[TREE];
    wki_graph_query query = {
        .phase = "dfs",
        .ways = {WKI_ON_CPU({"explicit stack", wki_cpu_dfs}),
                 WKI_ON_CUDA({variant->name, variant->run[WKI_BACKEND_CUDA]})},
        .cost = wki_cost_of(is_tree ? WKI_WORK_TREE_DFS : WKI_WORK_RANDOM_DFS,
                            (double)graph->info.vertices),
    };
    if (graph->dfs_variant)
        query.cost.insisted = "a variant for the GPU was named";
    /* A graph that is only on the GPU is fetched sooner than a warp walks it. */
    else if (graph->ctx->policy == WKI_AUTO && !is_tree &&
             (variant != &variants[FORECAST] || !forecasts_gain(graph, &query.cost)))
        query.cpu_only = SERIAL;
    return wki_graph_run(graph, &query, job);
}

wk_status wk_graph_dfs(wk_graph *graph, uint32_t source, uint32_t *preorder, uint32_t *parent,
                       uint32_t *depth, uint32_t *postorder, size_t *reached, unsigned flags)
{
    wk_status st = wki_graph_check_query(graph, flags, WK_WHOLE_GRAPH | WK_STACK_ORDER);
    if (st != WK_OK)
        return st;
    const wki_graph_job asked = {.source = source,
                                 .flags = flags,
                                 .preorder = preorder,
                                 .postorder = postorder,
                                 .parent = parent,
                                 .depth = depth,
                                 .wants_count = reached != NULL};
    wki_graph_job job = asked;
    if (graph->info.vertices || !(flags & WK_WHOLE_GRAPH)) {
        const wki_dfs_variant *fastest =
            may_be_forest(graph) ? &variants[TREE] : fastest_serial(graph, flags);
        st = wki_graph_check_source(graph, source);
        if (st == WK_OK)
            st = search(graph, graph->dfs_variant ? graph->dfs_variant : fastest, &job);
    }
    if (st == WK_OK && job.declined) {
        graph->is_no_forest = true;
        if (graph->dfs_variant)
            return wki_fail(
                graph->ctx, WK_BAD_INPUT,
                "the variant \"tree\" needs a forest, but this graph has a cycle%s: use "
                "\"warp\" or \"auto\"",
                graph->info.directed ? ", or two edges into one vertex" : "");
        job = asked;
        st = search(graph, fastest_serial(graph, flags), &job);
    }
    if (st == WK_OK && reached)
        *reached = job.count;
    return st;
}

static wk_status run_on_cpu(wk_graph *graph, const char *phase, const char *method,
                            wki_graph_method *run, wki_graph_job *job)
{
    wki_graph_query query = {
        .phase = phase, .ways = {WKI_ON_CPU({method, run})}, .cpu_only = SERIAL};
    return graph->info.vertices ? wki_graph_run(graph, &query, job) : WK_OK;
}

static wk_status name_cycle(wk_context *ctx, const uint32_t *cycle, size_t length)
{
    enum { MOST_NAMED = 12 };
    uint32_t named[MOST_NAMED] = {0};
    size_t count = wki_min(length, MOST_NAMED);
    wk_status st = wk_copy(ctx, named, cycle, count * sizeof *named);
    if (st != WK_OK)
        return st;
    char text[MOST_NAMED * 16] = "";
    for (size_t i = 0; i < count; i++)
        snprintf(text + strlen(text), sizeof text - strlen(text), "%u -> ", named[i]);
    return wki_fail(ctx, WK_BAD_INPUT,
                    "there is no topological order, because of a cycle of length %zu: %s%s%u",
                    length, text, count < length ? "... -> " : "", named[0]);
}

wk_status wk_graph_topological_order(wk_graph *graph, uint32_t *order, size_t *cycle_length,
                                     unsigned flags)
{
    if (cycle_length)
        *cycle_length = 0;
    wk_status st = wki_graph_check_query(graph, flags, 0);
    if (st == WK_OK)
        st = wki_graph_check_given(graph, order, "order");
    if (st != WK_OK)
        return st;
    if (!graph->info.directed)
        return wki_fail(
            graph->ctx, WK_BAD_ARGUMENT,
            "only a directed graph has a topological order, and this one is undirected");
    wki_graph_job job = {.label = order};
    st = run_on_cpu(graph, "toposort", "reverse postorder", wki_cpu_topological_order, &job);
    if (st != WK_OK || job.count == 0)
        return st;
    if (cycle_length)
        *cycle_length = job.count;
    return name_cycle(graph->ctx, order, job.count);
}

wk_status wk_graph_strong_components(wk_graph *graph, uint32_t *label, size_t *count,
                                     unsigned flags)
{
    if (!graph || !graph->info.directed)
        return wk_graph_components(graph, label, count, flags);
    wk_status st = wki_graph_check_query(graph, flags, 0);
    if (st == WK_OK)
        st = wki_graph_check_given(graph, label, "label");
    wki_graph_job job = {.label = label};
    if (st == WK_OK)
        st = run_on_cpu(graph, "components", "Tarjan", wki_cpu_strong_components, &job);
    if (st == WK_OK && count)
        *count = job.count;
    return st;
}
