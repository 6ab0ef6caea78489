#include "core/call.h"

#include "core/float_mode.h"

#include <string.h>

/* Large enough that a chunk's launches and waits vanish beside its copy. */
#define STAGED_CHUNK_BYTES (64 * WKI_MIB)

/* Keeps every kernel's grid below 2^31 blocks. */
#define DIRECT_CHUNK_BYTES ((size_t)1 << 40)

enum { SHORT_PASS_WORDS = 4096 };

static bool is_empty(const wki_array *array)
{
    return array->count == 0 || array->item_bytes == 0;
}

static bool are_one_array(const wki_array *a, const wki_array *b)
{
    return a->data == b->data && a->count == b->count && a->item_bytes == b->item_bytes;
}

/* Whether a non-empty array with one of these uses is device memory, or is not. */
static bool has_array(const wki_call *call, unsigned use, bool on_device)
{
    for (int i = 0; i < call->array_count; i++)
        if ((call->uses[i] & use) && !is_empty(&call->arrays[i]) &&
            (call->arrays[i].kind == WK_DEVICE) == on_device)
            return true;
    return false;
}

/* ---- Checking and placing ---- */

wk_status wki_call_admit(wk_context *ctx, wki_call *call)
{
    for (int i = 0; i < call->array_count && !call->admitted; i++) {
        wki_array *array = &call->arrays[i];
        if (is_empty(array))
            continue;
        wk_status st = wki_admit_arrays(ctx, array, 1);
        if (st != WK_OK)
            return st;
        for (int j = 0; j < i; j++) {
            const wki_array *other = &call->arrays[j];
            bool in_place = (call->uses[i] & WKI_MAY_BE(j)) && are_one_array(array, other);
            if (((call->uses[i] | call->uses[j]) & WKI_WRITTEN) && !is_empty(other) && !in_place &&
                wki_arrays_overlap(array, other))
                return wki_fail(ctx, WK_BAD_ARGUMENT, "%s and %s overlap", other->name,
                                array->name);
        }
    }
    call->admitted = true;
    return WK_OK;
}

static bool is_staged(const wki_call *call, int index, wki_processor processor)
{
    const wki_array *array = &call->arrays[index];
    if (is_empty(array) || (array->kind == WK_MANAGED && call->streaming))
        return false;
    return (array->kind == WK_DEVICE) != (processor == WKI_GPU);
}

/* In a streaming call, an input that is an earlier one again is copied only once. */
static bool repeats_input(const wki_call *call, int index, int earlier)
{
    return call->streaming && !((call->uses[index] | call->uses[earlier]) & WKI_WRITTEN) &&
           are_one_array(&call->arrays[index], &call->arrays[earlier]);
}

static bool is_new_input(const wki_call *call, int index)
{
    for (int j = 0; j < index; j++)
        if (repeats_input(call, index, j))
            return false;
    return call->uses[index] & WKI_READ;
}

static bool is_rewritten(const wki_call *call, int index)
{
    for (int j = index + 1; j < call->array_count; j++)
        if ((call->uses[j] & WKI_MAY_BE(index)) && call->arrays[j].data &&
            are_one_array(&call->arrays[j], &call->arrays[index]))
            return true;
    return false;
}

/* The model times the round trip of an array apart from its two halves. */
static void add_copies(wki_call *call)
{
    unsigned round_trips = 0;
    for (int i = 0; i < call->array_count; i++) {
        if (!is_staged(call, i, WKI_GPU))
            continue;
        bool written = call->uses[i] & WKI_WRITTEN;
        if (is_new_input(call, i)) {
            bool returns = !call->streaming && is_rewritten(call, i);
            round_trips |= returns ? WKI_MAY_BE(i) : 0;
            wki_cost_copy(&call->cost, &call->arrays[i],
                          written || returns ? WKI_COPY_BOTH : WKI_COPY_IN);
        } else if (written && !(call->uses[i] & round_trips)) {
            /* Of an output whose length is not known yet, a quarter is expected back. */
            wki_array output = call->arrays[i];
            output.count /= call->uses[i] & WKI_TRIMMED ? 4 : 1;
            wki_cost_copy(&call->cost, &output, WKI_COPY_OUT);
        }
    }
}

wki_processor wki_call_place(wk_context *ctx, wki_call *call)
{
    if (!call->methods[WKI_BACKEND_OPENCL].run)
        call->cost.needs |= WKI_NEEDS_CUDA;
    if (!call->cpu_only && ctx->policy == WKI_AUTO && wki_backend_with(WKI_BACKEND_CUDA) &&
        !call->methods[WKI_BACKEND_CUDA].run)
        call->cpu_only = "the GPU has no method for this";
    if (call->cpu_only) {
        wki_keep_on_cpu(ctx, call->cpu_only);
        return WKI_CPU;
    }
    add_copies(call);
    return wki_place(ctx, call->arrays, call->array_count, &call->cost);
}

/* ---- Planning ---- */

typedef struct {
    wki_call *call;
    const wki_method *method;
    wki_frame frame;
    size_t total, chunk_count;           /* items */
    void *buffers[WKI_MOST_CALL_ARRAYS]; /* the staging buffers */
    wki_layout scratch;                  /* past those */
} execution;

static size_t chunk_items(const execution *e, int index, size_t count)
{
    return e->call->uses[index] & WKI_CHUNKED ? count : e->call->arrays[index].count;
}

/* The earlier array whose staging buffer this one shares, or -1. Two outputs never share one. */
static int buffer_to_share(const execution *e, int index, unsigned overwritten)
{
    const wki_call *call = e->call;
    for (int j = 0; j < index; j++) {
        bool fits = wki_array_bytes(&call->arrays[j]) == wki_array_bytes(&call->arrays[index]);
        bool in_place = fits && (call->uses[index] & WKI_MAY_BE(j) & ~overwritten);
        if (is_staged(call, j, e->frame.processor) && (in_place || repeats_input(call, index, j)))
            return j;
    }
    return -1;
}

static void lay_out(execution *e, void *base)
{
    const wki_call *call = e->call;
    e->scratch = (wki_layout){base, 0};
    e->frame.first = 0;
    e->frame.count = e->chunk_count;
    unsigned overwritten = 0;
    for (int i = 0; i < call->array_count; i++) {
        e->frame.data[i] = (void *)call->arrays[i].data;
        e->buffers[i] = NULL;
        if (!is_staged(call, i, e->frame.processor))
            continue;
        int shared = buffer_to_share(e, i, overwritten);
        if (shared >= 0 && (call->uses[i] & WKI_WRITTEN))
            overwritten |= WKI_MAY_BE(shared);
        e->frame.data[i] = e->buffers[i] =
            shared >= 0 ? e->buffers[shared]
                        : wki_layout_take(&e->scratch, chunk_items(e, i, e->chunk_count),
                                          call->arrays[i].item_bytes);
        e->frame.staged = true;
    }
}

static wk_status plan(wk_context *ctx, execution *e)
{
    lay_out(e, NULL);
    return e->method->plan ? e->method->plan(ctx, &e->frame, &e->scratch) : WK_OK;
}

/* Field by field, since zeroing it whole would be a tenth of a short call. */
static void start_frame(wki_frame *frame, const wki_call *call, wki_processor processor,
                        wki_backend_id backend)
{
    frame->call = call;
    frame->job = call->job;
    frame->processor = processor;
    frame->backend = backend;
    memset(frame->data, 0, sizeof frame->data);
    frame->first = 0;
    frame->count = call->array_count ? call->arrays[0].count : 0;
    frame->staged = frame->declined = false;
    frame->method = call->methods[backend].name;
}

static wk_status begin(wk_context *ctx, wki_call *call, wki_processor processor, execution *e)
{
    wki_backend_id backend = wki_backend_on(ctx, processor);
    e->call = call;
    e->method = &call->methods[backend];
    start_frame(&e->frame, call, processor, backend);
    e->total = e->chunk_count = e->frame.count;
    wk_status st =
        processor == WKI_GPU
            ? wki_gpu_check_needs(ctx, call->name ? call->name : call->phase, call->cost.needs)
            : WK_OK;
    if (st != WK_OK)
        return st;
    if (!e->method->run)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "%s is not supported on %s", call->phase,
                        processor == WKI_GPU ? ctx->backend->name : "the CPU");
    if (call->streaming && processor == WKI_GPU) {
        size_t bytes = DIRECT_CHUNK_BYTES;
        for (int i = 0; i < call->array_count; i++)
            if ((call->uses[i] & WKI_CHUNKED) && is_staged(call, i, processor))
                bytes = STAGED_CHUNK_BYTES;
        e->chunk_count = wki_min(e->total, bytes / call->arrays[0].item_bytes);
    }
    return WK_OK;
}

/* Halves the chunks of a streaming call; false if they are as small as they may be. */
static bool shrink_chunks(execution *e)
{
    if (!e->call->streaming || e->frame.processor != WKI_GPU ||
        e->chunk_count * e->call->arrays[0].item_bytes <= WKI_LEAST_CHUNK_BYTES)
        return false;
    e->chunk_count = (size_t)1 << (63 - __builtin_clzll(e->chunk_count - 1));
    return true;
}

/* A method that plans is told from its run by the base, so it gets one even for no bytes. */
static wk_status take_scratch(wk_context *ctx, const wki_method *method, wki_processor processor,
                              size_t bytes, void **base)
{
    return wki_scratch(ctx, processor, wki_max(bytes, method->plan == method->run), base);
}

static wk_status reserve(wk_context *ctx, execution *e)
{
    for (bool again = false;; again = true) {
        void *base = NULL;
        wk_status st = plan(ctx, e);
        if (st == WK_OK)
            st = take_scratch(ctx, e->method, e->frame.processor, e->scratch.bytes, &base);
        if (st == WK_OUT_OF_MEMORY && shrink_chunks(e))
            continue;
        if (st == WK_OK && again)
            ctx->error[0] = '\0';
        if (st == WK_OK)
            lay_out(e, base);
        return st;
    }
}

/* ---- Running ---- */

static char *home_of(const execution *e, int index)
{
    const wki_array *array = &e->call->arrays[index];
    size_t first = e->call->uses[index] & WKI_CHUNKED ? e->frame.first : 0;
    return array->data ? (char *)array->data + first * array->item_bytes : NULL;
}

static wk_status copy_array(wk_context *ctx, const execution *e, int index, size_t count,
                            bool inward)
{
    const wki_array *array = &e->call->arrays[index];
    char *home = home_of(e, index);
    void *buffer = e->buffers[index];
    size_t bytes = count * array->item_bytes;
    if (e->frame.processor == WKI_CPU)
        return inward ? wk_copy(ctx, buffer, home, bytes) : wk_copy(ctx, home, buffer, bytes);
    double began = wki_phase_begin(ctx);
    wk_status st = inward ? wki_gpu_copy(ctx, buffer, WK_DEVICE, home, array->kind, bytes)
                          : wki_gpu_copy(ctx, home, array->kind, buffer, WK_DEVICE, bytes);
    if (st == WK_OK && !e->call->streaming)
        wki_phase_end(ctx, began, inward ? "copy in" : "copy out", WKI_GPU, "");
    return st;
}

static wk_status copy_in(wk_context *ctx, execution *e)
{
    const wki_call *call = e->call;
    wk_status st = WK_OK;
    for (int i = 0; i < call->array_count && st == WK_OK; i++) {
        size_t count = chunk_items(e, i, e->frame.count);
        bool is_due = (call->uses[i] & WKI_CHUNKED) || e->frame.first == 0;
        if (!e->buffers[i])
            e->frame.data[i] = home_of(e, i);
        if (e->buffers[i] && is_due && is_new_input(call, i))
            st = copy_array(ctx, e, i, count, true);
        else if (!e->buffers[i] && is_due && call->arrays[i].kind == WK_MANAGED &&
                 e->frame.processor == WKI_GPU)
            wki_gpu_prefetch(ctx, e->frame.data[i], count * call->arrays[i].item_bytes);
    }
    return st;
}

static wk_status read_length(wk_context *ctx, const execution *e, size_t *length)
{
    int index = 0;
    while (!(e->call->uses[index] & WKI_LENGTH))
        index++;
    return wk_copy(ctx, length, e->frame.data[index], sizeof *length);
}

static wk_status copy_out(wk_context *ctx, const execution *e)
{
    const wki_call *call = e->call;
    bool is_last = e->frame.first + e->frame.count == e->total;
    size_t length = SIZE_MAX;
    wk_status st = WK_OK;
    for (int i = 0; i < call->array_count && st == WK_OK; i++) {
        unsigned use = call->uses[i];
        if (!e->buffers[i] || !(use & WKI_WRITTEN) || !(is_last || (use & WKI_CHUNKED)))
            continue;
        if ((use & WKI_TRIMMED) && length == SIZE_MAX)
            st = read_length(ctx, e, &length);
        size_t count = chunk_items(e, i, e->frame.count);
        if (st == WK_OK)
            st = copy_array(ctx, e, i, use & WKI_TRIMMED ? wki_min(length, count) : count, false);
    }
    return st;
}

/* A streaming call is one phase, copies included. */
static wk_status run_chunks(wk_context *ctx, execution *e)
{
    const wki_call *call = e->call;
    wki_frame *frame = &e->frame;
    bool on_gpu = frame->processor == WKI_GPU;
    bool must_wait =
        on_gpu && (has_array(call, ~0U, false) || (ctx->on_phase && !wki_gpu_capturing(ctx) &&
                                                   (call->streaming || !call->never_waits)));
    double began = wki_phase_begin(ctx);
    wk_status st = WK_OK;
    do {
        frame->count = wki_min(e->chunk_count, e->total - frame->first);
        wki_layout scratch = e->scratch;
        st = copy_in(ctx, e);
        began = call->streaming ? began : wki_phase_begin(ctx);
        if (st == WK_OK)
            st = e->method->run(ctx, frame, &scratch);
        if (st == WK_OK && must_wait && frame->first + frame->count == e->total)
            st = wki_gpu_wait(ctx);
        wki_ran(ctx, frame->processor, frame->method);
        if (st == WK_OK && !call->streaming)
            wki_phase_end(ctx, began, frame->declined ? "check" : call->phase, frame->processor,
                          frame->method);
        if (st == WK_OK && frame->staged && !frame->declined)
            st = copy_out(ctx, e);
        frame->first += frame->count;
    } while (st == WK_OK && frame->first < e->total);
    if (st == WK_OK && call->streaming)
        wki_phase_end(ctx, began, call->phase, frame->processor, frame->method);
    /* The arrays may have changed, so no failure here may pass for a plain lack of memory. */
    return on_gpu && st == WK_OUT_OF_MEMORY ? WK_DEVICE_ERROR : st;
}

static wk_status run_on(wk_context *ctx, wki_call *call, wki_processor processor)
{
    execution e;
    wk_status st = begin(ctx, call, processor, &e);
    if (st == WK_OK && call->prepare)
        st = call->prepare(ctx, call, processor);
    if (st == WK_OK)
        st = reserve(ctx, &e);
    return st == WK_OK ? run_chunks(ctx, &e) : st;
}

/* An "auto" context does better to leave all of a call that does not fit to the CPU. */
static wk_status run_on_gpu(wk_context *ctx, wki_call *call)
{
    if (!(call->never_waits && !has_array(call, ~0U, false)) && wki_gpu_capturing(ctx))
        return wki_fail(ctx, WK_BAD_ARGUMENT,
                        "the stream is being captured in a graph, and this call may wait for it: "
                        "a capture needs device memory, and WK_NO_WAIT where the call takes that");
    wk_status st = run_on(ctx, call, WKI_GPU);
    if (st == WK_OUT_OF_MEMORY && call->out_of_core && ctx->policy == WKI_GPU_ONLY &&
        !has_array(call, ~0U, true))
        return call->out_of_core(ctx, call);
    return st;
}

/* A pass over so little host memory takes less time than placing and staging it would, and less
 * than any launch. */
static bool is_short_pass(const wk_context *ctx, const wki_call *call)
{
    const wki_cost *cost = &call->cost;
    bool is_short = cost->work >= WKI_WORK_SUM && cost->work <= WKI_WORK_HISTOGRAM &&
                    cost->size * cost->weight[WKI_CPU] <= SHORT_PASS_WORDS && !call->prepare &&
                    !call->cpu_only && ctx->policy != WKI_GPU_ONLY && !ctx->on_phase;
    for (int i = 0; is_short && i < call->array_count; i++)
        is_short = call->arrays[i].kind == WK_HOST;
    return is_short;
}

static wk_status run_short_pass(wk_context *ctx, const wki_call *call)
{
    const wki_method *method = &call->methods[WKI_BACKEND_CPU];
    wki_frame frame;
    start_frame(&frame, call, WKI_CPU, WKI_BACKEND_CPU);
    for (int i = 0; i < call->array_count; i++)
        frame.data[i] = (void *)call->arrays[i].data;
    wki_keep_short_call(ctx, call->cost.work, (size_t)call->cost.size + 1);
    wki_layout scratch = {NULL, 0};
    void *base = NULL;
    wk_status st = method->plan ? method->plan(ctx, &frame, &scratch) : WK_OK;
    if (st == WK_OK)
        st = take_scratch(ctx, method, WKI_CPU, scratch.bytes, &base);
    if (st != WK_OK)
        return st;
    st = method->run(ctx, &frame, &(wki_layout){base, 0});
    wki_ran(ctx, WKI_CPU, frame.method);
    return st;
}

wk_status wki_call_run(wk_context *ctx, wki_call *call)
{
    WKI_KEEP_SUBNORMALS;
    wk_status st = wki_call_admit(ctx, call);
    if (st != WK_OK)
        return st;
    if (is_short_pass(ctx, call))
        return run_short_pass(ctx, call);
    if (wki_call_place(ctx, call) == WKI_GPU) {
        st = wki_gpu_enter(ctx);
        if (st != WK_OK)
            return st;
        st = wki_gpu_leave(ctx, run_on_gpu(ctx, call));
        if (st != WK_OUT_OF_MEMORY || ctx->policy != WKI_AUTO || has_array(call, WKI_READ, true))
            return st;
        ctx->error[0] = '\0';
    }
    st = call->has_waited ? WK_OK : wki_ready_for_cpu(ctx, call->arrays, call->array_count);
    return st == WK_OK ? run_on(ctx, call, WKI_CPU) : st;
}

wk_status wki_call_scratch_bytes(wk_context *ctx, wki_call *call, wk_memory kind, size_t *bytes)
{
    if (!bytes)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "bytes is NULL");
    *bytes = 0;
    if ((unsigned)kind > WK_DEVICE || (kind == WK_DEVICE && ctx->policy == WKI_CPU_ONLY))
        return wki_fail(ctx, WK_BAD_ARGUMENT, "kind %d is no memory that this context works on",
                        (int)kind);
    wk_status st = WK_OK;
    for (int i = 0; i < call->array_count && st == WK_OK; i++) {
        wki_array *array = &call->arrays[i];
        array->kind = kind;
        st = wki_check_size(ctx, array->name, array->count, array->item_bytes);
    }
    if (st != WK_OK || !has_array(call, ~0U, kind == WK_DEVICE))
        return st;
    call->cost.only_asking = true;
    wki_processor processor = wki_call_place(ctx, call);
    st = processor == WKI_GPU ? wki_gpu_enter(ctx) : WK_OK;
    if (st != WK_OK)
        return st;
    execution e;
    st = begin(ctx, call, processor, &e);
    if (st == WK_OK)
        st = plan(ctx, &e);
    if (st == WK_OK)
        *bytes = wki_scratch_to_lend(e.scratch.bytes);
    return processor == WKI_GPU ? wki_gpu_leave(ctx, st) : st;
}
