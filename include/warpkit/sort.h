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

/* Every option of a sort. 0 or NULL means "not used"; later versions add fields at the end.
 *
 *     wk_sort_args args = {.type = WK_U32, .count = n, .keys = cells, .key_bits = 21,
 *                          .order = order, .order_type = WK_U32};
 *     wk_sort_with(context, &args, sizeof args);
 */
typedef struct wk_sort_args {
    wk_type type;
    unsigned flags; /* WK_DESCENDING, WK_NO_WAIT */
    size_t count;   /* of all the keys, however many rows or segments they make */
    const void *keys;
    void *sorted_keys; /* keys itself, another array, or NULL */

    const void *values;
    void *sorted_values; /* values itself, or another array */
    size_t value_size;   /* in bytes, at any alignment */

    void *order;        /* positions, from the start of each row or segment */
    wk_type order_type; /* WK_I32, WK_U32 or WK_I64; it must hold row_length - 1, or count - 1 */

    /* Unsigned keys are compared by this many low bits alone. The upper bits travel with them. */
    unsigned key_bits;

    /* Rows of this length, which divides count, each sorted by itself ... */
    size_t row_length;

    /* ... or segments, as in warpkit/sort_segments.h: segment_count + 1 offsets. Keys outside every
     * segment are copied with their values, and their positions are their indices. */
    const void *offsets;
    wk_type offset_type; /* WK_I32, WK_U32, WK_I64 or WK_U64 */
    size_t segment_count;

    size_t limit; /* top k: only the first so many of each row are written, packed */

    /* In any memory, read in stream order: only the first so many keys take part, and nothing is
     * written past them. More than count means count. Not with rows or segments. */
    const size_t *live_count;
} wk_sort_args;

/* args_size is sizeof(wk_sort_args). Fields that this library does not know must be 0.
 *
 * With values, order or fewer key_bits than the type has, the sort is stable, as wk_sort_pairs is.
 * Otherwise it has the order of wk_sort. An output is either its own input or apart from every
 * other array. Options that contradict one another are refused with WK_BAD_ARGUMENT. */
WK_API wk_status wk_sort_with(wk_context *context, const wk_sort_args *args, size_t args_size);

/* As wk_sort_scratch_bytes. Of the pointers in args it only asks which are NULL or equal. */
WK_API wk_status wk_sort_with_scratch_bytes(wk_context *context, const wk_sort_args *args,
                                            size_t args_size, wk_memory kind, size_t *bytes);

#ifdef __cplusplus
}
#endif

#endif
