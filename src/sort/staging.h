/* Sorting on the GPU, wherever the arrays live. */
#ifndef WKI_SORT_STAGING_H
#define WKI_SORT_STAGING_H

#include "sort/job.h"

/* GPU scratch for the whole job at once, with room for the arrays that are not device memory. */
size_t wki_staged_scratch_bytes(const wk_context *ctx, const wki_sort_job *job, wk_memory keys_kind,
                                wk_memory values_kind);

/* Copies in what is not device memory, sorts, and copies the result out. On a "gpu" context, a job
 * with no device array that does not fit is sorted in pieces. */
wk_status wki_stage_and_sort(wk_context *ctx, const wki_sort_job *job, wk_memory keys_kind,
                             wk_memory values_kind);

#endif
