#include <cuda_fp16.h>

#define TABLE wki_flow_kernels_f16
typedef float real;
typedef __half stored;

#include "flow/cuda/launch.cuh"
