/* Items whose keys have only a few different values, such as flags and categories. */
#ifndef WKI_SORT_CPU_FEW_VALUES_H
#define WKI_SORT_CPU_FEW_VALUES_H

#include "sort/cpu/team.h"

/* False, with nothing written, if there are more; most such inputs show that in their first keys.
 * Every bit of the keys is kept. */
bool wki_sort_if_few_values(const wki_team *team, int threads, const wki_items *items, size_t count,
                            wki_spare spare);

#endif
