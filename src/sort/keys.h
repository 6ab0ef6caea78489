/* The maps of sort/order.h for single keys of any width, on the host. */
#ifndef WKI_SORT_KEYS_H
#define WKI_SORT_KEYS_H

#include "sort/order.h"

/* For a function whose callers each fix a size or a flag, and so get a loop of their own. */
#define WKI_INLINE static inline __attribute__((always_inline))

WKI_INLINE uint64_t wki_radix_key_at(const void *keys, size_t key_bytes, wki_order order, size_t i)
{
    if (key_bytes == 8)
        return wki_encode64(order, ((const uint64_t *)keys)[i]);
    if (key_bytes == 4)
        return wki_encode32(order, ((const uint32_t *)keys)[i]);
    if (key_bytes == 2)
        return wki_encode16(order, ((const uint16_t *)keys)[i]);
    return wki_encode8(order, ((const uint8_t *)keys)[i]);
}

/* The radix key in a stable sort: both zeros share one, and so do all NaNs. */
WKI_INLINE uint64_t wki_stable_key_at(const void *keys, size_t key_bytes, wki_order order, size_t i)
{
    if (key_bytes == 8)
        return wki_tie64(order, ((const uint64_t *)keys)[i]);
    if (key_bytes == 4)
        return wki_tie32(order, ((const uint32_t *)keys)[i]);
    if (key_bytes == 2)
        return wki_tie16(order, ((const uint16_t *)keys)[i]);
    return wki_radix_key_at(keys, key_bytes, order, i);
}

/* The radix key by which a sort compares key i. */
WKI_INLINE uint64_t wki_compared_key_at(const void *keys, size_t key_bytes, wki_order order,
                                        size_t i, bool stable)
{
    return stable ? wki_stable_key_at(keys, key_bytes, order, i)
                  : wki_radix_key_at(keys, key_bytes, order, i);
}

WKI_INLINE uint64_t wki_decode_key(size_t key_bytes, wki_order order, uint64_t radix_key)
{
    if (key_bytes == 8)
        return wki_decode64(order, radix_key);
    if (key_bytes == 4)
        return wki_decode32(order, (uint32_t)radix_key);
    if (key_bytes == 2)
        return wki_decode16(order, (uint16_t)radix_key);
    return wki_decode8(order, (uint8_t)radix_key);
}

#endif
