#include "vector/elementwise.h"
#include "vector/gpu/pack.cuh"

constexpr int THREADS = 256;

/* A block takes one pack for each of its threads. */
template <wk_type TYPE>
static __global__ void __launch_bounds__(THREADS) axpy(wki_vectors piece, wk_number alpha)
{
    constexpr int COUNT = pack<TYPE>::COUNT;
    size_t begin = size_t{blockIdx.x} * THREADS * COUNT;
    size_t end = begin + THREADS * COUNT;
    if (end <= piece.count && packs_are_aligned(piece)) {
        size_t first = begin + threadIdx.x * COUNT;
        pack<TYPE> x = load_pack<TYPE>(piece.x, first);
        pack<TYPE> y = load_pack<TYPE>(piece.y, first);
#pragma unroll
        for (int i = 0; i < COUNT; i++)
            wki_axpy_at(TYPE, alpha, x.item, y.item, y.item, i);
        store_pack(piece.out, first, y);
        return;
    }
    for (size_t i = begin + threadIdx.x; i < wki_min(end, piece.count); i += THREADS)
        wki_axpy_at(TYPE, alpha, piece.x, piece.y, piece.out, i);
}

wk_status wki_gpu_axpy(wk_context *ctx, wki_vectors piece, size_t, void *, void *alpha)
{
#define KERNEL(TYPE) axpy<WKI_UNSIGNED(TYPE)>,
    static void (*const kernels[])(wki_vectors, wk_number) = {WKI_EACH_TYPE(KERNEL)};
    auto blocks = static_cast<unsigned>(
        wki_divide_up(piece.count * wki_type_bytes(piece.type), THREADS * PACK_BYTES));
    kernels[piece.type]<<<blocks, THREADS, 0, ctx->gpu->stream>>>(piece,
                                                                  *static_cast<wk_number *>(alpha));
    return wki_cuda(ctx, cudaGetLastError(), "adding arrays");
}
