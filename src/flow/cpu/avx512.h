/* What template.h needs, for AVX-512. Only floats are ever stored as halves. */
#include <immintrin.h>

#define TARGET __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,bmi2")))
typedef real lanes __attribute__((vector_size(64)));

#if BITS == 32
#define fused(a, b, c) ((lanes)_mm512_fmadd_ps(a, b, c))
#define root(v) ((lanes)_mm512_sqrt_ps(v))
#else
#define fused(a, b, c) ((lanes)_mm512_fmadd_pd(a, b, c))
#define root(v) ((lanes)_mm512_sqrt_pd(v))
#endif
#define widen(halves) ((lanes)_mm512_cvtph_ps(_mm256_loadu_si256((const void *)(halves))))
#define narrow(halves, v) _mm256_storeu_si256((void *)(halves), _mm512_cvtps_ph((__m512)(v), 0))
