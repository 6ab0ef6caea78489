/* Sorting by comparison, for keys that are already near their places. */
#ifndef WKI_MSD_BLOCK_MERGE_CUH
#define WKI_MSD_BLOCK_MERGE_CUH

#include "sort/cuda/msd/keys.cuh"

template <typename Radix> WKI_DEVICE void order_pair(Radix &a, Radix &b)
{
    Radix least = lesser(a, b);
    b = greater(a, b);
    a = least;
}

/* One even and one odd round of transposition. */
template <typename Radix, int LENGTH> WKI_DEVICE void transpose_twice(Radix (&radix_keys)[LENGTH])
{
    WKI_UNROLL
    for (int j = 0; j + 1 < LENGTH; j += 2)
        order_pair(radix_keys[j], radix_keys[j + 1]);
    WKI_UNROLL
    for (int j = 1; j + 1 < LENGTH; j += 2)
        order_pair(radix_keys[j], radix_keys[j + 1]);
}

/* After transpose_twice, only the even pairs can be out of order. */
template <typename Radix, int LENGTH>
WKI_DEVICE bool even_pairs_differ(const Radix (&radix_keys)[LENGTH])
{
    bool out_of_order = false;
    WKI_UNROLL
    for (int j = 0; j + 1 < LENGTH; j += 2)
        out_of_order |= radix_keys[j + 1] < radix_keys[j];
    return out_of_order;
}

/* Sorts the warp's keys, where each lane holds consecutive ones. Every lane must call this. It
 * takes as many rounds as the longest unsorted stretch has keys. */
template <typename Radix, int LENGTH> WKI_DEVICE void sort_across_warp(Radix (&radix_keys)[LENGTH])
{
    int lane = lane_index();
    for (bool first_turn = true;; first_turn = false) {
        transpose_twice(radix_keys);
        Radix next = key_of_lane(radix_keys[0], lane + 1);
        Radix previous = key_of_lane(radix_keys[LENGTH - 1], lane - 1);
        bool crossed = lane < WARP_LANES - 1 && next < radix_keys[LENGTH - 1];
        if (crossed)
            radix_keys[LENGTH - 1] = next;
        if (lane > 0)
            radix_keys[0] = greater(radix_keys[0], previous);
        if (!first_turn && !__any_sync(ALL_LANES, crossed | even_pairs_differ(radix_keys)))
            return;
    }
}

/* Takes LENGTH keys, from place on, of the merge of stage[first, middle) and stage[middle, end).
 * The search is Green, McColl and Bader's merge path. */
template <typename Radix, int LENGTH>
WKI_DEVICE void merge_from(const Radix *stage, int first, int middle, int end, int place,
                           Radix (&radix_keys)[LENGTH])
{
    int left = max(first, place - (end - middle));
    int left_end = min(place, middle);
    while (left < left_end) {
        int probe = (left + left_end) / 2;
        if (stage[middle + place - probe - 1] < stage[probe])
            left_end = probe;
        else
            left = probe + 1;
    }
    int right = middle + place - left;
    Radix from_left = left < middle ? stage[left] : LARGEST<Radix>;
    Radix from_right = right < end ? stage[right] : LARGEST<Radix>;
    WKI_UNROLL
    for (int j = 0; j < LENGTH; j++) {
        bool take_right = from_right < from_left;
        radix_keys[j] = take_right ? from_right : from_left;
        int next = take_right ? ++right : ++left;
        Radix radix_key = next < (take_right ? end : middle) ? stage[next] : LARGEST<Radix>;
        from_left = take_right ? from_left : radix_key;
        from_right = take_right ? radix_key : from_right;
    }
}

/* Sorts stage[0, count) whatever it holds, with radix_keys as room. Every thread must call this
 * after a barrier, and it ends with one. A thread whose keys a merge would not move skips it, so
 * the work follows the disorder. */
template <typename Radix, int LENGTH>
WKI_DEVICE void merge_sort_in_block(Radix *stage, int count, Radix (&radix_keys)[LENGTH])
{
    int mine = (int)threadIdx.x * LENGTH;
    bool moved = mine < count;
    if (moved) {
        WKI_UNROLL
        for (int j = 0; j < LENGTH; j++)
            radix_keys[j] = mine + j < count ? stage[mine + j] : LARGEST<Radix>;
        do
            transpose_twice(radix_keys);
        while (even_pairs_differ(radix_keys));
    }
    for (int threads_a_run = 1;; threads_a_run *= 2) {
        if (moved) {
            WKI_UNROLL
            for (int j = 0; j < LENGTH; j++)
                if (mine + j < count)
                    stage[mine + j] = radix_keys[j];
        }
        __syncthreads();
        int run = threads_a_run * LENGTH;
        if (run >= count)
            return;
        int first = (int)(threadIdx.x & ~(2 * threads_a_run - 1)) * LENGTH;
        int middle = first + run;
        moved = mine < count && middle < count &&
                (mine < middle ? stage[middle] < stage[mine + LENGTH - 1]
                               : stage[mine] < stage[middle - 1]);
        if (moved)
            merge_from(stage, first, middle, min(middle + run, count), mine, radix_keys);
        __syncthreads();
    }
}

#endif
