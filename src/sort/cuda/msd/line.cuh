/* Finding the stretch of keys in use, from one sample a thread. */
#ifndef WKI_MSD_LINE_CUH
#define WKI_MSD_LINE_CUH

#include "sort/cuda/msd/bin_map.cuh"

constexpr int SAMPLING_THREADS = WKI_CDF_CELLS;

/* A random place in the index-th of so many equal parts of the array. */
WKI_DEVICE size_t sample_place(uint32_t count, uint32_t index, uint32_t samples)
{
    double jitter = (double)(uint32_t)(wki_random(index) >> 40) / 16777216;
    return wki_min((size_t)((index + jitter) * count / samples), count - 1);
}

template <typename Radix> WKI_DEVICE Radix add_or_top(Radix a, Radix b)
{
    return a + lesser<Radix>(b, ~a);
}

template <typename Radix> WKI_DEVICE Radix subtract_or_zero(Radix a, Radix b)
{
    return a - lesser(a, b);
}

/* Room is left around the samples, for the tails that they missed. A float's radix keys are
 * logarithmic, so it gets more room towards zero, and the many empty binades between the negative
 * and the positive numbers are the gap. */
template <typename Radix>
WKI_DEVICE squeezed_line<Radix> line_around(extent<Radix> below, extent<Radix> above, bool is_float)
{
    squeezed_line<Radix> line = {lesser(below.least, above.least), greater(below.most, above.most),
                                 0, 0, 0};
    bool two_sided = !below.is_empty() && !above.is_empty();
    Radix hole = two_sided ? above.least - below.most : 0;
    Radix used = line.most - line.least - hole;
    Radix outward = used / 8 + 1;
    Radix inward = is_float ? used / 2 + 1 : outward;
    line.least = subtract_or_zero(line.least, below.is_empty() ? inward : outward);
    line.most = add_or_top(line.most, above.is_empty() ? inward : outward);
    line.gap = subtract_or_zero(hole, inward);
    line.gap_start = line.gap ? below.most + inward / 2 : 0;

    /* Cells are aligned powers of two, so that none straddles two binades. That lengthens the line
     * by less than two cells. */
    Radix length = line.most - line.least - line.gap;
    length = add_or_top<Radix>(length, length / (WKI_CDF_CELLS / 8));
    line.shift = leading_zeros((Radix)(length | (WKI_CDF_CELLS - 1)));
    Radix within_cell = LARGEST<Radix> >> line.shift >> WKI_CDF_BITS;
    line.least &= ~within_cell;
    line.gap &= ~within_cell;
    return line;
}

/* Every thread must call this. Zeros, infinities and NaNs lie far from a float's other values, so
 * they do not shape the line. */
template <typename Key, typename Radix>
WKI_DEVICE squeezed_line<Radix> line_of_samples(const wki_order &order, Radix radix_key,
                                                extent<Radix> all,
                                                extent<Radix> (&of_warps)[3][WARP_LANES])
{
    extent<Radix> below = extent<Radix>::empty();
    extent<Radix> above = extent<Radix>::empty();
    auto zero = (Key)order.infinity; /* the lower of the two zeros' radix keys */
    if (zero) {
        auto encoded = (Key)(radix_key >> (BITS_OF<Radix> - BITS_OF<Key>));
        if (encoded > 0 && encoded < zero)
            below.include(radix_key);
        if (encoded > zero + 1 && encoded <= 2 * zero)
            above.include(radix_key);
        below = block_extent<SAMPLING_THREADS>(below, of_warps[1]);
        above = block_extent<SAMPLING_THREADS>(above, of_warps[2]);
    }
    if (below.is_empty() && above.is_empty())
        return line_around(below, all, false);
    return line_around(below, above, true);
}

#endif
