#ifndef WKI_SELECT_OPENCL_QUANTILE_JOB_H
#define WKI_SELECT_OPENCL_QUANTILE_JOB_H

#include "select/quantiles.h"

enum { WKI_QUANTILES_A_LAUNCH = 32 };

/* Some of the job's quantiles, from first on. */
typedef struct {
    wki_quantile_job all;
    size_t first, count;
    double q[WKI_QUANTILES_A_LAUNCH];
} wki_quantile_launch;

#endif
