/* A split solver: planning, starting and running.
 *
 * Ranks meet their neighbours at every exchange, and all of them only at a stability check. The
 * solver's sums are of integers, so adding the ranks' gives the bits of one solver's. */
#include "mpi/flow.h"

#include "core/float_mode.h"
#include "core/memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

wk_status wki_split_at(const wk_mpi_flow *split, wki_split_stage stage)
{
    if (!split || split->stage == stage)
        return split ? WK_OK : WK_BAD_ARGUMENT;
    const char *rule = split->stage == SPLIT_BROKEN ? "the split has failed, and can only be closed"
                       : stage == SPLIT_OPEN        ? "this must come before wk_mpi_flow_plan"
                       : stage == SPLIT_STARTED     ? "this must come after wk_mpi_flow_start"
                                                    : "this comes once, after wk_mpi_flow_plan";
    return wki_fail(split->group.ctx, WK_BAD_ARGUMENT, "%s", rule);
}

wk_status wk_mpi_flow_open(wk_flow *flow, MPI_Comm communicator, wk_mpi_flow **split)
{
    if (split)
        *split = NULL;
    wki_group group;
    wk_status st =
        flow && split ? wki_group_open(flow->ctx, communicator, &group) : WK_BAD_ARGUMENT;
    if (st != WK_OK)
        return st;
    wk_mpi_flow *made = NULL;
    st = wki_flow_before_start(flow);
    if (st == WK_OK)
        st = wki_alloc_array(flow->ctx, 1, sizeof *made, (void **)&made);
    st = wki_agree(&group, st);
    if (st == WK_OK) {
        *made = (wk_mpi_flow){.group = group, .flow = flow, .whole = flow->info};
        made->layout.transfer = "";
        *split = made;
    } else {
        free(made);
        wki_group_close(&group);
    }
    return st;
}

void wk_mpi_flow_close(wk_mpi_flow *split)
{
    if (!split)
        return;
    wki_unshare_pieces(split);
    wki_close_halos(split);
    wki_group_close(&split->group);
    free(split);
}

const wk_mpi_flow_layout *wk_mpi_flow_describe_layout(const wk_mpi_flow *split)
{
    return split ? &split->layout : NULL;
}

const wk_flow_info *wk_mpi_flow_describe(const wk_mpi_flow *split)
{
    return split ? &split->whole : NULL;
}

/* ---- Planning ---- */

wk_status wk_mpi_flow_set_ranks(wk_mpi_flow *split, const int ranks[3])
{
    wk_status st = wki_split_at(split, SPLIT_OPEN);
    if (st != WK_OK)
        return st;
    if (!ranks || ranks[0] < 0 || ranks[1] < 0 || ranks[2] < 0)
        return wki_fail(split->group.ctx, WK_BAD_ARGUMENT, "ranks is NULL, or has one below 0");
    memcpy(split->asked_ranks, ranks, sizeof split->asked_ranks);
    return WK_OK;
}

wk_status wk_mpi_flow_set_halo(wk_mpi_flow *split, size_t layers)
{
    wk_status st = wki_split_at(split, SPLIT_OPEN);
    if (st == WK_OK && layers > STEPS_BETWEEN_CHECKS)
        st = wki_fail(split->group.ctx, WK_BAD_ARGUMENT, "a halo has at most %d layers, not %zu",
                      STEPS_BETWEEN_CHECKS, layers);
    if (st == WK_OK)
        split->asked_layers = layers;
    return st;
}

wk_status wk_mpi_flow_set_flags(wk_mpi_flow *split, unsigned flags)
{
    const unsigned either = WK_MPI_OVERLAP | WK_MPI_NO_OVERLAP;
    unsigned unknown = flags & ~(WK_MPI_STAGED | WK_MPI_SELF_EXCHANGE | either);
    wk_status st = wki_split_at(split, SPLIT_OPEN);
    if (st == WK_OK && unknown)
        st = wki_fail(split->group.ctx, WK_BAD_ARGUMENT, "flags has unknown bits 0x%x", unknown);
    if (st == WK_OK && (flags & either) == either)
        st = wki_fail(split->group.ctx, WK_BAD_ARGUMENT,
                      "flags has both WK_MPI_OVERLAP and WK_MPI_NO_OVERLAP");
    if (st == WK_OK)
        split->flags = flags;
    return st;
}

/* Has the solver keep to the split's processor, whatever an "auto" context would now choose. Gives
 * the policy to restore. */
static wki_policy hold_to_processor(const wk_mpi_flow *split)
{
    wk_context *ctx = split->group.ctx;
    wki_policy before = ctx->policy;
    if (before == WKI_AUTO)
        ctx->policy = split->processor == WKI_GPU ? WKI_GPU_ONLY : WKI_CPU_ONLY;
    return before;
}

static wk_status plan_part(wk_mpi_flow *split, wki_processor processor, uint64_t steps)
{
    split->processor = split->flow->processor = processor;
    wk_status st = wki_choose_partition(split);
    const wk_flow_box *owned = &split->layout.owned;
    size_t held[3] = {split->layout.halo[0], split->layout.halo[1], split->layout.halo[2]};
    /* A GPU's rows are fastest in whole fours of cells, so a layer that is never sent pads them. */
    held[0] +=
        processor == WKI_GPU && held[0] > 0 && (owned->count[0] + 2 * (held[0] + 1)) % 4 == 2;
    if (st == WK_OK)
        st = wk_flow_set_part(split->flow, owned, held);
    if (st != WK_OK)
        return st;
    wki_plan_halos(split);
    return wk_flow_plan(split->flow, steps);
}

/* The boxes depend on the processor, and the processor on the boxes. So the GPU's are tried first,
 * and if any rank would not take its GPU for them, all plan again for the CPU. */
static wk_status plan_on_one_processor(wk_mpi_flow *split, uint64_t steps)
{
    const wki_group *group = &split->group;
    wk_context *ctx = group->ctx;
    wk_status st = WK_OK;
    bool may_use_gpu = ctx->policy != WKI_CPU_ONLY;
    if (may_use_gpu)
        st = plan_part(split, WKI_GPU, steps);
    uint64_t any_on_cpu = !may_use_gpu || split->flow->processor == WKI_CPU ||
                          (st != WK_OK && ctx->policy == WKI_AUTO);
    wki_combine(group, &any_on_cpu, 1, MPI_MAX);
    if (any_on_cpu && ctx->policy != WKI_GPU_ONLY) {
        split->processor = WKI_CPU;
        wki_policy policy = hold_to_processor(split);
        st = plan_part(split, WKI_CPU, steps);
        ctx->policy = policy;
    } else if (any_on_cpu && st == WK_OK) {
        st = wki_fail(ctx, WK_BAD_ARGUMENT,
                      "some ranks are on a GPU and some are not: open all on one kind of device");
    }
    return wki_agree(group, st);
}

static int most_ranks_on_a_node(const wki_group *group)
{
    MPI_Comm node = wki_node_of(group);
    int ranks = 1;
    MPI_Comm_size(node, &ranks);
    MPI_Comm_free(&node);
    MPI_Allreduce(MPI_IN_PLACE, &ranks, 1, MPI_INT, MPI_MAX, group->comm);
    return ranks;
}

wk_status wk_mpi_flow_plan(wk_mpi_flow *split, uint64_t steps)
{
    wk_status st = wki_split_at(split, SPLIT_OPEN);
    if (st != WK_OK)
        return st;
    const wk_flow_info *own = &split->flow->info;
    const int *ranks = split->asked_ranks;
    const uint64_t shared[] = {own->size[0],       own->size[1],        own->size[2],
                               (uint64_t)ranks[0], (uint64_t)ranks[1],  (uint64_t)ranks[2],
                               own->precision,     split->asked_layers, split->flags};
    st = wki_agree_on(&split->group, WK_OK, shared, WKI_COUNT_OF(shared),
                      "the grid, its precision and the split's settings");
    if (st != WK_OK)
        return st;
    split->node_ranks = most_ranks_on_a_node(&split->group);
    st = plan_on_one_processor(split, steps);
    if (st != WK_OK)
        return st;
    split->whole = *own;
    split->whole.memory_bytes += split->flow->reserved_bytes;
    size_t host_bytes = split->processor == WKI_CPU ? split->whole.memory_bytes : 0;
    st = wki_agree(&split->group, wki_check_node_memory(&split->group, host_bytes, "the grid"));
    split->stage = st == WK_OK ? SPLIT_PLANNED : SPLIT_OPEN;
    return st;
}

/* ---- Running ---- */

/* Numbers the whole grid's cells in the order in which one solver would come upon them. */
static uint64_t first_diverged_cell(const wk_flow *flow, const wki_flow_tally *tally)
{
    int at[3];
    cell_place(&flow->geometry, ~tally->diverged, at);
    uint64_t number = 0;
    for (int a = 2; a >= 0; a--)
        number = number * flow->info.size[a] + (uint64_t)(flow->origin[a] + at[a]);
    return number;
}

/* stop says whether this rank wants to, and becomes whether any does. */
static wk_status step_and_check(wk_mpi_flow *split, int steps, double *averages, bool *stop)
{
    enum { MASS, AVERAGED, STEPS };
    enum { SPEED, DIVERGED, FAILED, STOP, HIGHEST };
    wk_flow *flow = split->flow;
    const size_t *n = flow->info.size;
    uint64_t sums[STEPS + STEPS_BETWEEN_CHECKS] = {0};
    wki_flow_tally tally = {0};
    wk_status st = wki_take_rounds(split, steps);
    if (st == WK_OK)
        st = flow->back_end->check(flow, steps, sums + STEPS, &tally);
    split->whole.step = flow->info.step += (uint64_t)steps;
    const wk_flow_box *owned = &split->layout.owned;
    if (st == WK_OK && !tally.diverged)
        wki_flow_record_check(flow, &tally, sums, 0, (double)wki_box_cells(owned), &flow->info,
                              NULL);

    uint64_t highest[HIGHEST] = {tally.max_speed,
                                 tally.diverged ? ~first_diverged_cell(flow, &tally) : 0,
                                 st != WK_OK, *stop};
    wki_combine(&split->group, highest, HIGHEST, MPI_MAX);
    *stop = highest[STOP];
    if (highest[FAILED])
        return wki_agree(&split->group, st);
    if (highest[DIVERGED]) {
        uint64_t cell = ~highest[DIVERGED];
        return wki_flow_diverged(flow,
                                 (int64_t[3]){(int64_t)(cell % n[0]), (int64_t)(cell / n[0] % n[1]),
                                              (int64_t)(cell / n[0] / n[1])});
    }
    sums[MASS] = tally.excess_mass;
    sums[AVERAGED] = tally.averaged;
    wki_combine(&split->group, sums, STEPS + (size_t)steps, MPI_SUM);
    tally = (wki_flow_tally){sums[MASS], sums[AVERAGED], highest[SPEED], 0};
    wki_flow_record_check(flow, &tally, sums + STEPS, steps,
                          (double)n[0] * (double)n[1] * (double)n[2], &split->whole, averages);
    return WK_OK;
}

wk_status wk_mpi_flow_run(wk_mpi_flow *split, uint64_t steps, double *averages)
{
    WKI_KEEP_SUBNORMALS;
    wk_status st = wki_split_at(split, SPLIT_STARTED);
    if (st != WK_OK)
        return st;
    wk_flow *flow = split->flow;
    wk_context *ctx = flow->ctx;
    if (averages && flow->physics.average == WK_FLOW_NO_AVERAGE)
        st = wki_fail(ctx, WK_BAD_ARGUMENT, "averages needs wk_flow_set_average before the start");
    else if (steps > INT64_MAX - flow->info.step)
        st = wki_fail(ctx, WK_BAD_ARGUMENT, "%" PRIu64 " more steps would pass 2^63", steps);
    st = wki_agree_on(&split->group, st, (uint64_t[]){steps, flow->info.step}, 2,
                      "the step and the number of steps");
    if (st != WK_OK)
        return st;

    /* A wish to stop travels with the next check, and so costs no message of its own. */
    uint64_t done = 0;
    bool stop = false;
    do {
        int now = (int)wki_min(steps - done, (size_t)split->steps_a_check);
        st = step_and_check(split, now, averages ? averages + done : NULL, &stop);
        if (st == WK_DIVERGED && averages)
            memset(averages + done, 0, (steps - done) * sizeof *averages);
        done += (uint64_t)now;
        if (st == WK_OK && stop)
            st = wki_fail(ctx, WK_CANCELLED, "a rank's progress callback has stopped the flow");
        stop = st == WK_OK && wki_progress(ctx, "flow", done, steps) != WK_OK;
    } while (st == WK_OK && done < steps);
    wki_ran(ctx, flow->processor, flow->info.variant);
    return st;
}

/* ---- Starting ---- */

/* One solver refuses a shape that holds no cell. A part cannot know that, so all decide together.
 */
static wk_status check_shapes(const wk_mpi_flow *split)
{
    const wki_flow_list *missed = &split->flow->missed_shapes;
    uint8_t *bodies = missed->items;
    if (missed->count)
        MPI_Allreduce(MPI_IN_PLACE, bodies, (int)missed->count, MPI_UINT8_T, MPI_BAND,
                      split->group.comm);
    for (size_t i = 0; i < missed->count; i++)
        if (bodies[i])
            return wki_fail(split->group.ctx, WK_BAD_INPUT,
                            "a shape of body %d, counted from 0, holds no cell's centre: it is "
                            "outside the grid, or thinner than a cell and needs a finer grid",
                            bodies[i] - 1);
    return WK_OK;
}

static wk_status add_up_parts(wk_mpi_flow *split)
{
    const wk_flow_info *own = &split->flow->info;
    uint64_t sums[] = {own->fluid_cells, own->averaged_cells, own->fingerprint};
    uint64_t steps = (uint64_t)wki_flow_steps_between_checks(split->flow);
    wki_combine(&split->group, sums, WKI_COUNT_OF(sums), MPI_SUM);
    wki_combine(&split->group, &steps, 1, MPI_MIN);
    uint64_t trials = (uint64_t)split->trials_left;
    wki_combine(&split->group, &trials, 1, MPI_MIN);
    split->trials_left = (int)trials;
    /* The round before a check takes no more steps than a halo has layers. */
    size_t round = wki_max(split->layout.steps_per_exchange, 1);
    split->steps_a_check =
        (int)(wki_max(steps / round, 1) * round - (split->layers ? round - split->layers : 0));

    wk_flow_info *whole = &split->whole;
    *whole = *own;
    whole->memory_bytes += split->flow->reserved_bytes;
    whole->fluid_cells = sums[0];
    whole->averaged_cells = sums[1];
    whole->fingerprint = sums[2];
    if (whole->fluid_cells == 0)
        return wki_fail(split->group.ctx, WK_BAD_INPUT, "every cell is solid, so nothing can flow");
    return step_and_check(split, 0, NULL, &(bool){false});
}

wk_status wk_mpi_flow_start(wk_mpi_flow *split)
{
    WKI_KEEP_SUBNORMALS;
    wk_status st = wki_split_at(split, SPLIT_PLANNED);
    if (st != WK_OK)
        return st;
    wk_flow *flow = split->flow;
    wki_policy policy = hold_to_processor(split);
    st = wk_flow_start(flow);
    flow->ctx->policy = policy;
    if (st == WK_OK)
        st = wki_open_halos(split);
    st = wki_agree_on(&split->group, st, (uint64_t[]){flow->missed_shapes.count}, 1,
                      "the obstacles");
    if (st == WK_OK && wki_exchanges_in_pieces(split))
        wki_share_pieces(split);
    if (st == WK_OK)
        st = check_shapes(split);
    if (st == WK_OK)
        st = add_up_parts(split);
    split->stage = st == WK_OK ? SPLIT_STARTED : SPLIT_BROKEN;
    return st;
}
