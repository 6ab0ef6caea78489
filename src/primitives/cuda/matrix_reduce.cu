/* Reductions down columns on the GPU: the matrix is transposed into scratch memory, a tile at a
 * time through shared memory, and then reduced by row. */
#include "backends/cuda/launch.cuh"
#include "primitives/segments.h"

constexpr unsigned TILE = 32, THREADS = 256;

template <typename T>
static __global__ void transpose(const void *from, void *to, size_t rows, size_t columns)
{
    __shared__ T tile[TILE][TILE + 1]; /* the padding spreads a column over the banks */
    size_t across = wki_divide_up(columns, TILE);
    unsigned lane = threadIdx.x % TILE;
    for (size_t t = blockIdx.x; t < across * wki_divide_up(rows, TILE); t += gridDim.x) {
        size_t top = t / across * TILE, left = t % across * TILE;
        for (unsigned i = threadIdx.x / TILE; i < TILE; i += THREADS / TILE)
            if (top + i < rows && left + lane < columns)
                tile[i][lane] = static_cast<const T *>(from)[(top + i) * columns + left + lane];
        __syncthreads();
        for (unsigned i = threadIdx.x / TILE; i < TILE; i += THREADS / TILE)
            if (left + i < columns && top + lane < rows)
                static_cast<T *>(to)[(left + i) * rows + top + lane] = tile[lane][i];
        __syncthreads();
    }
}

wk_status wki_cuda_reduce_columns(wk_context *ctx, const wki_segment_reduction *job,
                                  wki_layout *scratch)
{
    size_t bytes = wki_type_bytes(job->type);
    size_t rows = job->list.row_length, columns = job->list.segment_count;
    void *d_rows = wki_layout_take(scratch, job->list.count, bytes);
    wki_segment_reduction by_rows = *job;
    if (!wki_planning(scratch) && job->x && rows > 0) {
        const wki_cuda_device *gpu = wki_cuda_of(ctx);
        auto *kernel = bytes == 1   ? transpose<uint8_t>
                       : bytes == 2 ? transpose<uint16_t>
                       : bytes == 4 ? transpose<uint32_t>
                                    : transpose<uint64_t>;
        size_t tiles = wki_divide_up(rows, TILE) * wki_divide_up(columns, TILE);
        cudaError_t error = launch_kernel(gpu, kernel, striding_grid(gpu, tiles * THREADS, THREADS),
                                          job->x, d_rows, rows, columns);
        if (error != cudaSuccess)
            return wki_cuda_check(ctx, error, "transposing a matrix");
        by_rows.x = d_rows;
    }
    return wki_cuda_reduce_segments(ctx, &by_rows, scratch);
}
