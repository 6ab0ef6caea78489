/* A short row is sorted by counting, for each target, those below it, which takes no branch that
 * the data decides. A long one gets a radix sort, unless it is in order already. */
#include "graph/cpu/row_sort.h"

#define INLINE static inline __attribute__((always_inline))

enum {
    SHORT_ROW = 64,
    LANES = 4,
    VECTORS = WKI_ROW_SLACK / LANES,
    DIGIT_BITS = 8,
    DIGITS = 1 << DIGIT_BITS
};

/* Targets are below 2^31, so the signed comparison that every processor has will do. */
typedef int32_t lanes __attribute__((vector_size(LANES * sizeof(int32_t))));

/* out may be row. */
INLINE size_t merge_duplicates(wki_entries row, size_t count, size_t width, wki_entries out)
{
    size_t kept = 0;
    uint32_t last = WK_NO_VERTEX;
    uint64_t least = 0;
    for (size_t at = 0; at < count; at++) {
        uint32_t target = row.targets[at];
        uint64_t key = wki_load_weight_key(row.weight_keys, width, at);
        least = target == last ? wki_min(least, key) : key;
        kept += target != last;
        out.targets[kept - 1] = last = target;
        wki_store_weight_key(out.weight_keys, width, kept - 1, least);
    }
    return kept;
}

INLINE size_t sort_by_rank(wki_entries row, size_t count, size_t width, wki_entries out)
{
    int32_t ranks[SHORT_ROW];
    for (size_t first = 0; first < count; first += WKI_ROW_SLACK) {
        lanes mine[VECTORS];
        memcpy(mine, row.targets + first, sizeof mine);
        lanes below[VECTORS] = {{0}};
        for (size_t other = 0; other < count; other++)
            for (size_t i = 0; i < VECTORS; i++)
                below[i] -= mine[i] > (int32_t)row.targets[other];
        memcpy(ranks + first, below, sizeof below);
    }
    /* Equal targets share a rank, and take the places from there on. */
    uint8_t taken[SHORT_ROW] = {0};
    size_t repeats = 0;
    for (size_t at = 0; at < count; at++) {
        size_t earlier = taken[ranks[at]]++;
        size_t place = (size_t)ranks[at] + earlier;
        repeats |= earlier;
        out.targets[place] = row.targets[at];
        wki_store_weight_key(out.weight_keys, width, place,
                             wki_load_weight_key(row.weight_keys, width, at));
    }
    return repeats ? merge_duplicates(out, count, width, out) : count;
}

INLINE void sort_by_digit(wki_entries row, size_t count, size_t width, unsigned shift,
                          wki_entries out)
{
    size_t places[DIGITS] = {0};
    for (size_t at = 0; at < count; at++)
        places[row.targets[at] >> shift & (DIGITS - 1)]++;
    for (size_t digit = 0, before = 0; digit < DIGITS; digit++) {
        size_t own = places[digit];
        places[digit] = before;
        before += own;
    }
    for (size_t at = 0; at < count; at++) {
        size_t place = places[row.targets[at] >> shift & (DIGITS - 1)]++;
        out.targets[place] = row.targets[at];
        wki_store_weight_key(out.weight_keys, width, place,
                             wki_load_weight_key(row.weight_keys, width, at));
    }
}

INLINE size_t sort_row(wki_entries row, size_t count, size_t width, unsigned target_bits,
                       wki_entries out)
{
    if (count <= SHORT_ROW)
        return sort_by_rank(row, count, width, out);
    bool in_order = true;
    for (size_t at = 1; at < count; at++)
        in_order &= row.targets[at - 1] <= row.targets[at];
    if (in_order)
        return merge_duplicates(row, count, width, out);

    wki_entries spare = out;
    for (unsigned shift = 0; shift < target_bits; shift += DIGIT_BITS) {
        sort_by_digit(row, count, width, shift, spare);
        wki_entries sorted = spare;
        spare = row;
        row = sorted;
    }
    return merge_duplicates(row, count, width, out);
}

size_t wki_sort_row(wki_entries row, size_t count, size_t width, unsigned target_bits,
                    wki_entries out)
{
    if (width == 0)
        return sort_row(row, count, 0, target_bits, out);
    return width == 1 ? sort_row(row, count, 1, target_bits, out)
                      : sort_row(row, count, width, target_bits, out);
}
