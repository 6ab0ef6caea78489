/* Starting and stopping CUDA, streams, and GPU allocation. */
#include "core/gpu_state.h"
#include "core/memory.h"
#include "core/process.h"

#include <stdio.h>
#include <stdlib.h>

wk_status wki_cuda(wk_context *ctx, cudaError_t error, const char *doing)
{
    if (error == cudaSuccess)
        return WK_OK;
    cudaGetLastError(); /* or the next launch's check would report it again */
    return wki_fail(ctx, error == cudaErrorMemoryAllocation ? WK_OUT_OF_MEMORY : WK_DEVICE_ERROR,
                    "the GPU failed while %s: %s", doing, cudaGetErrorString(error));
}

static const char FORKED[] = "CUDA does not survive a fork: use the CPU here, or exec first";

int wki_gpu_count(char *problem, size_t problem_bytes)
{
    if (wki_forked()) {
        snprintf(problem, problem_bytes, "%s", FORKED);
        return 0;
    }
    int count = 0;
    cudaError_t error = cudaGetDeviceCount(&count);
    problem[0] = '\0';
    if (error == cudaSuccess && count > 0)
        return count;
    int driver = 0;
    cudaDriverGetVersion(&driver);
    if (driver == 0)
        snprintf(problem, problem_bytes, "no NVIDIA driver is installed");
    else if (error == cudaErrorInsufficientDriver)
        snprintf(problem, problem_bytes,
                 "the NVIDIA driver is too old: it runs CUDA %d.%d, and this build needs CUDA %d; "
                 "update it, or build with an older toolkit",
                 driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000);
    else if (error == cudaSuccess || error == cudaErrorNoDevice)
        snprintf(problem, problem_bytes, "the NVIDIA driver finds no GPU%s",
                 getenv("CUDA_VISIBLE_DEVICES") ? " (CUDA_VISIBLE_DEVICES is set)" : "");
    else
        snprintf(problem, problem_bytes, "the NVIDIA driver failed to start: %s",
                 cudaGetErrorString(error));
    cudaGetLastError();
    return 0;
}

static int attribute(enum cudaDeviceAttr which, int index)
{
    int value = 0;
    cudaDeviceGetAttribute(&value, which, index);
    return value;
}

static int compute_capability(int index)
{
    return 10 * attribute(cudaDevAttrComputeCapabilityMajor, index) +
           attribute(cudaDevAttrComputeCapabilityMinor, index);
}

/* Makes the GPU current and checks that it runs our code; says why not, if not. */
static bool try_gpu(int index, int *code_capability, char *problem, size_t problem_bytes)
{
    cudaError_t error = cudaSetDevice(index);
    if (error == cudaSuccess)
        error = wki_gpu_probe_code(code_capability);
    if (error == cudaSuccess)
        return true;
    if (error == cudaErrorNoKernelImageForDevice || error == cudaErrorInvalidDeviceFunction ||
        error == cudaErrorUnsupportedPtxVersion)
        snprintf(problem, problem_bytes, "this build has no code for it: rebuild with CUDA_ARCH=%d",
                 compute_capability(index));
    else
        snprintf(problem, problem_bytes, "%s", cudaGetErrorString(error));
    cudaGetLastError();
    return false;
}

/* The calling thread's device, or -1 where asking to go back to it would start it needlessly. */
static int callers_device(bool driver_was_started)
{
    int device = -1;
    return driver_was_started && cudaGetDevice(&device) == cudaSuccess ? device : -1;
}

static void restore_device(int callers, int ours)
{
    if (callers >= 0 && callers != ours)
        cudaSetDevice(callers);
}

void wki_gpu_describe(int index, wk_gpu_info *info)
{
    *info = (wk_gpu_info){0};
    struct cudaDeviceProp properties;
    if (cudaGetDeviceProperties(&properties, index) == cudaSuccess) {
        snprintf(info->name, sizeof info->name, "%s", properties.name);
        info->major = properties.major;
        info->minor = properties.minor;
        info->multiprocessors = properties.multiProcessorCount;
        info->memory_bytes = properties.totalGlobalMem;
        info->l2_bytes = (size_t)properties.l2CacheSize;
    }
    cudaDriverGetVersion(&info->driver_version);
    int callers = callers_device(true);
    int code_capability = 0;
    try_gpu(index, &code_capability, info->problem, sizeof info->problem);
    restore_device(callers, index);
}

/* Another thread's capture, or our own stream's, must not forbid the calls that set a GPU up. */
static enum cudaStreamCaptureMode swap_capture_mode(enum cudaStreamCaptureMode mode)
{
    cudaThreadExchangeStreamCaptureMode(&mode);
    return mode;
}

static wk_status set_up(wk_context *ctx, int index)
{
    char problem[256];
    int code_capability = 0;
    if (!try_gpu(index, &code_capability, problem, sizeof problem))
        return wki_fail(ctx, WK_NO_DEVICE, "gpu:%d cannot be used: %s", index, problem);
    wki_gpu *gpu = NULL;
    wk_status st = wki_alloc_array(ctx, 1, sizeof *gpu, (void **)&gpu);
    if (st != WK_OK)
        return st;
    *gpu = (wki_gpu){
        .multiprocessors = attribute(cudaDevAttrMultiProcessorCount, index),
        .compute_capability = compute_capability(index),
        .code_capability = code_capability,
        .block_shared_bytes = (size_t)attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin, index),
        .has_pools = attribute(cudaDevAttrMemoryPoolsSupported, index) != 0,
    };
    st = wki_cuda(ctx, cudaEventCreateWithFlags(&gpu->last_work, cudaEventDisableTiming),
                  "starting");
    if (st == WK_OK)
        st = wki_gpu_alloc(ctx, WK_PINNED, WKI_MAILBOX_BYTES, &gpu->mailbox);
    if (st != WK_OK) {
        if (gpu->last_work)
            cudaEventDestroy(gpu->last_work);
        free(gpu);
        return st;
    }
    ctx->gpu = gpu;
    ctx->gpu_index = index;
    snprintf(ctx->gpu_name, sizeof ctx->gpu_name, "gpu:%d", index);
    return WK_OK;
}

wk_status wki_gpu_start(wk_context *ctx)
{
    double began = wki_phase_begin(ctx);
    bool driver_was_started = wki_driver_started();
    char problem[256];
    int count = wki_gpu_count(problem, sizeof problem);
    if (count == 0)
        return wki_fail(ctx, WK_NO_DEVICE, "no GPU can be used: %s", problem);
    int callers = callers_device(driver_was_started);
    int index = ctx->gpu_index;
    if (index < -1)
        index = (-2 - index) % count;
    if (index < 0)
        index = callers < 0 ? 0 : callers;
    if (index >= count)
        return wki_fail(ctx, WK_NO_DEVICE, "there is no gpu:%d: the last is gpu:%d", index,
                        count - 1);
    enum cudaStreamCaptureMode mode = swap_capture_mode(cudaStreamCaptureModeRelaxed);
    wk_status st = set_up(ctx, index);
    swap_capture_mode(mode);
    restore_device(callers, index);
    if (st == WK_OK)
        wki_phase_end(ctx, began, "start CUDA", WKI_GPU, "");
    return st;
}

void wki_gpu_stop(wk_context *ctx)
{
    wki_gpu *gpu = ctx->gpu;
    if (gpu && !wki_forked()) {
        int callers = callers_device(true);
        cudaSetDevice(ctx->gpu_index);
        cudaEventSynchronize(gpu->last_work);
        /* The caller may have destroyed its stream by now. */
        gpu->stream = cudaStreamPerThread;
        wki_scratch_drop(ctx, WKI_GPU);
        cudaStreamSynchronize(gpu->stream);
        wki_transfer_close(gpu->transfer);
        cudaFreeHost(gpu->mailbox);
        cudaEventDestroy(gpu->last_work);
        cudaGetLastError();
        restore_device(callers, ctx->gpu_index);
    }
    free(gpu);
    ctx->gpu = NULL;
}

wk_status wki_gpu_enter(wk_context *ctx)
{
    if (wki_forked())
        return wki_fail(ctx, WK_NO_DEVICE, "no GPU can be used: %s", FORKED);
    wk_status st = ctx->gpu ? WK_OK : wki_gpu_start_if_allowed(ctx);
    if (st != WK_OK)
        return st;
    wki_gpu *gpu = ctx->gpu;
    if (gpu->depth == 0) {
        gpu->callers_device = callers_device(true);
        st = wki_cuda(ctx, cudaSetDevice(ctx->gpu_index), "being selected");
    }
    gpu->depth += st == WK_OK;
    return st;
}

wk_status wki_gpu_leave(wk_context *ctx, wk_status st)
{
    wki_gpu *gpu = ctx->gpu;
    if (--gpu->depth > 0)
        return st;
    cudaError_t error = cudaSuccess;
    if (gpu->graph_memory)
        error = cudaFreeAsync(gpu->graph_memory, gpu->stream);
    else if (!wki_gpu_capturing(ctx))
        error = cudaEventRecord(gpu->last_work, gpu->stream);
    gpu->graph_memory = NULL;
    restore_device(gpu->callers_device, ctx->gpu_index);
    return st == WK_OK ? wki_cuda(ctx, error, "ending a call") : st;
}

static bool is_capturing(cudaStream_t stream)
{
    enum cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
    if (cudaStreamIsCapturing(stream, &status) == cudaSuccess)
        return status != cudaStreamCaptureStatusNone;
    /* The default stream answers so while a blocking stream is being captured. */
    return cudaGetLastError() == cudaErrorStreamCaptureImplicit;
}

bool wki_gpu_capturing(wk_context *ctx)
{
    return is_capturing(ctx->gpu->stream);
}

wk_status wki_gpu_set_stream(wk_context *ctx, void *stream)
{
    wk_status st = wki_gpu_enter(ctx);
    if (st != WK_OK)
        return st;
    wki_gpu *gpu = ctx->gpu;
    /* A graph cannot depend on work outside it, nor the other way round. */
    if (stream != gpu->stream && !is_capturing(stream) && !is_capturing(gpu->stream)) {
        cudaError_t error = cudaEventRecord(gpu->last_work, gpu->stream);
        if (error == cudaSuccess)
            error = cudaStreamWaitEvent(stream, gpu->last_work, 0);
        st = wki_cuda(ctx, error, "changing streams");
    }
    if (st == WK_OK)
        gpu->stream = stream;
    return wki_gpu_leave(ctx, st);
}

wk_status wki_gpu_wait(wk_context *ctx)
{
    return wki_cuda(ctx, cudaStreamSynchronize(ctx->gpu->stream), "working");
}

/* It queues nothing, so it spares the event that ends other calls, and half its time with that.
 * Where the stream is idle, asking is quicker than waiting. */
wk_status wk_synchronize(wk_context *ctx)
{
    wk_status st = wki_usable(ctx);
    if (st != WK_OK || !ctx->gpu || wki_forked())
        return st;
    int callers = callers_device(true);
    st = wki_cuda(ctx, cudaSetDevice(ctx->gpu_index), "being selected");
    if (st == WK_OK) {
        cudaError_t error = cudaStreamQuery(ctx->gpu->stream);
        st = error == cudaErrorNotReady ? wki_gpu_wait(ctx) : wki_cuda(ctx, error, "working");
    }
    restore_device(callers, ctx->gpu_index);
    return st;
}

static cudaError_t allocate(const wki_gpu *gpu, wk_memory kind, size_t bytes, void **pointer)
{
    if (kind == WK_PINNED)
        return cudaHostAlloc(pointer, bytes, cudaHostAllocPortable | cudaHostAllocMapped);
    if (kind == WK_MANAGED)
        return cudaMallocManaged(pointer, bytes, cudaMemAttachGlobal);
    return gpu->has_pools ? cudaMallocAsync(pointer, bytes, gpu->stream)
                          : cudaMalloc(pointer, bytes);
}

wk_status wki_gpu_alloc(wk_context *ctx, wk_memory kind, size_t bytes, void **pointer)
{
    cudaError_t error = wki_allocation_must_fail(ctx) ? cudaErrorMemoryAllocation
                                                      : allocate(ctx->gpu, kind, bytes, pointer);
    if (error == cudaSuccess)
        return WK_OK;
    *pointer = NULL;
    wk_status st = wki_cuda(ctx, error, "allocating");
    if (st != WK_OUT_OF_MEMORY)
        return st;
    return wki_fail(ctx, st, "out of %s memory: %.1f MiB more are needed",
                    kind == WK_PINNED ? "pinned" : "GPU", (double)bytes / (double)WKI_MIB);
}

wk_status wki_gpu_alloc_in_graph(wk_context *ctx, size_t bytes, void **pointer)
{
    wki_gpu *gpu = ctx->gpu;
    if (!gpu->has_pools)
        return wki_fail(ctx, WK_BAD_ARGUMENT,
                        "this GPU cannot allocate inside a graph: use wk_lend_scratch");
    if (gpu->graph_memory)
        cudaFreeAsync(gpu->graph_memory, gpu->stream);
    wk_status st = wki_gpu_alloc(ctx, WK_DEVICE, bytes, &gpu->graph_memory);
    *pointer = gpu->graph_memory;
    return st;
}

void wki_gpu_free(wk_context *ctx, wk_memory kind, void *pointer)
{
    if (kind == WK_DEVICE && ctx->gpu->has_pools) {
        cudaFreeAsync(pointer, ctx->gpu->stream);
        return;
    }
    cudaStreamSynchronize(ctx->gpu->stream);
    if (kind == WK_PINNED)
        cudaFreeHost(pointer);
    else
        cudaFree(pointer);
}

size_t wki_gpu_free_bytes(wk_context *ctx)
{
    (void)ctx;
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    return cudaMemGetInfo(&free_bytes, &total_bytes) == cudaSuccess ? free_bytes : 0;
}
