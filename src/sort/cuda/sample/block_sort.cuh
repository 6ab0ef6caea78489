/* Sorting a block's items stably in shared memory: an LSD radix sort of their indices, by only as
 * many of the keys' bits as it takes to tell them apart.
 *
 * An item's tag is a prefix of up to two digits above its index. The prefix has the number of the
 * item's segment, if the block has several, and then the highest bits that vary among the keys. The
 * first attempt sorts by it and one further digit, and mends the few groups that still tie by
 * insertion. If those are long, the second attempt sorts by every bit that varies. */
#ifndef WKI_SAMPLE_BLOCK_SORT_CUH
#define WKI_SAMPLE_BLOCK_SORT_CUH

#include "sort/cuda/sample/rank.cuh"

constexpr int INDEX_BITS = 13, PREFIX_BITS = 2 * DIGIT_BITS;
constexpr uint32_t INDEX_MASK = (1U << INDEX_BITS) - 1;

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
    uint32_t least_top;
    Radix rest; /* the bits that vary below those */

    __device__ prefix_map(key_spread<Radix> spread, int room)
    {
        Radix varying = spread.ones & spread.zeros, most = ~spread.most_inverted;
        int width = min(room, DIGIT_BITS);
        top_shift = max(bit_length(most - spread.least) - width, varying ? lowest_bit(varying) : 0);
        if (((most >> top_shift) - (spread.least >> top_shift)) >> width)
            top_shift++;
        least_top = (uint32_t)(spread.least >> top_shift);
        top_bits = bit_length((uint32_t)(most >> top_shift) - least_top);
        rest = bits_below(varying, top_shift);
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

template <typename G> struct sort_space {
    static_assert(G::CAPACITY <= 1 << INDEX_BITS);
    using Radix = typename G::Radix;

    /* Together these two can hold a payload of 8 bytes. */
    alignas(16) Radix keys[G::CAPACITY]; /* radix keys, by index */
    uint32_t tags[G::CAPACITY];          /* in sorted order */
    rank_space<G> rank;
    key_spread<Radix> spreads[G::WARPS];
    uint32_t tied_groups;

    __device__ Radix key_of(uint32_t tag) const
    {
        return keys[tag & INDEX_MASK];
    }

    /* Every thread must call this first; those that it lacks must repeat another item's key. It
     * holds a barrier, and tells whether any thread has voted. */
    __device__ bool take_keys(holding<G> held, const Radix (&own)[G::ITEMS], bool vote)
    {
        key_spread<Radix> spread = {~Radix{}, ~Radix{}, 0, 0};
        if (held.warp_has_any()) {
            Radix most = 0, common = ~Radix{};
            EACH_ITEM(j)
            {
                keys[held.index(j)] = own[j];
                spread.least = min(spread.least, own[j]);
                most = max(most, own[j]);
                spread.ones |= own[j];
                common &= own[j];
            }
            spread = key_spread<Radix>{spread.least, ~most, spread.ones, ~common}.across_warp();
        }
        if (lane_index() == 0)
            spreads[warp_index()] = spread;
        if (threadIdx.x == 0)
            tied_groups = 0;
        rank.clear();
        return __syncthreads_or(vote) != 0;
    }

    /* Every thread must call this, and it ends with a barrier. */
    __device__ void sort_by_digit(holding<G> held, bool surely, uint32_t digit_count,
                                  uint32_t (&digits)[G::ITEMS], const uint32_t (&own)[G::ITEMS])
    {
        if (held.warp_has_any())
            rank.take_tickets(held, surely, digits);
        __syncthreads();
        rank.scan(digit_count, [](uint32_t, uint32_t) {});
        __syncthreads();
        if (held.warp_has_any())
            rank.redeem(digits, [&](int j, uint32_t place) { at_place(tags, place) = own[j]; });
        __syncthreads();
    }

    __device__ void read_tags(holding<G> held, uint32_t (&own)[G::ITEMS]) const
    {
        if (held.warp_has_any()) {
            EACH_ITEM(j)
            own[j] = tags[held.index(j)];
        }
    }

    __device__ bool is_inverted(uint32_t first, uint32_t second) const
    {
        Radix a = key_of(first), b = key_of(second);
        return (first ^ second) >> INDEX_BITS == 0 && a != b ? a > b : first > second;
    }

    /* A bit for each of this thread's places whose item belongs before the previous one. Padding
     * has the greatest prefix. Keys are looked at only where prefixes tie. */
    __device__ uint32_t find_inversions(holding<G> held, const uint32_t (&own)[G::ITEMS],
                                        bool prefix_is_all) const
    {
        const uint32_t *before = tags + held.first - 1;
        auto previous = [&](int j) { return j > 0 || held.first > 0 ? before[j * WARP_LANES] : 0; };
        uint32_t found = 0;
        if (prefix_is_all) {
            bool any = false;
            in_batches<G>(previous, [&](int j, uint32_t tag) { any |= tag > own[j]; });
            return any ? UINT32_MAX : 0;
        }
        in_batches<G>(previous, [&](int j, uint32_t tag) {
            found |= (tag | INDEX_MASK) >= own[j] ? 1U << j : 0;
        });
        if (__any_sync(ALL_LANES, count_bits(found) > G::ITEMS / 3)) {
            found = 0;
            EACH_ITEM(j)
            found |= is_inverted(previous(j), own[j]) ? 1U << j : 0;
        } else {
            for (uint32_t left = found; left; left &= left - 1) {
                int j = lowest_bit(left);
                found ^= is_inverted(previous(j), before[j * WARP_LANES + 1]) ? 0 : 1U << j;
            }
        }
        return held.first > 0 ? found : found & ~1U;
    }

    /* A group is the items that tie above sorted_shift. Its first inversion lists it, in the room
     * of the counters. False if a group is long, or an inversion lies between two. */
    __device__ bool list_groups(holding<G> held, uint32_t count, uint32_t inversions,
                                int sorted_shift)
    {
        constexpr uint32_t MOST_IN_GROUP = 16, MOST_INVERSIONS = G::ITEMS / 2;
        if (count_bits(inversions) > MOST_INVERSIONS)
            return false;
        for (; inversions; inversions &= inversions - 1) {
            uint32_t at = held.index(lowest_bit(inversions)), tag = tags[at];
            Radix key = key_of(tag);
            auto ties = [&](uint32_t place) {
                return (tags[place] ^ tag) >> INDEX_BITS == 0 &&
                       (key_of(tags[place]) ^ key) >> sorted_shift == 0;
            };
            if (!ties(at - 1))
                return false;
            uint32_t begin = at - 1, end = at + 1;
            bool is_first = true;
            for (; is_first && begin > 0 && end - begin <= MOST_IN_GROUP && ties(begin - 1);
                 begin--)
                is_first = !is_inverted(tags[begin - 1], tags[begin]);
            while (is_first && end < count && end - begin <= MOST_IN_GROUP && ties(end))
                end++;
            if (end - begin > MOST_IN_GROUP)
                return false;
            if (is_first)
                groups()[atomicAdd(&tied_groups, 1U)] = end << 16 | begin;
        }
        return true;
    }

    __device__ uint32_t *groups()
    {
        static_assert(sizeof rank.counters >= G::CAPACITY / 2 * sizeof(uint32_t));
        return reinterpret_cast<uint32_t *>(rank.counters);
    }

    __device__ void sort_groups()
    {
        for (uint32_t group = threadIdx.x; group < tied_groups; group += G::THREADS) {
            uint32_t begin = groups()[group] & 0xFFFF, end = groups()[group] >> 16;
            for (uint32_t next = begin + 1; next < end; next++) {
                uint32_t tag = tags[next], at = next;
                for (; at > begin && is_inverted(tags[at - 1], tag); at--)
                    tags[at] = tags[at - 1];
                tags[at] = tag;
            }
        }
    }

    /* Every thread must call this after take_keys, with the same keys. own has each item's segment
     * number, of segment_bits, and gets the index of the item that belongs in its place, times
     * UNIT. Afterwards only keys is in use. */
    __device__ void sort(uint32_t count, int segment_bits, const Radix (&given)[G::ITEMS],
                         uint32_t (&own)[G::ITEMS])
    {
        holding<G> held(count);
        prefix_map<Radix> map(spreads[lane_index() % G::WARPS].across_warp(),
                              PREFIX_BITS - segment_bits);
        int prefix_bits = segment_bits + map.top_bits + map.window_bits;
        if (map.top_bits == 0) {
            EACH_ITEM(j)
            own[j] = held.index(j) * UNIT;
            return;
        }
        if (held.warp_has_any()) {
            EACH_ITEM(j)
            own[j] = (map.extend(own[j], given[j]) << INDEX_BITS) + held.index(j);
            held.pad(own, [&](int) { return ~INDEX_MASK | count; });
        }
        /* A few more bits leave so few ties that a pass for them would not pay. */
        constexpr int SPARE_BITS = 2;
        int rest_bits = bit_length(map.rest);
        int sorted_shift = map.rest && rest_bits - lowest_bit(map.rest) > SPARE_BITS
                               ? max(rest_bits - DIGIT_BITS, 0)
                               : rest_bits;
        for (int attempt = 0;; attempt++) {
            sort_by_digits(held, attempt == 2, map.rest ^ bits_below(map.rest, sorted_shift),
                           prefix_bits, own);
            uint32_t inversions = held.warp_has_any() ? find_inversions(held, own, !map.rest) : 0;
            if (!__syncthreads_or(inversions != 0))
                break;
            if (!__syncthreads_or(!list_groups(held, count, inversions, sorted_shift))) {
                sort_groups();
                __syncthreads();
                read_tags(held, own);
                __syncthreads();
                break;
            }
            /* Back to the first order, for the next attempt. */
            sorted_shift = 0;
            EACH_ITEM(j)
            if (held.has(j))
                tags[own[j] & INDEX_MASK] = own[j];
            rank.clear();
            if (threadIdx.x == 0)
                tied_groups = 0;
            __syncthreads();
            read_tags(held, own);
        }
        EACH_ITEM(j)
        own[j] = (own[j] & INDEX_MASK) * UNIT;
    }

    /* Every thread must call this. It sorts by those lower bits of the keys, and then by the
     * prefix. */
    __device__ void sort_by_digits(holding<G> held, bool surely, Radix lower, int prefix_bits,
                                   uint32_t (&own)[G::ITEMS])
    {
        for (int done = 0;;) {
            uint32_t digits[G::ITEMS] = {};
            int width = DIGIT_BITS;
            if (lower) {
                int shift = lowest_bit(lower);
                lower = lower >> shift >> DIGIT_BITS << DIGIT_BITS << shift;
                if (held.warp_has_any()) {
                    EACH_ITEM(j)
                    digits[j] = (uint32_t)(key_of(own[j]) >> shift) % DIGITS * UNIT;
                }
            } else {
                width = prefix_bits - done > DIGIT_BITS ? prefix_bits / 2 : prefix_bits - done;
                if (held.warp_has_any()) {
                    EACH_ITEM(j)
                    digits[j] = own[j] >> (INDEX_BITS - 2 + done) & ((UNIT << width) - UNIT);
                }
                done += width;
            }
            sort_by_digit(held, surely, 1U << width, digits, own);
            read_tags(held, own);
            if (done == prefix_bits)
                return;
            rank.clear();
            __syncthreads();
        }
    }
};

#endif
