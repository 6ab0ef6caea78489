/* The example of docs/architecture.md: the CUDA method of a new primitive. */
#include "../clamp.h"

#include "backends/cuda/launch.cuh"

static __global__ void clamp(wki_clamp_job job, const float *in, float *out, size_t count)
{
    for (size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count;
         i += size_t{gridDim.x} * blockDim.x)
        out[i] = wki_clamped(job, in[i]);
}

wk_status wki_cuda_clamp(wk_context *ctx, wki_frame *frame, wki_layout *)
{
    const wki_cuda_device *gpu = wki_cuda_of(ctx);
    cudaError_t error = launch_kernel(gpu, clamp, striding_grid(gpu, frame->count, 256),
                                      *static_cast<const wki_clamp_job *>(frame->job),
                                      static_cast<const float *>(frame->data[0]),
                                      static_cast<float *>(frame->data[1]), frame->count);
    return wki_cuda_check(ctx, error, "clamping an array");
}
