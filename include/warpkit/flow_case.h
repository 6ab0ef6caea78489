/* Flow cases in files, and runs that write their results; docs/flow.md describes the formats.
 *
 * A case says what to compute, and sets up a solver of flow.h. A job takes a case and its started
 * solver through the steps, and writes to a folder:
 *
 *     wk_flow_case_read(ctx, "cylinder.ini", &c);
 *     wk_flow_case_open_solver(c, &flow);      then any variant, precision or part
 *     wk_flow_plan(flow, wk_flow_case_describe(c)->steps);
 *     wk_flow_case_add_obstacles(c, flow);
 *     wk_flow_start(flow);
 *     wk_flow_job_open(c, flow, "results", &job);
 *     wk_flow_job_run(job);
 *
 * The context must outlive all of them, and holds their messages. A handle is NULL after a failure
 * to make it. A path of "-" is standard input, and files that are read may be compressed. */
#ifndef WARPKIT_FLOW_CASE_H
#define WARPKIT_FLOW_CASE_H

#include "flow_shapes.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Shapes from files ---- */

/* A picture of at most 2^28 pixels, stretched from low to high. Pixels darker than mid-grey are
 * solid, or with WK_SHAPE_LIGHT_IS_SOLID the others; those that are mostly transparent never are.
 */
enum { WK_SHAPE_LIGHT_IS_SOLID = 1 };
WK_API wk_status wk_shape_read_png(wk_context *context, const char *path, const double low[2],
                                   const double high[2], unsigned flags, wk_shape **shape);

/* An ASCII or binary STL file. transform is NULL, or three rows of four numbers that take a
 * corner's (x, y, z, 1) to the solver's coordinates. */
WK_API wk_status wk_shape_read_stl(wk_context *context, const char *path,
                                   const double transform[12], wk_shape **shape);

/* A volume stretched from low to high, solid where it is not 0: a .npy array indexed [z, y, x] or
 * [y, x], or raw bytes with x fastest, whose size must be given. Or PNG slices from low z on, read
 * as by wk_shape_read_png: a folder of them, or a pattern such as "slice*.png". A volume of more
 * than two values is refused. With WK_SHAPE_LIGHT_IS_SOLID, solid and open change places. */
WK_API wk_status wk_shape_read_voxels(wk_context *context, const char *path, const size_t size[3],
                                      const double low[3], const double high[3], unsigned flags,
                                      wk_shape **shape);

/* ---- Cases ---- */

typedef struct wk_flow_case wk_flow_case;

/* A case file, with the files that it names; those are found from its folder. */
WK_API wk_status wk_flow_case_read(wk_context *context, const char *path, wk_flow_case **flow_case);

/* The same from memory. name stands in messages, and gives the folder. */
WK_API wk_status wk_flow_case_read_bytes(wk_context *context, const char *name, const char *text,
                                         size_t bytes, wk_flow_case **flow_case);

/* The classic channel in Bristol's dialect or anb's. size is the grid, which anb's files lack; it
 * is NULL for Bristol's, or agrees with them. */
WK_API wk_status wk_flow_case_read_classic(wk_context *context, const char *parameters,
                                           const char *obstacles, const size_t size[2],
                                           wk_flow_case **flow_case);

WK_API void wk_flow_case_close(wk_flow_case *flow_case); /* takes NULL */

/* The library owns this record and may add fields at its end. Lengths, times and speeds are in the
 * case's own units. */
typedef struct wk_flow_case_info {
    const char *dialect; /* "ini", "bristol" or "anb" */
    int si;              /* 1 for SI units, 0 for the lattice's */
    int dimensions;
    size_t cells[3];      /* of the domain */
    size_t origin[3];     /* the solver's cell that is the domain's first: 1 past a solid face */
    const char *faces[6]; /* by wk_flow_face: "wall", "inlet", "outlet", "periodic" or "slip" */
    double cell_size, time_step;
    uint64_t steps, ramp_steps;
    double relaxation_time; /* 1 / omega */

    /* What the Reynolds number and the coefficients refer to. Where the case gives no speed,
     * reference_speed is 0, and the two numbers rest on an estimate, or are 0. */
    double reference_length, reference_speed, reference_area;
    double reynolds, mach; /* the second of the highest speed that the case gives */

    size_t warning_count; /* of likely instability or inaccuracy, each with its remedy */
    const char *const *warnings;
} wk_flow_case_info;
WK_API const wk_flow_case_info *wk_flow_case_describe(const wk_flow_case *flow_case);

/* A checkpoint goes on under the defaults of the release that began its run. This gives the case
 * those of the folder's checkpoint, if there is one; call it before wk_flow_case_open_solver. For
 * one solver, wk_flow_job_resume otherwise does it, and sets the solver up again. */
WK_API wk_status wk_flow_case_match_checkpoint(wk_flow_case *flow_case, const char *folder);

/* A new solver with the case's grid, fluid and faces, which the caller closes. */
WK_API wk_status wk_flow_case_open_solver(const wk_flow_case *flow_case, wk_flow **flow);

/* Adds the obstacles to such a solver, as bodies from 0 in the order of the file. */
WK_API wk_status wk_flow_case_add_obstacles(const wk_flow_case *flow_case, wk_flow *flow);

/* ---- Jobs ---- */

typedef struct wk_flow_job wk_flow_job;

/* flow is the case's solver, of the whole grid, started and at step 0. Both must outlive the job.
 * The folder is made when the job runs. */
WK_API wk_status wk_flow_job_open(const wk_flow_case *flow_case, wk_flow *flow, const char *folder,
                                  wk_flow_job **job);
WK_API void wk_flow_job_close(wk_flow_job *job); /* takes NULL */

/* These three replace what the case says. steps counts from step 0, also after resuming. */
WK_API wk_status wk_flow_job_set_steps(wk_flow_job *job, uint64_t steps);

enum { WK_FLOW_VTK = 1, WK_FLOW_NPY = 2, WK_FLOW_PNG = 4 };
WK_API wk_status wk_flow_job_set_formats(wk_flow_job *job, unsigned formats);

/* A checkpoint after every so many steps and at the end; with 0, at neither. Where neither this
 * nor the case says, there is one at the end if the populations take at most 256 MiB. */
WK_API wk_status wk_flow_job_set_checkpoints(wk_flow_job *job, uint64_t steps);

/* Goes on from the folder's checkpoint. One that is damaged or from another case is WK_BAD_INPUT;
 * after any failure, the job and the solver are good only for closing. */
WK_API wk_status wk_flow_job_resume(wk_flow_job *job);

/* Runs to the last step or a steady state, and writes the results; each file appears whole or not
 * at all. The progress callback is called a few times a second, with the phase "flow" and the step.
 * If it asks to stop, the history and a checkpoint are written and WK_CANCELLED comes back. After
 * WK_DIVERGED, the history has been written as far as it is sound, and no field has.
 *
 * Unless it has resumed, it first clears the folder of an earlier run's results. Those of an
 * unfinished run are moved, with its checkpoint, to a new subfolder. */
WK_API wk_status wk_flow_job_run(wk_flow_job *job);

/* The library owns this record, keeps it up to date for the progress callback, and may add fields
 * at its end. */
typedef struct wk_flow_report {
    uint64_t step, first_step, last_step;
    int steady;             /* the run has stopped at a steady state */
    double change;          /* what the last check for one found, or -1 */
    double reynolds;        /* by the last average for a classic case, and by the highest speed for
                               one without a reference speed */
    double mass_drift;      /* since step 0, as a share of the mass */
    double mlups;           /* million cell updates a second, while stepping */
    double seconds;         /* in wk_flow_job_run, with the writing */
    double seconds_left;    /* an estimate */
    const char *checkpoint; /* its path, if it holds the present step; else NULL */

    /* The columns of history.csv with their units ("" for none), and its last row. */
    size_t column_count;
    const char *const *names, *const *units;
    const double *values;

    /* From the end of a run on. */
    const double *means; /* of each column, from mean_from to the last step */
    uint64_t mean_from;  /* the last step itself, where the flow does not oscillate */
    double strouhal;     /* of the lift; else 0 */
    double porosity;     /* the share of the domain's cells that are fluid */
    double permeability; /* for a flow driven by pressure or a force, or through voxels; else 0 */

    const char *set_aside; /* the subfolder to which an unfinished run has been moved, or NULL */
} wk_flow_report;
WK_API const wk_flow_report *wk_flow_job_report(const wk_flow_job *job);

#ifdef __cplusplus
}
#endif

#endif
