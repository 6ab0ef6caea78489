/* Loops over comparison keys that the compiler vectorises. */
#ifndef WKI_PRIMITIVES_CPU_KEYS_H
#define WKI_PRIMITIVES_CPU_KEYS_H

#include "core/simd.h"
#include "primitives/keys.h"

/* The least key of count elements from first on. Each width has its own loop, so that a register
 * holds as many keys as it can. */
WKI_SIMD_BODY uint64_t wki_least_key(wk_type type, const wki_key_order *order, const void *x,
                                     size_t first, size_t count)
{
#define WKI_LEAST(BITS)                                                                            \
    if (8 * wki_type_bytes(type) == (BITS)) {                                                      \
        const uint##BITS##_t *bits = (const uint##BITS##_t *)x + first;                            \
        uint##BITS##_t least = UINT##BITS##_MAX;                                                   \
        for (size_t i = 0; i < count; i++) {                                                       \
            uint##BITS##_t key = wki_key##BITS(wki_type_is_float(type), order, bits[i]);           \
            least = key < least ? key : least;                                                     \
        }                                                                                          \
        return least;                                                                              \
    }
    WKI_LEAST(8)
    WKI_LEAST(16)
    WKI_LEAST(32)
    WKI_LEAST(64)
#undef WKI_LEAST
    return 0;
}

/* Where the first element with that key is, counted from first; count is at most 255, and is the
 * result if there is none. A loop that ends early would not vectorise. */
WKI_SIMD_BODY size_t wki_find_key(wk_type type, const wki_key_order *order, const void *x,
                                  size_t first, size_t count, uint64_t key)
{
#define WKI_FIND(BITS)                                                                             \
    if (8 * wki_type_bytes(type) == (BITS)) {                                                      \
        typedef uint##BITS##_t key_type;                                                           \
        const key_type *bits = (const key_type *)x + first;                                        \
        key_type found = (key_type)count;                                                          \
        key_type place = 0;                                                                        \
        for (size_t i = 0; i < count; i++, place++) {                                              \
            bool differs =                                                                         \
                wki_key##BITS(wki_type_is_float(type), order, bits[i]) != (key_type)key;           \
            key_type own = place | (key_type)(0 - (key_type)differs);                              \
            found = own < found ? own : found;                                                     \
        }                                                                                          \
        return found;                                                                              \
    }
    WKI_FIND(8)
    WKI_FIND(16)
    WKI_FIND(32)
    WKI_FIND(64)
#undef WKI_FIND
    return count;
}

#endif
