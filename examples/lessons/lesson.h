/* What every lesson needs: checking calls, timing, and printing a result. docs/lessons.md is the
 * guide. */
#ifndef LESSON_H
#define LESSON_H

#include <warpkit.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

/* Every call of CUDA or warpkit gives a status, and the program ends if one is a failure. */
#define CHECK(call) check(call, __LINE__)

static wk_context *gpu; /* warpkit's handle, from open_gpu */

inline void check(cudaError_t status, int line)
{
    if (status != cudaSuccess) {
        fprintf(stderr, "line %d: %s\n", line, cudaGetErrorString(status));
        exit(1);
    }
}

inline void check(wk_status status, int line)
{
    if (status != WK_OK) {
        fprintf(stderr, "line %d: %s\n", line, wk_error(gpu));
        exit(1);
    }
}

inline void open_gpu()
{
    if (wk_open(&gpu, "gpu") != WK_OK) {
        fprintf(stderr, "%s\n", wk_error(gpu));
        exit(3);
    }
}

/* A launch returns at once, so the clock stops only when the GPU has finished. The first run also
 * loads the kernels, and is left out. prepare is not timed. */
template <typename Prepare, typename Work> double median_ms(Prepare prepare, Work work)
{
    std::vector<double> times;
    for (int run = 0; run < 8; run++) {
        prepare();
        CHECK(cudaDeviceSynchronize());
        auto began = std::chrono::steady_clock::now();
        work();
        CHECK(cudaGetLastError());      /* a launch that was refused */
        CHECK(cudaDeviceSynchronize()); /* a kernel that failed as it ran */
        std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - began;
        times.push_back(taken.count());
    }
    std::sort(times.begin() + 1, times.end());
    return times[4];
}

/* Prints a row, and ends the program if its answer was wrong. */
inline void report(const char *what, double ms, bool right)
{
    printf("%-44s %10.3f ms  %s\n", what, ms, right ? "right" : "WRONG");
    if (!right)
        exit(1);
}

/* For the later lessons: an array in the GPU's memory, and copies to and from it. */
template <typename T> T *device_array(size_t count)
{
    T *d_array = nullptr;
    CHECK(cudaMalloc(&d_array, count * sizeof(T)));
    return d_array;
}

template <typename T> void upload(T *d_to, const std::vector<T> &from)
{
    CHECK(cudaMemcpy(d_to, from.data(), from.size() * sizeof(T), cudaMemcpyHostToDevice));
}

template <typename T> std::vector<T> download(const T *d_from, size_t count)
{
    std::vector<T> to(count);
    CHECK(cudaMemcpy(to.data(), d_from, count * sizeof(T), cudaMemcpyDeviceToHost));
    return to;
}

#endif
