/* Single passes over device arrays, before and after a sort. */
#ifndef WKI_SORT_PASSES_H
#define WKI_SORT_PASSES_H

#include "backends/cuda/device.h"
#include "sort/order.h"

WKI_BEGIN_C

typedef struct {
    wki_order order;
    size_t key_bytes;
    size_t count;
} wki_coding;

/* Codes are stored in four bytes at least. */
WKI_SHARED size_t wki_code_bytes(size_t key_bytes)
{
    return wki_max(key_bytes, 4);
}

/* Keys and codes may be the same array. If irregular is given, it is set where a key's code is not
 * its tie code, nor that of the usual quiet NaN. */
cudaError_t wki_encode(const wki_cuda_device *gpu, wki_coding coding, const void *d_keys,
                       void *d_codes, volatile int *irregular);
cudaError_t wki_decode(const wki_cuda_device *gpu, wki_coding coding, const void *d_codes,
                       void *d_keys);

/* Tie codes, and positions from 0 in four or eight bytes. */
cudaError_t wki_encode_ranked(const wki_cuda_device *gpu, wki_coding coding, const void *d_keys,
                              void *d_codes, void *d_positions, size_t position_bytes);
cudaError_t wki_widen_positions(const wki_cuda_device *gpu, const uint32_t *d_positions,
                                int64_t *d_order, size_t count);

/* Item i of d_to becomes item d_order[i] of d_from. */
cudaError_t wki_gather(const wki_cuda_device *gpu, void *d_to, const void *d_from,
                       size_t item_bytes, const int64_t *d_order, size_t count);

WKI_END_C

#endif
