/* CUB's device radix sort, for C. */
#ifndef WKI_SORT_CUB_SORT_H
#define WKI_SORT_CUB_SORT_H

#include "backends/cuda/device.h"

WKI_BEGIN_C

typedef struct {
    size_t count;
    size_t radix_bytes;            /* 4 or 8 */
    int key_bits;                  /* the low bits that may differ */
    size_t value_bytes;            /* 0, 4 or 8 */
    void *d_keys[2], *d_values[2]; /* the data, before and after, is in the first of each */

    /* Under 2^32 4-byte keys with values may be floats, in either direction. CUB ties their zeros
     * as we do, but orders NaNs by their bits. */
    bool are_floats, descending;

    /* If not NULL, the data is read from these instead, and left as it is. The second buffers are
     * then taken from the temporary memory. */
    const void *d_given_keys, *d_given_values;
    void *d_temporary;
    size_t temporary_bytes;
} wki_cub_sort;

/* With d_temporary NULL, it only sets temporary_bytes. */
cudaError_t wki_cub_run(const wki_cuda_device *gpu, wki_cub_sort *sort);

WKI_END_C

#endif
