#include "reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void add_edge(plain_graph *g, size_t from, size_t to, long double weight)
{
    if (g->count == g->room) {
        edge *more = must_alloc((g->room = 2 * g->room + 64) * sizeof *more);
        if (g->count)
            memcpy(more, g->edges, g->count * sizeof *more);
        free(g->edges);
        g->edges = more;
    }
    g->edges[g->count++] = (edge){(uint32_t)from, (uint32_t)to, weight};
}

void free_plain(plain_graph *g)
{
    free(g->edges);
    free(g->first);
}

static int by_ends(const void *first, const void *second)
{
    const edge *a = first;
    const edge *b = second;
    if (a->from != b->from)
        return a->from < b->from ? -1 : 1;
    if (a->to != b->to)
        return a->to < b->to ? -1 : 1;
    return (a->weight > b->weight) - (a->weight < b->weight);
}

static plain_graph merged_from(const plain_graph *given, bool forward, bool backward)
{
    plain_graph g = {given->vertices, 0,           0,   NULL, given->directed,
                     given->weighted, given->type, NULL};
    for (size_t i = 0; i < given->count; i++) {
        edge e = given->edges[i];
        if (forward)
            add_edge(&g, e.from, e.to, g.weighted ? e.weight : 1);
        if (backward)
            add_edge(&g, e.to, e.from, g.weighted ? e.weight : 1);
    }
    if (g.count)
        qsort(g.edges, g.count, sizeof *g.edges, by_ends);
    size_t kept = 0;
    for (size_t i = 0; i < g.count; i++)
        if (i == 0 || g.edges[i].from != g.edges[kept - 1].from ||
            g.edges[i].to != g.edges[kept - 1].to)
            g.edges[kept++] = g.edges[i];
    g.count = kept;
    g.first = must_alloc((g.vertices + 1) * sizeof *g.first);
    for (size_t vertex = 0, i = 0; vertex <= g.vertices; vertex++) {
        while (i < g.count && g.edges[i].from < vertex)
            i++;
        g.first[vertex] = i;
    }
    return g;
}

plain_graph merged(const plain_graph *given)
{
    return merged_from(given, true, !given->directed);
}

static uint32_t *unreached(uint32_t *array, size_t count)
{
    return memset(array, 0xFF, count * sizeof *array);
}

static void visit(const plain_graph *g, uint32_t vertex, unsigned flags, dfs_result *r,
                  size_t *left)
{
    r->preorder[r->reached++] = vertex;
    size_t begin = g->first[vertex];
    size_t end = g->first[vertex + 1];
    for (size_t i = begin; i < end; i++) {
        uint32_t next = g->edges[i].to;
        if (r->depth[next] != WK_NO_DEPTH)
            continue;
        r->depth[next] = r->depth[vertex] + 1;
        r->parent[next] = vertex;
        if (!(flags & WK_STACK_ORDER))
            visit(g, next, flags, r, left);
    }
    /* A stack gives back what was pushed last first. */
    for (size_t i = end; (flags & WK_STACK_ORDER) && i-- > begin;)
        if (r->parent[g->edges[i].to] == vertex)
            visit(g, g->edges[i].to, flags, r, left);
    r->postorder[(*left)++] = vertex;
}

void plain_dfs(const plain_graph *g, uint32_t source, unsigned flags, dfs_result *r)
{
    unreached(r->preorder, g->vertices);
    unreached(r->parent, g->vertices);
    unreached(r->depth, g->vertices);
    unreached(r->postorder, g->vertices);
    r->reached = 0;
    size_t left = 0;
    for (size_t turn = 0; turn <= (flags & WK_WHOLE_GRAPH ? g->vertices : 0); turn++) {
        uint32_t root = turn ? (uint32_t)turn - 1 : source;
        if (r->depth[root] == WK_NO_DEPTH) {
            r->depth[root] = 0;
            visit(g, root, flags, r, &left);
        }
    }
}

void plain_bfs(const plain_graph *g, origin from, uint32_t *depth, uint32_t *parent)
{
    uint32_t *queue = must_alloc(g->vertices * sizeof *queue);
    unreached(parent, g->vertices);
    unreached(depth, g->vertices);
    size_t tail = 0;
    for (size_t i = 0; i < from.count; i++) {
        if (depth[from.sources[i]] != 0)
            queue[tail++] = from.sources[i];
        depth[from.sources[i]] = 0;
    }
    for (size_t head = 0; head < tail && depth[queue[head]] + 1 <= from.radius; head++) {
        for (size_t i = g->first[queue[head]]; i < g->first[queue[head] + 1]; i++) {
            if (depth[g->edges[i].to] == WK_NO_DEPTH) {
                depth[g->edges[i].to] = depth[queue[head]] + 1;
                queue[tail++] = g->edges[i].to;
            }
        }
    }
    for (size_t i = g->count; i-- > 0;) {
        edge e = g->edges[i];
        if (depth[e.from] != WK_NO_DEPTH && depth[e.from] + 1 == depth[e.to])
            parent[e.to] = e.from;
    }
    free(queue);
}

/* A distance, then how many edges that add nothing end its path; -1 while it is not reached. */
typedef struct {
    long double distance;
    size_t idle_edges;
} cost;

static cost along(const plain_graph *g, cost from, edge e)
{
    bool real = g->weighted && g->type >= WK_F32;
    long double sum = real ? (double)from.distance + (double)e.weight : from.distance + e.weight;
    return (cost){sum, sum == from.distance ? from.idle_edges + 1 : 0};
}

/* Bellman and Ford's method, with a queue. The first run finds the distances; the second the idle
 * edges, which a distance that is not final yet could mislead. */
static void relax_all(const plain_graph *g, origin from, cost *best, bool distances_are_final)
{
    size_t n = g->vertices;
    uint32_t *queue = must_alloc((n + 1) * sizeof *queue);
    bool *queued = memset(must_alloc(n), 0, n);
    size_t tail = 0;
    for (size_t i = 0; i < from.count; i++) {
        if (!queued[from.sources[i]])
            queue[tail++] = from.sources[i];
        queued[from.sources[i]] = true;
        best[from.sources[i]] = (cost){0, 0};
    }
    for (size_t head = 0; head != tail; head = head < n ? head + 1 : 0) {
        uint32_t vertex = queue[head];
        queued[vertex] = false;
        for (size_t i = g->first[vertex]; i < g->first[vertex + 1]; i++) {
            uint32_t to = g->edges[i].to;
            cost offer = along(g, best[vertex], g->edges[i]);
            if (distances_are_final
                    ? offer.distance != best[to].distance || offer.idle_edges >= best[to].idle_edges
                    : best[to].distance >= 0 && offer.distance >= best[to].distance)
                continue;
            best[to] = (cost){offer.distance, distances_are_final ? offer.idle_edges : SIZE_MAX};
            if (!queued[to]) {
                queue[tail] = to;
                tail = tail < n ? tail + 1 : 0;
            }
            queued[to] = true;
        }
    }
    free(queue);
    free(queued);
}

bool plain_shortest_paths(const plain_graph *g, origin from, void *distance, uint32_t *parent)
{
    cost *best = must_alloc(g->vertices * sizeof *best);
    for (size_t vertex = 0; vertex < g->vertices; vertex++)
        best[vertex] = (cost){-1, SIZE_MAX};
    relax_all(g, from, best, false);
    relax_all(g, from, best, true);
    for (size_t vertex = 0; vertex < g->vertices; vertex++)
        best[vertex].distance = best[vertex].distance <= from.radius ? best[vertex].distance : -1;
    unreached(parent, g->vertices);
    for (size_t i = g->count; i-- > 0;) {
        edge e = g->edges[i];
        if (best[e.from].distance < 0)
            continue;
        cost offer = along(g, best[e.from], e);
        if (offer.distance == best[e.to].distance && offer.idle_edges == best[e.to].idle_edges)
            parent[e.to] = e.from;
    }
    bool real = g->weighted && g->type >= WK_F32;
    bool fits = true;
    for (size_t vertex = 0; fits && vertex < g->vertices; vertex++) {
        long double d = best[vertex].distance;
        fits = real ? !isinf(d) : d <= (long double)(UINT64_MAX - 2);
        if (real)
            ((double *)distance)[vertex] = d < 0 ? INFINITY : (double)d;
        else if (fits)
            ((uint64_t *)distance)[vertex] = d < 0 ? WK_NO_DISTANCE : (uint64_t)d;
    }
    free(best);
    return fits;
}

void plain_pagerank(const plain_graph *g, origin from, double damping, bool weighted, double *rank)
{
    size_t n = g->vertices;
    double *restart = memset(must_alloc(3 * n * sizeof *restart), 0, 3 * n * sizeof *restart);
    double *total = restart + n;
    double *next = total + n;
    double restarts = from.count ? 0 : (double)n;
    for (size_t i = 0; i < from.count; i++) {
        restarts += restart[from.sources[i]] == 0;
        restart[from.sources[i]] = 1;
    }
    for (size_t vertex = 0; vertex < n; vertex++)
        rank[vertex] = restart[vertex] = (from.count ? restart[vertex] : 1) / restarts;
    for (size_t i = 0; i < g->count; i++)
        total[g->edges[i].from] += weighted ? (double)g->edges[i].weight : 1;
    for (size_t round = 0; pow(damping, (double)round) > 1e-14; round++) {
        double dangling = 0;
        for (size_t vertex = 0; vertex < n; vertex++)
            dangling += total[vertex] > 0 ? 0 : rank[vertex];
        for (size_t vertex = 0; vertex < n; vertex++)
            next[vertex] = (1 - damping + damping * dangling) * restart[vertex];
        for (const edge *e = g->edges; e && e < g->edges + g->count; e++)
            if (total[e->from] > 0)
                next[e->to] +=
                    damping * rank[e->from] * (weighted ? (double)e->weight : 1) / total[e->from];
        memcpy(rank, next, n * sizeof *rank);
    }
    free(restart);
}

/* Floods along edges from each root in turn, and names every flood by its least vertex. */
static size_t flood(const plain_graph *g, const uint32_t *roots, uint32_t *label)
{
    uint32_t *queue = must_alloc(g->vertices * sizeof *queue);
    unreached(label, g->vertices);
    size_t floods = 0;
    for (size_t turn = g->vertices; turn-- > 0;) {
        uint32_t least = queue[0] = roots ? roots[turn] : (uint32_t)turn;
        if (label[least] != WK_NO_VERTEX)
            continue;
        size_t tail = 1;
        label[least] = 0;
        for (size_t head = 0; head < tail; head++) {
            least = queue[head] < least ? queue[head] : least;
            for (size_t i = g->first[queue[head]]; i < g->first[queue[head] + 1]; i++)
                if (label[g->edges[i].to] == WK_NO_VERTEX)
                    label[queue[tail++] = g->edges[i].to] = 0;
        }
        while (tail > 0)
            label[queue[--tail]] = least;
        floods++;
    }
    free(queue);
    return floods;
}

size_t plain_components(const plain_graph *g, uint32_t *label)
{
    plain_graph both = merged_from(g, true, true);
    size_t count = flood(&both, NULL, label);
    free_plain(&both);
    return count;
}

/* Kosaraju's method. */
size_t plain_strong_components(const plain_graph *g, uint32_t *label)
{
    size_t n = g->vertices;
    uint32_t *arrays = must_alloc(4 * n * sizeof *arrays);
    dfs_result order = {arrays, arrays + n, arrays + 2 * n, arrays + 3 * n, 0};
    plain_dfs(g, 0, WK_WHOLE_GRAPH, &order);
    plain_graph reversed = merged_from(g, false, true);
    size_t count = flood(&reversed, order.postorder, label);
    free_plain(&reversed);
    free(arrays);
    return count;
}

bool plain_is_forest(const plain_graph *g)
{
    uint32_t *marks = must_alloc(g->vertices * sizeof *marks);
    bool forest = g->count == (g->vertices - plain_components(g, marks)) * (g->directed ? 1 : 2);
    memset(marks, 0, g->vertices * sizeof *marks);
    for (size_t i = 0; g->directed && i < g->count; i++)
        forest &= marks[g->edges[i].to]++ == 0;
    free(marks);
    return forest;
}

bool plain_has_edge(const plain_graph *g, uint32_t from, uint32_t to)
{
    for (size_t i = g->first[from]; i < g->first[from + 1]; i++)
        if (g->edges[i].to == to)
            return true;
    return false;
}
