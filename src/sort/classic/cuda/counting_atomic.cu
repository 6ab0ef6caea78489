/* The plain counting sort: global atomics count the keys of each bin, a scan turns the counts into
 * starts, and global atomics hand out the places.
 *
 * They hand them out in any order, so this is not stable by nature. Where keys hold positions,
 * each bin is afterwards sorted as a segment. */
#include "sort/classic/cuda/bins.cuh"

template <typename Radix>
static __global__ void __launch_bounds__(PASS_THREADS)
    place_by_atomics(wki_packed_keys packed, wki_key_bins bins, total *next_places, Radix *to)
{
    each_item(
        packed.count, [&](size_t i) { return static_cast<const Radix *>(packed.data)[i]; },
        [&](size_t, Radix radix_key) {
            to[atomicAdd(&next_places[bin_of(bins, packed.position_bits, radix_key)], (total)1)] =
                radix_key;
        });
}

template <typename Radix>
static wk_status place(wk_context *ctx, const wki_packed_keys *packed, counters table,
                       Radix *d_spare)
{
    const wki_cuda_device *gpu = wki_cuda_of(ctx);
    wki_key_bins bins = *static_cast<const wki_key_bins *>(packed->detail);
    launch_shape shape = pass_over(packed->count);
    cudaError_t error = table.clear(gpu);
    if (error == cudaSuccess)
        error =
            launch_chained(gpu, count_by_atomics<Radix>, shape, *packed, bins, table.d_counts + 1);
    wk_status st = wki_cuda_check(ctx, error, "counting keys");
    if (st == WK_OK)
        st = table.scan(ctx, true);
    if (st == WK_OK)
        st = wki_cuda_check(ctx,
                            launch_chained(gpu, place_by_atomics<Radix>, shape, *packed, bins,
                                           table.d_counts + 1, d_spare),
                            "placing keys");
    if (st != WK_OK)
        return st;
    return wki_gpu_copy(ctx, packed->data, WK_DEVICE, d_spare, WK_DEVICE,
                        packed->count * sizeof(Radix));
}

/* Copies the low 64 bits of each key out, or back. */
static __global__ void copy_lows(const uint64_t *from, size_t from_step, uint64_t *to,
                                 size_t to_step, size_t count)
{
    each_item(
        count, [&](size_t i) { return from[i * from_step]; },
        [&](size_t i, uint64_t low) { to[i * to_step] = low; });
}

/* Atomics place a bin's keys in any order. They differ only in their positions, in the low bits.
 */
static wk_status order_ties(wk_context *ctx, const wki_packed_keys *packed, const counters &table,
                            wki_layout *layout)
{
    wki_sort_shape shape = {};
    shape.type = WK_U64;
    shape.count = packed->count;
    shape.writes_keys = true;
    shape.offset_bytes = sizeof *table.d_counts;
    shape.segment_count = table.count - 1;
    auto *d_lows = take<uint64_t>(layout, packed->count);
    void *d_scratch = wki_layout_take(layout, wki_cuda_sort_scratch_bytes(ctx, &shape), 1);
    if (wki_planning(layout))
        return WK_OK;
    auto copy = [&](const uint64_t *from, size_t from_step, uint64_t *to, size_t to_step) {
        return wki_cuda_check(ctx,
                              launch_chained(wki_cuda_of(ctx), copy_lows, pass_over(packed->count),
                                             from, from_step, to, to_step, packed->count),
                              "ordering ties");
    };
    auto *d_packed = static_cast<uint64_t *>(packed->data);
    size_t step = packed->bytes / sizeof(uint64_t);
    wki_sort_arrays arrays = {d_lows, nullptr, table.d_counts, d_lows, nullptr, nullptr, nullptr};
    const char *method = nullptr;
    wk_status st = copy(d_packed, step, d_lows, 1);
    if (st == WK_OK)
        st = wki_cuda_sort(ctx, &shape, &arrays, d_scratch, &method);
    return st == WK_OK ? copy(d_lows, 1, d_packed, step) : st;
}

wk_status wki_cuda_counting_atomic(wk_context *ctx, const wki_packed_keys *packed,
                                   wki_layout *layout)
{
    /* Placing moves each bin's start on to its end. With a 0 before them, those are offsets. */
    size_t bins = static_cast<const wki_key_bins *>(packed->detail)->count;
    counters table(layout, bins + 1);
    wki_layout for_ties = *layout;
    void *d_spare = wki_layout_take(layout, packed->count, packed->bytes);
    wk_status st = WK_OK;
    if (!wki_planning(layout))
        st = with_radix_type(packed, [&](auto radix_key) {
            return place(ctx, packed, table, static_cast<decltype(radix_key) *>(d_spare));
        });
    if (st == WK_OK && packed->position_bits > 0)
        st = order_ties(ctx, packed, table, &for_ties);
    layout->bytes = wki_max(layout->bytes, for_ties.bytes);
    return st;
}
