/* Histograms on the CPU. Bins are found a batch at a time, which vectorises, and then counted. */
#include "vector/histogram.h"

#include "core/memory.h"
#include "core/twins.h"

enum { BATCH = 256 };

WKI_TWIN_BODY void count_typed(wk_type type, wki_bins bins, const void *x, size_t begin, size_t end,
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
WKI_TWIN_BODY void count_range(wki_vectors all, wki_bins bins, size_t begin, size_t end,
                               uint64_t *counts)
{
#define TRY(TYPE)                                                                                  \
    if (all.type == (TYPE))                                                                        \
        count_typed(TYPE, bins, all.x, begin, end, counts);
    WKI_EACH_TYPE(TRY)
#undef TRY
}

WKI_TWINS(count_range, (wki_vectors all, wki_bins bins, size_t begin, size_t end, uint64_t *counts),
          (all, bins, begin, end, counts));

wk_status wki_cpu_histogram(wk_context *ctx, wki_vectors all, void *bins)
{
    /* A thread's own counts pay only if it has more elements than there are bins. */
    int threads = wki_vector_threads(ctx, 28 * all.count);
    size_t parts = wki_min((size_t)threads, wki_max(all.count / (4 * all.bins), 1));
    size_t stride = wki_round_up(all.bins + 1, 16);
    uint64_t *own = NULL;
    wk_status st = wki_scratch(ctx, WKI_CPU, parts * stride * sizeof *own, (void **)&own);
    if (st != WK_OK)
        return st;
    size_t share = wki_divide_up(all.count, parts);
#pragma omp parallel num_threads((int)parts) if (parts > 1)
    {
#pragma omp for
        for (size_t part = 0; part < parts; part++) {
            memset(own + part * stride, 0, stride * sizeof *own);
            count_range_twins[ctx->simd](all, *(wki_bins *)bins, part * share,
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
