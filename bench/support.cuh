/* What the GPU benchmarks share: error checks, and timing by events. */
#ifndef BENCH_SUPPORT_CUH
#define BENCH_SUPPORT_CUH

#include "support.h"

#include <algorithm>
#include <vector>

static inline void must(cudaError_t error)
{
    if (error != cudaSuccess) {
        fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(error));
        exit(EXIT_FAILURE);
    }
}

/* Times work on the default stream, from an idle GPU to the end of all that it queued, so the
 * host's time counts too. prepare runs before each repetition and is not timed. */
template <typename Prepare, typename Work>
static timing time_on_gpu(int repetitions, Prepare prepare, Work work)
{
    const int warm_ups = 2;
    cudaEvent_t start = nullptr;
    cudaEvent_t stop = nullptr;
    must(cudaEventCreate(&start));
    must(cudaEventCreate(&stop));
    std::vector<double> times;
    for (int i = -warm_ups; i < repetitions; i++) {
        prepare();
        must(cudaDeviceSynchronize());
        must(cudaEventRecord(start));
        work();
        must(cudaEventRecord(stop));
        must(cudaEventSynchronize(stop));
        float elapsed_ms = 0;
        must(cudaEventElapsedTime(&elapsed_ms, start, stop));
        if (i >= 0)
            times.push_back(elapsed_ms);
    }
    must(cudaEventDestroy(start));
    must(cudaEventDestroy(stop));
    return summarise(times.data(), times.size());
}

static inline void print_gpu_name()
{
    cudaDeviceProp properties = {};
    must(cudaGetDeviceProperties(&properties, 0));
    printf("%s, CUDA %d.%d\n", properties.name, CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
}

#endif
