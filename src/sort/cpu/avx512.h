/* What template.h needs, for AVX-512. The shuffles are written for 32-bit lanes; a 64-bit word is
 * two of them. */
#include "sort/cpu/codes.h"

#include <immintrin.h>

#define TARGET __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,bmi2,popcnt")))
#define INLINE TARGET WKI_INLINE

typedef word vec __attribute__((vector_size(64)));
typedef int32_t lane_numbers __attribute__((vector_size(64)));
enum { LANES = 512 / BITS, HALVES = BITS / 32 };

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

INLINE vec pick(vec a, vec b, int bit)
{
    __mmask16 from_b = bit == 1 ? 0xAAAA : bit == 2 ? 0xCCCC : bit == 4 ? 0xF0F0 : 0xFF00;
    return BITS == 32 ? (vec)_mm512_mask_blend_epi32(from_b, (__m512i)a, (__m512i)b)
                      : (vec)_mm512_mask_blend_pd((__mmask8)from_b, (__m512d)a, (__m512d)b);
}

INLINE void zip(vec a, vec b, vec *out)
{
    lane_numbers place = EVERY_LANE / HALVES;
    lane_numbers from = place % 2 * 16 + place / 2 * HALVES + (EVERY_LANE & (HALVES - 1));
    out[0] = (vec)_mm512_permutex2var_epi32((__m512i)a, (__m512i)from, (__m512i)b);
    out[1] = (vec)_mm512_permutex2var_epi32((__m512i)a, (__m512i)(from + 8), (__m512i)b);
}

/* Positive normal doubles order as their bits do, and on Intel's cores their minimum does not wait
 * for the port that shuffles, as that of 64-bit integers does. */
#define LANE_BITS (BITS == 32 ? 32 : 62)
#define LANE_FLOOR ((word)(BITS == 32 ? 0 : UINT64_C(1) << 52))

INLINE vec lower(vec a, vec b)
{
    return BITS == 32 ? (vec)_mm512_min_epu32((__m512i)a, (__m512i)b)
                      : (vec)_mm512_min_pd((__m512d)a, (__m512d)b);
}

INLINE vec upper(vec a, vec b)
{
    return BITS == 32 ? (vec)_mm512_max_epu32((__m512i)a, (__m512i)b)
                      : (vec)_mm512_max_pd((__m512d)a, (__m512d)b);
}

INLINE void stream(word *to, vec v)
{
    _mm512_stream_si512((void *)to, (__m512i)v);
}

INLINE void end_streaming(void)
{
    _mm_sfence();
}
