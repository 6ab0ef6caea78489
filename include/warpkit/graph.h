/* Graphs: depth-first and breadth-first search, shortest paths, components and PageRank.
 *
 * Vertices are numbered from 0. Every result follows a rule stated here, so it has the same bytes
 * on every back end, with any number of threads, in every run. Nothing recurses.
 *
 * A graph belongs to its context, which keeps its error messages and must be closed after it. It
 * never changes. The first query on the GPU copies it there, and it stays for later ones.
 *
 * A query's arrays hold one element for each vertex, may be any kind of memory, and must not
 * overlap. Those that a call marks as optional may be NULL. Counts are written to host memory and
 * are optional too. Calls take flags so that they can grow; where none is named, give 0.
 *
 * The progress callback can stop a query, whose arrays are then undefined; see docs/graphs.md. */
#ifndef WARPKIT_GRAPH_H
#define WARPKIT_GRAPH_H

#include "core.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Edges are counted in 64 bits, and limited only by memory. */
#define WK_MAX_VERTICES ((size_t)INT32_MAX)

#define WK_NO_VERTEX UINT32_MAX   /* the parent of a source, or of a vertex that is not reached */
#define WK_NO_DEPTH UINT32_MAX    /* not reached */
#define WK_NO_DISTANCE UINT64_MAX /* not reached; among real distances, that is INFINITY */

enum {
    WK_UNDIRECTED = 0x80000,       /* making a graph: every edge goes both ways */
    WK_WHOLE_GRAPH = 0x2000,       /* wk_graph_dfs */
    WK_STACK_ORDER = 0x4000,       /* wk_graph_dfs */
    WK_REAL_DISTANCES = 0x4000000, /* wk_graph_shortest_paths and its _from */
    WK_WEIGHTED = 0x8000000        /* wk_graph_pagerank */
};

typedef struct wk_graph wk_graph;

/* ---- Making a graph ----
 * *graph is NULL after a failure. weights is NULL for a graph without any, and weight_type is then
 * ignored. Weights may be negative, but NaN and infinities are WK_BAD_INPUT. */

/* Copies the edges from[i] -> to[i], which may come in any order. Duplicates merge to their least
 * weight, and a self loop counts once. A vertex not below vertex_count is WK_BAD_INPUT. */
WK_API wk_status wk_graph_from_edges(wk_context *context, size_t vertex_count, const uint32_t *from,
                                     const uint32_t *to, wk_type weight_type, const void *weights,
                                     size_t edge_count, unsigned flags, wk_graph **graph);

/* Borrows compressed sparse rows, which must stay unchanged until the graph is closed. Vertex v has
 * edges to targets[offsets[v]] ... targets[offsets[v + 1] - 1], strictly ascending, and offsets[0]
 * is 0. With WK_UNDIRECTED each edge must stand in the rows of both its ends, with one weight. The
 * rows are checked, and a fault is WK_BAD_INPUT. Either all the arrays are device memory or none
 * is. */
WK_API wk_status wk_graph_from_csr(wk_context *context, size_t vertex_count,
                                   const uint64_t *offsets, const uint32_t *targets,
                                   wk_type weight_type, const void *weights, unsigned flags,
                                   wk_graph **graph);

/* Generators. The same arguments give the same graph everywhere. Weights are drawn evenly from 1 to
 * max_weight; 0 gives a graph without weights. Edges that are drawn twice merge. */

/* Graph500's: 2^scale vertices in shuffled order, and edge_factor times as many edges drawn. */
WK_API wk_status wk_graph_kronecker(wk_context *context, unsigned scale, size_t edge_factor,
                                    uint32_t max_weight, uint64_t seed, unsigned flags,
                                    wk_graph **graph);

/* Both ends of every edge are drawn evenly. */
WK_API wk_status wk_graph_uniform(wk_context *context, size_t vertex_count, size_t edge_count,
                                  uint32_t max_weight, uint64_t seed, unsigned flags,
                                  wk_graph **graph);

/* Vertex y width + x has edges to those at x + 1 and y + 1. A height of 1 gives a path. */
WK_API wk_status wk_graph_grid(wk_context *context, size_t width, size_t height,
                               uint32_t max_weight, uint64_t seed, unsigned flags,
                               wk_graph **graph);

/* Each new vertex hangs from one drawn evenly among the earlier ones. Edges lead away from the
 * root, which is vertex 0; the other numbers are shuffled. */
WK_API wk_status wk_graph_tree(wk_context *context, size_t vertex_count, uint32_t max_weight,
                               uint64_t seed, unsigned flags, wk_graph **graph);

WK_API void wk_graph_close(wk_graph *graph); /* takes NULL */

/* ---- Looking at a graph ---- */

/* The library owns this record and may add fields at its end. */
typedef struct wk_graph_info {
    size_t vertices;
    size_t edges; /* after merging; an undirected edge counts once */
    size_t self_loops;
    size_t max_degree; /* the most edges that leave one vertex */
    int directed;
    int weighted;
    wk_type weight_type;   /* as stored: copied integers take the narrowest type that holds them */
    wk_type distance_type; /* WK_F64 if the weights are floats, or else WK_U64 */
    /* The first edge, in the order of the rows, whose weight is negative; else WK_NO_VERTEX. */
    uint32_t negative_from, negative_to;
} wk_graph_info;

/* Valid until the graph is closed. NULL for NULL. */
WK_API const wk_graph_info *wk_graph_describe(const wk_graph *graph);

/* The graph's rows in host memory, in the form that wk_graph_from_csr takes, valid until it is
 * closed. Each of the three is optional. */
WK_API wk_status wk_graph_csr(wk_graph *graph, const uint64_t **offsets, const uint32_t **targets,
                              const void **weights);

/* Does now what pays only over many queries, and is otherwise done once they have come: listing the
 * edges that enter each vertex of a directed graph, and copying the graph to the GPU (for an "auto"
 * context, if there is one and the graph is large enough to gain). No result depends on it. */
WK_API wk_status wk_graph_prepare(wk_graph *graph, unsigned flags);

/* ---- Depth-first search ---- */

/* Searches as the recursive method does, taking neighbours in ascending order. preorder lists the
 * vertices as they are entered and postorder as they are left; both are filled up with WK_NO_VERTEX
 * after the *reached first. parent and depth are by vertex. All four arrays are optional.
 *
 * WK_WHOLE_GRAPH: after source, starts again at each vertex not yet reached, in ascending order, at
 * depth 0. An empty graph then takes any source.
 * WK_STACK_ORDER: pops a vertex from a stack, then marks and pushes its unmarked neighbours in
 * ascending order. preorder is the order of popping, a parent is the vertex that pushed, and
 * postorder is that of the tree which they form. */
WK_API wk_status wk_graph_dfs(wk_graph *graph, uint32_t source, uint32_t *preorder,
                              uint32_t *parent, uint32_t *depth, uint32_t *postorder,
                              size_t *reached, unsigned flags);

/* How the GPU searches depth first: a name from wk_graph_dfs_variant, or NULL or "auto" for the
 * fastest that applies. A name has an "auto" context use the GPU if there is one; the CPU has one
 * method, whichever is named. On the GPU, "tree" gives WK_BAD_INPUT unless the graph is a forest:
 * no cycle or self loop, and if it is directed, at most one edge into each vertex. */
WK_API wk_status wk_graph_set_dfs_variant(wk_graph *graph, const char *variant);

/* The name of the index-th variant, simplest first, or NULL past the last. idea may be NULL. */
WK_API const char *wk_graph_dfs_variant(int index, const char **idea);

/* Lists the vertices of a directed graph so that every edge leads forward: the reverse of the
 * postorder over the whole graph from vertex 0. If there is a cycle, the call gives WK_BAD_INPUT,
 * and order begins with the *cycle_length vertices of the first one that this search meets: each
 * has an edge to the next, and the last to the first. *cycle_length is otherwise 0. It runs on the
 * CPU, whatever the context. */
WK_API wk_status wk_graph_topological_order(wk_graph *graph, uint32_t *order, size_t *cycle_length,
                                            unsigned flags);

/* Labels each vertex with the least vertex of its strongly connected component. For a directed
 * graph it runs on the CPU, whatever the context. */
WK_API wk_status wk_graph_strong_components(wk_graph *graph, uint32_t *label, size_t *count,
                                            unsigned flags);

/* ---- Breadth-first search, shortest paths and components ---- */

/* depth is the fewest edges on a path from source. parent, which is optional, is the least vertex
 * one level nearer that has an edge to this one. */
WK_API wk_status wk_graph_bfs(wk_graph *graph, uint32_t source, uint32_t *depth, uint32_t *parent,
                              unsigned flags);

/* distance is the least sum of weights on a path from source, as uint64_t or double by the graph's
 * distance_type. Without weights, each edge counts 1. Integers are exact; reals are added along the
 * path in double precision. A negative weight anywhere is WK_BAD_INPUT. So is a distance above
 * 2^64 - 3 or the largest double, and the arrays are then undefined.
 *
 * parent, which is optional, is the least strictly nearer vertex whose edge ends a shortest path.
 * Where there is none, such paths end in edges that add nothing; it is then the least vertex before
 * this one on those that end in the fewest. So parents always lead back to the source.
 *
 * WK_REAL_DISTANCES: integer distances are found exactly, and written as the nearest doubles. */
WK_API wk_status wk_graph_shortest_paths(wk_graph *graph, uint32_t source, void *distance,
                                         uint32_t *parent, unsigned flags);

/* The two searches above, from the nearest of several sources and within a bound. sources is in
 * host memory, has at least one vertex, and may repeat them. A vertex past max_depth or radius is
 * not reached; WK_NO_DEPTH and INFINITY set no bound. Parents lead back to a nearest source. */
WK_API wk_status wk_graph_bfs_from(wk_graph *graph, const uint32_t *sources, size_t source_count,
                                   uint32_t max_depth, uint32_t *depth, uint32_t *parent,
                                   unsigned flags);
WK_API wk_status wk_graph_shortest_paths_from(wk_graph *graph, const uint32_t *sources,
                                              size_t source_count, double radius, void *distance,
                                              uint32_t *parent, unsigned flags);

/* nearest is the source that each vertex's parents lead back to, or WK_NO_VERTEX, given the sources
 * and the parents of such a search. Parents that are no forest are WK_BAD_INPUT. It runs on the
 * CPU, whatever the context. */
WK_API wk_status wk_graph_nearest_sources(wk_graph *graph, const uint32_t *sources,
                                          size_t source_count, const uint32_t *parent,
                                          uint32_t *nearest, unsigned flags);

/* Labels each vertex with the least vertex of its component, whichever way the edges point. */
WK_API wk_status wk_graph_components(wk_graph *graph, uint32_t *label, size_t *count,
                                     unsigned flags);

/* size[v] is how many vertices have the label v: the size of the component that v names, or 0.
 * label is as either call for components writes it. One that is no vertex is not counted. */
WK_API wk_status wk_graph_component_sizes(wk_graph *graph, const uint32_t *label, uint32_t *size,
                                          unsigned flags);

/* ---- Centrality ---- */

/* How many edges leave and enter each vertex. Both arrays are optional, and in an undirected graph
 * they are alike. A self loop counts once in each. */
WK_API wk_status wk_graph_degrees(wk_graph *graph, uint32_t *out_degree, uint32_t *in_degree,
                                  unsigned flags);

/* The share of its time that a random walk spends at each vertex; the ranks add up to 1. With the
 * chance damping, from 0 to 0.9999 and usually 0.85, the walk takes one of its vertex's edges.
 * Otherwise, and where there is none, it starts again at any vertex or, if source_count is not 0,
 * at one of the sources, which are as in wk_graph_bfs_from.
 *
 * The power method ends once an iteration changes the ranks by at most tolerance in all; their
 * errors then add up to at most tolerance damping / (1 - damping), beside rounding. Sums are in
 * fixed point with a unit of 2^-62, so their order does not matter.
 *
 * WK_WEIGHTED: edges are taken in proportion to their weights, which must not be negative. */
WK_API wk_status wk_graph_pagerank(wk_graph *graph, const uint32_t *sources, size_t source_count,
                                   double damping, double tolerance, double *rank,
                                   size_t *iterations, unsigned flags);

#ifdef __cplusplus
}
#endif

#endif
