/* A rising map from codes to buckets of about equal size, drawn from a sample.
 *
 * A code is clamped to the range, and its distance from the low end is scaled to a 32-bit place.
 * Where the sample is spread evenly, the top bits of the place are the bucket. Otherwise they pick
 * a cell, and the bucket is interpolated between the ranks at which that cell and the next begin.
 * An eighth of the ranks is dealt evenly whatever the sample says, so that no bucket spans much of
 * the range and the depth of recursion is bounded on any input. */
#ifndef WKI_SORT_CPU_BUCKET_MAP_H
#define WKI_SORT_CPU_BUCKET_MAP_H

#include "sort/cpu/codes.h"

enum {
    WKI_MIN_BUCKET_BITS = 6,
    WKI_MAX_BUCKET_BITS = 11,
    WKI_MAX_BUCKETS = 1 << WKI_MAX_BUCKET_BITS,
    WKI_SAMPLES_PER_BUCKET = 12,
    WKI_CELL_BITS = 12, /* a cell for each sign and exponent of a double */
    WKI_CELLS = 1 << WKI_CELL_BITS,
    WKI_RANK_BITS = 8, /* ranks count 256ths of a bucket */
    WKI_STEP_BITS = 12 /* of the place within its cell */
};
_Static_assert(WKI_MAX_BUCKET_BITS + WKI_RANK_BITS + WKI_STEP_BITS <= 32, "a rank would wrap");

typedef struct {
    wki_range range;
    int lead; /* leading zeros of high - low, as a 64-bit number */
    int bucket_bits;
    const uint32_t *ranks; /* NULL for an even spread */
} wki_bucket_map;

/* range holds the sample and more than one code. ranks has room for WKI_CELLS + 1. */
wki_bucket_map wki_map_buckets(const uint64_t *sample, size_t sample_count, wki_range range,
                               int bucket_bits, uint32_t *ranks);

static inline uint32_t wki_bucket_by_rank(const uint32_t *ranks, uint32_t place)
{
    uint32_t cell = place >> (32 - WKI_CELL_BITS);
    uint32_t step = place << WKI_CELL_BITS >> (32 - WKI_STEP_BITS);
    uint32_t rank = (ranks[cell] << WKI_STEP_BITS) + (ranks[cell + 1] - ranks[cell]) * step;
    return rank >> (WKI_RANK_BITS + WKI_STEP_BITS);
}

/* Bounds on a bucket's codes; false where the map does not readily give them. */
bool wki_bucket_bounds(const wki_bucket_map *map, size_t bucket, wki_range *bounds);

#endif
