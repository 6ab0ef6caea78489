/* Top k: a sort with a limit. A back end selects the keys and their positions, or declines, and
 * then the rows are sorted whole. Values follow their positions by a gather. */
#include "select/top_k.h"

#include "primitives/compact.h"
#include "select/sorting.h"
#include "sort/request.h"

enum { KEYS, TOP_KEYS, VALUES, TOP_VALUES, ORDER, LIVE_COUNT };

static const wki_top_k_operations backends[WKI_BACKENDS] = {
    WKI_ON_CPU({wki_cpu_top_k_form, wki_cpu_top_k}),
    WKI_ON_OPENCL({wki_opencl_top_k_form, wki_opencl_top_k}),
    WKI_ON_CUDA({wki_cuda_top_k_form, wki_cuda_top_k})};

typedef struct {
    wk_context *ctx;
    wki_backend_id backend;
    wki_top_k_job job;
    wki_sort_shape order; /* how keys compare, without any outputs */
} selection;

/* Takes k items from each of so many rows: those at the positions, or without any, the first. */
static wk_status take(const selection *s, size_t rows, size_t row_length, const void *items,
                      size_t item_size, const void *positions, void *out)
{
    wki_gathering job = {.count = row_length,
                         .item_size = item_size,
                         .items = items,
                         .index_type = s->job.position_type,
                         .index_count = rows * s->job.k,
                         .row_indices = s->job.k,
                         .indices = positions,
                         .live_count = s->job.live_count,
                         .out = out};
    return wki_gather_backends[s->backend](s->ctx, &job);
}

static wk_status by_sorting_rows(const selection *s, wki_layout *scratch)
{
    const wki_top_k_job *job = &s->job;
    size_t key_bytes = wki_type_bytes(job->type);
    size_t batch = wki_rows_in_batch(job->rows, job->row_length);
    wki_sort_shape shape = s->order;
    shape.order_bytes = wki_type_bytes(job->position_type);
    void *order = wki_layout_take(scratch, batch * job->row_length, shape.order_bytes);
    const wki_layout rest = *scratch;
    wk_status st = WK_OK;
    for (size_t row = 0; row < job->rows && st == WK_OK; row += batch) {
        size_t rows = wki_min(batch, job->rows - row);
        wki_shape_rows(&shape, rows, job->row_length);
        wki_sort_arrays arrays = {.keys = wki_item_at(job->keys, row * job->row_length, key_bytes),
                                  .order = order,
                                  .live_count = job->live_count};
        wki_layout own = rest;
        st = wki_sort_step(s->ctx, s->backend, &shape, &arrays, &own);
        wki_layout_cover(scratch, &own);
        if (st == WK_OK && !wki_planning(scratch))
            st = take(s, rows, job->row_length, order, shape.order_bytes, NULL,
                      wki_item_at(job->positions, row * job->k, shape.order_bytes));
    }
    if (st != WK_OK || wki_planning(scratch))
        return st;
    return take(s, job->rows, job->row_length, job->keys, key_bytes, job->positions, job->top_keys);
}

static wk_status select_keys(const selection *s, wki_layout *scratch, const char **method)
{
    const wki_top_k_job *job = &s->job;
    wki_top_k_form form =
        job->k < job->row_length ? backends[s->backend].form(s->ctx, job) : WKI_TOP_K_DECLINED;
    *method = form == WKI_TOP_K_DECLINED ? "sort of whole rows"
              : form == WKI_TOP_K_SORTED ? "tree of minima"
                                         : "selection, then sort";
    if (form == WKI_TOP_K_DECLINED)
        return by_sorting_rows(s, scratch);
    wki_layout own = *scratch;
    wk_status st = backends[s->backend].select(s->ctx, job, &own);
    if (st == WK_OK && form == WKI_TOP_K_UNSORTED && job->k > 1) {
        wki_sort_shape shape = s->order;
        wki_shape_rows(&shape, job->rows, job->k);
        shape.writes_keys = true;
        shape.value_size = wki_type_bytes(job->position_type);
        wki_sort_arrays arrays = {.keys = job->top_keys,
                                  .sorted_keys = job->top_keys,
                                  .values = job->positions,
                                  .sorted_values = job->positions,
                                  .live_count = job->live_count};
        st = wki_sort_step(s->ctx, s->backend, &shape, &arrays, scratch);
    }
    wki_layout_cover(scratch, &own);
    return st;
}

static bool is_in_place(const wki_frame *frame, int input)
{
    return frame->call->uses[input] & WKI_WRITTEN;
}

/* An output that the call lacks, or that is its input, is made in scratch memory. */
static void *output_of(const wki_frame *frame, int index, size_t count, size_t item_bytes,
                       wki_layout *scratch)
{
    return frame->call->arrays[index].item_bytes ? frame->data[index]
                                                 : wki_layout_take(scratch, count, item_bytes);
}

static wk_status step(wk_context *ctx, wki_frame *frame, wki_layout *scratch)
{
    const wki_sort_request *request = frame->job;
    const wki_sort_shape *shape = &request->shape;
    size_t length = wki_longest_sort(shape);
    size_t position_bytes = shape->order_bytes ? shape->order_bytes : length > UINT32_MAX ? 8 : 4;
    selection s = {ctx,
                   frame->backend,
                   {.type = shape->type,
                    .order = wki_key_order_for(shape->type, shape->descending),
                    .rows = shape->count / length,
                    .row_length = length,
                    .k = request->limit,
                    .keys = frame->data[KEYS],
                    .has_live_count = shape->has_live_count,
                    .live_count = frame->data[LIVE_COUNT],
                    .position_type = wki_unsigned_type(position_bytes)},
                   {.type = shape->type,
                    .descending = shape->descending,
                    .no_wait = shape->no_wait,
                    .key_bits = shape->key_bits,
                    .has_live_count = shape->has_live_count}};
    wki_top_k_job *job = &s.job;
    if (shape->key_bits)
        job->order.size_bits = ((uint64_t)1 << shape->key_bits) - 1;
    size_t kept = job->rows * job->k;
    size_t key_bytes = wki_type_bytes(shape->type);
    job->top_keys = output_of(frame, TOP_KEYS, kept, key_bytes, scratch);
    job->positions = output_of(frame, ORDER, kept, position_bytes, scratch);
    void *top_values = output_of(frame, TOP_VALUES, kept, shape->value_size, scratch);

    wk_status st = select_keys(&s, scratch, &frame->method);
    if (wki_planning(scratch))
        return st;
    if (st == WK_OK && shape->value_size)
        st = take(&s, job->rows, length, frame->data[VALUES], shape->value_size, job->positions,
                  top_values);
    if (st == WK_OK && is_in_place(frame, KEYS))
        st = take(&s, job->rows, job->k, job->top_keys, key_bytes, NULL, frame->data[KEYS]);
    if (st == WK_OK && is_in_place(frame, VALUES))
        st = take(&s, job->rows, job->k, top_values, shape->value_size, NULL, frame->data[VALUES]);
    return st;
}

/* Adds an input and its output, which is left empty if it is the input or not wanted. */
static void add_moved(wki_call *call, const char *name, const char *output_name, const void *input,
                      void *output, bool is_wanted, size_t item_bytes, size_t alignment)
{
    const wki_sort_request *request = call->job;
    const wki_sort_shape *shape = &request->shape;
    bool in_place = is_wanted && output == input && input;
    wki_call_add(call, name, input, shape->count, item_bytes, alignment,
                 WKI_READ | (in_place ? WKI_WRITTEN : 0));
    wki_call_add(call, output_name, output, shape->count / wki_longest_sort(shape) * request->limit,
                 is_wanted && !in_place ? item_bytes : 0, alignment,
                 WKI_WRITTEN | (shape->has_live_count ? WKI_TRIMMED : 0));
}

/* The weights are from `select_peers.py auto`, on 16 Xeon cores and an H200. Unless k is a small
 * part of a row, one thread collects each row's keys. */
static wki_cost cost_of(const wk_context *ctx, const wki_sort_shape *shape, size_t k)
{
    size_t length = wki_longest_sort(shape);
    size_t bytes = shape->count * wki_type_bytes(shape->type);
    if (k > length / 4)
        return wki_sort_cost(ctx, shape, (wki_key_hints){0});
    if (k <= length / 1024)
        return wki_pass_cost(bytes, 1.7, 2);
    wki_cost cost = wki_pass_cost(bytes, shape->row_length ? 24 : 10, 8);
    cost.serial = !shape->row_length;
    return cost;
}

static void describe(const wk_context *ctx, const wki_sort_request *request, const char *keys_name,
                     const char *order_name, wki_call *call)
{
    const wki_sort_shape *shape = &request->shape;
    const wki_sort_arrays *a = &request->arrays;
    size_t key_bytes = wki_type_bytes(shape->type);
    size_t length = wki_longest_sort(shape);
    *call = (wki_call){.phase = "top k",
                       .methods = {WKI_ON_CPU({"", step, step}), WKI_ON_OPENCL({"", step, step}),
                                   WKI_ON_CUDA({"", step, step})},
                       .job = (void *)request,
                       .cost = cost_of(ctx, shape, request->limit),
                       .never_waits = shape->no_wait};
    add_moved(call, "keys", keys_name, a->keys, a->sorted_keys, shape->writes_keys, key_bytes,
              key_bytes);
    add_moved(call, "values", "sorted_values", a->values, a->sorted_values, shape->value_size,
              shape->value_size, 0);
    wki_call_add(call, order_name, a->order, shape->count / length * request->limit,
                 shape->order_bytes, shape->order_bytes,
                 WKI_WRITTEN | (shape->has_live_count ? WKI_TRIMMED : 0));
    wki_call_add_typed(call, "live_count", a->live_count, shape->has_live_count, WK_U64,
                       WKI_READ | WKI_LENGTH);
}

void wki_describe_limited_sort(const wk_context *ctx, const wki_sort_request *request,
                               wki_call *call)
{
    describe(ctx, request, "sorted_keys", "order", call);
}

wk_status wk_top_k(wk_context *ctx, wk_type type, const void *keys, size_t rows, size_t row_length,
                   size_t k, void *top_keys, int64_t *positions, unsigned flags)
{
    size_t count = 0;
    wk_status st = wki_check_flags(ctx, flags, WK_DESCENDING | WK_NO_WAIT);
    if (st == WK_OK)
        st = wki_check_type(ctx, type, WKI_ALL_TYPES);
    if (st == WK_OK)
        st = wki_count_rows(ctx, "keys", rows, row_length, &count);
    if (st == WK_OK && k > row_length)
        st = wki_fail(ctx, WK_BAD_ARGUMENT, "k is %zu, but a row has only %zu keys", k, row_length);
    if (st != WK_OK || k == 0 || rows == 0)
        return st;
    wki_sort_request request = {.shape = {.type = type,
                                          .descending = flags & WK_DESCENDING,
                                          .no_wait = flags & WK_NO_WAIT,
                                          .writes_keys = top_keys != NULL,
                                          .order_bytes = positions ? sizeof *positions : 0},
                                .arrays = {.keys = keys, .sorted_keys = top_keys},
                                .limit = k};
    request.arrays.order = positions;
    wki_shape_rows(&request.shape, rows, row_length);
    wki_call call;
    describe(ctx, &request, "top_keys", "positions", &call);
    return wki_call_run(ctx, &call);
}
