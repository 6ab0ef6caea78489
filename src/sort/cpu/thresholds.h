/* The sizes at which the CPU sort changes its method. Tests lower them, to reach with thousands of
 * keys what otherwise takes billions. */
#ifndef WKI_SORT_CPU_THRESHOLDS_H
#define WKI_SORT_CPU_THRESHOLDS_H

#include "sort/sort.h"

/* Whether a scattered store is announced by a prefetch. Intel's cores otherwise fetch the lines of
 * such stores one at a time, and take half as long again; AMD's only lose by it. */
typedef enum { WKI_HINT_AS_SUITS, WKI_HINT_ALWAYS, WKI_HINT_NEVER } wki_store_hints;

typedef struct {
    size_t thread_keys;  /* each thread gets at least this many keys */
    size_t direct_keys;  /* up to this many are sorted in the cache, without buckets */
    size_t bucket_keys;  /* a larger bucket is distributed again; at least direct_keys */
    size_t cached_bytes; /* a longer stripe is written past the caches */
    int position_bits;   /* a stable sort gives positions at least this many bits */
    wki_store_hints hints;
    int least_bucket_bits; /* a team has room for so many buckets, however few its keys */
} wki_cpu_limits;

extern const wki_cpu_limits wki_usual_cpu_limits;

/* One sort of all the shape's keys. Its scratch is NULL if it needs none. It names its method. */
size_t wki_cpu_sort_scratch_bytes_under(const wk_context *ctx, const wki_sort_shape *shape,
                                        const wki_cpu_limits *limits);
const char *wki_cpu_sort_under(const wk_context *ctx, const wki_sort_shape *shape,
                               const wki_sort_arrays *arrays, const wki_cpu_limits *limits,
                               void *scratch);

/* For whole 4- or 8-byte keys, sorted in place or only into 8-byte positions; NULL, and no change,
 * unless they are in order, or alone and in reverse. */
const char *wki_cpu_sort_if_monotone(const wk_context *ctx, const wki_sort_shape *shape,
                                     const wki_sort_arrays *arrays);

#endif
