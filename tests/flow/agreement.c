/* The solver against a plain reference, and every way of running it against every other. */
#include "flow/reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_STEPS = 23 };

static int rounds(int small, int usual)
{
    return size_of_tests() == SMALL_TESTS   ? small
           : size_of_tests() == USUAL_TESTS ? usual
                                            : 8 * usual;
}

/* In turn flat and wider than a strip, solid and larger than a tile, and tiny. */
static flow_case case_of_round(int round)
{
    static const int most[][3] = {{290, 30, 1}, {70, 24, 9}, {20, 60, 1}, {9, 9, 12}, {5, 4, 1}};
    const int *sides = most[round % 5];
    int scale = size_of_tests() == LARGE_TESTS && round % 3 == 0 ? 4 : 1;
    return (round % 3 ? random_rich_case : random_flow_case)(scale * sides[0], scale * sides[1],
                                                             sides[2] == 1 ? 1 : scale * sides[2]);
}

static void matches_the_reference(void **state)
{
    (void)state;
    for (int round = 0; round < rounds(6, 60); round++) {
        flow_case c = round % 2 ? random_flow_case(12, 11, 10) : random_flow_case(40, 20, 1);
        int steps = 1 + (int)random_below(14);
        double want_averages[MOST_STEPS];
        double averages[MOST_STEPS];
        double *want = reference_flow(&c, steps, want_averages);
        double *got = must_alloc(5 * cells_of(&c) * sizeof *got);
        wk_flow *flow = start_case(&c, (flow_way){0});
        assert_ok(wk_flow_run(flow, (uint64_t)steps, c.average ? averages : NULL));
        assert_ok(wk_flow_read(flow, WK_FLOW_STATE, NULL, WK_F64, got));

        /* A wall's distance is a float. */
        double bound = c.precision == WK_FLOW_F16   ? 4e-4
                       : c.precision == WK_FLOW_F32 ? 2e-7
                       : c.radius > 0               ? 1e-8
                                                    : 1e-13;
        for (size_t i = 0; i < 5 * cells_of(&c); i++)
            if (!(fabs(got[i] - want[i]) <= bound * (i % 5 ? 1 : c.density)))
                fail_msg("round %d, cell %zu, number %zu: %.15g, not %.15g", round, i / 5, i % 5,
                         got[i], want[i]);
        for (int i = 0; i < steps && c.average; i++)
            if (!(fabs(averages[i] - want_averages[i]) <= bound))
                fail_msg("round %d, step %d: the average is %.15g, not %.15g", round, i,
                         averages[i], want_averages[i]);
        wk_flow_close(flow);
        free(got);
        free(want);
    }
}

typedef struct {
    void *populations;
    size_t bytes;
    double averages[MOST_STEPS];
    double sums[3]; /* mass, top speed and average */
    uint64_t fingerprint;
} outcome;

/* Takes the steps in runs of random length. */
static outcome run_case(const flow_case *c, flow_way way, int steps)
{
    outcome out = {0};
    wk_flow *flow = start_case(c, way);
    for (int done = 0; done < steps;) {
        int now = random_below(3) ? steps - done : 1 + (int)random_below((size_t)(steps - done));
        assert_ok(wk_flow_run(flow, (uint64_t)now, c->average ? out.averages + done : NULL));
        done += now;
    }
    const wk_flow_info *info = wk_flow_describe(flow);
    memcpy(out.sums, (double[3]){info->mass, info->max_speed, info->average}, sizeof out.sums);
    out.fingerprint = info->fingerprint;
    out.populations = populations_of(flow, NULL, &out.bytes);
    wk_flow_close(flow);
    return out;
}

static void check_way(const flow_case *c, flow_way way, int steps, const outcome *want)
{
    outcome got = run_case(c, way, steps);
    if (memcmp(got.populations, want->populations, want->bytes) != 0)
        fail_msg("%s differs on %d x %d x %d in precision %d (steps %d, lines %d, walk %d)",
                 way.variant ? way.variant : "the default", c->size[0], c->size[1], c->size[2],
                 c->precision, way.tuning.steps_per_pass, way.tuning.lines_per_task,
                 way.tuning.walk);
    assert_memory_equal(got.averages, want->averages, sizeof got.averages);
    assert_memory_equal(got.sums, want->sums, sizeof got.sums);
    assert_int_equal(got.fingerprint, want->fingerprint);
    free(got.populations);
}

static flow_way random_launch(const char *variant)
{
    unsigned across = 1 + (unsigned)random_below(64);
    return (flow_way){.variant = variant,
                      .block = {across, 1 + (unsigned)random_below(1024 / across)},
                      .grid = {1 + (unsigned)random_below(3), 1 + (unsigned)random_below(3)}};
}

static void every_way_gives_the_same_bits(void **state)
{
    (void)state;
    wk_context *plain = NULL;
    assert_int_equal(wk_open(&plain, "cpu"), WK_OK);
    wki_simd best = ctx->simd;
    for (int round = 0; round < rounds(5, 30); round++) {
        flow_case c = case_of_round(round);
        int steps = 1 + (int)random_below(size_of_tests() == SMALL_TESTS ? 11 : MOST_STEPS);
        outcome want = run_case(&c, (flow_way){.context = plain, .variant = "fused"}, steps);
        for (int i = 0; wk_flow_variant(i, NULL); i++)
            check_way(&c, (flow_way){.variant = wk_flow_variant(i, NULL)}, steps, &want);
        check_way(&c, (flow_way){.in_place = true}, steps, &want);
        if (on_gpu())
            check_way(&c, random_launch(wk_flow_variant(round % 2, NULL)), steps, &want);
        for (int i = 0; i < 2; i++) {
            ctx->simd = (wki_simd)random_below((size_t)best + 1);
            assert_ok(wk_set_threads(ctx, 1 + (int)random_below(5)));
            wki_flow_tuning tuning = {2 + (int)random_below(i ? 15 : 8), 1 + (int)random_below(20),
                                      i ? IN_PATCHES : IN_STRIPS, 1 + (int)random_below(50)};
            check_way(&c, (flow_way){.tuning = tuning}, steps, &want);
        }
        ctx->simd = best;
        assert_ok(wk_set_threads(ctx, 0));
        free(want.populations);
    }
    wk_close(plain);
}

/* A strip takes a shorter way through a row without special cells. */
static void strips_pass_in_and_out_of_plain_rows(void **state)
{
    (void)state;
    for (wk_flow_precision precision = WK_FLOW_F32; precision <= WK_FLOW_F16; precision++) {
        flow_case c = {.size = {125 + (int)random_below(8), 31, 1},
                       .dims = 2,
                       .precision = precision,
                       .omega = 1.7,
                       .density = 1,
                       .driven_axis = -1,
                       .speck_count = 3,
                       .specks = {{9, 3, 0}, {70, 10, 0}, {124, 16, 0}},
                       .seed = next_random()};
        outcome want = run_case(&c, (flow_way){.variant = "fused"}, 15);
        check_way(&c, (flow_way){.tuning.walk = IN_STRIPS}, 15, &want);
        free(want.populations);
    }
}

/* Each face's directions take their own way through a GPU's code, in steps and in checks. */
static void every_face_can_be_an_outlet(void **state)
{
    (void)state;
    if (!on_gpu())
        skip();
    wk_context *cpu = NULL;
    assert_int_equal(wk_open(&cpu, "cpu"), WK_OK);
    for (int round = 0; round < rounds(1, 4); round++)
        for (int face = 0; face < FACES; face++) {
            flow_case c = {.size = {6, 7, 8},
                           .dims = 3,
                           .precision = round % 2 ? WK_FLOW_F32 : WK_FLOW_F64,
                           .omega = 1.3,
                           .density = 1,
                           .driven_axis = -1,
                           .average = WK_FLOW_MEAN_SPEED,
                           .seed = next_random()};
            c.faces[face] = (wki_flow_face){.kind = OUTLET, .density = 1.01};
            c.faces[face ^ 1].kind = round < 2 ? WALL : SLIP;
            outcome want = run_case(&c, (flow_way){.context = cpu}, 5);
            check_way(&c, (flow_way){.variant = "fused"}, 5, &want);
            if (size_of_tests() != SMALL_TESTS)
                check_way(&c, (flow_way){.tuning.walk = IN_STRIPS}, 5, &want);
            free(want.populations);
        }
    wk_close(cpu);
}

static void the_state_moves_between_solvers(void **state)
{
    (void)state;
    wk_context *cpu = NULL;
    assert_int_equal(wk_open(&cpu, "cpu"), WK_OK);
    for (int round = 0; round < rounds(2, 10); round++) {
        flow_case c = case_of_round(round + 2);
        outcome want = run_case(&c, (flow_way){0}, 12);
        wk_flow *first = start_case(&c, (flow_way){.context = round % 2 ? cpu : ctx});
        wk_flow *second =
            start_case(&c, (flow_way){.context = round % 2 ? ctx : cpu, .in_place = true});
        assert_ok(wk_flow_run(first, 7, NULL));
        assert_ok(wk_flow_run(second, 3, NULL));
        size_t bytes = 0;
        void *saved = populations_of(first, NULL, &bytes);
        assert_ok(wk_flow_write_populations(second, NULL, saved));
        assert_ok(wk_flow_set_step(second, 7));
        assert_ok(wk_flow_run(second, 5, NULL));
        assert_ok(wk_flow_read_populations(second, NULL, saved));
        assert_memory_equal(saved, want.populations, bytes);
        free(saved);
        free(want.populations);
        wk_flow_close(first);
        wk_flow_close(second);
    }
    wk_close(cpu);
}

static void means_are_those_of_the_states(void **state)
{
    (void)state;
    enum { SAMPLES = 4 };
    for (int round = 0; round < rounds(2, 6); round++) {
        flow_case c = case_of_round(round + 1);
        size_t count = 5 * cells_of(&c);
        double *got = must_alloc(3 * count * sizeof *got), *sums = got + count,
               *squares = sums + count;
        memset(sums, 0, 2 * count * sizeof *sums);
        wk_flow *flow = start_case(&c, (flow_way){.statistics = true});
        assert_refused(wk_flow_read(flow, WK_FLOW_MEAN, NULL, WK_F64, got), WK_BAD_ARGUMENT,
                       "wk_flow_sample");
        for (int sample = 0; sample < SAMPLES; sample++) {
            assert_ok(wk_flow_run(flow, 3, NULL));
            assert_ok(wk_flow_sample(flow));
            assert_ok(wk_flow_read(flow, WK_FLOW_STATE, NULL, WK_F64, got));
            for (size_t i = 0; i < count; i++)
                sums[i] += got[i] / SAMPLES, squares[i] += got[i] * got[i] / SAMPLES;
        }
        assert_ok(wk_flow_read(flow, WK_FLOW_MEAN, NULL, WK_F64, got));
        for (size_t i = 0; i < count; i++)
            assert_true(fabs(got[i] - sums[i]) < 1e-6);
        assert_ok(wk_flow_read(flow, WK_FLOW_RMS, NULL, WK_F64, got));
        for (size_t i = 0; i < count; i++)
            assert_true(
                fabs(got[i] - (i % 5 == 4 ? sums[i]
                                          : sqrt(fmax(squares[i] - sums[i] * sums[i], 0)))) < 1e-6);
        wk_flow_close(flow);
        free(got);
    }
}

/* ---- Slabs ---- */

static void slabs_give_the_same_bits(void **state)
{
    (void)state;
    if (!on_gpu())
        skip();
    int most_steps_a_pass = 0;
    for (int round = 0; round < rounds(6, 20); round++) {
        flow_case c;
        do
            c = round % 2 ? random_rich_case(20, 12, 60) : random_rich_case(140, 120, 1);
        while (c.size[c.dims - 1] < 40 || cells_of(&c) < 4000);
        int steps = 1 + (int)random_below(MOST_STEPS);
        outcome want = run_case(&c, (flow_way){0}, steps);
        size_t limit = want.bytes * (80 + random_below(20)) / 100;
        flow_way way = {.variant = wk_flow_variant((int)wki_min(random_below(5), 2), NULL)};
        assert_ok(wk_set_device_memory_limit(ctx, limit));
        wk_flow *flow = NULL;
        assert_ok(
            wk_flow_open(ctx, (size_t)c.size[0], (size_t)c.size[1], (size_t)c.size[2], &flow));
        describe_case(&c, flow);
        assert_ok(wk_flow_set_variant(flow, way.variant));
        wk_status st = wk_flow_start(flow);
        const wk_flow_info *info = wk_flow_describe(flow);
        if (st == WK_OK) {
            assert_true(info->slabs > 1 && info->memory_bytes <= limit);
            most_steps_a_pass =
                (int)wki_max((size_t)most_steps_a_pass, (size_t)info->steps_per_trip);
            check_way(&c, way, steps, &want);
        } else {
            assert_refused(st, WK_OUT_OF_MEMORY, "GB"); /* padding and links leave too few lines */
        }
        assert_ok(wk_set_device_memory_limit(ctx, 0));
        wk_flow_close(flow);
        free(want.populations);
    }
    assert_true(most_steps_a_pass > 1);
}

static void slabs_take_device_memory_and_name_a_diverged_cell(void **state)
{
    (void)state;
    if (!on_gpu())
        skip();
    wk_flow *flow = NULL;
    assert_ok(wk_set_device_memory_limit(ctx, 50000));
    assert_ok(wk_flow_open(ctx, 30, 100, 1, &flow));
    assert_ok(wk_flow_start(flow));
    assert_ok(wk_set_device_memory_limit(ctx, 0));
    assert_true(wk_flow_describe(flow)->slabs > 2);
    const wk_flow_box cell = {.first = {7, 83}, .count = {1, 1, 1}};
    float spoilt[9] = {-99, 1, 2, 3, 4, 5, 6, 7, 8}, back[9] = {0};
    float *d_cells = NULL;
    assert_ok(wk_alloc(ctx, WK_DEVICE, 2 * sizeof spoilt, (void **)&d_cells));
    assert_ok(wk_copy(ctx, d_cells, spoilt, sizeof spoilt));
    assert_ok(wk_flow_write_populations(flow, &cell, d_cells));
    assert_ok(wk_flow_read_populations(flow, &cell, d_cells + 9));
    assert_ok(wk_copy(ctx, back, d_cells + 9, sizeof back));
    assert_memory_equal(back, spoilt, sizeof back);
    assert_refused(wk_flow_run(flow, 0, NULL), WK_DIVERGED, "cell (7, 83, 0)");
    assert_ok(wk_free(ctx, d_cells));
    wk_flow_close(flow);
}

/* ---- Parts ---- */

typedef struct {
    wk_flow *flow;
    wk_flow_box owned, with_halo;
} part;

/* Copies between a box's populations and those of the whole grid, round which the box may wrap. */
static void copy_box(const flow_case *c, const wk_flow_box *box, size_t cell_bytes, char *of_box,
                     char *of_grid, bool to_grid)
{
    for (size_t i = 0; i < box->count[0] * box->count[1] * box->count[2]; i++) {
        size_t cell = 0;
        size_t rest = i;
        for (size_t a = 0, stride = 1; a < 3; stride *= (size_t)c->size[a], a++) {
            int64_t at = (box->first[a] + (int64_t)(rest % box->count[a])) % c->size[a];
            cell += stride * (size_t)(at < 0 ? at + c->size[a] : at);
            rest /= box->count[a];
        }
        char *ends[2] = {of_box + i * cell_bytes, of_grid + cell * cell_bytes};
        memcpy(ends[to_grid], ends[!to_grid], cell_bytes);
    }
}

static int split(const flow_case *c, size_t depth, part *parts)
{
    size_t cuts[3];
    for (int a = 0; a < 3; a++)
        cuts[a] = a < c->dims ? random_below((size_t)c->size[a] + 2) : 0;
    int count = 0;
    for (int corner = 0; corner < 8; corner++) {
        part p = {0};
        flow_way way = {.part = &p.owned};
        bool empty = false;
        for (int a = 0; a < 3; a++) {
            size_t n = (size_t)c->size[a];
            size_t cut = cuts[a] > n ? 0 : cuts[a]; /* at n, one part is its own neighbour */
            way.halo[a] = cut ? depth : 0;
            p.owned.first[a] = corner >> a & 1 ? (int64_t)cut : 0;
            p.owned.count[a] = corner >> a & 1 ? n - cut : cut;
            p.with_halo.first[a] = p.owned.first[a] - (int64_t)way.halo[a];
            p.with_halo.count[a] = p.owned.count[a] + 2 * way.halo[a];
            empty = empty || p.owned.count[a] == 0;
        }
        if (!empty) {
            p.flow = start_case(c, way);
            parts[count++] = p;
        }
    }
    return count;
}

static void exchange_halos(const flow_case *c, const part *parts, int count, char *whole,
                           size_t cell_bytes)
{
    for (int i = 0; i < 2 * count; i++) {
        const part *p = &parts[i % count];
        const wk_flow_box *box = i < count ? &p->owned : &p->with_halo;
        size_t bytes = 0;
        char *own = populations_of(p->flow, box, &bytes);
        copy_box(c, box, cell_bytes, own, whole, i < count);
        if (i >= count)
            assert_ok(wk_flow_write_populations(p->flow, box, own));
        free(own);
    }
}

static void parts_add_up_to_the_whole(void **state)
{
    (void)state;
    for (int round = 0; round < rounds(2, 16); round++) {
        flow_case c = round % 2 ? random_rich_case(14, 12, 10) : random_rich_case(150, 24, 1);
        int depth = 1 + (int)random_below(round % 2 ? 3 : 7);
        wk_flow *whole = start_case(&c, (flow_way){0});
        assert_ok(wk_flow_run(whole, 2 * (uint64_t)depth, NULL));
        size_t bytes = 0;
        char *want = populations_of(whole, NULL, &bytes);
        char *got = must_alloc(bytes);
        part parts[8];
        int count = split(&c, (size_t)depth, parts);
        for (int turn = 0; turn < 2; turn++) {
            for (int i = 0; i < count; i++)
                assert_ok(wk_flow_run(parts[i].flow, (uint64_t)depth, NULL));
            exchange_halos(&c, parts, count, got, bytes / cells_of(&c));
        }
        assert_memory_equal(got, want, bytes);

        wk_flow_info rest = *wk_flow_describe(whole);
        double rest_sum = rest.average * (double)rest.averaged_cells;
        double rest_force[3];
        assert_ok(wk_flow_body_force(whole, WK_FLOW_ALL_BODIES, rest_force));
        for (int i = 0; i < count; i++) {
            const wk_flow_info *info = wk_flow_describe(parts[i].flow);
            double force[3];
            assert_ok(wk_flow_body_force(parts[i].flow, WK_FLOW_ALL_BODIES, force));
            rest_force[0] -= force[0];
            rest_sum -= info->average * (double)info->averaged_cells;
            rest.mass -= info->mass;
            rest.fluid_cells -= info->fluid_cells;
            rest.fingerprint -= info->fingerprint;
            wk_flow_close(parts[i].flow);
        }
        assert_true(fabs(rest.mass) < 1e-10 && fabs(rest_sum) < 1e-12 &&
                    fabs(rest_force[0]) < 1e-12);
        assert_true(rest.fluid_cells == 0 && rest.fingerprint == 0);
        wk_flow_close(whole);
        free(want);
        free(got);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matches_the_reference),
        cmocka_unit_test(every_way_gives_the_same_bits),
        cmocka_unit_test(strips_pass_in_and_out_of_plain_rows),
        cmocka_unit_test(every_face_can_be_an_outlet),
        cmocka_unit_test(the_state_moves_between_solvers),
        cmocka_unit_test(means_are_those_of_the_states),
        cmocka_unit_test(slabs_give_the_same_bits),
        cmocka_unit_test(slabs_take_device_memory_and_name_a_diverged_cell),
        cmocka_unit_test(parts_add_up_to_the_whole),
    };
    return RUN_TESTS(argc, argv, tests);
}
