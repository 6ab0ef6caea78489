/* A flow split over ranks, against one solver. */
#include "mpi/flow.h"
#include "flow/cases.h"
#include "groups.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void assert_same_part(wk_flow *one, wk_flow *part, const wk_flow_box *box)
{
    size_t bytes = 0;
    void *want = populations_of(one, box, &bytes), *got = populations_of(part, box, &bytes);
    assert_memory_equal(got, want, bytes);
    free(want);
    free(got);
}

static void assert_same_gather(wk_flow *one, wk_mpi_flow *split, const int size[3], uint64_t seed)
{
    wk_flow_box box;
    size_t cells = 1;
    for (int a = 0; a < 3; a++, seed >>= 16) {
        box.first[a] = (int64_t)(seed % 256 % (uint64_t)size[a] / 2);
        box.stride[a] = 1 + seed / 256 % 3;
        cells *= box.count[a] = wki_divide_up((size_t)(size[a] - box.first[a]), box.stride[a]);
    }
    double *want = must_alloc(10 * cells * sizeof *want), *got = want + 5 * cells;
    assert_ok(wk_flow_read(one, WK_FLOW_STATE, &box, WK_F64, want));
    assert_ok(wk_mpi_flow_gather(split, WK_FLOW_STATE, &box, WK_F64, rank == 0 ? got : NULL));
    if (rank == 0)
        assert_memory_equal(got, want, 5 * cells * sizeof *want);
    free(want);
}

static int overlapped_splits, plain_splits;

/* Boxes may be too thin for the halo, and then for any overlap. */
static void plan_as_near_as_may_be(wk_mpi_flow *split, size_t layers, unsigned flags, bool overlaps)
{
    for (;; layers -= layers > 0) {
        assert_ok(wk_mpi_flow_set_halo(split, layers));
        assert_ok(
            wk_mpi_flow_set_flags(split, flags | (overlaps ? WK_MPI_OVERLAP : WK_MPI_NO_OVERLAP)));
        if (wk_mpi_flow_plan(split, 100) == WK_OK)
            break;
        assert_non_null(strstr(wk_error(ctx), "cannot be cut"));
        assert_true(layers > 0 || overlaps);
        overlaps = overlaps && layers > 0;
    }
    const wk_mpi_flow_layout *layout = wk_mpi_flow_describe_layout(split);
    assert_int_equal(layout->overlaps, overlaps);
    ++*(overlaps ? &overlapped_splits : &plain_splits);
    if (on_gpu() && flags & WK_MPI_STAGED)
        assert_string_equal(layout->transfer, "pinned");
}

static void split_a_random_case(void)
{
    enum { STEPS = 15 };
    bool flat = random_below(2);
    flow_case c;
    do
        c = flat ? random_rich_case(48, 36, 1) : random_rich_case(18, 14, 12);
    while (c.size[0] < 7 || c.size[1] < 7 || (!flat && c.size[2] < 7));
    uint64_t seed = next_random();
    const char *variant = wk_flow_variant((int)wki_min(seed % 5, 2), NULL);
    wk_flow *one = start_case(&c, (flow_way){.variant = variant}), *flow = NULL;

    /* Cut along x by a factor of the ranks where the seed says, and leave the rest to the plan. */
    int along[3] = {seed >> 8 & 1 ? 0 : ranks % 2 == 0 ? 2 : ranks, 0, 0};
    size_t layers = (seed >> 16) % 7;
    unsigned flags = seed >> 24 & (WK_MPI_STAGED | WK_MPI_SELF_EXCHANGE);
    bool overlaps = seed >> 28 & 1;
    wk_mpi_flow *split = NULL;
    assert_ok(wk_flow_open(ctx, (size_t)c.size[0], (size_t)c.size[1], (size_t)c.size[2], &flow));
    assert_ok(wk_flow_set_precision(flow, c.precision));
    assert_ok(wk_flow_set_variant(flow, variant));
    assert_ok(wk_mpi_flow_open(flow, comm, &split));
    assert_ok(wk_mpi_flow_set_ranks(split, along));
    assert_ok(wk_flow_set_in_place(flow, seed % 5 == 2));
    split->node_part = rank / (1 + (int)(seed >> 32 & 3));
    if (seed >> 29 & 1)
        split->group.message_bytes = 1000;
    plan_as_near_as_may_be(split, layers, flags | (ranks == 1 ? WK_MPI_SELF_EXCHANGE : 0),
                           overlaps);
    describe_case(&c, flow);
    assert_ok(wk_mpi_flow_start(split));
    const wk_flow_box *owned = &wk_mpi_flow_describe_layout(split)->owned;
    write_first_state(&c, &(flow_way){.part = owned}, flow);

    double want[STEPS] = {0}, got[STEPS] = {0};
    assert_ok(wk_flow_run(one, STEPS, c.average ? want : NULL));
    assert_ok(wk_mpi_flow_run(split, 3, c.average ? got : NULL));
    assert_ok(wk_mpi_flow_run(split, STEPS - 3, c.average ? got + 3 : NULL));
    assert_same_part(one, flow, owned);
    assert_memory_equal(got, want, sizeof want);
    const wk_flow_info *a = wk_flow_describe(one), *b = wk_mpi_flow_describe(split);
    assert_true(a->mass == b->mass && a->max_speed == b->max_speed && a->step == b->step);
    assert_true(a->fingerprint == b->fingerprint && a->fluid_cells == b->fluid_cells);
    assert_ok(wk_flow_body_force(one, WK_FLOW_ALL_BODIES, want));
    assert_ok(wk_flow_face_force(one, WK_FLOW_Y_LOW, want + 3));
    assert_ok(wk_mpi_flow_body_force(split, WK_FLOW_ALL_BODIES, got));
    assert_ok(wk_mpi_flow_face_force(split, WK_FLOW_Y_LOW, got + 3));
    for (int i = 0; i < 6; i++)
        assert_true(fabs(got[i] - want[i]) < 1e-12);
    assert_same_gather(one, split, c.size, wki_random(seed));
    wk_mpi_flow_close(split);
    wk_flow_close(flow);
    wk_flow_close(one);
}

static void a_split_has_the_bits_of_one_solver(void **state)
{
    (void)state;
    on_each_group(split_a_random_case, 12);
    assert_true(overlapped_splits > 0 && plain_splits > 0);
}

static int nowhere(void *user, const double point[3])
{
    return user && point;
}

static int stop_at_once(void *user, const char *phase, uint64_t done, uint64_t total)
{
    return !user && phase && done < total;
}

static wk_mpi_flow *plan_square(wk_flow **flow)
{
    wk_mpi_flow *split = NULL;
    assert_ok(wk_flow_open(ctx, 24, 24, 1, flow));
    assert_ok(wk_mpi_flow_open(*flow, comm, &split));
    assert_refused(wk_mpi_flow_run(split, 1, NULL), WK_BAD_ARGUMENT, "after wk_mpi_flow_start");
    assert_refused(wk_mpi_flow_set_flags(split, WK_MPI_OVERLAP | WK_MPI_NO_OVERLAP),
                   WK_BAD_ARGUMENT, "both");
    assert_ok(wk_mpi_flow_set_ranks(split, (int[3]){5, 0, 0}));
    assert_refused(wk_mpi_flow_plan(split, 1), WK_BAD_ARGUMENT, "needs a multiple of 5 ranks");
    assert_ok(wk_mpi_flow_set_ranks(split, (int[3]){4, 2, 0}));
    assert_refused(wk_mpi_flow_plan(split, 1), WK_BAD_ARGUMENT, "needs 8 ranks");
    assert_ok(wk_mpi_flow_set_ranks(split, (int[3]){0}));
    assert_ok(wk_mpi_flow_plan(split, 1));
    return split;
}

static void fail_a_flow_on_the_last_rank(void)
{
    bool last = rank == ranks - 1;
    wk_flow *flow = NULL;
    wk_mpi_flow *split = plan_square(&flow);
    ctx->allocations_until_failure = last;
    assert_refused(wk_mpi_flow_start(split), WK_OUT_OF_MEMORY, "memory");
    wk_mpi_flow_close(split);
    wk_flow_close(flow);

    split = plan_square(&flow);
    if (ranks > 1) {
        assert_ok(wk_flow_add_shape(flow, 3, nowhere, NULL, (double[3]){0}, (double[3]){9, 9}, 0));
        assert_refused(wk_mpi_flow_start(split), WK_BAD_INPUT, "body 3");
        wk_mpi_flow_close(split);
        wk_flow_close(flow);
        split = plan_square(&flow);
    }
    assert_ok(wk_mpi_flow_start(split));
    if (last) {
        float spoilt[9] = {NAN};
        assert_ok(wk_flow_write_populations(
            flow, &(wk_flow_box){.first = {23, 23}, .count = {1, 1, 1}}, spoilt));
    }
    assert_refused(wk_mpi_flow_run(split, 0, NULL), WK_DIVERGED, "cell (23, 23, 0)");
    wk_mpi_flow_close(split);
    wk_flow_close(flow);

    split = plan_square(&flow);
    assert_ok(wk_mpi_flow_start(split));
    if (ranks == 2) {
        assert_ok(wk_set_progress_callback(ctx, last ? stop_at_once : NULL, NULL));
        assert_refused(wk_mpi_flow_run(split, 5000, NULL), WK_CANCELLED, "stopped");
        assert_true(wk_mpi_flow_describe(split)->step < 1000);
        assert_ok(wk_set_progress_callback(ctx, NULL, NULL));
    }
    wk_mpi_flow_close(split);
    wk_flow_close(flow);
}

static void fail_each_allocation_of_the_seams(void)
{
    for (unsigned nth = 1, failed = true; failed; nth++) {
        wk_flow *flow = NULL;
        wk_mpi_flow *split = NULL;
        assert_ok(wk_flow_open(ctx, 24, 24, 1, &flow));
        assert_ok(wk_flow_set_wall(flow, WK_FLOW_Y_LOW, NULL));
        assert_ok(wk_flow_set_wall(flow, WK_FLOW_Y_HIGH, (double[3]){0.1}));
        assert_ok(wk_mpi_flow_open(flow, comm, &split));
        assert_ok(wk_mpi_flow_set_flags(split, WK_MPI_OVERLAP | WK_MPI_SELF_EXCHANGE));
        assert_ok(wk_mpi_flow_plan(split, 1));
        ctx->allocations_until_failure = rank == ranks - 1 ? nth : 0;
        wk_status st = wk_mpi_flow_start(split);
        ctx->allocations_until_failure = 0;
        failed = st != WK_OK;
        assert_true(failed ? st == WK_OUT_OF_MEMORY : nth > 12);
        wk_mpi_flow_close(split);
        wk_flow_close(flow);
    }
}

static void one_rank_fails_a_flow_for_all(void **state)
{
    (void)state;
    on_each_group(fail_a_flow_on_the_last_rank, 1);
    if (size_of_tests() != LARGE_TESTS)
        on_each_group(fail_each_allocation_of_the_seams, 1);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_split_has_the_bits_of_one_solver),
        cmocka_unit_test(one_rank_fails_a_flow_for_all),
    };
    return RUN_ON_RANKS(argc, argv, tests);
}
