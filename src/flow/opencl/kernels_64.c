#define TABLE wki_flow_opencl_64
typedef double real;
#include "flow/opencl/kernels.h"
