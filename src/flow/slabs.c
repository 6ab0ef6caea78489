/* The solver for a grid that is too large for the GPU.
 *
 * The populations stay on the host, laid out as on the GPU. In a pass, one slab after another goes
 * to a window on the GPU with a margin on either side, takes several steps, is checked, and comes
 * back over its old self. Its neighbours need the old lines for their margins, so those are set
 * aside first. A line is a row in two dimensions, and a plane in three. */
#include "core/device.h"
#include "core/memory.h"
#include "flow/solver.h"

#include <stdlib.h>
#include <string.h>

/* Each direction's lines are followed by two margins that have been set aside. */
typedef struct {
    wk_flow *flow, *window;
    int axis, lines, margin;
    int first_aside, last_aside; /* the grid's first lines, and the last of the slab before */
    size_t line_cells;
} ring;

static ring ring_of(wk_flow *flow)
{
    int axis = flow->info.dimensions - 1;
    int lines = flow->geometry.size[axis], margin = flow->slabs.steps + 1;
    return (ring){flow,           flow->slabs.window,
                  axis,           lines,
                  margin,         lines,
                  lines + margin, wki_flow_cell_count(flow) / (size_t)lines};
}

static void window_size(const wk_flow *flow, int size[3])
{
    memcpy(size, flow->geometry.size, sizeof flow->geometry.size);
    size[flow->info.dimensions - 1] = flow->slabs.lines;
}

static size_t memory_bytes(const wk_flow *flow)
{
    int size[3];
    window_size(flow, size);
    return wki_flow_window_bytes(flow, size);
}

static wk_status start(wk_flow *flow, const void *populations)
{
    int size[3];
    window_size(flow, size);
    wk_status st = wki_flow_open_window(flow, (int[3]){0}, size, &flow->slabs.window);
    if (st == WK_OK)
        st = wki_alloc_array(flow->ctx, wki_flow_slab_host_bytes(flow) - wki_flow_cell_count(flow),
                             1, &flow->memory);
    if (st != WK_OK)
        return st;
    ring r = ring_of(flow);
    flow->sums = memset(flow->memory, 0, STEPS_BETWEEN_CHECKS * sizeof *flow->sums);
    flow->grid.populations = flow->sums + STEPS_BETWEEN_CHECKS;
    flow->grid.pitch = flow->grid.cell_pitch;
    flow->grid.direction_stride = (size_t)(r.lines + 2 * r.margin) * r.line_cells;
    wki_flow_host_fill(flow, populations);
    flow->info.steps_per_trip = flow->slabs.steps;
    flow->info.warps_per_multiprocessor = r.window->info.warps_per_multiprocessor;
    return WK_OK;
}

static void stop(wk_flow *flow)
{
    wki_flow_close_window(flow->slabs.window);
    flow->slabs.window = NULL;
    free(flow->memory);
    flow->memory = NULL;
}

/* ---- Moving lines ---- */

static size_t bytes_of(const ring *r, int lines)
{
    return (size_t)lines * r->line_cells * r->flow->info.population_bytes;
}

static char *line_in(const ring *r, const wk_flow *flow, int q, int line)
{
    size_t direction = (size_t)q * flow->grid.direction_stride * flow->info.population_bytes;
    return (char *)flow->grid.populations + direction + bytes_of(r, line);
}

static void set_aside(const ring *r, int to, int from)
{
    const wk_flow *flow = r->flow;
#pragma omp parallel for collapse(2)                                                               \
    num_threads(wki_flow_host_threads(flow, (size_t)r->margin * r->line_cells))
    for (int q = 0; q < flow->info.directions; q++)
        for (int i = 0; i < r->margin; i++)
            memcpy(line_in(r, flow, q, to + i), line_in(r, flow, q, from + i), bytes_of(r, 1));
}

/* Sends lines that begin at line from of the grid, and whose populations are kept at line kept. */
static wk_status send_lines(const ring *r, int to, int from, int kept, int lines)
{
    const wk_flow *flow = r->flow;
    const wki_flow_grid *d_grid = &r->window->grid;
    size_t to_cell = (size_t)to * r->line_cells, from_cell = (size_t)from * r->line_cells;
    size_t cells = (size_t)lines * r->line_cells;
    wk_status st = wki_gpu_copy(flow->ctx, (void *)(d_grid->kinds + to_cell), WK_DEVICE,
                                flow->kinds + from_cell, WK_HOST, cells);
    if (st == WK_OK && flow->link_rows)
        st = wki_gpu_copy(flow->ctx, (void *)(d_grid->link_rows + to_cell), WK_DEVICE,
                          flow->link_rows + from_cell, WK_HOST, cells * sizeof(uint32_t));
    for (int q = 0; q < flow->info.directions && st == WK_OK; q++)
        st = wki_gpu_copy(flow->ctx, line_in(r, r->window, q, to), WK_DEVICE,
                          line_in(r, flow, q, kept), WK_HOST, bytes_of(r, lines));
    return st;
}

static wk_status send_slab(const ring *r, int low, int high, bool neighbours_move_on)
{
    int below = wrap_once(low - r->margin, r->lines), above = wrap_once(high, r->lines);
    wk_status st =
        send_lines(r, 0, below, neighbours_move_on && low > 0 ? r->last_aside : below, r->margin);
    if (st == WK_OK)
        st = send_lines(r, r->margin, low, low, high - low);
    if (st == WK_OK)
        st = send_lines(r, r->margin + high - low, above,
                        neighbours_move_on && above == 0 ? r->first_aside : above, r->margin);
    return st;
}

static wk_status fetch_slab(const ring *r, int low, int high)
{
    wk_status st = WK_OK;
    if (low == 0)
        set_aside(r, r->first_aside, 0);
    if (high < r->lines)
        set_aside(r, r->last_aside, high - r->margin);
    for (int q = 0; q < r->flow->info.directions && st == WK_OK; q++)
        st = wki_gpu_copy(r->flow->ctx, line_in(r, r->flow, q, low), WK_HOST,
                          line_in(r, r->window, q, r->margin), WK_DEVICE, bytes_of(r, high - low));
    return st;
}

/* ---- Passes ---- */

static wk_status take_slab(const ring *r, int low, int high, int done, int steps)
{
    wk_flow *flow = r->flow, *window = r->window;
    window->info.step = flow->info.step + (uint64_t)done;
    window->grid.owned_low[r->axis] = r->margin;
    window->grid.owned_high[r->axis] = r->margin + high - low;
    uint64_t sums[STEPS_BETWEEN_CHECKS];
    wki_flow_tally tally = {0};
    wk_status st = send_slab(r, low, high, steps > 0);
    if (st == WK_OK)
        st = window->back_end->step(window, 0, steps);
    if (st == WK_OK)
        st = window->back_end->check(window, steps, sums, &tally);
    if (st != WK_OK)
        return st;
    for (int i = 0; i < steps; i++)
        flow->sums[done + i] += sums[i];
    if (tally.diverged)
        tally.diverged =
            ~(~tally.diverged - (size_t)r->margin * r->line_cells + (size_t)low * r->line_cells);
    add_to_tally(&flow->slabs.tally, &tally);
    return steps > 0 ? fetch_slab(r, low, high) : WK_OK;
}

static wk_status take_pass(wk_flow *flow, int done, int steps)
{
    wk_status st = wki_gpu_enter(flow->ctx);
    if (st != WK_OK)
        return st;
    ring r = ring_of(flow);
    int64_t slabs = flow->info.slabs;
    flow->slabs.tally = (wki_flow_tally){0};
    for (int64_t i = 0; i < slabs && st == WK_OK; i++)
        st = take_slab(&r, (int)(r.lines * i / slabs), (int)(r.lines * (i + 1) / slabs), done,
                       steps);
    return wki_gpu_leave(flow->ctx, st);
}

/* No steps are a pass too, for the check that follows. */
static wk_status step(wk_flow *flow, int done, int steps)
{
    wk_status st = WK_OK;
    int end = done + steps;
    do {
        int now = (int)wki_min((size_t)(end - done), (size_t)flow->slabs.steps);
        st = take_pass(flow, done, now);
        done += now;
    } while (st == WK_OK && done < end);
    return st;
}

static wk_status check(wk_flow *flow, int steps, uint64_t *sums, wki_flow_tally *tally)
{
    *tally = flow->slabs.tally;
    memcpy(sums, flow->sums, (size_t)steps * sizeof *sums);
    memset(flow->sums, 0, (size_t)steps * sizeof *sums);
    return WK_OK;
}

static wk_status exchange(wk_flow *flow, const wki_flow_cells *cells, void *array, wk_memory kind,
                          bool to_grid)
{
    if (kind == WK_HOST)
        return wki_flow_host_exchange(flow, cells, array, kind, to_grid);
    wk_context *ctx = flow->ctx;
    size_t bytes = cells->length * wki_flow_cell_bytes(flow);
    void *staged = NULL;
    wk_status st = wki_gpu_enter(ctx);
    if (st != WK_OK)
        return st;
    st = wki_scratch(ctx, WKI_CPU, bytes, &staged);
    if (st == WK_OK && to_grid)
        st = wki_gpu_copy(ctx, staged, WK_HOST, array, kind, bytes);
    if (st == WK_OK)
        st = wki_flow_host_exchange(flow, cells, staged, WK_HOST, to_grid);
    if (st == WK_OK && !to_grid)
        st = wki_gpu_copy(ctx, array, kind, staged, WK_HOST, bytes);
    return wki_gpu_leave(ctx, st);
}

const wki_flow_back_end wki_flow_slabs = {memory_bytes,       start,    stop, step, check,
                                          wki_flow_host_copy, exchange, NULL};
