/* Segments of up to 512 keys alone. A team has as few lanes as its segment needs, so a warp sorts
 * up to 32 segments at once. */
#ifndef WKI_SORT_SEGMENTS_TEAMS_CUH
#define WKI_SORT_SEGMENTS_TEAMS_CUH

#include "sort/cuda/network.cuh"

/* A stretch of at most 16384 keys that one team or block sorts. */
struct stretch {
    uint64_t bits;

    WKI_DEVICE stretch of(size_t first, size_t count, bool to_spare)
    {
        return {first << 16 | (uint64_t)to_spare << 15 | count};
    }

    __device__ size_t first() const
    {
        return bits >> 16;
    }

    __device__ int count() const
    {
        return (int)(bits & 0x7FFF);
    }

    __device__ bool to_spare() const
    {
        return bits & 0x8000;
    }
};

template <typename Radix, int LANES>
static __global__ void __launch_bounds__(SHORT_THREADS)
    sort_short(Radix *data, wki_order order, const stretch *list, size_t list_size)
{
    __shared__ Radix stages[SHORT_THREADS / WARP_LANES][WARP_KEYS + WARP_KEYS / 32];
    await_earlier_work();
    size_t team = ((size_t)blockIdx.x * SHORT_THREADS + threadIdx.x) / LANES;
    int lane = lane_index();
    int member = lane % LANES;
    stretch mine = team < list_size ? list[team] : stretch{0};
    Radix *home = data + mine.first() + member;
    int left = mine.count() - member;

    Radix radix_keys[LANE_KEYS];
    WKI_UNROLL
    for (int j = 0; j < LANE_KEYS; j++)
        radix_keys[j] = j * LANES < left ? home[j * LANES] : 0;
    encode_each(order, radix_keys);
    WKI_UNROLL
    for (int j = 0; j < LANE_KEYS; j++)
        radix_keys[j] = j * LANES < left ? radix_keys[j] : LARGEST<Radix>;
    sort_in_team(radix_keys, LANES);
    decode_each(order, radix_keys);

    /* Through shared memory, so that neighbouring lanes write neighbouring keys. */
    Radix *stage = stages[warp_index()];
    WKI_UNROLL
    for (int j = 0; j < LANE_KEYS; j++)
        stage[padded(lane * LANE_KEYS) + j] = radix_keys[j];
    __syncwarp();
    constexpr int WRITERS = LANES >= 2 ? WARP_LANES : 16;
    constexpr int TEAM_KEYS = LANES * LANE_KEYS;
    WKI_UNROLL
    for (int turn = 0; turn < WARP_KEYS; turn += TEAM_KEYS * WARP_LANES / WRITERS) {
        int team_first = turn + lane / WRITERS * TEAM_KEYS;
        stretch theirs = {__shfl_sync(ALL_LANES, mine.bits, team_first / LANE_KEYS)};
        WKI_UNROLL
        for (int row = 0; row < TEAM_KEYS; row += WRITERS)
            if (row + lane % WRITERS < theirs.count())
                data[theirs.first() + row + lane % WRITERS] =
                    stage[padded(team_first + row + lane % WRITERS)];
    }
}

#endif
