/* What template.h needs, in plain C: a vector has one lane. */
#include "sort/cpu/range.h"

#define TARGET
#define INLINE WKI_INLINE
#define NARROW_TABLE wki_sort_portable_32
#define WIDE_TABLE wki_sort_portable_64
#define LANE_SPAN ((word)-1)
#define LAST_IN_LANES ((word)-1)

typedef word vec;
typedef bool lane_mask;
enum { LANES = 1, WINDOW_VECTORS = 16, LANE_BITS = BITS, MASK_BITS = 1 };

INLINE vec to_lanes(vec v, word low)
{
    (void)low;
    return v;
}

INLINE vec from_lanes(vec v, word low)
{
    (void)low;
    return v;
}

INLINE void order_rows(vec *a, vec *b)
{
    vec least = *a < *b ? *a : *b;
    *b ^= *a ^ least;
    *a = least;
}

INLINE vec order_lanes(vec v, int bit)
{
    (void)bit;
    return v;
}

INLINE lane_mask first_lanes(ptrdiff_t count)
{
    return count > 0;
}

INLINE vec load_lanes(const word *from, lane_mask lanes)
{
    vec v = 0;
    if (lanes)
        __builtin_memcpy(&v, (const char *)from, sizeof v); /* values have any alignment */
    return v;
}

INLINE void store_lanes(word *to, vec v, lane_mask lanes)
{
    if (lanes)
        __builtin_memcpy((char *)to, &v, sizeof v);
}

INLINE vec keep_lanes(vec v, lane_mask lanes, vec others)
{
    return lanes ? v : others;
}

INLINE unsigned at_most(vec v, vec limit)
{
    return v <= limit;
}

INLINE unsigned equal(vec a, vec b)
{
    return a == b;
}

INLINE vec tally_equal(vec tally, vec a, vec b)
{
    return tally + (a == b);
}

INLINE vec compress(vec v, unsigned bits)
{
    (void)bits;
    return v;
}

INLINE vec pick_by(vec a, vec b, vec by, word bit)
{
    return by & bit ? b : a;
}

INLINE vec compress_others(vec v, unsigned bits)
{
    return compress(v, !bits);
}

INLINE vec partners(vec v, int mask)
{
    (void)mask;
    return v;
}

INLINE vec pick(vec a, vec b, int bit)
{
    (void)b;
    (void)bit;
    return a;
}

INLINE vec permute_two(vec a, vec b, vec from)
{
    return from & 1 ? b : a;
}

INLINE vec less_if_at_most(vec from, word amount, vec v, vec limit)
{
    return from - amount * (v <= limit);
}

INLINE uint64_t extract_bits(uint64_t bits, uint64_t mask)
{
    uint64_t packed = 0;
    for (int at = 0; mask; mask &= mask - 1)
        packed |= (uint64_t)((bits & mask & -mask) != 0) << at++;
    return packed;
}

INLINE void zip(vec a, vec b, vec *out)
{
    out[0] = a;
    out[1] = b;
}

INLINE void stream(word *to, vec v)
{
    *to = v;
}

INLINE void end_streaming(void) {}
