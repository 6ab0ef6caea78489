/* Building a program from its text, through the cache. */
#include "backends/opencl/device.h"
#include "core/cache.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char SHELF[] = "opencl";

/* NULL if there is no entry, or the driver turns it down. */
static cl_program read_cached(const wki_opencl_device *device, const char *key, const char *options)
{
    size_t bytes = 0;
    unsigned char *binary = wki_cache_read(SHELF, key, &bytes);
    const unsigned char *binaries[] = {binary};
    cl_program program = binary ? wki_cl.CreateProgramWithBinary(device->context, 1, &device->id,
                                                                 &bytes, binaries, NULL, NULL)
                                : NULL;
    free(binary);
    if (!program || wki_cl.BuildProgram(program, 1, &device->id, options, NULL, NULL) == CL_SUCCESS)
        return program;
    wki_cl.ReleaseProgram(program);
    return NULL;
}

static void write_cached(cl_program program, const char *key)
{
    size_t bytes = 0;
    wki_cl.GetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof bytes, &bytes, NULL);
    unsigned char *binary = bytes ? malloc(bytes) : NULL;
    if (binary && wki_cl.GetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary,
                                        NULL) == CL_SUCCESS)
        wki_cache_write(SHELF, key, binary, bytes);
    free(binary);
}

static void add_log(wk_context *ctx, cl_program program)
{
    cl_device_id id = wki_opencl_of(ctx)->device->id;
    size_t bytes = 0;
    wki_cl.GetProgramBuildInfo(program, id, CL_PROGRAM_BUILD_LOG, 0, NULL, &bytes);
    char *log = calloc(bytes + 1, 1);
    if (log)
        wki_cl.GetProgramBuildInfo(program, id, CL_PROGRAM_BUILD_LOG, bytes, log, NULL);
    if (log && *log)
        wki_set_error(ctx, "%s\n%s", ctx->error, log);
    free(log);
}

static wk_status compile(wk_context *ctx, const char *name, const char *text, const char *options,
                         cl_program *program)
{
    const wki_opencl_device *device = wki_opencl_of(ctx)->device;
    cl_int error = CL_SUCCESS;
    *program = wki_cl.CreateProgramWithSource(device->context, 1, &text, NULL, &error);
    if (*program)
        error = wki_cl.BuildProgram(*program, 1, &device->id, options, NULL, NULL);
    char doing[96];
    snprintf(doing, sizeof doing, "building %s", name);
    wk_status st = wki_opencl_check(ctx, error, doing);
    if (st != WK_OK && *program) {
        add_log(ctx, *program);
        wki_cl.ReleaseProgram(*program);
        *program = NULL;
    }
    return st;
}

wk_status wki_opencl_build(wk_context *ctx, const char *name, const char *text, const char *options,
                           cl_program *program)
{
    const wki_opencl_device *device = wki_opencl_of(ctx)->device;
    double began = wki_phase_begin(ctx);
    char *key = NULL;
    *program = NULL;
    if (asprintf(&key, "%s\n%s\n%s\n%s", device->info.name, device->info.driver, options, text) < 0)
        return wki_fail(ctx, WK_OUT_OF_MEMORY, "out of host memory");
    /* Ranks take turns: one compiles for all, and PoCL fails builds that meet in its own cache. */
    int lock = wki_cache_lock(key);
    *program = read_cached(device, key, options);
    bool was_cached = *program != NULL;
    wk_status st = was_cached ? WK_OK : compile(ctx, name, text, options, program);
    if (st == WK_OK && !was_cached)
        write_cached(*program, key);
    wki_cache_unlock(lock);
    free(key);
    if (st == WK_OK)
        wki_phase_end(ctx, began, "compile", WKI_CPU, was_cached ? "from the cache" : "OpenCL");
    return st;
}
