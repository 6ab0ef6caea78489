/* What template.h needs, for AVX2. The shuffles are written for 32-bit lanes; a 64-bit word is two
 * of them. */
#include "sort/cpu/codes.h"

#include <immintrin.h>

#define TARGET __attribute__((target("avx2,bmi2,popcnt")))
#define INLINE TARGET WKI_INLINE

typedef word vec __attribute__((vector_size(32)));
enum { LANES = 256 / BITS, HALVES = BITS / 32 };

INLINE vec partners(vec v, int mask)
{
    __m256i x = (__m256i)v;
    switch (mask * HALVES) {
    case 1:
        return (vec)_mm256_shuffle_epi32(x, _MM_SHUFFLE(2, 3, 0, 1));
    case 2:
        return (vec)_mm256_shuffle_epi32(x, _MM_SHUFFLE(1, 0, 3, 2));
    case 3:
        return (vec)_mm256_shuffle_epi32(x, _MM_SHUFFLE(0, 1, 2, 3));
    case 4:
        return (vec)_mm256_permute2x128_si256(x, x, 1);
    case 6:
        return (vec)_mm256_permute4x64_epi64(x, _MM_SHUFFLE(0, 1, 2, 3));
    default:
        return (vec)_mm256_permutevar8x32_epi32(x, _mm256_set_epi32(0, 1, 2, 3, 4, 5, 6, 7));
    }
}

INLINE vec pick(vec a, vec b, int bit)
{
    switch (bit * HALVES) {
    case 1:
        return (vec)_mm256_blend_epi32((__m256i)a, (__m256i)b, 0xAA);
    case 2:
        return (vec)_mm256_blend_epi32((__m256i)a, (__m256i)b, 0xCC);
    default:
        return (vec)_mm256_blend_epi32((__m256i)a, (__m256i)b, 0xF0);
    }
}

INLINE void zip(vec a, vec b, vec *out)
{
    __m256i x = (__m256i)a;
    __m256i y = (__m256i)b;
    __m256i even = BITS == 32 ? _mm256_unpacklo_epi32(x, y) : _mm256_unpacklo_epi64(x, y);
    __m256i odd = BITS == 32 ? _mm256_unpackhi_epi32(x, y) : _mm256_unpackhi_epi64(x, y);
    out[0] = (vec)_mm256_permute2x128_si256(even, odd, 0x20);
    out[1] = (vec)_mm256_permute2x128_si256(even, odd, 0x31);
}

/* There is no minimum of 64-bit integers, but positive normal doubles order as their bits do. */
#define LANE_BITS (BITS == 32 ? 32 : 62)
#define LANE_FLOOR ((word)(BITS == 32 ? 0 : UINT64_C(1) << 52))

INLINE vec lower(vec a, vec b)
{
    return BITS == 32 ? (vec)_mm256_min_epu32((__m256i)a, (__m256i)b)
                      : (vec)_mm256_min_pd((__m256d)a, (__m256d)b);
}

INLINE vec upper(vec a, vec b)
{
    return BITS == 32 ? (vec)_mm256_max_epu32((__m256i)a, (__m256i)b)
                      : (vec)_mm256_max_pd((__m256d)a, (__m256d)b);
}

INLINE void stream(word *to, vec v)
{
    _mm256_stream_si256((__m256i *)to, (__m256i)v);
}

INLINE void end_streaming(void)
{
    _mm_sfence();
}
