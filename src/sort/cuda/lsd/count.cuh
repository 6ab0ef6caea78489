/* The histogram, before the Onesweep passes. */
#ifndef WKI_LSD_COUNT_CUH
#define WKI_LSD_COUNT_CUH

#include "sort/cuda/lsd/job.cuh"

constexpr int COUNT_THREADS = 1024, COUNT_ITEMS = 8, COUNT_TILE = COUNT_THREADS * COUNT_ITEMS;

/* A block's counts of each byte's digits, in the launch's shared memory. Each counter has
 * 2^copy_bits copies in different banks, among which the lanes are dealt out. */
template <typename Key> struct digit_counter {
    static constexpr uint32_t COUNTERS = sizeof(Key) * RADIX;
    int copy_bits;
    uint32_t bytes;
    Key first_key = 0;
    Key differences = 0; /* the bits in which this thread's radix keys differ from it */
    uint32_t *counters = &launch_shared<uint32_t>();
    uint32_t copies = 1U << copy_bits;
    uint32_t *own = counters + threadIdx.x % copies;

    /* Every thread must call this, and a barrier follow. */
    __device__ void clear()
    {
        for (uint32_t i = threadIdx.x; i < COUNTERS << copy_bits; i += COUNT_THREADS)
            counters[i] = 0;
    }

    __device__ void add(Key radix_key, uint32_t count)
    {
        differences |= radix_key ^ first_key;
        WKI_UNROLL
        for (uint32_t byte = 0; byte < sizeof(Key); byte++)
            if (byte < bytes)
                atomicAdd(own + ((byte * RADIX + (uint8_t)(radix_key >> 8 * byte)) << copy_bits),
                          count);
    }

    /* Every thread must call this. */
    __device__ void add_to(lsd_totals &totals)
    {
        uint32_t varying = varying_bytes_in_block(differences);
        if (threadIdx.x == 0)
            atomicOr(&totals.varying, varying);
        for (uint32_t i = threadIdx.x; i < COUNTERS; i += COUNT_THREADS) {
            uint32_t sum = 0;
            for (uint32_t copy = 0; copy < copies; copy++)
                sum += counters[(i << copy_bits) + ((i + copy) & (copies - 1))];
            if (sum)
                atomicAdd(&totals.of[i / RADIX][i % RADIX], sum);
        }
    }
};

/* Calls use(j, radix_key) for this thread's keys in the tile from first on. */
template <typename Key, typename RadixKeyOf, typename Use>
WKI_DEVICE void each_radix_key(const lsd_job &job, uint32_t first, RadixKeyOf radix_key_of, Use use)
{
    uint32_t at = first + threadIdx.x;
    Key held[COUNT_ITEMS];
    with_stored_type<Key>(job.format, [&](auto type) {
        const auto *keys = static_cast<const decltype(type) *>(job.given_keys);
        WKI_UNROLL
        for (uint32_t j = 0; j < COUNT_ITEMS; j++)
            held[j] = keys[min(at + j * COUNT_THREADS, job.count - 1)];
    });
    WKI_UNROLL
    for (uint32_t j = 0; j < COUNT_ITEMS; j++)
        if (at + j * COUNT_THREADS < job.count)
            use(j, radix_key_of(held[j]));
}

/* Every thread must call this. False if the radix keys have become too many; those that the tally
 * did not take are then counted by their digits. */
template <typename Key, typename RadixKeyOf>
WKI_DEVICE bool tally_tile(const lsd_job &job, uint32_t first, RadixKeyOf radix_key_of,
                           tally<Key> &radix_keys, digit_counter<Key> &digits)
{
    uint32_t unknown = 0;
    each_radix_key<Key>(job, first, radix_key_of, [&](uint32_t j, Key radix_key) {
        unknown |= (uint32_t)!radix_keys.count_known(radix_key ^ digits.first_key) << j;
    });
    if (!__syncthreads_or(unknown != 0))
        return true;
    auto next_unknown = [&] {
        uint32_t at = first + (__ffs((int)unknown) - 1) * COUNT_THREADS + threadIdx.x;
        return radix_key_of(load_key<Key>(job.format, job.given_keys, at));
    };
    while (unknown && radix_keys.add(next_unknown() ^ digits.first_key, 1))
        unknown &= unknown - 1;
    if (!__syncthreads_or(unknown != 0))
        return true;
    for (; unknown; unknown &= unknown - 1)
        digits.add(next_unknown(), 1);
    return false;
}

/* Every thread of one block must call this once all keys are in the totals and in their tally.
 * If that saves passes, a radix key's rank among the radix keys becomes its only digit. */
template <typename Key>
WKI_DEVICE void list_radix_keys(const lsd_job &job, Key first_key, tally<Key> &room)
{
    auto &totals = *static_cast<tallied_totals<Key> *>(job.totals);
    if (threadIdx.x == 0)
        room.slots_taken = 0;
    if (__syncthreads_or(count_bits(__ldcg(&totals.varying)) <= (job.in_place ? 2U : 1U)))
        return;
    for (uint32_t slot = threadIdx.x; slot < room.ENTRIES; slot += COUNT_THREADS) {
        if (uint32_t count = __ldcg(&totals.radix_keys.counts[slot])) {
            uint32_t index = atomicAdd(&room.slots_taken, 1U);
            room.marks[index] = __ldcg(&totals.radix_keys.marks[slot]) ^ first_key;
            room.counts[index] = count;
        }
    }
    __syncthreads();
    uint32_t listed = room.slots_taken, index = threadIdx.x;
    if (index >= RADIX)
        return;
    uint32_t rank = index < listed ? 0 : index;
    for (uint32_t other = 0; index < listed && other < listed; other++)
        rank += room.marks[other] < room.marks[index];
    totals.list[rank] = index < listed ? (Key)room.marks[index] : ~(Key)0;
    totals.of[0][rank] = totals.of[1][rank] = index < listed ? room.counts[index] : 0;
    if (index == 0) {
        totals.varying = 1;
        totals.first_step = 1U << (31 - __clz((int)listed - 1));
    }
}

/* Every thread must call this. Only if every block does, and the radix keys are still few, does the
 * last list them. */
template <typename Key>
WKI_DEVICE void share_tally(const lsd_job &job, Key first_key, tally<Key> &radix_keys)
{
    auto &totals = *static_cast<tallied_totals<Key> *>(job.totals);
    bool too_many = false;
    for (uint32_t slot = threadIdx.x; slot < radix_keys.ENTRIES; slot += COUNT_THREADS)
        if (radix_keys.counts[slot])
            too_many =
                too_many || !totals.radix_keys.add(radix_keys.marks[slot], radix_keys.counts[slot]);
    if (!__syncthreads_or(too_many) && is_last_block(&totals.blocks_tallied))
        list_radix_keys(job, first_key, radix_keys);
}

template <typename Key, bool STABLE>
__global__ void __launch_bounds__(COUNT_THREADS)
    count_digits(const __grid_constant__ lsd_job job, int copy_bits)
{
    __shared__ tally<Key> radix_keys;
    digit_counter<Key> digits = {copy_bits, job.bytes};
    digits.clear();
    if (STABLE)
        radix_keys.template clear<COUNT_THREADS>();
    __syncthreads();
    await_earlier_work();
    admit_next_kernel();

    auto key_at = [&](uint32_t at) { return load_key<Key>(job.format, job.given_keys, at); };
    bool few = false;
    with_radix_key<Key>(job.format, STABLE, [&](auto radix_key_of) {
        digits.first_key = radix_key_of(key_at(0));
        uint32_t first = blockIdx.x * COUNT_TILE;
        few = STABLE &&
              radix_keys.may_hold(radix_key_of(key_at(min(first + threadIdx.x, job.count - 1))));
        for (; few && first < job.count; first += gridDim.x * COUNT_TILE)
            few = tally_tile(job, first, radix_key_of, radix_keys, digits);
        for (; first < job.count; first += gridDim.x * COUNT_TILE)
            each_radix_key<Key>(job, first, radix_key_of,
                                [&](uint32_t, Key radix_key) { digits.add(radix_key, 1); });
    });
    for (uint32_t slot = threadIdx.x; STABLE && slot < radix_keys.ENTRIES; slot += COUNT_THREADS)
        if (radix_keys.counts[slot])
            digits.add(radix_keys.marks[slot] ^ digits.first_key, radix_keys.counts[slot]);
    for (uint32_t i = blockIdx.x * COUNT_THREADS + threadIdx.x; i < job.tiles * RADIX;
         i += gridDim.x * COUNT_THREADS)
        job.progress[0][i] = 0;
    digits.add_to(*job.totals);
    if (STABLE && few)
        share_tally(job, digits.first_key, radix_keys);
}

#endif
