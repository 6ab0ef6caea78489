/* Finding a segment's parts, and opening a new one. */
#ifndef WKI_MSD_SEGMENT_CUH
#define WKI_MSD_SEGMENT_CUH

#include "backends/cuda/launch.cuh"
#include "sort/cuda/msd/plan.h"

enum class treatment { SETTLED, COUNTED, MOVED };

WKI_DEVICE treatment treatment_of(const wki_msd_segment &segment)
{
    uint64_t range = segment.most.low - segment.least.low;
    if (segment.must_move || range >= segment.bins)
        return treatment::MOVED;
    return range == 0 ? treatment::SETTLED : treatment::COUNTED;
}

WKI_DEVICE wki_msd_segment *segments_of(const wki_msd &msd, int round)
{
    return msd.d_segments[round % 2];
}

/* The first round has a single segment, and no lists of owners. */
WKI_DEVICE uint32_t owner_of_tile(const wki_msd &msd, int round, uint32_t tile)
{
    return round == 0 ? 0 : msd.d_tile_owners[tile];
}

WKI_DEVICE uint32_t *offsets_of(const wki_msd &msd, const wki_msd_segment &segment)
{
    return reinterpret_cast<uint32_t *>(msd.d_tables +
                                        (size_t)segment.table * WKI_TABLE_UNIT_BYTES);
}

WKI_DEVICE uint16_t *row_of(const wki_msd &msd, const wki_msd_segment &segment, uint32_t tile)
{
    size_t pitch = wki_pitch(segment.bins);
    return reinterpret_cast<uint16_t *>(offsets_of(msd, segment) + pitch) + tile * pitch;
}

WKI_DEVICE uint16_t *column_of(const wki_msd &msd, const wki_msd_segment &segment, uint32_t bin)
{
    uint32_t length = wki_column_length(segment.tiles);
    return row_of(msd, segment, length) + (size_t)bin * length;
}

/* Where the segment's tiles start in spare memory. Segments are longer than a tile, so each is
 * shifted further than the one before it, by enough to be aligned at both ends. */
WKI_DEVICE uint32_t spare_start_of(const wki_msd &msd, const wki_msd_segment &segment)
{
    uint32_t shifted = segment.first + segment.first / msd.capacity * 2 * WKI_SPARE_ALIGNMENT;
    return shifted - shifted % WKI_SPARE_ALIGNMENT;
}

WKI_DEVICE uint32_t patches_of(const wki_msd_segment &segment)
{
    return wki_pitch(segment.bins) / WKI_PATCH * ((segment.tiles - 1) / WKI_PATCH + 1);
}

/* Takes tiles, patches and a table from the round for a segment with its count and bins set. */
WKI_DEVICE void reserve_for(const wki_msd &msd, wki_msd_segment &segment, wki_round &round)
{
    segment.tiles = wki_tiles_of(&msd, segment.count);
    size_t table_bytes = wki_pitch(segment.bins) * wki_table_bytes_per_bin(segment.tiles);
    segment.first_tile = atomicAdd(&round.tiles, segment.tiles);
    segment.first_patch = atomicAdd(&round.patches, patches_of(segment));
    segment.table = atomicAdd(&round.table_units, (uint32_t)(table_bytes / WKI_TABLE_UNIT_BYTES));
}

/* The last index in [first, end) whose start is at most place; that of first must be. */
WKI_DEVICE uint32_t last_at_most(const uint32_t *starts, uint32_t first, uint32_t end,
                                 uint32_t place)
{
    while (end - first > 1) {
        uint32_t middle = (first + end) / 2;
        if (starts[middle] <= place)
            first = middle;
        else
            end = middle;
    }
    return first;
}

#endif
