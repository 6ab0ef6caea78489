/* Sorted search on the CPU. A batch of binary searches moves in step and without branches, so their
 * cache misses overlap (Khuong and Morin, "Array Layouts for Comparison-Based Searching", 2017). */
#include "primitives/search.h"

#include "primitives/cpu/parts.h"
#include "primitives/vectors.h"

enum { BATCH = 64 };

/* Among count keys from first on, finds for each limit the first that is not below it. The keys are
 * fetched in a loop of their own, so that the comparisons vectorise. */
WKI_SIMD_BODY void search_batch(wk_type type, const wki_search_job *job, size_t first, size_t count,
                                const uint64_t *limits, size_t queries, size_t *restrict at)
{
    const wki_key_order order = job->order;
    const size_t bytes = wki_type_bytes(type);
    uint64_t fetched[BATCH];
    for (size_t i = 0; i < queries; i++)
        at[i] = first;
    while (count > 0) {
        size_t half = (count + 1) / 2;
        const char *middle = (const char *)job->keys + (half - 1) * bytes;
#pragma GCC unroll 8
        for (size_t i = 0; i < queries; i++)
            fetched[i] = wki_integer_at(type, middle, at[i]);
#pragma omp simd
        for (size_t i = 0; i < queries; i++)
            at[i] += wki_key64(wki_type_is_float(type), &order, fetched[i]) < limits[i] ? half : 0;
        count -= half;
    }
}

/* Queries in order mostly lie just after the answer to the last batch. If all do, few keys are
 * searched. */
WKI_SIMD_BODY void search_typed(wk_type type, const wki_search_job *job, size_t begin, size_t end)
{
    size_t count = wki_live_keys(job);
    size_t window = (size_t)4 * BATCH * (count / job->query_count + 1);
    uint64_t limits[BATCH];
    bool takes_all[BATCH];
    size_t at[BATCH] = {0};
    for (size_t first = begin, low = 0; first < end; first += BATCH) {
        size_t queries = wki_min(BATCH, end - first);
        uint64_t least = UINT64_MAX;
        uint64_t greatest = 0;
        for (size_t i = 0; i < queries; i++) {
            wki_bound bound = wki_bound_of(type, job, first + i);
            limits[i] = bound.limit;
            takes_all[i] = bound.takes_all;
            least = wki_min(least, bound.limit);
            greatest = wki_max(greatest, bound.limit);
        }
        size_t high = low + window;
        if (low > 0 && wki_key_at(type, &job->order, job->keys, low - 1) >= least)
            low = 0;
        if (high >= count || wki_key_at(type, &job->order, job->keys, high) < greatest)
            high = count;
        search_batch(type, job, low, high - low, limits, queries, at);
        for (size_t i = 0; i < queries; i++)
            wki_put_position(job, first + i, takes_all[i] ? count : at[i]);
        low = at[queries - 1];
    }
}

WKI_SIMD_BODY void search_range(const wki_search_job *given, size_t begin, size_t end)
{
    const wki_search_job job = *given;
#define TRY(TYPE)                                                                                  \
    if (WKI_KEY_CLASS(job.type) == (TYPE))                                                         \
        search_typed(TYPE, &job, begin, end);
    WKI_EACH_KEY_CLASS(TRY)
}

WKI_SIMD_VARIANTS(search_range, (const wki_search_job *job, size_t begin, size_t end),
                  (job, begin, end));

typedef struct {
    const wki_search_job *job;
    wki_simd simd;
} searcher;

static void search_part(void *context, int part, size_t begin, size_t end)
{
    (void)part;
    const searcher *s = context;
    search_range_variants[s->simd](s->job, begin, end);
}

wk_status wki_cpu_search(wk_context *ctx, const wki_search_job *job, wki_layout *scratch)
{
    searcher s = {job, ctx->simd};
    if (!wki_planning(scratch))
        wki_in_parts(wki_vector_threads(ctx, 256 * job->query_count), job->query_count, search_part,
                     &s);
    return WK_OK;
}
