#include "sort/cpu/bucket_map.h"

#include <string.h>

/* An even spread fills between half and all of the buckets, and the sample adds its noise. */
enum { MOST_EVEN_SAMPLES = 5 * WKI_SAMPLES_PER_BUCKET };

/* As classify finds it, but for rounding. A 32-bit word's logarithm has 5 whole bits, and a 64-bit
 * word's 6. */
static size_t cell_of(const wki_bucket_map *map, size_t word_bytes, uint64_t radix_key)
{
    uint64_t distance = radix_key - map->range.low;
    if (!map->logarithmic)
        return distance << map->lead >> (64 - WKI_CELL_BITS);
    distance >>= wki_shift_to_fit(map->range.high - map->range.low, word_bytes == 4 ? 30 : 52);
    int exponent = 63 - __builtin_clzll(++distance);
    int fraction_bits = WKI_CELL_BITS - (word_bytes == 4 ? 5 : 6);
    return (((size_t)exponent - 1) << fraction_bits) + (distance << fraction_bits >> exponent);
}

/* Counts the samples in each cell, and gives the sum of the squares. */
static uint64_t fill_cells(const wki_bucket_map *map, size_t word_bytes, const uint64_t *sample,
                           size_t sample_count, uint16_t *in_cell)
{
    uint64_t crowding = 0;
    memset(in_cell, 0, (WKI_CELLS + 1) * sizeof *in_cell);
    for (size_t i = 0; i < sample_count; i++)
        crowding += 2 * (uint64_t)in_cell[cell_of(map, word_bytes, sample[i])]++ + 1;
    return crowding;
}

static bool spread_evenly(const uint16_t *in_cell, int bucket_bits)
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

/* 19 candidates miss a fifth of the sample once in 70 times. */
static void find_common_key(wki_bucket_map *map, size_t word_bytes, const uint64_t *sample,
                            size_t sample_count)
{
    enum { CANDIDATES = 19, VOTERS = 128 };
    size_t most = VOTERS / 5;
    for (size_t c = 0; c < CANDIDATES; c++) {
        uint64_t candidate = sample[c * sample_count / CANDIDATES];
        size_t votes = 0;
        for (size_t v = 0; v < VOTERS; v++)
            votes += sample[v * sample_count / VOTERS] == candidate;
        if (votes <= most)
            continue;
        const uint16_t *cell = map->ranks + cell_of(map, word_bytes, candidate);
        size_t middle = ((size_t)cell[0] + cell[1]) >> (WKI_RANK_BITS + 1);
        map->common_bucket = (uint32_t)wki_min(wki_max(middle, 1), (1U << map->bucket_bits) - 2);
        map->common = candidate;
        most = votes;
    }
}

wki_bucket_map wki_map_buckets(size_t word_bytes, const uint64_t *sample, size_t sample_count,
                               wki_range range, int bucket_bits, uint16_t *ranks)
{
    wki_bucket_map map = {
        range, __builtin_clzll(range.high - range.low), bucket_bits, NULL, false, 0, 0};
    uint64_t crowding = fill_cells(&map, word_bytes, sample, sample_count, ranks);
    if (spread_evenly(ranks, bucket_bits))
        return map;
    map.logarithmic = true;
    if (2 * fill_cells(&map, word_bytes, sample, sample_count, ranks) > crowding) {
        map.logarithmic = false;
        fill_cells(&map, word_bytes, sample, sample_count, ranks);
    }

    /* In 32.32 fixed point, rounded down, so that the last rank stays within the last bucket. */
    uint64_t eighth = (((uint64_t)1 << (bucket_bits + WKI_RANK_BITS)) - 1) << 29;
    /* A logarithm may be rounded up into the next cell. */
    size_t cells = cell_of(&map, word_bytes, range.high) + 1 + map.logarithmic;
    uint64_t per_cell = eighth / cells;
    uint64_t per_sample = 7 * eighth / wki_max(sample_count, 1);
    uint64_t rank = 0;
    for (size_t cell = 0; cell <= cells; cell++) {
        uint32_t samples = ranks[cell];
        ranks[cell] = (uint16_t)(rank >> 32);
        rank += per_cell + samples * per_sample;
    }
    map.ranks = ranks;
    find_common_key(&map, word_bytes, sample, sample_count);
    return map;
}

wki_range wki_bucket_bounds(const wki_bucket_map *map, size_t word_bytes, size_t bucket)
{
    int shift = 64 - map->lead - map->bucket_bits;
    /* The buckets at the two ends also take whatever lies outside the range. */
    if (map->ranks || shift < 0 || bucket == 0 ||
        bucket >= (map->range.high - map->range.low) >> shift)
        return (wki_range){0, UINT64_MAX >> (64 - 8 * word_bytes)};
    uint64_t low = map->range.low + ((uint64_t)bucket << shift);
    return (wki_range){low, low + (((uint64_t)1 << shift) - 1)};
}
