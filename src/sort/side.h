/* For code that does part of a sort's work itself, and so must know where the sort would run. */
#ifndef WKI_SORT_SIDE_H
#define WKI_SORT_SIDE_H

#include "sort/job.h"

/* The side that the public sorts would choose, if the job's arrays were ordinary host memory. */
wki_side wki_side_for_host_sort(wk_context *ctx, const wki_sort_job *job);

#endif
