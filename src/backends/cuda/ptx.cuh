/* Instructions that CUDA C has no name for, and plain code for the GPUs and the emulator that lack
 * them. */
#ifndef WKI_PTX_CUH
#define WKI_PTX_CUH

#include "backends/cuda/launch.cuh"
#include "backends/cuda/prefetch.cuh"

#ifdef __CUDA_ARCH__
/* A zero that the compiler cannot see through. Adding it to an operand makes the compiler work a
 * result out again, where it would hold it in registers that the keys need. */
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

/* items + index, in global memory, in one instruction. The compiler would add up a thread's indices
 * in 64 bits first, which takes four, and keep the sums. */
#ifdef __CUDA_ARCH__
template <typename T> WKI_DEVICE T *item_address(T *items, uint32_t index)
{
    size_t address = 0;
    asm("mad.wide.u32 %0, %1, %2, %3;"
        : "=l"(address)
        : "r"(index), "n"(sizeof(T)), "l"(__cvta_generic_to_global(items)));
    return static_cast<T *>(__cvta_global_to_generic(address));
}

/* For bits other than 0. */
WKI_DEVICE uint32_t highest_bit(uint32_t bits)
{
    uint32_t bit = 0;
    asm("bfind.u32 %0, %1;" : "=r"(bit) : "r"(bits));
    return bit;
}
#else
template <typename T> WKI_DEVICE T *item_address(T *items, uint32_t index)
{
    return items + index;
}

WKI_DEVICE uint32_t highest_bit(uint32_t bits)
{
    return 31 - __clz((int)bits);
}
#endif

/* Shared memory by 32-bit addresses, for arithmetic on them that the compiler would not find. */
#ifdef __CUDA_ARCH__
WKI_DEVICE uint32_t shared_offset(const void *pointer)
{
    return (uint32_t)__cvta_generic_to_shared(pointer);
}

/* In assembly, since CUDA 13.0 may never finish compiling a loop that turns offsets into pointers.
 */
template <typename T> WKI_DEVICE T load_shared(uint32_t offset)
{
    T value = 0;
    if constexpr (sizeof(T) == 8)
        asm volatile("ld.shared.b64 %0, [%1];" : "=l"(value) : "r"(offset) : "memory");
    else
        asm volatile("ld.shared.b32 %0, [%1];" : "=r"(value) : "r"(offset) : "memory");
    return value;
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
