#include "sort/cuda/sample/kernels.cuh"

template cudaError_t launch_sample_sort<uint64_t, 512>(const wki_cuda_device *,
                                                       const wki_sample_plan &, const sample_job &);
