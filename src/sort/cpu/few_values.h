/* Items whose keys have only a few different values, such as flags and categories. */
#ifndef WKI_SORT_CPU_FEW_VALUES_H
#define WKI_SORT_CPU_FEW_VALUES_H

#include "sort/cpu/team.h"

/* False if there are more, which most such inputs show in their first keys. Items in place may then
 * have moved, but equal keys are in the order that they were. Every bit of the keys is kept. */
bool wki_sort_if_few_values(const wki_team *team, int threads, const wki_items *items, size_t count,
                            wki_spare spare);

#endif
