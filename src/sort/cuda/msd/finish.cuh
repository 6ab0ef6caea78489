/* A round's second pass: each bucket is gathered, sorted and written to its final place, or, if its
 * segment was only counted, written from the counts. */
#ifndef WKI_MSD_FINISH_CUH
#define WKI_MSD_FINISH_CUH

#include "sort/cuda/msd/block_radix.cuh"
#include "sort/cuda/msd/codec.cuh"
#include "sort/cuda/msd/gather.cuh"
#include "sort/cuda/msd/segment.cuh"

struct bucket_task {
    run_columns columns; /* none for a counted bucket */
    uint32_t spare_start;
    uint32_t first, count; /* count is 0 past the last bucket */

    /* A counted bucket: its first bin's key, and the offsets of its bins from segment_first. */
    uint32_t segment_first, bins;
    const uint32_t *offsets;
    uint64_t first_key;
};

template <typename G> struct finish_space {
    sort_space<G> sort;
    gather_space<G> gather;
    bucket_task tasks[WARP_LANES]; /* as a tile_space's */
};

WKI_DEVICE bucket_task look_up_bucket(const wki_msd &msd, int round, uint32_t index)
{
    bucket_task task = {};
    if (index >= msd.d_rounds[round].buckets)
        return task;
    wki_bucket bucket = msd.d_buckets[index];
    const wki_msd_segment &segment = segments_of(msd, round)[bucket.segment];
    task.first = segment.first + bucket.first;
    task.count = bucket.count;
    if (treatment_of(segment) == treatment::MOVED) {
        task.columns = {column_of(msd, segment, bucket.first_bin),
                        column_of(msd, segment, bucket.end_bin), segment.tiles};
        task.spare_start = spare_start_of(msd, segment);
    } else {
        task.segment_first = segment.first;
        task.bins = bucket.end_bin - bucket.first_bin;
        task.offsets = offsets_of(msd, segment) + bucket.first_bin;
        task.first_key = segment.least.low + bucket.first_bin;
    }
    return task;
}

/* Every thread must call this. It takes the sort's stage as room. */
template <typename G, typename Codec>
WKI_DEVICE void fill_bucket(const wki_msd &msd, sort_space<G> &room, const bucket_task &task)
{
    using Radix = typename G::Radix;
    auto *starts = reinterpret_cast<uint32_t *>(room.stage());
    __syncthreads();
    for (uint32_t bin = threadIdx.x; bin <= task.bins; bin += G::THREADS)
        starts[bin] = task.segment_first + task.offsets[bin];
    __syncthreads();
    uint32_t end = task.first + task.count;
    auto first_key = (Radix)task.first_key;
    Codec::with_writer(msd, [&](auto write) {
        uint32_t bin = 0;
        for (uint32_t at = task.first + threadIdx.x; at < end;) {
            bin = last_at_most(starts, bin, task.bins, at);
            for (uint32_t bin_end = min(starts[bin + 1], end); at < bin_end; at += G::THREADS)
                write(at, first_key + bin);
        }
    });
}

/* Asks for the next bucket's columns while this one is being sorted. Asking for its runs too gains
 * 3% with 4-byte keys, and loses 8% with the many short runs of wider ones (H200, 1e8 keys). */
template <typename G> WKI_DEVICE void prefetch_bucket(const wki_msd &msd, const bucket_task &task)
{
    const auto *tiles = static_cast<const typename G::Radix *>(msd.d_spare) + task.spare_start;
    uint32_t column_bytes = task.columns.tiles * (uint32_t)sizeof(uint16_t);
    prefetch_range<G::THREADS>(task.columns.ends, column_bytes);
    bool runs_too = sizeof(typename G::Radix) == 4;
    if (!runs_too)
        prefetch_range<G::THREADS>(task.columns.starts, column_bytes);
    for (uint32_t tile = 4 * threadIdx.x; runs_too && tile < task.columns.tiles;
         tile += 4 * G::THREADS) {
        uint2 starts = *reinterpret_cast<const uint2 *>(task.columns.starts + tile);
        uint32_t offsets[] = {starts.x & 0xFFFF, starts.x >> 16, starts.y & 0xFFFF, starts.y >> 16};
        WKI_UNROLL
        for (uint32_t j = 0; j < 4; j++)
            if (tile + j < task.columns.tiles)
                prefetch_line(tiles + ((tile + j) * G::CAPACITY + offsets[j]));
    }
}

template <typename G, typename Codec>
WKI_DEVICE void run_bucket_task(const wki_msd &msd, finish_space<G> &space, int index)
{
    const bucket_task &task = space.tasks[index];
    if (!Codec::DISTINCT && task.columns.tiles == 0) {
        fill_bucket<G, Codec>(msd, space.sort, task);
        return;
    }
    held_keys<G> radix_keys;
    gather_words(space.gather, space.sort,
                 static_cast<const typename G::Radix *>(msd.d_spare) + task.spare_start,
                 task.columns, (int)task.count, radix_keys);
    prefetch_bucket<G>(msd, space.tasks[index + 1]);
    sort_in_block(space.sort, (int)task.count, radix_keys);
    write_keys<G, Codec>(msd, task.first, (int)task.count, radix_keys);
}

template <typename G, typename Codec>
__global__ void __launch_bounds__(G::THREADS, G::BLOCKS_PER_SM)
    finish_buckets(const __grid_constant__ wki_msd msd, int round)
{
    auto &space = launch_shared<finish_space<G>>();
    space.sort.prepare();
    space.gather.prepare();
    await_earlier_work();
    constexpr int BATCH = WARP_LANES - 1;
    uint32_t buckets = msd.d_rounds[round].buckets;
    for (uint32_t bucket = blockIdx.x; bucket < buckets; bucket += BATCH * gridDim.x) {
        if (threadIdx.x < WARP_LANES)
            space.tasks[threadIdx.x] = look_up_bucket(msd, round, bucket + threadIdx.x * gridDim.x);
        __syncthreads();
        for (int index = 0; index < BATCH && space.tasks[index].count; index++)
            run_bucket_task<G, Codec>(msd, space, index);
        __syncthreads();
    }
}

/* The whole array as a single bucket. */
template <typename G, typename Codec>
__global__ void __launch_bounds__(G::THREADS) sort_whole(const __grid_constant__ wki_msd msd)
{
    auto &space = launch_shared<sort_space<G>>();
    space.prepare();
    await_earlier_work();
    held_keys<G> radix_keys;
    read_keys<G, Codec>(msd, 0, 0, (int)msd.count, radix_keys);
    sort_in_block(space, (int)msd.count, radix_keys, [&] {
        radix_sort_in_block<typename Codec::Key>(space, (int)msd.count, radix_keys);
    });
    write_keys<G, Codec>(msd, 0, (int)msd.count, radix_keys);
}

#endif
