/* Equal bins, and which of them a value falls in. The job is a wki_bins, and the vectors' y is
 * NULL or the caller's edges. */
#ifndef WKI_VECTOR_HISTOGRAM_H
#define WKI_VECTOR_HISTOGRAM_H

#include "primitives/vectors.h"

WKI_BEGIN_C

typedef struct {
    double low, high;
    double width, per_unit; /* of one bin, and 1 / width */
    int32_t count;
    WKI_GLOBAL const double *edges; /* the caller's, where the processor reaches them; or NULL */
} wki_bins;

WKI_FOLDED double wki_bin_edge(const wki_bins *bins, double index)
{
    return index * bins->width + bins->low;
}

/* The value's bin, or bins->count if it has none. Scaling alone would put some values on the wrong
 * side of an edge as it is printed, so scaling only finds the nearest edge, and a comparison with
 * that edge decides. */
WKI_FOLDED int32_t wki_bin_of(const wki_bins *bins, double value)
{
    /* Adding this rounds to a whole number, which is then the sum's low 32 bits. */
    const double rounder = 0x1.8p52;
    double rounded = (value - bins->low) * bins->per_unit + rounder;
    uint64_t bits = 0;
    memcpy(&bits, &rounded, sizeof bits);
    uint32_t nearest = (uint32_t)bits, last = (uint32_t)bins->count;
    double edge = bins->edges ? bins->edges[(int32_t)(nearest < last ? nearest : last)]
                              : wki_bin_edge(bins, rounded - rounder);
    uint32_t below = nearest - (value < edge);
    int32_t bin = (int32_t)(below < last ? below : last - 1);
    return ((value >= bins->low) & (value <= bins->high)) ? bin : bins->count;
}

#ifndef WKI_OPENCL_C
size_t wki_cpu_histogram_scratch_bytes(const wk_context *ctx, wki_vectors all);
wk_status wki_cpu_histogram(wk_context *ctx, wki_vectors all, size_t first, void *scratch,
                            void *bins);
wk_status wki_opencl_histogram(wk_context *ctx, wki_vectors chunk, size_t first, void *scratch,
                               void *bins);
wk_status wki_cuda_histogram(wk_context *ctx, wki_vectors chunk, size_t first, void *scratch,
                             void *bins);
#endif

WKI_END_C

#endif
