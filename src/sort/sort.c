/* The public sorts: check the arguments, choose a side, and hand the job to it. */
#include "warpkit/sort.h"

#include "core/gpu.h"
#include "core/memory.h"
#include "core/types.h"
#include "sort/estimate.h"
#include "sort/side.h"
#include "sort/staging.h"

static wk_status check_job(wk_context *ctx, const wki_sort_job *job, unsigned flags)
{
    wk_status st = wki_check_flags(ctx, flags, WK_DESCENDING | WK_NO_WAIT);
    if (st == WK_OK)
        st = wki_check_type(ctx, job->type);
    if (st != WK_OK)
        return st;
    if (job->kind == WKI_SORT_PAIRS && job->value_size == 0)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "value_size is 0: use wk_sort for keys alone");
    return WK_OK;
}

/* Describes the job's arrays and gives their number. */
static int list_arrays(const wki_sort_job *job, wki_array arrays[2])
{
    size_t key_bytes = wki_type_bytes(job->type);
    arrays[0] = (wki_array){"keys", job->keys, job->count, key_bytes, key_bytes, WK_HOST};
    arrays[1] = (wki_array){"values", job->values, job->count, job->value_size, 0, WK_HOST};
    if (job->kind == WKI_SORT_ORDER) {
        arrays[1].name = "order";
        arrays[1].alignment = sizeof(int64_t);
    }
    return job->kind == WKI_SORT_KEYS ? 1 : 2;
}

wki_side wki_side_for_host_sort(wk_context *ctx, const wki_sort_job *job)
{
    wki_array arrays[2];
    int array_count = list_arrays(job, arrays);
    wki_cost cost = wki_sort_cost(job, arrays, array_count, (wki_glance){0});
    return wki_choose_side(ctx, arrays, array_count, &cost);
}

static wk_status sort_on_cpu(wk_context *ctx, const wki_sort_job *job, const wki_array *arrays,
                             int array_count)
{
    void *scratch = NULL;
    wk_status st = wki_ready_for_cpu(ctx, arrays, array_count);
    if (st == WK_OK)
        st = wki_scratch(ctx, WKI_CPU, wki_cpu_sort_scratch_bytes(ctx, job), &scratch);
    if (st != WK_OK)
        return st;
    double began = wki_phase_begin(ctx);
    wki_ran(ctx, WKI_CPU, wki_cpu_sort(ctx, job, scratch));
    wki_phase_end(ctx, began, "sort", WKI_CPU, ctx->last_method);
    return WK_OK;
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
    wk_status st = check_job(ctx, &job, flags);
    if (st != WK_OK || job.count == 0)
        return st;
    job.descending = flags & WK_DESCENDING;
    job.no_wait = flags & WK_NO_WAIT;
    wki_array arrays[2];
    int array_count = list_arrays(&job, arrays);
    st = wki_admit_arrays(ctx, arrays, array_count);
    if (st != WK_OK)
        return st;
    wki_glance glance = wki_glance_at_keys(&job, arrays[0].kind, arrays[1].kind);
    if (glance.monotone && ctx->policy == WKI_AUTO) {
        st = wki_ready_for_cpu(ctx, arrays, array_count);
        if (st != WK_OK || finish_monotone(ctx, &job))
            return st;
    }
    wki_cost cost = wki_sort_cost(&job, arrays, array_count, glance);
    if (wki_choose_side(ctx, arrays, array_count, &cost) == WKI_GPU) {
        st = wki_stage_and_sort(ctx, &job, arrays[0].kind, arrays[1].kind);
        bool cpu_can_step_in =
            ctx->policy == WKI_AUTO && arrays[0].kind != WK_DEVICE && arrays[1].kind != WK_DEVICE;
        if (st != WK_OUT_OF_MEMORY || !cpu_can_step_in)
            return st;
    }
    return sort_on_cpu(ctx, &job, arrays, array_count);
}

static wk_status scratch_bytes(wk_context *ctx, wki_sort_job job, wk_memory kind, size_t *bytes)
{
    wk_status st = check_job(ctx, &job, 0);
    if (st != WK_OK)
        return st;
    if (!bytes)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "bytes is NULL");
    *bytes = 0;
    if ((unsigned)kind > WK_DEVICE || (kind == WK_DEVICE && ctx->policy == WKI_CPU_ONLY))
        return wki_fail(ctx, WK_BAD_ARGUMENT, "kind %d is no memory that this context sorts",
                        (int)kind);
    wki_array arrays[2];
    int array_count = list_arrays(&job, arrays);
    for (int i = 0; i < array_count && st == WK_OK; i++) {
        arrays[i].kind = kind;
        st = wki_check_size(ctx, arrays[i].name, job.count, arrays[i].item_bytes);
    }
    if (st != WK_OK || job.count == 0)
        return st;
    wki_cost cost = wki_sort_cost(&job, arrays, array_count, (wki_glance){0});
    cost.only_asking = true;
    if (wki_choose_side(ctx, arrays, array_count, &cost) == WKI_CPU) {
        *bytes = wki_scratch_to_lend(wki_cpu_sort_scratch_bytes(ctx, &job));
        return WK_OK;
    }
    st = wki_gpu_enter(ctx);
    if (st != WK_OK)
        return st;
    *bytes = wki_scratch_to_lend(wki_staged_scratch_bytes(ctx, &job, kind, kind));
    return wki_gpu_leave(ctx, WK_OK);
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
