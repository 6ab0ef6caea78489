/* OpenCL's buffers as pointers. A buffer has no address that the host could hand out, so each gets
 * a range of the host's addresses with no memory behind it, and a table leads back from those.
 * Pinned memory is a buffer that stays mapped. */
#include "core/memory.h"

#include "backends/opencl/device.h"
#include "core/process.h"

#include <search.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

typedef struct {
    char *start;
    size_t bytes; /* of addresses; those of device memory include the one past its end */
    cl_mem buffer;
    wki_location location;
} allocation;

static void *tree;
static atomic_size_t allocation_count;
static pthread_mutex_t tree_lock = PTHREAD_MUTEX_INITIALIZER;

/* Ranges that overlap are equal. */
static int compare(const void *left, const void *right)
{
    const allocation *a = left, *b = right;
    return (uintptr_t)a->start + a->bytes <= (uintptr_t)b->start
               ? -1
               : (uintptr_t)b->start + b->bytes <= (uintptr_t)a->start;
}

static allocation *find(const void *pointer)
{
    allocation key = {.start = (char *)pointer, .bytes = 1};
    pthread_mutex_lock(&tree_lock);
    allocation **node = tfind(&key, &tree, compare);
    allocation *found = node ? *node : NULL;
    pthread_mutex_unlock(&tree_lock);
    return found;
}

bool wki_opencl_has_memory(void)
{
    return atomic_load_explicit(&allocation_count, memory_order_relaxed) > 0 && !wki_forked();
}

bool wki_opencl_locate(const void *pointer, wki_location *location)
{
    const allocation *found = wki_opencl_has_memory() ? find(pointer) : NULL;
    if (found)
        *location = found->location;
    return found != NULL;
}

wki_opencl_place wki_opencl_place_of(const void *d_memory)
{
    const allocation *found = d_memory ? find(d_memory) : NULL;
    if (!found || found->location.kind != WK_DEVICE)
        return (wki_opencl_place){NULL, 0};
    return (wki_opencl_place){found->buffer, (size_t)((const char *)d_memory - found->start)};
}

static void release(wki_opencl_device *device, allocation *a)
{
    if (a->start && a->location.kind == WK_DEVICE) {
        munmap(a->start, a->bytes);
        device->used_bytes -= a->bytes;
    } else if (a->start) {
        wki_cl.EnqueueUnmapMemObject(device->queue, a->buffer, a->start, 0, NULL, NULL);
    }
    if (a->buffer)
        wki_cl.ReleaseMemObject(a->buffer);
    free(a);
}

/* Drivers find a buffer's memory only at its first use, when a lack of it would come too late. */
static cl_int make_device_memory(wki_opencl_device *device, size_t bytes, allocation *a)
{
    const char zero = 0;
    cl_int error = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    if (device->used_bytes + bytes <= device->info.memory_bytes)
        a->buffer = wki_cl.CreateBuffer(device->context, CL_MEM_READ_WRITE, bytes, NULL, &error);
    if (a->buffer)
        error = wki_cl.EnqueueWriteBuffer(device->queue, a->buffer, CL_TRUE, 0, 1, &zero, 0, NULL,
                                          NULL);
    if (error != CL_SUCCESS)
        return error;
    void *range = mmap(NULL, bytes + 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (range == MAP_FAILED)
        return CL_OUT_OF_HOST_MEMORY;
    a->start = range;
    a->bytes = bytes + 1;
    device->used_bytes += a->bytes;
    return CL_SUCCESS;
}

static cl_int make_pinned_memory(const wki_opencl_device *device, size_t bytes, allocation *a)
{
    cl_int error = CL_SUCCESS;
    a->bytes = bytes;
    a->buffer = wki_cl.CreateBuffer(device->context, CL_MEM_ALLOC_HOST_PTR, bytes, NULL, &error);
    if (a->buffer)
        a->start =
            wki_cl.EnqueueMapBuffer(device->queue, a->buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                                    0, bytes, 0, NULL, NULL, &error);
    return error;
}

static cl_int remember(allocation *a)
{
    pthread_mutex_lock(&tree_lock);
    bool is_kept = tsearch(a, &tree, compare) != NULL;
    allocation_count += is_kept;
    pthread_mutex_unlock(&tree_lock);
    return is_kept ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
}

wk_status wki_opencl_alloc(wk_context *ctx, wk_memory kind, size_t bytes, void **pointer)
{
    wki_opencl_device *device = wki_opencl_of(ctx)->device;
    const char *name = kind == WK_DEVICE ? "GPU" : "pinned";
    *pointer = NULL;
    if (bytes > device->most_buffer_bytes)
        return wki_fail(ctx, WK_OUT_OF_MEMORY,
                        "out of %s memory: %.1f MiB are needed in one buffer, and %s allows %.1f",
                        name, (double)bytes / (double)WKI_MIB, ctx->gpu_name,
                        (double)device->most_buffer_bytes / (double)WKI_MIB);
    allocation *a = wki_allocation_must_fail(ctx) ? NULL : calloc(1, sizeof *a);
    cl_int error = CL_OUT_OF_HOST_MEMORY;
    if (a) {
        a->location = (wki_location){kind == WK_DEVICE ? WK_DEVICE : WK_PINNED, ctx->gpu_index,
                                     WKI_BACKEND_OPENCL, NULL};
        error = kind == WK_DEVICE ? make_device_memory(device, bytes, a)
                                  : make_pinned_memory(device, bytes, a);
    }
    if (error == CL_SUCCESS)
        error = remember(a);
    if (error == CL_SUCCESS) {
        a->location.end = a->start + bytes;
        *pointer = a->start;
        return WK_OK;
    }
    if (a)
        release(device, a);
    if (error != CL_MEM_OBJECT_ALLOCATION_FAILURE && error != CL_OUT_OF_HOST_MEMORY)
        return wki_opencl_check(ctx, error, "allocating");
    return wki_fail(ctx, WK_OUT_OF_MEMORY, "out of %s memory: %.1f MiB more are needed", name,
                    (double)bytes / (double)WKI_MIB);
}

/* The driver keeps a buffer until the work that is queued on it has ended. */
void wki_opencl_free(wk_context *ctx, wk_memory kind, void *pointer)
{
    (void)ctx, (void)kind;
    allocation *a = find(pointer);
    if (!a)
        return;
    pthread_mutex_lock(&tree_lock);
    tdelete(a, &tree, compare);
    allocation_count--;
    pthread_mutex_unlock(&tree_lock);
    release(wki_opencl_device_at(a->location.gpu_index), a);
}

/* OpenCL does not tell what other processes use. */
size_t wki_opencl_free_bytes(wk_context *ctx)
{
    const wki_opencl_device *device = wki_opencl_of(ctx)->device;
    return device->info.memory_bytes - wki_min(device->info.memory_bytes, device->used_bytes);
}

wk_status wki_opencl_copy(wk_context *ctx, void *to, wk_memory to_kind, const void *from,
                          wk_memory from_kind, size_t bytes)
{
    cl_command_queue queue = wki_opencl_of(ctx)->device->queue;
    wki_opencl_place target = wki_opencl_place_of(to), source = wki_opencl_place_of(from);
    if (bytes == 0)
        return WK_OK;
    cl_int error = CL_SUCCESS;
    if (to_kind != WK_DEVICE)
        error = wki_cl.EnqueueReadBuffer(queue, source.buffer, CL_TRUE, source.offset, bytes, to, 0,
                                         NULL, NULL);
    else if (from_kind != WK_DEVICE)
        error = wki_cl.EnqueueWriteBuffer(queue, target.buffer, CL_TRUE, target.offset, bytes, from,
                                          0, NULL, NULL);
    else
        error = wki_cl.EnqueueCopyBuffer(queue, source.buffer, target.buffer, source.offset,
                                         target.offset, bytes, 0, NULL, NULL);
    return wki_opencl_check(ctx, error, "copying");
}

wk_status wki_opencl_clear(wk_context *ctx, void *d_memory, size_t bytes)
{
    const uint64_t zero = 0;
    wki_opencl_place place = wki_opencl_place_of(d_memory);
    size_t pattern_bytes = (place.offset | bytes) % sizeof zero ? 1 : sizeof zero;
    cl_int error =
        bytes ? wki_cl.EnqueueFillBuffer(wki_opencl_of(ctx)->device->queue, place.buffer, &zero,
                                         pattern_bytes, place.offset, bytes, 0, NULL, NULL)
              : CL_SUCCESS;
    return wki_opencl_check(ctx, error, "clearing memory");
}
