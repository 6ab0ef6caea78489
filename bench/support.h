/* What the benchmarks share: error checks, and the middle of some times. */
#ifndef BENCH_SUPPORT_H
#define BENCH_SUPPORT_H

#include "warpkit.h"

#include <stdio.h>
#include <stdlib.h>

static inline void must(const wk_context *ctx, wk_status st)
{
    if (st != WK_OK) {
        fprintf(stderr, "warpkit: %s\n", wk_error(ctx));
        exit(EXIT_FAILURE);
    }
}

static inline int compare_times(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

typedef struct {
    double median_ms;
    double spread; /* the range between the quartiles, as a share of the median */
} timing;

/* Leaves the times in order. */
static inline timing summarise(double *times_ms, size_t count)
{
    qsort(times_ms, count, sizeof *times_ms, compare_times);
    timing middle = {(times_ms[(count - 1) / 2] + times_ms[count / 2]) / 2, 0};
    middle.spread = (times_ms[count * 3 / 4] - times_ms[count / 4]) / middle.median_ms;
    return middle;
}

#endif
