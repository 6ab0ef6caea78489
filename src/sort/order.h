/* The order of keys, written once for every back end: a map from a key's bits to an unsigned radix
 * key of the same width, whose plain ascending order is the order that warpkit/sort.h promises.
 *
 * For a float, flipping the sign bit (and every bit of a negative one) orders the numbers, with the
 * negative NaNs below them. Subtracting the count of negative NaN patterns then wraps those to the
 * top and puts -inf at 0. Descending mirrors the numbers and leaves the NaNs where they are. */
#ifndef WKI_SORT_ORDER_H
#define WKI_SORT_ORDER_H

#include "core/types.h"

/* Every field fits the key's width. All zero is the identity. */
typedef struct {
    uint64_t flip;             /* bits flipped in every key */
    uint64_t flip_if_negative; /* and further bits flipped in one whose top bit is set */
    uint64_t wrap;             /* subtracted next */
    uint64_t mirror;           /* radix keys up to this one are reversed last */
    uint64_t infinity;         /* the bits of +inf; 0 for an integer */
} wki_order;

WKI_SHARED wki_order wki_order_for(wk_type type, bool descending)
{
    uint64_t sign = (uint64_t)1 << (8 * wki_type_bytes(type) - 1) % 64;
    wki_order order = {0, 0, 0, 0, 0};
    if (wki_type_is_float(type)) {
        order.flip = sign;
        order.flip_if_negative = sign - 1;
        order.wrap = ((uint64_t)1 << wki_fraction_bits(type)) - 1;
        order.infinity = sign - 1 - order.wrap;
        order.mirror = descending ? 2 * order.infinity + 1 : 0;
    } else {
        order.flip = wki_type_is_signed_integer(type) ? sign : 0;
        order.flip ^= descending ? sign | (sign - 1) : 0;
    }
    return order;
}

/* For BITS of 8, 16, 32 and 64:
 *   wki_encodeBITS   the radix key of a key; one to one
 *   wki_decodeBITS   its inverse
 *   wki_tieBITS      the radix key for a stable sort: both zeros share one, and so do all NaNs */
#define WKI_DEFINE_ORDER(BITS)                                                                     \
    WKI_SHARED uint##BITS##_t wki_mirror##BITS(wki_order order, uint##BITS##_t radix_key)          \
    {                                                                                              \
        uint##BITS##_t last = (uint##BITS##_t)order.mirror;                                        \
        return radix_key <= last ? (uint##BITS##_t)(last - radix_key) : radix_key;                 \
    }                                                                                              \
    WKI_SHARED uint##BITS##_t wki_flip_negative##BITS(wki_order order, uint##BITS##_t key)         \
    {                                                                                              \
        uint##BITS##_t negative = (uint##BITS##_t)((int##BITS##_t)key >> ((BITS)-1));              \
        return (uint##BITS##_t)(key ^ (negative & (uint##BITS##_t)order.flip_if_negative));        \
    }                                                                                              \
    WKI_SHARED uint##BITS##_t wki_encode##BITS(wki_order order, uint##BITS##_t key)                \
    {                                                                                              \
        key = (uint##BITS##_t)(wki_flip_negative##BITS(order, key) ^ (uint##BITS##_t)order.flip);  \
        return wki_mirror##BITS(order, (uint##BITS##_t)(key - (uint##BITS##_t)order.wrap));        \
    }                                                                                              \
    WKI_SHARED uint##BITS##_t wki_decode##BITS(wki_order order, uint##BITS##_t radix_key)          \
    {                                                                                              \
        radix_key =                                                                                \
            (uint##BITS##_t)(wki_mirror##BITS(order, radix_key) + (uint##BITS##_t)order.wrap);     \
        return wki_flip_negative##BITS(order,                                                      \
                                       (uint##BITS##_t)(radix_key ^ (uint##BITS##_t)order.flip));  \
    }                                                                                              \
    WKI_SHARED uint##BITS##_t wki_tie##BITS(wki_order order, uint##BITS##_t key)                   \
    {                                                                                              \
        uint##BITS##_t infinity = (uint##BITS##_t)order.infinity;                                  \
        uint##BITS##_t size = (uint##BITS##_t)(key & (uint##BITS##_t)order.flip_if_negative);      \
        if (infinity && size == 0)                                                                 \
            key = 0;                                                                               \
        if (size > infinity)                                                                       \
            key = (uint##BITS##_t)(infinity + 1);                                                  \
        return wki_encode##BITS(order, key);                                                       \
    }

WKI_DEFINE_ORDER(8)
WKI_DEFINE_ORDER(16)
WKI_DEFINE_ORDER(32)
WKI_DEFINE_ORDER(64)

#endif
