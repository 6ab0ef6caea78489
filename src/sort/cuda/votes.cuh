/* What the radix sorts learn by votes: ranks within a warp, and the bytes that a block can skip. */
#ifndef WKI_SORT_VOTES_CUH
#define WKI_SORT_VOTES_CUH

#include "backends/cuda/warp.cuh"

constexpr int RADIX = 256;

/* Every lane must call this. Those for which bit is 0, or is not, as it is for this one.
 * From compute capability 10.0 on, the assembly makes CUDA 13.0 run out of predicate registers. */
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 1000
WKI_DEVICE unsigned lanes_that_agree(uint32_t bit)
{
    unsigned lanes;
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, 0xffffffff;"
                 "@!p not.b32 %0, %0; }"
                 : "=r"(lanes)
                 : "r"(bit));
    return lanes;
}
#else
WKI_DEVICE unsigned lanes_that_agree(uint32_t bit)
{
    return __ballot_sync(ALL_LANES, bit != 0) ^ (bit ? 0 : ALL_LANES);
}
#endif

/* Every lane must call this. As if each of these lanes in turn added one to its digit's counter,
 * and got what that held. Other lanes get any number. */
WKI_DEVICE uint32_t count_by_votes(uint32_t *counters, uint32_t digit, unsigned lanes)
{
    WKI_UNROLL
    for (uint32_t bit = 1; bit < RADIX; bit *= 2)
        lanes &= lanes_that_agree(digit & bit);
    int leader = WARP_LANES - 1 - __clz((int)lanes);
    uint32_t through_mine = count_bits(lanes & lanes_through_mine()), before = 0;
    if (lane_index() == leader)
        before = atomicAdd(&counters[digit], through_mine);
    return __shfl_sync(ALL_LANES, before, leader) + through_mine - 1;
}

/* Every lane must call this. */
WKI_DEVICE unsigned lanes_like_the_middle(uint32_t digit)
{
    return __ballot_sync(ALL_LANES, digit == __shfl_sync(ALL_LANES, digit, WARP_LANES / 2));
}

/* Atomics on one address take turns, so a crowd of so many does better to share one. */
constexpr uint32_t CROWDED_LANES = 12;

/* Every thread must call this, and it holds barriers. A bit for each byte in which any thread has
 * a difference. */
template <typename Key> WKI_DEVICE uint32_t varying_bytes_in_block(Key differences)
{
    uint32_t varying = 0;
    WKI_UNROLL
    for (uint32_t byte = 0; byte < sizeof(Key); byte++)
        varying |= (uint32_t)(__syncthreads_or((uint8_t)(differences >> 8 * byte)) != 0) << byte;
    return varying;
}

#endif
