/* The kernels of integration, each a template over the integrand f. nvcc builds them around the
 * interpreter, and NVRTC around the code of one formula.
 *
 * F::real is the working precision and F::MAX_AXES bounds the number of variables, which f.axes()
 * gives. f(x) takes an array of them. */
#ifndef WKI_INTEGRATE_KERNELS_CUH
#define WKI_INTEGRATE_KERNELS_CUH

#include "integrate/points.h"

constexpr int WARP = 32;
constexpr unsigned EVERY_LANE = 0xFFFFFFFFU;

/* ---- The trapezoid rule with one point a thread, five ways ----
 *
 * Warps and blocks sum in the working precision. The total is a double, since a float stops growing
 * once it is 2^24 times what is added to it. */

template <typename F> __device__ typename F::real own_value(const wki_grid &grid, F f)
{
    using real = typename F::real;
    wki_index i = 1 + wki_index{blockIdx.x} * blockDim.x + threadIdx.x;
    auto x = static_cast<real>(grid.low + static_cast<double>(i) * grid.step);
    return i <= grid.last ? f(&x) : 0;
}

/* Every lane of the warp must call this; lane 0 gets the total. */
struct by_shuffles {
    template <typename real> __device__ static real total(real own)
    {
        for (int distance = WARP / 2; distance > 0; distance /= 2)
            own += __shfl_down_sync(EVERY_LANE, own, distance);
        return own;
    }
};

/* Every lane of the warp must call this; every lane gets the total. A warp's lanes need not run in
 * step, so all must have read before any writes. */
template <int THREADS> struct in_shared_memory {
    template <typename real> __device__ static real total(real own)
    {
        __shared__ real of_block[THREADS];
        real *of_warp = of_block + threadIdx.x / WARP * WARP;
        unsigned lane = threadIdx.x % WARP;
        for (int distance = WARP / 2; distance > 0; distance /= 2) {
            of_warp[lane] = own;
            __syncwarp();
            own += of_warp[(lane + distance) % WARP];
            __syncwarp();
        }
        return own;
    }
};

template <typename summing, typename F> __device__ void sum_one_warp(const wki_grid &grid, F f)
{
    auto total = summing::total(own_value(grid, f));
    if (threadIdx.x == 0)
        atomicAdd(grid.total, static_cast<double>(total));
}

template <typename summing, typename F> __device__ void sum_32_warps(const wki_grid &grid, F f)
{
    __shared__ typename F::real of_warp[WARP];
    auto total = summing::total(own_value(grid, f));
    if (threadIdx.x % WARP == 0)
        of_warp[threadIdx.x / WARP] = total;
    __syncthreads();
    if (threadIdx.x >= WARP)
        return;
    total = summing::total(of_warp[threadIdx.x]);
    if (threadIdx.x == 0)
        atomicAdd(grid.total, static_cast<double>(total));
}

template <typename F> __device__ void grid_atomic(const wki_grid &grid, F f)
{
    atomicAdd(grid.total, static_cast<double>(own_value(grid, f)));
}

template <typename F> __device__ void grid_shuffle_warp(const wki_grid &grid, F f)
{
    sum_one_warp<by_shuffles>(grid, f);
}

template <typename F> __device__ void grid_shared_warp(const wki_grid &grid, F f)
{
    sum_one_warp<in_shared_memory<WARP>>(grid, f);
}

template <typename F> __device__ void grid_shuffle_block(const wki_grid &grid, F f)
{
    sum_32_warps<by_shuffles>(grid, f);
}

template <typename F> __device__ void grid_shared_block(const wki_grid &grid, F f)
{
    sum_32_warps<in_shared_memory<WARP * WARP>>(grid, f);
}

/* ---- Many points a thread, in the order of points.h ---- */

__device__ inline wki_partial_sum add_in_pairs(wki_partial_sum own, int lanes)
{
    for (int partner = 1; partner < lanes; partner *= 2) {
        own.value += __shfl_xor_sync(EVERY_LANE, own.value, partner);
        own.excess += __shfl_xor_sync(EVERY_LANE, own.excess, partner);
    }
    return own;
}

/* Every thread of the block must call this, once. */
__device__ inline void finish_part(wki_partial_sum own, wki_partial_sum *parts)
{
    constexpr int WARPS = WKI_LANES / WARP;
    __shared__ wki_partial_sum of_warp[WARPS];
    own = add_in_pairs(own, WARP);
    if (threadIdx.x % WARP == 0)
        of_warp[threadIdx.x / WARP] = own;
    __syncthreads();
    if (threadIdx.x >= WARP)
        return;
    own = add_in_pairs(of_warp[threadIdx.x % WARPS], WARPS);
    if (threadIdx.x == 0)
        reinterpret_cast<double2 *>(parts)[blockIdx.x] = double2{own.value, own.excess};
}

/* Indexing a kernel's parameter by a variable would copy it to local memory. */
__device__ inline double of_residue(const double (&table)[4], unsigned residue)
{
    return residue & 2 ? (residue & 1 ? table[3] : table[2]) : (residue & 1 ? table[1] : table[0]);
}

template <typename F> __device__ void grid_tuned(const wki_grid &grid, F f)
{
    using real = typename F::real;
    wki_index before = blockIdx.x * grid.part_points;
    wki_index points = min(grid.part_points, grid.last - before);
    auto i = static_cast<double>(before + 1 + threadIdx.x);
    double sum = 0;
    auto add_round = [&](int rows) {
        auto top = static_cast<real>(grid.low + i * grid.step);
        real x = fmin(top, static_cast<real>(grid.high));
        real of_round = f(&x);
#pragma unroll
        for (int row = 1; row < rows; row++) {
            x = WKI_ROUND_POINT(real, grid, top, row, fmin);
            of_round += f(&x);
        }
        sum += of_round;
        i += WKI_ROUND_POINTS;
    };
    for (auto rounds = static_cast<unsigned>(points / WKI_ROUND_POINTS); rounds > 0; rounds--)
        add_round(WKI_ROUND_ROWS);
    auto rest = static_cast<unsigned>(points % WKI_ROUND_POINTS);
    if (threadIdx.x < rest)
        add_round(static_cast<int>((rest - threadIdx.x + WKI_LANES - 1) / WKI_LANES));
    unsigned residue = (1 + threadIdx.x) % 4;
    finish_part(
        {sum * of_residue(grid.weight, residue), sum * of_residue(grid.excess_weight, residue)},
        grid.parts);
}

template <bool UNBOUNDED, typename F>
__device__ wki_partial_sum sum_cloud_lane(const wki_cloud &cloud, const unsigned *directions, F f)
{
    const int axes = f.axes(cloud.axis_count);
    auto own_rows = static_cast<unsigned>((cloud.points + WKI_LANES - 1 - threadIdx.x) / WKI_LANES);
    unsigned row = blockIdx.x % WKI_REPLICATE_PARTS * cloud.part_rows;
    unsigned end = min(row + cloud.part_rows, own_rows);
    unsigned bits[F::MAX_AXES];
#pragma unroll
    for (int axis = 0; axis < axes; axis++)
        bits[axis] = wki_sobol_bits(directions, axes, axis, wki_sobol_index(row, threadIdx.x));
    wki_partial_sum sum = {0, 0};
    while (row < end) {
        row++;
        const unsigned *change =
            directions + (WKI_LANE_BITS - 1 + __ffs(static_cast<int>(row))) * axes;
        double x[F::MAX_AXES];
        double stretch = 1;
#pragma unroll
        for (int axis = 0; axis < axes; axis++) {
            x[axis] = wki_cloud_point(UNBOUNDED, cloud.axes[axis], bits[axis], &stretch);
            bits[axis] ^= change[axis];
        }
        double y = f(x) * stretch;
        sum.value += y;
        sum.excess += fabs(y);
    }
    return sum;
}

template <typename F> __device__ void cloud_points(const wki_cloud &cloud, F f)
{
    __shared__ __align__(16) unsigned directions[WKI_SOBOL_ROWS * F::MAX_AXES];
    unsigned count = WKI_SOBOL_ROWS * cloud.axis_count;
    for (unsigned i = threadIdx.x; i < count; i += WKI_LANES)
        directions[i] = cloud.directions[blockIdx.x / WKI_REPLICATE_PARTS * count + i];
    __syncthreads();
    wki_partial_sum sum = cloud.unbounded ? sum_cloud_lane<true>(cloud, directions, f)
                                          : sum_cloud_lane<false>(cloud, directions, f);
    finish_part(sum, cloud.parts);
}

template <typename F> __device__ void listed_points(const wki_list &list, F f)
{
    wki_index i = wki_index{blockIdx.x} * blockDim.x + threadIdx.x;
    if (i < list.count)
        list.points[i] = f(&list.points[i]);
}

/* A thread for each row of parameters. All take the same points, so none diverges. */
template <typename F> __device__ void sweep_rows(const wki_sweep_job &job, F f)
{
    wki_index row = wki_index{blockIdx.x} * blockDim.x + threadIdx.x;
    if (row >= job.rows)
        return;
    double x[1 + WKI_MOST_SWEPT] = {};
#pragma unroll
    for (int i = 0; i < WKI_MOST_SWEPT; i++)
        if (i + 1 < f.axes(1 + job.swept_count))
            x[1 + i] = job.swept[i][row];
    double value = 0;
    double magnitude = 0;
    double error = 0;
    const wki_sweep_point *points = job.points;
    for (int panel = 0; panel < job.panel_count; panel++, points += WKI_PANEL_POINTS) {
        wki_panel_sums sums = {};
#pragma unroll 3
        for (int i = 0; i < WKI_NODES; i++) {
            x[0] = points[i].x;
            sums = wki_add_node(sums, &points[i], f(x));
        }
        x[0] = points[WKI_NODES].x;
        double low = points[WKI_NODES].kronrod * f(x);
        x[0] = points[WKI_NODES + 1].x;
        error += wki_panel_error(sums, low, points[WKI_NODES + 1].kronrod * f(x));
        value += sums.value;
        magnitude += sums.magnitude;
    }
    job.values[row] = value;
    job.errors[row] = wki_row_error(&job, value, magnitude, error);
}

#endif
