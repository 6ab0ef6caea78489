/* Items that are in order, in reverse, or in order but for a few. */
#ifndef WKI_SORT_CPU_PRESORTED_H
#define WKI_SORT_CPU_PRESORTED_H

#include "sort/cpu/team.h"

/* Names its method; or gives NULL, with nothing written, and on most other inputs after a look at
 * the first few keys. It works in spare_bytes, and sets fewer items aside the fewer those are. */
const char *wki_sort_if_presorted(const wki_team *team, int threads, const wki_items *items,
                                  size_t count, void *spare, size_t spare_bytes);

bool wki_is_in_order(const wki_team *team, int threads, const wki_items *items, size_t count);

#endif
