/* Turning the fields of records into radix keys. */
#ifndef WKI_SORT_RECORDS_H
#define WKI_SORT_RECORDS_H

#include "core/context.h"
#include "sort/order.h"

WKI_BEGIN_C

/* Neighbouring fields whose stable radix keys fit 64 bits together, the most significant first. */
typedef struct {
    size_t count;
    size_t radix_bytes; /* 4 or 8 */
    int field_count;
    struct {
        WKI_GLOBAL const char *first; /* the first record's */
        size_t stride, bytes;
        wki_order order;
    } fields[8];
} wki_field_group;

/* The stable radix key of a field that has been loaded into the low bytes of bits. */
WKI_SHARED uint64_t wki_field_radix_key(wki_order order, size_t bytes, uint64_t bits)
{
    if (bytes == 8)
        return wki_tie64(order, bits);
    if (bytes == 4)
        return wki_tie32(order, (uint32_t)bits);
    return bytes == 2 ? wki_tie16(order, (uint16_t)bits) : bits ^ order.flip;
}

#ifndef WKI_OPENCL_C
/* radix_keys[i] becomes the group's radix key of record order[i], or of record i if order is NULL.
 */
wk_status wki_cuda_encode_records(wk_context *ctx, const wki_field_group *group,
                                  const int64_t *d_order, void *d_radix_keys);
wk_status wki_opencl_encode_records(wk_context *ctx, const wki_field_group *group,
                                    const int64_t *d_order, void *d_radix_keys);
#endif

WKI_END_C

#endif
