/* The list of processors behind `warpkit devices`. */
#include "core/cpu.h"
#include "core/device.h"
#include "core/memory.h"

#include <stdlib.h>
#include <string.h>

struct wk_devices {
    wk_cpu_info cpu;
    char gpu_problem[256], opencl_problem[256];
    int gpu_count, opencl_count;
    wk_gpu_info gpus[]; /* CUDA's, then OpenCL's */
};

wk_status wk_devices_open(wk_context *ctx, wk_devices **devices)
{
    if (devices)
        *devices = NULL;
    wk_status st = wki_usable(ctx);
    if (st != WK_OK)
        return st;
    if (!devices)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "devices is NULL");

    wk_devices head = {.cpu = {.simd = wki_simd_name(ctx->simd), .threads = wki_threads(ctx)}};
    wki_cpu_name(head.cpu.name, sizeof head.cpu.name);
    head.gpu_count =
        wki_device_count(WKI_BACKEND_CUDA, true, head.gpu_problem, sizeof head.gpu_problem);
    head.opencl_count = wki_device_count(WKI_BACKEND_OPENCL, false, head.opencl_problem,
                                         sizeof head.opencl_problem);
    size_t count = (size_t)head.gpu_count + (size_t)head.opencl_count;

    st = wki_alloc_array(ctx, 1, sizeof head + count * sizeof(wk_gpu_info), (void **)devices);
    if (st != WK_OK)
        return st;
    memcpy(*devices, &head, sizeof head);
    for (int i = 0; i < head.gpu_count; i++)
        wki_backend_with(WKI_BACKEND_CUDA)->describe(i, &(*devices)->gpus[i]);
    for (int i = 0; i < head.opencl_count; i++)
        wki_backend_with(WKI_BACKEND_OPENCL)->describe(i, &(*devices)->gpus[head.gpu_count + i]);
    return WK_OK;
}

void wk_devices_close(wk_devices *devices)
{
    free(devices);
}

const wk_cpu_info *wk_devices_cpu(const wk_devices *devices)
{
    return devices ? &devices->cpu : NULL;
}

int wk_devices_gpu_count(const wk_devices *devices)
{
    return devices ? devices->gpu_count : 0;
}

const wk_gpu_info *wk_devices_gpu(const wk_devices *devices, int index)
{
    return index >= 0 && index < wk_devices_gpu_count(devices) ? &devices->gpus[index] : NULL;
}

const char *wk_devices_gpu_problem(const wk_devices *devices)
{
    return devices ? devices->gpu_problem : "";
}

const wk_gpu_info *wk_devices_opencl(const wk_devices *devices, int index)
{
    bool exists = devices && index >= 0 && index < devices->opencl_count;
    return exists ? &devices->gpus[devices->gpu_count + index] : NULL;
}

const char *wk_devices_opencl_problem(const wk_devices *devices)
{
    return devices ? devices->opencl_problem : "";
}
