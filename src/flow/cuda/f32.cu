#define TABLE wki_flow_kernels_f32
typedef float real;
typedef float stored;

#include "flow/cuda/launch.cuh"
