/* Recursion on the GPU, by dynamic parallelism.
 *
 * A kernel cannot wait for its children. But a tail launch begins only once its parent and that
 * one's other children have ended. So one small kernel stands for a whole level of a recursion: it
 * launches the level's work, and then itself, by a tail launch, for the next level.
 *
 * A launch for each range would soon use up the pool of 2048 pending launches. Here all the ranges
 * of a level share a few, and after most_nested_launches levels the host begins a new chain. So no
 * input can exhaust that pool, or nest deeper than the 24 that CUDA promises.
 *
 * A kernel that is launched from a kernel, and uses shared memory, runs as if a multiprocessor had
 * room for just one of its blocks, whatever carve-out it prefers (H200, CUDA 13.0). Small blocks
 * were two to five times slower than when the host launched them, so these are as large as they can
 * be. */
#ifndef WKI_SORT_RECURSION_CUH
#define WKI_SORT_RECURSION_CUH

#include "sort/classic/algorithms.h"
#include "sort/classic/cuda/packed_keys.cuh"

/* What a chain tells the host, through the mailbox. */
struct chain_report {
    volatile int error; /* a cudaError_t */
    volatile bool finished;
};

/* For the one working thread of a grid. Its launches run in turn, and with AS_TAIL after them all.
 */
template <auto KERNEL, bool AS_TAIL = false, typename... Arguments>
WKI_DEVICE void launch_child(chain_report *report, launch_shape shape, Arguments... arguments)
{
    if (shape.blocks == 0)
        return;
#ifdef __NVCC__
    KERNEL<<<(unsigned)shape.blocks, shape.threads, shape.shared_bytes,
             AS_TAIL ? cudaStreamTailLaunch : nullptr>>>(arguments...);
    cudaError_t error = cudaGetLastError();
    if (error != cudaSuccess)
        report->error = error;
#elif !defined(__CUDA__)
    emulate_tail_launch(shape.blocks, shape.threads, [=] { KERNEL(arguments...); });
#endif
}

/* Only the host can let a kernel have much shared memory. */
template <typename Kernel>
static wk_status allow_shared(wk_context *ctx, Kernel *kernel, size_t bytes)
{
    return wki_cuda_check(ctx, allow_shared_memory(wki_cuda_of(ctx), kernel, bytes),
                          "preparing a kernel");
}

/* Sort has queue_level(report, level), which gives false if that level is the last. */
template <typename Sort>
static __global__ void recurse(Sort sort, chain_report *report, int level, int levels_left)
{
    if (threadIdx.x != 0 || report->error)
        return;
    if (!sort.queue_level(report, level))
        report->finished = true;
    else if (levels_left > 1)
        launch_child<recurse<Sort>, true>(report, {1, WARP_LANES, 0}, sort, report, level + 1,
                                          levels_left - 1);
}

/* Runs the recursion from level 0 to its end, and waits for it. */
template <typename Sort> static wk_status run_recursion(wk_context *ctx, Sort sort)
{
    auto *report = static_cast<chain_report *>(wki_cuda_of(ctx)->mailbox);
    report->error = cudaSuccess;
    report->finished = false;
    cudaLaunchConfig_t config = {};
    config.gridDim = dim3(1);
    config.blockDim = dim3(WARP_LANES);
    config.stream = wki_cuda_of(ctx)->stream;
    int levels = wki_cuda_of(ctx)->most_nested_launches;
    wk_status st = WK_OK;
    for (int level = 0; st == WK_OK && !report->finished; level += levels) {
        st = wki_cuda_check(ctx,
                            cudaLaunchKernelEx(&config, recurse<Sort>, sort, report, level, levels),
                            "starting a recursion");
        if (st == WK_OK)
            st = wki_gpu_wait(ctx);
        if (st == WK_OK)
            st =
                wki_cuda_check(ctx, (cudaError_t)report->error, "launching a kernel from a kernel");
    }
    return st;
}

/* Odd-even transposition of a leaf, in one thread's registers. */
template <typename Radix> WKI_DEVICE void sort_leaf(Radix (&packed)[WKI_LEAF_KEYS])
{
#pragma unroll 1
    for (int phase = 0; phase < WKI_LEAF_KEYS; phase += 2)
        transpose_twice(packed);
}

#endif
