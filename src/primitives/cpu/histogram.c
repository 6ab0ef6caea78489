/* Histograms on the CPU. Bins are found a batch at a time, which vectorises, and then counted. */
#include "primitives/histogram.h"

#include "core/simd.h"

enum { BATCH = 256 };

WKI_SIMD_BODY void count_typed(wk_type type, wki_bins bins, const void *x, size_t begin, size_t end,
                               uint64_t *counts)
{
    int32_t found[BATCH];
    for (size_t first = begin; first < end; first += BATCH) {
        size_t count = wki_min(BATCH, end - first);
        for (size_t i = 0; i < count; i++)
            found[i] = wki_bin_of(&bins, wki_real_at(type, x, first + i));
        for (size_t i = 0; i < count; i++)
            counts[found[i]]++;
    }
}

/* counts has one more place, for the elements without a bin. */
WKI_SIMD_BODY void count_range(wki_vectors all, wki_bins bins, size_t begin, size_t end,
                               uint64_t *counts)
{
    bins.edges = all.y;
#define TRY(TYPE)                                                                                  \
    if (all.type == (TYPE))                                                                        \
        count_typed(TYPE, bins, all.x, begin, end, counts);
    WKI_EACH_TYPE(TRY)
#undef TRY
}

WKI_SIMD_VARIANTS(count_range,
                  (wki_vectors all, wki_bins bins, size_t begin, size_t end, uint64_t *counts),
                  (all, bins, begin, end, counts));

/* A thread's own counts pay only if it has more elements than there are bins. */
static size_t parts_for(const wk_context *ctx, wki_vectors all)
{
    size_t threads = (size_t)wki_vector_threads(ctx, 28 * all.count);
    return wki_min(threads, wki_max(all.count / (4 * all.bins), 1));
}

static size_t stride_for(wki_vectors all)
{
    return wki_round_up(all.bins + 1, 16);
}

size_t wki_cpu_histogram_scratch_bytes(const wk_context *ctx, wki_vectors all)
{
    return parts_for(ctx, all) * stride_for(all) * sizeof(uint64_t);
}

wk_status wki_cpu_histogram(wk_context *ctx, wki_vectors all, size_t first, void *scratch,
                            void *bins)
{
    (void)first;
    size_t parts = parts_for(ctx, all);
    size_t stride = stride_for(all);
    uint64_t *own = scratch;
    size_t share = wki_divide_up(all.count, parts);
#pragma omp parallel num_threads((int)parts) if (parts > 1)
    {
#pragma omp for
        for (size_t part = 0; part < parts; part++) {
            memset(own + part * stride, 0, stride * sizeof *own);
            count_range_variants[ctx->simd](all, *(wki_bins *)bins, part * share,
                                            wki_min((part + 1) * share, all.count),
                                            own + part * stride);
        }
#pragma omp for
        for (size_t bin = 0; bin < all.bins; bin++) {
            uint64_t total = 0;
            for (size_t part = 0; part < parts; part++)
                total += own[part * stride + bin];
            all.counts[bin] = total;
        }
    }
    return WK_OK;
}
