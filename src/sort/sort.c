/* The public sorts: check the arguments, choose a side, and hand the job to it. */
#include "warpkit/sort.h"

#include "core/cost/choice.h"
#include "core/gpu.h"
#include "core/memory.h"
#include "core/types.h"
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

/* Whether a few of the keys lie so close together that the CPU will count them, in a third of its
 * usual time. A look at managed memory would move its pages. Pinned memory may
 * still be waiting for its keys, which can only mislead the estimate. */
static bool keys_look_close(const wki_sort_job *job, wk_memory kind)
{
    enum { SAMPLES = 8, LEAST_KEYS = 4096, MOST_DISTANCE = 2048 };
    size_t key_bytes = wki_type_bytes(job->type);
    if (job->kind != WKI_SORT_KEYS || job->count < LEAST_KEYS || key_bytes < 4 || !job->keys ||
        (kind != WK_HOST && kind != WK_PINNED))
        return false;
    const uint32_t *narrow = job->keys;
    const uint64_t *wide = job->keys;
    for (size_t i = 1; i < SAMPLES; i++) {
        size_t at = i * ((job->count - 1) / (SAMPLES - 1));
        uint64_t distance = key_bytes == 4 ? narrow[at] - narrow[0] + MOST_DISTANCE
                                           : wide[at] - wide[0] + MOST_DISTANCE;
        if (distance > 2 * MOST_DISTANCE)
            return false;
    }
    return true;
}

/* The model has pairs whose values are as wide as their keys. Fetching a value from anywhere takes
 * about as long for each 48 bytes as all the rest does. */
static wki_cost estimate(const wki_sort_job *job, const wki_array *arrays, int array_count)
{
    static const wki_work_kind WORKS[][6] = {
        [WKI_SORT_KEYS] = {WKI_WORK_SORT_8, WKI_WORK_SORT_16, WKI_WORK_SORT_32, WKI_WORK_SORT_64,
                           WKI_WORK_SORT_F32, WKI_WORK_SORT_F64},
        [WKI_SORT_ORDER] = {WKI_WORK_ARGSORT_8, WKI_WORK_ARGSORT_32, WKI_WORK_ARGSORT_32,
                            WKI_WORK_ARGSORT_64, WKI_WORK_ARGSORT_F32, WKI_WORK_ARGSORT_F64},
        [WKI_SORT_PAIRS] = {WKI_WORK_PAIRS_32, WKI_WORK_PAIRS_32, WKI_WORK_PAIRS_32,
                            WKI_WORK_PAIRS_64, WKI_WORK_PAIRS_32, WKI_WORK_PAIRS_64},
    };
    size_t key_bytes = wki_type_bytes(job->type);
    int column = __builtin_ctzll(key_bytes) + (wki_type_is_float(job->type) ? 2 : 0);
    wki_cost cost = wki_cost_of(WORKS[job->kind][column], (double)job->count);
    if (keys_look_close(job, arrays[0].kind)) {
        cost.work = WKI_WORK_SORT_CLOSE;
        cost.weight[WKI_CPU] = cost.weight[WKI_GPU] = key_bytes == 8 ? 1.5 : 1;
    }
    if (job->kind == WKI_SORT_PAIRS)
        cost.weight[WKI_CPU] = cost.weight[WKI_GPU] =
            (48 + (double)job->value_size) / (48 + (double)wki_max(key_bytes, 4));
    for (int i = 0; i < array_count; i++)
        wki_cost_copy(&cost, &arrays[i],
                      job->kind != WKI_SORT_ORDER ? WKI_COPY_BOTH
                      : i                         ? WKI_COPY_OUT
                                                  : WKI_COPY_IN);
    return cost;
}

wki_side wki_side_for_host_sort(wk_context *ctx, const wki_sort_job *job)
{
    wki_array arrays[2];
    int array_count = list_arrays(job, arrays);
    wki_sort_job unseen = *job; /* its keys may not be there yet */
    unseen.keys = NULL;
    wki_cost cost = estimate(&unseen, arrays, array_count);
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
    wki_cost cost = estimate(&job, arrays, array_count);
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
    wki_cost cost = estimate(&job, arrays, array_count);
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
