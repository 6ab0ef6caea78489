/* Compaction: the tiles' counts, their scan, and then each tile lists what it keeps and copies it.
 */
#include "primitives/opencl/jobs.h"

enum { TILE = GROUP * WKI_ITEM_FLAGS };

/* A bit for each of this work-item's flags. */
INLINE uint own_flags(const wki_compaction *job)
{
    size_t first = get_group_id(0) * TILE + item_in_group() * WKI_ITEM_FLAGS;
    uint flags = 0;
#pragma unroll
    for (int k = 0; k < WKI_ITEM_FLAGS; k++)
        flags |= (uint)(first + k < job->count && job->mask[first + k]) << k;
    return flags;
}

KERNEL(count_tiles)
{
    TAKE_JOB(job);
    local uint words[SCAN_WORDS];
    uint total = 0;
    group_scan(popcount(own_flags(&job.compaction)), words, &total);
    if (item_in_group() == 0)
        job.tile_counts[get_group_id(0)] = total;
}

KERNEL(copy_tiles)
{
    TAKE_JOB(job);
    local uint words[SCAN_WORDS];
    local ushort kept[TILE];
    const wki_compaction *c = &job.compaction;
    uint flags = own_flags(c), total = 0;
    uint place = group_scan(popcount(flags), words, &total);
    for (int k = 0; k < WKI_ITEM_FLAGS; k++)
        if (flags >> k & 1)
            kept[place++] = item_in_group() * WKI_ITEM_FLAGS + k;
    SYNC();
    size_t before = job.tile_counts[get_group_id(0)] - total;
    for (uint i = item_in_group(); i < total; i += GROUP) {
        size_t from = get_group_id(0) * TILE + kept[i];
        if (c->items)
            copy_item((global char *)c->kept + (before + i) * c->item_size,
                      (const global char *)c->items + from * c->item_size, c->item_size);
        else
            ((global size_t *)c->kept)[before + i] = from;
    }
    if (get_group_id(0) == get_num_groups(0) - 1 && item_in_group() == 0)
        *c->kept_count = before + total;
}
