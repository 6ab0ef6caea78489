/* Ranking a warp's keys by digit.
 *
 * GPUs serve the lanes of one atomic in order, but do not promise to. So the ranks of equal digits
 * are only very likely to be in order, and the pass checks them. */
#ifndef WKI_LSD_RANK_CUH
#define WKI_LSD_RANK_CUH

#include "sort/cuda/lsd/job.cuh"

/* Atomics on one address take turns, and votes are dearer unless that happens often. */
struct digit_crowding {
    uint32_t commonest; /* is always counted by votes */
    bool crowded;       /* and so are the others, if two keys often share one of them */
};

/* Every lane must call this. */
WKI_DEVICE digit_crowding crowding_of(const uint32_t *totals, uint32_t count)
{
    constexpr float SHARES = 4096, OFTEN = 0.025F;
    float scale = __fdividef(SHARES, (float)count);
    uint32_t most = 0, squares = 0;
    WKI_UNROLL
    for (uint32_t digit = lane_index(); digit < RADIX; digit += WARP_LANES) {
        auto share = (uint32_t)((float)totals[digit] * scale);
        most = max(most, share * RADIX + digit);
        squares += share * share;
    }
    most = ~warp_min(~most);
    squares = warp_sum(squares) - most / RADIX * (most / RADIX);
    return {most % RADIX, squares > (uint32_t)(OFTEN * SHARES * SHARES)};
}

/* Every lane must call this. Keys that come in runs, as sorted ones do, crowd a warp with digits
 * that are rare in the whole array. */
template <int ITEMS>
WKI_DEVICE digit_crowding crowding_in_warp(digit_crowding in_array, const uint32_t (&digits)[ITEMS])
{
    uint32_t middle = __shfl_sync(ALL_LANES, digits[0], WARP_LANES / 2);
    if (__ballot_sync(ALL_LANES, digits[0] != middle || digits[ITEMS - 1] != middle) == 0)
        return {middle, false};
    bool has_crowd = count_bits(lanes_like_the_middle(digits[0])) >= CROWDED_LANES;
    return {in_array.commonest, in_array.crowded || (has_crowd && middle != in_array.commonest)};
}

/* Every lane must call these two. They put each digit above its key's rank among the warp's keys of
 * that digit. */

template <typename S, bool FULL>
WKI_DEVICE void rank_by_votes(uint32_t *counters, const tile_view &tile,
                              uint32_t (&digits)[S::ITEMS])
{
    WKI_UNROLL
    for (int j = 0; j < S::ITEMS; j++) {
        unsigned lanes = FULL ? ALL_LANES : __ballot_sync(ALL_LANES, holds<FULL>(tile, j));
        digits[j] = (digits[j] << 16) + (count_by_votes(counters, digits[j], lanes) & 0xFFFF);
    }
}

template <typename S, bool FULL>
WKI_DEVICE void rank_by_atomics(uint32_t *counters, const tile_view &tile, uint32_t commonest,
                                uint32_t (&digits)[S::ITEMS])
{
    uint32_t common_keys = 0;
    WKI_UNROLL
    for (int j = 0; j < S::ITEMS; j++) {
        bool common = holds<FULL>(tile, j) && digits[j] == commonest;
        unsigned votes = __ballot_sync(ALL_LANES, common);
        uint32_t rank = common_keys + count_bits(votes & lanes_through_mine() >> 1);
        common_keys += count_bits(votes);
        if (holds<FULL>(tile, j) && !common)
            rank = atomicAdd(&counters[digits[j]], 1U);
        digits[j] = digits[j] << 16 | rank;
    }
    if (lane_index() == 0)
        counters[commonest] = common_keys;
}

#endif
