/* The words of a stable sort: bits of a key's code above the key's position. */
#ifndef WKI_SORT_CPU_PACKING_H
#define WKI_SORT_CPU_PACKING_H

#include "sort/cpu/team.h"

/* Far enough ahead to cover a miss in every cache. */
enum { WKI_LOOK_AHEAD = 32 };

typedef struct {
    const wki_team *team;
    const char *keys;
    size_t key_bytes;
    wki_order order;
    uint64_t key_mask; /* the bits of a code that are compared */
    uint64_t low;      /* no code is less */
    int position_bits;
    uint64_t position_mask;
    int lowest_bit; /* below it, all codes agree */
} wki_packing;

/* Words that hold the bits of their codes from shift upwards, as many as fit. */
typedef struct {
    const wki_packing *p;
    uint64_t *words;
    size_t count;
    int shift;
    int stripes;
} wki_word_span;

static inline uint64_t wki_pack(const wki_packing *p, uint64_t code, int shift, uint64_t position)
{
    return ((code & p->key_mask) - p->low) >> shift << p->position_bits | position;
}

static inline wki_stripe wki_span_stripe(const wki_word_span *span, size_t index)
{
    return wki_stripe_of(span->count, span->stripes, (int)index);
}

/* For sorted words that lack the low bits of their codes: puts them in the order of the whole
 * codes. Afterwards only their positions mean anything. */
void wki_break_ties(const wki_team *team, wki_word_span span);

#endif
