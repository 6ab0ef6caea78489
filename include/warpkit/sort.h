/* Sorting arrays of numbers.
 *
 * The order is the same on every back end. NaNs of any sign and payload come last, ascending or
 * descending, and no bit pattern is ever changed.
 *   wk_sort puts -0 before +0 when ascending, and after it when descending. In both directions,
 *   positive NaNs come by rising payload and then negative NaNs by falling payload.
 *   wk_argsort and wk_sort_pairs are stable, descending too. There -0 equals +0, and all NaNs are
 *   equal.
 *
 * On a "gpu" context, arrays too large for the GPU's free memory, its limit or its lent scratch are
 * sorted there in pieces and merged on the CPU, unless one of them is device memory. That takes
 * host scratch of the size of the arrays. An "auto" context sorts such arrays on the CPU.
 *
 * count may be 0, and then the pointers may be NULL. The arrays of one call must not overlap. */
#ifndef WARPKIT_SORT_H
#define WARPKIT_SORT_H

#include "core.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    WK_DESCENDING = 1,
    /* With device memory alone: queue the work and return without ever waiting, at some cost in
     * speed. Such a call can be captured in a CUDA graph, which then owns its scratch memory
     * unless some was lent. With any other memory the flag has no effect. */
    WK_NO_WAIT = 2
};

/* Sorts keys in place. */
WK_API wk_status wk_sort(wk_context *context, wk_type type, void *keys, size_t count,
                         unsigned flags);

/* Writes to order[i] the position, from 0, of the key that sorts into place i. */
WK_API wk_status wk_argsort(wk_context *context, wk_type type, const void *keys, size_t count,
                            int64_t *order, unsigned flags);

/* Sorts keys in place and moves each one's value with it. A value is any value_size bytes, at
 * least 1, at any alignment. */
WK_API wk_status wk_sort_pairs(wk_context *context, wk_type type, void *keys, void *values,
                               size_t value_size, size_t count, unsigned flags);

/* The scratch memory that such a call needs for arrays of the given kind of memory: on the GPU, or
 * on the CPU for a "cpu" context and wherever "auto" would choose it. Keys alone that are already
 * where they are sorted need at most 1.1 times their size plus 64 MiB; arrays that must travel to
 * the GPU need room there too, which the figure includes. */
WK_API wk_status wk_sort_scratch_bytes(wk_context *context, wk_type type, size_t count,
                                       wk_memory kind, size_t *bytes);
WK_API wk_status wk_argsort_scratch_bytes(wk_context *context, wk_type type, size_t count,
                                          wk_memory kind, size_t *bytes);
WK_API wk_status wk_sort_pairs_scratch_bytes(wk_context *context, wk_type type, size_t value_size,
                                             size_t count, wk_memory kind, size_t *bytes);

#ifdef __cplusplus
}
#endif

#endif
