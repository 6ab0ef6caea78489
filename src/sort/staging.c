#include "sort/staging.h"

#include "core/gpu.h"
#include "core/memory.h"
#include "core/types.h"
#include "sort/pieces.h"

typedef struct {
    const wki_sort_job *job;
    wk_memory keys_kind, values_kind;
    wki_sort_job on_gpu; /* the same job, on device arrays */
    void *d_scratch;
} staging;

static staging staging_for(const wki_sort_job *job, wk_memory keys_kind, wk_memory values_kind)
{
    if (job->kind == WKI_SORT_KEYS)
        values_kind = WK_DEVICE;
    staging s = {job, keys_kind, values_kind, *job, NULL};
    s.on_gpu.no_wait = job->no_wait && keys_kind == WK_DEVICE && values_kind == WK_DEVICE;
    s.on_gpu.aligned_values = job->kind == WKI_SORT_PAIRS && values_kind == WK_DEVICE &&
                              job->values && (uintptr_t)job->values % job->value_size == 0;
    return s;
}

static size_t lay_out(const wk_context *ctx, staging *s, void *base)
{
    const wki_sort_job *job = s->job;
    wki_layout layout = {base, 0};
    if (s->keys_kind != WK_DEVICE)
        s->on_gpu.keys = wki_layout_take(&layout, job->count, wki_type_bytes(job->type));
    if (s->values_kind != WK_DEVICE)
        s->on_gpu.values = wki_layout_take(&layout, job->count, job->value_size);
    s->d_scratch = wki_layout_take(&layout, wki_gpu_sort_scratch_bytes(ctx, &s->on_gpu), 1);
    return layout.bytes;
}

size_t wki_staged_scratch_bytes(const wk_context *ctx, const wki_sort_job *job, wk_memory keys_kind,
                                wk_memory values_kind)
{
    staging s = staging_for(job, keys_kind, values_kind);
    return lay_out(ctx, &s, NULL);
}

static wk_status copy_array(wk_context *ctx, bool inward, void *callers, wk_memory kind,
                            void *d_copy, size_t bytes)
{
    if (kind == WK_DEVICE)
        return WK_OK;
    double began = wki_phase_begin(ctx);
    wk_status st = inward ? wki_gpu_copy(ctx, d_copy, WK_DEVICE, callers, kind, bytes)
                          : wki_gpu_copy(ctx, callers, kind, d_copy, WK_DEVICE, bytes);
    if (st == WK_OK)
        wki_phase_end(ctx, began, inward ? "copy in" : "copy out", WKI_GPU, "");
    return st;
}

/* An argsort's keys only go in, and its order only comes out. */
static wk_status copy_arrays(wk_context *ctx, const staging *s, bool inward)
{
    const wki_sort_job *job = s->job;
    bool argsort = job->kind == WKI_SORT_ORDER;
    wk_status st = WK_OK;
    if (inward || !argsort)
        st = copy_array(ctx, inward, job->keys, s->keys_kind, s->on_gpu.keys,
                        job->count * wki_type_bytes(job->type));
    if (st == WK_OK && !(inward && argsort))
        st = copy_array(ctx, inward, job->values, s->values_kind, s->on_gpu.values,
                        job->count * job->value_size);
    return st;
}

static wk_status sort_there(wk_context *ctx, const staging *s)
{
    double began = wki_phase_begin(ctx);
    const char *method = "";
    wk_status st = wki_gpu_sort(ctx, &s->on_gpu, s->d_scratch, &method);
    bool must_wait = s->keys_kind != WK_DEVICE || (ctx->on_phase && !s->on_gpu.no_wait);
    if (st == WK_OK && must_wait)
        st = wki_gpu_wait(ctx);
    if (st == WK_OK) {
        wki_ran(ctx, WKI_GPU, method);
        wki_phase_end(ctx, began, "sort", WKI_GPU, method);
    }
    return st;
}

/* An "auto" context does better to leave all of such a job to the CPU, whose sort costs about as
 * much as its merge. */
static bool may_go_in_pieces(const wk_context *ctx, const staging *s)
{
    return ctx->policy == WKI_GPU_ONLY && s->keys_kind != WK_DEVICE &&
           (s->job->kind == WKI_SORT_KEYS || s->values_kind != WK_DEVICE);
}

static wk_status stage_and_sort(wk_context *ctx, staging *s)
{
    if (!s->on_gpu.no_wait && wki_gpu_capturing(ctx))
        return wki_fail(ctx, WK_BAD_ARGUMENT,
                        "the stream is being captured in a graph: that needs WK_NO_WAIT and "
                        "device memory");
    void *base = NULL;
    wk_status st = wki_scratch(ctx, WKI_GPU, lay_out(ctx, s, NULL), &base);
    if (st == WK_OUT_OF_MEMORY && may_go_in_pieces(ctx, s))
        return wki_sort_in_pieces(ctx, s->job, s->keys_kind, s->values_kind);
    if (st != WK_OK)
        return st;
    lay_out(ctx, s, base);
    st = copy_arrays(ctx, s, true);
    if (st == WK_OK)
        st = sort_there(ctx, s);
    return st == WK_OK ? copy_arrays(ctx, s, false) : st;
}

wk_status wki_stage_and_sort(wk_context *ctx, const wki_sort_job *job, wk_memory keys_kind,
                             wk_memory values_kind)
{
    wk_status st = wki_gpu_enter(ctx);
    if (st != WK_OK)
        return st;
    staging s = staging_for(job, keys_kind, values_kind);
    return wki_gpu_leave(ctx, stage_and_sort(ctx, &s));
}
