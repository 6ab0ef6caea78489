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

/* Writes the places of a warp's flagged items, counted from first_place. This lane's go to places +
 * before. Every lane must call this. */
WKI_DEVICE void list_in_warp(unsigned flags, uint32_t before, int first_place, uint16_t *places)
{
    if (warp_sum(count_bits(flags)) < 30 * WARP_LANES) {
        for (; flags; flags &= flags - 1)
            places[before++] =
                (uint16_t)(first_place + lane_index() * WARP_LANES + __ffs((int)flags) - 1);
        return;
    }
    /* Lanes with full lists of their own would meet in the same banks. */
    before = __shfl_sync(ALL_LANES, before, 0);
#pragma unroll 8
    for (int round = 0; round < WARP_LANES; round++) {
        unsigned votes = __shfl_sync(ALL_LANES, flags, round);
        if (votes >> lane_index() & 1)
            places[before + count_bits(votes & lanes_through_mine()) - 1] =
                (uint16_t)(first_place + round * WARP_LANES + lane_index());
        before += count_bits(votes);
    }
}

struct flagged_list {
    const uint16_t *places; /* in the tile, rising */
    uint32_t count;
    uint32_t before_thread; /* flagged items of the tile before this thread's */
    size_t before_tile;
};

/* Every thread of the block must call this, once. It awaits the clearing of the posts. */
template <int THREADS = FLAG_THREADS>
WKI_DEVICE flagged_list list_flagged(unsigned flags, tile_post *posts, unsigned tile)
{
    __shared__ uint16_t places[THREADS * WARP_LANES];
    __shared__ uint32_t warp_totals[WARP_LANES];
    block_sums sums = block_scan<THREADS>(count_bits(flags), warp_totals);
    list_in_warp(flags, sums.before, item_in_round(0) - lane_index(), places);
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
