#include "sort/call.h"

#include "core/cost/choice.h"
#include "core/gpu.h"

#include <stdio.h>
#include <string.h>

wk_status wki_find_algorithm(wk_context *ctx, const wk_algorithm *(*list)(int index),
                             const char *name, int *index)
{
    for (*index = 0; list(*index); ++*index)
        if (name ? strcmp(name, list(*index)->name) == 0 : !list(*index + 1))
            return WK_OK;
    char names[256] = "";
    for (int i = 0; list(i); i++)
        snprintf(names + strlen(names), sizeof names - strlen(names), i ? ", %s" : "%s",
                 list(i)->name);
    return wki_fail(ctx, WK_BAD_ARGUMENT, "there is no algorithm \"%.100s\": choose one of %s",
                    name, names);
}

static size_t bytes_of(const wki_array *array)
{
    return array->count * array->item_bytes;
}

static bool is_empty(const wki_array *array)
{
    return array->count == 0 || array->item_bytes == 0;
}

wk_status wki_call_admit(wk_context *ctx, wki_call *call)
{
    wk_status st = WK_OK;
    for (int i = 0; i < call->array_count && st == WK_OK; i++) {
        if (is_empty(&call->arrays[i]))
            continue;
        st = wki_admit_arrays(ctx, &call->arrays[i], 1);
        for (int j = 0; j < i && st == WK_OK; j++) {
            wki_array pair[] = {call->arrays[j], call->arrays[i]};
            if (!is_empty(pair) && ((call->uses[i] | call->uses[j]) & WKI_WRITTEN))
                st = wki_admit_arrays(ctx, pair, 2);
        }
    }
    return st;
}

static bool travels(const wki_array *array)
{
    return !is_empty(array) && array->kind != WK_DEVICE;
}

/* Points data at the arrays or their stand-ins; the layout is then the work's. */
static wki_layout lay_out(const wki_call *call, wki_side side, void *base, void **data)
{
    wki_layout layout = {base, 0};
    for (int i = 0; i < call->array_count; i++) {
        const wki_array *array = &call->arrays[i];
        data[i] = side == WKI_GPU && travels(array)
                      ? wki_layout_take(&layout, array->count, array->item_bytes)
                      : (void *)array->data;
    }
    return layout;
}

static wk_status reserve(wk_context *ctx, wki_call *call, wki_side side, void **data,
                         wki_layout *layout)
{
    *layout = lay_out(call, side, NULL, data);
    wk_status st = call->work(ctx, side, call, data, layout);
    /* Without a base, the real run would pass for a sizing run. */
    void *base = NULL;
    if (st == WK_OK)
        st = wki_scratch(ctx, side, wki_max(layout->bytes, 1), &base);
    *layout = lay_out(call, side, base, data);
    return st;
}

static wk_status copy_arrays(wk_context *ctx, const wki_call *call, void *const *data, unsigned use)
{
    wk_status st = WK_OK;
    for (int i = 0; i < call->array_count && st == WK_OK; i++) {
        const wki_array *array = &call->arrays[i];
        if (!travels(array) || !(call->uses[i] & use))
            continue;
        void *home = (void *)array->data;
        double began = wki_phase_begin(ctx);
        st = use == WKI_READ
                 ? wki_gpu_copy(ctx, data[i], WK_DEVICE, home, array->kind, bytes_of(array))
                 : wki_gpu_copy(ctx, home, array->kind, data[i], WK_DEVICE, bytes_of(array));
        if (st == WK_OK)
            wki_phase_end(ctx, began, use == WKI_READ ? "copy in" : "copy out", WKI_GPU, "");
    }
    return st;
}

static wk_status work(wk_context *ctx, wki_call *call, wki_side side, void *const *data,
                      wki_layout *layout, bool must_wait)
{
    double began = wki_phase_begin(ctx);
    wk_status st = call->work(ctx, side, call, data, layout);
    if (st == WK_OK && must_wait)
        st = wki_gpu_wait(ctx);
    wki_ran(ctx, side, call->methods[side]);
    if (st == WK_OK)
        wki_phase_end(ctx, began, call->phase, side, call->methods[side]);
    /* The arrays may have changed, so no failure here may pass for a plain lack of memory. */
    return st == WK_OUT_OF_MEMORY ? WK_DEVICE_ERROR : st;
}

static wk_status run_on_gpu(wk_context *ctx, wki_call *call, bool any_travels)
{
    if (wki_gpu_capturing(ctx))
        return wki_fail(ctx, WK_BAD_ARGUMENT,
                        "the stream is being captured in a graph, and this call may wait for it");
    void *data[WKI_MOST_CALL_ARRAYS];
    wki_layout layout;
    wk_status st = reserve(ctx, call, WKI_GPU, data, &layout);
    if (st == WK_OK)
        st = copy_arrays(ctx, call, data, WKI_READ);
    if (st == WK_OK)
        st = work(ctx, call, WKI_GPU, data, &layout, any_travels || ctx->on_phase);
    return st == WK_OK ? copy_arrays(ctx, call, data, WKI_WRITTEN) : st;
}

static wk_status run_on_cpu(wk_context *ctx, wki_call *call)
{
    void *data[WKI_MOST_CALL_ARRAYS];
    wki_layout layout;
    wk_status st =
        call->has_waited ? WK_OK : wki_ready_for_cpu(ctx, call->arrays, call->array_count);
    if (st == WK_OK)
        st = reserve(ctx, call, WKI_CPU, data, &layout);
    return st == WK_OK ? work(ctx, call, WKI_CPU, data, &layout, false) : st;
}

wk_status wki_call_run(wk_context *ctx, wki_call *call, wki_cost *cost)
{
    bool any_on_device = false;
    for (int i = 0; i < call->array_count; i++) {
        unsigned use = call->uses[i];
        wki_cost_copy(cost, &call->arrays[i],
                      use == WKI_READ      ? WKI_COPY_IN
                      : use == WKI_WRITTEN ? WKI_COPY_OUT
                                           : WKI_COPY_BOTH);
        any_on_device |= call->arrays[i].kind == WK_DEVICE;
    }
    if (wki_choose_side(ctx, call->arrays, call->array_count, cost) == WKI_CPU)
        return run_on_cpu(ctx, call);
    wk_status st = wki_gpu_enter(ctx);
    if (st != WK_OK)
        return st;
    st = wki_gpu_leave(ctx, run_on_gpu(ctx, call, cost->copy_count > 0));
    if (st != WK_OUT_OF_MEMORY || ctx->policy != WKI_AUTO || any_on_device)
        return st;
    ctx->error[0] = '\0';
    return run_on_cpu(ctx, call);
}
