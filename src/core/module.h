/* Loading a cubin at run time and launching its kernels. Every call here stands between
 * wki_gpu_enter and wki_gpu_leave. */
#ifndef WKI_MODULE_H
#define WKI_MODULE_H

#include "core/device.h"

WKI_BEGIN_C

typedef struct wki_module wki_module;

/* Valid while its module is open. */
typedef struct {
    const wki_module *module;
    void *function;
    int registers;
    int static_shared_bytes;
} wki_kernel;

typedef struct {
    unsigned grid[3], block[3]; /* 0 stands for 1 */
    size_t dynamic_shared_bytes;
} wki_launch_shape;

struct wki_module_operations {
    int (*architecture)(const wk_context *ctx);
    wk_status (*open)(wk_context *ctx, const void *binary, wki_module **module);
    void (*close)(wki_module *module);
    wk_status (*kernel)(wk_context *ctx, const wki_module *module, const char *symbol,
                        wki_kernel *kernel);
    wk_status (*launch)(wk_context *ctx, const wki_kernel *kernel, wki_launch_shape shape,
                        void **arguments);
};

/* The architecture to compile for, as 10 major + minor. */
static inline int wki_module_architecture(const wk_context *ctx)
{
    return ctx->backend->modules->architecture(ctx);
}

static inline wk_status wki_module_open(wk_context *ctx, const void *cubin, wki_module **module)
{
    return ctx->backend->modules->open(ctx, cubin, module);
}

/* No kernel of the module may still be queued. Takes NULL. */
static inline void wki_module_close(const wk_context *ctx, wki_module *module)
{
    if (module)
        ctx->backend->modules->close(module);
}

/* symbol is a lowered name, or that of an extern "C" kernel. */
static inline wk_status wki_module_kernel(wk_context *ctx, const wki_module *module,
                                          const char *symbol, wki_kernel *kernel)
{
    return ctx->backend->modules->kernel(ctx, module, symbol, kernel);
}

/* Queues the kernel on the context's stream, opting in to large shared memory where it must.
 * arguments holds the address of each parameter's value. A shape that the kernel or the GPU cannot
 * run is WK_BAD_ARGUMENT and does no harm. */
static inline wk_status wki_kernel_launch(wk_context *ctx, const wki_kernel *kernel,
                                          wki_launch_shape shape, void **arguments)
{
    return ctx->backend->modules->launch(ctx, kernel, shape, arguments);
}

WKI_END_C

#endif
