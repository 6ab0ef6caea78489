/* The instructions for moving memory that CUDA C has no name for, and their plain stand-ins. */
#ifndef WKI_MSD_MEMORY_CUH
#define WKI_MSD_MEMORY_CUH

#include "backends/cuda/launch.cuh"
#include "backends/cuda/prefetch.cuh"

#ifdef __CUDA_ARCH__
/* A zero that the compiler cannot see through. Adding it to an operand makes the compiler work a
 * result out again, where it would hold it in registers that the words need. */
WKI_DEVICE uint32_t opaque_zero()
{
    uint32_t zero = 0;
    asm volatile("" : "+r"(zero));
    return zero;
}
#else
WKI_DEVICE uint32_t opaque_zero()
{
    return 0;
}
#endif

/* Shared memory by 32-bit addresses, for arithmetic on them that the compiler would not find. */
#ifdef __CUDA_ARCH__
WKI_DEVICE uint32_t shared_offset(const void *pointer)
{
    return (uint32_t)__cvta_generic_to_shared(pointer);
}

template <typename T> WKI_DEVICE T load_shared(uint32_t offset)
{
    return *static_cast<const T *>(__cvta_shared_to_generic(offset));
}
#else
WKI_DEVICE uint32_t shared_offset(const void *pointer)
{
    return (uint32_t)(static_cast<const char *>(pointer) - &launch_shared<char>());
}

template <typename T> WKI_DEVICE T load_shared(uint32_t offset)
{
    return *reinterpret_cast<const T *>(&launch_shared<char>() + offset);
}
#endif

/* Copying shared memory out, in whole and aligned 16 bytes. Every thread of the block must call
 * all three: seal_shared after its last write, a barrier, then store_shared; and await_store and a
 * barrier before the shared memory is written again or the kernel ends. */
#if __CUDA_ARCH__ >= 900
WKI_DEVICE void seal_shared()
{
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

template <int THREADS> WKI_DEVICE void store_shared(void *to, const void *from, uint32_t bytes)
{
    if (threadIdx.x == 0)
        asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;\n"
                     "cp.async.bulk.commit_group;" ::"l"(to),
                     "r"((uint32_t)__cvta_generic_to_shared(from)), "r"(bytes)
                     : "memory");
}

WKI_DEVICE void await_store()
{
    if (threadIdx.x == 0)
        asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
}
#else
WKI_DEVICE void seal_shared() {}

template <int THREADS> WKI_DEVICE void store_shared(void *to, const void *from, uint32_t bytes)
{
    for (uint32_t i = threadIdx.x; i < bytes / sizeof(uint4); i += THREADS)
        static_cast<uint4 *>(to)[i] = static_cast<const uint4 *>(from)[i];
}

WKI_DEVICE void await_store() {}
#endif

#endif
