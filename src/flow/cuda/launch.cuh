/* Choosing and launching the kernels: the table of flow/gpu.h, named TABLE. */
#include "flow/cuda/cells.cuh"
#include "flow/cuda/passes.h"
#include "flow/cuda/patches.cuh"
#include "flow/cuda/strips.cuh"
#include "flow/cuda/tiles.cuh"
#include "flow/gpu.h"

#include <cstring>

static void point_at(stored *(&directions)[MAX_DIRECTIONS], const wk_flow *flow, void *populations)
{
    for (size_t q = 0; q < (size_t)flow->info.directions; q++)
        directions[q] = static_cast<stored *>(populations) + q * flow->grid.direction_stride;
}

static pass_args describe_pass(const wk_flow *flow, wki_flow_pass given)
{
    pass_args t = {};
    t.grid = flow->grid;
    t.k = make_constants(flow->info.dimensions, &flow->physics);
    point_at(t.from, flow, flow->grid.populations);
    t.in_place = !given.to;
    point_at(t.to, flow, t.in_place ? flow->grid.populations : given.to);
    t.sums = reinterpret_cast<fixed_sum *>(given.d_sums);
    for (int i = 0; i == 0 || i < given.steps; i++) {
        wki_flow_time time = wki_flow_time_at(flow, given.step + (uint64_t)i);
        t.instants[i] = make_instant(&t.k, flow->physics.acceleration, &time);
    }
    t.steps = given.steps;
    t.sums_speed = flow->physics.average == WK_FLOW_MEAN_SPEED;
    t.extras = has_extras(&t.k);
    t.has_links = flow->link_rows != nullptr;
    return t;
}

/* Of a kernel's two builds, the one that the flow needs. */
template <typename Kernel>
static Kernel *build_for(const wk_flow *flow, Kernel *plain, Kernel *rich)
{
    return wki_flow_has_rich_faces(flow) ? rich : plain;
}

/* Blocks of a kernel that a multiprocessor holds at once; 0 if it cannot be launched. */
template <typename Kernel>
static int resident_blocks(const wki_cuda_device *gpu, Kernel *kernel, launch_shape shape)
{
    int blocks = 0;
    if (shape.shared_bytes <= gpu->block_shared_bytes &&
        allow_shared_memory(gpu, kernel, shape.shared_bytes) == cudaSuccess)
        cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, shape.threads,
                                                      shape.shared_bytes);
    return blocks;
}

/* ---- One step a pass ---- */

static cell_cover cover_cells(const wk_flow *flow, const unsigned block[2],
                              const unsigned blocks[2])
{
    constexpr size_t THREADS = 256;
    size_t extent[2] = {(size_t)flow->grid.size[0], wki_flow_rows(flow)};
    cell_cover cover = {{block[0], block[1]}, {blocks[0], blocks[1]}};
    if (!block[0]) {
        cover.threads[0] = ROW_ALIGNMENT;
        while (cover.threads[0] < THREADS / 2 && cover.threads[0] < extent[0])
            cover.threads[0] *= 2;
        cover.threads[1] = (unsigned)THREADS / cover.threads[0];
    }
    if (!blocks[0]) {
        cover.blocks[0] = (unsigned)wki_divide_up(extent[0], cover.threads[0]);
        cover.blocks[1] = (unsigned)wki_min(wki_divide_up(extent[1], cover.threads[1]),
                                            INT32_MAX / cover.blocks[0]);
    }
    return cover;
}

static launch_shape shape_of(cell_cover cover)
{
    return {(size_t)cover.blocks[0] * cover.blocks[1],
            (int)wki_round_up((size_t)cover.threads[0] * cover.threads[1], WARP_LANES), 0};
}

/* D3Q19 needs more registers than a block of 1024 threads leaves. */
template <int DIMS> static auto fused_kernel(const wk_flow *flow, cell_cover cover)
{
    constexpr int ROOMY = DIMS == 2 ? 1024 : sizeof(real) == sizeof(double) ? 512 : 768;
    bool covers = (size_t)cover.threads[0] * cover.blocks[0] >= (size_t)flow->grid.size[0] &&
                  (size_t)cover.threads[1] * cover.blocks[1] >= wki_flow_rows(flow);
    return covers && shape_of(cover).threads <= ROOMY
               ? build_for(flow, fused_step<DIMS, false, false, ROOMY>,
                           fused_step<DIMS, true, false, ROOMY>)
               : fused_step<DIMS, true, true, 1024>;
}

template <int DIMS> static cudaError_t take_one_step(const wk_flow *flow, pass_args t)
{
    const wki_cuda_device *gpu = wki_cuda_of(flow->ctx);
    cell_cover cover = cover_cells(flow, flow->block, flow->blocks);
    launch_shape shape = shape_of(cover);
    if (flow->variant != FOUR_KERNELS)
        return launch_chained(gpu, fused_kernel<DIMS>(flow, cover), shape, t, cover);

    cudaError_t error = cudaSuccess;
    for (unsigned phase = PROPAGATE; phase <= REDISTRIBUTE && error == cudaSuccess; phase *= 2) {
        error = launch_chained(gpu, part_of_step<DIMS>, shape, t, cover, phase);
        memcpy(t.from, t.to, sizeof t.from);
        memset(t.grid.shift, 0, sizeof t.grid.shift);
    }
    return error;
}

/* ---- Several steps a pass ---- */

static launch_shape strip_launch(const wk_flow *flow, int steps, size_t tasks)
{
    return {tasks, WARP_LANES,
            strip_shared_bytes(steps, flow->physics.average == WK_FLOW_MEAN_SPEED)};
}

static cudaError_t step_in_strips(const wk_flow *flow, pass_args t)
{
    int rim = (int)wki_round_up((size_t)t.steps - 1, CELLS);
    size_t strips = wki_divide_up((size_t)flow->grid.size[0], (size_t)(STRIP_CELLS - 2 * rim));
    size_t ny = (size_t)flow->grid.size[1];
    size_t rows = (size_t)flow->tuning.lines_per_task;
    size_t short_rows = wki_divide_up(rows, 4);

    /* The short tasks take as long as one wave of the long ones. */
    size_t at_once = (size_t)wki_cuda_of(flow->ctx)->multiprocessors *
                     (size_t)flow->info.warps_per_multiprocessor;
    size_t long_tasks = (ny - wki_min(ny, at_once * rows / strips)) / rows;
    size_t tasks = long_tasks + wki_divide_up(ny - long_tasks * rows, short_rows);
    strip_cover cover = {rim, (int)strips, (int)long_tasks, (int)rows, (int)short_rows};
    return launch_chained(wki_cuda_of(flow->ctx),
                          build_for(flow, step_strips<false>, step_strips<true>),
                          strip_launch(flow, t.steps, strips * tasks), t, cover);
}

static launch_shape patch_launch(const wk_flow *flow, int steps)
{
    size_t width = (size_t)flow->tuning.patch_width;
    size_t height = (size_t)flow->tuning.lines_per_task;
    size_t rims = 2 * (size_t)(steps - 1);
    return {wki_divide_up((size_t)flow->grid.size[0], width) *
                wki_divide_up((size_t)flow->grid.size[1], height),
            PATCH_THREADS, patch_shared_bytes((width + rims) * (height + rims))};
}

static cudaError_t step_in_patches(const wk_flow *flow, pass_args t)
{
    int width = flow->tuning.patch_width;
    patch_cover cover = {width, flow->tuning.lines_per_task,
                         (int)wki_divide_up((size_t)flow->grid.size[0], (size_t)width)};
    return launch_chained(wki_cuda_of(flow->ctx),
                          build_for(flow, step_patches<false>, step_patches<true>),
                          patch_launch(flow, t.steps), t, cover);
}

using tile = tile_shape<32, sizeof(real) == sizeof(double) ? 8 : 16>;

static int spare_planes(const wk_flow *flow)
{
    return tile_shared_bytes<tile>(1) <= wki_cuda_of(flow->ctx)->block_shared_bytes;
}

static launch_shape tile_launch(const wk_flow *flow, size_t blocks)
{
    return {blocks, tile::THREADS, tile_shared_bytes<tile>(spare_planes(flow))};
}

static cudaError_t step_in_tiles(const wk_flow *flow, pass_args t)
{
    const int *size = flow->grid.size;
    tile_cover cover = {{(int)wki_divide_up((size_t)size[0], tile::WIDTH),
                         (int)wki_divide_up((size_t)size[1], tile::HEIGHT)},
                        flow->tuning.lines_per_task,
                        spare_planes(flow)};
    size_t blocks = (size_t)cover.tiles[0] * (size_t)cover.tiles[1] *
                    wki_divide_up((size_t)size[2], (size_t)cover.planes);
    return launch_chained(wki_cuda_of(flow->ctx),
                          build_for(flow, step_tiles<tile, false>, step_tiles<tile, true>),
                          tile_launch(flow, blocks), t, cover);
}

/* Settles flow->tuning, and gives the warps on a multiprocessor; 0 where no such kernel can run. */
static int plan_passes(wk_flow *flow)
{
    const wki_cuda_device *gpu = wki_cuda_of(flow->ctx);
    wki_flow_tuning *plan = &flow->tuning;
    if (flow->grid.direction_stride > UINT32_MAX)
        return 0;
    if (flow->info.dimensions == 3) {
        int blocks =
            resident_blocks(gpu, build_for(flow, step_tiles<tile, false>, step_tiles<tile, true>),
                            tile_launch(flow, 1));
        if (blocks)
            wki_flow_plan_tiles(flow, tile::WIDTH, tile::HEIGHT,
                                (size_t)gpu->multiprocessors * (size_t)blocks);
        return blocks * tile::THREADS / WARP_LANES;
    }
    size_t room = gpu->block_shared_bytes - patch_shared_bytes(0);
    wki_flow_plan_flat(flow, room / (patch_shared_bytes(1) - patch_shared_bytes(0)), PATCH_THREADS);
    if (plan->walk == IN_STRIPS)
        return resident_blocks(gpu, build_for(flow, step_strips<false>, step_strips<true>),
                               strip_launch(flow, plan->steps_per_pass, 1));
    return resident_blocks(gpu, build_for(flow, step_patches<false>, step_patches<true>),
                           patch_launch(flow, plan->steps_per_pass)) *
           PATCH_THREADS / WARP_LANES;
}

/* ---- The table ---- */

template <int DIMS> static void choose_for(wk_flow *flow)
{
    wk_flow_info *info = &flow->info;
    info->warps_per_multiprocessor = 0;
    if (flow->variant == MULTI_STEP && !info->in_place)
        info->warps_per_multiprocessor = plan_passes(flow);
    info->steps_per_trip = flow->tuning.steps_per_pass;
    if (info->warps_per_multiprocessor == 0) {
        const wki_cuda_device *gpu = wki_cuda_of(flow->ctx);
        cell_cover cover = cover_cells(flow, flow->block, flow->blocks);
        launch_shape shape = shape_of(cover);
        int blocks = flow->variant == FOUR_KERNELS
                         ? resident_blocks(gpu, part_of_step<DIMS>, shape)
                         : resident_blocks(gpu, fused_kernel<DIMS>(flow, cover), shape);
        info->warps_per_multiprocessor = blocks * shape.threads / WARP_LANES;
        info->steps_per_trip = 1;
    }
}

static void choose(wk_flow *flow)
{
    return flow->info.dimensions == 2 ? choose_for<2>(flow) : choose_for<3>(flow);
}

static cudaError_t fill(const wk_flow *flow, const void *populations)
{
    const wki_cuda_device *gpu = wki_cuda_of(flow->ctx);
    size_t count = flow->grid.direction_stride;
    cudaError_t error = cudaSuccess;
    for (size_t q = 0; q < (size_t)flow->info.directions && error == cudaSuccess; q++) {
        stored value;
        memcpy((void *)&value, static_cast<const char *>(populations) + q * sizeof value,
               sizeof value);
        error =
            launch_chained(gpu, fill_direction, striding_grid(gpu, count, COPY_THREADS),
                           static_cast<stored *>(flow->grid.populations) + q * count, count, value);
    }
    return error;
}

static cudaError_t take_pass(const wk_flow *flow, wki_flow_pass given)
{
    pass_args t = describe_pass(flow, given);
    if (t.steps == 1)
        return flow->info.dimensions == 2 ? take_one_step<2>(flow, t) : take_one_step<3>(flow, t);
    if (flow->info.dimensions == 3)
        return step_in_tiles(flow, t);
    return flow->tuning.walk == IN_STRIPS ? step_in_strips(flow, t) : step_in_patches(flow, t);
}

static cudaError_t check(const wk_flow *flow, uint64_t step, wki_flow_tally *d_tally)
{
    /* Few blocks, since every warp ends with atomics on the same four numbers. */
    const wki_cuda_device *gpu = wki_cuda_of(flow->ctx);
    const unsigned unset[2] = {0, 0};
    cell_cover cover = cover_cells(flow, unset, unset);
    size_t most_blocks = (size_t)gpu->multiprocessors * 16;
    cover.blocks[0] = (unsigned)wki_min(cover.blocks[0], most_blocks);
    cover.blocks[1] = (unsigned)wki_min(cover.blocks[1], most_blocks / cover.blocks[0]);
    return launch_chained(gpu, flow->info.dimensions == 2 ? check_cells<2> : check_cells<3>,
                          shape_of(cover), describe_pass(flow, {nullptr, step, 0, nullptr}), cover,
                          d_tally);
}

static cudaError_t sample(const wk_flow *flow, float weight)
{
    const unsigned unset[2] = {0, 0};
    cell_cover cover = cover_cells(flow, unset, unset);
    return launch_chained(
        wki_cuda_of(flow->ctx), flow->info.dimensions == 2 ? sample_cells<2> : sample_cells<3>,
        shape_of(cover), describe_pass(flow, {nullptr, flow->info.step, 0, nullptr}), cover,
        flow->statistics, weight);
}

static cudaError_t copy(const wk_flow *flow, const wki_flow_copy *box)
{
    return launch_chained(wki_cuda_of(flow->ctx),
                          flow->info.dimensions == 2 ? copy_box<2> : copy_box<3>,
                          {wki_divide_up(cells_copied(box), COPY_THREADS), COPY_THREADS, 0}, *box);
}

static cudaError_t exchange(const wk_flow *flow, const wki_flow_cells *cells, void *d_array,
                            bool to_grid)
{
    launch_shape shape = {wki_divide_up(cells->length, COPY_THREADS), COPY_THREADS, 0};
    return launch_chained(wki_cuda_of(flow->ctx), exchange_cells, shape, flow->grid, *cells,
                          flow->info.directions, static_cast<stored *>(d_array), to_grid);
}

template <auto QUEUE, typename... Arguments>
static wk_status checked(const wk_flow *flow, Arguments... arguments)
{
    return wki_cuda_check(flow->ctx, QUEUE(flow, arguments...), "working on the flow");
}

extern "C" const wki_flow_kernels TABLE = {choose,          checked<fill>, checked<take_pass>,
                                           checked<check>,  checked<copy>, checked<exchange>,
                                           checked<sample>, nullptr,       0};
