/* A hash table of running totals, in shared or global memory, that many threads add to at once.
 *
 * A total is an integer, in 32-bit limbs, since shared memory has no wider atomic addition. Floats
 * are counted in a unit that divides them all, so their sum is exact, and is what fixed_sum.h
 * gives.
 */
#ifndef WKI_SELECT_HASH_TABLE_CUH
#define WKI_SELECT_HASH_TABLE_CUH

#include "primitives/segments.h"
#include "select/cuda/hash_partition.cuh"

constexpr int MOST_LIMBS = 4;
constexpr int MOST_COLUMNS = MOST_LIMBS + 2;
constexpr int HALF_BITS = WKI_FIXED_BITS / 2;
constexpr int MOST_PROBES = 32;
constexpr uint32_t LEAST_SLOTS = 512;

enum special : uint32_t { PLUS_INFINITY = 1, MINUS_INFINITY = 2, NOT_A_NUMBER = 3 };

struct group_total {
    wki_i128 sum;
    uint32_t count, specials;
};

/* The columns of a table, in this order. */
struct total_format {
    int limbs;
    bool has_count, has_specials;
    int unit; /* of floats: the exponent */

    /* 1.5 * 2^52 times the unit, and times 2^HALF_BITS units. Adding such a number rounds a float
     * to a multiple of that, whose count is then in the sum's low bits. */
    double rounders[2];

    __host__ __device__ int columns() const
    {
        return limbs + has_count + has_specials;
    }
};

template <typename Key> struct hash_table {
    static constexpr Key EMPTY = ~Key{0};

    /* Each has one more slot, for the key that looks like EMPTY. It holds 0 if that has come. */
    Key *keys;
    uint32_t *words; /* column after column */
    uint32_t slots;
    total_format format;

    __device__ uint32_t *word(int column, uint32_t slot) const
    {
        return words + (column * (slots + 1) + slot);
    }

    /* For one of so many threads. The table is aligned to a pack, and has one slot less than a
     * multiple of 4. */
    __device__ void clear(uint32_t thread, uint32_t threads) const
    {
        for (uint32_t i = thread; i < (slots + 1) / (PACK_BYTES / sizeof(Key)); i += threads)
            reinterpret_cast<uint4 *>(keys)[i] = {~0U, ~0U, ~0U, ~0U};
        for (uint32_t i = thread; i < (slots + 1) / 4 * format.columns(); i += threads)
            reinterpret_cast<uint4 *>(words)[i] = {0, 0, 0, 0};
    }

    /* Whether the slot is the key's, or has now become so. A slot changes only once, so a stale
     * read is at worst EMPTY, which the exchange corrects, and a key that once finds no slot never
     * does. */
    __device__ __forceinline__ bool claims(Key key, uint32_t slot, Key held) const
    {
        if (held == EMPTY)
            held = atomicCAS(&keys[slot], EMPTY, key);
        return held == EMPTY || held == key;
    }

    /* Double hashing, from the slots given. Of the keys that have a bit in open, it gives those
     * that found no slot. Every lane must call this: they keep in step, which is much faster than
     * leaving one by one. Each has several keys, so that their probes even out. */
    template <int COUNT>
    __device__ __forceinline__ unsigned find(const Key (&own)[COUNT], uint32_t (&found)[COUNT],
                                             unsigned open) const
    {
        Key held[COUNT];
        bool has_empty = false;
        WKI_UNROLL
        for (int i = 0; i < COUNT; i++) {
            held[i] = keys[found[i]];
            has_empty |= own[i] == EMPTY;
        }
        WKI_UNROLL
        for (int i = 0; has_empty && i < COUNT; i++) {
            if (own[i] == EMPTY && (open >> i & 1))
                atomicCAS(&keys[found[i] = slots], EMPTY, Key{0});
            open &= ~((unsigned)(own[i] == EMPTY) << i);
        }
        WKI_UNROLL
        for (int i = 0; i < COUNT; i++)
            open &= ~((unsigned)claims(own[i], found[i], open >> i & 1 ? held[i] : 0) << i);
        unsigned lost = 0;
#pragma unroll 1
        for (int probes = 0; __any_sync(ALL_LANES, open != 0);) {
            unsigned lowest = open & (0 - open);
            Key key = own[0];
            uint32_t slot = found[0];
            WKI_UNROLL
            for (int i = 1; i < COUNT; i++) {
                key = lowest >> i & 1 ? own[i] : key;
                slot = lowest >> i & 1 ? found[i] : slot;
            }
            slot += 1 + __umulhi(hash_of(key) * 0x2C9277B5, LEAST_SLOTS);
            slot = min(slot, slot - slots);
            bool is_found = claims(key, slot, open ? keys[slot] : 0);
            lost |= ++probes == MOST_PROBES && !is_found ? lowest : 0;
            WKI_UNROLL
            for (int i = 0; i < COUNT; i++)
                found[i] = lowest >> i & 1 ? slot : found[i];
            if (is_found || probes >= MOST_PROBES) {
                open ^= lowest;
                probes = 0;
            }
        }
        return lost;
    }

    template <int COUNT>
    __device__ __forceinline__ void add(const uint32_t (&at)[COUNT],
                                        const group_total (&more)[COUNT]) const
    {
        uint32_t *column = words;
        uint32_t carries[COUNT] = {};
        WKI_UNROLL
        for (int limb = 0; limb < MOST_LIMBS && limb < format.limbs; limb++, column += slots + 1) {
            WKI_UNROLL
            for (int i = 0; i < COUNT; i++) {
                auto term = (uint32_t)(more[i].sum >> 32 * limb);
                uint64_t before = atomicAdd(column + at[i], term + carries[i]);
                carries[i] = (uint32_t)((before + term + carries[i]) >> 32);
            }
        }
        WKI_UNROLL
        for (int i = 0; format.has_count && i < COUNT; i++)
            atomicAdd(column + at[i], more[i].count);
        WKI_UNROLL
        for (int i = 0; format.has_specials && i < COUNT; i++)
            if (more[i].specials)
                atomicOr(column + format.has_count * (slots + 1) + at[i], more[i].specials);
    }

    __device__ Key key_at(uint32_t slot) const
    {
        return slot < slots ? keys[slot] : EMPTY;
    }

    __device__ group_total total_at(uint32_t slot) const
    {
        wki_u128 sum = 0;
        uint32_t limb = 0;
        WKI_UNROLL
        for (int i = 0; i < MOST_LIMBS; i++) {
            limb = i < format.limbs ? *word(i, slot) : (uint32_t)((int32_t)limb >> 31);
            sum |= (wki_u128)limb << 32 * i;
        }
        return {(wki_i128)sum, format.has_count ? *word(format.limbs, slot) : 0,
                format.has_specials ? *word(format.limbs + format.has_count, slot) : 0};
    }
};

/* Takes the nearest multiple of the rounder's step out of *value, and gives how many steps it is.
 */
WKI_DEVICE int64_t take_multiple(double rounder, double *value)
{
    double both[] = {*value + rounder, rounder};
    int64_t bits[2];
    memcpy(bits, both, sizeof bits);
    *value -= both[0] - rounder;
    return bits[0] - bits[1];
}

template <typename Row, int COUNT>
WKI_DEVICE void make_totals(const hash_input &in, const total_format &format,
                            const Row (&rows)[COUNT], group_total (&totals)[COUNT])
{
    double values[COUNT];
    WKI_UNROLL
    for (int i = 0; i < COUNT; i++)
        totals[i] = {0, 1, 0};
    if (Row::HAS_VALUE && in.is_float) {
        WKI_UNROLL
        for (int i = 0; i < COUNT; i++)
            values[i] = rows[i].real();
        WKI_UNROLL
        for (int i = 0; format.has_specials && i < COUNT; i++) {
            totals[i].count = !(isnan(values[i]) && in.job.skip_nan);
            totals[i].specials = isfinite(values[i]) ? 0
                                 : isnan(values[i])  ? totals[i].count * NOT_A_NUMBER
                                 : values[i] > 0     ? PLUS_INFINITY
                                                     : MINUS_INFINITY;
            values[i] = isfinite(values[i]) ? values[i] : 0;
        }
        WKI_UNROLL
        for (int i = 0; i < COUNT; i++) {
            auto high = (wki_u128)take_multiple(format.rounders[1], &values[i]) << HALF_BITS;
            totals[i].sum = (wki_i128)high + take_multiple(format.rounders[0], &values[i]);
        }
    } else {
        WKI_UNROLL
        for (int i = 0; i < COUNT; i++)
            totals[i].sum = rows[i].integer(in.is_signed);
    }
}

/* Of a few rows a lane. Every lane must call this. */
WKI_DEVICE group_total total_in_warp(group_total own)
{
    constexpr int PART_BITS = 26; /* the last has the sign */
    static_assert(4 * PART_BITS > WKI_FIXED_BITS + 4);
    int64_t parts[4];
    WKI_UNROLL
    for (int part = 0; part < 4; part++) {
        auto bits = (uint32_t)(own.sum >> part * PART_BITS);
        parts[part] = (int32_t)warp_sum(part == 3 ? bits : bits % (1 << PART_BITS));
    }
    auto high = (wki_u128)(parts[3] * (1 << PART_BITS) + parts[2]) << 2 * PART_BITS;
    group_total all = {(wki_i128)high + (parts[1] * (1 << PART_BITS) + parts[0]),
                       warp_sum(own.count), warp_or(own.specials)};
    return all;
}

/* A sum that overflows is reported to *fault. */
WKI_DEVICE wk_number result_of(const hash_input &in, const total_format &format, group_total total,
                               uint64_t *fault)
{
    wki_segment_reduction job = {};
    job.list.fault = fault;
    job.type = in.job.value_type;
    job.op = in.job.op;
    wki_partial partial = {};
    if (!in.is_float) {
        partial.exact[0] = (uint64_t)total.sum;
        partial.exact[1] = (uint64_t)(total.sum >> 64);
        return wki_segment_result(WKI_EXACT_SUM, &job, 0, {0, total.count}, partial);
    }
    partial.real.sum = total.specials == NOT_A_NUMBER     ? (double)NAN
                       : total.specials == PLUS_INFINITY  ? (double)INFINITY
                       : total.specials == MINUS_INFINITY ? -(double)INFINITY
                                                          : wki_round_fixed(total.sum, format.unit);
    return wki_segment_result(WKI_REAL_SUM, &job, 0, {0, total.count}, partial);
}

#endif
