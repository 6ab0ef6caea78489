#include "core/context.h"

#include "core/cpu.h"
#include "core/device.h"
#include "core/float_mode.h"
#include "core/memory.h"
#include "core/placement/placer.h"
#include "core/process.h"
#include "core/threads.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

const char *wk_version(void)
{
    return WK_VERSION;
}

/* The N of "NAME:N", 0 for "NAME" alone, or -1. */
static int parse_index(const char *device, const char *name)
{
    if (strncmp(device, name, strlen(name)) != 0)
        return -1;
    const char *rest = device + strlen(name);
    if (*rest != ':')
        return *rest ? -1 : 0;
    size_t length = strspn(rest + 1, "0123456789");
    if (length == 0 || length > 6 || rest[1 + length] != '\0')
        return -1;
    return (int)strtol(rest + 1, NULL, 10);
}

wk_status wki_check_device_name(wk_context *ctx, const char *device)
{
    if (strcmp(device, "auto") == 0 || strcmp(device, "cpu") == 0 ||
        parse_index(device, "gpu") >= 0 || parse_index(device, "opencl") >= 0)
        return WK_OK;
    return wki_fail(ctx, WK_BAD_ARGUMENT,
                    "unknown device \"%.100s\": use auto, cpu, gpu, gpu:N, opencl or opencl:N",
                    device);
}

static wk_status choose_device(wk_context *ctx, const char *device)
{
    if (!device || strcmp(device, "auto") == 0)
        return WK_OK;
    if (strcmp(device, "cpu") == 0) {
        ctx->policy = WKI_CPU_ONLY;
        return WK_OK;
    }
    ctx->policy = WKI_GPU_ONLY;
    ctx->gpu_index = parse_index(device, "opencl");
    if (ctx->gpu_index >= 0)
        ctx->asked_backend = WKI_BACKEND_OPENCL;
    else
        ctx->gpu_index = parse_index(device, "gpu");
    wk_status st = wki_check_device_name(ctx, device);
    return st == WK_OK ? wki_gpu_start(ctx) : st;
}

wk_status wk_open(wk_context **context, const char *device)
{
    if (!context)
        return WK_BAD_ARGUMENT;
    struct {
        wk_context context;
        wki_placer placer;
    } *both = calloc(1, sizeof *both);
    wk_context *ctx = *context = both ? &both->context : NULL;
    if (!both)
        return WK_OUT_OF_MEMORY;
    ctx->placer = &both->placer;
    ctx->simd = wki_cpu_simd();
    ctx->gpu_index = -1;
    ctx->last_device = ctx->last_method = "";
    ctx->open_status = choose_device(ctx, device);
    return ctx->open_status;
}

void wk_close(wk_context *ctx)
{
    if (!ctx)
        return;
    wki_gpu_stop(ctx);
    wki_scratch_drop(ctx, WKI_CPU);
    free(ctx->placer->stored);
    free(ctx);
}

const char *wk_error(const wk_context *ctx)
{
    return ctx ? ctx->error : "there is no context: it is NULL, or wk_open ran out of memory";
}

void wki_set_error(wk_context *ctx, const char *format, ...)
{
    char message[WKI_ERROR_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(ctx->error, message, strlen(message) + 1);
}

wk_status wki_check_flags(wk_context *ctx, unsigned flags, unsigned known_flags)
{
    wk_status st = wki_usable(ctx);
    if (st == WK_OK && (flags & ~known_flags))
        return wki_fail(ctx, WK_BAD_ARGUMENT, "flags has bits 0x%x, which this call does not take",
                        flags & ~known_flags);
    return st;
}

wk_status wk_set_threads(wk_context *ctx, int threads)
{
    wk_status st = wki_usable(ctx);
    if (st != WK_OK)
        return st;
    if (threads < 0 || threads > WKI_MAX_THREADS)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "threads is %d: use 1 to %d, or 0 for the default",
                        threads, WKI_MAX_THREADS);
    ctx->threads = threads;
    return WK_OK;
}

int wki_threads(const wk_context *ctx)
{
    if (wki_forked())
        return 1;
    return ctx->threads ? ctx->threads : (int)wki_min(wki_default_threads(), WKI_MAX_THREADS);
}

double wki_now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec * 1e-6;
}

static const char *processor_name(const wk_context *ctx, wki_processor processor)
{
    return processor == WKI_GPU ? ctx->gpu_name : "cpu";
}

void wki_ran(wk_context *ctx, wki_processor processor, const char *method)
{
    ctx->last_device = processor_name(ctx, processor);
    ctx->last_method = method;
}

const char *wk_last_device(const wk_context *ctx)
{
    return ctx ? ctx->last_device : "";
}

const char *wk_last_method(const wk_context *ctx)
{
    return ctx ? ctx->last_method : "";
}

wk_status wk_set_phase_callback(wk_context *ctx, wk_phase_callback *callback, void *user)
{
    wk_status st = wki_usable(ctx);
    if (st == WK_OK) {
        ctx->on_phase = callback;
        ctx->phase_user = user;
    }
    return st;
}

void wki_phase_end(wk_context *ctx, double began_ms, const char *phase, wki_processor processor,
                   const char *method)
{
    if (!ctx->on_phase)
        return;
    WKI_IN_CALLERS_FLOAT_MODE;
    ctx->on_phase(ctx->phase_user, phase, processor_name(ctx, processor), method,
                  wki_now_ms() - began_ms);
}

wk_status wk_set_progress_callback(wk_context *ctx, wk_progress_callback *callback, void *user)
{
    wk_status st = wki_usable(ctx);
    if (st == WK_OK) {
        ctx->on_progress = callback;
        ctx->progress_user = user;
    }
    return st;
}

wk_status wki_progress(wk_context *ctx, const char *phase, uint64_t done, uint64_t total)
{
    if (!ctx->on_progress)
        return WK_OK;
    WKI_IN_CALLERS_FLOAT_MODE;
    if (ctx->on_progress(ctx->progress_user, phase, done, total) != 0)
        return wki_fail(ctx, WK_CANCELLED, "stopped on request during \"%s\"", phase);
    return WK_OK;
}
