/* Any sort as a sort of packed keys: plain unsigned integers of 4, 8 or 16 bytes.
 *
 * For keys alone, that is the radix key (sort/order.h). For an argsort or pairs it is the stable
 * radix key above the key's position: no two of those are equal, so whatever sorts them is stable.
 * A method therefore knows nothing of types, directions or values. */
#ifndef WKI_SORT_PACKED_KEYS_H
#define WKI_SORT_PACKED_KEYS_H

#include "core/call.h"
#include "sort/job.h"
#include "sort/order.h"

WKI_BEGIN_C

__extension__ typedef unsigned __int128 wki_uint128;

typedef struct {
    void *data;
    size_t count;      /* at least 1 */
    size_t bytes;      /* of a key */
    int position_bits; /* the low half of a key, or none */
    /* Not the identity only for a method that encodes keys itself: data then holds them as given.
     */
    wki_order order;
    const void *detail; /* the method's own */
} wki_packed_keys;

/* Leaves the keys in order where they are. After WK_CANCELLED they are all still there. */
typedef wk_status wki_packed_sort(wk_context *ctx, const wki_packed_keys *packed,
                                  wki_layout *layout);

typedef struct {
    wki_packed_sort *sorts[WKI_BACKENDS];
    bool gpu_encodes_keys;
} wki_packed_method;

/* A call whose arrays are the keys and then the values, and whose work is to sort by the method. */
typedef struct {
    wki_sort_job job;
    const wki_packed_method *method;
    const void *detail;
} wki_packed_job;

/* Its plan and its run. */
wki_call_step wki_sort_packed;

/* ---- The passes around a sort, on each processor ---- */

typedef struct {
    wk_status (*pack)(wk_context *ctx, const wki_sort_job *job, const wki_packed_keys *packed);
    /* Writes the keys of a sort of keys alone, and otherwise the positions to order. */
    wk_status (*unpack)(wk_context *ctx, const wki_sort_job *job, const wki_packed_keys *packed,
                        int64_t *order);
    /* Item i becomes what item order[i] was; spare has room for them all. */
    wk_status (*permute)(wk_context *ctx, void *items, size_t item_bytes, size_t count,
                         const int64_t *order, void *spare);
} wki_packing;

extern const wki_packing wki_cpu_packing, wki_cuda_packing;
extern const wki_packing wki_opencl_packing; /* which can only permute */
extern const wki_packing *const wki_packing_of[WKI_BACKENDS];

WKI_END_C

#endif
