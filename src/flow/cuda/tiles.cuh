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
    static constexpr int OUTER_CELLS = OUTER_WIDTH * (Y + 2);
    static constexpr int THREADS = (OUTER_CELLS + WARP_LANES - 1) / WARP_LANES * WARP_LANES;

    /* The 5 directions that move down are wanted at once, the 9 that stay in their plane one plane
     * later, and the 5 that move up two. */
    static constexpr size_t SHARED_BYTES = (5 + 2 * 9 + 3 * 5) * OUTER_CELLS * sizeof(stored);
};

struct tile_cover {
    int tiles[2]; /* along x and y */
    int planes;   /* that each block writes */
};

/* Which of the shared planes holds direction q of the turn-th plane. */
WKI_DEVICE int shared_plane(int q, int turn_of_2, int turn_of_3)
{
    if (lattice_c(q, 2) == 0)
        return turn_of_2 * 9 + q;
    int among_five = (q - 9) / 2;
    return lattice_c(q, 2) < 0 ? 18 + among_five : 23 + turn_of_3 * 5 + among_five;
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

template <typename Tile, bool RICH>
static __global__ void __launch_bounds__(Tile::THREADS, 1)
    step_tiles(const __grid_constant__ pass_args t, tile_cover cover)
{
    const wki_flow_grid &grid = t.grid;
    stored *planes = &launch_shared<stored>();
    uint8_t *kinds = reinterpret_cast<uint8_t *>(planes) + Tile::SHARED_BYTES;
    const int nz = grid.size[2];
    const auto plane = (cell_index)grid.pitch * (cell_index)grid.size[1];
    const int thread = (int)threadIdx.x;
    int block = (int)blockIdx.x;
    int left = block % cover.tiles[0] * Tile::WIDTH;
    int front = block / cover.tiles[0] % cover.tiles[1] * Tile::HEIGHT;
    int low = block / (cover.tiles[0] * cover.tiles[1]) * cover.planes;
    int high = min(low + cover.planes, nz);

    /* This thread's cell in the first step. */
    int x = left - 1 + thread % Tile::OUTER_WIDTH;
    int y = front - 1 + thread / Tile::OUTER_WIDTH;
    bool takes_first = thread < Tile::OUTER_CELLS && x <= grid.size[0] && y <= grid.size[1];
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
    fetched_cell next = {};
    int next_z = wrap_once(low - 1, nz);
    if (takes_first)
        fetch_cell(t, first, next_z, next);
    for (int z = low - 1, turn_of_2 = 0, turn_of_3 = 0; z <= high; z++) {
        real f[D3Q19];
        if (takes_first) {
            WKI_UNROLL
            for (int q = 0; q < D3Q19; q++)
                f[q] = widen(next.f[q]);
            unsigned kind = next.kind;
            cell_index cell = (cell_index)next_z * plane + first.x[1] + first.row[1];
            if (z < high)
                fetch_cell(t, first, wrap_once(next_z + 1, nz), next);
            auto counts = [&] { return counts_first && z >= low && z < high && owns(&grid, 2, z); };
            /* A face's cells follow each other up the column, and the whole block would wait for
             * each one's links. */
            auto number = [&] {
                if (t.has_links && next_z + 1 < nz)
                    prefetch(grid.link_rows + (cell + plane));
                return cell;
            };
            speeds[0] += update_cell<3, RICH>(t, kind, 0, number, counts, f);
            kinds[turn_of_2 * Tile::OUTER_CELLS + thread] = (uint8_t)kind;
            WKI_UNROLL
            for (int q = 0; q < D3Q19; q++)
                planes[shared_plane(q, turn_of_2, turn_of_3) * Tile::OUTER_CELLS + thread] =
                    narrow(f, q, t.instants[0]);
        }
        __syncthreads();

        /* The next turn's places are those of one plane ago, and of two. */
        next_z = wrap_once(next_z + 1, nz);
        turn_of_2 ^= 1;
        turn_of_3 = turn_of_3 == 2 ? 0 : turn_of_3 + 1;
        unsigned kind = 0;
        if (takes_second && z > low) {
            kind = kinds[turn_of_2 * Tile::OUTER_CELLS + in_tile];
            WKI_UNROLL
            for (int q = 0; q < D3Q19; q++)
                f[q] =
                    widen(planes[shared_plane(q, turn_of_2, turn_of_3) * Tile::OUTER_CELLS +
                                 in_tile - lattice_c(q, 0) - lattice_c(q, 1) * Tile::OUTER_WIDTH]);
        }
        __syncthreads();
        if (takes_second && z > low) {
            cell_index cell = (cell_index)(z - 1) * plane + second;
            auto counts = [&] { return counts_second && owns(&grid, 2, z - 1); };
            speeds[1] += update_cell<3, RICH>(t, kind, 1, known(cell), counts, f);
            WKI_UNROLL
            for (int q = 0; q < D3Q19; q++)
                t.to[q][cell] = narrow(f, q, t.instants[1]);
        }
    }
    if (t.sums_speed) {
        add_from_warp(t.sums, speeds[0]);
        add_from_warp(t.sums + 1, speeds[1]);
    }
}

#endif
