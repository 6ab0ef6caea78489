/* Selection by a sampled threshold, as in Floyd and Rivest's SELECT: one pass counts the keys up to
 * it and a second lists them. Should the sample mislead, the caller just sorts everything. */
#include "jobs/sort/job.h"
#include "sort/cpu/codes.h"

#include <math.h>

enum { MOST_SAMPLES = 1 << 16, SAMPLE_STEP = 8, LEAST_KEYS = 256, SLICES = 256 };

/* False if the sample has no code that is high enough. */
static bool find_threshold(const wki_file_job *job, const uint64_t *sorted, size_t samples,
                           size_t count, uint64_t *threshold)
{
    /* The samples below the top-th key are binomial: allow five standard deviations. */
    double expected = (double)job->top * (double)samples / (double)count;
    size_t rank = (size_t)(expected + 5 * sqrt(expected)) + 4;
    if (job->unique) {
        rank = 0;
        for (uint64_t distinct = 1; distinct < job->top && ++rank < samples;)
            distinct += sorted[rank] != sorted[rank - 1];
    }
    *threshold = rank < samples ? sorted[rank] : 0;
    return rank < samples;
}

typedef struct {
    wki_order order;
    size_t item_bytes;
    const void *keys;
    size_t count;
    uint64_t threshold;
} filter;

static size_t pick_in_slice(filter f, size_t slice, size_t *picks)
{
    size_t step = wki_divide_up(f.count, SLICES);
    size_t found = 0;
    for (size_t i = slice * step; i < wki_min((slice + 1) * step, f.count); i++) {
        if (wki_tie_at(f.keys, f.item_bytes, f.order, i) > f.threshold)
            continue;
        if (picks)
            picks[found] = i;
        found++;
    }
    return found;
}

static wk_status pick(wki_file_job *job, filter f)
{
    size_t starts[SLICES + 1] = {0};
#pragma omp parallel for num_threads(wki_team(job->ctx, 8 * f.count))
    for (size_t slice = 0; slice < SLICES; slice++)
        starts[slice + 1] = pick_in_slice(f, slice, NULL);
    for (size_t slice = 0; slice < SLICES; slice++)
        starts[slice + 1] += starts[slice];
    size_t total = starts[SLICES];
    /* The list takes the memory that the sort of the rest would have. */
    if (total < job->top || total > f.count * f.item_bytes / 16)
        return WK_OK;
    wk_status st = wki_buffer_fit(job->ctx, &job->picks, total * sizeof(size_t));
    if (st != WK_OK)
        return st;
#pragma omp parallel for num_threads(wki_team(job->ctx, 8 * f.count))
    for (size_t slice = 0; slice < SLICES; slice++)
        if (starts[slice + 1] > starts[slice])
            pick_in_slice(f, slice, (size_t *)job->picks.data + starts[slice]);
    job->picks.used = total * sizeof(size_t);
    return WK_OK;
}

wk_status wki_select(wki_file_job *job, wk_type type, const void *keys, size_t count,
                     bool descending)
{
    job->picks.used = 0;
    if (count < LEAST_KEYS || job->top > count / 4)
        return WK_OK;
    double began = wki_phase_begin(job->ctx);
    filter f = {wki_order_for(type, descending), wki_type_bytes(type), keys, count, 0};
    size_t samples = wki_min(count / SAMPLE_STEP, MOST_SAMPLES);
    wk_status st = wki_buffer_fit(job->ctx, &job->picks, samples * sizeof(uint64_t));
    if (st != WK_OK)
        return st;
    uint64_t *sample = job->picks.data;
    for (size_t i = 0; i < samples; i++)
        sample[i] = wki_tie_at(keys, f.item_bytes, f.order, wki_random(i) % count);
    wk_context *helper = wki_thread_context(&job->contexts);
    if (wk_sort(helper, WK_U64, sample, samples, 0) != WK_OK)
        return wki_fail(job->ctx, WK_OUT_OF_MEMORY, "%s", wk_error(helper));
    if (find_threshold(job, sample, samples, count, &f.threshold))
        st = pick(job, f);
    if (job->picks.used)
        wki_phase_end(job->ctx, began, "select", WKI_CPU, "sampled threshold");
    return st;
}
