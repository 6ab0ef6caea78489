/* The warp and block layers of the kernels. Blocks are one-dimensional and whole warps. */
#ifndef WKI_WARP_CUH
#define WKI_WARP_CUH

#include "core/portable.h"

#define WKI_DEVICE static __device__ __forceinline__
#define WKI_UNROLL _Pragma("unroll")

constexpr int WARP_LANES = 32;
constexpr unsigned ALL_LANES = 0xFFFFFFFFU;

WKI_DEVICE int lane_index()
{
    return (int)(threadIdx.x % WARP_LANES);
}

WKI_DEVICE int warp_index()
{
    return (int)(threadIdx.x / WARP_LANES);
}

WKI_DEVICE uint32_t count_bits(unsigned bits)
{
    return (uint32_t)__popc((int)bits);
}

/* Bits for this lane and those before it. */
WKI_DEVICE unsigned lanes_through_mine()
{
    return ALL_LANES >> (WARP_LANES - 1 - lane_index());
}

/* Every lane of the warp must call these, and every lane gets the result. */

#if __CUDA_ARCH__ >= 800
WKI_DEVICE uint32_t warp_sum(uint32_t value)
{
    return __reduce_add_sync(ALL_LANES, value);
}

WKI_DEVICE uint32_t warp_min(uint32_t value)
{
    return __reduce_min_sync(ALL_LANES, value);
}

WKI_DEVICE uint32_t warp_or(uint32_t value)
{
    return __reduce_or_sync(ALL_LANES, value);
}
#else
WKI_DEVICE uint32_t warp_sum(uint32_t value)
{
    for (int partner = 1; partner < WARP_LANES; partner *= 2)
        value += __shfl_xor_sync(ALL_LANES, value, partner);
    return value;
}

WKI_DEVICE uint32_t warp_min(uint32_t value)
{
    for (int partner = 1; partner < WARP_LANES; partner *= 2)
        value = min(value, __shfl_xor_sync(ALL_LANES, value, partner));
    return value;
}

WKI_DEVICE uint32_t warp_or(uint32_t value)
{
    for (int partner = 1; partner < WARP_LANES; partner *= 2)
        value |= __shfl_xor_sync(ALL_LANES, value, partner);
    return value;
}
#endif

/* warp_sum in 64 bits, in the type that CUDA's atomics take. */
WKI_DEVICE unsigned long long warp_total(unsigned long long value)
{
    for (int partner = 1; partner < WARP_LANES; partner *= 2)
        value += __shfl_xor_sync(ALL_LANES, value, partner);
    return value;
}

WKI_DEVICE uint64_t warp_min(uint64_t value)
{
    uint32_t high = (uint32_t)(value >> 32);
    uint32_t least_high = warp_min(high);
    return (uint64_t)least_high << 32 | warp_min(high == least_high ? (uint32_t)value : UINT32_MAX);
}

WKI_DEVICE uint64_t warp_or(uint64_t value)
{
    return (uint64_t)warp_or((uint32_t)(value >> 32)) << 32 | warp_or((uint32_t)value);
}

/* The sum of this lane's value and those of the lanes before it. */
template <typename T> WKI_DEVICE T warp_inclusive_sum(T value)
{
    WKI_UNROLL
    for (int distance = 1; distance < WARP_LANES; distance *= 2) {
        T other = __shfl_up_sync(ALL_LANES, value, distance);
        if (lane_index() >= distance)
            value += other;
    }
    return value;
}

struct block_sums {
    uint32_t before; /* over the threads before this one */
    uint32_t total;
};

/* Every thread of the block must call this. It holds one barrier; another must pass before
 * warp_totals, in shared memory, is used again. */
template <int THREADS>
WKI_DEVICE block_sums block_scan(uint32_t value, uint32_t (&warp_totals)[WARP_LANES])
{
    int lane = lane_index();
    uint32_t through_mine = warp_inclusive_sum(value);
    if (lane == WARP_LANES - 1)
        warp_totals[warp_index()] = through_mine;
    __syncthreads();
    uint32_t of_warp = lane < THREADS / WARP_LANES ? warp_totals[lane] : 0;
    return {through_mine - value + warp_sum(lane < warp_index() ? of_warp : 0), warp_sum(of_warp)};
}

/* Every thread of the block must call this; true in the last block of the grid to do so, which
 * then sees what the others wrote before. */
WKI_DEVICE bool is_last_block(uint32_t *blocks_done)
{
    __threadfence();
    __syncthreads();
    bool last = threadIdx.x == 0 && atomicAdd(blocks_done, 1U) == gridDim.x - 1;
    __threadfence();
    return __syncthreads_or(last) != 0;
}

#endif
