/* Finding the stretch of words in use, from one sample a thread. */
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

template <typename Word> WKI_DEVICE Word add_or_top(Word a, Word b)
{
    return a + lesser<Word>(b, ~a);
}

template <typename Word> WKI_DEVICE Word subtract_or_zero(Word a, Word b)
{
    return a - lesser(a, b);
}

/* Room is left around the samples, for the tails that they missed. A float's codes are
 * logarithmic, so it gets more room towards zero, and the many empty binades between the negative
 * and the positive numbers are the gap. */
template <typename Word>
WKI_DEVICE squeezed_line<Word> line_around(extent<Word> below, extent<Word> above, bool is_float)
{
    squeezed_line<Word> line = {lesser(below.least, above.least), greater(below.most, above.most),
                                0, 0, 0};
    bool two_sided = !below.is_empty() && !above.is_empty();
    Word hole = two_sided ? above.least - below.most : 0;
    Word used = line.most - line.least - hole;
    Word outward = used / 8 + 1;
    Word inward = is_float ? used / 2 + 1 : outward;
    line.least = subtract_or_zero(line.least, below.is_empty() ? inward : outward);
    line.most = add_or_top(line.most, above.is_empty() ? inward : outward);
    line.gap = subtract_or_zero(hole, inward);
    line.gap_start = line.gap ? below.most + inward / 2 : 0;

    /* Cells are aligned powers of two, so that none straddles two binades. That lengthens the line
     * by less than two cells. */
    Word length = line.most - line.least - line.gap;
    length = add_or_top<Word>(length, length / (WKI_CDF_CELLS / 8));
    line.shift = leading_zeros((Word)(length | (WKI_CDF_CELLS - 1)));
    Word within_cell = LARGEST<Word> >> line.shift >> WKI_CDF_BITS;
    line.least &= ~within_cell;
    line.gap &= ~within_cell;
    return line;
}

/* Every thread must call this. Zeros, infinities and NaNs lie far from a float's other values, so
 * they do not shape the line. */
template <typename Key, typename Word>
WKI_DEVICE squeezed_line<Word> line_of_samples(const wki_order &order, Word word, extent<Word> all,
                                               extent<Word> (&of_warps)[3][WARP_LANES])
{
    extent<Word> below = extent<Word>::empty();
    extent<Word> above = extent<Word>::empty();
    auto zero = (Key)order.infinity; /* the lower of the two zeros' codes */
    if (zero) {
        auto code = (Key)(word >> (WORD_BITS<Word> - WORD_BITS<Key>));
        if (code > 0 && code < zero)
            below.include(word);
        if (code > zero + 1 && code <= 2 * zero)
            above.include(word);
        below = block_extent<SAMPLING_THREADS>(below, of_warps[1]);
        above = block_extent<SAMPLING_THREADS>(above, of_warps[2]);
    }
    if (below.is_empty() && above.is_empty())
        return line_around(below, all, false);
    return line_around(below, above, true);
}

#endif
