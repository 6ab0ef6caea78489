/* What template.h needs, for AVX-512. The shuffles are written for 32-bit lanes; a 64-bit word is
 * two of them. */
#include "sort/cpu/range.h"

#include <immintrin.h>

#define TARGET __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,bmi2,popcnt")))
#define INLINE TARGET WKI_INLINE

typedef word vec __attribute__((vector_size(64)));
typedef int32_t lane_numbers __attribute__((vector_size(64)));
enum { LANES = 512 / BITS, HALVES = BITS / 32, LANE_BITS = BITS, MASK_BITS = 1 };
#define NARROW_TABLE (*(BITS == 32 ? &TABLE : wki_sort_kernels_for(WKI_AVX512, 4)))
#define WIDE_TABLE wki_sort_avx512_64

#define EVERY_LANE ((lane_numbers){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15})

INLINE vec partners(vec v, int mask)
{
    __m512i x = (__m512i)v;
    switch (mask * HALVES) {
    case 1:
        return (vec)_mm512_shuffle_epi32(x, _MM_PERM_CDAB);
    case 2:
        return (vec)_mm512_shuffle_epi32(x, _MM_PERM_BADC);
    case 3:
        return (vec)_mm512_shuffle_epi32(x, _MM_PERM_ABCD);
    default:
        return (vec)_mm512_permutexvar_epi32((__m512i)(EVERY_LANE ^ (mask * HALVES)), x);
    }
}

INLINE __mmask16 lanes_with(int bit)
{
    return bit == 1 ? 0xAAAA : bit == 2 ? 0xCCCC : bit == 4 ? 0xF0F0 : 0xFF00;
}

INLINE vec pick(vec a, vec b, int bit)
{
    __mmask16 from_b = lanes_with(bit);
    return BITS == 32 ? (vec)_mm512_mask_blend_epi32(from_b, (__m512i)a, (__m512i)b)
                      : (vec)_mm512_mask_blend_pd((__mmask8)from_b, (__m512d)a, (__m512d)b);
}

INLINE vec permute_two(vec a, vec b, vec from)
{
    return BITS == 32 ? (vec)_mm512_permutex2var_epi32((__m512i)a, (__m512i)from, (__m512i)b)
                      : (vec)_mm512_permutex2var_epi64((__m512i)a, (__m512i)from, (__m512i)b);
}

INLINE void zip(vec a, vec b, vec *out)
{
    lane_numbers place = EVERY_LANE / HALVES;
    vec from = (vec)(place % 2 * LANES + place / 2);
    out[0] = permute_two(a, b, from);
    out[1] = permute_two(a, b, from + LANES / 2);
}

#define LANE_SPAN ((word)-1)
#define LAST_IN_LANES ((word)-1)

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

INLINE __m512i lower(vec a, vec b)
{
    return BITS == 32 ? _mm512_min_epu32((__m512i)a, (__m512i)b)
                      : _mm512_min_epu64((__m512i)a, (__m512i)b);
}

/* The greater of two is their exclusive or with the lesser. On Intel's cores that can use two
 * ports, and a maximum only the one of the minimum. On AMD's a maximum has as many, and need not
 * wait for the minimum, which pays with 32-bit words. */
enum { XOR_OF_THREE = 0x96 };
#ifndef MAXIMUM_IS_CHEAP
#define MAXIMUM_IS_CHEAP false
#endif

INLINE void order_rows(vec *a, vec *b)
{
    __m512i least = lower(*a, *b);
    *b = BITS == 32 && MAXIMUM_IS_CHEAP
             ? (vec)_mm512_max_epu32((__m512i)*b, (__m512i)*a)
             : (vec)_mm512_ternarylogic_epi32((__m512i)*b, (__m512i)*a, least, XOR_OF_THREE);
    *a = (vec)least;
}

INLINE vec order_lanes(vec v, int bit)
{
    __m512i x = (__m512i)v;
    __m512i other = (__m512i)partners(v, bit);
    __m512i least = lower(v, (vec)other);
    return BITS == 32
               ? (vec)_mm512_mask_ternarylogic_epi32(least, lanes_with(bit), x, other, XOR_OF_THREE)
               : (vec)_mm512_mask_ternarylogic_epi64(least, (__mmask8)lanes_with(bit), x, other,
                                                     XOR_OF_THREE);
}

typedef unsigned lane_mask;

INLINE lane_mask first_lanes(ptrdiff_t count)
{
    return _bzhi_u32((1U << LANES) - 1, count < 0 ? 0 : count > LANES ? LANES : (unsigned)count);
}

INLINE vec load_lanes(const word *from, lane_mask lanes)
{
    return BITS == 32 ? (vec)_mm512_maskz_loadu_epi32((__mmask16)lanes, from)
                      : (vec)_mm512_maskz_loadu_epi64((__mmask8)lanes, from);
}

INLINE void store_lanes(word *to, vec v, lane_mask lanes)
{
    if (BITS == 32)
        _mm512_mask_storeu_epi32(to, (__mmask16)lanes, (__m512i)v);
    else
        _mm512_mask_storeu_epi64(to, (__mmask8)lanes, (__m512i)v);
}

INLINE vec keep_lanes(vec v, lane_mask lanes, vec others)
{
    return BITS == 32 ? (vec)_mm512_mask_mov_epi32((__m512i)others, (__mmask16)lanes, (__m512i)v)
                      : (vec)_mm512_mask_mov_epi64((__m512i)others, (__mmask8)lanes, (__m512i)v);
}

INLINE unsigned at_most(vec v, vec limit)
{
    return BITS == 32 ? _mm512_cmple_epu32_mask((__m512i)v, (__m512i)limit)
                      : _mm512_cmple_epu64_mask((__m512i)v, (__m512i)limit);
}

INLINE unsigned equal(vec a, vec b)
{
    return BITS == 32 ? _mm512_cmpeq_epi32_mask((__m512i)a, (__m512i)b)
                      : _mm512_cmpeq_epi64_mask((__m512i)a, (__m512i)b);
}

INLINE vec tally_equal(vec tally, vec a, vec b)
{
    __m512i t = (__m512i)tally;
    return BITS == 32
               ? (vec)_mm512_mask_add_epi32(t, (__mmask16)equal(a, b), t, (__m512i)((vec){0} + 1))
               : (vec)_mm512_mask_add_epi64(t, (__mmask8)equal(a, b), t, (__m512i)((vec){0} + 1));
}

INLINE vec less_if_at_most(vec from, word amount, vec v, vec limit)
{
    return keep_lanes(from - amount, at_most(v, limit), from);
}

INLINE uint64_t extract_bits(uint64_t bits, uint64_t mask)
{
    return _pext_u64(bits, mask);
}

/* Merging into v, since the zeroing form waits for its register's last value on some cores. */
INLINE vec compress(vec v, unsigned bits)
{
    return BITS == 32 ? (vec)_mm512_mask_compress_epi32((__m512i)v, (__mmask16)bits, (__m512i)v)
                      : (vec)_mm512_mask_compress_epi64((__m512i)v, (__mmask8)bits, (__m512i)v);
}

INLINE vec pick_by(vec a, vec b, vec by, word bit)
{
    return keep_lanes(a, (lane_mask)equal(by & bit, (vec){0}), b);
}

INLINE vec compress_others(vec v, unsigned bits)
{
    return compress(v, BITS == 32 ? _knot_mask16((__mmask16)bits) : _knot_mask8((__mmask8)bits));
}

INLINE void stream(word *to, vec v)
{
    _mm512_stream_si512((void *)to, (__m512i)v);
}

INLINE void end_streaming(void)
{
    _mm_sfence();
}
