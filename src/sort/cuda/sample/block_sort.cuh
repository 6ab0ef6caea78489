/* Sorting a block's items stably in shared memory, as their tags (tags.cuh).
 *
 * Keys that spread well over their range are sorted by bins (bins.cuh). Others take an LSD radix
 * sort by the prefix and a further digit or two. Either way, the few groups that still tie are
 * mended by insertion. If those are long, a second attempt sorts by every bit that varies. */
#ifndef WKI_SAMPLE_BLOCK_SORT_CUH
#define WKI_SAMPLE_BLOCK_SORT_CUH

#include "sort/cuda/sample/bins.cuh"

/* The numbers of more segments would leave too few cells for each. */
constexpr int MOST_BINNED_SEGMENT_BITS = 4;

/* What is known of a block's keys, which says how to begin. */
enum class keys_are : uint8_t { ANY, CLOSE_TOGETHER, REPEATED };

template <typename G> struct sort_space {
    static_assert(G::CAPACITY <= 1 << INDEX_BITS);
    using Radix = typename G::Radix;

    /* Together these two can hold a payload of 8 bytes. */
    alignas(16) Radix keys[G::CAPACITY]; /* radix keys, by index */
    uint32_t tags[G::CAPACITY];          /* in sorted order */
    union {
        rank_space<G> rank;
        bin_space<G> bins;
    };
    static_assert(sizeof bins.counters <= sizeof rank.counters);
    uint32_t cells[DIGITS];
    key_spread<Radix> spreads[G::WARPS];
    uint32_t tied_groups;
    Radix unsorted, sorted; /* the bits that vary below the prefix; those of them in order */

    __device__ Radix key_of(uint32_t tag) const
    {
        return keys[tag & INDEX_MASK];
    }

    /* Every lane must call this, after take_keys. */
    __device__ key_spread<Radix> spread() const
    {
        return spreads[lane_index() % G::WARPS].across_warp();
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
        for (uint32_t cell = threadIdx.x; cell < DIGITS; cell += G::THREADS)
            cells[cell] = 0;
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

    /* Bits for those of this thread's places whose item belongs before the previous one. */
    struct inversions {
        uint32_t in_pairs; /* no third item has their prefix */
        uint32_t others;
    };

    /* Padding has the greatest prefix. Keys are looked at only where prefixes tie. */
    __device__ inversions find_inversions(holding<G> held, uint32_t count) const
    {
        const uint32_t *own = tags + held.first;
        uint32_t ignored = unsorted ? INDEX_MASK : 0, suspects = 0;
        in_batches<G>(
            [&](int j) {
                return uint2{j > 0 || held.first > 0 ? own[j * WARP_LANES - 1] : 0,
                             own[j * WARP_LANES]};
            },
            [&](int j, uint2 two) { suspects |= (two.x | ignored) > two.y ? 1U << j : 0; });
        inversions found = {0, 0};
        for (suspects &= held.first > 0 ? ~0U : ~1U; suspects;) {
            uint32_t j = highest_bit(suspects), at = held.index((int)j), tag = tags[at];
            suspects ^= 1U << j;
            if (!is_inverted(tags[at - 1], tag))
                continue;
            auto ties = [&](uint32_t place) {
                return place < count && (tags[place] ^ tag) >> INDEX_BITS == 0;
            };
            bool in_pair = !ties(at - 2) & ties(at - 1) & !ties(at + 1);
            (in_pair ? found.in_pairs : found.others) |= 1U << j;
        }
        return found;
    }

    /* Every thread must call this after a barrier, and it ends with one. False if the tags are too
     * far from their order. */
    __device__ bool mend(uint32_t count)
    {
        holding<G> held(count);
        inversions found = held.warp_has_any() ? find_inversions(held, count) : inversions{0, 0};
        if (!__syncthreads_or(found.in_pairs | found.others))
            return true;
        for (; found.in_pairs; found.in_pairs &= found.in_pairs - 1) {
            uint32_t *pair = tags + held.index(lowest_bit(found.in_pairs)) - 1, first = pair[0];
            pair[0] = pair[1];
            pair[1] = first;
        }
        if (!__syncthreads_or(found.others))
            return true;
        if (__syncthreads_or(!list_groups(held, count, found.others)))
            return false;
        sort_groups();
        __syncthreads();
        return true;
    }

    /* A group is the items that tie in their prefixes and in the sorted bits. Its first inversion
     * lists it, in the room of the counters. False if they are long or many, or an inversion lies
     * between two. */
    __device__ bool list_groups(holding<G> held, uint32_t count, uint32_t found)
    {
        constexpr uint32_t MOST_IN_GROUP = 16, MOST_INVERSIONS = G::ITEMS / 2;
        if (count_bits(found) > MOST_INVERSIONS)
            return false;
        for (; found; found &= found - 1) {
            uint32_t at = held.index(lowest_bit(found)), tag = tags[at];
            Radix key = key_of(tag);
            auto ties = [&](uint32_t place) {
                return (tags[place] ^ tag) >> INDEX_BITS == 0 &&
                       ((key_of(tags[place]) ^ key) & sorted) == 0;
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
            uint32_t group = is_first ? atomicAdd(&tied_groups, 1U) : 0;
            if (group >= sizeof rank.counters / sizeof(uint32_t))
                return false;
            if (is_first)
                groups()[group] = end << 16 | begin;
        }
        return true;
    }

    __device__ uint32_t *groups()
    {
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

    enum class binning : uint8_t { UNFIT, UNEVEN, SORTED, NEARLY_SORTED };

    /* Every thread must call this. Unless linear, it estimates by a histogram. If it does not sort,
     * the counters are left clear. */
    template <typename SegmentOf>
    __device__ binning sort_by_bins(uint32_t count, int segment_bits, SegmentOf segment_of,
                                    bool linear)
    {
        holding<G> held(count);
        prefix_map<Radix> map(spread(), 32 - segment_bits, DIGIT_BITS - segment_bits);
        int bits = segment_bits + map.top_bits + map.window_bits;
        if (bits <= DIGIT_BITS)
            return binning::UNFIT;
        bool is_exact = bits <= PREFIX_BITS;
        if (threadIdx.x == 0) {
            unsorted = map.below_top;
            sorted = 0;
        }
        uint32_t tickets[G::ITEMS] = {}, own[G::ITEMS] = {};
        if (held.warp_has_any()) {
            EACH_ITEM(j)
            {
                own[j] = map.extend(segment_of(j), keys[held.index(j)]);
                tickets[j] = own[j] << (32 - bits);
            }
        }
        if (linear)
            estimate_linearly<G>((map.top_span + 1) << (DIGIT_BITS - map.top_bits), tickets);
        else
            estimate_by_histogram(cells, bins.warp_totals, held, count, tickets);
        if (held.warp_has_any()) {
            make_tags(held, count, own, [&](int j) { return is_exact ? own[j] : tickets[j]; });
            bins.take_tickets(held, tickets);
        }
        __syncthreads();
        uint32_t turns = bins.scan();
        __syncthreads();
        if (turns > bins.MOST_TURNS) {
            rank.clear();
            __syncthreads();
            return linear && !is_exact ? binning::UNEVEN : binning::UNFIT;
        }
        if (held.warp_has_any())
            bins.redeem(tickets, [&](int j, uint32_t place) { at_place(tags, place) = own[j]; });
        __syncthreads();
        sort_bins(tags, held, count, turns);
        return is_exact ? binning::SORTED : binning::NEARLY_SORTED;
    }

    /* Every thread must call this, and it ends with a barrier. It makes the tags for a radix sort,
     * and gives the bits of their prefix; or 0 if the items are in order as they are. */
    template <typename SegmentOf>
    __device__ int make_exact_tags(uint32_t count, int segment_bits, SegmentOf segment_of)
    {
        holding<G> held(count);
        int room = PREFIX_BITS - segment_bits;
        prefix_map<Radix> map(spread(), room, min(room, DIGIT_BITS));
        if (held.warp_has_any()) {
            uint32_t own[G::ITEMS];
            make_tags(held, count, own,
                      [&](int j) { return map.extend(segment_of(j), keys[held.index(j)]); });
            EACH_ITEM(j)
            tags[held.index(j)] = own[j];
        }
        if (threadIdx.x == 0) {
            /* Keys that come this way often crowd. Two more digits are taken at once if that is
             * all. */
            Radix rest = unsorted = map.rest;
            sorted = rest && bit_length(rest) - lowest_bit(rest) > 2 * DIGIT_BITS
                         ? rest ^ bits_below(rest, bit_length(rest) - DIGIT_BITS)
                         : rest;
        }
        __syncthreads();
        return map.top_bits ? segment_bits + map.top_bits + map.window_bits : 0;
    }

    /* Every thread must call this, and it ends with a barrier. */
    __device__ void restore_given_order(uint32_t count)
    {
        holding<G> held(count);
        uint32_t own[G::ITEMS] = {};
        read_tags(held, own);
        __syncthreads();
        EACH_ITEM(j)
        if (held.has(j))
            tags[own[j] & INDEX_MASK] = own[j];
        rank.clear();
        if (threadIdx.x == 0) {
            tied_groups = 0;
            sorted = unsorted;
        }
        __syncthreads();
    }

    /* Every thread must call this after take_keys. Afterwards a warp may read its share of the
     * tags. */
    template <typename SegmentOf>
    __device__ void sort(uint32_t count, int segment_bits, SegmentOf segment_of, keys_are known)
    {
        binning bins_left = known == keys_are::REPEATED || segment_bits > MOST_BINNED_SEGMENT_BITS
                                ? binning::UNFIT
                                : binning::UNEVEN;
        for (bool linear = known == keys_are::CLOSE_TOGETHER; bins_left == binning::UNEVEN;
             linear = false)
            bins_left = sort_by_bins(count + opaque_zero(), segment_bits, segment_of, linear);
        if (bins_left == binning::SORTED)
            return;
        int prefix_bits = PREFIX_BITS;
        if (bins_left == binning::UNFIT)
            prefix_bits = make_exact_tags(count, segment_bits, segment_of);
        else
            __syncthreads();
        for (int attempt = 0; prefix_bits > 0; attempt++) {
            if (bins_left == binning::UNFIT || attempt > 0)
                sort_by_digits(count + opaque_zero(), attempt == 2, prefix_bits);
            if (mend(count + opaque_zero()))
                return;
            restore_given_order(count + opaque_zero());
        }
    }

    /* Every thread must call this, and it ends with a barrier. It sorts by the bits in sorted, and
     * then by the prefix. */
    __device__ void sort_by_digits(uint32_t count, bool surely, int prefix_bits)
    {
        holding<G> held(count);
        Radix lower = sorted;
        for (int done = 0;;) {
            uint32_t own[G::ITEMS] = {}, digits[G::ITEMS] = {};
            read_tags(held, own);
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
            if (done == prefix_bits)
                return;
            rank.clear();
            __syncthreads();
        }
    }
};

#endif
