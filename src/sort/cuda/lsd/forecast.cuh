/* What 1024 samples tell of the sweeps that a stable sort from the bottom up would take. */
#ifndef WKI_LSD_FORECAST_CUH
#define WKI_LSD_FORECAST_CUH

#include "sort/cuda/lsd/tally.cuh"

struct sweep_forecast {
    static constexpr int SAMPLES = 1024;
    uint32_t varying_bytes;
    int slots, lone_slots; /* of a tally's, those that samples fall in, and only one does */

    /* 256 codes take 240 slots. Codes that are seen once stand for others that are unseen. */
    __device__ bool is_few(uint32_t most_bytes) const
    {
        return varying_bytes <= most_bytes || (slots <= 240 && 8 * lone_slots <= slots);
    }

    /* Samples that all differ take 806 slots, give or take 11. */
    __device__ bool keys_often_repeat() const
    {
        return slots < 750;
    }
};

/* Every thread must call this with its own sample's code, and all with the same one of those. */
template <typename Key> WKI_DEVICE sweep_forecast forecast_sweeps(Key code, Key common)
{
    static_assert(TALLY_SLOTS == 2 * sweep_forecast::SAMPLES);
    __shared__ uint32_t in_slot[TALLY_SLOTS];
    in_slot[threadIdx.x] = in_slot[threadIdx.x + sweep_forecast::SAMPLES] = 0;
    uint32_t bytes = count_bits(varying_bytes_in_block<Key>(code ^ common));
    uint32_t earlier = atomicAdd(&in_slot[slot_of(code)], 1U);
    int slots = __syncthreads_count(earlier == 0);
    return {bytes, slots, slots - __syncthreads_count(earlier == 1)};
}

#endif
