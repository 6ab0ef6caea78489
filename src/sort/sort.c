/* A sort as a call of the runner. */
#include "core/short.h"
#include "sort/estimate.h"
#include "sort/job.h"
#include "sort/keys.h"
#include "sort/out_of_core.h"
#include "sort/request.h"
#include "sort/segments.h"

/* An output that is its input is left empty. */
enum { KEYS, SORTED_KEYS, VALUES, SORTED_VALUES, ORDER, OFFSETS, LIVE_COUNT };

const wki_sort_operations wki_sort_backends[WKI_BACKENDS] = {
    WKI_ON_CPU({wki_cpu_sort_scratch_bytes, wki_cpu_sort}),
    WKI_ON_OPENCL({wki_opencl_sort_scratch_bytes, wki_opencl_sort}),
    WKI_ON_CUDA({wki_cuda_sort_scratch_bytes, wki_cuda_sort})};

wk_status wki_refuse_segment(wk_context *ctx, size_t segment, size_t begin, size_t end,
                             size_t key_count)
{
    if (begin > key_count)
        return wki_fail(ctx, WK_BAD_INPUT, "offsets[%zu] is %zu, past the %zu keys", segment, begin,
                        key_count);
    if (begin > end)
        return wki_fail(ctx, WK_BAD_INPUT,
                        "offsets[%zu] is %zu, below the %zu before it: offsets must never fall",
                        segment + 1, end, begin);
    return wki_fail(ctx, WK_BAD_INPUT, "offsets[%zu] is %zu, past the %zu keys", segment + 1, end,
                    key_count);
}

static wki_sort_shape shape_in(const wki_frame *frame)
{
    wki_sort_shape shape = ((const wki_sort_request *)frame->job)->shape;
    shape.no_wait = shape.no_wait && !frame->staged;
    return shape;
}

static void *output_in(const wki_frame *frame, int input)
{
    return frame->data[frame->call->uses[input] & WKI_WRITTEN ? input : input + 1];
}

static wk_status plan(wk_context *ctx, wki_frame *frame, wki_layout *scratch)
{
    wki_sort_shape shape = shape_in(frame);
    wki_layout_take(scratch, wki_sort_backends[frame->backend].scratch_bytes(ctx, &shape), 1);
    return WK_OK;
}

static wk_status sort(wk_context *ctx, wki_frame *frame, wki_layout *scratch)
{
    wki_sort_shape shape = shape_in(frame);
    wki_sort_arrays arrays = {.keys = frame->data[KEYS],
                              .values = frame->data[VALUES],
                              .offsets = frame->data[OFFSETS],
                              .sorted_keys = output_in(frame, KEYS),
                              .sorted_values = output_in(frame, VALUES),
                              .order = frame->data[ORDER],
                              .live_count = frame->data[LIVE_COUNT]};
    return wki_sort_backends[frame->backend].sort(ctx, &shape, &arrays,
                                                  wki_layout_take(scratch, 0, 1), &frame->method);
}

static wk_status sort_out_of_core(wk_context *ctx, const wki_call *call)
{
    const wki_sort_request *r = call->job;
    return wki_sort_out_of_core(ctx, &r->shape, &r->arrays, call->arrays[KEYS].kind,
                                call->arrays[VALUES].kind);
}

/* Adds an input and its output; without output_bytes, nothing is written. */
static void add_moved(wki_call *call, const char *name, const char *output_name, const void *input,
                      void *output, size_t item_bytes, size_t output_bytes, size_t alignment)
{
    const wki_sort_shape *shape = &((const wki_sort_request *)call->job)->shape;
    unsigned written = WKI_WRITTEN | (shape->has_live_count ? WKI_TRIMMED : 0);
    bool in_place = output == input && output_bytes;
    int index = call->array_count;
    wki_call_add(call, name, input, shape->count, item_bytes, alignment,
                 WKI_READ | (in_place ? written : 0));
    wki_call_add(call, output_name, output, shape->count, in_place ? 0 : output_bytes, alignment,
                 written | WKI_MAY_BE(index));
}

static void describe(const wk_context *ctx, const wki_sort_request *request, wki_call *call)
{
    const wki_sort_shape *shape = &request->shape;
    const wki_sort_arrays *a = &request->arrays;
    *call = (wki_call){.phase = "sort",
                       .job = (void *)request,
                       .cost = wki_sort_cost(ctx, shape, (wki_key_hints){0}),
                       .never_waits = shape->no_wait,
                       .out_of_core = sort_out_of_core};
    for (int backend = 0; backend < WKI_BACKENDS; backend++)
        if (wki_sort_backends[backend].sort)
            call->methods[backend] = (wki_method){"", plan, sort};
    size_t key_bytes = wki_type_bytes(shape->type);
    add_moved(call, "keys", "sorted_keys", a->keys, a->sorted_keys, key_bytes,
              shape->writes_keys ? key_bytes : 0, key_bytes);
    add_moved(call, "values", "sorted_values", a->values, a->sorted_values, shape->value_size,
              shape->value_size, 0);
    wki_call_add(call, "order", a->order, shape->count, shape->order_bytes, shape->order_bytes,
                 WKI_WRITTEN | (shape->has_live_count ? WKI_TRIMMED : 0));
    wki_call_add(call, "offsets", a->offsets, shape->segment_count ? shape->segment_count + 1 : 0,
                 shape->offset_bytes, shape->offset_bytes, WKI_READ);
    wki_call_add(call, "live_count", a->live_count, shape->has_live_count, sizeof(size_t),
                 sizeof(size_t), WKI_READ | WKI_LENGTH);
}

wki_processor wki_place_host_sort(wk_context *ctx, const wki_sort_shape *shape)
{
    wki_sort_request request = {.shape = *shape};
    wki_call call;
    describe(ctx, &request, &call);
    return wki_call_place(ctx, &call);
}

/* Finding out takes a small part of a copy's time, and ends at the first key out of line. */
static bool finish_monotone(wk_context *ctx, const wki_sort_request *request)
{
    double began = wki_phase_begin(ctx);
    const char *method = wki_cpu_sort_if_monotone(ctx, &request->shape, &request->arrays);
    if (!method)
        return false;
    wki_keep_on_cpu(ctx, "the keys are in order, or in reverse, which takes the CPU one pass");
    wki_ran(ctx, WKI_CPU, method);
    wki_phase_end(ctx, began, "sort", WKI_CPU, method);
    return true;
}

static bool has_device_memory(const wki_call *call)
{
    for (int i = 0; i < call->array_count; i++)
        if (call->arrays[i].kind == WK_DEVICE)
            return true;
    return false;
}

static bool finish_short(wk_context *ctx, const wki_sort_request *request)
{
    const wki_sort_shape *shape = &request->shape;
    const wki_sort_arrays *a = &request->arrays;
    if (shape->count > WKI_SHORT_SORT_KEYS || shape->offset_bytes || shape->has_live_count ||
        shape->value_size > 64 || !wki_may_skip_runner(ctx))
        return false;
    size_t key_bytes = wki_checked_type_bytes(shape->type);
    const void *const starts[] = {a->keys, a->sorted_keys, a->values, a->sorted_values, a->order};
    const size_t item_bytes[] = {
        key_bytes, shape->writes_keys && a->sorted_keys != a->keys ? key_bytes : 0,
        shape->value_size, a->sorted_values != a->values ? shape->value_size : 0,
        shape->order_bytes};
    bool has_driver = wki_driver_loaded();
#pragma GCC unroll 5
    for (int i = KEYS; i <= ORDER; i++) {
        if (!item_bytes[i])
            continue;
        if (!wki_is_plain_host_array(
                starts[i], i == VALUES || i == SORTED_VALUES ? 1 : item_bytes[i], has_driver))
            return false;
#pragma GCC unroll 5
        for (int j = KEYS; j < i; j++)
            if (item_bytes[j] &&
                ((uintptr_t)starts[i] - (uintptr_t)starts[j] < shape->count * item_bytes[j] ||
                 (uintptr_t)starts[j] - (uintptr_t)starts[i] < shape->count * item_bytes[i]))
                return false;
    }
    const char *method = wki_cpu_sort_if_short(ctx, shape, a);
    if (method) {
        wki_keep_short_call(ctx, wki_sort_work(shape), shape->count);
        wki_ran(ctx, WKI_CPU, method);
    }
    return method != NULL;
}

wk_status wki_run_sort(wk_context *ctx, const wki_sort_request *request)
{
    if (request->shape.count == 0)
        return WK_OK;
    if (!request->limit && finish_short(ctx, request))
        return WK_OK;
    wki_call call;
    if (request->limit) {
        wki_describe_limited_sort(ctx, request, &call);
        return wki_call_run(ctx, &call);
    }
    describe(ctx, request, &call);
    wk_status st = wki_call_admit(ctx, &call);
    if (st != WK_OK)
        return st;
    wki_key_hints hints = {0};
    if (!has_device_memory(&call))
        hints = wki_sample_keys(&request->shape, request->arrays.keys, call.arrays[KEYS].kind);
    if (hints.monotone && ctx->policy == WKI_AUTO) {
        st = wki_ready_for_cpu(ctx, call.arrays, call.array_count);
        if (st != WK_OK || finish_monotone(ctx, request))
            return st;
    }
    if (hints.countable)
        call.cost = wki_sort_cost(ctx, &request->shape, hints);
    return wki_call_run(ctx, &call);
}

wk_status wki_sort_scratch_bytes(wk_context *ctx, const wki_sort_request *request, wk_memory kind,
                                 size_t *bytes)
{
    wki_call call;
    (request->limit ? wki_describe_limited_sort : describe)(ctx, request, &call);
    if (request->shape.count == 0)
        call.array_count = 0;
    return wki_call_scratch_bytes(ctx, &call, kind, bytes);
}
