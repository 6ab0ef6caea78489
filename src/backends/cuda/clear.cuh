/* Clearing counters while the kernel that uses them is already reading its input. */
#ifndef WKI_CLEAR_CUH
#define WKI_CLEAR_CUH

#include "backends/cuda/launch.cuh"

static __global__ void clear_words(uint64_t *words, size_t count)
{
    admit_next_kernel();
    for (size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count;
         i += size_t{gridDim.x} * blockDim.x)
        words[i] = 0;
}

/* All earlier work is done before this starts. So a kernel that is chained after it needs
 * await_earlier_work only before it touches the words. */
static inline cudaError_t launch_clearing(const wki_cuda_device *gpu, void *words, size_t bytes)
{
    size_t count = bytes / sizeof(uint64_t);
    return launch_kernel(gpu, clear_words, striding_grid(gpu, count, 256),
                         static_cast<uint64_t *>(words), count);
}

/* Launches the kernel behind the clearing of so many bytes, which may be none. */
template <typename Kernel, typename... Arguments>
static cudaError_t launch_after_clearing(const wki_cuda_device *gpu, void *words, size_t bytes,
                                         Kernel kernel, launch_shape shape, Arguments... arguments)
{
    if (bytes == 0)
        return launch_kernel(gpu, kernel, shape, arguments...);
    cudaError_t error = launch_clearing(gpu, words, bytes);
    return error == cudaSuccess ? launch_chained(gpu, kernel, shape, arguments...) : error;
}

#endif
