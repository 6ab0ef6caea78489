/* One sample for the mean and RMS fields, in the solver's own precision, so that its bits are the
 * GPU's. The includer defines real and SAMPLE_CELLS. */
#define fused fma
#include "flow/host_cell.h"

FLOW_INLINE void sample_cell(int dims, const batch *b, size_t i, float weight)
{
    int at[3];
    real f[MAX_DIRECTIONS];
    if (!open_cell(dims, b, i, at, f))
        return;
    flow_moments m = moments_of(dims, &b->k, &b->now, b->k.forced, f);
    const float state[4] = {(float)m.excess, (float)(m.momentum[0] * m.per_density),
                            (float)(m.momentum[1] * m.per_density),
                            (float)(m.momentum[2] * m.per_density)};
    size_t cell = cell_number(&b->flow->geometry, at[0], at[1], at[2]);
    add_sample(&b->flow->statistics[cell], state, weight);
}

void SAMPLE_CELLS(wk_flow *flow, const wki_flow_cells *cells, void *stored, float weight)
{
    batch b = {.cells = *cells, .stored = stored};
    use_present_step(&b, flow);
#pragma omp parallel for num_threads(wki_flow_host_threads(flow, cells->length))
    for (size_t i = 0; i < cells->length; i++) {
        if (flow->info.dimensions == 2)
            sample_cell(2, &b, i, weight);
        else
            sample_cell(3, &b, i, weight);
    }
}
