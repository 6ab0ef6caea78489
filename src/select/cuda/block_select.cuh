/* The block layer of selection: MSD radix select over a range of keys. A pass counts the keys of
 * the range in equal bins, and the bin that holds the wanted rank is the next range. The first
 * range is from the least key to the greatest, so bits that all keys share cost no pass.
 *
 * Blocks may be any whole number of warps that divides SELECT_BINS. */
#ifndef WKI_SELECT_BLOCK_SELECT_CUH
#define WKI_SELECT_BLOCK_SELECT_CUH

#include "primitives/cuda/pack.cuh"

constexpr int SELECT_BIN_BITS = 10;
constexpr int SELECT_BINS = 1 << SELECT_BIN_BITS;

template <typename Key> constexpr Key LAST_KEY = ~Key{0};

template <typename Key> struct key_range {
    Key low, high; /* both included */

    __host__ __device__ bool holds(Key key) const
    {
        return key - low <= high - low;
    }

    /* A key's bin is (key - low) >> shift(). */
    __device__ int shift() const
    {
        return max(64 - __clzll((long long)(uint64_t)(high - low)) - SELECT_BIN_BITS, 0);
    }

    __device__ key_range bin(uint32_t index) const
    {
        Key start = low + ((Key)index << shift());
        return {start, start + min((Key)(high - start), (Key)(((Key)1 << shift()) - 1))};
    }
};

struct select_storage {
    uint32_t bins[SELECT_BINS];
    uint32_t warp_totals[WARP_LANES];
    uint64_t warp_least[WARP_LANES], warp_greatest[WARP_LANES];
    uint32_t bin, below, inside;
};

/* Every thread of the block must call these, and every thread gets the result. */

/* From the least of the threads' lows to the greatest of their highs. */
template <typename Key>
WKI_DEVICE key_range<Key> block_span(key_range<Key> own, select_storage &shared)
{
    own = {warp_min(own.low), (Key)~warp_min((Key)~own.high)};
    __syncthreads();
    if (lane_index() == 0) {
        shared.warp_least[warp_index()] = own.low;
        shared.warp_greatest[warp_index()] = own.high;
    }
    __syncthreads();
    int warp = lane_index() % (int)(blockDim.x / WARP_LANES);
    return {warp_min((Key)shared.warp_least[warp]),
            (Key)~warp_min((Key)~shared.warp_greatest[warp])};
}

WKI_DEVICE block_sums block_sums_of(uint32_t value, select_storage &shared)
{
    uint32_t through = warp_inclusive_sum(value);
    __syncthreads();
    if (lane_index() == WARP_LANES - 1)
        shared.warp_totals[warp_index()] = through;
    __syncthreads();
    uint32_t of_warp =
        lane_index() < (int)(blockDim.x / WARP_LANES) ? shared.warp_totals[lane_index()] : 0;
    return {through - value + warp_sum(lane_index() < warp_index() ? of_warp : 0),
            warp_sum(of_warp)};
}

/* A range that holds the key of a rank. Either it is that one key, or no later rank lies in it. */
template <typename Key> struct selected {
    key_range<Key> range;
    uint32_t below, through; /* the keys before it, and those with its own */
};

/* each(take) calls take(key) for this thread's share of the keys, once for every pass. rank is from
 * 0, and below their number. */
template <typename Key, typename Each>
WKI_DEVICE selected<Key> block_select(Each each, uint32_t rank, select_storage &shared)
{
    key_range<Key> range = {LAST_KEY<Key>, 0};
    each([&](Key key) { range = {min(range.low, key), max(range.high, key)}; });
    uint32_t share = SELECT_BINS / blockDim.x;
    uint32_t *own_bins = shared.bins + threadIdx.x * share;
    for (uint32_t i = 0; i < share; i++)
        own_bins[i] = 0;
    range = block_span(range, shared);
    for (uint32_t below = 0;;) {
        int shift = range.shift();
        each([&](Key key) {
            if (range.holds(key))
                atomicAdd(&shared.bins[(key - range.low) >> shift], 1U);
        });
        __syncthreads();
        uint32_t own = 0;
        for (uint32_t i = 0; i < share; i++)
            own += own_bins[i];
        uint32_t before = below + block_sums_of(own, shared).before;
        for (uint32_t i = 0; i < share; i++) {
            if (rank - before < own_bins[i]) {
                shared.bin = threadIdx.x * share + i;
                shared.below = before;
                shared.inside = own_bins[i];
            }
            before += own_bins[i];
            own_bins[i] = 0;
        }
        __syncthreads();
        range = range.bin(shared.bin);
        below = shared.below;
        if (shift == 0 || below + shared.inside == rank + 1)
            return {range, below, below + shared.inside};
    }
}

/* Calls take(load(i)) for each i below count, over the block, with several loads in flight. */
template <typename Load, typename Take>
WKI_DEVICE void for_each_loaded(uint32_t count, Load load, Take take)
{
    constexpr int IN_FLIGHT = 4;
#pragma unroll 1
    for (uint32_t first = threadIdx.x; first < count; first += IN_FLIGHT * blockDim.x) {
        decltype(load(0)) loaded[IN_FLIGHT];
        WKI_UNROLL
        for (int j = 0; j < IN_FLIGHT; j++)
            if (first + j * blockDim.x < count)
                loaded[j] = load(first + j * blockDim.x);
        WKI_UNROLL
        for (int j = 0; j < IN_FLIGHT; j++)
            if (first + j * blockDim.x < count)
                take(loaded[j]);
    }
}

/* Rows that one block takes have 32-bit positions, with room to step past their end. */
constexpr size_t MOST_BLOCK_KEYS = size_t{1} << 31;

/* Enough threads for that many keys, and more where few blocks would leave the GPU idle. */
static inline int select_threads(const wki_cuda_device *gpu, size_t blocks, size_t keys)
{
    size_t keys_a_thread = blocks > 2 * (size_t)gpu->multiprocessors ? 32 : 4;
    int threads = 128;
    while (threads < SELECT_BINS && threads * keys_a_thread < keys)
        threads *= 2;
    return threads;
}

#endif
