#ifndef WKI_VECTOR_CPU_REDUCE_AVX512_H
#define WKI_VECTOR_CPU_REDUCE_AVX512_H

#include "primitives/reduce.h"

enum { WKI_WIDE_LEAVES = 8, WKI_WIDE_BYTES = WKI_WIDE_LEAVES * WKI_LEAF_BYTES };

#if defined(__x86_64__)
/* The subtree over up to WKI_WIDE_BYTES of floats at x, or of their products with those at y. */
double wki_sum_wide_leaves(wk_type type, bool prefetches, const void *x, const void *y,
                           size_t bytes);

/* Software prefetches cost an EPYC about a fifth of its speed here. */
static inline bool wki_sums_gain_by_prefetching(void)
{
    return __builtin_cpu_is("intel");
}
#else
/* No context has AVX-512. */
#define wki_sum_wide_leaves(type, prefetches, x, y, bytes) ((void)(prefetches), 0.0)
#define wki_sums_gain_by_prefetching() false
#endif

#endif
