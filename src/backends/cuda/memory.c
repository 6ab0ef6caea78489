/* Allocating, clearing and prefetching a CUDA GPU's memory. */
#include "core/memory.h"

#include "backends/cuda/device.h"

static cudaError_t allocate(const wki_cuda_device *gpu, wk_memory kind, size_t bytes,
                            void **pointer)
{
    if (kind == WK_PINNED)
        return cudaHostAlloc(pointer, bytes, cudaHostAllocPortable | cudaHostAllocMapped);
    if (kind == WK_MANAGED)
        return cudaMallocManaged(pointer, bytes, cudaMemAttachGlobal);
    return gpu->has_pools ? cudaMallocAsync(pointer, bytes, gpu->stream)
                          : cudaMalloc(pointer, bytes);
}

wk_status wki_cuda_alloc(wk_context *ctx, wk_memory kind, size_t bytes, void **pointer)
{
    cudaError_t error = wki_allocation_must_fail(ctx)
                            ? cudaErrorMemoryAllocation
                            : allocate(wki_cuda_of(ctx), kind, bytes, pointer);
    if (error == cudaSuccess)
        return WK_OK;
    *pointer = NULL;
    wk_status st = wki_cuda_check(ctx, error, "allocating");
    if (st != WK_OUT_OF_MEMORY)
        return st;
    return wki_fail(ctx, st, "out of %s memory: %.1f MiB more are needed",
                    kind == WK_PINNED ? "pinned" : "GPU", (double)bytes / (double)WKI_MIB);
}

wk_status wki_cuda_alloc_in_graph(wk_context *ctx, size_t bytes, void **pointer)
{
    wki_cuda_device *gpu = wki_cuda_of(ctx);
    if (!gpu->has_pools)
        return wki_fail(ctx, WK_BAD_ARGUMENT,
                        "this GPU cannot allocate inside a graph: use wk_lend_scratch");
    if (gpu->graph_memory)
        cudaFreeAsync(gpu->graph_memory, gpu->stream);
    wk_status st = wki_cuda_alloc(ctx, WK_DEVICE, bytes, &gpu->graph_memory);
    *pointer = gpu->graph_memory;
    return st;
}

void wki_cuda_free(wk_context *ctx, wk_memory kind, void *pointer)
{
    if (kind == WK_DEVICE && wki_cuda_of(ctx)->has_pools) {
        cudaFreeAsync(pointer, wki_cuda_of(ctx)->stream);
        return;
    }
    cudaStreamSynchronize(wki_cuda_of(ctx)->stream);
    if (kind == WK_PINNED)
        cudaFreeHost(pointer);
    else
        cudaFree(pointer);
}

size_t wki_cuda_free_bytes(wk_context *ctx)
{
    (void)ctx;
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    return cudaMemGetInfo(&free_bytes, &total_bytes) == cudaSuccess ? free_bytes : 0;
}

wk_status wki_cuda_clear(wk_context *ctx, void *d_memory, size_t bytes)
{
    return wki_cuda_check(ctx, cudaMemsetAsync(d_memory, 0, bytes, wki_cuda_of(ctx)->stream),
                          "clearing memory");
}

#if CUDART_VERSION >= 13000
static cudaError_t prefetch(const void *managed, size_t bytes, int device, cudaStream_t stream)
{
    struct cudaMemLocation location = {.type = cudaMemLocationTypeDevice, .id = device};
    return cudaMemPrefetchAsync(managed, bytes, location, 0, stream);
}
#else
#define prefetch cudaMemPrefetchAsync
#endif

void wki_cuda_prefetch(wk_context *ctx, const void *managed, size_t bytes)
{
    /* A GPU that cannot prefetch still reaches the memory. */
    if (prefetch(managed, bytes, ctx->gpu_index, wki_cuda_of(ctx)->stream) != cudaSuccess)
        cudaGetLastError();
}
