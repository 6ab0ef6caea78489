/* A rising map from radix keys to buckets of about equal size, drawn from a sample.
 *
 * A radix key is clamped to the range, and its distance from the low end is scaled to a 32-bit
 * place. Where the sample is spread evenly, the top bits of the place are the bucket. Otherwise
 * they pick a cell, and the bucket is interpolated between the ranks at which that cell and the
 * next begin. Where the sample crowds the low end, as counts and sizes do, the place is a logarithm
 * instead. An eighth of the ranks is dealt evenly whatever the sample says, so that no bucket spans
 * much of the range and the depth of recursion is bounded on any input. */
#ifndef WKI_SORT_CPU_BUCKET_MAP_H
#define WKI_SORT_CPU_BUCKET_MAP_H

#include "sort/cpu/range.h"

enum {
    WKI_MIN_BUCKET_BITS = 6,
    WKI_MAX_BUCKET_BITS = 11,
    WKI_MAX_BUCKETS = 1 << WKI_MAX_BUCKET_BITS,
    WKI_SAMPLES_PER_BUCKET = 12,
    WKI_CELL_BITS = 12, /* a cell for each sign and exponent of a double */
    WKI_CELLS = 1 << WKI_CELL_BITS,
    WKI_RANK_BITS = 5, /* ranks count 32nds of a bucket */
    WKI_STEP_BITS = 12 /* of the place within its cell */
};
_Static_assert(WKI_MAX_BUCKET_BITS + WKI_RANK_BITS <= 16, "a rank would wrap");

typedef struct {
    wki_range range;
    int lead; /* leading zeros of high - low, as a 64-bit number */
    int bucket_bits;
    const uint16_t *ranks; /* NULL for an even spread */
    bool logarithmic;

    /* A radix key that a fifth or more share has a bucket of its own, which is never the first. */
    uint32_t common_bucket;
    uint64_t common;
} wki_bucket_map;

/* range holds the sample and more than one radix key. ranks has room for WKI_CELLS + 1. The map is
 * for kernels whose words have so many bytes. */
wki_bucket_map wki_map_buckets(size_t word_bytes, const uint64_t *sample, size_t sample_count,
                               wki_range range, int bucket_bits, uint16_t *ranks);

static inline uint32_t wki_cell_of_place(uint32_t place)
{
    return place >> (32 - WKI_CELL_BITS);
}

/* From the ranks at which the place's cell begins and ends. */
static inline uint32_t wki_bucket_by_rank(uint32_t begin, uint32_t end, uint32_t place)
{
    uint32_t step = place << WKI_CELL_BITS >> (32 - WKI_STEP_BITS);
    return ((begin << WKI_STEP_BITS) + (end - begin) * step) >> (WKI_RANK_BITS + WKI_STEP_BITS);
}

/* Bounds on a bucket's radix keys, loose where the map does not readily give them. */
wki_range wki_bucket_bounds(const wki_bucket_map *map, size_t word_bytes, size_t bucket);

#endif
