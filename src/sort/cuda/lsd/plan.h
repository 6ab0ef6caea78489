/* The LSD radix sort (job.cuh) as the host sees it. It never waits, unless it is to probe. */
#ifndef WKI_LSD_PLAN_H
#define WKI_LSD_PLAN_H

#include "sort/cuda/run.h"

WKI_BEGIN_C

typedef struct {
    bool large_tiles;
    uint32_t tiles;

    /* It first samples the keys, and declines unless they differ in few bytes or have few values.
     */
    bool probes;
} wki_lsd_plan;

/* For a whole array of under 2^30 keys; false for others, and with too little shared memory. */
bool wki_plan_lsd_sort(const wki_cuda_device *gpu, const wki_sort_shape *shape, wki_lsd_plan *plan);
size_t wki_lsd_scratch_bytes(const wki_lsd_plan *plan, const wki_sort_shape *shape);
cudaError_t wki_lsd_sort(const wki_sort_run *run, const wki_lsd_plan *plan,
                         wki_sort_verdict *verdict);

WKI_END_C

#endif
