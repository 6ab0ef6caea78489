/* The OpenCL back end's table: starting and stopping, errors, and waiting. */
#include "backends/opencl/device.h"
#include "core/memory.h"
#include "core/placement/placer.h"
#include "core/process.h"

#include <stdio.h>
#include <stdlib.h>

/* The built-in model is of an H200. Until a calibration says better, kernels are taken to be so
 * many times slower: about the ratio of its bandwidth to a mid-range card's, and to a laptop's. */
enum { DISCRETE_SLOWNESS = 12, INTEGRATED_SLOWNESS = 80 };

/* Drivers explain an error through a callback, from any thread. */
static char last_words[400];
static pthread_mutex_t words_lock = PTHREAD_MUTEX_INITIALIZER;

static void CL_CALLBACK hear(const char *words, const void *detail, size_t bytes, void *user)
{
    (void)detail, (void)bytes, (void)user;
    pthread_mutex_lock(&words_lock);
    snprintf(last_words, sizeof last_words, ": %s", words);
    pthread_mutex_unlock(&words_lock);
}

wk_status wki_opencl_check(wk_context *ctx, cl_int error, const char *doing)
{
    if (error == CL_SUCCESS)
        return WK_OK;
    pthread_mutex_lock(&words_lock);
    wki_set_error(ctx, "opencl:%d failed while %s: %s (%d)%s", ctx->gpu_index, doing,
                  wki_opencl_error_name(error), error, last_words);
    last_words[0] = '\0';
    pthread_mutex_unlock(&words_lock);
    return WK_DEVICE_ERROR;
}

static void describe(int index, wk_gpu_info *info)
{
    *info = wki_opencl_device_at(index)->info;
}

static int current_index(void)
{
    return 0;
}

/* What this makes is never released, so that the next start is quick. */
static cl_int open_device(wki_opencl_device *device)
{
    cl_int error = CL_SUCCESS;
    pthread_mutex_lock(&device->lock);
    if (!device->context)
        device->context = wki_cl.CreateContext(NULL, 1, &device->id, hear, NULL, &error);
    if (device->context && !device->queue)
        device->queue = wki_cl.CreateCommandQueue(device->context, device->id, 0, &error);
    pthread_mutex_unlock(&device->lock);
    return error;
}

static wk_status start(wk_context *ctx)
{
    wki_opencl_device *device = wki_opencl_device_at(ctx->gpu_index);
    if (*device->info.problem)
        return wki_fail(ctx, WK_NO_DEVICE, "opencl:%d cannot be used: %s", ctx->gpu_index,
                        device->info.problem);
    wki_opencl_user *user = wki_allocation_must_fail(ctx) ? NULL : calloc(1, sizeof *user);
    if (!user)
        return wki_fail(ctx, WK_OUT_OF_MEMORY, "out of host memory");
    user->device = device;
    cl_int error = open_device(device);
    if (error == CL_SUCCESS)
        user->d_mailbox = wki_cl.CreateBuffer(device->context, CL_MEM_READ_WRITE, WKI_MAILBOX_BYTES,
                                              NULL, &error);
    if (wki_opencl_check(ctx, error, "starting") != WK_OK) {
        free(user);
        return WK_NO_DEVICE;
    }
    ctx->device = user;
    ctx->gpu_lacks = device->lacks;
    ctx->gpu_slowness = device->is_integrated ? INTEGRATED_SLOWNESS : DISCRETE_SLOWNESS;
    ctx->placer->gpu_unavailable = !device->is_gpu; /* for data that is not there already */
    ctx->most_gpu_block_bytes = device->most_buffer_bytes;
    return WK_OK;
}

static void stop(wk_context *ctx)
{
    wki_opencl_user *user = wki_opencl_of(ctx);
    if (!wki_forked()) {
        wki_scratch_drop(ctx, WKI_GPU);
        wki_cl.ReleaseMemObject(user->d_mailbox);
        wki_cl.Finish(user->device->queue);
    }
    free(user);
    ctx->device = NULL;
}

static wk_status wait_for_queue(wk_context *ctx)
{
    wki_opencl_user *user = wki_opencl_of(ctx);
    cl_command_queue queue = user->device->queue;
    cl_int error = user->mailbox_is_out
                       ? wki_cl.EnqueueReadBuffer(queue, user->d_mailbox, CL_TRUE, 0,
                                                  WKI_MAILBOX_BYTES, user->mailbox, 0, NULL, NULL)
                       : wki_cl.Finish(queue);
    user->mailbox_is_out = false;
    return wki_opencl_check(ctx, error, "working");
}

static wk_status enter(wk_context *ctx)
{
    (void)ctx;
    return WK_OK;
}

/* Only after a failure is the mailbox still out, and the driver may then still be reading it. */
static wk_status leave(wk_context *ctx, wk_status st)
{
    wki_opencl_user *user = wki_opencl_of(ctx);
    cl_int error = (user->mailbox_is_out ? wki_cl.Finish : wki_cl.Flush)(user->device->queue);
    user->mailbox_is_out = false;
    return st == WK_OK ? wki_opencl_check(ctx, error, "ending a call") : st;
}

static wk_status set_stream(wk_context *ctx, void *stream, bool after_all)
{
    (void)after_all;
    return stream
               ? wki_fail(ctx, WK_BAD_ARGUMENT, "a CUDA stream means nothing to %s", ctx->gpu_name)
               : WK_OK;
}

static wki_gpu_facts facts(const wk_context *ctx)
{
    (void)ctx;
    return (wki_gpu_facts){0};
}

static void *make_current(const wk_context *ctx)
{
    (void)ctx;
    return NULL;
}

static void restore_current(void *previous)
{
    (void)previous;
}

static bool capturing(wk_context *ctx)
{
    (void)ctx;
    return false;
}

static void *mailbox(const wk_context *ctx)
{
    return wki_opencl_of(ctx)->mailbox;
}

/* With no captures and no managed memory, alloc_in_graph and prefetch are never reached. */
const wki_backend wki_opencl_backend = {
    .id = WKI_BACKEND_OPENCL,
    .name = "OpenCL",
    .count = wki_opencl_count,
    .describe = describe,
    .current_index = current_index,
    .start = start,
    .stop = stop,
    .enter = enter,
    .leave = leave,
    .set_stream = set_stream,
    .synchronize = wait_for_queue,
    .facts = facts,
    .make_current = make_current,
    .restore_current = restore_current,
    .wait = wait_for_queue,
    .capturing = capturing,
    .mailbox = mailbox,
    .alloc = wki_opencl_alloc,
    .free = wki_opencl_free,
    .free_bytes = wki_opencl_free_bytes,
    .copy = wki_opencl_copy,
    .clear = wki_opencl_clear,
};
