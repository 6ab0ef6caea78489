/* What lets one header serve C on the host, and CUDA and OpenCL C on a GPU. The last defines
 * WKI_OPENCL_C, to which a header must not show what only the host uses. */
#ifndef WKI_PORTABLE_H
#define WKI_PORTABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __CUDACC__
#define WKI_SHARED static inline __host__ __device__
#else
#define WKI_SHARED static inline
#endif

/* OpenCL C must be told that a pointer is to the device's memory. */
#ifndef WKI_GLOBAL
#define WKI_GLOBAL
#endif

/* A double in a job that a device without doubles may be given too. */
#ifndef WKI_STORED_DOUBLE
#define WKI_STORED_DOUBLE double
#endif

/* WKI_CONSTANT is WKI_SHARED for a function that templates may also call. */
#ifdef __cplusplus
#define WKI_CONSTANT WKI_SHARED constexpr
#define WKI_BEGIN_C extern "C" {
#define WKI_END_C }
#else
#define WKI_CONSTANT WKI_SHARED
#define WKI_BEGIN_C
#define WKI_END_C
#endif

#define WKI_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define WKI_KIB ((size_t)1 << 10)
#define WKI_MIB ((size_t)1 << 20)

WKI_SHARED size_t wki_min(size_t a, size_t b)
{
    return a < b ? a : b;
}

WKI_SHARED size_t wki_max(size_t a, size_t b)
{
    return a > b ? a : b;
}

WKI_SHARED size_t wki_divide_up(size_t count, size_t step)
{
    return count / step + (count % step != 0);
}

WKI_SHARED size_t wki_round_up(size_t count, size_t step)
{
    return wki_divide_up(count, step) * step;
}

/* Steele, Lea and Flood's SplitMix64: the index-th number of a stream, in any order. */
WKI_SHARED uint64_t wki_random(uint64_t index)
{
    uint64_t z = (index + 1) * 0x9E3779B97F4A7C15UL;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9UL;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBUL;
    return z ^ (z >> 31);
}

#endif
