/* Counting keys in a hash table with linear probing. A sample first tells how large the table
 * should be, by Chao's estimator of the number of species (1984). That is a lower bound, so the
 * table may still fill up, and then the count is given up. So that frequent keys do not queue at
 * one address, each block counts in shared memory the first keys that it meets, and a warp adds
 * equal neighbours as one. */
#include "select/hashing.h"

#include "primitives/cuda/pack.cuh"
#include "primitives/runs.h"

constexpr int THREADS = 512;
constexpr int KEYS_IN_FLIGHT = 4;
constexpr uint32_t SAMPLES = 65536;
constexpr uint32_t CACHE_SLOTS = 2048;
constexpr int MOST_PROBES = 256;

using slot_key = unsigned long long;
constexpr slot_key EMPTY = ~slot_key{0};

struct tallies {
    uint32_t seen_at_least[3]; /* keys of the sample: once, twice, three times */
    uint32_t is_full, found;
};

/* One more slot, after the others, counts the key that looks like EMPTY. */
struct hash_table {
    slot_key *keys;
    uint32_t *counts;
    uint32_t slots;
    tallies *tally;

    __device__ uint32_t home_of(uint64_t hash) const
    {
        return __umulhi((uint32_t)(hash >> 32), slots);
    }

    /* The key's slot, given what its home held. A slot changes only once, so a stale read is at
     * worst EMPTY, which the exchange then corrects. */
    __device__ uint32_t find(slot_key key, uint32_t slot, slot_key held) const
    {
        for (int probes = 0; probes < MOST_PROBES && key != EMPTY; probes++) {
            if (held == EMPTY)
                held = atomicCAS(&keys[slot], EMPTY, key);
            if (held == EMPTY || held == key)
                return slot;
            slot = slot + 1 < slots ? slot + 1 : 0;
            held = keys[slot];
        }
        if (key != EMPTY)
            tally->is_full = 1;
        return slots;
    }

    __device__ uint32_t add(slot_key key, uint32_t times) const
    {
        uint32_t home = home_of(wki_random(key));
        return atomicAdd(&counts[find(key, home, keys[home])], times);
    }
};

static __global__ void clear_table(hash_table table)
{
    for (uint32_t i = blockIdx.x * THREADS + threadIdx.x; i <= table.slots;
         i += gridDim.x * THREADS) {
        table.keys[i] = EMPTY;
        table.counts[i] = 0;
    }
    if (blockIdx.x == 0 && threadIdx.x == 0)
        *table.tally = {};
}

/* One key from each of equal stretches would miss all repeats of sorted keys, so places are drawn
 * freely. */
template <wk_type WIDTH>
static __global__ void count_sample(wki_hash_job job, wki_key_order order, hash_table table)
{
    uint32_t at =
        __umulhi((uint32_t)wki_random(blockIdx.x * THREADS + threadIdx.x), (uint32_t)job.count);
    uint32_t earlier =
        table.add(wki_plain_key(&order, static_cast<const element<WIDTH> *>(job.keys)[at]), 1);
    for (uint32_t times = 0; times < 3; times++)
        if (uint32_t in_warp = warp_sum(earlier == times); in_warp && lane_index() == 0)
            atomicAdd(&table.tally->seen_at_least[times], in_warp);
}

template <wk_type WIDTH>
static __global__ void __launch_bounds__(THREADS)
    count_keys(wki_hash_job job, wki_key_order order, hash_table table)
{
    __shared__ slot_key cached[CACHE_SLOTS];
    __shared__ uint32_t cached_counts[CACHE_SLOTS];
    for (uint32_t i = threadIdx.x; i < CACHE_SLOTS; i += THREADS) {
        cached[i] = EMPTY;
        cached_counts[i] = 0;
    }
    __syncthreads();
    const auto *keys = static_cast<const element<WIDTH> *>(job.keys);
    uint32_t empties = 0;
    uint32_t round = 0;
    for (size_t first = size_t{blockIdx.x} * THREADS * KEYS_IN_FLIGHT + threadIdx.x;
         first - lane_index() < job.count;
         first += size_t{gridDim.x} * THREADS * KEYS_IN_FLIGHT, round++) {
        slot_key own[KEYS_IN_FLIGHT];
        slot_key held[KEYS_IN_FLIGHT];
        uint32_t homes[KEYS_IN_FLIGHT];
        WKI_UNROLL
        for (int i = 0; i < KEYS_IN_FLIGHT; i++)
            own[i] = __ldcs(keys + wki_min(first + i * THREADS, job.count - 1));
        if (round % 4 == 3 &&
            __any_sync(ALL_LANES, *static_cast<volatile uint32_t *>(&table.tally->is_full) != 0))
            break;
        WKI_UNROLL
        for (int i = 0; i < KEYS_IN_FLIGHT; i++) {
            bool is_there = first + i * THREADS < job.count;
            own[i] = is_there ? wki_plain_key(&order, own[i]) : EMPTY;
            empties += is_there && own[i] == EMPTY;
            if (own[i] == EMPTY)
                continue;
            uint64_t hash = wki_random(own[i]);
            slot_key near = *static_cast<volatile slot_key *>(&cached[hash % CACHE_SLOTS]);
            if (near == EMPTY)
                near = atomicCAS(&cached[hash % CACHE_SLOTS], EMPTY, own[i]);
            if (near == EMPTY || near == own[i]) {
                atomicAdd(&cached_counts[hash % CACHE_SLOTS], 1U);
                own[i] = EMPTY;
            } else {
                homes[i] = table.home_of(hash);
                held[i] = table.keys[homes[i]];
            }
        }
        WKI_UNROLL
        for (int i = 0; i < KEYS_IN_FLIGHT; i++) {
            slot_key before = __shfl_up_sync(ALL_LANES, own[i], 1);
            unsigned heads = __ballot_sync(ALL_LANES, lane_index() == 0 || before != own[i]);
            unsigned later = heads & ~lanes_through_mine();
            int times = (later ? __ffs((int)later) - 1 : WARP_LANES) - lane_index();
            if (own[i] != EMPTY && (heads >> lane_index() & 1))
                atomicAdd(&table.counts[table.find(own[i], homes[i], held[i])], (uint32_t)times);
        }
    }
    __syncthreads();
    for (uint32_t i = threadIdx.x; i < CACHE_SLOTS; i += THREADS)
        if (cached[i] != EMPTY)
            table.add(cached[i], cached_counts[i]);
    if (empties)
        atomicAdd(&table.counts[table.slots], empties);
}

template <wk_type WIDTH> static __global__ void list_keys(wki_hash_job job, hash_table table)
{
    __shared__ uint32_t warp_totals[WARP_LANES];
    __shared__ uint32_t first;
    uint32_t slot = blockIdx.x * THREADS + threadIdx.x;
    uint32_t count = slot <= table.slots ? table.counts[slot] : 0;
    block_sums sums = block_scan<THREADS>(count > 0, warp_totals);
    if (threadIdx.x == 0)
        first = atomicAdd(&table.tally->found, sums.total);
    __syncthreads();
    if (count > 0) {
        static_cast<element<WIDTH> *>(job.distinct)[first + sums.before] =
            (element<WIDTH>)table.keys[slot];
        job.counts[first + sums.before] = count;
    }
}

static __global__ void publish_count(const tallies *tally, size_t *found)
{
    if (threadIdx.x == 0 && !tally->is_full)
        *found = tally->found;
}

static wk_status read_tallies(wk_context *ctx, cudaError_t error, const hash_table &table,
                              tallies *tally)
{
    wk_status st = wki_cuda_check(ctx, error, "counting keys");
    return st == WK_OK ? wki_gpu_copy(ctx, tally, WK_HOST, table.tally, WK_DEVICE, sizeof *tally)
                       : st;
}

template <wk_type WIDTH>
static wk_status count_width(wk_context *ctx, const wki_hash_job &job, hash_table table,
                             size_t *found)
{
    const wki_cuda_device *gpu = wki_cuda_of(ctx);
    wki_key_order order = wki_key_order_for(job.type, false);
    auto clear = [&](uint32_t slots) {
        table.slots = slots;
        return launch_kernel(gpu, clear_table, striding_grid(gpu, slots, THREADS), table);
    };
    cudaError_t error = clear(4 * SAMPLES);
    if (error == cudaSuccess)
        error = launch_kernel(gpu, count_sample<WIDTH>, {SAMPLES / THREADS, THREADS, 0}, job, order,
                              table);
    tallies tally = {};
    wk_status st = read_tallies(ctx, error, table, &tally);
    size_t once = tally.seen_at_least[0] - tally.seen_at_least[1];
    size_t twice = tally.seen_at_least[1] - tally.seen_at_least[2];
    size_t expected = tally.seen_at_least[0] + once * once / (2 * twice + 2);
    if (st != WK_OK || 2 * expected > WKI_MOST_HASH_SLOTS || 8 * expected > job.count)
        return st;

    error = clear((uint32_t)wki_max(2 * expected, WKI_MOST_HASH_SLOTS / 2));
    if (error == cudaSuccess)
        error = launch_kernel(gpu, count_keys<WIDTH>,
                              striding_grid(gpu, job.count / KEYS_IN_FLIGHT, THREADS), job, order,
                              table);
    if (error == cudaSuccess)
        error = launch_kernel(gpu, list_keys<WIDTH>, {table.slots / THREADS + 1, THREADS, 0}, job,
                              table);
    if (error == cudaSuccess)
        error = launch_kernel(gpu, publish_count, {1, WARP_LANES, 0}, table.tally, job.found);
    st = read_tallies(ctx, error, table, &tally);
    *found = st != WK_OK || tally.is_full ? 0 : tally.found;
    return st;
}

wk_status wki_cuda_count_by_hashing(wk_context *ctx, const wki_hash_job *job, wki_layout *scratch,
                                    size_t *found)
{
    hash_table table = {take<slot_key>(scratch, WKI_MOST_HASH_SLOTS + 1),
                        take<uint32_t>(scratch, WKI_MOST_HASH_SLOTS + 1), 0,
                        take<tallies>(scratch, 1)};
    *found = 0;
    if (wki_planning(scratch))
        return WK_OK;
    return (wki_type_bytes(job->type) == 4 ? count_width<WK_U32>
                                           : count_width<WK_U64>)(ctx, *job, table, found);
}
