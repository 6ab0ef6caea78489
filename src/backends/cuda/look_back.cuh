/* The device layer of a one-pass scan, after Merrill and Garland, "Single-pass Parallel Prefix Scan
 * with Decoupled Look-back" (2016).
 *
 * A block takes a tile. It posts the tile's total, looks back for the nearest tile that has posted
 * a full prefix, and then posts its own. Floats are added from that prefix forwards, so the bits do
 * not depend on how far back it was. Blocks start in order, so a tile never waits for one that
 * cannot run. */
#ifndef WKI_LOOK_BACK_CUH
#define WKI_LOOK_BACK_CUH

#include "backends/cuda/warp.cuh"

#include <cstring>
#include <type_traits>

/* One for each tile, zeroed beforehand. Only 8 bytes are sure to be written at once, so each word
 * has half of the sum and the state. It has a cache line to itself, since polling a line delays the
 * writes to it. */
struct alignas(128) tile_post {
    volatile uint64_t word[2];
};

enum tile_state : uint32_t { NOTHING_POSTED, TILE_TOTAL, FULL_PREFIX };

template <typename S> WKI_DEVICE void write_post(tile_post *to, tile_state state, S sum)
{
    uint32_t halves[sizeof sum / 4];
    memcpy(halves, &sum, sizeof sum);
    for (size_t i = 0; i < WKI_COUNT_OF(halves); i++)
        to->word[i] = uint64_t{state} << 32 | halves[i];
}

template <typename S> WKI_DEVICE tile_state read_post(const tile_post *from, S *sum)
{
    uint64_t first = from->word[0];
    uint64_t last = sizeof *sum == 8 ? from->word[1] : first;
    uint32_t halves[] = {static_cast<uint32_t>(first), static_cast<uint32_t>(last)};
    memcpy(sum, halves, sizeof *sum);
    return first >> 32 == last >> 32 ? static_cast<tile_state>(first >> 32) : NOTHING_POSTED;
}

/* Every lane of one warp must call this. */
template <typename S> WKI_DEVICE S look_back(const tile_post *posts, int own_tile, S carry)
{
    constexpr int MOST_TILES = 4 * WARP_LANES;
    __shared__ S found[MOST_TILES]; /* the nearest tile first */
    int lane = lane_index();
    int count = 0;
    for (unsigned prefixes = 0; prefixes == 0;) {
        int tile = own_tile - 1 - count - lane;
        S sum = carry;
        tile_state state = tile < 0 ? FULL_PREFIX : read_post(&posts[tile], &sum);
        prefixes = __ballot_sync(ALL_LANES, state == FULL_PREFIX);
        unsigned silent = __ballot_sync(ALL_LANES, state == NOTHING_POSTED);
        unsigned needed = prefixes ^ (prefixes - 1); /* up to the nearest prefix, or all */
        if ((silent & needed) || (!prefixes && count + WARP_LANES == MOST_TILES)) {
            prefixes = 0;
            continue;
        }
        found[count + lane] = sum;
        count += prefixes ? __ffs(static_cast<int>(prefixes)) : WARP_LANES;
    }
    __syncwarp();
    S total = 0;
    if constexpr (std::is_floating_point_v<S>) {
        for (int i = count - 1; i >= 0; i--)
            total += found[i];
    } else {
        for (int i = lane; i < count; i += WARP_LANES)
            total += found[i];
        if constexpr (sizeof(S) == 4)
            total = warp_sum(total);
        else
            total = warp_total(total);
    }
    return total;
}

/* The sum of the carry and the totals of all earlier tiles; S is uint32_t, uint64_t or double.
 * Every thread of the block must call this, once. It ends with a barrier. With a single tile, posts
 * need not be zeroed. */
template <typename S>
WKI_DEVICE S sum_of_earlier_tiles(tile_post *posts, unsigned tile, S own_total, S carry = 0)
{
    __shared__ S earlier;
    if (warp_index() == 0) {
        if (lane_index() == 0)
            write_post(&posts[tile], TILE_TOTAL, own_total);
        S before = look_back(posts, static_cast<int>(tile), carry);
        if (lane_index() == 0) {
            write_post<S>(&posts[tile], FULL_PREFIX, before + own_total);
            earlier = before;
        }
    }
    __syncthreads();
    return earlier;
}

/* ---- Many counts at once, with a thread for each ---- */

/* A tile's post for a count is 0 until that is known, and then the count with one of these. */
constexpr uint32_t OF_THIS_TILE = 1U << 30, THROUGH_THIS_TILE = 1U << 31;
constexpr uint32_t MOST_POSTED_COUNT = OF_THIS_TILE - 1;

/* The thread's count in all earlier tiles, whose posts lie STRIDE apart; tile 0 must post a full
 * prefix. Several are read at once, as the nearest full prefix is far back. */
template <int STRIDE>
WKI_DEVICE uint32_t count_in_earlier_tiles(const volatile uint32_t *posts, int tile)
{
    constexpr int AT_ONCE = 8;
    uint32_t sum = 0;
    for (uint32_t post = 0; !(post & THROUGH_THIS_TILE);) {
        uint32_t read[AT_ONCE];
        WKI_UNROLL
        for (int j = 0; j < AT_ONCE; j++)
            read[j] = posts[max(tile - 1 - j, 0) * STRIDE];
        post = OF_THIS_TILE;
        WKI_UNROLL
        for (int j = 0; j < AT_ONCE; j++) {
            if (post & OF_THIS_TILE) {
                post = read[j];
                sum += post & MOST_POSTED_COUNT;
                tile -= post != 0;
            }
        }
    }
    return sum;
}

#endif
