/* Queries on a random undirected graph, against plain serial references. The graph stays the same
 * from run to run. Its copy to the GPU counts as a transfer, so there each run has a new handle. */
#include "bench/cases/cases.h"

#include "core/memory.h"
#include "warpkit/graph.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Variants from 0 up are those of depth-first search. */
enum { BFS = -1, SHORTEST_PATHS = -2, COMPONENTS = -3 };
enum { EDGES_A_VERTEX = 8, MOST_WEIGHT = 255, SOURCE = 0 };

typedef struct {
    wk_graph *made, *queried;
    const uint64_t *offsets;
    const uint32_t *targets;
    const uint8_t *weights;
    uint32_t *want; /* the result; not for shortest paths, which prove themselves */
} state;

static bool needs_forest(int variant)
{
    return variant >= 0 && strcmp(wk_graph_dfs_variant(variant, NULL), "tree") == 0;
}

/* ---- References ---- */

/* Marks what root reaches with its depth, or with root itself. */
static void spread(const state *s, uint32_t root, bool by_depth, uint32_t *queue)
{
    size_t end = 0;
    queue[end++] = root;
    s->want[root] = by_depth ? 0 : root;
    for (size_t at = 0; at < end; at++) {
        uint32_t v = queue[at];
        for (uint64_t e = s->offsets[v]; e < s->offsets[v + 1]; e++) {
            if (s->want[s->targets[e]] == UINT32_MAX) {
                s->want[s->targets[e]] = s->want[v] + by_depth;
                queue[end++] = s->targets[e];
            }
        }
    }
}

/* tried, at first all zero, is 1 more than the edges that an entered vertex has followed. */
static void list_preorder(const state *s, uint32_t *stack, uint32_t *tried)
{
    size_t depth = 0;
    size_t entered = 0;
    stack[depth++] = s->want[entered++] = SOURCE;
    tried[SOURCE] = 1;
    while (depth) {
        uint32_t v = stack[depth - 1];
        uint64_t e = s->offsets[v] + tried[v]++ - 1;
        if (e == s->offsets[v + 1]) {
            depth--;
        } else if (!tried[s->targets[e]]) {
            tried[s->targets[e]] = 1;
            stack[depth++] = s->want[entered++] = s->targets[e];
        }
    }
}

static wk_status work_out_answer(wk_trial *t, state *s)
{
    uint32_t *spare = NULL;
    wk_status st = wki_alloc_array(t->helper, t->size, sizeof *s->want, (void **)&s->want);
    if (st == WK_OK)
        st = wki_alloc_array(t->helper, 2 * t->size, sizeof *spare, (void **)&spare);
    if (st != WK_OK)
        return st;
    memset(s->want, 0xFF, t->size * sizeof *s->want);
    memset(spare, 0, 2 * t->size * sizeof *spare);
    if (t->variant >= 0)
        list_preorder(s, spare, spare + t->size);
    if (t->variant == BFS)
        spread(s, SOURCE, true, spare);
    for (uint32_t v = 0; t->variant == COMPONENTS && v < t->size; v++)
        if (s->want[v] == UINT32_MAX)
            spread(s, v, false, spare);
    free(spare);
    return WK_OK;
}

/* With weights above 0, only the true distances are each the least offer of the neighbours. */
static bool are_distances(const wk_trial *t, const state *s, const uint64_t *distance)
{
    size_t faults = 0;
#pragma omp parallel for num_threads(wki_helpers(t)) reduction(+ : faults)
    for (size_t v = 0; v < t->size; v++) {
        uint64_t least = v == SOURCE ? 0 : WK_NO_DISTANCE;
        for (uint64_t e = s->offsets[v]; e < s->offsets[v + 1]; e++)
            if (distance[s->targets[e]] != WK_NO_DISTANCE)
                least = wki_min(least, distance[s->targets[e]] + s->weights[e]);
        faults += distance[v] != least;
    }
    return faults == 0;
}

/* ---- The steps ---- */

static wk_status set_up(wk_trial *t)
{
    bool weighted = t->variant == SHORTEST_PATHS;
    wk_status st = wki_new_state(t, sizeof(state));
    state *s = t->state;
    if (st == WK_OK)
        st = wk_trial_add_array(t, t->size, weighted ? 8 : 4, WK_WRITTEN);
    if (st != WK_OK)
        return st;
    st = needs_forest(t->variant)
             ? wk_graph_tree(t->helper, t->size, 0, 1, WK_UNDIRECTED, &s->made)
             : wk_graph_uniform(t->helper, t->size, EDGES_A_VERTEX * t->size,
                                weighted ? MOST_WEIGHT : 0, 1, WK_UNDIRECTED, &s->made);
    const void *weights = NULL;
    if (st == WK_OK)
        st = wk_graph_csr(s->made, &s->offsets, &s->targets, &weights);
    if (st != WK_OK)
        return st;
    s->weights = weights;
    /* A search need not read every edge, so no traffic is certain. */
    t->traffic_bytes = 0;
    return weighted ? WK_OK : work_out_answer(t, s);
}

static wk_status open_handle(wk_trial *t)
{
    state *s = t->state;
    if (s->queried && t->mode != WK_BENCH_KERNEL)
        return WK_OK;
    wk_graph_close(s->queried);
    wk_status st = wk_graph_from_csr(t->context, t->size, s->offsets, s->targets, WK_U8, s->weights,
                                     WK_UNDIRECTED, &s->queried);
    if (st != WK_OK || t->variant < 0)
        return st;
    return wk_graph_set_dfs_variant(s->queried, wk_graph_dfs_variant(t->variant, NULL));
}

static wk_status load(wk_trial *t)
{
    return wk_graph_prepare(((state *)t->state)->queried, 0);
}

static wk_status query(wk_trial *t)
{
    wk_graph *graph = ((state *)t->state)->queried;
    switch (t->variant) {
    case BFS:
        return wk_graph_bfs(graph, SOURCE, t->arrays[0], NULL, 0);
    case SHORTEST_PATHS:
        return wk_graph_shortest_paths(graph, SOURCE, t->arrays[0], NULL, 0);
    case COMPONENTS:
        return wk_graph_components(graph, t->arrays[0], NULL, 0);
    default:
        return wk_graph_dfs(graph, SOURCE, t->arrays[0], NULL, NULL, NULL, NULL, 0);
    }
}

static int check(wk_trial *t)
{
    const state *s = t->state;
    return s->want ? memcmp(s->want, t->outputs[0], t->size * sizeof *s->want) == 0
                   : are_distances(t, s, t->outputs[0]);
}

static void tear_down(wk_trial *t)
{
    state *s = t->state;
    if (s) {
        wk_graph_close(s->queried);
        wk_graph_close(s->made);
        free(s->want);
    }
    free(s);
}

static void offer(wki_suite *suite, const char *group, const char *name, const char *idea,
                  int variant)
{
    static const size_t SIZES[] = {100, 1000, 10000, 100000, 1000000, 10000000};
    char about[256];
    snprintf(about, sizeof about, "%s; %s", idea,
             needs_forest(variant) ? "a random tree" : "a random graph of 8 edges a vertex");
    bool is_plain_dfs = variant >= 0 && !needs_forest(variant);
    if (is_plain_dfs)
        wki_share_cpu_work(suite, "dfs", WKI_ONE_CPU_METHOD);
    wki_offer(suite, group, name,
              (wk_case){.about = about,
                        .unit = "vertices",
                        .sizes = SIZES,
                        .size_count = WKI_COUNT_OF(SIZES) - suite->classic,
                        .max_size = WK_MAX_VERTICES,
                        .growth = 1.2,
                        .variant = variant,
                        .setup = set_up,
                        .fill = open_handle,
                        .serial = query,
                        .parallel = query,
                        .gpu = query,
                        .load = load,
                        .check = check,
                        .teardown = tear_down,
                        .group = is_plain_dfs ? "Depth-first searches" : NULL});
}

void wki_offer_graphs(wki_suite *suite)
{
    const char *idea = NULL;
    for (int i = 0; wk_graph_dfs_variant(i, &idea); i++)
        offer(suite, "graph/dfs", wk_graph_dfs_variant(i, NULL), idea, i);
    if (suite->classic)
        return;
    offer(suite, "graph", "bfs", "breadth-first search", BFS);
    offer(suite, "graph", "sssp", "shortest paths, with weights from 1 to 255", SHORTEST_PATHS);
    offer(suite, "graph", "components", "connected components", COMPONENTS);
}
