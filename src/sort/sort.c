/* The public sorts of whole arrays. */
#include "warpkit/sort.h"

#include "sort/estimate.h"
#include "sort/out_of_core.h"

enum { KEYS, VALUES };

static wk_status sort_on_cpu(wk_context *ctx, const wki_sort_job *job, void *scratch,
                             const char **method)
{
    *method = wki_cpu_sort(ctx, job, wki_cpu_sort_scratch_bytes(ctx, job) ? scratch : NULL);
    return WK_OK;
}

const wki_sort_operations wki_sort_backends[WKI_BACKENDS] = {
    WKI_ON_CPU({wki_cpu_sort_scratch_bytes, sort_on_cpu}),
    WKI_ON_CUDA({wki_cuda_sort_scratch_bytes, wki_cuda_sort})};

wk_status wki_sort_call(wk_context *ctx, wki_sort_job *job, unsigned flags, unsigned known_flags,
                        wki_call *call)
{
    wk_status st = wki_check_flags(ctx, flags, known_flags);
    if (st == WK_OK)
        st = wki_check_type(ctx, job->type, WKI_C_TYPES);
    if (st != WK_OK)
        return st;
    if (job->kind == WKI_SORT_PAIRS && job->value_size == 0)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "value_size is 0: use wk_sort for keys alone");
    job->descending = flags & WK_DESCENDING;
    job->no_wait = flags & WK_NO_WAIT;
    *call = (wki_call){.phase = "sort", .job = job, .never_waits = job->no_wait};
    size_t key_bytes = wki_type_bytes(job->type);
    bool argsort = job->kind == WKI_SORT_ORDER;
    wki_call_add(call, "keys", job->keys, job->count, key_bytes, key_bytes,
                 argsort ? WKI_READ : WKI_READ | WKI_WRITTEN);
    wki_call_add(call, argsort ? "order" : "values", job->values, job->count, job->value_size,
                 argsort ? sizeof(int64_t) : 0, argsort ? WKI_WRITTEN : WKI_READ | WKI_WRITTEN);
    return WK_OK;
}

static wki_sort_job job_in(const wki_frame *frame)
{
    wki_sort_job job = *(const wki_sort_job *)frame->job;
    job.aligned_values = job.kind == WKI_SORT_PAIRS && job.values &&
                         frame->call->arrays[VALUES].kind == WK_DEVICE &&
                         (uintptr_t)job.values % job.value_size == 0;
    job.keys = frame->data[KEYS];
    job.values = frame->data[VALUES];
    job.no_wait = job.no_wait && !frame->staged;
    return job;
}

static wk_status plan(wk_context *ctx, wki_frame *frame, wki_layout *scratch)
{
    wki_sort_job job = job_in(frame);
    wki_layout_take(scratch, wki_sort_backends[frame->backend].scratch_bytes(ctx, &job), 1);
    return WK_OK;
}

static wk_status sort(wk_context *ctx, wki_frame *frame, wki_layout *scratch)
{
    wki_sort_job job = job_in(frame);
    return wki_sort_backends[frame->backend].sort(ctx, &job, wki_layout_take(scratch, 0, 1),
                                                  &frame->method);
}

static wk_status sort_out_of_core(wk_context *ctx, const wki_call *call)
{
    return wki_sort_out_of_core(ctx, call->job, call->arrays[KEYS].kind, call->arrays[VALUES].kind);
}

static wk_status describe(wk_context *ctx, wki_sort_job *job, unsigned flags, wki_call *call)
{
    wk_status st = wki_sort_call(ctx, job, flags, WK_DESCENDING | WK_NO_WAIT, call);
    if (st != WK_OK)
        return st;
    for (int backend = 0; backend < WKI_BACKENDS; backend++)
        if (wki_sort_backends[backend].sort)
            call->methods[backend] = (wki_method){"", plan, sort};
    call->out_of_core = sort_out_of_core;
    call->cost = wki_sort_cost(job, (wki_key_hints){0});
    return WK_OK;
}

wki_processor wki_place_host_sort(wk_context *ctx, const wki_sort_job *job)
{
    wki_sort_job copy = *job;
    wki_call call;
    return describe(ctx, &copy, 0, &call) == WK_OK ? wki_call_place(ctx, &call) : WKI_CPU;
}

/* Finding out takes a small part of a copy's time, and ends at the first key out of line. */
static bool finish_monotone(wk_context *ctx, const wki_sort_job *job)
{
    double began = wki_phase_begin(ctx);
    const char *method = wki_cpu_sort_if_monotone(ctx, job);
    if (!method)
        return false;
    wki_keep_on_cpu(ctx, "the keys are in order, or in reverse, which takes the CPU one pass");
    wki_ran(ctx, WKI_CPU, method);
    wki_phase_end(ctx, began, "sort", WKI_CPU, method);
    return true;
}

static wk_status run(wk_context *ctx, wki_sort_job job, unsigned flags)
{
    wki_call call;
    wk_status st = describe(ctx, &job, flags, &call);
    if (st == WK_OK)
        st = wki_call_admit(ctx, &call);
    if (st != WK_OK || job.count == 0)
        return st;
    wki_key_hints hints = wki_sample_keys(&job, call.arrays[KEYS].kind, call.arrays[VALUES].kind);
    if (hints.monotone && ctx->policy == WKI_AUTO) {
        st = wki_ready_for_cpu(ctx, call.arrays, call.array_count);
        if (st != WK_OK || finish_monotone(ctx, &job))
            return st;
    }
    if (hints.countable)
        call.cost = wki_sort_cost(&job, hints);
    return wki_call_run(ctx, &call);
}

static wk_status scratch_bytes(wk_context *ctx, wki_sort_job job, wk_memory kind, size_t *bytes)
{
    wki_call call;
    wk_status st = describe(ctx, &job, 0, &call);
    return st == WK_OK ? wki_call_scratch_bytes(ctx, &call, kind, bytes) : st;
}

static wki_sort_job keys_job(wk_type type, void *keys, size_t count)
{
    return (wki_sort_job){.kind = WKI_SORT_KEYS, .type = type, .count = count, .keys = keys};
}

static wki_sort_job pairs_job(wk_type type, void *keys, void *values, size_t value_size,
                              size_t count)
{
    wki_sort_job job = keys_job(type, keys, count);
    job.kind = WKI_SORT_PAIRS;
    job.values = values;
    job.value_size = value_size;
    return job;
}

static wki_sort_job order_job(wk_type type, const void *keys, size_t count, int64_t *order)
{
    wki_sort_job job = pairs_job(type, (void *)keys, order, sizeof *order, count);
    job.kind = WKI_SORT_ORDER;
    return job;
}

wk_status wk_sort(wk_context *ctx, wk_type type, void *keys, size_t count, unsigned flags)
{
    return run(ctx, keys_job(type, keys, count), flags);
}

wk_status wk_argsort(wk_context *ctx, wk_type type, const void *keys, size_t count, int64_t *order,
                     unsigned flags)
{
    return run(ctx, order_job(type, keys, count, order), flags);
}

wk_status wk_sort_pairs(wk_context *ctx, wk_type type, void *keys, void *values, size_t value_size,
                        size_t count, unsigned flags)
{
    return run(ctx, pairs_job(type, keys, values, value_size, count), flags);
}

wk_status wk_sort_scratch_bytes(wk_context *ctx, wk_type type, size_t count, wk_memory kind,
                                size_t *bytes)
{
    return scratch_bytes(ctx, keys_job(type, NULL, count), kind, bytes);
}

wk_status wk_argsort_scratch_bytes(wk_context *ctx, wk_type type, size_t count, wk_memory kind,
                                   size_t *bytes)
{
    return scratch_bytes(ctx, order_job(type, NULL, count, NULL), kind, bytes);
}

wk_status wk_sort_pairs_scratch_bytes(wk_context *ctx, wk_type type, size_t value_size,
                                      size_t count, wk_memory kind, size_t *bytes)
{
    return scratch_bytes(ctx, pairs_job(type, NULL, NULL, value_size, count), kind, bytes);
}
