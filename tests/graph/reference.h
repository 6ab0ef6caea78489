/* The rules of warpkit/graph.h as plain serial code that shares nothing with the library. */
#ifndef TEST_GRAPH_REFERENCE_H
#define TEST_GRAPH_REFERENCE_H

#include "support/harness.h"

/* A long double holds every integer of 64 bits and every double. */
typedef struct {
    uint32_t from, to;
    long double weight;
} edge;

typedef struct {
    size_t vertices, count, room;
    edge *edges;
    bool directed, weighted;
    wk_type type;
    size_t *first; /* once merged: where each vertex's edges begin */
} plain_graph;

void add_edge(plain_graph *g, size_t from, size_t to, long double weight);
void free_plain(plain_graph *g);

/* Sorted, without duplicates, and with both directions of an undirected edge. */
plain_graph merged(const plain_graph *given);

/* The rest take a merged graph. */

typedef struct {
    uint32_t *preorder, *parent, *depth, *postorder;
    size_t reached;
} dfs_result;

void plain_dfs(const plain_graph *g, uint32_t source, unsigned flags, dfs_result *result);

typedef struct {
    const uint32_t *sources; /* which may repeat */
    size_t count;
    double radius;
} origin;

void plain_bfs(const plain_graph *g, origin from, uint32_t *depth, uint32_t *parent);

/* distance gets uint64_t or double. False if one overflows. */
bool plain_shortest_paths(const plain_graph *g, origin from, void *distance, uint32_t *parent);

/* Within 1e-13 in all. from may have no sources. */
void plain_pagerank(const plain_graph *g, origin from, double damping, bool weighted, double *rank);

size_t plain_components(const plain_graph *g, uint32_t *label);
size_t plain_strong_components(const plain_graph *g, uint32_t *label);
bool plain_is_forest(const plain_graph *g);
bool plain_has_edge(const plain_graph *g, uint32_t from, uint32_t to);

#endif
