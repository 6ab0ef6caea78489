/* Items that are in order, in reverse, or in order but for a few or for their end. */
#ifndef WKI_SORT_CPU_PRESORTED_H
#define WKI_SORT_CPU_PRESORTED_H

#include "sort/cpu/team.h"

/* Names its method; or gives NULL, with nothing written. It sets fewer items aside the less spare
 * memory it has, and without any uses only the team's kernels. */
const char *wki_sort_if_presorted(const wki_team *team, int threads, const wki_items *items,
                                  size_t count, wki_spare spare);

bool wki_is_in_order(const wki_team *team, int threads, const wki_items *items, size_t count);

#endif
