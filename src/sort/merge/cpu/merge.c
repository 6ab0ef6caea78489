/* Merging on the CPU. By merge path (Odeh and others, 2012), each thread finds where its stripe of
 * the result begins and ends in the inputs, and merges those parts alone. It does so in batches
 * that fit the first-level cache, found in the same way, from the last to the first. */
#include "sort/merge/merge.h"
#include "sort/classic/packed_keys.h"
#include "sort/cpu/moves.h"

#include <string.h>

/* Whether key i of one array belongs before key j of another. */
static bool belongs_before(const wki_merging *m, const void *one, size_t i, const void *other,
                           size_t j)
{
    if (m->key_bytes == 16)
        return ((const wki_uint128 *)one)[i] < ((const wki_uint128 *)other)[j];
    return (wki_compared_key_at(one, m->key_bytes, m->order, i, m->value_size) | m->ignored_bits) <
           (wki_compared_key_at(other, m->key_bytes, m->order, j, m->value_size) | m->ignored_bits);
}

static void move_items(const wki_merging *m, size_t place, const wki_merge_input *from,
                       size_t index, size_t count)
{
    wki_move move = {index, place, count};
    wki_move_column(m->keys, from->keys, m->key_bytes, move);
    wki_move_column(m->values, from->values, m->value_size, move);
}

/* The other input's items from low on that go before this one of a or of b, but none from high. */
static size_t rank_in_other(const wki_merging *m, bool of_b, size_t index, size_t low, size_t high)
{
    while (low < high) {
        size_t probe = (low + high) / 2;
        if (of_b ? !belongs_before(m, m->b.keys, index, m->a.keys, probe)
                 : belongs_before(m, m->b.keys, probe, m->a.keys, index))
            low = probe + 1;
        else
            high = probe;
    }
    return low;
}

wk_status wki_cpu_merge_by_rank(wk_context *ctx, const wki_merging *m, wki_layout *layout)
{
    size_t count = wki_planning(layout) ? 0 : m->a.count + m->b.count;
#pragma omp parallel for num_threads(wki_pass_threads(ctx, count))
    for (size_t item = 0; item < count; item++) {
        bool of_b = item >= m->a.count;
        size_t index = of_b ? item - m->a.count : item;
        size_t rank = rank_in_other(m, of_b, index, 0, of_b ? m->a.count : m->b.count);
        move_items(m, index + rank, of_b ? &m->b : &m->a, index, 1);
    }
    return WK_OK;
}

/* ---- By path ---- */

enum { BATCH = 1024, CURSORS = 4 };

/* A point on the path: so many items of each input come before it. */
typedef struct {
    size_t a, b;
} point;

/* The point between two others that has so many items before it. */
static point point_at(const wki_merging *m, point from, point to, size_t taken)
{
    size_t low = wki_max(from.a, taken - wki_min(taken, to.b));
    for (size_t high = wki_min(taken - from.b, to.a); low < high;) {
        size_t probe = (low + high) / 2;
        if (belongs_before(m, m->b.keys, taken - probe - 1, m->a.keys, probe))
            high = probe;
        else
            low = probe + 1;
    }
    return (point){low, taken - low};
}

/* For a batch with few items of one input: the other's move in blocks between them. */
static void merge_by_insertion(const wki_merging *m, point from, point to)
{
    bool of_b = to.b - from.b <= to.a - from.a;
    size_t first = of_b ? from.b : from.a;
    size_t low = of_b ? from.a : from.b;
    size_t high = of_b ? to.a : to.b;
    for (size_t end = of_b ? to.b : to.a; end > first; end--) {
        size_t rank = rank_in_other(m, of_b, end - 1, low, high);
        move_items(m, rank + end, of_b ? &m->a : &m->b, rank, high - rank);
        move_items(m, rank + end - 1, of_b ? &m->b : &m->a, end - 1, 1);
        high = rank;
    }
    move_items(m, low + first, of_b ? &m->a : &m->b, low, high - low);
}

static void widen(const wki_sort_kernels *kernels, const wki_merging *m, const char *keys,
                  size_t first, size_t end, void *radix_keys)
{
    kernels->widen(keys + first * m->key_bytes, m->key_bytes, end - first, m->order, m->value_size,
                   radix_keys);
}

static void merge_by_vectors(const wki_sort_kernels *kernels, const wki_merging *m, point from,
                             point to)
{
    _Alignas(64) uint64_t radix_keys[3][BATCH + WKI_MERGE_PADDING];
    widen(kernels, m, m->a.keys, from.a, to.a, radix_keys[0]);
    widen(kernels, m, m->b.keys, from.b, to.b, radix_keys[1]);
    kernels->merge(radix_keys[0], to.a - from.a, radix_keys[1], to.b - from.b, radix_keys[2]);
    wki_items merged = wki_keys_in_place(m->keys, m->key_bytes, m->order);
    kernels->store(&merged, from.a + from.b, to.a - from.a + to.b - from.b, radix_keys[2], NULL);
}

WKI_INLINE uint16_t step(const uint64_t *radix_keys, point *at)
{
    size_t of_b = radix_keys[at->b] < radix_keys[at->a];
    size_t source = at->a ^ ((at->a ^ at->b) & -of_b); /* compilers turn ?: into a branch here */
    at->b += of_b;
    at->a += 1 - of_b;
    return (uint16_t)source;
}

/* The index of each item of the result, among a's radix keys and then b's, which are followed by
 * one that none exceeds. Each step waits for the one before, so several cursors go side by side.
 * a's last must belong last. */
static void find_sources(const uint64_t *radix_keys, size_t a_count, size_t count,
                         uint16_t *sources)
{
    size_t steps = count / CURSORS;
    point at[CURSORS];
    for (size_t c = 0; c < CURSORS; c++) {
        size_t taken = c * steps;
        size_t low = taken - wki_min(taken, count - a_count);
        for (size_t size = wki_min(taken, a_count) - low; size > 0;) {
            size_t probe = low + size / 2;
            bool is_later = radix_keys[a_count + taken - probe - 1] >= radix_keys[probe];
            low = is_later ? probe + 1 : low;
            size = (size - is_later) / 2;
        }
        at[c] = (point){low, a_count + taken - low};
    }
    for (size_t i = 0; i < steps; i++) {
#pragma GCC unroll 4
        for (size_t c = 0; c < CURSORS; c++)
            sources[c * steps + i] = step(radix_keys, &at[c]);
    }
    for (size_t i = CURSORS * steps; i < count; i++)
        sources[i] = step(radix_keys, &at[CURSORS - 1]);
}

typedef struct {
    const uint16_t *sources;
    point from;
    size_t a_count, count;
    char *buffer; /* 2 * BATCH words, which unsorted inputs' sources stay within */
} batch;

WKI_INLINE void gather_as(char *to, batch found, size_t bytes)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < found.count; i++) {
        size_t source = found.sources[i];
        __asm__("" : "+r"(source)); /* keeps the loop scalar: the compiler's gathers are slower */
        memcpy(to + i * bytes, found.buffer + source * bytes, bytes);
    }
}

static void gather(char *to, const char *a, const char *b, batch found, size_t bytes)
{
    if (!to || !bytes)
        return;
    to += (found.from.a + found.from.b) * bytes;
    a += found.from.a * bytes;
    b += found.from.b * bytes;
    if (bytes > 8 || (bytes & (bytes - 1))) {
        for (size_t i = found.count; i-- > 0;) {
            size_t source = wki_min(found.sources[i], found.count - 1);
            size_t of_b = source >= found.a_count;
            const char *const inputs[] = {a, b};
            const char *item = inputs[of_b] + (source - of_b * found.a_count) * bytes;
            if (bytes == 16)
                memmove(to + i * 16, item, 16);
            else
                memmove(to + i * bytes, item, bytes);
        }
        return;
    }
    memcpy(found.buffer, a, found.a_count * bytes);
    memcpy(found.buffer + found.a_count * bytes, b, (found.count - found.a_count) * bytes);
    if (bytes == 8)
        gather_as(to, found, 8);
    else if (bytes == 4)
        gather_as(to, found, 4);
    else if (bytes == 2)
        gather_as(to, found, 2);
    else
        gather_as(to, found, 1);
}

static void find_wide_sources(const wki_merging *m, point from, point to, uint16_t *sources)
{
    const wki_uint128 *a = m->a.keys;
    const wki_uint128 *b = m->b.keys;
    for (point at = from; at.a < to.a || at.b < to.b;) {
        size_t of_b = at.a == to.a || (at.b < to.b && b[at.b] < a[at.a]);
        *sources++ = (uint16_t)(of_b ? to.a - from.a + at.b - from.b : at.a - from.a);
        at = (point){at.a + 1 - of_b, at.b + of_b};
    }
}

static void merge_by_sources(const wki_sort_kernels *kernels, const wki_merging *m, point from,
                             point to)
{
    size_t b_end = rank_in_other(m, false, to.a - 1, from.b, to.b);
    move_items(m, to.a + b_end, &m->b, b_end, to.b - b_end);
    to.b = b_end;
    uint16_t sources[BATCH];
    _Alignas(64) uint64_t radix_keys[2 * BATCH];
    batch found = {sources, from, to.a - from.a, to.a - from.a + to.b - from.b, (char *)radix_keys};
    if (m->key_bytes == 16) {
        find_wide_sources(m, from, to, sources);
    } else {
        widen(kernels, m, m->a.keys, from.a, to.a, radix_keys);
        widen(kernels, m, m->b.keys, from.b, to.b, radix_keys + found.a_count);
        for (size_t i = 0; i < found.count && m->ignored_bits; i++)
            radix_keys[i] |= m->ignored_bits;
        /* Unsorted inputs may lead a's cursors on into these. */
        memset(radix_keys + found.count, 0xFF,
               (found.count / CURSORS + CURSORS) * sizeof *radix_keys);
        find_sources(radix_keys, found.a_count, found.count, sources);
    }
    gather(m->keys, m->a.keys, m->b.keys, found, m->key_bytes);
    gather(m->values, m->a.values, m->b.values, found, m->value_size);
}

/* What the next search and batch will read, which the processor would not guess in time. */
static void prefetch(const char *items, size_t bytes, size_t first, size_t end)
{
    for (size_t at = first * bytes; at < end * bytes && first >= BATCH; at += 64)
        __builtin_prefetch(items + at - BATCH * bytes, 0, 2);
}

void wki_cpu_merge_part(wki_simd simd, const wki_merging *m, size_t first, size_t end)
{
    const wki_sort_kernels *kernels = wki_sort_kernels_for(simd, m->key_bytes);
    bool by_vectors = kernels->merge && !m->value_size && !m->ignored_bits && m->key_bytes <= 8;
    const point whole = {m->a.count, m->b.count};
    const point start = point_at(m, (point){0, 0}, whole, first);
    point to = point_at(m, start, whole, end);
    if (wki_min(to.a - start.a, to.b - start.b) <= (end - first) / BATCH) {
        merge_by_insertion(m, start, to);
        return;
    }
    while (end > first) {
        size_t count = wki_min(BATCH, end - first);
        end -= count;
        point from = point_at(m, start, to, end);
        prefetch(m->a.keys, m->key_bytes, from.a, to.a);
        prefetch(m->b.keys, m->key_bytes, from.b, to.b);
        if (wki_min(to.a - from.a, to.b - from.b) <= count / (by_vectors ? 256 : 64))
            merge_by_insertion(m, from, to);
        else if (by_vectors)
            merge_by_vectors(kernels, m, from, to);
        else
            merge_by_sources(wki_sort_kernels_for(simd, 8), m, from, to);
        to = from;
    }
}

void wki_cpu_merge(wki_simd simd, int threads, const wki_merging *m)
{
    size_t count = m->a.count + m->b.count;
    size_t stripe = wki_divide_up(count, (size_t)threads);
    if (threads == 1) {
        wki_cpu_merge_part(simd, m, 0, count);
        return;
    }
#pragma omp parallel for num_threads(threads)
    for (size_t first = 0; first < count; first += stripe)
        wki_cpu_merge_part(simd, m, first, wki_min(first + stripe, count));
}

wk_status wki_cpu_merge_by_path(wk_context *ctx, const wki_merging *m, wki_layout *layout)
{
    if (!wki_planning(layout))
        wki_cpu_merge(ctx->simd, wki_pass_threads(ctx, m->a.count + m->b.count), m);
    return WK_OK;
}

/* ---- Checking the order ---- */

enum { CHECKED_KEYS = 512 };

/* Of the keys from first up to end, the first that is below the one before it; or SIZE_MAX. */
static size_t find_fall(const wk_context *ctx, const wki_merging *m, const char *keys, size_t first,
                        size_t end)
{
    const wki_sort_kernels *kernels = wki_sort_kernels_for(ctx->simd, wki_max(m->key_bytes, 4));
    _Alignas(64) uint64_t radix_keys[CHECKED_KEYS + 1];
    for (; first < end; first += CHECKED_KEYS) {
        size_t count = wki_min(CHECKED_KEYS, end - first) + 1;
        widen(kernels, m, keys, first - 1, first - 1 + count, radix_keys);
        size_t length = kernels->end_of_run(radix_keys, count);
        if (length < count)
            return first - 1 + length;
    }
    return SIZE_MAX;
}

wk_status wki_cpu_find_disorder(wk_context *ctx, const wki_merging *m, const wki_merge_input *input,
                                wki_layout *layout, size_t *first)
{
    size_t count = wki_planning(layout) ? 0 : input->count;
    int threads = wki_pass_threads(ctx, count);
    if (threads == 1) {
        *first = find_fall(ctx, m, input->keys, 1, count);
        return WK_OK;
    }
    size_t stripe = wki_divide_up(count, (size_t)threads);
    size_t found = SIZE_MAX;
#pragma omp parallel for reduction(min : found) num_threads(threads)
    for (size_t at = 1; at < count; at += stripe)
        found = wki_min(found, find_fall(ctx, m, input->keys, at, wki_min(at + stripe, count)));
    *first = found;
    return WK_OK;
}
