/* Timing the GPU's sorts against CUB's. */
#ifndef WKI_CALIBRATION_SORTS_H
#define WKI_CALIBRATION_SORTS_H

#include "bench/calibration/workloads.h"

/* Finds wki_model's cub_sorts, which the GPU's context then goes by. A class whose keys do not fit
 * arrays of so many bytes is left to our methods. */
wk_status wki_time_sorts(wk_context *gpu, wk_context *cpu, void *source,
                         const wki_workload_arrays *arrays, size_t array_bytes,
                         uint64_t *cub_sorts);

#endif
