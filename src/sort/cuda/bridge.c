/* The shapes of sort/sort.h that the CUDA methods can do; the others are refused. */
#include "sort/cuda/passes.h"
#include "sort/segments.h"

static bool is_taken(const wki_sort_shape *s)
{
    bool one_output = s->order_bytes ? !s->writes_keys && !s->value_size : s->writes_keys;
    return !s->key_bits && !s->row_length && !s->has_live_count && s->order_bytes != 4 &&
           one_output &&
           (!s->offset_bytes ||
            (s->offset_bytes == 8 && !s->no_wait && (s->order_from_zero || !s->order_bytes)));
}

static wki_sort_job job_for(const wki_sort_shape *s, const wki_sort_arrays *a)
{
    wki_sort_job job = s->order_bytes
                           ? wki_job_of(WKI_SORT_ORDER, s->type, a->keys, a->order, 8, s->count)
                           : wki_job_of(s->value_size ? WKI_SORT_PAIRS : WKI_SORT_KEYS, s->type,
                                        a->sorted_keys, a->sorted_values, s->value_size, s->count);
    job.descending = s->descending;
    job.no_wait = s->no_wait;
    return job;
}

static wk_status sort_segments(wk_context *ctx, const wki_sort_shape *s, const wki_sort_arrays *a,
                               wki_layout *layout)
{
    static const wki_word_method method = {{WKI_ON_CPU(NULL), WKI_ON_CUDA(wki_cuda_sort_segments)},
                                           true};
    wki_segments segments = {a->offsets, s->segment_count};
    wki_word_job job = {job_for(s, a), &method, &segments};
    wki_frame frame = {.job = &job,
                       .processor = WKI_GPU,
                       .backend = WKI_BACKEND_CUDA,
                       .data = {job.job.keys, job.job.values}};
    return wki_sort_as_words(ctx, &frame, layout);
}

size_t wki_cuda_sort_scratch_bytes(const wk_context *ctx, const wki_sort_shape *shape)
{
    const wki_sort_arrays none = {0};
    wki_sort_job job = job_for(shape, &none);
    if (!shape->offset_bytes)
        return wki_cuda_sort_job_scratch_bytes(ctx, &job);
    wki_layout layout = {NULL, 0};
    sort_segments((wk_context *)ctx, shape, &none, &layout);
    return layout.bytes + 1;
}

wk_status wki_cuda_sort(wk_context *ctx, const wki_sort_shape *shape, const wki_sort_arrays *arrays,
                        void *d_scratch, const char **method)
{
    if (!is_taken(shape))
        return wki_fail(ctx, WK_BAD_ARGUMENT, "these options are not supported on the GPU yet");
    wk_status st = WK_OK;
    if (shape->writes_keys && arrays->sorted_keys != arrays->keys)
        st = wki_gpu_copy(ctx, arrays->sorted_keys, WK_DEVICE, arrays->keys, WK_DEVICE,
                          shape->count * wki_type_bytes(shape->type));
    if (st == WK_OK && arrays->sorted_values != arrays->values)
        st = wki_gpu_copy(ctx, arrays->sorted_values, WK_DEVICE, arrays->values, WK_DEVICE,
                          shape->count * shape->value_size);
    if (st != WK_OK)
        return st;
    wki_sort_job job = job_for(shape, arrays);
    *method = "segments by length";
    return shape->offset_bytes ? sort_segments(ctx, shape, arrays, &(wki_layout){d_scratch, 0})
                               : wki_cuda_sort_job(ctx, &job, d_scratch, method);
}
