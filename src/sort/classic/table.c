/* The table of sorting algorithms, and the public calls that choose from it. */
#include "warpkit/sort_algorithms.h"

#include "core/placement/choice.h"
#include "sort/classic/algorithms.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The quadratic sorts take seconds for this many keys, and the counters of this range take 512 MiB.
 */
enum { MOST_QUADRATIC_KEYS = 1 << 17, MOST_RANGE = 1 << 26 };

typedef struct {
    wk_algorithm about;
    wki_packed_method method; /* empty for the default sort */
    wki_work_kind work;
} variant;

static const variant variants[] = {
    {{"odd-even", "order all even pairs of neighbours, then all odd ones, n times",
      MOST_QUADRATIC_KEYS, 0},
     {{WKI_ON_CPU(wki_cpu_odd_even), WKI_ON_CUDA(wki_cuda_odd_even)}, false},
     WKI_WORK_ODD_EVEN},
    {{"insertion", "search for each key's place in turn, and shift the keys above it",
      MOST_QUADRATIC_KEYS, 0},
     {{WKI_ON_CPU(wki_cpu_insertion), WKI_ON_CUDA(wki_cuda_insertion)}, false},
     WKI_WORK_INSERTION},
    {{"quick", "partition about a median of three, and recurse on both parts", 0, 0},
     {{WKI_ON_CPU(wki_cpu_quick), WKI_ON_CUDA(wki_cuda_quick)}, false},
     WKI_WORK_QUICKSORT},
    {{"merge", "sort short runs, and merge them two by two", 0, 0},
     {{WKI_ON_CPU(wki_cpu_merge_sort), WKI_ON_CUDA(wki_cuda_merge_sort)}, false},
     WKI_WORK_MERGESORT},
    {{"counting-atomic", "count the keys of each value and hand out their places, by atomics", 0,
      MOST_RANGE},
     {{WKI_ON_CPU(wki_cpu_counting_atomic), WKI_ON_CUDA(wki_cuda_counting_atomic)}, false},
     WKI_WORK_COUNTING_ATOMIC},
    {{"counting", "a histogram and its scan; keys are rewritten from it, pairs scattered", 0,
      MOST_RANGE},
     {{WKI_ON_CPU(wki_cpu_counting), WKI_ON_CUDA(wki_cuda_counting)}, true},
     WKI_WORK_COUNTING},
    {{"thrust", "thrust::sort, which is a radix sort from the lowest byte up", 0, 0},
     {{WKI_ON_CPU(wki_cpu_byte_radix), WKI_ON_CUDA(wki_cuda_thrust)}, false},
     WKI_WORK_THRUST},
    {{"radix", "the tuned default: bins by the top digits, each finished in fast memory", 0, 0},
     {{NULL}, false},
     WKI_NO_WORK},
};

const wk_algorithm *wk_sort_algorithm(int index)
{
    return (size_t)index < WKI_COUNT_OF(variants) ? &variants[index].about : NULL;
}

wk_status wki_find_algorithm(wk_context *ctx, const wk_algorithm *(*list)(int index),
                             const char *name, int *index)
{
    for (*index = 0; list(*index); ++*index)
        if (name ? strcmp(name, list(*index)->name) == 0 : !list(*index + 1))
            return WK_OK;
    char names[256] = "";
    for (int i = 0; list(i); i++)
        snprintf(names + strlen(names), sizeof names - strlen(names), i ? ", %s" : "%s",
                 list(i)->name);
    return wki_fail(ctx, WK_BAD_ARGUMENT, "there is no algorithm \"%.100s\": choose one of %s",
                    name, names);
}

static wki_cost estimate(const variant *v, const wki_sort_job *job)
{
    size_t radix_bytes =
        wki_max(wki_type_bytes(job->type), 4) * (job->kind == WKI_SORT_KEYS ? 1 : 2);
    wki_cost cost = wki_cost_of(v->work, (double)job->count);
    cost.weight[WKI_CPU] = cost.weight[WKI_GPU] = (double)radix_bytes / 4;
    return cost;
}

/* The model itself grows only linearly past its last size. */
static double quadratic_ns(const wki_cost *cost, wki_curve curve)
{
    double share = cost->size / MOST_QUADRATIC_KEYS;
    return wki_curve_ns(wki_built_in_model.ns[cost->work][curve], MOST_QUADRATIC_KEYS) *
           cost->weight[WKI_CPU] * share * share;
}

typedef struct {
    char text[40];
} duration;

static duration in_words(double ns)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {
        {"years", 31557600}, {"days", 86400}, {"hours", 3600}, {"minutes", 60}, {"seconds", 1}};
    size_t unit = 0;
    while (unit + 1 < WKI_COUNT_OF(units) && ns < 2e9 * units[unit].seconds)
        unit++;
    double amount = ns / 1e9 / units[unit].seconds;
    duration d;
    snprintf(d.text, sizeof d.text, amount < 10 ? "%.2g %s" : "%.0f %s", amount, units[unit].name);
    return d;
}

static wk_status refuse_as_slow(wk_context *ctx, const variant *v, size_t count,
                                const wki_cost *cost)
{
    return wki_fail(
        ctx, WK_BAD_INPUT,
        "%s sort takes time as the square of the count, and %zu keys pass its limit of "
        "%zu: they would take about %s on the CPU, or %s on a large GPU. Choose another "
        "algorithm, or insist with --force (WK_FORCE)",
        v->about.name, count, v->about.max_keys, in_words(quadratic_ns(cost, WKI_ONE_THREAD)).text,
        in_words(quadratic_ns(cost, WKI_KERNELS)).text);
}

static wk_status find_span(wk_context *ctx, const wki_sort_job *job, const wki_array *keys,
                           wki_key_span *span)
{
    static wk_status (*const finders[WKI_BACKENDS])(
        wk_context *, const wki_sort_job *, wki_key_span *) = {WKI_ON_CPU(NULL),
                                                               WKI_ON_CUDA(wki_cuda_key_span)};
    wk_status st = keys->kind == WK_DEVICE ? wki_gpu_enter(ctx) : wki_ready_for_cpu(ctx, keys, 1);
    if (st != WK_OK)
        return st;
    if (keys->kind != WK_DEVICE) {
        *span = wki_cpu_key_span(ctx, job);
        return WK_OK;
    }
    if (finders[ctx->backend->id])
        return wki_gpu_leave(ctx, finders[ctx->backend->id](ctx, job, span));
    wki_sort_job copy = *job;
    st = wki_alloc_array(ctx, keys->count, keys->item_bytes, &copy.keys);
    if (st == WK_OK)
        st = wk_copy(ctx, copy.keys, job->keys, wki_array_bytes(keys));
    if (st == WK_OK)
        *span = wki_cpu_key_span(ctx, &copy);
    free(copy.keys);
    return wki_gpu_leave(ctx, st);
}

/* Low bits in which all radix keys agree need no bins, which lets floats with short fractions
 * through.
 */
static wk_status find_bins(wk_context *ctx, const variant *v, const wki_sort_job *job,
                           const wki_array *keys, wki_key_bins *bins)
{
    wki_key_span span = {0};
    wk_status st = find_span(ctx, job, keys, &span);
    if (st != WK_OK)
        return st;
    int shift = span.varying_bits ? __builtin_ctzll(span.varying_bits) : 0;
    uint64_t last_bin = (span.most - span.least) >> shift;
    *bins = (wki_key_bins){span.least, shift, last_bin + 1};
    if (last_bin < v->about.max_range)
        return WK_OK;
    return wki_fail(ctx, WK_BAD_INPUT,
                    "the keys' range is too wide for %s sort, which keeps a counter for every %s "
                    "from the least key to the greatest: that makes %.*g, and the limit is %llu. "
                    "Choose another algorithm, such as radix",
                    v->about.name, wki_type_is_float(job->type) ? "floating-point number" : "value",
                    last_bin < UINT32_MAX ? 10 : 2, (double)last_bin + 1,
                    (unsigned long long)v->about.max_range);
}

static wk_status sort_by_default(wk_context *ctx, const wki_sort_job *job, unsigned flags)
{
    if (job->kind == WKI_SORT_KEYS)
        return wk_sort(ctx, job->type, job->keys, job->count, flags);
    if (job->kind == WKI_SORT_ORDER)
        return wk_argsort(ctx, job->type, job->keys, job->count, job->values, flags);
    return wk_sort_pairs(ctx, job->type, job->keys, job->values, job->value_size, job->count,
                         flags);
}

/* Checks the job and the flags, and describes its call but for the methods and the cost. */
static wk_status describe(wk_context *ctx, wki_sort_job *job, unsigned flags, wki_call *call)
{
    wk_status st = wki_check_flags(ctx, flags, WK_DESCENDING | WK_FORCE);
    if (st == WK_OK)
        st = wki_check_type(ctx, job->type, WKI_ALL_TYPES);
    if (st != WK_OK)
        return st;
    if (job->kind == WKI_SORT_PAIRS && job->value_size == 0)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "value_size is 0: use wk_sort for keys alone");
    job->descending = flags & WK_DESCENDING;
    *call = (wki_call){.phase = "sort", .name = "a classic sort"};
    size_t key_bytes = wki_type_bytes(job->type);
    bool argsort = job->kind == WKI_SORT_ORDER;
    wki_call_add(call, "keys", job->keys, job->count, key_bytes, key_bytes,
                 argsort ? WKI_READ : WKI_READ | WKI_WRITTEN);
    wki_call_add(call, argsort ? "order" : "values", job->values, job->count, job->value_size,
                 argsort ? sizeof(int64_t) : 0, argsort ? WKI_WRITTEN : WKI_READ | WKI_WRITTEN);
    return WK_OK;
}

static wk_status run(wk_context *ctx, const char *algorithm, wki_sort_job sort, unsigned flags)
{
    int index = 0;
    wk_status st = wki_usable(ctx);
    if (st == WK_OK)
        st = wki_find_algorithm(ctx, wk_sort_algorithm, algorithm, &index);
    if (st != WK_OK)
        return st;
    const variant *v = &variants[index];
    if (!v->method.sorts[WKI_BACKEND_CPU])
        return sort_by_default(ctx, &sort, flags & ~(unsigned)WK_FORCE);
    if (flags & WK_NO_WAIT)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "%s sort may wait: only radix takes WK_NO_WAIT",
                        v->about.name);

    wki_key_bins bins = {0};
    wki_packed_job job = {sort, &v->method, &bins};
    wki_call call;
    st = describe(ctx, &job.job, flags, &call);
    if (st != WK_OK || sort.count == 0)
        return st;
    call.job = &job;
    for (int backend = 0; backend < WKI_BACKENDS; backend++)
        if (v->method.sorts[backend])
            call.methods[backend] = (wki_method){v->about.name, wki_sort_packed, wki_sort_packed};
    call.cost = estimate(v, &sort);
    st = wki_call_admit(ctx, &call);
    if (st == WK_OK && v->about.max_keys && sort.count > v->about.max_keys && !(flags & WK_FORCE))
        return refuse_as_slow(ctx, v, sort.count, &call.cost);
    if (st == WK_OK && v->about.max_range) {
        st = find_bins(ctx, v, &job.job, &call.arrays[0], &bins);
        call.has_waited = call.arrays[0].kind == WK_PINNED || call.arrays[0].kind == WK_MANAGED;
    }
    return st == WK_OK ? wki_call_run(ctx, &call) : st;
}

wk_status wk_sort_with_algorithm(wk_context *ctx, const char *algorithm, wk_type type, void *keys,
                                 size_t count, unsigned flags)
{
    return run(ctx, algorithm, wki_job_of(WKI_SORT_KEYS, type, keys, NULL, 0, count), flags);
}

wk_status wk_argsort_with(wk_context *ctx, const char *algorithm, wk_type type, const void *keys,
                          size_t count, int64_t *order, unsigned flags)
{
    return run(ctx, algorithm, wki_job_of(WKI_SORT_ORDER, type, keys, order, sizeof *order, count),
               flags);
}

wk_status wk_sort_pairs_with(wk_context *ctx, const char *algorithm, wk_type type, void *keys,
                             void *values, size_t value_size, size_t count, unsigned flags)
{
    return run(ctx, algorithm, wki_job_of(WKI_SORT_PAIRS, type, keys, values, value_size, count),
               flags);
}
