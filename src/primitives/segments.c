#include "primitives/segments.h"

#include "primitives/step.h"

enum { X, OFFSETS, OUT };

static wk_status report(wk_context *ctx, wk_status st, const wki_segment_list *list,
                        uint64_t *fault, const char *noun)
{
    if (st == WK_OK)
        st = wki_read_fault(ctx, list->fault, fault);
    if (st != WK_OK || !*fault)
        return st;
    size_t s = (*fault - 1) / 2;
    if (*fault - 2 * s == WKI_SUM_OVERFLOWS)
        return wki_fail(ctx, WK_BAD_INPUT, "the sum of %s %zu (from 0) overflows 64 bits", noun, s);
    return wki_fail(
        ctx, WK_BAD_INPUT,
        "offsets[%zu] and offsets[%zu] bound no segment: offsets must not fall, and must "
        "lie from 0 to the count, %zu",
        s, s + 1, list->count);
}

wk_status wki_reduce_segments(wk_context *ctx, wki_backend_id backend, wki_segment_reduction job,
                              unsigned flags, const char *noun, wki_layout *scratch)
{
    static wki_segment_reduce_step *const steps[3][WKI_BACKENDS] = {
        {WKI_ON_CPU(wki_cpu_reduce_segments), WKI_ON_OPENCL(wki_opencl_reduce_segments),
         WKI_ON_CUDA(wki_cuda_reduce_segments)},
        {WKI_ON_CPU(wki_cpu_reduce_columns), WKI_ON_OPENCL(wki_opencl_reduce_segments),
         WKI_ON_CUDA(wki_cuda_reduce_matrix)},
        {WKI_ON_CPU(wki_cpu_reduce_runs), WKI_ON_OPENCL(wki_opencl_reduce_runs),
         WKI_ON_CUDA(wki_cuda_reduce_runs)}};
    wki_segment_reduce_step *const *backends = steps[job.runs ? 2 : job.by_columns];
    job.how = wki_search_for(job.type, job.op, flags & WK_SKIP_NAN);
    job.how.squares = job.op == WK_OP_NORM;
    job.how.careful = job.how.squares || job.how.skip_nan;
    if (job.op == WK_OP_SUM || job.op == WK_OP_MEAN || job.op == WK_OP_COUNT || job.how.squares)
        job.how.kind = wki_type_is_float(job.type) ? WKI_REAL_SUM : WKI_EXACT_SUM;
    if (wki_planning(scratch))
        return backends[backend](ctx, &job, scratch);
    uint64_t fault = 0;
    if (!wki_op_reads_values(job.op, job.type, flags))
        job.x = NULL;
    if (!(flags & WK_NO_WAIT))
        job.list.fault = wki_fault_word(ctx, backend, &fault);
    return report(ctx, backends[backend](ctx, &job, scratch), &job.list, &fault, noun);
}

typedef struct {
    wki_segment_list list;
    wk_type type;
    wk_op op;
    unsigned flags;
    bool by_columns;
} request;

static bool is_checked(const wki_frame *frame)
{
    const request *r = frame->job;
    bool can_fail = r->list.offsets || wki_sum_may_overflow(r->op, r->type, r->list.count);
    return can_fail && !wki_goes_unchecked(frame, r->flags);
}

static bool keeps_type(const request *r)
{
    bool is_sum = r->op == WK_OP_SUM || r->op == WK_OP_MEAN || r->op == WK_OP_NORM;
    return (r->flags & WK_KEEP_TYPE) &&
           (r->op == WK_OP_MIN || r->op == WK_OP_MAX || (is_sum && wki_type_is_float(r->type)));
}

static wk_status reduce(wk_context *ctx, wki_frame *frame, wki_layout *scratch)
{
    const request *r = frame->job;
    wki_segment_reduction job = {.list = r->list,
                                 .type = r->type,
                                 .op = r->op,
                                 .x = frame->data[X],
                                 .results = frame->data[OUT],
                                 .keeps_type = keeps_type(r),
                                 .by_columns = r->by_columns};
    job.list.offsets = frame->data[OFFSETS];
    unsigned flags = (r->flags & WK_SKIP_NAN) | (is_checked(frame) ? 0 : WK_NO_WAIT);
    const char *noun = r->list.offsets ? "segment" : r->by_columns ? "column" : "row";
    return wki_reduce_segments(ctx, frame->backend, job, flags, noun, scratch);
}

static wk_status scan(wk_context *ctx, wki_frame *frame, wki_layout *scratch)
{
    static wk_status (*const backends[WKI_BACKENDS])(wk_context *, const wki_segment_scan *,
                                                     wki_layout *) = {
        WKI_ON_CPU(wki_cpu_scan_segments), WKI_ON_OPENCL(wki_opencl_scan_segments),
        WKI_ON_CUDA(wki_cuda_scan_segments)};
    const request *r = frame->job;
    wki_segment_scan job = {
        .list = r->list,
        .type = r->type,
        .how = {.exclusive = r->flags & WK_EXCLUSIVE, .skip_nan = r->flags & WK_SKIP_NAN},
        .in = frame->data[X],
        .out = frame->data[OUT]};
    job.list.offsets = frame->data[OFFSETS];
    uint64_t fault = 0;
    if (!wki_planning(scratch) && is_checked(frame))
        job.list.fault = wki_fault_word(ctx, frame->backend, &fault);
    return report(ctx, backends[frame->backend](ctx, &job, scratch), &job.list, &fault, "segment");
}

/* x_name's array and the offsets; the caller adds the output. */
static void describe(wki_call *call, request *r, const char *x_name, const void *x,
                     wki_call_step *step)
{
    bool can_fail = r->list.offsets || wki_sum_may_overflow(r->op, r->type, r->list.count);
    *call = (wki_call){
        .phase = step == scan ? "scan" : "reduce",
        .methods = {WKI_ON_CPU({"by segment", step, step}),
                    WKI_ON_OPENCL({"a work-item or a work-group a segment", step, step}),
                    WKI_ON_CUDA({"a lane or a warp a segment", step, step})},
        .job = r,
        .cost = wki_pass_cost(r->list.count * wki_type_bytes(r->type) + 16 * r->list.segment_count,
                              step == scan ? 8 : 2, step == scan ? 3 : 1),
        .never_waits = !can_fail || (r->flags & WK_NO_WAIT)};
    call->cost.needs = wki_needs_for_op(r->op, r->type);
    wki_call_add_typed(call, x_name, x, r->list.count, r->type, WKI_READ);
    wki_call_add_optional(call, "offsets", r->list.offsets, r->list.segment_count + 1,
                          r->list.offset_type, WKI_READ);
}

static wk_status run_reduction(wk_context *ctx, request r, const void *x, void *results)
{
    if ((unsigned)r.op > WK_OP_NORM)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "op %d is no wk_op", (int)r.op);
    if (r.op == WK_OP_NORM && !wki_type_is_float(r.type))
        return wki_fail(ctx, WK_BAD_ARGUMENT, "WK_OP_NORM takes floats, not %s",
                        wk_type_name(r.type));
    if (r.list.segment_count == 0)
        return WK_OK;
    wki_call call;
    describe(&call, &r, "x", x, reduce);
    wki_call_add_typed(&call, "results", results, r.list.segment_count,
                       keeps_type(&r) ? r.type : WK_U64, WKI_WRITTEN);
    return wki_call_run(ctx, &call);
}

/* What lies in no segment must stay, so a staged output is copied in first. */
static wk_status run_scan(wk_context *ctx, request r, const void *in, void *out)
{
    if (r.list.segment_count == 0 || (r.list.count == 0 && !r.list.offsets))
        return WK_OK;
    r.op = WK_OP_COUNT; /* one that cannot overflow */
    wki_call call;
    describe(&call, &r, "in", in, scan);
    bool keeps_some = r.list.offsets && in != out;
    wki_call_add_typed(&call, "out", out, r.list.count, r.type,
                       WKI_WRITTEN | (keeps_some ? WKI_READ : WKI_MAY_BE(X)));
    return wki_call_run(ctx, &call);
}

static wk_status list_rows(wk_context *ctx, size_t rows, size_t row_length, wki_segment_list *list)
{
    *list = (wki_segment_list){.segment_count = rows, .row_length = row_length};
    return wki_count_rows(ctx, "the input", rows, row_length, &list->count);
}

static wk_status list_segments(wk_context *ctx, size_t count, wk_type offset_type,
                               const void *offsets, size_t segment_count, wki_segment_list *list)
{
    *list = (wki_segment_list){.count = count,
                               .segment_count = segment_count,
                               .offsets = offsets,
                               .offset_type = offset_type};
    if (segment_count && !offsets)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "offsets is NULL");
    wk_status st = wki_check_offset_type(ctx, offset_type);
    return st == WK_OK ? wki_check_size(ctx, "offsets", segment_count, 8) : st;
}

enum { REDUCE_FLAGS = WK_SKIP_NAN | WK_NO_WAIT, SCAN_FLAGS = REDUCE_FLAGS | WK_EXCLUSIVE };

wk_status wk_reduce_rows(wk_context *ctx, wk_type type, const void *x, size_t rows,
                         size_t row_length, wk_op op, void *results, unsigned flags)
{
    request r = {.type = type, .op = op, .flags = flags};
    wk_status st = wki_vector_check(ctx, type, flags, REDUCE_FLAGS | WK_KEEP_TYPE);
    if (st == WK_OK)
        st = list_rows(ctx, rows, row_length, &r.list);
    return st == WK_OK ? run_reduction(ctx, r, x, results) : st;
}

wk_status wk_reduce_columns(wk_context *ctx, wk_type type, const void *x, size_t rows,
                            size_t row_length, wk_op op, void *results, unsigned flags)
{
    request r = {.type = type, .op = op, .flags = flags, .by_columns = true};
    size_t columns = row_length, column_length = rows;
    wk_status st = wki_vector_check(ctx, type, flags, REDUCE_FLAGS | WK_KEEP_TYPE);
    if (st == WK_OK)
        st = list_rows(ctx, columns, column_length, &r.list);
    return st == WK_OK ? run_reduction(ctx, r, x, results) : st;
}

wk_status wk_reduce_segments(wk_context *ctx, wk_type type, const void *x, size_t count,
                             wk_type offset_type, const void *offsets, size_t segment_count,
                             wk_op op, wk_number *results, unsigned flags)
{
    request r = {.type = type, .op = op, .flags = flags};
    wk_status st = wki_vector_check(ctx, type, flags, REDUCE_FLAGS);
    if (st == WK_OK)
        st = list_segments(ctx, count, offset_type, offsets, segment_count, &r.list);
    return st == WK_OK ? run_reduction(ctx, r, x, results) : st;
}

wk_status wk_scan_rows(wk_context *ctx, wk_type type, const void *in, void *out, size_t rows,
                       size_t row_length, unsigned flags)
{
    request r = {.type = type, .flags = flags};
    wk_status st = wki_vector_check(ctx, type, flags, SCAN_FLAGS);
    if (st == WK_OK)
        st = list_rows(ctx, rows, row_length, &r.list);
    return st == WK_OK ? run_scan(ctx, r, in, out) : st;
}

wk_status wk_scan_segments(wk_context *ctx, wk_type type, const void *in, void *out, size_t count,
                           wk_type offset_type, const void *offsets, size_t segment_count,
                           unsigned flags)
{
    request r = {.type = type, .flags = flags};
    wk_status st = wki_vector_check(ctx, type, flags, SCAN_FLAGS);
    if (st == WK_OK)
        st = list_segments(ctx, count, offset_type, offsets, segment_count, &r.list);
    return st == WK_OK ? run_scan(ctx, r, in, out) : st;
}
