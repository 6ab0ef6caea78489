/* Radix keys of 32, 64 and 128 bits, and how a block holds them. */
#ifndef WKI_MSD_KEYS_CUH
#define WKI_MSD_KEYS_CUH

#include "backends/cuda/warp.cuh"
#include "sort/cuda/msd/plan.h"

__extension__ typedef unsigned __int128 uint128;

template <typename Radix> constexpr int BITS_OF = 8 * sizeof(Radix);
template <typename Radix> constexpr Radix LARGEST = ~Radix(0);

/* A block's keys lie in registers, ITEMS a thread, in 64 registers a thread. Each warp has
 * WARP_WORDS consecutive ones, and a lane's are 32 apart, so at most one warp is partly full. */
template <typename RadixKey, int BLOCK_THREADS> struct geometry {
    using Radix = RadixKey;
    static constexpr int THREADS = BLOCK_THREADS;
    static constexpr int BLOCKS_PER_SM = 1024 / THREADS;
    static constexpr int ITEMS = (THREADS == 1024 && sizeof(Radix) > 4 ? 160 : 128) / sizeof(Radix);
    static constexpr int WARP_KEYS = WARP_LANES * ITEMS;
    static constexpr int CAPACITY = THREADS * ITEMS;
    static_assert(CAPACITY <= 32768, "places in a block are kept in 16 bits");
};

template <bool VALUE> struct flag {
    static constexpr bool value = VALUE;
};

/* Calls work(held) in each warp that holds any of the block's count keys, where held(j) tells
 * whether this lane's key j exists. A full warp is spared the tests. */
template <typename G, typename Work> WKI_DEVICE void for_held_keys(int count, Work work)
{
    int left = count - warp_index() * G::WARP_KEYS;
    int mine = left - lane_index();
    if (left >= G::WARP_KEYS)
        work([](int) { return true; });
    else if (left > 0)
        work([mine](int j) { return j * WARP_LANES < mine; });
}

/* The place in the block of this lane's key 0. */
template <typename G> WKI_DEVICE int first_held_place()
{
    return warp_index() * G::WARP_KEYS + lane_index();
}

template <typename Radix> WKI_DEVICE Radix lesser(Radix a, Radix b)
{
    return b < a ? b : a;
}

template <typename Radix> WKI_DEVICE Radix greater(Radix a, Radix b)
{
    return b < a ? a : b;
}

WKI_DEVICE int leading_zeros(uint32_t radix_key)
{
    return __clz((int)radix_key);
}

WKI_DEVICE int leading_zeros(uint64_t radix_key)
{
    return __clzll((long long)radix_key);
}

WKI_DEVICE int leading_zeros(uint128 radix_key)
{
    auto high = (uint64_t)(radix_key >> 64);
    return high ? leading_zeros(high) : 64 + leading_zeros((uint64_t)radix_key);
}

template <typename Radix> WKI_DEVICE Radix narrow(wki_msd_key wide)
{
    return (Radix)((uint128)wide.high << 64 | wide.low);
}

WKI_DEVICE wki_msd_key widen(uint128 radix_key)
{
    return {(uint64_t)(radix_key >> 64), (uint64_t)radix_key};
}

/* Through the cache for data that the kernel does not write. */
template <typename Radix> WKI_DEVICE Radix load_cached(const Radix *address)
{
    return __ldg(address);
}

WKI_DEVICE uint128 load_cached(const uint128 *address)
{
    ulonglong2 halves = __ldg(reinterpret_cast<const ulonglong2 *>(address));
    return narrow<uint128>({halves.y, halves.x});
}

/* Every lane of the warp must call the next three. */
template <typename Radix> WKI_DEVICE Radix key_of_lane(Radix radix_key, int lane)
{
    return __shfl_sync(ALL_LANES, radix_key, lane);
}

WKI_DEVICE uint128 key_of_lane(uint128 radix_key, int lane)
{
    wki_msd_key wide = widen(radix_key);
    return narrow<uint128>({key_of_lane(wide.high, lane), key_of_lane(wide.low, lane)});
}

WKI_DEVICE uint128 warp_min(uint128 radix_key)
{
    wki_msd_key wide = widen(radix_key);
    uint64_t high = warp_min(wide.high);
    return narrow<uint128>({high, warp_min(wide.high == high ? wide.low : UINT64_MAX)});
}

template <typename Radix> struct extent {
    Radix least, most;

    WKI_DEVICE extent empty()
    {
        return {LARGEST<Radix>, 0};
    }

    __device__ void include(Radix radix_key)
    {
        least = lesser(least, radix_key);
        most = greater(most, radix_key);
    }

    __device__ bool is_empty() const
    {
        return least > most;
    }
};

template <typename Radix> WKI_DEVICE extent<Radix> warp_extent(extent<Radix> mine)
{
    return {warp_min(mine.least), (Radix)~warp_min((Radix)~mine.most)};
}

/* Every thread of the block must call this. It holds one barrier; another must pass before
 * of_warps, in shared memory, is used again. */
template <int THREADS, typename Radix>
WKI_DEVICE extent<Radix> block_extent(extent<Radix> mine, extent<Radix> (&of_warps)[WARP_LANES])
{
    mine = warp_extent(mine);
    if (lane_index() == 0)
        of_warps[warp_index()] = mine;
    __syncthreads();
    return warp_extent(of_warps[lane_index() % (THREADS / WARP_LANES)]);
}

#endif
