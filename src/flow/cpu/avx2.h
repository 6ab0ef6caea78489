/* What template.h needs, for AVX2; every processor with that also has F16C. Only floats are ever
 * stored as halves. */
#include <immintrin.h>

#define TARGET __attribute__((target("avx2,fma,f16c,bmi2")))
typedef real lanes __attribute__((vector_size(32)));

#if BITS == 32
#define fused(a, b, c) ((lanes)_mm256_fmadd_ps(a, b, c))
#define root(v) ((lanes)_mm256_sqrt_ps(v))
#else
#define fused(a, b, c) ((lanes)_mm256_fmadd_pd(a, b, c))
#define root(v) ((lanes)_mm256_sqrt_pd(v))
#endif
#define widen(halves) ((lanes)_mm256_cvtph_ps(_mm_loadu_si128((const void *)(halves))))
#define narrow(halves, v) _mm_storeu_si128((void *)(halves), _mm256_cvtps_ph((__m256)(v), 0))
