#define TABLE wki_flow_kernels_f64
typedef double real;
typedef double stored;

#include "flow/cuda/launch.cuh"
