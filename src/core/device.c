/* Starting, entering and stopping a context's GPU, whatever its back end. */
#include "core/device.h"

#include "core/placement/placer.h"
#include "core/process.h"

#include <stdio.h>
#include <string.h>

static const char FORKED[] =
    "a GPU's driver does not survive a fork: use the CPU here, or exec first";
static const char NOT_BUILT[] =
    "this warpkit was built without CUDA: install the CUDA toolkit and build it again";

enum { PROBLEM_BYTES = 256 };

const wki_backend *wki_backend_with(wki_backend_id id)
{
    const wki_backend *const *backend = wki_gpu_backends;
    while (*backend && (*backend)->id != id)
        backend++;
    return *backend;
}

const char *wki_device_prefix(wki_backend_id id)
{
    return id == WKI_BACKEND_OPENCL ? "opencl" : "gpu";
}

int wki_device_count(wki_backend_id id, bool gpus_only, char *problem, size_t problem_bytes)
{
    const wki_backend *backend = wki_backend_with(id);
    snprintf(problem, problem_bytes, "%s", backend ? FORKED : NOT_BUILT);
    return backend && !wki_forked() ? backend->count(gpus_only, problem, problem_bytes) : 0;
}

static wk_status start_on(wk_context *ctx, wki_backend_id id)
{
    char problem[PROBLEM_BYTES];
    const char *prefix = wki_device_prefix(ctx->asked_backend);
    int count = wki_device_count(id, !ctx->asked_backend, problem, sizeof problem);
    if (count == 0)
        return wki_fail(ctx, WK_NO_DEVICE, "no %s can be used: %s",
                        ctx->asked_backend == WKI_BACKEND_OPENCL ? "OpenCL device" : "GPU",
                        problem);
    int asked = ctx->gpu_index;
    if (asked >= count)
        return wki_fail(ctx, WK_NO_DEVICE, "there is no %s:%d: the last is %s:%d", prefix, asked,
                        prefix, count - 1);
    const wki_backend *backend = wki_backend_with(id);
    if (asked < 0)
        ctx->gpu_index = asked < -1 ? (-2 - asked) % count : backend->current_index();
    wk_status st = backend->start(ctx);
    if (st == WK_OK)
        ctx->backend = backend;
    else
        ctx->gpu_index = asked;
    return st;
}

static bool has_usable_gpu(wki_backend_id id)
{
    char problem[PROBLEM_BYTES];
    for (int i = wki_device_count(id, true, problem, sizeof problem); i > 0; i--) {
        wk_gpu_info info;
        wki_backend_with(id)->describe(i - 1, &info);
        if (!*info.problem)
            return true;
    }
    return false;
}

/* The GPUs are those of the first back end that can use any. Failing that, the message is CUDA's.
 */
static wk_status start_best(wk_context *ctx)
{
    char error[WKI_ERROR_BYTES];
    memcpy(error, ctx->error, sizeof error);
    wk_status st = start_on(ctx, WKI_BACKEND_CUDA);
    if (st != WK_NO_DEVICE || has_usable_gpu(WKI_BACKEND_CUDA))
        return st;
    for (int id = WKI_BACKEND_CUDA + 1; id < WKI_BACKENDS; id++)
        if (has_usable_gpu((wki_backend_id)id)) {
            memcpy(ctx->error, error, sizeof error);
            return start_on(ctx, (wki_backend_id)id);
        }
    return st;
}

wk_status wki_gpu_start(wk_context *ctx)
{
    double began = wki_phase_begin(ctx);
    wk_status st = ctx->asked_backend ? start_on(ctx, ctx->asked_backend) : start_best(ctx);
    if (st != WK_OK)
        return st;
    wki_backend_id id = ctx->backend->id;
    snprintf(ctx->gpu_name, sizeof ctx->gpu_name, "%s:%d", wki_device_prefix(id), ctx->gpu_index);
    wki_stored_of(ctx); /* for its choice of sorts, which must not change once one is planned */
    wki_phase_end(ctx, began, id == WKI_BACKEND_CUDA ? "start CUDA" : "start OpenCL", WKI_GPU, "");
    return WK_OK;
}

wk_status wki_gpu_check_needs(wk_context *ctx, const char *work, unsigned needs)
{
    unsigned unmet = needs & ctx->gpu_lacks;
    if (!unmet)
        return WK_OK;
    ctx->met_lack = true;
    return wki_fail(ctx, WK_BAD_ARGUMENT, "%s is not supported on %s%s%s", work, ctx->gpu_name,
                    unmet & WKI_NEEDS_CUDA      ? ""
                    : unmet & WKI_NEEDS_DOUBLES ? ", which has no double precision"
                                                : ", which flushes subnormal floats to zero",
                    ctx->policy == WKI_AUTO ? "" : ": use \"auto\" or \"cpu\"");
}

void wki_gpu_stop(wk_context *ctx)
{
    if (ctx->backend)
        ctx->backend->stop(ctx);
    ctx->backend = NULL;
}

static wk_status start_if_need_be(wk_context *ctx)
{
    if (ctx->policy == WKI_CPU_ONLY)
        return wki_fail(ctx, WK_BAD_ARGUMENT,
                        "this needs a GPU, but the context was opened on \"cpu\"");
    if (ctx->backend && wki_forked())
        return wki_fail(ctx, WK_NO_DEVICE, "no GPU can be used: %s", FORKED);
    return ctx->backend ? WK_OK : wki_gpu_start(ctx);
}

wk_status wki_gpu_enter(wk_context *ctx)
{
    wk_status st = start_if_need_be(ctx);
    if (st == WK_OK && ctx->depth == 0)
        st = ctx->backend->enter(ctx);
    ctx->depth += st == WK_OK;
    return st;
}

wk_status wki_gpu_enter_for(wk_context *ctx, const char *work, unsigned needs)
{
    wk_status st = start_if_need_be(ctx);
    if (st == WK_OK)
        st = wki_gpu_check_needs(ctx, work, needs);
    return st == WK_OK ? wki_gpu_enter(ctx) : st;
}

wk_status wki_gpu_leave(wk_context *ctx, wk_status st)
{
    return --ctx->depth > 0 ? st : ctx->backend->leave(ctx, st);
}

static wk_status set_stream(wk_context *ctx, void *cuda_stream, bool after_all)
{
    wk_status st = wki_usable(ctx);
    if (st != WK_OK || ctx->policy == WKI_CPU_ONLY || (!ctx->backend && !cuda_stream))
        return st;
    st = start_if_need_be(ctx);
    return st == WK_OK ? ctx->backend->set_stream(ctx, cuda_stream, after_all) : st;
}

wk_status wk_set_stream(wk_context *ctx, void *cuda_stream)
{
    return set_stream(ctx, cuda_stream, true);
}

wk_status wk_switch_stream(wk_context *ctx, void *cuda_stream)
{
    return set_stream(ctx, cuda_stream, false);
}

wk_status wk_synchronize(wk_context *ctx)
{
    wk_status st = wki_usable(ctx);
    return st != WK_OK || !ctx->backend || wki_forked() ? st : ctx->backend->synchronize(ctx);
}
