#include "flow/cases.h"
#include "warpkit/flow_shapes.h"

#include <stdlib.h>

static double between(double low, double high)
{
    return low + (high - low) * (double)(next_random() >> 11) * 0x1p-53;
}

static bool one_in(size_t n)
{
    return random_below(n) == 0;
}

static void random_face(flow_case *c, int index)
{
    wki_flow_face *face = &c->faces[index];
    face->kind = (wki_flow_face_kind)(OUTLET + random_below(4));
    face->density = face->kind == OUTLET ? c->density * between(0.99, 1.01) : 0;
    face->profile = face->kind == INLET && one_in(2) ? WK_FLOW_PARABOLIC : WK_FLOW_UNIFORM;
    for (int a = 0; a < c->dims; a++)
        if (face->kind == INLET || (face->kind == MOVING_WALL && a != index / 2))
            face->velocity[a] = between(-0.02, 0.02);
}

static void random_obstacles(flow_case *c)
{
    c->speck_count = (int)random_below(wki_min(MOST_SPECKS, cells_of(c) / 40) + 1);
    for (int i = 0; i < c->speck_count; i++)
        for (int a = 0; a < 3; a++)
            c->specks[i][a] = (int64_t)random_below((size_t)c->size[a]);
    int least = c->size[0];
    for (int a = 0; a < c->dims; a++)
        least = c->size[a] < least ? c->size[a] : least;
    if (least >= 7 && !one_in(4)) {
        c->radius = between(1, least / 4.0);
        c->spin = one_in(2) ? between(-0.03, 0.03) / c->radius : 0;
        for (int a = 0; a < 3; a++)
            c->centre[a] = a < c->dims ? between(0.5, c->size[a] - 0.5) : 0.5;
    }
}

flow_case random_flow_case(int nx, int ny, int nz)
{
    flow_case c = {.dims = nz == 1 ? 2 : 3, .driven_axis = -1};
    const int most[3] = {nx, ny, nz};
    for (int a = 0; a < 3; a++) {
        int side = 1 + (int)random_below((size_t)most[a]);
        c.size[a] = a == 2 && nz > 1 && side == 1 ? 2 : side;
    }
    c.precision = (wk_flow_precision)random_below(3);
    c.omega = between(0.7, 1.9);
    c.magic = one_in(2) ? between(0.1, 0.25) : 0;
    c.smagorinsky = one_in(4) ? 0.17 : 0;
    c.density = between(0.1, 3);
    c.incompressible = one_in(3);
    bool forced = one_in(4);
    for (int a = 0; a < c.dims; a++) {
        c.acceleration[a] = forced ? between(-1e-4, 1e-4) : 0;
        if (c.size[a] >= 7 && one_in(2)) {
            random_face(&c, 2 * a);
            random_face(&c, 2 * a + 1);
        }
    }
    c.ramp = one_in(2) ? (int)random_below(12) : 0;
    if (c.dims == 2 && one_in(2)) {
        c.driven_axis = (int)random_below(2);
        c.driven_index = (int)random_below((size_t)c.size[c.driven_axis]);
        c.accel = between(0, 0.005);
    }
    c.average = (wk_flow_average)random_below(3);
    c.column = (int)random_below((size_t)c.size[0]);
    random_obstacles(&c);
    c.seed = next_random();
    return c;
}

flow_case random_rich_case(int nx, int ny, int nz)
{
    flow_case c = random_flow_case(nx, ny, nz);
    c.beyond_reference = true;
    for (int i = 0; i < FACES; i++) {
        wki_flow_face *face = &c.faces[i];
        if (face->kind == OUTLET && !one_in(4)) {
            face->kind = OPEN;
            face->absorption = one_in(3) ? 0 : between(2, 50);
            face->has_stream = one_in(2);
            face->velocity[i < 2] = between(-0.02, 0.02);
        } else if (face->kind == WALL && one_in(2)) {
            face->kind = SLIP;
        }
    }
    return c;
}

size_t cells_of(const flow_case *c)
{
    return (size_t)c->size[0] * (size_t)c->size[1] * (size_t)c->size[2];
}

bool in_ball(const flow_case *c, const double point[3])
{
    double squared = 0;
    for (int a = 0; a < 3; a++)
        squared += (point[a] - c->centre[a]) * (point[a] - c->centre[a]);
    return squared < c->radius * c->radius;
}

static int ball_test(void *user, const double point[3])
{
    return in_ball(user, point);
}

void first_state(const flow_case *c, const int64_t cell[3], double state[4])
{
    uint64_t stream = c->seed;
    for (int a = 0; a < 3; a++)
        stream = wki_random(stream + (uint64_t)((cell[a] % c->size[a] + c->size[a]) % c->size[a]));
    for (int i = 0; i < 4; i++)
        state[i] =
            i > c->dims ? 0 : (double)(wki_random(stream + (uint64_t)i) % 2001) * 1e-5 - 0.01;
    state[0] = c->density * (1 + state[0]);
}

static void add_plate(const flow_case *c, wk_flow *flow)
{
    double x = c->size[0], y = c->size[1];
    const double corners[] = {0.2 * x, 0.3 * y,        0.8 * x, 0.6 * y,
                              0.8 * x, 0.6 * y + 0.05, 0.2 * x, 0.3 * y + 0.05};
    wk_shape *plate = NULL;
    assert_ok(wk_shape_polygon(ctx, corners, 4, &plate));
    if (x >= 7 && y >= 7)
        assert_ok(wk_flow_add_solid(flow, 2, plate, 0));
    wk_shape_close(plate);
}

void describe_case(const flow_case *c, wk_flow *flow)
{
    assert_ok(wk_flow_set_precision(flow, c->precision));
    assert_ok(wk_flow_set_omega(flow, c->omega));
    assert_ok(wk_flow_set_trt(flow, c->magic));
    assert_ok(wk_flow_set_smagorinsky(flow, c->smagorinsky));
    assert_ok(wk_flow_set_density(flow, c->density));
    assert_ok(wk_flow_set_incompressible(flow, c->incompressible));
    assert_ok(wk_flow_set_acceleration(flow, c->acceleration));
    assert_ok(wk_flow_set_ramp(flow, (uint64_t)c->ramp));
    assert_ok(wk_flow_set_average(flow, c->average, (size_t)c->column));
    for (wk_flow_face i = 0; i <= WK_FLOW_Z_HIGH; i++) {
        const wki_flow_face *face = &c->faces[i];
        if (face->kind == OUTLET)
            assert_ok(wk_flow_set_outlet(flow, i, face->density));
        else if (face->kind == OPEN)
            assert_ok(wk_flow_set_open(flow, i, face->density,
                                       face->has_stream ? face->velocity : NULL, face->absorption));
        else if (face->kind == SLIP)
            assert_ok(wk_flow_set_slip(flow, i));
        else if (face->kind == INLET)
            assert_ok(wk_flow_set_inlet(flow, i, face->velocity, face->profile));
        else if (face->kind != PERIODIC)
            assert_ok(wk_flow_set_wall(flow, i, face->kind == WALL ? NULL : face->velocity));
    }
    flow->first_rules = !c->beyond_reference;
    for (int target = 0; c->beyond_reference && target < FACES + c->dims; target++)
        if ((target < 2 * c->dims || target >= FACES) && c->seed >> target & 1)
            assert_ok(wk_flow_vary_by_formula(flow, target, target % 2 ? "cos(t/3)" : "t/20"));
    if (c->beyond_reference)
        add_plate(c, flow);
    if (c->driven_axis >= 0)
        assert_ok(wk_flow_set_drive(flow, c->driven_axis, (size_t)c->driven_index, c->accel));
    assert_ok(wk_flow_add_cells(flow, 0, &c->specks[0][0], (size_t)c->speck_count));
    if (c->radius > 0) {
        double low[3];
        double high[3];
        for (int a = 0; a < 3; a++) {
            low[a] = c->centre[a] - c->radius;
            high[a] = c->centre[a] + c->radius;
        }
        assert_ok(wk_flow_add_shape(flow, 1, ball_test, (void *)c, low, high, 0));
        assert_ok(
            wk_flow_set_motion(flow, 1, (double[3]){0}, (double[3]){0, 0, c->spin}, c->centre));
    }
}

void write_first_state(const flow_case *c, const flow_way *way, wk_flow *flow)
{
    wk_flow_box box = {0};
    size_t count = 1;
    for (int a = 0; a < 3; a++) {
        box.first[a] = (way->part ? way->part->first[a] : 0) - (int64_t)way->halo[a];
        box.count[a] = (way->part ? way->part->count[a] : (size_t)c->size[a]) + 2 * way->halo[a];
        count *= box.count[a];
    }
    double *density = must_alloc(4 * count * sizeof *density);
    double *velocity = density + count;
    for (size_t i = 0; i < count; i++) {
        int64_t cell[3] = {box.first[0] + (int64_t)(i % box.count[0]),
                           box.first[1] + (int64_t)(i / box.count[0] % box.count[1]),
                           box.first[2] + (int64_t)(i / box.count[0] / box.count[1])};
        double state[4];
        first_state(c, cell, state);
        density[i] = state[0];
        for (size_t a = 0; a < 3; a++)
            velocity[3 * i + a] = state[1 + a];
    }
    assert_ok(wk_flow_write(flow, &box, density, velocity));
    free(density);
}

wk_flow *start_case(const flow_case *c, flow_way way)
{
    wk_flow *flow = NULL;
    assert_ok(wk_flow_open(way.context ? way.context : ctx, (size_t)c->size[0], (size_t)c->size[1],
                           (size_t)c->size[2], &flow));
    if (way.part)
        assert_ok(wk_flow_set_part(flow, way.part, way.halo));
    describe_case(c, flow);
    if (way.variant)
        assert_ok(wk_flow_set_variant(flow, way.variant));
    assert_ok(wk_flow_set_in_place(flow, way.in_place));
    assert_ok(wk_flow_set_launch(flow, way.block, way.grid));
    assert_ok(wk_flow_set_statistics(flow, way.statistics));
    flow->tuning = way.tuning;
    assert_ok(wk_flow_start(flow));
    write_first_state(c, &way, flow);
    return flow;
}

void *populations_of(wk_flow *flow, const wk_flow_box *box, size_t *bytes)
{
    const wk_flow_info *info = wk_flow_describe(flow);
    const size_t *count = box ? box->count : info->size;
    *bytes = count[0] * count[1] * count[2] * (size_t)info->directions * info->population_bytes;
    void *populations = must_alloc(*bytes);
    assert_ok(wk_flow_read_populations(flow, box, populations));
    return populations;
}
