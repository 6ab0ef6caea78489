#include "sort_gpu_peer.h"

#include <cub/device/device_radix_sort.cuh>

#include <utility>

template <typename Key, bool PAIRS_TOO> static cudaError_t run_typed(peer_sort &sort)
{
    cub::DoubleBuffer<Key> keys(static_cast<Key *>(sort.d_keys[0]),
                                static_cast<Key *>(sort.d_keys[1]));
    cub::DoubleBuffer<uint32_t> values(sort.d_values[0], sort.d_values[1]);
    cudaError_t error = cudaErrorNotSupported;
    if (!sort.d_values[0])
        error = cub::DeviceRadixSort::SortKeys(sort.d_temporary, sort.temporary_bytes, keys,
                                               sort.count);
    else if constexpr (PAIRS_TOO)
        error = cub::DeviceRadixSort::SortPairs(sort.d_temporary, sort.temporary_bytes, keys,
                                                values, sort.count);
    if (keys.selector)
        std::swap(sort.d_keys[0], sort.d_keys[1]);
    if (values.selector)
        std::swap(sort.d_values[0], sort.d_values[1]);
    return error;
}

cudaError_t run_peer(peer_sort &sort)
{
    switch (sort.type) {
    case WK_U8:
        return run_typed<uint8_t, false>(sort);
    case WK_U16:
        return run_typed<uint16_t, false>(sort);
    case WK_U32:
        return run_typed<uint32_t, true>(sort);
    case WK_U64:
        return run_typed<uint64_t, true>(sort);
    case WK_I64:
        return run_typed<int64_t, false>(sort);
    case WK_F32:
        return run_typed<float, true>(sort);
    case WK_F64:
        return run_typed<double, true>(sort);
    default:
        return cudaErrorNotSupported;
    }
}
