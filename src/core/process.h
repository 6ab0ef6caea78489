/* The state that belongs to the process: whether it has forked, and whether it has started CUDA.
 * No question here starts anything. */
#ifndef WKI_PROCESS_H
#define WKI_PROCESS_H

#include "core/context.h"

WKI_BEGIN_C

/* True in a child forked from a process with threads, where OpenMP's pool and CUDA are dead. */
bool wki_forked(void);

/* True once anything in the process has initialised the CUDA driver. */
bool wki_driver_started(void);

/* True once it has also made a GPU's primary context, which is most of CUDA's start. Asking for the
 * number of GPUs, as many libraries do, makes none. */
bool wki_gpu_in_use(void);

typedef struct {
    wk_memory kind;
    int gpu_index; /* for device memory */
} wki_place;

/* Where pointer lives, as far as a driver that is already started knows. */
wki_place wki_locate(const void *pointer);

/* False for memory that the host cannot read, such as a parent's GPU memory after a fork. */
bool wki_host_can_read(const void *pointer);

WKI_END_C

#endif
