/* Unsigned words of 32, 64 and 128 bits, and how a block holds them. */
#ifndef WKI_MSD_WORD_CUH
#define WKI_MSD_WORD_CUH

#include "backends/cuda/warp.cuh"
#include "sort/cuda/msd/plan.h"

__extension__ typedef unsigned __int128 uint128;

template <typename Word> constexpr int WORD_BITS = 8 * sizeof(Word);
template <typename Word> constexpr Word LARGEST = ~Word(0);

/* A block's words lie in registers, ITEMS a thread, in 64 registers a thread. Each warp has
 * WARP_WORDS consecutive ones, and a lane's are 32 apart, so at most one warp is partly full. */
template <typename WordType, int BLOCK_THREADS> struct geometry {
    using Word = WordType;
    static constexpr int THREADS = BLOCK_THREADS;
    static constexpr int BLOCKS_PER_SM = 1024 / THREADS;
    static constexpr int ITEMS = (THREADS == 1024 && sizeof(Word) > 4 ? 160 : 128) / sizeof(Word);
    static constexpr int WARP_WORDS = WARP_LANES * ITEMS;
    static constexpr int CAPACITY = THREADS * ITEMS;
    static_assert(CAPACITY <= 32768, "places in a block are kept in 16 bits");
};

template <bool VALUE> struct flag {
    static constexpr bool value = VALUE;
};

/* Calls work(held) in each warp that holds any of the block's count words, where held(j) tells
 * whether this lane's word j exists. A full warp gets code without the tests. */
template <typename G, typename Work> WKI_DEVICE void for_held_words(int count, Work work)
{
    int left = count - warp_index() * G::WARP_WORDS;
    int mine = left - lane_index();
    if (left >= G::WARP_WORDS)
        work([](int) { return true; });
    else if (left > 0)
        work([mine](int j) { return j * WARP_LANES < mine; });
}

/* The place in the block of this lane's word 0. */
template <typename G> WKI_DEVICE int first_held_place()
{
    return warp_index() * G::WARP_WORDS + lane_index();
}

template <typename Word> WKI_DEVICE Word lesser(Word a, Word b)
{
    return b < a ? b : a;
}

template <typename Word> WKI_DEVICE Word greater(Word a, Word b)
{
    return b < a ? a : b;
}

WKI_DEVICE int leading_zeros(uint32_t word)
{
    return __clz((int)word);
}

WKI_DEVICE int leading_zeros(uint64_t word)
{
    return __clzll((long long)word);
}

WKI_DEVICE int leading_zeros(uint128 word)
{
    auto high = (uint64_t)(word >> 64);
    return high ? leading_zeros(high) : 64 + leading_zeros((uint64_t)word);
}

template <typename Word> WKI_DEVICE Word narrow(wki_msd_word wide)
{
    return (Word)((uint128)wide.high << 64 | wide.low);
}

WKI_DEVICE wki_msd_word widen(uint128 word)
{
    return {(uint64_t)(word >> 64), (uint64_t)word};
}

/* Through the cache for data that the kernel does not write. */
template <typename Word> WKI_DEVICE Word load_word(const Word *address)
{
    return __ldg(address);
}

WKI_DEVICE uint128 load_word(const uint128 *address)
{
    ulonglong2 halves = __ldg(reinterpret_cast<const ulonglong2 *>(address));
    return narrow<uint128>({halves.y, halves.x});
}

/* Every lane of the warp must call the next three. */
template <typename Word> WKI_DEVICE Word word_of_lane(Word word, int lane)
{
    return __shfl_sync(ALL_LANES, word, lane);
}

WKI_DEVICE uint128 word_of_lane(uint128 word, int lane)
{
    wki_msd_word wide = widen(word);
    return narrow<uint128>({word_of_lane(wide.high, lane), word_of_lane(wide.low, lane)});
}

WKI_DEVICE uint128 warp_min(uint128 word)
{
    wki_msd_word wide = widen(word);
    uint64_t high = warp_min(wide.high);
    return narrow<uint128>({high, warp_min(wide.high == high ? wide.low : UINT64_MAX)});
}

template <typename Word> struct extent {
    Word least, most;

    WKI_DEVICE extent empty()
    {
        return {LARGEST<Word>, 0};
    }

    __device__ void include(Word word)
    {
        least = lesser(least, word);
        most = greater(most, word);
    }

    __device__ bool is_empty() const
    {
        return least > most;
    }
};

template <typename Word> WKI_DEVICE extent<Word> warp_extent(extent<Word> mine)
{
    return {warp_min(mine.least), (Word)~warp_min((Word)~mine.most)};
}

/* Every thread of the block must call this. It holds one barrier; another must pass before
 * of_warps, in shared memory, is used again. */
template <int THREADS, typename Word>
WKI_DEVICE extent<Word> block_extent(extent<Word> mine, extent<Word> (&of_warps)[WARP_LANES])
{
    mine = warp_extent(mine);
    if (lane_index() == 0)
        of_warps[warp_index()] = mine;
    __syncthreads();
    return warp_extent(of_warps[lane_index() % (THREADS / WARP_LANES)]);
}

#endif
