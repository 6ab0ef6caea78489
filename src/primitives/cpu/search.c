/* Sorted search on the CPU. A batch of binary searches moves in step and without branches, so their
 * cache misses overlap (Khuong and Morin, "Array Layouts for Comparison-Based Searching", 2017). */
#include "primitives/search.h"

#include "primitives/cpu/parts.h"
#include "primitives/vectors.h"

enum { BATCH = 64 };

/* Among count keys from first on, finds for each limit the first that is not below it. */
WKI_SIMD_BODY void search_batch(wk_type type, const wki_search_job *job, size_t first, size_t count,
                                const uint64_t *limits, size_t queries, size_t *restrict at)
{
    const wki_key_order order = job->order;
    const void *keys = job->keys;
    for (size_t i = 0; i < queries; i++)
        at[i] = first;
    while (count > 0) {
        size_t half = (count + 1) / 2;
        for (size_t i = 0; i < queries; i++)
            at[i] +=
                half & (0 - (size_t)(wki_key_at(type, &order, keys, at[i] + half - 1) < limits[i]));
        count -= half;
    }
}

/* Only the keys between a batch's least and greatest query are searched, which is few if the
 * queries are in order. */
WKI_SIMD_BODY void search_typed(wk_type type, const wki_search_job *job, size_t begin, size_t end)
{
    size_t count = wki_live_keys(job);
    uint64_t limits[BATCH];
    bool takes_all[BATCH];
    size_t at[BATCH];
    for (size_t first = begin; first < end; first += BATCH) {
        size_t queries = wki_min(BATCH, end - first);
        uint64_t extremes[2] = {UINT64_MAX, 0};
        for (size_t i = 0; i < queries; i++) {
            wki_bound bound = wki_bound_of(type, job, first + i);
            limits[i] = bound.limit;
            takes_all[i] = bound.takes_all;
            extremes[0] = bound.limit < extremes[0] ? bound.limit : extremes[0];
            extremes[1] = bound.limit > extremes[1] ? bound.limit : extremes[1];
        }
        size_t range[2] = {0, count};
        if (queries == BATCH)
            search_batch(type, job, 0, count, extremes, 2, range);
        search_batch(type, job, range[0], wki_max(range[1], range[0]) - range[0], limits, queries,
                     at);
        for (size_t i = 0; i < queries; i++)
            wki_put_position(job, first + i, takes_all[i] ? count : at[i]);
    }
}

static void search_part(void *context, int part, size_t begin, size_t end)
{
    (void)part;
    const wki_search_job job = *(const wki_search_job *)context;
#define TRY(TYPE)                                                                                  \
    if (WKI_KEY_CLASS(job.type) == (TYPE))                                                         \
        search_typed(TYPE, &job, begin, end);
    WKI_EACH_KEY_CLASS(TRY)
}

wk_status wki_cpu_search(wk_context *ctx, const wki_search_job *job, wki_layout *scratch)
{
    if (!wki_planning(scratch))
        wki_in_parts(wki_vector_threads(ctx, 256 * job->query_count), job->query_count, search_part,
                     (void *)job);
    return WK_OK;
}
