/* Between two rounds: the runs of each bin that was too large for a block are moved together into
 * a new segment, and its exact range is found on the way. */
#ifndef WKI_MSD_DEFER_CUH
#define WKI_MSD_DEFER_CUH

#include "sort/cuda/msd/codec.cuh"
#include "sort/cuda/msd/segment.cuh"

constexpr int DEFER_THREADS = 256;
constexpr int DEFER_WARPS = DEFER_THREADS / WARP_LANES;

/* A warp moves this many keys at a time, 32 bytes a lane. */
template <typename Radix> constexpr int DEFER_ITEMS = 32 / sizeof(Radix);
template <typename Radix> constexpr uint32_t DEFER_CHUNK = WARP_LANES *DEFER_ITEMS<Radix>;

struct deferred_run {
    uint32_t from, to, length;
};

/* Moves the run's chunks from the given one on, leaving others between them to the other warps.
 * Every lane must call this, and gets the extent of what was moved. */
template <typename Codec, typename Radix>
WKI_DEVICE extent<Radix> move_chunks(const wki_msd &msd, const Radix *tile, deferred_run run,
                                     uint32_t chunk)
{
    auto range = extent<Radix>::empty();
    for (uint32_t at = chunk * DEFER_CHUNK<Radix> + lane_index(); at < run.length;
         at += DEFER_WARPS * DEFER_CHUNK<Radix>) {
        const Radix *from = tile + run.from + at;
        size_t to = (size_t)run.to + at;
        int left = (int)(run.length - at);
        Radix radix_keys[DEFER_ITEMS<Radix>];
        WKI_UNROLL
        for (int j = 0; j < DEFER_ITEMS<Radix>; j++)
            if (j * WARP_LANES < left)
                radix_keys[j] = load_cached(from + j * WARP_LANES);
        WKI_UNROLL
        for (int j = 0; j < DEFER_ITEMS<Radix>; j++) {
            if (j * WARP_LANES < left) {
                range.include(radix_keys[j]);
                Codec::defer(msd, to + j * WARP_LANES, radix_keys[j]);
            }
        }
    }
    return warp_extent(range);
}

template <typename Radix>
WKI_DEVICE void widen_bounds(wki_msd_segment &segment, extent<Radix> range)
{
    auto lower = [](uint64_t &bound, uint64_t value) {
        if (value < __ldcg(&bound))
            atomicMin(reinterpret_cast<unsigned long long *>(&bound), value);
    };
    auto raise = [](uint64_t &bound, uint64_t value) {
        if (value > __ldcg(&bound))
            atomicMax(reinterpret_cast<unsigned long long *>(&bound), value);
    };
    lower(segment.least.low, widen(range.least).low);
    raise(segment.most.low, widen(range.most).low);
}

/* Chunk k of run r belongs to warp (r + k) mod DEFER_WARPS. Every lane must call this. */
template <typename Codec, typename Radix>
WKI_DEVICE void move_runs(const wki_msd &msd, const Radix *tile, const deferred_run *runs,
                          uint32_t run_count, wki_msd_segment *children)
{
    int lane = lane_index();
    uint32_t my_chunk = (uint32_t)(warp_index() - lane) % DEFER_WARPS;
    for (uint32_t batch = 0; batch < run_count; batch += WARP_LANES) {
        bool has_work = my_chunk * DEFER_CHUNK<Radix> < runs[batch + lane].length;
        extent<Radix> mine = {};
        for (unsigned left = __ballot_sync(ALL_LANES, has_work); left; left &= left - 1) {
            int owner = __ffs((int)left) - 1;
            extent<Radix> range = move_chunks<Codec>(
                msd, tile, runs[batch + owner], (uint32_t)(warp_index() - owner) % DEFER_WARPS);
            if (lane == owner)
                mine = range;
        }
        if (has_work)
            widen_bounds(children[batch + lane], mine);
    }
}

/* Fills the segments of the round after the given one. */
template <typename Codec>
__global__ void __launch_bounds__(DEFER_THREADS)
    defer_bins(const __grid_constant__ wki_msd msd, int round)
{
    using Radix = typename Codec::Radix;
    __shared__ deferred_run runs[DEFER_THREADS];
    await_earlier_work();
    if (msd.d_rounds[round + 1].segments == 0)
        return;

    uint32_t tiles = msd.d_rounds[round].tiles;
    for (uint32_t index = blockIdx.x; index < tiles; index += gridDim.x) {
        const wki_msd_segment &parent = segments_of(msd, round)[owner_of_tile(msd, round, index)];
        uint32_t tile = index - parent.first_tile;
        const uint16_t *row = row_of(msd, parent, tile);
        const Radix *radix_keys = static_cast<const Radix *>(msd.d_spare) +
                                  spare_start_of(msd, parent) + (size_t)tile * msd.capacity;
        wki_msd_segment *children = segments_of(msd, round + 1) + parent.first_child;
        for (uint32_t left = parent.children; left; children += DEFER_THREADS) {
            uint32_t batch = min(left, (uint32_t)DEFER_THREADS);
            deferred_run run = {0, 0, 0};
            if (threadIdx.x < batch) {
                wki_msd_segment &child = children[threadIdx.x];
                run.from = row[child.parent_bin];
                run.length = row[child.parent_bin + 1] - run.from;
                if (run.length)
                    run.to = child.first + atomicAdd(&child.deferred, run.length);
            }
            runs[threadIdx.x] = run;
            __syncthreads();
            move_runs<Codec>(msd, radix_keys, runs, batch, children);
            __syncthreads();
            left -= batch;
        }
    }
}

#endif
