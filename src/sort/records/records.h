/* Turning the fields of records into codes. */
#ifndef WKI_SORT_RECORDS_H
#define WKI_SORT_RECORDS_H

#include "sort/classic/packed_keys.h"

WKI_BEGIN_C

/* Neighbouring fields whose tie codes fit one word together, the most significant first. */
typedef struct {
    size_t count;
    size_t code_bytes; /* 4 or 8 */
    int field_count;
    struct {
        const char *first; /* the first record's */
        size_t stride, bytes;
        wki_order order;
    } fields[8];
} wki_field_group;

/* The tie code of a field that has been loaded into the low bytes of bits. */
WKI_SHARED uint64_t wki_field_code(wki_order order, size_t bytes, uint64_t bits)
{
    if (bytes == 8)
        return wki_tie64(order, bits);
    if (bytes == 4)
        return wki_tie32(order, (uint32_t)bits);
    return bytes == 2 ? wki_tie16(order, (uint16_t)bits) : bits ^ order.flip;
}

/* codes[i] becomes the group's code of record order[i], or of record i if order is NULL. */
wk_status wki_cuda_code_records(wk_context *ctx, const wki_field_group *group,
                                const int64_t *d_order, void *d_codes);

WKI_END_C

#endif
