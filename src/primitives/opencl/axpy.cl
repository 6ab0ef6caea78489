/* Macro: TYPE. */
#include "primitives/elementwise.h"
#include "primitives/opencl/jobs.h"

KERNEL(axpy)
{
    TAKE_JOB(job);
    if (!HAS_DOUBLES && wki_type_is_float(TYPE))
        job.alpha.f64 = job.narrow_alpha;
    size_t first = get_group_id(0) * GROUP * WKI_AXPY_ITEM_ELEMENTS + get_local_id(0);
    double reals[WKI_AXPY_ITEM_ELEMENTS];
    ulong integers[WKI_AXPY_ITEM_ELEMENTS];
    /* All loads come before the first store, which could otherwise change what they read. */
#pragma unroll
    for (int k = 0; k < WKI_AXPY_ITEM_ELEMENTS; k++) {
        size_t i = first + k * GROUP;
        if (i < job.all.count && wki_type_is_float(TYPE))
            reals[k] = wki_real_axpy(TYPE, job.alpha, job.all.x, job.all.y, i);
        else if (i < job.all.count)
            integers[k] = wki_integer_axpy(TYPE, job.alpha, job.all.x, job.all.y, i);
    }
#pragma unroll
    for (int k = 0; k < WKI_AXPY_ITEM_ELEMENTS; k++) {
        size_t i = first + k * GROUP;
        if (i < job.all.count && wki_type_is_float(TYPE))
            wki_put_real(TYPE, job.all.out, i, reals[k]);
        else if (i < job.all.count)
            wki_put_integer(TYPE, job.all.out, i, integers[k]);
    }
}
