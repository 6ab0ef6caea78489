/* Maps from keys to bins. Each never falls as the key rises, which is all that a right result
 * needs; how evenly it spreads the keys decides the speed. */
#ifndef WKI_MSD_BIN_MAP_CUH
#define WKI_MSD_BIN_MAP_CUH

#include "sort/cuda/msd/keys.cuh"

/* The top 32 bits of a distance, after shift has removed its leading zeros. */
template <typename Radix> WKI_DEVICE uint32_t place_of(Radix distance, uint32_t shift)
{
    return (uint32_t)((Radix)(distance << shift) >> (BITS_OF<Radix> - 32));
}

/* A CDF whose line needs no more shift than this can go by a wide key's top 32 bits, in a third
 * of the instructions. That leaves at least 256 of their values to an average bin. */
constexpr uint32_t MOST_COARSE_SHIFT = 10;

template <typename Radix> WKI_DEVICE uint32_t top_of(Radix radix_key)
{
    return place_of(radix_key, 0);
}

/* Bins of equal width; one key each where the range is narrow enough. */
template <typename Radix> struct linear_map {
    Radix least, most;
    uint32_t shift, scale;

    WKI_DEVICE linear_map over(Radix least, Radix most, uint32_t bins)
    {
        Radix range = (most - least) | 1;
        uint32_t shift = leading_zeros(range);
        if (most - least < bins)
            return {least, most, shift, 1U << (BITS_OF<Radix> - shift)};
        /* The factor is 2^32 less far more than the division's error. */
        float scale = __fdividef((float)bins * 4294900000.0F, (float)place_of(range, shift));
        return {least, most, shift, (uint32_t)scale};
    }

    /* For a key within the bounds. */
    __device__ uint32_t inside(Radix radix_key) const
    {
        return __umulhi(place_of<Radix>(radix_key - least, shift), scale);
    }

    __device__ uint32_t operator()(Radix radix_key) const
    {
        return inside(lesser(greater(radix_key, least), most));
    }
};

/* The line of keys with a gap cut out, stretched to fill their width. */
template <typename Radix> struct squeezed_line {
    Radix least, most, gap_start, gap;
    uint32_t shift;

    WKI_DEVICE squeezed_line of(const wki_msd_segment &segment, const wki_sampled_cdf &cdf)
    {
        return {narrow<Radix>(segment.least), narrow<Radix>(segment.most),
                narrow<Radix>(cdf.gap_start), narrow<Radix>(cdf.gap), cdf.shift};
    }

    /* For a shift up to MOST_COARSE_SHIFT, where least and gap have no lower bits. */
    __device__ squeezed_line<uint32_t> coarse() const
    {
        return {top_of(least), top_of(most), top_of(gap_start), top_of(gap), shift};
    }

    __device__ Radix distance(Radix radix_key) const
    {
        radix_key = lesser(greater(radix_key, least), most);
        Radix skipped = radix_key > gap_start ? lesser<Radix>(radix_key - gap_start, gap) : 0;
        return radix_key - least - skipped;
    }

    __device__ uint32_t place(Radix radix_key) const
    {
        return place_of(distance(radix_key), shift);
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
template <typename Radix> struct cdf_map {
    squeezed_line<Radix> line;
    const uint32_t *cells;

    __device__ uint32_t operator()(Radix radix_key) const
    {
        uint32_t place = line.place(radix_key);
        uint32_t cell = cells[cell_of_place(place)];
        uint32_t fraction = place << WKI_CDF_BITS >> 16;
        /* The low half of cell adds one more 65536th of its steps, which ends where the next cell
         * starts. */
        return (cell + fraction * (cell & 0xFFFF)) / (65536 * CDF_STEPS_PER_BIN);
    }
};

#endif
