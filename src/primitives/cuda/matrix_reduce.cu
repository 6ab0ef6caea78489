/* Reductions of a matrix's rows or columns on the GPU, along the tree of segments.h. Either is a
 * segment here. A block takes one piece of several neighbouring segments, with a thread for each
 * lane of their trees. Where segments have several pieces, a second kernel adds those up. */
#include "primitives/cuda/segment_piece.cuh"

constexpr int MOST_THREADS = 1024, USUAL_THREADS = 256;

struct matrix_plan {
    unsigned lanes, width; /* a block's threads for each segment, and its segments */
    size_t strips, pieces; /* blocks across the segments, and along them */
    wki_partial *partials; /* by segment, then by piece */
};

template <wki_reduction_kind KIND>
WKI_DEVICE void finish_segment(const wki_segment_reduction &job, size_t s, wki_partial total)
{
    wki_extent extent = {job.by_columns ? s : s * job.list.row_length, job.list.row_length};
    wki_put_result(&job, s, wki_segment_result(KIND, &job, s, extent, total));
}

template <wki_reduction_kind KIND, wk_type TYPE>
static __global__ void __launch_bounds__(MOST_THREADS)
    reduce_pieces(wki_segment_reduction job, matrix_plan plan)
{
    size_t segments = job.list.segment_count, length = job.x ? job.list.row_length : 0;
    size_t piece = blockIdx.x / (unsigned)plan.strips;
    size_t leftmost = (blockIdx.x - piece * plan.strips) * plan.width;

    /* Neighbouring threads read neighbouring elements. Four lanes stand in the order 0, 2, 1, 3. */
    unsigned own = job.by_columns ? threadIdx.x % plan.width : threadIdx.x / plan.lanes;
    unsigned place = job.by_columns ? threadIdx.x / plan.width : threadIdx.x % plan.lanes;
    unsigned lane = plan.lanes == 4 ? place / 2 + place % 2 * 2 : place;
    size_t s = leftmost + own, stride = job.by_columns ? segments : 1;
    size_t first = (job.by_columns ? s : s * length) + piece * PIECE * stride;
    int count = s < segments ? (int)wki_min(length - piece * PIECE, PIECE) : 0;
    admit_next_kernel();
    wki_partial total = fold_lane<KIND>(
        static_cast<const element<TYPE> *>(job.x) + first, stride, count, (int)lane,
        (int)plan.lanes, [&](element<TYPE> value, int position, wki_accumulator *into) {
            wki_accumulate(KIND, TYPE, &job.how, &value, 0, position, into);
        });

    if (job.by_columns) { /* bring each segment's lanes together in a warp */
        wki_partial *of_thread = &launch_shared<wki_partial>();
        of_thread[own * plan.lanes + place + own] = total; /* padded against bank conflicts */
        __syncthreads();
        total = of_thread[threadIdx.x + threadIdx.x / plan.lanes];
    }
    total = fold_warp<KIND>(total, (int)plan.lanes);
    s = leftmost + threadIdx.x / plan.lanes;
    if (threadIdx.x % plan.lanes != 0 || s >= segments)
        return;
    if (plan.pieces == 1)
        finish_segment<KIND>(job, s, total);
    else
        plan.partials[s * plan.pieces + piece] = total;
}

/* A warp takes a segment. */
template <wki_reduction_kind KIND>
static __global__ void __launch_bounds__(USUAL_THREADS)
    add_up_pieces(wki_segment_reduction job, matrix_plan plan)
{
    await_earlier_work();
    size_t s = (size_t{blockIdx.x} * USUAL_THREADS + threadIdx.x) / WARP_LANES;
    if (s >= job.list.segment_count)
        return;
    wki_partial total = wki_no_partial(KIND);
    fold_lane<KIND>(plan.partials + s * plan.pieces, 1, (int)plan.pieces, lane_index(), WARP_LANES,
                    [&](wki_partial of_piece, int piece, wki_accumulator *) {
                        if (KIND == WKI_LEAST_KEY)
                            of_piece.best.position += piece * PIECE;
                        total = wki_merge_partials(KIND, total, of_piece);
                    });
    total = fold_warp<KIND>(total);
    if (lane_index() == 0)
        finish_segment<KIND>(job, s, total);
}

/* Where there are columns enough, a thread takes a whole short one. */
template <wki_reduction_kind KIND, wk_type TYPE>
static __global__ void __launch_bounds__(USUAL_THREADS)
    reduce_short_columns(wki_segment_reduction job)
{
    constexpr int IN_FLIGHT = 4;
    size_t s = size_t{blockIdx.x} * USUAL_THREADS + threadIdx.x, stride = job.list.segment_count;
    if (s >= stride)
        return;
    const auto *x = static_cast<const element<TYPE> *>(job.x) + s;
    int count = job.x ? (int)job.list.row_length : 0;
    wki_accumulator none = wki_no_accumulator(KIND);
    wki_accumulator lanes[4] = {none, none, none, none};
#pragma unroll 1
    for (int top = 0; top < count; top += IN_FLIGHT) {
        element<TYPE> loaded[IN_FLIGHT];
        WKI_UNROLL
        for (int i = 0; i < IN_FLIGHT; i++)
            if (top + i < count)
                loaded[i] = x[(top + i) * stride];
        WKI_UNROLL
        for (int i = 0; i < IN_FLIGHT; i++)
            if (top + i < count)
                wki_accumulate(KIND, TYPE, &job.how, loaded, i, top + i,
                               &lanes[KIND == WKI_REAL_SUM ? i : 0]);
    }
    finish_segment<KIND>(job, s, fold_columns<KIND>(lanes));
}

/* Blocks are narrowed until every multiprocessor has one, though not below a sector of columns. */
static matrix_plan plan_for(const wki_cuda_device *gpu, const wki_segment_reduction &job)
{
    size_t segments = job.list.segment_count, length = job.list.row_length;
    matrix_plan plan = {};
    plan.lanes = length <= WKI_SHORT_SEGMENT ? 4 : WARP_LANES;
    plan.pieces = job.x ? wki_max(wki_divide_up(length, PIECE), 1) : 1;
    plan.width = wki_max(USUAL_THREADS / plan.lanes, job.by_columns ? WARP_LANES : 0);
    while (plan.width * plan.lanes > WARP_LANES &&
           (plan.width / 2 >= segments ||
            (plan.width > 8 && segments * plan.pieces < plan.width * (size_t)gpu->multiprocessors)))
        plan.width /= 2;
    plan.strips = wki_divide_up(segments, plan.width);
    return plan;
}

wk_status wki_cuda_reduce_matrix(wk_context *ctx, const wki_segment_reduction *job,
                                 wki_layout *scratch)
{
    const wki_cuda_device *gpu = wki_cuda_of(ctx);
    size_t segments = job->list.segment_count, pieces = wki_divide_up(job->list.row_length, PIECE);
    auto *d_partials = take<wki_partial>(scratch, pieces > 1 ? segments * pieces : 0);
    if (wki_planning(scratch))
        return WK_OK;
    matrix_plan plan = plan_for(gpu, *job);
    plan.partials = d_partials;
    unsigned threads = plan.width * plan.lanes;
    launch_shape shape = {plan.strips * plan.pieces, (int)threads,
                          job->by_columns ? (threads + plan.width) * sizeof(wki_partial) : 0};
    cudaError_t error = with_kind_and_type(*job, [&](auto kind, auto type) {
        if (job->by_columns && plan.lanes == 4 &&
            segments >= (size_t)gpu->multiprocessors * MOST_THREADS)
            return launch_kernel(gpu, reduce_short_columns<kind(), type()>,
                                 {wki_divide_up(segments, USUAL_THREADS), USUAL_THREADS, 0}, *job);
        cudaError_t first = launch_kernel(gpu, reduce_pieces<kind(), type()>, shape, *job, plan);
        if (first != cudaSuccess || plan.pieces == 1)
            return first;
        size_t blocks = wki_divide_up(segments * WARP_LANES, USUAL_THREADS);
        return launch_chained(gpu, add_up_pieces<kind()>, {blocks, USUAL_THREADS, 0}, *job, plan);
    });
    return wki_cuda_check(ctx, error, "reducing a matrix");
}
