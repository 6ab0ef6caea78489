/* Reductions and scans by row or segment, as a back end gets them.
 *
 * The tree of a segment's float sum, in double precision: the elements stand in rows, and each
 * column is summed from the top, from +0. Up to 128 elements make rows of four, and their sum is
 * (c0 + c2) + (c1 + c3), which is the same from whichever column they start. A longer segment is
 * cut into pieces of 64 rows of 32, whose columns are added in neighbouring pairs; the pieces' sums
 * are then added in the same way, as rows of 32. So a GPU lane takes a short segment and a warp a
 * piece, and nothing depends on where the segment lies. */
#ifndef WKI_PRIMITIVES_SEGMENTS_H
#define WKI_PRIMITIVES_SEGMENTS_H

#include "core/memory.h"
#include "primitives/reduce.h"
#include "primitives/runs.h"
#include "primitives/scan.h"

WKI_BEGIN_C

enum {
    WKI_SHORT_SEGMENT = 128,
    WKI_SEGMENT_COLUMNS = 32,
    WKI_SEGMENT_PIECE = 64 * WKI_SEGMENT_COLUMNS
};

typedef struct {
    size_t count; /* of elements */
    size_t segment_count;
    WKI_GLOBAL const void *offsets; /* NULL for rows */
    wk_type offset_type;
    size_t row_length;
    WKI_GLOBAL uint64_t *fault; /* may be NULL; gets wki_segment_fault of some bad segment */
} wki_segment_list;

typedef struct {
    size_t first, count;
} wki_extent;

WKI_FOLDED size_t wki_offset_at(const wki_segment_list *list, size_t s)
{
    if (!list->offsets)
        return s * list->row_length;
    return list->offset_type == WK_I32   ? wki_integer_at(WK_I32, list->offsets, s)
           : list->offset_type == WK_U32 ? wki_integer_at(WK_U32, list->offsets, s)
                                         : wki_integer_at(WK_U64, list->offsets, s);
}

/* The fault word is twice the segment's number, plus one of these. */
enum { WKI_BAD_OFFSETS = 1, WKI_SUM_OVERFLOWS = 2 };

WKI_FOLDED void wki_segment_fault(const wki_segment_list *list, size_t s, int what)
{
    if (list->fault)
        *(volatile WKI_GLOBAL uint64_t *)list->fault = 2 * s + (uint64_t)what;
}

/* A segment with bad offsets is reported, and counts as empty. */
WKI_FOLDED wki_extent wki_segment_at(const wki_segment_list *list, size_t s)
{
    size_t first = wki_offset_at(list, s);
    size_t end = wki_offset_at(list, s + 1);
    bool is_sound = first <= end && end <= list->count;
    if (!is_sound)
        wki_segment_fault(list, s, WKI_BAD_OFFSETS);
    wki_extent extent = {is_sound ? first : 0, is_sound ? end - first : 0};
    return extent;
}

/* ---- Reductions ---- */

typedef struct {
    wki_segment_list list;
    wk_type type;
    wk_op op;
    wki_reduction how;
    WKI_GLOBAL const void *x; /* NULL where the op is a count that does not look at the values */
    WKI_GLOBAL wk_number *results;
    bool keeps_type; /* results are really elements; only for rows and columns */
    bool by_columns; /* the list's rows are the columns of x */

    /* May be NULL. The segments are the runs that this finds, and the list has only the count. */
    const wki_run_job *runs;
    bool in_fixed_point; /* with runs: floats are summed as fixed_sum.h says, not along the tree */
} wki_segment_reduction;

/* Takes up to a piece of elements, in rising order of position. */
typedef struct {
    wki_partial partial;
    wki_exact_sum exact;
} wki_accumulator;

WKI_FOLDED wki_accumulator wki_no_accumulator(wki_reduction_kind kind)
{
    wki_accumulator none = {wki_no_partial(kind), wki_no_exact_sum()};
    return none;
}

/* A constant how, for a loop that need then test nothing. */
#define WKI_SQUARES ((wki_reduction){.kind = WKI_REAL_SUM, .careful = true, .squares = true})

/* Element i's term in a float sum. Only a zero's square is 0, so that an underflow shows. */
WKI_FOLDED double wki_segment_term(wk_type type, bool careful, const wki_reduction *how,
                                   WKI_GLOBAL const void *x, size_t i)
{
    double term = wki_scan_term(type, careful && how->skip_nan, x, i);
    double square = term * term;
    square = type == WK_F64 && (square == 0) & (term != 0) ? 0x1p-1074 : square;
    return careful && how->squares ? square : term;
}

/* Takes element i of x, which has that position in its segment. */
WKI_FOLDED void wki_accumulate(wki_reduction_kind kind, wk_type type, const wki_reduction *how,
                               WKI_GLOBAL const void *x, size_t i, size_t position,
                               wki_accumulator *into)
{
    if (kind == WKI_REAL_SUM) {
        into->partial.real.sum += wki_segment_term(type, true, how, x, i);
        into->partial.real.skipped += how->skip_nan && isnan(wki_real_at(type, x, i));
    } else if (kind == WKI_EXACT_SUM) {
        wki_add_exact_term(type, false, x, x, i, &into->exact);
    } else {
        uint64_t key = wki_key_at(type, &how->order, x, i);
        bool wins = key < into->partial.best.key || into->partial.best.position == UINT64_MAX;
        into->partial.best.key = wins ? key : into->partial.best.key;
        into->partial.best.position = wins ? position : into->partial.best.position;
    }
}

WKI_FOLDED wki_partial wki_accumulated(wki_reduction_kind kind, const wki_accumulator *all)
{
    return kind == WKI_EXACT_SUM ? wki_exact_total(all->exact) : all->partial;
}

WKI_FOLDED size_t wki_index_in(const wki_segment_reduction *job, wki_extent extent, size_t position)
{
    return extent.first + position * (job->by_columns ? job->list.segment_count : 1);
}

/* Where squares of doubles have left their range, as in wk_norm, one thread sums them again. */
WKI_FOLDED double wki_norm_result(const wki_segment_reduction *job, wki_extent extent,
                                  double squares)
{
    double scale = isinf(squares) ? 0x1p-600 : squares > 0 && squares < 0x1p-900 ? 0x1p600 : 1;
    if (job->type != WK_F64 || scale == 1)
        return sqrt(squares);
    squares = 0;
    for (size_t i = 0; i < extent.count; i++) {
        double term = scale * wki_scan_term(WK_F64, true, job->x, wki_index_in(job, extent, i));
        squares += term * term;
    }
    return sqrt(squares) / scale;
}

WKI_FOLDED wk_number wki_extreme_result(const wki_segment_reduction *job, wki_extent extent,
                                        wki_partial found)
{
    bool is_float = job->how.order.sign_bit != 0;
    bool is_none = !job->x || found.best.position >= extent.count ||
                   (is_float && job->how.skip_nan && found.best.key == job->how.order.nan_key);
    wk_number result;
    if (job->op == WK_OP_ARGMIN || job->op == WK_OP_ARGMAX) {
        result.i64 = is_none ? -1 : (int64_t)found.best.position;
    } else if (!is_none && wki_key_tells_value(&job->how.order, found.best.key)) {
        result = wki_number_of_key(job->type, &job->how.order, found.best.key);
    } else if (!is_none) {
        size_t at = wki_index_in(job, extent, found.best.position);
        result.f64 = wki_plain_double(wki_real_at(job->type, job->x, at));
    } else if (is_float) {
        result.f64 = (double)NAN;
    } else {
        bool is_signed = wki_type_is_signed_integer(job->type);
        uint64_t greatest = job->how.order.size_bits >> is_signed;
        result.u64 = job->op == WK_OP_MIN ? greatest : is_signed ? ~greatest : 0;
    }
    return result;
}

/* What the op makes of segment s, given its total. */
WKI_FOLDED wk_number wki_segment_result(wki_reduction_kind kind, const wki_segment_reduction *job,
                                        size_t s, wki_extent extent, wki_partial total)
{
    wk_number result;
    result.u64 = extent.count - (kind == WKI_REAL_SUM ? total.real.skipped : 0);
    if (job->op == WK_OP_COUNT)
        return result;
    if (kind == WKI_REAL_SUM && job->op == WK_OP_NORM) {
        result.f64 = wki_plain_double(wki_norm_result(job, extent, total.real.sum));
    } else if (kind == WKI_REAL_SUM) {
        result.f64 = wki_plain_double(job->op == WK_OP_SUM ? total.real.sum
                                                           : total.real.sum / (double)result.u64);
    } else if (kind == WKI_EXACT_SUM && job->op == WK_OP_SUM) {
        result.u64 = total.exact[0];
        if (total.exact[1] !=
            (wki_type_is_signed_integer(job->type) && result.i64 < 0 ? UINT64_MAX : 0))
            wki_segment_fault(&job->list, s, WKI_SUM_OVERFLOWS);
    } else if (kind == WKI_EXACT_SUM) {
        int64_t low = (int64_t)total.exact[0];
        double high = (double)((int64_t)total.exact[1] + (low < 0));
        result.f64 = wki_plain_double((high * 0x1p64 + (double)low) / (double)extent.count);
    } else {
        result = wki_extreme_result(job, extent, total);
    }
    return result;
}

WKI_FOLDED void wki_put_result(const wki_segment_reduction *job, size_t s, wk_number result)
{
    if (!job->keeps_type)
        job->results[s] = result;
    else if (job->how.order.sign_bit)
        wki_put_real(job->type, job->results, s, result.f64);
    else
        wki_put_integer(job->type, job->results, s, result.u64);
}

#ifndef WKI_OPENCL_C
typedef wk_status wki_segment_reduce_step(wk_context *ctx, const wki_segment_reduction *job,
                                          wki_layout *scratch);
wki_segment_reduce_step wki_cpu_reduce_segments, wki_cuda_reduce_segments,
    wki_opencl_reduce_segments;
wki_segment_reduce_step wki_cpu_reduce_columns, wki_cuda_reduce_matrix;
wki_segment_reduce_step wki_cpu_reduce_runs, wki_cuda_reduce_runs, wki_opencl_reduce_runs;

/* For other subjects: plans or runs the reduction, whose how it fills in, on that back end. Unless
 * flags has WK_NO_WAIT it waits where it must to report bad input, and calls a segment `noun`. */
wk_status wki_reduce_segments(wk_context *ctx, wki_backend_id backend, wki_segment_reduction job,
                              unsigned flags, const char *noun, wki_layout *scratch);

/* Of a GPU, for such a reduction. */
static inline unsigned wki_needs_for_op(wk_op op, wk_type type)
{
    return op == WK_OP_MEAN ? wki_needs_for_reals(type) : wki_needs_for_floats(type);
}

/* Whether the op reads the values, and whether their sum may then overflow. */
static inline bool wki_op_reads_values(wk_op op, wk_type type, unsigned flags)
{
    return op != WK_OP_COUNT || (wki_type_is_float(type) && (flags & WK_SKIP_NAN));
}

static inline bool wki_sum_may_overflow(wk_op op, wk_type type, size_t count)
{
    return op == WK_OP_SUM && !wki_type_is_float(type) &&
           (wki_type_bytes(type) == 8 || count > UINT32_MAX);
}
#endif

/* ---- Scans ---- */

typedef struct {
    wki_segment_list list;
    wk_type type;
    wki_scan_job how;
    WKI_GLOBAL const void *in;
    WKI_GLOBAL void *out;
} wki_segment_scan;

#ifndef WKI_OPENCL_C
wk_status wki_cpu_scan_segments(wk_context *ctx, const wki_segment_scan *job, wki_layout *scratch);
wk_status wki_opencl_scan_segments(wk_context *ctx, const wki_segment_scan *job,
                                   wki_layout *scratch);
wk_status wki_cuda_scan_segments(wk_context *ctx, const wki_segment_scan *job, wki_layout *scratch);
#endif

WKI_END_C

#endif
