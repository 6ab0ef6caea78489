/* Running a benchmark within its budget.
 *
 * Each case gets an equal share of the time that is left, so what one spares goes to the next.
 * Within a case the sizes ascend, and each device's last measurement foretells its next. Where that
 * is too far off, unrecorded runs at the sizes between find out, so that a hopeless size is never
 * begun. */
#include "bench/trial.h"

#include "core/memory.h"
#include "core/process.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The GPU's two modes are one side. A size up to FIRST_PROBE is tried without a forecast. */
enum { SIDES = 3, FIRST_PROBE = 1024, LONGEST_LEAP = 16 };

/* What a side's last trial took by the wall clock, untimed steps included. */
typedef struct {
    size_t size;
    double setup_ms, work_ms, other_ms;
    wk_bench_outcome stopped; /* if not WK_NOT_RUN, the outcome of all greater sizes too */
} forecast;

typedef struct {
    wk_bench *bench;
    wk_context *contexts[SIDES]; /* the GPU's may be NULL */
    wk_context *helper;
    int callers_gpu;     /* the current one before the run, or -1 if none had been started */
    wki_meter meters[2]; /* by wki_side */
    double *work_ms, *total_ms;
    double unbudgeted_ms;

    wki_case *current;
    forecast forecasts[SIDES];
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
        int before = wki_bench_select_gpu(gpu->gpu_index);
        r->callers_gpu = was_started ? before : -1;
        return wk_set_threads(gpu, wki_threads(bench->ctx));
    }
    wki_copy_plain(machine->gpu_problem, sizeof machine->gpu_problem, wk_error(gpu));
    st = optional ? WK_OK : wki_fail(bench->ctx, st, "%s", wk_error(gpu));
    wk_close(gpu);
    return st;
}

static void open_meters(runner *r)
{
    wk_bench_machine *machine = &r->bench->machine;
    double window_ms = r->bench->window_ms;
    wk_context *gpu = r->contexts[WK_BENCH_KERNEL];
    const char *sources[2] = {"not asked for", "not asked for"};
    if (window_ms > 0) {
        wki_meter_open_cpu(&r->meters[WKI_CPU], "");
        wki_meter_watts(&r->meters[WKI_CPU], window_ms, NULL, NULL, &machine->cpu_idle_watts);
        sources[WKI_CPU] = r->meters[WKI_CPU].source;
        sources[WKI_GPU] = gpu ? r->meters[WKI_GPU].source : "unavailable: there is no GPU";
    }
    if (window_ms > 0 && gpu) {
        wki_gpu_facts facts = wki_bench_gpu_facts(gpu);
        wki_meter_open_gpu(&r->meters[WKI_GPU], &facts);
        wki_meter_watts(&r->meters[WKI_GPU], window_ms, NULL, NULL, &machine->gpu_idle_watts);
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
    wki_bench_survey(r->helper, r->contexts[WK_BENCH_KERNEL], &bench->machine);
    open_meters(r);
    return WK_OK;
}

static void close_runner(runner *r)
{
    wki_meter_close(&r->meters[WKI_CPU]);
    wki_meter_close(&r->meters[WKI_GPU]);
    for (int side = 0; side < SIDES; side++)
        wk_close(r->contexts[side]);
    wk_close(r->helper);
    if (r->callers_gpu >= 0)
        wki_bench_select_gpu(r->callers_gpu);
    free(r->work_ms);
    free(r->total_ms);
}

/* ---- One trial ---- */

static int least_runs(int runs)
{
    return runs < WKI_LEAST_RUNS ? runs : WKI_LEAST_RUNS;
}

/* Fills in m, which for the GPU is followed by the measurement with transfers. */
static wk_status take_runs(runner *r, wki_trial *t, int most_runs, double end_ms, wk_measurement *m)
{
    forecast *f = &r->forecasts[m->mode];
    wki_lap first = {0};
    wki_lap lap = {.right = true};
    wk_status st = wki_trial_run(t, 0, &first);
    int runs = 0;
    f->other_ms = INFINITY;
    while (st == WK_OK && first.right && lap.right && runs < most_runs &&
           (runs < least_runs(most_runs) || budget_clock_ms(r) < end_ms)) {
        double began = wki_now_ms();
        st = wki_trial_run(t, (uint64_t)runs + 1, &lap);
        f->other_ms = fmin(f->other_ms, wki_now_ms() - began - lap.work_ms);
        r->work_ms[runs] = lap.work_ms;
        r->total_ms[runs++] = lap.total_ms;
    }
    if (st != WK_OK)
        return st;
    if (!first.right || !lap.right) {
        m->outcome = WK_WRONG_ANSWER;
        return WK_OK;
    }
    bool on_gpu = m->mode == WK_BENCH_KERNEL;
    for (int i = 0; i <= on_gpu; i++) {
        wki_summarise(i ? r->total_ms : r->work_ms, runs, &m[i]);
        m[i].first_ms = i ? first.total_ms : first.work_ms;
        m[i].traffic_bytes = t->shown.traffic_bytes;
    }
    m->outcome = WK_MEASURED;
    f->work_ms = m->median_ms;
    wk_case_result *result = &r->current->result;
    double *start_ms = on_gpu ? &result->gpu_start_ms : &result->cpu_start_ms;
    if (isnan(*start_ms))
        *start_ms = fmax(m[on_gpu].first_ms - m[on_gpu].median_ms, 0);
    return WK_OK;
}

static wk_status take_power(runner *r, wki_trial *t, wk_measurement *m)
{
    bool on_gpu = m->mode == WK_BENCH_KERNEL;
    wki_meter *meter = &r->meters[on_gpu ? WKI_GPU : WKI_CPU];
    if (!meter->works)
        return WK_OK;
    double began = wki_now_ms();
    wk_status st =
        wki_trial_watts(t, meter, r->bench->window_ms, &m->watts, &m[on_gpu].transfer_watts);
    r->unbudgeted_ms += wki_now_ms() - began;
    return st;
}

static wk_status try_size(runner *r, bool is_probe, double end_ms, wk_measurement *m)
{
    const wk_case *job = &r->current->job;
    wk_context *ctx = r->contexts[m->mode];
    forecast *f = &r->forecasts[m->mode];
    wki_trial t;
    double began = wki_now_ms();
    wk_status st = wki_trial_open(&t, job, ctx, r->helper, m->mode, m->size);
    /* A first setup is small, and what it takes is mostly the loading of code. */
    f->setup_ms = f->size ? wki_now_ms() - began : 0;
    f->size = m->size;
    if (st == WK_OK)
        st = take_runs(r, &t, is_probe ? (r->bench->runs < 3 ? 1 : 3) : r->bench->runs, end_ms, m);
    if (st == WK_OK && m->outcome == WK_MEASURED && !is_probe)
        st = take_power(r, &t, m);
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

/* ---- One case ---- */

static bool fits(const runner *r, wk_bench_mode side, size_t size, double end_ms)
{
    const forecast *f = &r->forecasts[side];
    if (f->size == 0)
        return true;
    double ratio = (double)size / (double)f->size;
    double run_ms = f->work_ms * pow(ratio, r->current->job.growth) + f->other_ms * ratio;
    double least_ms = f->setup_ms * ratio + (least_runs(r->bench->runs) + 1) * run_ms;
    return budget_clock_ms(r) + least_ms <= end_ms;
}

/* Brings the forecast within a leap of m's size. What stops a probe becomes m's outcome. */
static wk_status probe_up_to(runner *r, wk_measurement *m, double end_ms)
{
    const forecast *f = &r->forecasts[m->mode];
    wk_status st = WK_OK;
    while (st == WK_OK && m->outcome == WK_NOT_RUN && isfinite(end_ms)) {
        size_t size =
            wki_max(wki_max(f->size * LONGEST_LEAP, FIRST_PROBE), r->current->job.min_size);
        if (size >= m->size)
            break;
        /* Small steps last, where they cost the most and their forecast matters most. */
        size = f->size ? wki_min(size, m->size / (LONGEST_LEAP / 2) + 1) : size;
        size = wki_max(size, 2 * f->size);
        wk_measurement probe[2] = {{.size = size, .mode = m->mode}};
        if (fits(r, m->mode, size, end_ms))
            st = try_size(r, true, end_ms, probe);
        else
            probe->outcome = WK_OVER_BUDGET;
        m->outcome = probe->outcome == WK_MEASURED ? WK_NOT_RUN : probe->outcome;
    }
    return st;
}

/* The least runs may last until latest_ms; further ones stop at end_ms. */
static wk_status measure(runner *r, wk_measurement *m, double end_ms, double latest_ms)
{
    const wk_case *job = &r->current->job;
    forecast *f = &r->forecasts[m->mode];
    wk_status st = WK_OK;
    m->outcome = f->stopped;
    if (f->stopped != WK_UNAVAILABLE && (m->size < job->min_size || m->size > job->max_size))
        m->outcome = WK_OUT_OF_RANGE;
    else
        st = probe_up_to(r, m, latest_ms);
    if (st == WK_OK && m->outcome == WK_NOT_RUN && !fits(r, m->mode, m->size, latest_ms))
        m->outcome = WK_OVER_BUDGET;
    if (st == WK_OK && m->outcome == WK_NOT_RUN)
        st = try_size(r, false, end_ms, m);
    if (m->outcome == WK_WRONG_ANSWER && f->stopped == WK_NOT_RUN)
        f->stopped = WK_WRONG_ANSWER;
    else if (m->outcome == WK_OVER_BUDGET || m->outcome == WK_NO_ROOM)
        f->stopped = m->outcome;
    if (m->mode == WK_BENCH_KERNEL)
        m[1].outcome = m->outcome;
    return st;
}

static wk_status measure_row(runner *r, wk_measurement *row, bool is_last, double case_end_ms)
{
    /* The two that a verdict needs come first. */
    static const wk_bench_mode ORDER[SIDES] = {WK_BENCH_PARALLEL, WK_BENCH_KERNEL, WK_BENCH_SERIAL};
    wk_context *ctx = r->bench->ctx;
    wk_status st = WK_OK;
    for (int i = 0; i < SIDES && st == WK_OK; i++) {
        wk_measurement *m = &row[ORDER[i]];
        if (r->forecasts[m->mode].stopped == WK_WRONG_ANSWER)
            continue;
        int sharers = 1;
        for (int later = i + 1; later < SIDES; later++)
            sharers += r->forecasts[ORDER[later]].stopped == WK_NOT_RUN;
        double now_ms = budget_clock_ms(r);
        double left_ms = case_end_ms - now_ms;
        double share_ms = left_ms / sharers / (is_last ? 1 : 3);
        /* All threads must leave time for the GPU, and one thread for the greater sizes. */
        bool yields = m->mode == WK_BENCH_SERIAL
                          ? !is_last
                          : i == 0 && r->forecasts[WK_BENCH_KERNEL].stopped == WK_NOT_RUN;
        st = measure(r, m, now_ms + share_ms, now_ms + left_ms / (yields ? 2 : 1));
        if (st == WK_OK && m->outcome == WK_MEASURED && ctx->on_phase)
            ctx->on_phase(ctx->phase_user, wk_bench_mode_name(m->mode),
                          m->mode == WK_BENCH_KERNEL ? r->contexts[m->mode]->gpu_name : "cpu",
                          r->current->name, m->median_ms);
    }
    return st;
}

static wk_status run_case(runner *r, size_t index, double end_ms)
{
    wk_bench *bench = r->bench;
    wki_case *c = r->current = bench->cases[index];
    for (int side = 0; side < SIDES; side++) {
        bool can_run = r->contexts[side] && wki_case_work(&c->job, (wk_bench_mode)side);
        r->forecasts[side] = (forecast){.stopped = can_run ? WK_NOT_RUN : WK_UNAVAILABLE};
    }
    wk_status st = WK_OK;
    size_t count = c->result.size_count;
    for (size_t s = 0; s < count && st == WK_OK; s++) {
        st = wki_progress(bench->ctx, c->name, index * count + s, bench->case_count * count);
        if (st == WK_OK)
            st = measure_row(r, c->rows[s], s + 1 == count, end_ms);
    }
    return st;
}

/* ---- All cases ---- */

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
    for (size_t i = 0; i < bench->case_count; i++)
        wki_conclude(&bench->machine, bench->cases[i]);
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
    wki_bench_blank_machine(&bench->machine);
    runner r = {.bench = bench, .callers_gpu = -1};
    if (st == WK_OK)
        st = open_runner(&r);
    if (st == WK_OK) {
        double end_ms = budget_clock_ms(&r) + bench->budget_ms;
        for (size_t i = 0; i < bench->case_count && st == WK_OK; i++) {
            double now_ms = budget_clock_ms(&r);
            st = run_case(&r, i, now_ms + (end_ms - now_ms) / (double)(bench->case_count - i));
        }
        st = finish(&r, st);
    }
    close_runner(&r);
    return st;
}
