/* The runtime can load a cubin only from CUDA 12.8 on, so this asks the driver, which the runtime
 * has already loaded. Both work in the GPU's primary context. */
#include "core/module.h"

#include "backends/cuda/device.h"
#include "core/memory.h"
#include "core/symbols.h"

#include <cuda.h>
#include <limits.h>
#include <stdlib.h>

/* What a block may use without opting in. */
#define PLAIN_SHARED_BYTES (48 * WKI_KIB)

struct wki_module {
    CUmodule handle;
    __typeof__(cuGetErrorString) *error_string;
    __typeof__(cuModuleLoadData) *load;
    __typeof__(cuModuleUnload) *unload;
    __typeof__(cuModuleGetFunction) *get_function;
    __typeof__(cuFuncGetAttribute) *get_attribute;
    __typeof__(cuFuncSetAttribute) *set_attribute;
    __typeof__(cuLaunchKernel) *launch;
};

static bool find_driver(wki_module *module)
{
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (!driver)
        return false;
    bool complete = wki_find_symbol(driver, "cuGetErrorString", &module->error_string) &&
                    wki_find_symbol(driver, "cuModuleLoadData", &module->load) &&
                    wki_find_symbol(driver, "cuModuleUnload", &module->unload) &&
                    wki_find_symbol(driver, "cuModuleGetFunction", &module->get_function) &&
                    wki_find_symbol(driver, "cuFuncGetAttribute", &module->get_attribute) &&
                    wki_find_symbol(driver, "cuFuncSetAttribute", &module->set_attribute) &&
                    wki_find_symbol(driver, "cuLaunchKernel", &module->launch);
    dlclose(driver);
    return complete;
}

static wk_status check(wk_context *ctx, const wki_module *module, CUresult result,
                       const char *doing)
{
    if (result == CUDA_SUCCESS)
        return WK_OK;
    const char *cause = NULL;
    module->error_string(result, &cause);
    wk_status st = result == CUDA_ERROR_OUT_OF_MEMORY ? WK_OUT_OF_MEMORY : WK_DEVICE_ERROR;
    if (result == CUDA_ERROR_INVALID_VALUE || result == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES)
        st = WK_BAD_ARGUMENT;
    return wki_fail(ctx, st, "the GPU failed while %s: %s", doing, cause ? cause : "unknown error");
}

static int architecture(const wk_context *ctx)
{
    return wki_cuda_of(ctx)->compute_capability;
}

static wk_status open_module(wk_context *ctx, const void *cubin, wki_module **module)
{
    *module = NULL;
    wki_module *opened = NULL;
    wk_status st = wki_alloc_array(ctx, 1, sizeof *opened, (void **)&opened);
    if (st == WK_OK && !find_driver(opened))
        st = wki_fail(ctx, WK_NO_DEVICE, "the NVIDIA driver cannot load kernels at run time");
    if (st == WK_OK)
        st = check(ctx, opened, opened->load(&opened->handle, cubin), "loading compiled code");
    if (st == WK_OK)
        *module = opened;
    else
        free(opened);
    return st;
}

static void close_module(wki_module *module)
{
    module->unload(module->handle);
    free(module);
}

static int attribute(const wki_module *module, CUfunction function, CUfunction_attribute which)
{
    int value = 0;
    module->get_attribute(&value, which, function);
    return value;
}

static wk_status find_kernel(wk_context *ctx, const wki_module *module, const char *symbol,
                             wki_kernel *kernel)
{
    CUfunction function = NULL;
    CUresult result = module->get_function(&function, module->handle, symbol);
    if (result == CUDA_ERROR_NOT_FOUND)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "the compiled code has no kernel \"%.300s\"", symbol);
    if (result != CUDA_SUCCESS)
        return check(ctx, module, result, "loading a kernel");
    *kernel = (wki_kernel){
        .module = module,
        .function = function,
        .registers = attribute(module, function, CU_FUNC_ATTRIBUTE_NUM_REGS),
        .static_shared_bytes = attribute(module, function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES),
    };
    return WK_OK;
}

static wk_status launch_kernel(wk_context *ctx, const wki_kernel *kernel, wki_launch_shape shape,
                               void **arguments)
{
    const wki_module *module = kernel->module;
    for (int axis = 0; axis < 3; axis++) {
        shape.grid[axis] += shape.grid[axis] == 0;
        shape.block[axis] += shape.block[axis] == 0;
    }
    size_t shared_bytes = wki_min(shape.dynamic_shared_bytes, INT_MAX);
    CUresult result = CUDA_SUCCESS;
    if (shared_bytes + (size_t)kernel->static_shared_bytes > PLAIN_SHARED_BYTES)
        result = module->set_attribute(
            kernel->function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int)shared_bytes);
    if (result == CUDA_SUCCESS)
        result = module->launch(kernel->function, shape.grid[0], shape.grid[1], shape.grid[2],
                                shape.block[0], shape.block[1], shape.block[2],
                                (unsigned)shared_bytes, wki_cuda_of(ctx)->stream, arguments, NULL);
    return check(ctx, module, result, "launching a kernel");
}

const struct wki_module_operations wki_cuda_modules = {architecture, open_module, close_module,
                                                       find_kernel, launch_kernel};
