/* The public sorts of segments. */
#include "warpkit/sort_segments.h"

#include "core/placement/choice.h"
#include "sort/cpu/team.h"
#include "sort/segments.h"

#include <math.h>

enum { KEYS, VALUES, OFFSETS };

/* On one thread of an EPYC. The model has 4-byte keys in segments of 100. Those past 256
 * keys, and floats, each take a fifth longer. */
static double ns_per_key(double item_bytes, double segment_keys, bool is_float)
{
    double ns = 0.6 * item_bytes * (segment_keys > 256 ? 1.2 : 1) * (is_float ? 1.2 : 1);
    return fmax(ns, fmin(150 / segment_keys, 9));
}

wk_status wki_refuse_segment(wk_context *ctx, size_t segment, size_t begin, size_t end,
                             size_t key_count)
{
    if (begin > end)
        return wki_fail(ctx, WK_BAD_INPUT,
                        "offsets[%zu] is %zu, below the %zu before it: offsets must never fall",
                        segment + 1, end, begin);
    return wki_fail(ctx, WK_BAD_INPUT, "offsets[%zu] is %zu, past the %zu keys", segment + 1, end,
                    key_count);
}

static wk_status work(wk_context *ctx, wki_frame *frame, wki_layout *layout)
{
    wki_word_job *job = frame->job;
    static const size_t none[] = {0, 0};
    size_t entries = frame->call->arrays[OFFSETS].count;
    wki_segments segments = {entries ? frame->data[OFFSETS] : none, entries ? entries - 1 : 0};
    if (frame->processor == WKI_CPU)
        return wki_cpu_sort_segments(ctx, &job->job, segments, layout);
    job->detail = &segments;
    wk_status st = wki_sort_as_words(ctx, frame, layout);
    job->detail = NULL;
    return st;
}

static wk_status run(wk_context *ctx, wki_sort_job sort, const size_t *offsets,
                     size_t segment_count, unsigned flags)
{
    static const wki_word_method on_gpu = {{WKI_ON_CPU(NULL), WKI_ON_CUDA(wki_cuda_sort_segments)},
                                           true};
    wki_word_job job = {sort, &on_gpu, NULL};
    wki_call call;
    wk_status st = wki_sort_call(ctx, &job.job, flags, WK_DESCENDING, &call);
    if (st == WK_OK)
        st = wki_check_size(ctx, "offsets", segment_count, sizeof *offsets);
    if (st != WK_OK || sort.count == 0)
        return st;
    wki_call_add(&call, "offsets", offsets, segment_count ? segment_count + 1 : 0, sizeof *offsets,
                 sizeof *offsets, WKI_READ);
    call.job = &job;
    call.methods[WKI_BACKEND_CPU] = (wki_method){"segments shared among threads", work, work};
    call.methods[WKI_BACKEND_CUDA] = (wki_method){"segments by length", work, work};
    double item_bytes = (double)(wki_type_bytes(sort.type) + sort.value_size);
    double segment_keys = (double)sort.count / (double)wki_max(segment_count, 1);
    wki_cost cost = wki_cost_of(WKI_WORK_SEGMENTS, (double)sort.count);
    cost.weight[WKI_CPU] = ns_per_key(item_bytes, segment_keys, wki_type_is_float(sort.type)) /
                           ns_per_key(4, 100, false);
    cost.weight[WKI_GPU] = item_bytes / 4;
    cost.serial = wki_team_size(&wki_usual_cpu_limits, wki_threads(ctx), sort.count) == 1;
    call.cost = cost;
    return wki_call_run(ctx, &call);
}

wk_status wk_sort_segments(wk_context *ctx, wk_type type, void *keys, size_t count,
                           const size_t *offsets, size_t segment_count, unsigned flags)
{
    return run(ctx, wki_job_of(WKI_SORT_KEYS, type, keys, NULL, 0, count), offsets, segment_count,
               flags);
}

wk_status wk_argsort_segments(wk_context *ctx, wk_type type, const void *keys, size_t count,
                              const size_t *offsets, size_t segment_count, int64_t *order,
                              unsigned flags)
{
    return run(ctx, wki_job_of(WKI_SORT_ORDER, type, keys, order, sizeof *order, count), offsets,
               segment_count, flags);
}

wk_status wk_sort_pairs_segments(wk_context *ctx, wk_type type, void *keys, void *values,
                                 size_t value_size, size_t count, const size_t *offsets,
                                 size_t segment_count, unsigned flags)
{
    return run(ctx, wki_job_of(WKI_SORT_PAIRS, type, keys, values, value_size, count), offsets,
               segment_count, flags);
}
