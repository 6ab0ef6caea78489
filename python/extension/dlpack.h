/* The records of DLPack 1's specification; Debian's dlpack.h is of 0.6. */
#ifndef WARPKIT_PYTHON_DLPACK_H
#define WARPKIT_PYTHON_DLPACK_H

#include "module.h"

enum { DLPACK_CPU = 1, DLPACK_CUDA = 2 };

typedef struct {
    char *data;
    int32_t device_type, device_id, rank;
    uint8_t code, bits;
    uint16_t lanes;
    int64_t *shape, *strides;
    uint64_t byte_offset;
} dlpack_tensor;

typedef struct {
    uint32_t major, minor;
    void *manager;
    void (*deleter)(void *);
    uint64_t flags;
    dlpack_tensor tensor;
} dlpack_versioned;

/* The C exchange API. Its functions give 0, or else set a Python exception. */
typedef struct {
    uint32_t major, minor;
    void *earlier_version, *allocate, *export_managed, *import_managed;
    int (*view)(void *object, dlpack_tensor *tensor); /* may be NULL */
    int (*current_stream)(int32_t device_type, int32_t device_id, void **stream);
} dlpack_exchange;

#endif
