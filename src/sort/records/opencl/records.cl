#include "sort/records/opencl/job.h"

/* Fields of packed structs lie at any address, so they are read by the byte. */
KERNEL(encode_records)
{
    TAKE_JOB(job);
    size_t i = get_global_id(0);
    if (i >= job.group.count)
        return;
    size_t record = job.order ? job.order[i] : i;
    ulong radix_key = 0;
#pragma unroll
    for (int f = 0; f < WKI_COUNT_OF(job.group.fields); f++) {
        if (f >= job.group.field_count)
            continue;
        size_t bytes = job.group.fields[f].bytes;
        const global char *field = job.group.fields[f].first + record * job.group.fields[f].stride;
        ulong bits = 0;
        for (size_t k = 0; k < bytes; k++)
            bits |= (ulong)(uchar)field[k] << 8 * k;
        radix_key = radix_key << 8 * bytes % 64 |
                    wki_field_radix_key(job.group.fields[f].order, bytes, bits);
    }
    if (job.group.radix_bytes == 8)
        ((global ulong *)job.radix_keys)[i] = radix_key;
    else
        ((global uint *)job.radix_keys)[i] = radix_key;
}
