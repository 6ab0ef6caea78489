/* The OpenCL sort of rows of keys, which may carry a payload of 4 or 8 bytes. */
#ifndef WKI_SORT_OPENCL_RADIX_H
#define WKI_SORT_OPENCL_RADIX_H

#include "core/memory.h"
#include "sort/order.h"

/* Keys for each work-item: in a tile of the radix sort, and in the network that sorts short rows.
 */
enum { WKI_TILE_ITEM_KEYS = 16, WKI_NETWORK_ITEM_KEYS = 8, WKI_DIGITS = 256 };

/* An output is its input, or apart from it. */
typedef struct {
    WKI_GLOBAL const void *keys;
    WKI_GLOBAL const void *payloads; /* NULL for the keys' positions in their rows */
    WKI_GLOBAL void *sorted_keys;    /* may be NULL */
    WKI_GLOBAL void *sorted_payloads;
    WKI_GLOBAL const size_t *live_count; /* may be NULL; only for one row */
} wki_radix_arrays;

/* Whether atomics have ranked keys out of order: in any pass so far, and in an earlier one. */
typedef struct {
    uint32_t is_found, was_found;
} wki_radix_disorder;

typedef struct {
    wki_radix_arrays arrays;
    wki_order order;
    uint64_t compared_bits;
    uint32_t rows, row_length;
    bool stable;
    bool widens; /* a payload of 4 bytes is written as 8 */

    uint32_t row_slots; /* in the network: a power of two */

    /* A row is cut into stripes, and those into tiles. */
    uint32_t stripes, stripe_tiles, tiles, shift;
    WKI_GLOBAL uint16_t *tile_counts; /* [row][tile][digit], of the stripe's earlier tiles */
    WKI_GLOBAL uint32_t *counts;      /* [row][digit][stripe] */
    WKI_GLOBAL uint32_t *totals;      /* [row][digit] */
    WKI_GLOBAL uint32_t *differing;   /* may be NULL; gets the bits in which radix keys differ */
    WKI_GLOBAL wki_radix_disorder *disorder; /* NULL where ranking by atomics is not tried */
} wki_radix_pass;

#ifndef WKI_OPENCL_C
typedef struct {
    wk_type type;
    bool descending, stable, may_wait, writes_keys, widens;
    unsigned key_bits; /* 0 for all */
    size_t payload_bytes;
    size_t rows, row_length; /* fewer than 2^32 keys in all */
    wki_radix_arrays arrays;
} wki_radix_sort;

/* Plans or runs it. *method is set to a literal. */
wk_status wki_opencl_radix_sort(wk_context *ctx, const wki_radix_sort *sort, wki_layout *scratch,
                                const char **method);
#endif

#endif
