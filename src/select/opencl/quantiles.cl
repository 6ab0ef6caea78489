#include "select/opencl/quantile_job.h"

KERNEL(read_quantiles)
{
    TAKE_JOB(job);
    size_t row = get_global_id(0) / job.count, j = get_global_id(0) % job.count;
    if (row < job.all.rows)
        job.all.results[row * job.all.q_count + job.first + j] =
            wki_quantile_of_sorted(&job.all, row, job.q[j]);
}
