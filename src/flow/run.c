/* Starting a solver, and running it between stability check. */
#include "flow/solver.h"

#include "core/float_mode.h"
#include "core/memory.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { STEPS_TO_PLAN_FOR = 10000 };

/* Bytes of populations updated between two checks, about a quarter of a second's work. A check
 * costs less than a pass through memory, so a few passes at least come between two. */
static const double GPU_BYTES_A_CHECK = 1e12;
static const double CPU_BYTES_A_CHECK_AND_THREAD = 4e9;
enum { LEAST_PASSES_A_CHECK = 6 };

static wk_status check_faces(wk_flow *flow)
{
    for (int a = 0; a < flow->info.dimensions; a++) {
        const wki_flow_face *pair = &flow->faces[2 * a];
        if ((pair[0].kind == PERIODIC) != (pair[1].kind == PERIODIC))
            return wki_fail(flow->ctx, WK_BAD_ARGUMENT,
                            "one face across %c is periodic and the other is not; set both",
                            "xyz"[a]);
        if (pair[0].kind != PERIODIC && flow->info.size[a] < 3)
            return wki_fail(flow->ctx, WK_BAD_ARGUMENT,
                            "the %zu cells along %c leave no fluid between its faces",
                            flow->info.size[a], "xyz"[a]);
    }
    wki_flow_physics *physics = &flow->physics;
    physics->free_faces = 0;
    for (int face = 0; face < FACES; face++) {
        const wki_flow_face *f = &flow->faces[face];
        double density = f->kind == OUTLET || f->kind == OPEN ? f->density / flow->info.density : 1;
        physics->outlet_excess[face] = density - 1;
        physics->absorption[face] = f->absorption;
        physics->free_faces |= (unsigned)!f->has_stream << face;
        for (int a = 0; a < 3; a++)
            physics->stream[face][a] = f->velocity[a] * (physics->incompressible ? 1 : density);
    }
    return WK_OK;
}

static wk_status check_variant(const wk_flow *flow)
{
    if (flow->variant == MULTI_STEP && (flow->block[0] || flow->blocks[0]))
        return wki_fail(flow->ctx, WK_BAD_ARGUMENT,
                        "a block or grid shape is for the variants four-kernels and fused; "
                        "multi-step chooses its own");
    if (flow->variant == FOUR_KERNELS && flow->in_place_asked)
        return wki_fail(flow->ctx, WK_BAD_ARGUMENT, "four-kernels cannot run in place; fused can");
    return WK_OK;
}

static double from_fixed(const wk_flow *flow, uint64_t sum)
{
    return (double)(int64_t)sum / flow->physics.fixed_scale;
}

static double average_of(const wk_flow *flow, uint64_t sum, uint64_t cells)
{
    return cells ? from_fixed(flow, sum) / (double)cells : 0;
}

void wki_flow_record_check(const wk_flow *flow, const wki_flow_tally *tally, const uint64_t *sums,
                           int steps, double cells, wk_flow_info *info, double *averages)
{
    info->mass = info->density * (cells + from_fixed(flow, tally->excess_mass));
    info->max_speed = from_fixed(flow, tally->max_speed);
    info->average = average_of(flow, tally->averaged, info->averaged_cells);
    for (int i = 1; averages && i <= steps; i++)
        averages[i - 1] =
            i < steps ? average_of(flow, sums[i], info->averaged_cells) : info->average;
}

wk_status wki_flow_diverged(const wk_flow *flow, const int64_t cell[3])
{
    return wki_fail(flow->ctx, WK_DIVERGED,
                    "the flow has diverged by step %" PRIu64 ": at cell (%" PRId64 ", %" PRId64
                    ", %" PRId64 ") the density is not above 0, or the speed not below 1. Drive it "
                    "more gently, take omega (%g) further from 2, use more cells%s",
                    flow->info.step, cell[0], cell[1], cell[2], flow->info.omega,
                    flow->physics.smagorinsky > 0 ? "" : ", or turn on Smagorinsky's model");
}

static wk_status advance_and_check(wk_flow *flow, int steps, double *averages)
{
    uint64_t sums[STEPS_BETWEEN_CHECKS];
    wki_flow_tally tally = {0};
    wk_status st = flow->back_end->step(flow, 0, steps);
    if (st == WK_OK)
        st = flow->back_end->check(flow, steps, sums, &tally);
    if (st != WK_OK)
        return st;
    flow->info.step += (uint64_t)steps;
    if (tally.diverged) {
        int at[3];
        const int64_t *origin = flow->origin;
        cell_place(&flow->geometry, ~tally.diverged, at);
        return wki_flow_diverged(
            flow, (int64_t[3]){origin[0] + at[0], origin[1] + at[1], origin[2] + at[2]});
    }
    double cells = 1;
    for (int a = 0; a < 3; a++)
        cells *= flow->geometry.owned_high[a] - flow->geometry.owned_low[a];
    wki_flow_record_check(flow, &tally, sums, steps, cells, &flow->info, averages);
    return WK_OK;
}

wk_status wki_flow_start_back_end(wk_flow *flow, const wki_flow_back_end *back_end)
{
    double populations[MAX_DIRECTIONS];
    wki_flow_equilibrium(flow, flow->info.density, flow->initial_velocity, populations);
    flow->info.memory_bytes = back_end->memory_bytes(flow);
    flow->grid = flow->geometry;
    for (int a = 0; a < 3; a++)
        flow->grid.shift[a] = 1 % flow->grid.size[a];
    flow->reach = INT_MAX / 2;
    flow->back_end = back_end;
    return back_end->start(flow, populations);
}

void wki_flow_stop(wk_flow *flow)
{
    if (!flow->back_end)
        return;
    if (!flow->back_end->sample)
        free(flow->statistics);
    flow->back_end->stop(flow);
    flow->back_end = NULL;
    flow->statistics = NULL;
}

static wk_status start_and_check(wk_flow *flow)
{
    const wki_flow_back_end *back_end = flow->processor == WKI_CPU ? &wki_flow_cpu
                                        : flow->info.slabs         ? &wki_flow_slabs
                                                                   : &wki_flow_gpu;
    wk_status st = wki_flow_start_back_end(flow, back_end);
    if (st == WK_OK && flow->keeps_statistics && !back_end->sample) {
        st = wki_alloc_array(flow->ctx, wki_flow_statistics_bytes(flow), 1,
                             (void **)&flow->statistics);
        if (st == WK_OK)
            memset(flow->statistics, 0, wki_flow_statistics_bytes(flow));
    }
    if (st == WK_OK)
        st = advance_and_check(flow, 0, NULL);
    if (st != WK_OK) {
        wki_flow_stop(flow);
    }
    return st;
}

wk_status wk_flow_start(wk_flow *flow)
{
    WKI_KEEP_SUBNORMALS;
    wk_status st = wki_flow_before_start(flow);
    if (st == WK_OK)
        st = check_faces(flow);
    if (st == WK_OK)
        st = check_variant(flow);
    if (st == WK_OK)
        st = wk_flow_plan(flow, flow->planned_steps ? flow->planned_steps : STEPS_TO_PLAN_FOR);
    if (st != WK_OK)
        return st;

    double began = wki_phase_begin(flow->ctx);
    st = wki_flow_build_geometry(flow);
    if (st == WK_OK && flow->info.fluid_cells == 0 && wki_flow_is_whole(flow))
        st = wki_fail(flow->ctx, WK_BAD_INPUT, "every cell is solid, so nothing can flow");
    if (st == WK_OK && flow->links.count && flow->processor == WKI_GPU)
        st = wk_flow_plan(flow, flow->planned_steps); /* only now is their memory known */
    if (st == WK_OK) {
        flow->info.fingerprint = wki_flow_fingerprint(flow);
        st = start_and_check(flow);
    }
    if (st == WK_OK)
        wki_phase_end(flow->ctx, began, "set up", flow->processor, "the grid");
    else
        wki_flow_undo_geometry(flow);
    return st;
}

int wki_flow_steps_between_checks(const wk_flow *flow)
{
    double bytes = (double)wki_flow_cell_count(flow) * flow->info.directions * sizeof(float);
    double budget = flow->processor == WKI_GPU
                        ? GPU_BYTES_A_CHECK
                        : CPU_BYTES_A_CHECK_AND_THREAD * wki_threads(flow->ctx);
    int pass = flow->info.steps_per_trip;
    return pass *
           (int)(fmin(fmax(budget / bytes, LEAST_PASSES_A_CHECK * pass), STEPS_BETWEEN_CHECKS) /
                 pass);
}

wk_status wk_flow_run(wk_flow *flow, uint64_t steps, double *averages)
{
    WKI_KEEP_SUBNORMALS;
    wk_status st = wki_flow_after_start(flow);
    if (st != WK_OK)
        return st;
    wk_context *ctx = flow->ctx;
    if (averages && flow->physics.average == WK_FLOW_NO_AVERAGE)
        return wki_fail(ctx, WK_BAD_ARGUMENT,
                        "averages needs wk_flow_set_average before the start");
    if (steps > INT64_MAX - flow->info.step)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "%" PRIu64 " more steps would pass 2^63", steps);

    uint64_t done = 0;
    do {
        int now = (int)wki_min(steps - done, (size_t)wki_flow_steps_between_checks(flow));
        st = advance_and_check(flow, now, averages ? averages + done : NULL);
        if (st == WK_DIVERGED && averages)
            memset(averages + done, 0, (steps - done) * sizeof *averages);
        done += (uint64_t)now;
        if (st == WK_OK)
            st = wki_progress(ctx, "flow", done, steps);
    } while (st == WK_OK && done < steps);
    wki_ran(ctx, flow->processor, flow->info.variant);
    return st;
}

wk_status wk_flow_set_step(wk_flow *flow, uint64_t step)
{
    wk_status st = wki_flow_after_start(flow);
    if (st == WK_OK && step > INT64_MAX)
        st = wki_fail(flow->ctx, WK_BAD_ARGUMENT, "step %" PRIu64 " is past 2^63", step);
    if (st == WK_OK)
        flow->info.step = step;
    return st;
}
