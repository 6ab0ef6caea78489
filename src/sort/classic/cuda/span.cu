/* The span of the radix keys of device keys. Each block writes its own to the mailbox, so this
 * needs no scratch memory: how much of that a counting sort takes depends on the answer. */
#include "sort/classic/algorithms.h"
#include "sort/classic/cuda/packed_keys.cuh"

constexpr int THREADS = 1024;
constexpr int ITEMS = 16;
constexpr size_t MOST_BLOCKS = WKI_MAILBOX_BYTES / sizeof(wki_key_span);

WKI_DEVICE wki_key_span warp_span(wki_key_span span)
{
    for (int partner = 1; partner < WARP_LANES; partner *= 2)
        span = wki_span_union(span, {__shfl_xor_sync(ALL_LANES, span.least, partner),
                                     __shfl_xor_sync(ALL_LANES, span.most, partner),
                                     __shfl_xor_sync(ALL_LANES, span.varying_bits, partner)});
    return span;
}

template <typename Key>
static __global__ void __launch_bounds__(THREADS)
    find_spans(const void *d_keys, size_t count, wki_order order, bool ties, wki_key_span *spans)
{
    __shared__ wki_key_span of_warps[WARP_LANES];
    await_earlier_work();
    const auto *keys = static_cast<const Key *>(d_keys);
    auto radix_key_of = [&](Key key) {
        return ties ? stable_radix_key(order, key) : encode(order, key);
    };
    Key model = radix_key_of(keys[0]);
    Key least = model;
    Key most = model;
    Key varying = 0;
    auto include = [&](Key radix_key) {
        least = lesser(least, radix_key);
        most = greater(most, radix_key);
        varying |= radix_key ^ model;
    };
    constexpr size_t TILE = THREADS * ITEMS;
    size_t first = blockIdx.x * TILE;
    for (; first + TILE <= count; first += gridDim.x * TILE) {
        Key held[ITEMS];
        WKI_UNROLL
        for (int j = 0; j < ITEMS; j++)
            held[j] = keys[first + threadIdx.x + j * THREADS];
        WKI_UNROLL
        for (Key key : held)
            include(order.infinity ? radix_key_of(key) : key ^ (Key)order.flip);
    }
    for (size_t i = first + threadIdx.x; i < count; i += THREADS)
        include(radix_key_of(keys[i]));

    wki_key_span span = warp_span({least, most, varying});
    if (lane_index() == 0)
        of_warps[warp_index()] = span;
    __syncthreads();
    span = warp_span(of_warps[lane_index()]);
    if (threadIdx.x == 0)
        spans[blockIdx.x] = span;
}

wk_status wki_cuda_key_span(wk_context *ctx, const wki_sort_job *job, wki_key_span *span)
{
    if (wki_gpu_capturing(ctx))
        return wki_fail(ctx, WK_BAD_ARGUMENT,
                        "the stream is being captured in a graph, and this call waits for it");
    size_t key_bytes = wki_type_bytes(job->type);
    auto *kernel = key_bytes == 8   ? find_spans<uint64_t>
                   : key_bytes == 4 ? find_spans<uint32_t>
                   : key_bytes == 2 ? find_spans<uint16_t>
                                    : find_spans<uint8_t>;
    auto *spans = static_cast<wki_key_span *>(wki_cuda_of(ctx)->mailbox);
    size_t blocks = wki_min(wki_divide_up(job->count, THREADS * ITEMS),
                            wki_min((size_t)wki_cuda_of(ctx)->multiprocessors, MOST_BLOCKS));
    wk_status st =
        wki_cuda_check(ctx,
                       launch_chained(wki_cuda_of(ctx), kernel, {blocks, THREADS, 0}, job->keys,
                                      job->count, wki_order_for(job->type, job->descending),
                                      job->kind != WKI_SORT_KEYS, spans),
                       "finding the range of the keys");
    if (st == WK_OK)
        st = wki_gpu_wait(ctx);
    for (size_t i = 0; i < blocks; i++)
        *span = i ? wki_span_union(*span, spans[i]) : spans[0];
    return st;
}
