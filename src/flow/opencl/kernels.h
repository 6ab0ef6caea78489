/* Launching the flow's OpenCL kernels: the table of flow/gpu.h, named TABLE. The includer defines
 * that and real. */
#define fused fma
#include "flow/host_cell.h"

#include "backends/opencl/launch.h"
#include "flow/gpu.h"
#include "flow/opencl/job.h"

extern const char wki_flow_cl[];

#define JOB wki_flow_launch
static const wki_opencl_source FLOW = {
    WKI_SOURCE_OF(flow, JOB), .flushes_subnormals = sizeof(real) == sizeof(float),
    .pointers = {WKI_POINTER(grid.populations), WKI_POINTER(grid.kinds),
                 WKI_POINTER(grid.link_rows), WKI_POINTER(grid.links), WKI_POINTER(k),
                 WKI_POINTER(now), WKI_POINTER(to), WKI_POINTER(sum), WKI_POINTER(tally),
                 WKI_POINTER(group_tallies), WKI_POINTER(statistics), WKI_POINTER(cells.list),
                 WKI_POINTER(target.populations)}};

typedef struct {
    flow_constants k;
    flow_instant instants[STEPS_BEGUN_AT_ONCE]; /* by step, modulo their number */
    wki_flow_tally group_tallies[CHECK_GROUPS];
} own_memory;

static wki_flow_launch job_at(const wk_flow *flow, uint64_t step)
{
    own_memory *d_own = flow->kernels_memory;
    return (wki_flow_launch){.grid = flow->grid,
                             .k = &d_own->k,
                             .now = &d_own->instants[step % STEPS_BEGUN_AT_ONCE],
                             .group_tallies = d_own->group_tallies,
                             .sums_speed = flow->physics.average == WK_FLOW_MEAN_SPEED};
}

static wk_status launch(const wk_flow *flow, int build, const char *kernel, size_t items,
                        const wki_flow_launch *job)
{
    wki_opencl_variant variant = {{{"DIMS", flow->info.dimensions},
                                   {"STORED_BITS", 8 * (int)flow->info.population_bytes},
                                   {"CELL_BITS", job->grid.direction_stride > INT32_MAX ? 64 : 32},
                                   {"CONSTANT_BYTES", sizeof(flow_constants)},
                                   {"IN_PLACE", build != AROUND_STEPS && !job->to},
                                   {"BUILD", build}}};
    return wki_opencl_launch(flow->ctx, &FLOW, &variant, kernel,
                             wki_opencl_groups_for(flow->ctx, items), job);
}

static wk_status begin_steps(const wk_flow *flow, uint64_t step, int steps)
{
    own_memory own = {.k = make_constants(flow->info.dimensions, &flow->physics)};
    for (uint64_t i = step; i < step + (uint64_t)steps; i++) {
        wki_flow_time time = wki_flow_time_at(flow, i);
        own.instants[i % STEPS_BEGUN_AT_ONCE] =
            make_instant(&own.k, flow->physics.acceleration, &time);
    }
    return wki_gpu_copy(flow->ctx, flow->kernels_memory, WK_DEVICE, &own, WK_HOST,
                        offsetof(own_memory, group_tallies));
}

static void choose(wk_flow *flow)
{
    flow->info.steps_per_trip = 1;
    flow->info.warps_per_multiprocessor = 0;
}

static wk_status fill(const wk_flow *flow, const void *populations)
{
    wki_flow_launch job = job_at(flow, flow->info.step);
    size_t bytes = flow->info.population_bytes;
    for (size_t q = 0; q < (size_t)flow->info.directions; q++)
        memcpy(&job.filling[q], (const char *)populations + q * bytes, bytes);
    return launch(flow, AROUND_STEPS, "fill", flow->grid.direction_stride, &job);
}

static wk_status take_pass(const wk_flow *flow, wki_flow_pass pass)
{
    size_t cells = wki_flow_cell_count(flow);
    wki_flow_launch job = job_at(flow, pass.step);
    job.to = pass.to;
    job.sum = pass.d_sums;
    if (flow->variant != FOUR_KERNELS)
        return launch(flow, wki_flow_has_rich_faces(flow) ? RICH_STEP : PLAIN_STEP, "fused_step",
                      cells, &job);
    wk_status st = WK_OK;
    for (job.phase = PROPAGATE; job.phase <= REDISTRIBUTE && st == WK_OK; job.phase *= 2) {
        st = launch(flow, STEP_IN_PARTS, "part_of_step", cells, &job);
        job.grid.populations = pass.to;
        memset(job.grid.shift, 0, sizeof job.grid.shift);
    }
    return st;
}

static wk_status check(const wk_flow *flow, uint64_t step, wki_flow_tally *d_tally)
{
    size_t items =
        wki_min(wki_flow_cell_count(flow), CHECK_GROUPS * wki_opencl_group_items(flow->ctx));
    wki_flow_launch job = job_at(flow, step);
    job.tally = d_tally;
    job.group_count = (uint32_t)wki_opencl_groups_for(flow->ctx, items);
    wk_status st = begin_steps(flow, step, 1);
    if (st == WK_OK)
        st = launch(flow, AROUND_STEPS, "check_cells", items, &job);
    return st == WK_OK ? launch(flow, AROUND_STEPS, "finish_check", 1, &job) : st;
}

static wk_status copy(const wk_flow *flow, const wki_flow_copy *box)
{
    wki_flow_launch job = {.grid = box->from, .target = box->to};
    job.cells.length = cells_copied(box);
    for (int a = 0; a < 3; a++) {
        job.cells.first[a] = box->from_first[a];
        job.cells.count[a] = box->count[a];
        job.cells.stride[a] = 1;
        job.target_first[a] = box->to_first[a];
    }
    return launch(flow, AROUND_STEPS, "copy_box", job.cells.length, &job);
}

static wk_status exchange(const wk_flow *flow, const wki_flow_cells *cells, void *d_array,
                          bool to_grid)
{
    wki_flow_launch job = {.grid = flow->grid, .to = d_array, .to_grid = to_grid, .cells = *cells};
    return launch(flow, AROUND_STEPS, "exchange_cells", cells->length, &job);
}

static wk_status sample(const wk_flow *flow, float weight)
{
    wki_flow_launch job = job_at(flow, flow->info.step);
    job.statistics = flow->statistics;
    job.weight = weight;
    wk_status st = begin_steps(flow, flow->info.step, 1);
    return st == WK_OK ? launch(flow, AROUND_STEPS, "sample_cells", wki_flow_cell_count(flow), &job)
                       : st;
}

const wki_flow_kernels TABLE = {choose, fill,        take_pass,         check, copy, exchange,
                                sample, begin_steps, sizeof(own_memory)};
