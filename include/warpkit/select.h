/* Picking from arrays: top k, quantiles, sorted search, compaction and gather.
 *
 * Keys may have any type, and are compared as a stable sort compares them (sort.h): -0 equals +0,
 * all NaNs are equal, and they come last in both directions. Every back end gives the same bytes.
 *
 * Rows lie one after another; a plain array is one row. An empty array may be NULL. No output may
 * overlap another array of its call.
 *
 * With device memory alone, a call that takes WK_NO_WAIT never waits if it is given, and the others
 * never wait at all. Such calls can be captured in a CUDA graph. */
#ifndef WARPKIT_SELECT_H
#define WARPKIT_SELECT_H

#include "sort.h"
#include "vector.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { WK_RIGHT = 0x800 /* wk_search_sorted */ };

/* Writes the first k keys of each row's stable sort, in order: the least, or with WK_DESCENDING the
 * greatest. Of equal keys the earlier wins. top_keys and positions each get rows * k items, and
 * either may be NULL; positions count from the start of the row. k may be 0, but not more than
 * row_length. It also takes WK_NO_WAIT. */
WK_API wk_status wk_top_k(wk_context *context, wk_type type, const void *keys, size_t rows,
                          size_t row_length, size_t k, void *top_keys, int64_t *positions,
                          unsigned flags);

/* Writes to results[r * q_count + j] the quantile q[j] of row r; 0.5 gives the median. That is the
 * value at place q[j] (n - 1) of the row's n sorted values, taken as doubles, with linear
 * interpolation between two of them as in numpy.quantile. A zero is +0.
 * A NaN makes all of its row's results NaN; with WK_SKIP_NAN it counts as absent, and a row of
 * nothing else gives NaN. Rows of no values are WK_BAD_INPUT.
 * q is host memory, with values from 0 to 1 in any order. It also takes WK_NO_WAIT. */
WK_API wk_status wk_quantiles(wk_context *context, wk_type type, const void *x, size_t rows,
                              size_t row_length, const double *q, size_t q_count, double *results,
                              unsigned flags);

/* Writes to positions[i] how many keys come before queries[i]: its lower bound. With WK_RIGHT, the
 * keys that equal it count too: its upper bound. keys must be sorted, in descending order with
 * WK_DESCENDING. That is not checked; otherwise a position is some number from 0 to count. */
WK_API wk_status wk_search_sorted(wk_context *context, wk_type type, const void *keys, size_t count,
                                  const void *queries, size_t query_count, int64_t *positions,
                                  unsigned flags);

/* Copies to kept, in order, the items whose byte of mask is not 0, and writes their number to
 * *kept_count, which may be in any kind of memory. An item is any item_size bytes, at any
 * alignment. kept needs room for count items; those past *kept_count stay as they were. */
WK_API wk_status wk_compact(wk_context *context, const void *items, size_t item_size,
                            const uint8_t *mask, size_t count, void *kept, size_t *kept_count);

/* out[i] = items[indices[i]], for indices of any integer type. An index below 0, or not below
 * count, is WK_BAD_INPUT, and out is then undefined. With WK_NO_WAIT it gives an item of zeros
 * instead. */
WK_API wk_status wk_gather(wk_context *context, const void *items, size_t item_size, size_t count,
                           wk_type index_type, const void *indices, size_t index_count, void *out,
                           unsigned flags);

#ifdef __cplusplus
}
#endif

#endif
