/* Words in kernels. */
#ifndef WKI_SORT_WORDS_WORDS_CUH
#define WKI_SORT_WORDS_WORDS_CUH

#include "backends/cuda/launch.cuh"
#include "sort/classic/words.h"
#include "sort/cuda/msd/block_merge.cuh"
#include "sort/cuda/radix_keys.cuh"

/* The type of CUDA's 64-bit atomics. */
using total = unsigned long long;

/* Calls use with a zero of the words' type. */
template <typename Use> static wk_status with_word(const wki_words *words, Use use)
{
    if (words->bytes == 16)
        return use(uint128{});
    return words->bytes == 8 ? use(uint64_t{}) : use(uint32_t{});
}

/* A thread's keys to codes and back. The branches are outside the loops, so integers pay little and
 * plain words nothing. */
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
WKI_DEVICE void decode_each(const wki_order &order, Key (&codes)[LENGTH])
{
    if constexpr (sizeof(Key) >= 2 && sizeof(Key) <= 8) {
        if (order.infinity) {
            WKI_UNROLL
            for (Key &code : codes)
                code = decode(order, code);
            return;
        }
    }
    if (sizeof(Key) <= 8 && order.flip) {
        WKI_UNROLL
        for (Key &code : codes)
            code ^= (Key)order.flip;
    }
}

/* With a gap after every 32 words, threads that each work through 32 use different banks. */
WKI_DEVICE int padded(int place)
{
    return place + (int)((unsigned)place / 32);
}

/* The number of the thread's warp in the grid. */
template <int THREADS> WKI_DEVICE size_t warp_in_grid()
{
    return (size_t)blockIdx.x * (THREADS / WARP_LANES) + (size_t)warp_index();
}

#endif
