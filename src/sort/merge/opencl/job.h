#ifndef WKI_SORT_MERGE_OPENCL_JOB_H
#define WKI_SORT_MERGE_OPENCL_JOB_H

#include "sort/merge/merge.h"

/* A check of the order looks at a alone. */
typedef struct {
    wki_merging merging;
    WKI_GLOBAL uint32_t *reports;
} wki_merge_launch;

#endif
