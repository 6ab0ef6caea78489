/* Between a round's two passes: the tiles' rows become columns and offsets, and the bins become
 * buckets for this round or segments for the next. Nothing here depends on the kind of key. */
#include "sort/cuda/msd/segment.cuh"

constexpr int TRANSPOSE_THREADS = 256;
constexpr int TRANSPOSE_WARPS = TRANSPOSE_THREADS / WARP_LANES;
constexpr int SCHEDULE_THREADS = 1024;

/* A segment that cannot finish in its round takes few bins, so that their runs are long. */
constexpr uint32_t SPLITTING_BINS = 511;

/* A block for each segment lists its tiles and patches, and clears its offsets. */
static __global__ void __launch_bounds__(TRANSPOSE_THREADS)
    open_segments(const __grid_constant__ wki_msd msd, int round)
{
    await_earlier_work();
    admit_next_kernel();
    uint32_t segments = msd.d_rounds[round].segments;
    for (uint32_t index = blockIdx.x; index < segments; index += gridDim.x) {
        wki_msd_segment segment = segments_of(msd, round)[index];
        auto fill = [](uint32_t *list, uint32_t length, uint32_t value) {
            for (uint32_t i = threadIdx.x; i < length; i += TRANSPOSE_THREADS)
                list[i] = value;
        };
        fill(msd.d_tile_owners + segment.first_tile, segment.tiles, index);
        fill(msd.d_patch_owners + segment.first_patch, patches_of(segment), index);
        fill(offsets_of(msd, segment), wki_pitch(segment.bins), 0);
    }
}

cudaError_t wki_msd_open_round(const wki_cuda_device *gpu, const wki_msd *msd, int round,
                               size_t segments)
{
    return launch_chained(gpu, open_segments,
                          striding_grid(gpu, segments * TRANSPOSE_THREADS, TRANSPOSE_THREADS), *msd,
                          round);
}

/* Entries move in pairs: two bins of a tile in, two tiles of a bin out. Where a bin starts in the
 * segment is the sum of where it starts in each tile. Every thread must call this. */
WKI_DEVICE void transpose_patch(const wki_msd &msd, const wki_msd_segment &segment, uint32_t patch)
{
    __shared__ uint32_t pairs[WKI_PATCH][WKI_PATCH / 2 + 1]; /* even tiles, then odd ones */
    int lane = lane_index();
    uint32_t across = wki_pitch(segment.bins) / WKI_PATCH;
    uint32_t first_bin = patch % across * WKI_PATCH;
    uint32_t first_tile = patch / across * WKI_PATCH;
    WKI_UNROLL
    for (int j = 0; j < WKI_PATCH / TRANSPOSE_WARPS; j++) {
        int row = j * TRANSPOSE_WARPS + warp_index();
        const uint16_t *entries = row_of(msd, segment, first_tile + row) + first_bin;
        pairs[row % 2 * WARP_LANES + row / 2][lane] =
            first_tile + row < segment.tiles ? reinterpret_cast<const uint32_t *>(entries)[lane]
                                             : 0;
    }
    __syncthreads();
    constexpr int WARP_BINS = WKI_PATCH / TRANSPOSE_WARPS;
    bool in_column = first_tile + 2 * lane < wki_column_length(segment.tiles);
    uint32_t my_sum = 0;
    WKI_UNROLL
    for (int j = 0; j < WARP_BINS; j++) {
        int bin = warp_index() * WARP_BINS + j;
        uint32_t even = pairs[lane][bin / 2] >> (j % 2 * 16) & 0xFFFF;
        uint32_t odd = pairs[WARP_LANES + lane][bin / 2] >> (j % 2 * 16) & 0xFFFF;
        uint16_t *entries = column_of(msd, segment, first_bin + bin) + first_tile;
        if (in_column)
            reinterpret_cast<uint32_t *>(entries)[lane] = even | odd << 16;
        uint32_t sum = warp_sum(even + odd);
        if (lane == j)
            my_sum = sum;
    }
    if (lane < WARP_BINS)
        atomicAdd(offsets_of(msd, segment) + first_bin + warp_index() * WARP_BINS + lane, my_sum);
    __syncthreads();
}

static __global__ void __launch_bounds__(TRANSPOSE_THREADS)
    transpose_tables(const __grid_constant__ wki_msd msd, int round)
{
    await_earlier_work();
    admit_next_kernel();
    uint32_t patches = msd.d_rounds[round].patches;
    for (uint32_t patch = blockIdx.x; patch < patches; patch += gridDim.x) {
        wki_msd_segment segment = segments_of(msd, round)[round ? msd.d_patch_owners[patch] : 0];
        if (treatment_of(segment) == treatment::MOVED)
            transpose_patch(msd, segment, patch - segment.first_patch);
    }
}

struct schedule_space {
    uint32_t starts[WKI_MSD_MAX_PITCH];
    uint16_t group_ends[WKI_MSD_MAX_PITCH]; /* of the group that would begin at each bin */
    bool begins_group[WKI_MSD_MAX_PITCH];
    uint32_t warp_totals[WARP_LANES];
    uint32_t first_bucket, first_child;
};

/* Bins are joined greedily, which is serial. So that many threads can share it, no group crosses
 * from one stretch of the segment, of 8 to 16 buckets' length, into the next. */
WKI_DEVICE void join_bins(const wki_msd &msd, schedule_space &space, uint32_t bins)
{
    const uint32_t *starts = space.starts;
    int stretch_bits = 32 - __clz((int)(8 * msd.bucket_goal - 1));
    auto stretch_of = [&](uint32_t bin) { return starts[bin] >> stretch_bits; };
    for (uint32_t bin = threadIdx.x; bin < bins; bin += SCHEDULE_THREADS) {
        auto can_end_at = [&](uint32_t end) {
            return end <= bins && starts[end] - starts[bin] <= msd.bucket_goal &&
                   stretch_of(end - 1) == stretch_of(bin);
        };
        uint32_t end = bin + 1;
        uint32_t step = 1;
        for (; can_end_at(end + step); step *= 2)
            end += step;
        for (step /= 2; step; step /= 2)
            end += can_end_at(end + step) ? step : 0;
        space.group_ends[bin] = (uint16_t)end;
        space.begins_group[bin] = false;
    }
    __syncthreads();
    for (uint32_t bin = threadIdx.x; bin < bins; bin += SCHEDULE_THREADS) {
        uint32_t stretch = stretch_of(bin);
        if (bin > 0 && stretch_of(bin - 1) == stretch)
            continue;
        for (uint32_t at = bin; at < bins && stretch_of(at) == stretch; at = space.group_ends[at])
            space.begins_group[at] = true;
    }
    __syncthreads();
}

WKI_DEVICE wki_msd_segment segment_from_bin(const wki_msd &msd, int round,
                                            const wki_msd_segment &parent, uint32_t bin,
                                            uint32_t first, uint32_t count)
{
    wki_msd_segment child = {};
    child.first = parent.first + first;
    child.count = count;
    child.parent_bin = bin;
    child.must_move = msd.d_order != nullptr;
    child.bins = wki_most_bins(&msd, count);
    if (count / msd.capacity > child.bins - child.bins / 4)
        child.bins = min(child.bins, SPLITTING_BINS);
    child.least = {UINT64_MAX, UINT64_MAX};
    reserve_for(msd, child, msd.d_rounds[round + 1]);
    return child;
}

/* Every thread must call this. Both lists get the segment's entries together and in order. */
WKI_DEVICE void list_groups(const wki_msd &msd, int round, schedule_space &space, uint32_t index)
{
    constexpr uint32_t ONE_CHILD = 0x10000; /* a sum holds children above buckets */
    wki_msd_segment &segment = segments_of(msd, round)[index];
    uint32_t share = (segment.bins - 1) / SCHEDULE_THREADS + 1;
    uint32_t first_bin = threadIdx.x * share;
    uint32_t end_bin = min(first_bin + share, segment.bins);
    auto packed_from = [&](uint32_t bin) {
        return space.begins_group[bin] ? space.starts[space.group_ends[bin]] - space.starts[bin]
                                       : 0;
    };
    uint32_t sum = 0;
    for (uint32_t bin = first_bin; bin < end_bin; bin++)
        sum += packed_from(bin) > msd.capacity ? ONE_CHILD : packed_from(bin) > 0;
    block_sums sums = block_scan<SCHEDULE_THREADS>(sum, space.warp_totals);
    if (threadIdx.x == 0)
        space.first_bucket = atomicAdd(&msd.d_rounds[round].buckets, sums.total % ONE_CHILD);
    if (threadIdx.x == WARP_LANES) {
        space.first_child = atomicAdd(&msd.d_rounds[round + 1].segments, sums.total / ONE_CHILD);
        segment.first_child = space.first_child;
        segment.children = sums.total / ONE_CHILD;
    }
    __syncthreads();
    wki_bucket *bucket = msd.d_buckets + space.first_bucket + sums.before % ONE_CHILD;
    wki_msd_segment *child =
        segments_of(msd, round + 1) + space.first_child + sums.before / ONE_CHILD;
    for (uint32_t bin = first_bin; bin < end_bin; bin++) {
        uint32_t count = packed_from(bin);
        if (count > msd.capacity)
            *child++ = segment_from_bin(msd, round, segment, bin, space.starts[bin], count);
        else if (count > 0)
            *bucket++ = {space.starts[bin], count, index, (uint16_t)bin, space.group_ends[bin]};
    }
}

/* A counted segment is written in pieces of equal length. Every thread must call this. */
WKI_DEVICE void list_fills(const wki_msd &msd, int round, schedule_space &space, uint32_t index)
{
    const wki_msd_segment &segment = segments_of(msd, round)[index];
    uint32_t pieces = (segment.count - 1) / msd.bucket_goal + 1;
    if (threadIdx.x == 0)
        space.first_bucket = atomicAdd(&msd.d_rounds[round].buckets, pieces);
    __syncthreads();
    for (uint32_t piece = threadIdx.x; piece < pieces; piece += SCHEDULE_THREADS) {
        uint32_t first = piece * msd.bucket_goal;
        uint32_t count = min(msd.bucket_goal, segment.count - first);
        uint32_t first_bin = last_at_most(space.starts, 0, segment.bins, first);
        uint32_t last_bin = last_at_most(space.starts, first_bin, segment.bins, first + count - 1);
        msd.d_buckets[space.first_bucket + piece] = {first, count, index, (uint16_t)first_bin,
                                                     (uint16_t)(last_bin + 1)};
    }
}

/* Counting between guessed bounds fails if an outermost bin may hold keys from beyond them. */
WKI_DEVICE bool count_has_failed(const wki_msd &msd, const wki_msd_segment &segment,
                                 const uint32_t *starts)
{
    return segment.guessed &&
           ((starts[1] > 0 && segment.least.low > 0) ||
            (starts[segment.bins - 1] < segment.count && segment.most.low < msd.largest_key));
}

/* Nothing has moved, so the next round starts over from the same place. */
WKI_DEVICE void move_next_round(const wki_msd &msd, int round, wki_msd_segment segment)
{
    wki_round &next = msd.d_rounds[round + 1];
    segment.must_move = true;
    segment.bins = min(segment.bins, wki_most_bins(&msd, segment.count));
    reserve_for(msd, segment, next);
    segments_of(msd, round + 1)[atomicAdd(&next.segments, 1U)] = segment;
}

static __global__ void __launch_bounds__(SCHEDULE_THREADS)
    schedule_segments(const __grid_constant__ wki_msd msd, int round)
{
    auto &space = launch_shared<schedule_space>();
    await_earlier_work();
    admit_next_kernel();
    uint32_t segments = msd.d_rounds[round].segments;
    for (uint32_t index = blockIdx.x; index < segments; index += gridDim.x) {
        wki_msd_segment segment = segments_of(msd, round)[index];
        if (treatment_of(segment) == treatment::SETTLED)
            continue;
        const uint32_t *offsets = offsets_of(msd, segment);
        uint32_t bins = segment.bins;
        _Pragma("unroll 8") for (uint32_t bin = threadIdx.x; bin <= bins; bin += SCHEDULE_THREADS)
            space.starts[bin] = __ldcg(offsets + bin);
        __syncthreads();
        if (treatment_of(segment) == treatment::MOVED) {
            join_bins(msd, space, bins);
            list_groups(msd, round, space, index);
        } else if (!count_has_failed(msd, segment, space.starts)) {
            list_fills(msd, round, space, index);
        } else if (threadIdx.x == 0) {
            move_next_round(msd, round, segment);
        }
        __syncthreads();
    }
    if (msd.mailbox && (gridDim.x == 1 || is_last_block(&msd.d_rounds[round].schedulers_done)) &&
        threadIdx.x == 0) {
        msd.mailbox->segments_left = (int)__ldcg(&msd.d_rounds[round + 1].segments);
        __threadfence_system();
    }
}

cudaError_t wki_msd_schedule(const wki_cuda_device *gpu, const wki_msd *msd, int round,
                             size_t segments)
{
    size_t patches =
        (segments + msd->count / msd->capacity / WKI_PATCH) * msd->max_pitch / WKI_PATCH;
    cudaError_t error = launch_chained(
        gpu, transpose_tables, striding_grid(gpu, patches * TRANSPOSE_THREADS, TRANSPOSE_THREADS),
        *msd, round);
    if (error != cudaSuccess)
        return error;
    launch_shape shape = striding_grid(gpu, segments * SCHEDULE_THREADS, SCHEDULE_THREADS);
    shape.shared_bytes = sizeof(schedule_space);
    return launch_chained(gpu, schedule_segments, shape, *msd, round);
}
