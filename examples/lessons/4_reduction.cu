/* Lesson 4: a reduction, from atomics to shuffles. Millions of threads have one total to make, and
 * each step here lets fewer of them queue for it.
 *
 *     nvcc -arch=native 4_reduction.cu -lwarpkit
 *
 * In warpkit: src/primitives/cuda/reduce.cu has no atomics at all, so that its order of additions,
 * and with it the rounding, is the same in every run. */
#include "lesson.h"

const int COUNT = 1 << 24;
const int THREADS = 256;

/* A plain += would lose additions, since many threads would read the same old total. */
__global__ void by_atomics(const float *x, float *total)
{
    atomicAdd(total, x[blockIdx.x * THREADS + threadIdx.x]);
}

/* A block adds up its items as a tree in shared memory, with half as many threads at each level. */
__global__ void by_tree(const float *x, float *total)
{
    __shared__ float sums[THREADS];
    sums[threadIdx.x] = x[blockIdx.x * THREADS + threadIdx.x];
    for (int half = THREADS / 2; half > 0; half /= 2) {
        __syncthreads(); /* outside the if: every thread of the block must reach it */
        if (threadIdx.x < half)
            sums[threadIdx.x] += sums[threadIdx.x + half];
    }
    if (threadIdx.x == 0)
        atomicAdd(total, sums[0]);
}

/* The 32 threads of a warp can read one another's registers. The first gets the sum. */
__device__ float warp_sum(float value)
{
    for (int distance = 16; distance > 0; distance /= 2)
        value += __shfl_down_sync(0xFFFFFFFF, value, distance);
    return value;
}

/* Works with any grid: each thread first adds every item that is a whole grid further on. */
__global__ void by_shuffles(const float *x, float *total)
{
    __shared__ float warp_sums[THREADS / 32];
    float sum = 0;
    for (unsigned i = blockIdx.x * THREADS + threadIdx.x; i < COUNT; i += gridDim.x * THREADS)
        sum += x[i];
    sum = warp_sum(sum);
    if (threadIdx.x % 32 == 0)
        warp_sums[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x < 32)
        sum = warp_sum(threadIdx.x < THREADS / 32 ? warp_sums[threadIdx.x] : 0);
    if (threadIdx.x == 0)
        atomicAdd(total, sum);
}

int main()
{
    open_gpu();
    /* Zeros and ones: a float holds every sum of these exactly, in whatever order they come. */
    std::vector<float> x(COUNT);
    float want = 0;
    for (float &item : x) {
        item = rand() % 2 ? 1 : 0;
        want += item;
    }
    float *d_x = device_array<float>(COUNT);
    float *d_total = device_array<float>(1);
    upload(d_x, x);
    auto run = [&](const char *what, auto launch) {
        double ms = median_ms([&] { upload(d_total, {0}); }, launch);
        report(what, ms, download(d_total, 1)[0] == want);
    };
    run("an atomic for each item", [&] { by_atomics<<<COUNT / THREADS, THREADS>>>(d_x, d_total); });
    run("a tree in shared memory", [&] { by_tree<<<COUNT / THREADS, THREADS>>>(d_x, d_total); });
    run("shuffles", [&] { by_shuffles<<<COUNT / THREADS, THREADS>>>(d_x, d_total); });
    run("shuffles, and 64 items a thread",
        [&] { by_shuffles<<<COUNT / THREADS / 64, THREADS>>>(d_x, d_total); });

    wk_number total;
    double ms = median_ms([&] { total.f64 = 0; },
                          [&] { CHECK(wk_sum(gpu, WK_F32, d_x, COUNT, &total, 0)); });
    report("warpkit", ms, total.f64 == want);
    CHECK(cudaFree(d_x));
    CHECK(cudaFree(d_total));
    wk_close(gpu);
}
