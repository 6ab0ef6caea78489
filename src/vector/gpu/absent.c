/* The kernels in a build without nvcc, where wki_gpu_enter fails before any of them is reached. */
#include "core/gpu.h"
#include "vector/elementwise.h"
#include "vector/histogram.h"
#include "vector/reduce.h"
#include "vector/scan.h"

void wki_gpu_prefetch(wk_context *ctx, const void *managed, size_t bytes) {}

wk_status wki_gpu_axpy(wk_context *ctx, wki_vectors piece, size_t first, void *scratch, void *alpha)
{
    return wki_gpu_start(ctx);
}

wk_status wki_gpu_histogram(wk_context *ctx, wki_vectors piece, size_t first, void *scratch,
                            void *bins)
{
    return wki_gpu_start(ctx);
}

wk_status wki_gpu_reduce(wk_context *ctx, wki_vectors piece, size_t first, void *scratch, void *job)
{
    return wki_gpu_start(ctx);
}

size_t wki_gpu_reduce_scratch_bytes(wk_type type, size_t count)
{
    return 0;
}

wk_status wki_gpu_scan(wk_context *ctx, wki_vectors piece, size_t first, void *scratch, void *job)
{
    return wki_gpu_start(ctx);
}

size_t wki_gpu_scan_scratch_bytes(wk_type type, size_t count)
{
    return 0;
}
