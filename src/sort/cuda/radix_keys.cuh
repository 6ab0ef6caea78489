/* The radix keys of sort/order.h, for templates. */
#ifndef WKI_SORT_RADIX_KEYS_CUH
#define WKI_SORT_RADIX_KEYS_CUH

#include "backends/cuda/warp.cuh"
#include "sort/order.h"
#include "sort/sort.h"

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

/* The keys of a sort whose kernels hold them in 4 or 8 bytes, however narrow they are. */
struct key_format {
    wki_order order;
    uint64_t mask; /* the bits that count */
    uint32_t bytes;
    bool stable;

    static key_format of(const wki_sort_shape &shape)
    {
        return {wki_order_for(shape.type, shape.descending),
                shape.key_bits ? ((uint64_t)1 << shape.key_bits) - 1 : UINT64_MAX,
                (uint32_t)wki_type_bytes(shape.type), wki_sort_is_stable(&shape)};
    }
};

/* Calls use with a value of the unsigned type that the keys are stored as. */
template <typename Radix, typename Use>
WKI_DEVICE void with_stored_type(const key_format &format, Use use)
{
    if constexpr (sizeof(Radix) == 8)
        use(uint64_t{});
    else if (format.bytes == 4)
        use(uint32_t{});
    else if (format.bytes == 2)
        use(uint16_t{});
    else
        use(uint8_t{});
}

template <typename Radix>
WKI_DEVICE Radix load_key(const key_format &format, const void *keys, size_t at)
{
    Radix key = 0;
    with_stored_type<Radix>(
        format, [&](auto type) { key = static_cast<const decltype(type) *>(keys)[at]; });
    return key;
}

template <typename Radix>
WKI_DEVICE void store_key(const key_format &format, void *keys, size_t at, Radix key)
{
    with_stored_type<Radix>(
        format, [&](auto type) { static_cast<decltype(type) *>(keys)[at] = (decltype(type))key; });
}

/* Calls use with the function that gives a key's radix key. The branches stand outside the caller's
 * loops, and show the compiler the fields that are 0: that leaves an integer one instruction, and
 * halves a rising float's. */
template <typename Radix, typename Use>
WKI_DEVICE void with_radix_key(const key_format &format, bool stable, Use use)
{
    const wki_order &given = format.order;
    auto of_float = [&](const wki_order &order, auto stored) {
        using Key = decltype(stored);
        if (stable)
            use([&](Radix key) -> Radix { return tie_code(order, (Key)key); });
        else
            use([&](Radix key) -> Radix { return encode(order, (Key)key); });
    };
    if (!given.infinity)
        use([&](Radix key) -> Radix { return (key ^ (Radix)given.flip) & (Radix)format.mask; });
    else if (sizeof(Radix) == 4 && format.bytes == 2)
        of_float(given, uint16_t{});
    else if (!given.mirror)
        of_float(wki_order{given.flip, given.flip_if_negative, given.wrap, 0, given.infinity},
                 Radix{});
    else
        of_float(given, Radix{});
}

#endif
