/* Reductions by segment on the GPU, along the tree of segments.h: a lane is a column. */
#include "primitives/cuda/segment_piece.cuh"
#include "primitives/cuda/segment_work.cuh"

/* Up to a piece of elements; positions count from first. Every lane of the warp must call this. */
template <wki_reduction_kind KIND, wk_type TYPE>
WKI_DEVICE wki_partial reduce_piece(const wki_segment_reduction &job, size_t first, int count)
{
    return fold_piece<KIND>(static_cast<const element<TYPE> *>(job.x) + first, count,
                            [&](element<TYPE> value, int position, wki_accumulator *into) {
                                wki_accumulate(KIND, TYPE, &job.how, &value, 0, position, into);
                            });
}

/* By one lane. Its neighbours read other cache lines, so it takes aligned rows of four at once. */
template <wki_reduction_kind KIND, wk_type TYPE>
WKI_DEVICE wki_partial reduce_short(const wki_segment_reduction &job, size_t first, int count)
{
    struct alignas(4 * sizeof(element<TYPE>) < PACK_BYTES ? 4 * sizeof(element<TYPE>) : PACK_BYTES)
        row {
        element<TYPE> item[4];
    };
    wki_accumulator none = wki_no_accumulator(KIND);
    wki_accumulator columns[4] = {none, none, none, none};
    const element<TYPE> *x = static_cast<const element<TYPE> *>(job.x) + first;
    int start = -(int)(reinterpret_cast<uintptr_t>(x) / sizeof *x % 4);
    bool has_margins = first >= 3 && first + count + 3 <= job.list.count;
    for (int i = count ? start : 0; i < count; i += 4) {
        row own = {};
        if (has_margins)
            own = *reinterpret_cast<const row *>(x + i);
        WKI_UNROLL
        for (int j = 0; j < 4; j++) {
            if ((unsigned)(i + j) >= (unsigned)count)
                continue;
            own.item[j] = has_margins ? own.item[j] : x[i + j];
            wki_accumulate(KIND, TYPE, &job.how, own.item, j, i + j,
                           &columns[KIND == WKI_REAL_SUM ? j : 0]);
        }
    }
    return fold_columns<KIND>(columns);
}

template <wki_reduction_kind KIND, wk_type TYPE>
static __global__ void __launch_bounds__(SEGMENT_THREADS)
    reduce_whole_pieces(wki_segment_reduction job, wki_partial *partials)
{
    size_t first = piece_in_slot(job.list, warp_in_grid(), PIECE);
    if (first == SIZE_MAX)
        return;
    wki_partial total = reduce_piece<KIND, TYPE>(job, first, PIECE);
    if (lane_index() == 0)
        partials[warp_in_grid()] = total;
}

template <wki_reduction_kind KIND, wk_type TYPE>
static __global__ void __launch_bounds__(SEGMENT_THREADS)
    finish_segments(wki_segment_reduction job, const wki_partial *partials)
{
    auto by_lane = [&](size_t s, wki_extent extent) {
        wki_partial total =
            reduce_short<KIND, TYPE>(job, extent.first, job.x ? (int)extent.count : 0);
        wki_put_result(&job, s, wki_segment_result(KIND, &job, s, extent, total));
    };
    auto by_warp = [&](size_t s, wki_extent extent) {
        size_t whole = extent.count / PIECE;
        int rest = (int)(extent.count % PIECE);
        wki_partial total = reduce_piece<KIND, TYPE>(job, extent.first + whole * PIECE, rest);
        const wki_partial *slots = partials + wki_divide_up(extent.first, PIECE);
        if (whole > 0)
            total = fold_pieces<KIND>(whole + (rest > 0),
                                      [&](size_t p) { return p < whole ? slots[p] : total; });
        if (lane_index() == 0)
            job.results[s] = wki_segment_result(KIND, &job, s, extent, total);
    };
    for_each_segment(job.list, job.x ? WKI_SHORT_SEGMENT : SIZE_MAX, by_lane, by_warp);
}

template <wki_reduction_kind KIND, wk_type TYPE>
static cudaError_t launch_reduction(const wki_cuda_device *gpu, const wki_segment_reduction &job,
                                    size_t slots, wki_partial *d_partials)
{
    cudaError_t error = cudaSuccess;
    if (slots && job.x)
        error = launch_kernel(gpu, reduce_whole_pieces<KIND, TYPE>, warp_for_each(slots), job,
                              d_partials);
    if (error != cudaSuccess)
        return error;
    return launch_kernel(gpu, finish_segments<KIND, TYPE>, grid_for_segments(gpu, job.list), job,
                         d_partials);
}

wk_status wki_cuda_reduce_segments(wk_context *ctx, const wki_segment_reduction *job,
                                   wki_layout *scratch)
{
    if (job->list.row_length > WARP_LANES) /* a lane is enough for shorter rows */
        return wki_cuda_reduce_matrix(ctx, job, scratch);
    size_t slots = slots_for(job->list, PIECE);
    auto *d_partials = take<wki_partial>(scratch, slots);
    if (wki_planning(scratch))
        return WK_OK;
    const wki_cuda_device *gpu = wki_cuda_of(ctx);
    bool searches = job->how.kind == WKI_LEAST_KEY;
    cudaError_t error = cudaSuccess;
#define SEARCH(TYPE)                                                                               \
    if (searches && WKI_KEY_CLASS(job->type) == (TYPE))                                            \
        error = launch_reduction<WKI_LEAST_KEY, TYPE>(gpu, *job, slots, d_partials);
    WKI_EACH_KEY_CLASS(SEARCH)
#define SUM(TYPE)                                                                                  \
    if (!searches && job->type == (TYPE))                                                          \
        error = launch_reduction < IS_FLOAT<TYPE> ? WKI_REAL_SUM : WKI_EXACT_SUM,                  \
        TYPE > (gpu, *job, slots, d_partials);
    WKI_EACH_TYPE(SUM)
    return wki_cuda_check(ctx, error, "reducing segments");
}
