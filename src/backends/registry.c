/* The GPU back ends of this build. */
#include "backends/cuda/driver.h"
#include "core/device.h"
#include "core/placement/placer.h"

#include <dlfcn.h>

extern const wki_backend wki_cuda_backend;

const wki_backend *const wki_gpu_backends[] = {
#ifdef WKI_HAVE_CUDA
    &wki_cuda_backend,
#endif
    NULL};

/* Even a build without CUDA must know device memory when it is given some. */
wki_location wki_locate(const void *pointer)
{
    wki_location location;
    wki_cuda_locate(pointer, &location);
    return location;
}

bool wki_driver_loaded(void)
{
    return wki_cuda_loaded_driver() != NULL;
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
    void *driver = wki_gpu_backends[0] ? dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL) : NULL;
    if (driver)
        dlclose(driver);
    return driver != NULL;
}
