#include "backends/cuda/launch.cuh"
#include "primitives/cuda/pack.cuh"
#include "primitives/elementwise.h"

constexpr int THREADS = 256;

/* A block takes one pack for each of its threads. */
template <wk_type TYPE>
static __global__ void __launch_bounds__(THREADS) axpy(wki_vectors chunk, wk_number alpha)
{
    constexpr int COUNT = pack<TYPE>::COUNT;
    size_t begin = size_t{blockIdx.x} * THREADS * COUNT;
    size_t end = begin + THREADS * COUNT;
    if (end <= chunk.count && packs_are_aligned(chunk)) {
        size_t first = begin + threadIdx.x * COUNT;
        pack<TYPE> x = load_pack<TYPE>(chunk.x, first);
        pack<TYPE> y = load_pack<TYPE>(chunk.y, first);
#pragma unroll
        for (int i = 0; i < COUNT; i++)
            wki_axpy_at(TYPE, alpha, x.item, y.item, y.item, i);
        store_pack(chunk.out, first, y);
        return;
    }
    for (size_t i = begin + threadIdx.x; i < wki_min(end, chunk.count); i += THREADS)
        wki_axpy_at(TYPE, alpha, chunk.x, chunk.y, chunk.out, i);
}

wk_status wki_cuda_axpy(wk_context *ctx, wki_vectors chunk, size_t, void *, void *alpha)
{
#define KERNEL(TYPE) axpy<WKI_UNSIGNED(TYPE)>,
    static void (*const kernels[])(wki_vectors, wk_number) = {WKI_EACH_TYPE(KERNEL)};
    size_t blocks = wki_divide_up(chunk.count * wki_type_bytes(chunk.type), THREADS * PACK_BYTES);
    return wki_cuda_check(ctx,
                          launch_kernel(wki_cuda_of(ctx), kernels[chunk.type], {blocks, THREADS, 0},
                                        chunk, *static_cast<wk_number *>(alpha)),
                          "adding arrays");
}
