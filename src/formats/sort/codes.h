/* An element of any type as its code of sort/order.h, widened. */
#ifndef WKI_FILE_SORT_CODES_H
#define WKI_FILE_SORT_CODES_H

#include "sort/order.h"

/* Without by_bits, both zeros share a code, and so do all NaNs. */
static inline uint64_t wki_code_at(wki_order order, size_t item_bytes, const void *keys, size_t i,
                                   bool by_bits)
{
    if (item_bytes == 8) {
        uint64_t key = ((const uint64_t *)keys)[i];
        return by_bits ? wki_encode64(order, key) : wki_tie64(order, key);
    }
    if (item_bytes == 4) {
        uint32_t key = ((const uint32_t *)keys)[i];
        return by_bits ? wki_encode32(order, key) : wki_tie32(order, key);
    }
    return item_bytes == 2 ? wki_encode16(order, ((const uint16_t *)keys)[i])
                           : wki_encode8(order, ((const uint8_t *)keys)[i]);
}

#endif
