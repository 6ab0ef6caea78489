/* Running OpenCL kernels, for the code in the opencl/ folders. Every call here stands between
 * wki_gpu_enter and wki_gpu_leave.
 *
 * All kernels of a .cl file take one job: a struct, from a header that the host compiles too. Its
 * pointers are to device memory or the mailbox. OpenCL lets no pointer travel inside a struct, so
 * each is sent as a buffer and an offset, and the kernel's TAKE_JOB (prelude.cl) puts it back. */
#ifndef WKI_OPENCL_LAUNCH_H
#define WKI_OPENCL_LAUNCH_H

#include "core/device.h"

enum { WKI_MOST_JOB_POINTERS = 14, WKI_MOST_JOB_BYTES = 896 };

typedef struct {
    const char *name, *text;
    const char *job_type;
    size_t job_bytes;
    struct {
        const char *field;
        size_t offset;
    } pointers[WKI_MOST_JOB_POINTERS];
    bool flushes_subnormals;
} wki_opencl_source;

/* Members of a wki_opencl_source, where JOB stands for the job's type. The build makes the text
 * wki_NAME_cl of each file NAME.cl. */
#define WKI_SOURCE_OF(file, type) WKI_SOURCE_OF_(file, type)
#define WKI_SOURCE_OF_(file, type)                                                                 \
    .name = #file ".cl", .text = wki_##file##_cl, .job_type = #type, .job_bytes = sizeof(type)
/* clang-format off */
#define WKI_POINTER(field) {#field, offsetof(JOB, field)}
/* clang-format on */

/* A file is built once for each set of these, which it sees as macros. */
typedef struct {
    struct {
        const char *name; /* a literal */
        int value;
    } macros[11];
} wki_opencl_variant;

bool wki_opencl_is_gpu(const wk_context *ctx);

/* The work-items of every work-group: a power of two from 32 to 256. */
size_t wki_opencl_group_items(const wk_context *ctx);

/* So many work-groups keep the device busy, and share its work out evenly. */
size_t wki_opencl_many_groups(const wk_context *ctx);

/* How many stripes, each for a work-group, to cut each of some rows of so many tiles into. */
static inline size_t wki_opencl_stripes(const wk_context *ctx, size_t rows, size_t tiles)
{
    return wki_min(wki_divide_up(wki_opencl_many_groups(ctx), rows), tiles);
}

/* Work-groups for one work-item each. */
static inline size_t wki_opencl_groups_for(const wk_context *ctx, size_t items)
{
    return wki_divide_up(items, wki_opencl_group_items(ctx));
}

/* Queues a kernel, whose name is a literal; nothing for no work-groups. variant may be NULL. */
wk_status wki_opencl_launch(wk_context *ctx, const wki_opencl_source *source,
                            const wki_opencl_variant *variant, const char *kernel, size_t groups,
                            const void *job);

/* A program for one owner, with more text after the file's. */
typedef struct wki_opencl_program wki_opencl_program;
wk_status wki_opencl_open(wk_context *ctx, const wki_opencl_source *source,
                          const wki_opencl_variant *variant, const char *more,
                          wki_opencl_program **program);
wk_status wki_opencl_run(wk_context *ctx, wki_opencl_program *program, const char *kernel,
                         size_t groups, const void *job);
void wki_opencl_close(wki_opencl_program *program); /* takes NULL */

/* The mailbox, cleared for report_least in prelude.cl; and, after a wait for the kernels, the least
 * number that was reported, or SIZE_MAX. */
uint32_t *wki_opencl_reports(const wk_context *ctx);
wk_status wki_opencl_least_report(wk_context *ctx, size_t *least);

#endif
