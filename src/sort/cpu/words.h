/* Sorting 32-bit or 64-bit keys alone, in place. */
#ifndef WKI_SORT_CPU_WORDS_H
#define WKI_SORT_CPU_WORDS_H

#include "sort/cpu/team.h"

/* count is at least 1, and at most team->stripe_keys for each worker. Returns the method's name. */
const char *wki_sort_words(const wki_team *team, void *keys, size_t count, wki_order order);

/* NULL unless they are in order, or in reverse where that may be undone. It needs no memory. */
const char *wki_sort_monotone_words(const wki_sort_kernels *kernels, int threads, void *keys,
                                    size_t count, wki_order order, bool may_reverse);

#endif
