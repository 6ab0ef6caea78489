/* An array of narrow keys, read sixteen bytes at a time wherever it starts. */
#ifndef WKI_SORT_PACKED_ARRAY_CUH
#define WKI_SORT_PACKED_ARRAY_CUH

#include "backends/cuda/launch.cuh"

/* Sixteen aligned bytes of keys. The array's first and last may be partly outside it. */
template <typename Key> struct alignas(16) pack {
    static constexpr int LENGTH = 16 / sizeof(Key);
    Key keys[LENGTH];
};

template <typename Key> struct packed_array {
    Key *keys;
    size_t count;
    size_t lead; /* places in the first pack before the array */

    __host__ __device__ size_t packs() const
    {
        return wki_divide_up(lead + count, pack<Key>::LENGTH);
    }

    /* Wraps around for the first pack, so that places before the array are past its end. */
    __device__ size_t first_of(size_t index) const
    {
        return index * pack<Key>::LENGTH - lead;
    }

    __device__ bool is_whole(size_t index) const
    {
        return first_of(index) < count && first_of(index) + pack<Key>::LENGTH <= count;
    }

    /* The share of one of so many threads. */
    template <typename Visit>
    __device__ __forceinline__ void for_each(size_t thread, size_t threads, Visit visit) const
    {
        for (size_t i = thread; i < packs(); i += threads) {
            size_t first = first_of(i);
            if (is_whole(i)) {
                auto loaded = *reinterpret_cast<const pack<Key> *>(keys + first);
                WKI_UNROLL
                for (Key key : loaded.keys)
                    visit(key);
                continue;
            }
            for (size_t j = 0; j < pack<Key>::LENGTH; j++)
                if (first + j < count)
                    visit(keys[first + j]);
        }
    }
};

template <typename Key> static packed_array<Key> pack_array(const void *keys, size_t count)
{
    return {static_cast<Key *>(const_cast<void *>(keys)), count,
            (uintptr_t)keys % sizeof(pack<Key>) / sizeof(Key)};
}

#endif
