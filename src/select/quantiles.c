#include "select/quantiles.h"

#include "core/float_mode.h"
#include "select/sorting.h"

/* A selection reads the row once for each quantile, and a sort costs as much as six reads or more.
 */
static const wki_quantile_operations backends[WKI_BACKENDS] = {
    WKI_ON_CPU({513, 6, wki_cpu_select_quantiles, wki_cpu_read_quantiles}),
    WKI_ON_OPENCL({0, 0, NULL, wki_opencl_read_quantiles}),
    WKI_ON_CUDA({129, 6, wki_cuda_select_quantiles, wki_cuda_read_quantiles})};

static bool selects(wki_backend_id backend, const wki_quantile_job *job)
{
    return job->row_length >= backends[backend].least_row_length &&
           job->q_count <= backends[backend].most_quantiles;
}

static wk_status step(wk_context *ctx, wki_frame *frame, wki_layout *scratch)
{
    wki_quantile_job job = *(const wki_quantile_job *)frame->job;
    job.x = frame->data[0];
    job.results = frame->data[1];
    if (selects(frame->backend, &job))
        return backends[frame->backend].select(ctx, &job, scratch);

    frame->method = "sort of whole rows";
    size_t bytes = wki_type_bytes(job.type);
    size_t batch = wki_rows_in_batch(job.rows, job.row_length);
    void *sorted = wki_layout_take(scratch, batch * job.row_length, bytes);
    wki_sort_shape shape = {
        .type = job.type, .no_wait = frame->call->never_waits, .writes_keys = true};
    const wki_layout rest = *scratch;
    wk_status st = WK_OK;
    for (size_t row = 0; row < job.rows && st == WK_OK; row += batch) {
        wki_quantile_job part = job;
        part.rows = wki_min(batch, job.rows - row);
        part.x = sorted;
        part.results = wki_item_at(job.results, row * job.q_count, sizeof(double));
        wki_shape_rows(&shape, part.rows, job.row_length);
        wki_sort_arrays arrays = {.keys = wki_item_at(job.x, row * job.row_length, bytes),
                                  .sorted_keys = sorted};
        wki_layout own = rest;
        st = wki_sort_step(ctx, frame->backend, &shape, &arrays, &own);
        wki_layout_cover(scratch, &own);
        if (st == WK_OK && !wki_planning(scratch))
            st = backends[frame->backend].read_sorted(ctx, &part);
    }
    return st;
}

wk_status wki_check_quantiles(wk_context *ctx, const double *q, size_t q_count)
{
    wki_array array = {"q", q, q_count, sizeof *q, sizeof *q, WK_HOST};
    wk_status st = q_count ? wki_admit_arrays(ctx, &array, 1) : WK_OK;
    if (st == WK_OK && array.kind == WK_DEVICE)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "q is device memory: use host memory");
    for (size_t j = 0; j < q_count && st == WK_OK; j++)
        if (!(q[j] >= 0 && q[j] <= 1))
            return wki_fail(ctx, WK_BAD_ARGUMENT, "q[%zu] is %g: a quantile is from 0 to 1", j,
                            q[j]);
    return st;
}

wk_status wk_quantiles(wk_context *ctx, wk_type type, const void *x, size_t rows, size_t row_length,
                       const double *q, size_t q_count, double *results, unsigned flags)
{
    WKI_KEEP_SUBNORMALS;
    size_t count = 0;
    size_t result_count = 0;
    wk_status st = wki_check_flags(ctx, flags, WK_SKIP_NAN | WK_NO_WAIT);
    if (st == WK_OK)
        st = wki_check_type(ctx, type, WKI_ALL_TYPES);
    if (st == WK_OK)
        st = wki_count_rows(ctx, "x", rows, row_length, &count);
    if (st == WK_OK)
        st = wki_count_rows(ctx, "results", rows, q_count, &result_count);
    if (st == WK_OK)
        st = wki_check_quantiles(ctx, q, q_count);
    if (st != WK_OK || result_count == 0)
        return st;
    if (row_length == 0)
        return wki_fail(ctx, WK_BAD_INPUT, "there is no quantile of no values: %s",
                        rows == 1 ? "the array is empty" : "the rows are empty");
    wki_array read = {"q", q, q_count, sizeof *q, 0, WK_HOST};
    wki_array written = {"results", results, result_count, sizeof *results, 0, WK_HOST};
    if (wki_arrays_overlap(&read, &written))
        return wki_fail(ctx, WK_BAD_ARGUMENT, "q and results overlap");

    wki_quantile_job job = {.type = type,
                            .order = wki_key_order_for(type, false),
                            .skip_nan = flags & WK_SKIP_NAN,
                            .rows = rows,
                            .row_length = row_length,
                            .q_count = q_count,
                            .q = q};
    wki_sort_shape shape = {.type = type, .writes_keys = true};
    wki_shape_rows(&shape, rows, row_length);
    wki_call call = {
        .phase = "quantiles",
        .methods = {WKI_ON_CPU({"sampled selection", step, step}), WKI_ON_OPENCL({"", step, step}),
                    WKI_ON_CUDA({"radix selection", step, step})},
        .job = &job,
        .cost = selects(WKI_BACKEND_CPU, &job) ? wki_pass_cost(4 * count * q_count, 8, 2)
                                               : wki_sort_cost(ctx, &shape, (wki_key_hints){0}),
        .never_waits = flags & WK_NO_WAIT};
    call.cost.needs = wki_needs_for_reals(type);
    /* Each quantile takes a chain of launches; measured on an H200. */
    call.cost.extra_gpu_ns = selects(WKI_BACKEND_CPU, &job) ? 7e4 * (double)q_count : 0;
    wki_call_add_typed(&call, "x", x, count, type, WKI_READ);
    wki_call_add_typed(&call, "results", results, result_count, WK_F64, WKI_WRITTEN);
    return wki_call_run(ctx, &call);
}
