/* The bottom of the quicksort: one warp sorts a range that fits its share of shared memory. */
#ifndef WKI_SORT_QUICK_WARP_CUH
#define WKI_SORT_QUICK_WARP_CUH

#include "sort/classic/cuda/recursion.cuh"

/* A warp's tile is 4 KiB of words. */
template <typename Word> constexpr int LANE_WORDS = 128 / sizeof(Word);
template <typename Word> constexpr int TILE = WARP_LANES *LANE_WORDS<Word>;

/* The median of three words, one from each third of a range of at least three. Where in its third
 * each lies is random, so that no order of the input is slow every time. */
template <typename Word, typename Count>
WKI_DEVICE Word median_of_three(const Word *words, Count count, uint32_t noise)
{
    Count third = count / 3;
    Count offset = (Count)((uint64_t)third * (noise >> 20) >> 12);
    Word a = words[offset];
    Word b = words[third + (Count)((uint64_t)third * (noise >> 8 & 4095) >> 12)];
    Word c = words[count - 1 - offset];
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
template <typename Word> WKI_DEVICE void sort_leaves(Word (*sides)[TILE<Word>], lane_list &leaves)
{
    int count = lane_index() < leaves.size ? leaves.mine.count() : 0;
    const Word *from = sides[leaves.mine.side()] + leaves.mine.first();
    Word *to = sides[0] + leaves.mine.first();
    Word words[WKI_LEAF_WORDS];
    WKI_UNROLL
    for (int j = 0; j < WKI_LEAF_WORDS; j++)
        words[j] = j < count ? from[j] : LARGEST<Word>;
    sort_leaf(words);
    WKI_UNROLL
    for (int j = 0; j < WKI_LEAF_WORDS; j++)
        if (j < count)
            to[j] = words[j];
    leaves.size = 0;
}

struct tile_split {
    int below, above;
};

/* Writes the words below the pivot to the start of to, and those above it to the end. */
template <typename Word>
WKI_DEVICE tile_split partition_in_warp(const Word *from, Word *to, int count, Word pivot)
{
    int lane = lane_index();
    unsigned through_mine = lanes_through_mine();
    tile_split split = {0, 0};
    for (int row = 0; row < count; row += WARP_LANES) {
        Word word = row + lane < count ? from[row + lane] : pivot;
        unsigned below = __ballot_sync(ALL_LANES, word < pivot);
        unsigned above = __ballot_sync(ALL_LANES, word > pivot);
        int rank = (int)count_bits((word < pivot ? below : above) & through_mine);
        if (word != pivot)
            to[word < pivot ? split.below + rank - 1 : count - split.above - rank] = word;
        split.below += (int)count_bits(below);
        split.above += (int)count_bits(above);
    }
    return split;
}

/* Sorts the count words at the start of sides[0]. Every lane must call this. The ranges that wait
 * are disjoint and longer than a leaf, so they are fewer than 32. */
template <typename Word>
WKI_DEVICE void quicksort_in_warp(Word (*sides)[TILE<Word>], int count, uint32_t noise)
{
    lane_list waiting;
    lane_list leaves;
    auto add = [&](tile_range range) {
        if (range.count() > WKI_LEAF_WORDS)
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
        const Word *from = sides[range.side()] + range.first();
        int other = 1 - range.side();
        noise = noise * 1664525 + 1013904223;
        Word pivot = median_of_three(from, (uint32_t)range.count(), noise);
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
