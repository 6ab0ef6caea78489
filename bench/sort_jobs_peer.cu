/* The library has an older CUB in it, whose kernels must keep other names. */
#define CUB_WRAPPED_NAMESPACE peer
#include "sort_jobs_peer.h"

#include <cuda_bf16.h>

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_segmented_radix_sort.cuh>
#include <cub/device/device_segmented_sort.cuh>

#include <utility>

namespace cub = peer::cub;

template <typename Key, typename Value, bool ROWS_TOO = false>
static cudaError_t run_typed(peer_pairs &s, peer_method method)
{
    cub::DoubleBuffer<Key> keys(static_cast<Key *>(s.d_keys[0]), static_cast<Key *>(s.d_keys[1]));
    cub::DoubleBuffer<Value> values(static_cast<Value *>(s.d_values[0]),
                                    static_cast<Value *>(s.d_values[1]));
    cudaError_t error = cudaErrorNotSupported;
    if (method == WHOLE_RADIX)
        error = cub::DeviceRadixSort::SortPairs(s.d_temporary, s.temporary_bytes, keys, values,
                                                s.count, 0, (int)s.bits);
    if constexpr (ROWS_TOO) {
        if (method == SEGMENTED_RADIX)
            error = cub::DeviceSegmentedRadixSort::SortPairs(s.d_temporary, s.temporary_bytes, keys,
                                                             values, (int)s.count, s.segments,
                                                             s.d_offsets, s.d_offsets + 1);
        if (method == SEGMENTED_SORT)
            error = cub::DeviceSegmentedSort::StableSortPairs(s.d_temporary, s.temporary_bytes,
                                                              keys, values, s.count, s.segments,
                                                              s.d_offsets, s.d_offsets + 1);
    }
    if (keys.selector)
        std::swap(s.d_keys[0], s.d_keys[1]);
    if (values.selector)
        std::swap(s.d_values[0], s.d_values[1]);
    return error;
}

cudaError_t run_peer(peer_pairs &sort, peer_method method)
{
    bool wide = sort.value_bytes == 8;
    switch (sort.type) {
    case WK_U32:
        return (wide ? run_typed<uint32_t, uint64_t> : run_typed<uint32_t, uint32_t>)(sort, method);
    case WK_U64:
        return (wide ? run_typed<uint64_t, uint64_t> : run_typed<uint64_t, uint32_t>)(sort, method);
    case WK_F32:
        return (wide ? run_typed<float, uint64_t> : run_typed<float, uint32_t, true>)(sort, method);
    case WK_F64:
        return wide ? cudaErrorNotSupported : run_typed<double, uint32_t>(sort, method);
    case WK_BF16:
        return wide ? cudaErrorNotSupported
                    : run_typed<__nv_bfloat16, uint32_t, true>(sort, method);
    default:
        return cudaErrorNotSupported;
    }
}

int peer_version()
{
    return CUB_VERSION;
}
