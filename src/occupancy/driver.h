/* NVIDIA's driver, loaded at run time, so that listing GPUs and tuning need no CUDA in the build.
 * The types and numbers are those of cuda.h; its handles are opaque pointers. */
#ifndef WKI_OCCUPANCY_DRIVER_H
#define WKI_OCCUPANCY_DRIVER_H

#include "occupancy/model.h"

typedef unsigned long long wki_device_address;

typedef struct {
    char release[32];

    int (*error_string)(int result, const char **text);
    int (*version)(int *version);
    int (*device_count)(int *count);
    int (*device)(int *device, int index);
    int (*device_name)(char *name, int size, int device);
    int (*device_memory)(size_t *bytes, int device);
    int (*device_attribute)(int *value, int attribute, int device);

    int (*retain_context)(void **context, int device);

    int (*set_context)(void *context);
    int (*synchronize)(void);
    int (*alloc)(wki_device_address *address, size_t bytes);
    int (*upload)(wki_device_address to, const void *from, size_t bytes);
    int (*download)(void *to, wki_device_address from, size_t bytes);
    int (*copy)(wki_device_address to, wki_device_address from, size_t bytes);

    int (*load_module)(void **module, const void *cubin);
    int (*unload_module)(void *module);
    int (*function)(void **function, void *module, const char *name);
    int (*parameter)(void *function, size_t index, size_t *offset, size_t *bytes); /* or NULL */
    int (*set_function_attribute)(void *function, int attribute, int value);
    int (*launch)(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                  unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                  void *stream, void **arguments, void **extra);

    int (*create_event)(void **event, unsigned flags);
    int (*record_event)(void *event, void *stream);
    int (*elapsed_ms)(float *ms, void *start, void *end);
} wki_driver;

enum { WKI_FUNCTION_MAX_DYNAMIC_SHARED = 8 };

/* Loads and starts the driver; WK_NO_DEVICE and the cause if it cannot, or if it finds no GPU. */
wk_status wki_driver_start(wk_context *ctx, wki_driver *driver, int *gpu_count);

/* WK_DEVICE_ERROR and the driver's words, unless result is 0. */
wk_status wki_driver_check(wk_context *ctx, const wki_driver *driver, int result);

/* gpu->capability then points to capability. */
wk_status wki_driver_describe(wk_context *ctx, const wki_driver *driver, int index,
                              wk_occupancy_gpu *gpu, wk_capability *capability);

#endif
