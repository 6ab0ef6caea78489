/* Ranges of radix keys. */
#ifndef WKI_SORT_CPU_RANGE_H
#define WKI_SORT_CPU_RANGE_H

#include "sort/keys.h"

/* Both ends belong to it. */
typedef struct {
    uint64_t low, high;
} wki_range;

#define WKI_EMPTY_RANGE ((wki_range){UINT64_MAX, 0})

/* The order in which a radix key is its own key. */
#define WKI_PLAIN_ORDER ((wki_order){0, 0, 0, 0, 0})

static inline wki_range wki_range_union(wki_range a, wki_range b)
{
    return (wki_range){a.low < b.low ? a.low : b.low, a.high > b.high ? a.high : b.high};
}

static inline int wki_bit_length(uint64_t value)
{
    return value ? 64 - __builtin_clzll(value) : 0;
}

/* The shift that leaves at most bits bits of any number up to span. */
static inline int wki_shift_to_fit(uint64_t span, int bits)
{
    int length = wki_bit_length(span);
    return length > bits ? length - bits : 0;
}

#endif
