/* Keys of one or two bytes: count each radix key, then write the keys out from the counts. That
 * reads and writes the array once, needs no spare copy, and works at any length. */
#include "backends/cuda/launch.cuh"
#include "sort/cuda/methods.h"
#include "sort/cuda/packed_array.cuh"
#include "sort/cuda/radix_keys.cuh"

using total = unsigned long long;

constexpr int COUNT_THREADS = 1024;
constexpr int FILL_THREADS = 256;
template <typename Key> constexpr uint32_t KEY_VALUES = 1U << 8 * sizeof(Key);

/* Where the counters of all radix keys do not fit in shared memory, blocks take a slice of them
 * each. */
template <typename Key>
__global__ void __launch_bounds__(COUNT_THREADS)
    count_keys(packed_array<Key> array, wki_order order, uint32_t slice_values, total *totals)
{
    uint32_t *counters = &launch_shared<uint32_t>();
    uint32_t slices = KEY_VALUES<Key> / slice_values;
    uint32_t first_key = blockIdx.x % slices * slice_values;
    for (uint32_t i = threadIdx.x; i < slice_values; i += COUNT_THREADS)
        counters[i] = 0;
    __syncthreads();
    await_earlier_work();
    auto count = [&](Key key) {
        uint32_t counter =
            (order.infinity ? encode(order, key) : (Key)(key ^ order.flip)) - first_key;
        if (counter < slice_values)
            atomicAdd(&counters[counter], 1U);
    };
    array.for_each((size_t)(blockIdx.x / slices) * COUNT_THREADS + threadIdx.x,
                   (size_t)(gridDim.x / slices) * COUNT_THREADS, count);
    __syncthreads();
    for (uint32_t i = threadIdx.x; i < slice_values; i += COUNT_THREADS)
        if (counters[i])
            atomicAdd(&totals[first_key + i], (total)counters[i]);
}

/* A block for each 256 radix keys; it sums those before it for itself, which is cheaper than
 * waiting. */
static __global__ void __launch_bounds__(FILL_THREADS) find_ends(const total *totals, total *ends)
{
    __shared__ total of_warps[2][FILL_THREADS / WARP_LANES];
    await_earlier_work();
    uint32_t radix_key = blockIdx.x * FILL_THREADS + threadIdx.x;
    total earlier = 0;
#pragma unroll 16
    for (uint32_t i = threadIdx.x; i < radix_key; i += FILL_THREADS)
        earlier += totals[i];
    earlier = warp_inclusive_sum(earlier);
    total end = warp_inclusive_sum(totals[radix_key]);
    if (lane_index() == WARP_LANES - 1) {
        of_warps[0][warp_index()] = earlier;
        of_warps[1][warp_index()] = end;
    }
    __syncthreads();
    for (int warp = 0; warp < FILL_THREADS / WARP_LANES; warp++)
        end += of_warps[0][warp] + (warp < warp_index() ? of_warps[1][warp] : 0);
    ends[radix_key] = end;
}

/* The radix key at a place: the first whose end lies beyond it. */
template <typename Key> WKI_DEVICE uint32_t radix_key_at(const total *ends, size_t place)
{
    uint32_t radix_key = 0;
    for (uint32_t step = KEY_VALUES<Key> / 2; step; step /= 2)
        radix_key += ends[radix_key + step - 1] <= place ? step : 0;
    return radix_key;
}

template <typename Key>
__global__ void __launch_bounds__(FILL_THREADS)
    fill_keys(packed_array<Key> array, wki_order order, const total *ends, bool sparse)
{
    await_earlier_work();
    size_t first_thread = (size_t)blockIdx.x * FILL_THREADS + threadIdx.x;
    size_t threads = (size_t)gridDim.x * FILL_THREADS;
    auto key_at = [&](size_t place) { return decode(order, (Key)radix_key_at<Key>(ends, place)); };
    if (sparse) {
        for (size_t place = first_thread; place < array.count; place += threads)
            array.keys[place] = key_at(place);
        return;
    }
    for (size_t i = first_thread; i < array.packs(); i += threads) {
        size_t first = array.first_of(i);
        uint32_t radix_key = radix_key_at<Key>(ends, first);
        if (array.is_whole(i) && first + pack<Key>::LENGTH <= ends[radix_key]) {
            pack<Key> same;
            WKI_UNROLL
            for (Key &key : same.keys)
                key = decode(order, (Key)radix_key);
            *reinterpret_cast<pack<Key> *>(array.keys + first) = same;
            continue;
        }
        for (size_t j = 0; j < pack<Key>::LENGTH; j++)
            if (first + j < array.count)
                array.keys[first + j] = key_at(first + j);
    }
}

size_t wki_counting_scratch_bytes(const wki_sort_shape *shape)
{
    return 2 * sizeof(total) << 8 * wki_type_bytes(shape->type);
}

template <typename Key> static cudaError_t count_and_fill(const wki_sort_run *run)
{
    auto *d_totals = static_cast<total *>(run->d_scratch);
    total *d_ends = d_totals + KEY_VALUES<Key>;
    const wki_cuda_device *gpu = run->gpu;
    const wki_sort_shape *job = run->shape;
    wki_order order = wki_order_for(job->type, job->descending);
    packed_array<Key> array = pack_array<Key>(run->arrays->keys, job->count);
    packed_array<Key> sorted = pack_array<Key>(run->arrays->sorted_keys, job->count);
    uint32_t slice_values = KEY_VALUES<Key>;
    while (slice_values * sizeof(uint32_t) > gpu->block_shared_bytes)
        slice_values /= 2;
    size_t slices = KEY_VALUES<Key> / slice_values;
    /* A block's counters are 32 bits wide. */
    size_t blocks = wki_max(striding_grid(gpu, array.packs() / 4, COUNT_THREADS).blocks / slices,
                            (job->count >> 31) + 1);
    /* Where most packs would hold several radix keys, a thread takes a key in place of a pack. */
    bool sparse = job->count / KEY_VALUES<Key> < 256;

    cudaError_t error = cudaMemsetAsync(d_totals, 0, KEY_VALUES<Key> * sizeof(total), gpu->stream);
    if (error == cudaSuccess)
        error = launch_chained(gpu, count_keys<Key>,
                               {blocks * slices, COUNT_THREADS, slice_values * sizeof(uint32_t)},
                               array, order, slice_values, d_totals);
    if (error == cudaSuccess)
        error = launch_chained(gpu, find_ends, {KEY_VALUES<Key> / FILL_THREADS, FILL_THREADS, 0},
                               d_totals, d_ends);
    if (error == cudaSuccess)
        error =
            launch_chained(gpu, fill_keys<Key>,
                           striding_grid(gpu, sparse ? job->count : sorted.packs(), FILL_THREADS),
                           sorted, order, d_ends, sparse);
    return error;
}

cudaError_t wki_counting_sort(const wki_sort_run *run)
{
    return wki_type_bytes(run->shape->type) == 1 ? count_and_fill<uint8_t>(run)
                                                 : count_and_fill<uint16_t>(run);
}
