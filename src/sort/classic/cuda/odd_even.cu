/* Odd-even transposition sort (Habermann, 1972): in turn, order every pair of neighbours that
 * begins at an even place, and every one that begins at an odd place. n such phases sort n keys.
 *
 * A key moves one place a phase at most. So a warp that holds a stretch with HALO more keys on
 * each side can run HALO phases in its registers, and the stretch comes out just as if the whole
 * array had run them. The rim of the halo goes wrong, and is thrown away. */
#include "sort/classic/algorithms.h"
#include "sort/classic/cuda/packed_keys.cuh"

constexpr int THREADS = 64;
constexpr int LANE_KEYS = 16;
constexpr int HALO = 128;
constexpr int STRETCH = WARP_LANES * LANE_KEYS - 2 * HALO;

/* Launches between checks of whether the keys are in order; even, to end where they began. */
constexpr int BATCH_LAUNCHES = 16;

/* Sets *moved, if given, unless every key stays where it was. */
template <typename Radix>
static __global__ void __launch_bounds__(THREADS)
    run_phases(const Radix *from, Radix *to, size_t count, volatile int *moved)
{
    await_earlier_work();
    int lane = lane_index();
    auto mine = (int64_t)(warp_in_grid<THREADS>() * STRETCH) - HALO + lane * LANE_KEYS;
    Radix packed[LANE_KEYS];
    WKI_UNROLL
    for (int j = 0; j < LANE_KEYS; j++)
        packed[j] = mine + j < 0 ? 0 : mine + j < (int64_t)count ? from[mine + j] : LARGEST<Radix>;

    for (int phase = 0; phase < HALO; phase += 2) {
        transpose_twice(packed);
        /* The odd pairs that two lanes share. */
        Radix next = key_of_lane(packed[0], lane + 1);
        Radix previous = key_of_lane(packed[LANE_KEYS - 1], lane - 1);
        packed[LANE_KEYS - 1] = lesser(packed[LANE_KEYS - 1], next);
        packed[0] = greater(packed[0], previous);
    }

    bool in_stretch = lane >= HALO / LANE_KEYS && lane < WARP_LANES - HALO / LANE_KEYS;
    bool differs = false;
    WKI_UNROLL
    for (int j = 0; j < LANE_KEYS; j++) {
        if (in_stretch && mine + j < (int64_t)count) {
            differs |= moved && from[mine + j] != packed[j];
            to[mine + j] = packed[j];
        }
    }
    if (__any_sync(ALL_LANES, differs) && lane == 0)
        *moved = 1;
}

template <typename Radix>
static wk_status sort(wk_context *ctx, const wki_packed_keys *packed, wki_layout *layout)
{
    size_t count = packed->count;
    Radix *sides[] = {static_cast<Radix *>(packed->data), take<Radix>(layout, count)};
    if (wki_planning(layout))
        return WK_OK;
    auto *moved = static_cast<volatile int *>(wki_cuda_of(ctx)->mailbox);
    launch_shape shape = {wki_divide_up(count, STRETCH * THREADS / WARP_LANES), THREADS, 0};
    wk_status st = WK_OK;
    bool in_order = false;
    for (size_t phases = 0; st == WK_OK && phases < count && !in_order;) {
        *moved = 0;
        int launches = (int)wki_min(BATCH_LAUNCHES, 2 * wki_divide_up(count - phases, 2 * HALO));
        for (int i = 0; i < launches && st == WK_OK; i++, phases += HALO)
            st = wki_cuda_check(ctx,
                                launch_chained(wki_cuda_of(ctx), run_phases<Radix>, shape,
                                               sides[i % 2], sides[1 - i % 2], count,
                                               i == launches - 1 ? moved : nullptr),
                                "sorting");
        if (st == WK_OK)
            st = wki_gpu_wait(ctx);
        in_order = *moved == 0;
        if (st == WK_OK && phases < count)
            st = wki_progress(ctx, "sort", phases, count);
    }
    return st;
}

wk_status wki_cuda_odd_even(wk_context *ctx, const wki_packed_keys *packed, wki_layout *layout)
{
    return with_radix_type(
        packed, [&](auto radix_key) { return sort<decltype(radix_key)>(ctx, packed, layout); });
}
