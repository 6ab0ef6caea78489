/* A job as its writers see it. */
#ifndef WKI_JOBS_FLOW_JOB_H
#define WKI_JOBS_FLOW_JOB_H

#include "flow/box.h"
#include "formats/flow/case.h"
#include "formats/output.h"

/* What a checkpoint keeps beside the populations. */
typedef enum {
    WKI_HISTORY, /* doubles: whole rows, or a classic case's average of each step */
    WKI_FRAMES,  /* uint64_t: the steps of the time series' files */
    WKI_STEADY,  /* doubles: the step of the last check for a steady state, then its velocities */
    WKI_RUN,     /* a wki_run_record; the first release has none */
    WKI_RECORDS,
    WKI_STATISTICS = WKI_RECORDS /* each cell's wki_flow_statistics, which stay with the solver */
} wki_record;

typedef struct {
    uint64_t rules;    /* whose defaults the run follows: 0 for the first release's, else 1 */
    uint64_t finished; /* 1 if the run has reached its end, or a steady state */
    uint64_t mean_from, samples;
} wki_run_record;

/* A part of a checkpoint that has an item for each cell of the grid. */
typedef struct {
    uint64_t offset;
    bool statistics;     /* or else populations */
    uint64_t first_word; /* of the statistics, among the records */
} wki_cell_block;

/* One array of the fields in one file. */
typedef struct {
    wk_output *output;
    uint64_t offset;
    wk_flow_field field; /* the state, its mean or its RMS */
    int array;
    wk_type type;
    size_t components;
} wki_field_target;

enum { WKI_MOST_FIELD_TARGETS = 14 };

/* All that a job asks of the grid, which is one solver's, or is split over ranks (src/mpi). */
typedef struct {
    /* Has the job do work, which makes the calls below. */
    wk_status (*lead)(wk_flow_job *job, wk_status (*work)(wk_flow_job *job));

    wk_status (*run)(wk_flow_job *job, uint64_t steps, double *averages);
    wk_status (*read)(const wk_flow_job *job, wk_flow_field field, const wk_flow_box *box,
                      double *values);
    wk_status (*sample)(wk_flow_job *job);

    /* The torque about a point, or with NULL the force. */
    wk_status (*body_load)(wk_flow_job *job, int body, const double *about, double load[3]);
    wk_status (*write_fields)(wk_flow_job *job, const wki_field_target *targets, size_t count);

    /* These two add to a checksum. */
    wk_status (*save)(wk_flow_job *job, wk_output *output, wki_cell_block block, uint64_t *sum);
    wk_status (*load)(wk_flow_job *job, int fd, wki_cell_block block, uint64_t *sum);
    wk_status (*set_step)(wk_flow_job *job, uint64_t step, uint64_t samples);
} wki_job_grid;

extern const wki_job_grid wki_one_solver;

/* wk_flow_job_open for any grid. whole is the record of all of it, and flow this process's part. */
wk_status wki_open_job(const wk_flow_case *c, wk_flow *flow, const wk_flow_info *whole,
                       const char *folder, wk_flow_job **job);

struct wk_flow_job {
    wk_context *ctx;
    const wk_flow_case *c;
    wk_flow *flow;
    const wk_flow_info *solver;
    wk_flow_report report;
    char folder[PATH_MAX];
    char checkpoint[PATH_MAX];
    char set_aside[PATH_MAX];
    unsigned formats;
    uint64_t checkpoint_steps;
    bool final_checkpoint, broken;
    bool owns_folder; /* it has run there, or resumed from there */
    double first_mass;
    wki_buffer records[WKI_RECORDS];
    wki_strings names, units;
    wki_buffer row, means;
    wki_buffer slab, second_slab; /* for any writer's use */

    const wki_job_grid *grid;
    void *split;              /* for a grid over ranks */
    int parts;                /* that are stepped at once */
    size_t steps_an_exchange; /* between them; else 0 */
};

/* Leaves room for any file's name after the folder's. */
enum { WKI_FILE_NAME_BYTES = 128 };

/* ---- In job_files.c ---- */

wk_status wki_make_folder(wk_context *ctx, const char *folder);
wk_status wki_job_output(const wk_flow_job *job, const char *name, wk_output **output);

/* Commits if status is WK_OK, and closes. Gives the status that results. */
wk_status wki_finish_output(wk_output *output, wk_status status);

/* Writes into an output's file at an offset; not to be mixed with wk_output_write. */
wk_status wki_write_at(wk_output *output, uint64_t offset, const void *bytes, size_t count);

/* A failure of these shows when the output is committed. The last two are cells of CSV. */
void wki_put_text(wk_output *output, const char *text);
void wki_put_number(wk_output *output, double value, char after);
void wki_put_heading(wk_output *output, const char *name, const char *unit, char after);

/* The domain's cells, and all the solver's. */
wk_flow_box wki_domain_box(const wk_flow_case *c);
wk_flow_box wki_grid_box(const wk_flow_case *c);

/* The slab of whole that begins so many cells into it: cells that follow each other there, few
 * enough to hold. False at the end. */
bool wki_slab_at(const wk_flow_box *whole, size_t done, wk_flow_box *slab);

/* A field of the box, as doubles in the buffer. */
enum { WKI_STATE_NUMBERS = 5, WKI_STRESS_NUMBERS = 6, WKI_STATE_SOLID = 4 };
wk_status wki_read_field(const wk_flow_job *job, wk_flow_field field, const wk_flow_box *box,
                         wki_buffer *values);

/* Adds the hydrostatic pressure to the densities of a field that has been read from the solver. */
void wki_add_hydrostatics(const wk_flow_case *c, wk_flow_field field, const wk_flow_box *box,
                          double *values);

/* The unit's name in SI, or "" in the lattice's units. */
static inline const char *wki_unit(const wk_flow_case *c, const char *si)
{
    return c->info.si ? si : "";
}

/* ---- The writers. suffix follows a file's stem, and prefix is a subfolder with its slash. ---- */

wk_status wki_write_fields(wk_flow_job *job, const char *prefix, const char *suffix);

/* Puts the target's values for so many cells, whose states are in job->slab, in job->second_slab.
 */
wk_status wki_convert_states(wk_flow_job *job, const wki_field_target *target, size_t cells);

/* These three are those of wki_job_grid for one solver. */
wk_status wki_write_field_values(wk_flow_job *job, const wki_field_target *targets, size_t count);
wk_status wki_save_block(wk_flow_job *job, wk_output *output, wki_cell_block block, uint64_t *sum);
wk_status wki_load_block(wk_flow_job *job, int fd, wki_cell_block block, uint64_t *sum);

/* A block's bytes for a cell; moving a slab's between the solver and job->slab; and the checksum of
 * so many cells' from the grid's first-th on. */
size_t wki_block_bytes(const wk_flow_job *job, wki_cell_block block);
wk_status wki_move_block(wk_flow_job *job, wki_cell_block block, const wk_flow_box *slab,
                         bool to_grid);
uint64_t wki_block_sum(const wk_flow_job *job, wki_cell_block block, uint64_t first,
                       const void *items, size_t cells);

wk_status wki_write_pictures(wk_flow_job *job, const char *prefix, const char *suffix);

/* flow.pvd: the frames, and with final also flow.vti. */
wk_status wki_write_series(const wk_flow_job *job, bool final);
#define WKI_FRAME_PREFIX "frames/"
#define WKI_FRAME_SUFFIX "_%09llu"

wk_status wki_write_profiles(wk_flow_job *job);
wk_status wki_write_wall_shear(wk_flow_job *job);

wk_status wki_write_classic_history(const wk_flow_job *job);
wk_status wki_write_classic_state(wk_flow_job *job);

/* Fills names, units and the report's columns. */
wk_status wki_name_columns(wk_flow_job *job);

/* The present step's row, into job->row. */
wk_status wki_measure(wk_flow_job *job);

/* The rows that are kept, and with_row also job->row if it is a later one. */
wk_status wki_write_history(const wk_flow_job *job, bool with_row);

/* Compares the velocities with those of the last check, into the report. */
wk_status wki_check_steady(wk_flow_job *job);

wk_status wki_save_checkpoint(wk_flow_job *job);
wk_status wki_load_checkpoint(wk_flow_job *job);

/* The run's record of a checkpoint; false if the file is none, or cannot be read. */
bool wki_peek_checkpoint(const char *path, wki_run_record *run);

/* summary.c: the report's means, and what follows from them. */
void wki_summarise_run(wk_flow_job *job);

/* folder.c: removes or sets aside what an earlier run has left; after resuming, only its frames
 * beyond the present step. */
wk_status wki_clear_folder(wk_flow_job *job);

#endif
