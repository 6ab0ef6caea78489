/* From a case's own units to the lattice's, and what those numbers say of the run to come. */
#include "flow/box.h"
#include "formats/flow/case.h"

#include <math.h>

/* The highest given speed in the lattice's units: Mach 0.087, which leaves room for the flow to
 * speed up past an obstacle. */
static const double USUAL_LATTICE_SPEED = 0.05;
static const double SOUND_SPEED = 0.57735026918962576;

/* ---- What drives the flow ---- */

typedef struct {
    double peak; /* the highest of all given speeds */
    double mean; /* that of the main cause */
    bool has_direction;
} drive;

static void take_direction(wk_flow_case *c, drive *d, const double vector[3])
{
    if (d->has_direction || wki_vector_length(vector) == 0)
        return;
    d->has_direction = true;
    for (int axis = 0; axis < 3; axis++)
        if (fabs(vector[axis]) > fabs(vector[c->axis]))
            c->axis = axis;
    c->direction = vector[c->axis] < 0 ? -1 : 1;
}

static void take_speed(drive *d, double peak, double share)
{
    d->peak = fmax(d->peak, peak);
    if (d->mean == 0)
        d->mean = peak * share;
}

/* The body force, and the like of one from the pressures of opposite outlets. */
static void push(const wk_flow_case *c, double acceleration[3])
{
    for (int axis = 0; axis < 3; axis++) {
        const wki_case_face *pair = &c->faces[2 * axis];
        acceleration[axis] = c->acceleration[axis];
        if (pair[0].kind == WKI_OUTLET && pair[1].kind == WKI_OUTLET)
            acceleration[axis] += (pair[0].pressure - pair[1].pressure) /
                                  (c->density * (double)c->info.cells[axis] * c->info.cell_size);
    }
}

static drive find_drive(wk_flow_case *c)
{
    drive d = {0};
    double acceleration[3];
    push(c, acceleration);
    for (int inlets = 1; inlets >= 0; inlets--) {
        for (int face = 0; face < WKI_FACES; face++)
            if ((c->faces[face].kind == WKI_INLET) == inlets) {
                take_speed(&d, wki_vector_length(c->faces[face].velocity), wki_mean_share(c, face));
                take_direction(c, &d, c->faces[face].velocity);
            }
        take_direction(c, &d, acceleration);
    }
    take_speed(&d, wki_vector_length(c->initial_velocity), 1);
    take_direction(c, &d, c->initial_velocity);
    for (size_t i = 0; i < c->obstacle_count; i++) {
        const wki_case_obstacle *o = &c->obstacles[i];
        double reach = 0;
        for (int axis = 0; axis < 3; axis++)
            if (o->spin[(axis + 1) % 3] != 0 || o->spin[(axis + 2) % 3] != 0)
                reach = fmax(reach,
                             fmax(o->high[axis] - o->centre[axis], o->centre[axis] - o->low[axis]));
        take_speed(&d,
                   wki_vector_length(o->velocity) +
                       wki_vector_length(o->spin) * reach * c->info.cell_size,
                   1);
    }
    return d;
}

/* The narrowest width across the flow, in cells: between walls, if there are any. */
static double channel_width(const wk_flow_case *c)
{
    double widths[2] = {INFINITY, INFINITY};
    for (int axis = 0; axis < c->info.dimensions; axis++)
        if (axis != c->axis) {
            bool walled = wki_face_is_solid(c, 2 * axis);
            widths[walled] = fmin(widths[walled], (double)c->info.cells[axis]);
        }
    return widths[isfinite(widths[1])];
}

/* The peak of plane Poiseuille flow under the push. */
static double estimated_speed(const wk_flow_case *c)
{
    double acceleration[3];
    push(c, acceleration);
    double width = channel_width(c) * c->info.cell_size;
    return wki_vector_length(acceleration) * width * width / (8 * c->viscosity);
}

/* ---- References ---- */

static void read_references(wk_flow_case *c, wki_ini *ini, drive *d)
{
    wk_flow_case_info *info = &c->info;
    wki_ini_section *s = wki_ini_section_of(ini, "reference");
    const wki_case_obstacle *o = c->obstacle_count ? c->obstacles : NULL;
    double width = o ? INFINITY : channel_width(c);
    double area = o ? o->frontal_share : 1;
    for (int axis = 0; axis < info->dimensions; axis++)
        if (axis != c->axis) {
            double across = o ? o->high[axis] - o->low[axis] : (double)info->cells[axis];
            width = o ? fmin(width, across) : width;
            area *= across * info->cell_size;
        }
    info->reference_length = width * info->cell_size;
    wki_ini_positive(ini, s, "length", WKI_LENGTH, &info->reference_length);
    info->reference_area = info->dimensions == 2 ? info->reference_length : area;
    if (info->dimensions == 3)
        wki_ini_positive(ini, s, "area", WKI_AREA, &info->reference_area);
    wki_ini_positive(ini, s, "velocity", WKI_SPEED, &d->mean);
    wki_ini_refuse_unused(ini, s, "two dimensions, where forces refer to the length");
    if (!(info->reference_length > 0 && info->reference_area > 0))
        wki_ini_fail(ini, s, NULL, "the first obstacle has no width across the flow");
    info->reference_speed = d->mean;
    d->peak = fmax(d->peak, d->mean);
}

static void read_viscosity(wk_flow_case *c, wki_ini *ini, wki_ini_section *s)
{
    double value = 0;
    wki_ini_at_most_one(ini, s, "viscosity dynamic_viscosity reynolds omega");
    if (wki_ini_positive(ini, s, "viscosity", WKI_VISCOSITY, &value)) {
        c->viscosity = value;
    } else if (wki_ini_positive(ini, s, "dynamic_viscosity", WKI_DYNAMIC_VISCOSITY, &value)) {
        c->viscosity = value / c->density;
    } else if (wki_ini_positive(ini, s, "reynolds", WKI_PURE, &value)) {
        c->viscosity = c->info.reference_speed * c->info.reference_length / value;
        if (c->viscosity == 0)
            wki_ini_fail(
                ini, s, "reynolds",
                "reynolds needs a speed: that of an inlet or a wall, or velocity in [reference]");
    } else if (!ini->si && wki_ini_numbers(ini, s, "omega", WKI_PURE, 1, 1, &c->omega)) {
        c->viscosity = (2 / c->omega - 1) / 6;
        if (!(c->omega > 0 && c->omega < 2))
            wki_ini_fail(ini, s, "omega", "omega must lie strictly between 0 and 2, not %g",
                         c->omega);
    } else {
        wki_ini_fail(
            ini, s, "omega",
            "[fluid] needs viscosity, dynamic_viscosity, reynolds or, in lattice units, omega");
    }
}

/* Of the two steps that give the usual speed and a relaxation time of 1, the shorter. */
static void read_time_step(wk_flow_case *c, wki_ini *ini, double speed)
{
    static const char *const keys[] = {"time_step", "lattice_velocity", "relaxation_time"};
    wki_ini_section *s = wki_ini_section_of(ini, "solver");
    for (size_t i = 0; !ini->si && i < WKI_COUNT_OF(keys); i++)
        if (wki_ini_has(s, keys[i]))
            wki_ini_fail(ini, s, keys[i], "%s chooses the time step for SI units: remove it",
                         keys[i]);
    if (!ini->si)
        return;
    double cell = c->info.cell_size, value = 0;
    double diffusion = cell * cell / (3 * c->viscosity);
    double *step = &c->info.time_step;
    wki_ini_at_most_one(ini, s, "time_step lattice_velocity relaxation_time");
    *step = fmin(speed > 0 ? USUAL_LATTICE_SPEED * cell / speed : INFINITY, diffusion / 2);
    wki_ini_positive(ini, s, "time_step", WKI_TIME, step);
    if (wki_ini_positive(ini, s, "lattice_velocity", WKI_PURE, &value) && speed > 0)
        *step = value * cell / speed;
    if (wki_ini_positive(ini, s, "relaxation_time", WKI_PURE, &value)) {
        *step = (value - 0.5) * diffusion;
        if (value <= 0.5)
            wki_ini_fail(ini, s, "relaxation_time", "relaxation_time must be above 0.5");
    }
}

static void set_units(wk_flow_case *c)
{
    wki_case_units *unit = &c->unit;
    c->lattice_density = c->info.si ? 1 : c->density;
    unit->length = c->info.cell_size;
    unit->time = c->info.time_step;
    unit->speed = unit->length / unit->time;
    unit->pressure = c->density / c->lattice_density * unit->speed * unit->speed;
    unit->area = c->info.dimensions == 3 ? unit->length * unit->length : unit->length;
    unit->force = unit->pressure * unit->area;
    if (c->omega == 0)
        c->omega = 1 / (3 * c->viscosity / (unit->speed * unit->length) + 0.5);
    double lowest = INFINITY, highest = -INFINITY;
    for (int face = 0; face < WKI_FACES; face++)
        if (c->faces[face].kind == WKI_OUTLET) {
            lowest = fmin(lowest, c->faces[face].pressure);
            highest = fmax(highest, c->faces[face].pressure);
        }
    c->base_pressure = isfinite(lowest) ? (lowest + highest) / 2 : 0;
}

void wki_read_scales(wk_flow_case *c, wki_ini *ini)
{
    wki_ini_section *s = wki_ini_section_of(ini, "fluid");
    size_t axes = (size_t)c->info.dimensions;
    c->density = 1;
    if (!s)
        wki_ini_fail(ini, NULL, NULL, "a case needs [fluid], with its viscosity");
    else if (ini->si)
        wki_ini_require(ini, s, "density");
    wki_ini_positive(ini, s, "density", WKI_DENSITY, &c->density);
    wki_ini_numbers(ini, s, "acceleration", WKI_ACCELERATION, axes, axes, c->acceleration);
    wki_ini_numbers(ini, s, "initial_velocity", WKI_SPEED, axes, axes, c->initial_velocity);
    if (ini->status != WK_OK)
        return;
    drive d = find_drive(c);
    read_references(c, ini, &d);
    read_viscosity(c, ini, s);
    if (ini->status != WK_OK)
        return;
    double given = d.peak;
    if (given == 0)
        d.peak = d.mean = estimated_speed(c);
    read_time_step(c, ini, d.peak);
    if (ini->status != WK_OK)
        return;
    set_units(c);
    c->info.reynolds = d.mean * c->info.reference_length / c->viscosity;
    c->info.mach = d.peak / c->unit.speed / SOUND_SPEED;
    if (given > 0 && c->info.mach >= 1)
        wki_ini_fail(ini, NULL, NULL,
                     "the highest speed is Mach %.3g on the lattice, and must be "
                     "well below 1: %s",
                     c->info.mach,
                     ini->si ? "shorten the time step" : "keep speeds below 0.1 or so");
    if (!(c->omega > 0 && c->omega < 2) || !isnormal(c->unit.force))
        wki_ini_fail(ini, s, NULL,
                     "the viscosity, the cell size and the time step give omega = %g, "
                     "which must lie strictly between 0 and 2",
                     c->omega);
}

static double cell_reynolds_of(const wk_flow_case *c)
{
    return c->info.mach * SOUND_SPEED * 3 / (1 / c->omega - 0.5);
}

/* 3/16 puts walls where they should be, but on a coarse grid it leaves the odd moments too little
 * damped. With their relaxation time less a half at k over the square of a cell's Reynolds number,
 * a cylinder's wake in a channel was stable at k = 100 and not at 200. This ends at BGK. */
double wki_usual_magic(const wk_flow_case *c)
{
    double even = 1 / c->omega - 0.5, reynolds = fmax(cell_reynolds_of(c), 1e-3);
    return fmin(3.0 / 16, even * fmax(70 / (reynolds * reynolds), even));
}

/* ---- Warnings ---- */

#define warn(c, ...) wki_strings_format((c)->ctx, &(c)->warnings, __VA_ARGS__)

static wk_status warn_of_numbers(wk_flow_case *c)
{
    const wk_flow_case_info *info = &c->info;
    double tau = 1 / c->omega;
    double cell_reynolds = cell_reynolds_of(c);
    wk_status st = WK_OK;
    if (info->mach > 0.3)
        st = warn(c,
                  "Mach %.2g is above 0.3, so the flow will be inaccurate and may be unstable: %s",
                  info->mach, info->si ? "shorten the time step" : "lower the speeds");
    if (st == WK_OK && c->dialect != WKI_INI && c->omega > 1.98)
        st = warn(c, "omega %g is close to 2, so the run is likely to be unstable", c->omega);
    /* Where a cylinder's wake in a channel diverged: the faster the flow, the sooner. */
    double limit = fmin(24, 1.2 / fmax(info->mach * SOUND_SPEED, 1e-3));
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
        double flow = f->velocity[axis] * wki_mean_share(c, face) / (double)c->info.cells[axis];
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
        if (o->shape && longest < 5.999)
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
