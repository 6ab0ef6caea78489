#include "sort/cpu/bucket_map.h"

#include <string.h>

/* An even spread fills between half and all of the buckets, and the sample adds its noise. */
enum { MOST_EVEN_SAMPLES = 5 * WKI_SAMPLES_PER_BUCKET };

static size_t cell_of(const wki_bucket_map *map, uint64_t code)
{
    return (code - map->range.low) << map->lead >> (64 - WKI_CELL_BITS);
}

static bool spread_evenly(const uint32_t *in_cell, int bucket_bits)
{
    size_t cells_per_bucket = (size_t)WKI_CELLS >> bucket_bits;
    for (size_t first = 0; first < WKI_CELLS; first += cells_per_bucket) {
        uint32_t samples = 0;
        for (size_t cell = first; cell < first + cells_per_bucket; cell++)
            samples += in_cell[cell];
        if (samples > MOST_EVEN_SAMPLES)
            return false;
    }
    return true;
}

wki_bucket_map wki_map_buckets(const uint64_t *sample, size_t sample_count, wki_range range,
                               int bucket_bits, uint32_t *ranks)
{
    wki_bucket_map map = {range, __builtin_clzll(range.high - range.low), bucket_bits, NULL};
    memset(ranks, 0, (WKI_CELLS + 1) * sizeof *ranks);
    for (size_t i = 0; i < sample_count; i++)
        ranks[cell_of(&map, sample[i])]++;
    if (spread_evenly(ranks, bucket_bits))
        return map;

    /* In 32.32 fixed point, rounded down, so that the last rank stays within the last bucket. */
    uint64_t eighth = (((uint64_t)1 << (bucket_bits + WKI_RANK_BITS)) - 1) << 29;
    size_t cells = cell_of(&map, range.high) + 1;
    uint64_t per_cell = eighth / cells;
    uint64_t per_sample = 7 * eighth / wki_max(sample_count, 1);
    uint64_t rank = 0;
    for (size_t cell = 0; cell <= cells; cell++) {
        uint32_t samples = ranks[cell];
        ranks[cell] = (uint32_t)(rank >> 32);
        rank += per_cell + samples * per_sample;
    }
    map.ranks = ranks;
    return map;
}

bool wki_bucket_bounds(const wki_bucket_map *map, size_t bucket, wki_range *bounds)
{
    int shift = 64 - map->lead - map->bucket_bits;
    /* The buckets at the two ends also take whatever lies outside the range. */
    if (map->ranks || shift < 0 || bucket == 0 ||
        bucket >= (map->range.high - map->range.low) >> shift)
        return false;
    bounds->low = map->range.low + ((uint64_t)bucket << shift);
    bounds->high = bounds->low + (((uint64_t)1 << shift) - 1);
    return true;
}
