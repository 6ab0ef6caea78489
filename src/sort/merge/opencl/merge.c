#include "backends/opencl/launch.h"
#include "sort/merge/opencl/job.h"

extern const char wki_merge_cl[];

#define JOB wki_merge_launch
static const wki_opencl_source MERGE = {
    WKI_SOURCE_OF(merge, JOB),
    .pointers = {WKI_POINTER(merging.a.keys), WKI_POINTER(merging.a.values),
                 WKI_POINTER(merging.b.keys), WKI_POINTER(merging.b.values),
                 WKI_POINTER(merging.keys), WKI_POINTER(merging.values), WKI_POINTER(reports)}};

wk_status wki_opencl_merge(wk_context *ctx, const wki_merging *job, wki_layout *layout)
{
    size_t count = wki_planning(layout) ? 0 : job->a.count + job->b.count;
    return wki_opencl_launch(ctx, &MERGE, NULL, "merge", wki_opencl_groups_for(ctx, count),
                             &(wki_merge_launch){*job, NULL});
}

wk_status wki_opencl_find_disorder(wk_context *ctx, const wki_merging *job,
                                   const wki_merge_input *input, wki_layout *layout, size_t *first)
{
    if (wki_planning(layout))
        return WK_OK;
    wki_merge_launch launch = {*job, wki_opencl_reports(ctx)};
    launch.merging.a = *input;
    wk_status st = wki_opencl_launch(ctx, &MERGE, NULL, "find_disorder",
                                     wki_opencl_groups_for(ctx, input->count), &launch);
    return st == WK_OK ? wki_opencl_least_report(ctx, first) : st;
}
