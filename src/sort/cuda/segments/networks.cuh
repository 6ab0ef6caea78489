/* Segments of up to 512 words: Batcher's networks, in the registers of a team of lanes.
 *
 * Each lane sorts 16 words by odd-even merging, and bitonic merges then join the lanes. A team has
 * as few lanes as its segment needs, so a warp sorts up to 32 segments at once. */
#ifndef WKI_SORT_SEGMENTS_NETWORKS_CUH
#define WKI_SORT_SEGMENTS_NETWORKS_CUH

#include "sort/classic/cuda/words.cuh"

constexpr int SHORT_THREADS = 128;
constexpr int LANE_WORDS = 16;

/* A stretch of at most 16384 words that one team or block sorts. */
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

template <typename Word> WKI_DEVICE void sort_in_lane(Word (&words)[LANE_WORDS])
{
    WKI_UNROLL
    for (int level = 0; level < 4; level++) {
        WKI_UNROLL
        for (int step = 0; step < 4; step++) {
            int run = 1 << level;
            int gap = run >> step;
            int start = step ? gap : 0;
            WKI_UNROLL
            for (int i = 0; i < LANE_WORDS; i++)
                if (gap > 0 && i >= start && ((i - start) & gap) == 0 &&
                    i / (2 * run) == (i + gap) / (2 * run))
                    order_pair(words[i], words[i + gap]);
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

template <typename Word, int LANES>
static __global__ void __launch_bounds__(SHORT_THREADS)
    sort_short(Word *data, wki_order order, const stretch *list, size_t list_size)
{
    constexpr int WARP_WORDS = WARP_LANES * LANE_WORDS;
    __shared__ Word stages[SHORT_THREADS / WARP_LANES][WARP_WORDS + WARP_WORDS / 32];
    await_earlier_work();
    size_t team = ((size_t)blockIdx.x * SHORT_THREADS + threadIdx.x) / LANES;
    int lane = lane_index();
    int member = lane % LANES;
    stretch mine = team < list_size ? list[team] : stretch{0};
    Word *home = data + mine.first() + member;
    int left = mine.count() - member;

    Word words[LANE_WORDS];
    WKI_UNROLL
    for (int j = 0; j < LANE_WORDS; j++)
        words[j] = j * LANES < left ? home[j * LANES] : 0;
    encode_each(order, words);
    WKI_UNROLL
    for (int j = 0; j < LANE_WORDS; j++)
        words[j] = j * LANES < left ? words[j] : LARGEST<Word>;
    sort_in_team(words, LANES);
    decode_each(order, words);

    /* Through shared memory, so that neighbouring lanes write neighbouring words. */
    Word *stage = stages[warp_index()];
    WKI_UNROLL
    for (int j = 0; j < LANE_WORDS; j++)
        stage[padded(lane * LANE_WORDS) + j] = words[j];
    __syncwarp();
    constexpr int WRITERS = LANES >= 2 ? WARP_LANES : 16;
    constexpr int TEAM_WORDS = LANES * LANE_WORDS;
    WKI_UNROLL
    for (int turn = 0; turn < WARP_WORDS; turn += TEAM_WORDS * WARP_LANES / WRITERS) {
        int team_first = turn + lane / WRITERS * TEAM_WORDS;
        stretch theirs = {__shfl_sync(ALL_LANES, mine.bits, team_first / LANE_WORDS)};
        WKI_UNROLL
        for (int row = 0; row < TEAM_WORDS; row += WRITERS)
            if (row + lane % WRITERS < theirs.count())
                data[theirs.first() + row + lane % WRITERS] =
                    stage[padded(team_first + row + lane % WRITERS)];
    }
}

#endif
