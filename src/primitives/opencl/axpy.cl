/* Macro: TYPE. */
#include "primitives/elementwise.h"
#include "primitives/opencl/jobs.h"

KERNEL(axpy)
{
    TAKE_JOB(job);
    if (!HAS_DOUBLES && wki_type_is_float(TYPE))
        job.alpha.f64 = job.narrow_alpha;
    if (get_global_id(0) < job.all.count)
        wki_axpy_at(TYPE, job.alpha, job.all.x, job.all.y, job.all.out, get_global_id(0));
}
