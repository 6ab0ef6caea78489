/* A body stays in place while its surface moves, which is a rotation only if the body is round
 * about its axis. So each cell of a spinning body must have a solid one near wherever the spin
 * takes it.
 */
#include "flow/solver.h"

#include "flow/box.h"

/* Cells that this solver does not hold count as solid. */
static bool solid_near(const wk_flow *flow, const double point[3])
{
    const wki_flow_grid *grid = &flow->geometry;
    for (int corner = 0; corner < 1 << flow->info.dimensions; corner++) {
        int at[3] = {0, 0, 0};
        for (int a = 0; a < flow->info.dimensions; a++) {
            double global = floor(point[a] - 0.5) + (corner >> a & 1),
                   held = global - (double)flow->origin[a];
            if (!(global >= 0 && global < (double)flow->info.size[a] && held >= 0 &&
                  held < grid->size[a]))
                return true;
            at[a] = (int)held;
        }
        if (flow->kinds[cell_number(grid, at[0], at[1], at[2])] & CELL_SOLID)
            return true;
    }
    return false;
}

/* By Rodrigues's formula, through angles that no polygon's symmetry has. */
static bool stays_solid(const wk_flow *flow, const wki_flow_motion *m, const int at[3])
{
    static const double turns[][2] = {
        {0.96, 0.28}, {0.8, -0.6}, {0.28, 0.96}, {-0.6, 0.8}, {-0.96, -0.28}};
    double axis[3], arm[3], along = 0, rate = wki_vector_length(m->spin);
    for (int a = 0; a < 3; a++) {
        axis[a] = m->spin[a] / rate;
        arm[a] = (double)(flow->origin[a] + at[a]) + 0.5 - m->centre[a];
        along += axis[a] * arm[a];
    }
    for (size_t i = 0; i < WKI_COUNT_OF(turns); i++) {
        double point[3], cosine = turns[i][0], sine = turns[i][1];
        for (int a = 0; a < 3; a++) {
            int b = (a + 1) % 3, c = (a + 2) % 3;
            point[a] = m->centre[a] + arm[a] * cosine +
                       (axis[b] * arm[c] - axis[c] * arm[b]) * sine +
                       axis[a] * along * (1 - cosine);
        }
        if (!solid_near(flow, point))
            return false;
    }
    return true;
}

wk_status wki_flow_check_spins(const wk_flow *flow)
{
    bool spins[WK_MAX_BODIES], any = false;
    for (int body = 0; body < WK_MAX_BODIES; body++)
        any |= spins[body] = wki_vector_length(flow->motions[body].spin) > 0;
    for (size_t cell = 0; any && cell < wki_flow_cell_count(flow); cell++) {
        int body = (flow->kinds[cell] >> 1) - FACES, at[3];
        if (!(flow->kinds[cell] & CELL_SOLID) || body < 0 || !spins[body])
            continue;
        cell_place(&flow->geometry, cell, at);
        if (owns_cell(&flow->geometry, at) && !stays_solid(flow, &flow->motions[body], at))
            return wki_fail(flow->ctx, WK_BAD_INPUT,
                            "body %d, counted from 0, spins and is not round about that axis: "
                            "bodies stay in place, and only their surface moves",
                            body);
    }
    return WK_OK;
}
