/* Merging sorted runs on the CPU, in parallel and stably. */
#ifndef WKI_SORT_MERGE_H
#define WKI_SORT_MERGE_H

#include "sort/job.h"

/* A job's keys and values, cut into runs that are each in the job's order. The values of an argsort
 * are positions in the whole. */
typedef struct {
    void *keys, *values;
    size_t run_keys; /* in every run but the last */
} wki_memory_runs;

size_t wki_merge_scratch_bytes(int threads, const wki_sort_job *job, size_t run_keys);

/* Writes the job's result. Of equal keys, those of an earlier run come first. */
void wki_merge_runs(int threads, const wki_sort_job *job, wki_memory_runs runs, void *scratch);

#endif
