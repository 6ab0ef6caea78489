/* The distinct values of one-byte keys and their counts, from one read and with no sort. */
#ifndef WKI_SELECT_TALLY_H
#define WKI_SELECT_TALLY_H

#include "primitives/runs.h"

WKI_BEGIN_C

/* Gives the runs that the keys would have once sorted, without their starts or the inverse. */
typedef wk_status wki_tally_step(wk_context *ctx, const wki_run_job *job, bool descending,
                                 wki_layout *scratch);
wki_tally_step wki_cuda_tally_bytes;

WKI_END_C

#endif
