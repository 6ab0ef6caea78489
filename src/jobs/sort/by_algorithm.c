/* The first sort of a piece, which is the one that a chosen algorithm or a merge does. */
#include "jobs/sort/job.h"
#include "sort/keys.h"
#include "warpkit/merge.h"

/* The keys are two sorted stretches; this gives where the second begins, or their count. */
static size_t first_fall(const wki_file_job *job, wk_type type, const void *keys, size_t count,
                         unsigned flags)
{
    wki_order order = wki_order_for(type, flags & WK_DESCENDING);
    size_t bytes = wki_type_bytes(type);
    size_t first = count;
#pragma omp parallel for reduction(min : first) num_threads(wki_team(job->ctx, bytes *count))
    for (size_t i = 1; i < count; i++)
        if (i < first &&
            wki_stable_key_at(keys, bytes, order, i) < wki_stable_key_at(keys, bytes, order, i - 1))
            first = i;
    return first;
}

static void copy(const wki_file_job *job, char *to, const char *from, size_t bytes)
{
#pragma omp parallel for num_threads(wki_team(job->ctx, bytes))
    for (size_t at = 0; at < bytes; at += WKI_MIB)
        memcpy(to + at, from + at, wki_min(WKI_MIB, bytes - at));
}

static wk_status merge(wki_file_job *job, wk_type type, char *keys, char *values, size_t value_size,
                       size_t count, unsigned flags)
{
    wk_context *ctx = job->ctx;
    size_t bytes = wki_type_bytes(type);
    size_t split = first_fall(job, type, keys, count, flags);
    size_t keys_room = wki_round_up(count * bytes, sizeof(uint64_t));
    wki_buffer inputs = {0};
    wk_status st = wki_buffer_fit(ctx, &inputs, keys_room + (values ? count * value_size : 0));
    if (st != WK_OK)
        return st;
    char *a = inputs.data;
    char *a_values = a + keys_room;
    copy(job, a, keys, count * bytes);
    if (values) {
        copy(job, a_values, values, count * value_size);
        st = wk_merge_pairs_with(ctx, job->algorithm, type, a, a_values, split, a + split * bytes,
                                 a_values + split * value_size, count - split, keys, values,
                                 value_size, flags);
    } else {
        st = wk_merge_with(ctx, job->algorithm, type, a, split, a + split * bytes, count - split,
                           keys, flags | (wki_type_is_float(type) ? WK_CHECK_SORTED : 0U));
    }
    wki_buffer_free(&inputs);
    /* Other programs leave the two zeros mixed, and NaNs too, which wk_merge does not take. */
    return st == WK_BAD_INPUT ? wki_job_sort(job, type, keys, NULL, 0, count, flags) : st;
}

/* The digit of a missing cell would stretch the range to the whole word. For the time of the sort
 * it becomes the next step after the others. */
static wk_status count_digits(wki_file_job *job, uint64_t *digits, void *values, size_t value_size,
                              size_t count, unsigned flags)
{
    uint64_t most = 0;
    uint64_t varying = 0;
    size_t missing = 0;
    for (size_t i = 0; i < count; i++) {
        if (digits[i] == WKI_MISSING) {
            missing++;
            continue;
        }
        varying |= i > missing ? digits[i] ^ most : 0;
        most = digits[i] > most ? digits[i] : most;
    }
    uint64_t substitute = WKI_MISSING;
    if (__builtin_add_overflow(most, varying ? varying & -varying : 1, &substitute))
        substitute = WKI_MISSING;
    for (size_t i = 0; i < count && missing; i++)
        digits[i] = digits[i] == WKI_MISSING ? substitute : digits[i];
    wk_status st = wk_sort_pairs_with(job->ctx, job->algorithm, WK_U64, digits, values, value_size,
                                      count, flags);
    for (size_t i = count - missing; i < count; i++)
        digits[i] = WKI_MISSING;
    const wki_reading *reading = &job->keys->readings[0];
    if (st != WK_BAD_INPUT || (reading->kind == WKI_NUMBERS && reading->integers))
        return st;
    return wki_fail(job->ctx, WK_BAD_INPUT,
                    "the keys' range is too wide for %s sort: they are %s, and it keeps a counter "
                    "for every one that could lie between the least and the greatest. Choose "
                    "another algorithm, such as radix",
                    job->algorithm,
                    reading->kind == WKI_NUMBERS ? "reals"
                    : reading->kind == WKI_TIMES ? "times"
                                                 : "texts");
}

wk_status wki_job_first_sort(wki_file_job *job, wk_type type, void *keys, void *values,
                             size_t value_size, size_t count, unsigned flags)
{
    /* wk_merge takes two runs. */
    if (job->merges ? wki_origin_count(job->reader->body.input) > 2 : !job->algorithm)
        return wki_job_sort(job, type, keys, values, value_size, count, flags);
    wk_context *ctx = job->ctx;
    unsigned forced = flags | (job->force ? WK_FORCE : 0U);
    wk_status st = WK_OK;
    if (job->merges)
        st = merge(job, type, keys, values, value_size, count, flags);
    else if (job->keys && job->counts)
        st = count_digits(job, keys, values, value_size, count, forced);
    else if (values)
        st = wk_sort_pairs_with(ctx, job->algorithm, type, keys, values, value_size, count, forced);
    else
        st = wk_sort_with(ctx, job->algorithm, type, keys, count, forced);
    if (st == WK_OK)
        wki_job_ran(job, count);
    return st;
}
