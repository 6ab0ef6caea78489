/* Launching a chain of kernels on the context's stream.
 *
 * From compute capability 9.0, a kernel of a chain is set up while the one before it still runs,
 * which saves most of the gap between them. Each must therefore begin with await_earlier_work. */
#ifndef WKI_LAUNCH_CUH
#define WKI_LAUNCH_CUH

#include "backends/cuda/device.h"
#include "backends/cuda/warp.cuh"
#include "core/memory.h"

#if __CUDA_ARCH__ >= 900
WKI_DEVICE void await_earlier_work()
{
    asm volatile("griddepcontrol.wait;" ::: "memory");
}

/* Lets the next kernel's blocks move in and wait; otherwise they come when this one's have gone. */
WKI_DEVICE void admit_next_kernel()
{
    asm volatile("griddepcontrol.launch_dependents;");
}
#else
WKI_DEVICE void await_earlier_work() {}
WKI_DEVICE void admit_next_kernel() {}
#endif

/* The shared memory that the launch asked for. */
template <typename T> WKI_DEVICE T &launch_shared()
{
    extern __shared__ uint4 launch_shared_memory[];
    return *reinterpret_cast<T *>(launch_shared_memory);
}

/* A kernel's array within scratch memory. */
template <typename T> static T *take(wki_layout *layout, size_t count)
{
    return static_cast<T *>(wki_layout_take(layout, count, sizeof(T)));
}

struct launch_shape {
    size_t blocks;
    int threads;
    size_t shared_bytes;
};

/* A grid for a loop over count items that strides by the grid: enough blocks to fill the GPU. */
static inline launch_shape striding_grid(const wki_cuda_device *gpu, size_t count, int threads)
{
    size_t resident = (size_t)gpu->multiprocessors * 2048 / (size_t)threads;
    return {wki_max(wki_min(wki_divide_up(count, (size_t)threads), resident), 1), threads, 0};
}

/* A kernel must opt in to much shared memory. */
template <typename Kernel>
static cudaError_t allow_shared_memory(const wki_cuda_device *gpu, Kernel *kernel, size_t bytes)
{
    return wki_cuda_allow_shared(gpu, reinterpret_cast<const void *>(kernel), bytes);
}

/* The result is the launch's own. cudaGetLastError would also report a stale error of a caller who
 * shares our runtime. */
template <bool CHAINED = false, typename... Parameters, typename... Arguments>
static cudaError_t launch_kernel(const wki_cuda_device *gpu, void (*kernel)(Parameters...),
                                 launch_shape shape, Arguments... arguments)
{
    cudaError_t error = allow_shared_memory(gpu, kernel, shape.shared_bytes);
    if (error != cudaSuccess)
        return error;
    cudaLaunchAttribute chained = {};
    chained.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    chained.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t config = {};
    config.gridDim = dim3((unsigned)shape.blocks);
    config.blockDim = dim3((unsigned)shape.threads);
    config.dynamicSmemBytes = shape.shared_bytes;
    config.stream = gpu->stream;
    config.attrs = &chained;
    config.numAttrs = CHAINED && gpu->code_capability >= 90 ? 1 : 0;
    return cudaLaunchKernelEx(&config, kernel, arguments...);
}

template <typename... Parameters, typename... Arguments>
static cudaError_t launch_chained(const wki_cuda_device *gpu, void (*kernel)(Parameters...),
                                  launch_shape shape, Arguments... arguments)
{
    return launch_kernel<true>(gpu, kernel, shape, arguments...);
}

#endif
