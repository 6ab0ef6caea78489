#include "sort/estimate.h"

#include "core/types.h"
#include "sort/cpu/codes.h"
#include "sort/cpu/thresholds.h"

/* Of 16 keys with 16 values among them, under 1% of samples have fewer repeats. */
enum { SAMPLES = 16, LEAST_REPEATS = 3, LEAST_KEYS = 4096, MOST_DISTANCE = 2048 };

/* A look at managed memory would move its pages. Pinned memory may still be waiting for its keys,
 * which can only mislead the estimate. */
wki_key_hints wki_sample_keys(const wki_sort_job *job, wk_memory kind, wk_memory values_kind)
{
    size_t key_bytes = wki_type_bytes(job->type);
    if (values_kind == WK_DEVICE || job->count < LEAST_KEYS || key_bytes < 4 ||
        (kind != WK_HOST && kind != WK_PINNED))
        return (wki_key_hints){0};
    wki_order order = wki_order_for(job->type, false);
    uint64_t codes[SAMPLES];
    for (size_t i = 0; i < SAMPLES; i++)
        codes[i] = wki_code_at(job->keys, key_bytes, order, i * ((job->count - 1) / (SAMPLES - 1)));
    bool rises = false, falls = false, close = true;
    int repeats = 0;
    for (size_t i = 1; i < SAMPLES; i++) {
        bool seen = false;
        for (size_t j = 0; j < i; j++)
            seen |= codes[j] == codes[i];
        repeats += seen;
        rises |= codes[i] > codes[i - 1];
        falls |= codes[i] < codes[i - 1];
        close &= codes[i] - codes[0] + MOST_DISTANCE <= 2 * MOST_DISTANCE;
    }
    if (job->kind != WKI_SORT_KEYS)
        return (wki_key_hints){.monotone = job->descending ? !rises : !falls};
    /* The CPU counts repeats only where it would otherwise need buckets. */
    bool is_long = job->count > wki_usual_cpu_limits.direct_keys;
    return (wki_key_hints){.monotone = !(rises && falls),
                           .countable = close || (is_long && repeats >= LEAST_REPEATS)};
}

/* The model has pairs whose values are as wide as their keys. Fetching a value from anywhere takes
 * about as long for each 48 bytes as all the rest does. */
wki_cost wki_sort_cost(const wki_sort_job *job, wki_key_hints hints)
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
    if (hints.countable) {
        cost.work = WKI_WORK_SORT_CLOSE;
        cost.weight[WKI_CPU] = cost.weight[WKI_GPU] = key_bytes == 8 ? 1.5 : 1;
    }
    if (job->kind == WKI_SORT_PAIRS)
        cost.weight[WKI_CPU] = cost.weight[WKI_GPU] =
            (48 + (double)job->value_size) / (48 + (double)wki_max(key_bytes, 4));
    return cost;
}
