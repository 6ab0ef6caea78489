/* The GPU sort in a build without nvcc, where wki_gpu_enter fails before either is reached. */
#include "core/gpu.h"
#include "sort/job.h"

size_t wki_gpu_sort_scratch_bytes(const wk_context *ctx, const wki_sort_job *job)
{
    return 0;
}

wk_status wki_gpu_sort(wk_context *ctx, const wki_sort_job *job, void *d_scratch,
                       const char **method)
{
    return wki_gpu_start(ctx);
}
