/* Sorting keys of which a large share has few distinct values, however far apart those lie. */
#ifndef WKI_SORT_CPU_REPEATS_H
#define WKI_SORT_CPU_REPEATS_H

#include "sort/cpu/team.h"

typedef struct {
    const wki_team *team;
    const char *given;
    char *keys; /* where they are sorted; may be given */
    size_t count;
    wki_order order;
    int stripes;
    size_t bucket_count; /* which sizes the workers' memory */

    size_t repeat_count, other_count;
} wki_repeats;

/* Picks the radix keys that recur in the sample, which it sorts, and gives the share of the keys
 * that they would cover, in percent. */
size_t wki_find_repeats(wki_repeats *r, uint64_t *sample, size_t sample_count);

/* Counts the keys that were picked, and moves the other_count others to the front. */
void wki_take_out_repeats(wki_repeats *r);

/* Once the others are sorted, writes the counted keys in among them. */
void wki_put_back_repeats(wki_repeats *r);

#endif
