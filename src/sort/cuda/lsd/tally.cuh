/* Counting how often each radix key occurs, for as long as there are no more radix keys than
 * digits. */
#ifndef WKI_LSD_TALLY_CUH
#define WKI_LSD_TALLY_CUH

#include "sort/cuda/votes.cuh"

#include <type_traits>

constexpr uint32_t TALLY_BITS = 11, TALLY_SLOTS = 1 << TALLY_BITS;

WKI_DEVICE uint32_t slot_of(uint32_t radix_key)
{
    return radix_key * 0x9E3779B1U >> (32 - TALLY_BITS);
}

WKI_DEVICE uint32_t slot_of(uint64_t radix_key)
{
    return (uint32_t)(radix_key * 0x9E3779B97F4A7C15U >> (64 - TALLY_BITS));
}

/* A hash table, all 0 at first. It holds marks: the bits in which radix keys differ from one that
 * occurs. A free slot thus reads as that radix key's mark, which has the last slot to itself. */
template <typename Key> struct tally {
    static constexpr uint32_t ENTRIES = TALLY_SLOTS + 1;
    static constexpr int MOST_PROBES = 32;
    using Mark = std::conditional_t<sizeof(Key) == 8, unsigned long long, Key>; /* for atomics */

    Mark marks[ENTRIES];
    uint32_t counts[ENTRIES];
    uint32_t slots_taken;

    /* Every thread must call this, and a barrier follow. */
    template <int THREADS> __device__ void clear()
    {
        for (uint32_t slot = threadIdx.x; slot < ENTRIES; slot += THREADS)
            marks[slot] = counts[slot] = 0;
        if (threadIdx.x == 0)
            slots_taken = 0;
    }

    /* Every thread must call this with a radix key of its own, while the tally is empty. False if
     * these are surely too many, which is far cheaper to learn this way than by adding them. */
    __device__ bool may_hold(Key radix_key)
    {
        bool first_in_slot = atomicAdd(&counts[slot_of(radix_key)], 1U) == 0;
        int slots = __syncthreads_count(first_in_slot);
        if (first_in_slot)
            counts[slot_of(radix_key)] = 0;
        __syncthreads();
        return slots <= RADIX;
    }

    /* Counts a mark that is there already. No thread may be adding, and none may have failed to. */
    __device__ bool count_known(Key mark)
    {
        uint32_t slot = mark ? slot_of(mark) : TALLY_SLOTS;
        for (; marks[slot] != mark; slot = (slot + 1) % TALLY_SLOTS)
            if (marks[slot] == 0)
                return false;
        atomicAdd(&counts[slot], 1U);
        return true;
    }

    /* False, with nothing counted, if the marks are too many. */
    __device__ bool add(Key mark, uint32_t count)
    {
        uint32_t slot = mark ? slot_of(mark) : TALLY_SLOTS;
        for (int probe = 1; mark; probe++, slot = (slot + 1) % TALLY_SLOTS) {
            Key found = atomicCAS(&marks[slot], (Mark)0, (Mark)mark);
            if (found == 0 ? atomicAdd(&slots_taken, 1U) >= RADIX - 1 : probe == MOST_PROBES)
                return false;
            if (found == 0 || found == mark)
                break;
        }
        atomicAdd(&counts[slot], count);
        return true;
    }
};

#endif
