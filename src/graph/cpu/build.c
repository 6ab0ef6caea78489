/* Edges become rows in two steps, neither with atomics or scattered misses of the cache.
 *
 * First each thread deals its share of the edges into buckets of consecutive vertices, straight
 * into the arrays that the graph will keep. Weights are dealt before targets, so that their input
 * can be freed before the targets take memory. Then each bucket, which fits a core's cache, is
 * sorted into rows where it lies. Last, the gaps that duplicates left are closed. */
#include "graph/cpu/methods.h"
#include "graph/cpu/row_sort.h"
#include "graph/graph.h"

#include <stdlib.h>

enum {
    BUCKET_ENTRIES = 32768,
    MOST_BUCKETS = 2048, /* unless the vertices need more; each is a stream of writes */
    MOST_SHIFT = 16      /* a vertex's place in its bucket is a uint16_t */
};

typedef struct {
    wk_context *ctx;
    wki_edges *edges;
    wk_type stored;
    size_t width; /* of a weight, or 0 */
    unsigned shift, target_bits;
    size_t shares, buckets;

    size_t *places;  /* by share and bucket: where its first entry goes */
    size_t *cursors; /* the same, as they move on */
    size_t *begins;  /* by bucket, and the end of the last */
    size_t *kept;    /* by bucket: its entries after merging */

    uint64_t *offsets;
    wki_entries entries;
    uint16_t *rows_in_bucket;
} builder;

static size_t first_edge(const builder *b, size_t share)
{
    return b->edges->count / b->shares * share + wki_min(share, b->edges->count % b->shares);
}

static void plan(builder *b)
{
    size_t vertices = b->edges->vertex_count;
    size_t entries = b->edges->count * (b->edges->undirected ? 2 : 1);
    size_t wanted = wki_min(entries / BUCKET_ENTRIES + 1, MOST_BUCKETS);
    while (b->shift < MOST_SHIFT && vertices >> b->shift > wanted)
        b->shift++;
    while ((size_t)1 << b->target_bits < vertices)
        b->target_bits++;
    b->buckets = wki_divide_up(vertices, (size_t)1 << b->shift);
    b->shares = (size_t)wki_graph_threads(b->ctx, entries);
}

static void count_entries(builder *b)
{
    const wki_edges edges = *b->edges;
#pragma omp parallel for num_threads(b->shares)
    for (size_t share = 0; share < b->shares; share++) {
        size_t *counts = b->places + share * b->buckets;
        memset(counts, 0, b->buckets * sizeof *counts);
        for (size_t at = first_edge(b, share), end = first_edge(b, share + 1); at < end; at++) {
            counts[edges.from[at] >> b->shift]++;
            if (edges.undirected)
                counts[edges.to[at] >> b->shift]++;
        }
    }
    size_t before = 0;
    for (size_t bucket = 0; bucket < b->buckets; bucket++) {
        b->begins[bucket] = before;
        for (size_t share = 0; share < b->shares; share++) {
            size_t own = b->places[share * b->buckets + bucket];
            b->places[share * b->buckets + bucket] = before;
            before += own;
        }
    }
    b->begins[b->buckets] = before;
}

static size_t *rewind_cursors(const builder *b, size_t share)
{
    return memcpy(b->cursors + share * b->buckets, b->places + share * b->buckets,
                  b->buckets * sizeof(size_t));
}

static void deal_weights(const builder *b, size_t share)
{
    const wki_edges edges = *b->edges;
    const builder own = *b;
    size_t *cursors = rewind_cursors(b, share);
    for (size_t at = first_edge(b, share), end = first_edge(b, share + 1); at < end; at++) {
        uint64_t key =
            wki_key_of_weight(own.stored, wki_weight(edges.weights, edges.weight_type, at));
        wki_store_weight_key(own.entries.weight_keys, own.width,
                             cursors[edges.from[at] >> own.shift]++, key);
        if (edges.undirected)
            wki_store_weight_key(own.entries.weight_keys, own.width,
                                 cursors[edges.to[at] >> own.shift]++, key);
    }
}

static inline void deal_entry(const builder *b, size_t *cursors, uint32_t row, uint32_t target)
{
    size_t place = cursors[row >> b->shift]++;
    b->entries.targets[place] = target;
    b->rows_in_bucket[place] = (uint16_t)(row & ((1U << b->shift) - 1));
    __builtin_prefetch(&b->entries.targets[place + 16], 1);
    __builtin_prefetch(&b->rows_in_bucket[place + 32], 1);
}

static void deal_targets(const builder *b, size_t share)
{
    const wki_edges edges = *b->edges;
    const builder own = *b;
    size_t *cursors = rewind_cursors(b, share);
    for (size_t at = first_edge(b, share), end = first_edge(b, share + 1); at < end; at++) {
        deal_entry(&own, cursors, edges.from[at], edges.to[at]);
        if (edges.undirected)
            deal_entry(&own, cursors, edges.to[at], edges.from[at]);
    }
}

static void deal(const builder *b, void (*deal_share)(const builder *, size_t))
{
#pragma omp parallel for num_threads(b->shares)
    for (size_t share = 0; share < b->shares; share++)
        deal_share(b, share);
}

static size_t rows_of_bucket(const builder *b, size_t bucket)
{
    return wki_min((size_t)1 << b->shift, b->edges->vertex_count - (bucket << b->shift));
}

/* Leaves the bucket's offsets counting from its own start. */
static void sort_bucket(const builder *b, size_t bucket, wki_entries spare)
{
    size_t width = b->width;
    size_t count = b->begins[bucket + 1] - b->begins[bucket];
    size_t row_count = rows_of_bucket(b, bucket);
    wki_entries own = wki_entries_from(b->entries, width, b->begins[bucket]);
    const uint16_t *rows = b->rows_in_bucket + b->begins[bucket];
    uint64_t *offsets = b->offsets + (bucket << b->shift);

    memset(offsets, 0, row_count * sizeof *offsets);
    for (size_t at = 0; at < count; at++)
        offsets[rows[at]]++;
    for (size_t row = 0, before = 0; row < row_count; row++) {
        size_t degree = offsets[row];
        offsets[row] = before;
        before += degree;
    }
    for (size_t at = 0; at < count; at++) {
        size_t place = offsets[rows[at]]++;
        spare.targets[place] = own.targets[at];
        wki_store_weight_key(spare.weight_keys, width, place,
                             wki_load_weight_key(own.weight_keys, width, at));
    }
    size_t kept = 0;
    for (size_t row = 0, begin = 0; row < row_count; row++) {
        size_t end = offsets[row];
        offsets[row] = kept;
        if (end > begin)
            kept += wki_sort_row(wki_entries_from(spare, width, begin), end - begin, width,
                                 b->target_bits, wki_entries_from(own, width, kept));
        begin = end;
    }
    for (size_t at = 0; width && !wki_type_is_unsigned(b->stored) && at < kept; at++)
        wki_store_weight_key(
            own.weight_keys, 8, at,
            wki_weight_of_key(b->stored, wki_load_weight_key(own.weight_keys, 8, at)));
    b->kept[bucket] = kept;
}

/* Sorts the buckets with least to most entries. */
static wk_status sort_buckets(const builder *b, size_t least, size_t most, size_t threads)
{
    size_t room = 0;
    for (size_t bucket = 0; bucket < b->buckets; bucket++) {
        size_t count = b->begins[bucket + 1] - b->begins[bucket];
        room = count >= least && count <= most ? wki_max(room, count) : room;
    }
    room = wki_round_up(room + WKI_ROW_SLACK, 64);
    char *memory = NULL;
    wk_status st = wki_alloc_array(b->ctx, threads * room, 4 + b->width, (void **)&memory);
    if (st != WK_OK)
        return st;
    size_t next = 0;
#pragma omp parallel for num_threads(threads)
    for (size_t thread = 0; thread < threads; thread++) {
        char *mine = memory + thread * room * (4 + b->width);
        wki_entries spare = {(uint32_t *)(void *)mine, mine + room * 4};
        for (size_t bucket;
             (bucket = __atomic_fetch_add(&next, 1, __ATOMIC_RELAXED)) < b->buckets;) {
            size_t count = b->begins[bucket + 1] - b->begins[bucket];
            if (count >= least && count <= most)
                sort_bucket(b, bucket, spare);
        }
    }
    wki_free_pages(memory, threads * room * (4 + b->width));
    return WK_OK;
}

static void close_gaps_in(const builder *b, char *array, size_t width)
{
    size_t total = 0;
    for (size_t bucket = 0; bucket < b->buckets; total += b->kept[bucket++])
        if (total < b->begins[bucket])
            memmove(array + total * width, array + b->begins[bucket] * width,
                    b->kept[bucket] * width);
    wki_drop_pages(array + total * width, (b->begins[b->buckets] - total) * width);
}

static size_t close_gaps(const builder *b)
{
    close_gaps_in(b, (char *)b->entries.targets, sizeof(uint32_t));
    if (b->width)
        close_gaps_in(b, b->entries.weight_keys, b->width);
    size_t total = 0;
    for (size_t bucket = 0; bucket < b->buckets; total += b->kept[bucket++])
        b->begins[bucket] = total;
#pragma omp parallel for num_threads(wki_graph_threads(b->ctx, b->edges->vertex_count / 8))
    for (size_t bucket = 0; bucket < b->buckets; bucket++) {
        uint64_t *offsets = b->offsets + (bucket << b->shift);
        uint64_t begin = b->begins[bucket];
        for (size_t row = 0, count = rows_of_bucket(b, bucket); row < count; row++)
            offsets[row] += begin;
    }
    return b->offsets[b->edges->vertex_count] = total;
}

/* Pages are touched later, in an order that keeps the peak low. */
static wk_status reserve(builder *b, size_t entries)
{
    wk_context *ctx = b->ctx;
    size_t table = b->shares * b->buckets;
    wk_status st =
        wki_alloc_array(ctx, 2 * table + 2 * b->buckets + 1, sizeof(size_t), (void **)&b->places);
    if (st != WK_OK)
        return st;
    b->cursors = b->places + table;
    b->begins = b->cursors + table;
    b->kept = b->begins + b->buckets + 1;
    st = wki_alloc_array(ctx, (size_t)b->edges->vertex_count + 1, 8, (void **)&b->offsets);
    if (st == WK_OK)
        st = wki_alloc_array(ctx, entries + 16, 4, (void **)&b->entries.targets);
    if (st == WK_OK)
        st = wki_alloc_array(ctx, entries + 32, 2, (void **)&b->rows_in_bucket);
    if (st == WK_OK && b->width)
        st = wki_alloc_array(ctx, entries, b->width, (void **)&b->entries.weight_keys);
    return st;
}

static void release(const void **array, size_t bytes)
{
    if (*array)
        wki_free_pages((void *)*array, bytes);
    *array = NULL;
}

wk_status wki_cpu_build_rows(wk_context *ctx, wki_edges *edges, wk_type stored, bool owned,
                             wki_rows *rows)
{
    builder b = {ctx, edges, stored, .width = edges->weights ? wki_type_bytes(stored) : 0};
    size_t entries = edges->count * (edges->undirected ? 2 : 1);
    plan(&b);
    /* Owned weights are freed before the targets take their memory. */
    size_t freed = owned && b.width ? edges->count * wki_type_bytes(edges->weight_type) : 0;
    size_t later = entries * 6 + (size_t)edges->vertex_count * sizeof *b.offsets;
    wk_status st = wki_graph_check_room(ctx, entries * b.width + later - wki_min(later, freed));
    if (st == WK_OK)
        st = reserve(&b, entries);
    if (st == WK_OK) {
        count_entries(&b);
        if (b.width)
            deal(&b, deal_weights);
        if (owned)
            release(&edges->weights, edges->count * wki_type_bytes(edges->weight_type));
        deal(&b, deal_targets);
        if (owned) {
            release((const void **)&edges->from, edges->count * sizeof *edges->from);
            release((const void **)&edges->to, edges->count * sizeof *edges->to);
        }
        /* Outsize buckets take turns, so that all the spare room is a small part of the graph, and
         * go first, while most of the offsets take no memory. */
        size_t usual = wki_max(entries / (4 * b.shares), 2 * BUCKET_ENTRIES);
        st = sort_buckets(&b, usual + 1, SIZE_MAX, 1);
        if (st == WK_OK)
            st = sort_buckets(&b, 0, usual, b.shares);
    }
    release((const void **)&b.rows_in_bucket, entries * sizeof *b.rows_in_bucket);
    *rows = (wki_rows){b.offsets, b.entries.targets,   b.entries.weight_keys,
                       0,         edges->vertex_count, stored};
    if (st == WK_OK)
        rows->entry_count = close_gaps(&b);
    else
        wki_rows_free(ctx, WKI_CPU, rows);
    free(b.places);
    return st;
}
