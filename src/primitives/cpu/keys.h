/* Loops over comparison keys that the compiler vectorises. */
#ifndef WKI_PRIMITIVES_CPU_KEYS_H
#define WKI_PRIMITIVES_CPU_KEYS_H

#include "core/simd.h"
#include "primitives/keys.h"

/* With several instructions for each cache line, a Xeon keeps too few lines in flight by itself. */
WKI_SIMD_BODY void wki_prefetch_ahead(const void *line)
{
    __builtin_prefetch((const void *)((uintptr_t)line + 2048));
}

/* wki_least_key8 to wki_least_key64. Each width has its own loops, so that a register holds as many
 * keys as it can.
 *
 * The first loop reads whole vectors, of which the last may overlap the one before, so that no
 * scalar loop need finish it. It computes no keys of floats: the least and the greatest, and a NaN
 * if there is one, are among the extremes of their bits as signed and as unsigned integers. */
#define WKI_DEFINE_LEAST_KEY(BITS)                                                                 \
    WKI_SIMD_BODY uint##BITS##_t wki_least_key##BITS(bool is_float, const wki_key_order *order,    \
                                                     const uint##BITS##_t *bits, size_t count)     \
    {                                                                                              \
        typedef uint##BITS##_t key_type;                                                           \
        typedef int##BITS##_t signed_type;                                                         \
        const size_t lanes = 512 / (BITS);                                                         \
        key_type least = UINT##BITS##_MAX;                                                         \
        if (count >= lanes) {                                                                      \
            const key_type sign = (key_type)order->sign_bit;                                       \
            key_type leasts[512 / (BITS)], mosts[512 / (BITS)], most = 0;                          \
            signed_type tops[512 / (BITS)], top = INT##BITS##_MIN;                                 \
            for (size_t i = 0; i < lanes; i++)                                                     \
                leasts[i] = least, mosts[i] = most, tops[i] = top;                                 \
            for (size_t done = 0; done < count; done += 2 * lanes) {                               \
                const key_type *one = bits + wki_min(done, count - lanes);                         \
                const key_type *other = bits + wki_min(done + lanes, count - lanes);               \
                if (is_float)                                                                      \
                    wki_prefetch_ahead(one), wki_prefetch_ahead(other);                            \
                _Pragma("omp simd") for (size_t i = 0; i < lanes; i++)                             \
                {                                                                                  \
                    key_type a = is_float ? one[i] ^ sign : wki_key##BITS(false, order, one[i]);   \
                    key_type b =                                                                   \
                        is_float ? other[i] ^ sign : wki_key##BITS(false, order, other[i]);        \
                    leasts[i] = WKI_LESSER(leasts[i], WKI_LESSER(a, b));                           \
                    mosts[i] = WKI_GREATER(mosts[i], WKI_GREATER(a, b));                           \
                    tops[i] = WKI_GREATER(tops[i], WKI_GREATER((signed_type)a, (signed_type)b));   \
                }                                                                                  \
            }                                                                                      \
            _Pragma("GCC unroll 1") for (size_t i = 0; i < lanes; i++)                             \
            {                                                                                      \
                least = WKI_LESSER(least, leasts[i]);                                              \
                most = WKI_GREATER(most, mosts[i]);                                                \
                top = WKI_GREATER(top, tops[i]);                                                   \
            }                                                                                      \
            if (!is_float)                                                                         \
                return least;                                                                      \
            key_type of_top = wki_key##BITS(true, order, (key_type)top ^ sign);                    \
            key_type of_low = wki_key##BITS(true, order, least ^ sign);                            \
            key_type of_high = wki_key##BITS(true, order, most ^ sign);                            \
            least = WKI_LESSER(of_top, WKI_LESSER(of_low, of_high));                               \
            if (WKI_GREATER(of_top, of_high) != UINT##BITS##_MAX) /* no NaN that comes last */     \
                return least;                                                                      \
        }                                                                                          \
        for (size_t i = 0; i < count; i++) {                                                       \
            key_type key = wki_key##BITS(is_float, order, bits[i]);                                \
            least = WKI_LESSER(least, key);                                                        \
        }                                                                                          \
        return least;                                                                              \
    }
#define WKI_LESSER(a, b) ((a) < (b) ? (a) : (b))
#define WKI_GREATER(a, b) ((a) > (b) ? (a) : (b))
WKI_DEFINE_LEAST_KEY(8)
WKI_DEFINE_LEAST_KEY(16)
WKI_DEFINE_LEAST_KEY(32)
WKI_DEFINE_LEAST_KEY(64)

/* The least key of count elements from first on. */
WKI_SIMD_BODY uint64_t wki_least_key(wk_type type, const wki_key_order *order, const void *x,
                                     size_t first, size_t count)
{
    bool is_float = wki_type_is_float(type);
    switch (wki_type_bytes(type)) {
    case 1:
        return wki_least_key8(is_float, order, (const uint8_t *)x + first, count);
    case 2:
        return wki_least_key16(is_float, order, (const uint16_t *)x + first, count);
    case 4:
        return wki_least_key32(is_float, order, (const uint32_t *)x + first, count);
    default:
        return wki_least_key64(is_float, order, (const uint64_t *)x + first, count);
    }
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
