/* CUDA's device language for a host compiler, so that the logic of kernels can be tested where
 * there is no GPU. Blocks run one after another, and within one a warp runs on to the next barrier
 * before another starts, in a shuffled order. This finds wrong indices and missing barriers. It
 * says nothing of the instructions that only a GPU has, so it does not replace scripts/gpu-check.
 */
#ifndef TEST_EMULATOR_DEVICE_H
#define TEST_EMULATOR_DEVICE_H

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <functional>

// NOLINTBEGIN(bugprone-reserved-identifier): these are CUDA's names
#undef __shared__
#undef __launch_bounds__
#undef __grid_constant__
#undef __global__
#define __shared__ thread_local
#define __launch_bounds__(...)
#define __grid_constant__
#define __global__

extern __thread uint3 threadIdx, blockIdx, blockDim, gridDim;
extern thread_local uint4 launch_shared_memory[];

cudaError_t emulate_grid(const cudaLaunchConfig_t &config, const std::function<void()> &kernel);

/* From a kernel: a grid that runs once this one and its earlier launches have ended. It stops
 * the program past CUDA's limits on nesting and on pending launches. */
void emulate_tail_launch(size_t blocks, int threads, const std::function<void()> &kernel);

/* Gives the values that all 32 lanes passed. */
const uint64_t *exchange_in_warp(uint64_t value);
int __syncthreads_count(int vote);

/* In a cooperative launch, lets another block run. */
void __nanosleep(unsigned);

template <typename... Parameters, typename... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *config, void (*kernel)(Parameters...),
                               Arguments... arguments)
{
    return emulate_grid(*config, [&] { kernel(arguments...); });
}

template <typename Kernel>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, Kernel *, int, size_t)
{
    *blocks = 1;
    return cudaSuccess;
}

inline int __syncthreads_or(int vote)
{
    return __syncthreads_count(vote) != 0;
}

inline void __syncthreads()
{
    __syncthreads_count(0);
}

inline void __syncwarp()
{
    exchange_in_warp(0);
}

inline long long clock64()
{
    return blockIdx.x;
}

inline void __threadfence() {}
inline void __threadfence_system() {}

template <typename T> T __shfl_sync(unsigned, T value, int lane)
{
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof value);
    memcpy(&value, exchange_in_warp(bits) + (lane & 31), sizeof value);
    return value;
}

template <typename T> T __shfl_xor_sync(unsigned lanes, T value, int partner)
{
    return __shfl_sync(lanes, value, (int)threadIdx.x ^ partner);
}

template <typename T> T __shfl_up_sync(unsigned lanes, T value, int distance)
{
    int lane = (int)threadIdx.x & 31;
    return __shfl_sync(lanes, value, lane < distance ? lane : lane - distance);
}

template <typename T> T __shfl_down_sync(unsigned lanes, T value, int distance)
{
    int lane = (int)threadIdx.x & 31;
    return __shfl_sync(lanes, value, lane + distance < 32 ? lane + distance : lane);
}

inline unsigned __ballot_sync(unsigned, bool vote)
{
    const uint64_t *votes = exchange_in_warp(vote);
    unsigned bits = 0;
    for (int lane = 0; lane < 32; lane++)
        bits |= (unsigned)votes[lane] << lane;
    return bits;
}

inline unsigned __match_any_sync(unsigned, uint64_t value)
{
    const uint64_t *values = exchange_in_warp(value);
    unsigned bits = 0;
    for (int lane = 0; lane < 32; lane++)
        bits |= (unsigned)(values[lane] == value) << lane;
    return bits;
}

inline bool __any_sync(unsigned lanes, bool vote)
{
    return __ballot_sync(lanes, vote) != 0;
}

#define EMULATE_ATOMIC(name, result)                                                               \
    template <typename T, typename V> T name(T *address, V given)                                  \
    {                                                                                              \
        T old = *address;                                                                          \
        auto value = (T)given;                                                                     \
        *address = (result);                                                                       \
        return old;                                                                                \
    }
EMULATE_ATOMIC(atomicAdd, old + value)
EMULATE_ATOMIC(atomicAnd, (old & value))
EMULATE_ATOMIC(atomicOr, old | value)
EMULATE_ATOMIC(atomicMin, std::min(old, value))
EMULATE_ATOMIC(atomicMax, std::max(old, value))

template <typename T> T atomicCAS(T *address, T expected, T value)
{
    T old = *address;
    *address = old == expected ? value : old;
    return old;
}

#define __ldg(address) (*(address))
#define __ldcg(address) (*(address))
#define __ldcs(address) (*(address))
#define __stcs(address, value) (*(address) = (value))
#define __pipeline_memcpy_async memcpy
#define __pipeline_commit() ((void)0)
#define __pipeline_wait_prior(batches) ((void)0)
#define __fdividef(a, b) ((a) / (b))
#define __popc(bits) __builtin_popcount((unsigned)(bits))
#define __ffs __builtin_ffs
#define __ffsll __builtin_ffsll
#define __float_as_uint(value) __builtin_bit_cast(unsigned, (float)(value))
#define __uint_as_float(bits) __builtin_bit_cast(float, (unsigned)(bits))

using std::isfinite;
using std::isinf;
using std::isnan;
using std::max;
using std::min;

inline int __clz(int bits)
{
    return bits ? __builtin_clz((unsigned)bits) : 32;
}

inline int __clzll(long long bits)
{
    return bits ? __builtin_clzll((unsigned long long)bits) : 64;
}

inline unsigned __umulhi(unsigned a, unsigned b)
{
    return (unsigned)((uint64_t)a * b >> 32);
}

inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift)
{
    return (unsigned)(((uint64_t)high << 32 | low) << (shift & 31) >> 32);
}

inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift)
{
    return (unsigned)(((uint64_t)high << 32 | low) >> (shift & 31));
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned choice)
{
    uint64_t bytes = (uint64_t)high << 32 | low;
    unsigned result = 0;
    for (int i = 0; i < 4; i++)
        result |= (unsigned)(bytes >> 8 * (choice >> 4 * i & 7) & 255) << 8 * i;
    return result;
}
// NOLINTEND(bugprone-reserved-identifier)

#endif
