/* An empty kernel, built like every other: if the driver can load it, it can load them all. */
#include "core/gpu_state.h"

static __global__ void probe() {}

cudaError_t wki_gpu_probe_code(void)
{
    cudaFuncAttributes attributes;
    return cudaFuncGetAttributes(&attributes, reinterpret_cast<const void *>(probe));
}
