#include "backends/opencl/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_KERNELS = 8, GROUPS_A_COMPUTE_UNIT = 16 };

struct wki_opencl_program {
    wki_opencl_program *next;
    const wki_opencl_source *source;
    wki_opencl_variant variant;
    cl_program handle;
    struct {
        const char *name;
        cl_kernel handle;
    } kernels[MOST_KERNELS];
};

bool wki_opencl_is_gpu(const wk_context *ctx)
{
    return wki_opencl_of(ctx)->device->is_gpu;
}

size_t wki_opencl_group_items(const wk_context *ctx)
{
    return wki_opencl_of(ctx)->device->group_items;
}

size_t wki_opencl_many_groups(const wk_context *ctx)
{
    return GROUPS_A_COMPUTE_UNIT * (size_t)wki_opencl_of(ctx)->device->info.multiprocessors;
}

/* ---- Programs ---- */

static int pointer_count(const wki_opencl_source *source)
{
    int count = 0;
    while (count < WKI_MOST_JOB_POINTERS && source->pointers[count].field)
        count++;
    return count;
}

/* What prelude.cl needs to be told. */
static void write_macros(FILE *out, const wki_opencl_device *device, const wki_opencl_program *p)
{
    const wki_opencl_source *source = p->source;
    fprintf(out,
            "#define GROUP %zu\n#define HAS_DOUBLES %d\n#define HAS_SUBGROUPS %d\n"
            "#define ROUNDS_DIVISION %d\n#define JOB_TYPE %s\n#define JOB_BYTES %zu\n",
            device->group_items, !(device->lacks & WKI_NEEDS_DOUBLES), device->subgroups != NULL,
            device->rounds_division, source->job_type, source->job_bytes);
    fputs("#define JOB_BUFFERS", out);
    for (int i = 0; i < pointer_count(source); i++)
        fprintf(out, " , global char *buffer%d", i);
    fputs("\n#define JOB_POINTERS(job, words)", out);
    for (int i = 0; i < pointer_count(source); i++)
        fprintf(out, " job.%s = (global void *)(buffer%d + words[%zu]);", source->pointers[i].field,
                i, source->pointers[i].offset / sizeof(uint64_t));
    for (size_t i = 0; i < WKI_COUNT_OF(p->variant.macros) && p->variant.macros[i].name; i++)
        fprintf(out, "\n#define %s %d", p->variant.macros[i].name, p->variant.macros[i].value);
}

static wk_status build(wk_context *ctx, wki_opencl_program *p, const char *more)
{
    const wki_opencl_device *device = wki_opencl_of(ctx)->device;
    char options[160];
    snprintf(options, sizeof options, "-w %s%s%s%s",
             device->subgroups && *device->subgroups ? device->subgroups : "-cl-std=CL1.2",
             device->rounds_division ? " -cl-fp32-correctly-rounded-divide-sqrt" : "",
             device->lacks & WKI_NEEDS_DOUBLES ? " -cl-single-precision-constant" : "",
             p->source->flushes_subnormals ? " -cl-denorms-are-zero" : "");
    char *text = NULL;
    size_t bytes = 0;
    FILE *out = open_memstream(&text, &bytes);
    if (!out)
        return wki_fail(ctx, WK_OUT_OF_MEMORY, "out of host memory");
    write_macros(out, device, p);
    fprintf(out, "\n%s%s", p->source->text, more);
    bool is_whole = !ferror(out);
    wk_status st = fclose(out) == 0 && is_whole
                       ? wki_opencl_build(ctx, p->source->name, text, options, &p->handle)
                       : (wk_status)wki_fail(ctx, WK_OUT_OF_MEMORY, "out of host memory");
    free(text);
    return st;
}

wk_status wki_opencl_open(wk_context *ctx, const wki_opencl_source *source,
                          const wki_opencl_variant *variant, const char *more,
                          wki_opencl_program **program)
{
    *program = calloc(1, sizeof **program);
    if (!*program)
        return wki_fail(ctx, WK_OUT_OF_MEMORY, "out of host memory");
    (*program)->source = source;
    if (variant)
        (*program)->variant = *variant;
    wk_status st = build(ctx, *program, more);
    if (st != WK_OK) {
        free(*program);
        *program = NULL;
    }
    return st;
}

void wki_opencl_close(wki_opencl_program *program)
{
    if (!program)
        return;
    for (int i = 0; i < MOST_KERNELS && program->kernels[i].handle; i++)
        wki_cl.ReleaseKernel(program->kernels[i].handle);
    wki_cl.ReleaseProgram(program->handle);
    free(program);
}

/* A file's variants all have the same names in the same order. */
static wki_opencl_program *find_program(wki_opencl_device *device, const wki_opencl_source *source,
                                        const wki_opencl_variant *variant)
{
    pthread_mutex_lock(&device->lock);
    wki_opencl_program *p = device->programs;
    for (; p; p = p->next) {
        bool is_same = p->source == source;
        for (size_t i = 0; is_same && variant && i < WKI_COUNT_OF(variant->macros); i++)
            is_same = p->variant.macros[i].value == variant->macros[i].value;
        if (is_same)
            break;
    }
    pthread_mutex_unlock(&device->lock);
    return p;
}

/* ---- Launching ---- */

static cl_int find_kernel(wki_opencl_program *p, const char *name, cl_kernel *kernel)
{
    int i = 0;
    while (i < MOST_KERNELS - 1 && p->kernels[i].handle && strcmp(p->kernels[i].name, name) != 0)
        i++;
    cl_int error = CL_SUCCESS;
    if (!p->kernels[i].handle) {
        p->kernels[i].name = name;
        p->kernels[i].handle = wki_cl.CreateKernel(p->handle, name, &error);
    }
    *kernel = p->kernels[i].handle;
    return strcmp(p->kernels[i].name, name) == 0 ? error : CL_INVALID_KERNEL_NAME;
}

/* Leaves the offset where the pointer was. That of an empty array may be anything, and is NULL. */
static cl_int set_pointer(wki_opencl_user *user, cl_kernel kernel, cl_uint index, char *field)
{
    const void *pointer = NULL;
    memcpy((void *)&pointer, field, sizeof pointer);
    wki_opencl_place place = {user->d_mailbox, (uintptr_t)pointer - (uintptr_t)user->mailbox};
    cl_int error = CL_SUCCESS;
    if (place.offset >= WKI_MAILBOX_BYTES) {
        place = wki_opencl_place_of(pointer);
    } else if (!user->mailbox_is_out) {
        user->mailbox_is_out = true;
        error = wki_cl.EnqueueWriteBuffer(user->device->queue, user->d_mailbox, CL_FALSE, 0,
                                          WKI_MAILBOX_BYTES, user->mailbox, 0, NULL, NULL);
    }
    memcpy(field, &place.offset, sizeof place.offset);
    return error == CL_SUCCESS ? wki_cl.SetKernelArg(kernel, index, sizeof(cl_mem), &place.buffer)
                               : error;
}

wk_status wki_opencl_run(wk_context *ctx, wki_opencl_program *program, const char *kernel,
                         size_t groups, const void *job)
{
    wki_opencl_user *user = wki_opencl_of(ctx);
    wki_opencl_device *device = user->device;
    const wki_opencl_source *source = program->source;
    char words[WKI_MOST_JOB_BYTES];
    memcpy(words, job, wki_min(source->job_bytes, sizeof words));
    size_t items = groups * device->group_items;
    cl_kernel handle = NULL;

    pthread_mutex_lock(&device->lock);
    cl_int error = find_kernel(program, kernel, &handle);
    for (int i = 0; i < pointer_count(source) && error == CL_SUCCESS; i++)
        error = set_pointer(user, handle, (cl_uint)i + 1, words + source->pointers[i].offset);
    if (error == CL_SUCCESS)
        error = wki_cl.SetKernelArg(handle, 0, wki_min(source->job_bytes, sizeof words), words);
    if (error == CL_SUCCESS)
        error = wki_cl.EnqueueNDRangeKernel(device->queue, handle, 1, NULL, &items,
                                            &device->group_items, 0, NULL, NULL);
    pthread_mutex_unlock(&device->lock);
    if (error == CL_SUCCESS)
        return WK_OK;
    char doing[96];
    snprintf(doing, sizeof doing, "launching %s", kernel);
    return wki_opencl_check(ctx, error, doing);
}

/* A build is not locked, since it calls the caller back. Two threads may then each make one. */
wk_status wki_opencl_launch(wk_context *ctx, const wki_opencl_source *source,
                            const wki_opencl_variant *variant, const char *kernel, size_t groups,
                            const void *job)
{
    if (groups == 0)
        return WK_OK;
    wki_opencl_device *device = wki_opencl_of(ctx)->device;
    wki_opencl_program *program = find_program(device, source, variant);
    if (!program) {
        wk_status st = wki_opencl_open(ctx, source, variant, "", &program);
        if (st != WK_OK)
            return st;
        pthread_mutex_lock(&device->lock);
        program->next = device->programs;
        device->programs = program;
        pthread_mutex_unlock(&device->lock);
    }
    return wki_opencl_run(ctx, program, kernel, groups, job);
}

/* ---- Reports ---- */

enum { REPORT_BITS = 31 };

uint32_t *wki_opencl_reports(const wk_context *ctx)
{
    return memset(wki_gpu_mailbox(ctx), 0, WKI_MAILBOX_BYTES);
}

wk_status wki_opencl_least_report(wk_context *ctx, size_t *least)
{
    wk_status st = wki_gpu_wait(ctx);
    uint32_t reports[WKI_MAILBOX_BYTES / sizeof(uint32_t)];
    memcpy(reports, wki_gpu_mailbox(ctx), sizeof reports);
    *least = SIZE_MAX;
    for (size_t i = WKI_COUNT_OF(reports); st == WK_OK && i > 0; i--)
        if (reports[i - 1])
            *least = (i << REPORT_BITS) - reports[i - 1];
    return st;
}
