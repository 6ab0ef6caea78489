/* Quicksort, with the parallel partition of Cederman and Tsigas (GPU-Quicksort, 2008).
 *
 * A level of the recursion (recursion.cuh) partitions all of its ranges at once, from one array
 * into the other. Each warp splits a tile about the range's pivot, and claims room for the two
 * parts at the range's two ends by atomics. The keys equal to the pivot are not moved but written
 * into the gap that remains, so repeats cost nothing. A range that fits one tile is set aside for a
 * single warp (quick_warp.cuh), which goes on down to leaves of 32. */
#include "sort/classic/cuda/quick_warp.cuh"

constexpr int DIVIDE_THREADS = 128;

/* As many as have registers for a leaf. Each has two tiles of shared memory. */
template <typename Radix>
constexpr int MOST_WARPS = sizeof(Radix) == 4   ? 24
                           : sizeof(Radix) == 8 ? 16
                                                : 12;
template <typename Radix> using warp_tiles = Radix[2][TILE<Radix>];

template <typename Radix> struct long_range {
    size_t first, count;
    total below, above; /* the room claimed so far */
    Radix pivot;
    uint32_t first_tile;
    bool is_gap; /* it only wants filling with the pivot */
};

struct short_range {
    size_t first;
    uint32_t count;
};

struct tallies {
    uint32_t long_ranges, tiles, short_ranges;
    uint32_t jobs_taken;
};

template <typename Radix> struct quicksort {
    Radix *data, *spare;
    size_t count;
    uint64_t seed;
    launch_shape full_grid;
    size_t most_ranges; /* of either kind, in one level */
    uint32_t *owners;   /* each tile's range */
    /* These hold what belongs to the even levels, and then what belongs to the odd. */
    long_range<Radix> *ranges;
    short_range *short_ranges;
    tallies *counts;

    /* Level 0 only sets up, so level 1 reads data. */
    __device__ Radix *packed_at(int level) const
    {
        return level % 2 ? data : spare;
    }

    __device__ long_range<Radix> *ranges_at(int level) const
    {
        return ranges + level % 2 * most_ranges;
    }

    __device__ short_range *short_ranges_at(int level) const
    {
        return short_ranges + level % 2 * most_ranges;
    }

    __device__ bool queue_level(chain_report *report, int level) const;
};

/* Gives a level each lane's range, if it is not empty. Every lane must call this. */
template <typename Radix>
WKI_DEVICE void add_range(const quicksort<Radix> &sort, int level, long_range<Radix> range)
{
    int lane = lane_index();
    tallies *counts = sort.counts + level % 2;
    bool is_long = range.count > (range.is_gap ? 0 : TILE<Radix>);
    if (!is_long && range.count > 0)
        sort.short_ranges_at(level)[atomicAdd(&counts->short_ranges, 1U)] = {range.first,
                                                                             (uint32_t)range.count};
    if (is_long && !range.is_gap)
        range.pivot = median_of_three(sort.packed_at(level) + range.first, range.count,
                                      (uint32_t)wki_random(sort.seed + range.first + range.count));

    auto tiles = (uint32_t)(is_long ? wki_divide_up(range.count, TILE<Radix>) : 0);
    uint32_t tiles_through_mine = warp_inclusive_sum(tiles);
    unsigned adding = __ballot_sync(ALL_LANES, is_long);
    uint32_t index = 0;
    if (adding && lane == WARP_LANES - 1) {
        index = atomicAdd(&counts->long_ranges, count_bits(adding));
        range.first_tile = atomicAdd(&counts->tiles, tiles_through_mine);
    }
    index = __shfl_sync(ALL_LANES, index, WARP_LANES - 1);
    range.first_tile =
        __shfl_sync(ALL_LANES, range.first_tile, WARP_LANES - 1) + tiles_through_mine - tiles;
    if (is_long)
        sort.ranges_at(level)[index + count_bits(adding & lanes_through_mine()) - 1] = range;
    for (; adding; adding &= adding - 1, index++) {
        int owner = __ffs((int)adding) - 1;
        uint32_t first = __shfl_sync(ALL_LANES, range.first_tile, owner);
        uint32_t end = first + __shfl_sync(ALL_LANES, tiles, owner);
        for (uint32_t tile = first + lane; tile < end; tile += WARP_LANES)
            sort.owners[tile] = index;
    }
}

template <typename Radix> static __global__ void add_whole(quicksort<Radix> sort)
{
    add_range<Radix>(sort, 1, {0, lane_index() == 0 ? sort.count : 0, 0, 0, 0, 0, false});
}

/* Every lane must call this. */
template <typename Radix>
WKI_DEVICE void partition(const quicksort<Radix> &sort, int level, size_t tile, Radix *stage)
{
    int lane = lane_index();
    long_range<Radix> *range = sort.ranges_at(level) + sort.owners[tile];
    size_t range_first = range->first;
    size_t range_end = range_first + range->count;
    size_t first = range_first + (tile - range->first_tile) * TILE<Radix>;
    int count = (int)wki_min(TILE<Radix>, range_end - first);
    Radix pivot = range->pivot;
    if (range->is_gap) {
        for (int i = lane; i < count; i += WARP_LANES)
            sort.data[first + i] = pivot;
        return;
    }

    const Radix *from = sort.packed_at(level) + first + lane;
    Radix packed[LANE_KEYS<Radix>];
    uint32_t mine = 0; /* the keys below in the low half, and those above in the high */
    WKI_UNROLL
    for (int j = 0; j < LANE_KEYS<Radix>; j++)
        packed[j] = j * WARP_LANES + lane < count ? from[j * WARP_LANES] : pivot;
    WKI_UNROLL
    for (Radix radix_key : packed)
        mine += radix_key < pivot ? 1 : radix_key > pivot ? 0x10000 : 0;
    uint32_t before = warp_inclusive_sum(mine) - mine;
    uint32_t all = warp_sum(mine);
    int below = (int)(all & 0xFFFF);
    int above = (int)(all >> 16);
    total claimed = 0;
    if (lane < 2)
        claimed = atomicAdd(lane ? &range->above : &range->below, (total)(lane ? above : below));

    int next_below = (int)(before & 0xFFFF);
    int next_above = below + (int)(before >> 16);
    WKI_UNROLL
    for (Radix radix_key : packed)
        if (radix_key != pivot)
            stage[radix_key < pivot ? next_below++ : next_above++] = radix_key;
    __syncwarp();
    Radix *to = sort.packed_at(level + 1);
    Radix *to_below = to + range_first + __shfl_sync(ALL_LANES, claimed, 0);
    Radix *to_above = to + range_end - __shfl_sync(ALL_LANES, claimed, 1) - above - below;
    WKI_UNROLL
    for (int j = 0; j < LANE_KEYS<Radix>; j++) {
        int i = j * WARP_LANES + lane;
        if (i < below + above)
            (i < below ? to_below : to_above)[i] = stage[i];
    }
}

/* Every lane must call this. */
template <typename Radix>
WKI_DEVICE void finish(const quicksort<Radix> &sort, int level, short_range range,
                       warp_tiles<Radix> &sides)
{
    int count = (int)range.count;
    const Radix *from = sort.packed_at(level) + range.first;
    WKI_UNROLL
    for (int j = 0; j < LANE_KEYS<Radix>; j++) {
        int i = j * WARP_LANES + lane_index();
        sides[0][i] = i < count ? from[i] : 0;
    }
    quicksort_in_warp(sides, count, (uint32_t)wki_random(sort.seed + range.first));
    for (int i = lane_index(); i < count; i += WARP_LANES)
        sort.data[range.first + i] = sides[0][i];
}

/* Warps take jobs until none is left. Partitioning waits for memory and finishing does not, so the
 * short ranges are spread among the tiles. */
template <typename Radix>
static __global__ void __launch_bounds__(MOST_WARPS<Radix> *WARP_LANES, 1)
    work_on_level(quicksort<Radix> sort, int level, tallies found)
{
    warp_tiles<Radix> &mine = (&launch_shared<warp_tiles<Radix>>())[warp_index()];
    uint32_t jobs = found.tiles + found.short_ranges;
    uint32_t period = jobs / max(found.short_ranges, 1U);
    auto take_job = [&] {
        return lane_index() == 0 ? atomicAdd(&sort.counts[level % 2].jobs_taken, 1U) : 0;
    };
    for (uint32_t next = take_job();;) {
        __syncwarp();
        uint32_t job = __shfl_sync(ALL_LANES, next, 0);
        if (job >= jobs)
            return;
        uint32_t turn = job / period;
        if (job % period == 0 && turn < found.short_ranges) {
            finish(sort, level, sort.short_ranges_at(level)[turn], mine);
            next = take_job();
        } else {
            /* A tile is so quick that the next job is asked for first. */
            next = take_job();
            partition(sort, level, job - min(turn + 1, found.short_ranges), mine[0]);
        }
    }
}

/* A thread for each partitioned range makes its parts the next level's ranges. */
template <typename Radix>
static __global__ void __launch_bounds__(DIVIDE_THREADS)
    divide(quicksort<Radix> sort, int level, uint32_t ranges)
{
    size_t index = (size_t)blockIdx.x * DIVIDE_THREADS + threadIdx.x;
    long_range<Radix> done = {};
    if (index < ranges && !sort.ranges_at(level)[index].is_gap)
        done = sort.ranges_at(level)[index];
    size_t gap_first = done.first + done.below;
    size_t gap = done.count - done.below - done.above;
    bool fills_itself = gap <= WKI_LEAF_KEYS;
    for (size_t i = 0; fills_itself && i < gap; i++)
        sort.data[gap_first + i] = done.pivot;
#pragma unroll 1
    for (int part = 0; part < 3; part++) {
        long_range<Radix> next = {};
        next.first = part == 0 ? done.first : part == 1 ? gap_first + gap : gap_first;
        next.count = part == 0 ? done.below : part == 1 ? done.above : fills_itself ? 0 : gap;
        next.pivot = done.pivot;
        next.is_gap = part == 2;
        add_range(sort, level + 1, next);
    }
}

template <typename Radix>
__device__ bool quicksort<Radix>::queue_level(chain_report *report, int level) const
{
    if (level == 0) {
        counts[1] = {};
        launch_child<add_whole<Radix>>(report, {1, WARP_LANES, 0}, *this);
        return true;
    }
    tallies found = counts[level % 2];
    counts[(level + 1) % 2] = {};
    launch_shape grid = full_grid;
    grid.blocks = wki_min(grid.blocks, found.tiles + found.short_ranges);
    launch_child<work_on_level<Radix>>(report, grid, *this, level, found);
    launch_child<divide<Radix>>(
        report, {wki_divide_up(found.long_ranges, DIVIDE_THREADS), DIVIDE_THREADS, 0}, *this, level,
        found.long_ranges);
    return found.long_ranges > 0;
}

template <typename Radix>
static wk_status sort(wk_context *ctx, const wki_packed_keys *packed, wki_layout *layout)
{
    /* A level has at most a gap and two short ranges for each long range of the one before. */
    size_t most_ranges = 2 * (packed->count / TILE<Radix> + 1);
    size_t warps = wki_min(MOST_WARPS<Radix>,
                           wki_cuda_of(ctx)->block_shared_bytes / sizeof(warp_tiles<Radix>));
    launch_shape grid = {(size_t)wki_cuda_of(ctx)->multiprocessors, (int)warps * WARP_LANES,
                         warps * sizeof(warp_tiles<Radix>)};
    quicksort<Radix> whole = {static_cast<Radix *>(packed->data),
                              take<Radix>(layout, packed->count),
                              packed->count,
                              wki_random((uint64_t)(wki_now_ms() * 1e3)),
                              grid,
                              most_ranges,
                              take<uint32_t>(layout, most_ranges + most_ranges / 2),
                              take<long_range<Radix>>(layout, 2 * most_ranges),
                              take<short_range>(layout, 2 * most_ranges),
                              take<tallies>(layout, 2)};
    if (wki_planning(layout))
        return WK_OK;
    wk_status st = allow_shared(ctx, work_on_level<Radix>, grid.shared_bytes);
    return st == WK_OK ? run_recursion(ctx, whole) : st;
}

wk_status wki_cuda_quick(wk_context *ctx, const wki_packed_keys *packed, wki_layout *layout)
{
    return with_radix_type(
        packed, [&](auto radix_key) { return sort<decltype(radix_key)>(ctx, packed, layout); });
}
