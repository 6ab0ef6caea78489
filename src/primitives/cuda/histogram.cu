/* Histograms on the GPU. As many blocks as can run at once stride over the array, each counting in
 * its shared memory and adding to the result at its end. Bins that do not fit there are counted in
 * the result itself. */
#include "backends/cuda/clear.cuh"
#include "primitives/cuda/pack.cuh"
#include "primitives/histogram.h"

/* With four packs a thread needs over 32 registers, and an H200 holds one block and not two. */
constexpr int THREADS = 1024;
constexpr int PACKS_IN_FLIGHT = 2;

/* One block counts so many in less time than the launch that clears the result takes. */
constexpr size_t MOST_FOR_ONE_BLOCK = 8192;

/* A block counts in 32 bits. */
constexpr size_t MAX_BLOCK_ELEMENTS = size_t{1} << 31;

template <wk_type TYPE, bool IN_SHARED>
static __global__ void __launch_bounds__(THREADS)
    count_bins(wki_vectors chunk, wki_bins bins, bool is_alone)
{
    uint32_t *block_counts =
        &launch_shared<uint32_t>(); /* one more, for the elements without a bin */
    auto *counts = reinterpret_cast<unsigned long long *>(chunk.counts);
    bins.edges = static_cast<const double *>(chunk.y);
    auto count_one = [&](const void *array, size_t i) {
        int32_t bin = wki_bin_of(&bins, wki_real_at(TYPE, array, i));
        if (IN_SHARED)
            atomicAdd(&block_counts[bin], 1U);
        else if (bin < bins.count)
            atomicAdd(&counts[bin], 1ULL);
    };
    if (IN_SHARED) {
        for (auto bin = static_cast<int>(threadIdx.x); bin <= bins.count; bin += THREADS)
            block_counts[bin] = 0;
        __syncthreads();
    } else {
        await_earlier_work();
    }

    /* Order does not matter here, so packs start wherever the array is first aligned. */
    constexpr int COUNT = pack<TYPE>::COUNT;
    constexpr size_t STEP = size_t{THREADS} * PACKS_IN_FLIGHT * COUNT;
    size_t head = wki_min(chunk.count, -reinterpret_cast<uintptr_t>(chunk.x) % PACK_BYTES /
                                           sizeof(element<TYPE>));
    size_t steps = IN_SHARED ? (chunk.count - head) / STEP : 0;
    for (size_t step = blockIdx.x; step < steps; step += gridDim.x) {
        pack<TYPE> loaded[PACKS_IN_FLIGHT];
#pragma unroll
        for (int k = 0; k < PACKS_IN_FLIGHT; k++)
            loaded[k] =
                load_pack<TYPE>(chunk.x, head + step * STEP + (k * THREADS + threadIdx.x) * COUNT);
#pragma unroll
        for (int k = 0; k < PACKS_IN_FLIGHT; k++)
#pragma unroll
            for (int i = 0; i < COUNT; i++)
                count_one(loaded[k].item, i);
    }
    size_t done = steps * STEP;
    for (size_t i = size_t{blockIdx.x} * THREADS + threadIdx.x; i < chunk.count - done;
         i += size_t{gridDim.x} * THREADS)
        count_one(chunk.x, i < head ? i : i + done);

    if (IN_SHARED) {
        await_earlier_work();
        __syncthreads();
        for (auto bin = static_cast<int>(threadIdx.x); bin < bins.count; bin += THREADS)
            if (is_alone)
                counts[bin] = block_counts[bin];
            else if (block_counts[bin])
                atomicAdd(&counts[bin], static_cast<unsigned long long>(block_counts[bin]));
    }
}

wk_status wki_cuda_histogram(wk_context *ctx, wki_vectors chunk, size_t first, void *, void *bins)
{
#define KERNELS(TYPE) {count_bins<TYPE, false>, count_bins<TYPE, true>},
    static void (*const kernels[][2])(wki_vectors, wki_bins, bool) = {WKI_EACH_TYPE(KERNELS)};
    const wki_cuda_device *gpu = wki_cuda_of(ctx);
    size_t shared_bytes = (chunk.bins + 1) * sizeof(uint32_t);
    bool in_shared = shared_bytes <= gpu->block_shared_bytes;
    /* Many counters take a multiprocessor's whole shared memory, for one block. */
    if (shared_bytes > 32 * WKI_KIB)
        shared_bytes = in_shared ? gpu->block_shared_bytes : 0;
    auto *kernel = kernels[chunk.type][in_shared];
    const wki_bins &plan = *static_cast<wki_bins *>(bins);
    if (in_shared && first == 0 && chunk.count + chunk.bins <= MOST_FOR_ONE_BLOCK)
        return wki_cuda_check(
            ctx, launch_kernel(gpu, kernel, {1, THREADS, shared_bytes}, chunk, plan, true),
            "counting a histogram");

    int resident = 1;
    cudaError_t error = cudaSuccess;
    if (shared_bytes < gpu->block_shared_bytes)
        error =
            cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel, THREADS, shared_bytes);
    size_t blocks = wki_min(static_cast<size_t>(resident) * gpu->multiprocessors,
                            wki_divide_up(chunk.count, THREADS * PACKS_IN_FLIGHT));
    blocks = wki_max(blocks, wki_divide_up(chunk.count, MAX_BLOCK_ELEMENTS));
    if (error == cudaSuccess)
        error = launch_clearing(gpu, chunk.counts, first ? 0 : chunk.bins * sizeof *chunk.counts);
    if (error == cudaSuccess)
        error = launch_chained(gpu, kernel, {blocks, THREADS, shared_bytes}, chunk, plan, false);
    return wki_cuda_check(ctx, error, "counting a histogram");
}
