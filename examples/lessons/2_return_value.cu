/* Lesson 2: returning a value. A kernel returns void, and cannot write to the host's variables. So
 * it writes its result to memory that both can reach, and the host waits before it reads.
 *
 *     nvcc -arch=native 2_return_value.cu -lwarpkit
 *
 * In warpkit: src/primitives/cuda/reduce.cu writes its total straight to pinned host memory. */
#include "lesson.h"

__global__ void add(int x, int y, int *sum)
{
    *sum = x + y;
}

int main()
{
    open_gpu();
    int sum = 0;
    auto forget = [&] { sum = 0; };

    int *d_sum = nullptr;
    CHECK(cudaMalloc(&d_sum, sizeof(int)));
    double ms = median_ms(forget, [&] {
        add<<<1, 1>>>(2, 3, d_sum);
        /* The copy waits for the kernel. */
        CHECK(cudaMemcpy(&sum, d_sum, sizeof(int), cudaMemcpyDeviceToHost));
    });
    report("device memory, and a copy", ms, sum == 5);

    /* Managed memory moves, a page at a time, to whichever processor touches it. */
    int *managed = nullptr;
    CHECK(cudaMallocManaged(&managed, sizeof(int)));
    ms = median_ms(forget, [&] {
        add<<<1, 1>>>(2, 3, managed);
        CHECK(cudaDeviceSynchronize());
        sum = *managed;
    });
    report("managed memory", ms, sum == 5);

    /* Pinned memory stays on the host, and the GPU writes to it over the bus. */
    int *pinned = nullptr;
    CHECK(cudaMallocHost(&pinned, sizeof(int)));
    ms = median_ms(forget, [&] {
        add<<<1, 1>>>(2, 3, pinned);
        CHECK(cudaDeviceSynchronize());
        sum = *pinned;
    });
    report("pinned host memory", ms, sum == 5);

    int *d_terms = device_array<int>(2);
    upload(d_terms, {2, 3});
    wk_number total;
    ms = median_ms([&] { total.i64 = 0; },
                   [&] { CHECK(wk_sum(gpu, WK_I32, d_terms, 2, &total, 0)); });
    report("warpkit: sum of two numbers", ms, total.i64 == 5);

    CHECK(cudaFree(d_sum));
    CHECK(cudaFree(managed));
    CHECK(cudaFreeHost(pinned));
    CHECK(cudaFree(d_terms));
    wk_close(gpu);
}
