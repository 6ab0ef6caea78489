/* A work-group strides over the array, and counts in local memory if the bins fit there. */
#include "primitives/opencl/jobs.h"

enum { LOCAL_BINS = 32 * GROUP };

KERNEL(count_bins)
{
    TAKE_JOB(job);
    local uint counts[LOCAL_BINS];
    uint local_bins = job.bins.count <= LOCAL_BINS ? job.bins.count : 0;
    for (uint bin = item_in_group(); bin < local_bins; bin += GROUP)
        counts[bin] = 0;
    SYNC();
    for (size_t i = get_global_id(0); i < job.all.count; i += get_global_size(0)) {
        int bin = wki_bin_of(&job.bins, wki_real_at(job.all.type, job.all.x, i));
        if (bin < local_bins)
            atomic_inc(counts + bin);
        else if (bin < job.bins.count)
            add_to_total(job.all.counts + bin, 1);
    }
    SYNC();
    for (uint bin = item_in_group(); bin < local_bins; bin += GROUP)
        add_to_total(job.all.counts + bin, counts[bin]);
}
