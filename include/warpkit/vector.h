/* Arithmetic on arrays of numbers: element by element, reductions, scans and histograms.
 *
 * Every result has the same bits on every back end, with any number of threads, in every run.
 * Floats are summed in double precision along one fixed tree, a product is rounded before it is
 * added, and a NaN that is computed is always the positive quiet NaN. Every call takes every type;
 * a WK_F16 or WK_BF16 output is computed as a WK_F32 one is, and then rounded to nearest even.
 *
 * A NaN in the input makes a reduction NaN, and a scan NaN from there on; with WK_SKIP_NAN it
 * counts as absent. count may be 0 unless stated, and then the arrays may be NULL. An output may be
 * the very same array as an input, but must not overlap one in any other way. A single result may
 * be in any kind of memory, and the call returns when it is there. */
#ifndef WARPKIT_VECTOR_H
#define WARPKIT_VECTOR_H

#include "sort.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    WK_SKIP_NAN = 0x100,  /* reductions and scans; no effect on integers */
    WK_EXCLUSIVE = 0x200, /* wk_scan */
    WK_NO_WRAP = 0x400,   /* wk_scan; no effect on floats */
    WK_KEEP_TYPE = 0x4000 /* wk_reduce_rows and wk_reduce_columns */
};

/* A result, widened: u64 for an array of unsigned integers, i64 for signed ones, f64 for floats. */
typedef union wk_number {
    uint64_t u64;
    int64_t i64;
    double f64;
} wk_number;

/* out[i] = x[i] + y[i]. Integers wrap. */
WK_API wk_status wk_add(wk_context *context, wk_type type, const void *x, const void *y, void *out,
                        size_t count);

/* y[i] = alpha x[i] + y[i]. For floats but WK_F64, alpha is first rounded to a float. For integers,
 * which wrap, it must be a whole number of at most 2^53 in size. */
WK_API wk_status wk_axpy(wk_context *context, wk_type type, double alpha, const void *x, void *y,
                         size_t count);

/* The same, into out[i]. */
WK_API wk_status wk_axpy_into(wk_context *context, wk_type type, double alpha, const void *x,
                              const void *y, void *out, size_t count);

/* The sum of x[i], and of x[i] y[i]. Integers are summed exactly: the call fails, with
 * WK_BAD_INPUT, only if the true total does not fit the result. wk_sum of floats is infinite only
 * if a term is, or if the total is past the largest double. */
WK_API wk_status wk_sum(wk_context *context, wk_type type, const void *x, size_t count,
                        wk_number *total, unsigned flags);
WK_API wk_status wk_dot(wk_context *context, wk_type type, const void *x, const void *y,
                        size_t count, wk_number *total, unsigned flags);

/* The two-norm and the mean. Neither overflows or underflows on the way to a result that a double
 * holds. The mean of no values is WK_BAD_INPUT. */
WK_API wk_status wk_norm(wk_context *context, wk_type type, const void *x, size_t count,
                         double *norm, unsigned flags);
WK_API wk_status wk_mean(wk_context *context, wk_type type, const void *x, size_t count,
                         double *mean, unsigned flags);

/* The position, from 0, of the first least or greatest element, where -0 equals +0. Without
 * WK_SKIP_NAN that is the first NaN, if there is one. No values is WK_BAD_INPUT. */
WK_API wk_status wk_argmin(wk_context *context, wk_type type, const void *x, size_t count,
                           int64_t *position, unsigned flags);
WK_API wk_status wk_argmax(wk_context *context, wk_type type, const void *x, size_t count,
                           int64_t *position, unsigned flags);

/* The element at that position. */
WK_API wk_status wk_min(wk_context *context, wk_type type, const void *x, size_t count,
                        wk_number *least, unsigned flags);
WK_API wk_status wk_max(wk_context *context, wk_type type, const void *x, size_t count,
                        wk_number *greatest, unsigned flags);

/* Writes in[0] + ... + in[i] to out[i]; with WK_EXCLUSIVE the sum stops at in[i - 1], and out[0] is
 * 0. The exclusive scan is the inclusive one moved up a place, and neither ever falls unless a term
 * is negative, rounding included.
 * Integers wrap. With WK_NO_WRAP, a sum that does not fit the type gives WK_BAD_INPUT and its
 * position in the message; out is then undefined. */
WK_API wk_status wk_scan(wk_context *context, wk_type type, const void *in, void *out, size_t count,
                         unsigned flags);

/* ---- By row and by segment ----
 *
 * Rows lie one after another. Segment s is the elements from offsets[s] up to offsets[s + 1], so
 * there are segment_count + 1 offsets, of WK_I32, WK_U32, WK_I64 or WK_U64. Offsets that fall, or
 * lie outside 0 to count, are WK_BAD_INPUT. A result depends on its own row or segment alone.
 *
 * With WK_NO_WAIT and device memory alone, the calls never wait, and so cannot report bad input:
 * wrong offsets give undefined results, and integer sums wrap. */

/* What a row or segment is reduced to, and in which member of wk_number. */
typedef enum wk_op {
    WK_OP_SUM = 0,    /* widened; an integer total that does not fit is WK_BAD_INPUT */
    WK_OP_MIN = 1,    /* widened; of no values, NaN or the type's greatest integer */
    WK_OP_MAX = 2,    /* widened; of no values, NaN or the type's least integer */
    WK_OP_MEAN = 3,   /* f64: the sum over the count; NaN of no values */
    WK_OP_COUNT = 4,  /* i64: the number of values, which with WK_SKIP_NAN leaves out NaNs */
    WK_OP_ARGMIN = 5, /* i64: from the start of the row or segment; -1 of no values */
    WK_OP_ARGMAX = 6,
    WK_OP_NORM = 7 /* f64: the two-norm, without overflow or underflow; for floats alone */
} wk_op;

/* One wk_number for each row or segment. They take WK_SKIP_NAN and WK_NO_WAIT. Floats are summed
 * along another fixed tree than wk_sum's, so the last bits may differ from that call's.
 * With WK_KEEP_TYPE, minima and maxima, and the sums, means and norms of floats, are not widened:
 * results is then an array of x's type. */
WK_API wk_status wk_reduce_rows(wk_context *context, wk_type type, const void *x, size_t rows,
                                size_t row_length, wk_op op, void *results, unsigned flags);
WK_API wk_status wk_reduce_segments(wk_context *context, wk_type type, const void *x, size_t count,
                                    wk_type offset_type, const void *offsets, size_t segment_count,
                                    wk_op op, wk_number *results, unsigned flags);

/* One result for each of the row_length columns: the bits that wk_reduce_rows gives for the
 * transpose. */
WK_API wk_status wk_reduce_columns(wk_context *context, wk_type type, const void *x, size_t rows,
                                   size_t row_length, wk_op op, void *results, unsigned flags);

/* For each row or segment, the very bits that wk_scan gives for it alone. They take WK_SKIP_NAN,
 * WK_EXCLUSIVE and WK_NO_WAIT. Elements of out that are in no segment stay as they were. */
WK_API wk_status wk_scan_rows(wk_context *context, wk_type type, const void *in, void *out,
                              size_t rows, size_t row_length, unsigned flags);
WK_API wk_status wk_scan_segments(wk_context *context, wk_type type, const void *in, void *out,
                                  size_t count, wk_type offset_type, const void *offsets,
                                  size_t segment_count, unsigned flags);

/* ---- Histograms ---- */

#define WK_MAX_BINS ((size_t)1 << 30)

/* Splits low to high into equal bins and writes to counts[b] how many elements, taken as doubles,
 * have edges[b] <= x < edges[b + 1]; the last bin also takes high itself. Elements outside the
 * range and NaNs are not counted. Needs finite low < high, and bins that are wide enough for
 * doubles to tell their edges apart. counts must not overlap x. */
WK_API wk_status wk_histogram(wk_context *context, wk_type type, const void *x, size_t count,
                              double low, double high, size_t bins, uint64_t *counts);

/* The same, with bins + 1 edges of the caller's own, such as those rounded to the elements' type.
 * The first must be low, the last high, and each less than half a bin from the one that it
 * replaces. That is not checked; otherwise an element may be counted in another bin. edges may be
 * NULL. */
WK_API wk_status wk_histogram_with_edges(wk_context *context, wk_type type, const void *x,
                                         size_t count, double low, double high, size_t bins,
                                         const double *edges, uint64_t *counts);

/* Writes the bins + 1 equal edges to host memory. They are those of numpy.linspace. */
WK_API wk_status wk_histogram_edges(wk_context *context, double low, double high, size_t bins,
                                    double *edges);

#ifdef __cplusplus
}
#endif

#endif
