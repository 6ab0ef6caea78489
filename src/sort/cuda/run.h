/* One sort as a CUDA method gets it. A method carries either values of 4 or 8 aligned bytes, or
 * positions, or neither; sort.c sees to all other shapes around it. */
#ifndef WKI_SORT_CUDA_RUN_H
#define WKI_SORT_CUDA_RUN_H

#include "backends/cuda/device.h"
#include "core/memory.h"
#include "sort/sort.h"

WKI_BEGIN_C

typedef struct {
    const wki_cuda_device *gpu;
    const wki_sort_shape *shape;
    const wki_sort_arrays *arrays;
    void *d_scratch;

    /* With offsets: a word that is not 0 if they are bad, and then nothing may be done. */
    const unsigned long long *d_fault;
    size_t offset_base; /* what they call the first key */
} wki_sort_run;

/* What a method says after a look at the keys; before that, it is WKI_PENDING. One that declines
 * has changed nothing. */
typedef enum { WKI_PENDING = -1, WKI_DECLINED, WKI_MOVING, WKI_COUNTING } wki_sort_verdict;

/* Spins until a kernel has written the slot in the mailbox, which comes long before the stream is
 * idle. */
static inline cudaError_t wki_await_mail(const wki_cuda_device *gpu, const volatile int *slot)
{
    for (unsigned spins = 1; *slot == WKI_PENDING; spins++) {
        cudaError_t state = spins % 32768 ? cudaErrorNotReady : cudaStreamQuery(gpu->stream);
        if (state == cudaSuccess && *slot == WKI_PENDING)
            return cudaErrorUnknown;
        if (state != cudaSuccess && state != cudaErrorNotReady)
            return state;
    }
    return cudaSuccess;
}

/* Positions and nothing else, by all of the keys' bits. */
static inline bool wki_sort_is_argsort(const wki_sort_shape *shape)
{
    return shape->order_bytes && !shape->writes_keys && !shape->value_size && !shape->key_bits;
}

/* The bits of a radix key that may differ. */
static inline unsigned wki_radix_bits(const wki_sort_shape *shape)
{
    return shape->key_bits ? shape->key_bits : 8 * (unsigned)wki_type_bytes(shape->type);
}

WKI_END_C

#endif
