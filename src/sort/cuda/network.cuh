/* Batcher's sorting networks, in the registers of a team of lanes. Each lane sorts 16 words by
 * odd-even merging, and bitonic merges then join the lanes. */
#ifndef WKI_SORT_NETWORK_CUH
#define WKI_SORT_NETWORK_CUH

#include "sort/classic/cuda/words.cuh"

constexpr int SHORT_THREADS = 128;
constexpr int LANE_WORDS = 16, WARP_WORDS = WARP_LANES * LANE_WORDS;

/* An even number of words, up to 32; with HALVES_SORTED, it only merges those. The network is that
 * of the next power of two, less the comparisons with the words that are lacking at either end. */
template <bool HALVES_SORTED = false, typename Word, int LENGTH>
WKI_DEVICE void sort_in_lane(Word (&words)[LENGTH])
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
                    order_pair(words[i - LACKING], words[i + gap - LACKING]);
        }
    }
}

/* Orders each word against that of the partner lane: the one in the same place, or with MIRRORED in
 * the opposite one. */
template <bool MIRRORED, typename Word>
WKI_DEVICE void order_with_lane(Word (&words)[LANE_WORDS], int partner)
{
    bool keeps_lesser = lane_index() < partner;
    Word theirs[LANE_WORDS];
    WKI_UNROLL
    for (int j = 0; j < LANE_WORDS; j++)
        theirs[j] = word_of_lane(words[MIRRORED ? LANE_WORDS - 1 - j : j], partner);
    WKI_UNROLL
    for (int j = 0; j < LANE_WORDS; j++)
        words[j] = keeps_lesser ? lesser(words[j], theirs[j]) : greater(words[j], theirs[j]);
}

/* Every lane must call this. Afterwards each lane has 16 consecutive words of its team's. */
template <typename Word> WKI_DEVICE void sort_in_team(Word (&words)[LANE_WORDS], int lanes)
{
    sort_in_lane(words);
    for (int sorted = 1; sorted < lanes; sorted *= 2) {
        order_with_lane<true>(words, lane_index() ^ (2 * sorted - 1));
        for (int distance = sorted / 2; distance > 0; distance /= 2)
            order_with_lane<false>(words, lane_index() ^ distance);
        WKI_UNROLL
        for (int step = 1; step <= 4; step++) {
            WKI_UNROLL
            for (int i = 0; i < LANE_WORDS; i++)
                if ((i & LANE_WORDS >> step) == 0)
                    order_pair(words[i], words[i + (LANE_WORDS >> step)]);
        }
    }
}

#endif
