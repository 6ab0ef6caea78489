/* An argsort of 8-byte keys as a sort of 8-byte tags, which moves half the bytes that whole keys
 * with their positions would.
 *
 * A tag is a prefix that never falls as the key rises, then the key's position. Few different keys
 * share a prefix, and the runs of those that do are put right afterwards from the keys themselves.
 * If such runs prove many or long, it declines the sort; the keys have only been read. */
#include "sort/cuda/methods.h"
#include "sort/cuda/msd/line.cuh"
#include "sort/cuda/pass.cuh"
#include "sort/cuda/radix_keys.cuh"

/* A warp ranks a run by comparing all its pairs. */
constexpr uint32_t LONGEST_RUN = 1024;
constexpr int MEND_THREADS = 256;

/* Half of the prefix's range goes to the sampled line, and half to all radix keys alike, for the
 * keys that the line misses. */
struct prefix_map {
    squeezed_line<uint64_t> line;
    uint32_t line_drop, key_drop;      /* low bits left out */
    uint64_t exact_above, exact_below; /* a prefix between these stands for a single radix key */

    __device__ uint64_t operator()(uint64_t radix_key) const
    {
        return (line.distance(radix_key) >> line_drop) + (radix_key >> key_drop);
    }
};

struct prefix_state {
    prefix_map map;
    uint32_t inversions;
    bool run_too_long;
};

struct prefix_job {
    wki_order order;
    uint32_t count, position_bits, most_inversions;
    const uint64_t *keys;
    uint64_t *tags;
    void *positions;
    bool wide_order;
    uint32_t *inversions; /* places whose key is below that of the place before */
    prefix_state *state;
    volatile int *declined;

    __device__ uint32_t position_of(uint64_t tag) const
    {
        return (uint32_t)(tag & ((1ULL << position_bits) - 1));
    }

    __device__ void write_position(size_t at, uint64_t tag) const
    {
        if (wide_order)
            static_cast<uint64_t *>(positions)[at] = position_of(tag);
        else
            static_cast<uint32_t *>(positions)[at] = position_of(tag);
    }

    __device__ uint64_t radix_key_of(uint64_t tag) const
    {
        return stable_radix_key(order, keys[position_of(tag)]);
    }

    __device__ bool same_prefix(uint64_t a, uint64_t b) const
    {
        return (a ^ b) >> position_bits == 0;
    }
};

static __global__ void __launch_bounds__(SAMPLING_THREADS) choose_prefixes(prefix_job job)
{
    __shared__ extent<uint64_t> of_warps[3][WARP_LANES];
    __shared__ unsigned long long least_in_slot[4 * SAMPLING_THREADS];
    for (uint32_t slot = threadIdx.x; slot < WKI_COUNT_OF(least_in_slot); slot += SAMPLING_THREADS)
        least_in_slot[slot] = UINT64_MAX;
    await_earlier_work();
    uint64_t radix_key = stable_radix_key(
        job.order, job.keys[sample_place(job.count, threadIdx.x, SAMPLING_THREADS)]);
    auto all = block_extent<SAMPLING_THREADS, uint64_t>({radix_key, radix_key}, of_warps[0]);

    prefix_map map = {line_of_samples<uint64_t>(job.order, radix_key, all, of_warps), 0, 0, 0, 0};
    map.key_drop = job.position_bits + 1;
    map.line_drop = map.key_drop - min(map.key_drop, map.line.shift);
    if (map.line_drop == 0 && map.line.gap == 0) {
        map.exact_above = map(map.line.least);
        map.exact_below = map(map.line.most);
    }

    /* Two different keys with one prefix among so few samples stand for long mixed runs. */
    auto &least = least_in_slot[wki_random(map(radix_key)) % WKI_COUNT_OF(least_in_slot)];
    atomicMin(&least, radix_key);
    __syncthreads();
    bool collided = __syncthreads_or(least != radix_key && map(least) == map(radix_key)) != 0;
    if (threadIdx.x == 0) {
        *job.state = {map, 0, false};
        *job.declined = collided;
    }
}

static __global__ void make_tags(prefix_job job)
{
    await_earlier_work();
    prefix_map map = job.state->map;
    each_item(
        job.count, [&](size_t i) { return job.keys[i]; },
        [&](size_t i, uint64_t key) {
            job.tags[i] = map(stable_radix_key(job.order, key)) << job.position_bits | i;
        });
}

static __global__ void read_positions(prefix_job job)
{
    await_earlier_work();
    prefix_state &state = *job.state;
    uint64_t exact_above = state.map.exact_above;
    uint64_t exact_below = state.map.exact_below;
    each_item(
        job.count,
        [&](size_t i) {
            return ulonglong2{job.tags[i ? i - 1 : 0], job.tags[i]};
        },
        [&](size_t i, ulonglong2 pair) {
            job.write_position(i, pair.y);
            uint64_t prefix = pair.y >> job.position_bits;
            if (!job.same_prefix(pair.x, pair.y) ||
                (prefix > exact_above && prefix < exact_below) ||
                job.radix_key_of(pair.x) <= job.radix_key_of(pair.y))
                return;
            uint32_t index = atomicAdd(&state.inversions, 1U);
            if (index < job.most_inversions)
                job.inversions[index] = (uint32_t)i;
        });
}

/* How many places next to this one, going down (-1) or up (1), share its prefix; it stops counting
 * past LONGEST_RUN. Every lane must call this. */
WKI_DEVICE uint32_t run_beside(const prefix_job &job, uint32_t place, int direction)
{
    uint32_t room = direction < 0 ? place : job.count - 1 - place;
    for (uint32_t passed = 0;; passed += WARP_LANES) {
        uint32_t steps = passed + lane_index() + 1;
        bool inside = steps <= room &&
                      job.same_prefix(job.tags[place], job.tags[place + direction * (int)steps]);
        unsigned lanes = __ballot_sync(ALL_LANES, inside);
        if (lanes != ALL_LANES || passed >= LONGEST_RUN)
            return passed + count_bits(lanes);
    }
}

/* Every lane must call this. The run is in order of position, which settles ties. */
WKI_DEVICE void rank_run(const prefix_job &job, uint32_t first, uint32_t length)
{
    const uint64_t *run = job.tags + first;
    for (uint32_t chunk = 0; chunk < length; chunk += WARP_LANES) {
        uint32_t mine = min(chunk + lane_index(), length - 1);
        uint64_t radix_key = job.radix_key_of(run[mine]);
        uint32_t rank = 0;
        for (uint32_t others = 0; others < length; others += WARP_LANES) {
            uint64_t radix_keys = job.radix_key_of(run[min(others + lane_index(), length - 1)]);
            for (uint32_t i = others; i < min(others + WARP_LANES, length); i++) {
                uint64_t other = key_of_lane(radix_keys, (int)(i - others));
                rank += other < radix_key || (other == radix_key && i < mine);
            }
        }
        if (chunk + lane_index() < length)
            job.write_position(first + rank, run[mine]);
    }
}

/* A warp for each inversion; that of a run's first one ranks the run. */
static __global__ void __launch_bounds__(MEND_THREADS) mend_runs(prefix_job job)
{
    await_earlier_work();
    uint32_t inversions = job.state->inversions;
    if (inversions > job.most_inversions)
        return;
    constexpr uint32_t WARPS = MEND_THREADS / WARP_LANES;
    for (uint32_t index = blockIdx.x * WARPS + warp_index(); index < inversions;
         index += gridDim.x * WARPS) {
        uint32_t place = job.inversions[index];
        uint32_t first = place - run_beside(job, place, -1);
        uint32_t length = place - first + 1 + run_beside(job, place, 1);
        if (length > LONGEST_RUN) {
            job.state->run_too_long = true;
            return;
        }
        bool earlier = false;
        for (uint32_t at = first + 1 + lane_index(); at < place && !earlier; at += WARP_LANES)
            earlier = job.radix_key_of(job.tags[at]) < job.radix_key_of(job.tags[at - 1]);
        if (!__any_sync(ALL_LANES, earlier))
            rank_run(job, first, length);
    }
}

static __global__ void report_mending(prefix_job job)
{
    await_earlier_work();
    if (threadIdx.x == 0)
        *job.declined = job.state->run_too_long || job.state->inversions > job.most_inversions;
}

/* Launches the kernel and waits for its answer. */
static cudaError_t ask(const wki_cuda_device *gpu, void (*kernel)(prefix_job), int threads,
                       const prefix_job &job, wki_sort_verdict *verdict)
{
    cudaError_t error = launch_chained(gpu, kernel, {1, threads, 0}, job);
    if (error == cudaSuccess)
        error = cudaStreamSynchronize(gpu->stream);
    *verdict = *job.declined ? WKI_DECLINED : WKI_MOVING;
    return error;
}

static wki_sort_shape shape_of_tags(const wki_sort_shape &shape)
{
    wki_sort_shape tags = {};
    tags.type = WK_U64;
    tags.count = shape.count;
    tags.writes_keys = true;
    return tags;
}

static prefix_job lay_out(const wki_sort_shape &shape, wki_layout *layout)
{
    prefix_job job = {};
    job.order = wki_order_for(shape.type, shape.descending);
    job.count = (uint32_t)shape.count;
    job.position_bits = 64 - __builtin_clzll(shape.count);
    job.most_inversions = job.count / 32;
    job.wide_order = shape.order_bytes == 8;
    job.tags = take<uint64_t>(layout, shape.count);
    job.state = take<prefix_state>(layout, 1);
    job.inversions = take<uint32_t>(layout, job.most_inversions);
    return job;
}

size_t wki_prefix_scratch_bytes(const wki_cuda_device *gpu, const wki_sort_shape *shape)
{
    wki_layout layout = {};
    lay_out(*shape, &layout);
    wki_sort_shape tags = shape_of_tags(*shape);
    wki_layout_take(&layout, wki_choose_sort_plan(gpu, &tags).scratch_bytes, 1);
    return layout.bytes;
}

cudaError_t wki_argsort_by_prefix(const wki_sort_run *run, wki_sort_verdict *verdict)
{
    const wki_cuda_device *gpu = run->gpu;
    wki_layout layout = {static_cast<char *>(run->d_scratch), 0};
    prefix_job job = lay_out(*run->shape, &layout);
    job.keys = static_cast<const uint64_t *>(run->arrays->keys);
    job.positions = run->arrays->order;
    job.declined = static_cast<int *>(gpu->mailbox);
    cudaError_t error = ask(gpu, choose_prefixes, SAMPLING_THREADS, job, verdict);
    if (error != cudaSuccess || *verdict == WKI_DECLINED)
        return error;

    wki_sort_shape tags = shape_of_tags(*run->shape);
    wki_sort_arrays arrays = {job.tags, nullptr, nullptr, job.tags, nullptr, nullptr, nullptr};
    wki_sort_run inner = {gpu, &tags, &arrays, wki_layout_take(&layout, 0, 1), nullptr, 0};
    wki_sort_plan plan = wki_choose_sort_plan(gpu, &tags);
    const char *name = nullptr;
    error = launch_chained(gpu, make_tags, pass_over(job.count), job);
    if (error == cudaSuccess)
        error = wki_run_sort_plan(&inner, &plan, &name);
    if (error == cudaSuccess)
        error = launch_chained(gpu, read_positions, pass_over(job.count), job);
    if (error == cudaSuccess)
        error = launch_chained(gpu, mend_runs, striding_grid(gpu, job.count / 8 + 1, MEND_THREADS),
                               job);
    return error == cudaSuccess ? ask(gpu, report_mending, WARP_LANES, job, verdict) : error;
}
