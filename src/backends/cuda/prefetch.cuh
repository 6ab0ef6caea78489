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

/* Starts a copy of 4, 8 or 16 bytes that takes no register. await_copies ends the thread's own. */
#if __CUDA_ARCH__ >= 800
template <typename T> WKI_DEVICE void copy_to_shared(T *to, const T *from)
{
    asm volatile(
        "cp.async.ca.shared.global [%0], [%1], %2;" ::"r"((uint32_t)__cvta_generic_to_shared(to)),
        "l"(from), "n"(sizeof(T))
        : "memory");
}

WKI_DEVICE void await_copies()
{
    asm volatile("cp.async.wait_all;" ::: "memory");
}
#else
template <typename T> WKI_DEVICE void copy_to_shared(T *to, const T *from)
{
    *to = *from;
}

WKI_DEVICE void await_copies() {}
#endif

/* The block's threads share the work. */
template <int THREADS> WKI_DEVICE void prefetch_range(const void *start, uint32_t bytes)
{
    for (uint32_t at = threadIdx.x * CACHE_LINE_BYTES; at < bytes; at += THREADS * CACHE_LINE_BYTES)
        prefetch_line(static_cast<const char *>(start) + at);
}

#endif
