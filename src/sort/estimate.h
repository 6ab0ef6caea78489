/* What a sort should cost, for choosing its side. */
#ifndef WKI_SORT_ESTIMATE_H
#define WKI_SORT_ESTIMATE_H

#include "core/cost/choice.h"
#include "sort/job.h"

/* What a few of the keys suggest. The CPU has short cuts for each, which beat a trip to the GPU. */
typedef struct {
    bool monotone;  /* they are in order, or in reverse */
    bool countable; /* they lie close together, or repeat */
} wki_glance;

/* Suggests nothing but for 4- and 8-byte keys alone, in host or pinned memory. */
wki_glance wki_glance_at_keys(const wki_sort_job *job, wk_memory kind);

wki_cost wki_sort_cost(const wki_sort_job *job, const wki_array *arrays, int array_count,
                       wki_glance glance);

#endif
