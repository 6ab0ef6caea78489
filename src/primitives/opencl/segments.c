/* Reductions by row, column, segment and run, on OpenCL. */
#include "backends/opencl/launch.h"
#include "primitives/opencl/jobs.h"

extern const char wki_segment_reduce_cl[];

#define JOB wki_segment_launch
static const wki_opencl_source REDUCE = {
    WKI_SOURCE_OF(segment_reduce, JOB),
    .pointers = {WKI_POINTER(reduction.list.offsets), WKI_POINTER(reduction.list.fault),
                 WKI_POINTER(reduction.x), WKI_POINTER(reduction.results),
                 WKI_POINTER(live_segments)}};
#undef JOB

static wk_status reduce(wk_context *ctx, const wki_segment_launch *job)
{
    const wki_segment_reduction *r = &job->reduction;
    wki_opencl_variant variant = {{{"KIND", (int)r->how.kind},
                                   {"KIND_IS_REAL", r->how.kind == WKI_REAL_SUM},
                                   {"IN_FIXED_POINT", r->in_fixed_point}}};
    wk_status st = wki_opencl_launch(ctx, &REDUCE, &variant, "reduce_short_segments",
                                     wki_opencl_groups_for(ctx, r->list.segment_count), job);
    size_t long_ones = r->x ? wki_opencl_groups_for_long(&r->list, WKI_SHORT_SEGMENT) : 0;
    return st == WK_OK
               ? wki_opencl_launch(ctx, &REDUCE, &variant, "reduce_long_segments", long_ones, job)
               : st;
}

wk_status wki_opencl_reduce_segments(wk_context *ctx, const wki_segment_reduction *job,
                                     wki_layout *scratch)
{
    return wki_planning(scratch) ? WK_OK : reduce(ctx, &(wki_segment_launch){*job, NULL});
}

wk_status wki_opencl_reduce_runs(wk_context *ctx, const wki_segment_reduction *job,
                                 wki_layout *scratch)
{
    size_t *d_heads = NULL;
    wk_status st = wki_opencl_find_heads(ctx, job->runs, scratch, &d_heads);
    if (st != WK_OK || wki_planning(scratch))
        return st;
    wki_segment_launch launch = {*job, job->runs->run_count};
    launch.reduction.list.segment_count = job->list.count;
    launch.reduction.list.offsets = d_heads;
    launch.reduction.list.offset_type = WK_I64;
    return reduce(ctx, &launch);
}
