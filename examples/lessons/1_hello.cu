/* Lesson 1: hello, and thread indices. A kernel is one function that many threads run. They come in
 * blocks, the blocks in a grid, and each thread tells from its indices which item is its own.
 *
 *     nvcc -arch=native 1_hello.cu -lwarpkit
 *
 * In warpkit: src/primitives/cuda/elementwise.cu finds its items in the same way. */
#include "lesson.h"

#include <numeric>

__global__ void hello()
{
    printf("Hello from thread %u of block %u\n", threadIdx.x, blockIdx.x);
}

__global__ void write_indices(int *out, unsigned count)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) /* the last block may have threads to spare */
        out[i] = static_cast<int>(i);
}

int main()
{
    open_gpu();
    hello<<<2, 3>>>(); /* 2 blocks of 3 threads; the blocks run in any order */
    CHECK(cudaDeviceSynchronize());

    const int count = 1000000;
    const int threads = 256;
    const int blocks = (count + threads - 1) / threads; /* rounded up */
    std::vector<int> want(count);
    std::iota(want.begin(), want.end(), 0);
    int *d_out = device_array<int>(count);
    auto fill_with_ones = [&] { upload(d_out, std::vector<int>(count, 1)); };

    double ms =
        median_ms(fill_with_ones, [&] { write_indices<<<blocks, threads>>>(d_out, count); });
    report("a thread for each index", ms, download(d_out, count) == want);

    /* The same numbers by harder work: each is the sum of the ones before it. */
    ms = median_ms(fill_with_ones,
                   [&] { CHECK(wk_scan(gpu, WK_I32, d_out, d_out, count, WK_EXCLUSIVE)); });
    report("warpkit: prefix sum of ones", ms, download(d_out, count) == want);
    CHECK(cudaFree(d_out));
    wk_close(gpu);
}
