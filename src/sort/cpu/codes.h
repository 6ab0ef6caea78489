/* Single keys and codes of any width, for the parts of the CPU sort outside its inner loops. */
#ifndef WKI_SORT_CPU_CODES_H
#define WKI_SORT_CPU_CODES_H

#include "sort/order.h"

/* For a function whose callers each fix a size or a flag, and so get a loop of their own. */
#define WKI_INLINE static inline __attribute__((always_inline))

/* Both ends belong to it. */
typedef struct {
    uint64_t low, high;
} wki_range;

#define WKI_EMPTY_RANGE ((wki_range){UINT64_MAX, 0})

/* The order in which a code is its own key. */
#define WKI_PLAIN_ORDER ((wki_order){0, 0, 0, 0, 0})

static inline wki_range wki_range_union(wki_range a, wki_range b)
{
    return (wki_range){a.low < b.low ? a.low : b.low, a.high > b.high ? a.high : b.high};
}

static inline int wki_bit_length(uint64_t value)
{
    return value ? 64 - __builtin_clzll(value) : 0;
}

/* The shift that leaves at most bits bits of any number up to span. */
static inline int wki_shift_to_fit(uint64_t span, int bits)
{
    int length = wki_bit_length(span);
    return length > bits ? length - bits : 0;
}

static inline uint64_t wki_code_at(const void *keys, size_t key_bytes, wki_order order, size_t i)
{
    if (key_bytes == 8)
        return wki_encode64(order, ((const uint64_t *)keys)[i]);
    if (key_bytes == 4)
        return wki_encode32(order, ((const uint32_t *)keys)[i]);
    if (key_bytes == 2)
        return wki_encode16(order, ((const uint16_t *)keys)[i]);
    return wki_encode8(order, ((const uint8_t *)keys)[i]);
}

static inline uint64_t wki_tie_at(const void *keys, size_t key_bytes, wki_order order, size_t i)
{
    if (key_bytes == 8)
        return wki_tie64(order, ((const uint64_t *)keys)[i]);
    if (key_bytes == 4)
        return wki_tie32(order, ((const uint32_t *)keys)[i]);
    if (key_bytes == 2)
        return wki_tie16(order, ((const uint16_t *)keys)[i]);
    return wki_code_at(keys, key_bytes, order, i);
}

/* A stable sort goes by the tie codes, and any other by the codes. */
WKI_INLINE uint64_t wki_sort_code_at(const void *keys, size_t key_bytes, wki_order order, size_t i,
                                     bool stable)
{
    return stable ? wki_tie_at(keys, key_bytes, order, i) : wki_code_at(keys, key_bytes, order, i);
}

static inline uint64_t wki_key_of_code(size_t key_bytes, wki_order order, uint64_t code)
{
    if (key_bytes == 8)
        return wki_decode64(order, code);
    if (key_bytes == 4)
        return wki_decode32(order, (uint32_t)code);
    if (key_bytes == 2)
        return wki_decode16(order, (uint16_t)code);
    return wki_decode8(order, (uint8_t)code);
}

#endif
