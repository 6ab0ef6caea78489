/* What the two counting sorts share. */
#ifndef WKI_SORT_BINS_CUH
#define WKI_SORT_BINS_CUH

#include "primitives/scan.h"
#include "sort/classic/algorithms.h"
#include "sort/classic/cuda/packed_keys.cuh"
#include "sort/cuda/pass.cuh"

/* The bin of a packed key. */
template <typename Radix>
WKI_DEVICE uint32_t bin_of(const wki_key_bins &bins, int position_bits, Radix radix_key)
{
    if constexpr (sizeof(Radix) == 4)
        return (radix_key - (uint32_t)bins.least) >> bins.shift;
    else
        return (uint32_t)(((uint64_t)(radix_key >> position_bits) - bins.least) >> bins.shift);
}

/* The plain histogram: one global atomic for each key. */
template <typename Radix>
static __global__ void __launch_bounds__(PASS_THREADS)
    count_by_atomics(wki_packed_keys packed, wki_key_bins bins, total *counts)
{
    each_item(
        packed.count, [&](size_t i) { return static_cast<const Radix *>(packed.data)[i]; },
        [&](size_t, Radix radix_key) {
            Radix one[] = {radix_key};
            encode_each(packed.order, one);
            atomicAdd(&counts[bin_of(bins, packed.position_bits, one[0])], (total)1);
        });
}

/* Counters with the memory to scan them. */
struct counters {
    total *d_counts;
    size_t count;
    void *d_scan_scratch;

    counters(wki_layout *layout, size_t how_many)
        : d_counts(take<total>(layout, how_many)), count(how_many),
          d_scan_scratch(take<char>(
              layout, wki_cuda_scan_scratch_bytes(
                          nullptr, {WK_U64, how_many, nullptr, nullptr, nullptr, nullptr, 0})))
    {
    }

    cudaError_t clear(const wki_cuda_device *gpu) const
    {
        return cudaMemsetAsync(d_counts, 0, count * sizeof(total), gpu->stream);
    }

    wk_status scan(wk_context *ctx, bool exclusive) const
    {
        wki_scan_job job = {};
        job.count = count;
        job.exclusive = exclusive;
        return wki_cuda_scan(ctx, {WK_U64, count, d_counts, nullptr, d_counts, nullptr, 0}, 0,
                             d_scan_scratch, &job);
    }
};

#endif
