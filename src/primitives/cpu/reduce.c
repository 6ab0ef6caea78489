/* Reductions on the CPU: threads take chunks that are subtrees, and walk them leaf by leaf. */
#include "primitives/reduce.h"

#include "core/simd.h"
#include "primitives/cpu/keys.h"
#include "primitives/cpu/reduce_avx512.h"

enum { MAX_CHUNKS = 512, LEAST_CHUNK_BYTES = 128 * 1024, MAX_QUADS = WKI_ROW_BYTES / 8 };

/* Prefetching slows an array that the caches may hold (4 to 8 MB, on a Xeon). */
enum { CACHED_BYTES = 16 * 1024 * 1024 };

/* Left to itself the compiler keeps the columns' sums in memory, so they are spelled out as vectors
 * of four, which are split or kept whole to suit each instruction set. */
typedef double quad __attribute__((vector_size(32)));
typedef int64_t quad_mask __attribute__((vector_size(32)));

#define QUAD_AT(type, array, i)                                                                    \
    ((quad){wki_real_at(type, array, i), wki_real_at(type, array, (i) + 1),                        \
            wki_real_at(type, array, (i) + 2), wki_real_at(type, array, (i) + 3)})

/* Adds four terms, as the GPU's real_columns adds one. */
WKI_SIMD_BODY void add_quad(wk_type type, bool has_y, bool careful, const wki_reduction *how,
                            const void *x, const void *y, size_t i, quad *sum, quad_mask *skipped)
{
    quad a = QUAD_AT(type, x, i);
    quad b = has_y ? QUAD_AT(type, y, i) : a;
    if (!careful) {
        *sum += has_y ? a * b : a;
        return;
    }
    quad scale = {how->scale[0], how->scale[1], how->scale[0], how->scale[1]};
    quad term = has_y ? (a * scale) * (b * scale) : a * scale;
    /* NOLINTNEXTLINE(misc-redundant-expression): only a NaN differs from itself. */
    quad_mask skip = ((a != a) | (b != b)) & -(int64_t)how->skip_nan;
    *skipped -= skip;
    *sum += (quad)((quad_mask)term & ~skip);
}

/* x and y point at a leaf of so many bytes. A short last row is padded with zeros. */
WKI_SIMD_BODY wki_partial real_leaf(wk_type type, bool has_y, bool careful,
                                    const wki_reduction *how, const char *x, const char *y,
                                    size_t bytes)
{
    const size_t quads = WKI_ROW_BYTES / wki_type_bytes(type) / 4;
    quad sums[MAX_QUADS] = {{0}};
    quad_mask skipped = {0};
    _Alignas(64) char padded[2][WKI_ROW_BYTES];
    for (size_t at = 0; at < bytes; at += WKI_ROW_BYTES) {
        const void *x_row = x + at;
        const void *y_row = has_y ? y + at : NULL;
        if (__builtin_expect(bytes - at < WKI_ROW_BYTES, 0)) {
            memset(padded, 0, sizeof padded);
            for (size_t i = 0; i < bytes - at; i++) {
                padded[0][i] = x[at + i];
                padded[1][i] = (has_y ? y : x)[at + i];
            }
            x_row = padded[0];
            y_row = padded[1];
        }
#pragma GCC unroll 16
        for (size_t k = 0; k < quads; k++)
            add_quad(type, has_y, careful, how, x_row, y_row, 4 * k, &sums[k], &skipped);
    }
    double s[MAX_QUADS] = {0};
#pragma GCC unroll 16
    for (size_t k = 0; k < quads; k++)
        s[k] = (sums[k][0] + sums[k][1]) + (sums[k][2] + sums[k][3]);
    return (wki_partial){.real = {wki_add_in_pairs(s, quads),
                                  (uint64_t)(skipped[0] + skipped[1] + skipped[2] + skipped[3])}};
}

WKI_SIMD_BODY wki_partial real_chunk(wk_type type, bool has_y, bool careful, wki_reduction how,
                                     wki_vectors chunk)
{
    size_t bytes = chunk.count * wki_type_bytes(type);
    wki_pairwise pairwise;
    pairwise.count = 0;
    for (size_t at = 0; at < bytes; at += WKI_LEAF_BYTES)
        wki_pairwise_push(WKI_REAL_SUM, &pairwise,
                          real_leaf(type, has_y, careful, &how, (const char *)chunk.x + at,
                                    has_y ? (const char *)chunk.y + at : NULL,
                                    wki_min(bytes - at, WKI_LEAF_BYTES)));
    return wki_pairwise_total(WKI_REAL_SUM, &pairwise);
}

/* The products of 64-bit integers vectorise if they are really of 32 bits. False if they are not.
 */
WKI_SIMD_BODY bool add_narrow_products(wk_type type, const uint64_t *x, const uint64_t *y,
                                       size_t count, wki_exact_sum *sum)
{
    const uint64_t bias = type == WK_I64 ? (uint64_t)1 << 31 : 0;
    uint64_t seen = 0;
    int64_t low = 0;
    int64_t high = 0;
    for (size_t i = 0; i < count; i++) {
        seen |= (x[i] + bias) | (y[i] + bias);
        uint64_t product = x[i] * y[i];
        low += (int64_t)(product & UINT32_MAX);
        high += type == WK_I64 ? (int64_t)product >> 32 : (int64_t)(product >> 32);
    }
    if (seen > UINT32_MAX)
        return false;
    sum->low = low;
    sum->high = high;
    return true;
}

/* Exact sums and searches go by stretches, of which all but the first begin at a cache line. */
WKI_SIMD_BODY size_t end_of_stretch(wk_type type, wki_vectors chunk, size_t begin)
{
    size_t bytes = wki_type_bytes(type), past_line = ((uintptr_t)chunk.x + begin * bytes) % 64;
    return wki_min(begin + (4 * WKI_LEAF_BYTES - past_line) / bytes, chunk.count);
}

WKI_SIMD_BODY wki_partial exact_chunk(wk_type type, bool has_y, wki_vectors chunk)
{
    wki_partial total = wki_no_partial(WKI_EXACT_SUM);
    bool is_narrow = has_y && wki_type_bytes(type) == 8; /* so far */
    for (size_t begin = 0, end = 0; begin < chunk.count; begin = end) {
        end = end_of_stretch(type, chunk, begin);
        wki_exact_sum sum = wki_no_exact_sum();
        is_narrow =
            is_narrow && add_narrow_products(type, (const uint64_t *)chunk.x + begin,
                                             (const uint64_t *)chunk.y + begin, end - begin, &sum);
        for (size_t i = begin; !is_narrow && i < end; i++)
            wki_add_exact_term(type, has_y, chunk.x, chunk.y, i, &sum);
        total = wki_merge_partials(WKI_EXACT_SUM, total, wki_exact_total(sum));
    }
    return total;
}

/* Tracking positions would keep the loop from vectorising, so only the best stretch is searched for
 * its key. No key is below 0. */
WKI_SIMD_BODY wki_partial best_of_chunk(wk_type type, const wki_reduction *how, wki_vectors chunk)
{
    const wki_key_order order = how->order;
    enum { STEP = 128 };
    uint64_t best = UINT64_MAX;
    size_t position = 0;
    for (size_t begin = 0, end = 0; begin < chunk.count && best; begin = end) {
        end = end_of_stretch(type, chunk, begin);
        uint64_t key = wki_least_key(type, &order, chunk.x, begin, end - begin);
        if (key < best) {
            best = key;
            position = begin;
        }
    }
    if (!how->needs_position && wki_key_tells_value(&order, best))
        return (wki_partial){.best = {best, position}};
    for (size_t passed = STEP; passed == STEP && position < chunk.count; position += passed)
        passed = wki_find_key(type, &order, chunk.x, position,
                              wki_min(STEP, chunk.count - position), best);
    return (wki_partial){.best = {best, position}};
}

WKI_SIMD_BODY wki_partial typed_chunk(wk_type type, wki_reduction how, wki_vectors chunk)
{
    if (!wki_type_is_float(type))
        return chunk.y ? exact_chunk(type, true, chunk) : exact_chunk(type, false, chunk);
    if (how.careful)
        return chunk.y ? real_chunk(type, true, true, how, chunk)
                       : real_chunk(type, false, true, how, chunk);
    return chunk.y ? real_chunk(type, true, false, how, chunk)
                   : real_chunk(type, false, false, how, chunk);
}

WKI_SIMD_BODY void search_chunk(const wki_reduction *how, const wki_vectors *chunk,
                                wki_partial *result)
{
#define SEARCH(TYPE)                                                                               \
    case TYPE:                                                                                     \
        *result = best_of_chunk(TYPE, how, *chunk);                                                \
        break;
    switch ((int)WKI_KEY_CLASS(chunk->type)) {
        WKI_EACH_KEY_CLASS(SEARCH)
    default:
        break;
    }
}

WKI_SIMD_BODY void sum_chunk(const wki_reduction *how, const wki_vectors *chunk,
                             wki_partial *result)
{
#define SUM(TYPE)                                                                                  \
    case TYPE:                                                                                     \
        *result = typed_chunk(TYPE, *how, *chunk);                                                 \
        break;
    switch (chunk->type) {
        WKI_EACH_TYPE(SUM)
    }
}

WKI_SIMD_VARIANTS(search_chunk,
                  (const wki_reduction *how, const wki_vectors *chunk, wki_partial *result),
                  (how, chunk, result));
WKI_SIMD_VARIANTS(sum_chunk,
                  (const wki_reduction *how, const wki_vectors *chunk, wki_partial *result),
                  (how, chunk, result));

void wki_cpu_reduce_part(wki_simd simd, const wki_reduction *how, const wki_vectors *part,
                         wki_partial *result)
{
    (how->kind == WKI_LEAST_KEY ? search_chunk_variants : sum_chunk_variants)[simd](how, part,
                                                                                    result);
}

/* A plain sum of floats with AVX-512. What is left at the end is a short subtree like any other. */
static wki_partial wide_chunk(wki_vectors chunk, bool prefetches)
{
    size_t bytes = chunk.count * wki_type_bytes(chunk.type);
    wki_pairwise pairwise;
    pairwise.count = 0;
    for (size_t at = 0; at < bytes; at += WKI_WIDE_BYTES) {
        double sum = wki_sum_wide_leaves(chunk.type, prefetches, (const char *)chunk.x + at,
                                         chunk.y ? (const char *)chunk.y + at : NULL,
                                         wki_min(bytes - at, WKI_WIDE_BYTES));
        wki_pairwise_push(WKI_REAL_SUM, &pairwise, (wki_partial){.real = {sum, 0}});
    }
    return wki_pairwise_total(WKI_REAL_SUM, &pairwise);
}

static wki_partial reduce_range(wki_simd simd, const wki_reduction *how, wki_vectors all,
                                size_t first, size_t count)
{
    size_t item_bytes = wki_type_bytes(all.type);
    wki_vectors chunk = all;
    chunk.count = count;
    chunk.x = (const char *)all.x + first * item_bytes;
    chunk.y = all.y ? (const char *)all.y + first * item_bytes : NULL;
    if (simd == WKI_AVX512 && how->kind == WKI_REAL_SUM && !how->careful)
        return wide_chunk(chunk,
                          all.count * item_bytes > CACHED_BYTES && wki_sums_gain_by_prefetching());
    wki_partial partial;
    wki_cpu_reduce_part(simd, how, &chunk, &partial);
    if (how->kind == WKI_LEAST_KEY)
        partial.best.position += first;
    return partial;
}

wk_status wki_cpu_reduce(wk_context *ctx, wki_vectors all, size_t position, void *scratch,
                         void *job)
{
    (void)position, (void)scratch;
    wki_reduce_job *reduction = job;
    const wki_reduction *how = &reduction->how;
    size_t item_bytes = wki_type_bytes(all.type);
    int threads = wki_vector_threads(ctx, all.count * item_bytes * (all.y ? 2 : 1));
    if (threads == 1) {
        wki_pairwise_push(how->kind, &reduction->pairwise,
                          reduce_range(ctx->simd, how, all, 0, all.count));
        return WK_OK;
    }
    size_t chunk_count = LEAST_CHUNK_BYTES >> __builtin_ctzll(item_bytes);
    while (chunk_count * MAX_CHUNKS < all.count)
        chunk_count *= 2;
    size_t chunks = wki_divide_up(all.count, chunk_count);
    wki_partial partials[MAX_CHUNKS];
    _Atomic size_t unbeatable = SIZE_MAX; /* a chunk with the key 0: no later one can win */
#pragma omp parallel for num_threads((int)wki_min((size_t)threads, chunks))
    for (size_t i = 0; i < chunks; i++) {
        size_t first = i * chunk_count;
        partials[i] = i > unbeatable ? wki_no_partial(how->kind)
                                     : reduce_range(ctx->simd, how, all, first,
                                                    wki_min(chunk_count, all.count - first));
        if (how->kind == WKI_LEAST_KEY && partials[i].best.key == 0)
            unbeatable = i;
    }
    for (size_t i = 0; i < chunks; i++)
        wki_pairwise_push(how->kind, &reduction->pairwise, partials[i]);
    return WK_OK;
}
