/* The start of a level: a block for each segment finds its size, cuts it into tiles, samples its
 * splitters, and lists its buckets for the next level or for the finish. */
#ifndef WKI_SAMPLE_SPLITTERS_CUH
#define WKI_SAMPLE_SPLITTERS_CUH

#include "sort/cuda/sample/block_sort.cuh"
#include "sort/cuda/sample/gather.cuh"

template <typename G> struct splitter_space {
    static_assert(G::THREADS >= 2 * WKI_SAMPLE_MOST_SPLITTERS, "a thread lists each bucket");
    sort_space<G> sort;
    typename G::Radix splitters[WKI_SAMPLE_MOST_SPLITTERS];
    uint32_t warp_totals[2][WARP_LANES];
    uint32_t taken[4];
    uint32_t splitter_cells[WKI_SAMPLE_MOST_SPLITTERS];
};

/* The number of sorted values that are below the key, or with OR_EQUAL, not above it. */
template <bool OR_EQUAL, typename ValueAt, typename T>
WKI_DEVICE uint32_t count_below(ValueAt value_at, uint32_t count, T key)
{
    uint32_t low = 0;
    for (uint32_t high = count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        bool below = OR_EQUAL ? value_at(middle) <= key : value_at(middle) < key;
        low = below ? middle + 1 : low;
        high = below ? high : middle;
    }
    return low;
}

/* Every thread must call this. */
template <typename G>
WKI_DEVICE column_sums sum_column(const sample_job &job, splitter_space<G> &space, run_column runs)
{
    uint32_t count = 0, below = 0;
#pragma unroll 8
    for (uint32_t tile = threadIdx.x; tile < runs.tiles; tile += G::THREADS) {
        uint32_t run = job.runs[runs.entry + tile];
        count += run >> 16;
        below += run & 0xFFFF;
    }
    return {block_scan<G::THREADS>(count, space.warp_totals[0]).total,
            block_scan<G::THREADS>(below, space.warp_totals[1]).total};
}

/* What a segment takes of each list. Rows all take the same, so their first level needs no atomics,
 * and none of the lists' lengths needs clearing beforehand. */
struct list_shares {
    uint32_t tiles, runs, splitters, buckets;

    __device__ uint32_t at(uint32_t i) const
    {
        return i == 0 ? tiles : i == 1 ? runs : i == 2 ? splitters : buckets;
    }
};

/* Every thread must call this, and it ends with a barrier. Gives where the shares begin. */
template <typename G>
WKI_DEVICE list_shares take_shares(const sample_job &job, splitter_space<G> &space, int level,
                                   uint32_t segment, bool is_last, list_shares wanted)
{
    list_lengths &lengths = *job.lengths;
    bool by_rows = level == 0 && job.row_length;
    if (by_rows && segment == 0 && threadIdx.x == 0)
        lengths = {};
    __syncwarp();
    if (threadIdx.x < 4) {
        uint32_t i = threadIdx.x;
        uint32_t amount = wanted.at(i);
        uint32_t *length = i == 0    ? &lengths.tiles[level]
                           : i == 1  ? &lengths.runs
                           : i == 2  ? &lengths.splitters
                           : is_last ? &lengths.finish_tasks
                                     : &lengths.segments[level + 1];
        if (by_rows && segment == 0)
            *length = amount * (job.count / job.row_length);
        space.taken[i] = by_rows ? segment * amount : atomicAdd(length, amount);
    }
    __syncthreads();
    return {space.taken[0], space.taken[1], space.taken[2], space.taken[3]};
}

/* A segment as its tiles. */
struct tiling {
    uint32_t segment, first, count, tile_items, tiles, levels_left;

    __device__ tile_task task(uint32_t tile, run_column runs, uint32_t skipped) const
    {
        uint32_t before = tile * tile_items;
        return {runs,
                first + before,
                segment,
                tile << 3 | levels_left,
                (uint16_t)skipped,
                (uint16_t)min(count - before, tile_items)};
    }
};

/* Neighbouring buckets' runs share lines of memory, which are read once only if their tiles are
 * near each other in the list. The buckets of rows are numbered in order, so each can work out a
 * place for its tiles, with at most one to spare. */
WKI_DEVICE uint32_t place_tiles_in_order(const sample_job &job, const tiling &tiles)
{
    uint32_t first = tiles.first / tiles.tile_items + tiles.segment;
    uint32_t last = (tiles.first + tiles.count) / tiles.tile_items + tiles.segment;
    if (threadIdx.x == 0 && first + tiles.tiles == last)
        job.tiles[1][last].count = 0;
    if (threadIdx.x == 0 && tiles.segment + 1 == job.lengths->segments[1])
        atomicAdd(&job.lengths->tiles[1], last + 1);
    return first;
}

/* Every thread must call this. It lists the segment's tiles, and turns the ranks of the samples
 * among the segment's items into their indices in memory. */
template <typename G>
WKI_DEVICE void walk_column(const sample_job &job, splitter_space<G> &space, run_column runs,
                            const tiling &layout, tile_task *tiles, holding<G> held,
                            uint32_t (&samples)[G::ITEMS])
{
    uint32_t *begins = space.sort.tags;
    auto begin_at = [&](uint32_t i) { return begins[i]; };
    uint32_t before = 0, located = 0;
    for (uint32_t batch = 0; batch < runs.tiles; batch += G::CAPACITY) {
        const uint32_t *entries = job.runs + runs.entry + batch;
        uint32_t length = min(runs.tiles - batch, (uint32_t)G::CAPACITY);
        uint32_t each = ((length - 1) / G::THREADS + 1) | 1;
        uint32_t first = threadIdx.x * each, end = min(first + each, length), sum = 0;
#pragma unroll 8
        for (uint32_t i = threadIdx.x; i < length; i += G::THREADS)
            begins[i] = entries[i] >> 16;
        __syncthreads();
        for (uint32_t i = first; i < end; i++)
            sum += begins[i];
        block_sums sums = block_scan<G::THREADS>(sum, space.warp_totals[0]);
        for (uint32_t i = first, begin = sums.before; i < end; i++) {
            uint32_t items = begins[i];
            begins[i] = begin;
            begin += items;
        }
        __syncthreads();

        for (uint32_t tile = threadIdx.x; tile < layout.tiles; tile += G::THREADS) {
            uint32_t rank = tile * layout.tile_items - before;
            if (rank >= sums.total)
                continue;
            uint32_t run = count_below<true>(begin_at, length, rank) - 1, passed = batch + run;
            tiles[tile] = layout.task(tile,
                                      {runs.entry + passed, runs.tiles - passed,
                                       runs.first + passed * runs.tile_items, runs.tile_items},
                                      rank - begins[run]);
        }
        if (held.warp_has_any()) {
            uint32_t found[G::ITEMS] = {};
            for (uint32_t step = 1U << bit_length(length - 1) >> 1; step > 0; step /= 2) {
                EACH_ITEM(j)
                {
                    uint32_t next = min(found[j] + step, length - 1);
                    found[j] = begins[next] <= samples[j] - before ? next : found[j];
                }
            }
            EACH_ITEM(j)
            {
                uint32_t rank = samples[j] - before, run = found[j];
                bool is_here = rank < sums.total && !(located >> j & 1);
                uint32_t source = runs.first + (batch + run) * runs.tile_items +
                                  (entries[run] & 0xFFFF) + rank - begins[run];
                samples[j] = is_here ? source : samples[j];
                located |= (uint32_t)is_here << j;
            }
        }
        before += sums.total;
        __syncthreads();
    }
}

/* One item from each of so many equal strata. The result of the sort does not depend on which, so
 * the clock chooses, and no input can be made to mislead the sample. */
template <typename G>
WKI_DEVICE void draw_ranks(uint32_t count, uint32_t sample_count, uint32_t (&ranks)[G::ITEMS])
{
    holding<G> held(sample_count);
    uint32_t stratum = UINT32_MAX / max(sample_count, 1U);
    auto random = (uint32_t)wki_random((uint64_t)clock64() * G::THREADS + threadIdx.x);
    EACH_ITEM(j)
    {
        random = random * 747796405U + 2891336453U;
        ranks[j] =
            held.has(j) ? __umulhi(held.index(j) * stratum + __umulhi(random, stratum), count) : 0;
    }
}

/* Every thread must call this, and it ends with a barrier. The tags then give the samples' order.
 */
template <typename G>
WKI_DEVICE void sort_samples(const sample_job &job, splitter_space<G> &space, const void *from,
                             uint32_t count, const uint32_t (&samples)[G::ITEMS])
{
    using Radix = typename G::Radix;
    holding<G> held(count);
    Radix keys[G::ITEMS] = {};
    if (held.warp_has_any()) {
        with_stored_type<Radix>(job.format, [&](auto type) {
            EACH_ITEM(j)
            keys[j] = static_cast<const decltype(type) *>(from)[samples[j]];
        });
        to_radix_keys<G::ITEMS>(job, keys);
    }
    space.sort.take_keys(held, keys, false);
    space.sort.sort(
        count, 0, [](int) { return 0U; }, keys_are::ANY);
    __syncthreads();
}

/* Cells divide the stretch from the first splitter to the last evenly. Keys outside it count with
 * the nearest. */
template <typename Radix> WKI_DEVICE uint32_t cell_of(Radix key, Radix first_splitter, int shift)
{
    return (uint32_t)min((max(key, first_splitter) - first_splitter) >> shift,
                         Radix{WKI_SAMPLE_CELLS - 1});
}

/* Every thread must call this. It leaves the splitters in the space, the last above every key.
 *
 * If a key fills a good part of a bucket, the splitters get equality buckets. Otherwise each is
 * moved to the end of its cell, unless that takes more than slack samples along; a table then gives
 * each cell's bucket, and there is nothing to search. */
template <typename G>
WKI_DEVICE void choose_splitters(const sample_job &job, splitter_space<G> &space,
                                 uint32_t oversampling, uint32_t slack, uint8_t *cells,
                                 segment_layout &layout)
{
    using Radix = typename G::Radix;
    uint32_t last = layout.buckets * oversampling - 1, cut = (threadIdx.x + 1) * oversampling - 1,
             reach = oversampling / 4;
    auto sample_at = [&](uint32_t i) { return space.sort.key_of(space.sort.tags[min(i, last)]); };
    Radix least = sample_at(oversampling - 1);
    int shift =
        max(bit_length(sample_at(last) - least) - bit_length((uint32_t)WKI_SAMPLE_CELLS - 1), 0);
    bool repeated = false, too_coarse = layout.tiles < TILES_FOR_CELLS;
    if (threadIdx.x + 1 < layout.buckets) {
        Radix splitter = space.splitters[threadIdx.x] = sample_at(cut);
        uint32_t cell = space.splitter_cells[threadIdx.x] = cell_of(splitter, least, shift);
        repeated = splitter == sample_at(cut - reach) || splitter == sample_at(cut + reach);
        too_coarse |= cell == cell_of(sample_at(cut + slack + 1), least, shift);
    } else if (threadIdx.x + 1 == layout.buckets) {
        space.splitters[threadIdx.x] = ~Radix{};
    }
    repeated = __syncthreads_or(repeated);
    too_coarse = __syncthreads_or(too_coarse);
    layout.by = repeated     ? classifier::TREE_WITH_EQUALITY
                : too_coarse ? classifier::TREE
                             : classifier::CELLS;
    layout.cell_shift = shift;
    layout.first_splitter = least;
    if (threadIdx.x < layout.buckets)
        static_cast<Radix *>(job.splitters)[layout.splitters + threadIdx.x] =
            space.splitters[threadIdx.x];
    if (layout.by != classifier::CELLS)
        return;
    constexpr uint32_t OWN = WKI_SAMPLE_CELLS / G::THREADS;
    uint32_t splitters = layout.buckets - 1U;
    uint32_t bucket = count_below<false>([&](uint32_t i) { return space.splitter_cells[i]; },
                                         splitters, threadIdx.x * OWN);
    for (uint32_t cell = threadIdx.x * OWN; cell < (threadIdx.x + 1) * OWN; cell++) {
        while (bucket < splitters && space.splitter_cells[bucket] < cell)
            bucket++;
        cells[cell] = (uint8_t)bucket;
    }
}

/* Equal splitters leave all their keys to the first one's equality bucket, and share its work. */
template <typename G>
WKI_DEVICE finish_task finish_task_for(const splitter_space<G> &space, const tiling &tiles,
                                       const segment_layout &layout, uint32_t bucket)
{
    bool with_equality = layout.by == classifier::TREE_WITH_EQUALITY;
    uint32_t step = (with_equality ? 2 : 1) * tiles.tiles;
    finish_task task = {{layout.entry + bucket * step, tiles.tiles, tiles.first, tiles.tile_items},
                        NO_COLUMN,
                        0,
                        1,
                        0,
                        0};
    if (with_equality) {
        auto splitter_at = [&](uint32_t i) { return space.splitters[i]; };
        uint32_t first = count_below<false>(splitter_at, bucket, splitter_at(bucket));
        task.equal_entry = layout.entry + first * step + tiles.tiles;
        task.part = (uint16_t)(bucket - first);
        task.parts =
            (uint16_t)(count_below<true>(splitter_at, layout.buckets, splitter_at(bucket)) - first);
        task.runs.entry = bucket > first ? NO_COLUMN : task.runs.entry;
    }
    return task;
}

template <typename G>
WKI_DEVICE void list_buckets(const sample_job &job, const splitter_space<G> &space, int level,
                             const tiling &tiles, const segment_layout &layout, bool all_equal,
                             uint32_t first)
{
    uint32_t i = threadIdx.x;
    bool with_equality = layout.by == classifier::TREE_WITH_EQUALITY;
    if (tiles.levels_left > 1) {
        bool exists = i < layout.buckets * (with_equality ? 2U : 1U);
        run_column runs = {0, 0, tiles.first + tiles.count, 0};
        if (exists)
            runs = {layout.entry + i * tiles.tiles, tiles.tiles, tiles.first, tiles.tile_items};
        if (i < 2U * layout.buckets)
            job.sources[level + 1][first + i] = {runs, tiles.levels_left - 1,
                                                 all_equal || (with_equality && i % 2)};
    } else if (all_equal) {
        for (; i < tiles.tiles; i += G::THREADS)
            job.finish_tasks[first + i] = {
                {NO_COLUMN, 1, tiles.first + i * tiles.tile_items, tiles.tile_items},
                layout.entry + i,
                0,
                1,
                0,
                0};
    } else if (i < layout.buckets) {
        job.finish_tasks[first + i] = finish_task_for(space, tiles, layout, i);
    }
}

/* How many more samples than its share a bucket may take. Above the last level, that is as many as
 * the levels below can divide, with room to spare. */
WKI_DEVICE uint32_t slack_for(const wki_sample_sizes &sizes, const tiling &tiles, uint32_t buckets,
                              uint32_t oversampling)
{
    if (tiles.levels_left == 1)
        return oversampling / 8;
    uint32_t below = wki_sample_buckets(&sizes, tiles.count / buckets, tiles.levels_left - 1);
    return max(min(sizes.most_buckets * oversampling / below / 2, 4 * oversampling),
               oversampling + oversampling / 4) -
           oversampling;
}

template <typename G>
WKI_DEVICE void open_segment(const sample_job &job, splitter_space<G> &space, int level,
                             uint32_t segment, segment_source source)
{
    const run_column runs = source.runs;
    column_sums sums = runs.tiles ? sum_column(job, space, runs) : column_sums{runs.tile_items, 0};
    const wki_sample_sizes &sizes = job.sizes;
    tiling tiles = {segment,
                    runs.first + sums.below,
                    sums.count,
                    sizes.tile_items,
                    (sums.count + sizes.tile_items - 1) / sizes.tile_items,
                    source.levels_left};
    bool in_order = level == 1 && job.row_length;
    uint32_t first_tile = in_order ? place_tiles_in_order(job, tiles) : 0;
    if (sums.count == 0 && level > 0)
        return;
    uint32_t buckets =
        source.all_equal ? 1 : wki_sample_buckets(&sizes, sums.count, source.levels_left);
    bool is_last = source.levels_left == 1;
    uint32_t listed = sums.count == 0    ? 0
                      : !is_last         ? 2 * buckets
                      : source.all_equal ? tiles.tiles
                                         : buckets;
    list_shares at =
        take_shares(job, space, level, segment, is_last,
                    {in_order ? 0 : tiles.tiles, 2 * buckets * tiles.tiles, buckets, listed});
    at.tiles = in_order ? first_tile : at.tiles;
    if (sums.count == 0)
        return;
    segment_layout layout = {at.runs, tiles.tiles, at.splitters, buckets, classifier::TREE, 0, 0};

    uint32_t oversampling =
        min(is_last ? sizes.oversampling : (uint32_t)WKI_SAMPLE_UPPER_OVERSAMPLING,
            G::CAPACITY / buckets);
    uint32_t sample_count = buckets > 1 ? buckets * oversampling : 0;
    uint32_t samples[G::ITEMS] = {};
    draw_ranks<G>(sums.count, sample_count, samples);
    tile_task *tasks = job.tiles[level] + at.tiles;
    if (runs.tiles) {
        walk_column(job, space, runs, tiles, tasks, holding<G>(sample_count), samples);
    } else {
        for (uint32_t tile = threadIdx.x; !job.row_length && tile < tiles.tiles; tile += G::THREADS)
            tasks[tile] = tiles.task(tile, {0, 0, tiles.first, 0}, 0);
        EACH_ITEM(j)
        samples[j] += runs.first;
    }
    if (buckets > 1) {
        sort_samples(job, space,
                     runs.tiles ? job.buffers[~source.levels_left & 1].keys : job.input.keys,
                     sample_count, samples);
        choose_splitters(job, space, oversampling, slack_for(sizes, tiles, buckets, oversampling),
                         cells_from_tile(job, at.tiles), layout);
    }
    if (threadIdx.x == 0)
        job.layouts[level][segment] = layout;
    list_buckets(job, space, level, tiles, layout, source.all_equal, at.buckets);
}

template <typename G>
__global__ void __launch_bounds__(G::THREADS, G::BLOCKS_PER_SM)
    sample_splitters(const __grid_constant__ sample_job job, int level)
{
    auto &space = launch_shared<splitter_space<G>>();
    await_earlier_work();
    admit_next_kernel();
    bool by_rows = level == 0 && job.row_length;
    uint32_t segments = by_rows ? job.count / job.row_length : job.lengths->segments[level];
    for (uint32_t segment = blockIdx.x; segment < segments; segment += gridDim.x) {
        uint32_t length = by_rows ? live_row_length(job) : 0;
        segment_source source = by_rows ? segment_source{{0, 0, segment * length, length},
                                                         wki_sample_levels(&job.sizes, length),
                                                         false}
                                        : job.sources[level][segment];
        open_segment(job, space, level, segment, source);
        __syncthreads();
    }
}

#endif
