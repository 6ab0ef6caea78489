/* How the CPU sorts the arrays of one call: whole, or a row or segment at a time. */
#ifndef WKI_SORT_CPU_PLAN_H
#define WKI_SORT_CPU_PLAN_H

#include "sort/cpu/team.h"

typedef struct {
    const wki_sort_shape *shape;
    const wki_sort_arrays *arrays;
    wki_items items;       /* each span sets its arrays */
    size_t position_bytes; /* 0 for keys alone */
    size_t short_keys;     /* up to so many go straight to the kernels' sort_short */
    bool values_travel;    /* as payloads, where no key would be lost; others are gathered */
    bool may_lose_keys;    /* not every key follows from its radix key */
    wki_team team;
} wki_cpu_plan;

/* Sorts count keys, at least one, from first on, by the plan's team. Gives the method's name. */
const char *wki_sort_span(wki_cpu_plan *plan, size_t first, size_t count);

/* As that, in a stable sort. */
const char *wki_sort_span_stably(wki_cpu_plan *plan, size_t first, size_t count);

/* Sorts the first of those rows, if they are short and many. Gives the number that it has sorted.
 */
size_t wki_sort_side_by_side(const wki_cpu_plan *plan, size_t first_row, size_t rows);

/* Rows or segments. */
wk_status wki_sort_each_segment(wk_context *ctx, wki_cpu_plan *plan);

#endif
