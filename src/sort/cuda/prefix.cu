/* An argsort of 8-byte keys as a sort of 8-byte words, which moves half the bytes that whole keys
 * with their positions would.
 *
 * A word is a prefix that never falls as the key rises, then the key's position. Few different keys
 * share a prefix, and the runs of those that do are put right afterwards from the keys themselves.
 * If such runs prove many or long, the job is turned down; the keys have only been read. */
#include "sort/cuda/codes.cuh"
#include "sort/cuda/lsd/forecast.cuh"
#include "sort/cuda/methods.h"
#include "sort/cuda/msd/line.cuh"
#include "sort/cuda/pass.cuh"

/* A warp ranks a run by comparing all its pairs. */
constexpr uint32_t LONGEST_RUN = 1024;
constexpr int MEND_THREADS = 256;

/* So many sweeps from the bottom up take less time than this method at its best (H200). */
constexpr uint32_t MOST_SWEPT_BYTES = 3;

/* Half of the prefix's range goes to the surveyed line, and half to all codes alike, for the keys
 * that the line misses. */
struct prefix_map {
    squeezed_line<uint64_t> line;
    uint32_t line_drop, code_drop;     /* low bits left out */
    uint64_t exact_above, exact_below; /* a prefix between these stands for a single code */

    __device__ uint64_t operator()(uint64_t code) const
    {
        return (line.distance(code) >> line_drop) + (code >> code_drop);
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
    bool may_sweep;
    const uint64_t *keys;
    uint64_t *words;
    int64_t *positions;
    uint32_t *inversions; /* places whose key is below that of the place before */
    prefix_state *state;
    volatile int *turned_down;

    __device__ uint32_t position_of(uint64_t word) const
    {
        return (uint32_t)(word & ((1ULL << position_bits) - 1));
    }

    __device__ uint64_t code_of(uint64_t word) const
    {
        return tie_code(order, keys[position_of(word)]);
    }

    __device__ bool same_prefix(uint64_t a, uint64_t b) const
    {
        return (a ^ b) >> position_bits == 0;
    }
};

static __global__ void __launch_bounds__(SURVEY_THREADS) choose_prefixes(prefix_job job)
{
    __shared__ extent<uint64_t> of_warps[3][WARP_LANES];
    __shared__ unsigned long long least_in_slot[4 * SURVEY_THREADS];
    for (uint32_t slot = threadIdx.x; slot < WKI_COUNT_OF(least_in_slot); slot += SURVEY_THREADS)
        least_in_slot[slot] = UINT64_MAX;
    await_earlier_work();
    uint64_t code =
        tie_code(job.order, job.keys[sample_place(job.count, threadIdx.x, SURVEY_THREADS)]);
    auto all = block_extent<SURVEY_THREADS, uint64_t>({code, code}, of_warps[0]);

    prefix_map map = {line_of_samples<uint64_t>(job.order, code, all, of_warps), 0, 0, 0, 0};
    map.code_drop = job.position_bits + 1;
    map.line_drop = map.code_drop - min(map.code_drop, map.line.shift);
    if (map.line_drop == 0 && map.line.gap == 0) {
        map.exact_above = map(map.line.least);
        map.exact_below = map(map.line.most);
    }

    /* Two different keys with one prefix among so few samples stand for long mixed runs. */
    auto &least = least_in_slot[wki_random(map(code)) % WKI_COUNT_OF(least_in_slot)];
    atomicMin(&least, code);
    __syncthreads();
    bool collided = __syncthreads_or(least != code && map(least) == map(code)) != 0;
    bool for_sweeps = job.may_sweep && forecast_sweeps(code, all.least).is_few(MOST_SWEPT_BYTES);
    if (threadIdx.x == 0) {
        *job.state = {map, 0, false};
        *job.turned_down = collided || for_sweeps;
    }
}

static __global__ void make_words(prefix_job job)
{
    await_earlier_work();
    prefix_map map = job.state->map;
    each_item(
        job.count, [&](size_t i) { return job.keys[i]; },
        [&](size_t i, uint64_t key) {
            job.words[i] = map(tie_code(job.order, key)) << job.position_bits | i;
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
            return ulonglong2{job.words[i ? i - 1 : 0], job.words[i]};
        },
        [&](size_t i, ulonglong2 pair) {
            job.positions[i] = job.position_of(pair.y);
            uint64_t prefix = pair.y >> job.position_bits;
            if (!job.same_prefix(pair.x, pair.y) ||
                (prefix > exact_above && prefix < exact_below) ||
                job.code_of(pair.x) <= job.code_of(pair.y))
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
                      job.same_prefix(job.words[place], job.words[place + direction * (int)steps]);
        unsigned lanes = __ballot_sync(ALL_LANES, inside);
        if (lanes != ALL_LANES || passed >= LONGEST_RUN)
            return passed + count_bits(lanes);
    }
}

/* Every lane must call this. The run is in order of position, which settles ties. */
WKI_DEVICE void rank_run(const prefix_job &job, uint32_t first, uint32_t length)
{
    const uint64_t *run = job.words + first;
    for (uint32_t chunk = 0; chunk < length; chunk += WARP_LANES) {
        uint32_t mine = min(chunk + lane_index(), length - 1);
        uint64_t code = job.code_of(run[mine]);
        uint32_t rank = 0;
        for (uint32_t others = 0; others < length; others += WARP_LANES) {
            uint64_t codes = job.code_of(run[min(others + lane_index(), length - 1)]);
            for (uint32_t i = others; i < min(others + WARP_LANES, length); i++) {
                uint64_t other = word_of_lane(codes, (int)(i - others));
                rank += other < code || (other == code && i < mine);
            }
        }
        if (chunk + lane_index() < length)
            job.positions[first + rank] = job.position_of(run[mine]);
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
            earlier = job.code_of(job.words[at]) < job.code_of(job.words[at - 1]);
        if (!__any_sync(ALL_LANES, earlier))
            rank_run(job, first, length);
    }
}

static __global__ void report_mending(prefix_job job)
{
    await_earlier_work();
    if (threadIdx.x == 0)
        *job.turned_down = job.state->run_too_long || job.state->inversions > job.most_inversions;
}

/* Launches the kernel and waits for its answer. */
static cudaError_t ask(wki_cuda_run *run, void (*kernel)(prefix_job), int threads, prefix_job job)
{
    cudaError_t error = launch_chained(run->gpu, kernel, {1, threads, 0}, job);
    if (error == cudaSuccess)
        error = cudaStreamSynchronize(run->gpu->stream);
    run->done = error == cudaSuccess && !*job.turned_down;
    return error;
}

cudaError_t wki_argsort_by_prefix(wki_cuda_run *run, const wki_sort_job *job, wki_layout *layout)
{
    const wki_cuda_device *gpu = run->gpu;
    if (job->count > UINT32_MAX || (job->no_wait && !run->sizing))
        return cudaSuccess;
    prefix_job prefixed = {};
    prefixed.order = wki_order_for(job->type, job->descending);
    prefixed.count = (uint32_t)job->count;
    prefixed.position_bits = 64 - __builtin_clzll(job->count);
    prefixed.most_inversions = prefixed.count / 32;
    prefixed.may_sweep = wki_can_sweep(gpu, job) && !gpu->eager;
    prefixed.keys = static_cast<const uint64_t *>(job->keys);
    prefixed.positions = static_cast<int64_t *>(job->values);
    prefixed.words = take<uint64_t>(layout, job->count);
    prefixed.state = take<prefix_state>(layout, 1);
    prefixed.inversions = take<uint32_t>(layout, prefixed.most_inversions);
    prefixed.turned_down = static_cast<int *>(gpu->mailbox);

    wki_sort_job words = wki_job_of(WKI_SORT_KEYS, WK_U64, prefixed.words, nullptr, 0, job->count);
    wki_cuda_run inner = *run;
    if (run->sizing)
        return wki_sort_by_any_method(&inner, &words, layout);
    cudaError_t error = ask(run, choose_prefixes, SURVEY_THREADS, prefixed);
    if (!run->done)
        return error;
    error = launch_chained(gpu, make_words, pass_over(job->count), prefixed);
    if (error == cudaSuccess)
        error = wki_sort_by_any_method(&inner, &words, layout);
    if (error == cudaSuccess)
        error = launch_chained(gpu, read_positions, pass_over(job->count), prefixed);
    if (error == cudaSuccess)
        error = launch_chained(gpu, mend_runs, striding_grid(gpu, job->count / 8, MEND_THREADS),
                               prefixed);
    run->method = "radix on prefixes";
    return error == cudaSuccess ? ask(run, report_mending, WARP_LANES, prefixed) : error;
}
