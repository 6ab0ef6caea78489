/* Sorting items by a team. */
#ifndef WKI_SORT_CPU_RADIX_H
#define WKI_SORT_CPU_RADIX_H

#include "sort/cpu/team.h"

/* count is at least 1, and at most team->stripe_keys for each worker. Keys alone that are narrower
 * than a word must fit the cache. Returns the method's name. */
const char *wki_sort_items(const wki_team *team, const wki_items *items, size_t count);

/* The same from within a sort, whose list of repeated keys it leaves alone. */
void wki_sort_part(const wki_team *team, const wki_items *items, size_t count);

/* One short cut of those, which keeps every bit of the keys. NULL if it does
 * not apply. */
const char *wki_sort_if_plainly_few_values(const wki_team *team, int threads,
                                           const wki_items *items, size_t count);

#endif
