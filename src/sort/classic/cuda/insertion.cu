/* Insertion sort: one key at a time goes into the sorted keys before it. All the threads of one
 * block search for its place, and then shift the keys above that place up by one.
 *
 * Shifting in parallel invites a race, since each thread writes where its neighbour reads. So the
 * keys go in batches from the top down, and a barrier parts a batch's reads from its writes. */
#include "sort/classic/algorithms.h"
#include "sort/classic/cuda/packed_keys.cuh"

constexpr int THREADS = 1024;
template <typename Radix> constexpr int ITEMS = 64 / sizeof(Radix);

/* A launch moves about this many keys at most, so the host can report progress and be stopped. */
constexpr size_t LAUNCH_MOVES = (size_t)1 << 28;

/* The number of the sorted keys that are not above key. Each step tests one key a thread, and so
 * narrows the range about a thousandfold. Every thread must call this. */
template <typename Radix>
WKI_DEVICE size_t place_of(Radix radix_key, const Radix *sorted, size_t count)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t step = (high - low) / (THREADS + 1) + 1;
        size_t probe = low + (threadIdx.x + 1) * step - 1;
        low += (size_t)__syncthreads_count(probe < high && sorted[probe] <= radix_key) * step;
        high = wki_min(high, low + step - 1);
    }
    return low;
}

/* Moves packed[place, end) up by one. Every thread must call this. */
template <typename Radix> WKI_DEVICE void shift_up(Radix *packed, size_t place, size_t end)
{
    while (end > place) {
        int count = (int)wki_min(end - place, THREADS * ITEMS<Radix>);
        end -= (size_t)count;
        Radix *mine = packed + end + threadIdx.x;
        int left = count - (int)threadIdx.x;
        Radix held[ITEMS<Radix>];
        WKI_UNROLL
        for (int j = 0; j < ITEMS<Radix>; j++)
            held[j] = j * THREADS < left ? mine[j * THREADS] : 0;
        __syncthreads();
        WKI_UNROLL
        for (int j = 0; j < ITEMS<Radix>; j++)
            if (j * THREADS < left)
                mine[j * THREADS + 1] = held[j];
    }
}

template <typename Radix>
static __global__ void __launch_bounds__(THREADS)
    insert_keys(Radix *packed, size_t first, size_t end)
{
    await_earlier_work();
    for (size_t sorted = first; sorted < end; sorted++) {
        Radix radix_key = packed[sorted];
        if (packed[sorted - 1] <= radix_key)
            continue;
        size_t place = place_of(radix_key, packed, sorted);
        shift_up(packed, place, sorted);
        if (threadIdx.x == 0)
            packed[place] = radix_key;
        __syncthreads();
    }
}

template <typename Radix> static wk_status sort(wk_context *ctx, Radix *d_packed, size_t count)
{
    wk_status st = WK_OK;
    for (size_t first = 1, end = 0; first < count && st == WK_OK; first = end) {
        end = wki_min(first + wki_min(LAUNCH_MOVES / first + 1, 16384), count);
        st = wki_cuda_check(ctx,
                            launch_chained(wki_cuda_of(ctx), insert_keys<Radix>, {1, THREADS, 0},
                                           d_packed, first, end),
                            "sorting");
        if (st == WK_OK && end < count)
            st = wki_gpu_wait(ctx);
        if (st == WK_OK && end < count)
            st = wki_progress(ctx, "sort", end, count);
    }
    return st;
}

wk_status wki_cuda_insertion(wk_context *ctx, const wki_packed_keys *packed, wki_layout *layout)
{
    if (wki_planning(layout))
        return WK_OK;
    return with_radix_type(packed, [&](auto radix_key) {
        return sort(ctx, static_cast<decltype(radix_key) *>(packed->data), packed->count);
    });
}
