/* The maps of sort/order.h for single keys of any width. */
#ifndef WKI_SORT_KEYS_H
#define WKI_SORT_KEYS_H

#include "sort/order.h"

/* For a function whose callers each fix a size or a flag, and so get a loop of their own. */
#define WKI_INLINE static inline __attribute__((always_inline))

#ifndef WKI_OPENCL_C
/* wki_type_bytes of a checked type, by one load: a short sort would feel the difference. */
static inline size_t wki_checked_type_bytes(wk_type type)
{
#define X(type, name, bytes, kind, fraction) [type] = (bytes),
    static const uint8_t table[] = {WKI_TYPE_TABLE(X)};
#undef X
    return table[type];
}
#endif

WKI_INLINE uint64_t wki_key_bits_at(WKI_GLOBAL const void *keys, size_t key_bytes, size_t i)
{
    if (key_bytes == 8)
        return ((WKI_GLOBAL const uint64_t *)keys)[i];
    if (key_bytes == 4)
        return ((WKI_GLOBAL const uint32_t *)keys)[i];
    return key_bytes == 2 ? ((WKI_GLOBAL const uint16_t *)keys)[i]
                          : ((WKI_GLOBAL const uint8_t *)keys)[i];
}

/* In a stable sort both zeros share one radix key, and so do all NaNs. */
WKI_INLINE uint64_t wki_encode_key(size_t key_bytes, wki_order order, uint64_t key, bool stable)
{
    if (key_bytes == 8)
        return stable ? wki_tie64(order, key) : wki_encode64(order, key);
    if (key_bytes == 4)
        return stable ? wki_tie32(order, (uint32_t)key) : wki_encode32(order, (uint32_t)key);
    if (key_bytes == 2)
        return stable ? wki_tie16(order, (uint16_t)key) : wki_encode16(order, (uint16_t)key);
    return wki_encode8(order, (uint8_t)key);
}

WKI_INLINE uint64_t wki_compared_key_at(WKI_GLOBAL const void *keys, size_t key_bytes,
                                        wki_order order, size_t i, bool stable)
{
    return wki_encode_key(key_bytes, order, wki_key_bits_at(keys, key_bytes, i), stable);
}

WKI_INLINE uint64_t wki_radix_key_at(WKI_GLOBAL const void *keys, size_t key_bytes, wki_order order,
                                     size_t i)
{
    return wki_compared_key_at(keys, key_bytes, order, i, false);
}

WKI_INLINE uint64_t wki_stable_key_at(WKI_GLOBAL const void *keys, size_t key_bytes,
                                      wki_order order, size_t i)
{
    return wki_compared_key_at(keys, key_bytes, order, i, true);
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
