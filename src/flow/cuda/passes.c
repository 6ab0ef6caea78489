/* The figures here were measured on an H200 in FP32. */
#include "flow/cuda/passes.h"

#include "backends/cuda/device.h"

#include <math.h>

/* Strips do less work twice, and overlap it with the memory's. But they are long enough only from
 * about so many patches' worth of cells on each multiprocessor. A fifth step needs shared memory
 * that costs a warp, and loses 4%. */
enum { PATCHES_FOR_STRIPS = 8, STRIP_STEPS = 4, STRIP_ROWS = 48 };

/* A multiprocessor's cycles: for a cell's step, and to move it to or from memory; for each round of
 * a block's threads at least; and to start a block, and a kernel. */
static const double STEP_CYCLES = 1.4;
static const double MOVE_CYCLES = 1.2;
static const double ROUND_CYCLES = 500;
static const double BLOCK_CYCLES = 2000;
static const double KERNEL_CYCLES = 3000;
enum { MOST_WAVES = 24, WIDEST_PATCH = 4096 };

/* Patches whose rows are whole warps are 7% faster; small grids need finer cuts more. */
enum { WARP_CELLS = 32 };

static int least(int a, int b)
{
    return a < b ? a : b;
}

static int parts_of(int count, size_t parts)
{
    return (int)wki_divide_up((size_t)count, parts);
}

static double patch_cycles(wki_flow_tuning p, int threads)
{
    double cycles = BLOCK_CYCLES;
    for (int rim = 0; rim < p.steps_per_pass; rim++) {
        double cells = (double)(p.patch_width + (rim ? 2 * (p.steps_per_pass - 1) : 0)) *
                       (p.lines_per_task + 2 * rim);
        cycles += fmax(cells * STEP_CYCLES, ceil(cells / threads) * ROUND_CYCLES);
        cycles += rim == 0 || rim == p.steps_per_pass - 1 ? cells * MOVE_CYCLES : 0;
    }
    return cycles;
}

static bool patch_fits(wki_flow_tuning p, size_t patch_cells)
{
    size_t rims = 2 * (size_t)(p.steps_per_pass - 1);
    return p.patch_width <= WIDEST_PATCH &&
           ((size_t)p.patch_width + rims) * ((size_t)p.lines_per_task + rims) <= patch_cells;
}

/* Tries every way to cut the grid into whole waves of blocks. */
static wki_flow_tuning best_patches(const wk_flow *flow, int fewest_steps, int most_steps,
                                    size_t patch_cells, int threads)
{
    const int *size = flow->grid.size;
    size_t at_once = (size_t)wki_cuda_of(flow->ctx)->multiprocessors;
    wki_flow_tuning best = {fewest_steps, 1, IN_PATCHES, least(size[0], 64)};
    while (best.lines_per_task < size[1] && patch_fits(best, patch_cells / 2))
        best.lines_per_task++;
    int unit = size[0] < 8 * WARP_CELLS ? WARP_CELLS / 2 : WARP_CELLS;
    double fastest = INFINITY;
    for (size_t waves = 1; waves <= MOST_WAVES; waves++) {
        for (int width = unit; width <= WIDEST_PATCH && width - unit < size[0]; width += unit) {
            size_t down = waves * at_once / (size_t)parts_of(size[0], (size_t)width);
            if (down == 0)
                continue;
            wki_flow_tuning p = {fewest_steps, parts_of(size[1], down), IN_PATCHES,
                                 least(width, size[0])};
            for (; p.steps_per_pass <= most_steps && patch_fits(p, patch_cells);
                 p.steps_per_pass++) {
                double a_step =
                    (KERNEL_CYCLES + (double)waves * patch_cycles(p, threads)) / p.steps_per_pass;
                best = a_step < fastest ? p : best;
                fastest = fmin(a_step, fastest);
            }
        }
    }
    return best;
}

void wki_flow_plan_flat(wk_flow *flow, size_t patch_cells, int patch_threads)
{
    wki_flow_tuning *plan = &flow->tuning;
    int side = least(flow->grid.size[0], flow->grid.size[1]);
    size_t cells_each = wki_flow_cell_count(flow) / (size_t)wki_cuda_of(flow->ctx)->multiprocessors;
    bool large = cells_each >= PATCHES_FOR_STRIPS * patch_cells && flow->grid.size[0] >= 64;
    if (side >= MOST_STRIP_STEPS &&
        (plan->walk == IN_STRIPS || (plan->walk == ANY_WALK && large))) {
        plan->walk = IN_STRIPS;
        plan->steps_per_pass =
            plan->steps_per_pass ? least(plan->steps_per_pass, MOST_STRIP_STEPS) : STRIP_STEPS;
        if (!plan->lines_per_task)
            plan->lines_per_task = STRIP_ROWS;
        return;
    }
    int most_steps =
        least(plan->steps_per_pass ? plan->steps_per_pass : MOST_PATCH_STEPS, side + 1);
    plan->walk = IN_PATCHES;
    plan->steps_per_pass = plan->steps_per_pass ? most_steps : 0;
    if (!plan->steps_per_pass || !plan->patch_width || !plan->lines_per_task ||
        !patch_fits(*plan, patch_cells))
        *plan = best_patches(flow, plan->steps_per_pass ? most_steps : 2, most_steps, patch_cells,
                             patch_threads);
}

void wki_flow_plan_tiles(wk_flow *flow, int width, int height, size_t at_once)
{
    const int *size = flow->grid.size;
    flow->tuning.steps_per_pass = 2;
    if (flow->tuning.lines_per_task)
        return;

    /* Cutting the columns fills the last wave of blocks, and costs a little over a plane a cut. A
     * tile on an inlet or an outlet takes about half as long again, which the last block may do. */
    bool uneven = flow->links.count > 0;
    for (int face = 0; face < FACES; face++)
        uneven = uneven || flow->faces[face].kind == OUTLET;
    size_t tiles =
        (size_t)parts_of(size[0], (size_t)width) * (size_t)parts_of(size[1], (size_t)height);
    double fastest = INFINITY;
    for (size_t cuts = 1; cuts <= wki_min((size_t)size[2], 8 * at_once); cuts++) {
        int planes = parts_of(size[2], cuts);
        double waves =
            (double)wki_divide_up(tiles * (size_t)parts_of(size[2], (size_t)planes), at_once);
        double turns = (waves + (uneven ? 0.5 : 0)) * (planes + 1.5);
        if (turns < fastest) {
            fastest = turns;
            flow->tuning.lines_per_task = planes;
        }
    }
}
