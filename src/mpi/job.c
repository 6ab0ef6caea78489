/* A job over ranks. Rank 0 runs the ordinary job, and turns each thing that it asks of the grid
 * into an order, which all ranks carry out together. The others do nothing but wait for orders.
 *
 * So whatever depends on rank 0's clock or files is decided once, and wherever rank 0 fails, its
 * last order ends the job for all. */
#include "mpi/job.h"

#include <string.h>

typedef enum {
    RUN,
    READ,
    SAMPLE,
    FORCE,
    TORQUE,
    WRITE_FIELDS,
    SAVE,
    LOAD,
    SET_STEP,
    END
} order_kind;

/* Its pointers hold on rank 0 alone, and the others never follow them. */
typedef struct {
    order_kind kind;
    uint64_t number; /* of steps or targets; a step; a checksum that comes back */
    int index;       /* a field or a body */
    uint64_t samples;
    double about[3];
    wki_cell_block block;
    wk_flow_box box;
    wki_field_target targets[WKI_MOST_FIELD_TARGETS];
    wk_output *output;
    double *values;
} order;

static wk_mpi_flow *split_of(const wk_flow_job *job)
{
    return job->split;
}

/* ---- Orders ---- */

/* Rank 0's callback is asked by the job. Those of the others are asked here. */
static wk_status run_steps(wk_flow_job *job, const order *o)
{
    wk_mpi_flow *split = split_of(job);
    wk_context *ctx = job->ctx;
    wk_progress_callback *callback = ctx->on_progress;
    ctx->on_progress = NULL;
    wk_status st = wk_mpi_flow_run(split, o->number, o->values);
    ctx->on_progress = callback;
    uint64_t stop = callback && callback(ctx->progress_user, "flow", split->whole.step,
                                         job->report.last_step) != 0;
    wki_combine(&split->group, &stop, 1, MPI_MAX);
    split->job_must_stop |= stop != 0;
    return st;
}

static wk_status carry_out(wk_flow_job *job, order *o)
{
    wk_mpi_flow *split = split_of(job);
    double force[3];
    MPI_Bcast(o, (int)sizeof *o, MPI_BYTE, 0, split->group.comm);
    o->values = split->group.rank == 0 ? o->values : NULL;
    switch (o->kind) {
    case RUN:
        return run_steps(job, o);
    case READ:
        return wk_mpi_flow_gather(split, (wk_flow_field)o->index, &o->box, WK_F64, o->values);
    case FORCE:
        return wk_mpi_flow_body_force(split, o->index, o->values ? o->values : force);
    case TORQUE:
        return wk_mpi_flow_body_torque(split, o->index, o->about, o->values ? o->values : force);
    case SAMPLE:
        return wki_agree(&split->group, wk_flow_sample(job->flow));
    case WRITE_FIELDS:
        return wki_write_fields_together(job, o->targets, o->number);
    case SAVE:
        return wki_save_together(job, o->output, o->block, &o->number);
    case LOAD:
        return wki_load_together(job, o->block, &o->number);
    case SET_STEP:
        job->flow->info.samples = o->samples;
        return wk_flow_set_step(job->flow, o->number);
    default:
        return WK_OK;
    }
}

static wk_status run(wk_flow_job *job, uint64_t steps, double *averages)
{
    return carry_out(job, &(order){RUN, steps, .values = averages});
}

static wk_status read_field(const wk_flow_job *job, wk_flow_field field, const wk_flow_box *box,
                            double *values)
{
    order o = {READ, .index = (int)field, .box = *box, .values = values};
    return carry_out((wk_flow_job *)job, &o);
}

static wk_status sample(wk_flow_job *job)
{
    return carry_out(job, &(order){.kind = SAMPLE});
}

static wk_status body_load(wk_flow_job *job, int body, const double *about, double load[3])
{
    order o = {about ? TORQUE : FORCE, .index = body, .values = load};
    if (about)
        memcpy(o.about, about, sizeof o.about);
    return carry_out(job, &o);
}

static wk_status write_fields(wk_flow_job *job, const wki_field_target *targets, size_t count)
{
    order o = {WRITE_FIELDS, .number = count};
    memcpy(o.targets, targets, count * sizeof *targets);
    return carry_out(job, &o);
}

static wk_status save(wk_flow_job *job, wk_output *output, wki_cell_block block, uint64_t *sum)
{
    order o = {SAVE, .block = block, .output = output};
    wk_status st = carry_out(job, &o);
    *sum += o.number;
    return st;
}

static wk_status load(wk_flow_job *job, int fd, wki_cell_block block, uint64_t *sum)
{
    (void)fd;
    order o = {LOAD, .block = block};
    wk_status st = carry_out(job, &o);
    *sum += o.number;
    return st;
}

static wk_status set_step(wk_flow_job *job, uint64_t step, uint64_t samples)
{
    return carry_out(job, &(order){SET_STEP, .number = step, .samples = samples});
}

/* ---- Leading and following ---- */

typedef struct {
    const wk_mpi_flow *split;
    wk_progress_callback *callback;
    void *user;
} watcher;

static int watch_for_all(void *user, const char *phase, uint64_t done, uint64_t total)
{
    const watcher *w = user;
    return (w->callback && w->callback(w->user, phase, done, total)) || w->split->job_must_stop;
}

static wk_status give_orders(wk_flow_job *job, wk_status (*work)(wk_flow_job *job))
{
    wk_context *ctx = job->ctx;
    watcher w = {split_of(job), ctx->on_progress, ctx->progress_user};
    wk_set_progress_callback(ctx, watch_for_all, &w);
    wk_status st = work(job);
    wk_set_progress_callback(ctx, w.callback, w.user);
    carry_out(job, &(order){.kind = END});
    return st;
}

/* Rank 0 learns of every failure within an order, so none needs to be kept here. */
static void take_orders(wk_flow_job *job)
{
    order o = {.kind = RUN};
    while (o.kind != END)
        carry_out(job, &o);
}

static void share_report(wk_flow_job *job)
{
    MPI_Comm comm = split_of(job)->group.comm;
    wk_flow_report own = job->report, *report = &job->report;
    MPI_Bcast(report, (int)sizeof *report, MPI_BYTE, 0, comm);
    report->checkpoint = report->checkpoint ? job->checkpoint : NULL;
    report->names = own.names;
    report->units = own.units;
    report->values = own.values;
    report->means = own.means;
    if (report->set_aside) {
        report->set_aside = job->set_aside;
        MPI_Bcast(job->set_aside, (int)sizeof job->set_aside, MPI_CHAR, 0, comm);
    }
    MPI_Bcast(job->means.data, (int)own.column_count, MPI_DOUBLE, 0, comm);
    MPI_Bcast(job->row.data, (int)own.column_count, MPI_DOUBLE, 0, comm);
}

static wk_status lead(wk_flow_job *job, wk_status (*work)(wk_flow_job *job))
{
    wk_mpi_flow *split = split_of(job);
    wk_status st = WK_OK;
    split->job_must_stop = false;
    if (split->group.rank == 0)
        st = give_orders(job, work);
    else
        take_orders(job);
    share_report(job);
    return wki_agree(&split->group, st);
}

static const wki_job_grid over_ranks = {lead,         run,  read_field, sample,  body_load,
                                        write_fields, save, load,       set_step};

wk_status wk_mpi_flow_job_open(const wk_flow_case *flow_case, wk_mpi_flow *split,
                               const char *folder, wk_flow_job **job)
{
    if (job)
        *job = NULL;
    wk_status st = job && flow_case ? wki_split_at(split, SPLIT_STARTED) : WK_BAD_ARGUMENT;
    if (st != WK_OK)
        return st;
    st = wki_open_job(flow_case, split->flow, &split->whole, folder, job);
    uint64_t columns = st == WK_OK ? (*job)->report.column_count : 0;
    st = wki_agree_on(&split->group, st, &columns, 1, "the case");
    if (st == WK_OK) {
        (*job)->grid = &over_ranks;
        (*job)->split = split;
        (*job)->parts = split->group.ranks;
        (*job)->steps_an_exchange = split->layers;
    } else {
        wk_flow_job_close(*job);
        *job = NULL;
    }
    return st;
}
