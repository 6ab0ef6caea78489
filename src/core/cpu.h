/* What the processor is and can do. */
#ifndef WKI_CPU_H
#define WKI_CPU_H

#include "core/context.h"

WKI_BEGIN_C

/* The widest level that the processor runs, lowered by WARPKIT_SIMD (portable, avx2) if that is
 * set. WKI_AVX2 includes BMI2, FMA and POPCNT; WKI_AVX512 is the F, BW, DQ and VL sets. */
wki_simd wki_cpu_simd(void);
const char *wki_simd_name(wki_simd simd);

void wki_cpu_name(char *name, size_t name_bytes);

WKI_END_C

#endif
