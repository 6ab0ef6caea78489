/* Packed keys in kernels. */
#ifndef WKI_SORT_PACKED_KEYS_CUH
#define WKI_SORT_PACKED_KEYS_CUH

#include "backends/cuda/launch.cuh"
#include "sort/classic/packed_keys.h"
#include "sort/cuda/msd/block_merge.cuh"
#include "sort/cuda/radix_keys.cuh"

/* The type of CUDA's 64-bit atomics. */
using total = unsigned long long;

/* Calls use with a zero of the keys' type. */
template <typename Use> static wk_status with_radix_type(const wki_packed_keys *packed, Use use)
{
    if (packed->bytes == 16)
        return use(uint128{});
    return packed->bytes == 8 ? use(uint64_t{}) : use(uint32_t{});
}

/* A thread's keys to radix keys and back. The branches are outside the loops, so integers pay
 * little and unsigned ones nothing. */
template <typename Key, int LENGTH>
WKI_DEVICE void encode_each(const wki_order &order, Key (&keys)[LENGTH])
{
    if constexpr (sizeof(Key) >= 2 && sizeof(Key) <= 8) {
        if (order.infinity) {
            WKI_UNROLL
            for (Key &key : keys)
                key = encode(order, key);
            return;
        }
    }
    if (sizeof(Key) <= 8 && order.flip) {
        WKI_UNROLL
        for (Key &key : keys)
            key ^= (Key)order.flip;
    }
}

template <typename Key, int LENGTH>
WKI_DEVICE void decode_each(const wki_order &order, Key (&packed)[LENGTH])
{
    if constexpr (sizeof(Key) >= 2 && sizeof(Key) <= 8) {
        if (order.infinity) {
            WKI_UNROLL
            for (Key &radix_key : packed)
                radix_key = decode(order, radix_key);
            return;
        }
    }
    if (sizeof(Key) <= 8 && order.flip) {
        WKI_UNROLL
        for (Key &radix_key : packed)
            radix_key ^= (Key)order.flip;
    }
}

/* With a gap after every 32 keys, threads that each work through 32 use different banks. */
template <typename Index> WKI_DEVICE Index padded(Index place)
{
    return place + (Index)((unsigned)place / 32);
}

/* The number of the thread's warp in the grid. */
template <int THREADS> WKI_DEVICE size_t warp_in_grid()
{
    return (size_t)blockIdx.x * (THREADS / WARP_LANES) + (size_t)warp_index();
}

#endif
