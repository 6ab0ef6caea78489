/* Sorting by comparison, for words that are already near their places. */
#ifndef WKI_MSD_BLOCK_MERGE_CUH
#define WKI_MSD_BLOCK_MERGE_CUH

#include "sort/cuda/msd/word.cuh"

template <typename Word> WKI_DEVICE void order_pair(Word &a, Word &b)
{
    Word least = lesser(a, b);
    b = greater(a, b);
    a = least;
}

/* One even and one odd round of transposition. */
template <typename Word, int LENGTH> WKI_DEVICE void transpose_twice(Word (&words)[LENGTH])
{
    WKI_UNROLL
    for (int j = 0; j + 1 < LENGTH; j += 2)
        order_pair(words[j], words[j + 1]);
    WKI_UNROLL
    for (int j = 1; j + 1 < LENGTH; j += 2)
        order_pair(words[j], words[j + 1]);
}

/* After transpose_twice, only the even pairs can be out of order. */
template <typename Word, int LENGTH> WKI_DEVICE bool even_pairs_differ(const Word (&words)[LENGTH])
{
    bool out_of_order = false;
    WKI_UNROLL
    for (int j = 0; j + 1 < LENGTH; j += 2)
        out_of_order |= words[j + 1] < words[j];
    return out_of_order;
}

/* Sorts the warp's words, where each lane holds consecutive ones. Every lane must call this. It
 * takes as many rounds as the longest unsorted stretch has words. */
template <typename Word, int LENGTH> WKI_DEVICE void sort_across_warp(Word (&words)[LENGTH])
{
    int lane = lane_index();
    for (bool first_turn = true;; first_turn = false) {
        transpose_twice(words);
        Word next = word_of_lane(words[0], lane + 1);
        Word previous = word_of_lane(words[LENGTH - 1], lane - 1);
        bool crossed = lane < WARP_LANES - 1 && next < words[LENGTH - 1];
        if (crossed)
            words[LENGTH - 1] = next;
        if (lane > 0)
            words[0] = greater(words[0], previous);
        if (!first_turn && !__any_sync(ALL_LANES, crossed | even_pairs_differ(words)))
            return;
    }
}

/* Takes LENGTH words, from place on, of the merge of stage[first, middle) and stage[middle, end).
 * The search is Green, McColl and Bader's merge path. */
template <typename Word, int LENGTH>
WKI_DEVICE void merge_from(const Word *stage, int first, int middle, int end, int place,
                           Word (&words)[LENGTH])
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
    Word from_left = left < middle ? stage[left] : LARGEST<Word>;
    Word from_right = right < end ? stage[right] : LARGEST<Word>;
    WKI_UNROLL
    for (int j = 0; j < LENGTH; j++) {
        bool take_right = from_right < from_left;
        words[j] = take_right ? from_right : from_left;
        int next = take_right ? ++right : ++left;
        Word word = next < (take_right ? end : middle) ? stage[next] : LARGEST<Word>;
        from_left = take_right ? from_left : word;
        from_right = take_right ? word : from_right;
    }
}

/* Sorts stage[0, count) whatever it holds, with words as room. Every thread must call this after a
 * barrier, and it ends with one. A thread whose words a merge would not move skips it, so the work
 * follows the disorder. */
template <typename Word, int LENGTH>
WKI_DEVICE void merge_sort_in_block(Word *stage, int count, Word (&words)[LENGTH])
{
    int mine = (int)threadIdx.x * LENGTH;
    bool moved = mine < count;
    if (moved) {
        WKI_UNROLL
        for (int j = 0; j < LENGTH; j++)
            words[j] = mine + j < count ? stage[mine + j] : LARGEST<Word>;
        do
            transpose_twice(words);
        while (even_pairs_differ(words));
    }
    for (int threads_a_run = 1;; threads_a_run *= 2) {
        if (moved) {
            WKI_UNROLL
            for (int j = 0; j < LENGTH; j++)
                if (mine + j < count)
                    stage[mine + j] = words[j];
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
            merge_from(stage, first, middle, min(middle + run, count), mine, words);
        __syncthreads();
    }
}

#endif
