/* How the caller's arrays become words, and sorted words become results.
 *
 * with_reader and with_writer settle the run-time choices once, and hand their user a function for
 * one word that has none left. */
#ifndef WKI_MSD_CODEC_CUH
#define WKI_MSD_CODEC_CUH

#include "backends/cuda/ptx.cuh"
#include "sort/cuda/msd/word.cuh"
#include "sort/cuda/radix_keys.cuh"

/* A word is a radix key. Between rounds they wait, as keys, in the caller's array. */
template <typename KeyType> struct key_codec {
    using Key = KeyType;
    using Word = Key;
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
            use([&](size_t at, Word word) { __stcs(keys + at, decode(msd.order, word)); });
        else
            use([&](size_t at, Word word) { __stcs(keys + at, word ^ (Key)msd.order.flip); });
    }

    WKI_DEVICE void defer(const wki_msd &msd, size_t at, Word word)
    {
        static_cast<Key *>(msd.d_sorted_keys)[at] = decode(msd.order, word);
    }
};

/* An argsort of 4-byte keys: a word is a radix key above a position. No two are equal, so an
 * unstable sort of the words is a stable sort of the keys. Positions are stretched to fill their 32
 * bits, so that the words of equal keys spread evenly. */
struct ranked_codec {
    using Key = uint32_t;
    using Word = uint64_t;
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
                                        return (Word)radix_key_of(__ldcs(keys + at)) << 32 |
                                               (Key)(at * msd.position_step);
                                    });
                                });
    }

    template <int THREADS>
    WKI_DEVICE void prefetch(const wki_msd &msd, int round, uint32_t first, uint32_t count)
    {
        if (round > 0)
            prefetch_range<THREADS>(msd.d_deferred + first, count * sizeof(Word));
        else
            prefetch_range<THREADS>(static_cast<const Key *>(msd.d_keys) + first,
                                    count * sizeof(Key));
    }

    template <typename Use> WKI_DEVICE void with_writer(const wki_msd &msd, Use use)
    {
        auto position_in = [&](Word word) {
            return ((uint32_t)word >> msd.step_zeros) * msd.step_inverse;
        };
        if (msd.wide_order)
            use([&](size_t at, Word word) {
                __stcs(static_cast<uint64_t *>(msd.d_order) + at, (uint64_t)position_in(word));
            });
        else
            use([&](size_t at, Word word) {
                __stcs(static_cast<uint32_t *>(msd.d_order) + at, position_in(word));
            });
    }

    WKI_DEVICE void defer(const wki_msd &msd, size_t at, Word word)
    {
        msd.d_deferred[at] = word;
    }
};

/* Reads count words from first on. A lane's missing words repeat the first. */
template <typename G, typename Codec, int LENGTH>
WKI_DEVICE void read_words(const wki_msd &msd, int round, uint32_t first, int count,
                           typename G::Word (&words)[LENGTH])
{
    size_t mine = (size_t)first + first_held_place<G>();
    Codec::with_reader(msd, round, [&](auto read) {
        for_held_words<G>(count, [&](auto held) {
            WKI_UNROLL
            for (int j = 0; j < G::ITEMS; j++)
                words[j] = read(held(j) ? mine + j * WARP_LANES : first);
        });
    });
}

template <typename G, typename Codec, int LENGTH>
WKI_DEVICE void write_words(const wki_msd &msd, uint32_t first, int count,
                            const typename G::Word (&words)[LENGTH])
{
    size_t mine = (size_t)first + first_held_place<G>();
    Codec::with_writer(msd, [&](auto write) {
        for_held_words<G>(count, [&](auto held) {
            WKI_UNROLL
            for (int j = 0; j < G::ITEMS; j++)
                if (held(j))
                    write(mine + j * WARP_LANES, words[j]);
        });
    });
}

#endif
