/* The algorithms of table.c on each back end, as sorts of packed keys (sort/classic/packed_keys.h).
 */
#ifndef WKI_SORT_ALGORITHMS_H
#define WKI_SORT_ALGORITHMS_H

#include "sort/classic/packed_keys.h"

WKI_BEGIN_C

wki_packed_sort wki_cpu_odd_even, wki_cpu_insertion, wki_cpu_quick, wki_cpu_merge_sort;
wki_packed_sort wki_cpu_counting, wki_cpu_counting_atomic, wki_cpu_byte_radix;

wki_packed_sort wki_cuda_odd_even, wki_cuda_insertion, wki_cuda_quick, wki_cuda_merge_sort;
wki_packed_sort wki_cuda_counting, wki_cuda_counting_atomic, wki_cuda_thrust;

/* quick and merge leave runs of up to this many keys to odd-even transposition. */
enum { WKI_LEAF_KEYS = 32 };

/* What some radix keys span. */
typedef struct {
    uint64_t least, most;
    uint64_t varying_bits; /* those in which any radix key differs from the first key's */
} wki_key_span;

WKI_SHARED wki_key_span wki_span_union(wki_key_span a, wki_key_span b)
{
    wki_key_span both = {a.least < b.least ? a.least : b.least, a.most > b.most ? a.most : b.most,
                         a.varying_bits | b.varying_bits};
    return both;
}

/* Of the job's radix keys, in their stable form if the sort is. The first takes keys that the host
 * can read. The second takes device memory, and waits. */
wki_key_span wki_cpu_key_span(const wk_context *ctx, const wki_sort_job *job);
wk_status wki_cuda_key_span(wk_context *ctx, const wki_sort_job *job, wki_key_span *span);

/* The detail of the counting sorts: a radix key's bin is (radix key - least) >> shift. */
typedef struct {
    uint64_t least;
    int shift;
    size_t count;
} wki_key_bins;

/* A stable scatter needs a counter for every bin and every worker, so it takes the bins' numbers in
 * passes of at most most_bits, the low ones first. */
typedef struct {
    int passes, bits;
} wki_digits;

static inline wki_digits wki_digits_for(const wki_key_bins *bins, int most_bits)
{
    int length = bins->count > 1 ? 64 - __builtin_clzll(bins->count - 1) : 1;
    int passes = (length + most_bits - 1) / most_bits;
    wki_digits digits = {passes, (length + passes - 1) / passes};
    return digits;
}

WKI_END_C

#endif
