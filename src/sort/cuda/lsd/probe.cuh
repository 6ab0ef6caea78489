/* What 1024 samples tell of the passes that a stable LSD sort would take. */
#ifndef WKI_LSD_PROBE_CUH
#define WKI_LSD_PROBE_CUH

#include "sort/cuda/lsd/job.cuh"
#include "sort/cuda/lsd/plan.h"

constexpr int PROBE_THREADS = 1024;

/* With more, the sample sort makes no more passes, and its own are the quicker. */
constexpr uint32_t MOST_PROBED_BYTES = 2;

template <typename Key>
__global__ void __launch_bounds__(PROBE_THREADS)
    probe_keys(const __grid_constant__ lsd_job job, volatile int *verdict)
{
    static_assert(TALLY_SLOTS == 2 * PROBE_THREADS);
    __shared__ uint32_t in_slot[TALLY_SLOTS];
    in_slot[threadIdx.x] = in_slot[threadIdx.x + PROBE_THREADS] = 0;
    await_earlier_work();
    Key key = load_key<Key>(job.format, job.given_keys, wki_random(threadIdx.x) % job.count);
    Key first = load_key<Key>(job.format, job.given_keys, 0);
    with_radix_key<Key>(job.format, true, [&](auto radix_key_of) {
        key = radix_key_of(key);
        first = radix_key_of(first);
    });
    uint32_t bytes = count_bits(varying_bytes_in_block<Key>(key ^ first));
    uint32_t earlier = atomicAdd(&in_slot[slot_of(key)], 1U);
    int slots = __syncthreads_count(earlier == 0);
    int lone_slots = slots - __syncthreads_count(earlier == 1);
    /* 256 values take 240 slots. Values that are seen once stand for others that are unseen. */
    bool few_values = slots <= 240 && 8 * lone_slots <= slots;
    if (threadIdx.x == 0) {
        *verdict = bytes <= MOST_PROBED_BYTES || few_values ? WKI_MOVING : WKI_DECLINED;
        __threadfence_system();
    }
}

#endif
