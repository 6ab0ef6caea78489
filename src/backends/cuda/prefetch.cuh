/* Asking for memory ahead of its use, as far as the L2 cache. */
#ifndef WKI_PREFETCH_CUH
#define WKI_PREFETCH_CUH

#include "backends/cuda/warp.cuh"

constexpr int CACHE_LINE_BYTES = 128;

#ifdef __CUDA_ARCH__
WKI_DEVICE void prefetch_line(const void *address)
{
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}
#else
WKI_DEVICE void prefetch_line(const void *) {}
#endif

/* The block's threads share the work. */
template <int THREADS> WKI_DEVICE void prefetch_range(const void *start, uint32_t bytes)
{
    for (uint32_t at = threadIdx.x * CACHE_LINE_BYTES; at < bytes; at += THREADS * CACHE_LINE_BYTES)
        prefetch_line(static_cast<const char *>(start) + at);
}

#endif
