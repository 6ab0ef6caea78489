/* Each block counts in shared memory, and the last to finish lists the keys that have come. */
#include "select/tally.h"

#include "backends/cuda/clear.cuh"
#include "backends/cuda/warp.cuh"
#include "sort/cuda/packed_array.cuh"
#include "sort/order.h"

constexpr int TALLY_THREADS = 256; /* one for each value */
constexpr size_t LEAST_BLOCK_KEYS = 8192;

struct byte_tally {
    unsigned long long totals[TALLY_THREADS];
    uint32_t blocks_done;
};

/* A single block needs no tally in global memory. */
static __global__ void __launch_bounds__(TALLY_THREADS)
    tally_bytes(packed_array<uint8_t> array, wki_run_job job, uint8_t flip, byte_tally *tally)
{
    __shared__ uint32_t counters[TALLY_THREADS];
    __shared__ uint32_t warp_totals[WARP_LANES];
    counters[threadIdx.x] = 0;
    __syncthreads();
    array.for_each(size_t{blockIdx.x} * TALLY_THREADS + threadIdx.x,
                   size_t{gridDim.x} * TALLY_THREADS,
                   [&](uint8_t key) { atomicAdd(&counters[key], 1U); });
    __syncthreads();
    auto key = (uint8_t)(threadIdx.x ^ flip);
    unsigned long long total = counters[key];
    if (gridDim.x > 1) {
        await_earlier_work();
        if (total)
            atomicAdd(&tally->totals[key], total);
        if (!is_last_block(&tally->blocks_done))
            return;
        total = static_cast<volatile byte_tally *>(tally)->totals[key];
    }
    block_sums listed = block_scan<TALLY_THREADS>(total > 0, warp_totals);
    if (total && job.run_keys)
        static_cast<uint8_t *>(job.run_keys)[listed.before] = key;
    if (total && job.lengths)
        job.lengths[listed.before] = (int64_t)total;
    if (threadIdx.x == 0)
        *job.run_count = listed.total;
}

wk_status wki_cuda_tally_bytes(wk_context *ctx, const wki_run_job *job, bool descending,
                               wki_layout *scratch)
{
    auto *d_tally = take<byte_tally>(scratch, 1);
    if (wki_planning(scratch))
        return WK_OK;
    const wki_cuda_device *gpu = wki_cuda_of(ctx);
    launch_shape grid =
        striding_grid(gpu, job->count / (LEAST_BLOCK_KEYS / TALLY_THREADS), TALLY_THREADS);
    /* A block's counters are 32 bits wide. */
    grid.blocks = wki_max(grid.blocks, (job->count >> 31) + 1);
    auto flip = (uint8_t)wki_order_for(job->type, descending).flip;
    cudaError_t error = launch_after_clearing(
        gpu, d_tally, grid.blocks > 1 ? sizeof *d_tally : 0, tally_bytes, grid,
        pack_array<uint8_t>(job->keys, job->count), *job, flip, d_tally);
    return wki_cuda_check(ctx, error, "counting keys");
}
