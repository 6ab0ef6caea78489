/* Starting, entering and stopping a context's GPU, whatever its back end. */
#include "core/device.h"

#include "core/placement/placer.h"
#include "core/process.h"

#include <stdio.h>

static const char FORKED[] = "CUDA does not survive a fork: use the CPU here, or exec first";
static const char NOT_BUILT[] =
    "this warpkit was built without CUDA: install the CUDA toolkit and build it again";

int wki_gpu_count(const wki_backend **backend, char *problem, size_t problem_bytes)
{
    snprintf(problem, problem_bytes, "%s", wki_gpu_backends[0] ? FORKED : NOT_BUILT);
    for (int i = 0; wki_gpu_backends[i] && !wki_forked(); i++) {
        *backend = wki_gpu_backends[i];
        int count = (*backend)->count(problem, problem_bytes);
        if (count > 0)
            return count;
    }
    return 0;
}

wk_status wki_gpu_start(wk_context *ctx)
{
    double began = wki_phase_begin(ctx);
    const wki_backend *backend = NULL;
    char problem[256];
    int count = wki_gpu_count(&backend, problem, sizeof problem);
    if (count == 0)
        return wki_fail(ctx, WK_NO_DEVICE, "no GPU can be used: %s", problem);
    int asked = ctx->gpu_index;
    if (asked >= count)
        return wki_fail(ctx, WK_NO_DEVICE, "there is no gpu:%d: the last is gpu:%d", asked,
                        count - 1);
    if (asked < 0)
        ctx->gpu_index = asked < -1 ? (-2 - asked) % count : backend->current_index();
    wk_status st = backend->start(ctx);
    if (st != WK_OK) {
        ctx->gpu_index = asked;
        return st;
    }
    ctx->backend = backend;
    snprintf(ctx->gpu_name, sizeof ctx->gpu_name, "gpu:%d", ctx->gpu_index);
    wki_stored_of(ctx); /* for its choice of sorts, which must not change once one is planned */
    wki_phase_end(ctx, began, "start CUDA", WKI_GPU, "");
    return WK_OK;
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
