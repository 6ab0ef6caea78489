/* Runs of equal neighbours. The first element of a run is its head. */
#ifndef WKI_PRIMITIVES_RUNS_H
#define WKI_PRIMITIVES_RUNS_H

#include "core/memory.h"
#include "primitives/keys.h"

WKI_BEGIN_C

/* Any output but run_count may be NULL. */
typedef struct {
    wk_type type;
    size_t count;
    WKI_GLOBAL const void *keys;
    WKI_GLOBAL const void *origins; /* may be NULL; where each key stood before a sort */
    wk_type origin_type;            /* WK_U32 or WK_I64 */

    WKI_GLOBAL void *run_keys;
    WKI_GLOBAL int64_t *lengths;
    WKI_GLOBAL int64_t *starts;  /* the origin of each head */
    WKI_GLOBAL int64_t *inverse; /* at each key's origin, the number of its run */
    WKI_GLOBAL size_t *run_count;
} wki_run_job;

/* The bits that stand for a run: +0 for either zero, and the positive quiet NaN for any. */
WKI_FOLDED uint64_t wki_plain_key(const wki_key_order *order, uint64_t bits)
{
    uint64_t size = bits & order->size_bits;
    return size == 0 ? 0 : size > order->infinity ? order->infinity | order->infinity >> 1 : bits;
}

WKI_FOLDED size_t wki_origin_of(const wki_run_job *job, size_t i)
{
    return !job->origins                ? i
           : job->origin_type == WK_U32 ? ((WKI_GLOBAL const uint32_t *)job->origins)[i]
                                        : ((WKI_GLOBAL const uint64_t *)job->origins)[i];
}

#ifndef WKI_OPENCL_C
typedef wk_status wki_runs_step(wk_context *ctx, const wki_run_job *job, wki_layout *scratch);
wki_runs_step wki_cpu_find_runs, wki_cuda_find_runs, wki_opencl_find_runs;
#endif

WKI_END_C

#endif
