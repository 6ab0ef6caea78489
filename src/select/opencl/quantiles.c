/* Quantiles of sorted rows, on OpenCL. */
#include "backends/opencl/launch.h"
#include "select/opencl/quantile_job.h"

extern const char wki_quantiles_cl[];

#define JOB wki_quantile_launch
static const wki_opencl_source QUANTILES = {
    WKI_SOURCE_OF(quantiles, JOB), .pointers = {WKI_POINTER(all.x), WKI_POINTER(all.results)}};

wk_status wki_opencl_read_quantiles(wk_context *ctx, const wki_quantile_job *job)
{
    wki_quantile_launch launch = {.all = *job};
    wk_status st = WK_OK;
    for (; launch.first < job->q_count && st == WK_OK; launch.first += launch.count) {
        launch.count = wki_min(job->q_count - launch.first, WKI_QUANTILES_A_LAUNCH);
        memcpy(launch.q, job->q + launch.first, launch.count * sizeof *job->q);
        st = wki_opencl_launch(ctx, &QUANTILES, NULL, "read_quantiles",
                               wki_opencl_groups_for(ctx, job->rows * launch.count), &launch);
    }
    return st;
}
