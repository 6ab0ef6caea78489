#include "sort/cuda/cub_sort.h"

#include <cub/device/device_radix_sort.cuh>

template <typename T> static cub::DoubleBuffer<T> double_buffer(void *const (&buffers)[2])
{
    return {static_cast<T *>(buffers[0]), static_cast<T *>(buffers[1])};
}

template <typename T> static void adopt(void *(&buffers)[2], cub::DoubleBuffer<T> sorted)
{
    buffers[0] = sorted.Current();
    buffers[1] = sorted.Alternate();
}

template <bool DESCENDING, typename... Arguments> static cudaError_t sort_pairs(Arguments &&...all)
{
    if constexpr (DESCENDING)
        return cub::DeviceRadixSort::SortPairsDescending(all...);
    else
        return cub::DeviceRadixSort::SortPairs(all...);
}

template <typename Radix, typename Value, typename Count, bool DESCENDING = false>
static cudaError_t run(const wki_cuda_device *gpu, wki_cub_sort *sort)
{
    auto radix_keys = double_buffer<Radix>(sort->d_keys);
    auto values = double_buffer<Value>(sort->d_values);
    if (sort->d_given_keys)
        return sort_pairs<DESCENDING>(
            sort->d_temporary, sort->temporary_bytes,
            static_cast<const Radix *>(sort->d_given_keys), radix_keys.Current(),
            static_cast<const Value *>(sort->d_given_values), values.Current(), (Count)sort->count,
            0, sort->key_bits, gpu->stream);
    cudaError_t error =
        sort_pairs<DESCENDING>(sort->d_temporary, sort->temporary_bytes, radix_keys, values,
                               (Count)sort->count, 0, sort->key_bits, gpu->stream);
    adopt(sort->d_keys, radix_keys);
    adopt(sort->d_values, values);
    return error;
}

/* 32-bit counts make CUB's pairs 14% faster (H200, 1e8 keys). */
template <typename Radix, typename Value>
static cudaError_t run(const wki_cuda_device *gpu, wki_cub_sort *sort)
{
    return sort->count <= UINT32_MAX ? run<Radix, Value, uint32_t>(gpu, sort)
                                     : run<Radix, Value, size_t>(gpu, sort);
}

template <typename Radix> static cudaError_t run(const wki_cuda_device *gpu, wki_cub_sort *sort)
{
    if (sort->value_bytes == 0)
        return run<Radix, cub::NullType, size_t>(gpu, sort);
    return sort->value_bytes == 8 ? run<Radix, uint64_t>(gpu, sort)
                                  : run<Radix, uint32_t>(gpu, sort);
}

template <typename Value>
static cudaError_t run_floats(const wki_cuda_device *gpu, wki_cub_sort *sort)
{
    return sort->descending ? run<float, Value, uint32_t, true>(gpu, sort)
                            : run<float, Value, uint32_t>(gpu, sort);
}

cudaError_t wki_cub_run(const wki_cuda_device *gpu, wki_cub_sort *sort)
{
    cudaGetLastError(); /* CUB would report a stale error of the caller's as its own */
    if (sort->are_floats)
        return sort->value_bytes == 8 ? run_floats<uint64_t>(gpu, sort)
                                      : run_floats<uint32_t>(gpu, sort);
    return sort->radix_bytes == 4 ? run<uint32_t>(gpu, sort) : run<uint64_t>(gpu, sort);
}
