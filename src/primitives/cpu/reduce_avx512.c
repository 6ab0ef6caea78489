/* Plain float sums and dot products in full-width AVX-512, along the tree of reduce.h. The twin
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

INLINE __m512d load(wk_type type, const char *row, int part)
{
    return type == WK_F32 ? _mm512_cvtps_pd(_mm256_loadu_ps((const float *)row + 8 * part))
                          : _mm512_loadu_pd((const double *)row + 8 * part);
}

/* The sums of the neighbouring pairs of a, and then of b. */
INLINE __m512d add_pairs(__m512d a, __m512d b)
{
    return _mm512_add_pd(
        _mm512_permutex2var_pd(a, _mm512_setr_epi64(0, 2, 4, 6, 8, 10, 12, 14), b),
        _mm512_permutex2var_pd(a, _mm512_setr_epi64(1, 3, 5, 7, 9, 11, 13, 15), b));
}

/* A leaf's columns, added in pairs until eight sums are left. */
INLINE __m512d leaf_eighths(wk_type type, bool has_y, bool prefetches, const char *x, const char *y)
{
    const int parts = type == WK_F32 ? 4 : 2;
    __m512d sums[4] = {0};
    for (size_t at = 0; at < WKI_LEAF_BYTES; at += WKI_ROW_BYTES) {
        if (prefetches)
            prefetch_row(x + at);
        if (prefetches && has_y)
            prefetch_row(y + at);
#pragma GCC unroll 4
        for (int part = 0; part < parts; part++) {
            __m512d a = load(type, x + at, part);
            /* The product of two floats is exact as a double, so fusing it rounds no differently.
             */
            if (has_y && type == WK_F32)
                sums[part] = _mm512_fmadd_pd(a, load(type, y + at, part), sums[part]);
            else
                sums[part] = _mm512_add_pd(sums[part],
                                           has_y ? _mm512_mul_pd(a, load(type, y + at, part)) : a);
        }
    }
    __m512d half = add_pairs(sums[0], sums[1]);
    return type == WK_F32 ? add_pairs(half, add_pairs(sums[2], sums[3])) : half;
}

INLINE double sum_leaves(wk_type type, bool has_y, bool prefetches, const char *x, const char *y)
{
    __m512d sums[WKI_WIDE_LEAVES];
    for (size_t leaf = 0; leaf < WKI_WIDE_LEAVES; leaf++)
        sums[leaf] = leaf_eighths(type, has_y, prefetches, x + leaf * WKI_LEAF_BYTES,
                                  has_y ? y + leaf * WKI_LEAF_BYTES : NULL);
    for (size_t left = WKI_WIDE_LEAVES; left > 1; left /= 2)
        for (size_t i = 0; i < left / 2; i++)
            sums[i] = add_pairs(sums[2 * i], sums[2 * i + 1]);
    for (int left = 8; left > 1; left /= 2)
        sums[0] = add_pairs(sums[0], sums[0]);
    return _mm512_cvtsd_f64(sums[0]);
}

WKI_FOR_AVX512 double wki_sum_wide_leaves(wk_type type, bool prefetches, const void *x,
                                          const void *y)
{
    if (type == WK_F32)
        return y ? sum_leaves(WK_F32, true, prefetches, x, y)
                 : sum_leaves(WK_F32, false, prefetches, x, y);
    return y ? sum_leaves(WK_F64, true, prefetches, x, y)
             : sum_leaves(WK_F64, false, prefetches, x, y);
}
