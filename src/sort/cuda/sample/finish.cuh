/* The last pass through memory: a block reads a bucket, or some short segments, sorts them in
 * shared memory, and writes them to their place. */
#ifndef WKI_SAMPLE_FINISH_CUH
#define WKI_SAMPLE_FINISH_CUH

#include "backends/cuda/prefetch.cuh"
#include "sort/cuda/sample/splitters.cuh"

template <typename G> struct finish_space {
    sort_space<G> sort;
    mark_space<G> marks;
    uint32_t carried[G::CAPACITY]; /* by index: the payload if it fits, or else the source */

    /* What is needed again after the sort. A register that spilled would come back from L2. */
    struct {
        run_column runs;
        uint32_t count, first;
        bool has_others, lossy;
    } items;
    uint32_t next_load;

    template <typename T> __device__ T *stage()
    {
        return reinterpret_cast<T *>(sort.keys);
    }
};

/* A sample can make a bucket too large for a block, rarely and seldom by much. It is then sorted a
 * block-load at a time, and each item of the other loads is ranked in this one, to find how far
 * they push its items on. Every thread must call this. */
template <typename G>
WKI_DEVICE void deliver_among_others(const sample_job &job, finish_space<G> &space,
                                     const run_column runs, uint32_t count, uint32_t first,
                                     uint32_t (&sorted)[G::ITEMS])
{
    using Radix = typename G::Radix;
    holding<G> held(count);
    uint32_t *pushes = space.sort.tags;
    auto source_of = [&](uint32_t index) { return space.carried[index] - SOURCE_BIAS + index; };
    __syncthreads();
    uint32_t least_source = source_of(0), most_source = source_of(count - 1);
    Radix keys[G::ITEMS];
    EACH_ITEM(j)
    {
        uint32_t index = held.has(j) ? sorted[j] / UNIT : 0;
        keys[j] = space.sort.keys[index];
        sorted[j] = source_of(index);
    }
    __syncthreads();
    EACH_ITEM(j)
    {
        space.sort.keys[held.index(j)] = keys[j];
        space.carried[held.index(j)] = sorted[j];
        pushes[held.index(j)] = 0;
    }
    __syncthreads();

    auto key_at = [&](uint32_t place) { return space.sort.keys[place]; };
    for (uint32_t tile = warp_index(); tile < runs.tiles; tile += G::WARPS) {
        uint32_t run = job.runs[runs.entry + tile];
        uint32_t begin = runs.first + tile * runs.tile_items + (run & 0xFFFF);
        for (uint32_t at = begin + lane_index(); at < begin + (run >> 16); at += WARP_LANES) {
            if (at >= least_source && at <= most_source)
                continue;
            auto key = load_key<Radix>(job.format, job.buffers[1].keys, at);
            to_radix_keys<1>(job, &key);
            uint32_t place = at < least_source ? count_below<false>(key_at, count, key)
                                               : count_below<true>(key_at, count, key);
            if (place < count)
                atomicAdd(&pushes[place], 1U);
        }
    }
    __syncthreads();
    uint32_t own = threadIdx.x * G::ITEMS, end = min(own + G::ITEMS, count), sum = 0;
    for (uint32_t place = own; place < end; place++)
        sum += pushes[place];
    first += block_scan<G::THREADS>(sum, space.marks.warp_totals).before;
#pragma unroll 1
    for (uint32_t place = own; place < end; place++) {
        first += pushes[place];
        deliver_item<Radix>(job, job.buffers[1], space.carried[place], first + place);
    }
}

/* Every thread must call this, and it ends with a barrier. It marks each short segment with its
 * number above its start, and gives the bits of the numbers. */
template <typename G>
WKI_DEVICE int mark_segments(const sample_job &job, finish_space<G> &space, const finish_task &task,
                             uint32_t count)
{
    space.marks.clear();
    __syncthreads();
    /* Where most are empty, their starts number them in fewer bits. */
    bool by_start = task.segments > count;
    auto start_of = [&](uint32_t i) {
        return job.row_length ? i * job.row_length
                              : offset_at(job, task.first_segment + i) - task.runs.first;
    };
    for (uint32_t i = threadIdx.x; i < task.segments; i += G::THREADS) {
        uint32_t start = start_of(i);
        space.marks.mark(space.sort.tags, start, start_of(i + 1),
                         (by_start ? start : i) << 16 | start);
    }
    __syncthreads();
    return bit_length(min(task.segments, count) - 1);
}

/* Whether the keys of a stable sort can be had again from their radix keys. */
template <typename Radix, int COUNT>
WKI_DEVICE bool are_recoverable(const key_format &format, const Radix (&keys)[COUNT])
{
    const wki_order &order = format.order;
    Radix most = 0;
    bool has_negative_zero = false;
    if (!order.infinity) {
        WKI_UNROLL
        for (Radix key : keys)
            most |= key;
        return (most & ~(Radix)format.mask) == 0;
    }
    WKI_UNROLL
    for (Radix key : keys) {
        most = max(most, key & (Radix)order.flip_if_negative);
        has_negative_zero |= key == (Radix)order.flip;
    }
    return most <= (Radix)order.infinity && !has_negative_zero;
}

template <typename G>
WKI_DEVICE void write_recovered_keys(const sample_job &job, const finish_space<G> &space,
                                     uint32_t first, holding<G> held,
                                     const uint32_t (&sorted)[G::ITEMS])
{
    using Radix = typename G::Radix;
    const wki_order &order = job.format.order;
    auto radix_key = [&](int j) { return at_place(space.sort.keys, sorted[j]); };
    void *to = job.output.keys;
    if (!order.infinity)
        store_keys(job, to, first, held,
                   [&](int j) { return radix_key(j) ^ (Radix)(order.flip & job.format.mask); });
    else if (sizeof(Radix) == 4 && job.format.bytes == 2)
        held.template store<uint16_t>(to, first,
                                      [&](int j) { return decode(order, (uint16_t)radix_key(j)); });
    else
        held.template store<Radix>(to, first, [&](int j) { return decode(order, radix_key(j)); });
}

/* Every thread must call this. */
template <typename G>
WKI_DEVICE void write_wide_payload(const sample_job &job, finish_space<G> &space, const void *from,
                                   uint32_t first, holding<G> held,
                                   const uint32_t (&sorted)[G::ITEMS])
{
    auto *stage = space.template stage<uint64_t>();
    __syncthreads();
    if (held.warp_has_any()) {
        EACH_ITEM(j)
        copy_to_shared(stage + held.index(j),
                       address_of<uint64_t>(from, held, space.carried[held.index(j)], j));
    }
    await_copies();
    __syncthreads();
    held.template store<uint64_t>(job.output.payload, first,
                                  [&](int j) { return at_place(stage, sorted[j]); });
}

/* Every thread must call this, after the sort. */
template <typename G, bool GATHERED>
WKI_DEVICE void write_sorted_items(const sample_job &job, finish_space<G> &space)
{
    using Radix = typename G::Radix;
    const item_arrays &from = GATHERED ? job.buffers[1] : job.input;
    const uint32_t first = space.items.first;
    holding<G> held(space.items.count);
    uint32_t sorted[G::ITEMS] = {};
    if (held.warp_has_any()) {
        EACH_ITEM(j)
        sorted[j] = (space.sort.tags[held.index(j)] & INDEX_MASK) * UNIT;
    }
    if (GATHERED && space.items.has_others)
        return deliver_among_others(job, space, space.items.runs, space.items.count, first, sorted);
    if (space.items.lossy) {
        __syncthreads();
#pragma unroll 2
        for (uint32_t i = threadIdx.x; i < space.items.count; i += G::THREADS)
            space.sort.keys[i] = load_key<Radix>(
                job.format, from.keys, (GATHERED ? space.carried[i] - SOURCE_BIAS : first) + i);
        __syncthreads();
        store_keys(job, job.output.keys, first, held,
                   [&](int j) { return at_place(space.sort.keys, sorted[j]); });
    } else if (job.output.keys) {
        write_recovered_keys(job, space, first, held, sorted);
    }

    if (job.payload_bytes == 8)
        return write_wide_payload(job, space, from.payload, first, held, sorted);
    auto write_payload = [&](auto payload_of) {
        if (job.order_bytes == 8)
            held.template store<uint64_t>(job.output.payload, first, payload_of);
        else
            held.template store<uint32_t>(job.output.payload, first, payload_of);
    };
    if (!GATHERED && job.order_bytes)
        return write_payload(
            [&](int j) { return space.carried[held.index(j)] + sorted[j] / UNIT; });
    if (job.payload_bytes == 0)
        return;
    if (held.warp_has_any() && GATHERED && space.items.lossy) {
#pragma unroll 1
        for (int j = 0; j < G::ITEMS; j++) {
            uint32_t *own = &space.carried[held.index(j)];
            copy_to_shared(own, address_of<uint32_t>(from.payload, held, *own, j));
        }
    }
    await_copies();
    __syncthreads();
    write_payload([&](int j) { return at_place(space.carried, sorted[j]); });
}

/* Every thread must call this, with the items of an equality bucket marked. */
template <typename G>
WKI_DEVICE void copy_equal_items(const sample_job &job, finish_space<G> &space, uint32_t count,
                                 uint32_t first)
{
    holding<G> held(count);
    if (!held.warp_has_any())
        return;
    uint32_t carried[G::ITEMS];
    typename G::Radix keys[G::ITEMS] = {};
    space.marks.locate(space.sort.tags, held, carried);
    if (job.output.keys)
        load_keys(job, job.buffers[1].keys, held, carried, keys);
    if (job.payload_bytes == 4) {
        EACH_ITEM(j)
        carried[j] = *address_of<uint32_t>(job.buffers[1].payload, held, carried[j], j);
    }
    copy_items(job, job.buffers[1], job.output, first, held, keys, carried, job.order_bytes == 8);
}

/* Every thread must call this. The items are marked if GATHERED, and otherwise lie in the caller's
 * arrays. */
template <typename G, bool GATHERED>
WKI_DEVICE void finish_items(const sample_job &job, finish_space<G> &space, const finish_task &task,
                             uint32_t count, uint32_t first, bool has_others)
{
    using Radix = typename G::Radix;
    holding<G> held(count);
    const item_arrays &from = GATHERED ? job.buffers[1] : job.input;
    int segment_bits = !GATHERED && task.segments > 1 ? mark_segments(job, space, task, count) : 0;

    uint32_t sources[G::ITEMS] = {};
    Radix keys[G::ITEMS] = {};
    bool lossy = false, makes_positions = !GATHERED && job.order_bytes;
    bool carries = job.payload_bytes == 4 && !makes_positions && !has_others;
    auto segment_mark = [&](int j) { return segment_bits ? space.sort.tags[held.index(j)] : 0; };
    auto keep_sources = [&] {
        EACH_ITEM(j)
        space.carried[held.index(j)] = sources[j];
    };
    if (held.warp_has_any()) {
        if (GATHERED)
            space.marks.locate(space.sort.tags, held, sources);
        else
            locate_range(first, held, sources);
        if (segment_bits)
            space.marks.fill(space.sort.tags, held);
        if (carries) {
            EACH_ITEM(j)
            copy_to_shared(&space.carried[held.index(j)],
                           address_of<uint32_t>(from.payload, held, sources[j], j));
        } else if (makes_positions) {
            EACH_ITEM(j)
            space.carried[held.index(j)] =
                job.order_from_zero ? first : -(segment_mark(j) & 0xFFFF);
        } else {
            keep_sources();
        }
        if (job.payload_bytes == 8) {
            EACH_ITEM(j)
            prefetch_line(address_of<uint64_t>(from.payload, held, sources[j], j));
        }
        load_keys(job, from.keys, held, sources, keys);
        lossy = job.output.keys && job.format.stable && !are_recoverable(job.format, keys);
        to_radix_keys<G::ITEMS>(job, keys);
    }
    lossy = space.sort.take_keys(held, keys, lossy);
    if (GATHERED && lossy && carries) {
        await_copies();
        if (held.warp_has_any()) {
            space.marks.locate(space.sort.tags, held, sources);
            keep_sources();
        }
        __syncthreads();
    }
    if (threadIdx.x == 0)
        space.items.lossy = lossy;
    space.sort.sort(
        count, segment_bits, [&](int j) { return segment_mark(j) >> 16; },
        GATHERED && task.equal_entry != NO_COLUMN ? keys_are::REPEATED
        : GATHERED && job.level_count > 1         ? keys_are::CLOSE_TOGETHER
                                                  : keys_are::ANY);
    write_sorted_items<G, GATHERED>(job, space);
}

/* A block for each bucket of the last levels. */
template <typename G>
__global__ void __launch_bounds__(G::THREADS, G::BLOCKS_PER_SM)
    finish_buckets(const __grid_constant__ sample_job job)
{
    auto &space = launch_shared<finish_space<G>>();
    await_earlier_work();
    admit_next_kernel();
    constexpr uint32_t EQUAL = 1U << 31;
    for (uint32_t load = 0;; load = space.next_load) {
        finish_task task = job.finish_tasks[blockIdx.x + opaque_zero()];
        /* Testing the task too has it read along with the length, and not after it. */
        if ((blockIdx.x >= job.lengths->finish_tasks) | (task.runs.tiles == 0) | (task.parts == 0))
            return;
        if (load == 0 && task.runs.entry == NO_COLUMN)
            load = EQUAL + task.part;
        bool is_equal = load & EQUAL;
        task.runs.entry = is_equal ? task.equal_entry : task.runs.entry;
        uint32_t skipped = load % EQUAL * G::CAPACITY;
        column_sums sums = space.marks.template mark_runs<true>(space.sort.tags, job.runs,
                                                                task.runs, skipped, G::CAPACITY);
        load += is_equal ? task.parts : 1;
        if (load % EQUAL * G::CAPACITY >= sums.count)
            load = is_equal || task.equal_entry == NO_COLUMN ? 0 : EQUAL + task.part;
        uint32_t count = min(sums.count - skipped, (uint32_t)G::CAPACITY);
        uint32_t first = task.runs.first + sums.below;
        if (threadIdx.x == 0) {
            space.next_load = load;
            space.items = {task.runs, count, first, sums.count > G::CAPACITY, false};
        }
        if (skipped < sums.count && is_equal)
            copy_equal_items(job, space, count, first + skipped);
        else if (skipped < sums.count)
            finish_items<G, true>(job, space, task, count, first, sums.count > G::CAPACITY);
        __syncthreads();
        if (space.next_load == 0)
            return;
    }
}

/* A block for each so many short rows, or for each listed stretch of short segments. */
template <typename G>
__global__ void __launch_bounds__(G::THREADS, G::BLOCKS_PER_SM)
    sort_short_segments(const __grid_constant__ sample_job job)
{
    await_earlier_work();
    admit_next_kernel();
    finish_task task = {};
    if (job.row_length) {
        uint32_t rows = job.sizes.tile_items / job.row_length, first_row = blockIdx.x * rows;
        task.segments = min(job.count / job.row_length - first_row, rows);
        task.runs = {0, 0, first_row * job.row_length, task.segments * live_row_length(job)};
    } else if (blockIdx.x < job.lengths->short_tasks) {
        task = job.short_tasks[blockIdx.x];
    }
    auto &space = launch_shared<finish_space<G>>();
    if (threadIdx.x == 0)
        space.items = {task.runs, task.runs.tile_items, task.runs.first, false, false};
    if (task.runs.tile_items > 0)
        finish_items<G, false>(job, space, task, task.runs.tile_items, task.runs.first, false);
}

#endif
