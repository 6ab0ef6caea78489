/* The codes of sort/order.h under one name each, for templates. */
#ifndef WKI_SORT_CODES_CUH
#define WKI_SORT_CODES_CUH

#include "backends/cuda/warp.cuh"
#include "sort/order.h"

#define WKI_OVERLOAD_ORDER(BITS)                                                                   \
    WKI_DEVICE uint##BITS##_t encode(const wki_order &order, uint##BITS##_t key)                   \
    {                                                                                              \
        return wki_encode##BITS(order, key);                                                       \
    }                                                                                              \
    WKI_DEVICE uint##BITS##_t decode(const wki_order &order, uint##BITS##_t code)                  \
    {                                                                                              \
        return wki_decode##BITS(order, code);                                                      \
    }                                                                                              \
    WKI_DEVICE uint##BITS##_t tie_code(const wki_order &order, uint##BITS##_t key)                 \
    {                                                                                              \
        return wki_tie##BITS(order, key);                                                          \
    }

WKI_OVERLOAD_ORDER(8)
WKI_OVERLOAD_ORDER(16)
WKI_OVERLOAD_ORDER(32)
WKI_OVERLOAD_ORDER(64)

/* Calls use with a copy of the order in which the compiler can see the fields that are 0. That
 * leaves an integer's code one instruction, and halves a rising float's. */
template <typename Use> WKI_DEVICE void with_plain_order(const wki_order &order, Use use)
{
    if (!order.infinity)
        use(wki_order{order.flip, 0, 0, 0, 0});
    else if (!order.mirror)
        use(wki_order{order.flip, order.flip_if_negative, order.wrap, 0, order.infinity});
    else
        use(order);
}

/* True for a float's zeros and NaNs, which share their tie codes with other bit patterns. */
template <typename Key> WKI_DEVICE bool shares_tie_code(const wki_order &order, Key key)
{
    Key size = key & (Key)order.flip_if_negative;
    return order.infinity != 0 && (size == 0 || size > (Key)order.infinity);
}

#endif
