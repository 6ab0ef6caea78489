/* Plain float sums and dot products in full-width AVX-512, along the tree of reduce.h. The variant
 * that the compiler makes of reduce.c works at half that width, and is left behind by a tuned BLAS.
 */
#include "primitives/cpu/reduce_avx512.h"

#include "core/simd.h"

#include <immintrin.h>

#define INLINE WKI_FOR_AVX512 WKI_SIMD_BODY

/* One core of a Xeon keeps too few lines in flight unless they are asked for well ahead. */
enum { PREFETCH_BYTES = 4096 };

INLINE void prefetch_row(const char *row)
{
    uintptr_t ahead = (uintptr_t)row + PREFETCH_BYTES;
    __builtin_prefetch((const void *)ahead, 0, 2);
    __builtin_prefetch((const void *)(ahead + 64), 0, 2);
}

/* Eight of a row's columns. Those whose bits are not in present count as 0, and are not read. */
INLINE __m512d load(wk_type type, const char *row, int part, uint64_t present)
{
    const char *at = row + 8 * (size_t)part * wki_type_bytes(type);
    __mmask8 mask = (__mmask8)(present >> 8 * part);
    if (type == WK_F64)
        return _mm512_maskz_loadu_pd(mask, at);
    if (type == WK_F32)
        return _mm512_cvtps_pd(mask == 0xFF && __builtin_constant_p(mask)
                                   ? _mm256_loadu_ps((const float *)at)
                                   : _mm256_maskz_loadu_ps(mask, at));
    __m128i halves = _mm_maskz_loadu_epi16(mask, at);
    return _mm512_cvtps_pd(
        type == WK_F16 ? _mm256_maskz_cvtph_ps(0xFF, halves)
                       : _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_cvtepu16_epi32(halves), 16)));
}

/* The sums of the neighbouring pairs of a, and then of b. */
INLINE __m512d add_pairs(__m512d a, __m512d b)
{
    return _mm512_add_pd(
        _mm512_permutex2var_pd(a, _mm512_setr_epi64(0, 2, 4, 6, 8, 10, 12, 14), b),
        _mm512_permutex2var_pd(a, _mm512_setr_epi64(1, 3, 5, 7, 9, 11, 13, 15), b));
}

enum { MOST_PARTS = 8 };

/* The product of two floats is exact as a double, so fusing it rounds no differently. */
INLINE void add_row(wk_type type, bool has_y, const char *x, const char *y, uint64_t present,
                    __m512d sums[MOST_PARTS])
{
    const int parts = 16 / (int)wki_type_bytes(type);
#pragma GCC unroll 8
    for (int part = 0; part < parts; part++) {
        __m512d a = load(type, x, part, present);
        __m512d b = has_y ? load(type, y, part, present) : a;
        sums[part] = has_y && type != WK_F64
                         ? _mm512_fmadd_pd(a, b, sums[part])
                         : _mm512_add_pd(sums[part], has_y ? _mm512_mul_pd(a, b) : a);
    }
}

/* A leaf's columns, added in pairs until eight sums are left. */
INLINE __m512d leaf_eighths(wk_type type, bool has_y, bool prefetches, const char *x, const char *y,
                            size_t bytes)
{
    __m512d sums[MOST_PARTS] = {0};
    size_t at = 0;
    for (; at + WKI_ROW_BYTES <= bytes; at += WKI_ROW_BYTES) {
        if (prefetches)
            prefetch_row(x + at);
        if (prefetches && has_y)
            prefetch_row(y + at);
        add_row(type, has_y, x + at, y + at, UINT64_MAX, sums);
    }
    if (at < bytes)
        add_row(type, has_y, x + at, y + at,
                ((uint64_t)1 << (bytes - at) / wki_type_bytes(type)) - 1, sums);
    __m512d of_two = add_pairs(sums[0], sums[1]);
    if (type == WK_F64)
        return of_two;
    __m512d of_four = add_pairs(of_two, add_pairs(sums[2], sums[3]));
    if (type == WK_F32)
        return of_four;
    return add_pairs(of_four, add_pairs(add_pairs(sums[4], sums[5]), add_pairs(sums[6], sums[7])));
}

INLINE double sum_leaves(wk_type type, bool has_y, bool prefetches, const char *x, const char *y,
                         size_t bytes)
{
    __m512d sums[WKI_WIDE_LEAVES + 1];
    size_t leaves = 0;
    for (size_t at = 0; at < bytes; at += WKI_LEAF_BYTES)
        sums[leaves++] = leaf_eighths(type, has_y, prefetches, x + at, y + at,
                                      wki_min(bytes - at, WKI_LEAF_BYTES));
    for (; leaves > 1; leaves = (leaves + 1) / 2) {
        sums[leaves] = _mm512_setzero_pd();
        for (size_t i = 0; 2 * i < leaves; i++)
            sums[i] = add_pairs(sums[2 * i], sums[2 * i + 1]);
    }
    __m512d total = leaves ? sums[0] : _mm512_setzero_pd();
    for (int left = 8; left > 1; left /= 2)
        total = add_pairs(total, total);
    return _mm512_cvtsd_f64(total);
}

WKI_FOR_AVX512 double wki_sum_wide_leaves(wk_type type, bool prefetches, const void *x,
                                          const void *y, size_t bytes)
{
#define TRY(TYPE)                                                                                  \
    if (type == (TYPE))                                                                            \
        return y == x ? sum_leaves(TYPE, true, prefetches, x, x, bytes)                            \
               : y    ? sum_leaves(TYPE, true, prefetches, x, y, bytes)                            \
                      : sum_leaves(TYPE, false, prefetches, x, x, bytes);
    WKI_EACH_FLOAT_TYPE(TRY)
    return 0;
}
