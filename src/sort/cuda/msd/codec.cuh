/* How the caller's arrays become words, and sorted words become results.
 *
 * with_reader and with_writer settle the run-time choices once, and hand their user a function for
 * one word that has none left. */
#ifndef WKI_MSD_CODEC_CUH
#define WKI_MSD_CODEC_CUH

#include "sort/cuda/msd/memory.cuh"
#include "sort/cuda/msd/word.cuh"
#include "sort/cuda/radix_keys.cuh"

/* A word is a radix key. Between rounds they wait, as keys, in the caller's array. */
template <typename KeyType> struct key_codec {
    using Key = KeyType;
    using Word = Key;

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
