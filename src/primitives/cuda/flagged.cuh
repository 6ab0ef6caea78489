/* The block layer of stream compaction: the flagged items of a tile as a dense list in shared
 * memory, and how many the earlier tiles have. What follows can then write whole cache lines,
 * however few items are flagged. */
#ifndef WKI_PRIMITIVES_FLAGGED_CUH
#define WKI_PRIMITIVES_FLAGGED_CUH

#include "backends/cuda/clear.cuh"
#include "backends/cuda/look_back.cuh"

/* Thread t has the flags of the 32 items from 32 t on, as bits. */
constexpr int FLAG_THREADS = 256;
constexpr int FLAG_TILE = FLAG_THREADS * WARP_LANES;

static inline size_t flag_tiles(size_t count)
{
    return wki_max(wki_divide_up(count, FLAG_TILE), 1);
}

/* The place in the tile of this lane's item in that round, when a warp goes through its own flags.
 */
WKI_DEVICE int item_in_round(int round)
{
    return (warp_index() * WARP_LANES + round) * WARP_LANES + lane_index();
}

/* Gives this thread's flags, from is_flagged(load(place)), with loads that are coalesced and
 * several in flight. Every lane of the warp must call this. */
template <typename Load, typename Test>
WKI_DEVICE unsigned flags_by_test(Load load, Test is_flagged)
{
    constexpr int IN_FLIGHT = 8;
    unsigned flags = 0;
#pragma unroll 1
    for (int first = 0; first < WARP_LANES; first += IN_FLIGHT) {
        decltype(load(0)) loaded[IN_FLIGHT];
        WKI_UNROLL
        for (int i = 0; i < IN_FLIGHT; i++)
            loaded[i] = load(item_in_round(first + i));
        WKI_UNROLL
        for (int i = 0; i < IN_FLIGHT; i++) {
            unsigned votes = __ballot_sync(ALL_LANES, is_flagged(loaded[i]));
            flags = lane_index() == first + i ? votes : flags;
        }
    }
    return flags;
}

struct flagged_list {
    const uint16_t *places; /* in the tile, rising */
    uint32_t count;
    uint32_t before_thread; /* flagged items of the tile before this thread's */
    size_t before_tile;
};

/* Every thread of the block must call this, once. It awaits the clearing of the posts. */
WKI_DEVICE flagged_list list_flagged(unsigned flags, tile_post *posts, unsigned tile)
{
    __shared__ uint16_t places[FLAG_TILE];
    __shared__ uint32_t warp_totals[WARP_LANES];
    block_sums sums = block_scan<FLAG_THREADS>(count_bits(flags), warp_totals);
    if (!__any_sync(ALL_LANES, count_bits(flags) > 12)) {
        uint32_t at = sums.before;
        for (unsigned left = flags; left; left &= left - 1)
            places[at++] = (uint16_t)(threadIdx.x * WARP_LANES + __ffs((int)left) - 1);
    } else {
        /* Lanes with long lists of their own would meet in the same banks. */
        uint32_t at = __shfl_sync(ALL_LANES, sums.before, 0);
#pragma unroll 8
        for (int round = 0; round < WARP_LANES; round++) {
            unsigned votes = __shfl_sync(ALL_LANES, flags, round);
            if (votes >> lane_index() & 1)
                places[at + count_bits(votes & lanes_through_mine()) - 1] =
                    (uint16_t)item_in_round(round);
            at += count_bits(votes);
        }
    }
    await_earlier_work();
    return {places, sums.total, sums.before,
            sum_of_earlier_tiles<uint64_t>(posts, tile, sums.total)};
}

/* Calls store(i, load(i)) for each i below count, over the block, with several loads in flight. */
template <typename Index, typename Load, typename Store>
WKI_DEVICE void move_all(Index count, Load load, Store store)
{
    constexpr int IN_FLIGHT = sizeof(load(0)) > 8 ? 4 : 8;
    for (Index first = threadIdx.x; first < count; first += IN_FLIGHT * FLAG_THREADS) {
        decltype(load(0)) loaded[IN_FLIGHT];
        WKI_UNROLL
        for (int j = 0; j < IN_FLIGHT; j++)
            if (first + j * FLAG_THREADS < count)
                loaded[j] = load(first + j * FLAG_THREADS);
        WKI_UNROLL
        for (int j = 0; j < IN_FLIGHT; j++)
            if (first + j * FLAG_THREADS < count)
                store(first + j * FLAG_THREADS, loaded[j]);
    }
}

#endif
