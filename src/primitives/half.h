/* binary16 and bfloat16 in portable C, rounding to nearest even as the processors' own conversions
 * do. Nothing branches, so loops over them vectorise. */
#ifndef WKI_PRIMITIVES_HALF_H
#define WKI_PRIMITIVES_HALF_H

#include "core/portable.h"

#include <math.h>
#include <string.h>

/* Inlined always, so that constant arguments fold away. */
#ifdef __CUDACC__
#define WKI_FOLDED static __forceinline__ __host__ __device__
#else
#define WKI_FOLDED static inline __attribute__((always_inline))
#endif

WKI_FOLDED float wki_float_of_bits(uint32_t bits)
{
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

WKI_FOLDED uint32_t wki_bits_of_float(float value)
{
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

#ifdef __CUDA_ARCH__
WKI_FOLDED float wki_half_to_float(uint16_t bits)
{
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
}
#else
WKI_FOLDED float wki_half_to_float(uint16_t bits)
{
    int32_t size = bits & 0x7FFF;
    uint32_t normal = ((uint32_t)size << 13) + (size >= 0x7C00 ? 224U << 23 : 112U << 23);
    uint32_t subnormal = wki_bits_of_float((float)size * 0x1p-24F);
    return wki_float_of_bits((size < 0x400 ? subnormal : normal) | (uint32_t)(bits & 0x8000) << 16);
}
#endif

/* Adding 0.5 leaves a small value's multiples of 2^-24, rounded, in the low bits. */
WKI_FOLDED uint16_t wki_float_to_half(float value)
{
    uint32_t bits = wki_bits_of_float(value);
    uint32_t size = bits & 0x7FFFFFFF;
    uint32_t subnormal = wki_bits_of_float(wki_float_of_bits(size) + 0.5F) - (126U << 23);
    uint32_t normal = (size - (112U << 23) + 0xFFF + (size >> 13 & 1)) >> 13;
    uint32_t beyond = size > 255U << 23 ? 0x7E00 : 0x7C00;
    uint32_t finite = size < 113U << 23 ? subnormal : normal;
    return (uint16_t)((bits >> 16 & 0x8000) | (size >= 143U << 23 ? beyond : finite));
}

WKI_FOLDED float wki_bfloat_to_float(uint16_t bfloat)
{
    return wki_float_of_bits((uint32_t)bfloat << 16);
}

WKI_FOLDED uint16_t wki_float_to_bfloat(float value)
{
    uint32_t bits = wki_bits_of_float(value);
    uint32_t rounded = bits + 0x7FFF + (bits >> 16 & 1);
    return (uint16_t)((bits & 0x7FFFFFFF) > 255U << 23 ? bits >> 16 | 0x40 : rounded >> 16);
}

#endif
