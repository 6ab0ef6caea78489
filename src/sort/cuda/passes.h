/* Single passes over device arrays, before and after a sort. */
#ifndef WKI_SORT_PASSES_H
#define WKI_SORT_PASSES_H

#include "sort/cuda/run.h"
#include "sort/order.h"

WKI_BEGIN_C

typedef struct {
    wki_order order;
    size_t key_bytes;
    size_t count;
} wki_coding;

/* Radix keys are stored in four bytes at least. */
WKI_SHARED size_t wki_radix_bytes(size_t key_bytes)
{
    return wki_max(key_bytes, 4);
}

/* Keys and radix keys may be the same array. */
cudaError_t wki_encode(const wki_cuda_device *gpu, wki_coding coding, const void *d_keys,
                       void *d_radix_keys);
cudaError_t wki_decode(const wki_cuda_device *gpu, wki_coding coding, const void *d_radix_keys,
                       void *d_keys);

/* The radix keys of a stable sort, and positions from 0 in four or eight bytes. */
cudaError_t wki_encode_ranked(const wki_cuda_device *gpu, wki_coding coding, const void *d_keys,
                              void *d_radix_keys, void *d_positions, size_t position_bytes);

/* Waits for the answer. */
cudaError_t wki_find_nan(const wki_cuda_device *gpu, const float *d_keys, size_t count,
                         bool *found);

/* The order that a sort has found: indices from the start of the keys. */
typedef struct {
    const void *d_indices;
    size_t index_bytes; /* 4 or 8 */
    size_t count;

    /* Each may be NULL. Nothing is done past the live count, nor at all after a fault. */
    const size_t *d_live_count;
    const unsigned long long *d_fault;
} wki_permutation;

/* Item i of d_to becomes the item of d_from that index i names. If they are one array, d_spare must
 * have room for a copy. */
cudaError_t wki_permute(const wki_cuda_device *gpu, void *d_to, const void *d_from,
                        size_t item_bytes, wki_permutation order, void *d_spare);

/* Writes the run's positions, as wide as its shape has them and counted from where it says. */
cudaError_t wki_write_order(const wki_sort_run *run, wki_permutation order);

/* Adds to each of so many positions. */
cudaError_t wki_shift_order(const wki_cuda_device *gpu, void *d_order, size_t order_bytes,
                            size_t count, size_t shift);

/* Sets *d_fault to the complement of the first bad segment's number, or to 0. */
cudaError_t wki_check_offsets(const wki_sort_run *run, unsigned long long *d_fault);

WKI_END_C

#endif
