/* The radix keys of sort/order.h, for templates. */
#ifndef WKI_SORT_RADIX_KEYS_CUH
#define WKI_SORT_RADIX_KEYS_CUH

#include "backends/cuda/warp.cuh"
#include "sort/order.h"
#include "sort/sort.h"

#include <type_traits>

#define WKI_OVERLOAD_ORDER(BITS)                                                                   \
    WKI_DEVICE uint##BITS##_t encode(const wki_order &order, uint##BITS##_t key)                   \
    {                                                                                              \
        return wki_encode##BITS(order, key);                                                       \
    }                                                                                              \
    WKI_DEVICE uint##BITS##_t decode(const wki_order &order, uint##BITS##_t radix_key)             \
    {                                                                                              \
        return wki_decode##BITS(order, radix_key);                                                 \
    }                                                                                              \
    WKI_DEVICE uint##BITS##_t stable_radix_key(const wki_order &order, uint##BITS##_t key)         \
    {                                                                                              \
        return wki_tie##BITS(order, key);                                                          \
    }

WKI_OVERLOAD_ORDER(8)
WKI_OVERLOAD_ORDER(16)
WKI_OVERLOAD_ORDER(32)
WKI_OVERLOAD_ORDER(64)

WKI_DEVICE int bit_length(uint32_t bits)
{
    return 32 - __clz((int)bits);
}

WKI_DEVICE int bit_length(uint64_t bits)
{
    return 64 - __clzll((long long)bits);
}

/* For bits other than 0. */
template <typename T> WKI_DEVICE int lowest_bit(T bits)
{
    return bit_length(bits & -bits) - 1;
}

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

/* stable_radix_key for a float of so many bits, with no branch on the direction. Either way the
 * NaNs come out above every number, where one minimum ties them. */
template <typename Radix, int BITS> struct float_ties {
    static constexpr int SPARE = 8 * sizeof(Radix) - BITS;
    static constexpr Radix SIGN = Radix{1} << (8 * sizeof(Radix) - 1);
    Radix nan, reversal, offset;

    __device__ explicit float_ties(const wki_order &order)
        : nan(2 * (Radix)order.infinity + 2), reversal(order.mirror ? ~Radix{} : 0),
          offset(order.mirror ? nan + (Radix)order.wrap : -(Radix)order.wrap)
    {
    }

    __device__ Radix operator()(Radix key) const
    {
        key = key << SPARE == SIGN ? 0 : key << SPARE;
        key ^= (Radix)((std::make_signed_t<Radix>)key >> (8 * sizeof(Radix) - 1)) | SIGN;
        return min(((key >> SPARE) ^ reversal) + offset, nan);
    }
};

/* Calls use with the function that gives a key's radix key, so that the branches stand outside the
 * caller's loops. */
template <typename Radix, typename Use>
WKI_DEVICE void with_radix_key(const key_format &format, bool stable, Use use)
{
    const wki_order &order = format.order;
    bool is_half = sizeof(Radix) == 4 && format.bytes == 2;
    if (!order.infinity)
        use([&](Radix key) -> Radix { return (key ^ (Radix)order.flip) & (Radix)format.mask; });
    else if (stable && is_half)
        use(float_ties<Radix, 16>(order));
    else if (stable)
        use(float_ties<Radix, 8 * sizeof(Radix)>(order));
    else if (is_half)
        use([&](Radix key) -> Radix { return encode(order, (uint16_t)key); });
    else
        use([&](Radix key) -> Radix { return encode(order, key); });
}

#endif
