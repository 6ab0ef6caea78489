/* An empty kernel, built like every other: if the driver can load it, it can load them all. */
#include "backends/cuda/device.h"

static __global__ void probe() {}

cudaError_t wki_cuda_probe_code(int *capability)
{
    cudaFuncAttributes attributes = {};
    cudaError_t error = cudaFuncGetAttributes(&attributes, reinterpret_cast<const void *>(probe));
    *capability = attributes.ptxVersion;
    return error;
}
