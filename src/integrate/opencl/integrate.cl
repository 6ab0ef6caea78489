/* The kernels of integration, in the order of points.h. A work-item takes as many of a part's lanes
 * as it must. The host adds the formula after this text.
 * Macros: REAL_BITS, AXES, and one of IS_GRID, IS_CLOUD, IS_LIST and IS_SWEEP. */
#define nan(payload) ((double)NAN)
#define __longlong_as_double(bits) as_double((ulong)(bits))

#include "expr/special.h"
#include "integrate/opencl/job.h"

#if REAL_BITS == 32
typedef float real;
#else
typedef double real;
#endif

static real formula(const real *x);

/* Every work-item must call this, once it has filled in its lanes. */
INLINE void finish_part(local wki_partial_sum *lanes, global wki_partial_sum *parts)
{
    for (uint step = 1; step < WKI_LANES; step *= 2) {
        SYNC();
        for (uint left = 2 * step * item_in_group(); left < WKI_LANES; left += 2 * step * GROUP) {
            lanes[left].value += lanes[left + step].value;
            lanes[left].excess += lanes[left + step].excess;
        }
    }
    if (item_in_group() == 0)
        parts[get_group_id(0)] = lanes[0];
}

#if IS_GRID
KERNEL(integrate)
{
    TAKE_JOB(grid);
    local wki_partial_sum lanes[WKI_LANES];
    wki_index before = get_group_id(0) * grid.part_points;
    wki_index end = min(before + grid.part_points, grid.last);
    for (uint lane = item_in_group(); lane < WKI_LANES; lane += GROUP) {
        double sum = 0;
        for (wki_index i = before + 1 + lane; i <= end; i += WKI_ROUND_POINTS) {
            int rows = min((end - i) / WKI_LANES + 1, (wki_index)WKI_ROUND_ROWS);
            real top = (real)(grid.low + (double)i * grid.step), x = fmin(top, (real)grid.high);
            real of_round = formula(&x);
            for (int row = 1; row < rows; row++) {
                x = WKI_ROUND_POINT(real, grid, top, row, fmin);
                of_round += formula(&x);
            }
            sum += of_round;
        }
        lanes[lane].value = sum * grid.weight[(1 + lane) % 4];
        lanes[lane].excess = sum * grid.excess_weight[(1 + lane) % 4];
    }
    finish_part(lanes, grid.parts);
}
#elif IS_CLOUD
KERNEL(integrate)
{
    TAKE_JOB(cloud);
    local wki_partial_sum lanes[WKI_LANES];
    const global unsigned *directions =
        cloud.directions + get_group_id(0) / WKI_REPLICATE_PARTS * WKI_SOBOL_ROWS * AXES;
    for (uint lane = item_in_group(); lane < WKI_LANES; lane += GROUP) {
        uint row = get_group_id(0) % WKI_REPLICATE_PARTS * cloud.part_rows, bits[AXES];
        uint end =
            min(row + cloud.part_rows, (uint)((cloud.points + WKI_LANES - 1 - lane) / WKI_LANES));
        for (int axis = 0; axis < AXES; axis++)
            bits[axis] = wki_sobol_bits(directions, AXES, axis, wki_sobol_index(row, lane));
        wki_partial_sum sum = {0, 0};
        while (row++ < end) {
            const global unsigned *change =
                directions + (WKI_LANE_BITS + 31 - clz(row & -row)) * AXES;
            double x[AXES], stretch = 1;
#pragma unroll
            for (int axis = 0; axis < AXES; axis++) {
                x[axis] = wki_cloud_point(cloud.unbounded, cloud.axes[axis], bits[axis], &stretch);
                bits[axis] ^= change[axis];
            }
            double y = formula(x) * stretch;
            sum.value += y;
            sum.excess += fabs(y);
        }
        lanes[lane] = sum;
    }
    finish_part(lanes, cloud.parts);
}
#elif IS_LIST
KERNEL(integrate)
{
    TAKE_JOB(list);
    if (get_global_id(0) >= list.count)
        return;
    double x = list.points[get_global_id(0)];
    list.points[get_global_id(0)] = formula(&x);
}
#elif IS_SWEEP
INLINE double value_at(double *x, const global wki_sweep_point *point)
{
    x[0] = point->x;
    return formula(x);
}

KERNEL(integrate)
{
    TAKE_JOB(job);
    size_t row = get_global_id(0);
    if (row >= job.rows)
        return;
    double x[AXES], value = 0, magnitude = 0, error = 0;
#pragma unroll
    for (int i = 1; i < AXES; i++)
        x[i] = job.swept[i - 1][row];
    const global wki_sweep_point *points = job.points;
    for (int panel = 0; panel < job.panel_count; panel++, points += WKI_PANEL_POINTS) {
        wki_panel_sums sums = {0, 0, 0, 0, 0};
        for (int i = 0; i < WKI_NODES; i++)
            sums = wki_add_node(sums, points + i, value_at(x, points + i));
        double low = points[WKI_NODES].kronrod * value_at(x, points + WKI_NODES);
        double high = points[WKI_NODES + 1].kronrod * value_at(x, points + WKI_NODES + 1);
        error += wki_panel_error(sums, low, high);
        value += sums.value;
        magnitude += sums.magnitude;
    }
    job.values[row] = value;
    job.errors[row] = wki_row_error(&job, value, magnitude, error);
}
#endif
