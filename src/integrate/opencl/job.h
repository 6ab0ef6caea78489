#ifndef WKI_INTEGRATE_OPENCL_JOB_H
#define WKI_INTEGRATE_OPENCL_JOB_H

#include "integrate/points.h"

/* A wki_cloud, whose axes are more than a kernel's arguments may hold. */
typedef struct {
    WKI_GLOBAL const unsigned *directions;
    WKI_GLOBAL const wki_axis *axes;
    WKI_GLOBAL wki_partial_sum *parts;
    wki_index points;
    unsigned part_rows;
    int unbounded;
} wki_cloud_launch;

#endif
