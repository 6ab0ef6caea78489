/* Argsort and pairs, by sorting 64-bit words that hold a key's code above its position. */
#ifndef WKI_SORT_CPU_STABLE_H
#define WKI_SORT_CPU_STABLE_H

#include "sort/cpu/team.h"

/* The team is for 64-bit words, and its blocks have room for the values. words has room for a word
 * a key, and is an argsort's order itself. Returns the method's name. */
const char *wki_sort_stably(const wki_team *team, const wki_sort_shape *shape,
                            const wki_sort_arrays *arrays, uint64_t *words);

#endif
