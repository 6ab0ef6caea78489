/* A case's life, and how it sets up a solver. */
#include "formats/flow/case.h"

#include "core/memory.h"
#include "flow/solver.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *const wki_face_names[WKI_FACES] = {"left", "right", "bottom", "top", "back", "front"};

wk_status wki_case_open(wk_context *ctx, const char *name, wk_flow_case **flow_case)
{
    if (flow_case)
        *flow_case = NULL;
    wk_status st = wki_usable(ctx);
    if (st != WK_OK)
        return st;
    if (!flow_case || !name)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "%s is NULL", name ? "flow_case" : "the file's name");
    name = wki_origin_of_path(name).name;
    wk_flow_case *c = NULL;
    st = wki_alloc_array(ctx, 1, sizeof *c + strlen(name) + 1, (void **)&c);
    if (st != WK_OK)
        return st;
    *c = (wk_flow_case){
        .ctx = ctx,
        .info = {.dimensions = 2, .cells = {1, 1, 1}, .cell_size = 1, .time_step = 1},
        .name = memcpy(c + 1, name, strlen(name) + 1),
        .grid = {1, 1, 1},
        .unit = {1, 1, 1, 1, 1, 1},
        .direction = 1,
        .slice_axis = 2,
    };
    for (int face = 0; face < WKI_FACES; face++)
        c->faces[face] = (wki_case_face){WKI_PERIODIC, .mean_share = 1, .held_share = 1};
    *flow_case = c;
    return WK_OK;
}

wk_status wki_case_finish(wk_status st, wk_flow_case **flow_case)
{
    static const char *const dialects[] = {"ini", "bristol", "anb"};
    static const char *const kinds[] = {"wall", "inlet", "outlet", "periodic", "slip"};
    wk_flow_case *c = *flow_case;
    if (st == WK_OK) {
        c->info.dialect = dialects[c->dialect];
        c->info.relaxation_time = 1 / c->omega;
        for (int face = 0; face < WKI_FACES; face++)
            c->info.faces[face] = kinds[c->faces[face].kind];
        st = wki_find_warnings(c);
        c->info.warning_count = c->warnings.count;
        c->info.warnings = (const char *const *)c->warnings.items;
    }
    if (st != WK_OK) {
        wk_flow_case_close(c);
        *flow_case = NULL;
    }
    return st;
}

void wk_flow_case_close(wk_flow_case *c)
{
    if (!c)
        return;
    for (size_t i = 0; i < c->obstacle_count; i++) {
        wk_shape_close(c->obstacles[i].shape);
        wki_buffer_free(&c->obstacles[i].cells);
    }
    for (int face = 0; face < WKI_FACES; face++) {
        wk_shape_close(c->faces[face].window);
        wki_signal_free(&c->faces[face].varying.signal);
    }
    for (int axis = 0; axis < 3; axis++)
        wki_signal_free(&c->varying_acceleration[axis].signal);
    wki_ini_free(&c->ini);
    wki_strings_free(&c->refusals);
    wki_strings_free(&c->inputs);
    free(c->obstacles);
    free(c->probes);
    free(c->profiles);
    wki_strings_free(&c->warnings);
    free(c);
}

const wk_flow_case_info *wk_flow_case_describe(const wk_flow_case *c)
{
    return c ? &c->info : NULL;
}

static int compare_cells(const void *a, const void *b)
{
    const int64_t *one = a, *other = b;
    for (int axis = 2; axis >= 0; axis--)
        if (one[axis] != other[axis])
            return one[axis] < other[axis] ? -1 : 1;
    return 0;
}

void wki_sort_cells(wki_buffer *cells)
{
    int64_t(*list)[3] = cells->data;
    size_t count = cells->used / sizeof *list, kept = 0;
    if (count > 0)
        qsort(list, count, sizeof *list, compare_cells);
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || compare_cells(list[kept - 1], list[i]) != 0)
            memmove(list[kept++], list[i], sizeof *list);
    cells->used = kept * sizeof *list;
}

const wki_case_obstacle *wki_obstacle_at(const wk_flow_case *c, const double point[3])
{
    int64_t cell[3] = {(int64_t)floor(point[0]), (int64_t)floor(point[1]),
                       (int64_t)floor(point[2])};
    for (size_t i = c->obstacle_count; i-- > 0;) {
        const wki_case_obstacle *o = &c->obstacles[i];
        if (wki_obstacle_holds(o, point) ||
            (o->cells.used &&
             bsearch(cell, o->cells.data, o->cells.used / sizeof cell, sizeof cell, compare_cells)))
            return o;
    }
    return NULL;
}

/* ---- Setting up a solver ---- */

static const double *scaled(const double vector[3], double unit, double lattice[3])
{
    for (int axis = 0; axis < 3; axis++)
        lattice[axis] = vector[axis] / unit;
    return lattice;
}

static bool is_zero(const double vector[3])
{
    return vector[0] == 0 && vector[1] == 0 && vector[2] == 0;
}

/* The solver's factor is the value less offset, over scale. */
static wk_status vary(const wk_flow_case *c, wk_flow *flow, int target,
                      const wki_case_signal *value, double offset, double scale)
{
    wki_signal signal = value->signal;
    signal.time_step = c->info.time_step;
    signal.offset = offset / signal.scale;
    signal.scale = scale / signal.scale;
    return wki_varies(value) && scale != 0 ? wki_flow_vary(flow, target, &signal) : WK_OK;
}

static double greatest(const wki_case_signal *value)
{
    return -value->low > value->high ? value->low : value->high;
}

static wk_status set_outlet(const wk_flow_case *c, wk_flow *flow, wk_flow_face face)
{
    const wki_case_face *f = &c->faces[face];
    double stream[3], above = f->pressure - c->base_pressure;
    if (wki_varies(&f->varying))
        above = fmax(f->varying.high - c->base_pressure, c->base_pressure - f->varying.low);
    double density = c->lattice_density + 3 * above / c->unit.pressure * f->held_share;
    if (c->first_rules)
        return wk_flow_set_outlet(flow, face, density);
    wk_status st = wk_flow_set_open(
        flow, face, density, f->has_stream ? scaled(f->velocity, c->unit.speed, stream) : NULL,
        f->absorption);
    return st == WK_OK ? vary(c, flow, (int)face, &f->varying, c->base_pressure, above) : st;
}

static wk_status set_face(const wk_flow_case *c, wk_flow *flow, wk_flow_face face)
{
    const wki_case_face *f = &c->faces[face];
    if (f->kind == WKI_OUTLET)
        return set_outlet(c, flow, face);
    if (f->kind == WKI_SLIP || f->kind == WKI_PERIODIC)
        return f->kind == WKI_SLIP ? wk_flow_set_slip(flow, face) : WK_OK;
    double velocity[3];
    scaled(f->velocity, c->unit.speed, velocity);
    wk_status st = f->kind == WKI_WALL
                       ? wk_flow_set_wall(flow, face, is_zero(velocity) ? NULL : velocity)
                       : wk_flow_set_inlet(flow, face, velocity,
                                           f->parabolic ? WK_FLOW_PARABOLIC : WK_FLOW_UNIFORM);
    if (st == WK_OK && f->window)
        st = wk_flow_confine_inlet(flow, face, f->window);
    if (st == WK_OK && f->flow_rate > 0)
        st = wk_flow_set_flow_rate(flow, face, f->flow_rate / (c->unit.speed * c->unit.area));
    return st == WK_OK ? vary(c, flow, (int)face, &f->varying, 0, greatest(&f->varying)) : st;
}

static wk_status set_modern(const wk_flow_case *c, wk_flow *flow)
{
    double vector[3];
    flow->first_rules = c->first_rules;
    wk_status st = wk_flow_set_trt(flow, c->magic);
    if (st == WK_OK)
        st = wk_flow_set_statistics(flow, c->mean_fields);
    if (st == WK_OK)
        st = wk_flow_set_smagorinsky(flow, c->smagorinsky);
    if (st == WK_OK)
        st = wk_flow_set_incompressible(flow, c->incompressible);
    if (st == WK_OK)
        st = wk_flow_set_initial_velocity(flow, scaled(c->initial_velocity, c->unit.speed, vector));
    if (st == WK_OK)
        st = wk_flow_set_acceleration(
            flow, scaled(c->acceleration, c->unit.speed / c->unit.time, vector));
    if (st == WK_OK)
        st = wk_flow_set_ramp(flow, c->info.ramp_steps);
    for (int face = 0; st == WK_OK && face < WKI_FACES; face++)
        st = set_face(c, flow, (wk_flow_face)face);
    for (int axis = 0; st == WK_OK && axis < 3; axis++)
        st = vary(c, flow, WK_FLOW_ACCELERATION_X + axis, &c->varying_acceleration[axis], 0,
                  c->acceleration[axis]);
    return st;
}

static wk_status set_classic(const wk_flow_case *c, wk_flow *flow)
{
    bool bristol = c->dialect == WKI_BRISTOL;
    wk_status st = wk_flow_set_drive(flow, bristol, bristol ? c->grid[1] - 2 : 0, c->drive);
    if (st != WK_OK)
        return st;
    return bristol ? wk_flow_set_average(flow, WK_FLOW_MEAN_SPEED, 0)
                   : wk_flow_set_average(flow, WK_FLOW_MEAN_VELOCITY, c->grid[0] / 2 - 1);
}

/* The solver's arguments are the file's content. */
static wk_status blame(const wk_flow_case *c, const char *obstacle, wk_status st)
{
    if (st != WK_BAD_ARGUMENT && st != WK_BAD_INPUT)
        return st;
    return wki_fail(c->ctx, WK_BAD_INPUT, "%s: %s%s%s", c->name, obstacle, *obstacle ? ": " : "",
                    wk_error(c->ctx));
}

wk_status wk_flow_case_open_solver(const wk_flow_case *c, wk_flow **flow)
{
    if (flow)
        *flow = NULL;
    if (!c || !flow)
        return c ? wki_fail(c->ctx, WK_BAD_ARGUMENT, "flow is NULL") : WK_BAD_ARGUMENT;
    if (c->refusals.count && !c->first_rules)
        return wki_fail(c->ctx, WK_BAD_INPUT, "%s: %s", c->name, c->refusals.items[0]);
    wk_status st = wk_flow_open(c->ctx, c->grid[0], c->grid[1], c->grid[2], flow);
    if (st == WK_OK)
        st = wk_flow_set_precision(*flow, c->precision);
    if (st == WK_OK)
        st = wk_flow_set_omega(*flow, c->omega);
    if (st == WK_OK)
        st = wk_flow_set_density(*flow, c->lattice_density);
    if (st == WK_OK)
        st = c->dialect == WKI_INI ? set_modern(c, *flow) : set_classic(c, *flow);
    if (st != WK_OK) {
        wk_flow_close(*flow);
        *flow = NULL;
    }
    return blame(c, "", st);
}

static wk_status add_obstacle(const wk_flow_case *c, wk_flow *flow, int body)
{
    const wki_case_obstacle *o = &c->obstacles[body];
    wk_status st = WK_OK;
    if (o->shape)
        st = wk_flow_add_solid(flow, body, o->shape,
                               (o->staircase ? WK_FLOW_STAIRCASE : 0U) |
                                   (o->inverted ? WK_FLOW_INVERT : 0U));
    else if (o->cells.used)
        st = wk_flow_add_cells(flow, body, o->cells.data, o->cells.used / sizeof(int64_t[3]));
    double velocity[3], spin[3];
    if (st == WK_OK && !(is_zero(o->velocity) && is_zero(o->spin)))
        st = wk_flow_set_motion(flow, body, scaled(o->velocity, c->unit.speed, velocity),
                                scaled(o->spin, 1 / c->unit.time, spin), o->centre);
    return blame(c, o->name, st);
}

wk_status wk_flow_case_add_obstacles(const wk_flow_case *c, wk_flow *flow)
{
    if (!c || !flow)
        return c ? wki_fail(c->ctx, WK_BAD_ARGUMENT, "flow is NULL") : WK_BAD_ARGUMENT;
    if (memcmp(wk_flow_describe(flow)->size, c->grid, sizeof c->grid) != 0)
        return wki_fail(c->ctx, WK_BAD_ARGUMENT, "the solver's grid is not the case's");
    wk_status st = WK_OK;
    for (size_t i = 0; st == WK_OK && i < c->obstacle_count; i++)
        st = add_obstacle(c, flow, (int)i);
    return st;
}
