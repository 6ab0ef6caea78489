/* Lesson 6: odd-even transposition sort, and merging by rank. Threads can wait for one another only
 * within a block. Across blocks, the way to wait is to end the kernel and launch the next.
 *
 *     nvcc -arch=native 6_odd_even_merge.cu -lwarpkit
 *
 * In warpkit: src/sort/classic/cuda/odd_even.cu runs many phases in registers for each launch, and
 * src/sort/merge/cuda/ shares out a merge with one search for each thread, not for each key. */
#include "lesson.h"

const int COUNT = 1 << 12;
const int TILE = 256; /* keys that one block sorts */

/* Even phases order the pairs (0, 1), (2, 3)..., and odd ones (1, 2), (3, 4)... No two pairs of a
 * phase share a key, and n phases sort n keys. */
__device__ void order_pair(unsigned *keys, unsigned count, unsigned pair, unsigned phase)
{
    unsigned i = 2 * pair + phase % 2;
    if (i + 1 < count && keys[i] > keys[i + 1]) {
        unsigned greater = keys[i];
        keys[i] = keys[i + 1];
        keys[i + 1] = greater;
    }
}

__global__ void one_phase(unsigned *keys, unsigned phase)
{
    order_pair(keys, COUNT, blockIdx.x * blockDim.x + threadIdx.x, phase);
}

__global__ void sort_tiles(unsigned *keys)
{
    __shared__ unsigned tile[TILE];
    tile[threadIdx.x] = keys[blockIdx.x * TILE + threadIdx.x];
    __syncthreads();
    for (unsigned phase = 0; phase < TILE; phase++) {
        order_pair(tile, TILE, threadIdx.x, phase);
        __syncthreads();
    }
    keys[blockIdx.x * TILE + threadIdx.x] = tile[threadIdx.x];
}

/* Merges each two sorted runs. A key's place is its index in its own run plus its rank in the
 * other: the number of keys there that go before it. Of equal keys, those of the left run go first.
 */
__global__ void merge_runs(const unsigned *from, unsigned *to, unsigned run)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned start = i - i % (2 * run);
    bool is_right = i - start >= run;
    const unsigned *other = from + start + (is_right ? 0 : run);
    unsigned rank = 0;
    for (unsigned end = run; rank < end;) {
        unsigned middle = (rank + end) / 2;
        if (other[middle] < from[i] || (is_right && other[middle] == from[i]))
            rank = middle + 1;
        else
            end = middle;
    }
    to[start + i % run + rank] = from[i];
}

int main()
{
    open_gpu();
    std::vector<unsigned> keys(COUNT);
    for (unsigned &key : keys)
        key = rand() % COUNT;
    std::vector<unsigned> want = keys;
    std::sort(want.begin(), want.end());
    unsigned *d_keys = device_array<unsigned>(COUNT);
    unsigned *d_spare = device_array<unsigned>(COUNT);
    auto run = [&](const char *what, auto sort) {
        double ms = median_ms([&] { upload(d_keys, keys); }, sort);
        report(what, ms, download(d_keys, COUNT) == want);
    };

    run("odd-even, a launch for each phase", [&] {
        for (int phase = 0; phase < COUNT; phase++)
            one_phase<<<COUNT / 2 / TILE, TILE>>>(d_keys, phase);
    });
    run("odd-even in tiles, then merges by rank", [&] {
        sort_tiles<<<COUNT / TILE, TILE>>>(d_keys);
        for (int length = TILE; length < COUNT; length *= 2) {
            merge_runs<<<COUNT / TILE, TILE>>>(d_keys, d_spare, length);
            std::swap(d_keys, d_spare);
        }
    });
    run("warpkit's odd-even",
        [&] { CHECK(wk_sort_with_algorithm(gpu, "odd-even", WK_U32, d_keys, COUNT, 0)); });
    run("warpkit's default sort", [&] { CHECK(wk_sort(gpu, WK_U32, d_keys, COUNT, 0)); });
    CHECK(cudaFree(d_keys));
    CHECK(cudaFree(d_spare));
    wk_close(gpu);
}
