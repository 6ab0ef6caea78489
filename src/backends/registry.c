/* The GPU back ends of this build. */
#include "backends/cuda/driver.h"
#include "backends/opencl/device.h"
#include "core/device.h"
#include "core/placement/placer.h"

#include <dlfcn.h>
#include <unistd.h>

extern const wki_backend wki_cuda_backend, wki_opencl_backend;

const wki_backend *const wki_gpu_backends[] = {
#ifdef WKI_HAVE_CUDA
    &wki_cuda_backend,
#endif
    &wki_opencl_backend, NULL};

/* Even a build without CUDA must know device memory when it is given some. */
wki_location wki_locate(const void *pointer)
{
    wki_location location;
    if (!wki_opencl_locate(pointer, &location))
        wki_cuda_locate(pointer, &location);
    return location;
}

bool wki_driver_loaded(void)
{
    return wki_cuda_is_loaded() || wki_opencl_has_memory();
}

bool wki_driver_started(void)
{
    wki_location location;
    return wki_cuda_locate(wki_gpu_backends, &location);
}

bool wki_gpu_in_use(void)
{
    return wki_cuda_in_use();
}

static bool can_load(const char *name)
{
    void *library = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
    if (library)
        dlclose(library);
    return library != NULL;
}

/* Asking OpenCL itself would start every driver that it has, so a GPU's device file stands in. */
bool wki_gpu_driver_installed(void)
{
    static const char *const FILES[] = {"/dev/dri", "/dev/kfd", "/dev/nvidiactl", "/dev/dxg"};
    bool has_file = false;
    for (size_t i = 0; i < WKI_COUNT_OF(FILES); i++)
        has_file = has_file || access(FILES[i], F_OK) == 0;
    return (wki_backend_with(WKI_BACKEND_CUDA) && can_load("libcuda.so.1")) ||
           (has_file && can_load("libOpenCL.so.1"));
}
