#define TABLE wki_flow_opencl_32
typedef float real;
#include "flow/opencl/kernels.h"
