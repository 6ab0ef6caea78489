/* Ids: digits as an integer is printed, without leading zeros and below 2^32 - 1. The text must be
 * padded as a wki_buffer is. */
#ifndef WKI_GRAPH_IDS_H
#define WKI_GRAPH_IDS_H

#include "formats/table/numbers.h"

WKI_INLINE bool wki_has_leading_zero(const char *text, size_t length)
{
    return (*text == '0') & (length > 1);
}

WKI_INLINE bool wki_read_id(const char *text, size_t length, uint64_t *id)
{
    return length - 1 < 10 && wki_sixteen_digits(text, length, id) && *id < UINT32_MAX &&
           !wki_has_leading_zero(text, length);
}

/* Two runs of 1 to 8 digits, as wki_eight_digits reads one. */
#ifdef __SSE2__
WKI_INLINE bool wki_eight_digits_twice(const char *one, size_t one_length, const char *other,
                                       size_t other_length, uint64_t values[2])
{
    uint64_t low = (wki_load8(one) ^ WKI_EACH_BYTE('0')) << (64 - 8 * one_length);
    uint64_t high = (wki_load8(other) ^ WKI_EACH_BYTE('0')) << (64 - 8 * other_length);
    __m128i digits = _mm_set_epi64x((long long)high, (long long)low);
    __m128i twos = _mm_srli_epi16(_mm_mullo_epi16(digits, _mm_set1_epi16(10 << 8 | 1)), 8);
    __m128i fours = _mm_madd_epi16(twos, _mm_set1_epi32(1 << 16 | 100));
    __m128i eights = _mm_madd_epi16(_mm_packs_epi32(fours, fours), _mm_set1_epi32(1 << 16 | 10000));
    values[0] = (uint32_t)_mm_cvtsi128_si32(eights);
    values[1] = (uint32_t)_mm_cvtsi128_si32(_mm_srli_epi64(eights, 32));
    return _mm_movemask_epi8(_mm_adds_epu8(digits, _mm_set1_epi8(0x76))) == 0;
}
#else
WKI_INLINE bool wki_eight_digits_twice(const char *one, size_t one_length, const char *other,
                                       size_t other_length, uint64_t values[2])
{
    return wki_eight_digits(one, one_length, &values[0]) &&
           wki_eight_digits(other, other_length, &values[1]);
}
#endif

WKI_INLINE bool wki_read_two_ids(const char *one, size_t one_length, const char *other,
                                 size_t other_length, uint64_t ids[2])
{
    if (__builtin_expect(((one_length - 1) | (other_length - 1)) >= 8, 0))
        return wki_read_id(one, one_length, &ids[0]) && wki_read_id(other, other_length, &ids[1]);
    if (__builtin_expect(*one == '0' || *other == '0', 0) &&
        (wki_has_leading_zero(one, one_length) || wki_has_leading_zero(other, other_length)))
        return false;
    return wki_eight_digits_twice(one, one_length, other, other_length, ids);
}

#endif
