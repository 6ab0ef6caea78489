/* The flow at any point, also between cells and on a surface. */
#ifndef WKI_FORMATS_FLOW_SAMPLE_H
#define WKI_FORMATS_FLOW_SAMPLE_H

#include "jobs/flow/job.h"

/* A sample looks this many cells to each side of the fluid cell nearest to it. */
enum { WKI_SAMPLE_REACH = 2 };

/* The fields of some cells, in the job's two slabs. */
typedef struct {
    const wk_flow_job *job;
    wk_flow_box box;
    const double *state, *stress; /* the second may be NULL */
} wki_window;

/* The box with a margin on each side, as far as the grid goes. */
wk_flow_box wki_widen(const wk_flow_case *c, const wk_flow_box *box, int64_t margin);

wk_status wki_read_window(wk_flow_job *job, const wk_flow_box *box, bool with_stress,
                          wki_window *window);

/* The cell's index in the box, or -1. */
int64_t wki_index_in(const wk_flow_box *box, const int64_t cell[3]);

/* In the case's units. */
typedef struct {
    bool solid;
    double velocity[3], pressure, stress[WKI_STRESS_NUMBERS];
    double normal[3]; /* of length 1, towards the fluid; from wki_sample_near only */
} wki_flow_sample;

/* From the fluid around home, a fluid cell next to the point. */
wki_flow_sample wki_sample_near(const wki_window *window, const int64_t home[3],
                                const double point[3]);

/* At a point of the domain. It reads a window of its own. */
wk_status wki_sample_at(wk_flow_job *job, const double point[3], bool with_stress,
                        wki_flow_sample *sample);

#endif
