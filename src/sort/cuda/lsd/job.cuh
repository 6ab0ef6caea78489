/* A stable LSD radix sort with one pass through memory for each byte: Onesweep (Adinets and
 * Merrill, 2022).
 *
 * count.cuh counts every byte of the radix keys, and finds the bytes that never differ, which need
 * no pass. In a pass (onesweep.cuh), a block orders a tile by one digit, learns by decoupled
 * look-back where each digit's keys go, and writes them there. Keys are never changed, only looked
 * at.
 *
 * A sort with a payload also tallies the radix keys. If there are at most 256, each one's rank
 * among them serves as the only digit. */
#ifndef WKI_LSD_JOB_CUH
#define WKI_LSD_JOB_CUH

#include "backends/cuda/launch.cuh"
#include "backends/cuda/look_back.cuh"
#include "sort/cuda/lsd/tally.cuh"
#include "sort/cuda/radix_keys.cuh"

/* All 0 at first. */
struct lsd_totals {
    uint32_t of[sizeof(uint64_t)][RADIX];
    uint32_t tickets[sizeof(uint64_t)];
    uint32_t varying;    /* a bit for each byte */
    uint32_t first_step; /* of a search in the list of radix keys; 0 if there is none */
};

/* What a stable sort has for totals. */
template <typename Key> struct tallied_totals : lsd_totals {
    tally<Key> radix_keys;
    uint32_t blocks_tallied;
    Key list[RADIX]; /* ascending, and then all bits set */
};

/* A pass with n more to follow writes buffers n % 2, so the last writes the outputs, buffers 0. The
 * first reads what was given, and makes the positions if the payload is those. */
struct lsd_job {
    const void *given_keys, *given_values;
    void *keys[2], *values[2];
    lsd_totals *totals;
    uint32_t *progress[2]; /* by tile and digit; each pass clears the next one's */
    key_format format;
    uint32_t count, tiles;
    uint32_t bytes;    /* of a radix key that are counted */
    bool in_place;     /* which takes an even number of passes */
    bool needs_a_pass; /* even for equal keys, since some output is not its input */
    bool writes_keys, wide_order;
};

/* PAYLOAD_BYTES is 0, 4 or 8. */
template <typename KeyType, int PAYLOAD_BYTES, int BLOCK_THREADS, int THREAD_ITEMS, int BLOCKS>
struct lsd_shape {
    using Key = KeyType;
    using Value = std::conditional_t<PAYLOAD_BYTES == 8, uint64_t, uint32_t>;
    static constexpr bool VALUES = PAYLOAD_BYTES > 0;
    static constexpr int THREADS = BLOCK_THREADS, ITEMS = THREAD_ITEMS, BLOCKS_PER_SM = BLOCKS;
    static constexpr int WARPS = THREADS / WARP_LANES, TILE = THREADS * ITEMS;
};

/* What a thread knows of its tile. Its j-th key is the tile's index + 32 j. */
struct tile_view {
    uint32_t first, count, index;
    int byte, pass;
    uint32_t first_step;
    int passes_after;
};

/* Past the last tile, count is 0. */
template <typename S>
WKI_DEVICE tile_view with_number(const lsd_job &job, tile_view tile, uint32_t number)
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
