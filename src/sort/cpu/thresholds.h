/* The sizes at which the CPU sort changes its method. Tests lower them, to reach with thousands of
 * keys what otherwise takes billions. */
#ifndef WKI_SORT_CPU_THRESHOLDS_H
#define WKI_SORT_CPU_THRESHOLDS_H

#include "sort/sort.h"

/* Whether a scattered store is announced by a prefetch. Intel's cores otherwise fetch the lines of
 * such stores one at a time, and take half as long again; AMD's only lose by it. */
typedef enum { WKI_HINT_AS_SUITS, WKI_HINT_ALWAYS, WKI_HINT_NEVER } wki_store_hints;

typedef struct wki_cpu_limits {
    size_t thread_keys;      /* each thread gets at least this many keys */
    size_t direct_keys;      /* up to this many are sorted by one thread */
    size_t bucket_keys;      /* a larger bucket is distributed again; at least direct_keys */
    size_t cached_bytes;     /* a longer stripe is written past the caches */
    size_t narrow_positions; /* a stable sort of more keys has 64-bit payloads */
    wki_store_hints hints;
    int least_bucket_bits; /* a team has room for so many buckets, however few its keys */
} wki_cpu_limits;

extern const wki_cpu_limits wki_usual_cpu_limits;

/* wki_cpu_sort_scratch_bytes and wki_cpu_sort, under other limits. */
size_t wki_cpu_sort_scratch_bytes_under(const wk_context *ctx, const wki_sort_shape *shape,
                                        const wki_cpu_limits *limits);
wk_status wki_cpu_sort_under(wk_context *ctx, const wki_sort_shape *shape,
                             const wki_sort_arrays *arrays, const wki_cpu_limits *limits,
                             void *scratch, const char **method);

#endif
