/* Sorted search, as a back end gets it. */
#ifndef WKI_PRIMITIVES_SEARCH_H
#define WKI_PRIMITIVES_SEARCH_H

#include "core/memory.h"
#include "primitives/keys.h"

WKI_BEGIN_C

typedef struct {
    wk_type type;
    wki_key_order order;
    bool right;
    size_t count, query_count;
    WKI_GLOBAL const void *keys;
    WKI_GLOBAL const size_t *live_count; /* may be NULL */
    WKI_GLOBAL const void *queries;      /* NULL for the integers from 0 up */
    WKI_GLOBAL void *positions;
    wk_type position_type; /* WK_U32 or WK_U64 */
} wki_search_job;

/* A query as a bound: its answer is the number of keys below limit, or all of them. */
typedef struct {
    uint64_t limit;
    bool takes_all;
} wki_bound;

WKI_FOLDED wki_bound wki_bound_of(wk_type key_class, const wki_search_job *job, size_t i)
{
    uint64_t every_bit = wki_every_bit(wki_type_bytes(key_class));
    wki_bound bound;
    if (job->queries) {
        uint64_t key = wki_key_at(key_class, &job->order, job->queries, i);
        bound.limit = key + job->right;
        bound.takes_all = job->right && key == every_bit;
    } else {
        bound.limit = i + job->order.flip; /* which is the key of 0 */
        bound.takes_all = bound.limit > every_bit;
    }
    return bound;
}

WKI_FOLDED size_t wki_live_keys(const wki_search_job *job)
{
    return job->live_count ? wki_min(*job->live_count, job->count) : job->count;
}

WKI_FOLDED void wki_put_position(const wki_search_job *job, size_t i, size_t position)
{
    if (job->position_type == WK_U32)
        ((WKI_GLOBAL uint32_t *)job->positions)[i] = (uint32_t)position;
    else
        ((WKI_GLOBAL uint64_t *)job->positions)[i] = position;
}

#ifndef WKI_OPENCL_C
wk_status wki_cpu_search(wk_context *ctx, const wki_search_job *job, wki_layout *scratch);
wk_status wki_opencl_search(wk_context *ctx, const wki_search_job *job, wki_layout *scratch);
wk_status wki_cuda_search(wk_context *ctx, const wki_search_job *job, wki_layout *scratch);
#endif

WKI_END_C

#endif
