/* Runs: the heads are marked and compacted, and all else is read from their list. */
#include "primitives/opencl/jobs.h"

KERNEL(mark_heads)
{
    TAKE_JOB(job);
    const wki_run_job *runs = &job.runs;
    size_t i = get_global_id(0);
    if (i < runs->count)
        job.is_head[i] = i == 0 || wki_key_at(runs->type, &job.order, runs->keys, i) !=
                                       wki_key_at(runs->type, &job.order, runs->keys, i - 1);
}

KERNEL(describe_runs)
{
    TAKE_JOB(job);
    const wki_run_job *runs = &job.runs;
    size_t i = get_global_id(0), run_count = *runs->run_count;
    if (i == 0)
        job.heads[run_count] = runs->count;
    if (i < run_count) {
        size_t head = job.heads[i];
        ulong bits = wki_integer_at(runs->type, runs->keys, head);
        if (runs->run_keys)
            wki_put_integer(runs->type, runs->run_keys, i,
                            job.order.sign_bit ? wki_plain_key(&job.order, bits) : bits);
        if (runs->lengths)
            runs->lengths[i] = (i + 1 < run_count ? job.heads[i + 1] : runs->count) - head;
        if (runs->starts)
            runs->starts[i] = wki_origin_of(runs, head);
    }
    if (!runs->inverse || i >= runs->count)
        return;
    size_t low = 0;
    for (size_t high = run_count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        if (job.heads[middle] <= i)
            low = middle;
        else
            high = middle;
    }
    runs->inverse[wki_origin_of(runs, i)] = low;
}
