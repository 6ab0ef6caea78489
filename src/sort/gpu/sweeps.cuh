/* A stable radix sort from the bottom byte up, with one trip through memory for each byte: the
 * one-sweep method of Adinets and Merrill (2022).
 *
 * count_digits counts every byte of the keys' codes, and finds the bytes that never differ, which
 * need no sweep. In a sweep, a block orders a tile by one digit, learns from the tiles before it
 * where each digit's keys go, and writes them there. Keys are never changed, only looked at.
 *
 * Keys are ranked by atomics on their warp's counters. GPUs serve the lanes of one atomic in order,
 * but do not promise to. So a block checks the order that it got, and mends it if need be. */
#ifndef WKI_SORT_SWEEPS_CUH
#define WKI_SORT_SWEEPS_CUH

#include "core/launch.cuh"
#include "core/prefetch.cuh"
#include "sort/gpu/codes.cuh"

#include <type_traits>

constexpr int RADIX = 256;

/* A tile's word for a digit: 0 until it is known, and then a count with one of these. */
constexpr uint32_t OF_THIS_TILE = 1U << 30, THROUGH_THIS_TILE = 1U << 31;
constexpr uint32_t MOST_SWEPT_KEYS = OF_THIS_TILE - 1;

/* All 0 at first. */
struct sweep_totals {
    uint32_t of[sizeof(uint64_t)][RADIX];
    uint32_t tickets[sizeof(uint64_t)];
    uint32_t varying; /* a bit for each byte */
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

/* ---- Counting ---- */

constexpr int COUNT_THREADS = 1024, COUNT_ITEMS = 8;

/* Each counter has 2^copy_bits copies in different banks, among which the lanes are dealt out. */
template <typename Key, bool STABLE>
__global__ void __launch_bounds__(COUNT_THREADS)
    count_digits(const __grid_constant__ sweep_job job, int copy_bits)
{
    constexpr uint32_t COUNTERS = sizeof(Key) * RADIX, TILE = COUNT_THREADS * COUNT_ITEMS;
    uint32_t *counters = &launch_shared<uint32_t>();
    uint32_t copies = 1U << copy_bits;
    for (uint32_t i = threadIdx.x; i < COUNTERS << copy_bits; i += COUNT_THREADS)
        counters[i] = 0;
    __syncthreads();
    await_earlier_work();
    admit_next_kernel();

    const Key *keys = static_cast<const Key *>(job.given);
    uint32_t *own = counters + threadIdx.x % copies;
    Key differences = 0;
    with_coder<Key, STABLE>(job.coding, [&](auto code_of) {
        Key any_code = code_of(keys[0]);
        for (uint32_t at = blockIdx.x * TILE + threadIdx.x; at < job.count;
             at += gridDim.x * TILE) {
            Key held[COUNT_ITEMS];
            WKI_UNROLL
            for (uint32_t j = 0; j < COUNT_ITEMS; j++)
                held[j] = keys[min(at + j * COUNT_THREADS, job.count - 1)];
            WKI_UNROLL
            for (uint32_t j = 0; j < COUNT_ITEMS; j++) {
                Key code = code_of(held[j]);
                differences |= code ^ any_code;
                WKI_UNROLL
                for (uint32_t byte = 0; byte < sizeof(Key); byte++)
                    if (at + j * COUNT_THREADS < job.count)
                        atomicAdd(own + ((byte * RADIX + (uint8_t)(code >> 8 * byte)) << copy_bits),
                                  1U);
            }
        }
    });
    for (uint32_t i = blockIdx.x * COUNT_THREADS + threadIdx.x; i < job.tiles * RADIX;
         i += gridDim.x * COUNT_THREADS)
        job.progress[0][i] = 0;

    uint32_t varying = 0;
    WKI_UNROLL
    for (uint32_t byte = 0; byte < sizeof(Key); byte++)
        varying |= (uint32_t)(__syncthreads_or((uint8_t)(differences >> 8 * byte)) != 0) << byte;
    if (threadIdx.x == 0)
        atomicOr(&job.totals->varying, varying);
    for (uint32_t i = threadIdx.x; i < COUNTERS; i += COUNT_THREADS) {
        uint32_t sum = 0;
        for (uint32_t copy = 0; copy < copies; copy++)
            sum += counters[(i << copy_bits) + ((i + copy) & (copies - 1))];
        if (sum)
            atomicAdd(&job.totals->of[i / RADIX][i % RADIX], sum);
    }
}

/* ---- Sweeping ---- */

template <typename KeyType, bool WITH_VALUES, int BLOCK_THREADS, int THREAD_ITEMS, int BLOCKS>
struct sweep_shape {
    using Key = KeyType;
    static constexpr bool VALUES = WITH_VALUES;
    static constexpr int THREADS = BLOCK_THREADS, ITEMS = THREAD_ITEMS, BLOCKS_PER_SM = BLOCKS;
    static constexpr int WARPS = THREADS / WARP_LANES, TILE = THREADS * ITEMS;
};

template <typename S> struct sweep_space {
    typename S::Key keys[S::TILE];
    uint32_t values[S::VALUES ? S::TILE : 1];
    uint32_t ranked[1 + S::TILE]; /* 0, and then a digit above each key's index, ascending */
    uint32_t counters[S::WARPS][RADIX];
    uint32_t moves[RADIX]; /* from a place in ranked to that in the array */
    uint32_t warp_totals[2][WARP_LANES];
    uint32_t next_tile;
};

/* The bytes that are swept. A sort in place needs an even number of them. */
WKI_DEVICE uint32_t swept_bytes(const sweep_job &job)
{
    uint32_t bytes = job.totals->varying;
    if (job.order)
        return bytes ? bytes : 1;
    return count_bits(bytes) % 2 ? bytes | (bytes + 1) : bytes;
}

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

/* What a thread knows of its tile. Its j-th key is the tile's index + 32 j. */
struct tile_view {
    uint32_t first, count, index;
    int byte, sweep;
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

template <typename S> struct fetched_tile {
    typename S::Key keys[S::ITEMS];
    uint32_t values[S::ITEMS];
};

/* Calls work with whether the tile is full, as a constant. */
template <typename S, typename Work> WKI_DEVICE void by_fullness(const tile_view &tile, Work work)
{
    if (tile.count == S::TILE)
        work(std::true_type{});
    else
        work(std::false_type{});
}

template <typename S, bool FULL>
WKI_DEVICE void fetch_tile(const sweep_job &job, const tile_view &tile, fetched_tile<S> &fetched)
{
    uint32_t at = tile.first + tile.index;
    const auto *keys =
        static_cast<const typename S::Key *>(tile.sweep ? job.keys[tile.sweep % 2] : job.given) +
        at;
    WKI_UNROLL
    for (int j = 0; j < S::ITEMS; j++)
        fetched.keys[j] = holds<FULL>(tile, j) ? __ldcs(keys + j * WARP_LANES) : 0;
    if constexpr (S::VALUES) {
        const uint32_t *values = job.values[tile.sweep % 2] + at;
        bool positions = job.order && tile.sweep == 0;
        WKI_UNROLL
        for (int j = 0; j < S::ITEMS; j++)
            fetched.values[j] = !positions && holds<FULL>(tile, j) ? __ldcs(values + j * WARP_LANES)
                                                                   : at + j * WARP_LANES;
    }
}

template <typename S> WKI_DEVICE void prefetch_tile(const sweep_job &job, const tile_view &tile)
{
    using Key = typename S::Key;
    const auto *keys = static_cast<const Key *>(tile.sweep ? job.keys[tile.sweep % 2] : job.given);
    prefetch_range<S::THREADS>(keys + tile.first, tile.count * sizeof(Key));
    if (S::VALUES && (tile.sweep || !job.order))
        prefetch_range<S::THREADS>(job.values[tile.sweep % 2] + tile.first,
                                   tile.count * sizeof(uint32_t));
}

/* Puts the tile in shared memory, and gives each key's digit. */
template <typename S>
WKI_DEVICE void open_tile(const sweep_job &job, sweep_space<S> &space, const tile_view &tile,
                          const fetched_tile<S> &fetched, uint32_t (&digits)[S::ITEMS])
{
    WKI_UNROLL
    for (int j = 0; j < S::ITEMS; j++) {
        space.keys[tile.index + j * WARP_LANES] = fetched.keys[j];
        if constexpr (S::VALUES)
            space.values[tile.index + j * WARP_LANES] = fetched.values[j];
    }
    with_coder<typename S::Key, S::VALUES>(job.coding, [&](auto code_of) {
        WKI_UNROLL
        for (int j = 0; j < S::ITEMS; j++)
            digits[j] = (uint8_t)(code_of(fetched.keys[j]) >> 8 * tile.byte);
    });
}

/* Every lane must call this. Those for which bit is 0, or is not, as it is for this one. */
#ifdef __CUDA_ARCH__
WKI_DEVICE unsigned lanes_that_agree(uint32_t bit)
{
    unsigned lanes;
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, 0xffffffff;"
                 "@!p not.b32 %0, %0; }"
                 : "=r"(lanes)
                 : "r"(bit));
    return lanes;
}
#else
WKI_DEVICE unsigned lanes_that_agree(uint32_t bit)
{
    return __ballot_sync(ALL_LANES, bit != 0) ^ (bit ? 0 : ALL_LANES);
}
#endif

/* Every lane must call these two. They put each digit above its key's rank among the warp's keys of
 * that digit. */

template <typename S, bool FULL>
WKI_DEVICE void rank_by_votes(uint32_t *counters, const tile_view &tile,
                              uint32_t (&digits)[S::ITEMS])
{
    WKI_UNROLL
    for (int j = 0; j < S::ITEMS; j++) {
        unsigned alike = FULL ? ALL_LANES : __ballot_sync(ALL_LANES, holds<FULL>(tile, j));
        WKI_UNROLL
        for (uint32_t bit = 1; bit < RADIX; bit *= 2)
            alike &= lanes_that_agree(digits[j] & bit);
        int leader = WARP_LANES - 1 - __clz((int)alike);
        uint32_t through_mine = count_bits(alike & lanes_through_mine()), before = 0;
        if (lane_index() == leader)
            before = atomicAdd(&counters[digits[j]], through_mine);
        digits[j] = (digits[j] << 16) +
                    ((__shfl_sync(ALL_LANES, before, leader) + through_mine - 1) & 0xFFFF);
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

/* The keys with this thread's digit in the tiles before. Those have all started, since tiles are
 * handed out in turn. Several are asked at once, as the nearest that knows its total is far back.
 */
WKI_DEVICE uint32_t look_back(const volatile uint32_t *progress, int tile)
{
    constexpr int LOOK_BACK = 8;
    uint32_t sum = 0;
    for (uint32_t word = 0; !(word & THROUGH_THIS_TILE);) {
        uint32_t words[LOOK_BACK];
        WKI_UNROLL
        for (int j = 0; j < LOOK_BACK; j++)
            words[j] = progress[max(tile - 1 - j, 0) * RADIX];
        word = OF_THIS_TILE;
        WKI_UNROLL
        for (int j = 0; j < LOOK_BACK; j++) {
            if (word & OF_THIS_TILE) {
                word = words[j];
                sum += word & MOST_SWEPT_KEYS;
                tile -= word != 0;
            }
        }
    }
    return sum;
}

/* Every thread must call this, after a barrier, and it ends with one. Fills in ranked and moves. */
template <typename S, bool FULL>
WKI_DEVICE void place_tile(const sweep_job &job, sweep_space<S> &space, const tile_view &tile,
                           const uint32_t (&ranks)[S::ITEMS])
{
    uint32_t number = tile.first / S::TILE, digit = threadIdx.x, count = 0, before = 0;
    volatile uint32_t *progress = job.progress[tile.sweep % 2] + digit;
    if (digit < RADIX) {
        WKI_UNROLL
        for (int warp = 0; warp < S::WARPS; warp++)
            count += space.counters[warp][digit];
        if (number > 0)
            progress[number * RADIX] = count | OF_THIS_TILE;
        job.progress[~tile.sweep & 1][number * RADIX + digit] = 0;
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
            before = look_back(progress, (int)number);
            progress[number * RADIX] = (before + count) | THROUGH_THIS_TILE;
        }
        space.moves[digit] = before - start;
    }
    __syncthreads();
}

/* True if this thread has seen keys out of order. */
template <typename S, bool FULL>
WKI_DEVICE bool write_tile(const sweep_job &job, const sweep_space<S> &space, const tile_view &tile)
{
    bool disorder = false;
    auto each_key = [&](auto write) {
        WKI_UNROLL
        for (uint32_t j = 0; j < S::ITEMS; j++) {
            uint32_t place = threadIdx.x + j * S::THREADS;
            if (FULL || place < tile.count) {
                uint32_t word = space.ranked[1 + place];
                disorder |= word < space.ranked[place];
                write(place + space.moves[word >> 16], word & 0xFFFF);
            }
        }
    };
    auto *__restrict__ keys = static_cast<typename S::Key *>(job.keys[~tile.sweep & 1]);
    uint32_t *__restrict__ values = job.values[~tile.sweep & 1];
    if (S::VALUES && job.order && tile.last_sweep) {
        each_key([&](uint32_t to, uint32_t from) { job.order[to] = space.values[from]; });
    } else {
        each_key([&](uint32_t to, uint32_t from) {
            keys[to] = space.keys[from];
            if constexpr (S::VALUES)
                values[to] = space.values[from];
        });
    }
    return disorder;
}

/* Every thread must call this. Odd-even transposition: no key is a warp's width from its place. */
template <typename S> WKI_DEVICE void mend_order(sweep_space<S> &space, uint32_t count)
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

template <typename S> WKI_DEVICE void clear_own_counters(sweep_space<S> &space)
{
    WKI_UNROLL
    for (int digit = lane_index(); digit < RADIX; digit += WARP_LANES)
        space.counters[warp_index()][digit] = 0;
}

/* A block takes tile after tile, and fetches the next while it writes this one. */
template <typename S>
__global__ void __launch_bounds__(S::THREADS, S::BLOCKS_PER_SM)
    sweep(const __grid_constant__ sweep_job job, int byte)
{
    auto &space = launch_shared<sweep_space<S>>();
    clear_own_counters(space);
    await_earlier_work();
    admit_next_kernel();
    uint32_t *tickets = &job.totals->tickets[byte];
    if (threadIdx.x == 0) {
        space.next_tile = atomicAdd(tickets, 1U);
        space.ranked[0] = 0;
    }
    uint32_t bytes = swept_bytes(job);
    digit_crowding crowding = crowding_of(job.totals->of[byte], job.count);
    if (!(bytes >> byte & 1))
        return;
    __syncthreads();

    tile_view tile = {0,
                      0,
                      warp_index() * S::ITEMS * WARP_LANES + (lane_index() ^ job.lane_swaps),
                      byte,
                      (int)count_bits(bytes & ((1U << byte) - 1)),
                      bytes >> byte == 1};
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
            if (crowding.crowded)
                rank_by_votes<S, full>(counters, tile, ranks);
            else
                rank_by_atomics<S, full>(counters, tile, crowding.commonest, ranks);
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

/* The job has its arrays, and room for the progress of so many tiles. */
template <typename S> static cudaError_t launch_sweeps(const wki_gpu *gpu, sweep_job job)
{
    using Key = typename S::Key;
    job.tiles = (uint32_t)wki_divide_up(job.count, S::TILE);
    size_t blocks = wki_divide_up(job.count, COUNT_THREADS * COUNT_ITEMS);
    size_t counter_bytes = sizeof(Key) * RADIX * sizeof(uint32_t);
    int copy_bits = 0;
    while (blocks > 4 * (size_t)gpu->multiprocessors && counter_bytes << copy_bits < 64 * WKI_KIB)
        copy_bits++;
    cudaError_t error = cudaMemsetAsync(job.totals, 0, sizeof *job.totals, gpu->stream);
    if (error == cudaSuccess)
        error = launch_chained(gpu, count_digits<Key, S::VALUES>,
                               {wki_min(blocks, 2 * (size_t)gpu->multiprocessors), COUNT_THREADS,
                                counter_bytes << copy_bits},
                               job, copy_bits);
    for (int byte = 0; byte < (int)sizeof(Key) && error == cudaSuccess; byte++)
        error = launch_chained(gpu, sweep<S>,
                               {wki_min(job.tiles, (size_t)gpu->multiprocessors * S::BLOCKS_PER_SM),
                                S::THREADS, sizeof(sweep_space<S>)},
                               job, byte);
    return error;
}

#endif
