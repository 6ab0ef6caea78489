/* Finding a block's items among the runs of a bucket.
 *
 * The runs are laid end to end. Each marks the place at which it begins with a bit and a value, and
 * an item takes the value of the last mark before it. So every lane loads an item, however long or
 * short the runs are. */
#ifndef WKI_SAMPLE_GATHER_CUH
#define WKI_SAMPLE_GATHER_CUH

#include "sort/cuda/sample/job.cuh"

struct column_sums {
    uint32_t count; /* the bucket's items */
    uint32_t below; /* the segment's items in the buckets before it */
};

/* values is room for a word for each item, which is free again after the next barrier. */
template <typename G> struct mark_space {
    alignas(16) uint32_t marks[G::CAPACITY / WARP_LANES];
    uint32_t warp_totals[WARP_LANES];
    uint32_t below;

    /* Every thread must call this, and a barrier follow. */
    __device__ void clear()
    {
        if (threadIdx.x < G::CAPACITY / WARP_LANES)
            marks[threadIdx.x] = 0;
        if (threadIdx.x == 0)
            below = 0;
    }

    /* A stretch marks each warp's share that it reaches, so that no warp looks outside its own. */
    __device__ void mark(uint32_t *values, uint32_t begin, uint32_t end, uint32_t value)
    {
        for (uint32_t at = begin; at < end; at = (at / G::SHARE + 1) * G::SHARE) {
            values[at] = value;
            atomicOr(&marks[at / WARP_LANES], 1U << at % WARP_LANES);
        }
    }

    /* Every lane of a warp that holds items must call this, after a barrier. First a lane for each
     * row of 32 items repeats the last mark before it at its start. */
    __device__ void read(uint32_t *values, uint32_t (&found)[G::ITEMS])
    {
        uint32_t *own = marks + warp_index() * G::ITEMS;
        values += warp_index() * G::SHARE;
        int row = lane_index();
        uint32_t in_row = row < G::ITEMS ? own[row] : 1;
        uint32_t earlier =
            highest_bit((__ballot_sync(ALL_LANES, in_row != 0) & lanes_through_mine() >> 1) | 1);
        uint32_t last = highest_bit(__shfl_sync(ALL_LANES, in_row, (int)earlier));
        if (!(in_row & 1)) {
            values[row * WARP_LANES] = values[earlier * WARP_LANES + last];
            own[row] = in_row | 1;
        }
        __syncwarp();
        WKI_UNROLL
        for (int j = 0; j < G::ITEMS; j += 2) {
            uint2 two = reinterpret_cast<const uint2 *>(own)[j / 2];
            found[j] = (values + j * WARP_LANES)[highest_bit(two.x & lanes_through_mine())];
            found[j + 1] =
                (values + (j + 1) * WARP_LANES)[highest_bit(two.y & lanes_through_mine())];
        }
    }

    /* The same, but each item's value is left in its place in values. */
    __device__ void fill(uint32_t *values, holding<G> held)
    {
        uint32_t found[G::ITEMS];
        read(values, found);
        __syncwarp();
        EACH_ITEM(j)
        values[held.index(j)] = found[j];
    }

    /* Every thread must call this, and it ends with a barrier. It marks the bucket's items from
     * skipped on, up to wanted of them. Unless WHOLE, it stops there, and the sums are of no use.
     */
    template <bool WHOLE>
    __device__ column_sums mark_runs(uint32_t *values, const uint32_t *table, run_column runs,
                                     uint32_t skipped, uint32_t wanted)
    {
        clear();
        uint32_t count = 0, end = skipped + wanted;
        for (uint32_t batch = 0; batch < runs.tiles && (WHOLE || count < end);
             batch += G::THREADS) {
            uint32_t tile = batch + threadIdx.x;
            uint32_t run = tile < runs.tiles ? table[runs.entry + tile] : 0;
            block_sums sums = block_scan<G::THREADS>(run >> 16, warp_totals);
            uint32_t begin = count + sums.before;
            if (begin + (run >> 16) > skipped)
                mark(values, max(begin, skipped) - skipped, min(begin + (run >> 16), end) - skipped,
                     runs.first + tile * runs.tile_items + (run & 0xFFFF) - begin + skipped +
                         SOURCE_BIAS);
            uint32_t starts = WHOLE ? warp_sum(run & 0xFFFF) : 0;
            if (starts && lane_index() == 0)
                atomicAdd(&below, starts);
            count += sums.total;
            __syncthreads();
        }
        return {count, below};
    }

    /* The sources of the marked items. Padding repeats the warp's first item. */
    __device__ void locate(uint32_t *values, holding<G> held, uint32_t (&sources)[G::ITEMS])
    {
        read(values, sources);
        held.pad(sources, [&](int j) {
            return values[warp_index() * G::SHARE] - j * WARP_LANES - lane_index();
        });
    }
};

/* The same for consecutive items. */
template <typename G>
WKI_DEVICE void locate_range(uint32_t first, holding<G> held, uint32_t (&sources)[G::ITEMS])
{
    EACH_ITEM(j)
    sources[j] = first + SOURCE_BIAS;
    held.pad(sources, [&](int j) { return first + SOURCE_BIAS - j * WARP_LANES - lane_index(); });
}

#endif
