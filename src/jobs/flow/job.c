/* A run: stretches of steps, and between them whatever is due.
 *
 * What is kept depends on the step alone, never on where a run began or ended. That is why a
 * resumed run writes the files of an unbroken one. */
#include "jobs/flow/job.h"

#include "core/float_mode.h"
#include "core/memory.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const size_t SMALL_CHECKPOINT_BYTES = 256 * WKI_MIB;

/* Populations to update in one stretch: about a quarter of a second's worth, so that a signal is
 * soon heard. Each stretch ends in a pass over the grid, and so has at least a few passes. */
static const double STRETCH_ON_THREAD = 4e8, STRETCH_ON_GPU = 1e11;
enum { LEAST_PASSES = 4, MOST_STRETCH_STEPS = 10000 };

/* The history is written out this often for those who watch it, unless that takes too long. */
static const double HISTORY_MS = 5000, HISTORY_SHARE = 0.02;

wk_status wk_flow_job_open(const wk_flow_case *c, wk_flow *flow, const char *folder,
                           wk_flow_job **job)
{
    return wki_open_job(c, flow, wk_flow_describe(flow), folder, job);
}

wk_status wki_open_job(const wk_flow_case *c, wk_flow *flow, const wk_flow_info *solver,
                       const char *folder, wk_flow_job **opened)
{
    if (opened)
        *opened = NULL;
    if (!c)
        return WK_BAD_ARGUMENT;
    if (!flow || !folder || !opened)
        return wki_fail(c->ctx, WK_BAD_ARGUMENT, "flow, folder or job is NULL");
    if (!*folder || strlen(folder) + WKI_FILE_NAME_BYTES >= PATH_MAX)
        return wki_fail(c->ctx, WK_BAD_ARGUMENT, "the folder's name is empty or too long");
    if (memcmp(solver->size, c->grid, sizeof c->grid) != 0 || !solver->fluid_cells || solver->step)
        return wki_fail(c->ctx, WK_BAD_ARGUMENT,
                        "the solver must be the case's, started, and at step 0");
    wk_flow_job *job = NULL;
    wk_status st = wki_alloc_array(c->ctx, 1, sizeof *job, (void **)&job);
    if (st != WK_OK)
        return st;
    wk_flow_box grid = wki_grid_box(c);
    size_t bytes = wki_box_cells(&grid) * (size_t)solver->directions * solver->population_bytes;
    *job = (wk_flow_job){c->ctx,
                         c,
                         flow,
                         solver,
                         .report = {.last_step = c->info.steps, .change = -1},
                         .formats = c->formats,
                         .final_checkpoint = bytes <= SMALL_CHECKPOINT_BYTES,
                         .first_mass = solver->mass,
                         .grid = &wki_one_solver,
                         .parts = 1};
    size_t length = strlen(folder);
    while (length > 1 && folder[length - 1] == '/')
        length--;
    snprintf(job->folder, sizeof job->folder, "%.*s", (int)length, folder);
    snprintf(job->checkpoint, sizeof job->checkpoint, "%.*s/checkpoint.wkc", (int)length, folder);
    if (c->has_checkpoint_steps)
        wk_flow_job_set_checkpoints(job, c->checkpoint_steps);
    st = c->dialect == WKI_INI ? wki_name_columns(job) : WK_OK;
    if (st == WK_OK)
        *opened = job;
    else
        wk_flow_job_close(job);
    return st;
}

void wk_flow_job_close(wk_flow_job *job)
{
    if (!job)
        return;
    for (int record = 0; record < WKI_RECORDS; record++)
        wki_buffer_free(&job->records[record]);
    wki_strings_free(&job->names);
    wki_strings_free(&job->units);
    wki_buffer_free(&job->row);
    wki_buffer_free(&job->means);
    wki_buffer_free(&job->slab);
    wki_buffer_free(&job->second_slab);
    free(job);
}

static wk_status usable(const wk_flow_job *job)
{
    if (job && job->broken)
        return wki_fail(job->ctx, WK_BAD_ARGUMENT, "the job has failed, and can only be closed");
    return job ? WK_OK : WK_BAD_ARGUMENT;
}

wk_status wk_flow_job_set_steps(wk_flow_job *job, uint64_t steps)
{
    wk_status st = usable(job);
    if (st == WK_OK && steps > (uint64_t)1 << 53)
        return wki_fail(job->ctx, WK_BAD_ARGUMENT, "a run has at most 2^53 steps");
    if (st == WK_OK)
        job->report.last_step = steps;
    return st;
}

wk_status wk_flow_job_set_formats(wk_flow_job *job, unsigned formats)
{
    wk_status st = usable(job);
    if (st == WK_OK && formats & ~(unsigned)(WK_FLOW_VTK | WK_FLOW_NPY | WK_FLOW_PNG))
        return wki_fail(job->ctx, WK_BAD_ARGUMENT, "formats has an unknown bit");
    if (st == WK_OK)
        job->formats = formats;
    return st;
}

wk_status wk_flow_job_set_checkpoints(wk_flow_job *job, uint64_t steps)
{
    wk_status st = usable(job);
    if (st == WK_OK) {
        job->checkpoint_steps = steps;
        job->final_checkpoint = steps > 0;
    }
    return st;
}

const wk_flow_report *wk_flow_job_report(const wk_flow_job *job)
{
    return job ? &job->report : NULL;
}

/* ---- Running ---- */

/* The solver's many short calls would each report a phase and their own progress. So the callbacks
 * are set aside, and hear of the run as a whole. */
typedef struct {
    wk_flow_job *job;
    wk_progress_callback *on_progress;
    wk_phase_callback *on_phase;
    double began_ms, history_due_ms;
    double steps_ms, measure_ms, write_ms, checkpoint_ms;
} running;

static running set_callbacks_aside(wk_flow_job *job)
{
    running r = {job, job->ctx->on_progress, job->ctx->on_phase, .began_ms = wki_now_ms()};
    r.history_due_ms = r.began_ms + HISTORY_MS;
    job->ctx->on_progress = NULL;
    job->ctx->on_phase = NULL;
    return r;
}

static void restore_callbacks(const running *r)
{
    wk_flow_job *job = r->job;
    job->ctx->on_progress = r->on_progress;
    job->ctx->on_phase = r->on_phase;
    const struct {
        const char *name, *device, *method;
        double ms;
    } phases[] = {{"steps", job->solver->device, job->solver->variant, r->steps_ms},
                  {"measure", job->solver->device, "history and steady state", r->measure_ms},
                  {"write", "cpu", "results", r->write_ms},
                  {"checkpoint", "cpu", "populations in slabs", r->checkpoint_ms}};
    WKI_IN_CALLERS_FLOAT_MODE;
    for (size_t i = 0; r->on_phase && i < WKI_COUNT_OF(phases); i++)
        if (phases[i].ms > 0)
            r->on_phase(job->ctx->phase_user, phases[i].name, phases[i].device, phases[i].method,
                        phases[i].ms);
}

static wk_status timed(double *total_ms, wk_status (*work)(wk_flow_job *), wk_flow_job *job)
{
    double began = wki_now_ms();
    wk_status st = work(job);
    *total_ms += wki_now_ms() - began;
    return st;
}

static wk_status resume(wk_flow_job *job)
{
    wk_status st = usable(job);
    if (st != WK_OK)
        return st;
    running r = set_callbacks_aside(job);
    st = timed(&r.checkpoint_ms, wki_load_checkpoint, job);
    restore_callbacks(&r);
    job->broken = st != WK_OK;
    job->owns_folder = true;
    job->report.step = job->report.first_step = job->solver->step;
    job->report.checkpoint = st == WK_OK ? job->checkpoint : NULL;
    return st;
}

static bool is_due(uint64_t step, uint64_t interval)
{
    return interval > 0 && step % interval == 0;
}

static uint64_t stretch_steps(const wk_flow_job *job)
{
    const wk_flow_case *c = job->c;
    wk_flow_box grid = wki_grid_box(c);
    bool on_cpu = strcmp(job->solver->device, "cpu") == 0;
    double steps = (on_cpu ? STRETCH_ON_THREAD * wki_threads(job->ctx) : STRETCH_ON_GPU) *
                   job->parts / ((double)wki_box_cells(&grid) * job->solver->directions);
    uint64_t pass =
        wki_max(wki_max((size_t)job->solver->steps_per_trip, job->steps_an_exchange), 1);
    uint64_t count = pass * wki_max((uint64_t)fmin(steps, MOST_STRETCH_STEPS) / pass, LEAST_PASSES);
    uint64_t step = job->solver->step;
    const uint64_t intervals[] = {c->history_steps, c->frame_steps, c->steady_steps,
                                  job->checkpoint_steps};
    for (size_t i = 0; i < WKI_COUNT_OF(intervals); i++)
        if (intervals[i] > 0)
            count = wki_min(count, intervals[i] - step % intervals[i]);
    return wki_min(count, job->report.last_step - step);
}

static wk_status take_stretch(wk_flow_job *job)
{
    uint64_t count = stretch_steps(job);
    job->report.checkpoint = NULL;
    if (job->c->dialect == WKI_INI)
        return job->grid->run(job, count, NULL);
    wki_buffer *history = &job->records[WKI_HISTORY];
    size_t needed = history->used + count * sizeof(double);
    wk_status st =
        needed > history->capacity ? wki_buffer_resize(job->ctx, history, 2 * needed) : WK_OK;
    if (st != WK_OK)
        return st;
    double *averages = (double *)history->data + history->used / sizeof(double);
    st = job->grid->run(job, count, averages);
    while (st == WK_DIVERGED && count > 0 && averages[count - 1] == 0)
        count--;
    history->used += st == WK_OK || st == WK_DIVERGED ? count * sizeof(double) : 0;
    return st;
}

static void update_report(const running *r)
{
    wk_flow_job *job = r->job;
    wk_flow_report *report = &job->report;
    const wk_flow_case *c = job->c;
    const wki_buffer *history = &job->records[WKI_HISTORY];
    wk_flow_box domain = wki_domain_box(c);
    report->step = job->solver->step;
    double taken = (double)(report->step - report->first_step);
    double speed = c->info.reference_speed;
    if (c->dialect != WKI_INI && history->used > 0)
        speed = ((const double *)history->data)[history->used / sizeof(double) - 1];
    else if (c->dialect == WKI_INI && speed == 0)
        speed = job->solver->max_speed * c->unit.speed;
    report->reynolds = speed * c->info.reference_length / c->viscosity;
    report->mass_drift = (job->solver->mass - job->first_mass) / job->first_mass;
    report->mlups =
        r->steps_ms > 0 ? taken * (double)wki_box_cells(&domain) / r->steps_ms / 1e3 : 0;
    report->seconds = (wki_now_ms() - r->began_ms) / 1e3;
    report->seconds_left =
        taken > 0 ? report->seconds * (double)(report->last_step - report->step) / taken : 0;
}

static wk_status keep_row(wk_flow_job *job)
{
    wk_status st = wki_measure(job);
    if (st != WK_OK)
        return st;
    return wki_buffer_append(job->ctx, &job->records[WKI_HISTORY], job->row.data, job->row.used);
}

static wk_status write_frame(wk_flow_job *job)
{
    char folder[PATH_MAX + WKI_FILE_NAME_BYTES], suffix[32];
    uint64_t step = job->solver->step;
    snprintf(folder, sizeof folder, "%s/" WKI_FRAME_PREFIX, job->folder);
    snprintf(suffix, sizeof suffix, WKI_FRAME_SUFFIX, (unsigned long long)step);
    wk_status st = wki_make_folder(job->ctx, folder);
    if (st == WK_OK)
        st = wki_write_fields(job, WKI_FRAME_PREFIX, suffix);
    if (st == WK_OK)
        st = wki_write_pictures(job, WKI_FRAME_PREFIX, suffix);
    if (st == WK_OK && job->formats & WK_FLOW_VTK)
        st = wki_buffer_append(job->ctx, &job->records[WKI_FRAMES], &step, sizeof step);
    return st;
}

/* The files that list what has been kept so far. */
static wk_status write_lists(wk_flow_job *job)
{
    if (job->c->dialect != WKI_INI)
        return wki_write_classic_history(job);
    wk_status st = wki_write_history(job, false);
    return st == WK_OK && job->records[WKI_FRAMES].used ? wki_write_series(job, false) : st;
}

static wk_status do_what_is_due(running *r)
{
    wk_flow_job *job = r->job;
    const wk_flow_case *c = job->c;
    uint64_t step = job->solver->step;
    wk_status st = WK_OK;
    if (is_due(step, c->history_steps))
        st = timed(&r->measure_ms, keep_row, job);
    if (st == WK_OK && is_due(step, c->history_steps) && c->mean_fields && step >= c->mean_from)
        st = timed(&r->measure_ms, job->grid->sample, job);
    if (st == WK_OK && is_due(step, c->steady_steps))
        st = timed(&r->measure_ms, wki_check_steady, job);
    if (st == WK_OK && is_due(step, c->frame_steps) && job->formats)
        st = timed(&r->write_ms, write_frame, job);
    if (st == WK_OK && is_due(step, job->checkpoint_steps))
        st = timed(&r->checkpoint_ms, wki_save_checkpoint, job);
    if (st == WK_OK && wki_now_ms() > r->history_due_ms) {
        double before_ms = r->write_ms;
        st = timed(&r->write_ms, write_lists, job);
        r->history_due_ms =
            wki_now_ms() + fmax(HISTORY_MS, (r->write_ms - before_ms) / HISTORY_SHARE);
    }
    return st;
}

static wk_status write_results(wk_flow_job *job)
{
    bool classic = job->c->dialect != WKI_INI;
    wk_status st = classic ? wki_write_classic_history(job) : wki_measure(job);
    if (st == WK_OK && !classic)
        wki_summarise_run(job);
    if (st == WK_OK)
        st = classic ? wki_write_classic_state(job) : wki_write_history(job, true);
    if (st == WK_OK)
        st = wki_write_fields(job, "", "");
    if (st == WK_OK && job->formats & WK_FLOW_VTK)
        st = wki_write_series(job, true);
    if (st == WK_OK)
        st = wki_write_pictures(job, "", "");
    if (st == WK_OK)
        st = wki_write_profiles(job);
    return st == WK_OK && job->c->wall_shear ? wki_write_wall_shear(job) : st;
}

/* What the solver's own advice comes to in a case file. */
static const char *advice(const wk_flow_case *c)
{
    if (c->dialect != WKI_INI)
        return "";
    return c->info.si
               ? ". In [solver], try a lower lattice_velocity, a longer ramp, or smagorinsky = 0.17"
               : ". In [solver], try a longer ramp, or smagorinsky = 0.17";
}

static wk_status conclude(running *r, wk_status st)
{
    wk_flow_job *job = r->job;
    if (st == WK_DIVERGED) {
        char cause[WKI_ERROR_BYTES];
        snprintf(cause, sizeof cause, "%s", wk_error(job->ctx));
        timed(&r->write_ms, write_lists, job);
        return wki_fail(job->ctx, st, "%s%s", cause, advice(job->c));
    }
    bool stopped = st == WK_CANCELLED;
    if (st != WK_OK && !stopped)
        return st;
    st = WK_OK;
    if ((stopped || job->final_checkpoint) && !job->report.checkpoint)
        st = timed(&r->checkpoint_ms, wki_save_checkpoint, job);
    if (st == WK_OK)
        st = timed(&r->write_ms, stopped ? write_lists : write_results, job);
    update_report(r);
    if (st == WK_OK && stopped)
        return wki_fail(job->ctx, WK_CANCELLED, "stopped at step %llu of %llu, which %s holds",
                        (unsigned long long)job->report.step,
                        (unsigned long long)job->report.last_step, job->checkpoint);
    return st;
}

/* Learns before the run whether its results can be written. */
static wk_status prepare_folder(wk_flow_job *job)
{
    static const char *const histories[] = {"history.csv", "av_vels.dat", "anb_qxm.out"};
    wk_output *output = NULL;
    wk_status st = wki_make_folder(job->ctx, job->folder);
    if (st == WK_OK)
        st = wki_job_output(job, histories[job->c->dialect], &output);
    wk_output_close(output);
    return st == WK_OK ? wki_clear_folder(job) : st;
}

static wk_status run(wk_flow_job *job)
{
    wk_status st = usable(job);
    if (st != WK_OK)
        return st;
    wk_flow_report *report = &job->report;
    if (job->solver->step > report->last_step)
        return wki_fail(
            job->ctx, WK_BAD_INPUT,
            "the run is at step %llu already, past its end at %llu: the steps count from 0",
            (unsigned long long)job->solver->step, (unsigned long long)report->last_step);
    report->first_step = job->solver->step;
    report->steady = false;
    running r = set_callbacks_aside(job);
    st = prepare_folder(job);
    while (st == WK_OK && job->solver->step < report->last_step && !report->steady) {
        update_report(&r);
        if (r.on_progress) {
            WKI_IN_CALLERS_FLOAT_MODE;
            if (r.on_progress(job->ctx->progress_user, "flow", report->step, report->last_step))
                st = WK_CANCELLED;
        }
        if (st == WK_OK)
            st = timed(&r.steps_ms, take_stretch, job);
        if (st == WK_OK)
            st = do_what_is_due(&r);
    }
    st = conclude(&r, st);
    restore_callbacks(&r);
    job->broken = st != WK_OK && st != WK_CANCELLED;
    return st;
}

wk_status wk_flow_job_resume(wk_flow_job *job)
{
    return job ? job->grid->lead(job, resume) : WK_BAD_ARGUMENT;
}

wk_status wk_flow_job_run(wk_flow_job *job)
{
    WKI_KEEP_SUBNORMALS;
    return job ? job->grid->lead(job, run) : WK_BAD_ARGUMENT;
}
