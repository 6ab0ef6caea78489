/* Packing and unpacking keys, on the GPU. */
#include "sort/classic/cuda/packed_keys.cuh"
#include "sort/cuda/pass.cuh"
#include "sort/cuda/passes.h"

template <typename Radix> WKI_DEVICE Radix joined(uint64_t encoded, size_t position)
{
    return (Radix)encoded << BITS_OF<Radix> / 2 | position;
}

template <typename Key, typename Radix>
static __global__ void join_positions(const void *keys, wki_order order, wki_packed_keys packed)
{
    each_item(
        packed.count, [&](size_t i) { return static_cast<const Key *>(keys)[i]; },
        [&](size_t i, Key key) {
            static_cast<Radix *>(packed.data)[i] = joined<Radix>(stable_radix_key(order, key), i);
        });
}

template <typename Radix>
static __global__ void keep_positions(wki_packed_keys packed, int64_t *order)
{
    each_item(
        packed.count, [&](size_t i) { return static_cast<const Radix *>(packed.data)[i]; },
        [&](size_t i, Radix radix_key) {
            order[i] = (int64_t)(radix_key & ~joined<Radix>(UINT64_MAX, 0));
        });
}

static wki_coding coding_of(const wki_sort_job *job)
{
    return {wki_order_for(job->type, job->descending), wki_type_bytes(job->type), job->count};
}

template <typename Key> static auto *joiner(const wki_packed_keys *packed)
{
    return packed->bytes == 8 ? join_positions<Key, uint64_t> : join_positions<Key, uint128>;
}

static wk_status pack(wk_context *ctx, const wki_sort_job *job, const wki_packed_keys *packed)
{
    wki_coding coding = coding_of(job);
    if (packed->position_bits == 0)
        return wki_cuda_check(ctx, wki_encode(wki_cuda_of(ctx), coding, job->keys, packed->data),
                              "coding keys");
    auto *kernel = coding.key_bytes == 8   ? join_positions<uint64_t, uint128>
                   : coding.key_bytes == 4 ? joiner<uint32_t>(packed)
                   : coding.key_bytes == 2 ? joiner<uint16_t>(packed)
                                           : joiner<uint8_t>(packed);
    return wki_cuda_check(ctx,
                          launch_chained(wki_cuda_of(ctx), kernel, pass_over(job->count), job->keys,
                                         coding.order, *packed),
                          "coding keys");
}

static wk_status unpack(wk_context *ctx, const wki_sort_job *job, const wki_packed_keys *packed,
                        int64_t *d_order)
{
    auto *kernel = packed->bytes == 8 ? keep_positions<uint64_t> : keep_positions<uint128>;
    return wki_cuda_check(
        ctx,
        packed->position_bits
            ? launch_chained(wki_cuda_of(ctx), kernel, pass_over(job->count), *packed, d_order)
            : wki_decode(wki_cuda_of(ctx), coding_of(job), packed->data, job->keys),
        "decoding keys");
}

static wk_status permute(wk_context *ctx, void *d_items, size_t item_bytes, size_t count,
                         const int64_t *d_order, void *d_spare)
{
    wki_permutation order = {d_order, sizeof *d_order, count, nullptr, nullptr};
    return wki_cuda_check(
        ctx, wki_permute(wki_cuda_of(ctx), d_items, d_items, item_bytes, order, d_spare),
        "moving items into order");
}

const wki_packing wki_cuda_packing = {pack, unpack, permute};
