/* OpenCL devices, between the back end's own files. Subjects use launch.h.
 *
 * A device has one OpenCL context and one queue for the whole process, as a CUDA GPU has its
 * primary context and default stream. So memory and built programs serve every wk_context. */
#ifndef WKI_OPENCL_DEVICE_H
#define WKI_OPENCL_DEVICE_H

#include "backends/opencl/launch.h"
#include "backends/opencl/loader.h"

#include <pthread.h>

typedef struct {
    wk_gpu_info info;
    cl_device_id id;
    bool is_gpu, is_integrated, rounds_division;
    unsigned lacks;        /* as ctx->gpu_lacks */
    const char *subgroups; /* the build options that turn them on, or NULL */
    size_t group_items, most_buffer_bytes;

    /* From its first start on. The lock guards these, and the arguments of every kernel. */
    pthread_mutex_t lock;
    cl_context context;
    cl_command_queue queue;
    wki_opencl_program *programs;
    _Atomic size_t used_bytes;
} wki_opencl_device;

/* A wk_context's own part. Kernels write to a copy of the mailbox, which a wait brings back. */
typedef struct {
    wki_opencl_device *device;
    cl_mem d_mailbox;
    bool mailbox_is_out;
    uint64_t mailbox[WKI_MAILBOX_BYTES / sizeof(uint64_t)];
} wki_opencl_user;

static inline wki_opencl_user *wki_opencl_of(const wk_context *ctx)
{
    return ctx->device;
}

/* runtime.c: a status and a message; doing completes "the device failed while ...". */
wk_status wki_opencl_check(wk_context *ctx, cl_int error, const char *doing);

/* devices.c: usable GPUs come first, then other usable devices, then the rest. */
int wki_opencl_count(bool gpus_only, char *problem, size_t problem_bytes);
wki_opencl_device *wki_opencl_device_at(int index);

/* memory.c. Where the address is no device memory, the buffer is NULL. */
typedef struct {
    cl_mem buffer;
    size_t offset;
} wki_opencl_place;
wki_opencl_place wki_opencl_place_of(const void *d_memory);

wk_status wki_opencl_alloc(wk_context *ctx, wk_memory kind, size_t bytes, void **pointer);
void wki_opencl_free(wk_context *ctx, wk_memory kind, void *pointer);
size_t wki_opencl_free_bytes(wk_context *ctx);
wk_status wki_opencl_copy(wk_context *ctx, void *to, wk_memory to_kind, const void *from,
                          wk_memory from_kind, size_t bytes);
wk_status wki_opencl_clear(wk_context *ctx, void *d_memory, size_t bytes);

/* For the registry; neither loads anything. locate is false for memory that is not OpenCL's. */
bool wki_opencl_has_memory(void);
bool wki_opencl_locate(const void *pointer, wki_location *location);

/* build.c: from the cache, or else by the driver's compiler. */
wk_status wki_opencl_build(wk_context *ctx, const char *name, const char *text, const char *options,
                           cl_program *program);

#endif
