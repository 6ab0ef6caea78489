#include "primitives/histogram.h"

#include "core/call.h"
#include "core/float_mode.h"

#include <float.h>

static const wki_vector_operation HISTOGRAM = {
    .phase = "histogram",
    .x_name = "x",
    .work = WKI_WORK_HISTOGRAM,
    .never_waits = true,
    .methods = {WKI_ON_CPU(
                    {"counts for each thread", wki_cpu_histogram, wki_cpu_histogram_scratch_bytes}),
                WKI_ON_OPENCL({"counts for each work-group", wki_opencl_histogram, NULL}),
                WKI_ON_CUDA({"counts for each block", wki_cuda_histogram, NULL})},
};

static wk_status plan_bins(wk_context *ctx, double low, double high, size_t count, wki_bins *bins)
{
    if (count == 0 || count > WK_MAX_BINS)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "bins is %zu: use 1 to %zu", count, WK_MAX_BINS);
    if (!(low < high) || !isfinite(high - low))
        return wki_fail(ctx, WK_BAD_ARGUMENT,
                        "the range is %.17g to %.17g: it must rise, by a finite amount", low, high);
    double width = (high - low) / (double)count;
    /* An edge is then off by well under half a bin, as wki_bin_of needs. */
    if (width < DBL_MIN || (count > 1 && width < 2 * DBL_EPSILON * fmax(fabs(low), fabs(high))))
        return wki_fail(ctx, WK_BAD_ARGUMENT,
                        "doubles cannot tell apart the edges of %zu bins from %.17g to %.17g: use "
                        "fewer bins or a wider range",
                        count, low, high);
    *bins = (wki_bins){low, high, width, 1 / width, (int32_t)count, NULL};
    return WK_OK;
}

wk_status wk_histogram(wk_context *ctx, wk_type type, const void *x, size_t count, double low,
                       double high, size_t bins, uint64_t *counts)
{
    WKI_KEEP_SUBNORMALS;
    return wk_histogram_with_edges(ctx, type, x, count, low, high, bins, NULL, counts);
}

wk_status wk_histogram_with_edges(wk_context *ctx, wk_type type, const void *x, size_t count,
                                  double low, double high, size_t bins, const double *edges,
                                  uint64_t *counts)
{
    WKI_KEEP_SUBNORMALS;
    wki_bins plan;
    wk_status st = wki_vector_check(ctx, type, 0, 0);
    if (st == WK_OK)
        st = plan_bins(ctx, low, high, bins, &plan);
    if (st != WK_OK)
        return st;
    wki_vectors all = {
        .type = type, .count = count, .x = x, .counts = counts, .bins = bins, .y = edges};
    /* The counts must be cleared wherever they live, so no elements become one without a bin. */
    static const double no_bin = NAN;
    if (count == 0)
        all = (wki_vectors){WK_F64, 1, &no_bin, NULL, NULL, counts, bins};
    wki_vector_operation typed = HISTOGRAM;
    typed.needs = wki_needs_for_reals(all.type);
    return wki_vector_run(ctx, &typed, all, &plan);
}

wk_status wk_histogram_edges(wk_context *ctx, double low, double high, size_t bins, double *edges)
{
    WKI_KEEP_SUBNORMALS;
    wki_bins plan;
    wki_array array = {"edges", edges, bins + 1, sizeof *edges, sizeof *edges, WK_HOST};
    wk_status st = wki_usable(ctx);
    if (st == WK_OK)
        st = plan_bins(ctx, low, high, bins, &plan);
    if (st == WK_OK)
        st = wki_admit_arrays(ctx, &array, 1);
    if (st == WK_OK && array.kind == WK_DEVICE)
        st = wki_fail(ctx, WK_BAD_ARGUMENT, "edges is device memory: use host memory");
    if (st == WK_OK)
        st = wki_ready_for_cpu(ctx, &array, 1);
    if (st != WK_OK)
        return st;
    for (size_t i = 0; i < bins; i++)
        edges[i] = wki_bin_edge(&plan, (double)i);
    edges[bins] = high;
    return WK_OK;
}
