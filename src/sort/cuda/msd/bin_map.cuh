/* Maps from words to bins. Each never falls as the word rises, which is all that a right result
 * needs; how evenly it spreads the words decides the speed. */
#ifndef WKI_MSD_BIN_MAP_CUH
#define WKI_MSD_BIN_MAP_CUH

#include "sort/cuda/msd/word.cuh"

/* The top 32 bits of a distance, after shift has removed its leading zeros. */
template <typename Word> WKI_DEVICE uint32_t place_of(Word distance, uint32_t shift)
{
    return (uint32_t)((Word)(distance << shift) >> (WORD_BITS<Word> - 32));
}

/* A CDF whose line needs no more shift than this can go by a wide word's top 32 bits, in a third
 * of the instructions. That leaves at least 256 of their values to an average bin. */
constexpr uint32_t MOST_COARSE_SHIFT = 10;

template <typename Word> WKI_DEVICE uint32_t top_of(Word word)
{
    return place_of(word, 0);
}

/* Bins of equal width; one word each where the range is narrow enough. */
template <typename Word> struct linear_map {
    Word least, most;
    uint32_t shift, scale;

    WKI_DEVICE linear_map over(Word least, Word most, uint32_t bins)
    {
        Word range = (most - least) | 1;
        uint32_t shift = leading_zeros(range);
        if (most - least < bins)
            return {least, most, shift, 1U << (WORD_BITS<Word> - shift)};
        /* The factor is 2^32 less far more than the division's error. */
        float scale = __fdividef((float)bins * 4294900000.0F, (float)place_of(range, shift));
        return {least, most, shift, (uint32_t)scale};
    }

    /* For a word within the bounds. */
    __device__ uint32_t inside(Word word) const
    {
        return __umulhi(place_of<Word>(word - least, shift), scale);
    }

    __device__ uint32_t operator()(Word word) const
    {
        return inside(lesser(greater(word, least), most));
    }
};

/* The line of words with a gap cut out, stretched to fill the word. */
template <typename Word> struct squeezed_line {
    Word least, most, gap_start, gap;
    uint32_t shift;

    WKI_DEVICE squeezed_line of(const wki_msd_segment &segment, const wki_sampled_cdf &cdf)
    {
        return {narrow<Word>(segment.least), narrow<Word>(segment.most),
                narrow<Word>(cdf.gap_start), narrow<Word>(cdf.gap), cdf.shift};
    }

    /* For a shift up to MOST_COARSE_SHIFT, where least and gap have no lower bits. */
    __device__ squeezed_line<uint32_t> coarse() const
    {
        return {top_of(least), top_of(most), top_of(gap_start), top_of(gap), shift};
    }

    __device__ Word distance(Word word) const
    {
        word = lesser(greater(word, least), most);
        Word skipped = word > gap_start ? lesser<Word>(word - gap_start, gap) : 0;
        return word - least - skipped;
    }

    __device__ uint32_t place(Word word) const
    {
        return place_of(distance(word), shift);
    }
};

/* A cell of the CDF holds where its bins start and how many they are, in eighths of a bin. */
constexpr uint32_t CDF_STEPS_PER_BIN = 8;
static_assert(WKI_MSD_MAX_PITCH * CDF_STEPS_PER_BIN <= 65536, "a cell's halves would overflow");

WKI_DEVICE uint32_t cdf_cell(uint32_t first_step, uint32_t steps)
{
    return first_step << 16 | steps;
}

WKI_DEVICE uint32_t cell_of_place(uint32_t place)
{
    return place >> (32 - WKI_CDF_BITS);
}

/* Bins of equal expected weight: linear within each cell of the line. */
template <typename Word> struct cdf_map {
    squeezed_line<Word> line;
    const uint32_t *cells;

    __device__ uint32_t operator()(Word word) const
    {
        uint32_t place = line.place(word);
        uint32_t cell = cells[cell_of_place(place)];
        uint32_t fraction = place << WKI_CDF_BITS >> 16;
        /* The low half of cell adds one more 65536th of its steps, which ends where the next cell
         * starts. */
        return (cell + fraction * (cell & 0xFFFF)) / (65536 * CDF_STEPS_PER_BIN);
    }
};

#endif
