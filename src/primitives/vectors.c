#include "primitives/vectors.h"

#include "core/call.h"
#include "core/float_mode.h"
#include "core/short.h"

enum { X, Y, OUT, COUNTS };

enum { SHORT_BYTES = 16 * 1024 };

wk_status wki_vector_check(wk_context *ctx, wk_type type, unsigned flags, unsigned known_flags)
{
    wk_status st = wki_check_flags(ctx, flags, known_flags);
    return st == WK_OK ? wki_check_type(ctx, type, WKI_ALL_TYPES) : st;
}

/* Threads that have gone to sleep take some 50 microseconds to wake, in which one sums 1 MiB. Past
 * that, most of them are taken at once: OpenMP ends those that a smaller team leaves over, and must
 * then start them anew. */
int wki_vector_threads(const wk_context *ctx, size_t bytes)
{
    return bytes < 3 * WKI_MIB / 2 ? 1
                                   : (int)wki_min((size_t)wki_threads(ctx), bytes / (96 * WKI_KIB));
}

typedef struct {
    const wki_vector_operation *operation;
    wki_vectors all;
    void *job;
} vector_job;

static wki_vectors chunk_of(const wki_frame *frame)
{
    const vector_job *v = frame->job;
    void *const *data = frame->data;
    return (wki_vectors){v->all.type, frame->count, data[X],    data[Y],
                         data[OUT],   data[COUNTS], v->all.bins};
}

static wk_status plan(wk_context *ctx, wki_frame *frame, wki_layout *scratch)
{
    const vector_job *v = frame->job;
    const wki_vector_method *method = &v->operation->methods[frame->backend];
    if (method->scratch_bytes)
        wki_layout_take(scratch, method->scratch_bytes(ctx, chunk_of(frame)), 1);
    return WK_OK;
}

static wk_status run(wk_context *ctx, wki_frame *frame, wki_layout *scratch)
{
    const vector_job *v = frame->job;
    return v->operation->methods[frame->backend].run(ctx, chunk_of(frame), frame->first,
                                                     wki_layout_take(scratch, 0, 1), v->job);
}

static bool is_same_or_apart(const void *a, const void *b, size_t bytes)
{
    return a == b || ((uintptr_t)a - (uintptr_t)b >= bytes && (uintptr_t)b - (uintptr_t)a >= bytes);
}

static bool is_short(const wk_context *ctx, const wki_vector_operation *operation,
                     const wki_vectors *all, size_t item_bytes)
{
    size_t bytes = all->count * item_bytes;
    if (all->count > SHORT_BYTES || bytes > SHORT_BYTES ||
        operation->methods[WKI_BACKEND_CPU].scratch_bytes || !wki_may_skip_runner(ctx))
        return false;
    bool has_driver = wki_driver_loaded();
    return wki_is_plain_host_array(all->x, item_bytes, has_driver) &&
           (!operation->y_name || wki_is_plain_host_array(all->y, item_bytes, has_driver)) &&
           (!operation->out_name || (wki_is_plain_host_array(all->out, item_bytes, has_driver) &&
                                     is_same_or_apart(all->out, all->x, bytes) &&
                                     is_same_or_apart(all->out, all->y, bytes)));
}

wk_status wki_vector_run(wk_context *ctx, const wki_vector_operation *operation, wki_vectors all,
                         void *job)
{
    if (all.count == 0)
        return WK_OK;
    size_t bytes = wki_type_bytes(all.type);
    if (is_short(ctx, operation, &all, bytes)) {
        WKI_KEEP_SUBNORMALS;
        const wki_vector_method *method = &operation->methods[WKI_BACKEND_CPU];
        wki_keep_short_call(ctx, (wki_work_kind)operation->work, all.count * bytes / 4 + 1);
        wki_ran(ctx, WKI_CPU, method->name);
        return method->run(ctx, all, 0, NULL, job);
    }
    /* The model's elements have 4 bytes; only a histogram's time goes by their number. */
    double words = all.bins ? 1 : (double)bytes / 4;
    vector_job v = {operation, all, job};
    wki_call call = {.phase = operation->phase,
                     .job = &v,
                     .cost = {.work = (wki_work_kind)operation->work,
                              .size = (double)all.count * words,
                              .weight = {1, 1},
                              .repeats = 1,
                              .needs = operation->needs},
                     .streaming = true,
                     .never_waits = operation->never_waits};
    for (int backend = 0; backend < WKI_BACKENDS; backend++)
        if (operation->methods[backend].run)
            call.methods[backend] = (wki_method){operation->methods[backend].name, plan, run};
    wki_call_add(&call, operation->x_name, all.x, all.count, bytes, bytes, WKI_READ | WKI_CHUNKED);
    if (all.bins)
        wki_call_add(&call, "edges", all.y, all.y ? all.bins + 1 : 0, 8, 8, WKI_READ);
    else
        wki_call_add(&call, operation->y_name, all.y, operation->y_name ? all.count : 0, bytes,
                     bytes, WKI_READ | WKI_CHUNKED);
    wki_call_add(&call, operation->out_name, all.out, operation->out_name ? all.count : 0, bytes,
                 bytes, WKI_WRITTEN | WKI_CHUNKED | WKI_MAY_BE(X) | WKI_MAY_BE(Y));
    wki_call_add(&call, "counts", all.counts, all.bins, 8, 8, WKI_WRITTEN);
    return wki_call_run(ctx, &call);
}
