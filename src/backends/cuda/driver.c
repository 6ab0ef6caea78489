#include "backends/cuda/driver.h"

#include "core/process.h"
#include "core/symbols.h"

#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

/* From cuda.h, which a build without the toolkit lacks: CUpointer_attribute and CUmemorytype. */
enum { ASK_MEMORY_TYPE = 2, ASK_IS_MANAGED = 8, ASK_DEVICE_ORDINAL = 9 };
enum { MEMORY_TYPE_HOST = 1, MEMORY_TYPE_DEVICE = 2 };

static int read_load_count(struct dl_phdr_info *info, size_t size, void *count)
{
    (void)size;
    *(unsigned long long *)count = info->dlpi_adds;
    return 1;
}

static atomic_bool not_installed;

static bool has_kernel_driver(void)
{
    return access("/dev/nvidiactl", F_OK) == 0 || access("/proc/driver/nvidia", F_OK) == 0 ||
           access("/dev/dxg", F_OK) == 0;
}

/* With RTLD_NOLOAD, glibc reports an error only for a library that it cannot find. */
static bool find_calls(wki_cuda_driver *calls)
{
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    not_installed = !driver && dlerror() && !has_kernel_driver();
    return driver &&
           wki_find_symbol(driver, "cuPointerGetAttributes", &calls->pointer_attributes) &&
           wki_find_symbol(driver, "cuDevicePrimaryCtxGetState", &calls->primary_context_state) &&
           wki_find_symbol(driver, "cuDevicePrimaryCtxRetain", &calls->retain_primary_context) &&
           wki_find_symbol(driver, "cuCtxGetCurrent", &calls->current_context) &&
           wki_find_symbol(driver, "cuCtxSetCurrent", &calls->set_current_context) &&
           wki_find_symbol(driver, "cuCtxGetDevice", &calls->current_device);
}

/* A failing dlopen searches the disk, which takes longer than a small sort, so it is tried again
 * only after the process has loaded another library. */
const wki_cuda_driver *wki_cuda_loaded_driver(void)
{
    static wki_cuda_driver calls;
    static atomic_bool found;
    static atomic_ullong loads_when_missing;
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

    if (wki_forked())
        return NULL;
    if (found)
        return &calls;
    unsigned long long loads = 0;
    dl_iterate_phdr(read_load_count, &loads);
    if (loads == loads_when_missing)
        return NULL;
    pthread_mutex_lock(&lock);
    if (found || find_calls(&calls))
        found = true;
    else
        loads_when_missing = loads;
    pthread_mutex_unlock(&lock);
    return found ? &calls : NULL;
}

/* Asking takes the loader's lock, which a short call would feel and threads would queue for. */
bool wki_cuda_is_loaded(void)
{
    return !not_installed && wki_cuda_loaded_driver();
}

bool wki_cuda_locate(const void *pointer, wki_location *location)
{
    *location = (wki_location){WK_HOST, -1, WKI_BACKEND_CPU, NULL};
    const wki_cuda_driver *driver = wki_cuda_loaded_driver();
    unsigned type = 0;
    unsigned managed = 0;
    int ordinal = -1;
    int attributes[] = {ASK_MEMORY_TYPE, ASK_IS_MANAGED, ASK_DEVICE_ORDINAL};
    void *answers[] = {&type, &managed, &ordinal};
    if (!driver || driver->pointer_attributes(3, attributes, answers, (uintptr_t)pointer) != 0)
        return false;
    if (managed)
        location->kind = WK_MANAGED;
    else if (type == MEMORY_TYPE_HOST)
        location->kind = WK_PINNED;
    else if (type == MEMORY_TYPE_DEVICE)
        *location = (wki_location){WK_DEVICE, ordinal, WKI_BACKEND_CUDA, NULL};
    if (location->kind != WK_HOST)
        location->backend = WKI_BACKEND_CUDA;
    return true;
}

bool wki_cuda_in_use(void)
{
    const wki_cuda_driver *driver = wki_cuda_loaded_driver();
    unsigned flags = 0;
    int active = 0;
    for (int device = 0;
         driver && !active && driver->primary_context_state(device, &flags, &active) == 0; device++)
        continue;
    return active;
}
