/* CUB's sorts of pairs at their best: double buffers, 32-bit counts, the keys' bits given, and
 * scratch allocated beforehand. */
#ifndef BENCH_SORT_JOBS_PEER_H
#define BENCH_SORT_JOBS_PEER_H

#include "warpkit.h"

#include <cuda_runtime_api.h>

enum peer_method { WHOLE_RADIX, SEGMENTED_RADIX, SEGMENTED_SORT };

struct peer_pairs {
    wk_type type;
    uint32_t value_bytes, bits, count;
    void *d_keys[2], *d_values[2]; /* the data, before and after, is in the first of each */
    void *d_temporary;
    size_t temporary_bytes;
    const int *d_offsets; /* for the segmented methods */
    int segments;
};

/* cudaErrorNotSupported for types that are not built. */
cudaError_t run_peer(peer_pairs &sort, peer_method method);
int peer_version();

#endif
