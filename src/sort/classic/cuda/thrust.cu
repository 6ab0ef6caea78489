/* thrust::sort, with its temporary memory from the context's scratch. It is a radix sort for keys
 * of up to 64 bits, and a merge sort for wider ones. */
#include "sort/classic/algorithms.h"
#include "sort/classic/cuda/packed_keys.cuh"

#include <thrust/execution_policy.h>
#include <thrust/sort.h>
#include <thrust/system_error.h>

namespace
{

struct scratch_allocator {
    using value_type = char;
    char *next;
    size_t left;

    char *allocate(size_t bytes)
    {
        bytes = wki_round_up(bytes, WKI_SCRATCH_ALIGNMENT);
        if (bytes > left)
            throw std::bad_alloc();
        left -= bytes;
        next += bytes;
        return next - bytes;
    }

    void deallocate(char *, size_t) {}
};

/* With a comparison of its own, Thrust does not build a radix sort of sixteen passes. */
struct wide_less {
    __device__ bool operator()(uint128 a, uint128 b) const
    {
        return a < b;
    }
};

} // namespace

wk_status wki_cuda_thrust(wk_context *ctx, const wki_packed_keys *packed, wki_layout *layout)
{
    /* Thrust cannot be asked: it takes a copy of the keys, and well under a byte more for each. */
    size_t bytes = packed->count * (packed->bytes + 1) + WKI_MIB;
    scratch_allocator allocator = {take<char>(layout, bytes), bytes};
    if (wki_planning(layout))
        return WK_OK;
    auto policy = thrust::cuda::par_nosync(allocator).on(wki_cuda_of(ctx)->stream);
    cudaGetLastError(); /* Thrust would report a stale error of the caller's as its own */
    try {
        return with_radix_type(packed, [&](auto radix_key) {
            auto *first = static_cast<decltype(radix_key) *>(packed->data);
            if constexpr (sizeof radix_key > 8)
                thrust::sort(policy, first, first + packed->count, wide_less());
            else
                thrust::sort(policy, first, first + packed->count);
            return WK_OK;
        });
    } catch (const std::exception &failure) {
        return wki_fail(ctx, WK_DEVICE_ERROR, "Thrust failed while sorting: %s", failure.what());
    }
}
