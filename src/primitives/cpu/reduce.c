/* Reductions on the CPU: threads take chunks that are subtrees, and walk them leaf by leaf. */
#include "primitives/reduce.h"

#include "core/simd.h"
#include "primitives/cpu/reduce_avx512.h"

enum { MAX_CHUNKS = 512, LEAST_CHUNK_BYTES = 128 * 1024, MAX_QUADS = WKI_ROW_BYTES / 16 };

/* Prefetching slows an array that the caches may hold (4 to 8 MB, on a Xeon). */
enum { CACHED_BYTES = 16 * 1024 * 1024 };

/* Left to itself the compiler keeps the columns' sums in memory, so they are spelled out as vectors
 * of four, which are split or kept whole to suit each twin. */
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

/* x and y point at a whole leaf. */
WKI_SIMD_BODY wki_partial real_leaf(wk_type type, bool has_y, bool careful, wki_reduction how,
                                    const void *x, const void *y)
{
    const size_t quads = WKI_ROW_BYTES / wki_type_bytes(type) / 4;
    quad sums[MAX_QUADS] = {{0}};
    quad_mask skipped = {0};
    for (size_t row = 0; row < WKI_LEAF_ROWS; row++) {
#pragma GCC unroll 8
        for (size_t k = 0; k < quads; k++)
            add_quad(type, has_y, careful, &how, x, y, 4 * (row * quads + k), &sums[k], &skipped);
    }
    double s[MAX_QUADS];
#pragma GCC unroll 8
    for (size_t k = 0; k < MAX_QUADS; k++)
        s[k] = (sums[k][0] + sums[k][1]) + (sums[k][2] + sums[k][3]);
    double total = ((s[0] + s[1]) + (s[2] + s[3])) + ((s[4] + s[5]) + (s[6] + s[7]));
    return (wki_partial){
        .real = {total, (uint64_t)(skipped[0] + skipped[1] + skipped[2] + skipped[3])}};
}

WKI_SIMD_BODY wki_partial real_chunk(wk_type type, bool has_y, bool careful, wki_reduction how,
                                     wki_vectors chunk)
{
    size_t bytes = chunk.count * wki_type_bytes(type);
    _Alignas(64) char padded[2][WKI_LEAF_BYTES];
    wki_pile pile;
    pile.count = 0;
    for (size_t at = 0; at < bytes; at += WKI_LEAF_BYTES) {
        const void *x = (const char *)chunk.x + at;
        const void *y = has_y ? (const char *)chunk.y + at : NULL;
        if (bytes - at < WKI_LEAF_BYTES) {
            memset(padded, 0, sizeof padded);
            x = memcpy(padded[0], x, bytes - at);
            y = has_y ? memcpy(padded[1], y, bytes - at) : NULL;
        }
        wki_pile_push(WKI_REAL_SUM, &pile, real_leaf(type, has_y, careful, how, x, y));
    }
    return wki_pile_total(WKI_REAL_SUM, &pile);
}

WKI_SIMD_BODY wki_partial exact_chunk(wk_type type, bool has_y, wki_vectors chunk)
{
    const size_t leaf_count = WKI_LEAF_BYTES / wki_type_bytes(type);
    wki_partial total = wki_no_partial(WKI_EXACT_SUM);
    for (size_t begin = 0; begin < chunk.count; begin += leaf_count) {
        size_t end = wki_min(begin + leaf_count, chunk.count);
        wki_exact_sum sum = wki_no_exact_sum();
        for (size_t i = begin; i < end; i++)
            wki_add_exact_term(type, has_y, chunk.x, chunk.y, i, &sum);
        total = wki_merge_partials(WKI_EXACT_SUM, total, wki_exact_total(sum));
    }
    return total;
}

WKI_SIMD_BODY uint64_t least_key(wk_type type, wki_reduction how, const void *x, size_t begin,
                                 size_t end)
{
    uint32_t narrow = UINT32_MAX;
    uint64_t wide = UINT64_MAX;
    for (size_t i = begin; i < end; i++) {
        if (wki_type_bytes(type) == 8) {
            uint64_t key = wki_wide_key(type, &how, x, i);
            wide = key < wide ? key : wide;
        } else {
            uint32_t key = wki_narrow_key(type, &how, x, i);
            narrow = key < narrow ? key : narrow;
        }
    }
    return wki_type_bytes(type) == 8 ? wide : narrow;
}

/* Tracking positions would keep the loop from vectorising, so only the best leaf is searched. */
WKI_SIMD_BODY wki_partial best_of_chunk(wk_type type, wki_reduction how, wki_vectors chunk)
{
    const size_t leaf_count = WKI_LEAF_BYTES / wki_type_bytes(type);
    uint64_t best = UINT64_MAX;
    size_t position = 0;
    for (size_t begin = 0; begin < chunk.count; begin += leaf_count) {
        uint64_t key =
            least_key(type, how, chunk.x, begin, wki_min(begin + leaf_count, chunk.count));
        if (key < best) {
            best = key;
            position = begin;
        }
    }
    while (position + 1 < chunk.count &&
           least_key(type, how, chunk.x, position, position + 1) != best)
        position++;
    return (wki_partial){.best = {best, position}};
}

WKI_SIMD_BODY wki_partial typed_chunk(wk_type type, wki_reduction how, wki_vectors chunk)
{
    if (how.kind == WKI_LEAST_KEY)
        return best_of_chunk(WKI_UNSIGNED(type), how, chunk);
    if (!wki_type_is_float(type))
        return chunk.y ? exact_chunk(type, true, chunk) : exact_chunk(type, false, chunk);
    if (how.careful)
        return chunk.y ? real_chunk(type, true, true, how, chunk)
                       : real_chunk(type, false, true, how, chunk);
    return chunk.y ? real_chunk(type, true, false, how, chunk)
                   : real_chunk(type, false, false, how, chunk);
}

WKI_SIMD_BODY void reduce_chunk(wki_reduction how, wki_vectors chunk, wki_partial *result)
{
#define TRY(TYPE)                                                                                  \
    if (chunk.type == (TYPE))                                                                      \
        *result = typed_chunk(TYPE, how, chunk);
    WKI_EACH_TYPE(TRY)
#undef TRY
}

WKI_SIMD_VARIANTS(reduce_chunk, (wki_reduction how, wki_vectors chunk, wki_partial *result),
                  (how, chunk, result));

/* A plain sum of floats with AVX-512. What is left at the end is a short subtree like any other. */
static wki_partial wide_chunk(wki_reduction how, wki_vectors chunk, bool prefetches)
{
    size_t step = WKI_WIDE_BYTES / wki_type_bytes(chunk.type);
    wki_pile pile;
    pile.count = 0;
    for (; chunk.count >= step; chunk.count -= step) {
        double sum = wki_sum_wide_leaves(chunk.type, prefetches, chunk.x, chunk.y);
        wki_pile_push(WKI_REAL_SUM, &pile, (wki_partial){.real = {sum, 0}});
        chunk.x = (const char *)chunk.x + WKI_WIDE_BYTES;
        chunk.y = chunk.y ? (const char *)chunk.y + WKI_WIDE_BYTES : NULL;
    }
    if (chunk.count > 0) {
        wki_partial rest = wki_no_partial(WKI_REAL_SUM);
        reduce_chunk_variants[WKI_AVX512](how, chunk, &rest);
        wki_pile_push(WKI_REAL_SUM, &pile, rest);
    }
    return wki_pile_total(WKI_REAL_SUM, &pile);
}

wk_status wki_cpu_reduce(wk_context *ctx, wki_vectors all, size_t position, void *scratch,
                         void *job)
{
    (void)position, (void)scratch;
    wki_reduce_job *reduction = job;
    size_t item_bytes = wki_type_bytes(all.type);
    size_t chunk_count = LEAST_CHUNK_BYTES / item_bytes;
    while (chunk_count * MAX_CHUNKS < all.count)
        chunk_count *= 2;
    size_t chunks = wki_divide_up(all.count, chunk_count);

    wki_partial partials[MAX_CHUNKS];
    int threads = (int)wki_min(
        (size_t)wki_vector_threads(ctx, all.count * item_bytes * (all.y ? 2 : 1)), chunks);
    bool wide =
        ctx->simd == WKI_AVX512 && reduction->how.kind == WKI_REAL_SUM && !reduction->how.careful;
    bool prefetches = all.count * item_bytes > CACHED_BYTES && wki_sums_gain_by_prefetching();
#pragma omp parallel for num_threads(threads) if (threads > 1)
    for (size_t i = 0; i < chunks; i++) {
        size_t first = i * chunk_count;
        wki_vectors chunk = all;
        chunk.count = wki_min(chunk_count, all.count - first);
        chunk.x = (const char *)all.x + first * item_bytes;
        chunk.y = all.y ? (const char *)all.y + first * item_bytes : NULL;
        if (wide)
            partials[i] = wide_chunk(reduction->how, chunk, prefetches);
        else
            reduce_chunk_variants[ctx->simd](reduction->how, chunk, &partials[i]);
        if (reduction->how.kind == WKI_LEAST_KEY)
            partials[i].best.position += first;
    }
    for (size_t i = 0; i < chunks; i++)
        wki_pile_push(reduction->how.kind, &reduction->pile, partials[i]);
    return WK_OK;
}
