/* Lesson 7: dynamic parallelism. A kernel can launch kernels, so quicksort can recurse on the GPU
 * without telling the host how large its parts came out. That needs relocatable device code:
 *
 *     nvcc -arch=native -rdc=true 7_dynamic_parallelism.cu -lwarpkit
 *
 * In warpkit: src/sort/classic/cuda/quick.cu launches a grid for each level of the recursion, not
 * for each part, and has many blocks share the partition of a large part. */
#include "lesson.h"

const int COUNT = 1 << 16;
const int THREADS = 512;

__device__ bool launch_failed;

/* With a thread for each key, a key's place is the number of keys that go before it. */
__device__ void sort_by_rank(unsigned *keys, unsigned count)
{
    unsigned me = threadIdx.x;
    unsigned key = me < count ? keys[me] : 0;
    unsigned rank = 0;
    for (unsigned i = 0; i < count; i++)
        rank += keys[i] < key || (keys[i] == key && i < me);
    __syncthreads(); /* all have read before any writes */
    if (me < count)
        keys[rank] = key;
}

/* One block partitions the keys about a pivot, and launches a block for each of the two parts. */
__global__ void quicksort(unsigned *keys, unsigned *spare, unsigned count)
{
    if (count <= THREADS) {
        sort_by_rank(keys, count);
        return;
    }
    __shared__ unsigned below, above;
    unsigned pivot = keys[count / 2];
    if (threadIdx.x == 0)
        below = above = 0;
    __syncthreads();
    for (unsigned i = threadIdx.x; i < count; i += THREADS) {
        if (keys[i] < pivot)
            spare[atomicAdd(&below, 1)] = keys[i];
        else if (keys[i] > pivot)
            spare[count - 1 - atomicAdd(&above, 1)] = keys[i];
    }
    __syncthreads();
    unsigned upper = count - above;
    for (unsigned i = threadIdx.x; i < count; i += THREADS)
        keys[i] = i < below || i >= upper ? spare[i] : pivot;
    __syncthreads(); /* a child sees what the block wrote before this */

    /* In this stream, children run side by side. The parent counts as finished once they are. */
    if (threadIdx.x == 0) {
        quicksort<<<1, THREADS, 0, cudaStreamFireAndForget>>>(keys, spare, below);
        quicksort<<<1, THREADS, 0, cudaStreamFireAndForget>>>(keys + upper, spare + upper, above);
        if (cudaGetLastError() != cudaSuccess) /* by default, 2048 launches may be pending */
            launch_failed = true;
    }
}

int main()
{
    open_gpu();
    std::vector<unsigned> keys(COUNT);
    std::generate(keys.begin(), keys.end(), rand);
    std::vector<unsigned> want = keys;
    std::sort(want.begin(), want.end());
    unsigned *d_keys = device_array<unsigned>(2 * COUNT);
    auto shuffle = [&] { upload(d_keys, keys); };

    double ms =
        median_ms(shuffle, [&] { quicksort<<<1, THREADS>>>(d_keys, d_keys + COUNT, COUNT); });
    bool failed = false;
    CHECK(cudaMemcpyFromSymbol(&failed, launch_failed, sizeof failed));
    report("quicksort, a launch for each part", ms, !failed && download(d_keys, COUNT) == want);

    ms = median_ms(shuffle,
                   [&] { CHECK(wk_sort_with_algorithm(gpu, "quick", WK_U32, d_keys, COUNT, 0)); });
    report("warpkit's quicksort", ms, download(d_keys, COUNT) == want);

    ms = median_ms(shuffle, [&] { CHECK(wk_sort(gpu, WK_U32, d_keys, COUNT, 0)); });
    report("warpkit's default sort", ms, download(d_keys, COUNT) == want);
    CHECK(cudaFree(d_keys));
    wk_close(gpu);
}
