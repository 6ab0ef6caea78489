/* Running a benchmark: its contexts and meters, and the runs of each step that the schedule gives.
 */
#include "bench/schedule.h"
#include "bench/trial.h"

#include "core/device.h"
#include "core/memory.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PROBE_RUNS = 3 };

typedef struct {
    wk_bench *bench;
    wk_context *contexts[WKI_BENCH_DEVICES]; /* the GPU's may be NULL */
    wk_context *helper;
    void *callers_gpu;   /* what was current before the run */
    wki_meter meters[2]; /* by wki_processor */
    double *work_ms, *total_ms;
    double unbudgeted_ms;
} runner;

static double budget_clock_ms(const runner *r)
{
    return wki_now_ms() - r->unbudgeted_ms;
}

static wk_status open_gpu(runner *r)
{
    wk_bench *bench = r->bench;
    wk_bench_machine *machine = &bench->machine;
    if (strcmp(bench->device, "cpu") == 0) {
        wki_copy_plain(machine->gpu_problem, sizeof machine->gpu_problem,
                       "only the CPU was asked for");
        return WK_OK;
    }
    bool optional = strcmp(bench->device, "auto") == 0;
    bool was_started = wki_driver_started();
    wk_context *gpu = NULL;
    double began = wki_now_ms();
    wk_status st = wk_open(&gpu, optional ? "gpu" : bench->device);
    if (st == WK_OK) {
        machine->cuda_start_ms = was_started ? NAN : wki_now_ms() - began;
        r->contexts[WK_BENCH_KERNEL] = gpu;
        r->callers_gpu = gpu->backend->make_current(gpu); /* for a case's own kernels */
        return wk_set_threads(gpu, wki_threads(bench->ctx));
    }
    wki_copy_plain(machine->gpu_problem, sizeof machine->gpu_problem, wk_error(gpu));
    st = optional ? WK_OK : wki_fail(bench->ctx, st, "%s", wk_error(gpu));
    wk_close(gpu);
    return st;
}

static double idle_watts(wki_meter *meter, double window_ms)
{
    wki_power_trace idle = {0};
    wki_meter_trace(meter, window_ms, NULL, NULL, &idle);
    return idle.watts;
}

static void open_meters(runner *r)
{
    wk_bench_machine *machine = &r->bench->machine;
    double window_ms = r->bench->window_ms;
    wk_context *gpu = r->contexts[WK_BENCH_KERNEL];
    const char *sources[2] = {"not asked for", "not asked for"};
    if (window_ms > 0) {
        wki_meter_open_cpu(&r->meters[WKI_CPU], "");
        machine->cpu_idle_watts = idle_watts(&r->meters[WKI_CPU], window_ms);
        sources[WKI_CPU] = r->meters[WKI_CPU].source;
        sources[WKI_GPU] = gpu ? r->meters[WKI_GPU].source : "unavailable: there is no GPU";
    }
    if (window_ms > 0 && gpu) {
        wki_gpu_facts facts = gpu->backend->facts(gpu);
        wki_meter_open_gpu(&r->meters[WKI_GPU], &facts);
        machine->gpu_idle_watts = idle_watts(&r->meters[WKI_GPU], window_ms);
    }
    wki_copy_plain(machine->cpu_energy, sizeof machine->cpu_energy, sources[WKI_CPU]);
    wki_copy_plain(machine->gpu_energy, sizeof machine->gpu_energy, sources[WKI_GPU]);
}

static wk_status open_runner(runner *r)
{
    wk_bench *bench = r->bench;
    wk_context *ctx = bench->ctx;
    wk_context **cpus[] = {&r->contexts[WK_BENCH_SERIAL], &r->contexts[WK_BENCH_PARALLEL],
                           &r->helper};
    for (size_t i = 0; i < WKI_COUNT_OF(cpus); i++) {
        if (wk_open(cpus[i], "cpu") != WK_OK)
            return wki_fail(ctx, WK_OUT_OF_MEMORY, "out of host memory");
        wk_set_threads(*cpus[i], i == 0 ? 1 : wki_threads(ctx));
    }
    wk_status st = wki_alloc_array(ctx, (size_t)bench->runs, sizeof(double), (void **)&r->work_ms);
    if (st == WK_OK)
        st = wki_alloc_array(ctx, (size_t)bench->runs, sizeof(double), (void **)&r->total_ms);
    if (st == WK_OK)
        st = open_gpu(r);
    if (st != WK_OK)
        return st;
    wki_bench_identify(r->helper, r->contexts[WK_BENCH_KERNEL], &bench->machine);
    open_meters(r);
    return WK_OK;
}

static void close_runner(runner *r)
{
    wki_meter_close(&r->meters[WKI_CPU]);
    wki_meter_close(&r->meters[WKI_GPU]);
    if (r->contexts[WK_BENCH_KERNEL])
        r->contexts[WK_BENCH_KERNEL]->backend->restore_current(r->callers_gpu);
    for (int device = 0; device < WKI_BENCH_DEVICES; device++)
        wk_close(r->contexts[device]);
    wk_close(r->helper);
    free(r->work_ms);
    free(r->total_ms);
}

/* ---- One trial ---- */

static void record(runner *r, const wki_trial *t, wki_lap first, int runs, wk_case_result *result,
                   wk_measurement *m)
{
    bool on_gpu = m->mode == WK_BENCH_KERNEL;
    for (int i = 0; i <= on_gpu; i++) {
        wki_summarise(i ? r->total_ms : r->work_ms, runs, &m[i]);
        m[i].first_ms = i ? first.total_ms : first.work_ms;
        m[i].traffic_bytes = t->shown.traffic_bytes;
        m[i].operations = t->shown.operations > 0 ? t->shown.operations : NAN;
    }
    m->outcome = WK_MEASURED;
    double *start_ms = on_gpu ? &result->gpu_start_ms : &result->cpu_start_ms;
    if (isnan(*start_ms))
        *start_ms = fmax(m[on_gpu].first_ms - m[on_gpu].median_ms, 0);
}

/* Fills in m, which for the GPU is followed by the measurement with transfers. A run so slow that
 * there is no time for a second has no use for a warm-up, and stands alone. */
static wk_status take_runs(runner *r, wki_trial *t, const wki_bench_step *step, wk_measurement *m)
{
    int most_runs = step->is_probe && r->bench->runs > PROBE_RUNS ? PROBE_RUNS : r->bench->runs;
    wki_lap first = {0};
    double began = wki_now_ms();
    wk_status st = wki_trial_run(t, 0, &first);
    double run_ms = wki_now_ms() - began;
    double other_ms = run_ms - first.work_ms;
    r->work_ms[0] = first.work_ms;
    r->total_ms[0] = first.total_ms;
    bool stands_alone = 2 * fmin(run_ms, step->run_ms) > step->slow_ms;
    bool goes_on = !stands_alone;
    wki_lap lap = first;
    int runs = stands_alone;
    for (double spent_ms = 0; st == WK_OK && lap.right && goes_on;) {
        began = wki_now_ms();
        st = wki_trial_run(t, (uint64_t)runs + 1, &lap);
        run_ms = wki_now_ms() - began;
        spent_ms += run_ms;
        other_ms = fmin(other_ms, run_ms - lap.work_ms);
        r->work_ms[runs] = lap.work_ms;
        r->total_ms[runs++] = lap.total_ms;
        goes_on = runs < most_runs &&
                  (runs < WKI_LEAST_RUNS
                       ? spent_ms + 2 * run_ms <= fmax(step->slow_ms, step->spare_ms)
                       : spent_ms / runs * (runs + 1 - WKI_LEAST_RUNS) <= step->spare_ms);
    }
    if (st == WK_OK && !lap.right)
        m->outcome = WK_WRONG_ANSWER;
    else if (st == WK_OK)
        record(r, t, first, runs, &step->track->c->result, m);
    step->track->work_ms = m->median_ms;
    step->track->other_ms = other_ms;
    return st;
}

static wk_status take_power(runner *r, wki_trial *t, wk_measurement *m)
{
    bool on_gpu = m->mode == WK_BENCH_KERNEL;
    wki_meter *meter = &r->meters[on_gpu ? WKI_GPU : WKI_CPU];
    if (!meter->works)
        return WK_OK;
    double began = wki_now_ms();
    wki_power_trace transfers;
    wki_power_trace work;
    wk_status st = wki_trial_power(t, meter, r->bench->window_ms, &transfers, &work);
    m->watts = work.watts;
    m[on_gpu].transfer_watts = transfers.watts;
    if (st == WK_OK)
        st = wki_bench_keep_samples(r->bench, work.samples, work.count, m);
    if (st == WK_OK)
        st = wki_bench_keep_samples(r->bench, transfers.samples, transfers.count, &m[on_gpu]);
    r->unbudgeted_ms += wki_now_ms() - began;
    return st;
}

static wk_status try_size(runner *r, const wki_bench_step *step, wk_measurement *m)
{
    wki_track *track = step->track;
    const wk_case *job = &track->c->job;
    wk_context *ctx = r->contexts[m->mode];
    wki_trial t;
    ctx->met_lack = false;
    double began = wki_now_ms();
    wk_status st = wki_trial_open(&t, job, ctx, r->helper, m->mode, m->size);
    /* A first setup is small, and what it takes is mostly the loading of code. */
    track->setup_ms = track->size ? wki_now_ms() - began : 0;
    track->size = m->size;
    if (st == WK_OK)
        st = take_runs(r, &t, step, m);
    if (st == WK_OK && m->outcome == WK_MEASURED && !step->is_probe)
        st = take_power(r, &t, m);
    if (st != WK_OK && ctx->met_lack) {
        m->outcome = WK_UNAVAILABLE;
        st = WK_OK;
    }
    if (st == WK_OUT_OF_MEMORY) {
        m->outcome = m->outcome == WK_MEASURED ? WK_MEASURED : WK_NO_ROOM;
        st = WK_OK;
    }
    if (st != WK_OK)
        wki_set_error(r->bench->ctx, "%s, %s run of %zu %s: %s", job->name,
                      wk_bench_mode_name(m->mode), m->size, job->unit,
                      *ctx->error         ? ctx->error
                      : *r->helper->error ? r->helper->error
                                          : "one of the case's functions failed");
    wki_trial_close(&t);
    return st;
}

/* ---- All cases ---- */

static wk_status take_step(runner *r, wki_schedule *schedule, const wki_bench_step *step)
{
    wk_context *ctx = r->bench->ctx;
    const wki_track *track = step->track;
    wk_measurement probe[2] = {{.size = step->size, .mode = track->mode}};
    wk_measurement *m = step->is_probe ? probe : &track->c->rows[track->next_row][track->mode];
    wk_status st = wki_progress(ctx, track->c->name, schedule->measurements - schedule->left,
                                schedule->measurements);
    if (st == WK_OK)
        st = try_size(r, step, m);
    if (m->outcome != WK_NOT_RUN)
        wki_schedule_settle(schedule, step, m->outcome);
    if (st != WK_OK || step->is_probe || m->outcome != WK_MEASURED || !ctx->on_phase)
        return st;
    char what[192];
    snprintf(what, sizeof what, "%s, %zu %s, %d runs", track->c->name, m->size, track->c->unit,
             m->runs);
    ctx->on_phase(ctx->phase_user, wk_bench_mode_name(m->mode),
                  m->mode == WK_BENCH_KERNEL ? r->contexts[m->mode]->gpu_name : "cpu", what,
                  m->median_ms);
    return WK_OK;
}

static wk_status take_steps(runner *r)
{
    wki_schedule schedule;
    wki_bench_step step;
    double end_ms = budget_clock_ms(r) + r->bench->budget_ms;
    wk_status st = wki_schedule_open(r->bench, r->contexts[WK_BENCH_KERNEL] != NULL, &schedule);
    while (st == WK_OK && wki_schedule_next(&schedule, end_ms - budget_clock_ms(r), &step))
        st = take_step(r, &schedule, &step);
    free(schedule.tracks);
    wki_share_measurements(r->bench);
    return st;
}

static wk_status finish(runner *r, wk_status st)
{
    wk_bench *bench = r->bench;
    bool moves_much = false;
    for (size_t i = 0; i < bench->case_count; i++) {
        const wki_case *c = bench->cases[i];
        for (size_t at = 0; at < c->result.size_count * WKI_BENCH_MODES; at++) {
            const wk_measurement *m = &c->rows[at / WKI_BENCH_MODES][at % WKI_BENCH_MODES];
            moves_much |= m->traffic_bytes >= (double)WKI_MIB;
            if (st == WK_OK && m->outcome == WK_WRONG_ANSWER)
                st = wki_fail(bench->ctx, WK_BAD_INPUT,
                              "wrong answer: %s fails its check in the %s run, at or below %zu %s",
                              c->name, wk_bench_mode_name(m->mode), m->size, c->unit);
        }
    }
    if (moves_much && st != WK_CANCELLED)
        wki_bench_bandwidths(r->helper, r->contexts[WK_BENCH_KERNEL], &bench->machine);
    wki_conclude(bench);
    return st;
}

wk_status wk_bench_run(wk_bench *bench)
{
    if (!bench)
        return WK_BAD_ARGUMENT;
    wk_context *ctx = bench->ctx;
    if (bench->was_read)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "results that were read cannot be run");
    if (bench->case_count == 0)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "the benchmark has no cases: add some first");
    wk_status st = WK_OK;
    for (size_t i = 0; i < bench->case_count && st == WK_OK; i++) {
        wki_case *c = bench->cases[i];
        st = wki_bench_blank_rows(ctx, c, bench->sizes.count ? &bench->sizes : &c->own_sizes);
    }
    if (st == WK_OK)
        wki_bench_forget_samples(bench);
    wki_bench_blank_machine(&bench->machine);
    runner r = {.bench = bench};
    if (st == WK_OK)
        st = open_runner(&r);
    if (st == WK_OK)
        st = finish(&r, take_steps(&r));
    close_runner(&r);
    return st;
}
