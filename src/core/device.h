/* The device interface: a GPU as all code outside its back end's folders sees it. A back end fills
 * one wki_backend and is listed in src/backends/registry.c.
 *
 * All GPU work of a call stands between wki_gpu_enter and wki_gpu_leave, which may nest. */
#ifndef WKI_DEVICE_H
#define WKI_DEVICE_H

#include "core/context.h"

WKI_BEGIN_C

typedef struct {
    char uuid[48], bus_id[32]; /* as NVML takes them; its indices need not be those of CUDA */
    int runtime_version;
    int resident_threads;
} wki_gpu_facts;

enum { WKI_MAILBOX_BYTES = 4096 };

/* The members are those of the wki_gpu_ calls below, which check and then forward. */
struct wki_backend {
    wki_backend_id id;
    const char *name;

    /* Neither leaves any state on a GPU. Its GPUs come first among its devices. */
    int (*count)(bool gpus_only, char *problem, size_t problem_bytes);
    void (*describe)(int index, wk_gpu_info *info);

    /* The GPU that the calling thread is using itself, or 0. */
    int (*current_index)(void);

    /* Set and end ctx->device, for ctx->gpu_index. */
    wk_status (*start)(wk_context *ctx);
    void (*stop)(wk_context *ctx);

    /* Only the outermost pair arrives. */
    wk_status (*enter)(wk_context *ctx);
    wk_status (*leave)(wk_context *ctx, wk_status st);

    /* These stand outside such a pair. */
    wk_status (*set_stream)(wk_context *ctx, void *stream, bool after_all);
    wk_status (*synchronize)(wk_context *ctx);
    wki_gpu_facts (*facts)(const wk_context *ctx);
    void *(*make_current)(const wk_context *ctx); /* gives what restore_current takes */
    void (*restore_current)(void *previous);

    wk_status (*wait)(wk_context *ctx);
    bool (*capturing)(wk_context *ctx);
    void *(*mailbox)(const wk_context *ctx);
    wk_status (*alloc)(wk_context *ctx, wk_memory kind, size_t bytes, void **pointer);
    wk_status (*alloc_in_graph)(wk_context *ctx, size_t bytes, void **pointer);
    void (*free)(wk_context *ctx, wk_memory kind, void *pointer);
    size_t (*free_bytes)(wk_context *ctx);
    wk_status (*copy)(wk_context *ctx, void *to, wk_memory to_kind, const void *from,
                      wk_memory from_kind, size_t bytes);
    wk_status (*clear)(wk_context *ctx, void *d_memory, size_t bytes);
    void (*prefetch)(wk_context *ctx, const void *managed, size_t bytes);

    const struct wki_module_operations *modules; /* core/module.h; NULL but for CUDA */
};

/* ---- src/backends/registry.c. No question here starts anything. ---- */

/* The GPU back ends of this build, the preferred one first; ends with NULL. */
extern const wki_backend *const wki_gpu_backends[];

typedef struct {
    wk_memory kind;
    int gpu_index;          /* -1 for host memory that every GPU of the back end takes */
    wki_backend_id backend; /* that made it; the CPU for ordinary memory */
    const void *end;        /* of its allocation, where that is known */
} wki_location;

/* Where pointer lives, as far as a driver that is already started knows. */
wki_location wki_locate(const void *pointer);

/* True once anything in the process has initialised a GPU's driver. */
bool wki_driver_started(void);

/* True once it has also made a context on a GPU, which is most of the start. Asking for the number
 * of GPUs, as many libraries do, makes none. */
bool wki_gpu_in_use(void);

/* ---- device.c ---- */

/* NULL if this build lacks it. */
const wki_backend *wki_backend_with(wki_backend_id id);

/* What its devices are called before the ":N". */
const char *wki_device_prefix(wki_backend_id id);

/* A back end's devices; where there are none, problem says why. */
int wki_device_count(wki_backend_id id, bool gpus_only, char *problem, size_t problem_bytes);

/* For a started GPU: refuses work, by its name, that needs what the GPU lacks. */
wk_status wki_gpu_check_needs(wk_context *ctx, const char *work, unsigned needs);

/* Starts the GPU ctx->gpu_index, or the caller's own; WK_NO_DEVICE and the cause otherwise. */
wk_status wki_gpu_start(wk_context *ctx);
void wki_gpu_stop(wk_context *ctx);

/* Starts the GPU if need be and makes it current. After WK_OK, wki_gpu_leave must follow: it
 * restores what the caller had current, and passes st on. */
wk_status wki_gpu_enter(wk_context *ctx);
wk_status wki_gpu_leave(wk_context *ctx, wk_status st);

/* wki_gpu_enter, for work that wki_gpu_check_needs does not refuse. */
wk_status wki_gpu_enter_for(wk_context *ctx, const char *work, unsigned needs);

/* The back end that works on that processor. A GPU that has not been started counts as the
 * preferred back end's. */
static inline wki_backend_id wki_backend_on(const wk_context *ctx, wki_processor processor)
{
    if (processor == WKI_CPU)
        return WKI_BACKEND_CPU;
    return (ctx->backend ? ctx->backend : wki_gpu_backends[0])->id;
}

/* ---- Between wki_gpu_enter and wki_gpu_leave ---- */

static inline wk_status wki_gpu_wait(wk_context *ctx)
{
    return ctx->backend->wait(ctx);
}

static inline bool wki_gpu_capturing(wk_context *ctx)
{
    return ctx->backend->capturing(ctx);
}

/* WKI_MAILBOX_BYTES that kernels write small results to, at the same address for the host. */
static inline void *wki_gpu_mailbox(const wk_context *ctx)
{
    return ctx->backend->mailbox(ctx);
}

/* Device memory is allocated and freed in stream order. */
static inline wk_status wki_gpu_alloc(wk_context *ctx, wk_memory kind, size_t bytes, void **pointer)
{
    return ctx->backend->alloc(ctx, kind, bytes, pointer);
}

static inline void wki_gpu_free(wk_context *ctx, wk_memory kind, void *pointer)
{
    ctx->backend->free(ctx, kind, pointer);
}

static inline size_t wki_gpu_free_bytes(wk_context *ctx)
{
    return ctx->backend->free_bytes(ctx);
}

/* During a capture: memory that the graph owns, released at the outermost wki_gpu_leave. */
static inline wk_status wki_gpu_alloc_in_graph(wk_context *ctx, size_t bytes, void **pointer)
{
    return ctx->backend->alloc_in_graph(ctx, bytes, pointer);
}

/* Copies in stream order. Between device arrays it only queues; otherwise it returns when the copy
 * is done. It never fails for lack of memory. */
static inline wk_status wki_gpu_copy(wk_context *ctx, void *to, wk_memory to_kind, const void *from,
                                     wk_memory from_kind, size_t bytes)
{
    return ctx->backend->copy(ctx, to, to_kind, from, from_kind, bytes);
}

/* Queues the zeroing of device memory. */
static inline wk_status wki_gpu_clear(wk_context *ctx, void *d_memory, size_t bytes)
{
    return ctx->backend->clear(ctx, d_memory, bytes);
}

/* Moves managed memory to the GPU in one go, not page by page as kernels fault. */
static inline void wki_gpu_prefetch(wk_context *ctx, const void *managed, size_t bytes)
{
    ctx->backend->prefetch(ctx, managed, bytes);
}

WKI_END_C

#endif
