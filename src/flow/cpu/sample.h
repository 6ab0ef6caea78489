/* One sample for the mean and RMS fields, in the solver's own precision, so that its bits are the
 * GPU's. The includer defines real and SAMPLE_CELLS. */
#include "flow/solver.h"
#include "primitives/half.h"

#include <tgmath.h>

typedef real lanes;
#define LANES_INLINE FLOW_INLINE
#define splat(value) ((real)(value))
#define fused fma
#define reciprocal(value) (1 / (value))
#define root sqrt
#include "flow/boundary.h"

void SAMPLE_CELLS(wk_flow *flow, const wki_flow_cells *cells, const void *stored, float weight)
{
    const wki_flow_grid *grid = &flow->geometry;
    int dims = flow->info.dimensions == 2 ? 2 : 3;
    flow_constants k = make_constants(dims, &flow->physics);
    wki_flow_time time = wki_flow_time_at(flow, flow->info.step);
    flow_instant now = make_instant(&k, flow->physics.acceleration, &time);
#pragma omp parallel for num_threads(wki_flow_host_threads(flow, cells->length))
    for (size_t i = 0; i < cells->length; i++) {
        int at[3];
        chosen_cell(grid, cells, i, at);
        size_t cell = cell_number(grid, at[0], at[1], at[2]);
        if (flow->kinds[cell] & CELL_SOLID)
            continue;
        real f[MAX_DIRECTIONS] = {0};
        const void *own = (const char *)stored + i * wki_flow_cell_bytes(flow);
        for (int q = 0; q < direction_count(dims); q++)
            f[q] = flow->info.precision == WK_FLOW_F16
                       ? wki_half_to_float(((const uint16_t *)own)[q]) * (1 / HALF_SCALE)
                       : ((const real *)own)[q];
        before_collision(dims, true, &k, &now, grid, flow->kinds[cell], cell, f);
        flow_moments m = moments_of(dims, &k, &now, k.forced, f);
        const float state[4] = {(float)m.excess, (float)(m.momentum[0] * m.per_density),
                                (float)(m.momentum[1] * m.per_density),
                                (float)(m.momentum[2] * m.per_density)};
        add_sample(&flow->statistics[cell], state, weight);
    }
}
