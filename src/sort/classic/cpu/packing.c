/* Packing and unpacking keys, on the CPU. */
#include "sort/classic/packed_keys.h"
#include "sort/cpu/kernels.h"
#include "sort/gather.h"
#include "sort/shapes.h"

#include <string.h>

static wk_status pack(wk_context *ctx, const wki_sort_job *job, const wki_packed_keys *packed)
{
    size_t key_bytes = wki_type_bytes(job->type);
    wki_order order = wki_order_for(job->type, job->descending);
    const wki_sort_kernels *kernels = wki_sort_kernels_for(ctx->simd, wki_min(packed->bytes, 8));
#pragma omp parallel for num_threads(wki_pass_threads(ctx, job->count))
    for (size_t first = 0; first < job->count; first += WKI_BATCH_KEYS) {
        uint64_t encoded[WKI_BATCH_KEYS];
        size_t count = wki_min(WKI_BATCH_KEYS, job->count - first);
        kernels->widen((const char *)job->keys + first * key_bytes, key_bytes, count, order,
                       packed->position_bits > 0, encoded);
        void *to = (char *)packed->data + first * packed->bytes;
        if (packed->position_bits == 0)
            memcpy(to, encoded, count * packed->bytes);
        else if (packed->bytes == 8)
            for (size_t i = 0; i < count; i++)
                ((uint64_t *)to)[i] = encoded[i] << 32 | (first + i);
        else
            for (size_t i = 0; i < count; i++)
                ((wki_uint128 *)to)[i] = (wki_uint128)encoded[i] << 64 | (first + i);
    }
    return WK_OK;
}

static wk_status unpack(wk_context *ctx, const wki_sort_job *job, const wki_packed_keys *packed,
                        int64_t *positions)
{
    size_t key_bytes = wki_type_bytes(job->type);
    wki_order order = wki_order_for(job->type, job->descending);
    const wki_sort_kernels *kernels = wki_sort_kernels_for(ctx->simd, wki_min(packed->bytes, 8));
#pragma omp parallel for num_threads(wki_pass_threads(ctx, job->count))
    for (size_t first = 0; first < job->count; first += WKI_BATCH_KEYS) {
        size_t count = wki_min(WKI_BATCH_KEYS, job->count - first);
        void *from = (char *)packed->data + first * packed->bytes;
        if (packed->bytes == 16)
            for (size_t i = 0; i < count; i++)
                positions[first + i] = (int64_t)((const wki_uint128 *)from)[i];
        else if (packed->position_bits > 0)
            for (size_t i = 0; i < count; i++)
                positions[first + i] = (uint32_t)((const uint64_t *)from)[i];
        else if (key_bytes == packed->bytes)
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

const wki_packing wki_cpu_packing = {pack, unpack, permute};
