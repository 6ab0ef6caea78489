/* Narrowing rows down, by their first digits, to those among which the top ones are. */
#include "jobs/sort/job.h"

enum { LEAST_ROWS = 256, DISTINCT_SAMPLE = 1 << 16 };

/* A digit that none of the top rows is above; WKI_MISSING if none is found. */
static wk_status find_bound(wki_file_job *job, const wki_string_sort *sort, uint64_t *bound)
{
    /* With unique, the top-th distinct digit of any part of the rows will do. */
    size_t found =
        job->unique ? wki_min(sort->count / 4, DISTINCT_SAMPLE + 4 * job->top) : job->top;
    wk_status st = wki_buffer_fit(job->ctx, &job->picks, found * sizeof *bound);
    uint64_t *least = job->picks.data;
    if (st == WK_OK && job->unique)
        st = wk_unique(job->ctx, WK_U64, sort->digits, found, least, NULL, NULL, NULL, &found, 0);
    else if (st == WK_OK)
        st = wk_top_k(job->ctx, WK_U64, sort->digits, 1, sort->count, found, least, NULL, 0);
    *bound = st == WK_OK && found >= job->top ? least[job->top - 1] : WKI_MISSING;
    return st;
}

wk_status wki_select_rows(wki_file_job *job, wki_string_sort *sort)
{
    if (sort->count < LEAST_ROWS || job->top == 0 || job->top > sort->count / 8)
        return WK_OK;
    uint64_t bound = WKI_MISSING;
    wk_status st = find_bound(job, sort, &bound);
    size_t kept = 0;
    for (size_t i = 0; i < sort->count; i++) {
        if (sort->digits[i] > bound)
            continue;
        sort->digits[kept] = sort->digits[i];
        sort->ids[kept++] = sort->ids[i];
    }
    sort->count = kept;
    return st;
}
