/* Direction-optimising breadth-first search (Beamer, Asanovic and Patterson, 2012).
 *
 * Top down, the frontier is a list, and each of its vertices offers itself to its unseen
 * neighbours, which keep the least offer. Bottom up, each unseen vertex takes the first seen one
 * among those with an edge to it. That one is in the frontier, or this vertex would have been seen,
 * and it is the least, since rows ascend. Either way, seen changes only between levels. */
#include "graph/cpu/methods.h"

#include <omp.h>

enum {
    CHUNK_WORDS = 64,       /* of a bottom-up step, handed to a thread at once */
    BATCH = 256,            /* offers */
    NARROW_ENTRIES = 16384, /* too few to wake threads for */
    AHEAD = 16              /* vertices or entries that are prefetched */
};

typedef struct {
    wk_context *ctx;
    wki_rows rows, entering;
    bool directed;
    uint32_t *depth, *parent;
    uint32_t *offers; /* parent, or else depth until the level is settled */
    uint64_t *seen, *seen_before;
    uint32_t *frontier, *next;
    size_t words;

    uint32_t level, last_level; /* of the vertices that are sought */
    size_t frontier_count, frontier_entries, unseen_entries;
} search;

static inline bool has(const uint64_t *bits, uint32_t vertex)
{
    return bits[vertex / 64] >> vertex % 64 & 1;
}

/* One thread's offers to unseen vertices. They are gathered without a branch, and then made
 * together, so that their misses of the cache overlap. */
typedef struct {
    bool shared;
    size_t count;
    uint32_t from[BATCH], to[BATCH];
    wki_appender found;
} offer_batch;

static inline void start_batch(offer_batch *batch, const search *s, bool shared,
                               size_t *found_count)
{
    batch->shared = shared;
    batch->count = 0;
    wki_start_appending(&batch->found, s->next, found_count);
}

static void deliver_offers(const search *s, offer_batch *batch)
{
    uint32_t *offers = s->offers;
    size_t count = batch->count;
    batch->count = 0;
    for (size_t i = 0; i < count; i++) // NOLINTNEXTLINE(clang-analyzer-core.*): offer wrote it
        __builtin_prefetch(&offers[batch->to[i]], 1);
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t to = batch->to[i];
        batch->to[found] = to;
        found += wki_lower_32(&offers[to], batch->from[i], batch->shared) == WK_NO_VERTEX;
    }
    for (size_t i = 0; i < found; i++)
        wki_append(&batch->found, batch->to[i]);
}

/* Offers vertex along a stretch of its row. */
static inline void offer(const search *s, uint32_t vertex, size_t begin, size_t end,
                         offer_batch *batch)
{
    const uint32_t *targets = s->rows.targets;
    const uint64_t *seen = s->seen;
    size_t count = batch->count;
    for (size_t at = begin; at < end; at++) {
        uint32_t target = targets[at];
        batch->from[count] = vertex;
        batch->to[count] = target;
        count += !has(seen, target);
        if (count == BATCH) {
            batch->count = count;
            deliver_offers(s, batch);
            count = 0;
        }
    }
    batch->count = count;
}

static inline void offer_stretch(const search *s, size_t first, size_t last, offer_batch *batch)
{
    const uint64_t *offsets = s->rows.offsets;
    for (size_t i = first; i < last; i++) {
        if (i + AHEAD < s->frontier_count) {
            __builtin_prefetch(&offsets[s->frontier[i + AHEAD]]);
            __builtin_prefetch(&s->rows.targets[offsets[s->frontier[i + AHEAD / 2]]]);
        }
        uint32_t vertex = s->frontier[i];
        offer(s, vertex, offsets[vertex], offsets[vertex + 1], batch);
    }
}

/* Gives the entries of the vertices from first to last of next, which are now seen. */
static inline size_t settle(const search *s, size_t first, size_t last, bool shared)
{
    size_t entries = 0;
    for (size_t i = first; i < last; i++) {
        if (i + AHEAD < last) {
            __builtin_prefetch(&s->rows.offsets[s->next[i + AHEAD]]);
            __builtin_prefetch(&s->depth[s->next[i + AHEAD]], 1);
        }
        uint32_t vertex = s->next[i];
        s->depth[vertex] = s->level;
        if (shared)
            __atomic_fetch_or(&s->seen[vertex / 64], (uint64_t)1 << vertex % 64, __ATOMIC_RELAXED);
        else
            s->seen[vertex / 64] |= (uint64_t)1 << vertex % 64;
        entries += s->rows.offsets[vertex + 1] - s->rows.offsets[vertex];
    }
    return entries;
}

/* Every thread of a team calls this. They share long rows, or else take vertices in turn. */
static void offer_in_team(const search *s, size_t *found_count)
{
    offer_batch batch;
    start_batch(&batch, s, true, found_count);
    size_t threads = (size_t)omp_get_num_threads();
    size_t thread = (size_t)omp_get_thread_num();
    size_t mean_degree = s->frontier_entries / s->frontier_count + 1;
    if (mean_degree >= 64 * threads) {
        for (size_t i = 0; i < s->frontier_count; i++) {
            uint32_t vertex = s->frontier[i];
            size_t begin = s->rows.offsets[vertex];
            size_t degree = s->rows.offsets[vertex + 1] - begin;
            offer(s, vertex, begin + degree * thread / threads,
                  begin + degree * (thread + 1) / threads, &batch);
        }
    } else {
        size_t step = 1024 / mean_degree + 1;
#pragma omp for schedule(dynamic) nowait
        for (size_t first = 0; first < s->frontier_count; first += step)
            offer_stretch(s, first, wki_min(first + step, s->frontier_count), &batch);
    }
    deliver_offers(s, &batch);
    wki_flush(&batch.found);
}

/* Offers along the frontier's edges; gives how many vertices were found, which are in next. */
static size_t make_offers(const search *s, int threads)
{
    size_t count = 0;
    if (threads > 1) {
#pragma omp parallel num_threads(threads)
        offer_in_team(s, &count);
        return count;
    }
    offer_batch batch;
    start_batch(&batch, s, false, &count);
    offer_stretch(s, 0, s->frontier_count, &batch);
    deliver_offers(s, &batch);
    wki_flush(&batch.found);
    return count;
}

static void swap_bitmaps(search *s)
{
    uint64_t *older = s->seen_before;
    s->seen_before = s->seen;
    s->seen = older;
}

/* Settles a large level by a sweep over the offers, which spares scattered writes. */
static size_t settle_by_sweep(search *s)
{
    size_t entries = 0;
#pragma omp parallel for num_threads(wki_graph_threads(s->ctx, s->words * 8)) reduction(+ : entries)
    for (size_t word = 0; word < s->words; word++) {
        size_t first = word * 64;
        uint64_t offered = 0;
        for (size_t bit = 0, bits = wki_min(64, s->rows.vertex_count - first); bit < bits; bit++)
            offered |= (uint64_t)(s->offers[first + bit] != WK_NO_VERTEX) << bit;
        s->seen_before[word] = s->seen[word] | offered;
        for (offered &= ~s->seen[word]; offered; offered &= offered - 1) {
            size_t vertex = first + (size_t)__builtin_ctzll(offered);
            s->depth[vertex] = s->level;
            entries += s->rows.offsets[vertex + 1] - s->rows.offsets[vertex];
        }
    }
    swap_bitmaps(s);
    return entries;
}

/* Takes every level whose frontier has at most so many entries, on this thread and in one pass
 * each. That is all there is to do on a road map. */
static void take_narrow_levels(search *s, size_t most_entries)
{
    const uint64_t *offsets = s->rows.offsets;
    const uint32_t *targets = s->rows.targets;
    uint32_t *depth = s->depth;
    uint32_t *parent = s->parent;
    uint32_t *queue = s->frontier;
    uint32_t level = s->level;
    size_t head = 0;
    size_t tail = s->frontier_count;
    size_t entries = s->frontier_entries;
    size_t passed_entries = 0;
    for (; head < tail && entries <= most_entries && level <= s->last_level; level++) {
        passed_entries += entries;
        entries = 0;
        for (size_t end = tail; head < end; head++) {
            if (head + AHEAD < tail)
                __builtin_prefetch(&targets[offsets[queue[head + AHEAD]]]);
            uint32_t vertex = queue[head];
            for (size_t at = offsets[vertex], last = offsets[vertex + 1]; at < last; at++) {
                uint32_t target = targets[at];
                if (depth[target] < level)
                    continue;
                if (parent)
                    wki_lower_32(&parent[target], vertex, false);
                if (depth[target] == level)
                    continue;
                depth[target] = level;
                queue[tail++] = target;
                entries += offsets[target + 1] - offsets[target];
            }
        }
    }
    for (size_t i = 0; head < tail && i < tail; i++)
        s->seen[queue[i] / 64] |= (uint64_t)1 << queue[i] % 64;
    memmove(queue, queue + head, (tail - head) * sizeof *queue);
    s->unseen_entries -= wki_min(s->unseen_entries, passed_entries - s->frontier_entries);
    s->frontier_count = tail - head;
    s->frontier_entries = entries;
    s->level = level - 1;
}

/* True if the new frontier is listed; otherwise it is the difference of the bitmaps. */
static bool step_top_down(search *s)
{
    size_t most_narrow = wki_min(NARROW_ENTRIES, s->rows.entry_count / 32 + 1024);
    if (s->frontier_entries <= most_narrow) {
        take_narrow_levels(s, most_narrow);
        return true;
    }
    int threads = wki_graph_threads(s->ctx, s->frontier_entries);
    size_t count = make_offers(s, threads);
    size_t entries = 0;
    bool listed = count <= s->rows.vertex_count / 16 + 64;
    if (!listed) {
        entries = settle_by_sweep(s);
    } else if (threads == 1) {
        entries = settle(s, 0, count, false);
    } else {
#pragma omp parallel for num_threads(threads) reduction(+ : entries)
        for (size_t first = 0; first < count; first += 1024)
            entries += settle(s, first, wki_min(first + 1024, count), true);
    }
    uint32_t *spent = s->frontier;
    s->frontier = s->next;
    s->next = spent;
    s->frontier_count = count;
    s->frontier_entries = entries;
    return listed;
}

/* Lists the unseen vertices of some words that edges enter. In an undirected graph the others can
 * count as seen from here on, since no row names them. */
static size_t list_candidates(const search *s, size_t first_word, size_t last_word, uint32_t *list)
{
    const uint64_t *offsets = s->entering.offsets;
    size_t count = 0;
    for (size_t word = first_word; word < last_word; word++) {
        uint64_t alone = 0;
        for (uint64_t unseen = ~s->seen[word]; unseen; unseen &= unseen - 1) {
            unsigned bit = (unsigned)__builtin_ctzll(unseen);
            uint32_t vertex = (uint32_t)word * 64 + bit;
            bool entered = offsets[vertex + 1] > offsets[vertex];
            list[count] = vertex;
            count += entered;
            alone |= (uint64_t)!entered << bit;
        }
        s->seen_before[word] = s->seen[word] | (s->directed ? 0 : alone);
    }
    return count;
}

static void seek_parents(const search *shared, size_t first_word, size_t *found, size_t *entries)
{
    const search s = *shared;
    const uint64_t *offsets = s.entering.offsets;
    const uint32_t *sources = s.entering.targets;
    uint32_t list[CHUNK_WORDS * 64 + 1];
    size_t count =
        list_candidates(&s, first_word, wki_min(first_word + CHUNK_WORDS, s.words), list);
    for (size_t i = 0; i < wki_min(count, AHEAD); i++)
        __builtin_prefetch(&sources[offsets[list[i]]]);
    for (size_t i = 0; i < count; i++) {
        if (i + AHEAD < count) {
            __builtin_prefetch(&sources[offsets[list[i + AHEAD]]]);
            __builtin_prefetch(&s.seen[sources[offsets[list[i + AHEAD / 4]]] / 64]);
        }
        uint32_t vertex = list[i];
        size_t at = offsets[vertex];
        size_t end = offsets[vertex + 1];
        while (at < end && !has(s.seen, sources[at]))
            at++;
        if (at == end)
            continue;
        s.offers[vertex] = sources[at];
        s.depth[vertex] = s.level;
        s.seen_before[vertex / 64] |= (uint64_t)1 << vertex % 64;
        ++*found;
        *entries += end - offsets[vertex];
    }
}

static void step_bottom_up(search *s)
{
    size_t found = 0;
    size_t entries = 0;
#pragma omp parallel for num_threads(wki_graph_threads(s->ctx, s->rows.vertex_count)) schedule(dynamic, 2) reduction(+ : found, entries)
    for (size_t word = 0; word < s->words; word += CHUNK_WORDS)
        seek_parents(s, word, &found, &entries);
    swap_bitmaps(s);
    s->frontier_count = found;
    s->frontier_entries = entries;
}

/* Lists the difference of the bitmaps, less the vertices without edges. */
static void list_frontier(search *s)
{
    size_t count = 0;
    size_t entries = 0;
#pragma omp parallel num_threads(wki_graph_threads(s->ctx, s->words)) reduction(+ : entries)
    {
        wki_appender found;
        wki_start_appending(&found, s->frontier, &count);
#pragma omp for nowait
        for (size_t word = 0; word < s->words; word++) {
            for (uint64_t bits = s->seen[word] ^ s->seen_before[word]; bits; bits &= bits - 1) {
                uint32_t vertex = (uint32_t)word * 64 + (uint32_t)__builtin_ctzll(bits);
                size_t degree = s->rows.offsets[vertex + 1] - s->rows.offsets[vertex];
                entries += degree;
                if (degree)
                    wki_append(&found, vertex);
            }
        }
        wki_flush(&found);
    }
    s->frontier_count = count;
    s->frontier_entries = entries;
}

/* Bottom up reads at worst the unseen vertices' rows, in order, and seldom a tenth of them when it
 * is worth it; an entry costs about four times as much top down. */
static bool bottom_up_is_faster(const search *s)
{
    return s->entering.offsets &&
           s->frontier_entries > s->unseen_entries / 24 + s->rows.vertex_count / 32;
}

static wk_status run(search *s, const wki_graph_job *job)
{
    size_t count = s->rows.vertex_count;
    wki_cpu_fill_unreached(s->ctx, s->depth, count * sizeof *s->depth);
    wki_cpu_fill_unreached(s->ctx, s->parent, count * sizeof *s->parent);
    memset(s->seen, 0, s->words * sizeof *s->seen);
    if (count % 64)
        s->seen[s->words - 1] = UINT64_MAX << count % 64;
    s->frontier_count = job->source_count;
    for (size_t i = 0; i < s->frontier_count; i++)
        s->frontier[i] = s->next[i] = wki_source_at(job, i);
    s->frontier_entries = settle(s, 0, s->frontier_count, false);
    s->unseen_entries = s->rows.entry_count;
    bool listed = true;
    for (s->level = 1; s->frontier_count > 0 && s->level <= s->last_level; s->level++) {
        wk_status st = wki_progress(s->ctx, "bfs", s->level, 0);
        if (st != WK_OK)
            return st;
        s->unseen_entries -= wki_min(s->unseen_entries, s->frontier_entries);
        if (bottom_up_is_faster(s)) {
            step_bottom_up(s);
            listed = false;
            continue;
        }
        if (!listed)
            list_frontier(s);
        listed = step_top_down(s);
    }
    return WK_OK;
}

wk_status wki_cpu_bfs(wk_context *ctx, wki_graph_job *job, wki_layout *scratch)
{
    size_t count = job->rows.vertex_count;
    search s = {ctx,
                job->rows,
                job->entering,
                job->directed,
                job->depth,
                job->parent,
                .offers = job->parent ? job->parent : job->depth,
                .words = wki_divide_up(count, 64),
                .last_level = (uint32_t)job->limit};
    s.seen = wki_layout_take(scratch, s.words, sizeof *s.seen);
    s.seen_before = wki_layout_take(scratch, s.words, sizeof *s.seen);
    s.frontier = wki_layout_take(scratch, count, sizeof *s.frontier);
    s.next = wki_layout_take(scratch, count, sizeof *s.next);
    if (!scratch->base)
        return WK_OK;
    wk_status st = run(&s, job);
    job->rounds = s.level;
    return st;
}

wk_status wki_cpu_count_hops(wk_context *ctx, wki_graph_job *job, wki_layout *scratch)
{
    size_t count = job->rows.vertex_count;
    wki_graph_job hops = *job;
    hops.depth = wki_layout_take(scratch, count, sizeof *hops.depth);
    wk_status st = wki_cpu_bfs(ctx, &hops, scratch);
    if (!scratch->base || st != WK_OK)
        return st;
    bool as_real = job->flags & WK_REAL_DISTANCES;
#pragma omp parallel for num_threads(wki_graph_threads(ctx, count / 4))
    for (size_t vertex = 0; vertex < count; vertex++)
        job->distance[vertex] = wki_final_hops(hops.depth[vertex], as_real);
    job->rounds = hops.rounds;
    return st;
}
