/* Random graphs, and comparisons of the library's answers with those of reference.h. */
#ifndef TEST_GRAPH_CHECK_H
#define TEST_GRAPH_CHECK_H

#include "reference.h"

typedef enum { SPARSE, DENSE, SKEWED, ACYCLIC, MESH, PATH, STAR, FOREST, BROOMS, SHAPES } shape;

/* Edges in random order, with duplicates, and without weights. */
plain_graph random_graph(shape kind, size_t vertices, bool directed);

typedef enum {
    NO_WEIGHTS,
    SMALL,
    MOSTLY_ZERO,
    LARGE,
    ENORMOUS,
    REAL,
    ABSORBED,
    WEIGHTINGS
} weighting;
void draw_weights(plain_graph *g, weighting kind);

/* An array of the given kind of memory between guard words. */
typedef struct {
    void *data;
    size_t bytes;
} guarded;

/* contents may be NULL. */
guarded guard(wk_memory kind, const void *contents, size_t bytes);

/* Checks the guard words and, unless want is NULL, the contents; frees the array. */
void expect_and_free(guarded array, const void *want, const char *name);

/* On a GPU, any kind; otherwise WK_HOST. */
wk_memory random_memory(void);

/* The weights of the edges, in the graph's type. */
void *weights_of(const plain_graph *g);

wk_graph *from_edges(const plain_graph *g, wk_memory kind);

/* A graph in the library, and the same graph merged. */
typedef struct {
    wk_graph *graph;
    plain_graph plain;
} graph_pair;

/* Frees given. */
graph_pair make_pair(plain_graph given);
void close_pair(graph_pair *t);

/* Reads the rows of a graph back. */
graph_pair read_back_pair(wk_graph *graph);

/* Directed and not. On half of the graphs, kernels pause after a few steps. */
void on_every_shape(void (*check)(graph_pair *t), bool weighted);

void check_rows(const graph_pair *t);
void check_dfs(const graph_pair *t, uint32_t source, unsigned flags);
void check_bfs(const graph_pair *t, uint32_t source);
void check_shortest_paths(const graph_pair *t, uint32_t source);
void check_bfs_from(const graph_pair *t, origin from);
void check_paths_from(const graph_pair *t, origin from, unsigned flags);
void check_components(const graph_pair *t);
void check_strong_components(const graph_pair *t);
void check_topological_order(const graph_pair *t);

#endif
