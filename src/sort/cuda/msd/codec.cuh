/* How the caller's arrays become words, and sorted words become results.
 *
 * with_reader and with_writer settle the run-time choices once, and hand their user a function for
 * one word that has none left. */
#ifndef WKI_MSD_CODEC_CUH
#define WKI_MSD_CODEC_CUH

#include "sort/cuda/codes.cuh"
#include "sort/cuda/msd/memory.cuh"
#include "sort/cuda/msd/word.cuh"

/* Keys alone: a word is a key's code. Between rounds they wait, as keys, in the caller's array. */
template <typename KeyType> struct key_codec {
    using Key = KeyType;
    using Word = Key;
    static constexpr bool DISTINCT = false;

    template <typename Use> WKI_DEVICE void with_reader(const wki_msd &msd, int, Use use)
    {
        const Key *keys = static_cast<const Key *>(msd.d_keys);
        if (msd.order.infinity)
            use([&](size_t at) { return encode(msd.order, __ldcs(keys + at)); });
        else
            use([&](size_t at) { return __ldcs(keys + at) ^ (Key)msd.order.flip; });
    }

    template <int THREADS>
    WKI_DEVICE void prefetch(const wki_msd &msd, int, uint32_t first, uint32_t count)
    {
        prefetch_range<THREADS>(static_cast<const Key *>(msd.d_keys) + first, count * sizeof(Key));
    }

    template <typename Use> WKI_DEVICE void with_writer(const wki_msd &msd, Use use)
    {
        Key *keys = static_cast<Key *>(msd.d_sorted_keys);
        if (msd.order.infinity)
            use([&](size_t at, Word word) { __stcs(keys + at, decode(msd.order, word)); });
        else
            use([&](size_t at, Word word) { __stcs(keys + at, word ^ (Key)msd.order.flip); });
    }

    WKI_DEVICE void park(const wki_msd &msd, size_t at, Word word)
    {
        static_cast<Key *>(msd.d_sorted_keys)[at] = decode(msd.order, word);
    }
};

/* Stable sorts: a word is a tie code, then a position, then, if there is room, a 4-byte value. No
 * two are equal, so an unstable sort of the words is a stable sort of the keys. Positions are
 * stretched to fill their 32 bits, so that the words of equal keys spread evenly. */
template <typename KeyType, typename WordType> struct ranked_codec {
    using Key = KeyType;
    using Word = WordType;
    static constexpr bool DISTINCT = true;
    static constexpr int KEY_BITS = WORD_BITS<Key>;
    static constexpr bool CARRIES_VALUE = KEY_BITS == 64;

    WKI_DEVICE Word pack(const wki_msd &msd, const wki_order &order, size_t at)
    {
        Key key = __ldcs(static_cast<const Key *>(msd.d_keys) + at);
        Key tail = (Key)((uint32_t)at * msd.position_step) << (KEY_BITS - 32);
        if (CARRIES_VALUE && msd.d_values)
            tail |= __ldcs(msd.d_values + at);
        return (Word)tie_code(order, key) << KEY_BITS | tail;
    }

    template <typename Use> WKI_DEVICE void with_reader(const wki_msd &msd, int round, Use use)
    {
        if (round == 0)
            with_plain_order(msd.order, [&](const wki_order &order) {
                use([&](size_t at) { return pack(msd, order, at); });
            });
        else
            use([&](size_t at) { return static_cast<const Word *>(msd.d_parked)[at]; });
    }

    template <int THREADS>
    WKI_DEVICE void prefetch(const wki_msd &msd, int round, uint32_t first, uint32_t count)
    {
        uint32_t bytes = round == 0 ? sizeof(Key) : sizeof(Word);
        const auto *source = static_cast<const char *>(round == 0 ? msd.d_keys : msd.d_parked);
        prefetch_range<THREADS>(source + (size_t)first * bytes, count * bytes);
        if (CARRIES_VALUE && round == 0 && msd.d_values)
            prefetch_range<THREADS>(msd.d_values + first, count * sizeof(uint32_t));
    }

    WKI_DEVICE uint32_t position_in(const wki_msd &msd, Word word)
    {
        return ((uint32_t)(word >> (KEY_BITS - 32)) >> msd.step_zeros) * msd.step_inverse;
    }

    WKI_DEVICE void unpack(const wki_msd &msd, size_t at, Word word)
    {
        uint32_t position = position_in(msd, word);
        Key key = decode(msd.order, (Key)(word >> KEY_BITS));
        if (shares_tie_code(msd.order, key))
            key = static_cast<const Key *>(msd.d_originals)[position];
        __stcs(static_cast<Key *>(msd.d_sorted_keys) + at, key);
        if (CARRIES_VALUE && msd.d_values)
            __stcs(msd.d_values + at, (uint32_t)word);
        else
            msd.d_order[at] = position;
    }

    template <typename Use> WKI_DEVICE void with_writer(const wki_msd &msd, Use use)
    {
        if (msd.d_sorted_keys)
            use([&](size_t at, Word word) { unpack(msd, at, word); });
        else
            use([&](size_t at, Word word) {
                __stcs(msd.d_order + at, (int64_t)position_in(msd, word));
            });
    }

    WKI_DEVICE void park(const wki_msd &msd, size_t at, Word word)
    {
        static_cast<Word *>(msd.d_parked)[at] = word;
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
