/* The host's side of the sample sort (sample.h), and the kernels that sort segments into its lists.
 */
#include "sort/cuda/sample/kernels.cuh"

#define BUILT_ELSEWHERE(launcher)                                                                  \
    extern template cudaError_t launcher(const wki_cuda_device *, const wki_sample_plan &,         \
                                         const sample_job &)
BUILT_ELSEWHERE(launch_levels<uint32_t>);
BUILT_ELSEWHERE(launch_levels<uint64_t>);
BUILT_ELSEWHERE(launch_finish<uint32_t>);
BUILT_ELSEWHERE(launch_finish<uint64_t>);

constexpr int LIST_THREADS = 256;

/* A thread for each segment. A long one goes to the first level. Short ones that start in the same
 * window of the array go to one block, and a segment that would overfill that block to its own. */
static __global__ void __launch_bounds__(LIST_THREADS)
    list_segments(const __grid_constant__ sample_job job)
{
    await_earlier_work();
    uint32_t segment = blockIdx.x * LIST_THREADS + threadIdx.x;
    if (segment >= job.segment_count || *job.fault)
        return;
    const uint32_t window = job.sizes.capacity / 4 * 3;
    uint32_t first = offset_at(job, segment);
    if (segment > 0 && offset_at(job, segment - 1) / window == first / window)
        return;
    auto window_of = [&](uint32_t i) { return offset_at(job, segment + i) / window; };
    uint32_t end =
        segment + count_below<true>(window_of, job.segment_count - segment, first / window);
    auto list = [&](uint32_t from, uint32_t to) {
        run_column items = {0, 0, offset_at(job, from), offset_at(job, to) - offset_at(job, from)};
        if (items.tile_items > job.sizes.capacity)
            job.sources[0][atomicAdd(&job.lengths->segments[0], 1U)] = {
                items, wki_sample_levels(&job.sizes, items.tile_items), false};
        else if (items.tile_items > 0)
            job.short_tasks[atomicAdd(&job.lengths->short_tasks, 1U)] = {items, NO_COLUMN, 0, 1,
                                                                         from,  to - from};
    };
    if (offset_at(job, end) - first > job.sizes.capacity) {
        list(end - 1, end);
        end--;
    }
    list(segment, end);
}

/* The items before the first segment and after the last. */
template <typename Radix>
static __global__ void __launch_bounds__(LIST_THREADS)
    copy_outside_segments(const __grid_constant__ sample_job job)
{
    await_earlier_work();
    if (*job.fault)
        return;
    uint32_t begin = job.segment_count ? offset_at(job, 0) : 0;
    uint32_t inside = job.segment_count ? offset_at(job, job.segment_count) - begin : 0;
    for (uint32_t i = blockIdx.x * LIST_THREADS + threadIdx.x; i < job.count - inside;
         i += gridDim.x * LIST_THREADS)
        deliver_item<Radix>(job, job.input, i < begin ? i : i + inside, i < begin ? i : i + inside);
}

static sample_job describe(const wki_sample_plan &plan, const wki_sort_shape &shape,
                           const wki_sort_arrays &arrays)
{
    sample_job job = {};
    job.input = {const_cast<void *>(arrays.keys),
                 shape.value_size ? const_cast<void *>(arrays.values) : nullptr};
    job.output = {shape.writes_keys ? arrays.sorted_keys : nullptr,
                  shape.value_size ? arrays.sorted_values : arrays.order};
    job.format = key_format::of(shape);
    job.payload_bytes = (uint32_t)plan.payload_bytes;
    job.order_bytes = (uint32_t)shape.order_bytes;
    job.order_from_zero = shape.order_from_zero;
    job.by_digit = plan.by_digit;
    job.count = (uint32_t)shape.count;
    job.row_length =
        shape.offset_bytes ? 0 : (uint32_t)(shape.row_length ? shape.row_length : shape.count);
    job.segment_count = (uint32_t)shape.segment_count;
    job.offset_bytes = (uint32_t)shape.offset_bytes;
    job.offsets = arrays.offsets;
    job.live_count = shape.has_live_count ? arrays.live_count : nullptr;
    job.sizes = plan.sizes;
    job.level_count = plan.level_count;
    job.row_tiles = (uint32_t)wki_divide_up(job.row_length, plan.sizes.tile_items);
    return job;
}

static void lay_out(const wki_sample_plan &plan, const wki_sort_shape &shape, sample_job &job,
                    wki_layout *scratch)
{
    size_t buffered = plan.level_count ? shape.count : 0;
    job.buffers[1] = {wki_layout_take(scratch, buffered, job.format.bytes),
                      job.payload_bytes ? wki_layout_take(scratch, buffered, job.payload_bytes)
                                        : nullptr};
    job.buffers[0] = job.output;
    if (!shape.writes_keys && plan.level_count > 1)
        job.buffers[0].keys = wki_layout_take(scratch, buffered, job.format.bytes);
    job.runs = take<uint32_t>(scratch, plan.runs);
    if (plan.by_digit || (plan.level_count == 0 && !shape.offset_bytes))
        return;
    size_t most_tiles = 0;
    job.lengths = take<list_lengths>(scratch, 1);
    for (uint32_t level = 0; level < plan.level_count; level++) {
        job.sources[level] = take<segment_source>(scratch, plan.levels[level].segments);
        job.layouts[level] = take<segment_layout>(scratch, plan.levels[level].segments);
        most_tiles = wki_max(most_tiles, plan.levels[level].tiles);
        job.tiles[level] = take<tile_task>(scratch, plan.levels[level].tiles);
    }
    job.cells = take<uint8_t>(scratch, most_tiles / TILES_FOR_CELLS * WKI_SAMPLE_CELLS);
    job.finish_tasks = take<finish_task>(scratch, plan.finish_tasks);
    job.short_tasks = take<finish_task>(scratch, plan.short_tasks);
    job.splitters = take<uint64_t>(scratch, plan.splitters);
}

template <typename Radix>
static cudaError_t launch(const wki_cuda_device *gpu, const wki_sample_plan &plan,
                          const sample_job &job)
{
    cudaError_t error = job.offset_bytes
                            ? cudaMemsetAsync(job.lengths, 0, sizeof *job.lengths, gpu->stream)
                            : cudaSuccess;
    if (error == cudaSuccess && job.segment_count)
        error =
            launch_chained(gpu, list_segments,
                           {wki_divide_up(job.segment_count, LIST_THREADS), LIST_THREADS, 0}, job);
    if (error == cudaSuccess)
        error = launch_levels<Radix>(gpu, plan, job);
    if (error == cudaSuccess)
        error = launch_finish<Radix>(gpu, plan, job);
    if (error == cudaSuccess && job.offset_bytes)
        error = launch_chained(gpu, copy_outside_segments<Radix>,
                               striding_grid(gpu, job.count, LIST_THREADS), job);
    return error;
}

template <typename Radix> static wki_sample_kernels describe_kernels(size_t payload_bytes)
{
    wki_sample_kernels built = {};
    auto add = [](wki_block_shapes &list, int capacity, size_t shared_bytes) {
        list.of[list.count++] = {(size_t)capacity, shared_bytes};
    };
    shapes_for<Radix>::sampler::each([&](auto shape) {
        add(built.sampler, shape.CAPACITY, sizeof(splitter_space<decltype(shape)>));
    });
    shapes_for<Radix>::partition::each([&](auto shape) {
        add(built.partition, shape.CAPACITY,
            partition_space<decltype(shape)>::bytes(payload_bytes));
    });
    shapes_for<Radix>::finish::each([&](auto shape) {
        add(built.finish, shape.CAPACITY, sizeof(finish_space<decltype(shape)>));
    });
    return built;
}

wki_sample_kernels wki_sample_kernels_for(size_t key_bytes, size_t payload_bytes)
{
    return key_bytes == 8 ? describe_kernels<uint64_t>(payload_bytes)
                          : describe_kernels<uint32_t>(payload_bytes);
}

size_t wki_sample_scratch_bytes(const wki_sample_plan *plan, const wki_sort_shape *shape)
{
    sample_job job = describe(*plan, *shape, {});
    wki_layout scratch = {};
    lay_out(*plan, *shape, job, &scratch);
    return scratch.bytes;
}

cudaError_t wki_sample_sort(const wki_sort_run *run, const wki_sample_plan *plan)
{
    sample_job job = describe(*plan, *run->shape, *run->arrays);
    job.fault = run->d_fault;
    job.offset_base = (uint32_t)run->offset_base;
    wki_layout scratch = {static_cast<char *>(run->d_scratch), 0};
    lay_out(*plan, *run->shape, job, &scratch);
    return job.format.bytes == 8 ? launch<uint64_t>(run->gpu, *plan, job)
                                 : launch<uint32_t>(run->gpu, *plan, job);
}
