/* One cell at a time on the host. The includer defines real and fused. */
#ifndef WKI_FLOW_HOST_CELL_H
#define WKI_FLOW_HOST_CELL_H

#include "flow/solver.h"
#include "primitives/half.h"

#include <tgmath.h>

typedef real lanes;
#define LANES_INLINE FLOW_INLINE
#define splat(value) ((real)(value))
#define reciprocal(value) (1 / (value))
#define root sqrt
#include "flow/boundary.h"

/* Cells, with their populations as a back end's exchange gives them. */
typedef struct {
    wk_flow *flow;
    flow_constants k;
    flow_instant now;
    wki_flow_cells cells;
    size_t total;
    char *stored;
} batch;

static inline void use_present_step(batch *b, wk_flow *flow)
{
    wki_flow_time time = wki_flow_time_at(flow, flow->info.step);
    b->flow = flow;
    b->k = make_constants(flow->info.dimensions, &flow->physics);
    b->now = make_instant(&b->k, flow->physics.acceleration, &time);
}

/* The i-th cell's place, and its populations as they enter the collision; false if it is solid. */
FLOW_INLINE bool open_cell(int dims, const batch *b, size_t i, int at[3], real *f)
{
    const wk_flow *flow = b->flow;
    chosen_cell(&flow->geometry, &b->cells, i, at);
    size_t cell = cell_number(&flow->geometry, at[0], at[1], at[2]);
    if (flow->kinds[cell] & CELL_SOLID)
        return false;
    const void *stored = b->stored + i * wki_flow_cell_bytes(flow);
    for (int q = 0; q < direction_count(dims); q++)
        f[q] = flow->info.precision == WK_FLOW_F64 ? (real)((const double *)stored)[q]
               : flow->info.precision == WK_FLOW_F32
                   ? ((const float *)stored)[q]
                   : wki_half_to_float(((const uint16_t *)stored)[q]) / HALF_SCALE;
    before_collision(dims, true, &b->k, &b->now, &flow->geometry, flow->kinds[cell], cell, f);
    return true;
}

#endif
