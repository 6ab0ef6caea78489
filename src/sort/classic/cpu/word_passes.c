/* The passes around a sort of words, on the CPU. */
#include "sort/classic/words.h"
#include "sort/cpu/kernels.h"
#include "sort/gather.h"
#include "sort/shapes.h"

#include <string.h>

static wk_status pack(wk_context *ctx, const wki_sort_job *job, const wki_words *words)
{
    size_t key_bytes = wki_type_bytes(job->type);
    wki_order order = wki_order_for(job->type, job->descending);
    const wki_sort_kernels *kernels = wki_sort_kernels_for(ctx->simd, wki_min(words->bytes, 8));
#pragma omp parallel for num_threads(wki_pass_threads(ctx, job->count))
    for (size_t first = 0; first < job->count; first += WKI_BATCH_KEYS) {
        uint64_t codes[WKI_BATCH_KEYS];
        size_t count = wki_min(WKI_BATCH_KEYS, job->count - first);
        kernels->widen((const char *)job->keys + first * key_bytes, key_bytes, count, order,
                       words->position_bits > 0, codes);
        void *to = (char *)words->data + first * words->bytes;
        if (words->position_bits == 0)
            memcpy(to, codes, count * words->bytes);
        else if (words->bytes == 8)
            for (size_t i = 0; i < count; i++)
                ((uint64_t *)to)[i] = codes[i] << 32 | (first + i);
        else
            for (size_t i = 0; i < count; i++)
                ((wki_uint128 *)to)[i] = (wki_uint128)codes[i] << 64 | (first + i);
    }
    return WK_OK;
}

static wk_status unpack(wk_context *ctx, const wki_sort_job *job, const wki_words *words,
                        int64_t *positions)
{
    size_t key_bytes = wki_type_bytes(job->type);
    wki_order order = wki_order_for(job->type, job->descending);
    const wki_sort_kernels *kernels = wki_sort_kernels_for(ctx->simd, wki_min(words->bytes, 8));
#pragma omp parallel for num_threads(wki_pass_threads(ctx, job->count))
    for (size_t first = 0; first < job->count; first += WKI_BATCH_KEYS) {
        size_t count = wki_min(WKI_BATCH_KEYS, job->count - first);
        void *from = (char *)words->data + first * words->bytes;
        if (words->bytes == 16)
            for (size_t i = 0; i < count; i++)
                positions[first + i] = (int64_t)((const wki_uint128 *)from)[i];
        else if (words->position_bits > 0)
            for (size_t i = 0; i < count; i++)
                positions[first + i] = (uint32_t)((const uint64_t *)from)[i];
        else if (key_bytes == words->bytes)
            kernels->decode(from, count, order, from);
        else
            for (size_t i = 0; i < count; i++)
                wki_store_key(job->keys, key_bytes, first + i,
                              wki_decode_key(key_bytes, order, ((uint32_t *)from)[i]));
    }
    return WK_OK;
}

static wk_status permute(wk_context *ctx, void *items, size_t item_bytes, size_t count,
                         const int64_t *order, void *spare)
{
    wki_cpu_permute(wki_pass_threads(ctx, count),
                    &(wki_cpu_permutation){order, sizeof *order, 0, count}, items, items,
                    item_bytes, spare);
    return WK_OK;
}

const wki_word_passes wki_cpu_word_passes = {pack, unpack, permute};
