/* A thread for each number in turn, and one atomic addition for each warp. */
#include "backends/cuda/launch.cuh"
#include "bench/cases/compute.h"

constexpr int THREADS = 256;

template <wki_question QUESTION>
static __global__ void __launch_bounds__(THREADS) count_hits(size_t count, unsigned long long *hits)
{
    await_earlier_work();
    uint32_t mine = 0;
    for (size_t i = size_t{blockIdx.x} * THREADS + threadIdx.x; i < count;
         i += size_t{gridDim.x} * THREADS)
        mine += wki_is_hit(QUESTION, i);
    uint32_t of_warp = warp_sum(mine);
    if (lane_index() == 0)
        atomicAdd(hits, (unsigned long long)of_warp);
}

wk_status wki_cuda_count_hits(wk_context *ctx, wki_question question, size_t count,
                              uint64_t *d_hits)
{
    cudaError_t error = cudaMemsetAsync(d_hits, 0, sizeof *d_hits, wki_cuda_of(ctx)->stream);
    if (error == cudaSuccess)
        error = launch_chained(wki_cuda_of(ctx),
                               question == WKI_IS_PRIME ? count_hits<WKI_IS_PRIME>
                                                        : count_hits<WKI_IN_CIRCLE>,
                               striding_grid(wki_cuda_of(ctx), count, THREADS), count,
                               reinterpret_cast<unsigned long long *>(d_hits));
    return wki_cuda_check(ctx, error, "counting");
}
