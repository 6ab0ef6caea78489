/* A level's pass through memory: each tile is grouped by bucket, stably, and written whole. */
#ifndef WKI_SAMPLE_PARTITION_CUH
#define WKI_SAMPLE_PARTITION_CUH

#include "sort/cuda/sample/splitters.cuh"

#include <type_traits>

template <typename G> struct partition_space {
    using Radix = typename G::Radix;
    rank_space<G> rank;
    mark_space<G> marks;
    uint32_t first_entry, entry_stride; /* of the tile's runs */

    /* The stage is as long as the keys with their stamps, or as the payload. */
    alignas(16) Radix keys[G::CAPACITY];
    union {
        uint16_t stamps[G::CAPACITY + 8];
        alignas(16) uint8_t cells[WKI_SAMPLE_CELLS];
        struct {
            Radix tree[WKI_SAMPLE_MOST_SPLITTERS]; /* in breadth-first order, from 1 */
            Radix splitters[WKI_SAMPLE_MOST_SPLITTERS];
        } search;
    };

    static size_t bytes(size_t payload_bytes)
    {
        return wki_max(sizeof(partition_space),
                       offsetof(partition_space, keys) + G::CAPACITY * payload_bytes);
    }

    template <typename T> __device__ T *stage()
    {
        return reinterpret_cast<T *>(keys);
    }
};

WKI_DEVICE int depth_of(const segment_layout &layout)
{
    return bit_length(layout.buckets - 1U);
}

/* Every thread must call this, and await_copies and a barrier follow. */
template <typename G>
WKI_DEVICE void load_classifier(const sample_job &job, partition_space<G> &space,
                                const segment_layout &layout, const uint8_t *cells)
{
    using Radix = typename G::Radix;
    uint32_t number = threadIdx.x + 1, leaves = 1U << depth_of(layout);
    if (layout.by == classifier::CELLS) {
        if (threadIdx.x < WKI_SAMPLE_CELLS / sizeof(uint4))
            copy_to_shared(reinterpret_cast<uint4 *>(space.cells) + threadIdx.x,
                           reinterpret_cast<const uint4 *>(cells) + threadIdx.x);
    } else if (layout.by != classifier::DIGIT && number <= leaves) {
        const Radix *splitter = static_cast<const Radix *>(job.splitters) + layout.splitters +
                                min(threadIdx.x, layout.buckets - 1U);
        copy_to_shared(&space.search.splitters[threadIdx.x], splitter);
        copy_to_shared(&space.search.tree[(number | leaves) >> __ffs((int)number)], splitter);
    }
}

/* A node is kept as its offset in shared memory, from which its children's follow in one step. */
template <typename G>
WKI_DEVICE void descend_tree(const partition_space<G> &space, const segment_layout &layout,
                             const typename G::Radix (&keys)[G::BATCH], uint32_t *buckets)
{
    using Radix = typename G::Radix;
    constexpr uint32_t NODE = sizeof(Radix);
    uint32_t tree = shared_offset(space.search.tree), left = -tree,
             right = left + NODE + opaque_zero();
    uint32_t nodes[G::BATCH];
    WKI_UNROLL
    for (uint32_t &node : nodes)
        node = tree + NODE;
    int depth = depth_of(layout);
#pragma unroll 1
    for (int step = 0; step < depth; step++) {
        Radix splitters[G::BATCH];
        WKI_UNROLL
        for (int i = 0; i < G::BATCH; i++)
            splitters[i] = load_shared<Radix>(nodes[i]);
        WKI_UNROLL
        for (int i = 0; i < G::BATCH; i++)
            nodes[i] = 2 * nodes[i] + (keys[i] > splitters[i] ? right : left);
    }
    WKI_UNROLL
    for (int i = 0; i < G::BATCH; i++)
        buckets[i] = (nodes[i] - (tree + (NODE << depth))) / (NODE / UNIT);
    if (layout.by == classifier::TREE_WITH_EQUALITY) {
        WKI_UNROLL
        for (int i = 0; i < G::BATCH; i++)
            buckets[i] = 2 * buckets[i] +
                         (keys[i] == at_place(space.search.splitters, buckets[i]) ? UNIT : 0);
    }
}

/* Gives each key's bucket, times UNIT. */
template <typename G>
WKI_DEVICE void classify(const sample_job &job, const partition_space<G> &space,
                         const segment_layout &layout, const typename G::Radix (&keys)[G::ITEMS],
                         uint32_t (&buckets)[G::ITEMS])
{
    using Radix = typename G::Radix;
    with_radix_key<Radix>(job.format, job.format.stable, [&](auto radix_key_of) {
        if (layout.by == classifier::CELLS) {
            EACH_ITEM(j)
            buckets[j] = space.cells[cell_of(radix_key_of(keys[j]), (Radix)layout.first_splitter,
                                             layout.cell_shift)] *
                         UNIT;
        } else if (layout.by == classifier::DIGIT) {
            EACH_ITEM(j)
            buckets[j] = (uint32_t)radix_key_of(keys[j]) * UNIT;
        } else {
            WKI_UNROLL
            for (int first = 0; first < G::ITEMS; first += G::BATCH) {
                Radix batch[G::BATCH];
                WKI_UNROLL
                for (int i = 0; i < G::BATCH; i++)
                    batch[i] = radix_key_of(keys[first + i]);
                descend_tree(space, layout, batch, buckets + first);
            }
        }
    });
}

/* A stamp is an item's index, with a flag above it if it is its warp's first in its bucket. So no
 * stamp is below the index before it, if the items are in order. */
constexpr uint32_t OPENS_RUN = 1 << INDEX_BITS;

/* Every thread must call this, and it holds a barrier. Stamps are compared two at a time. */
template <typename G>
WKI_DEVICE bool stamps_are_in_order(const partition_space<G> &space, uint32_t padded_count)
{
    constexpr uint32_t BOTH = 0x10001, SIGNS = 0x8000 * BOTH;
    uint32_t in_order = SIGNS;
    for (uint32_t at = 8 * threadIdx.x; at < padded_count; at += 8 * G::THREADS) {
        uint4 eight = *reinterpret_cast<const uint4 *>(space.stamps + at);
        uint32_t pairs[] = {eight.x, eight.y, eight.z, eight.w,
                            at + 8 < padded_count ? space.stamps[at + 8] : OPENS_RUN};
        WKI_UNROLL
        for (int i = 0; i < 4; i++)
            in_order &= __funnelshift_r(pairs[i], pairs[i + 1], 16) + SIGNS -
                        (pairs[i] & INDEX_MASK * BOTH);
    }
    return !__syncthreads_or(in_order != SIGNS);
}

/* Every thread must call this, while the keys are on the stage. */
template <typename T, typename G>
WKI_DEVICE void write_payload(partition_space<G> &space, void *to, uint32_t first, holding<G> held,
                              const uint32_t (&places)[G::ITEMS], const T (&payload)[G::ITEMS])
{
    T *stage = space.template stage<T>();
    __syncthreads();
    if (held.warp_has_any()) {
        EACH_ITEM(j)
        at_place(stage, places[j]) = payload[j];
    }
    __syncthreads();
    held.template store<T>(to, first, [&](int j) { return stage[held.index(j)]; });
}

/* Every thread must call this, with the runs marked. A payload of 8 bytes would not fit the
 * registers yet, so its source is carried in its place. */
template <typename G>
WKI_DEVICE void load_tile(const sample_job &job, partition_space<G> &space, const tile_task &task,
                          item_arrays from, typename G::Radix (&keys)[G::ITEMS],
                          uint32_t (&carried)[G::ITEMS])
{
    holding<G> held(task.count);
    if (!held.warp_has_any())
        return;
    if (task.runs.tiles)
        space.marks.locate(space.template stage<uint32_t>(), held, carried);
    else
        locate_range(task.first, held, carried);
    load_keys(job, from.keys, held, carried, keys);
    if (job.payload_bytes == 8) {
        EACH_ITEM(j)
        prefetch_line(address_of<uint64_t>(from.payload, held, carried[j], j));
    } else if (from.payload) {
        EACH_ITEM(j)
        carried[j] = *address_of<uint32_t>(from.payload, held, carried[j], j);
    } else {
        EACH_ITEM(j)
        carried[j] = task.first - (job.order_from_zero ? 0 : task.runs.first) + held.index(j);
    }
}

/* In the first level of rows, a block's number tells its tile. */
WKI_DEVICE tile_task tile_of_rows(const sample_job &job)
{
    uint32_t length = live_row_length(job), tile_items = job.sizes.tile_items;
    uint32_t row = blockIdx.x / job.row_tiles, tile = blockIdx.x % job.row_tiles,
             before = tile * tile_items;
    uint32_t levels =
        job.live_count && !job.by_digit ? wki_sample_levels(&job.sizes, length) : job.level_count;
    return {{0, 0, row * length, 0},
            row * length + before,
            row,
            tile << 3 | levels,
            0,
            (uint16_t)(before < length ? min(length - before, tile_items) : 0)};
}

/* Every thread must call this, and await_copies and a barrier follow. */
template <typename G>
WKI_DEVICE void take_layout(const sample_job &job, partition_space<G> &space, const tile_task &task,
                            const segment_layout &layout)
{
    uint32_t tile = task.number >> 3;
    if (layout.buckets > 1)
        load_classifier(job, space, layout, cells_from_tile(job, blockIdx.x - tile));
    if (threadIdx.x == 0) {
        space.first_entry = layout.entry + tile;
        space.entry_stride = layout.tiles;
    }
}

/* The runs of a counting sort are listed by tile, and others by bucket. */
WKI_DEVICE segment_layout layout_of(const sample_job &job, int level, const tile_task &task)
{
    uint32_t digits = job.sizes.most_buckets;
    if (job.by_digit)
        return {(task.number >> 3) * (digits - 1), 1, 0, digits, classifier::DIGIT, 0, 0};
    return job.layouts[level][task.segment];
}

/* Every thread must call this. False, with no item written, if the atomics have put some out of
 * order, and it must be done again SURELY. */
template <bool SURELY, typename G> WKI_DEVICE bool partition_tile(const sample_job &job, int level)
{
    using Radix = typename G::Radix;
    auto &space = launch_shared<partition_space<G>>();

    /* Those of rows can load their items while the splitters are still being chosen. */
    bool of_rows = level == 0 && job.row_length;
    if (!of_rows || job.by_digit)
        await_earlier_work();
    tile_task task = of_rows ? tile_of_rows(job) : job.tiles[level][blockIdx.x];
    if ((task.count == 0) | (!of_rows && blockIdx.x >= job.lengths->tiles[level]))
        return true;
    segment_layout layout = {};
    if (!of_rows) {
        layout = layout_of(job, level, task);
        if (task.runs.tiles)
            space.marks.template mark_runs<false>(space.template stage<uint32_t>(), job.runs,
                                                  task.runs, task.skipped, task.count);
        take_layout(job, space, task, layout);
    }
    holding<G> held(task.count);
    item_arrays from = task.runs.tiles ? job.buffers[~task.number & 1] : job.input;
    item_arrays to = job.buffers[task.number & 1];
    Radix keys[G::ITEMS] = {};
    uint32_t carried[G::ITEMS] = {}, places[G::ITEMS] = {};
    load_tile(job, space, task, from, keys, carried);
    space.rank.clear();
    if (of_rows) {
        await_earlier_work();
        layout = layout_of(job, level, task);
        take_layout(job, space, task, layout);
    }
    admit_next_kernel();
    if (!SURELY && layout.buckets == 1) {
        if (threadIdx.x == 0)
            job.runs[space.first_entry] = task.count << 16;
        copy_items(job, from, to, task.first, held, keys, carried, false);
        return true;
    }
    await_copies();
    __syncthreads();
    if (held.warp_has_any()) {
        classify(job, space, layout, keys, places);
        space.rank.take_tickets(held, SURELY, places);
    }
    __syncthreads();
    space.rank.scan(layout.buckets * (layout.by == classifier::TREE_WITH_EQUALITY ? 2 : 1),
                    [&](uint32_t bucket, uint32_t run) {
                        job.runs[space.first_entry + bucket * space.entry_stride] = run;
                    });
    __syncthreads();
    if (held.warp_has_any()) {
        space.rank.redeem(places, [&](int j, uint32_t place) {
            at_place(space.keys, place) = keys[j];
            at_place(space.stamps, place) =
                (uint16_t)(((places[j] - 1) & OPENS_RUN) + held.index(j));
            places[j] = place;
        });
    }
    __syncthreads();
    if (!SURELY && !stamps_are_in_order(space, (task.count + G::SHARE - 1) / G::SHARE * G::SHARE))
        return false;

    auto write_keys = [&] {
        store_keys(job, to.keys, task.first, held,
                   [&](int j) { return space.keys[held.index(j)]; });
    };
    if (job.payload_bytes == 8) {
        uint64_t payload[G::ITEMS] = {};
        if (held.warp_has_any()) {
            EACH_ITEM(j)
            payload[j] = *address_of<uint64_t>(from.payload, held, carried[j], j);
        }
        write_keys();
        write_payload(space, to.payload, task.first, held, places, payload);
    } else {
        write_keys();
        if (job.payload_bytes)
            write_payload(space, to.payload, task.first, held, places, carried);
    }
    return true;
}

/* Out of line, so that it takes no registers from the usual way. */
template <typename G>
static __device__ __attribute__((noinline)) void partition_tile_surely(const sample_job &job,
                                                                       int level)
{
    partition_tile<true, G>(job, level);
}

template <typename G>
__global__ void __launch_bounds__(G::THREADS, G::BLOCKS_PER_SM)
    partition_tiles(const __grid_constant__ sample_job job, int level)
{
    if (!partition_tile<false, G>(job, level))
        partition_tile_surely<G>(job, level);
}

/* The second half of a counting sort: each block sums the table, and sends its tile's runs to their
 * places. That suits no more tiles than the GPU works on at once. */
template <typename G>
__global__ void __launch_bounds__(G::THREADS, G::BLOCKS_PER_SM)
    scatter_runs(const __grid_constant__ sample_job job)
{
    using Radix = typename G::Radix;
    __shared__ uint32_t shifts[DIGITS];
    for (uint32_t digit = threadIdx.x; digit < DIGITS; digit += G::THREADS)
        shifts[digit] = 0;
    __syncthreads();
    await_earlier_work();
    tile_task task = tile_of_rows(job);
    if (task.count == 0)
        return;
    holding<G> held(task.count);
    uint32_t sources[G::ITEMS] = {};
    Radix keys[G::ITEMS] = {};
    if (held.warp_has_any()) {
        locate_range(task.first, held, sources);
        load_keys(job, job.buffers[1].keys, held, sources, keys);
    }

    /* A thread keeps to four digits, since its stride is a whole number of rows. */
    uint32_t row_quads = job.sizes.most_buckets / 4, sums[4] = {}, own_row = blockIdx.x * row_quads;
    uint32_t quads =
        (live_row_length(job) + job.sizes.tile_items - 1) / job.sizes.tile_items * row_quads;
#pragma unroll 4
    for (uint32_t quad = threadIdx.x; quad < quads; quad += G::THREADS) {
        uint4 four = reinterpret_cast<const uint4 *>(job.runs)[quad];
        uint32_t runs[] = {four.x, four.y, four.z, four.w};
        uint32_t start_mask = quad - own_row < row_quads ? 0 : 0xFFFF, is_earlier = quad < own_row;
        WKI_UNROLL
        for (int i = 0; i < 4; i++)
            sums[i] += (runs[i] & start_mask) + (runs[i] >> 16) * is_earlier;
    }
    WKI_UNROLL
    for (int i = 0; i < 4; i++)
        atomicAdd(&shifts[(threadIdx.x & (row_quads - 1)) * 4 + i], sums[i]);
    __syncthreads();
    if (!held.warp_has_any())
        return;

    auto scatter = [&](auto *to, auto value_of) {
        EACH_ITEM(j)
        {
            uint32_t digit =
                (uint32_t)((keys[j] ^ (Radix)job.format.order.flip) & (Radix)job.format.mask);
            if (held.has(j))
                to[shifts[digit] + held.index(j)] =
                    (std::remove_reference_t<decltype(*to)>)value_of(j);
        }
    };
    auto scatter_payload = [&](auto stored, auto *to) {
        decltype(stored) payload[G::ITEMS];
        EACH_ITEM(j)
        payload[j] = *address_of<decltype(stored)>(job.buffers[1].payload, held, sources[j], j);
        scatter(to, [&](int j) { return payload[j]; });
    };
    if (job.payload_bytes == 8)
        scatter_payload(uint64_t{}, static_cast<uint64_t *>(job.output.payload));
    else if (job.order_bytes == 8)
        scatter_payload(uint32_t{}, static_cast<uint64_t *>(job.output.payload));
    else if (job.payload_bytes)
        scatter_payload(uint32_t{}, static_cast<uint32_t *>(job.output.payload));
    if (job.output.keys)
        with_stored_type<Radix>(job.format, [&](auto type) {
            scatter(static_cast<decltype(type) *>(job.output.keys), [&](int j) { return keys[j]; });
        });
}

#endif
