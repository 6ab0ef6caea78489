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

enum { MOST_STEPS = 4 /* of a pass */, PLANE_PATCH_WIDTH = 32, PLANE_PATCH_ITEMS = 256 };

typedef struct {
    flow_constants k;
    /* By step, modulo STEPS_BEGUN_AT_ONCE; the first few are repeated, for a pass that wraps. */
    flow_instant instants[STEPS_BEGUN_AT_ONCE + MOST_STEPS];
    wki_flow_tally group_tallies[CHECK_GROUPS];
} own_memory;

static wki_flow_launch job_at(const wk_flow *flow, uint64_t step)
{
    own_memory *d_own = flow->kernels_memory;
    return (wki_flow_launch){.grid = flow->grid,
                             .k = &d_own->k,
                             .now = &d_own->instants[step % STEPS_BEGUN_AT_ONCE],
                             .group_tallies = d_own->group_tallies};
}

static size_t patch_width(const wk_flow *flow)
{
    return flow->info.dimensions == 2 ? wki_opencl_group_items(flow->ctx) : PLANE_PATCH_WIDTH;
}

static wk_status launch(const wk_flow *flow, int build, const char *kernel, size_t items,
                        const wki_flow_launch *job)
{
    bool steps = build != AROUND_STEPS;
    flow_constants k = make_constants(flow->info.dimensions, &flow->physics);
    wki_opencl_variant variant = {{{"DIMS", flow->info.dimensions},
                                   {"STORED_BITS", 8 * (int)flow->info.population_bytes},
                                   {"CELL_BITS", job->grid.direction_stride > INT32_MAX ? 64 : 32},
                                   {"CONSTANT_BYTES", sizeof(flow_constants)},
                                   {"IN_PLACE", steps && !job->to},
                                   {"SUMS_SPEED", flow->physics.average == WK_FLOW_MEAN_SPEED},
                                   {"RICH", steps && wki_flow_has_rich_faces(flow)},
                                   {"EXTRAS", steps && has_extras(&k)},
                                   {"STEPS", job->steps},
                                   {"PATCH_WIDTH", (int)patch_width(flow)},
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
    memcpy(own.instants + STEPS_BEGUN_AT_ONCE, own.instants, MOST_STEPS * sizeof *own.instants);
    return wki_gpu_copy(flow->ctx, flow->kernels_memory, WK_DEVICE, &own, WK_HOST,
                        offsetof(own_memory, group_tallies));
}

/* Local memory bounds the steps. A plane's patch is too narrow to gain with other than 4 bytes. */
static int most_steps(const wk_flow *flow)
{
    if (flow->info.dimensions == 2)
        return sizeof(real) == sizeof(float) ? MOST_STEPS : MOST_STEPS - 1;
    bool suits = flow->info.population_bytes == sizeof(float) &&
                 wki_opencl_group_items(flow->ctx) == PLANE_PATCH_ITEMS;
    return suits ? 2 : 1;
}

static void choose(wk_flow *flow)
{
    size_t many_items = wki_opencl_many_groups(flow->ctx) * wki_opencl_group_items(flow->ctx);
    bool fills_gpu = wki_opencl_is_gpu(flow->ctx) && wki_flow_cell_count(flow) >= many_items;
    bool takes_several = flow->variant == MULTI_STEP && !flow->info.in_place &&
                         (fills_gpu || flow->tuning.walk == IN_STRIPS);
    flow->info.steps_per_trip = takes_several ? most_steps(flow) : 1;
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

static wk_status take_several_steps(const wk_flow *flow, wki_flow_launch job)
{
    enum { LEAST_TASK_LAYERS = 8, MOST_TASK_LAYERS = 64 };
    int last = flow->info.dimensions - 1;
    size_t items = wki_opencl_group_items(flow->ctx), patches = 1;
    size_t sides[2] = {patch_width(flow), items / patch_width(flow)};
    size_t layers = (size_t)job.grid.size[last];
    for (int a = 0; a < last; a++) {
        size_t rim = (size_t)rim_of(a, job.steps, (int)flow->info.population_bytes);
        patches *= wki_divide_up((size_t)job.grid.size[a], sides[a] - 2 * rim);
    }
    size_t even = wki_divide_up(patches * layers, wki_opencl_many_groups(flow->ctx));
    job.task_layers = flow->tuning.lines_per_task;
    if (!job.task_layers)
        job.task_layers = (int)wki_min(wki_max(even, LEAST_TASK_LAYERS), MOST_TASK_LAYERS);
    size_t tasks = patches * wki_divide_up(layers, (size_t)job.task_layers);
    return launch(flow, SEVERAL_STEPS, "several_steps", tasks * items, &job);
}

static wk_status take_pass(const wk_flow *flow, wki_flow_pass pass)
{
    size_t cells = wki_flow_cell_count(flow);
    wki_flow_launch job = job_at(flow, pass.step);
    job.to = pass.to;
    job.sum = pass.d_sums;
    job.steps = pass.steps;
    if (pass.steps > 1)
        return take_several_steps(flow, job);
    if (flow->variant != FOUR_KERNELS)
        return launch(flow, ONE_STEP, "fused_step", cells, &job);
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
