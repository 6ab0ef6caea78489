/* Scans by segment on the GPU. The pieces are the tiles of scan.h, and a warp goes through one
 * group by group. Whole tiles are totalled; each segment turns its tiles' totals into prefixes, and
 * scans what is left of it; then the whole tiles are scanned. */
#include "primitives/cuda/scan_group.cuh"
#include "primitives/cuda/segment_work.cuh"

constexpr size_t SHARED_BYTES = size_t{SEGMENT_WARPS} * WKI_GROUP_BYTES;
template <wk_type TYPE> constexpr size_t TILE = WKI_SCAN_TILE_BYTES / sizeof(element<TYPE>);

/* Gives the total of up to a tile of elements, and may write their outputs. Every lane of the warp
 * must call this. */
template <wk_type TYPE>
WKI_DEVICE sum_of<TYPE> scan_tile(const wki_segment_scan &job, size_t first, size_t count,
                                  bool writes, sum_of<TYPE> tiles_before)
{
    using S = sum_of<TYPE>;
    wki_vectors tile = {TYPE,
                        count,
                        static_cast<const element<TYPE> *>(job.in) + first,
                        nullptr,
                        static_cast<element<TYPE> *>(job.out) + first,
                        nullptr,
                        0};
    group<TYPE> own = {&launch_shared<pack<TYPE>>() + warp_index() * GROUP_PACKS, 0, lane_index()};
    S groups_before = 0;
    for (; own.first < count; own.first += own.COUNT) {
        own.load(tile);
        S run_total = total_of_run(job.how, own);
        S runs_before = lanes_before(run_total, own.lane);
        if (writes) {
            scan_run(job.how, own, tiles_before, groups_before, runs_before);
            own.store(tile);
        }
        groups_before += __shfl_sync(ALL_LANES, runs_before + run_total, WARP_LANES - 1);
        __syncwarp();
    }
    return groups_before;
}

/* A segment of a few runs would leave most lanes idle, so here each takes one pack, in registers.
 * Every lane of the warp must call this. */
template <wk_type TYPE>
WKI_DEVICE void scan_by_packs(const wki_segment_scan &job, wki_extent extent)
{
    using S = sum_of<TYPE>;
    constexpr int COUNT = pack<TYPE>::COUNT;
    int lane = lane_index(), present = (int)extent.count - lane * COUNT;
    size_t first = extent.first + lane * COUNT;
    pack<TYPE> own = {};
    S terms[COUNT];
    WKI_UNROLL
    for (int i = 0; i < COUNT; i++)
        if (i < present)
            own.item[i] = static_cast<const element<TYPE> *>(job.in)[first + i];
    WKI_UNROLL
    for (int i = 0; i < COUNT; i++)
        terms[i] = term(job.how, own, i);

    S in_run = 0, through = 0; /* the run's sum before the pack, and with it */
#pragma unroll 1
    for (int k = 1; k <= RUN_PACKS; k++) {
        through = in_run;
        WKI_UNROLL
        for (int i = 0; i < COUNT; i++)
            through += terms[i];
        S before = __shfl_up_sync(ALL_LANES, through, 1);
        in_run = lane % RUN_PACKS == k ? before : in_run;
    }
    S runs_before = 0;
    for (int last = RUN_PACKS - 1; last < WARP_LANES - 1; last += RUN_PACKS) {
        S run_total = __shfl_sync(ALL_LANES, through, last);
        runs_before += last < lane ? run_total : 0;
    }
    WKI_UNROLL
    for (int i = 0; i < COUNT; i++) {
        S previous = in_run;
        in_run += terms[i];
        if (i < present)
            put_sum<TYPE>(job.out, first + i,
                          runs_before + (job.how.exclusive ? previous : in_run));
    }
}

template <wk_type TYPE>
static __global__ void __launch_bounds__(SEGMENT_THREADS)
    scan_whole_tiles(wki_segment_scan job, sum_of<TYPE> *slots, bool writes)
{
    size_t first = piece_in_slot(job.list, warp_in_grid(), TILE<TYPE>);
    if (first == SIZE_MAX)
        return;
    sum_of<TYPE> total =
        scan_tile<TYPE>(job, first, TILE<TYPE>, writes, writes ? slots[warp_in_grid()] : 0);
    if (!writes && lane_index() == 0)
        slots[warp_in_grid()] = total;
}

template <wk_type TYPE>
static __global__ void __launch_bounds__(SEGMENT_THREADS)
    scan_segment_ends(wki_segment_scan job, sum_of<TYPE> *slots)
{
    using S = sum_of<TYPE>;
    auto by_lane = [&](size_t, wki_extent extent) {
        S sum = 0;
        for (size_t i = extent.first; i < extent.first + extent.count; i++) {
            S previous = sum;
            if constexpr (IS_FLOAT<TYPE>)
                sum += wki_scan_term(TYPE, job.how.skip_nan, job.in, i);
            else
                sum += (S)wki_integer_at(TYPE, job.in, i);
            put_sum<TYPE>(job.out, i, job.how.exclusive ? previous : sum);
        }
    };
    auto by_warp = [&](size_t, wki_extent extent) {
        if (extent.count <= WARP_LANES * pack<TYPE>::COUNT)
            return scan_by_packs<TYPE>(job, extent);
        size_t whole = extent.count / TILE<TYPE>;
        S *own_slots = slots + wki_divide_up(extent.first, TILE<TYPE>);
        S before = 0;
        for (size_t first = 0; first < whole; first += WARP_LANES) {
            size_t tile = first + lane_index();
            S total = tile < whole ? own_slots[tile] : 0;
            S mine = 0;
            for (int lane = 0; lane < WARP_LANES; lane++) {
                mine = lane == lane_index() ? before : mine;
                before += __shfl_sync(ALL_LANES, total, lane);
            }
            if (tile < whole)
                own_slots[tile] = mine;
        }
        scan_tile<TYPE>(job, extent.first + whole * TILE<TYPE>, extent.count % TILE<TYPE>, true,
                        before);
    };
    for_each_segment(job.list, WKI_RUN_BYTES / sizeof(element<TYPE>), by_lane, by_warp);
}

template <wk_type TYPE>
static cudaError_t scan_typed(const wki_cuda_device *gpu, const wki_segment_scan &job,
                              wki_layout *scratch)
{
    size_t slots = slots_for(job.list, TILE<TYPE>);
    auto *d_slots = take<sum_of<TYPE>>(scratch, slots);
    if (wki_planning(scratch))
        return cudaSuccess;
    auto on_whole_tiles = [&](bool writes) {
        return slots ? launch_kernel(gpu, scan_whole_tiles<TYPE>,
                                     warp_for_each(slots, SHARED_BYTES), job, d_slots, writes)
                     : cudaSuccess;
    };
    launch_shape shape = grid_for_segments(gpu, job.list);
    shape.shared_bytes = SHARED_BYTES;
    cudaError_t error = on_whole_tiles(false);
    if (error == cudaSuccess)
        error = launch_kernel(gpu, scan_segment_ends<TYPE>, shape, job, d_slots);
    return error == cudaSuccess ? on_whole_tiles(true) : error;
}

wk_status wki_cuda_scan_segments(wk_context *ctx, const wki_segment_scan *job, wki_layout *scratch)
{
#define SCAN(TYPE) scan_typed<WKI_UNSIGNED(TYPE)>,
    static cudaError_t (*const scans[])(const wki_cuda_device *, const wki_segment_scan &,
                                        wki_layout *) = {WKI_EACH_TYPE(SCAN)};
    return wki_cuda_check(ctx, scans[job->type](wki_cuda_of(ctx), *job, scratch),
                          "scanning segments");
}
