/* Graph queries on generated graphs, on the GPU and on the CPU's threads. Times are of whole calls
 * by the host's clock, with the graph and the results in the memory of the processor that works.
 * Every row is the median over its sources, and the first source's answer is compared with the
 * other processor's, or with one thread's. Usage: bench_graph [--scale N] [ROW...] */
#include "core/context.h"
#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SOURCES = 16, SEED = 1, MAX_WEIGHT = 255 };

typedef enum { BFS, PATHS, COMPONENTS, PAGERANK, DFS } query;
typedef enum { KRONECKER, GRID, UNIFORM, TREE, SMALL_KRONECKER, SMALL_GRID, WEB, FAMILIES } family;

/* A graph on one processor, with room for four results of 4 bytes a vertex. */
typedef struct {
    wk_context *ctx;
    wk_graph *graph;
    const char *name;
    size_t vertices;
    uint32_t *results;
} subject;

static const char *const family_names[] = {
    "Kronecker", "grid", "uniform", "tree", "small Kronecker", "small grid", "directed Kronecker"};
static unsigned scale = 24;
static wk_context *contexts[2];
static subject subjects[FAMILIES][2];

/* The sizes are those of docs/graphs.md at scale 24, and shrink with it. */
static size_t scaled(size_t size)
{
    return (size_t)((double)size * (double)((size_t)1 << scale) / (1 << 24));
}

static wk_status generate(wk_context *ctx, family kind, wk_graph **graph)
{
    size_t side = (size_t)1 << scale / 2;
    switch (kind) {
    case KRONECKER:
        return wk_graph_kronecker(ctx, scale, 16, MAX_WEIGHT, SEED, WK_UNDIRECTED, graph);
    case GRID:
        return wk_graph_grid(ctx, side, side, MAX_WEIGHT, SEED, WK_UNDIRECTED, graph);
    case SMALL_KRONECKER:
        return wk_graph_kronecker(ctx, scale - 4, 16, 0, SEED, WK_UNDIRECTED, graph);
    case WEB:
        return wk_graph_kronecker(ctx, scale - 2, 16, 0, SEED, 0, graph);
    case SMALL_GRID:
        return wk_graph_grid(ctx, side / 4, side / 4, 0, SEED, WK_UNDIRECTED, graph);
    case UNIFORM:
        return wk_graph_uniform(ctx, scaled(1000000), scaled(8000000), 0, SEED, WK_UNDIRECTED,
                                graph);
    default:
        return wk_graph_tree(ctx, scaled(10000000), 0, SEED, WK_UNDIRECTED, graph);
    }
}

static const subject *subject_on(wki_processor processor, family kind)
{
    subject *s = &subjects[kind][processor];
    if (s->graph)
        return s;
    if (!contexts[processor]) {
        wk_status st = wk_open(&contexts[processor], processor == WKI_GPU ? "gpu" : "cpu");
        must(contexts[processor], st);
    }
    s->ctx = contexts[processor];
    double began = wki_now_ms();
    must(s->ctx, generate(s->ctx, kind, &s->graph));
    const wk_graph_info *info = wk_graph_describe(s->graph);
    s->name = family_names[kind];
    printf("| %s | making %zu vertices and %zu edges | %s | %.0f | | 1 | | |\n", s->name,
           info->vertices, info->edges, wk_last_device(s->ctx), wki_now_ms() - began);
    s->vertices = info->vertices;
    must(s->ctx, wk_alloc(s->ctx, processor == WKI_GPU ? WK_DEVICE : WK_HOST, 16 * s->vertices,
                          (void **)&s->results));
    return s;
}

static double time_query(const subject *s, query what, uint32_t source)
{
    uint32_t *r = s->results;
    size_t n = s->vertices;
    double began = wki_now_ms();
    if (what == BFS)
        must(s->ctx, wk_graph_bfs(s->graph, source, r, r + n, 0));
    else if (what == PATHS)
        must(s->ctx, wk_graph_shortest_paths(s->graph, source, r, r + 2 * n, 0));
    else if (what == COMPONENTS)
        must(s->ctx, wk_graph_components(s->graph, r, NULL, 0));
    else if (what == PAGERANK)
        must(s->ctx, wk_graph_pagerank(s->graph, NULL, 0, 0.85, 1e-10, (void *)r, NULL, 0));
    else
        must(s->ctx, wk_graph_dfs(s->graph, source, r, r + n, r + 2 * n, r + 3 * n, NULL, 0));
    must(s->ctx, wk_synchronize(s->ctx));
    return wki_now_ms() - began;
}

static uint64_t digest_of_answer(const subject *s, query what)
{
    static const size_t arrays[] = {
        [BFS] = 2, [PATHS] = 3, [COMPONENTS] = 1, [PAGERANK] = 2, [DFS] = 4};
    size_t count = arrays[what] * s->vertices;
    uint32_t *copy = NULL;
    must(s->ctx, wk_alloc(s->ctx, WK_HOST, count * sizeof *copy, (void **)&copy));
    must(s->ctx, wk_copy(s->ctx, copy, s->results, count * sizeof *copy));
    uint64_t digest = 0;
#pragma omp parallel for reduction(+ : digest)
    for (size_t i = 0; i < count; i++)
        digest += wki_random((uint64_t)i << 32 | copy[i]);
    must(s->ctx, wk_free(s->ctx, copy));
    return digest;
}

typedef struct {
    uint32_t vertices[SOURCES];
    size_t count;
    double edges; /* of their component */
} sources;

/* Random vertices of the component that holds the vertex of the greatest degree; for the grid, its
 * corners. */
static sources choose_sources(family kind, size_t count)
{
    const subject *s = subject_on(WKI_CPU, kind);
    const uint64_t *offsets = NULL;
    must(s->ctx, wk_graph_csr(s->graph, &offsets, NULL, NULL));
    time_query(s, COMPONENTS, 0);
    size_t hub = 0;
    while (offsets[hub + 1] - offsets[hub] < wk_graph_describe(s->graph)->max_degree)
        hub++;
    sources chosen = {.count = count};
    for (size_t vertex = 0; vertex < s->vertices; vertex++)
        if (s->results[vertex] == s->results[hub])
            chosen.edges += (double)(offsets[vertex + 1] - offsets[vertex]) / (kind == WEB ? 1 : 2);
    size_t side = (size_t)1 << scale / 2;
    for (size_t i = 0, draw = 0; s->vertices && i < count; draw++) {
        size_t corner = (i & 1) * (side - 1) + (i >> 1 & 1) * (s->vertices - side);
        chosen.vertices[i] = (uint32_t)(kind == GRID ? corner : wki_random(draw) % s->vertices);
        i += s->results[chosen.vertices[i]] == s->results[hub];
    }
    return chosen;
}

/* Compares the first answer with *digest, or stores it there if that is 0. That run warms up, and
 * counts only where it is the only one. first_ms is the time of the row to compare with, or 0. */
static double measure(const char *name, const subject *s, query what, const sources *from,
                      uint64_t *digest, double first_ms)
{
    double times[SOURCES] = {time_query(s, what, from->vertices[0])};
    uint64_t own = digest_of_answer(s, what);
    if (*digest && own != *digest) {
        fprintf(stderr, "wrong answer: %s\n", name);
        exit(EXIT_FAILURE);
    }
    *digest = own;
    for (size_t i = 0; from->count > 1 && i < from->count; i++)
        times[i] = time_query(s, what, from->vertices[i]);
    double median = summarise(times, from->count).median_ms;
    printf("| %s | %s | %s, %s | %.3f | %.3f to %.3f | %zu | %.2f | %.1f |\n", s->name, name,
           wk_last_device(s->ctx), wk_last_method(s->ctx), median, times[0], times[from->count - 1],
           from->count, from->edges / median / 1e6, first_ms > 0 ? first_ms / median : 1);
    return median;
}

static void beside_cpu(const char *name, family kind, query what, size_t count)
{
    const subject *on_gpu = subject_on(WKI_GPU, kind);
    sources from = choose_sources(kind, count);
    sources first = from;
    first.count = what == DFS || what == PAGERANK ? 2 : 1;
    uint64_t digest = 0;
    double cpu_ms = measure(name, subject_on(WKI_CPU, kind), what, &first, &digest, 0);
    measure(name, on_gpu, what, &from, &digest, cpu_ms);
}

/* The slower variants take seconds, so they get fewer sources. */
static void variants_of_dfs(family kind)
{
    const subject *on_gpu = subject_on(WKI_GPU, kind);
    sources from = choose_sources(kind, SOURCES);
    from.count = kind == UNIFORM ? SOURCES : 3;
    uint64_t digest = 0;
    double cpu_ms = measure("DFS", subject_on(WKI_CPU, kind), DFS, &from, &digest, 0);
    const char *name = NULL;
    for (int i = 0; (name = wk_graph_dfs_variant(i, NULL)) && strcmp(name, "tree") != 0; i++) {
        must(on_gpu->ctx, wk_graph_set_dfs_variant(on_gpu->graph, name));
        from.count = kind == UNIFORM && strcmp(name, "forecast") == 0 ? SOURCES : 1;
        measure("DFS", on_gpu, DFS, &from, &digest, cpu_ms);
    }
}

static void threads_of_cpu(void)
{
    const subject *s = subject_on(WKI_CPU, KRONECKER);
    sources from = choose_sources(KRONECKER, SOURCES);
    uint64_t digest = 0;
    char name[64];
    snprintf(name, sizeof name, "BFS, %d threads", wki_threads(s->ctx));
    must(s->ctx, wk_set_threads(s->ctx, 1));
    double one_ms = measure("BFS, 1 thread", s, BFS, &from, &digest, 0);
    must(s->ctx, wk_set_threads(s->ctx, 0));
    measure(name, s, BFS, &from, &digest, one_ms);
}

static bool run_row(const char *row)
{
    if (strcmp(row, "bfs") == 0)
        beside_cpu("BFS", KRONECKER, BFS, SOURCES);
    else if (strcmp(row, "paths") == 0)
        beside_cpu("shortest paths", KRONECKER, PATHS, SOURCES);
    else if (strcmp(row, "components") == 0)
        beside_cpu("components", KRONECKER, COMPONENTS, SOURCES);
    else if (strcmp(row, "pagerank") == 0)
        beside_cpu("PageRank", WEB, PAGERANK, 5);
    else if (strcmp(row, "grid") == 0)
        beside_cpu("BFS from a corner", GRID, BFS, SOURCES);
    else if (strcmp(row, "grid-paths") == 0)
        beside_cpu("shortest paths from a corner", GRID, PATHS, 2);
    else if (strcmp(row, "dfs") == 0)
        variants_of_dfs(UNIFORM);
    else if (strcmp(row, "dfs-kronecker") == 0)
        variants_of_dfs(SMALL_KRONECKER);
    else if (strcmp(row, "dfs-grid") == 0)
        variants_of_dfs(SMALL_GRID);
    else if (strcmp(row, "tree") == 0)
        beside_cpu("DFS", TREE, DFS, SOURCES);
    else if (strcmp(row, "cpu") == 0)
        threads_of_cpu();
    else
        return false;
    return true;
}

static void print_hardware(void)
{
    wk_context *ctx = NULL;
    wk_devices *devices = NULL;
    wk_status st = wk_open(&ctx, "cpu");
    must(ctx, st == WK_OK ? wk_devices_open(ctx, &devices) : st);
    const wk_gpu_info *gpu = wk_devices_gpu(devices, 0);
    printf("%s, %d threads; %s\n", wk_devices_cpu(devices)->name, wk_devices_cpu(devices)->threads,
           gpu ? gpu->name : "no GPU");
    printf("\n| Graph | Work | Where | Median, ms | Range, ms | Runs | 10^9 edges/s | Speed-up |\n"
           "|---|---|---|--:|--:|--:|--:|--:|\n");
    wk_devices_close(devices);
    wk_close(ctx);
}

int main(int argc, char **argv)
{
    static const char *const all[] = {"bfs",           "paths",      "components", "cpu",
                                      "grid",          "grid-paths", "tree",       "dfs",
                                      "dfs-kronecker", "dfs-grid",   "pagerank"};
    setvbuf(stdout, NULL, _IOLBF, 0);
    int first = 1;
    if (argc > 2 && strcmp(argv[1], "--scale") == 0) {
        scale = (unsigned)strtoul(argv[2], NULL, 10);
        first = 3;
    }
    bool understood = scale >= 10 && scale <= 30;
    if (understood)
        print_hardware();
    for (size_t i = 0; understood && first == argc && i < WKI_COUNT_OF(all); i++)
        run_row(all[i]);
    for (int i = first; understood && i < argc; i++)
        understood = run_row(argv[i]);
    if (!understood) {
        fprintf(stderr, "usage: bench_graph [--scale 10..30] [ROW...]\nrows:");
        for (size_t i = 0; i < WKI_COUNT_OF(all); i++)
            fprintf(stderr, " %s", all[i]);
        fprintf(stderr, "\n");
    }
    return understood ? EXIT_SUCCESS : 2;
}
