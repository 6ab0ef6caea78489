#include "primitives/opencl/jobs.h"

KERNEL(gather)
{
    TAKE_JOB(job);
    size_t parts = wki_divide_up(job.item_size, WKI_GATHERED_BYTES);
    size_t i = parts == 1 ? get_global_id(0) : get_global_id(0) / parts;
    if (i >= wki_live_indices(&job))
        return;
    size_t at = (get_global_id(0) - i * parts) * WKI_GATHERED_BYTES;
    size_t bytes = wki_min(WKI_GATHERED_BYTES, job.item_size - at);
    size_t row = job.row_indices < job.index_count ? i / job.row_indices : 0;
    size_t index =
        job.indices ? wki_integer_at(job.index_type, job.indices, i) : i - row * job.row_indices;
    global char *to = (global char *)job.out + i * job.item_size + at;
    if (index < job.count) {
        const global char *items = job.items;
        copy_item(to, items + (row * job.count + index) * job.item_size + at, bytes);
        return;
    }
    for (size_t k = 0; k < bytes; k++)
        to[k] = 0;
    if (job.fault)
        *job.fault = 1 + i;
}
