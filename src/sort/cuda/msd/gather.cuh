/* Reading a bucket from its runs, one in each tile of the segment.
 *
 * The runs are laid end to end, and a bit marks the place at which each begins. A count of the bits
 * up to a place then names its run, so every lane loads a key however long the runs are. */
#ifndef WKI_MSD_GATHER_CUH
#define WKI_MSD_GATHER_CUH

#include "sort/cuda/msd/block_sort.cuh"

/* Where a bucket's runs start and end within their tiles. */
struct run_columns {
    const uint16_t *starts, *ends;
    uint32_t tiles;
};

struct alignas(8) run_mark {
    uint32_t heads;       /* a bit for each of 32 places; clear between gathers */
    uint32_t earlier_run; /* the run that holds the place before them */
};

template <typename G> struct gather_space {
    run_mark marks[G::CAPACITY / WARP_LANES];
    uint32_t run_before_warp[WARP_LANES];

    /* Every thread must call this before the first gather. */
    __device__ void prepare()
    {
        for (uint32_t i = threadIdx.x; i < G::CAPACITY / WARP_LANES; i += G::THREADS)
            marks[i].heads = 0;
    }
};

/* Numbers the runs that are not empty, marks their heads, and stores for each how far its keys lie
 * from their places. Every thread must call this, and it ends with a barrier. */
template <typename G>
WKI_DEVICE void mark_runs(gather_space<G> &space, run_columns columns, uint32_t *distances,
                          uint32_t (&warp_totals)[WARP_LANES])
{
    constexpr uint32_t ONE_RUN = 0x10000; /* a sum holds runs above keys */
    uint32_t earlier = 0;
    for (uint32_t batch = 0; batch < columns.tiles; batch += 4 * G::THREADS) {
        uint32_t tile = batch + 4 * threadIdx.x;
        uint2 starts = {0, 0};
        uint2 ends = {0, 0};
        if (tile < columns.tiles) {
            starts = *reinterpret_cast<const uint2 *>(columns.starts + tile);
            ends = *reinterpret_cast<const uint2 *>(columns.ends + tile);
        }
        uint2 packed = {ends.x - starts.x, ends.y - starts.y};
        uint32_t offsets[] = {starts.x & 0xFFFF, starts.x >> 16, starts.y & 0xFFFF, starts.y >> 16};
        uint32_t lengths[] = {packed.x & 0xFFFF, packed.x >> 16, packed.y & 0xFFFF, packed.y >> 16};
        uint32_t sum = 0;
        for (uint32_t length : lengths)
            sum += length ? length + ONE_RUN : 0;
        block_sums sums = block_scan<G::THREADS>(sum, warp_totals);
        uint32_t run = (earlier + sums.before) / ONE_RUN;
        uint32_t place = (earlier + sums.before) % ONE_RUN;
        earlier += sums.total;
        WKI_UNROLL
        for (uint32_t j = 0; j < 4; j++) {
            if (lengths[j] == 0)
                continue;
            distances[run] = (tile + j) * G::CAPACITY + offsets[j] - place;
            atomicOr(&space.marks[place / WARP_LANES].heads, 1U << place % WARP_LANES);
            uint32_t warp = (place + G::WARP_KEYS - 1) / G::WARP_KEYS;
#pragma unroll 1
            for (; warp * G::WARP_KEYS < place + lengths[j]; warp++)
                space.run_before_warp[warp] = warp * G::WARP_KEYS == place ? run - 1 : run;
            place += lengths[j];
            run++;
        }
        __syncthreads();
    }
}

/* Every thread must call this. It takes the sort's stage as room. */
template <typename G>
WKI_DEVICE void gather_words(gather_space<G> &space, sort_space<G> &room,
                             const typename G::Radix *tiles, run_columns columns, int count,
                             held_keys<G> &radix_keys)
{
    auto *distances = reinterpret_cast<uint32_t *>(room.stage());
    mark_runs(space, columns, distances, room.warp_totals);
    if (warp_index() * G::WARP_KEYS >= count)
        return;

    int lane = lane_index();
    auto *marks = space.marks + warp_index() * G::ITEMS;
    uint32_t runs = lane < G::ITEMS ? count_bits(marks[lane].heads) : 0;
    uint32_t runs_before = warp_inclusive_sum(runs) - runs;
    if (lane < G::ITEMS)
        marks[lane].earlier_run = space.run_before_warp[warp_index()] + runs_before;
    __syncwarp();
    for_held_keys<G>(count, [&](auto held) {
        WKI_UNROLL
        for (int j = 0; j < G::ITEMS; j++) {
            auto mark = marks[j];
            uint32_t run = mark.earlier_run + count_bits(mark.heads & lanes_through_mine());
            uint32_t place = held(j) ? first_held_place<G>() + j * WARP_LANES : count - 1;
            radix_keys[j] = load_cached(tiles + (distances[run] + place));
        }
    });
    __syncwarp();
    if (lane < G::ITEMS)
        marks[lane].heads = 0;
}

#endif
