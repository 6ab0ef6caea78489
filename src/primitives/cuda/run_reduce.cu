/* Reductions by run on the GPU. A warp takes the runs that start in its span, from shared memory:
 * one lane or four take a short run, and all lanes any other. Of a run longer than a piece, each
 * piece goes to the span in which it starts, and a second kernel adds those up.
 *
 * The kind WKI_EXACT_SUM with a float type is the fixed-point sum. A search for the greatest
 * magnitude of each run that is not short comes first, and leaves its bits in the run's result. */
#include "backends/cuda/prefetch.cuh"
#include "primitives/cuda/runs.cuh"
#include "primitives/cuda/segment_piece.cuh"
#include "primitives/fixed_sum.h"

constexpr int THREADS = 64;
constexpr int WARPS = THREADS / WARP_LANES;

struct span_pieces {
    wki_partial first; /* of the span's last run */
    wki_partial later; /* of a run from an earlier span */
};

struct run_work {
    wki_segment_reduction job;
    run_marks marks;
    span_pieces *pieces;
    bool skips_short_runs;

    __device__ size_t runs_before(size_t span) const
    {
        return span ? marks.runs_through[span - 1] : 0;
    }
};

WKI_DEVICE double greatest_of(const wki_segment_reduction &job, size_t run)
{
    return wki_real_of_bits(job.type, job.results[run].u64);
}

template <wki_reduction_kind KIND, bool IS_FIXED>
WKI_DEVICE void write_result(const wki_segment_reduction &job, size_t run, wki_extent extent,
                             wki_partial total)
{
    if (IS_FIXED)
        total = wki_fixed_total(total, greatest_of(job, run), job.how.skip_nan);
    job.results[run] = wki_segment_result(IS_FIXED ? WKI_REAL_SUM : KIND, &job, run, extent, total);
}

template <wki_reduction_kind KIND, wk_type TYPE>
constexpr bool IS_FIXED_SUM = IS_FLOAT<TYPE> && (KIND == WKI_EXACT_SUM);

/* What takes the elements of a run; greatest is for a fixed-point sum. */
template <wki_reduction_kind KIND, wk_type TYPE>
WKI_DEVICE auto adder(const wki_segment_reduction &job, double greatest)
{
    wki_reduction how = job.how;
    return [=](element<TYPE> value, int position, wki_accumulator *into) {
        if (IS_FIXED_SUM<KIND, TYPE>)
            wki_add_fixed_term(wki_real_at(TYPE, &value, 0), greatest, &into->exact);
        else
            wki_accumulate(KIND, TYPE, &how, &value, 0, position, into);
    };
}

/* A span, and as much more as a short run can reach. */
constexpr int STAGED = SPAN + WKI_SHORT_SEGMENT;

/* Every lane of the warp must call this, and then await_copies. */
template <typename Element>
WKI_DEVICE void stage_span(Element *staged, const Element *x, size_t count)
{
    constexpr int PACKS = STAGED * sizeof *x / PACK_BYTES;
    if (count >= STAGED && reinterpret_cast<uintptr_t>(x) % PACK_BYTES == 0) {
        WKI_UNROLL
        for (int i = 0; i < PACKS; i += WARP_LANES)
            if (i + WARP_LANES <= PACKS || i + lane_index() < PACKS)
                copy_to_shared(reinterpret_cast<uint4 *>(staged) + lane_index() + i,
                               reinterpret_cast<const uint4 *>(x) + lane_index() + i);
    } else {
#pragma unroll 12
        for (int i = lane_index(); i < (int)wki_min(count, STAGED); i += WARP_LANES)
            staged[i] = x[i];
    }
}

template <wki_reduction_kind KIND, typename Element, typename Add>
WKI_DEVICE wki_partial fold_in_lane(const Element *x, int count, Add add)
{
    wki_accumulator none = wki_no_accumulator(KIND);
    wki_accumulator columns[4] = {none, none, none, none};
    constexpr int WIDTH = KIND == WKI_REAL_SUM ? 4 : 1;
    add(x[0], 0, columns);
#pragma unroll 1
    for (int i = 1; i < count; i += WIDTH) {
        WKI_UNROLL
        for (int j = 0; j < WIDTH; j++)
            if (j == 0 || j < count - i)
                add(x[i + j], i + j, &columns[(j + 1) % WIDTH]);
    }
    return fold_columns<KIND>(columns);
}

/* A fixed-point sum comes as a partial of the kind WKI_REAL_SUM. */
template <wki_reduction_kind KIND, wk_type TYPE>
WKI_DEVICE wki_partial reduce_in_lane(const wki_segment_reduction &job, const element<TYPE> *x,
                                      int count)
{
    wki_term_span span = wki_no_terms();
    for (int i = 0; IS_FIXED_SUM<KIND, TYPE> && i < count; i++)
        wki_span_term(wki_real_at(TYPE, x, i), &span);
    if (IS_FIXED_SUM<KIND, TYPE> && wki_span_is_exact(TYPE, span, count))
        return {{span.sum, 0}};
    wki_partial total = fold_in_lane<KIND>(x, count, adder<KIND, TYPE>(job, span.greatest));
    return IS_FIXED_SUM<KIND, TYPE> ? wki_fixed_total(total, span.greatest, job.how.skip_nan)
                                    : total;
}

/* The short ones among so many runs from the given one on, which start at these places in x. Every
 * lane of the warp must call this. */
template <wki_reduction_kind KIND, wk_type TYPE>
WKI_DEVICE void reduce_short_runs(const wki_segment_reduction &job, size_t first,
                                  const element<TYPE> *x, const uint16_t *places, size_t run,
                                  int runs)
{
    constexpr bool IS_FIXED = IS_FIXED_SUM<KIND, TYPE>;
    wk_number *results = job.results + run;
    auto write = [&](int i, int count, wki_partial total) {
        results[i] = wki_segment_result(IS_FIXED ? WKI_REAL_SUM : KIND, &job, run + i,
                                        {first + places[i], (size_t)count}, total);
    };
    if (IS_FIXED || runs > SPAN / 10) {
        for (int i = lane_index(); i < runs; i += WARP_LANES)
            if (int count = places[i + 1] - places[i]; count <= WKI_SHORT_SEGMENT)
                write(i, count, reduce_in_lane<KIND, TYPE>(job, x + places[i], count));
        return;
    }
    /* A lane for each column, in the order 0, 2, 1, 3. */
    int column = lane_index() % 4 / 2 + lane_index() % 2 * 2;
    for (int i = lane_index() / 4; i - lane_index() / 4 < runs; i += WARP_LANES / 4) {
        int count = i < runs ? places[i + 1] - places[i] : 0;
        count = count <= WKI_SHORT_SEGMENT ? count : 0;
        wki_partial own = fold_lane<KIND>(x + places[min(i, runs)], 1, count, column, 4,
                                          adder<KIND, TYPE>(job, 0));
        wki_partial total = fold_warp<KIND>(own, 4);
        if (KIND == WKI_REAL_SUM && !job.how.skip_nan)
            total.real.skipped = 0; /* which spares its shuffles */
        if (count > 0 && column == 0)
            write(i, count, total);
    }
}

/* The kernel is bound by its instructions, so a plain sum has one without the other choices. */
template <wki_reduction_kind KIND, wk_type TYPE, bool IS_PLAIN_SUM>
static __global__ void __launch_bounds__(THREADS)
    reduce_spans(const __grid_constant__ run_work work)
{
    constexpr bool IS_FIXED = IS_FIXED_SUM<KIND, TYPE>;
    alignas(PACK_BYTES) __shared__ element<TYPE> all_staged[WARPS][STAGED];
    __shared__ uint16_t all_places[WARPS][SPAN + 2];
    wki_segment_reduction job = work.job;
    job.op = IS_PLAIN_SUM ? WK_OP_SUM : job.op;
    job.how.skip_nan = !IS_PLAIN_SUM && job.how.skip_nan;
    job.how.squares = false;
    size_t span = size_t{blockIdx.x} * WARPS + warp_index();
    size_t first = span * SPAN;
    const element<TYPE> *x = static_cast<const element<TYPE> *>(job.x) + first;
    int lane = lane_index();
    await_earlier_work();
    admit_next_kernel();
    if (first >= job.list.count)
        return;
    element<TYPE> *staged = all_staged[warp_index()];
    stage_span(staged, x, job.list.count - first);
    unsigned flags = work.marks.heads[span * WARP_LANES + lane];
    size_t before = work.runs_before(span);
    int runs = (int)(work.marks.runs_through[span] - before);
    size_t earlier_start = span ? work.marks.starts[before - 1] : 0;
    size_t earlier_end = work.marks.starts[before];
    size_t last_end = work.marks.starts[before + runs];

    /* After the heads comes the last run's end, or a place that is far enough to make it long. */
    uint16_t *places = all_places[warp_index()];
    list_in_warp(flags, warp_inclusive_sum(count_bits(flags)) - count_bits(flags), 0, places);
    if (lane == 0)
        places[runs] = (uint16_t)wki_min(last_end - first, SPAN + PIECE + 1);
    await_copies();
    __syncwarp();
    if (!work.skips_short_runs)
        reduce_short_runs<KIND, TYPE>(job, first, staged, places, before, runs);

    auto by_warp = [&](size_t run, uint32_t place, size_t count) {
        auto add = adder<KIND, TYPE>(job, IS_FIXED ? greatest_of(job, run) : 0);
        if (IS_PLAIN_SUM && place + count <= STAGED)
            return fold_piece<KIND>(staged + place, (int)count, add);
        return fold_piece<KIND>(x + place, (int)wki_min(count, PIECE), add);
    };
    /* A long run covers at least one lane's flags, unless it is the last. */
    bool has_gaps = __any_sync(ALL_LANES, flags == 0);
    for (int round = has_gaps ? 0 : runs - 1; round < runs; round += WARP_LANES) {
        int i = round + lane;
        bool is_long = i < runs && places[i + 1] - places[i] > WKI_SHORT_SEGMENT;
        for (unsigned left = __ballot_sync(ALL_LANES, is_long); left; left &= left - 1) {
            i = round + __ffs((int)left) - 1;
            wki_extent extent = {first + places[i], (size_t)(places[i + 1] - places[i])};
            wki_partial total = by_warp(before + i, places[i], extent.count);
            if (lane == 0 && extent.count > PIECE)
                work.pieces[span].first = total;
            else if (lane == 0)
                write_result<KIND, IS_FIXED>(job, before + i, extent, total);
        }
    }
    auto place = (uint32_t)((earlier_start - first) % PIECE);
    if (place < SPAN && first + place < earlier_end) {
        wki_partial total = by_warp(before - 1, place, earlier_end - first - place);
        if (lane == 0)
            work.pieces[span].later = total;
    }
}

/* A lane looks at a span's last run, and the warp finishes those that are long. */
template <wki_reduction_kind KIND, bool IS_FIXED>
static __global__ void __launch_bounds__(THREADS) finish_runs(const __grid_constant__ run_work work)
{
    await_earlier_work();
    size_t span = size_t{blockIdx.x} * THREADS + threadIdx.x;
    size_t through = span * SPAN < work.job.list.count ? work.marks.runs_through[span] : 0;
    wki_extent own = {0, 0};
    if (through && through > work.runs_before(span))
        own = {work.marks.starts[through - 1],
               work.marks.starts[through] - work.marks.starts[through - 1]};
    wki_partial own_total = {};
    for (unsigned left = __ballot_sync(ALL_LANES, own.count > PIECE); left; left &= left - 1) {
        int lane = __ffs((int)left) - 1;
        const span_pieces *pieces = work.pieces + span - lane_index() + lane;
        wki_partial total = fold_pieces<KIND>(
            wki_divide_up(__shfl_sync(ALL_LANES, own.count, lane), PIECE),
            [&](size_t p) { return p ? pieces[p * (PIECE / SPAN)].later : pieces->first; });
        own_total = lane == lane_index() ? total : own_total;
    }
    if (own.count > PIECE)
        write_result<KIND, IS_FIXED>(work.job, through - 1, own, own_total);
}

template <wki_reduction_kind KIND, wk_type TYPE>
static cudaError_t launch_reduction(const wki_cuda_device *gpu, const run_work &work)
{
    size_t spans = wki_divide_up(work.job.list.count, SPAN);
    auto kernel = work.job.op == WK_OP_SUM && !work.job.how.skip_nan
                      ? reduce_spans<KIND, TYPE, KIND == WKI_REAL_SUM>
                      : reduce_spans<KIND, TYPE, false>;
    cudaError_t error =
        launch_chained(gpu, kernel, {wki_divide_up(spans, WARPS), THREADS, 0}, work);
    if (error != cudaSuccess || work.job.list.count <= PIECE)
        return error;
    return launch_chained(gpu, finish_runs<KIND, IS_FIXED_SUM<KIND, TYPE>>,
                          {wki_divide_up(spans, THREADS), THREADS, 0}, work);
}

static cudaError_t reduce_runs(const wki_cuda_device *gpu, const run_work &work)
{
    return with_kind_and_type(work.job, [&](auto kind, auto type) {
        constexpr auto FIXED_KIND = kind() == WKI_REAL_SUM ? WKI_EXACT_SUM : kind();
        return (work.job.in_fixed_point ? launch_reduction<FIXED_KIND, type()>
                                        : launch_reduction<kind(), type()>)(gpu, work);
    });
}

wk_status wki_cuda_reduce_runs(wk_context *ctx, const wki_segment_reduction *job,
                               wki_layout *scratch)
{
    const wki_cuda_device *gpu = wki_cuda_of(ctx);
    size_t spans = flag_tiles(job->list.count) * (FLAG_TILE / SPAN);
    run_work work = {*job,
                     {take<uint32_t>(scratch, spans * WARP_LANES), take<size_t>(scratch, spans),
                      take<size_t>(scratch, job->list.count + 1)},
                     take<span_pieces>(scratch, spans),
                     false};
    cudaError_t error = wki_cuda_mark_runs(gpu, *job->runs, work.marks, scratch);
    if (wki_planning(scratch))
        return WK_OK;
    if (error == cudaSuccess && job->in_fixed_point) {
        run_work search = work;
        search.skips_short_runs = true;
        search.job.op = WK_OP_MAX;
        search.job.how = wki_search_for(job->type, WK_OP_MAX, true);
        search.job.how.order.sign_bit = 0; /* so magnitudes pass for integers */
        error = reduce_runs(gpu, search);
    }
    if (error == cudaSuccess)
        error = reduce_runs(gpu, work);
    return wki_cuda_check(ctx, error, "reducing runs");
}
