/* Several D2Q9 steps for each pass through memory.
 *
 * A warp walks up a strip of the grid, each lane holding a few cells of a row. Every row that it
 * reads sets off a cascade: step 1 of that row, step 2 of the row below, and so on; the last is
 * written out. Populations that move sideways go to the next lane by a shuffle. Those that the next
 * step does not want yet wait in shared memory: one row if they stay in theirs, two if they move
 * up. Each lane reads only what it wrote, so there is no barrier anywhere.
 *
 * Each step spoils one more cell at either side of the strip, and needs one more row at either end.
 * Those rims overlap the neighbours', and are all the work that is done twice. */
#ifndef WKI_FLOW_GPU_STRIPS_CUH
#define WKI_FLOW_GPU_STRIPS_CUH

#include "flow/cuda/cell.cuh"
#include "flow/cuda/passes.h"

constexpr int CELLS = 16 / sizeof(real); /* of a lane */
constexpr int STRIP_CELLS = WARP_LANES * CELLS;

template <typename T> struct alignas(sizeof(T) * CELLS) pack {
    T of[CELLS];
};

/* What waits between two steps. Kinds are packed a byte a cell. */
struct waiting_rows {
    pack<real> level[3][WARP_LANES], rising[2][3][WARP_LANES];
    uint32_t kinds[WARP_LANES];
};

/* The last tasks are shorter, so that the multiprocessors finish together. */
struct strip_cover {
    int rim;                               /* cells at either side, a whole number of lanes */
    int strips;                            /* across the grid */
    int long_tasks, long_rows, short_rows; /* of each strip */
};

static size_t strip_shared_bytes(int steps, bool sums_speed)
{
    return (size_t)(steps - 1) * sizeof(waiting_rows) +
           (sums_speed ? (size_t)steps * WARP_LANES * sizeof(fixed_sum) : 0);
}

/* A lane's cells follow each other from x, but may wrap round the grid. */
struct lane_place {
    int x, width;
    int outer_x; /* for the first and last lanes, the cell beyond */
    bool aligned;

    __device__ int cell_x(int i) const
    {
        return wrap_once(x + i, width);
    }
};

/* A row as it comes from memory, streamed along y alone. */
struct fetched_row {
    pack<stored> f[D2Q9];
    stored outer[D2Q9];
    uint32_t kinds;
};

WKI_DEVICE void fetch_row(const pass_args &t, const lane_place &lane, int y, fetched_row &row)
{
    auto start_of = [&](int q) {
        return (cell_index)stored_at(&t.grid, q, 1, y) * (cell_index)t.grid.pitch;
    };
    WKI_UNROLL
    for (int q = 0; q < D2Q9; q++)
        if (lattice_c(q, 0) != 0 && lane_index() == (lattice_c(q, 0) > 0 ? 0 : WARP_LANES - 1))
            row.outer[q] = t.from[q][start_of(q) + (cell_index)lane.outer_x];
    if (lane.aligned) {
        WKI_UNROLL
        for (int q = 0; q < D2Q9; q++)
            row.f[q] = *reinterpret_cast<const pack<stored> *>(t.from[q] +
                                                               (start_of(q) + (cell_index)lane.x));
        const uint8_t *kinds = t.grid.kinds + (start_of(0) + (cell_index)lane.x);
        row.kinds = CELLS == 4 ? *reinterpret_cast<const uint32_t *>(kinds)
                               : *reinterpret_cast<const uint16_t *>(kinds);
        return;
    }
    row.kinds = 0;
    WKI_UNROLL
    for (int i = 0; i < CELLS; i++) {
        auto x = (cell_index)lane.cell_x(i);
        row.kinds |= (uint32_t)t.grid.kinds[start_of(0) + x] << 8 * i;
        WKI_UNROLL
        for (int q = 0; q < D2Q9; q++)
            row.f[q].of[i] = t.from[q][start_of(q) + x];
    }
}

/* Every lane must call this. Streams direction q along the row into f; the warp's outermost cell
 * gets a value of no meaning. */
WKI_DEVICE void stream_sideways(int q, const pack<real> &from, real (&f)[CELLS][D2Q9])
{
    int c = lattice_c(q, 0);
    WKI_UNROLL
    for (int i = 0; i < CELLS; i++) {
        int source = i - c;
        f[i][q] = source < 0        ? __shfl_up_sync(ALL_LANES, from.of[CELLS - 1], 1)
                  : source == CELLS ? __shfl_down_sync(ALL_LANES, from.of[0], 1)
                                    : from.of[source];
    }
}

WKI_DEVICE void open_row(const fetched_row &row, real (&f)[CELLS][D2Q9])
{
    WKI_UNROLL
    for (int q = 0; q < D2Q9; q++) {
        pack<real> wide;
        WKI_UNROLL
        for (int i = 0; i < CELLS; i++)
            wide.of[i] = widen(row.f[q].of[i]);
        stream_sideways(q, wide, f);
        if (lattice_c(q, 0) > 0 && lane_index() == 0)
            f[0][q] = widen(row.outer[q]);
        if (lattice_c(q, 0) < 0 && lane_index() == WARP_LANES - 1)
            f[CELLS - 1][q] = widen(row.outer[q]);
    }
}

/* The row that a step is at. */
struct row_place {
    int y, level;
    int counted_low, counted_high;
    unsigned counted_cells; /* a bit for each of the lane's */

    __device__ bool counts(int i) const
    {
        return y >= counted_low && y < counted_high && counted_cells >> i & 1;
    }
};

/* These two take f through a step, and give the sum of speeds. */

template <bool RICH>
WKI_DEVICE fixed_sum update_any_row(const pass_args &t, const lane_place &lane, row_place row,
                                    uint32_t kinds, real (&f)[CELLS][D2Q9])
{
    fixed_sum speeds = 0;
    WKI_UNROLL
    for (int i = 0; i < CELLS; i++) {
        auto number = [&] {
            return cell_number(&t.grid, lane.cell_x(i), wrap_once(row.y, t.grid.size[1]), 0);
        };
        speeds += update_cell<2, RICH>(
            t, kinds >> 8 * i & 0xFF, row.level, number, [&] { return row.counts(i); }, f[i]);
    }
    return speeds;
}

/* Without a branch between them, a lane's collisions overlap. */
WKI_DEVICE fixed_sum update_plain_row(const pass_args &t, row_place row, real (&f)[CELLS][D2Q9])
{
    flow_moments m[CELLS];
    WKI_UNROLL
    for (int i = 0; i < CELLS; i++)
        m[i] = relax(2, &t.k, t.instants, false, f[i], f[i]);
    fixed_sum speeds = 0;
    if (t.sums_speed) {
        WKI_UNROLL
        for (int i = 0; i < CELLS; i++) {
            real speed = speed_of(&m[i]);
            speeds += to_fixed(t.k, row.counts(i) ? speed : 0);
        }
    }
    return speeds;
}

/* Every lane must call this. Buffers what f sends up or sideways, and replaces it with what arrives
 * in the row below. parity alternates from row to row. */
WKI_DEVICE void pass_down(waiting_rows &waiting, int parity, const flow_instant &now,
                          real (&f)[CELLS][D2Q9])
{
    int lane = lane_index();
    WKI_UNROLL
    for (int q = D2Q9 - 1; q >= 0; q--) { /* f[0] decides the others' rounding */
        pack<real> sent;
        WKI_UNROLL
        for (int i = 0; i < CELLS; i++)
            sent.of[i] = widen(narrow(f[i], q, now));
        int slot = lattice_c(q, 0) + 1;
        pack<real> &buffered =
            lattice_c(q, 1) == 0 ? waiting.level[slot][lane] : waiting.rising[parity][slot][lane];
        pack<real> arriving = lattice_c(q, 1) < 0 ? sent : buffered;
        if (lattice_c(q, 1) >= 0)
            buffered = sent;
        stream_sideways(q, arriving, f);
    }
}

WKI_DEVICE void write_row(const pass_args &t, int x, int y, const real (&f)[CELLS][D2Q9])
{
    cell_index cell = (cell_index)x + (cell_index)y * (cell_index)t.grid.pitch;
    WKI_UNROLL
    for (int q = 0; q < D2Q9; q++) {
        pack<stored> out;
        WKI_UNROLL
        for (int i = 0; i < CELLS; i++)
            out.of[i] = narrow(f[i], q, t.instants[t.steps - 1]);
        *reinterpret_cast<pack<stored> *>(t.to[q] + cell) = out;
    }
}

WKI_DEVICE fixed_sum &lane_speeds(const pass_args &t, int level)
{
    auto *all = reinterpret_cast<fixed_sum *>(&launch_shared<waiting_rows>() + (t.steps - 1));
    return all[level * WARP_LANES + lane_index()];
}

/* Every lane must call this. Takes f, which follows so many rows, down through the steps; true if
 * it comes out of the last. A step has its first sound row two rows after the one before. */
template <bool RICH>
WKI_DEVICE bool cascade(const pass_args &t, const lane_place &lane, row_place row, int taken,
                        uint32_t kinds, real (&f)[CELLS][D2Q9])
{
#pragma unroll 1
    for (; 2 * row.level <= taken; row.level++, row.y--) {
        fixed_sum speed = __any_sync(ALL_LANES, kinds != 0) || t.extras
                              ? update_any_row<RICH>(t, lane, row, kinds, f)
                              : update_plain_row(t, row, f);
        if (t.sums_speed)
            lane_speeds(t, row.level) += speed;
        if (row.level == t.steps - 1)
            return true;
        waiting_rows &waiting = (&launch_shared<waiting_rows>())[row.level];
        pass_down(waiting, taken & 1, t.instants[row.level], f);
        uint32_t kinds_below = waiting.kinds[lane_index()];
        waiting.kinds[lane_index()] = kinds;
        kinds = kinds_below;
    }
    return false;
}

/* A block is one warp. The grid is at least MOST_STRIP_STEPS cells each way. */
template <bool RICH>
static __global__ void __launch_bounds__(WARP_LANES, 12)
    step_strips(const __grid_constant__ pass_args t, strip_cover cover)
{
    const int nx = t.grid.size[0];
    const int ny = t.grid.size[1];
    const int last_level = t.steps - 1;

    int written_width = STRIP_CELLS - 2 * cover.rim;
    int within = lane_index() * CELLS - cover.rim;
    int x = (int)(blockIdx.x % (unsigned)cover.strips) * written_width + within;
    bool writes = within >= 0 && within < written_width && x < nx;
    lane_place lane = {wrap_any(x, nx), nx, wrap_any(lane_index() ? x + CELLS : x - 1, nx), false};
    lane.aligned = lane.x % CELLS == 0 && lane.x + CELLS <= nx;
    uint32_t counted = 0;
    for (int i = 0; i < CELLS; i++)
        counted |= (uint32_t)(writes && owns(&t.grid, 0, x + i)) << i;

    int task = (int)(blockIdx.x / (unsigned)cover.strips);
    int low = min(task, cover.long_tasks) * cover.long_rows +
              max(task - cover.long_tasks, 0) * cover.short_rows;
    int high = min(low + (task < cover.long_tasks ? cover.long_rows : cover.short_rows), ny);
    int counted_low = max(low, t.grid.owned_low[1]);
    int counted_high = min(high, t.grid.owned_high[1]);
    for (int level = 0; level <= last_level && t.sums_speed; level++)
        lane_speeds(t, level) = 0;

    await_earlier_work();
    fetched_row next = {};
    int next_y = wrap_once(low - last_level, ny);
    fetch_row(t, lane, next_y, next);
    for (int taken = 0, y = low - last_level; y < high + last_level; taken++, y++) {
        real f[CELLS][D2Q9];
        open_row(next, f);
        uint32_t kinds = next.kinds;
        next_y = wrap_once(next_y + 1, ny);
        if (y + 1 < high + last_level)
            fetch_row(t, lane, next_y, next);

        if (cascade<RICH>(t, lane, {y, 0, counted_low, counted_high, counted}, taken, kinds, f) &&
            writes)
            write_row(t, x, y - last_level, f);
    }
    for (int level = 0; level <= last_level && t.sums_speed; level++)
        add_from_warp(t.sums + level, lane_speeds(t, level));
}

#endif
