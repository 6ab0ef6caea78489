/* Lesson 3: adding vectors, with managed and with explicit memory. The kernel is the easy part.
 * Nearly all the time goes into moving the data.
 *
 *     nvcc -arch=native 3_vector_add.cu -lwarpkit
 *
 * In warpkit: src/primitives/cuda/elementwise.cu loads 16 bytes a thread, and
 * src/backends/cuda/transfer.c copies through pinned buffers on several threads. */
#include "lesson.h"

const int COUNT = 1 << 23;
const int THREADS = 256;
const size_t BYTES = COUNT * sizeof(float);

/* Neighbouring threads touch neighbouring items, so a warp's 32 loads are served together. */
__global__ void add(const float *x, const float *y, float *z, unsigned count)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        z[i] = x[i] + y[i];
}

static void fill(float *x, float *y, float *z)
{
    for (int i = 0; i < COUNT; i++) {
        x[i] = static_cast<float>(i % 1000);
        y[i] = 2 * x[i];
        z[i] = -1;
    }
}

static bool is_sum(const float *z)
{
    for (int i = 0; i < COUNT; i++)
        if (z[i] != static_cast<float>(3 * (i % 1000)))
            return false;
    return true;
}

static void with_managed_memory()
{
    float *x = nullptr;
    CHECK(cudaMallocManaged(&x, 3 * BYTES));
    float *y = x + COUNT;
    float *z = y + COUNT;
    volatile float seen = 0;
    double ms = median_ms(
        [&] { fill(x, y, z); },
        [&] {
            add<<<COUNT / THREADS, THREADS>>>(x, y, z, COUNT); /* pages move as they are missed */
            CHECK(cudaDeviceSynchronize());
            for (int i = 0; i < COUNT; i += 1024) /* and move back as the host reads them */
                seen = seen + z[i];
        });
    report("managed memory, from host to host", ms, is_sum(z));
    CHECK(cudaFree(x));
}

static void with_explicit_copies()
{
    std::vector<float> x(COUNT), y(COUNT), z(COUNT);
    auto refill = [&] { fill(x.data(), y.data(), z.data()); };
    float *d_x = nullptr;
    CHECK(cudaMalloc(&d_x, 3 * BYTES));
    float *d_y = d_x + COUNT;
    float *d_z = d_y + COUNT;
    double ms = median_ms(refill, [&] {
        CHECK(cudaMemcpy(d_x, x.data(), BYTES, cudaMemcpyHostToDevice));
        CHECK(cudaMemcpy(d_y, y.data(), BYTES, cudaMemcpyHostToDevice));
        add<<<COUNT / THREADS, THREADS>>>(d_x, d_y, d_z, COUNT);
        CHECK(cudaMemcpy(z.data(), d_z, BYTES, cudaMemcpyDeviceToHost));
    });
    report("explicit copies, from host to host", ms, is_sum(z.data()));

    ms =
        median_ms(refill, [&] { CHECK(wk_add(gpu, WK_F32, x.data(), y.data(), z.data(), COUNT)); });
    report("warpkit, from host to host", ms, is_sum(z.data()));

    auto clear = [&] { CHECK(cudaMemset(d_z, 0, BYTES)); };
    ms = median_ms(clear, [&] { add<<<COUNT / THREADS, THREADS>>>(d_x, d_y, d_z, COUNT); });
    report("the kernel alone", ms, is_sum(download(d_z, COUNT).data()));

    ms = median_ms(clear, [&] { CHECK(wk_add(gpu, WK_F32, d_x, d_y, d_z, COUNT)); });
    report("warpkit, with the data on the GPU", ms, is_sum(download(d_z, COUNT).data()));
    CHECK(cudaFree(d_x));
}

int main()
{
    open_gpu();
    with_managed_memory();
    with_explicit_copies();
    wk_close(gpu);
}
