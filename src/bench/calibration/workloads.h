/* Calls of the library that can be repeated at any size, on any context and kind of memory. The
 * calibration times them, and bench/placement.c tries "auto" on others of their kind. */
#ifndef WKI_CALIBRATION_WORKLOADS_H
#define WKI_CALIBRATION_WORKLOADS_H

#include "core/placement/model.h"
#include "warpkit.h"

/* After each: what its size counts unless that is elements, and what the plan's detail is. */
typedef enum {
    WKI_DO_SORT,
    WKI_DO_PAIRS,    /* a value's bytes */
    WKI_DO_RECORDS,  /* a record's bytes, a multiple of the key's */
    WKI_DO_SEGMENTS, /* a segment's keys, at least 2 */
    WKI_DO_ARGSORT,
    WKI_DO_MERGE,
    WKI_DO_SUM,
    WKI_DO_DOT,
    WKI_DO_ADD,
    WKI_DO_SCAN,
    WKI_DO_HISTOGRAM, /* bins, at most half the elements that the arrays hold */
    WKI_DO_COPY_BOTH,
    WKI_DO_COPY_IN, /* from the first array to the second */
    WKI_DO_COPY_OUT,
    WKI_DO_INTEGRAL, /* points; variables, from a on, of which several take quasi-Monte Carlo */
    WKI_DO_BFS,      /* vertices; edges a vertex, if the graph is "uniform" or "kronecker" */
    WKI_DO_SHORTEST_PATHS,
    WKI_DO_COMPONENTS,
    WKI_DO_DFS,
    WKI_DO_FLOW_STEPS, /* cells; steps */
    WKI_DO_WHOLE_FLOW, /* the same, from opening the solver to closing it */
} wki_workload_kind;

typedef struct {
    wki_workload_kind kind;
    wk_type type;
    /* A distribution of wk_generate; a formula; "uniform", "kronecker", "grid" or "tree"; "square"
     * or "cube". */
    const char *input;
    size_t detail;
    const char *algorithm; /* of a sort or a merge, or NULL */
    size_t max_size;       /* or 0 */
} wki_workload_plan;

extern const wki_workload_plan wki_timed_workloads[WKI_WORK_END];

enum { WKI_WORKLOAD_ARRAYS = 3 };

typedef struct {
    void *data[WKI_WORKLOAD_ARRAYS];
    wk_memory kind;
} wki_workload_arrays;

/* The most bytes that an item takes in any of the job's arrays, or in its source. */
size_t wki_workload_item_bytes(const wki_workload_plan *plan);

/* Whether the job takes arrays that may be other than host memory. */
bool wki_workload_has_arrays(const wki_workload_plan *plan);

/* Writes the input, in host memory. */
wk_status wki_workload_generate(wk_context *helper, const wki_workload_plan *plan, size_t size,
                                void *source);

/* Set the first four, and zero the rest. */
typedef struct {
    const wki_workload_plan *plan;
    wk_context *ctx;
    wk_context *helper; /* whose threads copy host arrays */
    const void *source;

    size_t size;
    wk_integral *integral;
    wk_graph *graph;
    uint32_t start; /* of its next search */
    wk_flow *flow;
} wki_workload;

/* Makes the graph or the solver. An integral keeps its compiled code from one size to the next. */
wk_status wki_workload_resize(wki_workload *job, size_t size);
void wki_workload_close(wki_workload *job);

/* Fills the arrays from the source. */
wk_status wki_workload_load(const wki_workload *job, const wki_workload_arrays *arrays);

/* Restores what the last run changed, and times another until its result is there. */
wk_status wki_workload_time(wki_workload *job, const wki_workload_arrays *arrays, double *ns);

#endif
