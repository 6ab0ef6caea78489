/* The solver on a GPU: its memory, and the order of its kernels. */
#include "flow/gpu.h"

#include "core/memory.h"

#include <string.h>

/* What comes back after each run of steps, through the mailbox. */
typedef struct {
    wki_flow_tally tally;
    uint64_t sums[STEPS_BETWEEN_CHECKS];
} report;
_Static_assert(sizeof(report) <= WKI_MAILBOX_BYTES, "check more often");

static const wki_flow_kernels *kernels_for(const wk_flow *flow)
{
    static const wki_flow_kernels *const tables[WKI_BACKENDS][3] = {
        WKI_ON_OPENCL({&wki_flow_opencl_32, &wki_flow_opencl_32, &wki_flow_opencl_64}),
        WKI_ON_CUDA({&wki_flow_kernels_f16, &wki_flow_kernels_f32, &wki_flow_kernels_f64})};
    return tables[wki_backend_on(flow->ctx, WKI_GPU)][flow->info.population_bytes / 4];
}

/* Before the start it is not known whether any cell has links. */
static bool may_have_links(const wk_flow *flow)
{
    static const wki_flow_motion still;
    bool may = flow->link_rows || flow->crossings.count;
    for (int face = 0; face < FACES; face++)
        may = may || flow->faces[face].kind == MOVING_WALL || flow->faces[face].kind >= INLET;
    for (int body = 0; body < WK_MAX_BODIES; body++)
        may = may ||
              memcmp((const char *)&flow->motions[body], (const char *)&still, sizeof still) != 0;
    return may;
}

static size_t link_count(const wk_flow *flow)
{
    return flow->links.count * (size_t)flow->info.directions;
}

/* The report comes first, and then what the kernels keep. */
static size_t lay_out(const wk_flow *flow, void *memory, wki_flow_grid *grid, void **spare)
{
    wki_layout layout = {.base = memory};
    size_t cells = wki_flow_cell_count(flow);
    grid->pitch = grid->cell_pitch;
    grid->direction_stride = wki_round_up(cells, WKI_SCRATCH_ALIGNMENT);
    size_t populations = grid->direction_stride * (size_t)flow->info.directions;
    size_t bytes = flow->info.population_bytes;
    wki_layout_take(&layout, 1, sizeof(report) + kernels_for(flow)->own_bytes);
    grid->populations = wki_layout_take(&layout, populations, bytes);
    *spare = flow->info.in_place ? NULL : wki_layout_take(&layout, populations, bytes);
    grid->kinds = wki_layout_take(&layout, cells, 1);
    grid->link_rows = wki_layout_take(&layout, may_have_links(flow) ? cells : 0, sizeof(uint32_t));
    grid->links = wki_layout_take(&layout, link_count(flow), sizeof(wki_flow_link));
    return layout.bytes;
}

static size_t memory_bytes(const wk_flow *flow)
{
    wki_flow_grid grid = flow->geometry;
    void *spare = NULL;
    return lay_out(flow, NULL, &grid, &spare) + wki_flow_statistics_bytes(flow);
}

static wk_status upload(wk_flow *flow, const void *to, const void *from, size_t bytes)
{
    return wki_gpu_copy(flow->ctx, (void *)to, WK_DEVICE, from, WK_HOST, bytes);
}

static wk_status set_up(wk_flow *flow, const void *populations)
{
    wk_context *ctx = flow->ctx;
    wki_flow_grid *grid = &flow->grid;
    size_t cells = wki_flow_cell_count(flow);
    wk_status st = wki_gpu_alloc(ctx, WK_DEVICE, memory_bytes(flow), &flow->memory);
    if (st != WK_OK)
        return st;
    size_t used = lay_out(flow, flow->memory, grid, &flow->spare_populations);
    flow->sums = ((report *)flow->memory)->sums;
    flow->kernels_memory = (report *)flow->memory + 1;
    st = wki_gpu_clear(ctx, flow->memory, sizeof(report));
    if (st == WK_OK && flow->keeps_statistics) {
        flow->statistics = (wki_flow_statistics *)((char *)flow->memory + used);
        st = wki_gpu_clear(ctx, flow->statistics, wki_flow_statistics_bytes(flow));
    }
    if (st == WK_OK)
        st = upload(flow, grid->kinds, flow->kinds, cells);
    if (st == WK_OK && flow->link_rows)
        st = upload(flow, grid->link_rows, flow->link_rows, cells * sizeof(uint32_t));
    if (st == WK_OK && link_count(flow))
        st = upload(flow, grid->links, flow->links.items, link_count(flow) * sizeof(wki_flow_link));
    if (st != WK_OK)
        return st;
    kernels_for(flow)->choose(flow);
    return kernels_for(flow)->fill(flow, populations);
}

static wk_status start(wk_flow *flow, const void *populations)
{
    wk_status st = wki_gpu_enter(flow->ctx);
    return st == WK_OK ? wki_gpu_leave(flow->ctx, set_up(flow, populations)) : st;
}

static void stop(wk_flow *flow)
{
    if (flow->memory && wki_gpu_enter(flow->ctx) == WK_OK) {
        wki_gpu_free(flow->ctx, WK_DEVICE, flow->memory);
        wki_gpu_leave(flow->ctx, WK_OK);
    }
    flow->memory = NULL;
}

static void finish_pass(wk_flow *flow)
{
    wki_flow_grid *grid = &flow->grid;
    if (flow->info.in_place) {
        for (int a = 0; a < 3; a++)
            grid->shift[a] = wrap_once(grid->shift[a] + 1, grid->size[a]);
    } else {
        void *written = flow->spare_populations;
        flow->spare_populations = grid->populations;
        grid->populations = written;
    }
}

static wk_status queue_steps(wk_flow *flow, int done, int end)
{
    const wki_flow_kernels *kernels = kernels_for(flow);
    wk_status st = WK_OK;
    for (int begun = done; done < end && st == WK_OK;) {
        wki_flow_pass pass = {flow->spare_populations, flow->info.step + (uint64_t)done,
                              (int)wki_min((size_t)(end - done), (size_t)flow->info.steps_per_trip),
                              flow->sums + done};
        if (kernels->begin_steps && done + pass.steps > begun) {
            begun = (int)wki_min((size_t)end, (size_t)done + STEPS_BEGUN_AT_ONCE);
            st = kernels->begin_steps(flow, pass.step, begun - done);
        }
        if (st == WK_OK)
            st = kernels->take_pass(flow, pass);
        finish_pass(flow);
        done += pass.steps;
    }
    return st;
}

static wk_status step(wk_flow *flow, int done, int steps)
{
    wk_status st = wki_gpu_enter(flow->ctx);
    return st == WK_OK ? wki_gpu_leave(flow->ctx, queue_steps(flow, done, done + steps)) : st;
}

static wk_status check(wk_flow *flow, int steps, uint64_t *sums, wki_flow_tally *tally)
{
    wk_context *ctx = flow->ctx;
    wk_status st = wki_gpu_enter(ctx);
    if (st != WK_OK)
        return st;
    report *d_report = flow->memory, *found = wki_gpu_mailbox(ctx);
    st = kernels_for(flow)->check(flow, flow->info.step + (uint64_t)steps, &d_report->tally);
    if (st == WK_OK)
        st = wki_gpu_copy(ctx, found, WK_PINNED, d_report, WK_DEVICE, sizeof *found);
    if (st == WK_OK) {
        *tally = found->tally;
        memcpy(sums, found->sums, (size_t)steps * sizeof *sums);
        st = wki_gpu_clear(ctx, d_report, sizeof *d_report);
    }
    return wki_gpu_leave(ctx, st);
}

static wk_status copy(wk_flow *flow, const wki_flow_copy *box)
{
    wk_status st = wki_gpu_enter(flow->ctx);
    return st == WK_OK ? wki_gpu_leave(flow->ctx, kernels_for(flow)->copy(flow, box)) : st;
}

static wk_status exchange_through_scratch(wk_flow *flow, wki_flow_cells cells, void *array,
                                          wk_memory kind, bool to_grid)
{
    wk_context *ctx = flow->ctx;
    size_t list_bytes = cells.list ? cells.length * sizeof *cells.list : 0;
    size_t bytes = cells.length * wki_flow_cell_bytes(flow);
    size_t staged_bytes = kind == WK_DEVICE ? 0 : bytes;
    char *d_scratch = NULL;
    wk_status st = wki_scratch(ctx, WKI_GPU, list_bytes + staged_bytes, (void **)&d_scratch);
    if (st == WK_OK && cells.list) {
        st = upload(flow, d_scratch, cells.list + cells.from, list_bytes);
        cells.list = (const size_t *)d_scratch;
        cells.from = 0;
    }
    if (st != WK_OK)
        return st;
    void *d_array = staged_bytes ? d_scratch + list_bytes : array;
    if (staged_bytes && to_grid)
        st = wki_gpu_copy(ctx, d_array, WK_DEVICE, array, kind, bytes);
    if (st == WK_OK)
        st = kernels_for(flow)->exchange(flow, &cells, d_array, to_grid);
    if (st == WK_OK && staged_bytes && !to_grid)
        st = wki_gpu_copy(ctx, array, kind, d_array, WK_DEVICE, bytes);
    return st;
}

static wk_status exchange(wk_flow *flow, const wki_flow_cells *cells, void *array, wk_memory kind,
                          bool to_grid)
{
    wk_status st = wki_gpu_enter(flow->ctx);
    if (st != WK_OK)
        return st;
    return wki_gpu_leave(flow->ctx, exchange_through_scratch(flow, *cells, array, kind, to_grid));
}

static wk_status sample(wk_flow *flow, float weight)
{
    wk_status st = wki_gpu_enter(flow->ctx);
    return st == WK_OK ? wki_gpu_leave(flow->ctx, kernels_for(flow)->sample(flow, weight)) : st;
}

const wki_flow_back_end wki_flow_gpu = {memory_bytes, start, stop,     step,
                                        check,        copy,  exchange, sample};
