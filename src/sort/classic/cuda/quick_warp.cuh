/* The bottom of the quicksort: one warp sorts a range that fits its share of shared memory. */
#ifndef WKI_SORT_QUICK_WARP_CUH
#define WKI_SORT_QUICK_WARP_CUH

#include "sort/classic/cuda/recursion.cuh"

/* A warp's tile is 4 KiB of keys. */
template <typename Radix> constexpr int LANE_KEYS = 128 / sizeof(Radix);
template <typename Radix> constexpr int TILE = WARP_LANES *LANE_KEYS<Radix>;

/* The median of three keys, one from each third of a range of at least three. Where in its third
 * each lies is random, so that no order of the input is slow every time. */
template <typename Radix, typename Count>
WKI_DEVICE Radix median_of_three(const Radix *packed, Count count, uint32_t noise)
{
    Count third = count / 3;
    Count offset = (Count)((uint64_t)third * (noise >> 20) >> 12);
    Radix a = packed[offset];
    Radix b = packed[third + (Count)((uint64_t)third * (noise >> 8 & 4095) >> 12)];
    Radix c = packed[count - 1 - offset];
    return greater(lesser(a, b), lesser(greater(a, b), c));
}

/* A part of a warp's tile, in one of its two buffers. It fits a register. */
struct tile_range {
    uint32_t bits;

    WKI_DEVICE tile_range of(int first, int count, int side)
    {
        return {(uint32_t)(first | count << 12 | side << 24)};
    }

    __device__ int first() const
    {
        return (int)(bits & 4095);
    }

    __device__ int count() const
    {
        return (int)(bits >> 12 & 4095);
    }

    __device__ int side() const
    {
        return (int)(bits >> 24);
    }
};

/* A list of up to 32 ranges, one in each lane. Every lane must make the same calls. */
struct lane_list {
    tile_range mine = {0};
    int size = 0;

    __device__ void push(tile_range range)
    {
        if (lane_index() == size++)
            mine = range;
    }

    __device__ tile_range pop()
    {
        return {__shfl_sync(ALL_LANES, mine.bits, --size)};
    }
};

/* Each lane sorts one leaf into the first buffer. */
template <typename Radix>
WKI_DEVICE void sort_leaves(Radix (*sides)[TILE<Radix>], lane_list &leaves)
{
    int count = lane_index() < leaves.size ? leaves.mine.count() : 0;
    const Radix *from = sides[leaves.mine.side()] + leaves.mine.first();
    Radix *to = sides[0] + leaves.mine.first();
    Radix packed[WKI_LEAF_KEYS];
    WKI_UNROLL
    for (int j = 0; j < WKI_LEAF_KEYS; j++)
        packed[j] = j < count ? from[j] : LARGEST<Radix>;
    sort_leaf(packed);
    WKI_UNROLL
    for (int j = 0; j < WKI_LEAF_KEYS; j++)
        if (j < count)
            to[j] = packed[j];
    leaves.size = 0;
}

struct tile_split {
    int below, above;
};

/* Writes the keys below the pivot to the start of to, and those above it to the end. */
template <typename Radix>
WKI_DEVICE tile_split partition_in_warp(const Radix *from, Radix *to, int count, Radix pivot)
{
    int lane = lane_index();
    unsigned through_mine = lanes_through_mine();
    tile_split split = {0, 0};
    for (int row = 0; row < count; row += WARP_LANES) {
        Radix radix_key = row + lane < count ? from[row + lane] : pivot;
        unsigned below = __ballot_sync(ALL_LANES, radix_key < pivot);
        unsigned above = __ballot_sync(ALL_LANES, radix_key > pivot);
        int rank = (int)count_bits((radix_key < pivot ? below : above) & through_mine);
        if (radix_key != pivot)
            to[radix_key < pivot ? split.below + rank - 1 : count - split.above - rank] = radix_key;
        split.below += (int)count_bits(below);
        split.above += (int)count_bits(above);
    }
    return split;
}

/* Sorts the count keys at the start of sides[0]. Every lane must call this. The ranges that wait
 * are disjoint and longer than a leaf, so they are fewer than 32. */
template <typename Radix>
WKI_DEVICE void quicksort_in_warp(Radix (*sides)[TILE<Radix>], int count, uint32_t noise)
{
    lane_list waiting;
    lane_list leaves;
    auto add = [&](tile_range range) {
        if (range.count() > WKI_LEAF_KEYS)
            waiting.push(range);
        else if (range.count() > 0)
            leaves.push(range);
    };
    add(tile_range::of(0, count, 0));
    while (waiting.size > 0 || leaves.size > 0) {
        __syncwarp();
        if (waiting.size == 0 || leaves.size > WARP_LANES - 2) {
            sort_leaves(sides, leaves);
            continue;
        }
        tile_range range = waiting.pop();
        const Radix *from = sides[range.side()] + range.first();
        int other = 1 - range.side();
        noise = noise * 1664525 + 1013904223;
        Radix pivot = median_of_three(from, (uint32_t)range.count(), noise);
        tile_split split =
            partition_in_warp(from, sides[other] + range.first(), range.count(), pivot);
        __syncwarp();
        int upper = range.first() + range.count() - split.above;
        for (int i = range.first() + split.below + lane_index(); i < upper; i += WARP_LANES)
            sides[0][i] = pivot;
        add(tile_range::of(range.first(), split.below, other));
        add(tile_range::of(upper, split.above, other));
    }
    __syncwarp();
}

#endif
