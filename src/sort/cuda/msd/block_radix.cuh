/* A radix sort in shared memory, for a block whose keys crowd its bins. Unlike the merge sort, it
 * shares few keys among all warps, which counts where no other block is at work. */
#ifndef WKI_MSD_BLOCK_RADIX_CUH
#define WKI_MSD_BLOCK_RADIX_CUH

#include "sort/cuda/msd/block_sort.cuh"
#include "sort/cuda/votes.cuh"

/* A warp's counters; one more than it needs, so that warps start in different banks. */
constexpr int DIGIT_PITCH = RADIX + 1;

/* Turns each warp's counts into its starts. Every thread must call this between barriers. */
template <typename G> WKI_DEVICE void scan_digits(sort_space<G> &space)
{
    constexpr int PARTS = G::THREADS / RADIX, PART_WARPS = RADIX / WARP_LANES;
    static_assert(PARTS > 0 && DIGIT_PITCH <= WARP_LANES * THREAD_COUNTERS);
    uint32_t *mine =
        space.counters + threadIdx.x % PARTS * PART_WARPS * DIGIT_PITCH + threadIdx.x / PARTS;
    uint32_t before[PART_WARPS], sum = 0;
    WKI_UNROLL
    for (int warp = 0; warp < PART_WARPS; warp++) {
        before[warp] = sum;
        sum += mine[warp * DIGIT_PITCH];
    }
    uint32_t start = block_scan<G::THREADS>(sum, space.warp_totals).before;
    WKI_UNROLL
    for (int warp = 0; warp < PART_WARPS; warp++)
        mine[warp * DIGIT_PITCH] = start + before[warp];
}

/* Orders the stage stably by one digit; each warp has so many rows of 32 keys. Every thread must
 * call this between barriers. It finds the counters at 0, and leaves them so. */
template <typename G, typename Digit>
WKI_DEVICE void order_by_digit(sort_space<G> &space, int rows, held_keys<G> &radix_keys,
                               Digit digit_of)
{
    const auto *mine = space.stage() + warp_index() * rows * WARP_LANES + lane_index();
    uint32_t *counters = space.counters + warp_index() * DIGIT_PITCH;
    WKI_UNROLL
    for (int j = 0; j < G::ITEMS; j++) {
        if (j == rows)
            break;
        radix_keys[j] = mine[j * WARP_LANES];
        atomicAdd(&counters[digit_of(radix_keys[j])], 1U);
    }
    __syncthreads();
    scan_digits(space);
    __syncthreads();
    WKI_UNROLL
    for (int j = 0; j < G::ITEMS; j++) {
        if (j == rows)
            break;
        space.stage()[count_by_votes(counters, digit_of(radix_keys[j]), ALL_LANES)] = radix_keys[j];
    }
    __syncwarp();
    for (int digit = lane_index(); digit < RADIX; digit += WARP_LANES)
        counters[digit] = 0;
}

/* For sort_in_block: puts the held keys on the stage, in the order of the Key at their top. Those
 * with equal keys stay in the order in which they are held. */
template <typename Key, typename G>
WKI_DEVICE void radix_sort_in_block(sort_space<G> &space, int count, held_keys<G> &radix_keys)
{
    using Radix = typename G::Radix;
    auto key_of = [](Radix radix_key) {
        return (Key)(radix_key >> (BITS_OF<Radix> - BITS_OF<Key>));
    };
    int rows = (count - 1) / G::THREADS + 1;
    Radix *stage = space.stage();
    for_held_keys<G>(count, [&](auto held) {
        WKI_UNROLL
        for (int j = 0; j < G::ITEMS; j++)
            if (held(j))
                stage[first_held_place<G>() + j * WARP_LANES] = radix_keys[j];
    });
    if (count + (int)threadIdx.x < rows * G::THREADS)
        stage[count + threadIdx.x] = LARGEST<Radix>;
    __syncthreads();

    Key first = key_of(stage[0]), differences = 0;
    for (int place = (int)threadIdx.x; place < count; place += G::THREADS)
        differences |= key_of(stage[place]) ^ first;
#pragma unroll 1
    for (int shift = 0; shift < BITS_OF<Key>; shift += 8)
        if (__syncthreads_or((uint8_t)(differences >> shift)))
            order_by_digit(space, rows, radix_keys,
                           [&](Radix radix_key) { return (uint8_t)(key_of(radix_key) >> shift); });
    __syncthreads();
}

#endif
