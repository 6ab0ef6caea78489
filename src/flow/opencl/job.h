/* The job of the flow's OpenCL kernels. Include it after collision.h. */
#ifndef WKI_FLOW_OPENCL_JOB_H
#define WKI_FLOW_OPENCL_JOB_H

#include "flow/lattice.h"

/* The programs. */
#define ONE_STEP 0
#define SEVERAL_STEPS 1
#define STEP_IN_PARTS 2
#define AROUND_STEPS 3

enum { CHECK_GROUPS = 256 };

/* The cells at either side of a patch that it does not write. Along x they leave whole sectors of
 * 32 bytes, since a GPU writes parts of those slowly. */
FLOW_INLINE int rim_of(int axis, int steps, int population_bytes)
{
    return axis == 0 ? 16 / population_bytes : steps - 1;
}

/* Each kernel looks at only some of it. */
typedef struct {
    wki_flow_grid grid;
    const flow_constants *k; /* in memory, since a work-item would need a copy to index them */
    const flow_instant *now; /* and those of the later steps */
    WKI_GLOBAL void *to;     /* a step's populations, NULL for in place; an exchange's array */
    WKI_GLOBAL uint64_t *sum;
    WKI_GLOBAL wki_flow_tally *tally, *group_tallies;
    WKI_GLOBAL wki_flow_statistics *statistics;
    float weight;
    uint32_t phase, group_count;
    int steps, task_layers; /* see columns.cl */
    bool to_grid;
    uint64_t filling[MAX_DIRECTIONS]; /* as stored */
    wki_flow_cells cells;             /* of an exchange; for a copy, the box that is read */
    wki_flow_grid target;             /* of a copy */
    int target_first[3];
} wki_flow_launch;

#endif
