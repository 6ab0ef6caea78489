/* Two D3Q19 steps for each pass through memory.
 *
 * A block walks up a column of the grid, a tile of each plane. It takes the tile and a rim of one
 * cell through the first step, a thread a cell, and leaves the result in shared memory. The plane
 * below then has all that streams into it, takes the second step, and is written out. Meanwhile the
 * next plane is on its way. */
#ifndef WKI_FLOW_GPU_TILES_CUH
#define WKI_FLOW_GPU_TILES_CUH

#include "flow/cuda/cell.cuh"

template <int X, int Y> struct tile_shape {
    static constexpr int WIDTH = X, HEIGHT = Y;
    static constexpr int OUTER_WIDTH = X + 2;
    static constexpr int THREADS =
        (OUTER_WIDTH * (Y + 2) + WARP_LANES - 1) / WARP_LANES * WARP_LANES;
};

struct tile_cover {
    int tiles[2]; /* along x and y */
    int planes;   /* that each block writes */
    int spare;    /* 1 or 0; see plane_ring */
};

/* The first step's results wait in three ring buffers of planes. The 5 directions that move down
 * are wanted at once, the 9 that stay in their plane one turn later, and the 5 that move up two.
 * With a spare slot in each ring, a turn's writes cannot meet the reads of the turn before, which
 * saves one barrier of two. */
struct plane_ring {
    int lag, slots, slot;

    __device__ int slot_to_read() const
    {
        return slot - lag + (slot < lag ? slots : 0);
    }

    __device__ void advance()
    {
        slot = slot + 1 == slots ? 0 : slot + 1;
    }
};

/* The cells' kinds come first, and go with the directions that stay. */
template <typename Tile> static size_t tile_shared_bytes(int spare)
{
    return Tile::THREADS * (4 + (size_t)(5 + 2 * 9 + 3 * 5 + spare * D3Q19) * sizeof(stored));
}

WKI_DEVICE int shared_plane(const plane_ring (&rings)[3], int q, bool to_read)
{
    int lag = lattice_c(q, 2) + 1;
    int slot = to_read ? rings[lag].slot_to_read() : rings[lag].slot;
    if (lag == 1)
        return slot * 9 + q;
    return rings[1].slots * 9 + (lag ? rings[0].slots + slot : slot) * 5 + (q - 9) / 2;
}

/* A cell's neighbours in its plane, as parts of an index: [1] is its own. */
struct plane_offsets {
    cell_index x[3], row[3];
};

struct fetched_cell {
    stored f[D3Q19];
    unsigned kind;
};

WKI_DEVICE void fetch_cell(const pass_args &t, const plane_offsets &at, int z, fetched_cell &cell)
{
    auto plane = (cell_index)t.grid.pitch * (cell_index)t.grid.size[1];
    cell.kind = t.grid.kinds[(cell_index)z * plane + at.x[1] + at.row[1]];
    WKI_UNROLL
    for (int q = 0; q < D3Q19; q++)
        cell.f[q] = t.from[q][(cell_index)stored_at(&t.grid, q, 2, z) * plane +
                              at.x[1 - lattice_c(q, 0)] + at.row[1 - lattice_c(q, 1)]];
}

/* Takes a cell through a step, and calls put(q, population). plain is the same for the whole warp;
 * its path has no branch, and so no registers to move about. */
template <bool RICH, typename Number, typename Counts, typename Put>
WKI_DEVICE fixed_sum step_cell(const pass_args &t, const fetched_cell &cell, bool plain, int level,
                               Number number, Counts counts, Put put)
{
    real f[D3Q19];
    WKI_UNROLL
    for (int q = 0; q < D3Q19; q++)
        f[q] = widen(cell.f[q]);
    auto put_all = [&] {
        WKI_UNROLL
        for (int q = 0; q < D3Q19; q++)
            put(q, narrow(f, q, t.instants[level]));
    };
    if (plain) {
        relax(3, &t.k, t.instants, false, f, f);
        put_all();
        return 0;
    }
    fixed_sum speed = update_cell<3, RICH>(t, cell.kind, level, number, counts, f);
    put_all();
    return speed;
}

/* Every lane of the warp must call this. */
WKI_DEVICE bool is_plain(const pass_args &t, unsigned kind)
{
    return !__any_sync(ALL_LANES, kind != 0 || t.extras || t.sums_speed);
}

template <typename Tile, bool RICH>
static __global__ void __launch_bounds__(Tile::THREADS, 1)
    step_tiles(const __grid_constant__ pass_args t, tile_cover cover)
{
    const wki_flow_grid &grid = t.grid;
    uint8_t *kinds = &launch_shared<uint8_t>();
    auto *planes = reinterpret_cast<stored *>(kinds + 4 * Tile::THREADS);
    const int nz = grid.size[2];
    const auto plane = (cell_index)grid.pitch * (cell_index)grid.size[1];
    const int thread = (int)threadIdx.x;
    int block = (int)blockIdx.x;
    int left = block % cover.tiles[0] * Tile::WIDTH;
    int front = block / cover.tiles[0] % cover.tiles[1] * Tile::HEIGHT;
    int low = block / (cover.tiles[0] * cover.tiles[1]) * cover.planes;
    int high = min(low + cover.planes, nz);

    /* This thread's cell in the first step. Threads that have none take it all the same: behind a
     * branch, the compiler copies what is being fetched, and so waits for it. */
    int x = left - 1 + thread % Tile::OUTER_WIDTH;
    int y = front - 1 + min(thread / Tile::OUTER_WIDTH, Tile::HEIGHT + 1);
    bool counts_first = x >= left && x < left + Tile::WIDTH && y >= front &&
                        y < front + Tile::HEIGHT && owns(&grid, 0, x) && owns(&grid, 1, y);
    plane_offsets first;
    WKI_UNROLL
    for (int i = 0; i < 3; i++) {
        first.x[i] = (cell_index)wrap_any(x + i - 1, grid.size[0]);
        first.row[i] = (cell_index)wrap_any(y + i - 1, grid.size[1]) * (cell_index)grid.pitch;
    }

    /* And in the second. */
    x = left + thread % Tile::WIDTH;
    y = front + thread / Tile::WIDTH;
    bool takes_second = y < front + Tile::HEIGHT && x < grid.size[0] && y < grid.size[1];
    bool counts_second = owns(&grid, 0, x) && owns(&grid, 1, y);
    cell_index second = (cell_index)x + (cell_index)y * (cell_index)grid.pitch;
    int in_tile = (thread / Tile::WIDTH + 1) * Tile::OUTER_WIDTH + thread % Tile::WIDTH + 1;

    await_earlier_work();
    fixed_sum speeds[2] = {0, 0};
    plane_ring rings[3] = {
        {0, 1 + cover.spare, 0}, {1, 2 + cover.spare, 0}, {2, 3 + cover.spare, 0}};
    fetched_cell next;
    int next_z = wrap_once(low - 1, nz);
    fetch_cell(t, first, next_z, next);
    for (int z = low - 1; z <= high; z++) {
        /* A face's cells follow each other up the column, and the whole block would wait for each
         * one's links. */
        auto number = [&] {
            cell_index cell = (cell_index)next_z * plane + first.x[1] + first.row[1];
            if (t.has_links && next_z + 1 < nz)
                prefetch(grid.link_rows + (cell + plane));
            return cell;
        };
        kinds[rings[1].slot * Tile::THREADS + thread] = (uint8_t)next.kind;
        speeds[0] += step_cell<RICH>(
            t, next, is_plain(t, next.kind), 0, number,
            [&] { return counts_first && z >= low && z < high && owns(&grid, 2, z); },
            [&](int q, stored value) {
                planes[shared_plane(rings, q, false) * Tile::THREADS + thread] = value;
            });
        next_z = wrap_once(next_z + (z < high), nz);
        fetch_cell(t, first, next_z, next);
        __syncthreads();

        fetched_cell below;
        bool steps = takes_second && z > low;
        below.kind = steps ? kinds[rings[1].slot_to_read() * Tile::THREADS + in_tile] : 0;
        bool plain = is_plain(t, below.kind);
        if (steps) {
            WKI_UNROLL
            for (int q = 0; q < D3Q19; q++)
                below.f[q] = planes[shared_plane(rings, q, true) * Tile::THREADS + in_tile -
                                    lattice_c(q, 0) - lattice_c(q, 1) * Tile::OUTER_WIDTH];
            cell_index cell = (cell_index)(z - 1) * plane + second;
            speeds[1] += step_cell<RICH>(
                t, below, plain, 1, known(cell),
                [&] { return counts_second && owns(&grid, 2, z - 1); },
                [&](int q, stored value) { t.to[q][cell] = value; });
        }
        for (plane_ring &ring : rings)
            ring.advance();
        if (!cover.spare)
            __syncthreads();
    }
    if (t.sums_speed) {
        add_from_warp(t.sums, speeds[0]);
        add_from_warp(t.sums + 1, speeds[1]);
    }
}

#endif
