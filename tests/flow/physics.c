/* Flows whose answers are known, and the laws that any flow keeps. */
#include "support/harness.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static wk_flow *open_flow(size_t nx, size_t ny, size_t nz, double omega)
{
    wk_flow *flow = NULL;
    assert_ok(wk_flow_open(ctx, nx, ny, nz, &flow));
    assert_ok(wk_flow_set_precision(flow, WK_FLOW_F64));
    assert_ok(wk_flow_set_omega(flow, omega));
    return flow;
}

static void set_walls(wk_flow *flow, wk_flow_face first, wk_flow_face last)
{
    for (wk_flow_face face = first; face <= last; face++)
        assert_ok(wk_flow_set_wall(flow, face, NULL));
}

static double viscosity_of(const wk_flow *flow)
{
    return wk_flow_describe(flow)->viscosity;
}

typedef void velocity_field(const double point[3], const double *parameters, double u[3]);

static size_t cell_count(const wk_flow *flow)
{
    const size_t *n = wk_flow_describe(flow)->size;
    return n[0] * n[1] * n[2];
}

static void centre_of(const wk_flow *flow, size_t cell, double point[3])
{
    for (int a = 0; a < 3; a++) {
        point[a] = (double)(cell % wk_flow_describe(flow)->size[a]) + 0.5;
        cell /= wk_flow_describe(flow)->size[a];
    }
}

/* The relative error of the fluid cells' velocities, in the two-norm. Closes the solver. */
static double final_error(wk_flow *flow, velocity_field *exact, const double *parameters)
{
    double *state = must_alloc(5 * cell_count(flow) * sizeof *state);
    assert_ok(wk_flow_read(flow, WK_FLOW_STATE, NULL, WK_F64, state));
    double error = 0;
    double norm = 0;
    for (size_t cell = 0; cell < cell_count(flow); cell++) {
        double point[3];
        double u[3] = {0, 0, 0};
        centre_of(flow, cell, point);
        exact(point, parameters, u);
        for (size_t a = 0; a < 3 && state[5 * cell + 4] == 0; a++) {
            error += pow(state[5 * cell + 1 + a] - u[a], 2);
            norm += u[a] * u[a];
        }
    }
    free(state);
    wk_flow_close(flow);
    return sqrt(error / norm);
}

static void assert_second_order(const char *name, double (*error_at)(size_t n), size_t n)
{
    double coarse = error_at(n);
    double fine = error_at(2 * n);
    double order = log2(coarse / fine);
    print_message("%s: error %.3g at %zu cells, %.3g at %zu: order %.2f\n", name, coarse, n, fine,
                  2 * n, order);
    assert_true(order > 1.8 && fine < 0.02);
}

/* ---- Poiseuille flow; the parameters are the width, and the acceleration over the viscosity ----
 */

static void between_plates(const double point[3], const double *p, double u[3])
{
    u[0] = p[1] / 2 * (point[1] - 1) * (p[0] + 1 - point[1]);
}

static void in_square_duct(const double point[3], const double *p, double u[3])
{
    between_plates(point, p, u);
    for (int k = 1; k < 100; k += 2) {
        double wave = k * M_PI / p[0];
        u[0] -= 4 * p[1] / (p[0] * pow(wave, 3)) * sin(wave * (point[1] - 1)) *
                cosh(wave * (point[2] - 1 - p[0] / 2)) / cosh(wave * p[0] / 2);
    }
}

static wk_flow *forced_channel(size_t n, bool duct, double magic, double parameters[2])
{
    wk_flow *flow = open_flow(2, n + 2, duct ? n + 2 : 1, 0.8);
    parameters[0] = (double)n;
    parameters[1] = 0.8 / pow((double)n, 3);
    set_walls(flow, WK_FLOW_Y_LOW, duct ? WK_FLOW_Z_HIGH : WK_FLOW_Y_HIGH);
    assert_ok(wk_flow_set_trt(flow, magic));
    assert_ok(
        wk_flow_set_acceleration(flow, (double[3]){parameters[1] * viscosity_of(flow), 0, 0}));
    assert_ok(wk_flow_start(flow));
    assert_ok(wk_flow_run(flow, (duct ? 4 : 14) * n * n, NULL));
    return flow;
}

static double plates_error(size_t n)
{
    double parameters[2];
    return final_error(forced_channel(n, false, 0, parameters), between_plates, parameters);
}

static double duct_error(size_t n)
{
    double parameters[2];
    return final_error(forced_channel(n, true, 0, parameters), in_square_duct, parameters);
}

static void poiseuille_flow_converges(void **state)
{
    (void)state;
    assert_second_order("plates", plates_error, 16);
    assert_second_order("duct", duct_error, 12);
}

static void trt_gives_a_channel_exactly(void **state)
{
    (void)state;
    double p[2];
    wk_flow *flow = forced_channel(10, false, 3.0 / 16, p);
    double acceleration = p[1] * viscosity_of(flow);
    double force[3];
    assert_ok(wk_flow_face_force(flow, WK_FLOW_Y_HIGH, force));
    assert_true(fabs(force[0] / (acceleration * 2 * 10 / 2) - 1) < 1e-9);
    double stress[6];
    wk_flow_box beside_wall = {.first = {0, 1, 0}, .count = {1, 1, 1}};
    assert_ok(wk_flow_read(flow, WK_FLOW_STRESS, &beside_wall, WK_F64, stress));
    assert_true(fabs(stress[3] / (acceleration * 4.5) - 1) < 1e-6);
    assert_true(final_error(flow, between_plates, p) < 1e-9);
}

static double fed_channel_error(size_t n)
{
    wk_flow *flow = open_flow(4 * n + 1, n + 2, 1, 1.2);
    double peak = 0.2 / (double)n;
    set_walls(flow, WK_FLOW_Y_LOW, WK_FLOW_Y_HIGH);
    assert_ok(wk_flow_set_incompressible(flow, 1));
    assert_ok(wk_flow_set_inlet(flow, WK_FLOW_X_LOW, (double[3]){peak, 0, 0}, WK_FLOW_PARABOLIC));
    assert_ok(wk_flow_set_outlet(flow, WK_FLOW_X_HIGH, 1));
    assert_ok(wk_flow_start(flow));
    assert_ok(wk_flow_run(flow, 30 * n * n, NULL));
    return final_error(flow, between_plates, (double[2]){(double)n, 8 * peak / (double)(n * n)});
}

static void an_inlet_and_an_outlet_keep_the_parabola(void **state)
{
    (void)state;
    assert_second_order("fed channel", fed_channel_error, 8);
}

static void an_outlet_is_stable_at_low_viscosity(void **state)
{
    (void)state;
    for (size_t nz = 1; nz <= 2; nz++) {
        wk_flow *flow =
            open_flow(nz == 1 ? 120 : 47, nz == 1 ? 42 : 18, nz, 1 / (3 * 0.0017 + 0.5));
        set_walls(flow, WK_FLOW_Y_LOW, WK_FLOW_Y_HIGH);
        assert_ok(wk_flow_set_inlet(flow, WK_FLOW_X_LOW, (double[3]){0.05, 0, 0}, WK_FLOW_UNIFORM));
        assert_ok(wk_flow_set_outlet(flow, WK_FLOW_X_HIGH, 1));
        assert_ok(wk_flow_set_ramp(flow, 800));
        assert_ok(wk_flow_start(flow));
        assert_ok(wk_flow_run(flow, 4000, NULL));
        assert_true(wk_flow_describe(flow)->max_speed < 0.1);
        wk_flow_close(flow);
    }
}

/* ---- The Taylor-Green vortex; the parameters are the wave number and the amplitude ---- */

static void flat_vortex(const double point[3], const double *p, double u[3])
{
    u[0] = p[1] * sin(p[0] * point[0]) * cos(p[0] * point[1]);
    u[1] = -p[1] * cos(p[0] * point[0]) * sin(p[0] * point[1]);
}

/* The same vortex, which solves the full equations, turned into the plane of (1, -1, 0) and
 * (1, 1, 1) so that it uses every direction. */
static void tilted_vortex(const double point[3], const double *p, double u[3])
{
    double across = p[0] * (point[0] - point[1]);
    double along = p[0] * (point[0] + point[1] + point[2]);
    double first = p[1] * sin(across) * cos(along) / 2;
    double second = -p[1] * cos(across) * sin(along) / 3;
    memcpy(u, (double[3]){first + second, second - first, second}, 3 * sizeof *u);
}

static double vortex_error(size_t n, bool tilted)
{
    wk_flow *flow = open_flow(n, n, tilted ? n : 1, 1.25);
    double p[2] = {2 * M_PI / (double)n, 0.3 / (double)n};
    velocity_field *exact = tilted ? tilted_vortex : flat_vortex;
    double *density = must_alloc(4 * cell_count(flow) * sizeof *density);
    double *velocity = density + cell_count(flow);
    for (size_t cell = 0; cell < cell_count(flow); cell++) {
        double x[3];
        centre_of(flow, cell, x);
        velocity[3 * cell + 2] = 0;
        exact(x, p, velocity + 3 * cell);
        double waves =
            tilted ? cos(2 * p[0] * (x[0] - x[1])) / 2 + cos(2 * p[0] * (x[0] + x[1] + x[2])) / 3
                   : cos(2 * p[0] * x[0]) + cos(2 * p[0] * x[1]);
        density[cell] = 1 + 3 * p[1] * p[1] / 4 * waves;
    }
    assert_ok(wk_flow_start(flow));
    assert_ok(wk_flow_write(flow, NULL, density, velocity));
    free(density);
    size_t steps = n * n / 16;
    assert_ok(wk_flow_run(flow, steps, NULL));
    p[1] *= exp(-(tilted ? 5 : 2) * viscosity_of(flow) * p[0] * p[0] * (double)steps);
    return final_error(flow, exact, p);
}

static double flat_vortex_error(size_t n)
{
    return vortex_error(n, false);
}

static double tilted_vortex_error(size_t n)
{
    return vortex_error(n, true);
}

static void the_taylor_green_vortex_converges(void **state)
{
    (void)state;
    assert_second_order("vortex in 2-D", flat_vortex_error, 32);
    assert_second_order("vortex in 3-D", tilted_vortex_error, 20);
}

/* ---- Between cylinders; the parameters are the centre, the two radii and the inner one's spin
 * ---- */

static double radius_at(const double point[3], const double *p)
{
    return hypot(point[0] - p[0], point[1] - p[0]);
}

static int in_rotor(void *user, const double point[3])
{
    return radius_at(point, user) < ((const double *)user)[1];
}

static int in_casing(void *user, const double point[3])
{
    return radius_at(point, user) > ((const double *)user)[2];
}

static void between_cylinders(const double point[3], const double *p, double u[3])
{
    double spin = p[3] * (pow(p[2] / radius_at(point, p), 2) - 1) / (pow(p[2] / p[1], 2) - 1);
    u[0] = -spin * (point[1] - p[0]);
    u[1] = spin * (point[0] - p[0]);
}

static double couette_error(size_t n, unsigned flags)
{
    wk_flow *flow = open_flow(n, n, 1, 1.2);
    double side = (double)n;
    double p[4] = {0.503 * side, 0.2 * side, 0.45 * side, 2 / (side * side)};
    const double low[3] = {0, 0, 0};
    const double high[3] = {side, side, 1};
    assert_ok(wk_flow_add_shape(flow, 0, in_rotor, p, low, high, flags));
    assert_ok(wk_flow_add_shape(flow, 1, in_casing, p, low, high, flags));
    assert_ok(
        wk_flow_set_motion(flow, 0, low, (double[3]){0, 0, p[3]}, (double[3]){p[0], p[0], 0}));
    assert_ok(wk_flow_start(flow));
    assert_ok(wk_flow_run(flow, n * n, NULL));
    return final_error(flow, between_cylinders, p);
}

static double curved_couette_error(size_t n)
{
    return couette_error(n, 0);
}

static void curved_walls_beat_a_staircase(void **state)
{
    (void)state;
    assert_second_order("cylinders", curved_couette_error, 32);
    assert_true(couette_error(64, WK_FLOW_STAIRCASE) > 4 * couette_error(64, 0));
}

/* Its cut side faces the cells at the grid's other end, which are far from its centre. */
static void a_rotor_cut_by_a_periodic_face_keeps_its_speed(void **state)
{
    (void)state;
    wk_flow *flow = open_flow(60, 12, 1, 1);
    double p[2] = {2, 4};
    const double low[3] = {0, 0, 0};
    assert_ok(wk_flow_add_shape(flow, 0, in_rotor, p, low, (double[3]){6, 6, 1}, 0));
    assert_ok(wk_flow_set_motion(flow, 0, low, (double[3]){0, 0, 0.002}, (double[3]){2, 2, 0}));
    assert_ok(wk_flow_start(flow));
    assert_ok(wk_flow_run(flow, 20, NULL));
    double speed = wk_flow_describe(flow)->max_speed;
    assert_true(speed > 0.004 && speed < 0.01);
    wk_flow_close(flow);
}

/* ---- Laws ---- */

static void a_body_carries_the_whole_force(void **state)
{
    (void)state;
    wk_flow *flow = open_flow(8, 7, 6, 1);
    assert_ok(wk_flow_set_density(flow, 2));
    assert_ok(wk_flow_set_acceleration(flow, (double[3]){1e-5, -2e-5, 3e-5}));
    assert_ok(wk_flow_add_cells(flow, 3, (int64_t[6]){1, 1, 1, 2, 1, 1}, 2));
    assert_ok(wk_flow_add_mask(flow, 7, &(wk_flow_box){{5, 0, 4}, {1, 4, 1}, {0, 2, 0}},
                               (uint8_t[4]){1, 1, 0, 9}));
    assert_ok(wk_flow_start(flow));
    assert_int_equal(wk_flow_describe(flow)->fluid_cells, 8 * 7 * 6 - 5);
    assert_ok(wk_flow_run(flow, 2000, NULL));
    double forces[3][3];
    assert_ok(wk_flow_body_force(flow, 3, forces[0]));
    assert_ok(wk_flow_body_force(flow, 7, forces[1]));
    assert_ok(wk_flow_body_force(flow, WK_FLOW_ALL_BODIES, forces[2]));
    assert_true(fabs(forces[2][2] / (2 * 3e-5 * (8 * 7 * 6 - 5)) - 1) < 1e-3);
    assert_true(forces[0][0] > 0 && fabs(forces[0][0] + forces[1][0] - forces[2][0]) < 1e-15);
    wk_flow_close(flow);
}

static void a_cavity_keeps_its_mass(void **state)
{
    (void)state;
    const double bounds[] = {[WK_FLOW_F32] = 1e-7, [WK_FLOW_F64] = 1e-14, [WK_FLOW_F16] = 1e-3};
    for (wk_flow_precision precision = WK_FLOW_F32; precision <= WK_FLOW_F16; precision++) {
        wk_flow *flow = open_flow(14, 12, 10, 1.5);
        assert_ok(wk_flow_set_precision(flow, precision));
        set_walls(flow, WK_FLOW_X_LOW, WK_FLOW_Z_HIGH);
        assert_ok(wk_flow_set_wall(flow, WK_FLOW_Y_HIGH, (double[3]){0.1, 0, 0.03}));
        assert_ok(wk_flow_start(flow));
        const wk_flow_info *info = wk_flow_describe(flow);
        assert_true(info->mass == 14 * 12 * 10);
        assert_ok(wk_flow_run(flow, 500, NULL));
        assert_true(fabs(info->mass / (14 * 12 * 10) - 1) < bounds[precision]);
        assert_true(info->max_speed > 0.05 && info->max_speed < 0.11);
        wk_flow_close(flow);
    }
}

static void no_net_flow_crosses_a_cavity(void **state)
{
    (void)state;
    wk_flow *flow = open_flow(15, 14, 1, 1);
    set_walls(flow, WK_FLOW_X_LOW, WK_FLOW_Y_LOW);
    assert_ok(wk_flow_set_wall(flow, WK_FLOW_Y_HIGH, (double[3]){0.05, 0, 0}));
    assert_ok(wk_flow_set_incompressible(flow, 1));
    assert_ok(wk_flow_set_average(flow, WK_FLOW_MEAN_VELOCITY, 7));
    assert_ok(wk_flow_start(flow));
    assert_ok(wk_flow_run(flow, 1000, NULL));
    assert_true(fabs(wk_flow_describe(flow)->average) < 1e-5);
    wk_flow_close(flow);
}

static void a_zero_inlet_stays_at_rest(void **state)
{
    (void)state;
    for (int i = 0; wk_flow_variant(i, NULL); i++) {
        wk_flow *flow = open_flow(20, 9, i == 1 ? 5 : 1, 1.9);
        assert_ok(wk_flow_set_precision(flow, (wk_flow_precision)i));
        assert_ok(wk_flow_set_variant(flow, wk_flow_variant(i, NULL)));
        set_walls(flow, WK_FLOW_Y_LOW, WK_FLOW_Y_HIGH);
        assert_ok(wk_flow_set_inlet(flow, WK_FLOW_X_LOW, (double[3]){0}, WK_FLOW_UNIFORM));
        assert_ok(wk_flow_set_outlet(flow, WK_FLOW_X_HIGH, 1));
        assert_ok(wk_flow_add_cells(flow, 0, (int64_t[3]){5, 4, 0}, 1));
        assert_ok(wk_flow_start(flow));
        assert_ok(wk_flow_run(flow, 100, NULL));
        assert_true(wk_flow_describe(flow)->max_speed == 0);
        wk_flow_close(flow);
    }
}

static void one_solid_cell_changes_the_flow(void **state)
{
    (void)state;
    for (int i = 0; wk_flow_variant(i / 2, NULL); i++) {
        double behind[2][3];
        for (size_t cells = 0; cells < 2; cells++) {
            wk_flow *flow = open_flow(150, 8, i % 2 ? 4 : 1, 1);
            assert_ok(wk_flow_set_variant(flow, wk_flow_variant(i / 2, NULL)));
            assert_ok(wk_flow_set_initial_velocity(flow, (double[3]){0.05, 0, 0}));
            assert_ok(wk_flow_add_cells(flow, 0, (int64_t[3]){149, 7, 0}, cells));
            assert_ok(wk_flow_start(flow));
            assert_ok(wk_flow_run(flow, 20, NULL));
            assert_ok(wk_flow_read(flow, WK_FLOW_VELOCITY,
                                   &(wk_flow_box){{0, 7, 0}, {1, 1, 1}, {0}}, WK_F64,
                                   behind[cells]));
            wk_flow_close(flow);
        }
        assert_true(fabs(behind[0][0] - 0.05) < 1e-14 && behind[1][0] < 0.04);
    }
}

static wk_status run_hard_driven_box(wk_flow_precision precision, double smagorinsky)
{
    enum { STEPS = 1000 };
    wk_flow *flow = open_flow(32, 32, 1, 1.999);
    assert_ok(wk_flow_set_precision(flow, precision));
    assert_ok(wk_flow_set_smagorinsky(flow, smagorinsky));
    set_walls(flow, WK_FLOW_X_LOW, WK_FLOW_Y_HIGH);
    assert_ok(wk_flow_set_drive(flow, 1, 30, 0.1));
    assert_ok(wk_flow_set_average(flow, WK_FLOW_MEAN_SPEED, 0));
    assert_ok(wk_flow_start(flow));
    double averages[STEPS];
    memset(averages, 0xFF, sizeof averages);
    wk_status st = wk_flow_run(flow, STEPS, averages);
    for (int i = 0; i < STEPS; i++)
        assert_true(averages[i] >= 0 && averages[i] < 1);
    assert_true(st == WK_OK || wk_flow_describe(flow)->step <= 500);
    wk_flow_close(flow);
    return st;
}

static void divergence_stops_the_run(void **state)
{
    (void)state;
    for (wk_flow_precision precision = WK_FLOW_F32; precision <= WK_FLOW_F16; precision++)
        assert_refused(run_hard_driven_box(precision, 0), WK_DIVERGED, "diverged by step");
    assert_ok(run_hard_driven_box(WK_FLOW_F32, 0.2));
}

int main(int argc, char **argv)
{
    /* The rest take tens of thousands of steps, which is too many for a checker. */
    const struct CMUnitTest short_tests[] = {
        cmocka_unit_test(a_rotor_cut_by_a_periodic_face_keeps_its_speed),
        cmocka_unit_test(one_solid_cell_changes_the_flow),
    };
    if (size_of_tests() == SMALL_TESTS)
        return RUN_TESTS(argc, argv, short_tests);

    const struct CMUnitTest tests[] = {
        cmocka_unit_test(poiseuille_flow_converges),
        cmocka_unit_test(trt_gives_a_channel_exactly),
        cmocka_unit_test(an_inlet_and_an_outlet_keep_the_parabola),
        cmocka_unit_test(an_outlet_is_stable_at_low_viscosity),
        cmocka_unit_test(the_taylor_green_vortex_converges),
        cmocka_unit_test(curved_walls_beat_a_staircase),
        cmocka_unit_test(a_rotor_cut_by_a_periodic_face_keeps_its_speed),
        cmocka_unit_test(a_body_carries_the_whole_force),
        cmocka_unit_test(a_cavity_keeps_its_mass),
        cmocka_unit_test(no_net_flow_crosses_a_cavity),
        cmocka_unit_test(a_zero_inlet_stays_at_rest),
        cmocka_unit_test(one_solid_cell_changes_the_flow),
        cmocka_unit_test(divergence_stops_the_run),
    };
    return RUN_TESTS(argc, argv, tests);
}
