/* The GPU back ends of this build. */
#include "backends/cuda/driver.h"
#include "backends/opencl/device.h"
#include "core/device.h"
#include "core/placement/placer.h"

#include <dlfcn.h>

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
    return wki_cuda_loaded_driver() != NULL || wki_opencl_has_memory();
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

bool wki_gpu_driver_installed(void)
{
    void *driver =
        wki_backend_with(WKI_BACKEND_CUDA) ? dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL) : NULL;
    if (driver)
        dlclose(driver);
    char problem[1];
    return driver || wki_device_count(WKI_BACKEND_OPENCL, true, problem, sizeof problem) > 0;
}
