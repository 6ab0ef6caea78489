/* Merging a work-group's partials. */
#include "primitives/opencl/jobs.h"

/* Every work-item must call these. They merge in neighbouring pairs. */

/* Leaves the total of each so many partials in the first of them. */
INLINE void merge_in_pairs(wki_reduction_kind kind, local wki_partial *all, uint count)
{
    for (uint step = 1; step < count; step *= 2) {
        uint left = 2 * step * item_in_group();
        SYNC();
        if (left < GROUP)
            all[left] = wki_merge_partials(kind, all[left], all[left + step]);
    }
    SYNC();
}

INLINE wki_partial merge_in_group(wki_reduction_kind kind, wki_partial own, local wki_partial *all)
{
    all[item_in_group()] = own;
    merge_in_pairs(kind, all, GROUP);
    own = all[0];
    SYNC();
    return own;
}
