#include "core/gpu_state.h"
#include "vector/call.h"

#if CUDART_VERSION >= 13000
static cudaError_t prefetch(const void *managed, size_t bytes, int device, cudaStream_t stream)
{
    struct cudaMemLocation location = {.type = cudaMemLocationTypeDevice, .id = device};
    return cudaMemPrefetchAsync(managed, bytes, location, 0, stream);
}
#else
#define prefetch cudaMemPrefetchAsync
#endif

void wki_gpu_prefetch(wk_context *ctx, const void *managed, size_t bytes)
{
    /* A GPU that cannot prefetch still reaches the memory. */
    if (prefetch(managed, bytes, ctx->gpu_index, ctx->gpu->stream) != cudaSuccess)
        cudaGetLastError();
}
