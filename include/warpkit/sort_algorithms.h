/* The sorts of warpkit/sort.h by a chosen algorithm, to learn from and to compare.
 *
 * Every algorithm runs on the GPU and on the CPU, takes every type in either direction, and gives
 * the same bytes as wk_sort, wk_argsort and wk_sort_pairs. docs/algorithms.md describes them.
 *
 * All but "radix" may wait for the stream, and so refuse WK_NO_WAIT. They also need room for the
 * whole job: a "gpu" context that lacks it fails with WK_OUT_OF_MEMORY, and an "auto" context sorts
 * on the CPU. */
#ifndef WARPKIT_SORT_ALGORITHMS_H
#define WARPKIT_SORT_ALGORITHMS_H

#include "sort.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The library owns these records and may add fields at their end. */
typedef struct wk_algorithm {
    const char *name;
    const char *idea; /* in a line */
    /* If not 0, the time grows as the square of the count, and more keys than this need WK_FORCE.
     * The refusal is WK_BAD_INPUT, and its message estimates the time. */
    size_t max_keys;
    /* If not 0, keys that span more values than this are refused with WK_BAD_INPUT. */
    uint64_t max_range;
} wk_algorithm;

/* "odd-even", "insertion", "quick", "merge", "counting-atomic", "counting", "thrust" and "radix",
 * by index from 0; NULL past the last. */
WK_API const wk_algorithm *wk_sort_algorithm(int index);

enum { WK_FORCE = 0x800 };

/* algorithm is one of those names, or NULL for the default, "radix". The quadratic algorithms call
 * the progress callback; if that stops them, the arrays still hold all their items. */
WK_API wk_status wk_sort_with(wk_context *context, const char *algorithm, wk_type type, void *keys,
                              size_t count, unsigned flags);
WK_API wk_status wk_argsort_with(wk_context *context, const char *algorithm, wk_type type,
                                 const void *keys, size_t count, int64_t *order, unsigned flags);
WK_API wk_status wk_sort_pairs_with(wk_context *context, const char *algorithm, wk_type type,
                                    void *keys, void *values, size_t value_size, size_t count,
                                    unsigned flags);

#ifdef __cplusplus
}
#endif

#endif
