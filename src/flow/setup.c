/* Opening a solver and describing its case. */
#include "flow/solver.h"

#include "core/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Sums of two coordinates, and of a step and a ramp, then stay within an int. */
#define MAX_SIDE ((size_t)1 << 30)
#define MAX_RAMP_STEPS ((uint64_t)1 << 30)
enum { MAX_BLOCK_THREADS = 1024 };

static const struct {
    const char *name, *summary;
} variants[] = {
    [FOUR_KERNELS] = {"four-kernels",
                      "propagate, bounce back, relax and redistribute, each a pass"},
    [FUSED] = {"fused", "all four in one pass through memory"},
    [MULTI_STEP] = {"multi-step", "several steps in one pass"},
};

const char *wk_flow_variant(int index, const char **idea)
{
    if (index < 0 || index >= (int)WKI_COUNT_OF(variants))
        return NULL;
    if (idea)
        *idea = variants[index].summary;
    return variants[index].name;
}

wk_status wki_flow_before_start(const wk_flow *flow)
{
    if (!flow)
        return WK_BAD_ARGUMENT;
    if (flow->back_end)
        return wki_fail(flow->ctx, WK_BAD_ARGUMENT, "this must come before wk_flow_start");
    return WK_OK;
}

wk_status wki_flow_after_start(const wk_flow *flow)
{
    if (!flow)
        return WK_BAD_ARGUMENT;
    if (!flow->back_end)
        return wki_fail(flow->ctx, WK_BAD_ARGUMENT, "this must come after wk_flow_start");
    return WK_OK;
}

wk_status wki_flow_check_body(const wk_flow *flow, int body)
{
    if (body < 0 || body >= WK_MAX_BODIES)
        return wki_fail(flow->ctx, WK_BAD_ARGUMENT, "body %d is not between 0 and %d", body,
                        WK_MAX_BODIES - 1);
    return WK_OK;
}

wk_status wki_flow_check_face(const wk_flow *flow, wk_flow_face face)
{
    if ((unsigned)face >= 2U * (unsigned)flow->info.dimensions)
        return wki_fail(flow->ctx, WK_BAD_ARGUMENT, "a grid of %d dimensions has no face %d",
                        flow->info.dimensions, (int)face);
    return WK_OK;
}

static wk_status check_vector(const wk_flow *flow, const char *name, const double v[3])
{
    if (!v)
        return wki_fail(flow->ctx, WK_BAD_ARGUMENT, "the %s is NULL", name);
    if (!isfinite(v[0]) || !isfinite(v[1]) || !isfinite(v[2]))
        return wki_fail(flow->ctx, WK_BAD_ARGUMENT, "the %s (%g, %g, %g) is not finite", name, v[0],
                        v[1], v[2]);
    return WK_OK;
}

/* A velocity, or a change of it in one step. */
static wk_status check_velocity(const wk_flow *flow, const char *name, const double v[3])
{
    wk_status st = check_vector(flow, name, v);
    if (st != WK_OK)
        return st;
    if (flow->info.dimensions == 2 && v[2] != 0)
        return wki_fail(flow->ctx, WK_BAD_ARGUMENT,
                        "the %s has a z component of %g, but the grid has two dimensions", name,
                        v[2]);
    double speed = sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]);
    if (speed >= 1 / sqrt(3.0))
        return wki_fail(flow->ctx, WK_BAD_ARGUMENT,
                        "the %s is %g in lattice units, which is not below the speed of sound, "
                        "0.577; stay below about 0.1",
                        name, speed);
    return WK_OK;
}

static wk_status check_number(const wk_flow *flow, const char *name, double value, bool holds,
                              const char *range)
{
    if (holds && isfinite(value))
        return WK_OK;
    return wki_fail(flow->ctx, WK_BAD_ARGUMENT, "%s is %g, but must be %s", name, value, range);
}

wk_status wk_flow_open(wk_context *context, size_t nx, size_t ny, size_t nz, wk_flow **flow)
{
    if (flow)
        *flow = NULL;
    wk_status st = wki_usable(context);
    if (st != WK_OK)
        return st;
    if (!flow)
        return wki_fail(context, WK_BAD_ARGUMENT, "flow is NULL");
    if (!nx || !ny || !nz || nx > MAX_SIDE || ny > MAX_SIDE || nz > MAX_SIDE)
        return wki_fail(context, WK_BAD_ARGUMENT,
                        "the grid is %zu x %zu x %zu, but each side must be from 1 to 2^30 cells",
                        nx, ny, nz);
    double cells = (double)nx * (double)ny * (double)nz;
    if (cells > 0x1p44)
        return wki_fail(context, WK_OUT_OF_MEMORY,
                        "a grid of %zu x %zu x %zu cells is more than any memory holds", nx, ny,
                        nz);
    wk_flow *f = NULL;
    st = wki_alloc_array(context, 1, sizeof *f, (void **)&f);
    if (st != WK_OK)
        return st;

    int dims = nz == 1 ? 2 : 3;
    *f = (wk_flow){.ctx = context, .driven_axis = -1, .variant = MULTI_STEP};
    f->info = (wk_flow_info){.size = {nx, ny, nz},
                             .dimensions = dims,
                             .directions = direction_count(dims),
                             .density = 1,
                             .device = "",
                             .variant = variants[MULTI_STEP].name};
    /* Values up to 8 then add up within 63 bits, and each fits a double's 51. */
    f->physics.fixed_scale = ldexp(1, (int)fmin(48, 60 - ceil(log2(cells))));
    wk_flow_set_precision(f, WK_FLOW_F32);
    wk_flow_set_omega(f, 1);
    wk_flow_set_part(f, &(wk_flow_box){.count = {nx, ny, nz}}, (size_t[3]){0});
    *flow = f;
    return WK_OK;
}

void wk_flow_close(wk_flow *flow)
{
    if (!flow)
        return;
    wki_flow_stop(flow);
    for (int face = 0; face < FACES; face++) {
        free(flow->inlets[face].window);
        free(flow->inlets[face].shares);
        wk_flow_close(flow->inlets[face].layer);
    }
    for (int target = 0; target < VARIED_TARGETS; target++)
        wki_signal_free(&flow->signals[target]);
    free(flow->kinds);
    free(flow->link_rows);
    free(flow->crossings.items);
    free(flow->missed_shapes.items);
    free(flow->links.items);
    free(flow->body_boundary.items);
    free(flow->face_boundary.items);
    free(flow);
}

const wk_flow_info *wk_flow_describe(const wk_flow *flow)
{
    return flow ? &flow->info : NULL;
}

wk_status wk_flow_set_precision(wk_flow *flow, wk_flow_precision precision)
{
    wk_status st = wki_flow_before_start(flow);
    if (st != WK_OK)
        return st;
    if ((unsigned)precision > WK_FLOW_F16)
        return wki_fail(flow->ctx, WK_BAD_ARGUMENT, "%d is no wk_flow_precision", (int)precision);
    flow->info.precision = precision;
    flow->info.population_bytes = precision == WK_FLOW_F64 ? 8 : precision == WK_FLOW_F32 ? 4 : 2;
    return WK_OK;
}

wk_status wk_flow_set_omega(wk_flow *flow, double omega)
{
    wk_status st = wki_flow_before_start(flow);
    if (st == WK_OK)
        st = check_number(flow, "omega", omega, omega > 0 && omega < 2, "above 0 and below 2");
    if (st == WK_OK) {
        flow->info.omega = flow->physics.omega = omega;
        flow->info.viscosity = (2 / omega - 1) / 6;
    }
    return st;
}

wk_status wk_flow_set_trt(wk_flow *flow, double magic)
{
    wk_status st = wki_flow_before_start(flow);
    if (st == WK_OK)
        st = check_number(flow, "TRT's parameter", magic, magic >= 0, "0 or more");
    if (st == WK_OK)
        flow->physics.magic = magic;
    return st;
}

/* 3/16 puts walls where they should be, but on a coarse grid it leaves the odd moments too little
 * damped. With their relaxation time less a half at k over the square of a cell's Reynolds number,
 * a cylinder's wake in a channel was stable at k = 100 and not at 200. This ends at BGK. */
double wk_flow_usual_magic(double omega, double speed)
{
    double even = 1 / omega - 0.5, reynolds = fmax(speed * 3 / even, 1e-3);
    return fmin(3.0 / 16, even * fmax(70 / (reynolds * reynolds), even));
}

wk_status wk_flow_set_smagorinsky(wk_flow *flow, double constant)
{
    wk_status st = wki_flow_before_start(flow);
    if (st == WK_OK)
        st = check_number(flow, "Smagorinsky's constant", constant, constant >= 0 && constant <= 1,
                          "from 0 to 1");
    if (st == WK_OK)
        flow->physics.smagorinsky = constant;
    return st;
}

wk_status wk_flow_set_incompressible(wk_flow *flow, int on)
{
    wk_status st = wki_flow_before_start(flow);
    if (st == WK_OK)
        flow->physics.incompressible = on != 0;
    return st;
}

wk_status wk_flow_set_density(wk_flow *flow, double density)
{
    wk_status st = wki_flow_before_start(flow);
    if (st == WK_OK)
        st = check_number(flow, "the density", density, density > 0, "above 0");
    if (st == WK_OK)
        flow->info.density = density;
    return st;
}

wk_status wk_flow_set_initial_velocity(wk_flow *flow, const double velocity[3])
{
    wk_status st = wki_flow_before_start(flow);
    if (st == WK_OK)
        st = check_velocity(flow, "initial velocity", velocity);
    if (st == WK_OK)
        memcpy(flow->initial_velocity, velocity, sizeof flow->initial_velocity);
    return st;
}

wk_status wk_flow_set_acceleration(wk_flow *flow, const double acceleration[3])
{
    wk_status st = wki_flow_before_start(flow);
    if (st == WK_OK)
        st = check_velocity(flow, "acceleration", acceleration);
    if (st == WK_OK)
        memcpy(flow->physics.acceleration, acceleration, sizeof flow->physics.acceleration);
    return st;
}

static wk_status may_set_face(const wk_flow *flow, wk_flow_face face)
{
    wk_status st = wki_flow_before_start(flow);
    return st == WK_OK ? wki_flow_check_face(flow, face) : st;
}

wk_status wk_flow_set_wall(wk_flow *flow, wk_flow_face face, const double velocity[3])
{
    const double *v = velocity ? velocity : (const double[3]){0};
    wk_status st = may_set_face(flow, face);
    if (st == WK_OK)
        st = check_velocity(flow, "wall's velocity", v);
    if (st == WK_OK)
        st = check_number(flow, "a wall's velocity across itself", v[face / 2], v[face / 2] == 0,
                          "0; an inlet lets fluid through");
    if (st == WK_OK)
        flow->faces[face] =
            (wki_flow_face){.kind = v[0] != 0 || v[1] != 0 || v[2] != 0 ? MOVING_WALL : WALL,
                            .velocity = {v[0], v[1], v[2]}};
    return st;
}

wk_status wk_flow_set_inlet(wk_flow *flow, wk_flow_face face, const double velocity[3],
                            wk_flow_profile profile)
{
    wk_status st = may_set_face(flow, face);
    if (st == WK_OK)
        st = check_velocity(flow, "inlet's velocity", velocity);
    if (st == WK_OK && (unsigned)profile > WK_FLOW_PARABOLIC)
        st = wki_fail(flow->ctx, WK_BAD_ARGUMENT, "%d is no wk_flow_profile", (int)profile);
    if (st == WK_OK)
        flow->faces[face] = (wki_flow_face){
            .kind = INLET, .profile = profile, .velocity = {velocity[0], velocity[1], velocity[2]}};
    return st;
}

wk_status wk_flow_set_outlet(wk_flow *flow, wk_flow_face face, double density)
{
    wk_status st = may_set_face(flow, face);
    if (st == WK_OK)
        st = check_number(flow, "the outlet's density", density, density > 0, "above 0");
    if (st == WK_OK)
        flow->faces[face] = (wki_flow_face){.kind = OUTLET, .density = density};
    return st;
}

wk_status wk_flow_set_flow_rate(wk_flow *flow, wk_flow_face inlet, double rate)
{
    wk_status st = may_set_face(flow, inlet);
    if (st == WK_OK && (flow->faces[inlet].kind != INLET ||
                        flow->faces[inlet].velocity[inlet / 2] * (inlet % 2 ? -1 : 1) <= 0))
        return wki_fail(flow->ctx, WK_BAD_ARGUMENT,
                        "a flow rate needs an inlet whose velocity enters the grid");
    if (st == WK_OK)
        st = check_number(flow, "the flow rate", rate, rate > 0, "above 0");
    if (st == WK_OK)
        flow->faces[inlet].flow_rate = rate;
    return st;
}

wk_status wk_flow_set_slip(wk_flow *flow, wk_flow_face face)
{
    wk_status st = may_set_face(flow, face);
    if (st == WK_OK)
        flow->faces[face] = (wki_flow_face){.kind = SLIP};
    return st;
}

wk_status wk_flow_set_open(wk_flow *flow, wk_flow_face face, double density, const double stream[3],
                           double absorption)
{
    const double *v = stream ? stream : (const double[3]){0};
    wk_status st = may_set_face(flow, face);
    if (st == WK_OK)
        st = check_number(flow, "the open face's density", density, density > 0, "above 0");
    if (st == WK_OK)
        st = check_velocity(flow, "stream", v);
    if (st == WK_OK)
        st = check_number(flow, "absorption", absorption, absorption >= 0, "0 or more");
    if (st == WK_OK)
        flow->faces[face] = (wki_flow_face){.kind = OPEN,
                                            .velocity = {v[0], v[1], v[2]},
                                            .density = density,
                                            .absorption = absorption,
                                            .has_stream = stream != NULL};
    return st;
}

wk_status wk_flow_set_ramp(wk_flow *flow, uint64_t steps)
{
    wk_status st = wki_flow_before_start(flow);
    if (st == WK_OK)
        st = check_number(flow, "the ramp", (double)steps, steps <= MAX_RAMP_STEPS,
                          "at most 2^30 steps");
    if (st == WK_OK)
        flow->physics.ramp_steps = steps;
    return st;
}

wk_status wk_flow_set_drive(wk_flow *flow, int axis, size_t index, double accel)
{
    wk_status st = wki_flow_before_start(flow);
    if (st != WK_OK)
        return st;
    if (flow->info.dimensions != 2)
        return wki_fail(flow->ctx, WK_BAD_ARGUMENT, "the classic drive needs two dimensions");
    if (axis < 0 || axis > 1 || index >= flow->info.size[axis])
        return wki_fail(flow->ctx, WK_BAD_ARGUMENT, "the grid has no line %zu along axis %d", index,
                        axis);
    st = check_number(flow, "accel", accel, true, "finite");
    if (st == WK_OK) {
        flow->driven_axis = axis;
        flow->driven_index = index;
        flow->physics.drive = accel;
    }
    return st;
}

wk_status wk_flow_set_average(wk_flow *flow, wk_flow_average average, size_t column)
{
    wk_status st = wki_flow_before_start(flow);
    if (st != WK_OK)
        return st;
    if ((unsigned)average > WK_FLOW_MEAN_VELOCITY)
        return wki_fail(flow->ctx, WK_BAD_ARGUMENT, "%d is no wk_flow_average", (int)average);
    if (average == WK_FLOW_MEAN_VELOCITY && column >= flow->info.size[0])
        return wki_fail(flow->ctx, WK_BAD_ARGUMENT, "column %zu is not below %zu", column,
                        flow->info.size[0]);
    flow->physics.average = average;
    flow->averaged_column = average == WK_FLOW_MEAN_VELOCITY ? column : 0;
    return WK_OK;
}

wk_status wk_flow_set_motion(wk_flow *flow, int body, const double velocity[3],
                             const double spin[3], const double centre[3])
{
    wk_status st = wki_flow_before_start(flow);
    if (st == WK_OK)
        st = wki_flow_check_body(flow, body);
    if (st == WK_OK)
        st = check_velocity(flow, "body's velocity", velocity);
    if (st == WK_OK)
        st = check_vector(flow, "spin", spin);
    if (st == WK_OK)
        st = check_vector(flow, "centre", centre);
    if (st == WK_OK && flow->info.dimensions == 2 && (spin[0] != 0 || spin[1] != 0))
        st = wki_fail(flow->ctx, WK_BAD_ARGUMENT, "in two dimensions a body spins about z alone");
    if (st == WK_OK) {
        wki_flow_motion *motion = &flow->motions[body];
        memcpy(motion->velocity, velocity, sizeof motion->velocity);
        memcpy(motion->spin, spin, sizeof motion->spin);
        memcpy(motion->centre, centre, sizeof motion->centre);
    }
    return st;
}

wk_status wk_flow_set_variant(wk_flow *flow, const char *variant)
{
    wk_status st = wki_flow_before_start(flow);
    if (st != WK_OK)
        return st;
    for (size_t i = 0; i < WKI_COUNT_OF(variants); i++) {
        if (variant ? strcmp(variant, variants[i].name) == 0 : i == MULTI_STEP) {
            flow->variant = (wki_flow_variant)i;
            flow->info.variant = variants[i].name;
            return WK_OK;
        }
    }
    return wki_fail(flow->ctx, WK_BAD_ARGUMENT, "there is no variant \"%.40s\": use %s, %s or %s",
                    variant, variants[0].name, variants[1].name, variants[2].name);
}

wk_status wk_flow_set_launch(wk_flow *flow, const unsigned block[2], const unsigned grid[2])
{
    static const unsigned none[2] = {0, 0};
    wk_status st = wki_flow_before_start(flow);
    if (st != WK_OK)
        return st;
    block = block ? block : none;
    grid = grid ? grid : none;
    if (!block[0] != !block[1] || (uint64_t)block[0] * block[1] > MAX_BLOCK_THREADS)
        return wki_fail(flow->ctx, WK_BAD_ARGUMENT,
                        "a block of %u x %u must have from 1 to %d threads", block[0], block[1],
                        MAX_BLOCK_THREADS);
    if (!grid[0] != !grid[1] || (uint64_t)grid[0] * grid[1] > INT32_MAX)
        return wki_fail(flow->ctx, WK_BAD_ARGUMENT,
                        "a grid of %u x %u must have from 1 to 2^31 - 1 blocks", grid[0], grid[1]);
    memcpy(flow->block, block, sizeof flow->block);
    memcpy(flow->blocks, grid, sizeof flow->blocks);
    return WK_OK;
}

wk_status wk_flow_set_in_place(wk_flow *flow, int on)
{
    wk_status st = wki_flow_before_start(flow);
    if (st == WK_OK)
        flow->in_place_asked = on != 0;
    return st;
}

wk_status wk_flow_set_part(wk_flow *flow, const wk_flow_box *owned, const size_t halo[3])
{
    wk_status st = wki_flow_before_start(flow);
    if (st != WK_OK)
        return st;
    if (!owned || !halo)
        return wki_fail(flow->ctx, WK_BAD_ARGUMENT, "the box or the halo is NULL");
    if (flow->kinds)
        return wki_fail(flow->ctx, WK_BAD_ARGUMENT, "a part must be set before any obstacle");
    for (int a = 0; a < 3; a++) {
        size_t n = flow->info.size[a];
        size_t count = owned->count[a];
        if (owned->stride[a] > 1 || !count || count > n || (size_t)owned->first[a] > n - count)
            return wki_fail(flow->ctx, WK_BAD_ARGUMENT,
                            "the part is not a whole box within the grid along axis %d", a);
        if (halo[a] == 0 ? count != n : a >= flow->info.dimensions)
            return wki_fail(flow->ctx, WK_BAD_ARGUMENT, "axis %d %s", a,
                            halo[a] ? "of a flat grid has no halo" : "is split, and needs a halo");
        if (halo[a] && (halo[a] > MAX_SIDE || count + 2 * (halo[a] + 1) > MAX_SIDE))
            return wki_fail(flow->ctx, WK_BAD_ARGUMENT,
                            "with its halos the part is over 2^30 cells along axis %d", a);
    }
    wki_flow_grid *geometry = &flow->geometry;
    for (int a = 0; a < 3; a++) {
        int margin = halo[a] ? (int)halo[a] + 1 : 0;
        flow->origin[a] = owned->first[a] - margin;
        geometry->owned_low[a] = margin;
        geometry->owned_high[a] = margin + (int)owned->count[a];
        geometry->size[a] = geometry->owned_high[a] + margin;
    }
    geometry->cell_pitch = wki_round_up((size_t)geometry->size[0], ROW_ALIGNMENT);
    return WK_OK;
}
