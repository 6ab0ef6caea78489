/* The public merges, and the table of their algorithms. */
#include "warpkit/merge.h"

#include "core/placement/choice.h"
#include "sort/classic/packed_keys.h"
#include "sort/merge/merge.h"

typedef struct {
    wk_algorithm about;
    wki_merger *mergers[WKI_BACKENDS];
    wki_work_kind work;
} variant;

static const variant variants[] = {
    {{"rank", "a key's place is its index plus its rank in the other array", 0, 0},
     {WKI_ON_CPU(wki_cpu_merge_by_rank), WKI_ON_CUDA(wki_cuda_merge_by_rank)},
     WKI_WORK_RANK_MERGE},
    {{"path", "cut the result into equal parts by merge path, and merge each alone", 0, 0},
     {WKI_ON_CPU(wki_cpu_merge_by_path), WKI_ON_OPENCL(wki_opencl_merge),
      WKI_ON_CUDA(wki_cuda_merge_by_path)},
     WKI_WORK_PATH_MERGE},
};

const wk_algorithm *wk_merge_algorithm(int index)
{
    return (size_t)index < WKI_COUNT_OF(variants) ? &variants[index].about : NULL;
}

enum { A_KEYS, B_KEYS, KEYS, A_VALUES, B_VALUES, VALUES };

typedef struct {
    wki_merging merging;
    const variant *variant;
    unsigned flags;
} merge_job;

static wk_status check_input(wk_context *ctx, wki_backend_id backend, const merge_job *job,
                             const wki_merging *merging, const wki_array *array, wki_layout *layout)
{
    static wki_disorder_finder *const finders[WKI_BACKENDS] = {
        WKI_ON_CPU(wki_cpu_find_disorder), WKI_ON_OPENCL(wki_opencl_find_disorder),
        WKI_ON_CUDA(wki_cuda_find_disorder)};
    size_t first = SIZE_MAX;
    wki_merge_input input = {array->data, NULL, array->count};
    wk_status st = finders[backend](ctx, merging, &input, layout, &first);
    if (st != WK_OK || first == SIZE_MAX)
        return st;
    return wki_fail(ctx, WK_BAD_INPUT, "%s is not in %s order: %s[%zu] belongs before %s[%zu]",
                    array->name, job->flags & WK_DESCENDING ? "descending" : "ascending",
                    array->name, first, array->name, first - 1);
}

static wk_status work(wk_context *ctx, wki_frame *frame, wki_layout *layout)
{
    const merge_job *job = frame->job;
    wki_merging m = job->merging;
    m.a = (wki_merge_input){frame->data[A_KEYS], frame->data[A_VALUES], m.a.count};
    m.b = (wki_merge_input){frame->data[B_KEYS], frame->data[B_VALUES], m.b.count};
    m.keys = frame->data[KEYS];
    m.values = frame->data[VALUES];
    wk_status st = WK_OK;
    for (int i = A_KEYS; i <= B_KEYS && st == WK_OK && (job->flags & WK_CHECK_SORTED); i++) {
        wki_array input = frame->call->arrays[i];
        input.data = frame->data[i];
        st = check_input(ctx, frame->backend, job, &m, &input, layout);
    }
    return st == WK_OK ? job->variant->mergers[frame->backend](ctx, &m, layout) : st;
}

static wk_status run(wk_context *ctx, const char *algorithm, wk_type type, wki_merging m,
                     unsigned flags)
{
    int index = 0;
    wk_status st = wki_check_flags(ctx, flags, WK_DESCENDING | WK_CHECK_SORTED);
    if (st == WK_OK)
        st = wki_check_type(ctx, type, WKI_ALL_TYPES);
    if (st == WK_OK)
        st = wki_find_algorithm(ctx, wk_merge_algorithm, algorithm, &index);
    if (st != WK_OK || (m.a.count == 0 && m.b.count == 0))
        return st;
    m.order = wki_order_for(type, flags & WK_DESCENDING);
    size_t bytes = m.key_bytes = wki_type_bytes(type);
    size_t count = m.a.count + m.b.count;
    merge_job job = {m, &variants[index], flags};
    const char *name = job.variant->about.name;
    wki_call call = {.phase = "merge", .name = "the merge by rank", .job = &job};
    for (int backend = 0; backend < WKI_BACKENDS; backend++)
        if (job.variant->mergers[backend])
            call.methods[backend] = (wki_method){name, work, work};
    wki_call_add(&call, m.value_size ? "a_keys" : "a", m.a.keys, m.a.count, bytes, bytes, WKI_READ);
    wki_call_add(&call, m.value_size ? "b_keys" : "b", m.b.keys, m.b.count, bytes, bytes, WKI_READ);
    wki_call_add(&call, "keys", m.keys, count, bytes, bytes, WKI_WRITTEN);
    wki_call_add(&call, "a_values", m.a.values, m.a.count, m.value_size, 0, WKI_READ);
    wki_call_add(&call, "b_values", m.b.values, m.b.count, m.value_size, 0, WKI_READ);
    wki_call_add(&call, "values", m.values, count, m.value_size, 0, WKI_WRITTEN);
    wki_cost cost = wki_cost_of(job.variant->work, (double)count);
    cost.weight[WKI_CPU] = (16 + (double)(bytes + m.value_size)) / 20;
    cost.weight[WKI_GPU] = (double)(bytes + m.value_size) / 4;
    call.cost = cost;
    return wki_call_run(ctx, &call);
}

wk_status wk_merge_with(wk_context *ctx, const char *algorithm, wk_type type, const void *a,
                        size_t a_count, const void *b, size_t b_count, void *keys, unsigned flags)
{
    return run(ctx, algorithm, type,
               (wki_merging){.a = {a, NULL, a_count}, .b = {b, NULL, b_count}, .keys = keys},
               flags);
}

wk_status wk_merge_pairs_with(wk_context *ctx, const char *algorithm, wk_type type,
                              const void *a_keys, const void *a_values, size_t a_count,
                              const void *b_keys, const void *b_values, size_t b_count, void *keys,
                              void *values, size_t value_size, unsigned flags)
{
    if (wki_usable(ctx) == WK_OK && value_size == 0)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "value_size is 0: use wk_merge for keys alone");
    return run(ctx, algorithm, type,
               (wki_merging){.value_size = value_size,
                             .a = {a_keys, a_values, a_count},
                             .b = {b_keys, b_values, b_count},
                             .keys = keys,
                             .values = values},
               flags);
}

wk_status wk_merge(wk_context *ctx, wk_type type, const void *a, size_t a_count, const void *b,
                   size_t b_count, void *keys, unsigned flags)
{
    return wk_merge_with(ctx, NULL, type, a, a_count, b, b_count, keys, flags);
}

wk_status wk_merge_pairs(wk_context *ctx, wk_type type, const void *a_keys, const void *a_values,
                         size_t a_count, const void *b_keys, const void *b_values, size_t b_count,
                         void *keys, void *values, size_t value_size, unsigned flags)
{
    return wk_merge_pairs_with(ctx, NULL, type, a_keys, a_values, a_count, b_keys, b_values,
                               b_count, keys, values, value_size, flags);
}
