/* One merge of two sorted arrays, checked, as merge.c hands it to a back end. */
#ifndef WKI_SORT_MERGING_H
#define WKI_SORT_MERGING_H

#include "core/call.h"
#include "sort/order.h"

WKI_BEGIN_C

typedef struct {
    WKI_GLOBAL const void *keys, *values;
    size_t count;
} wki_merge_input;

/* Keys alone are compared by their radix keys, and pairs as in a stable sort. */
typedef struct {
    wki_order order;
    size_t key_bytes;
    size_t value_size; /* 0 for keys alone */
    wki_merge_input a, b;
    WKI_GLOBAL void *keys, *values;
    uint64_t ignored_bits; /* of the radix keys; only wki_cpu_merge takes any */
} wki_merging;

#ifndef WKI_OPENCL_C
/* The CPU's one merge, by merge path: all of it, or the items of the result from first up to end.
 * It also takes unsigned keys of 16 bytes, and NULL to write no keys of pairs. One thread may
 * write the whole result over a, if both start at the same place. */
void wki_cpu_merge(wki_simd simd, int threads, const wki_merging *job);
void wki_cpu_merge_part(wki_simd simd, const wki_merging *job, size_t first, size_t end);

/* On unsorted inputs these stay within the arrays. */
typedef wk_status wki_merger(wk_context *ctx, const wki_merging *job, wki_layout *layout);
wki_merger wki_cpu_merge_by_rank, wki_cpu_merge_by_path;
wki_merger wki_cuda_merge_by_rank, wki_cuda_merge_by_path, wki_opencl_merge;

/* Sets *first to the first of the input's keys that is below the one before it, or to SIZE_MAX. */
typedef wk_status wki_disorder_finder(wk_context *ctx, const wki_merging *job,
                                      const wki_merge_input *input, wki_layout *layout,
                                      size_t *first);
wki_disorder_finder wki_cpu_find_disorder, wki_cuda_find_disorder, wki_opencl_find_disorder;
#endif

WKI_END_C

#endif
