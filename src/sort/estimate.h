/* What a sort should cost, for choosing its processor. */
#ifndef WKI_SORT_ESTIMATE_H
#define WKI_SORT_ESTIMATE_H

#include "core/placement/choice.h"
#include "sort/sort.h"

/* What a few of the keys suggest. The CPU has short cuts for each, which beat the copy to the GPU.
 */
typedef struct {
    bool monotone;  /* they are in order, or alone and in reverse */
    bool countable; /* they repeat, or are alone and lie close together */
} wki_key_hints;

/* Suggests nothing but for 4- and 8-byte keys in host or pinned memory that are sorted whole. */
wki_key_hints wki_sample_keys(const wki_sort_shape *shape, const void *keys, wk_memory kind);

wki_work_kind wki_sort_work(const wki_sort_shape *shape);
wki_cost wki_sort_cost(const wk_context *ctx, const wki_sort_shape *shape, wki_key_hints hints);

#endif
