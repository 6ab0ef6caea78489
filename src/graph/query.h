/* A query of a graph, in the runner's terms. */
#ifndef WKI_GRAPH_QUERY_H
#define WKI_GRAPH_QUERY_H

#include "core/placement/choice.h"
#include "graph/graph.h"
#include "graph/job.h"

WKI_BEGIN_C

typedef struct {
    const char *name;      /* for wk_last_method */
    wki_graph_method *run; /* NULL where the processor has none */
} wki_graph_way;

typedef struct {
    const char *phase;
    wki_graph_way ways[WKI_BACKENDS];
    const char *cpu_only; /* as in wki_call */
    wki_cost cost;        /* without copies */
    bool needs_no_rows;   /* but their vertex_count */
    bool needs_weights, needs_entering;
    bool gains_from_entering; /* so much that listing them pays once the query comes again */
} wki_graph_query;

/* A variant of the GPU's depth-first search. */
struct wki_dfs_variant {
    const char *name, *idea;
    wki_graph_method *run[WKI_BACKENDS];
};

/* job holds the caller's arrays, the source and the flags. The graph has at least one vertex. */
wk_status wki_graph_run(wk_graph *graph, const wki_graph_query *query, wki_graph_job *job);

/* The same with the caller's sources, which it checks. There may be none. */
wk_status wki_graph_run_from(wk_graph *graph, const wki_graph_query *query, const uint32_t *sources,
                             size_t source_count, wki_graph_job *job);

/* That of a breadth-first search. */
wki_cost wki_graph_search_cost(const wk_graph *graph);

/* Whether the graph is like one of evenly drawn edges: undirected, with even and moderate degrees,
 * and hardly a short cycle in a sample. False unless its rows are on the host. */
bool wki_graph_looks_random(const wk_graph *graph);

/* Refuses a NULL graph and unknown flags. */
wk_status wki_graph_check_query(const wk_graph *graph, unsigned flags, unsigned known_flags);
wk_status wki_graph_check_source(const wk_graph *graph, uint32_t source);
wk_status wki_graph_check_not_negative(const wk_graph *graph, const char *who_needs);
wk_status wki_graph_check_given(const wk_graph *graph, const void *array, const char *name);

WKI_END_C

#endif
