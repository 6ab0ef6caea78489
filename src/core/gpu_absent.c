/* The GPU in a build without nvcc: it never starts, so nothing past wki_gpu_enter is reached. */
#include "core/gpu.h"

#include <stdio.h>

static const char NOT_BUILT[] =
    "this warpkit was built without CUDA: install the CUDA toolkit and build it again";

int wki_gpu_count(char *problem, size_t problem_bytes)
{
    snprintf(problem, problem_bytes, "%s", NOT_BUILT);
    return 0;
}

void wki_gpu_describe(int index, wk_gpu_info *info)
{
    *info = (wk_gpu_info){0};
}

wk_status wki_gpu_start(wk_context *ctx)
{
    return wki_fail(ctx, WK_NO_DEVICE, "no GPU can be used: %s", NOT_BUILT);
}

void wki_gpu_stop(wk_context *ctx) {}

wk_status wki_gpu_enter(wk_context *ctx)
{
    return wki_gpu_start_if_allowed(ctx);
}

wk_status wki_gpu_leave(wk_context *ctx, wk_status st)
{
    return st;
}

wk_status wki_gpu_set_stream(wk_context *ctx, void *stream)
{
    return wki_gpu_start(ctx);
}

wk_status wki_gpu_wait(wk_context *ctx)
{
    return wki_gpu_start(ctx);
}

wk_status wk_synchronize(wk_context *ctx)
{
    return wki_usable(ctx);
}

bool wki_gpu_capturing(wk_context *ctx)
{
    return false;
}

wk_status wki_gpu_alloc(wk_context *ctx, wk_memory kind, size_t bytes, void **pointer)
{
    return wki_gpu_start(ctx);
}

void wki_gpu_free(wk_context *ctx, wk_memory kind, void *pointer) {}

size_t wki_gpu_free_bytes(wk_context *ctx)
{
    return 0;
}

wk_status wki_gpu_alloc_in_graph(wk_context *ctx, size_t bytes, void **pointer)
{
    return wki_gpu_start(ctx);
}

wk_status wki_gpu_copy(wk_context *ctx, void *to, wk_memory to_kind, const void *from,
                       wk_memory from_kind, size_t bytes)
{
    return wki_gpu_start(ctx);
}
