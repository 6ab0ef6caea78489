/* Finding a byte among many at once. Everything here reads up to 64 bytes from where it is told to
 * start, which a wki_buffer's padding allows. */
#ifndef WKI_TABLE_SCAN_H
#define WKI_TABLE_SCAN_H

#include "core/simd.h"
#include "sort/strings/keys.h"

#include <string.h>

#define WKI_EACH_BYTE(byte) (0x0101010101010101ULL * (uint8_t)(byte))
#define WKI_INLINE static inline __attribute__((always_inline))

WKI_INLINE uint32_t wki_match16_portable(const char *at, char byte)
{
    uint32_t mask = 0;
    for (int half = 0; half < 2; half++) {
        uint64_t other = wki_load8(at + 8 * half) ^ WKI_EACH_BYTE(byte);
        uint64_t low = WKI_EACH_BYTE(0x7F);
        uint64_t equal = ~(((other & low) + low) | other | low);
        /* The product gathers the top bit of each byte in the top byte. */
        mask |= (uint32_t)(equal * 0x0002040810204081ULL >> 56) << 8 * half;
    }
    return mask;
}

#ifdef __SSE2__
#include <immintrin.h>
WKI_INLINE uint32_t wki_match16_vector(const char *at, char byte)
{
    __m128i bytes = _mm_loadu_si128((const __m128i *)at);
    return (uint32_t)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(byte)));
}
WKI_INLINE uint32_t wki_match16_either(const char *at, char one, char other)
{
    __m128i bytes = _mm_loadu_si128((const __m128i *)at);
    return (uint32_t)_mm_movemask_epi8(_mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(one)),
                                                    _mm_cmpeq_epi8(bytes, _mm_set1_epi8(other))));
}
#else
#define wki_match16_vector wki_match16_portable
#define wki_match16_either(at, one, other)                                                         \
    (wki_match16_portable(at, one) | wki_match16_portable(at, other))
#endif

/* Bit i is set where at[i] is byte. */
WKI_INLINE uint32_t wki_match16(bool vector, const char *at, char byte)
{
    return vector ? wki_match16_vector(at, byte) : wki_match16_portable(at, byte);
}

WKI_INLINE uint64_t wki_match64(bool vector, const char *at, char byte)
{
    uint64_t mask = 0;
    for (int i = 0; i < 64 && !vector; i += 16)
        mask |= (uint64_t)wki_match16_portable(at + i, byte) << i;
    if (!vector)
        return mask;
    return wki_match16_vector(at, byte) | (uint64_t)wki_match16_vector(at + 16, byte) << 16 |
           (uint64_t)wki_match16_vector(at + 32, byte) << 32 |
           (uint64_t)wki_match16_vector(at + 48, byte) << 48;
}

WKI_INLINE uint64_t wki_match64_either(bool vector, const char *at, char one, char other)
{
    if (!vector)
        return wki_match64(false, at, one) | wki_match64(false, at, other);
    uint64_t mask = 0;
    for (int i = 0; i < 64; i += 16)
        mask |= (uint64_t)wki_match16_either(at + i, one, other) << i;
    return mask;
}

/* The same, for a caller that is compiled for AVX2. */
#ifdef __x86_64__
WKI_FOR_AVX2 static inline uint64_t wki_wide_match64(const char *at, char one, char other)
{
    uint64_t mask = 0;
    for (int i = 0; i < 64; i += 32) {
        __m256i bytes = _mm256_loadu_si256((const __m256i *)(at + i));
        __m256i equal = _mm256_or_si256(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(one)),
                                        _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(other)));
        mask |= (uint64_t)(uint32_t)_mm256_movemask_epi8(equal) << i;
    }
    return mask;
}
#else
#define wki_wide_match64(at, one, other) wki_match64_either(true, at, one, other)
#endif

/* In ASCII, whatever the locale. */
WKI_INLINE bool wki_is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

WKI_INLINE bool wki_is_letter(char byte)
{
    return (unsigned)((byte | 0x20) - 'a') < 26;
}

WKI_INLINE uint64_t wki_low_bits(size_t count)
{
    return count >= 64 ? UINT64_MAX : ((uint64_t)1 << count) - 1;
}

/* Of the first 16 bytes, the low or high half, with zeros from count on. It has no branch, since
 * the lengths of cells are hard to predict. */
WKI_INLINE uint64_t wki_load8_of16(const char *at, size_t count, size_t half)
{
    static const uint64_t masks[] = {UINT64_MAX, UINT64_MAX, 0, 0};
    return wki_load8(at + 8 * half) &
           wki_load8((const char *)masks + 16 - wki_min(count, 16) + 8 * half);
}

WKI_INLINE size_t wki_lowest_bit(uint64_t mask)
{
    return (size_t)__builtin_ctzll(mask);
}

/* The first such byte in [at, end), or end. Quicker than memchr over a cell's length. */
WKI_INLINE const char *wki_find(bool vector, const char *at, const char *end, char byte)
{
    for (; at < end; at += 16) {
        uint32_t mask = wki_match16(vector, at, byte);
        if (mask)
            return at + wki_min(wki_lowest_bit(mask), (size_t)(end - at));
    }
    return end;
}

#endif
