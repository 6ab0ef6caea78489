/* Shapes against plain geometry, and a case and its job from C. */
#include "support/harness.h"

#include <ftw.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIDE = 6, FACE_NUMBERS = 18 };

/* The two triangles of a unit cube's face, turned outwards. */
static double *add_face(double *to, const int cube[3], int face)
{
    static const int corners[6][2] = {{0, 0}, {1, 0}, {1, 1}, {0, 0}, {1, 1}, {0, 1}};
    int axis = face / 2, high = face % 2;
    for (int c = 0; c < 6; c++, to += 3) {
        to[axis] = cube[axis] + high;
        to[(axis + 1) % 3] = cube[(axis + 1) % 3] + corners[c][!high];
        to[(axis + 2) % 3] = cube[(axis + 2) % 3] + corners[c][high];
    }
    return to;
}

static void flip(double *triangle)
{
    double first[3];
    memcpy(first, triangle, sizeof first);
    memcpy(triangle, triangle + 3, sizeof first);
    memcpy(triangle + 3, first, sizeof first);
}

/* Rays through the cubes' centres all run along the diagonal that two triangles share. */
static void random_cubes_are_found_whichever_way_triangles_turn(void **state)
{
    (void)state;
    enum { CUBES = SIDE * SIDE * SIDE };
    double *corners = must_alloc(sizeof(double) * CUBES * 6 * FACE_NUMBERS);
    for (int round = 0; round < 20; round++) {
        bool solid[CUBES];
        double *end = corners;
        for (int i = 0; i < CUBES; i++) {
            solid[i] = i == round || random_below(3) == 0;
            for (int face = 0; solid[i] && face < 6; face++)
                end = add_face(end, (int[]){i % SIDE, i / SIDE % SIDE, i / SIDE / SIDE}, face);
        }
        for (double *triangle = corners; round % 2 && triangle < end; triangle += 9)
            if (random_below(2))
                flip(triangle);
        wk_shape *shape = NULL;
        assert_ok(wk_shape_mesh(ctx, corners, (size_t)(end - corners) / 9, &shape));
        for (int i = 0; i < CUBES; i++) {
            int cube[3] = {i % SIDE, i / SIDE % SIDE, i / SIDE / SIDE};
            double centre[3], anywhere[3];
            for (int axis = 0; axis < 3; axis++) {
                centre[axis] = cube[axis] + 0.5;
                anywhere[axis] = cube[axis] + (double)(1 + random_below(999)) / 1000;
            }
            assert_int_equal(wk_shape_contains(shape, centre), solid[i]);
            assert_int_equal(wk_shape_contains(shape, anywhere), solid[i]);
        }
        wk_shape_close(shape);
    }
    free(corners);
}

static void parts_that_overlap_are_joined(void **state)
{
    (void)state;
    double corners[2 * 6 * FACE_NUMBERS], *end = corners;
    for (int face = 0; face < 12; face++)
        end = add_face(end, (int[]){0, 0, 0}, face % 6);
    for (int i = 6 * FACE_NUMBERS; i < 12 * FACE_NUMBERS; i++)
        corners[i] += 0.5;
    wk_shape *shape = NULL;
    assert_ok(wk_shape_mesh(ctx, corners, 24, &shape));
    assert_true(wk_shape_contains(shape, (double[]){0.7, 0.7, 0.7}));
    assert_false(wk_shape_contains(shape, (double[]){1.2, 0.2, 0.7}));
    wk_shape_close(shape);
    assert_ok(wk_shape_mesh(ctx, corners, 23, &shape));
    assert_true(wk_shape_contains(shape, (double[]){1.3, 1.2, 1.4}) &&
                wk_shape_contains(shape, (double[]){0.7, 0.7, 0.7}));
    assert_false(wk_shape_contains(shape, (double[]){1.2, 0.2, 0.7}));
    wk_shape_close(shape);
    assert_refused(wk_shape_mesh(ctx, corners, 6, &shape), WK_BAD_INPUT, "not closed");
    assert_null(shape);
}

/* Long thin triangles that all meet at a tip, with a seam that closes only to rounding. */
static void a_double_cone_matches_its_formula(void **state)
{
    (void)state;
    enum { SECTORS = 2000 };
    double(*corners)[9] = must_alloc(2 * SECTORS * sizeof *corners);
    for (int i = 0; i < 2 * SECTORS; i++) {
        int sector = i / 2, up = i % 2;
        double a = (sector + !up) * 2 * M_PI / SECTORS, b = (sector + up) * 2 * M_PI / SECTORS;
        memcpy(corners[i], (double[]){cos(a), sin(a), 0, cos(b), sin(b), 0, 0, 0, up ? 1 : -1},
               sizeof *corners);
    }
    wk_shape *shape = NULL;
    assert_ok(wk_shape_mesh(ctx, corners[0], 2 * SECTORS, &shape));
    for (int i = 0; i < 20000; i++) {
        double p[3];
        for (int axis = 0; axis < 3; axis++)
            p[axis] = (double)random_below(41) / 20 - 1;
        double depth = 1 - hypot(p[0], p[1]) - fabs(p[2]);
        if (fabs(depth) > 1e-5)
            assert_int_equal(wk_shape_contains(shape, p), depth > 0);
    }
    wk_shape_close(shape);
    free(corners);
}

static void a_slanted_cylinder_has_its_volume(void **state)
{
    (void)state;
    wk_shape *shape = NULL;
    wk_flow *flow = NULL;
    assert_ok(wk_shape_cylinder(ctx, (double[]){8, 9, 10}, (double[]){20, 21, 16}, 6, &shape));
    assert_ok(wk_flow_open(ctx, 28, 30, 26, &flow));
    assert_ok(wk_flow_add_solid(flow, 0, shape, WK_FLOW_STAIRCASE));
    wk_shape_close(shape);
    assert_ok(wk_flow_start(flow));
    double solid = 28 * 30 * 26 - (double)wk_flow_describe(flow)->fluid_cells;
    assert_true(fabs(solid / (M_PI * 36 * 18) - 1) < 0.02);
    wk_flow_close(flow);
}

static void bad_arguments_are_refused(void **state)
{
    (void)state;
    wk_shape *shape = NULL;
    const double zero[9] = {0}, nan[3] = {0, NAN, 0};
    assert_refused(wk_shape_box(ctx, zero, zero, &shape), WK_BAD_ARGUMENT, "along x");
    assert_refused(wk_shape_sphere(ctx, nan, 1, &shape), WK_BAD_ARGUMENT, "not finite");
    assert_refused(wk_shape_circle(ctx, zero, -1, &shape), WK_BAD_ARGUMENT, "radius");
    assert_refused(wk_shape_circle(ctx, NULL, 1, &shape), WK_BAD_ARGUMENT, "NULL");
    assert_refused(wk_shape_cylinder(ctx, zero, zero, 1, &shape), WK_BAD_ARGUMENT, "apart");
    assert_refused(wk_shape_polygon(ctx, zero, 2, &shape), WK_BAD_ARGUMENT, "corners");
    assert_refused(wk_shape_mesh(ctx, zero, 1, &shape), WK_BAD_INPUT, "no inside");
    assert_refused(wk_shape_read_png(ctx, "a", zero, zero, 2, &shape), WK_BAD_ARGUMENT, "bit");
    assert_refused(wk_shape_read_stl(ctx, "absent.stl", NULL, &shape), WK_IO_ERROR, "absent");
    assert_null(shape);
}

/* ---- Cases ---- */

static const char small_case[] = "[domain]\nunits = lattice\nsize = 16 10\n[fluid]\nomega = 1\n"
                                 "[top]\ntype = wall\nvelocity = 0.1 0\n[run]\nsteps = 40\n"
                                 "[obstacle]\nshape = polygon\npoints = 4 2, 13 3, 7 8\n"
                                 "[output]\nhistory_every = 10\nformats = vtk\n[probes]\na = 2 2\n";

static wk_status start(const wk_flow_case *c, const wk_flow_box *part, wk_flow **flow)
{
    wk_status st = wk_flow_case_open_solver(c, flow);
    if (st == WK_OK && part)
        st = wk_flow_set_part(*flow, part, (size_t[]){2, 0, 0});
    if (st == WK_OK)
        st = wk_flow_case_add_obstacles(c, *flow);
    return st == WK_OK ? wk_flow_start(*flow) : st;
}

static void a_case_sets_up_parts_that_add_up_to_the_whole(void **state)
{
    (void)state;
    wk_flow_case *c = NULL;
    assert_ok(wk_flow_case_read_bytes(ctx, "small", small_case, strlen(small_case), &c));
    const wk_flow_box parts[] = {{.count = {8, 12, 1}}, {{8}, .count = {10, 12, 1}}};
    uint64_t fingerprints[3];
    for (int i = 0; i < 3; i++) {
        wk_flow *flow = NULL;
        assert_ok(start(c, i < 2 ? &parts[i] : NULL, &flow));
        fingerprints[i] = wk_flow_describe(flow)->fingerprint;
        wk_flow_close(flow);
    }
    assert_int_equal(fingerprints[0] + fingerprints[1], fingerprints[2]);
    wk_flow_case_close(c);
}

static int stop_at_20(void *user, const char *phase, uint64_t done, uint64_t total)
{
    (void)user;
    return strcmp(phase, "flow") == 0 && done == 20 && total == 40;
}

/* Runs to step 20 and is stopped, resumes in a new job, and runs to the end. */
static wk_status run_in_two(const char *folder)
{
    wk_flow_case *c = NULL;
    wk_status st = wk_flow_case_read_bytes(ctx, "small", small_case, strlen(small_case), &c);
    for (int half = 0; st == WK_OK && half < 2; half++) {
        wk_flow *flow = NULL;
        wk_flow_job *job = NULL;
        wk_set_progress_callback(ctx, half ? NULL : stop_at_20, NULL);
        st = start(c, NULL, &flow);
        if (st == WK_OK)
            st = wk_flow_job_open(c, flow, folder, &job);
        if (st == WK_OK && half)
            st = wk_flow_job_resume(job);
        if (st == WK_OK)
            st = wk_flow_job_run(job);
        if (st == (half ? WK_OK : WK_CANCELLED)) {
            assert_int_equal(wk_flow_job_report(job)->first_step, 20 * half);
            assert_int_equal(wk_flow_job_report(job)->step, 20 + 20 * half);
            st = WK_OK;
        }
        wk_flow_job_close(job);
        wk_flow_close(flow);
    }
    wk_set_progress_callback(ctx, NULL, NULL);
    wk_flow_case_close(c);
    return st;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void every_lack_of_memory_is_reported(void **state)
{
    (void)state;
    char folder[] = "/tmp/warpkit-flow-XXXXXX";
    assert_non_null(mkdtemp(folder));
    unsigned failing = 0;
    wk_status st = WK_OUT_OF_MEMORY;
    while (st == WK_OUT_OF_MEMORY) {
        ctx->allocations_until_failure = ++failing;
        st = run_in_two(folder);
    }
    assert_ok(st);
    assert_true(failing > 50 && ctx->allocations_until_failure > 0);
    ctx->allocations_until_failure = 0;
    assert_int_equal(nftw(folder, remove_entry, 4, FTW_DEPTH), 0);
}

static size_t read_file(const char *folder, const char *name, char *bytes, size_t room)
{
    char path[256];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    size_t count = fread(bytes, 1, room, file);
    assert_true(count > 0 && count < room);
    fclose(file);
    return count;
}

static void run_case(const char *text, const char *folder, bool resumes)
{
    wk_flow_case *c = NULL;
    wk_flow *flow = NULL;
    wk_flow_job *job = NULL;
    assert_ok(wk_flow_case_read_bytes(ctx, "case", text, strlen(text), &c));
    assert_ok(start(c, NULL, &flow));
    assert_ok(wk_flow_job_open(c, flow, folder, &job));
    if (resumes)
        assert_ok(wk_flow_job_resume(job));
    assert_int_equal(wk_flow_describe(flow)->step, resumes ? 30 : 0);
    assert_ok(wk_flow_job_run(job));
    wk_flow_job_close(job);
    wk_flow_close(flow);
    wk_flow_case_close(c);
}

#ifndef STORED_FOLDER
#define STORED_FOLDER "stored"
#endif

static char contents[2][1 << 18];

static void a_first_release_checkpoint_resumes_by_the_same_calls(void **state)
{
    (void)state;
    char folder[] = "/tmp/warpkit-flow-XXXXXX", path[64];
    assert_non_null(mkdtemp(folder));
    snprintf(path, sizeof path, "%s/checkpoint.wkc", folder);
    FILE *copy = fopen(path, "wb");
    assert_non_null(copy);
    size_t count = read_file(STORED_FOLDER, "checkpoint.wkc", contents[0], sizeof contents[0]);
    assert_true(fwrite(contents[0], 1, count, copy) == count && fclose(copy) == 0);
    contents[1][read_file(STORED_FOLDER, "case.ini", contents[1], sizeof contents[1])] = 0;
    run_case(contents[1], folder, true);
    assert_int_equal(nftw(folder, remove_entry, 4, FTW_DEPTH), 0);
}

/* In Turkish, I is not the capital of i; both have decimal commas. */
static void files_are_the_same_in_every_locale(void **state)
{
    (void)state;
    static const char text[] =
        "[DOMAIN]\nUNITS = SI\nSIZE = 0.024 0.012\ncells = 24\n[FLUID]\nDENSITY = 1.2\nVISCOSITY = "
        "1.5e-5\n"
        "[left]\ntype = INLET\nvelocity = 0.02*(1.5+sin(2.5*t))\n[right]\ntype = outlet\n"
        "[obstacle I]\nshape = CIRCLE\ncentre = 0.008 0.006\nRADIUS = 0.0031\n[run]\nTIME = 0.05\n"
        "[output]\nmean_from = 0\nhistory_every = 5 steps\n[PROFILE a]\nfrom = 0.0005 0\nto = 0.02 "
        "0.011\n";
    static const char *const locales[] = {"C", "de_DE.UTF-8", "tr_TR.UTF-8"};
    static const char *const names[] = {"speed.png",      "vorticity.png", "pressure.png",
                                        "history.csv",    "flow.vti",      "flow.pvd",
                                        "wall_shear.csv", "profile_a.csv", "checkpoint.wkc"};
    char top[] = "/tmp/warpkit-flow-XXXXXX", folders[WKI_COUNT_OF(locales)][64];
    assert_non_null(mkdtemp(top));
    for (size_t i = 0; i < WKI_COUNT_OF(locales); i++) {
        snprintf(folders[i], sizeof folders[i], "%s/%s", top, locales[i]);
        char command[128]; /* a machine may have no locale but C */
        snprintf(command, sizeof command, "localedef -i %.5s -f UTF-8 %s", locales[i], folders[i]);
        assert_true(i == 0 || system(command) == 0); // NOLINT(cert-env33-c)
        assert_int_equal(setenv("LOCPATH", top, 1), 0);
        assert_non_null(setlocale(LC_ALL, locales[i]));
        run_case(text, folders[i], false);
        setlocale(LC_ALL, "C");
        for (size_t k = 0; k < WKI_COUNT_OF(names); k++) {
            size_t count = read_file(folders[0], names[k], contents[0], sizeof contents[0]);
            assert_int_equal(read_file(folders[i], names[k], contents[1], sizeof contents[1]),
                             count);
            assert_memory_equal(contents[0], contents[1], count);
        }
    }
    assert_int_equal(nftw(top, remove_entry, 4, FTW_DEPTH), 0);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_cubes_are_found_whichever_way_triangles_turn),
        cmocka_unit_test(parts_that_overlap_are_joined),
        cmocka_unit_test(a_double_cone_matches_its_formula),
        cmocka_unit_test(a_slanted_cylinder_has_its_volume),
        cmocka_unit_test(bad_arguments_are_refused),
        cmocka_unit_test(a_case_sets_up_parts_that_add_up_to_the_whole),
        cmocka_unit_test(every_lack_of_memory_is_reported),
        cmocka_unit_test(a_first_release_checkpoint_resumes_by_the_same_calls),
        cmocka_unit_test(files_are_the_same_in_every_locale),
    };
    return RUN_TESTS(argc, argv, tests);
}
