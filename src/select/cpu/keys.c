#include "select/cpu/keys.h"

#include "primitives/cpu/keys.h"

WKI_SIMD_BODY void load(const wki_key_source *source, size_t first, size_t count,
                        uint64_t *restrict keys)
{
    const wki_key_source s = *source;
#define LOAD(TYPE)                                                                                 \
    if (WKI_KEY_CLASS(s.type) == (TYPE))                                                           \
        for (size_t i = 0; i < count; i++)                                                         \
            keys[i] = wki_key_at(TYPE, &s.order, s.x, first + i);
    WKI_EACH_KEY_CLASS(LOAD)
}

WKI_SIMD_VARIANTS(load, (const wki_key_source *source, size_t first, size_t count, uint64_t *keys),
                  (source, first, count, keys));

void wki_load_keys(const wki_key_source *source, size_t first, size_t count, uint64_t *keys)
{
    load_variants[source->simd](source, first, count, keys);
}

WKI_SIMD_BODY void find_minima(const wki_key_source *source, size_t length, size_t begin,
                               size_t end, uint64_t *restrict minima)
{
    const wki_key_source s = *source;
#define FIND(TYPE)                                                                                 \
    if (WKI_KEY_CLASS(s.type) == (TYPE))                                                           \
        for (size_t p = begin; p < end; p++)                                                       \
            minima[p] = wki_least_key(TYPE, &s.order, s.x, p * length,                             \
                                      wki_min(length, s.count - p * length));
    WKI_EACH_KEY_CLASS(FIND)
}

WKI_SIMD_VARIANTS(find_minima,
                  (const wki_key_source *source, size_t length, size_t begin, size_t end,
                   uint64_t *minima),
                  (source, length, begin, end, minima));

void wki_piece_minima(const wki_key_source *source, size_t piece_length, size_t begin, size_t end,
                      uint64_t *minima)
{
    find_minima_variants[source->simd](source, piece_length, begin, end, minima);
}

WKI_SIMD_BODY void count_below(const uint64_t *keys, size_t count, uint64_t limit, size_t *below)
{
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        found += keys[i] < limit;
    *below = found;
}

WKI_SIMD_VARIANTS(count_below, (const uint64_t *keys, size_t count, uint64_t limit, size_t *below),
                  (keys, count, limit, below));

size_t wki_count_below(wki_simd simd, const uint64_t *keys, size_t count, uint64_t limit)
{
    size_t below = 0;
    count_below_variants[simd](keys, count, limit, &below);
    return below;
}

WKI_SIMD_BODY void flag_through(const uint64_t *keys, size_t count, uint64_t high,
                                uint8_t *restrict flags)
{
    for (size_t i = 0; i < count; i++)
        flags[i] = keys[i] <= high;
}

WKI_SIMD_VARIANTS(flag_through, (const uint64_t *keys, size_t count, uint64_t high, uint8_t *flags),
                  (keys, count, high, flags));

void wki_flag_through(wki_simd simd, const uint64_t *keys, size_t count, uint64_t high,
                      uint8_t *flags)
{
    flag_through_variants[simd](keys, count, high, flags);
}

static size_t keep_portable(const uint64_t *keys, size_t count, uint64_t low, uint64_t span,
                            uint64_t *kept)
{
    size_t found = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        uint64_t key = keys[i];
        kept[found] = key;
        found += key - low <= span;
    }
    return found;
}

#if defined(__x86_64__)
#include <immintrin.h>

/* Compressing to a register and storing all of it is many times faster on AMD's cores than
 * compressing to memory. */
WKI_FOR_AVX512 static size_t keep_avx512(const uint64_t *keys, size_t count, uint64_t low,
                                         uint64_t span, uint64_t *kept)
{
    __m512i lows = _mm512_set1_epi64((long long)low);
    __m512i spans = _mm512_set1_epi64((long long)span);
    size_t found = 0;
    size_t i = 0;
    for (; i + 8 <= count; i += 8) {
        __m512i eight = _mm512_loadu_si512(keys + i);
        __mmask8 within = _mm512_cmple_epu64_mask(_mm512_sub_epi64(eight, lows), spans);
        _mm512_storeu_si512(kept + found, _mm512_mask_compress_epi64(eight, within, eight));
        found += (size_t)__builtin_popcount(within);
    }
    return found + keep_portable(keys + i, count - i, low, span, kept + found);
}
#else
#define keep_avx512 keep_portable
#endif

size_t wki_keep_between(wki_simd simd, const uint64_t *keys, size_t count, uint64_t low,
                        uint64_t high, uint64_t *kept)
{
    return (simd == WKI_AVX512 ? keep_avx512 : keep_portable)(keys, count, low, high - low, kept);
}
