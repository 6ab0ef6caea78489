/* Scans on the GPU in one pass with look-back. A block takes a tile of scan.h, and a warp a group.
 */
#include "backends/cuda/clear.cuh"
#include "backends/cuda/look_back.cuh"
#include "primitives/cuda/scan_group.cuh"

constexpr int THREADS = WKI_TILE_GROUPS * WARP_LANES;

template <typename S> static __device__ auto &as_sum(wk_number &number)
{
    if constexpr (std::is_floating_point_v<S>)
        return number.f64;
    else
        return number.u64;
}

/* At the start of the scratch memory, before the posts. All of it starts as zero. */
struct alignas(128) summary {
    unsigned long long first_wrap_inverted;
    wk_number total;
};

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

template <wk_type TYPE>
static __global__ void __launch_bounds__(THREADS)
    scan_tiles(wki_vectors chunk, wki_scan_job job, summary *result, tile_post *posts)
{
    using S = sum_of<TYPE>;
    /* Unaligned, its vector loads would take in a neighbour, which racecheck reports. */
    __shared__ __align__(16) S group_totals[WKI_TILE_GROUPS];
    int warp = warp_index();
    int lane = lane_index();
    group<TYPE> own = {&launch_shared<pack<TYPE>>() + warp * GROUP_PACKS,
                       (size_t{blockIdx.x} * WKI_TILE_GROUPS + warp) * group<TYPE>::COUNT, lane};
    own.load(chunk);

    S run_total = total_of_run(job, own);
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
    S tiles_before =
        sum_of_earlier_tiles(posts, blockIdx.x, tile_total, static_cast<S>(as_sum<S>(job.carry)));
    if (threadIdx.x == 0 && blockIdx.x == gridDim.x - 1)
        as_sum<S>(result->total) = tiles_before + tile_total;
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
    return sizeof(summary) + tiles_in(chunk.type, chunk.count) * sizeof(tile_post);
}

wk_status wki_cuda_scan(wk_context *ctx, wki_vectors chunk, size_t first, void *scratch, void *job)
{
#define KERNEL(TYPE) scan_tiles<WKI_UNSIGNED(TYPE)>,
    static void (*const kernels[])(wki_vectors, wki_scan_job, summary *,
                                   tile_post *) = {WKI_EACH_TYPE(KERNEL)};
    auto *scan = static_cast<wki_scan_job *>(job);
    auto *d_result = static_cast<summary *>(scratch);
    launch_shape shape = {tiles_in(chunk.type, chunk.count), THREADS, WKI_SCAN_TILE_BYTES};
    const wki_cuda_device *gpu = wki_cuda_of(ctx);
    auto *d_posts = reinterpret_cast<tile_post *>(d_result + 1);
    cudaError_t error = launch_after_clearing(
        gpu, scratch,
        shape.blocks > 1 || scan->no_wrap ? wki_cuda_scan_scratch_bytes(ctx, chunk) : 0,
        kernels[chunk.type], shape, chunk, *scan, d_result, d_posts);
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
