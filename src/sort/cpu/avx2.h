/* What template.h needs, for AVX2. The shuffles are written for 32-bit lanes; a 64-bit word is two
 * of them. */
#include "sort/cpu/range.h"

#include <immintrin.h>

#define TARGET __attribute__((target("avx2,bmi2,popcnt")))
#define INLINE TARGET WKI_INLINE

typedef word vec __attribute__((vector_size(32)));
typedef int32_t lane_numbers __attribute__((vector_size(32)));
enum { LANES = 256 / BITS, HALVES = BITS / 32, MASK_BITS = HALVES };
#define NARROW_TABLE wki_sort_avx2_32
#define WIDE_TABLE wki_sort_avx2_64

#define EVERY_LANE ((lane_numbers){0, 1, 2, 3, 4, 5, 6, 7})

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

INLINE vec permute_two(vec a, vec b, vec from)
{
    __m256i halves = (__m256i)from;
    if (BITS == 64)
        halves = (__m256i)((lane_numbers)_mm256_shuffle_epi32(halves, _MM_SHUFFLE(2, 2, 0, 0)) * 2 +
                           (EVERY_LANE & 1));
    return (vec)_mm256_blendv_ps((__m256)_mm256_permutevar8x32_epi32((__m256i)a, halves),
                                 (__m256)_mm256_permutevar8x32_epi32((__m256i)b, halves),
                                 (__m256)_mm256_slli_epi32(halves, 28));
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

/* There is no minimum of 64-bit integers, but normal doubles order as their sign and magnitude do.
 * That serves for all but a thousandth of the 64-bit numbers, from any lowest one. */
enum { LANE_BITS = BITS == 32 ? 32 : 63 };
#define LEAST_NORMAL (UINT64_C(1) << 52)
#define HALF_LANE_SPAN ((UINT64_C(1) << 63) - 2 * LEAST_NORMAL)
#define LANE_SPAN ((word)(BITS == 32 ? UINT32_MAX : 2 * HALF_LANE_SPAN - 1))
#define LAST_IN_LANES ((word)(BITS == 32 ? UINT32_MAX : HALF_LANE_SPAN + LEAST_NORMAL))

INLINE vec flip_negative(vec v)
{
    return v ^ (vec)_mm256_cmpgt_epi64(_mm256_setzero_si256(), (__m256i)v) >> 1;
}

INLINE vec to_lanes(vec v, word low)
{
    return BITS == 32 ? v : flip_negative(v - (word)(low + HALF_LANE_SPAN)) + (word)LEAST_NORMAL;
}

INLINE vec from_lanes(vec v, word low)
{
    return BITS == 32 ? v : flip_negative(v - (word)LEAST_NORMAL) + (word)(low + HALF_LANE_SPAN);
}

INLINE void order_rows(vec *a, vec *b)
{
    vec x = *a;
    *a = BITS == 32 ? (vec)_mm256_min_epu32((__m256i)x, (__m256i)*b)
                    : (vec)_mm256_min_pd((__m256d)x, (__m256d)*b);
    *b = BITS == 32 ? (vec)_mm256_max_epu32((__m256i)x, (__m256i)*b)
                    : (vec)_mm256_max_pd((__m256d)x, (__m256d)*b);
}

INLINE vec order_lanes(vec v, int bit)
{
    vec other = partners(v, bit);
    order_rows(&v, &other);
    return pick(v, other, bit);
}

typedef __m256i lane_mask;

INLINE lane_mask first_lanes(ptrdiff_t count)
{
    return (lane_mask)(EVERY_LANE < (int32_t)count * HALVES);
}

INLINE vec load_lanes(const word *from, lane_mask lanes)
{
    return (vec)_mm256_maskload_epi32((const int *)from, lanes);
}

INLINE void store_lanes(word *to, vec v, lane_mask lanes)
{
    if (BITS == 32)
        _mm256_maskstore_epi32((int *)to, lanes, (__m256i)v);
    else
        _mm256_maskstore_epi64((long long *)to, lanes, (__m256i)v);
}

INLINE vec keep_lanes(vec v, lane_mask lanes, vec others)
{
    return (vec)_mm256_blendv_epi8((__m256i)others, (__m256i)v, lanes);
}

INLINE __m256i exceeds(vec v, vec limit)
{
    word sign = (word)1 << (BITS - 1);
    __m256i x = (__m256i)(v ^ sign);
    __m256i y = (__m256i)(limit ^ sign);
    return BITS == 32 ? _mm256_cmpgt_epi32(x, y) : _mm256_cmpgt_epi64(x, y);
}

INLINE unsigned at_most(vec v, vec limit)
{
    return (unsigned)_mm256_movemask_ps((__m256)exceeds(v, limit)) ^ 0xFF;
}

INLINE vec less_if_at_most(vec from, word amount, vec v, vec limit)
{
    return from - (~(vec)exceeds(v, limit) & amount);
}

INLINE uint64_t extract_bits(uint64_t bits, uint64_t mask)
{
    return _pext_u64(bits, mask);
}

INLINE unsigned equal(vec a, vec b)
{
    return (unsigned)_mm256_movemask_ps((__m256)(a == b));
}

INLINE vec tally_equal(vec tally, vec a, vec b)
{
    return tally - (vec)(a == b);
}

/* For each set of 32-bit lanes, their numbers in order, four bits each. */
/* clang-format off */
#define LANE_AT(set, i) (((set) >> (i) & 1U) * (i) << 4 * __builtin_popcount((set) & ((1U << (i)) - 1)))
#define SET_1(s) (LANE_AT(s, 1) | LANE_AT(s, 2) | LANE_AT(s, 3) | LANE_AT(s, 4) | LANE_AT(s, 5) | LANE_AT(s, 6) | LANE_AT(s, 7))
#define SETS_4(s) SET_1(s), SET_1((s) + 1), SET_1((s) + 2), SET_1((s) + 3)
#define SETS_16(s) SETS_4(s), SETS_4((s) + 4), SETS_4((s) + 8), SETS_4((s) + 12)
#define SETS_64(s) SETS_16(s), SETS_16((s) + 16), SETS_16((s) + 32), SETS_16((s) + 48)
/* clang-format on */
static const uint32_t lanes_of_set[256] = {SETS_64(0U), SETS_64(64U), SETS_64(128U), SETS_64(192U)};

INLINE vec compress(vec v, unsigned bits)
{
    __m256i numbers = _mm256_set1_epi32((int)lanes_of_set[bits]);
    return (vec)_mm256_permutevar8x32_epi32((__m256i)v,
                                            _mm256_srlv_epi32(numbers, (__m256i)(EVERY_LANE * 4)));
}

INLINE vec pick_by(vec a, vec b, vec by, word bit)
{
    return keep_lanes(a, (lane_mask)((by & bit) == 0), b);
}

INLINE vec compress_others(vec v, unsigned bits)
{
    return compress(v, bits ^ 0xFF);
}

INLINE void stream(word *to, vec v)
{
    _mm256_stream_si256((__m256i *)to, (__m256i)v);
}

INLINE void end_streaming(void)
{
    _mm_sfence();
}
