/* A block sorts tags in place of its items. A tag has a prefix of up to two digits above the item's
 * index. The prefix rises with the number of the item's segment, if the block has several, and then
 * with its radix key. */
#ifndef WKI_SAMPLE_TAGS_CUH
#define WKI_SAMPLE_TAGS_CUH

#include "sort/cuda/sample/rank.cuh"

constexpr int INDEX_BITS = 13, PREFIX_BITS = 2 * DIGIT_BITS;
constexpr uint32_t INDEX_MASK = (1U << INDEX_BITS) - 1;

template <typename T> WKI_DEVICE T bits_below(T bits, int bit)
{
    return bits ^ (bits >> bit << bit);
}

template <typename Radix> struct key_spread {
    Radix least, most_inverted, ones, zeros;

    /* Every lane must call this. */
    __device__ key_spread across_warp() const
    {
        return {warp_min(least), warp_min(most_inverted), warp_or(ones), warp_or(zeros)};
    }
};

/* Which bits of a radix key make the prefix: the span of the top ones, and a window lower down. */
template <typename Radix> struct prefix_map {
    int top_shift, top_bits, window_shift, window_bits;
    uint32_t least_top, top_span;
    Radix below_top, rest; /* the bits that vary below the top ones, and below the window */

    /* It has at most room bits, of which width are top ones. */
    __device__ prefix_map(key_spread<Radix> spread, int room, int width)
    {
        Radix varying = spread.ones & spread.zeros, most = ~spread.most_inverted;
        top_shift = max(bit_length(most - spread.least) - width, varying ? lowest_bit(varying) : 0);
        if (((most >> top_shift) - (spread.least >> top_shift)) >> width)
            top_shift++;
        least_top = (uint32_t)(spread.least >> top_shift);
        top_span = (uint32_t)(most >> top_shift) - least_top;
        top_bits = bit_length(top_span);
        rest = below_top = bits_below(varying, top_shift);
        window_bits = rest ? min(room - top_bits, bit_length(rest) - lowest_bit(rest)) : 0;
        window_shift = bit_length(rest) - window_bits;
        rest = bits_below(rest, window_shift);
    }

    /* Puts the key's bits below those that the prefix has already. */
    __device__ uint32_t extend(uint32_t prefix, Radix key) const
    {
        uint32_t top = (prefix << top_bits) + (uint32_t)(key >> top_shift) - least_top;
        return top << window_bits | ((uint32_t)(key >> window_shift) & ((1U << window_bits) - 1));
    }
};

/* Every lane of a warp that holds items must call this. Padding gets the greatest prefix. */
template <typename G, typename PrefixOf>
WKI_DEVICE void make_tags(holding<G> held, uint32_t count, uint32_t (&tags)[G::ITEMS],
                          PrefixOf prefix_of)
{
    EACH_ITEM(j)
    tags[j] = (prefix_of(j) << INDEX_BITS) + held.index(j);
    held.pad(tags, [&](int) { return ~INDEX_MASK | count; });
}

#endif
