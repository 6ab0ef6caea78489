/* The order of warpkit/sort.h as a plain serial merge sort of typed values. It shares nothing with
 * the library's codes. */
#ifndef TEST_SORT_REFERENCE_H
#define TEST_SORT_REFERENCE_H

#include "support/harness.h"

WKI_BEGIN_C

/* The position of the key that sorts into each place; the caller frees it. stable picks the order
 * of wk_argsort and wk_sort_pairs, in place of that of wk_sort. */
int64_t *reference_order(wk_type type, const void *keys, size_t count, bool descending,
                         bool stable);

WKI_END_C

#endif
