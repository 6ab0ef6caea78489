/* Finding a shape's cells, and where its surface crosses the links into them. */
#ifndef WKI_FLOW_TRACE_H
#define WKI_FLOW_TRACE_H

#include "flow/shape.h"
#include "flow/solver.h"

typedef struct {
    wk_flow_inside *inside;
    void *user;
    const wk_shape *shape; /* whose test that is, or NULL */
    unsigned flags;
} wki_outline;

/* trace.c: adds the crossings of the held cells from low up to high that the outline makes solid,
 * and puts those cells in solids, as pairs of a first and an end number. */
wk_status wki_flow_trace(wk_flow *flow, const wki_outline *outline, const int64_t low[3],
                         const int64_t high[3], wki_flow_list *solids);

/* cuts.c: a wki_flow_crossing wherever the surface cuts the link from a cell of the box along an
 * odd direction, in order. Cells are numbered within the box, and distances are from them. */
wk_status wki_find_cuts(wk_context *ctx, const wk_shape *shape, int dims, const int64_t first[3],
                        const int64_t count[3], wki_flow_list *cuts);

void wki_sort_crossings(wki_flow_list *crossings);

/* Of those on a link in a sorted list: their number, and the first. */
size_t wki_crossings_on(const wki_flow_list *crossings, size_t link,
                        const wki_flow_crossing **first);

#endif
