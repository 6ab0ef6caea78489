/* How warps share segments of any mix of lengths.
 *
 * A segment is cut into pieces of one length, from its start. Each whole piece holds exactly one
 * element whose index is a multiple of that length, which gives the piece a slot, and a warp of its
 * own. Another kernel has warps take a few segments each, for what is left of them. */
#ifndef WKI_PRIMITIVES_SEGMENT_WORK_CUH
#define WKI_PRIMITIVES_SEGMENT_WORK_CUH

#include "backends/cuda/launch.cuh"
#include "primitives/segments.h"

constexpr int SEGMENT_THREADS = 256;
constexpr int SEGMENT_WARPS = SEGMENT_THREADS / WARP_LANES;

WKI_DEVICE size_t warp_in_grid()
{
    return size_t{blockIdx.x} * SEGMENT_WARPS + warp_index();
}

/* How many segments start at or before that element, by a search that tries 32 offsets at a time.
 * Every lane of the warp must call this. */
WKI_DEVICE size_t segments_through(const wki_segment_list &list, size_t element)
{
    if (!list.offsets)
        return element / list.row_length + 1;
    size_t low = 0;
    for (size_t left = list.segment_count; left > 0;) {
        size_t step = wki_divide_up(left, WARP_LANES);
        size_t tried = (lane_index() + 1) * step - 1;
        bool is_before = tried < left && wki_offset_at(&list, low + tried) <= element;
        size_t passed = count_bits(__ballot_sync(ALL_LANES, is_before)) * step;
        low += passed;
        left = wki_min(left - passed, step - 1);
    }
    return low;
}

/* The first element of the slot's piece, or SIZE_MAX if it has none. Every lane must call this. */
WKI_DEVICE size_t piece_in_slot(const wki_segment_list &list, size_t slot, size_t piece_length)
{
    size_t element = slot * piece_length;
    size_t through = element < list.count ? segments_through(list, element) : 0;
    if (through == 0)
        return SIZE_MAX;
    wki_extent extent = wki_segment_at(&list, through - 1);
    size_t piece = (element - extent.first) / piece_length;
    return piece < extent.count / piece_length ? extent.first + piece * piece_length : SIZE_MAX;
}

/* Calls by_lane(s, extent) in one lane for each segment of up to most_by_lane elements, and
 * by_warp(s, extent) in all lanes for each other. A warp takes segments of about 1024 elements in
 * all, or fewer while other warps would have none. */
template <typename ByLane, typename ByWarp>
WKI_DEVICE void for_each_segment(const wki_segment_list &list, size_t most_by_lane, ByLane by_lane,
                                 ByWarp by_warp)
{
    size_t segments = list.segment_count;
    size_t mean = list.count / wki_max(segments, 1);
    size_t warps = size_t{gridDim.x} * SEGMENT_WARPS;
    size_t share = mean <= most_by_lane
                       ? WARP_LANES
                       : wki_min(wki_min(1024 / mean, (segments - 1) / warps) + 1, WARP_LANES);
    for (size_t first = warp_in_grid() * share; first < segments; first += warps * share) {
        size_t s = first + lane_index();
        bool is_mine = s < wki_min(first + share, segments);
        wki_extent own = is_mine ? wki_segment_at(&list, s) : wki_extent{0, 0};
        if (is_mine && own.count <= most_by_lane)
            by_lane(s, own);
        for (unsigned left = __ballot_sync(ALL_LANES, own.count > most_by_lane); left;
             left &= left - 1) {
            int lane = __ffs((int)left) - 1;
            by_warp(first + lane, wki_extent{__shfl_sync(ALL_LANES, own.first, lane),
                                             __shfl_sync(ALL_LANES, own.count, lane)});
        }
    }
}

/* 0 if no segment can have a whole piece. */
static inline size_t slots_for(const wki_segment_list &list, size_t piece_length)
{
    size_t longest = list.row_length ? list.row_length : list.count;
    return longest < piece_length ? 0 : wki_divide_up(list.count, piece_length);
}

static inline launch_shape warp_for_each(size_t count, size_t shared_bytes = 0)
{
    return {wki_divide_up(count, SEGMENT_WARPS), SEGMENT_THREADS, shared_bytes};
}

static inline launch_shape grid_for_segments(const wki_cuda_device *gpu,
                                             const wki_segment_list &list)
{
    size_t warps = wki_min(list.segment_count, list.count / 512 + list.segment_count / WARP_LANES +
                                                   SEGMENT_WARPS * (size_t)gpu->multiprocessors);
    return {wki_min(warp_for_each(warps).blocks, 32 * (size_t)gpu->multiprocessors),
            SEGMENT_THREADS, 0};
}

#endif
