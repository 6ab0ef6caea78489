/* CUB's radix sort at its best: double buffers, 32-bit counts, and scratch allocated beforehand. */
#ifndef BENCH_SORT_GPU_PEER_H
#define BENCH_SORT_GPU_PEER_H

#include "warpkit.h"

#include <cuda_runtime_api.h>

struct peer_sort {
    wk_type type;
    uint32_t count;
    void *d_keys[2];       /* the data, before and after, is in the first of each */
    uint32_t *d_values[2]; /* NULL for keys alone */
    void *d_temporary;     /* with NULL, run_peer only sets temporary_bytes */
    size_t temporary_bytes;
};

/* cudaErrorNotSupported for a type that is not built. */
cudaError_t run_peer(peer_sort &sort);

#endif
