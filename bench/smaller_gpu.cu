#include "smaller_gpu.h"

#include "backends/cuda/device.h"

/* What the GPU keeps of each block's shared memory. */
constexpr size_t RESERVED_BYTES = WKI_KIB;

static const wki_cuda_device *held_gpu;
static size_t real_bytes; /* of a block */

void hold_to_shared_kib(wk_context *ctx, size_t kib)
{
    wki_cuda_device *gpu = wki_cuda_of(ctx);
    real_bytes = real_bytes ? real_bytes : gpu->block_shared_bytes;
    gpu->block_shared_bytes =
        kib ? wki_min(kib * WKI_KIB - RESERVED_BYTES, real_bytes) : real_bytes;
    held_gpu = kib ? gpu : nullptr;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
extern "C" cudaError_t __real_cudaLaunchKernelExC(const cudaLaunchConfig_t *, const void *,
                                                  void **);

extern "C" cudaError_t __wrap_cudaLaunchKernelExC(const cudaLaunchConfig_t *config,
                                                  const void *kernel, void **arguments)
{
    cudaLaunchConfig_t padded = *config;
    if (held_gpu && padded.dynamicSmemBytes > 0) {
        if (padded.dynamicSmemBytes > held_gpu->block_shared_bytes)
            return cudaErrorLaunchOutOfResources;
        size_t blocks = (held_gpu->block_shared_bytes + RESERVED_BYTES) /
                        (padded.dynamicSmemBytes + RESERVED_BYTES);
        padded.dynamicSmemBytes =
            wki_max(padded.dynamicSmemBytes, (real_bytes + RESERVED_BYTES) / (blocks + 1));
        cudaError_t error = wki_cuda_allow_shared(held_gpu, kernel, padded.dynamicSmemBytes);
        if (error != cudaSuccess)
            return error;
    }
    return __real_cudaLaunchKernelExC(&padded, kernel, arguments);
}
// NOLINTEND(bugprone-reserved-identifier)
