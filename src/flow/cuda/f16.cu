#include <cuda_fp16.h>

#define TABLE wki_flow_kernels_f16
typedef float real;
typedef __half stored;

static __device__ __forceinline__ __half truncate_to_half(float value, __half /*type*/)
{
    return __float2half_rz(value);
}

#include "flow/cuda/launch.cuh"
