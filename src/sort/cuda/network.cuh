/* Batcher's sorting networks, in the registers of a team of lanes. Each lane sorts 16 keys by
 * odd-even merging, and bitonic merges then join the lanes. */
#ifndef WKI_SORT_NETWORK_CUH
#define WKI_SORT_NETWORK_CUH

#include "sort/classic/cuda/packed_keys.cuh"

constexpr int SHORT_THREADS = 128;
constexpr int LANE_KEYS = 16, WARP_KEYS = WARP_LANES * LANE_KEYS;

/* An even number of keys, up to 32; with HALVES_SORTED, it only merges those. The network is that
 * of the next power of two, less the comparisons with the keys that are lacking at either end. */
template <bool HALVES_SORTED = false, typename Radix, int LENGTH>
WKI_DEVICE void sort_in_lane(Radix (&radix_keys)[LENGTH])
{
    constexpr int LEVELS = LENGTH > 16 ? 5 : LENGTH > 8 ? 4 : LENGTH > 4 ? 3 : 2;
    constexpr int LACKING = ((1 << LEVELS) - LENGTH) / 2;
    WKI_UNROLL
    for (int level = HALVES_SORTED ? LEVELS - 1 : 0; level < LEVELS; level++) {
        WKI_UNROLL
        for (int step = 0; step < LEVELS; step++) {
            int run = 1 << level;
            int gap = run >> step;
            int start = step ? gap : 0;
            WKI_UNROLL
            for (int i = LACKING; i < LACKING + LENGTH; i++)
                if (gap > 0 && i >= start && ((i - start) & gap) == 0 &&
                    i / (2 * run) == (i + gap) / (2 * run) && i + gap < LACKING + LENGTH)
                    order_pair(radix_keys[i - LACKING], radix_keys[i + gap - LACKING]);
        }
    }
}

/* Orders each key against that of the partner lane: the one in the same place, or with MIRRORED in
 * the opposite one. */
template <bool MIRRORED, typename Radix>
WKI_DEVICE void order_with_lane(Radix (&radix_keys)[LANE_KEYS], int partner)
{
    bool keeps_lesser = lane_index() < partner;
    Radix theirs[LANE_KEYS];
    WKI_UNROLL
    for (int j = 0; j < LANE_KEYS; j++)
        theirs[j] = key_of_lane(radix_keys[MIRRORED ? LANE_KEYS - 1 - j : j], partner);
    WKI_UNROLL
    for (int j = 0; j < LANE_KEYS; j++)
        radix_keys[j] =
            keeps_lesser ? lesser(radix_keys[j], theirs[j]) : greater(radix_keys[j], theirs[j]);
}

/* Every lane must call this. Afterwards each lane has 16 consecutive keys of its team's. */
template <typename Radix> WKI_DEVICE void sort_in_team(Radix (&radix_keys)[LANE_KEYS], int lanes)
{
    sort_in_lane(radix_keys);
    for (int sorted = 1; sorted < lanes; sorted *= 2) {
        order_with_lane<true>(radix_keys, lane_index() ^ (2 * sorted - 1));
        for (int distance = sorted / 2; distance > 0; distance /= 2)
            order_with_lane<false>(radix_keys, lane_index() ^ distance);
        WKI_UNROLL
        for (int step = 1; step <= 4; step++) {
            WKI_UNROLL
            for (int i = 0; i < LANE_KEYS; i++)
                if ((i & LANE_KEYS >> step) == 0)
                    order_pair(radix_keys[i], radix_keys[i + (LANE_KEYS >> step)]);
        }
    }
}

#endif
