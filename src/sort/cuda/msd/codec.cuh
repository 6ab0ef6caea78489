/* How the caller's arrays become radix keys, and sorted radix keys become results.
 *
 * with_reader and with_writer settle the run-time choices once, and hand their user a function for
 * one key that has none left. */
#ifndef WKI_MSD_CODEC_CUH
#define WKI_MSD_CODEC_CUH

#include "backends/cuda/ptx.cuh"
#include "sort/cuda/msd/keys.cuh"
#include "sort/cuda/radix_keys.cuh"

/* Keys alone. Between rounds they wait, decoded, in the caller's array. */
template <typename KeyType> struct key_codec {
    using Key = KeyType;
    using Radix = Key;
    static constexpr bool DISTINCT = false;

    WKI_DEVICE const Key *source(const wki_msd &msd, int round)
    {
        return static_cast<const Key *>(round ? msd.d_sorted_keys : msd.d_keys);
    }

    template <typename Use> WKI_DEVICE void with_reader(const wki_msd &msd, int round, Use use)
    {
        const Key *keys = source(msd, round);
        if (msd.order.infinity)
            use([&](size_t at) { return encode(msd.order, __ldcs(keys + at)); });
        else
            use([&](size_t at) { return __ldcs(keys + at) ^ (Key)msd.order.flip; });
    }

    template <int THREADS>
    WKI_DEVICE void prefetch(const wki_msd &msd, int round, uint32_t first, uint32_t count)
    {
        prefetch_range<THREADS>(source(msd, round) + first, count * sizeof(Key));
    }

    template <typename Use> WKI_DEVICE void with_writer(const wki_msd &msd, Use use)
    {
        Key *keys = static_cast<Key *>(msd.d_sorted_keys);
        if (msd.order.infinity)
            use([&](size_t at, Radix radix_key) {
                __stcs(keys + at, decode(msd.order, radix_key));
            });
        else
            use([&](size_t at, Radix radix_key) {
                __stcs(keys + at, radix_key ^ (Key)msd.order.flip);
            });
    }

    WKI_DEVICE void defer(const wki_msd &msd, size_t at, Radix radix_key)
    {
        static_cast<Key *>(msd.d_sorted_keys)[at] = decode(msd.order, radix_key);
    }
};

/* An argsort of 4-byte keys: each radix key is extended by its position. No two are then equal, so
 * an unstable sort of them is a stable sort of the keys. Positions are stretched to fill their 32
 * bits, so that equal keys spread evenly. */
struct ranked_codec {
    using Key = uint32_t;
    using Radix = uint64_t;
    static constexpr bool DISTINCT = true;

    template <typename Use> WKI_DEVICE void with_reader(const wki_msd &msd, int round, Use use)
    {
        const auto *keys = static_cast<const Key *>(msd.d_keys);
        if (round > 0)
            use([&](size_t at) { return msd.d_deferred[at]; });
        else
            with_radix_key<Key>({msd.order, UINT64_MAX, sizeof(Key), true}, true,
                                [&](auto radix_key_of) {
                                    use([&](size_t at) {
                                        return (Radix)radix_key_of(__ldcs(keys + at)) << 32 |
                                               (Key)(at * msd.position_step);
                                    });
                                });
    }

    template <int THREADS>
    WKI_DEVICE void prefetch(const wki_msd &msd, int round, uint32_t first, uint32_t count)
    {
        if (round > 0)
            prefetch_range<THREADS>(msd.d_deferred + first, count * sizeof(Radix));
        else
            prefetch_range<THREADS>(static_cast<const Key *>(msd.d_keys) + first,
                                    count * sizeof(Key));
    }

    template <typename Use> WKI_DEVICE void with_writer(const wki_msd &msd, Use use)
    {
        auto position_in = [&](Radix radix_key) {
            return ((uint32_t)radix_key >> msd.step_zeros) * msd.step_inverse;
        };
        if (msd.wide_order)
            use([&](size_t at, Radix radix_key) {
                __stcs(static_cast<uint64_t *>(msd.d_order) + at, (uint64_t)position_in(radix_key));
            });
        else
            use([&](size_t at, Radix radix_key) {
                __stcs(static_cast<uint32_t *>(msd.d_order) + at, position_in(radix_key));
            });
    }

    WKI_DEVICE void defer(const wki_msd &msd, size_t at, Radix radix_key)
    {
        msd.d_deferred[at] = radix_key;
    }
};

/* Reads count keys from first on. A lane's missing keys repeat the first. */
template <typename G, typename Codec, int LENGTH>
WKI_DEVICE void read_keys(const wki_msd &msd, int round, uint32_t first, int count,
                          typename G::Radix (&radix_keys)[LENGTH])
{
    size_t mine = (size_t)first + first_held_place<G>();
    Codec::with_reader(msd, round, [&](auto read) {
        for_held_keys<G>(count, [&](auto held) {
            WKI_UNROLL
            for (int j = 0; j < G::ITEMS; j++)
                radix_keys[j] = read(held(j) ? mine + j * WARP_LANES : first);
        });
    });
}

template <typename G, typename Codec, int LENGTH>
WKI_DEVICE void write_keys(const wki_msd &msd, uint32_t first, int count,
                           const typename G::Radix (&radix_keys)[LENGTH])
{
    size_t mine = (size_t)first + first_held_place<G>();
    Codec::with_writer(msd, [&](auto write) {
        for_held_keys<G>(count, [&](auto held) {
            WKI_UNROLL
            for (int j = 0; j < G::ITEMS; j++)
                if (held(j))
                    write(mine + j * WARP_LANES, radix_keys[j]);
        });
    });
}

#endif
