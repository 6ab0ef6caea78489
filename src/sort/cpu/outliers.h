/* Items that are in order but for a few. */
#ifndef WKI_SORT_CPU_OUTLIERS_H
#define WKI_SORT_CPU_OUTLIERS_H

#include "sort/cpu/team.h"

/* The most that there is room to set aside. */
size_t wki_room_for_outliers(wki_spare spare);

/* The first run has so many items, not all, and those from sorted_from on are in order. False, with
 * nothing written, if more than most would be set aside. */
bool wki_sort_around_outliers(const wki_team *team, const wki_items *items, size_t count,
                              size_t first_run, size_t sorted_from, size_t most, void *spare);

#endif
