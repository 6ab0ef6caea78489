/* One plain C loop, compiled once for each SIMD level and left to the compiler's vectoriser. */
#ifndef WKI_SIMD_H
#define WKI_SIMD_H

#include "core/context.h"

/* A body, and everything it calls, must be inlined to take on a variant's instruction set. */
#define WKI_SIMD_BODY static inline __attribute__((always_inline))

#if defined(__x86_64__)
#define WKI_FOR_AVX2 __attribute__((target("avx2,bmi2,popcnt")))
#define WKI_FOR_AVX512 __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,bmi2,popcnt")))
#else
#define WKI_FOR_AVX2
#define WKI_FOR_AVX512
#endif

/* Defines body_variants, a table by wki_simd of void functions that call body.
 * NOLINTBEGIN(bugprone-macro-parentheses): both lists bring their own. */
#define WKI_SIMD_VARIANTS(body, parameters, arguments)                                             \
    static void body##_portable parameters                                                         \
    {                                                                                              \
        body arguments;                                                                            \
    }                                                                                              \
    WKI_FOR_AVX2 static void body##_avx2 parameters                                                \
    {                                                                                              \
        body arguments;                                                                            \
    }                                                                                              \
    WKI_FOR_AVX512 static void body##_avx512 parameters                                            \
    {                                                                                              \
        body arguments;                                                                            \
    }                                                                                              \
    static void(*const body##_variants[]) parameters = {body##_portable, body##_avx2, body##_avx512}
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
