/* The example of docs/architecture.md: the entry point of a new primitive, and its CPU method. */
#include "clamp.h"

static wk_status on_cpu(wk_context *ctx, wki_frame *frame, wki_layout *scratch)
{
    (void)scratch;
    const wki_clamp_job *job = frame->job;
    const float *in = frame->data[0];
    float *out = frame->data[1];
#pragma omp parallel for num_threads(wki_pass_threads(ctx, frame->count))
    for (size_t i = 0; i < frame->count; i++)
        out[i] = wki_clamped(*job, in[i]);
    return WK_OK;
}

wk_status wk_clamp(wk_context *ctx, const float *in, float *out, size_t count, float low,
                   float high)
{
    wk_status st = wki_usable(ctx);
    if (st == WK_OK && !(low <= high))
        st = wki_fail(ctx, WK_BAD_ARGUMENT, "low is %g, which is not at most high", low);
    if (st != WK_OK || count == 0)
        return st;
    wki_clamp_job job = {low, high};
    wki_call call = {.phase = "clamp",
                     .methods = {WKI_ON_CPU({"loop", NULL, on_cpu}),
                                 WKI_ON_CUDA({"an element a thread", NULL, wki_cuda_clamp})},
                     .job = &job,
                     .cost = wki_cost_of(WKI_WORK_ADD, (double)count),
                     .streaming = true,
                     .never_waits = true};
    wki_call_add(&call, "in", in, count, 4, 4, WKI_READ | WKI_CHUNKED);
    wki_call_add(&call, "out", out, count, 4, 4, WKI_WRITTEN | WKI_CHUNKED | WKI_MAY_BE(0));
    return wki_call_run(ctx, &call);
}
