/* Runs as the GPU marks them for a reduction: with a bit for each key, where a list of offsets
 * could take eight bytes. A span is the keys whose bits one warp holds. */
#ifndef WKI_PRIMITIVES_RUNS_CUH
#define WKI_PRIMITIVES_RUNS_CUH

#include "primitives/cuda/flagged.cuh"
#include "primitives/runs.h"

constexpr int SPAN = WARP_LANES * WARP_LANES;

/* The first two arrays cover a whole number of FLAG_TILE keys. */
struct run_marks {
    uint32_t *heads;
    size_t *runs_through; /* by span: the heads in it and before it */
    size_t *starts;       /* by run, for a span's first and last head only; then the count */
};

/* As wki_cuda_find_runs. marks may be all null. */
cudaError_t wki_cuda_mark_runs(const wki_cuda_device *gpu, const wki_run_job &job, run_marks marks,
                               wki_layout *scratch);

#endif
