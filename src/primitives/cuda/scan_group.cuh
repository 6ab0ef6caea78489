/* The warp layer of the scans, along the tree of scan.h: a warp takes a group and a thread a run.
 * The group waits in shared memory, which holds more than registers do. */
#ifndef WKI_PRIMITIVES_SCAN_GROUP_CUH
#define WKI_PRIMITIVES_SCAN_GROUP_CUH

#include "primitives/cuda/pack.cuh"
#include "primitives/scan.h"

#ifdef __CUDACC__
#include <cuda_pipeline_primitives.h>
#endif

constexpr int RUN_PACKS = WKI_RUN_BYTES / PACK_BYTES;
constexpr int GROUP_PACKS = WKI_GROUP_BYTES / PACK_BYTES;
static_assert(WKI_GROUP_RUNS == WARP_LANES, "a warp takes a group");

template <wk_type TYPE>
using sum_of = std::conditional_t<IS_FLOAT<TYPE>, double,
                                  std::conditional_t<TYPE == WK_U64, uint64_t, uint32_t>>;

/* Where a group's pack is kept. The twist spares bank conflicts both when lanes take neighbouring
 * packs and when each goes through its own run. */
WKI_DEVICE int place_of(int pack_index)
{
    return pack_index ^ (pack_index / RUN_PACKS % RUN_PACKS);
}

template <wk_type TYPE> struct group {
    static constexpr int PACK_COUNT = pack<TYPE>::COUNT;
    static constexpr int COUNT = GROUP_PACKS * PACK_COUNT;
    static constexpr int IN_FLIGHT = 16; /* loads of single elements */
    pack<TYPE> *held;
    size_t first;
    int lane;

    __device__ bool goes_in_packs(const wki_vectors &chunk) const
    {
        return first + COUNT <= chunk.count && packs_are_aligned(chunk);
    }

    __device__ element<TYPE> &item(int i) const
    {
        return held[place_of(i / PACK_COUNT)].item[i % PACK_COUNT];
    }

    __device__ pack<TYPE> *run_pack(int k) const
    {
        return &held[place_of(lane * RUN_PACKS + k)];
    }

    __device__ void load(const wki_vectors &chunk) const
    {
        const auto *in = static_cast<const element<TYPE> *>(chunk.x);
        if (goes_in_packs(chunk)) {
#pragma unroll
            for (int k = 0; k < RUN_PACKS; k++) {
                int i = k * WARP_LANES + lane;
                __pipeline_memcpy_async(&held[place_of(i)], in + first + i * PACK_COUNT,
                                        PACK_BYTES);
            }
            __pipeline_commit();
            __pipeline_wait_prior(0);
        } else {
            int present = first < chunk.count ? (int)wki_min(chunk.count - first, COUNT) : 0;
#pragma unroll
            for (int k = 0; k < RUN_PACKS; k++)
                store_pack(held, (k * WARP_LANES + lane) * PACK_COUNT, pack<TYPE>{});
            __syncwarp();
#pragma unroll 1
            for (int top = lane; top < present; top += IN_FLIGHT * WARP_LANES) {
                element<TYPE> loaded[IN_FLIGHT];
#pragma unroll
                for (int k = 0; k < IN_FLIGHT; k++)
                    if (top + k * WARP_LANES < present)
                        loaded[k] = in[first + top + k * WARP_LANES];
#pragma unroll
                for (int k = 0; k < IN_FLIGHT; k++)
                    if (top + k * WARP_LANES < present)
                        item(top + k * WARP_LANES) = loaded[k];
            }
        }
        __syncwarp();
    }

    __device__ void store(const wki_vectors &chunk) const
    {
        __syncwarp();
        if (goes_in_packs(chunk)) {
#pragma unroll
            for (int k = 0; k < RUN_PACKS; k++) {
                int i = k * WARP_LANES + lane;
                store_pack(chunk.out, first + i * PACK_COUNT,
                           load_pack<TYPE>(&held[place_of(i)], 0));
            }
        } else {
            for (int i = lane; i < COUNT && first + i < chunk.count; i += WARP_LANES)
                static_cast<element<TYPE> *>(chunk.out)[first + i] = item(i);
        }
    }
};

template <wk_type TYPE>
static __device__ sum_of<TYPE> term(const wki_scan_job &job, const pack<TYPE> &terms, int i)
{
    if constexpr (IS_FLOAT<TYPE>)
        return wki_scan_term(TYPE, job.skip_nan, terms.item, i);
    else
        return terms.item[i];
}

template <wk_type TYPE> static __device__ void put_sum(void *out, size_t i, sum_of<TYPE> sum)
{
    if constexpr (IS_FLOAT<TYPE>)
        wki_put_real(TYPE, out, i, sum);
    else
        wki_put_integer(TYPE, out, i, sum);
}

/* The sum over the lanes before this one. Every lane of the warp must call this. */
template <typename S> static __device__ S lanes_before(S own, int lane)
{
    if constexpr (std::is_floating_point_v<S>) {
        S sum = 0;
        for (int other = 0; other < WARP_LANES - 1; other++) {
            S theirs = __shfl_sync(ALL_LANES, own, other);
            sum += other < lane ? theirs : 0;
        }
        return sum;
    } else {
        return warp_inclusive_sum(own) - own;
    }
}

template <wk_type TYPE>
static __device__ sum_of<TYPE> total_of_run(const wki_scan_job &job, const group<TYPE> &own)
{
    sum_of<TYPE> total = 0;
#pragma unroll
    for (int k = 0; k < RUN_PACKS; k++) {
        pack<TYPE> terms = load_pack<TYPE>(own.run_pack(k), 0);
#pragma unroll
        for (int i = 0; i < pack<TYPE>::COUNT; i++)
            total += term(job, terms, i);
    }
    return total;
}

/* Replaces the thread's run by its outputs. */
template <wk_type TYPE, typename S>
static __device__ void scan_run(const wki_scan_job &job, const group<TYPE> &own, S tiles_before,
                                S groups_before, S runs_before)
{
    S in_run = 0;
    S previous = tiles_before + (groups_before + runs_before);
#pragma unroll 4
    for (int k = 0; k < RUN_PACKS; k++) {
        pack<TYPE> terms = load_pack<TYPE>(own.run_pack(k), 0);
#pragma unroll
        for (int i = 0; i < pack<TYPE>::COUNT; i++) {
            in_run += term(job, terms, i);
            S sum = tiles_before + (groups_before + (runs_before + in_run));
            put_sum<TYPE>(terms.item, i, job.exclusive ? previous : sum);
            previous = sum;
        }
        store_pack(own.run_pack(k), 0, terms);
    }
}

#endif
