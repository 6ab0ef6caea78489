/* Scans on the GPU in one pass, after Merrill and Garland, "Single-pass Parallel Prefix Scan with
 * Decoupled Look-back" (2016), and along the tree of scan.h.
 *
 * A block takes a tile, a warp a group and a thread a run. The tile waits in shared memory, which
 * holds more than registers do, while the block posts its total and looks back for the nearest tile
 * that has posted a full prefix. Floats are added from that prefix forwards, so the bits do not
 * depend on how far back it was. Blocks start in order, so a tile never waits for one that cannot
 * run. */
#include "backends/cuda/clear.cuh"
#include "primitives/cuda/pack.cuh"
#include "primitives/scan.h"

#include <cuda_pipeline_primitives.h>

constexpr int THREADS = WKI_TILE_GROUPS * WARP_LANES;
constexpr int RUN_PACKS = WKI_RUN_BYTES / PACK_BYTES;
constexpr int GROUP_PACKS = WKI_GROUP_BYTES / PACK_BYTES;
constexpr int LOOK_BACK_TILES = 4 * WARP_LANES;
static_assert(WKI_GROUP_RUNS == WARP_LANES, "a warp takes a group");

template <wk_type TYPE>
using sum_of = std::conditional_t<IS_FLOAT<TYPE>, double,
                                  std::conditional_t<TYPE == WK_U64, uint64_t, uint32_t>>;

template <typename S> static __device__ auto &as_sum(wk_number &number)
{
    if constexpr (std::is_floating_point_v<S>)
        return number.f64;
    else
        return number.u64;
}

/* ---- What tiles tell one another ---- */

enum posted : uint32_t { NOTHING, TILE_TOTAL, FULL_PREFIX };

/* Only 8 bytes are sure to be written at once, so each word has half of the sum and the state. A
 * post has a cache line to itself, since polling a line delays the writes to it. */
struct alignas(128) post {
    volatile uint64_t word[2];
};

/* At the start of the scratch memory, before the posts. All of it starts as zero. */
struct alignas(128) summary {
    unsigned long long first_wrap_inverted;
    wk_number total;
};

template <typename S> static __device__ void write_post(post *to, posted state, S sum)
{
    uint32_t halves[sizeof sum / 4];
    memcpy(halves, &sum, sizeof sum);
    for (size_t i = 0; i < WKI_COUNT_OF(halves); i++)
        to->word[i] = uint64_t{state} << 32 | halves[i];
}

template <typename S> static __device__ posted read_post(const post *from, S *sum)
{
    uint64_t first = from->word[0];
    uint64_t last = sizeof *sum == 8 ? from->word[1] : first;
    uint32_t halves[] = {static_cast<uint32_t>(first), static_cast<uint32_t>(last)};
    memcpy(sum, halves, sizeof *sum);
    return first >> 32 == last >> 32 ? static_cast<posted>(first >> 32) : NOTHING;
}

/* The sum of the carry and all earlier tiles. Every lane of one warp must call this. */
template <typename S> static __device__ S look_back(const post *posts, S carry)
{
    __shared__ S found[LOOK_BACK_TILES]; /* the nearest tile first */
    int lane = lane_index();
    int count = 0;
    for (unsigned prefixes = 0; prefixes == 0;) {
        int tile = static_cast<int>(blockIdx.x) - 1 - count - lane;
        S sum = carry;
        posted state = tile < 0 ? FULL_PREFIX : read_post(&posts[tile], &sum);
        prefixes = __ballot_sync(ALL_LANES, state == FULL_PREFIX);
        unsigned silent = __ballot_sync(ALL_LANES, state == NOTHING);
        unsigned needed = prefixes ^ (prefixes - 1); /* up to the nearest prefix, or all */
        if ((silent & needed) || (!prefixes && count + WARP_LANES == LOOK_BACK_TILES)) {
            prefixes = 0;
            continue;
        }
        found[count + lane] = sum;
        count += prefixes ? __ffs(static_cast<int>(prefixes)) : WARP_LANES;
    }
    __syncwarp();
    S total = 0;
    if constexpr (std::is_floating_point_v<S>) {
        for (int i = count - 1; i >= 0; i--)
            total += found[i];
    } else {
        for (int i = lane; i < count; i += WARP_LANES)
            total += found[i];
        if constexpr (sizeof(S) == 4)
            total = warp_sum(total);
        else
            total = __shfl_sync(ALL_LANES, warp_inclusive_sum(total), WARP_LANES - 1);
    }
    return total;
}

/* ---- A warp's group ---- */

/* Where a group's pack is kept. The twist spares bank conflicts both when lanes take neighbouring
 * packs and when each goes through its own run. */
static __device__ int place_of(int pack_index)
{
    return pack_index ^ (pack_index / RUN_PACKS % RUN_PACKS);
}

template <wk_type TYPE> struct group {
    static constexpr int PACK_COUNT = pack<TYPE>::COUNT;
    static constexpr int COUNT = GROUP_PACKS * PACK_COUNT;
    pack<TYPE> *held;
    size_t first;
    int lane;

    __device__ bool goes_in_packs(const wki_vectors &chunk) const
    {
        return first + COUNT <= chunk.count && packs_are_aligned(chunk);
    }

    __device__ element<TYPE> &item(int i) const
    {
        return held[place_of(i / PACK_COUNT)].item[i % PACK_COUNT];
    }

    __device__ pack<TYPE> *run_pack(int k) const
    {
        return &held[place_of(lane * RUN_PACKS + k)];
    }

    __device__ void load(const wki_vectors &chunk) const
    {
        const auto *in = static_cast<const element<TYPE> *>(chunk.x);
        if (goes_in_packs(chunk)) {
#pragma unroll
            for (int k = 0; k < RUN_PACKS; k++) {
                int i = k * WARP_LANES + lane;
                __pipeline_memcpy_async(&held[place_of(i)], in + first + i * PACK_COUNT,
                                        PACK_BYTES);
            }
            __pipeline_commit();
            __pipeline_wait_prior(0);
        } else {
#pragma unroll 8
            for (int i = lane; i < COUNT; i += WARP_LANES)
                item(i) = first + i < chunk.count ? in[first + i] : 0;
        }
        __syncwarp();
    }

    __device__ void store(const wki_vectors &chunk) const
    {
        __syncwarp();
        if (goes_in_packs(chunk)) {
#pragma unroll
            for (int k = 0; k < RUN_PACKS; k++) {
                int i = k * WARP_LANES + lane;
                store_pack(chunk.out, first + i * PACK_COUNT,
                           load_pack<TYPE>(&held[place_of(i)], 0));
            }
        } else {
            for (int i = lane; i < COUNT && first + i < chunk.count; i += WARP_LANES)
                static_cast<element<TYPE> *>(chunk.out)[first + i] = item(i);
        }
    }
};

template <wk_type TYPE>
static __device__ sum_of<TYPE> term(const wki_scan_job &job, const pack<TYPE> &terms, int i)
{
    if constexpr (IS_FLOAT<TYPE>)
        return wki_scan_term(TYPE, job.skip_nan, terms.item, i);
    else
        return terms.item[i];
}

/* The sum over the lanes before this one. Every lane of the warp must call this. */
template <typename S> static __device__ S lanes_before(S own, int lane)
{
    if constexpr (std::is_floating_point_v<S>) {
        S sum = 0;
        for (int other = 0; other < WARP_LANES - 1; other++) {
            S theirs = __shfl_sync(ALL_LANES, own, other);
            sum += other < lane ? theirs : 0;
        }
        return sum;
    } else {
        return warp_inclusive_sum(own) - own;
    }
}

template <wk_type TYPE>
static __device__ void find_wrap(const wki_scan_job &job, const group<TYPE> &own, uint64_t before,
                                 summary *result)
{
    constexpr int RUN_COUNT = RUN_PACKS * pack<TYPE>::COUNT;
#pragma unroll 1
    for (int i = own.lane * RUN_COUNT; i < (own.lane + 1) * RUN_COUNT; i++) {
        if (wki_sum_wraps(TYPE, job.sign_bit, before, own.item(i))) {
            atomicMax(&result->first_wrap_inverted, ~(own.first + i));
            return;
        }
        before += own.item(i);
    }
}

/* Replaces the thread's run by its outputs. */
template <wk_type TYPE, typename S>
static __device__ void scan_run(const wki_scan_job &job, const group<TYPE> &own, S tiles_before,
                                S groups_before, S runs_before)
{
    S in_run = 0;
    S previous = tiles_before + (groups_before + runs_before);
#pragma unroll 4
    for (int k = 0; k < RUN_PACKS; k++) {
        pack<TYPE> terms = load_pack<TYPE>(own.run_pack(k), 0);
#pragma unroll
        for (int i = 0; i < pack<TYPE>::COUNT; i++) {
            in_run += term(job, terms, i);
            S sum = tiles_before + (groups_before + (runs_before + in_run));
            if constexpr (IS_FLOAT<TYPE>)
                wki_put_real(TYPE, terms.item, i, job.exclusive ? previous : sum);
            else
                wki_put_integer(TYPE, terms.item, i, job.exclusive ? previous : sum);
            previous = sum;
        }
        store_pack(own.run_pack(k), 0, terms);
    }
}

template <wk_type TYPE>
static __global__ void __launch_bounds__(THREADS)
    scan_tiles(wki_vectors chunk, wki_scan_job job, summary *result, post *posts)
{
    using S = sum_of<TYPE>;
    __shared__ S group_totals[WKI_TILE_GROUPS];
    __shared__ S shared_tiles_before;
    int warp = warp_index();
    int lane = lane_index();
    group<TYPE> own = {&launch_shared<pack<TYPE>>() + warp * GROUP_PACKS,
                       (size_t{blockIdx.x} * WKI_TILE_GROUPS + warp) * group<TYPE>::COUNT, lane};
    own.load(chunk);

    S run_total = 0;
#pragma unroll
    for (int k = 0; k < RUN_PACKS; k++) {
        pack<TYPE> terms = load_pack<TYPE>(own.run_pack(k), 0);
#pragma unroll
        for (int i = 0; i < pack<TYPE>::COUNT; i++)
            run_total += term(job, terms, i);
    }
    S runs_before = lanes_before(run_total, lane);
    if (lane == WARP_LANES - 1)
        group_totals[warp] = runs_before + run_total;
    await_earlier_work();
    __syncthreads();

    S groups_before = 0;
    S tile_total = 0;
#pragma unroll
    for (int other = 0; other < WKI_TILE_GROUPS; other++) {
        groups_before = other == warp ? tile_total : groups_before;
        tile_total += group_totals[other];
    }
    if (warp == 0) {
        if (lane == 0)
            write_post(&posts[blockIdx.x], TILE_TOTAL, tile_total);
        S before = look_back(posts, static_cast<S>(as_sum<S>(job.carry)));
        if (lane == 0) {
            S prefix = before + tile_total;
            write_post(&posts[blockIdx.x], FULL_PREFIX, prefix);
            shared_tiles_before = before;
            if (blockIdx.x == gridDim.x - 1)
                as_sum<S>(result->total) = prefix;
        }
    }
    __syncthreads();

    S tiles_before = shared_tiles_before;
    if constexpr (!IS_FLOAT<TYPE>)
        if (job.no_wrap)
            find_wrap(job, own, tiles_before + groups_before + runs_before, result);
    scan_run(job, own, tiles_before, groups_before, runs_before);
    own.store(chunk);
}

/* ---- Launching ---- */

static size_t tiles_in(wk_type type, size_t count)
{
    return wki_divide_up(count * wki_type_bytes(type), WKI_SCAN_TILE_BYTES);
}

size_t wki_cuda_scan_scratch_bytes(const wk_context *, wki_vectors chunk)
{
    return sizeof(summary) + tiles_in(chunk.type, chunk.count) * sizeof(post);
}

wk_status wki_cuda_scan(wk_context *ctx, wki_vectors chunk, size_t first, void *scratch, void *job)
{
#define KERNEL(TYPE) scan_tiles<WKI_UNSIGNED(TYPE)>,
    static void (*const kernels[])(wki_vectors, wki_scan_job, summary *,
                                   post *) = {WKI_EACH_TYPE(KERNEL)};
    auto *scan = static_cast<wki_scan_job *>(job);
    auto *d_result = static_cast<summary *>(scratch);
    launch_shape shape = {tiles_in(chunk.type, chunk.count), THREADS, WKI_SCAN_TILE_BYTES};
    cudaError_t error =
        launch_clearing(wki_cuda_of(ctx), scratch, wki_cuda_scan_scratch_bytes(ctx, chunk));
    if (error == cudaSuccess)
        error = launch_chained(wki_cuda_of(ctx), kernels[chunk.type], shape, chunk, *scan, d_result,
                               reinterpret_cast<post *>(d_result + 1));
    wk_status st = wki_cuda_check(ctx, error, "scanning an array");
    if (st != WK_OK || (!scan->no_wrap && first + chunk.count == scan->count))
        return st;

    summary result = {};
    st = wki_gpu_copy(ctx, &result, WK_HOST, d_result, WK_DEVICE, sizeof result);
    scan->carry = result.total;
    if (result.first_wrap_inverted)
        scan->first_wrap = wki_min(scan->first_wrap, first + ~result.first_wrap_inverted);
    return st;
}
