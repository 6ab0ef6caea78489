/* A stable radix sort from the bottom byte up, with one trip through memory for each byte: the
 * one-sweep method of Adinets and Merrill (2022).
 *
 * count.cuh counts every byte of the keys' codes, and finds the bytes that never differ, which need
 * no sweep. In a sweep (sweep.cuh), a block orders a tile by one digit, learns from the tiles
 * before it where each digit's keys go, and writes them there. Keys are never changed, only looked
 * at.
 *
 * A stable sort also tallies the codes. If there are at most 256, each one's rank among them serves
 * as the only digit. */
#ifndef WKI_LSD_JOB_CUH
#define WKI_LSD_JOB_CUH

#include "backends/cuda/launch.cuh"
#include "sort/cuda/codes.cuh"
#include "sort/cuda/lsd/tally.cuh"

/* A tile's word for a digit: 0 until it is known, and then a count with one of these. */
constexpr uint32_t OF_THIS_TILE = 1U << 30, THROUGH_THIS_TILE = 1U << 31;
constexpr uint32_t MOST_SWEPT_KEYS = OF_THIS_TILE - 1;

/* All 0 at first. */
struct sweep_totals {
    uint32_t of[sizeof(uint64_t)][RADIX];
    uint32_t tickets[sizeof(uint64_t)];
    uint32_t varying;    /* a bit for each byte */
    uint32_t first_step; /* of a search in the list of codes; 0 if there is none */
};

/* What a stable sort has for totals. */
template <typename Key> struct tallied_totals : sweep_totals {
    tally<Key> codes;
    uint32_t blocks_tallied;
    Key list[RADIX]; /* ascending, and then all bits set */
};

/* The n-th sweep that runs reads buffers n % 2. An argsort begins with the given keys and their
 * positions, and ends in order; other sorts begin and end in buffers 0. */
struct sweep_job {
    const void *given;
    void *keys[2];
    uint32_t *values[2];
    int64_t *order;
    sweep_totals *totals;
    uint32_t *progress[2]; /* by tile and digit; each sweep clears the next one's */
    wki_order coding;
    uint32_t count, tiles;
    uint32_t lane_swaps; /* tests set it, to put lanes out of order */
};

/* Calls use with the function that gives a key's code. */
template <typename Key, bool STABLE, typename Use>
WKI_DEVICE void with_coder(const wki_order &coding, Use use)
{
    with_plain_order(coding, [&](const wki_order &order) {
        use([&](Key key) { return STABLE ? tie_code(order, key) : encode(order, key); });
    });
}

template <typename KeyType, bool WITH_VALUES, int BLOCK_THREADS, int THREAD_ITEMS, int BLOCKS>
struct sweep_shape {
    using Key = KeyType;
    static constexpr bool VALUES = WITH_VALUES;
    static constexpr int THREADS = BLOCK_THREADS, ITEMS = THREAD_ITEMS, BLOCKS_PER_SM = BLOCKS;
    static constexpr int WARPS = THREADS / WARP_LANES, TILE = THREADS * ITEMS;
};

/* What a thread knows of its tile. Its j-th key is the tile's index + 32 j. */
struct tile_view {
    uint32_t first, count, index;
    int byte, sweep;
    uint32_t first_step;
    bool last_sweep;
};

/* Past the last tile, count is 0. */
template <typename S>
WKI_DEVICE tile_view with_number(const sweep_job &job, tile_view tile, uint32_t number)
{
    tile.first = min(number * S::TILE, job.count);
    tile.count = min(job.count - tile.first, (uint32_t)S::TILE);
    return tile;
}

template <bool FULL> WKI_DEVICE bool holds(const tile_view &tile, int j)
{
    return FULL || tile.index + j * WARP_LANES < tile.count;
}

#endif
