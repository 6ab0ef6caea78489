/* One pass over an array, at the speed of memory. */
#ifndef WKI_SORT_PASS_CUH
#define WKI_SORT_PASS_CUH

#include "backends/cuda/launch.cuh"

constexpr int PASS_THREADS = 256;
constexpr int PASS_ITEMS = 8;

/* store(i, load(i)) for every i below count, with a thread's loads all made before its stores. */
template <typename Load, typename Store>
WKI_DEVICE void each_item(size_t count, Load load, Store store)
{
    await_earlier_work();
    constexpr size_t TILE = PASS_THREADS * PASS_ITEMS;
    for (size_t first = blockIdx.x * TILE + threadIdx.x; first < count; first += gridDim.x * TILE) {
        decltype(load(0)) items[PASS_ITEMS];
        WKI_UNROLL
        for (size_t j = 0; j < PASS_ITEMS; j++)
            items[j] = load(wki_min(first + j * PASS_THREADS, count - 1));
        WKI_UNROLL
        for (size_t j = 0; j < PASS_ITEMS; j++)
            if (first + j * PASS_THREADS < count)
                store(first + j * PASS_THREADS, items[j]);
    }
}

static inline launch_shape pass_over(size_t count)
{
    return {wki_min(wki_divide_up(count, PASS_THREADS * PASS_ITEMS), INT32_MAX), PASS_THREADS, 0};
}

#endif
