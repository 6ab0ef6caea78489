/* What a case's numbers say of the run to come. */
#include "formats/flow/case.h"

#include <math.h>

#define warn(c, ...) wki_strings_format((c)->ctx, &(c)->warnings, __VA_ARGS__)

static wk_status warn_of_numbers(wk_flow_case *c)
{
    const wk_flow_case_info *info = &c->info;
    double tau = 1 / c->omega;
    double cell_reynolds = info->mach * sqrt(3.0) / (tau - 0.5);
    wk_status st = WK_OK;
    if (info->mach > 0.3)
        st = warn(c,
                  "Mach %.2g is above 0.3, so the flow will be inaccurate and may be unstable: %s",
                  info->mach, info->si ? "shorten the time step" : "lower the speeds");
    if (st == WK_OK && c->dialect != WKI_INI && c->omega > 1.98)
        st = warn(c, "omega %g is close to 2, so the run is likely to be unstable", c->omega);
    /* Where a cylinder's wake in a channel diverged: the faster the flow, the sooner. */
    double limit = fmin(24, 1.2 / fmax(info->mach / sqrt(3.0), 1e-3));
    if (st == WK_OK && c->smagorinsky == 0 && cell_reynolds > limit)
        st = warn(c,
                  "the relaxation time %.5g is close to 0.5 (the Reynolds number of one cell is "
                  "%.3g, above %.2g), so the run is likely to be unstable: use %.3g times as many "
                  "cells a side, or smagorinsky = 0.17 in [solver]",
                  tau, cell_reynolds, limit, ceil(15 * cell_reynolds / limit) / 10);
    /* The eddy viscosity keeps such a run stable, but is no model of a wall. A laminar boundary
     * layer's scale is the length over the root of the Reynolds number. */
    double layer = info->reference_length / info->cell_size / sqrt(fmax(info->reynolds, 1));
    if (st == WK_OK && c->smagorinsky > 0 && cell_reynolds > limit && layer < 1)
        st = warn(
            c,
            "boundary layers are about %.2g of a cell thick, so forces and wall shear will be "
            "rough in spite of smagorinsky: resolving them takes %.3g times as many cells a side",
            layer, ceil(10 / layer) / 10);
    if (st == WK_OK && c->dialect == WKI_INI && tau > 2 && c->magic == 0)
        st = warn(c, "with bgk, the relaxation time %.3g makes walls slip: use trt, or %s", tau,
                  info->si ? "a shorter time step" : "a lower viscosity");
    return st;
}

static wk_status warn_of_faces(wk_flow_case *c)
{
    double inflow = 0, turnover = 0, excess = 0;
    bool has_outlet = false;
    for (int face = 0; face < WKI_FACES; face++) {
        const wki_case_face *f = &c->faces[face];
        int axis = face / 2;
        double flow = f->velocity[axis] * f->mean_share * f->open_area;
        inflow += face % 2 ? -flow : flow;
        turnover += fabs(flow);
        has_outlet |= f->kind == WKI_OUTLET;
        if (f->kind == WKI_OUTLET)
            excess = fmax(excess, 6 * (f->pressure - c->base_pressure) / c->unit.pressure);
    }
    if (!has_outlet && fabs(inflow) > 1e-9 * turnover)
        return warn(c, "there is an inlet and no outlet, so the density will not settle: give a "
                       "face type = outlet");
    if (excess > 0.1 * c->lattice_density)
        return warn(c,
                    "the outlets' pressures make the density differ by %.2g%%, so the flow will "
                    "be inaccurate and may be unstable: %s",
                    100 * excess / c->lattice_density,
                    c->info.si ? "shorten the time step" : "bring them closer");
    return WK_OK;
}

static wk_status warn_of_obstacles(wk_flow_case *c)
{
    wk_status st = WK_OK;
    for (size_t i = 0; st == WK_OK && i < c->obstacle_count; i++) {
        const wki_case_obstacle *o = &c->obstacles[i];
        double longest = 0;
        for (int axis = 0; axis < 3; axis++)
            longest = fmax(longest, o->high[axis] - o->low[axis]);
        if (o->shape && !o->voxels && longest < 5.999)
            st = warn(
                c, "%s is only %.2g cells across, so its forces will be rough: use smaller cells",
                o->name, longest);
    }
    return st;
}

wk_status wki_find_warnings(wk_flow_case *c)
{
    wk_status st = warn_of_numbers(c);
    if (st == WK_OK)
        st = warn_of_faces(c);
    return st == WK_OK ? warn_of_obstacles(c) : st;
}
