#include "sort/cuda/sample/kernels.cuh"

template cudaError_t launch_finish<uint64_t>(const wki_cuda_device *, const wki_sample_plan &,
                                             const sample_job &);
