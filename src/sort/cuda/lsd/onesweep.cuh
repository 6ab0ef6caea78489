/* One pass through memory: a tile is ranked, placed and written, and its order is checked. */
#ifndef WKI_LSD_ONESWEEP_CUH
#define WKI_LSD_ONESWEEP_CUH

#include "backends/cuda/prefetch.cuh"
#include "sort/cuda/lsd/rank.cuh"

#include <type_traits>

template <typename S> struct lsd_space {
    typename S::Key keys[S::TILE];
    typename S::Value values[S::VALUES ? S::TILE : 1];
    uint32_t ranked[1 + S::TILE]; /* 0, and then a digit above each key's index, ascending */
    uint32_t counters[S::WARPS][RADIX];
    uint32_t moves[RADIX]; /* from a place in ranked to that in the array */
    uint32_t warp_totals[2][WARP_LANES];
    uint32_t next_tile;
};

/* The bytes that get a pass. A sort in place needs an even number of them. */
WKI_DEVICE uint32_t sorted_bytes(const lsd_job &job)
{
    uint32_t bytes = max(job.totals->varying, job.needs_a_pass ? 1U : 0U);
    return job.in_place && count_bits(bytes) % 2 ? bytes | (bytes + 1) : bytes;
}

template <typename S> struct fetched_tile {
    typename S::Key keys[S::ITEMS];
    typename S::Value values[S::ITEMS];
};

/* Calls work with whether the tile is full, as a constant. */
template <typename S, typename Work> WKI_DEVICE void by_fullness(const tile_view &tile, Work work)
{
    if (tile.count == S::TILE)
        work(std::true_type{});
    else
        work(std::false_type{});
}

WKI_DEVICE const void *keys_to_read(const lsd_job &job, const tile_view &tile)
{
    return tile.pass ? job.keys[~tile.passes_after & 1] : job.given_keys;
}

/* NULL where the pass makes positions. */
template <typename S>
WKI_DEVICE const typename S::Value *values_to_read(const lsd_job &job, const tile_view &tile)
{
    return static_cast<const typename S::Value *>(tile.pass ? job.values[~tile.passes_after & 1]
                                                            : job.given_values);
}

template <typename S, bool FULL>
WKI_DEVICE void fetch_tile(const lsd_job &job, const tile_view &tile, fetched_tile<S> &fetched)
{
    uint32_t at = tile.first + tile.index;
    with_stored_type<typename S::Key>(job.format, [&](auto type) {
        const auto *keys = static_cast<const decltype(type) *>(keys_to_read(job, tile)) + at;
        WKI_UNROLL
        for (int j = 0; j < S::ITEMS; j++)
            fetched.keys[j] = holds<FULL>(tile, j) ? __ldcs(keys + j * WARP_LANES) : 0;
    });
    if constexpr (S::VALUES) {
        const auto *values = values_to_read<S>(job, tile);
        WKI_UNROLL
        for (int j = 0; j < S::ITEMS; j++)
            fetched.values[j] = values && holds<FULL>(tile, j)
                                    ? __ldcs(values + at + j * WARP_LANES)
                                    : at + j * WARP_LANES;
    }
}

template <typename S> WKI_DEVICE void prefetch_tile(const lsd_job &job, const tile_view &tile)
{
    uint32_t key_bytes = job.format.bytes;
    prefetch_range<S::THREADS>(static_cast<const char *>(keys_to_read(job, tile)) +
                                   (size_t)tile.first * key_bytes,
                               tile.count * key_bytes);
    if (const auto *values = S::VALUES ? values_to_read<S>(job, tile) : nullptr)
        prefetch_range<S::THREADS>(values + tile.first, tile.count * sizeof *values);
}

/* A binary search in the list of radix keys. */
template <typename Key, int ITEMS>
WKI_DEVICE void look_up_ranks(const lsd_job &job, const tile_view &tile,
                              const Key (&radix_keys)[ITEMS], uint32_t (&ranks)[ITEMS])
{
    const Key *list = static_cast<const tallied_totals<Key> *>(job.totals)->list;
    WKI_UNROLL
    for (int j = 0; j < ITEMS; j++)
        ranks[j] = 0;
    for (uint32_t step = tile.first_step; step > 0; step /= 2) {
        WKI_UNROLL
        for (int j = 0; j < ITEMS; j++)
            ranks[j] += list[ranks[j] + step - 1] < radix_keys[j] ? step : 0;
    }
}

/* Puts the tile in shared memory, and gives each key's digit. The fetched keys are used up. */
template <typename S>
WKI_DEVICE void open_tile(const lsd_job &job, lsd_space<S> &space, const tile_view &tile,
                          fetched_tile<S> &fetched, uint32_t (&digits)[S::ITEMS])
{
    WKI_UNROLL
    for (int j = 0; j < S::ITEMS; j++) {
        space.keys[tile.index + j * WARP_LANES] = fetched.keys[j];
        if constexpr (S::VALUES)
            space.values[tile.index + j * WARP_LANES] = fetched.values[j];
    }
    with_radix_key<typename S::Key>(job.format, S::VALUES, [&](auto radix_key_of) {
        WKI_UNROLL
        for (int j = 0; j < S::ITEMS; j++)
            fetched.keys[j] = radix_key_of(fetched.keys[j]);
    });
    if (S::VALUES && tile.first_step) {
        look_up_ranks(job, tile, fetched.keys, digits);
        return;
    }
    WKI_UNROLL
    for (int j = 0; j < S::ITEMS; j++)
        digits[j] = (uint8_t)(fetched.keys[j] >> 8 * tile.byte);
}

/* Every thread must call this, after a barrier, and it ends with one. Fills in ranked and moves. */
template <typename S, bool FULL>
WKI_DEVICE void place_tile(const lsd_job &job, lsd_space<S> &space, const tile_view &tile,
                           const uint32_t (&ranks)[S::ITEMS])
{
    uint32_t number = tile.first / S::TILE, digit = threadIdx.x, count = 0, before = 0;
    volatile uint32_t *progress = job.progress[tile.pass % 2] + digit;
    if (digit < RADIX) {
        WKI_UNROLL
        for (int warp = 0; warp < S::WARPS; warp++)
            count += space.counters[warp][digit];
        if (number > 0)
            progress[number * RADIX] = count | OF_THIS_TILE;
        job.progress[~tile.pass & 1][number * RADIX + digit] = 0;
    }
    if (number == 0) {
        uint32_t total = digit < RADIX ? job.totals->of[tile.byte][digit] : 0;
        before = block_scan<S::THREADS>(total, space.warp_totals[1]).before;
        if (digit < RADIX)
            progress[0] = (before + count) | THROUGH_THIS_TILE;
    }
    uint32_t start = block_scan<S::THREADS>(count, space.warp_totals[0]).before;
    if (digit < RADIX) {
        uint32_t place = 1 + start;
        WKI_UNROLL
        for (int warp = 0; warp < S::WARPS; warp++) {
            uint32_t of_warp = space.counters[warp][digit];
            space.counters[warp][digit] = place;
            place += of_warp;
        }
    }
    __syncthreads();
    prefetch_tile<S>(job, with_number<S>(job, tile, space.next_tile));
    constexpr int BATCH = S::ITEMS % 4 ? 2 : 4;
    WKI_UNROLL
    for (int j = 0; j < S::ITEMS; j += BATCH) {
        uint32_t starts[BATCH];
        WKI_UNROLL
        for (int i = 0; i < BATCH; i++)
            starts[i] = space.counters[warp_index()][ranks[j + i] >> 16];
        WKI_UNROLL
        for (int i = 0; i < BATCH; i++)
            if (holds<FULL>(tile, j + i))
                space.ranked[starts[i] + (ranks[j + i] & 0xFFFF)] =
                    (ranks[j + i] & 0xFFFF0000) | (tile.index + (j + i) * WARP_LANES);
    }
    if (digit < RADIX) {
        if (number > 0) {
            before = count_in_earlier_tiles<RADIX>(progress, (int)number);
            progress[number * RADIX] = (before + count) | THROUGH_THIS_TILE;
        }
        space.moves[digit] = before - start;
    }
    __syncthreads();
}

/* True if this thread has seen keys out of order. */
template <typename S, bool FULL>
WKI_DEVICE bool write_tile(const lsd_job &job, const lsd_space<S> &space, const tile_view &tile)
{
    bool disorder = false;
    auto each_key = [&](auto write) {
        WKI_UNROLL
        for (uint32_t j = 0; j < S::ITEMS; j++) {
            uint32_t place = threadIdx.x + j * S::THREADS;
            if (FULL || place < tile.count) {
                uint32_t entry = space.ranked[1 + place];
                disorder |= entry < space.ranked[place];
                write(place + space.moves[entry >> 16], entry & 0xFFFF);
            }
        }
    };
    bool is_last = tile.passes_after == 0;
    auto write_as = [&](auto value_type) {
        auto *__restrict__ values =
            static_cast<decltype(value_type) *>(job.values[tile.passes_after & 1]);
        with_stored_type<typename S::Key>(job.format, [&](auto type) {
            auto *__restrict__ keys =
                static_cast<decltype(type) *>(job.keys[tile.passes_after & 1]);
            bool with_keys = !S::VALUES || !is_last || job.writes_keys;
            each_key([&](uint32_t to, uint32_t from) {
                if (with_keys)
                    keys[to] = (decltype(type))space.keys[from];
                if (S::VALUES)
                    values[to] = space.values[from];
            });
        });
    };
    if (S::VALUES && sizeof(typename S::Value) == 4 && is_last && job.wide_order)
        write_as(uint64_t{});
    else
        write_as(typename S::Value{});
    return disorder;
}

/* Every thread must call this. Odd-even transposition: no key is a warp's width from its place. */
template <typename S> WKI_DEVICE void mend_order(lsd_space<S> &space, uint32_t count)
{
    for (int calm_turns = 0, turn = 0; calm_turns < 2; turn ^= 1) {
        bool swapped = false;
        for (uint32_t at = 1 + turn + 2 * threadIdx.x; at < count; at += 2 * S::THREADS) {
            uint32_t low = space.ranked[at], high = space.ranked[at + 1];
            space.ranked[at] = min(low, high);
            space.ranked[at + 1] = max(low, high);
            swapped |= high < low;
        }
        calm_turns = __syncthreads_or(swapped) ? 0 : calm_turns + 1;
    }
}

template <typename S> WKI_DEVICE void clear_own_counters(lsd_space<S> &space)
{
    WKI_UNROLL
    for (int digit = lane_index(); digit < RADIX; digit += WARP_LANES)
        space.counters[warp_index()][digit] = 0;
}

/* A block takes tile after tile, and fetches the next while it writes this one. */
template <typename S>
__global__ void __launch_bounds__(S::THREADS, S::BLOCKS_PER_SM)
    onesweep_pass(const __grid_constant__ lsd_job job, int byte)
{
    auto &space = launch_shared<lsd_space<S>>();
    clear_own_counters(space);
    await_earlier_work();
    admit_next_kernel();
    uint32_t *tickets = &job.totals->tickets[byte];
    if (threadIdx.x == 0) {
        space.next_tile = atomicAdd(tickets, 1U);
        space.ranked[0] = 0;
    }
    uint32_t bytes = sorted_bytes(job);
    digit_crowding crowding = crowding_of(job.totals->of[byte], job.count);
    if (!(bytes >> byte & 1))
        return;
    __syncthreads();

    tile_view tile = {0,
                      0,
                      (uint32_t)(warp_index() * S::ITEMS * WARP_LANES + lane_index()),
                      byte,
                      (int)count_bits(bytes & ((1U << byte) - 1)),
                      S::VALUES ? job.totals->first_step : 0,
                      (int)count_bits(bytes >> byte) - 1};
    tile = with_number<S>(job, tile, space.next_tile);
    fetched_tile<S> fetched;
    fetch_tile<S, false>(job, tile, fetched);
    while (tile.count > 0) {
        /* With a block for every tile, one that took a second would only hold up the rest. */
        uint32_t ticket =
            threadIdx.x == 0 && gridDim.x < job.tiles ? atomicAdd(tickets, 1U) : job.tiles;
        uint32_t ranks[S::ITEMS];
        open_tile(job, space, tile, fetched, ranks);
        by_fullness<S>(tile, [&](auto full) {
            uint32_t *counters = space.counters[warp_index()];
            digit_crowding own = crowding_in_warp(crowding, ranks);
            if (own.crowded)
                rank_by_votes<S, full>(counters, tile, ranks);
            else
                rank_by_atomics<S, full>(counters, tile, own.commonest, ranks);
            __syncthreads();
            if (threadIdx.x == 0)
                space.next_tile = ticket;
            place_tile<S, full>(job, space, tile, ranks);
        });
        clear_own_counters(space);
        tile_view next = with_number<S>(job, tile, space.next_tile);
        by_fullness<S>(next, [&](auto full) { fetch_tile<S, full>(job, next, fetched); });
        bool disorder = false;
        by_fullness<S>(tile, [&](auto full) { disorder = write_tile<S, full>(job, space, tile); });
        if (__syncthreads_or(disorder)) {
            mend_order(space, tile.count);
            write_tile<S, false>(job, space, tile);
            __syncthreads();
        }
        tile = next;
    }
}

#endif
