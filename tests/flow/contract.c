/* What the solver promises besides its numbers: refusals, memory, and being stopped. */
#include "flow/cases.h"

#include <malloc.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const wk_status bad = WK_BAD_ARGUMENT;

static wk_flow *open_flow(size_t nx, size_t ny, size_t nz)
{
    wk_flow *flow = NULL;
    assert_ok(wk_flow_open(ctx, nx, ny, nz, &flow));
    return flow;
}

static int left_of(void *user, const double point[3])
{
    return point[0] < *(const double *)user;
}

static void wrong_settings_are_refused(void **state)
{
    (void)state;
    wk_flow *flow = NULL;
    assert_refused(wk_flow_open(ctx, 0, 4, 1, &flow), bad, "from 1 to 2^30");
    assert_refused(wk_flow_open(ctx, 1 << 30, 1 << 30, 1 << 30, &flow), WK_OUT_OF_MEMORY, "memory");
    assert_null(flow);
    assert_int_equal(wk_flow_set_omega(NULL, 1), bad);
    assert_int_equal(wk_flow_run(NULL, 1, NULL), bad);

    flow = open_flow(8, 6, 1);
    const double omegas[] = {0, 2, -1, 2.5, NAN};
    for (size_t i = 0; i < WKI_COUNT_OF(omegas); i++)
        assert_refused(wk_flow_set_omega(flow, omegas[i]), bad, "above 0 and below 2");
    assert_true(wk_flow_describe(flow)->omega == 1);
    assert_refused(wk_flow_set_density(flow, 0), bad, "above 0");
    assert_refused(wk_flow_set_density(flow, INFINITY), bad, "above 0");
    assert_refused(wk_flow_set_precision(flow, (wk_flow_precision)3), bad, "precision");
    assert_refused(wk_flow_set_initial_velocity(flow, (double[3]){0.6, 0, 0}), bad, "sound");
    assert_refused(wk_flow_set_acceleration(flow, (double[3]){0, 0, 1e-5}), bad, "two dimensions");
    assert_refused(wk_flow_set_wall(flow, WK_FLOW_Z_LOW, NULL), bad, "no face 4");
    assert_refused(wk_flow_set_wall(flow, WK_FLOW_X_LOW, (double[3]){0.1, 0, 0}), bad, "inlet");
    assert_refused(wk_flow_set_drive(flow, 1, 6, 0.01), bad, "no line 6");
    assert_refused(wk_flow_set_average(flow, WK_FLOW_MEAN_VELOCITY, 8), bad, "column 8");
    assert_refused(wk_flow_set_variant(flow, "fast"), bad, "four-kernels, fused or multi-step");
    assert_refused(wk_flow_set_launch(flow, (unsigned[2]){64, 32}, NULL), bad, "1024");
    assert_refused(wk_flow_set_part(flow, &(wk_flow_box){.count = {4, 6, 1}}, (size_t[3]){0}), bad,
                   "needs a halo");
    assert_refused(wk_flow_run(flow, 1, NULL), bad, "after wk_flow_start");

    assert_refused(wk_flow_add_cells(flow, 0, (int64_t[6]){1, 1, 0, 8, 0, 0}, 2), bad, "(8, 0, 0)");
    assert_refused(wk_flow_add_cells(flow, 0, (int64_t[3]){0, -1, 0}, 1), bad, "outside the grid");
    assert_refused(wk_flow_add_cells(flow, WK_MAX_BODIES, NULL, 0), bad, "body 120");
    assert_refused(
        wk_flow_add_mask(flow, 0, &(wk_flow_box){{7, 0, 0}, {2, 1, 1}, {0}}, (uint8_t[2]){1}), bad,
        "outside the grid");
    double edge = 0.3;
    assert_refused(
        wk_flow_add_shape(flow, 0, left_of, &edge, (double[3]){0}, (double[3]){1, 6, 1}, 0), bad,
        "no cell's centre");
    assert_refused(
        wk_flow_add_shape(flow, 0, left_of, &edge, (double[3]){9}, (double[3]){12, 6, 1}, 0), bad,
        "outside the grid");

    assert_ok(wk_flow_set_wall(flow, WK_FLOW_Y_LOW, NULL));
    assert_refused(wk_flow_start(flow), bad, "across y is periodic");
    assert_ok(wk_flow_set_wall(flow, WK_FLOW_Y_HIGH, NULL));
    assert_ok(wk_flow_set_launch(flow, (unsigned[2]){8, 8}, NULL));
    assert_refused(wk_flow_start(flow), bad, "multi-step chooses its own");
    assert_ok(wk_flow_set_launch(flow, NULL, NULL));
    assert_ok(wk_flow_start(flow));
    assert_int_equal(wk_flow_describe(flow)->fluid_cells, 8 * 4);

    double values[3];
    assert_refused(wk_flow_set_omega(flow, 1), bad, "before wk_flow_start");
    assert_refused(wk_flow_run(flow, 1, values), bad, "wk_flow_set_average");
    assert_refused(wk_flow_read(flow, WK_FLOW_DENSITY, &(wk_flow_box){{4, 0, 0}, {3, 1, 1}, {2}},
                                WK_F64, values),
                   bad, "leaves the solver's cells");
    assert_refused(wk_flow_read(flow, WK_FLOW_DENSITY, NULL, WK_I32, values), bad, "WK_F32");
    assert_refused(wk_flow_write(flow, &(wk_flow_box){.count = {1, 1, 1}}, (double[1]){0}, NULL),
                   bad, "above 0");
    wk_flow_close(flow);
}

static void a_grid_without_fluid_is_refused(void **state)
{
    (void)state;
    wk_flow *flow = open_flow(5, 4, 3);
    double edge = 5;
    assert_ok(wk_flow_add_shape(flow, 0, left_of, &edge, (double[3]){-INFINITY, 0, 0},
                                (double[3]){5, 1e300, 3}, 0));
    assert_refused(wk_flow_start(flow), WK_BAD_INPUT, "every cell is solid");
    wk_flow_close(flow);
}

static void a_grid_too_large_is_refused(void **state)
{
    (void)state;
    wk_flow *flow = open_flow(65536, 65536, 4096);
    assert_refused(wk_flow_plan(flow, 1), WK_OUT_OF_MEMORY, "65536 x 65536 x 4096");
    assert_refused(wk_flow_add_cells(flow, 0, (int64_t[3]){0}, 1), WK_OUT_OF_MEMORY, "GB");
    assert_refused(wk_flow_start(flow), WK_OUT_OF_MEMORY, "GB");
    wk_flow_close(flow);

    /* Its cells are 0 in 32 bits. */
    flow = open_flow(65536, 65536, 1);
    assert_ok(wk_flow_set_precision(flow, WK_FLOW_F64));
    wk_status st = wk_flow_plan(flow, 1);
    assert_true(st == WK_OUT_OF_MEMORY || wk_flow_describe(flow)->memory_bytes > (size_t)72 << 32);
    wk_flow_close(flow);
}

static void short_memory_makes_it_work_in_place(void **state)
{
    (void)state;
    const size_t n = size_of_tests() == SMALL_TESTS ? 32 : 96;
    assert_ok(wk_set_device_memory_limit(ctx, 100 * n * n * n));
    wk_flow *flow = open_flow(n, n, n);
    assert_ok(wk_flow_set_inlet(flow, WK_FLOW_X_LOW, (double[3]){0.05, 0, 0}, WK_FLOW_UNIFORM));
    assert_ok(wk_flow_set_outlet(flow, WK_FLOW_X_HIGH, 1));
    assert_ok(wk_flow_start(flow));
    assert_ok(wk_set_device_memory_limit(ctx, 0));
    assert_true(wk_flow_describe(flow)->in_place);
    assert_true(size_of_tests() == SMALL_TESTS ||
                wk_flow_describe(flow)->memory_bytes <= 100 * n * n * n);
    assert_ok(wk_flow_run(flow, 3, NULL));
    assert_true(wk_flow_describe(flow)->max_speed > 0.01);
    wk_flow_close(flow);
}

static wk_status live_briefly(wk_flow **flow)
{
    double edge = 3.2;
    double force[3];
    wk_status st = wk_flow_open(ctx, 12, 10, 1, flow);
    if (st == WK_OK)
        st = wk_flow_add_shape(*flow, 0, left_of, &edge, (double[3]){0}, (double[3]){4, 10, 1}, 0);
    if (st == WK_OK)
        st = wk_flow_start(*flow);
    if (st == WK_OK)
        st = wk_flow_run(*flow, 3, NULL);
    return st == WK_OK ? wk_flow_body_force(*flow, 0, force) : st;
}

static void each_allocation_may_fail(void **state)
{
    (void)state;
    unsigned failures = 0;
    for (bool failed = true; failed; failures += failed) {
        wk_flow *flow = NULL;
        assert_ok(wk_release_scratch(ctx));
        ctx->allocations_until_failure = failures + 1;
        wk_status st = live_briefly(&flow);
        failed = ctx->allocations_until_failure == 0;
        ctx->allocations_until_failure = 0;
        assert_true(st == WK_OK || (failed && st == WK_OUT_OF_MEMORY));
        wk_flow_close(flow);
    }
    assert_true(failures > 8);
}

/* Under AddressSanitizer the heap's figures are 0, and its own check for leaks takes over. */
static void a_thousand_solvers_leak_nothing(void **state)
{
    (void)state;
    enum { WARM_UPS = 20 };
    const int count = 1000 + WARM_UPS;
    if (size_of_tests() == SMALL_TESTS)
        skip(); /* a checker of GPU code keeps its records on the same heap */
    size_t heap = 0;
    for (int i = 0; i < count; i++) {
        if (i == WARM_UPS)
            heap = mallinfo2().uordblks;
        wk_flow *flow = NULL;
        assert_ok(live_briefly(&flow));
        wk_flow_close(flow);
    }
    assert_true(mallinfo2().uordblks <= heap + (size_t)count * 16);

    /* Other processes move the GPU's free figure, so instead take more in all than any GPU has. */
    for (int i = 0; i < 1000 && on_gpu() && size_of_tests() == LARGE_TESTS; i++) {
        wk_flow *flow = open_flow(1024, 2048, 1);
        assert_ok(wk_flow_set_precision(flow, WK_FLOW_F64));
        assert_ok(wk_flow_start(flow));
        assert_false(wk_flow_describe(flow)->in_place);
        wk_flow_close(flow);
    }
}

static int stop_at_once(void *user, const char *phase, uint64_t done, uint64_t total)
{
    (void)phase;
    *(uint64_t *)user = done;
    return done < total;
}

static void a_stopped_run_can_go_on(void **state)
{
    (void)state;
    enum { STEPS = 600 };
    flow_case c = {.size = {9, 7, 1},
                   .dims = 2,
                   .omega = 1.9,
                   .density = 1,
                   .driven_axis = 1,
                   .accel = 0.001,
                   .average = WK_FLOW_MEAN_SPEED};
    double want[STEPS];
    double got[STEPS];
    wk_flow *flow = start_case(&c, (flow_way){0});
    assert_ok(wk_flow_run(flow, STEPS, want));
    wk_flow_close(flow);

    uint64_t done = 0;
    flow = start_case(&c, (flow_way){0});
    assert_ok(wk_set_progress_callback(ctx, stop_at_once, &done));
    assert_int_equal(wk_flow_run(flow, STEPS, got), WK_CANCELLED);
    assert_ok(wk_set_progress_callback(ctx, NULL, NULL));
    assert_int_equal(wk_flow_describe(flow)->step, done);
    assert_ok(wk_flow_run(flow, STEPS - done, got + done));
    assert_memory_equal(got, want, sizeof got);
    wk_flow_close(flow);
}

static uint64_t fingerprint_of(const flow_case *c)
{
    wk_flow *flow = start_case(c, (flow_way){0});
    uint64_t fingerprint = wk_flow_describe(flow)->fingerprint;
    wk_flow_close(flow);
    return fingerprint;
}

static void the_fingerprint_follows_the_case(void **state)
{
    (void)state;
    const flow_case c = {.size = {12, 9, 1},
                         .dims = 2,
                         .omega = 1.5,
                         .density = 1,
                         .driven_axis = 0,
                         .speck_count = 1,
                         .centre = {6, 4, 0.5},
                         .radius = 2.3};
    flow_case others[] = {c, c, c, c, c, c};
    others[0].omega = 1.5000001;
    others[1].specks[0][0] = 1;
    others[2].radius = 2.32;
    others[3].driven_index = 1;
    others[4].precision = WK_FLOW_F16;
    others[5].spin = 0.001;
    for (size_t i = 0; i < WKI_COUNT_OF(others); i++)
        assert_int_not_equal(fingerprint_of(&others[i]), fingerprint_of(&c));
}

/* A solid cell at the far corner of a huge periodic grid must do what it does in a small one. */
static void populations_past_2_to_the_32(void **state)
{
    (void)state;
    if (size_of_tests() != LARGE_TESTS)
        skip();
    static const size_t sizes[][3] = {
        {40, 40, 1}, {22000, 22001, 1}, {40, 40, 40}, {620, 610, 601}};
    uint16_t corners[4][8 * 8 * 8 * 19] = {{0}};
    for (size_t i = 0; i < 8; i++) {
        const size_t *n = sizes[i / 2];
        wk_flow *flow = open_flow(n[0], n[1], n[2]);
        size_t depth = wki_min(n[2], 8);
        int64_t last[3] = {(int64_t)n[0] - 1, (int64_t)n[1] - 1, (int64_t)n[2] - 1};
        wk_flow_box box = {{last[0] - 7, last[1] - 7, (int64_t)(n[2] - depth)}, {8, 8, depth}, {0}};
        assert_ok(wk_flow_set_precision(flow, WK_FLOW_F16));
        assert_ok(wk_flow_set_in_place(flow, (int)(i % 2)));
        assert_ok(wk_flow_set_initial_velocity(flow, (double[3]){0.05, 0.02, 0}));
        assert_ok(wk_flow_add_cells(flow, 0, last, 1));
        if (on_gpu() || i % 2 == 0) {
            assert_ok(wk_flow_start(flow));
            assert_ok(wk_flow_run(flow, 7, NULL));
            assert_ok(wk_flow_read_populations(flow, &box, corners[i / 2]));
            assert_memory_equal(corners[i / 2], corners[i / 4 * 2], sizeof corners[0]);
        }
        wk_flow_close(flow);
    }
    assert_int_not_equal(corners[0][1], corners[0][9 * 62 + 1]);
}

static double period_of_tones(size_t count, double first, double second, double share)
{
    double values[400][2];
    for (size_t i = 0; i < count; i++)
        values[i][0] =
            5 + sin(2 * M_PI * (double)i / first) + share * sin(2 * M_PI * (double)i / second + 1);
    return wk_flow_period(values[0], count, 2);
}

static void a_period_is_that_of_one_regular_tone(void **state)
{
    (void)state;
    assert_true(fabs(period_of_tones(400, 6.37, 1, 0) / 6.37 - 1) < 1e-3);
    assert_true(fabs(period_of_tones(400, 37.3, 4.1, 0.2) / 37.3 - 1) < 1e-2);
    assert_true(period_of_tones(400, 23, 61, 1.2) == 0);
    assert_true(period_of_tones(60, 37.3, 1, 0) == 0);
    assert_true(period_of_tones(400, 2.3, 1, 0) == 0);
    assert_true(wk_flow_period((double[4]){1, 1, 1, 1}, 4, 1) == 0);
    assert_true(wk_flow_period(NULL, 0, 1) == 0);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wrong_settings_are_refused),
        cmocka_unit_test(a_grid_without_fluid_is_refused),
        cmocka_unit_test(a_grid_too_large_is_refused),
        cmocka_unit_test(short_memory_makes_it_work_in_place),
        cmocka_unit_test(each_allocation_may_fail),
        cmocka_unit_test(a_thousand_solvers_leak_nothing),
        cmocka_unit_test(a_stopped_run_can_go_on),
        cmocka_unit_test(the_fingerprint_follows_the_case),
        cmocka_unit_test(a_period_is_that_of_one_regular_tone),
        cmocka_unit_test(populations_past_2_to_the_32),
    };
    return RUN_TESTS(argc, argv, tests);
}
