/* Radix select by many blocks, in about one read of the keys.
 *
 * The first range comes from a sample, as in Floyd and Rivest's selection, and almost surely holds
 * the rank. Each pass counts the keys below the range and bins those in it, and its last block
 * picks the next range. Meanwhile every block keeps its own keys that are in range, if they fit,
 * and reads only those in later passes. If the sample misled, the next range is all that lies on
 * the right side.
 *
 * The host never waits: it launches as many passes as can be needed, and those left over do
 * nothing. */
#include "select/cuda/radix_select.cuh"

#include "select/cuda/block_select.cuh"

constexpr int THREADS = SELECT_BINS;
constexpr int SAMPLES_A_THREAD = 8;
constexpr uint32_t SAMPLES = THREADS * SAMPLES_A_THREAD;
constexpr int PACKS_IN_FLIGHT = 4;

using counter = unsigned long long;

struct row_state {
    counter bins[SELECT_BINS];
    counter below, nans;
    counter least, greatest; /* in range */
    counter above;           /* the least key above it */
    uint64_t low, high;
    uint32_t blocks_done;
    bool is_done, drops_kept;
};

/* What a block has kept, and what it knows of the keys that it has not. */
struct block_state {
    bool has_kept;
    uint32_t count;
    counter below, above;
};

template <wk_type WIDTH> struct select_work {
    rank_query query;
    row_state *rows;
    block_state *blocks;
    element<WIDTH> *kept;
    uint32_t row_blocks, room;
};

/* Every thread of the block must call this. */
WKI_DEVICE void start_pass(row_state &state, uint64_t low, uint64_t high)
{
    state.bins[threadIdx.x] = 0;
    if (threadIdx.x != 0)
        return;
    state.below = state.greatest = 0;
    state.least = state.above = LAST_KEY<counter>;
    state.low = low;
    state.high = high;
    state.blocks_done = 0;
}

/* The range stands four standard deviations either side of the rank's place in the sample. */
template <wk_type WIDTH>
static __global__ void __launch_bounds__(THREADS) sample_rows(select_work<WIDTH> work)
{
    using key = key_of<WIDTH>;
    __shared__ select_storage shared;
    const wki_quantile_job &job = work.query.rows;
    const auto *x = static_cast<const element<WIDTH> *>(job.x) + blockIdx.x * job.row_length;
    key sample[SAMPLES_A_THREAD];
    uint32_t nans = 0;
    WKI_UNROLL
    for (int i = 0; i < SAMPLES_A_THREAD; i++) {
        size_t at = (size_t)((double)(wki_random(threadIdx.x * SAMPLES_A_THREAD + i) >> 11) *
                             0x1p-53 * (double)job.row_length);
        sample[i] = key_from<WIDTH>(job.order, x[wki_min(at, job.row_length - 1)]);
        nans += job.order.sign_bit && sample[i] == (key)job.order.nan_key;
    }
    nans = block_sums_of(nans, shared).total;
    float place = work.query.found ? (float)work.query.rank / (float)job.row_length * SAMPLES
                                   : (float)work.query.q * (float)(SAMPLES - nans);
    float away = 4 * sqrtf(fmaxf(place * (1 - place / SAMPLES), 0)) + 6;
    key bounds[2] = {0, (key)wki_every_bit(sizeof *x)};
#pragma unroll 1
    for (int side = 0; side < 2; side++) {
        float rank = side ? place + away : place - away;
        if (rank < 0 || rank >= SAMPLES)
            continue;
        auto each = [&](auto take) {
            WKI_UNROLL
            for (key own : sample)
                take(own);
        };
        key_range<key> range = block_select<key>(each, (uint32_t)rank, shared).range;
        bounds[0] = side ? bounds[0] : range.low;
        bounds[1] = side ? range.high : bounds[1];
    }
    row_state &state = work.rows[blockIdx.x];
    start_pass(state, bounds[0], bounds[1]);
    if (threadIdx.x == 0) {
        state.nans = 0;
        state.is_done = false;
        state.drops_kept = true;
    }
}

/* Calls take(bits) for this block's share of count elements, which is every so many tiles. */
template <wk_type WIDTH, typename Take>
WKI_DEVICE void for_each_element(const element<WIDTH> *x, size_t count, size_t block, size_t blocks,
                                 Take take)
{
    constexpr size_t COUNT = pack<WIDTH>::COUNT;
    constexpr size_t TILE = PACKS_IN_FLIGHT * THREADS * COUNT;
    size_t head = wki_min((0 - reinterpret_cast<uintptr_t>(x)) % PACK_BYTES / sizeof *x, count);
    size_t packed = (count - head) / COUNT * COUNT;
#pragma unroll 1
    for (size_t first = block * TILE + threadIdx.x * COUNT; first < packed;
         first += blocks * TILE) {
        pack<WIDTH> loaded[PACKS_IN_FLIGHT];
        WKI_UNROLL
        for (int i = 0; i < PACKS_IN_FLIGHT; i++)
            if (first + i * THREADS * COUNT < packed)
                loaded[i] = load_pack<WIDTH>(x + head, first + i * THREADS * COUNT);
        WKI_UNROLL
        for (int i = 0; i < PACKS_IN_FLIGHT; i++)
            if (first + i * THREADS * COUNT < packed) {
                WKI_UNROLL
                for (element<WIDTH> bits : loaded[i].item)
                    take(bits);
            }
    }
    if (block == 0 && threadIdx.x < count - packed)
        take(x[threadIdx.x < head ? threadIdx.x : packed + threadIdx.x]);
}

/* The last block of a row's pass narrows the range, or writes the result. */
template <wk_type WIDTH>
WKI_DEVICE void finish_pass(const select_work<WIDTH> &work, size_t row,
                            key_range<key_of<WIDTH>> range)
{
    __shared__ counter warp_totals[WARP_LANES];
    __shared__ counter holder[2], before_holder; /* the bins of the rank and of the next */
    const rank_query &query = work.query;
    volatile row_state &state = work.rows[row];
    wki_quantile_place place = query.found ? wki_quantile_place{false, query.rank, 0}
                                           : wki_place_quantile(&query.rows, query.q, state.nans);
    counter own = state.bins[threadIdx.x];
    counter below = state.below;
    counter above = state.above;
    key_range<uint64_t> seen = {state.least, state.greatest};
    counter through = warp_inclusive_sum(own);
    if (lane_index() == WARP_LANES - 1)
        warp_totals[warp_index()] = through;
    if (threadIdx.x < 2)
        holder[threadIdx.x] = SELECT_BINS;
    __syncthreads();
    counter before = below + through - own +
                     warp_total(lane_index() < warp_index() ? warp_totals[lane_index()] : 0);
    for (int i = 0; i < 2; i++)
        if (place.rank + i - before < own)
            holder[i] = threadIdx.x;
    if (place.rank - before < own)
        before_holder = before;
    __syncthreads();

    bool is_missed = holder[0] == SELECT_BINS;
    if (place.is_nan || (!is_missed && range.shift() == 0)) {
        if (threadIdx.x != 0)
            return;
        uint64_t found = range.low + holder[0];
        if (query.found)
            query.found[row] = {found, before_holder, holder[1] != holder[0]};
        else
            query.rows.results[row * query.rows.q_count] = wki_interpolate(
                &query.rows, place, found, holder[1] < SELECT_BINS ? range.low + holder[1] : above);
        state.is_done = true;
        return;
    }
    auto bin = range.bin((uint32_t)holder[0]);
    if (!is_missed)
        start_pass(work.rows[row], wki_max(bin.low, seen.low), wki_min(bin.high, seen.high));
    else if (place.rank < below)
        start_pass(work.rows[row], 0, range.low - 1);
    else
        start_pass(work.rows[row], above, wki_every_bit(sizeof(element<WIDTH>)));
    if (threadIdx.x == 0)
        state.drops_kept = is_missed;
}

template <wk_type WIDTH>
static __global__ void __launch_bounds__(THREADS)
    narrow_range(select_work<WIDTH> work, bool is_first)
{
    using key = key_of<WIDTH>;
    __shared__ select_storage shared;
    __shared__ uint32_t kept_count;
    __shared__ counter block_below;
    admit_next_kernel();
    await_earlier_work();
    const wki_quantile_job &job = work.query.rows;
    size_t row = blockIdx.x / work.row_blocks;
    row_state &state = work.rows[row];
    if (state.is_done)
        return;
    block_state had = work.blocks[blockIdx.x];
    if (state.drops_kept || !had.has_kept)
        had = {false, 0, 0, LAST_KEY<counter>};
    key_range<key> range = {(key)state.low, (key)state.high};
    int shift = range.shift();
    shared.bins[threadIdx.x] = 0;
    if (threadIdx.x == 0) {
        kept_count = 0;
        block_below = had.below;
    }
    __syncthreads();

    element<WIDTH> *kept = work.kept + size_t{blockIdx.x} * work.room;
    uint32_t below = 0;
    uint32_t nans = 0;
    key beyond = LAST_KEY<key>; /* from the key after the range; those before it wrap to far more */
    key_range<key> seen = {LAST_KEY<key>, 0};
    const auto *x = static_cast<const element<WIDTH> *>(job.x) + row * job.row_length;
    for_each_element<WIDTH>(had.has_kept ? kept : x, had.has_kept ? had.count : job.row_length,
                            had.has_kept ? 0 : blockIdx.x % work.row_blocks,
                            had.has_kept ? 1 : work.row_blocks, [&](element<WIDTH> bits) {
                                key own = key_from<WIDTH>(job.order, bits);
                                below += own < range.low;
                                nans += own == (key)job.order.nan_key;
                                beyond = min(beyond, (key)(own - range.high - 1));
                                if (!range.holds(own))
                                    return;
                                seen = {min(seen.low, own), max(seen.high, own)};
                                atomicAdd(&shared.bins[(own - range.low) >> shift], 1U);
                                if (had.has_kept)
                                    return;
                                if (uint32_t at = atomicAdd(&kept_count, 1U); at < work.room)
                                    kept[at] = bits;
                            });

    below = warp_sum(below);
    nans = warp_sum(nans);
    if (lane_index() == 0)
        atomicAdd(&block_below, counter{below});
    if (lane_index() == 0 && nans && is_first && job.order.sign_bit)
        atomicAdd(&state.nans, counter{nans});
    beyond = block_span<key>({beyond, 0}, shared).low;
    seen = block_span(seen, shared);
    if (uint32_t count = shared.bins[threadIdx.x])
        atomicAdd(&state.bins[threadIdx.x], counter{count});
    if (threadIdx.x == 0) {
        bool has_above = beyond < LAST_KEY<key> - range.high;
        counter above = wki_min(had.above, has_above ? range.high + beyond + 1 : LAST_KEY<counter>);
        atomicAdd(&state.below, block_below);
        atomicMin(&state.above, above);
        atomicMin(&state.least, counter{seen.low});
        atomicMax(&state.greatest, counter{seen.high});
        if (!had.has_kept)
            work.blocks[blockIdx.x] = {kept_count <= work.room, kept_count, block_below, above};
    }
    __threadfence();
    __syncthreads();
    bool is_last = threadIdx.x == 0 && atomicAdd(&state.blocks_done, 1U) == work.row_blocks - 1;
    __threadfence();
    if (__syncthreads_or(is_last))
        finish_pass(work, row, range);
}

template <wk_type WIDTH>
static cudaError_t select_width(const wki_cuda_device *gpu, const rank_query &query,
                                wki_layout *scratch)
{
    size_t rows = query.rows.rows;
    size_t length = query.rows.row_length;
    size_t tile = size_t{PACKS_IN_FLIGHT} * THREADS * pack<WIDTH>::COUNT;
    size_t row_blocks =
        wki_min(wki_divide_up(length, tile), wki_max(2 * (size_t)gpu->multiprocessors / rows, 1));
    row_blocks = wki_max(row_blocks, wki_divide_up(length, MOST_BLOCK_KEYS));
    /* The sample's range holds at most 4.6% of the keys, but for ties. */
    size_t room = wki_round_up(wki_divide_up(wki_divide_up(length, tile), row_blocks) * tile / 14,
                               PACK_BYTES);
    select_work<WIDTH> work = {query,
                               take<row_state>(scratch, rows),
                               take<block_state>(scratch, rows * row_blocks),
                               take<element<WIDTH>>(scratch, rows * row_blocks * room),
                               (uint32_t)row_blocks,
                               (uint32_t)room};
    if (wki_planning(scratch))
        return cudaSuccess;
    /* One pass may be lost to a sample that misleads. */
    size_t passes = 1 + wki_divide_up(8 * sizeof(element<WIDTH>), SELECT_BIN_BITS);
    cudaError_t error = launch_kernel(gpu, sample_rows<WIDTH>, {rows, THREADS, 0}, work);
    for (size_t pass = 0; pass < passes && error == cudaSuccess; pass++)
        error = launch_chained(gpu, narrow_range<WIDTH>, {rows * row_blocks, THREADS, 0}, work,
                               pass == 0);
    return error;
}

cudaError_t wki_cuda_radix_select(const wki_cuda_device *gpu, const rank_query &query,
                                  wki_layout *scratch)
{
    return FOR_WIDTH(wki_type_bytes(query.rows.type), select_width)(gpu, query, scratch);
}
