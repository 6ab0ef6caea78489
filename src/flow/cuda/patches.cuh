/* Several D2Q9 steps for each pass through memory, on grids too small to give every warp a long
 * strip.
 *
 * A block reads a patch of the grid and a rim round it, and steps it in shared memory; the rim gets
 * a cell thinner each step, and the last step is written out. The patch streams in place by the
 * rule of wki_flow_grid's shift, so one barrier a step is enough. */
#ifndef WKI_FLOW_GPU_PATCHES_CUH
#define WKI_FLOW_GPU_PATCHES_CUH

#include "flow/cuda/cell.cuh"
#include "flow/cuda/passes.h"

constexpr int PATCH_THREADS = sizeof(real) == sizeof(double) ? 512 : 1024;

/* Cells are numbered row by row over the patch and its rim. Those that are left after s steps are s
 * rows and s cells from either end, which is as far as any population has been shifted. */
struct patch_cover {
    int width, height; /* without the rim */
    int across;        /* patches along x */
};

struct patch_speeds {
    fixed_sum of[MOST_PATCH_STEPS][PATCH_THREADS / WARP_LANES];
};

static size_t patch_shared_bytes(size_t cells_with_rim)
{
    return sizeof(patch_speeds) + cells_with_rim * (D2Q9 * sizeof(stored) + sizeof(uint16_t));
}

/* A cell's kind in shared memory, with this bit if the block adds it to the sums. */
constexpr unsigned COUNTED = 256;

struct patch {
    int left, low;     /* the grid's coordinates of the rim's corner */
    int width, height; /* with the rim */
    int rim;
    stored *populations;
    uint16_t *kinds;

    __device__ int home(int q, int level) const
    {
        return q * width * height - level * (lattice_c(q, 0) + lattice_c(q, 1) * width);
    }

    __device__ cell_index number(const wki_flow_grid &grid, int x, int y) const
    {
        return (cell_index)wrap_once(left + x, grid.size[0]) +
               (cell_index)wrap_once(low + y, grid.size[1]) * (cell_index)grid.pitch;
    }
};

/* Calls visit(x, y) for this thread's share of a rectangle's cells. */
template <typename Visit> WKI_DEVICE void for_cells_in(int width, int height, Visit visit)
{
    int y = (int)threadIdx.x / width;
    int x = (int)threadIdx.x - y * width;
    int rows_on = PATCH_THREADS / width;
    int cells_on = PATCH_THREADS - rows_on * width;
#pragma unroll 1
    while (y < height) {
        visit(x, y);
        x += cells_on;
        y += rows_on + (x >= width);
        x -= x >= width ? width : 0;
    }
}

/* Each of these three gives the thread's sum of speeds. */

template <bool RICH> WKI_DEVICE fixed_sum take_first_step(const pass_args &t, const patch &p)
{
    const wki_flow_grid &grid = t.grid;
    fixed_sum speeds = 0;
    for_cells_in(p.width, p.height, [&](int x, int y) {
        int grid_x = wrap_once(p.left + x, grid.size[0]);
        int grid_y = wrap_once(p.low + y, grid.size[1]);
        cell_index cell = p.number(grid, x, y);
        unsigned kind = grid.kinds[cell];
        real f[D2Q9];
        WKI_UNROLL
        for (int q = 0; q < D2Q9; q++)
            f[q] = widen(
                t.from[q][(cell_index)stored_at(&grid, q, 0, grid_x) +
                          (cell_index)stored_at(&grid, q, 1, grid_y) * (cell_index)grid.pitch]);
        bool counted = min(x, y) >= p.rim && x < p.width - p.rim && y < p.height - p.rim &&
                       owns(&grid, 0, grid_x) && owns(&grid, 1, grid_y);
        speeds += update_cell<2, RICH>(t, kind, 0, known(cell), known(counted), f);
        int own = x + y * p.width;
        p.kinds[own] = (uint16_t)(kind | (counted ? COUNTED : 0));
        WKI_UNROLL
        for (int q = 0; q < D2Q9; q++)
            p.populations[p.home(q, 0) + own] = narrow(f, q, t.instants[0]);
    });
    return speeds;
}

/* The spoilt cells at the rows' ends go along, which costs less than finding them. */
template <bool RICH>
WKI_DEVICE fixed_sum take_middle_step(const pass_args &t, const patch &p, int level)
{
    int first = level * (p.width + 1);
    int own = first + (int)threadIdx.x;
    stored *kept[D2Q9];
    WKI_UNROLL
    for (int q = 0; q < D2Q9; q++)
        kept[q] = p.populations + p.home(q, level) + own;
    fixed_sum speeds = 0;
#pragma unroll 1
    for (int end = p.width * p.height - first; own < end; own += PATCH_THREADS) {
        unsigned kind = p.kinds[own];
        real f[D2Q9];
        WKI_UNROLL
        for (int q = 0; q < D2Q9; q++)
            f[q] = widen(*kept[q]);
        auto number = [&] { return p.number(t.grid, own % p.width, own / p.width); };
        speeds += update_cell<2, RICH>(
            t, kind & ~COUNTED, level, number, [&] { return kind & COUNTED; }, f);
        WKI_UNROLL
        for (int q = 0; q < D2Q9; q++) {
            *kept[q] = narrow(f, q, t.instants[level]);
            kept[q] += PATCH_THREADS;
        }
    }
    return speeds;
}

template <bool RICH> WKI_DEVICE fixed_sum take_last_step(const pass_args &t, const patch &p)
{
    fixed_sum speeds = 0;
    for_cells_in(p.width - 2 * p.rim, p.height - 2 * p.rim, [&](int x, int y) {
        int own = p.rim + x + (p.rim + y) * p.width;
        cell_index cell = (cell_index)(p.left + p.rim + x) +
                          (cell_index)(p.low + p.rim + y) * (cell_index)t.grid.pitch;
        unsigned kind = p.kinds[own];
        real f[D2Q9];
        WKI_UNROLL
        for (int q = 0; q < D2Q9; q++)
            f[q] = widen(p.populations[p.home(q, p.rim) + own]);
        speeds += update_cell<2, RICH>(
            t, kind & ~COUNTED, p.rim, known(cell), [&] { return kind & COUNTED; }, f);
        WKI_UNROLL
        for (int q = 0; q < D2Q9; q++)
            t.to[q][cell] = narrow(f, q, t.instants[p.rim]);
    });
    return speeds;
}

/* Every thread of the block must call this. */
WKI_DEVICE void end_step(const pass_args &t, patch_speeds &speeds, int level, fixed_sum speed)
{
    if (t.sums_speed) {
        speed = warp_total(speed);
        if (lane_index() == 0)
            speeds.of[level][warp_index()] = speed;
    }
    __syncthreads();
}

/* The pass has at least two steps, and its rim is no wider than the grid. */
template <bool RICH>
static __global__ void __launch_bounds__(PATCH_THREADS, 1)
    step_patches(const __grid_constant__ pass_args t, patch_cover cover)
{
    int rim = t.steps - 1;
    int left = (int)blockIdx.x % cover.across * cover.width;
    int low = (int)blockIdx.x / cover.across * cover.height;
    int width = min(cover.width, t.grid.size[0] - left) + 2 * rim;
    int height = min(cover.height, t.grid.size[1] - low) + 2 * rim;
    patch_speeds &speeds = launch_shared<patch_speeds>();
    auto *populations = reinterpret_cast<stored *>(&speeds + 1);
    const patch p = {left - rim,
                     low - rim,
                     width,
                     height,
                     rim,
                     populations,
                     reinterpret_cast<uint16_t *>(populations + D2Q9 * width * height)};

    admit_next_kernel();
    await_earlier_work();
    end_step(t, speeds, 0, take_first_step<RICH>(t, p));
#pragma unroll 1
    for (int level = 1; level < rim; level++)
        end_step(t, speeds, level, take_middle_step<RICH>(t, p, level));
    end_step(t, speeds, rim, take_last_step<RICH>(t, p));
    if (t.sums_speed && warp_index() <= rim) {
        bool has_warp = lane_index() < PATCH_THREADS / WARP_LANES;
        add_from_warp(t.sums + warp_index(), has_warp ? speeds.of[warp_index()][lane_index()] : 0);
    }
}

#endif
