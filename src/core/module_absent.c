/* Modules in a build without nvcc, where wki_gpu_enter fails before any of this is reached. */
#include "core/gpu.h"
#include "core/module.h"

int wki_module_architecture(const wk_context *ctx)
{
    return 0;
}

wk_status wki_module_open(wk_context *ctx, const void *cubin, wki_module **module)
{
    *module = NULL;
    return wki_gpu_start(ctx);
}

void wki_module_close(wki_module *module) {}

wk_status wki_module_kernel(wk_context *ctx, const wki_module *module, const char *symbol,
                            wki_kernel *kernel)
{
    return wki_gpu_start(ctx);
}

wk_status wki_kernel_launch(wk_context *ctx, const wki_kernel *kernel, wki_launch_shape shape,
                            void **arguments)
{
    return wki_gpu_start(ctx);
}
