/* Where a solver runs, and whether it fits there. */
#include "flow/solver.h"

#include "core/device.h"
#include "core/free_memory.h"
#include "core/memory.h"
#include "core/placement/choice.h"

#include <math.h>
#include <string.h>

/* Asking the system takes longer than a small solver lives; so little is simply allocated. */
#define ALWAYS_FITS_BYTES (16 * WKI_MIB)

/* The cost model's cells have nine populations in FP32. */
enum { TIMED_CELL_BYTES = 9 * sizeof(float) };

static wk_status too_large(const wk_flow *flow, double bytes, const char *where, size_t room)
{
    const size_t *n = flow->info.size;
    return wki_fail(flow->ctx, WK_OUT_OF_MEMORY,
                    "a grid of %zu x %zu x %zu cells needs %.3g GB of memory, but %s has %.3g GB "
                    "free; use fewer cells%s",
                    n[0], n[1], n[2], bytes * 1e-9, where, (double)room * 1e-9,
                    flow->info.precision == WK_FLOW_F16 ? "" : " or a lower precision");
}

/* A part's halos can take it past the limit on whole grids, where sizes would wrap. */
static wk_status check_cell_count(const wk_flow *flow)
{
    double cells = (double)flow->geometry.cell_pitch * (double)wki_flow_rows(flow);
    return cells > 0x1p49 ? too_large(flow, cells, "this machine", wki_free_memory("")) : WK_OK;
}

static wk_status fit_on_host(const wk_flow *flow, size_t bytes)
{
    size_t room = bytes <= ALWAYS_FITS_BYTES ? SIZE_MAX : wki_free_memory("");
    return bytes <= room ? WK_OK : too_large(flow, (double)bytes, "this machine", room);
}

wk_status wki_flow_need_kinds(wk_flow *flow)
{
    if (flow->kinds)
        return WK_OK;
    size_t cells = wki_flow_cell_count(flow);
    wk_status st = check_cell_count(flow);
    if (st == WK_OK)
        st = fit_on_host(flow, cells);
    if (st == WK_OK)
        st = wki_alloc_array(flow->ctx, cells, 1, (void **)&flow->kinds);
    if (st == WK_OK)
        memset(flow->kinds, 0, cells);
    flow->geometry.kinds = flow->kinds;
    return st;
}

/* For each byte of populations that a step of a large grid updates. */
static double ns_a_byte(wk_context *ctx, wki_processor processor)
{
    wki_cost cost = wki_cost_of(WKI_WORK_FLOW_STEPS, 1e9 / TIMED_CELL_BYTES);
    return wki_expected_ns(ctx, &cost, processor) / (1e9 * WKI_TIMED_FLOW_STEPS);
}

/* For a grid that does not fit even in place. An "auto" context takes slabs only to gain by them.
 */
static wk_status plan_in_slabs(wk_flow *flow, size_t room)
{
    wk_context *ctx = flow->ctx;
    size_t whole_bytes = flow->info.memory_bytes;
    flow->info.in_place = false;
    double limit = ctx->policy == WKI_GPU_ONLY ? INFINITY : ns_a_byte(ctx, WKI_CPU);
    if (!wki_flow_is_whole(flow) ||
        !(wki_flow_plan_slabs(flow, room, ns_a_byte(ctx, WKI_GPU)) < limit))
        return too_large(flow, (double)(whole_bytes + flow->reserved_bytes), ctx->gpu_name, room);
    flow->info.memory_bytes = wki_flow_slabs.memory_bytes(flow);
    return fit_on_host(flow, wki_flow_slab_host_bytes(flow) + wki_flow_statistics_bytes(flow));
}

static unsigned needs_of(const wk_flow *flow)
{
    return flow->info.precision == WK_FLOW_F64 ? WKI_NEEDS_DOUBLES : 0;
}

static wk_status plan_for_gpu(wk_flow *flow)
{
    wk_context *ctx = flow->ctx;
    wk_status st = wki_gpu_enter_for(ctx, "a flow in f64", needs_of(flow));
    if (st != WK_OK)
        return st;
    size_t room = wki_gpu_free_bytes(ctx);
    room -= room / 64; /* for links, and for reading fields out */
    room = wki_within_gpu_limits(ctx, room);
    size_t own_room = room - wki_min(room, flow->reserved_bytes);
    flow->info.slabs = 0;
    flow->info.in_place = flow->in_place_asked;
    if (wki_flow_gpu.memory_bytes(flow) > own_room && flow->variant != FOUR_KERNELS)
        flow->info.in_place = true;
    flow->info.memory_bytes = wki_flow_gpu.memory_bytes(flow);
    if (flow->info.memory_bytes > own_room)
        st = plan_in_slabs(flow, room);
    flow->info.device = ctx->gpu_name;
    return wki_gpu_leave(ctx, st);
}

static wk_status plan_for_cpu(wk_flow *flow)
{
    flow->info.in_place = true;
    flow->info.slabs = 0;
    flow->info.device = "cpu";
    flow->info.memory_bytes = wki_flow_cpu.memory_bytes(flow);
    return fit_on_host(flow, flow->info.memory_bytes);
}

wk_status wk_flow_plan(wk_flow *flow, uint64_t steps)
{
    wk_status st = wki_flow_before_start(flow);
    if (st == WK_OK)
        st = check_cell_count(flow);
    if (st != WK_OK)
        return st;
    flow->planned_steps = wki_max(steps, 1);
    size_t cell_bytes =
        (size_t)flow->info.directions * wki_max(flow->info.population_bytes, sizeof(float));
    wki_cost cost = wki_cost_of(WKI_WORK_FLOW_STEPS, (double)wki_flow_cell_count(flow));
    cost.weight[WKI_CPU] = cost.weight[WKI_GPU] = (double)cell_bytes / TIMED_CELL_BYTES;
    cost.repeats = (double)steps / WKI_TIMED_FLOW_STEPS;
    cost.needs = needs_of(flow);
    cost.prelude = WKI_WORK_FLOW_START;
    /* A GPU's start is mostly the host's work on the cells' links, whatever the precision. */
    cost.prelude_gpu_weight = (double)flow->info.directions / direction_count(2);
    flow->processor = wki_place(flow->ctx, NULL, 0, &cost);
    if (flow->processor == WKI_GPU) {
        st = plan_for_gpu(flow);
        if (st != WK_OUT_OF_MEMORY || flow->ctx->policy == WKI_GPU_ONLY)
            return st;
        flow->processor = WKI_CPU;
    }
    return plan_for_cpu(flow);
}
