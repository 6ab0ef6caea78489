/* The calls of NVIDIA's driver that CUDA's runtime does not offer. They are taken from a driver
 * that the process has loaded already, so asking starts nothing, and needs no CUDA in the build. */
#ifndef WKI_CUDA_DRIVER_H
#define WKI_CUDA_DRIVER_H

#include "core/device.h"

WKI_BEGIN_C

/* Each gives a CUresult, which is 0 for success. A context is a CUcontext. */
typedef struct {
    int (*pointer_attributes)(unsigned count, int *attributes, void **answers, uintptr_t pointer);
    int (*primary_context_state)(int device, unsigned *flags, int *active);
    int (*retain_primary_context)(void **context, int device);
    int (*current_context)(void **context);
    int (*set_current_context)(void *context);
    int (*current_device)(int *device);
} wki_cuda_driver;

/* NULL while the driver is not loaded, and in a forked child. */
const wki_cuda_driver *wki_cuda_loaded_driver(void);

/* The same for short calls. It does not look again on a machine with neither the driver's library
 * nor its kernel module. */
bool wki_cuda_is_loaded(void);

/* False if no started driver answers; the location is then the host. */
bool wki_cuda_locate(const void *pointer, wki_location *location);

bool wki_cuda_in_use(void);

WKI_END_C

#endif
