/* A sweep's second stage: the rows that are left, on the CPU, sorted so that neighbours are alike.
 */
#include "integrate/sweep/sweep.h"

#include "core/memory.h"

#include <omp.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    double key;
    size_t row;
} pending_row;

static int by_key(const void *left, const void *right)
{
    const pending_row *a = left;
    const pending_row *b = right;
    int order = (a->key > b->key) - (a->key < b->key);
    return order ? order : (a->row > b->row) - (a->row < b->row);
}

/* A copy of the integral that takes a row's parameters. The caller's thread goes on reporting
 * progress, so that a long row can be stopped. */
static void start_rows(const wki_sweep *s, bool is_callers, wki_integrand_worker *worker)
{
    wki_start_worker(s->integral, worker);
    if (is_callers) {
        worker->ctx.on_progress = s->integral->ctx->on_progress;
        worker->ctx.progress_user = s->integral->ctx->progress_user;
    }
}

static wk_status run_row(wki_sweep *s, wk_integral *own, size_t row)
{
    for (int k = 0; k < s->swept_count; k++)
        own->parameters[s->parameters[k]] = s->columns[k][row];
    wki_clear_report(own);
    wk_status st = wki_run_integral(own, WK_RULE_ADAPTIVE);
    wki_unbind(own);
    return st;
}

static wk_status run_alone(wki_sweep *s, wk_integral *own, const pending_row *rows, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        size_t row = rows[i].row;
        wk_status st = run_row(s, own, row);
        if (own->report.outcome == WK_INTEGRAL_NOT_RUN)
            return st;
        s->values[row] = own->report.value;
        s->errors[row] = own->report.error;
        s->outcomes[row] = (uint8_t)own->report.outcome;
        s->evaluations += own->report.evaluations;
    }
    return WK_OK;
}

/* Tries the rows on one mesh, and keeps those that fail. */
static wk_status try_together(wki_sweep *s, wk_integral *own, wki_shared_mesh *shared,
                              pending_row *rows, size_t *count)
{
    double columns[WKI_MOST_SWEPT][WKI_CHUNK_ROWS];
    double values[WKI_CHUNK_ROWS];
    double errors[WKI_CHUNK_ROWS];
    const double *swept[WKI_MOST_SWEPT] = {0};
    for (int k = 0; k < s->swept_count; k++) {
        swept[k] = columns[k];
        for (size_t i = 0; i < *count; i++)
            columns[k][i] = s->columns[k][rows[i].row];
    }
    wk_status st = wki_plan_rows(own, s, swept, *count, shared);
    if (st != WK_OK || shared->sharing != WKI_CAN_SHARE)
        return st;
    wki_sweep_job job = wki_sweep_job_for(s, shared);
    memcpy(job.swept, swept, sizeof swept);
    job.values = values;
    job.errors = errors;
    wki_sweep_on_cpu(own->ctx->simd, s->formula, &job, 0, *count);
    size_t left = 0;
    for (size_t i = 0; i < *count; i++) {
        s->values[rows[i].row] = values[i];
        s->errors[rows[i].row] = errors[i];
        if (!isfinite(errors[i]))
            rows[left++] = rows[i];
    }
    *count = left;
    return WK_OK;
}

static wk_status run_chunk(wki_sweep *s, wk_integral *own, wki_shared_mesh *shared,
                           pending_row *rows, size_t count)
{
    if (!shared || count < WKI_LEAST_SHARING_ROWS)
        return run_alone(s, own, rows, count);
    wk_status st = try_together(s, own, shared, rows, &count);
    if (st != WK_OK || shared->sharing == WKI_TOO_HARD)
        return st == WK_OK ? run_alone(s, own, rows, count) : st;
    for (size_t part = 0, parts = 4; st == WK_OK && part < parts; part++)
        st = run_chunk(s, own, shared, rows + count * part / parts,
                       count * (part + 1) / parts - count * part / parts);
    return st;
}

static wk_status run_pending(wki_sweep *s, pending_row *rows, size_t count)
{
    wk_context *ctx = s->integral->ctx;
    size_t chunk_rows = s->formula.steps && count >= WKI_LEAST_SHARING_ROWS ? WKI_CHUNK_ROWS : 1;
    size_t chunks = wki_divide_up(count, chunk_rows);
    bool is_short = s->integral->variable_count == 1 && count < WKI_LEAST_SHARING_ROWS;
    int threads = wki_has_callback(s->integral) || is_short
                      ? 1
                      : (int)wki_min((size_t)wki_threads(ctx), chunks);
    atomic_size_t next = 0;
    _Atomic wk_status status = WK_OK;
#pragma omp parallel num_threads(threads) if (threads > 1)
    {
        wki_integrand_worker worker;
        start_rows(s, omp_get_thread_num() == 0, &worker);
        wki_shared_mesh *shared = chunk_rows > 1 ? malloc(sizeof *shared) : NULL;
        wk_status st = shared || chunk_rows == 1 ? WK_OK : WK_OUT_OF_MEMORY;
        for (size_t chunk = next++; st == WK_OK && status == WK_OK && chunk < chunks;
             chunk = next++) {
            size_t first = chunk * chunk_rows;
            st = run_chunk(s, &worker.integral, shared, rows + first,
                           wki_min(chunk_rows, count - first));
            if (st == WK_OK)
                st = wki_progress(&worker.ctx, "integrate", first, count);
        }
        free(shared);
        wk_status expected = WK_OK;
        if (st != WK_OK && atomic_compare_exchange_strong(&status, &expected, st))
            wki_set_error(ctx, "%s",
                          st == WK_OUT_OF_MEMORY ? "out of host memory" : worker.ctx.error);
    }
    return status;
}

/* Runs the first failure again, for its message. */
static wk_status report_failures(wki_sweep *s)
{
    size_t first = 0;
    size_t failures = 0;
    for (size_t row = s->count; row-- > 0;) {
        failures += s->outcomes[row] != WK_INTEGRAL_CONVERGED;
        first = s->outcomes[row] != WK_INTEGRAL_CONVERGED ? row : first;
    }
    if (failures == 0)
        return WK_OK;
    wki_integrand_worker worker;
    start_rows(s, true, &worker);
    run_row(s, &worker.integral, first);
    s->integral->report = worker.integral.report;
    return wki_fail(s->integral->ctx, WK_BAD_INPUT,
                    "%zu of %zu failed; at index %zu, where %s = %.15g, %s", failures, s->count,
                    first, s->integral->parameter_names[s->parameters[0]], s->columns[0][first],
                    worker.ctx.error);
}

/* s has host memory, and outcomes. */
static wk_status finish_on_host(wki_sweep *s, bool was_shared)
{
    pending_row *rows = NULL;
    wk_status st = wki_alloc_array(s->integral->ctx, s->count, sizeof *rows, (void **)&rows);
    size_t count = 0;
    for (size_t row = 0; st == WK_OK && row < s->count; row++)
        if (!was_shared || !isfinite(s->errors[row]))
            rows[count++] = (pending_row){fmin(s->columns[0][row], INFINITY), row};
    if (st == WK_OK && s->formula.steps)
        qsort(rows, count, sizeof *rows, by_key);
    if (st == WK_OK)
        st = run_pending(s, rows, count);
    free(rows);
    return st == WK_OK ? report_failures(s) : st;
}

wk_status wki_finish_sweep(wki_sweep *s, bool was_shared)
{
    wk_context *ctx = s->integral->ctx;
    size_t bytes = s->count * sizeof(double);
    size_t columns = 2 + (size_t)s->swept_count;
    double *host = NULL;
    wk_status st = wki_alloc_array(ctx, s->count, columns * sizeof *host + 1, (void **)&host);
    if (st != WK_OK)
        return st;
    double *values = s->values;
    double *errors = s->errors;
    for (size_t k = was_shared ? 0 : 2; st == WK_OK && k < columns; k++)
        st = wk_copy(ctx, host + k * s->count,
                     k == 0   ? values
                     : k == 1 ? errors
                              : s->columns[k - 2],
                     bytes);
    s->values = host;
    s->errors = host + s->count;
    for (size_t k = 2; k < columns; k++)
        s->columns[k - 2] = host + k * s->count;
    if (!s->outcomes)
        s->outcomes = memset(host + columns * s->count, WK_INTEGRAL_CONVERGED, s->count);
    if (st == WK_OK)
        st = finish_on_host(s, was_shared);
    wk_status copied =
        st == WK_OK || st == WK_BAD_INPUT ? wk_copy(ctx, values, s->values, bytes) : st;
    if (copied == WK_OK)
        copied = wk_copy(ctx, errors, s->errors, bytes);
    free(host);
    return copied == WK_OK ? st : copied;
}
