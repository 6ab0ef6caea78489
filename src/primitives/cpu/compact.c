/* Compaction and gather on the CPU. Several threads first count what each will keep. */
#include "primitives/compact.h"

#include "primitives/cpu/parts.h"
#include "primitives/vectors.h"

typedef struct {
    const wki_compaction *job;
    wki_simd simd;
    size_t *ranks; /* by part: where its next item goes */
} compaction;

static void count_part(void *context, int part, size_t begin, size_t end)
{
    const compaction *c = context;
    const uint8_t *mask = c->job->mask;
    size_t count = 0;
    for (size_t i = begin; i < end; i++)
        count += mask[i] != 0;
    c->ranks[part] = count;
}

WKI_SIMD_BODY size_t keep(size_t size, wki_compaction job, size_t begin, size_t end, size_t rank)
{
    char *kept = job.kept;
    for (size_t first = begin; first < end; first += 64) {
        const char *items = (const char *)job.items + first * size;
        uint64_t bits = end - first >= 64 ? wki_flag_bits(job.mask + first, 64)
                                          : wki_flag_bits(job.mask + first, end - first);
        if (bits == UINT64_MAX) {
            memcpy(kept + rank * size, items, 64 * size);
            rank += 64;
            continue;
        }
        for (; bits; bits &= bits - 1)
            memcpy(kept + rank++ * size, items + (size_t)__builtin_ctzll(bits) * size, size);
    }
    return rank;
}

#if defined(__x86_64__)
#include <immintrin.h>

/* Items of 4 or 8 bytes, a register at a time. Gives where the last whole 64 ended. */
WKI_FOR_AVX512 static size_t keep_avx512(wki_compaction job, size_t begin, size_t end, size_t *rank)
{
    const size_t size = job.item_size;
    char *kept = (char *)job.kept + *rank * size;
    for (; end - begin >= 64; begin += 64) {
        __m512i mask = _mm512_loadu_si512(job.mask + begin);
        uint64_t bits = _mm512_test_epi8_mask(mask, mask);
        for (const char *items = (const char *)job.items + begin * size; bits; items += 64) {
            /* An 8-byte item is two words with one flag. */
            unsigned words = size == 4 ? (uint16_t)bits : 3 * _pdep_u32((uint8_t)bits, 0x5555);
            unsigned count = (unsigned)__builtin_popcount(words);
            __m512i loaded = _mm512_maskz_loadu_epi32((__mmask16)words, items);
            _mm512_mask_storeu_epi32(kept, (__mmask16)((1U << count) - 1),
                                     _mm512_mask_compress_epi32(loaded, (__mmask16)words, loaded));
            kept += 4 * (size_t)count;
            bits >>= size == 4 ? 16 : 8;
        }
    }
    *rank = (size_t)(kept - (char *)job.kept) / size;
    return begin;
}
#else
#define keep_avx512(job, begin, end, rank) (begin)
#endif

static void keep_part(void *context, int part, size_t begin, size_t end)
{
    const compaction *c = context;
    if (c->simd == WKI_AVX512 && end > begin && (c->job->item_size == 4 || c->job->item_size == 8))
        begin = keep_avx512(*c->job, begin, end, &c->ranks[part]);
    c->ranks[part] =
        WKI_WITH_ITEM_SIZE(c->job->item_size, keep, *c->job, begin, end, c->ranks[part]);
}

wk_status wki_cpu_compact(wk_context *ctx, const wki_compaction *job, wki_layout *scratch)
{
    int parts = wki_vector_threads(ctx, job->count * (job->item_size + 8));
    compaction c = {job, ctx->simd, wki_layout_take(scratch, (size_t)parts, sizeof(size_t))};
    if (wki_planning(scratch))
        return WK_OK;
    c.ranks[0] = 0;
    if (parts > 1) {
        wki_in_parts(parts, job->count, count_part, &c);
        wki_counts_to_offsets(c.ranks, parts);
    }
    wki_in_parts(parts, job->count, keep_part, &c);
    *job->kept_count = c.ranks[parts - 1];
    return WK_OK;
}

/* ---- Gather ---- */

enum { BATCH = 1024 };

/* Copying in a loop of its own lets the processor run far ahead, over many cache misses. */
WKI_SIMD_BODY void copy_batch(size_t size, const char *items, const uint64_t *indices, size_t count,
                              char *out)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        memcpy(out + i * size, items + indices[i] * size, size);
}

/* Those of 8 bytes are not copied. */
WKI_SIMD_BODY void widen_indices(const wki_gathering *job, size_t first, size_t count,
                                 uint64_t *restrict indices, uint64_t *greatest)
{
    const void *given = job->indices;
    uint64_t most = 0;
#define TRY(TYPE)                                                                                  \
    if (job->index_type == (TYPE))                                                                 \
        for (size_t i = 0; i < count; i++) {                                                       \
            uint64_t index = wki_integer_at(TYPE, given, first + i);                               \
            if (wki_type_bytes(TYPE) < 8)                                                          \
                indices[i] = index;                                                                \
            most = index > most ? index : most;                                                    \
        }
    WKI_EACH_INTEGER_TYPE(TRY)
    *greatest = most;
}

WKI_SIMD_VARIANTS(widen_indices,
                  (const wki_gathering *job, size_t first, size_t count, uint64_t *indices,
                   uint64_t *greatest),
                  (job, first, count, indices, greatest));

typedef struct {
    const wki_gathering *job;
    wki_simd simd;
    _Atomic uint64_t fault;
} gathering;

static void gather_part(void *context, int part, size_t begin, size_t end)
{
    (void)part;
    gathering *g = context;
    const wki_gathering *job = g->job;
    size_t size = job->item_size;
    uint64_t widened[BATCH];
    for (size_t first = begin, count = 0; first < end; first += count) {
        size_t row = first / job->row_indices;
        const char *items = job->count ? (const char *)job->items + row * job->count * size : "";
        char *out = (char *)job->out + first * size;
        uint64_t greatest = 0;
        count = wki_min(wki_min(end, (row + 1) * job->row_indices) - first, BATCH);
        if (!job->indices) {
            memcpy(out, items + (first - row * job->row_indices) * size, count * size);
            continue;
        }
        widen_indices_variants[g->simd](job, first, count, widened, &greatest);
        const uint64_t *indices =
            wki_type_bytes(job->index_type) < 8 ? widened : (const uint64_t *)job->indices + first;
        if (greatest < job->count) {
            WKI_WITH_ITEM_SIZE(size, copy_batch, items, indices, count, out);
            continue;
        }
        for (size_t i = 0; i < count; i++) {
            if (indices[i] < job->count) {
                memcpy(out + i * size, items + indices[i] * size, size);
            } else {
                memset(out + i * size, 0, size);
                g->fault = g->fault ? g->fault : first + i + 1;
            }
        }
    }
}

wk_status wki_cpu_gather(wk_context *ctx, const wki_gathering *job)
{
    gathering g = {job, ctx->simd, 0};
    wki_in_parts(wki_vector_threads(ctx, job->index_count * (job->item_size + 32)),
                 wki_live_indices(job), gather_part, &g);
    if (job->fault)
        *job->fault = g.fault;
    return WK_OK;
}
