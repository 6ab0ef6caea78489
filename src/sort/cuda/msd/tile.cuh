/* A round's first pass: each tile is grouped by bin in shared memory and written out whole, with a
 * row that says where each bin starts. Within a bin the order is whatever the atomics give. */
#ifndef WKI_MSD_TILE_CUH
#define WKI_MSD_TILE_CUH

#include "sort/cuda/msd/bin_map.cuh"
#include "sort/cuda/msd/codec.cuh"
#include "sort/cuda/msd/segment.cuh"

constexpr int BINS_PER_THREAD = 8;

template <typename Radix> struct tile_task {
    linear_map<Radix> map;
    void *starts;          /* the tile's row; the segment's offsets if it is only counted */
    uint32_t first, count; /* count is 0 if there is nothing to do */
    uint32_t spare_start, pitch;
    bool counted, follows_cdf;
};

template <typename G> struct tile_space {
    using Radix = typename G::Radix;
    alignas(128) Radix stage[G::CAPACITY];
    alignas(16) uint32_t counters[G::THREADS * BINS_PER_THREAD];
    uint32_t cells[WKI_CDF_CELLS];
    squeezed_line<Radix> line;
    /* The block's next tiles are looked up together, since each takes several passes to memory. The
     * last is only there to be looked ahead at. */
    tile_task<Radix> tasks[WARP_LANES];
    uint32_t warp_totals[WARP_LANES];
    uint32_t heaviest[WARP_LANES]; /* by warp: a count above its bin */
};

template <typename G>
WKI_DEVICE tile_task<typename G::Radix> look_up_tile(const wki_msd &msd, int round, uint32_t tile)
{
    using Radix = typename G::Radix;
    tile_task<Radix> task = {};
    if (tile >= msd.d_rounds[round].tiles)
        return task;
    const wki_msd_segment &segment = segments_of(msd, round)[owner_of_tile(msd, round, tile)];
    if (treatment_of(segment) == treatment::SETTLED)
        return task;
    tile -= segment.first_tile;
    task.map = linear_map<Radix>::over(narrow<Radix>(segment.least), narrow<Radix>(segment.most),
                                       segment.bins);
    task.counted = treatment_of(segment) == treatment::COUNTED;
    task.follows_cdf = segment.follows_cdf;
    task.starts = task.counted ? (void *)offsets_of(msd, segment) : row_of(msd, segment, tile);
    task.first = segment.first + tile * G::CAPACITY;
    task.count = min(segment.count - tile * G::CAPACITY, (uint32_t)G::CAPACITY);
    task.spare_start = spare_start_of(msd, segment) + tile * G::CAPACITY;
    task.pitch = wki_pitch(segment.bins);
    return task;
}

template <typename G, typename Use>
WKI_DEVICE void with_map(const tile_space<G> &space, const tile_task<typename G::Radix> &task,
                         Use use)
{
    using Radix = typename G::Radix;
    if constexpr (sizeof(Radix) > 4) {
        if (task.follows_cdf && space.line.shift <= MOST_COARSE_SHIFT) {
            cdf_map<uint32_t> map = {space.line.coarse(), space.cells};
            return use([map](Radix radix_key) { return map(top_of(radix_key)); });
        }
    }
    if (task.follows_cdf)
        use(cdf_map<Radix>{space.line, space.cells});
    else
        use(linear_map<Radix>(task.map));
}

template <typename G> WKI_DEVICE uint4 *own_counters(tile_space<G> &space)
{
    return reinterpret_cast<uint4 *>(space.counters + threadIdx.x * BINS_PER_THREAD);
}

template <typename G> WKI_DEVICE void clear_counters(tile_space<G> &space, uint32_t pitch)
{
    for (uint32_t i = threadIdx.x; i < pitch / 4; i += G::THREADS)
        reinterpret_cast<uint4 *>(space.counters)[i] = {0, 0, 0, 0};
}

/* Every thread must call this. It calls put(starts) with where its own eight bins start. */
template <typename G, typename Put>
WKI_DEVICE void scan_counters(tile_space<G> &space, uint32_t pitch, Put put)
{
    uint32_t first_bin = threadIdx.x * BINS_PER_THREAD;
    uint32_t sum = 0;
    uint32_t heaviest = 0;
    if (first_bin < pitch) {
        uint4 low = own_counters(space)[0];
        uint4 high = own_counters(space)[1];
        uint32_t counts[] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
        WKI_UNROLL
        for (uint32_t j = 0; j < BINS_PER_THREAD; j++) {
            sum += counts[j];
            heaviest = max(heaviest, counts[j] << 16 | (first_bin + j));
        }
    }
    heaviest = ~warp_min(~heaviest);
    if (lane_index() == 0)
        space.heaviest[warp_index()] = heaviest;
    uint32_t start = block_scan<G::THREADS>(sum, space.warp_totals).before;
    if (first_bin < pitch) {
        uint4 starts[2];
        WKI_UNROLL
        for (int half = 0; half < 2; half++) {
            uint4 c = own_counters(space)[half];
            starts[half] = {start, start + c.x, start + c.x + c.y, start + c.x + c.y + c.z};
            start = starts[half].w + c.w;
        }
        put(starts[0], starts[1]);
    }
}

/* Atomics on one address take turns. So the lanes in the tile's heaviest bin, or else those in the
 * first lane's, take their places together. Every lane must call this. */
WKI_DEVICE uint32_t take_place_together(uint32_t *counters, uint32_t bin, uint32_t heavy_bin,
                                        bool held)
{
    unsigned group = __ballot_sync(ALL_LANES, held && bin == heavy_bin);
    if (!group) {
        uint32_t first_lanes_bin = __shfl_sync(ALL_LANES, bin, 0);
        group = __ballot_sync(ALL_LANES, held && bin == first_lanes_bin);
    }
    bool grouped = (group >> lane_index() & 1) != 0;
    int leader = grouped ? __ffs((int)group) - 1 : lane_index();
    uint32_t place = 0;
    if (held && leader == lane_index())
        place = atomicAdd(&counters[bin], grouped ? count_bits(group) : 1U);
    place = __shfl_sync(ALL_LANES, place, leader);
    return grouped ? place + count_bits(group & lanes_through_mine()) - 1 : place;
}

template <typename G, typename Map>
WKI_DEVICE void scatter_to_stage(tile_space<G> &space,
                                 const typename G::Radix (&radix_keys)[G::ITEMS], int count,
                                 Map map)
{
    uint32_t heaviest = ~warp_min(~space.heaviest[lane_index() % (G::THREADS / WARP_LANES)]);
    int left = count - warp_index() * G::WARP_KEYS;
    if (left >= G::WARP_KEYS && heaviest >> 16 < G::CAPACITY / 4) {
        constexpr int BATCH = G::ITEMS % 4 ? 2 : 4;
        WKI_UNROLL
        for (int j = 0; j < G::ITEMS; j += BATCH) {
            uint32_t places[BATCH];
            WKI_UNROLL
            for (int i = 0; i < BATCH; i++)
                places[i] = map(radix_keys[j + i]);
            WKI_UNROLL
            for (uint32_t &place : places)
                place = atomicAdd(&space.counters[place], 1U);
            WKI_UNROLL
            for (int i = 0; i < BATCH; i++)
                space.stage[places[i]] = radix_keys[j + i];
        }
    } else if (left > 0) {
        WKI_UNROLL
        for (int j = 0; j < G::ITEMS; j++) {
            bool held = j * WARP_LANES + lane_index() < left;
            uint32_t place =
                take_place_together(space.counters, map(radix_keys[j]), heaviest & 0xFFFF, held);
            if (held)
                space.stage[place] = radix_keys[j];
        }
    }
}

/* Every thread must call these two, after a barrier that follows the counting. They leave the
 * counters clear. */
template <typename G>
WKI_DEVICE void add_counts_to_offsets(tile_space<G> &space,
                                      const tile_task<typename G::Radix> &task)
{
    scan_counters(space, task.pitch, [&](uint4 low, uint4 high) {
        own_counters(space)[0] = low;
        own_counters(space)[1] = high;
    });
    __syncthreads();
    for (uint32_t bin = threadIdx.x; bin < task.pitch; bin += G::THREADS) {
        if (space.counters[bin])
            atomicAdd(static_cast<uint32_t *>(task.starts) + bin, space.counters[bin]);
        space.counters[bin] = 0;
    }
    __syncthreads();
}

template <typename G>
WKI_DEVICE void group_and_store(const wki_msd &msd, tile_space<G> &space,
                                const tile_task<typename G::Radix> &task,
                                const typename G::Radix (&radix_keys)[G::ITEMS])
{
    using Radix = typename G::Radix;
    scan_counters(space, task.pitch, [&](uint4 low, uint4 high) {
        own_counters(space)[0] = low;
        own_counters(space)[1] = high;
        static_cast<uint4 *>(task.starts)[threadIdx.x] = {
            low.x | low.y << 16, low.z | low.w << 16, high.x | high.y << 16, high.z | high.w << 16};
    });
    await_store();
    __syncthreads();
    with_map(space, task,
             [&](auto map) { scatter_to_stage(space, radix_keys, (int)task.count, map); });
    seal_shared();
    __syncthreads();
    store_shared<G::THREADS>(static_cast<Radix *>(msd.d_spare) + task.spare_start, space.stage,
                             (task.count * (uint32_t)sizeof(Radix) + 15) & ~15U);
    clear_counters(space, task.pitch);
    __syncthreads();
}

template <typename G, typename Codec>
WKI_DEVICE void run_tile_task(const wki_msd &msd, int round, tile_space<G> &space, int index)
{
    const auto &task = space.tasks[index];
    const auto &next = space.tasks[index + 1];
    typename G::Radix radix_keys[G::ITEMS];
    read_keys<G, Codec>(msd, round, task.first, (int)task.count, radix_keys);
    with_map(space, task, [&](auto map) {
        for_held_keys<G>((int)task.count, [&](auto held) {
            WKI_UNROLL
            for (int j = 0; j < G::ITEMS; j++)
                if (held(j))
                    atomicAdd(&space.counters[map(radix_keys[j])], 1U);
        });
    });
    if (!task.counted)
        Codec::template prefetch<G::THREADS>(msd, round, next.first, next.count);
    /* Counts add up for as long as the block stays in one segment. */
    if (task.counted && next.starts == task.starts)
        return;
    __syncthreads();
    if (!Codec::DISTINCT && task.counted)
        add_counts_to_offsets(space, task);
    else
        group_and_store(msd, space, task, radix_keys);
}

template <typename G, typename Codec>
__global__ void __launch_bounds__(G::THREADS, G::BLOCKS_PER_SM)
    group_tiles(const __grid_constant__ wki_msd msd, int round)
{
    auto &space = launch_shared<tile_space<G>>();
    clear_counters(space, G::THREADS * BINS_PER_THREAD);
    await_earlier_work();
    if (round == 0) {
        for (uint32_t cell = threadIdx.x; cell < WKI_CDF_CELLS; cell += G::THREADS)
            space.cells[cell] = msd.d_cdf->cells[cell];
        if (threadIdx.x == WARP_LANES)
            space.line = squeezed_line<typename G::Radix>::of(msd.d_segments[0][0], *msd.d_cdf);
    }
    constexpr int BATCH = WARP_LANES - 1;
    uint32_t tiles = msd.d_rounds[round].tiles;
    for (uint32_t tile = blockIdx.x; tile < tiles; tile += BATCH * gridDim.x) {
        if (threadIdx.x < WARP_LANES)
            space.tasks[threadIdx.x] = look_up_tile<G>(msd, round, tile + threadIdx.x * gridDim.x);
        __syncthreads();
        for (int index = 0; index < BATCH && tile + index * gridDim.x < tiles; index++)
            if (space.tasks[index].count)
                run_tile_task<G, Codec>(msd, round, space, index);
        __syncthreads();
    }
    await_store();
}

#endif
