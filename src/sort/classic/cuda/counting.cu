/* Counting sort: a histogram, a scan of it, and a scatter.
 *
 * Keys alone need no scatter, since the scanned counts say which key belongs in each place. Keys
 * with positions are scattered stably: each warp has a stretch of them and counters of its own, and
 * goes through its stretch in order. */
#include "sort/classic/cuda/bins.cuh"

/* ---- Keys alone ---- */

constexpr int COUNT_THREADS = 1024;
template <typename Radix> constexpr int COUNT_ITEMS = 64 / sizeof(Radix);

/* Past this many slices, reading the keys for each costs more than global atomics do. */
constexpr size_t MOST_SLICES = 12;

/* Adds one to a counter of one byte. Four share the word that the atomic works on, so a counter
 * that overflows carries into the next: the global counts make up for both. */
WKI_DEVICE void count_in_byte(uint32_t *bytes, uint32_t bin, total *counts)
{
    uint32_t shift = bin % 4 * 8;
    uint32_t held = atomicAdd(&bytes[bin / 4], 1U << shift) >> shift;
    for (; (held & 255) == 255; held >>= 8, bin++) {
        atomicAdd(&counts[bin], (total)256);
        if (bin % 4 < 3)
            atomicAdd(&counts[bin + 1], ~(total)0);
    }
}

/* Shared atomics are many times faster than global ones, but shared memory is small. So a block
 * counts only one slice of the bins; the blocks of the other slices read the same keys at about the
 * same time, mostly from the cache. Where all bins fit with four bytes each, they get those. */
template <typename Radix, bool IN_BYTES>
static __global__ void __launch_bounds__(COUNT_THREADS)
    count_slices(wki_packed_keys packed, wki_key_bins bins, uint32_t slice_bins, uint32_t slices,
                 total *counts)
{
    constexpr int ITEMS = COUNT_ITEMS<Radix>;
    constexpr size_t TILE = COUNT_THREADS * ITEMS;
    uint32_t *shared = &launch_shared<uint32_t>();
    uint32_t first_bin = blockIdx.x % slices * slice_bins;
    counts += first_bin;
    for (uint32_t i = threadIdx.x; i < slice_bins / (IN_BYTES ? 4 : 1); i += COUNT_THREADS)
        shared[i] = 0;
    __syncthreads();
    await_earlier_work();

    auto count = [&](Radix radix_key) {
        uint32_t bin = bin_of(bins, 0, radix_key) - first_bin;
        if (!IN_BYTES)
            atomicAdd(&shared[bin], 1U);
        else if (bin < slice_bins)
            count_in_byte(shared, bin, counts);
    };
    const auto *keys = static_cast<const Radix *>(packed.data);
    size_t first = blockIdx.x / slices * TILE;
    for (; first + TILE <= packed.count; first += gridDim.x / slices * TILE) {
        Radix held[ITEMS];
        WKI_UNROLL
        for (int j = 0; j < ITEMS; j++)
            held[j] = keys[first + threadIdx.x + j * COUNT_THREADS];
        encode_each(packed.order, held);
        WKI_UNROLL
        for (Radix radix_key : held)
            count(radix_key);
    }
    for (size_t i = first + threadIdx.x; i < packed.count; i += COUNT_THREADS)
        count(encode(packed.order, keys[i]));
    __syncthreads();
    for (uint32_t bin = threadIdx.x; bin < slice_bins; bin += COUNT_THREADS) {
        uint32_t counted = IN_BYTES ? shared[bin / 4] >> bin % 4 * 8 & 255 : shared[bin];
        if (counted)
            atomicAdd(&counts[bin], (total)counted);
    }
}

constexpr int FILL_THREADS = 256;
constexpr int FILL_WARP_KEYS = 4096;

/* The first bin that ends after place. Every lane must call this. */
WKI_DEVICE size_t bin_at(const total *ends, size_t low, size_t high, size_t place)
{
    while (low < high) {
        size_t step = (high - low) / (WARP_LANES + 1) + 1;
        size_t probe = low + (size_t)(lane_index() + 1) * step - 1;
        low += count_bits(__ballot_sync(ALL_LANES, probe < high && ends[probe] <= place)) * step;
        high = wki_min(high, low + step - 1);
    }
    return low;
}

/* A warp writes a stretch of the keys. Its lanes hold the ends of 32 bins at a time, and each key
 * finds its bin among those by shuffles. */
template <typename Radix>
static __global__ void __launch_bounds__(FILL_THREADS)
    fill_keys(wki_packed_keys packed, wki_key_bins bins, const total *ends)
{
    await_earlier_work();
    size_t first = warp_in_grid<FILL_THREADS>() * FILL_WARP_KEYS;
    if (first >= packed.count)
        return;
    int lane = lane_index();
    int count = (int)wki_min(FILL_WARP_KEYS, packed.count - first);
    Radix *to = static_cast<Radix *>(packed.data) + first;
    size_t bin = 0;
    for (int done = 0, end = 0, step = 0; done < count; done = end, bin += WARP_LANES) {
        /* Search at the start, and after empty bins, of which there may be millions more. */
        if (step == 0)
            bin = bin_at(ends, bin, bins.count, first + done);
        int my_end = (int)wki_min(ends[wki_min(bin + lane, bins.count - 1)] - first, count);
        Radix my_key = decode(packed.order, (Radix)(bins.least + ((bin + lane) << bins.shift)));
        end = __shfl_sync(ALL_LANES, my_end, WARP_LANES - 1);
        step = end - done;
        for (int row = done & -WARP_LANES; row < end; row += WARP_LANES) {
            int holder = 0;
            WKI_UNROLL
            for (int half = WARP_LANES / 2; half > 0; half /= 2)
                holder +=
                    __shfl_sync(ALL_LANES, my_end, holder + half - 1) <= row + lane ? half : 0;
            Radix key = key_of_lane(my_key, holder);
            if (row + lane >= done && row + lane < end)
                to[row + lane] = key;
        }
    }
}

template <typename Radix>
static cudaError_t count_keys(const wki_cuda_device *gpu, const wki_packed_keys *packed,
                              wki_key_bins bins, total *d_counts)
{
    size_t room = gpu->block_shared_bytes;
    size_t slices = wki_divide_up(bins.count, room);
    if (slices > MOST_SLICES || packed->count < bins.count)
        return launch_chained(gpu, count_by_atomics<Radix>, pass_over(packed->count), *packed, bins,
                              d_counts);
    bool in_bytes = bins.count * sizeof(uint32_t) > room;
    size_t slice_bins = wki_round_up(wki_divide_up(bins.count, slices), 4);
    size_t tiles = wki_divide_up(packed->count, COUNT_THREADS * COUNT_ITEMS<Radix>);
    /* A block must not count to 2^32. */
    size_t teams =
        wki_max(wki_min(tiles, (size_t)gpu->multiprocessors / slices), (packed->count >> 31) + 1);
    launch_shape shape = {teams * slices, COUNT_THREADS, slice_bins * (in_bytes ? 1 : 4)};
    return launch_chained(gpu, in_bytes ? count_slices<Radix, true> : count_slices<Radix, false>,
                          shape, *packed, bins, (uint32_t)slice_bins, (uint32_t)slices, d_counts);
}

template <typename Radix>
static wk_status count_and_fill(wk_context *ctx, const wki_packed_keys *packed, wki_key_bins bins,
                                wki_layout *layout)
{
    /* Carries can pass through the bytes after the last bin. */
    counters table(layout, bins.count + 4);
    if (wki_planning(layout))
        return WK_OK;
    cudaError_t error = table.clear(wki_cuda_of(ctx));
    if (error == cudaSuccess)
        error = count_keys<Radix>(wki_cuda_of(ctx), packed, bins, table.d_counts);
    wk_status st = wki_cuda_check(ctx, error, "counting keys");
    if (st == WK_OK)
        st = table.scan(ctx, false);
    if (st != WK_OK)
        return st;
    size_t blocks = wki_divide_up(packed->count, FILL_WARP_KEYS * (FILL_THREADS / WARP_LANES));
    return wki_cuda_check(ctx,
                          launch_chained(wki_cuda_of(ctx), fill_keys<Radix>,
                                         {blocks, FILL_THREADS, 0}, *packed, bins, table.d_counts),
                          "writing keys");
}

/* ---- Keys with positions ---- */

constexpr int MOST_DIGIT_BITS = 10;
constexpr int SCATTER_ROWS = 8;

template <typename Radix> struct stable_pass {
    const Radix *from;
    Radix *to;
    size_t count, stretch;
    wki_key_bins bins;
    int shift;
    uint32_t digits;
    total *table; /* by digit, and then by warp */

    /* Calls use(key, digit) for the warp's stretch, in order, a row of 32 at a time. Past its end
     * the digit is digits. */
    template <typename Use> __device__ void each_key(Use use) const
    {
        size_t end = wki_min((blockIdx.x + 1) * stretch, count);
        for (size_t row = blockIdx.x * stretch; row < end; row += SCATTER_ROWS * WARP_LANES) {
            size_t mine = row + threadIdx.x;
            Radix held[SCATTER_ROWS];
            WKI_UNROLL
            for (int j = 0; j < SCATTER_ROWS; j++)
                held[j] = from[wki_min(mine + j * WARP_LANES, end - 1)];
            WKI_UNROLL
            for (int j = 0; j < SCATTER_ROWS; j++) {
                uint32_t bin = bin_of(bins, BITS_OF<Radix> / 2, held[j]);
                use(held[j], mine + j * WARP_LANES < end ? bin >> shift & (digits - 1) : digits);
            }
        }
    }
};

template <typename Radix>
static __global__ void __launch_bounds__(WARP_LANES) count_digits(stable_pass<Radix> pass)
{
    __shared__ uint32_t counts[(1 << MOST_DIGIT_BITS) + 1];
    for (uint32_t digit = threadIdx.x; digit <= pass.digits; digit += WARP_LANES)
        counts[digit] = 0;
    __syncwarp();
    await_earlier_work();
    pass.each_key([&](Radix, uint32_t digit) { atomicAdd(&counts[digit], 1U); });
    __syncwarp();
    for (uint32_t digit = threadIdx.x; digit < pass.digits; digit += WARP_LANES)
        pass.table[(size_t)digit * gridDim.x + blockIdx.x] = counts[digit];
}

template <typename Radix>
static __global__ void __launch_bounds__(WARP_LANES) scatter_stably(stable_pass<Radix> pass)
{
    __shared__ total places[1 << MOST_DIGIT_BITS];
    await_earlier_work();
    for (uint32_t digit = threadIdx.x; digit < pass.digits; digit += WARP_LANES)
        places[digit] = pass.table[(size_t)digit * gridDim.x + blockIdx.x];
    pass.each_key([&](Radix radix_key, uint32_t digit) {
        unsigned alike = __match_any_sync(ALL_LANES, digit);
        __syncwarp();
        total end =
            digit < pass.digits ? places[digit] + count_bits(alike & lanes_through_mine()) : 0;
        __syncwarp();
        if (end == 0)
            return;
        pass.to[end - 1] = radix_key;
        if ((alike & ~lanes_through_mine()) == 0)
            places[digit] = end;
    });
}

template <typename Radix>
static wk_status count_and_scatter(wk_context *ctx, const wki_packed_keys *packed,
                                   wki_key_bins bins, wki_layout *layout)
{
    const wki_cuda_device *gpu = wki_cuda_of(ctx);
    wki_digits plan = wki_digits_for(&bins, MOST_DIGIT_BITS);
    size_t count = packed->count;
    size_t stretch = wki_round_up(
        wki_max(wki_divide_up(count, 16 * (size_t)gpu->multiprocessors), (size_t)1 << plan.bits),
        SCATTER_ROWS * WARP_LANES);
    launch_shape shape = {wki_divide_up(count, stretch), WARP_LANES, 0};
    Radix *sides[] = {static_cast<Radix *>(packed->data), take<Radix>(layout, count)};
    counters table(layout, shape.blocks << plan.bits);
    if (wki_planning(layout))
        return WK_OK;
    wk_status st = WK_OK;
    for (int i = 0; i < plan.passes && st == WK_OK; i++) {
        stable_pass<Radix> pass = {sides[i % 2], sides[1 - i % 2], count,           stretch,
                                   bins,         i * plan.bits,    1U << plan.bits, table.d_counts};
        st = wki_cuda_check(ctx, launch_chained(gpu, count_digits<Radix>, shape, pass),
                            "counting keys");
        if (st == WK_OK)
            st = table.scan(ctx, true);
        if (st == WK_OK)
            st = wki_cuda_check(ctx, launch_chained(gpu, scatter_stably<Radix>, shape, pass),
                                "placing keys");
    }
    if (st != WK_OK || plan.passes % 2 == 0)
        return st;
    return wki_gpu_copy(ctx, sides[0], WK_DEVICE, sides[1], WK_DEVICE, count * sizeof(Radix));
}

wk_status wki_cuda_counting(wk_context *ctx, const wki_packed_keys *packed, wki_layout *layout)
{
    auto *sort = packed->position_bits == 64   ? count_and_scatter<uint128>
                 : packed->position_bits == 32 ? count_and_scatter<uint64_t>
                 : packed->bytes == 8          ? count_and_fill<uint64_t>
                                               : count_and_fill<uint32_t>;
    return sort(ctx, packed, *static_cast<const wki_key_bins *>(packed->detail), layout);
}
