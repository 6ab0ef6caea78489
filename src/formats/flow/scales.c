/* From a case's own units to the lattice's. */
#include "flow/box.h"
#include "flow/shape.h"
#include "formats/flow/case.h"

#include <math.h>
#include <string.h>

/* The highest given speed in the lattice's units: Mach 0.087, which leaves room for the flow to
 * speed up past an obstacle. */
static const double USUAL_LATTICE_SPEED = 0.05;
static const double SOUND_SPEED = 0.57735026918962576;

/* ---- What drives the flow ---- */

typedef struct {
    double peak; /* the highest of all given speeds */
    double mean; /* that of the main cause */
} drive;

/* Lift is along y, or along x where the flow is mainly along y, less its part along the flow. */
static void set_wind_axes(wk_flow_case *c, const double vector[3])
{
    const int nearest[3] = {c->axis, c->axis == 1 ? 0 : 1, c->axis == 2 ? 0 : 2};
    for (int i = 0; i < 3; i++) {
        double *own = c->wind[i];
        for (int axis = 0; axis < 3; axis++)
            own[axis] = i == 0 && !c->first_rules ? vector[axis]
                                                  : (axis == nearest[i]) * (i ? 1 : c->direction);
        for (int earlier = 0; earlier < i; earlier++)
            for (int axis = 0; axis < 3; axis++)
                own[axis] -= c->wind[earlier][nearest[i]] * c->wind[earlier][axis];
        double length = wki_vector_length(own);
        for (int axis = 0; axis < 3; axis++)
            own[axis] /= length;
    }
}

static void take_direction(wk_flow_case *c, const double vector[3])
{
    if (c->has_direction || wki_vector_length(vector) == 0)
        return;
    c->has_direction = true;
    for (int axis = 0; axis < 3; axis++)
        if (fabs(vector[axis]) > fabs(vector[c->axis]))
            c->axis = axis;
    c->direction = vector[c->axis] < 0 ? -1 : 1;
    set_wind_axes(c, vector);
}

static void take_speed(drive *d, double peak, double share)
{
    d->peak = fmax(d->peak, peak);
    if (d->mean == 0)
        d->mean = peak * share;
}

void wki_driving_acceleration(const wk_flow_case *c, double acceleration[3])
{
    for (int axis = 0; axis < 3; axis++) {
        const wki_case_face *pair = &c->faces[2 * axis];
        acceleration[axis] = c->acceleration[axis];
        if (wki_between_outlets(c, axis))
            acceleration[axis] += (pair[0].pressure - pair[1].pressure) /
                                  (c->density * (double)c->info.cells[axis] * c->info.cell_size);
    }
}

/* Along an axis that is closed at one end at least, a steady body force only builds up a pressure.
 * That may be vastly more than the flow's own, so the solver is spared it, and it is added to the
 * results. So it is between outlets that a stream runs along. Its 0 is at an outlet across that
 * axis, else halfway. */
static void take_out_gravity(wk_flow_case *c)
{
    for (int axis = 0; axis < c->info.dimensions; axis++) {
        const wki_case_face *pair = &c->faces[2 * axis];
        bool stream_runs_along = false;
        for (int face = 0; face < WKI_FACES; face++)
            stream_runs_along |= face / 2 != axis && c->faces[face].kind == WKI_INLET &&
                                 pair[0].pressure == pair[1].pressure;
        if (pair->kind == WKI_PERIODIC || (wki_between_outlets(c, axis) && !stream_runs_along) ||
            wki_varies(&c->varying_acceleration[axis]))
            continue;
        c->gravity[axis] = c->acceleration[axis];
        c->acceleration[axis] = 0;
        double share = (1.0 + (pair[1].kind == WKI_OUTLET) - (pair[0].kind == WKI_OUTLET)) / 2;
        c->datum[axis] = (double)c->info.origin[axis] + share * (double)c->info.cells[axis];
    }
}

static drive find_drive(wk_flow_case *c)
{
    drive d = {0};
    set_wind_axes(c, (double[3]){1, 0, 0});
    double acceleration[3];
    wki_driving_acceleration(c, acceleration);
    for (int inlets = 1; inlets >= 0; inlets--) {
        for (int face = 0; face < WKI_FACES; face++)
            if ((c->faces[face].kind == WKI_INLET) == inlets) {
                take_speed(&d, wki_vector_length(c->faces[face].velocity),
                           c->faces[face].mean_share);
                take_direction(c, c->faces[face].velocity);
            }
        take_direction(c, acceleration);
    }
    take_speed(&d, wki_vector_length(c->initial_velocity), 1);
    take_direction(c, c->initial_velocity);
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

/* The peak of plane Poiseuille flow, in the channel or between its obstacles. */
static double estimated_speed(const wk_flow_case *c)
{
    double acceleration[3];
    wki_driving_acceleration(c, acceleration);
    double width = channel_width(c) * c->info.cell_size;
    double push = wki_vector_length(acceleration), peak = push * width * width / (8 * c->viscosity);
    if (c->first_rules)
        return peak;
    if (c->obstacle_count && push > 0)
        peak = push * wki_model_slits(c, c->axis).peak * c->info.cell_size * c->info.cell_size /
               c->viscosity;

    /* A push that keeps turning round has only so long to act. */
    const wki_case_face *pair = &c->faces[2 * c->axis];
    const wki_case_signal *signals[] = {&c->varying_acceleration[c->axis], &pair[0].varying,
                                        &pair[1].varying};
    for (size_t i = 0; i < WKI_COUNT_OF(signals); i++)
        if (wki_varies(signals[i]) &&
            fabs(signals[i]->low + signals[i]->high) < 1e-3 * signals[i]->high)
            peak = fmin(peak, push * 2 * signals[i]->quickest);
    return peak;
}

/* ---- References ---- */

static void read_torque_centre(wk_flow_case *c, wki_ini *ini, wki_ini_section *s)
{
    for (size_t i = 0; c->obstacles && i < c->obstacle_count && !c->first_rules; i++)
        if (!c->has_torque && wki_vector_length(c->obstacles[i].spin) > 0) {
            c->has_torque = true;
            memcpy(c->torque_centre, c->obstacles[i].centre, sizeof c->torque_centre);
        }
    if (wki_ini_has(s, "centre"))
        c->has_torque = wki_read_place(c, ini, s, "centre", c->torque_centre);
}

static void read_references(wk_flow_case *c, wki_ini *ini, drive *d)
{
    wk_flow_case_info *info = &c->info;
    wki_ini_section *s = wki_ini_section_of(ini, "reference");
    const wki_case_obstacle *o = c->obstacle_count ? c->obstacles : NULL;
    double width = o ? INFINITY : channel_width(c);
    double area = o && o->shape && o->shape->kind == WKI_SPHERE ? M_PI / 4 : 1;
    for (int axis = 0; axis < info->dimensions; axis++)
        if (axis != c->axis) {
            double across = o ? o->high[axis] - o->low[axis] : (double)info->cells[axis];
            width = o ? fmin(width, across) : width;
            area *= across * info->cell_size;
        }
    if (o && o->shape && !c->first_rules) {
        width = o->chord > 0 ? o->chord : width;
        if (info->dimensions == 3)
            area = wki_projected_area(o->shape, o->low, o->high,
                                      o->chord > 0 ? o->chord_normal : c->wind[0]) *
                   info->cell_size * info->cell_size;
    }
    read_torque_centre(c, ini, s);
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

static void find_pressures(const wk_flow_case *c, double *lowest, double *highest)
{
    *lowest = INFINITY, *highest = -INFINITY;
    for (const wki_case_face *f = c->faces; f < c->faces + WKI_FACES; f++)
        if (f->kind == WKI_OUTLET) {
            *lowest = fmin(*lowest, wki_varies(&f->varying) ? f->varying.low : f->pressure);
            *highest = fmax(*highest, wki_varies(&f->varying) ? f->varying.high : f->pressure);
        }
}

/* The longest step at which the outlets' densities differ by less than a tenth, and at which sound
 * crosses the domain many times while a face's value changes. */
static double acoustic_time_step(const wk_flow_case *c)
{
    double lowest = 0, highest = 0;
    find_pressures(c, &lowest, &highest);
    double step = highest > lowest
                      ? c->info.cell_size * sqrt(0.03 * c->density / (highest - lowest))
                      : INFINITY;
    for (int face = 0; face < WKI_FACES; face++) {
        const wki_case_signal *v = &c->faces[face].varying;
        size_t length = c->info.cells[face / 2];
        double smooth = v->quickest / (20 * (double)length);
        /* A jump is no smoother for shorter steps. */
        if (wki_varies(v) && !v->jumps)
            step = fmin(step, smooth);
    }
    for (int axis = 0; axis < 3; axis++)
        if (wki_varies(&c->varying_acceleration[axis]) && !c->varying_acceleration[axis].jumps)
            step = fmin(step, c->varying_acceleration[axis].quickest / 100);
    return step;
}

/* The shortest of that step, and of those that give the usual speed and a relaxation time of 1. */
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
    *step = c->first_rules ? *step : fmin(*step, acoustic_time_step(c));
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
    double lowest = 0, highest = 0;
    find_pressures(c, &lowest, &highest);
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
    wki_read_varying(c, ini, s, "acceleration", WKI_ACCELERATION, axes, axes, c->acceleration,
                     c->varying_acceleration);
    wki_ini_numbers(ini, s, "initial_velocity", WKI_SPEED, axes, axes, c->initial_velocity);
    if (ini->status != WK_OK)
        return;
    if (!c->first_rules)
        take_out_gravity(c);
    drive d = find_drive(c);
    read_references(c, ini, &d);
    read_viscosity(c, ini, s);
    if (ini->status != WK_OK)
        return;
    double given = d.peak;
    c->speed_is_estimated = given == 0;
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

double wki_usual_magic(const wk_flow_case *c)
{
    /* Winding pores carry several times less than the slits of the estimate. */
    bool porous = c->speed_is_estimated && c->obstacle_count && !c->first_rules;
    return wk_flow_usual_magic(c->omega, c->info.mach * SOUND_SPEED / (porous ? 4 : 1));
}
