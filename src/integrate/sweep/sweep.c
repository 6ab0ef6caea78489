/* The call, and its first stage: all the rows on one mesh, on any processor. */
#include "integrate/sweep/sweep.h"

#include "core/call.h"
#include "core/float_mode.h"
#include "warpkit/vector.h"

#include <omp.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* A small GPU's work in well under a second. */
enum { LAUNCH_EVALUATIONS = 1 << 28 };

wki_sweep_job wki_sweep_job_for(const wki_sweep *s, const wki_shared_mesh *shared)
{
    return (wki_sweep_job){.points = shared->points,
                           .panel_count = shared->panel_count,
                           .swept_count = s->swept_count,
                           .relative = s->integral->relative,
                           .absolute = s->integral->absolute,
                           .hidden = shared->hidden};
}

static uint64_t row_evaluations(const wki_shared_mesh *shared)
{
    return (uint64_t)shared->panel_count * WKI_PANEL_POINTS;
}

/* The positions of the extremes, and the sum; either may be NULL. An array in host memory is not
 * worth copying to a GPU for these. */
static wk_status scan_column(const wk_integral *integral, const double *column, size_t count,
                             int64_t extremes[2], wk_number *sum)
{
    wki_integrand_worker cpu;
    wki_start_worker(integral, &cpu);
    cpu.ctx.threads = wki_threads(integral->ctx);
    wk_context *ctx = wki_locate(column).kind == WK_HOST ? &cpu.ctx : integral->ctx;
    wk_status st = sum ? wk_sum(ctx, WK_F64, column, count, sum, 0) : WK_OK;
    for (int i = 0; extremes && st == WK_OK && i < 2; i++)
        st = (i ? wk_argmax : wk_argmin)(ctx, WK_F64, column, count, &extremes[i], 0);
    wki_scratch_drop(&cpu.ctx, WKI_CPU);
    return st == WK_OK ? st : wki_fail(integral->ctx, st, "%s", ctx->error);
}

/* Pilots are the rows with each parameter's extremes, and some that are evenly spread. Without any,
 * a parameter was not finite. */
static wk_status summarise(const wk_integral *integral, const wki_sweep *s,
                           const double *const *columns, size_t count, wki_sweep_summary *rows)
{
    *rows = (wki_sweep_summary){
        .formula = s->formula, .range = s->range, .swept_count = s->swept_count};
    int64_t pilots[WKI_MOST_PILOTS] = {0};
    int pilot_count = 2 * s->swept_count;
    wk_status st = WK_OK;
    for (size_t k = 0; st == WK_OK && k < (size_t)s->swept_count; k++)
        st = scan_column(integral, columns[k], count, &pilots[2 * k], NULL);
    size_t spread = count < 512 ? 1 : count < 65536 ? 3 : 6;
    for (size_t i = 1; i <= spread; i++)
        pilots[pilot_count++] = (int64_t)(count / (spread + 1) * i);
    for (int i = 0; i < pilot_count; i++)
        for (int k = 0; st == WK_OK && k < s->swept_count; k++)
            st =
                wk_copy(integral->ctx, &rows->pilots[i][k], columns[k] + pilots[i], sizeof(double));
    for (size_t k = 0; k < (size_t)s->swept_count; k++) {
        rows->box[1 + k] = (wki_interval){rows->pilots[2 * k][k], rows->pilots[2 * k + 1][k]};
        if (!isfinite(rows->box[1 + k].high - rows->box[1 + k].low))
            return st;
    }
    rows->pilot_count = pilot_count;
    return st;
}

wk_status wki_plan_rows(wk_integral *integral, wki_sweep *s, const double *const *columns,
                        size_t count, wki_shared_mesh *shared)
{
    wki_sweep_summary rows;
    shared->sharing = WKI_TOO_UNLIKE;
    wk_status st = summarise(integral, s, columns, count, &rows);
    if (st != WK_OK || rows.pilot_count == 0)
        return st;
    st = wki_find_shared_mesh(integral, &rows, shared);
    s->evaluations += shared->evaluations;
    if (st == WK_OK && shared->sharing == WKI_CAN_SHARE)
        s->evaluations += count * row_evaluations(shared);
    return st;
}

/* ---- All the rows on one mesh ---- */

static wki_sweep_job job_in(const wki_frame *frame)
{
    const wki_sweep *s = frame->job;
    wki_sweep_job job = wki_sweep_job_for(s, s->shared);
    job.values = frame->data[0];
    job.errors = frame->data[1];
    job.rows = frame->count;
    for (int k = 0; k < s->swept_count; k++)
        job.swept[k] = frame->data[2 + k];
    return job;
}

static wk_status run_on_cpu(wk_context *ctx, wki_frame *frame, wki_layout *scratch)
{
    (void)scratch;
    const wki_sweep *s = frame->job;
    wki_sweep_job job = job_in(frame);
    size_t chunks = wki_divide_up(frame->count, WKI_CHUNK_ROWS);
    int threads = (int)wki_min(
        (size_t)wki_pass_threads(ctx, frame->count * row_evaluations(s->shared)), chunks);
    atomic_size_t next = 0;
    wk_status st = WK_OK;
#pragma omp parallel num_threads(threads) if (threads > 1)
    for (size_t chunk = next++, done = 0; chunk < chunks; chunk = next++) {
        size_t first = chunk * WKI_CHUNK_ROWS;
        wki_sweep_on_cpu(ctx->simd, s->formula, &job, first,
                         wki_min(first + WKI_CHUNK_ROWS, frame->count));
        if (omp_get_thread_num() == 0 && ++done % 16 == 0 &&
            wki_progress(ctx, "integrate", frame->first + first, s->count) != WK_OK) {
            st = WK_CANCELLED;
            next = chunks;
        }
    }
    return st;
}

static wk_status run_on_gpu(wk_context *ctx, wki_frame *frame, wki_layout *scratch)
{
    const wki_sweep *s = frame->job;
    size_t bytes = row_evaluations(s->shared) * sizeof(wki_sweep_point);
    void *d_memory = wki_layout_take(scratch, wki_launch_bytes(s->formula, bytes), 1);
    if (wki_planning(scratch))
        return WK_OK;
    const wki_kernel_id kernel = WKI_KERNEL_sweep_rows;
    wki_formula_code *code = &s->integral->code[kernel];
    wki_launcher launcher = {0};
    wk_status st =
        wki_prepare_launch(ctx, (wki_code_request){s->formula, 1 + s->swept_count, WK_F64, kernel},
                           code, d_memory, bytes, &launcher);
    frame->method = wki_method_of_code(code);
    if (st == WK_OK)
        st = wki_gpu_copy(ctx, d_memory, WK_DEVICE, s->shared->points, WK_HOST, bytes);
    size_t most = LAUNCH_EVALUATIONS / row_evaluations(s->shared);
    for (size_t first = 0; st == WK_OK && first < frame->count; first += most) {
        wki_sweep_job job = job_in(frame);
        job.points = d_memory;
        job.rows = wki_min(most, frame->count - first);
        job.values += first;
        job.errors += first;
        for (int k = 0; k < s->swept_count; k++)
            job.swept[k] += first;
        st = wki_launch_formula(&launcher, wki_divide_up(job.rows, wki_kernel_threads(kernel)),
                                &job);
    }
    return st;
}

/* *all_done is false if some row's error is left not finite. */
static wk_status share_one_mesh(wki_sweep *s, bool *all_done)
{
    wk_integral *integral = s->integral;
    wk_context *ctx = integral->ctx;
    double points = (double)s->count * (double)row_evaluations(s->shared);
    const wki_method on_gpu = {"compiled formula", run_on_gpu, run_on_gpu};
    wki_call call = {.phase = "integrate",
                     .methods = {WKI_ON_CPU({"formula in blocks", NULL, run_on_cpu}),
                                 WKI_ON_OPENCL(on_gpu), WKI_ON_CUDA(on_gpu)},
                     .job = s,
                     .cost = wki_cost_of_integral(integral, WKI_KERNEL_sweep_rows, points),
                     .streaming = true};
    wki_code_request request = {s->formula, 1 + s->swept_count, WK_F64, WKI_KERNEL_sweep_rows};
    call.cost.needs = wki_needs_for_code(request);
    call.name = wki_name_of_integration(request, call.cost.needs);
    const size_t bytes = sizeof(double);
    wki_call_add(&call, "values", s->values, s->count, bytes, bytes, WKI_WRITTEN | WKI_CHUNKED);
    wki_call_add(&call, "errors", s->errors, s->count, bytes, bytes, WKI_WRITTEN | WKI_CHUNKED);
    for (int k = 0; k < s->swept_count; k++)
        wki_call_add(&call, "swept", s->columns[k], s->count, bytes, bytes, WKI_READ | WKI_CHUNKED);
    wk_status st = wki_call_run(ctx, &call);
    const char *device = ctx->last_device;
    const char *method = ctx->last_method;
    wk_number total = {0};
    if (st == WK_OK)
        st = scan_column(integral, s->errors, s->count, NULL, &total);
    ctx->last_device = device;
    ctx->last_method = method;
    *all_done = isfinite(total.f64);
    return st;
}

/* ---- The call ---- */

static wk_status take_columns(wki_sweep *s, const wk_parameter_values *swept, int swept_count,
                              uint64_t *mask)
{
    const wk_integral *integral = s->integral;
    wk_context *ctx = integral->ctx;
    if (!swept || swept_count < 1)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "a sweep needs the values of at least one parameter");
    const double *columns[WK_MAX_PARAMETERS];
    for (int k = 0; k < swept_count; k++) {
        const char *name = swept[k].name ? swept[k].name : "";
        int index = wki_parameter_named(integral, name);
        if (index == integral->parameter_count || (*mask >> index & 1))
            return wki_fail(ctx, WK_BAD_ARGUMENT, "\"%.40s\" %s", name,
                            *mask >> index & 1 ? "is swept twice"
                                               : "is no parameter of the integral");
        *mask |= (uint64_t)1 << index;
        columns[index] = swept[k].values;
    }
    wk_status st = WK_OK;
    for (int index = 0; st == WK_OK && index < integral->parameter_count; index++) {
        if (!(*mask >> index & 1))
            continue;
        s->parameters[s->swept_count] = index;
        s->columns[s->swept_count++] = columns[index];
        const size_t bytes = sizeof(double);
        wki_array arrays[] = {{"swept", columns[index], s->count, bytes, bytes, WK_HOST},
                              {"values", s->values, s->count, bytes, bytes, WK_HOST},
                              {"errors", s->errors, s->count, bytes, bytes, WK_HOST}};
        st = s->count ? wki_admit_arrays(ctx, arrays, WKI_COUNT_OF(arrays)) : WK_OK;
    }
    return st;
}

static wk_status run_sweep(wki_sweep *s, uint64_t mask)
{
    wk_integral *integral = s->integral;
    wk_context *ctx = integral->ctx;
    bool can_share = integral->source.steps && integral->variable_count == 1 &&
                     s->swept_count <= WKI_MOST_SWEPT && s->count >= WKI_LEAST_SHARING_ROWS;
    wk_status st = can_share ? wki_bind_for_sweep(integral, mask, &s->formula, &s->range) : WK_OK;
    if (!(s->range.low < s->range.high)) {
        free(s->formula.steps);
        s->formula = (wki_formula){0};
    }
    if (st == WK_OK && s->formula.steps)
        st = wki_resize_array(ctx, 1, sizeof *s->shared, (void **)&s->shared);
    if (st == WK_OK && s->formula.steps)
        st = wki_plan_rows(integral, s, s->columns, s->count, s->shared);
    bool was_shared = st == WK_OK && s->shared && s->shared->sharing == WKI_CAN_SHARE;
    bool all_done = false;
    if (was_shared) {
        /* The code has the sign of the range in it. */
        uint64_t key =
            mask << 1 | (integral->variables->from.number > integral->variables->to.number);
        if (integral->swept != key)
            wki_drop_code(integral, WKI_KERNEL_sweep_rows);
        integral->swept = key;
        st = wki_bind(integral);
        if (st == WK_OK)
            st = share_one_mesh(s, &all_done);
    } else {
        wki_keep_on_cpu(ctx, "each integral of this sweep needs its own panels");
        wki_ran(ctx, WKI_CPU, wki_has_callback(integral) ? "callback" : "formula in blocks");
    }
    if (st != WK_OK || all_done)
        return st;
    wki_unbind(integral); /* each worker binds its own copy */
    return wki_finish_sweep(s, was_shared);
}

wk_status wk_integrate_sweep(wk_integral *integral, const wk_parameter_values *swept,
                             int swept_count, size_t count, double *values, double *errors,
                             uint8_t *outcomes)
{
    WKI_KEEP_SUBNORMALS;
    if (!integral)
        return WK_BAD_ARGUMENT;
    wki_clear_report(integral);
    if (integral->rule != WK_RULE_AUTO && integral->rule != WK_RULE_ADAPTIVE)
        return wki_fail(integral->ctx, WK_BAD_ARGUMENT, "only the adaptive rule makes sweeps");
    wki_sweep s = {.integral = integral, .count = count};
    s.values = values;
    s.errors = errors;
    s.outcomes = outcomes;
    uint64_t mask = 0;
    wk_status st = wki_check_settings(integral, WK_RULE_ADAPTIVE);
    if (st == WK_OK)
        st = take_columns(&s, swept, swept_count, &mask);
    if (st == WK_OK && outcomes)
        memset(outcomes, WK_INTEGRAL_CONVERGED, count);
    if (st == WK_OK && count)
        st = run_sweep(&s, mask);
    free(s.formula.steps);
    free(s.shared);
    integral->report.rule = WK_RULE_ADAPTIVE;
    integral->report.evaluations = s.evaluations;
    if (st == WK_OK)
        integral->report.outcome = WK_INTEGRAL_CONVERGED;
    return st;
}
