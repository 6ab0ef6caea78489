/* The solver on the GPU: its memory, and the order of its kernels. */
#include "flow/cuda/kernels.h"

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
    wk_flow_precision precision = flow->info.precision;
    return precision == WK_FLOW_F32   ? &wki_flow_kernels_f32
           : precision == WK_FLOW_F64 ? &wki_flow_kernels_f64
                                      : &wki_flow_kernels_f16;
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

/* The report comes first. */
static size_t lay_out(const wk_flow *flow, void *memory, wki_flow_grid *grid, void **spare)
{
    wki_layout layout = {.base = memory};
    size_t cells = wki_flow_cell_count(flow);
    grid->pitch = grid->cell_pitch;
    grid->direction_stride = wki_round_up(cells, WKI_SCRATCH_ALIGNMENT);
    size_t populations = grid->direction_stride * (size_t)flow->info.directions;
    size_t bytes = flow->info.population_bytes;
    wki_layout_take(&layout, 1, sizeof(report));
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

static cudaError_t clear_report(const wk_flow *flow)
{
    return cudaMemsetAsync(flow->memory, 0, sizeof(report), wki_cuda_of(flow->ctx)->stream);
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
    st = wki_cuda_check(ctx, clear_report(flow), "clearing the sums");
    if (st == WK_OK && flow->keeps_statistics) {
        flow->statistics = (wki_flow_statistics *)((char *)flow->memory + used);
        st = wki_cuda_check(ctx,
                            cudaMemsetAsync(flow->statistics, 0, wki_flow_statistics_bytes(flow),
                                            wki_cuda_of(ctx)->stream),
                            "clearing the means");
    }
    if (st == WK_OK)
        st = upload(flow, grid->kinds, flow->kinds, cells);
    if (st == WK_OK && flow->link_rows)
        st = upload(flow, grid->link_rows, flow->link_rows, cells * sizeof(uint32_t));
    if (st == WK_OK && link_count(flow))
        st = upload(flow, grid->links, flow->links.items, link_count(flow) * sizeof(wki_flow_link));
    if (st == WK_OK)
        st = wki_cuda_check(ctx, kernels_for(flow)->choose(flow), "choosing the flow's kernels");
    if (st == WK_OK)
        st = wki_cuda_check(ctx, kernels_for(flow)->fill(flow, populations), "filling the grid");
    return st;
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

static cudaError_t queue_steps(wk_flow *flow, int done, int end)
{
    cudaError_t error = cudaSuccess;
    while (done < end && error == cudaSuccess) {
        wki_flow_pass pass = {flow->spare_populations, flow->info.step + (uint64_t)done,
                              (int)wki_min((size_t)(end - done), (size_t)flow->info.steps_per_trip),
                              flow->sums + done};
        error = kernels_for(flow)->take_pass(flow, pass);
        finish_pass(flow);
        done += pass.steps;
    }
    return error;
}

static wk_status step(wk_flow *flow, int done, int steps)
{
    wk_context *ctx = flow->ctx;
    wk_status st = wki_gpu_enter(ctx);
    if (st != WK_OK)
        return st;
    return wki_gpu_leave(
        ctx, wki_cuda_check(ctx, queue_steps(flow, done, done + steps), "stepping the flow"));
}

static cudaError_t queue_check(const wk_flow *flow, int steps)
{
    const wki_cuda_device *gpu = wki_cuda_of(flow->ctx);
    report *d_report = flow->memory;
    cudaError_t error =
        kernels_for(flow)->check(flow, flow->info.step + (uint64_t)steps, &d_report->tally);
    if (error == cudaSuccess)
        error = cudaMemcpyAsync(gpu->mailbox, d_report, sizeof *d_report, cudaMemcpyDeviceToHost,
                                gpu->stream);
    return error == cudaSuccess ? clear_report(flow) : error;
}

static wk_status check(wk_flow *flow, int steps, uint64_t *sums, wki_flow_tally *tally)
{
    wk_context *ctx = flow->ctx;
    wk_status st = wki_gpu_enter(ctx);
    if (st != WK_OK)
        return st;
    st = wki_cuda_check(ctx, queue_check(flow, steps), "checking the flow");
    if (st == WK_OK)
        st = wki_gpu_wait(ctx);
    if (st == WK_OK) {
        const report *found = wki_cuda_of(ctx)->mailbox;
        *tally = found->tally;
        memcpy(sums, found->sums, (size_t)steps * sizeof *sums);
    }
    return wki_gpu_leave(ctx, st);
}

static wk_status copy(wk_flow *flow, const wki_flow_copy *box)
{
    wk_context *ctx = flow->ctx;
    wk_status st = wki_gpu_enter(ctx);
    if (st != WK_OK)
        return st;
    return wki_gpu_leave(ctx,
                         wki_cuda_check(ctx, kernels_for(flow)->copy(flow, box), "copying a halo"));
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
        st = wki_cuda_check(ctx, kernels_for(flow)->exchange(flow, &cells, d_array, to_grid),
                            "copying populations");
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
    wk_context *ctx = flow->ctx;
    wk_status st = wki_gpu_enter(ctx);
    if (st != WK_OK)
        return st;
    return wki_gpu_leave(
        ctx, wki_cuda_check(ctx, kernels_for(flow)->sample(flow, weight), "sampling the flow"));
}

const wki_flow_back_end wki_flow_cuda = {memory_bytes, start, stop,     step,
                                         check,        copy,  exchange, sample};
