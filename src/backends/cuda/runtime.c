/* The CUDA back end's table: starting and stopping, the current context, and streams.
 *
 * The runtime works in whatever context is current on the thread. So each call makes the GPU's
 * primary context current through the driver, and puts the caller's back. cudaSetDevice is never
 * called: it cannot restore a context of the caller's own, nor the lack of one. */
#include "backends/cuda/device.h"
#include "backends/cuda/driver.h"
#include "core/memory.h"
#include "core/process.h"

#include <stdio.h>
#include <stdlib.h>

wk_status wki_cuda_check(wk_context *ctx, cudaError_t error, const char *doing)
{
    if (error == cudaSuccess)
        return WK_OK;
    cudaGetLastError(); /* or the next launch's check would report it again */
    return wki_fail(ctx, error == cudaErrorMemoryAllocation ? WK_OUT_OF_MEMORY : WK_DEVICE_ERROR,
                    "the GPU failed while %s: %s", doing, cudaGetErrorString(error));
}

/* A kernel's limit belongs to the process. Only one value is ever set, the greatest, so that no
 * other thread can lower it between here and the launch. */
cudaError_t wki_cuda_allow_shared(const wki_cuda_device *gpu, const void *kernel, size_t bytes)
{
    const void **known = &gpu->opted_in[wki_random((uintptr_t)kernel) % WKI_OPTED_IN_KERNELS];
    if (bytes <= 16 * WKI_KIB || *known == kernel)
        return cudaSuccess;
    struct cudaFuncAttributes attributes;
    cudaError_t error = cudaFuncGetAttributes(&attributes, kernel);
    int most = wki_cuda_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin, gpu->index);
    if (error == cudaSuccess)
        error = cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                     most - (int)attributes.sharedSizeBytes);
    if (error == cudaSuccess)
        *known = kernel;
    return error;
}

/* ---- The current context ---- */

static int current_index(void)
{
    const wki_cuda_driver *driver = wki_cuda_loaded_driver();
    int index = 0;
    void *context = NULL;
    bool has_context = driver && driver->current_context(&context) == 0 && context;
    return has_context && driver->current_device(&index) == 0 ? index : 0;
}

/* Gives the one that was current before. */
static void *swap_context(void *context)
{
    const wki_cuda_driver *driver = wki_cuda_loaded_driver();
    void *previous = NULL;
    driver->current_context(&previous);
    if (previous != context)
        driver->set_current_context(context);
    return previous;
}

static void *make_current(const wk_context *ctx)
{
    return swap_context(wki_cuda_of(ctx)->context);
}

static void restore_current(void *previous)
{
    swap_context(previous);
}

/* Another thread's capture, or our own stream's, must not forbid calls that are no part of it. */
static enum cudaStreamCaptureMode swap_capture_mode(enum cudaStreamCaptureMode mode)
{
    cudaThreadExchangeStreamCaptureMode(&mode);
    return mode;
}

/* ---- Starting and stopping ---- */

static wk_status refuse(wk_context *ctx, cudaError_t error)
{
    char problem[256];
    if (error == cudaErrorNoKernelImageForDevice || error == cudaErrorInvalidDeviceFunction ||
        error == cudaErrorUnsupportedPtxVersion)
        wki_cuda_explain_no_code(ctx->gpu_index, problem, sizeof problem);
    else
        snprintf(problem, sizeof problem, "%s", cudaGetErrorString(error));
    cudaGetLastError();
    return wki_fail(ctx, WK_NO_DEVICE, "gpu:%d cannot be used: %s", ctx->gpu_index, problem);
}

static wk_status set_up(wk_context *ctx, wki_cuda_device *gpu)
{
    cudaError_t error = wki_cuda_probe_code(&gpu->code_capability);
    if (error != cudaSuccess)
        return refuse(ctx, error);
    int index = gpu->index;
    gpu->multiprocessors = wki_cuda_attribute(cudaDevAttrMultiProcessorCount, index);
    gpu->compute_capability = wki_cuda_capability(index);
    gpu->block_shared_bytes =
        (size_t)wki_cuda_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin, index);
    gpu->most_indexed_items = 4000000000;
    gpu->most_nested_launches = 20;
    gpu->has_pools = wki_cuda_attribute(cudaDevAttrMemoryPoolsSupported, index) != 0;
    wk_status st = wki_cuda_check(
        ctx, cudaEventCreateWithFlags(&gpu->last_work, cudaEventDisableTiming), "starting");
    if (st == WK_OK)
        st = wki_cuda_alloc(ctx, WK_PINNED, WKI_MAILBOX_BYTES, &gpu->mailbox);
    if (st != WK_OK && gpu->last_work)
        cudaEventDestroy(gpu->last_work);
    return st;
}

/* The primary context is never released, as by CUDA's runtime, so that the next start is quick. */
static wk_status start(wk_context *ctx)
{
    const wki_cuda_driver *driver = wki_cuda_loaded_driver();
    void *context = NULL;
    /* The runtime's codes are the driver's. */
    cudaError_t error = driver
                            ? (cudaError_t)driver->retain_primary_context(&context, ctx->gpu_index)
                            : cudaErrorInsufficientDriver;
    if (error != cudaSuccess)
        return refuse(ctx, error);
    struct {
        wki_cuda_device gpu;
        const void *opted_in[WKI_OPTED_IN_KERNELS];
    } *both = wki_allocation_must_fail(ctx) ? NULL : calloc(1, sizeof *both);
    if (!both)
        return wki_fail(ctx, WK_OUT_OF_MEMORY, "out of host memory");
    both->gpu =
        (wki_cuda_device){.index = ctx->gpu_index, .context = context, .opted_in = both->opted_in};
    ctx->device = both;
    void *callers = swap_context(context);
    enum cudaStreamCaptureMode mode = swap_capture_mode(cudaStreamCaptureModeRelaxed);
    wk_status st = set_up(ctx, &both->gpu);
    swap_capture_mode(mode);
    swap_context(callers);
    if (st != WK_OK) {
        free(both);
        ctx->device = NULL;
    }
    return st;
}

static void stop(wk_context *ctx)
{
    wki_cuda_device *gpu = wki_cuda_of(ctx);
    if (!wki_forked()) {
        void *callers = make_current(ctx);
        cudaError_t error = cudaEventSynchronize(gpu->last_work);
        /* The caller may have destroyed its stream by now. */
        gpu->stream = cudaStreamPerThread;
        wki_scratch_drop(ctx, WKI_GPU);
        cudaStreamSynchronize(gpu->stream);
        wki_transfer_close(gpu->transfer);
        cudaFreeHost(gpu->mailbox);
        cudaEventDestroy(gpu->last_work);
        if (error != cudaSuccess)
            cudaGetLastError();
        swap_context(callers);
    }
    free(gpu);
    ctx->device = NULL;
}

/* ---- Streams ---- */

static bool capturing(wk_context *ctx)
{
    enum cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
    cudaError_t error = cudaStreamIsCapturing(wki_cuda_of(ctx)->stream, &status);
    if (error == cudaSuccess)
        return status != cudaStreamCaptureStatusNone;
    cudaGetLastError();
    /* The default stream answers so while a blocking stream is being captured. */
    return error == cudaErrorStreamCaptureImplicit;
}

/* Orders a new stream after the context's earlier work, which may still be using its scratch
 * memory. A graph cannot depend on work outside it. It owns its scratch unless some was lent, so
 * only then must the host wait; and the stream is ordered once the capture has ended. */
static cudaError_t follow_last_work(wk_context *ctx)
{
    wki_cuda_device *gpu = wki_cuda_of(ctx);
    if (!gpu->must_follow)
        return cudaSuccess;
    if (!capturing(ctx)) {
        cudaError_t error = cudaStreamWaitEvent(gpu->stream, gpu->last_work, 0);
        gpu->must_follow = error != cudaSuccess;
        return error;
    }
    if (!ctx->scratch[WKI_GPU].lent)
        return cudaSuccess;
    enum cudaStreamCaptureMode mode = swap_capture_mode(cudaStreamCaptureModeRelaxed);
    cudaError_t error = cudaEventSynchronize(gpu->last_work);
    swap_capture_mode(mode);
    return error;
}

static wk_status enter(wk_context *ctx)
{
    wki_cuda_device *gpu = wki_cuda_of(ctx);
    gpu->callers_context = make_current(ctx);
    wk_status st = wki_cuda_check(ctx, follow_last_work(ctx), "changing streams");
    if (st != WK_OK)
        swap_context(gpu->callers_context);
    return st;
}

static wk_status leave(wk_context *ctx, wk_status st)
{
    wki_cuda_device *gpu = wki_cuda_of(ctx);
    cudaError_t error = cudaSuccess;
    if (gpu->graph_memory)
        error = cudaFreeAsync(gpu->graph_memory, gpu->stream);
    else if (!capturing(ctx))
        error = cudaEventRecord(gpu->last_work, gpu->stream);
    gpu->graph_memory = NULL;
    swap_context(gpu->callers_context);
    return st == WK_OK ? wki_cuda_check(ctx, error, "ending a call") : st;
}

static wk_status set_stream(wk_context *ctx, void *stream, bool after_all)
{
    wki_cuda_device *gpu = wki_cuda_of(ctx);
    cudaStream_t previous = gpu->stream;
    if (stream == previous)
        return WK_OK;
    /* An empty call counts all that the previous stream holds as the context's own work. */
    wk_status st = after_all ? enter(ctx) : WK_OK;
    if (after_all && st == WK_OK)
        st = leave(ctx, st);
    if (st != WK_OK)
        return st;
    gpu->stream = stream;
    gpu->must_follow = true;
    st = enter(ctx);
    if (st == WK_OK)
        swap_context(gpu->callers_context);
    else
        gpu->stream = previous;
    return st;
}

static wk_status wait_for_stream(wk_context *ctx)
{
    return wki_cuda_check(ctx, cudaStreamSynchronize(wki_cuda_of(ctx)->stream), "working");
}

/* It queues nothing, so it spares the event that ends other calls, and half its time with that.
 * Where the stream is idle, asking is quicker than waiting. */
static wk_status synchronize(wk_context *ctx)
{
    void *callers = make_current(ctx);
    cudaError_t error = follow_last_work(ctx);
    if (error == cudaSuccess)
        error = cudaStreamQuery(wki_cuda_of(ctx)->stream);
    wk_status st =
        error == cudaErrorNotReady ? wait_for_stream(ctx) : wki_cuda_check(ctx, error, "working");
    swap_context(callers);
    return st;
}

static void *mailbox(const wk_context *ctx)
{
    return wki_cuda_of(ctx)->mailbox;
}

const wki_backend wki_cuda_backend = {
    .id = WKI_BACKEND_CUDA,
    .name = "CUDA",
    .count = wki_cuda_count,
    .describe = wki_cuda_describe,
    .current_index = current_index,
    .start = start,
    .stop = stop,
    .enter = enter,
    .leave = leave,
    .set_stream = set_stream,
    .synchronize = synchronize,
    .facts = wki_cuda_facts,
    .make_current = make_current,
    .restore_current = restore_current,
    .wait = wait_for_stream,
    .capturing = capturing,
    .mailbox = mailbox,
    .alloc = wki_cuda_alloc,
    .alloc_in_graph = wki_cuda_alloc_in_graph,
    .free = wki_cuda_free,
    .free_bytes = wki_cuda_free_bytes,
    .copy = wki_cuda_copy,
    .clear = wki_cuda_clear,
    .prefetch = wki_cuda_prefetch,
    .modules = &wki_cuda_modules,
};
