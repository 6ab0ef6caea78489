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
WK_API wk_status wk_sort_with_algorithm(wk_context *context, const char *algorithm, wk_type type,
                                        void *keys, size_t count, unsigned flags);
WK_API wk_status wk_argsort_with(wk_context *context, const char *algorithm, wk_type type,
                                 const void *keys, size_t count, int64_t *order, unsigned flags);
WK_API wk_status wk_sort_pairs_with(wk_context *context, const char *algorithm, wk_type type,
                                    void *keys, void *values, size_t value_size, size_t count,
                                    unsigned flags);

/* wk_sort_with, given six arguments, is wk_sort_with_algorithm. */
#ifdef __cplusplus
}
extern "C++" inline wk_status wk_sort_with(wk_context *context, const char *algorithm, wk_type type,
                                           void *keys, size_t count, unsigned flags)
{
    return wk_sort_with_algorithm(context, algorithm, type, keys, count, flags);
}
#else
/* The preprocessor also counts the commas within a compound literal of wk_sort_args, so where it
 * sees six, the type of the last decides. Put a compound literal of keys in parentheses. */
/* clang-format off */
#define WKI_SECOND(first, second, ...) second
#define WKI_SECOND_OF(...) WKI_SECOND(__VA_ARGS__)
#define WKI_IF_SIX(last) , (__extension__ _Generic((last), size_t: wk_sort_with, default: wk_sort_with_algorithm))
#define WKI_SORT_FORM(a, b, c, d, e, last, next, ...) WKI_SECOND_OF(next(last), wk_sort_with, )
#define wk_sort_with(...) WKI_SORT_FORM(__VA_ARGS__, WKI_IF_SIX, , , , )(__VA_ARGS__)
/* clang-format on */
#endif

#endif
