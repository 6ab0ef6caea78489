/* A hash of all that decides a solver's results. Checkpoints store it, so it must never change for
 * a case that an earlier release could describe: leave a new setting out while it is at its
 * default.
 *
 * It is a sum over the special cells, and the settings count as one more at the grid's origin. So
 * the parts of a grid add up to the whole. */
#include "flow/solver.h"

#include <math.h>
#include <string.h>

static uint64_t mix(uint64_t hash, uint64_t value)
{
    return wki_random(hash ^ value);
}

static uint64_t mix_reals(uint64_t hash, const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        double value = values[i] == 0 ? 0 : values[i]; /* -0 is 0 */
        uint64_t bits = 0;
        memcpy(&bits, &value, sizeof bits);
        hash = mix(hash, bits);
    }
    return hash;
}

static uint64_t hash_signal(uint64_t hash, const wki_signal *s)
{
    for (const char *at = s->text; at && *at; at++)
        hash = *at == ' ' ? hash : mix(hash, (uint8_t)*at);
    hash = mix_reals(hash, s->rows, 2 * s->count);
    return mix_reals(hash, (double[]){s->repeats, s->time_step, s->offset, s->scale}, 4);
}

static uint64_t hash_settings(const wk_flow *flow)
{
    const wki_flow_physics *p = &flow->physics;
    const size_t *n = flow->info.size;
    const uint64_t whole[] = {
        n[0], n[1], n[2], flow->info.precision, p->ramp_steps, p->incompressible, p->average};
    const double reals[] = {flow->info.density, p->omega, p->magic, p->smagorinsky, p->drive};
    uint64_t hash = 0;
    for (size_t i = 0; i < WKI_COUNT_OF(whole); i++)
        hash = mix(hash, whole[i]);
    hash = mix_reals(hash, reals, WKI_COUNT_OF(reals));
    hash = mix_reals(hash, p->acceleration, 3);
    hash = mix_reals(hash, flow->initial_velocity, 3);
    for (int i = 0; i < FACES; i++) {
        const wki_flow_face *face = &flow->faces[i];
        hash = mix(mix(hash, face->kind), face->profile);
        hash = mix_reals(mix_reals(hash, face->velocity, 3), &face->density, 1);
        if (face->kind == OPEN || face->flow_rate > 0)
            hash =
                mix_reals(hash, (double[]){face->flow_rate, face->absorption, face->has_stream}, 3);
        for (size_t cell = 0; flow->inlets[i].window && cell < wki_flow_face_cells(flow, i); cell++)
            hash = mix(hash, flow->inlets[i].window[cell]);
    }
    for (int target = 0; target < VARIED_TARGETS; target++)
        if (wki_signal_is_set(&flow->signals[target]))
            hash = hash_signal(mix(hash, (uint64_t)target), &flow->signals[target]);
    for (int body = 0; body < WK_MAX_BODIES; body++) {
        const wki_flow_motion *motion = &flow->motions[body];
        hash = mix_reals(mix_reals(hash, motion->velocity, 3), motion->spin, 3);
        hash = mix_reals(hash, motion->centre, 3);
    }
    return hash;
}

/* Wall distances count to a thousandth of a link: their last bits may depend on the C library. */
static uint64_t hash_cell(const wk_flow *flow, const int at[3], size_t cell)
{
    unsigned kind = flow->kinds[cell];
    uint64_t hash = kind & CELL_SOLID ? kind : kind & ~(unsigned)(CELL_ARRIVALS | CELL_DEPARTURES);
    for (int a = 0; a < 3; a++)
        hash = mix(wki_random(hash), (uint64_t)(flow->origin[a] + at[a]));
    if (kind & CELL_SOLID || !(kind & (CELL_ARRIVALS | CELL_DEPARTURES)))
        return hash;
    const wki_flow_link *links =
        flow->geometry.links + (size_t)flow->link_rows[cell] * (size_t)flow->info.directions;
    for (int q = 1; q < flow->info.directions; q++)
        hash = mix(hash, (uint64_t)(lrintf(links[q].arriving * 1024) << 16 |
                                    lrintf(links[q].departing * 1024)));
    return hash;
}

uint64_t wki_flow_fingerprint(const wk_flow *flow)
{
    const wki_flow_grid *grid = &flow->geometry;
    const int *low = grid->owned_low;
    const int *high = grid->owned_high;
    bool has_origin = true;
    for (int a = 0; a < 3; a++)
        has_origin = has_origin && flow->origin[a] + low[a] == 0;
    uint64_t sum = has_origin ? hash_settings(flow) : 0;
    for (int z = low[2]; z < high[2]; z++)
        for (int y = low[1]; y < high[1]; y++) {
            size_t row = cell_number(grid, 0, y, z);
            for (int x = low[0]; x < high[0]; x++)
                if (flow->kinds[row + (size_t)x])
                    sum += hash_cell(flow, (int[3]){x, y, z}, row + (size_t)x);
        }
    return sum;
}
