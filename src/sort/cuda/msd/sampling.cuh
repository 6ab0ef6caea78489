/* Shaping the first round's bins from samples.
 *
 * A first sample of 1024 keys finds the stretch of keys in use, and whether the keys are narrow
 * enough to count, or so deeply nested or so few that the rounds would lose to a plain radix sort.
 * A second, larger sample weighs the cells of that stretch. */
#ifndef WKI_MSD_SAMPLING_CUH
#define WKI_MSD_SAMPLING_CUH

#include "sort/cuda/msd/codec.cuh"
#include "sort/cuda/msd/line.cuh"
#include "sort/cuda/msd/segment.cuh"

template <typename Codec>
WKI_DEVICE typename Codec::Radix sample(const wki_msd &msd, uint32_t index, uint32_t samples)
{
    typename Codec::Radix radix_key = 0;
    Codec::with_reader(
        msd, 0, [&](auto read) { radix_key = read(sample_place(msd.count, index, samples)); });
    return radix_key;
}

/* A sample's depth is the number of 10-bit digits at which it parts from 63 others: about the
 * rounds that it would take, were all of its groups too large for a block. Every thread must call
 * this, and gets the mean of 128 samples in 256ths. Eight threads share each. */
template <typename Radix>
WKI_DEVICE uint32_t mean_depth(const Radix *stretched, uint32_t (&warp_totals)[WARP_LANES])
{
    uint32_t index = threadIdx.x / 8 * 8 + threadIdx.x / 16 % 8;
    uint32_t digits = 0;
    WKI_UNROLL
    for (uint32_t j = 0; j < 8; j++) {
        uint32_t other = index + (threadIdx.x % 8 * 8 + j) * 16 + threadIdx.x % 8;
        Radix difference = stretched[index] ^ stretched[other % SAMPLING_THREADS];
        if (difference)
            digits |= 1U << leading_zeros(difference) / WKI_CDF_BITS;
    }
    for (int partner = 1; partner < 8; partner *= 2)
        digits |= __shfl_xor_sync(ALL_LANES, digits, partner);
    return block_scan<SAMPLING_THREADS>(count_bits(digits), warp_totals).total / 4;
}

/* Every thread must call this, with the same segment. */
WKI_DEVICE void open_first_segment(const wki_msd &msd, wki_msd_segment segment)
{
    uint32_t *offsets = offsets_of(msd, segment);
    for (uint32_t bin = threadIdx.x; bin < wki_pitch(segment.bins); bin += SAMPLING_THREADS)
        offsets[bin] = 0;
    if (threadIdx.x == 0) {
        segment.tiles = wki_tiles_of(&msd, segment.count);
        msd.d_segments[0][0] = segment;
        msd.d_rounds[0] = {1, segment.tiles, patches_of(segment), 0, 0, 0};
    }
}

WKI_DEVICE void report(const wki_msd &msd, int verdict)
{
    if (threadIdx.x == 0 && msd.mailbox) {
        msd.mailbox->verdict = verdict;
        __threadfence_system();
    }
}

template <typename Codec>
__global__ void __launch_bounds__(SAMPLING_THREADS) preview(const __grid_constant__ wki_msd msd)
{
    using Radix = typename Codec::Radix;
    __shared__ extent<Radix> of_warps[3][WARP_LANES];
    __shared__ Radix stretched[SAMPLING_THREADS];
    __shared__ uint32_t warp_totals[WARP_LANES];
    await_earlier_work();
    admit_next_kernel();

    int thread = (int)threadIdx.x;
    Radix radix_key = sample<Codec>(msd, thread, SAMPLING_THREADS);
    wki_sampled_cdf &cdf = *msd.d_cdf;
    cdf.cells[thread] = 0;
    if (thread <= WKI_MSD_MAX_ROUNDS)
        msd.d_rounds[thread] = {};
    extent<Radix> all = block_extent<SAMPLING_THREADS, Radix>({radix_key, radix_key}, of_warps[0]);

    wki_msd_segment segment = {};
    segment.count = msd.count;
    segment.guessed = true;
    segment.bins = msd.count_bins;
    if (!Codec::DISTINCT && all.most - all.least < segment.bins - segment.bins / 16) {
        Radix range = segment.bins - 1;
        Radix least = subtract_or_zero<Radix>(all.least, (range - (all.most - all.least)) / 2);
        least = lesser<Radix>(least, LARGEST<Radix> - range);
        segment.least = widen(least);
        segment.most = widen(least + range);
        report(msd, WKI_COUNTING);
        open_first_segment(msd, segment);
        return;
    }

    squeezed_line<Radix> line =
        line_of_samples<typename Codec::Key>(msd.order, radix_key, all, of_warps);
    stretched[thread] = line.distance(radix_key) << line.shift;
    __syncthreads();
    bool declined = mean_depth(stretched, warp_totals) > msd.most_depth;
    if constexpr (Codec::DISTINCT) {
        /* The positions of a common key would crowd one bin and take a second round, unless the
         * keys lie so close together that bins are finer than they. A sample meets 31 others in its
         * warp. */
        int repeats = __syncthreads_count(
            count_bits(__match_any_sync(ALL_LANES, (uint32_t)(radix_key >> 32))) > 1);
        uint64_t copies = (uint64_t)repeats * msd.count / (SAMPLING_THREADS * (WARP_LANES - 1));
        declined |= msd.mailbox && repeats >= 6 && copies > msd.capacity / 4 &&
                    (all.most - all.least) >> 32 > WKI_MSD_MAX_PITCH;
    }
    report(msd, declined ? WKI_DECLINED : WKI_MOVING);
    if (thread == 0) {
        segment.least = widen(line.least);
        segment.most = widen(line.most);
        segment.follows_cdf = !declined;
        segment.must_move = true;
        msd.d_segments[0][0] = segment;
        cdf.gap_start = widen(line.gap_start);
        cdf.gap = widen(line.gap);
        cdf.shift = line.shift;
        cdf.samplers_done = cdf.most_place = 0;
        cdf.least_place = UINT32_MAX;
    }
}

/* Every thread must call this with its own cell's count: Pearson's test of the cells that lie
 * wholly among the samples, and no excess in the two at the ends. */
WKI_DEVICE bool looks_even(uint32_t count, uint32_t first_cell, uint32_t last_cell,
                           uint32_t (&warp_totals)[3][WARP_LANES])
{
    if (last_cell - first_cell < 64)
        return false;
    bool inner = threadIdx.x > first_cell && threadIdx.x < last_cell;
    auto cells = (float)(last_cell - first_cell - 1);
    uint32_t total = block_scan<SAMPLING_THREADS>(inner ? count : 0, warp_totals[0]).total;
    float mean = fmaxf((float)total / cells, 0.01F);
    float excess = (float)count - mean;
    float term = inner || excess > 0 ? fminf(16 * excess * excess / mean, 1e6F) : 0;
    float sum = (float)block_scan<SAMPLING_THREADS>((uint32_t)term, warp_totals[1]).total / 16;
    return sum < cells + 4 * sqrtf(2 * cells);
}

/* A cell is weighed by the densest that it may be, within reason: as its heavier neighbour, or, at
 * a peak, as its slope would have it. The noise of the sample and the rounding to steps come on
 * top. */
WKI_DEVICE uint32_t weight_of(const uint32_t *counts, int cell)
{
    uint32_t own = counts[cell];
    uint32_t neighbour = max(counts[max(cell - 1, 0)], counts[min(cell + 1, WKI_CDF_CELLS - 1)]);
    uint32_t densest =
        neighbour > own ? min(neighbour, 4 * own + 4) : own + min(own - neighbour, own / 4);
    return densest + min(densest, 16U) + (uint32_t)sqrtf((float)densest);
}

/* Every thread must call this; gives the number of bins. */
WKI_DEVICE uint32_t draw_cdf(const wki_msd &msd, const uint32_t *counts,
                             uint32_t (&warp_totals)[WARP_LANES])
{
    uint32_t weight = weight_of(counts, (int)threadIdx.x);
    block_sums weights = block_scan<SAMPLING_THREADS>(weight, warp_totals);
    auto bins = (uint32_t)wki_min((size_t)msd.first_bins * weights.total / msd.samples,
                                  msd.first_bins_most);
    double steps_per_weight = (double)(bins * CDF_STEPS_PER_BIN - 1) / weights.total;
    auto first_step = (uint32_t)(weights.before * steps_per_weight);
    auto end_step = (uint32_t)((weights.before + weight) * steps_per_weight);
    msd.d_cdf->cells[threadIdx.x] = cdf_cell(first_step, end_step - first_step);
    return bins;
}

template <typename Radix>
WKI_DEVICE Radix packed_key_at(const squeezed_line<Radix> &line, uint32_t place)
{
    return line.least + ((Radix)place << (BITS_OF<Radix> - 32) >> line.shift);
}

template <typename Codec>
__global__ void __launch_bounds__(SAMPLING_THREADS) weigh(const __grid_constant__ wki_msd msd)
{
    using Radix = typename Codec::Radix;
    __shared__ uint32_t counts[WKI_CDF_CELLS];
    __shared__ extent<uint32_t> of_warps[WARP_LANES];
    __shared__ uint32_t warp_totals[3][WARP_LANES];
    uint32_t thread = threadIdx.x;
    counts[thread] = 0;
    await_earlier_work();
    admit_next_kernel();

    wki_msd_segment segment = msd.d_segments[0][0];
    wki_sampled_cdf &cdf = *msd.d_cdf;
    if (!segment.follows_cdf)
        return;
    Radix radix_keys[WKI_SAMPLES_PER_BLOCK / SAMPLING_THREADS];
    uint32_t index = blockIdx.x * WKI_SAMPLES_PER_BLOCK + thread;
    WKI_UNROLL
    for (uint32_t j = 0; j < WKI_COUNT_OF(radix_keys); j++)
        radix_keys[j] = sample<Codec>(msd, index + j * SAMPLING_THREADS, msd.samples);
    auto line = squeezed_line<Radix>::of(segment, cdf);
    __syncthreads();
    auto places = extent<uint32_t>::empty();
    for (Radix radix_key : radix_keys) {
        places.include(line.place(radix_key));
        atomicAdd(&counts[cell_of_place(line.place(radix_key))], 1U);
    }
    places = block_extent<SAMPLING_THREADS>(places, of_warps);
    if (counts[thread])
        atomicAdd(&cdf.cells[thread], counts[thread]);
    if (thread == 0) {
        atomicMin(&cdf.least_place, places.least);
        atomicMax(&cdf.most_place, places.most);
    }
    if (!is_last_block(&cdf.samplers_done))
        return;

    counts[thread] = __ldcg(&cdf.cells[thread]);
    places = {__ldcg(&cdf.least_place), __ldcg(&cdf.most_place)};
    __syncthreads();
    if (!line.gap && looks_even(counts[thread], cell_of_place(places.least),
                                cell_of_place(places.most), warp_totals)) {
        segment.follows_cdf = false;
        Radix least = packed_key_at(line, places.least);
        Radix most = packed_key_at(line, places.most);
        /* The keys reach past the outermost samples by some multiple of the samples' spacing. */
        Radix margin = (most - least) >> (28 - leading_zeros(msd.samples));
        segment.least = widen(subtract_or_zero(least, margin));
        segment.most = widen(add_or_top(most, margin));
        segment.bins = msd.first_bins;
    } else {
        segment.bins = draw_cdf(msd, counts, warp_totals[2]);
    }
    open_first_segment(msd, segment);
}

#endif
