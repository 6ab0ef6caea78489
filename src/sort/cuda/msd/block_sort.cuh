/* Sorting one bucket in shared memory.
 *
 * A counting sort on about as many bins as there are keys, spread over the bucket's exact range,
 * leaves each key within a few places of its own. Each warp then sorts its share in registers,
 * together with a halo on both sides that covers any bin which straddles the border. If a bin is
 * larger than the halo and its keys differ, another sort takes over. */
#ifndef WKI_MSD_BLOCK_SORT_CUH
#define WKI_MSD_BLOCK_SORT_CUH

#include "backends/cuda/ptx.cuh"
#include "sort/cuda/msd/bin_map.cuh"
#include "sort/cuda/msd/block_merge.cuh"

/* With both halos a lane holds one more key. That length is odd, so lanes read different banks. */
constexpr int HALO = WARP_LANES / 2;
template <typename G> using held_keys = typename G::Radix[G::ITEMS + 1];

/* Bins are counted in 16 bits, two to a counter. More counters would spare rounds of transposition,
 * but take memory from the L1 cache, which the gather needs more (measured on an H200). */
constexpr int COUNTER_QUADS = 3;
constexpr int THREAD_COUNTERS = 4 * COUNTER_QUADS;

template <typename G> struct sort_space {
    using Radix = typename G::Radix;
    /* The last threads' counters, one a lane, take the keys that a partly full warp lacks. */
    static constexpr int COUNTING_THREADS = G::THREADS - (WARP_LANES - 1) / THREAD_COUNTERS - 1;
    static constexpr uint32_t BINS = 2 * COUNTING_THREADS * THREAD_COUNTERS;

    alignas(16) uint32_t counters[G::THREADS * THREAD_COUNTERS];
    alignas(16) Radix padded[HALO + G::CAPACITY + HALO];
    extent<Radix> of_warps[WARP_LANES];
    uint32_t warp_totals[WARP_LANES];

    __device__ Radix *stage()
    {
        return padded + HALO;
    }

    __device__ void clear_counters()
    {
        WKI_UNROLL
        for (int j = 0; j < COUNTER_QUADS; j++)
            reinterpret_cast<uint4 *>(counters)[j * G::THREADS + threadIdx.x] = {0, 0, 0, 0};
    }

    /* Every thread must call this before the first sort. */
    __device__ void prepare()
    {
        clear_counters();
        if (threadIdx.x < HALO)
            padded[threadIdx.x] = 0;
    }

    /* Adds one to the bin; the low half of the result is what it held. */
    __device__ uint32_t bump(uint32_t bin)
    {
        uint32_t held = atomicAdd(&counters[bin / 2], __funnelshift_l(0, 1, bin * 16));
        return __funnelshift_r(held, 0, bin * 16);
    }

    __device__ uint32_t counter(uint32_t bin) const
    {
        return counters[bin / 2] >> (bin % 2 * 16) & 0xFFFF;
    }
};

/* Turns counts into starts. Every thread must call this between barriers; true in a thread that
 * has a bin as large as the halo. */
template <typename G> WKI_DEVICE bool scan_bins(sort_space<G> &space)
{
    uint4 *mine = reinterpret_cast<uint4 *>(space.counters) + threadIdx.x * COUNTER_QUADS;
    uint32_t sums = 0;
    uint32_t bits = 0;
    WKI_UNROLL
    for (int j = 0; j < COUNTER_QUADS; j++) {
        uint4 c = mine[j];
        sums += c.x + c.y + c.z + c.w;
        bits |= c.x | c.y | c.z | c.w;
    }
    uint32_t start =
        block_scan<G::THREADS>((sums & 0xFFFF) + (sums >> 16), space.warp_totals).before;
    uint32_t twice = start * 0x10001;
    auto advance = [&twice](uint32_t counts) {
        uint32_t starts = twice + (counts << 16);
        twice = __byte_perm(starts + counts, 0, 0x3232);
        return starts;
    };
    WKI_UNROLL
    for (int j = 0; j < COUNTER_QUADS; j++) {
        uint4 c = mine[j];
        mine[j] = {advance(c.x), advance(c.y), advance(c.z), advance(c.w)};
    }
    return (bits & ~((HALO - 1) * 0x10001U)) != 0 && threadIdx.x < sort_space<G>::COUNTING_THREADS;
}

/* Puts the keys on the stage, bin by bin. Every thread must call this, and it ends with a barrier.
 * True if some bin is as large as the halo. */
template <typename G>
WKI_DEVICE bool group_by_bin(sort_space<G> &space, const held_keys<G> &radix_keys, int count,
                             linear_map<typename G::Radix> map)
{
    uint32_t spare_bin = sort_space<G>::BINS + 2 * lane_index();
    for_held_keys<G>(count, [&](auto held) {
        WKI_UNROLL
        for (int j = 0; j < G::ITEMS; j++)
            space.bump(held(j) ? map.inside(radix_keys[j]) : spare_bin);
    });
    __syncthreads();
    bool crowded = __syncthreads_or(scan_bins(space)) != 0;
    map.least += opaque_zero();
    for_held_keys<G>(count + (int)opaque_zero(), [&](auto held) {
        constexpr int BATCH = G::ITEMS % 4 ? 2 : 4;
        WKI_UNROLL
        for (int j = 0; j < G::ITEMS; j += BATCH) {
            uint32_t places[BATCH];
            WKI_UNROLL
            for (int i = 0; i < BATCH; i++)
                places[i] = space.bump(held(j + i) ? map.inside(radix_keys[j + i]) : spare_bin);
            WKI_UNROLL
            for (int i = 0; i < BATCH; i++)
                space.stage()[places[i] & 0xFFFF] = radix_keys[j + i];
        }
    });
    __syncthreads();
    return crowded;
}

/* True if a bin as large as the halo holds different keys. Every thread must call this. */
template <typename G>
WKI_DEVICE bool crowd_is_mixed(sort_space<G> &space, int count, linear_map<typename G::Radix> map)
{
    const auto *stage = space.stage();
    bool mixed = false;
    for (int place = (int)threadIdx.x + 1; place < count && !mixed; place += G::THREADS) {
        if (stage[place] != stage[place - 1]) {
            uint32_t bin = map.inside(stage[place]);
            int start = bin ? (int)space.counter(bin - 1) : 0;
            mixed = start < place && (int)space.counter(bin) - start >= HALO;
        }
    }
    return __syncthreads_or(mixed) != 0;
}

/* Every thread must call this. Afterwards each warp sees its own share of the stage in order. */
template <typename G>
WKI_DEVICE void sort_windows(sort_space<G> &space, int count, held_keys<G> &radix_keys)
{
    using Radix = typename G::Radix;
    constexpr int LENGTH = G::ITEMS + 1;
    int lane = lane_index();
    int warp_start = warp_index() * G::WARP_KEYS;
    int mine = warp_start - HALO + lane * LENGTH;
    Radix *window = space.stage() + mine;
    if (warp_start >= count) {
        __syncthreads();
        return;
    }
    WKI_UNROLL
    for (int j = 0; j < LENGTH; j++)
        radix_keys[j] = window[j];
    if (warp_start + G::WARP_KEYS + HALO > count) {
        WKI_UNROLL
        for (int j = 0; j < LENGTH; j++)
            if (mine + j >= count)
                radix_keys[j] = LARGEST<Radix>;
    }
    __syncthreads();
    sort_across_warp(radix_keys);
    WKI_UNROLL
    for (int j = 0; j < LENGTH; j++) {
        int first_lane = (HALO - j + LENGTH - 1) / LENGTH;
        int end_lane = (HALO + G::WARP_KEYS - j + LENGTH - 1) / LENGTH;
        if (lane >= first_lane && lane < end_lane)
            window[j] = radix_keys[j];
    }
    __syncwarp();
}

/* Sorts the block's count keys; those that a partly full warp lacks must repeat some other. Every
 * thread must call this. A barrier must pass before the stage is written again.
 *
 * sort_crowded finds the keys both held and, by bin, on the stage. It must leave the stage in
 * order and end with a barrier. */
template <typename G, typename Sort>
WKI_DEVICE void sort_in_block(sort_space<G> &space, int count, held_keys<G> &radix_keys,
                              Sort sort_crowded)
{
    using Radix = typename G::Radix;
    bool holds_any = warp_index() * G::WARP_KEYS < count;
    auto range = extent<Radix>::empty();
    if (holds_any) {
        WKI_UNROLL
        for (int j = 0; j < G::ITEMS; j++)
            range.include(radix_keys[j]);
    }
    range = block_extent<G::THREADS>(range, space.of_warps);
    if (range.least == range.most)
        return;

    auto map = linear_map<Radix>::over(range.least, range.most, sort_space<G>::BINS);
    bool one_key_a_bin = range.most - range.least < sort_space<G>::BINS;
    bool crowded = group_by_bin(space, radix_keys, count, map);
    bool mixed = crowded && !one_key_a_bin && crowd_is_mixed(space, count, map);
    space.clear_counters();
    if (mixed)
        sort_crowded();
    else if (!one_key_a_bin)
        sort_windows(space, count, radix_keys);

    const Radix *sorted = space.stage() + first_held_place<G>();
    if (holds_any) {
        WKI_UNROLL
        for (int j = 0; j < G::ITEMS; j++)
            radix_keys[j] = sorted[j * WARP_LANES];
    }
}

template <typename G>
WKI_DEVICE void sort_in_block(sort_space<G> &space, int count, held_keys<G> &radix_keys)
{
    sort_in_block(space, count, radix_keys,
                  [&] { merge_sort_in_block(space.stage(), count, radix_keys); });
}

#endif
