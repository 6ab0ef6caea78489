/* Shortest paths, nearest vertices first.
 *
 * A vertex is pending while its edges have not been relaxed from its present distance. Dijkstra's
 * method relaxes the nearest pending vertex alone. While there is work for several threads, they
 * relax the nearest share of them at once instead (rho-stepping: Dong, Gu, Sun and Zhang, 2021).
 * That may relax a vertex again, so it has an allowance, after which Dijkstra's method finishes.
 *
 * Parents are found afterwards, from the distances alone.
 *
 * A search within a radius first tries to stay local: it fills the results with their final marks,
 * lists the vertices that Dijkstra's method settles, and visits only those again. */
#include "graph/cpu/methods.h"

#include <stdlib.h>

enum {
    ARITY = 4,  /* of the heap: an item's children share a line of the cache */
    AHEAD = 16, /* entries that are prefetched */
    SAMPLES = 256,
    PROGRESS_VERTICES = 65536,
    LEAST_FOR_STEPS = 4096, /* pending; below, a share is less work than waking the threads */
    SHARE = 8,              /* a step takes one part in so many of the pending work */
    ALLOWANCE = 3           /* times the size of the graph */
};

#define NOT_PENDING UINT32_MAX

typedef struct {
    uint64_t distance;
    uint32_t vertex;
} heap_item;

typedef struct {
    wk_context *ctx;
    wki_rows rows;
    bool real;
    uint64_t limit, unreached;
    uint64_t *distance;
    uint32_t *place; /* by vertex: in the heap, anything during steps, or NOT_PENDING */
    heap_item *heap;
    uint32_t *pending, *kept, *chosen;
    size_t count; /* of pending vertices */
    size_t taken; /* vertices; in a local search they are listed in chosen */
    bool local;   /* place is then undefined where a vertex is not reached */
} search;

static inline uint64_t distance_through(const search *s, uint64_t distance, size_t at)
{
    return wki_extend(s->real, distance, wki_weight(s->rows.weights, s->rows.weight_type, at));
}

static inline size_t degree(const search *s, uint32_t vertex)
{
    return s->rows.offsets[vertex + 1] - s->rows.offsets[vertex];
}

static inline void put(search *s, size_t place, heap_item item)
{
    s->heap[place] = item;
    s->place[item.vertex] = (uint32_t)place;
}

static inline void raise_item(search *s, size_t place, heap_item item)
{
    for (; place > 0 && item.distance < s->heap[(place - 1) / ARITY].distance;
         place = (place - 1) / ARITY)
        put(s, place, s->heap[(place - 1) / ARITY]);
    put(s, place, item);
}

/* The gap sinks to a leaf without a branch that the data decides, and the last item rises from
 * there, which is seldom far. */
static inline heap_item take_nearest(search *s)
{
    heap_item *heap = s->heap;
    heap_item nearest = heap[0];
    heap_item last = heap[--s->count];
    for (size_t i = 0; i < ARITY; i++)
        heap[s->count + i].distance = WK_NO_DISTANCE;
    size_t place = 0;
    for (size_t first = 1; first < s->count; first = place * ARITY + 1) {
        const heap_item *four = heap + first;
        size_t left = four[1].distance < four[0].distance;
        size_t right = 2 + (four[3].distance < four[2].distance);
        size_t takes_right = wki_min(four[2].distance, four[3].distance) <
                             wki_min(four[0].distance, four[1].distance);
        size_t least = first + (left ^ ((left ^ right) & -takes_right));
        put(s, place, heap[least]);
        place = least;
    }
    raise_item(s, place, last);
    s->place[nearest.vertex] = NOT_PENDING;
    return nearest;
}

/* Takes the pending list, and leaves one if it stops because so many vertices are pending. */
static wk_status run_dijkstra(search *shared, size_t most_pending)
{
    search s = *shared;
    size_t width = wki_type_bytes(s.rows.weight_type);
    for (size_t i = 0; i < s.count; i++)
        raise_item(&s, i, (heap_item){s.distance[s.pending[i]], s.pending[i]});
    while (s.count > 0 && s.count < most_pending) {
        if (++s.taken % PROGRESS_VERTICES == 0 && wki_progress(s.ctx, "sssp", s.taken, 0) != WK_OK)
            return WK_CANCELLED;
        heap_item from = take_nearest(&s);
        if (s.local)
            s.chosen[s.taken - 1] = from.vertex;
        size_t next = s.rows.offsets[s.heap[0].vertex];
        __builtin_prefetch(&s.rows.targets[next]);
        __builtin_prefetch((const char *)s.rows.weights + next * width);
        for (size_t at = s.rows.offsets[from.vertex], end = s.rows.offsets[from.vertex + 1];
             at < end; at++) {
            if (at + AHEAD < end)
                __builtin_prefetch(&s.distance[s.rows.targets[at + AHEAD]]);
            heap_item to = {distance_through(&s, from.distance, at), s.rows.targets[at]};
            uint64_t old = s.distance[to.vertex];
            if (to.distance >= old || to.distance > s.limit)
                continue;
            s.distance[to.vertex] = to.distance;
            __builtin_prefetch(&s.rows.offsets[to.vertex]);
            bool is_new = old == s.unreached || s.place[to.vertex] == NOT_PENDING;
            raise_item(&s, is_new ? s.count++ : s.place[to.vertex], to);
        }
    }
    for (size_t i = 0; i < s.count; i++)
        s.pending[i] = s.heap[i].vertex;
    shared->count = s.count;
    shared->taken = s.taken;
    return WK_OK;
}

static int nearer(const void *a, const void *b)
{
    uint64_t first = ((const heap_item *)a)->distance;
    uint64_t second = ((const heap_item *)b)->distance;
    return (first > second) - (first < second);
}

/* The distance within which lies a share of the pending vertices' edges, by a sample. */
static uint64_t choose_reach(const search *s)
{
    heap_item sample[SAMPLES];
    size_t work = 0;
    for (size_t i = 0; i < SAMPLES; i++) {
        uint32_t vertex = s->pending[s->count * i / SAMPLES];
        sample[i] = (heap_item){s->distance[vertex], vertex};
        work += degree(s, vertex) + 1;
    }
    qsort(sample, SAMPLES, sizeof *sample, nearer);
    size_t last = 0;
    for (size_t taken = 0; (taken += degree(s, sample[last].vertex) + 1) < work / SHARE;)
        last++;
    return sample[last].distance;
}

static void relax_row(const search *s, uint32_t vertex, wki_appender *pending)
{
    uint64_t from = __atomic_load_n(&s->distance[vertex], __ATOMIC_RELAXED);
    for (size_t at = s->rows.offsets[vertex], end = s->rows.offsets[vertex + 1]; at < end; at++) {
        if (at + AHEAD < s->rows.entry_count)
            __builtin_prefetch(&s->distance[s->rows.targets[at + AHEAD]]);
        uint32_t target = s->rows.targets[at];
        uint64_t through = distance_through(s, from, at);
        if (through <= s->limit && through < wki_lower_64(&s->distance[target], through, true) &&
            wki_lower_32(&s->place[target], 0, true) == NOT_PENDING)
            wki_append(pending, target);
    }
}

/* Gives the work that it did. */
static size_t step(search *s, int threads)
{
    uint64_t reach = choose_reach(s);
    size_t chosen_count = 0;
    size_t kept_count = 0;
    size_t work = s->count / SHARE;
#pragma omp parallel num_threads(threads) reduction(+ : work)
    {
        const search own = *s;
        wki_appender chosen;
        wki_appender kept;
        wki_start_appending(&chosen, own.chosen, &chosen_count);
        wki_start_appending(&kept, own.kept, &kept_count);
#pragma omp for nowait
        for (size_t i = 0; i < own.count; i++) {
            __builtin_prefetch(&own.distance[own.pending[wki_min(i + AHEAD, own.count - 1)]]);
            uint32_t vertex = own.pending[i];
            bool near = own.distance[vertex] <= reach;
            if (near)
                own.place[vertex] = NOT_PENDING;
            wki_append(near ? &chosen : &kept, vertex);
        }
        wki_flush(&chosen);
#pragma omp barrier
#pragma omp for schedule(dynamic, 16) nowait
        for (size_t i = 0; i < chosen_count; i++) {
            __builtin_prefetch(&own.rows.offsets[own.chosen[wki_min(i + 4, chosen_count - 1)]]);
            __builtin_prefetch(
                &own.rows.targets[own.rows.offsets[own.chosen[wki_min(i + 2, chosen_count - 1)]]]);
            relax_row(&own, own.chosen[i], &kept);
            work += degree(&own, own.chosen[i]);
        }
        wki_flush(&kept);
    }
    uint32_t *spent = s->pending;
    s->pending = s->kept;
    s->kept = spent;
    s->count = kept_count;
    return work;
}

static void start_at_sources(search *s, const wki_graph_job *job)
{
    s->count = job->source_count;
    s->taken = 0;
    for (size_t i = 0; i < s->count; i++) {
        s->pending[i] = wki_source_at(job, i);
        s->distance[s->pending[i]] = 0;
    }
}

/* Leaves local set if it has finished before there was work for several threads. */
static wk_status try_locally(search *s, const wki_graph_job *job)
{
    size_t count = s->rows.vertex_count;
    uint64_t *distance = s->distance;
    uint64_t mark = wki_final_distance(WK_NO_DISTANCE, s->real, job->flags & WK_REAL_DISTANCES);
#pragma omp parallel for simd num_threads(wki_graph_threads(s->ctx, count / 8))
    for (size_t vertex = 0; vertex < count; vertex++)
        distance[vertex] = mark;
    s->unreached = mark;
    s->local = true;
    start_at_sources(s, job);
    wk_status st = run_dijkstra(s, 4 * LEAST_FOR_STEPS);
    s->local = s->count == 0;
    return st;
}

static wk_status find_distances(search *s, const wki_graph_job *job)
{
    size_t count = s->rows.vertex_count;
    wki_cpu_fill_unreached(s->ctx, s->distance, count * sizeof *s->distance);
    wki_cpu_fill_unreached(s->ctx, s->place, count * sizeof *s->place);
    s->unreached = WK_NO_DISTANCE;
    start_at_sources(s, job);
    size_t allowance = ALLOWANCE * (count + s->rows.entry_count);
    wk_status st = WK_OK;
    for (size_t work = 0; s->count > 0 && st == WK_OK;) {
        st = run_dijkstra(s, work < allowance ? 4 * LEAST_FOR_STEPS : SIZE_MAX);
        while (st == WK_OK && s->count >= LEAST_FOR_STEPS && work < allowance) {
            s->taken += s->count / SHARE;
            work += step(s, wki_threads(s->ctx));
            st = wki_progress(s->ctx, "sssp", s->taken, 0);
        }
    }
    return st;
}

/* In an undirected graph a vertex finds its parent in its own row. */
static void take_parent(const search *s, uint32_t vertex, uint32_t *parent)
{
    uint64_t own = s->distance[vertex];
    for (size_t at = s->rows.offsets[vertex], end = s->rows.offsets[vertex + 1]; at < end; at++) {
        if (at + AHEAD < s->rows.entry_count)
            __builtin_prefetch(&s->distance[s->rows.targets[at + AHEAD]]);
        uint64_t other = s->distance[s->rows.targets[at]];
        if (distance_through(s, wki_min(other, own), at) == own && other < own) {
            parent[vertex] = s->rows.targets[at];
            return;
        }
    }
}

static void offer_as_parent(const search *s, uint32_t vertex, uint32_t *parent)
{
    uint64_t own = s->distance[vertex];
    for (size_t at = s->rows.offsets[vertex], end = s->rows.offsets[vertex + 1]; at < end; at++) {
        if (at + AHEAD < s->rows.entry_count)
            __builtin_prefetch(&s->distance[s->rows.targets[at + AHEAD]]);
        uint64_t other = s->distance[s->rows.targets[at]];
        if (distance_through(s, own, at) == other && own < other && other != s->unreached)
            wki_lower_32(&parent[s->rows.targets[at]], vertex, true);
    }
}

/* The passes after the search visit these vertices, among which are all that it reached. */
static size_t visited_count(const search *s)
{
    return s->local ? s->taken : s->rows.vertex_count;
}

static inline uint32_t visited(const search *s, size_t index)
{
    return s->local ? s->chosen[index] : (uint32_t)index;
}

/* A breadth-first search along the edges that add nothing, from the sources and every vertex that
 * has a parent. place holds each vertex's level in it. */
static void adopt_orphans(const search *s, const wki_graph_job *job)
{
    uint32_t *parent = job->parent;
    uint32_t *queue = s->pending;
    size_t count = 0;
    for (size_t i = 0; i < visited_count(s); i++) {
        uint32_t vertex = visited(s, i);
        if (parent[vertex] != WK_NO_VERTEX ||
            (s->distance[vertex] == 0 && wki_is_source(job, vertex))) {
            s->place[vertex] = 0;
            queue[count++] = vertex;
        }
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t vertex = queue[i];
        uint64_t own = s->distance[vertex];
        for (size_t at = s->rows.offsets[vertex]; at < s->rows.offsets[vertex + 1]; at++) {
            uint32_t target = s->rows.targets[at];
            if (distance_through(s, own, at) != own || s->distance[target] != own ||
                s->place[target] <= s->place[vertex])
                continue;
            if (s->place[target] == NOT_PENDING)
                queue[count++] = target;
            s->place[target] = s->place[vertex] + 1;
            wki_lower_32(&parent[target], vertex, false);
        }
    }
}

static void find_parents(const search *s, const wki_graph_job *job, int threads)
{
    size_t count = visited_count(s);
    wki_cpu_fill_unreached(s->ctx, job->parent, s->rows.vertex_count * sizeof *job->parent);
#pragma omp parallel for num_threads(threads) schedule(dynamic, 1024)
    for (size_t i = 0; i < count; i++)
        if (s->distance[visited(s, i)] != s->unreached)
            (job->directed ? offer_as_parent : take_parent)(s, visited(s, i), job->parent);
    size_t without_parent = 0;
#pragma omp parallel for num_threads(threads) reduction(+ : without_parent)
    for (size_t i = 0; i < count; i++)
        without_parent += s->distance[visited(s, i)] != s->unreached &&
                          job->parent[visited(s, i)] == WK_NO_VERTEX;
    if (without_parent > job->source_count)
        adopt_orphans(s, job);
}

wk_status wki_cpu_shortest_paths(wk_context *ctx, wki_graph_job *job, wki_layout *scratch)
{
    size_t count = job->rows.vertex_count;
    search s = {ctx, job->rows, wki_type_is_float(job->rows.weight_type), job->limit,
                .distance = job->distance};
    s.place = wki_layout_take(scratch, count, sizeof *s.place);
    s.heap = wki_layout_take(scratch, count + 2 * ARITY, sizeof *s.heap);
    s.pending = wki_layout_take(scratch, count, sizeof *s.pending);
    s.kept = wki_layout_take(scratch, count, sizeof *s.kept);
    s.chosen = wki_layout_take(scratch, count, sizeof *s.chosen);
    if (!scratch->base)
        return WK_OK;
    s.heap += ARITY - 1;
    wk_status st = s.limit < WKI_INFINITY_BITS ? try_locally(&s, job) : WK_OK;
    if (st == WK_OK && !s.local)
        st = find_distances(&s, job);
    if (st != WK_OK)
        return st;
    int threads = wki_graph_threads(ctx, s.local ? s.taken : count + job->rows.entry_count);
    if (job->parent)
        find_parents(&s, job, threads);
    bool as_real = job->flags & WK_REAL_DISTANCES;
    bool overflowed = false;
#pragma omp parallel for num_threads(threads) reduction(| : overflowed) firstprivate(s)
    for (size_t i = 0; i < visited_count(&s); i++) {
        uint64_t *distance = &s.distance[visited(&s, i)];
        overflowed |= *distance == wki_too_far(s.real);
        *distance = wki_final_distance(*distance, s.real, as_real);
    }
    job->overflowed = overflowed;
    return WK_OK;
}
