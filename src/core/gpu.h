/* The GPU as host code sees it, without a CUDA header. gpu_runtime.c and gpu_transfer.c implement
 * this; in a build without nvcc, gpu_absent.c does, and every start fails.
 *
 * All GPU work of a call stands between wki_gpu_enter and wki_gpu_leave, which may nest. */
#ifndef WKI_GPU_H
#define WKI_GPU_H

#include "core/context.h"

WKI_BEGIN_C

/* Starts CUDA on ctx->gpu_index (0 if none is chosen); WK_NO_DEVICE and the cause otherwise. */
wk_status wki_gpu_start(wk_context *ctx);
void wki_gpu_stop(wk_context *ctx);

static inline wk_status wki_gpu_start_if_allowed(wk_context *ctx)
{
    if (ctx->policy == WKI_CPU_ONLY)
        return wki_fail(ctx, WK_BAD_ARGUMENT,
                        "this needs a GPU, but the context was opened on \"cpu\"");
    return wki_gpu_start(ctx);
}

/* Starts the GPU if need be and makes it current. After WK_OK, wki_gpu_leave must follow: it
 * restores the caller's device and passes st on. */
wk_status wki_gpu_enter(wk_context *ctx);
wk_status wki_gpu_leave(wk_context *ctx, wk_status st);

wk_status wki_gpu_set_stream(wk_context *ctx, void *stream);
wk_status wki_gpu_wait(wk_context *ctx);
bool wki_gpu_capturing(wk_context *ctx);

/* Device memory is allocated and freed in stream order. */
wk_status wki_gpu_alloc(wk_context *ctx, wk_memory kind, size_t bytes, void **pointer);
void wki_gpu_free(wk_context *ctx, wk_memory kind, void *pointer);
size_t wki_gpu_free_bytes(wk_context *ctx);

/* During a capture: memory that the graph owns, released at the outermost wki_gpu_leave. */
wk_status wki_gpu_alloc_in_graph(wk_context *ctx, size_t bytes, void **pointer);

/* Copies in stream order. Between device arrays it only queues; otherwise it returns when the copy
 * is done. It never fails for lack of memory. */
wk_status wki_gpu_copy(wk_context *ctx, void *to, wk_memory to_kind, const void *from,
                       wk_memory from_kind, size_t bytes);

/* The number of GPUs; where it is 0, problem says why. */
int wki_gpu_count(char *problem, size_t problem_bytes);
void wki_gpu_describe(int index, wk_gpu_info *info);

WKI_END_C

#endif
