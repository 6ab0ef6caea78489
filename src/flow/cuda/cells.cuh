/* The kernels in which a thread takes one cell at a time: a step as four kernels or as one, the
 * stability check, and moving populations in and out. */
#ifndef WKI_FLOW_GPU_CELLS_CUH
#define WKI_FLOW_GPU_CELLS_CUH

#include "flow/cuda/cell.cuh"

/* Blocks and threads along x and along the rows. They are launched as one line, in the order that
 * CUDA gives two dimensions, with the last warp filled up by idle lanes. */
struct cell_cover {
    unsigned threads[2], blocks[2];
};

/* Calls visit(at) for each of this thread's cells; without STRIDES it has at most one. No GPU holds
 * 2^32 rows. */
template <bool STRIDES, typename Visit>
WKI_DEVICE void for_own_cells(const wki_flow_grid &grid, cell_cover cover, Visit visit)
{
    unsigned thread_row = threadIdx.x / cover.threads[0];
    unsigned block_row = blockIdx.x / cover.blocks[0];
    size_t first_x = (size_t)(blockIdx.x - block_row * cover.blocks[0]) * cover.threads[0] +
                     (threadIdx.x - thread_row * cover.threads[0]);
    size_t rows = thread_row < cover.threads[1] ? (size_t)grid.size[1] * (size_t)grid.size[2] : 0;
    size_t row = (size_t)block_row * cover.threads[1] + thread_row;
    for (size_t x = first_x; row < rows && x < (size_t)grid.size[0];) {
        int z = grid.size[2] == 1 ? 0 : (int)((unsigned)row / (unsigned)grid.size[1]);
        int at[3] = {(int)x, (int)((unsigned)row - (unsigned)z * (unsigned)grid.size[1]), z};
        visit(at);
        if (!STRIDES)
            break;
        x += (size_t)cover.blocks[0] * cover.threads[0];
        if (x >= (size_t)grid.size[0]) {
            x = first_x;
            row += (size_t)cover.blocks[1] * cover.threads[1];
        }
    }
}

/* Where a cell's populations are: the parts of an index, by a direction's component plus 1. */
struct cell_homes {
    size_t x[3], y[3], z[3];

    __device__ cell_homes(const wki_flow_grid &grid, const int at[3])
    {
        WKI_UNROLL
        for (int c = -1; c <= 1; c++) {
            x[c + 1] = (unsigned)behind(&grid, 0, c, at[0]);
            y[c + 1] = (unsigned)behind(&grid, 1, c, at[1]) * grid.pitch;
            z[c + 1] = (unsigned)behind(&grid, 2, c, at[2]) * (grid.pitch * (unsigned)grid.size[1]);
        }
    }

    __device__ size_t of(int q) const
    {
        return x[lattice_c(q, 0) + 1] + y[lattice_c(q, 1) + 1] + z[lattice_c(q, 2) + 1];
    }
};

template <int DIMS> WKI_DEVICE void load_cell(const pass_args &t, const int at[3], real *f)
{
    cell_homes homes(t.grid, at);
    WKI_UNROLL
    for (int q = 0; q < direction_count(DIMS); q++)
        f[q] = widen(t.from[q][homes.of(q)]);
}

/* Unshifted, or in place back where they were read. */
template <int DIMS> WKI_DEVICE void store_cell(const pass_args &t, const int at[3], const real *f)
{
    if (!t.in_place) {
        size_t cell = cell_number(&t.grid, at[0], at[1], at[2]);
        WKI_UNROLL
        for (int q = 0; q < direction_count(DIMS); q++)
            t.to[q][cell] = narrow(f, q, t.instants[0]);
    } else {
        /* Working the addresses out again is cheaper than holding them through the collision. */
        int again[3] = {unforeseen(at[0]), unforeseen(at[1]), unforeseen(at[2])};
        cell_homes homes(t.grid, again);
        WKI_UNROLL
        for (int q = 0; q < direction_count(DIMS); q++)
            t.to[q][homes.of(q)] = narrow(f, q, t.instants[0]);
    }
}

/* Every thread of the block must call this, once. */
WKI_DEVICE void add_from_block(fixed_sum *total, fixed_sum value)
{
    __shared__ fixed_sum of_block;
    if (threadIdx.x == 0)
        of_block = 0;
    __syncthreads();
    add_from_warp(&of_block, value);
    __syncthreads();
    if (threadIdx.x == 0)
        atomicAdd(total, of_block);
}

template <int DIMS, bool RICH, bool STRIDES, int MOST_THREADS>
static __global__ void __launch_bounds__(MOST_THREADS)
    fused_step(const __grid_constant__ pass_args t, cell_cover cover)
{
    await_earlier_work();
    fixed_sum speeds = 0;
    for_own_cells<STRIDES>(t.grid, cover, [&](const int *at) {
        real f[MAX_DIRECTIONS];
        size_t cell = cell_number(&t.grid, at[0], at[1], at[2]);
        unsigned kind = t.grid.kinds[cell];
        load_cell<DIMS>(t, at, f);
        speeds += update_cell<DIMS, RICH>(
            t, kind, 0, known(cell), [&] { return owns_cell(&t.grid, at); }, f);
        store_cell<DIMS>(t, at, f);
    });
    if (t.sums_speed)
        add_from_block(t.sums, speeds);
}

/* One of the four kernels. All but the first are given the array that it wrote, to work in. */
template <int DIMS>
static __global__ void __launch_bounds__(1024)
    part_of_step(const __grid_constant__ pass_args t, cell_cover cover, unsigned phase)
{
    await_earlier_work();
    fixed_sum speeds = 0;
    for_own_cells<true>(t.grid, cover, [&](const int *at) {
        size_t cell = cell_number(&t.grid, at[0], at[1], at[2]);
        unsigned kind = phase == PROPAGATE ? 0 : t.grid.kinds[cell];
        if (kind & CELL_SOLID ? phase != BOUNCE
                              : phase == BOUNCE || (phase == REDISTRIBUTE && !(kind & CELL_DRIVEN)))
            return;
        real f[MAX_DIRECTIONS];
        load_cell<DIMS>(t, at, f);
        if (phase == REDISTRIBUTE)
            redistribute(&t.k, f);
        else if (phase != PROPAGATE)
            speeds += update_cell<DIMS, true>(
                t, kind & ~(unsigned)CELL_DRIVEN, 0, known(cell),
                [&] { return owns_cell(&t.grid, at); }, f);
        store_cell<DIMS>(t, at, f);
    });
    if (t.sums_speed && phase == RELAX)
        add_from_block(t.sums, speeds);
}

constexpr int CHECK_THREADS = 256;

template <int DIMS>
static __global__ void __launch_bounds__(CHECK_THREADS)
    check_cells(const __grid_constant__ pass_args t, cell_cover cover, wki_flow_tally *tally)
{
    await_earlier_work();
    fixed_sum mass = 0;
    fixed_sum averaged = 0;
    fixed_sum diverged = 0;
    real fastest = 0;
    for_own_cells<true>(t.grid, cover, [&](const int *at) {
        if (!owns_cell(&t.grid, at))
            return;
        real f[MAX_DIRECTIONS];
        size_t cell = cell_number(&t.grid, at[0], at[1], at[2]);
        unsigned kind = t.grid.kinds[cell];
        load_cell<DIMS>(t, at, f);
        if (!(kind & CELL_SOLID))
            before_collision(DIMS, true, &t.k, t.instants, &t.grid, kind, cell, f);
        flow_moments m = moments_of(DIMS, &t.k, t.instants, t.k.forced, f);
        mass += to_fixed(t.k, m.excess);
        if (kind & CELL_SOLID)
            return;
        real speed = speed_of(&m);
        if (t.sums_speed || kind & CELL_AVERAGED)
            averaged += to_fixed(t.k, t.sums_speed ? speed : m.momentum[0] * m.per_density);
        fastest = speed > fastest ? speed : fastest;
        if (!(m.excess > -1 && speed < 1))
            diverged = max(diverged, ~(fixed_sum)cell);
    });
    add_from_warp(reinterpret_cast<fixed_sum *>(&tally->excess_mass), mass);
    add_from_warp(reinterpret_cast<fixed_sum *>(&tally->averaged), averaged);
    fixed_sum top_speed = ~warp_min(~(uint64_t)to_fixed(t.k, fastest));
    diverged = ~warp_min(~(uint64_t)diverged);
    if (lane_index() == 0) {
        atomicMax(reinterpret_cast<fixed_sum *>(&tally->max_speed), top_speed);
        atomicMax(reinterpret_cast<fixed_sum *>(&tally->diverged), diverged);
    }
}

template <int DIMS>
static __global__ void __launch_bounds__(CHECK_THREADS)
    sample_cells(const __grid_constant__ pass_args t, cell_cover cover,
                 wki_flow_statistics *statistics, float weight)
{
    await_earlier_work();
    for_own_cells<true>(t.grid, cover, [&](const int *at) {
        size_t cell = cell_number(&t.grid, at[0], at[1], at[2]);
        unsigned kind = t.grid.kinds[cell];
        if (kind & CELL_SOLID || !owns_cell(&t.grid, at))
            return;
        real f[MAX_DIRECTIONS];
        wki_flow_statistics own = statistics[cell];
        load_cell<DIMS>(t, at, f);
        before_collision(DIMS, true, &t.k, t.instants, &t.grid, kind, cell, f);
        flow_moments m = moments_of(DIMS, &t.k, t.instants, t.k.forced, f);
        const float state[4] = {(float)m.excess, (float)(m.momentum[0] * m.per_density),
                                (float)(m.momentum[1] * m.per_density),
                                (float)(m.momentum[2] * m.per_density)};
        add_sample(&own, state, weight);
        statistics[cell] = own;
    });
}

constexpr int COPY_THREADS = 256;

static __global__ void fill_direction(stored *populations, size_t count, stored value)
{
    await_earlier_work();
    for (size_t i = (size_t)blockIdx.x * COPY_THREADS + threadIdx.x; i < count;
         i += (size_t)gridDim.x * COPY_THREADS)
        populations[i] = value;
}

template <int DIMS> static __global__ void copy_box(const __grid_constant__ wki_flow_copy box)
{
    await_earlier_work();
    size_t i = (size_t)blockIdx.x * COPY_THREADS + threadIdx.x;
    auto row = (unsigned)(i / (unsigned)box.count[0]);
    unsigned z = row / (unsigned)box.count[1];
    if (z >= (unsigned)box.count[2])
        return;
    int within[3] = {(int)(i - (size_t)row * (unsigned)box.count[0]),
                     (int)(row - z * (unsigned)box.count[1]), (int)z};
    auto homes_in = [&](const wki_flow_grid &grid, const int *first) {
        int at[3] = {first[0] + within[0], first[1] + within[1], first[2] + within[2]};
        return cell_homes(grid, at);
    };
    cell_homes from = homes_in(box.from, box.from_first);
    cell_homes to = homes_in(box.to, box.to_first);
    stored f[MAX_DIRECTIONS];
    WKI_UNROLL
    for (int q = 0; q < direction_count(DIMS); q++)
        f[q] =
            static_cast<stored *>(box.from.populations)[q * box.from.direction_stride + from.of(q)];
    WKI_UNROLL
    for (int q = 0; q < direction_count(DIMS); q++)
        static_cast<stored *>(box.to.populations)[q * box.to.direction_stride + to.of(q)] = f[q];
}

static __global__ void exchange_cells(wki_flow_grid grid, wki_flow_cells cells, int directions,
                                      stored *array, bool to_grid)
{
    await_earlier_work();
    size_t i = (size_t)blockIdx.x * COPY_THREADS + threadIdx.x;
    if (i < cells.length) {
        int at[3];
        chosen_cell(&grid, &cells, i, at);
        stored *own = array + i * (size_t)directions;
        for (int q = 0; q < directions; q++) {
            stored *kept = static_cast<stored *>(grid.populations) + population_index(&grid, q, at);
            *(to_grid ? kept : own + q) = *(to_grid ? own + q : kept);
        }
    }
}

#endif
