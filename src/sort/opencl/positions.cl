#include "sort/opencl/positions.h"
#include "sort/segments.h"

INLINE size_t offset_at(const wki_position_pass *job, size_t s)
{
    return job->offset_bytes == 8 ? ((const global ulong *)job->offsets)[s]
                                  : ((const global uint *)job->offsets)[s];
}

KERNEL(check_offsets)
{
    TAKE_JOB(job);
    size_t s = get_global_id(0);
    if (s < job.segment_count &&
        !wki_segment_is_sound(offset_at(&job, s), offset_at(&job, s + 1), job.count))
        report_least(job.reports, s);
}

KERNEL(label_positions)
{
    TAKE_JOB(job);
    if (get_global_id(0) >= job.count)
        return;
    size_t position = job.positions[get_global_id(0)], low = 0;
    for (size_t high = job.segment_count ? job.segment_count + 1 : 0; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (offset_at(&job, middle) <= position)
            low = middle + 1;
        else
            high = middle;
    }
    job.labels[get_global_id(0)] = low;
}

/* Keys outside every segment get their own places back. */
KERNEL(write_order)
{
    TAKE_JOB(job);
    size_t i = get_global_id(0);
    if (i >= job.count || (job.live_count && i >= *job.live_count))
        return;
    size_t position = job.positions[i], label = job.labels ? job.labels[i] : 0;
    if (job.labels && (label == 0 || label > job.segment_count))
        job.positions[i] = position = i;
    else if (job.labels && !job.order_from_zero)
        position -= offset_at(&job, label - 1);
    if (job.order_bytes == 8)
        ((global ulong *)job.order)[i] = position;
    else if (job.order_bytes == 4)
        ((global uint *)job.order)[i] = position;
}
