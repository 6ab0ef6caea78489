/* Lesson 8: occupancy by experiment. A multiprocessor hides the wait for memory by switching among
 * its warps, and occupancy is the share of its room for warps that is used. Asking for shared
 * memory that the kernel never touches lowers it, and changes nothing else.
 *
 *     nvcc -arch=native 8_occupancy.cu -lwarpkit
 *
 * In warpkit: src/occupancy/model.c predicts the blocks, and src/primitives/cuda/elementwise.cu
 * loads 16 bytes a thread. */
#include "lesson.h"

const int COUNT = 1 << 24;
const int THREADS = 128;

/* All of a thread's loads are under way before it waits for the first. */
template <int ITEMS> __global__ void twice(const float *x, float *y)
{
    unsigned first = blockIdx.x * THREADS * ITEMS + threadIdx.x;
    float items[ITEMS];
    for (int k = 0; k < ITEMS; k++)
        items[k] = x[first + k * THREADS];
    for (int k = 0; k < ITEMS; k++)
        y[first + k * THREADS] = 2 * items[k];
}

static float *d_x, *d_y;
static std::vector<float> want(COUNT);

static void clear()
{
    CHECK(cudaMemset(d_y, 0, COUNT * sizeof(float)));
}

template <int ITEMS> void experiment(wk_occupancy *model, int shared_bytes)
{
    cudaFuncAttributes kernel;
    CHECK(cudaFuncGetAttributes(&kernel, twice<ITEMS>));
    const wk_occupancy_result *predicted = nullptr;
    CHECK(wk_occupancy_set(model, WK_OCCUPANCY_REGISTERS, kernel.numRegs));
    CHECK(wk_occupancy_set(model, WK_OCCUPANCY_DYNAMIC_SHARED, shared_bytes));
    CHECK(wk_occupancy_compute(model, &predicted));

    /* More than 48 KiB must be asked for beforehand. */
    int blocks = 0;
    CHECK(cudaFuncSetAttribute(twice<ITEMS>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               shared_bytes));
    CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, twice<ITEMS>, THREADS,
                                                        shared_bytes));
    double ms = median_ms(
        clear, [&] { twice<ITEMS><<<COUNT / THREADS / ITEMS, THREADS, shared_bytes>>>(d_x, d_y); });

    char row[64];
    snprintf(row, sizeof row, "%2d a thread, %2d blocks an SM, %3.0f%% occupancy", ITEMS, blocks,
             100 * predicted->occupancy);
    report(row, ms, blocks == predicted->blocks_per_sm && download(d_y, COUNT) == want);
}

int main()
{
    open_gpu();
    std::vector<float> x(COUNT);
    for (int i = 0; i < COUNT; i++) {
        x[i] = static_cast<float>(i % 1000 + 1);
        want[i] = 2 * x[i];
    }
    d_x = device_array<float>(COUNT);
    d_y = device_array<float>(COUNT);
    upload(d_x, x);

    wk_occupancy_gpus *gpus = nullptr;
    wk_occupancy *model = nullptr;
    CHECK(wk_occupancy_gpus_open(gpu, &gpus));
    CHECK(wk_occupancy_open(gpu, &model));
    CHECK(wk_occupancy_set_gpu(model, wk_occupancy_gpus_at(gpus, 0)));
    CHECK(wk_occupancy_set(model, WK_OCCUPANCY_THREADS, THREADS));
    const wk_capability *limits = wk_occupancy_gpus_at(gpus, 0)->capability;

    /* The most that leaves room for so many blocks. The system takes a little of each block's. */
    auto share = [&](int blocks) { return (limits->shared_per_sm / blocks / 1024 - 1) * 1024; };
    for (int blocks = 1; blocks <= 16; blocks *= 2)
        experiment<1>(model, share(blocks));
    for (int blocks = 1; blocks <= 16; blocks *= 2)
        experiment<16>(model, share(blocks));

    double ms = median_ms(clear, [] { CHECK(wk_add(gpu, WK_F32, d_x, d_x, d_y, COUNT)); });
    report("warpkit: x + x", ms, download(d_y, COUNT) == want);
    wk_occupancy_close(model);
    wk_occupancy_gpus_close(gpus);
    CHECK(cudaFree(d_x));
    CHECK(cudaFree(d_y));
    wk_close(gpu);
}
