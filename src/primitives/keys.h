/* Comparison keys: unsigned numbers, as wide as the elements, whose plain order is that of a stable
 * sort. Both zeros have one key, and so have all NaNs. A float's key is the middle of the range
 * plus or minus its magnitude, so no number has the lowest or the highest key.
 *
 * The sort's radix keys (sort/order.h) must give back every bit pattern. These need not, and cost
 * half as many instructions. */
#ifndef WKI_PRIMITIVES_KEYS_H
#define WKI_PRIMITIVES_KEYS_H

#include "primitives/elements.h"

typedef struct {
    uint64_t size_bits; /* those that are compared, but for a float's sign */
    uint64_t sign_bit;  /* of a float; else 0 */
    uint64_t infinity;  /* a greater magnitude is a NaN's; for integers there is none */
    uint64_t flip;      /* bits flipped last */
    uint64_t nan_key;
} wki_key_order;

WKI_CONSTANT uint64_t wki_every_bit(size_t bytes)
{
    return bytes >= 8 ? UINT64_MAX : ((uint64_t)1 << 8 * bytes) - 1;
}

/* NaNs come last. */
WKI_SHARED wki_key_order wki_key_order_for(wk_type type, bool descending)
{
    uint64_t every_bit = wki_every_bit(wki_type_bytes(type));
    uint64_t top_bit = every_bit / 2 + 1;
    wki_key_order order = {every_bit, 0, every_bit, descending ? every_bit : 0, every_bit};
    if (wki_type_is_float(type)) {
        order.size_bits = top_bit - 1;
        order.sign_bit = top_bit;
        order.infinity = top_bit - ((uint64_t)1 << wki_fraction_bits(type));
    } else if (wki_type_is_signed_integer(type)) {
        order.flip ^= top_bit;
    }
    return order;
}

/* wki_key8 to wki_key64. may_be_float is true unless the order is known to be of integers. */
#define WKI_DEFINE_KEY(BITS)                                                                       \
    WKI_FOLDED uint##BITS##_t wki_key##BITS(bool may_be_float, const wki_key_order *order,         \
                                            uint##BITS##_t bits)                                   \
    {                                                                                              \
        typedef uint##BITS##_t key_type;                                                           \
        key_type size = bits & (key_type)order->size_bits;                                         \
        key_type middle = (key_type)order->sign_bit;                                               \
        if (!may_be_float)                                                                         \
            return size ^ (key_type)order->flip;                                                   \
        key_type key = (key_type)(bits & middle ? middle - size : middle + size);                  \
        return size > (key_type)order->infinity ? (key_type)order->nan_key                         \
                                                : (key_type)(key ^ (key_type)order->flip);         \
    }
WKI_DEFINE_KEY(8)
WKI_DEFINE_KEY(16)
WKI_DEFINE_KEY(32)
WKI_DEFINE_KEY(64)

/* Elements of one of these types stand for all that take the same instructions. */
#define WKI_EACH_KEY_CLASS(X) X(WK_U8) X(WK_U16) X(WK_U32) X(WK_U64) X(WK_F16) X(WK_F32) X(WK_F64)
#define WKI_KEY_CLASS(type) ((type) == WK_BF16 ? WK_F16 : WKI_UNSIGNED(type))

WKI_FOLDED uint64_t wki_key_at(wk_type type, const wki_key_order *order, WKI_GLOBAL const void *x,
                               size_t i)
{
    bool is_float = wki_type_is_float(type);
    switch (wki_type_bytes(type)) {
    case 1:
        return wki_key8(is_float, order, ((WKI_GLOBAL const uint8_t *)x)[i]);
    case 2:
        return wki_key16(is_float, order, ((WKI_GLOBAL const uint16_t *)x)[i]);
    case 4:
        return wki_key32(is_float, order, ((WKI_GLOBAL const uint32_t *)x)[i]);
    default:
        return wki_key64(is_float, order, ((WKI_GLOBAL const uint64_t *)x)[i]);
    }
}

/* The number that has this key; a zero is +0. */
WKI_FOLDED double wki_value_of_key(wk_type type, const wki_key_order *order, uint64_t key)
{
    uint64_t middle = order->sign_bit;
    key ^= order->flip;
    return wki_real_of_bits(type, key < middle ? middle | (middle - key) : key - middle);
}

#endif
