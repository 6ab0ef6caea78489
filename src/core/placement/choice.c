#include "core/placement/placer.h"

#include "core/cpu.h"
#include "core/device.h"
#include "core/process.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A launch and the wait for it take longer than this on any GPU. */
static const double LEAST_GPU_NS = 3e3;

/* The GPU must be predicted to win by this much, since a model errs in its favour: the built-in one
 * is of a fast GPU, and a busy machine slows the CPU's threads while it is calibrated. */
static const double GPU_MARGIN = 1.1;

/* No CUDA starts in the time that this much work takes, and reading the stored model is a small
 * part of it. */
static const double WORK_WORTH_READING_NS = 5e6;

/* Where the process has started CUDA already, a context must still load its kernels, which takes
 * this long for a small sort on an H200. */
static const double JOIN_CUDA_NS = 2e6;

wki_cost wki_cost_of(wki_work_kind work, double size)
{
    return (wki_cost){.work = work, .size = size, .weight = {1, 1}, .repeats = 1};
}

void wki_cost_copy(wki_cost *cost, const wki_array *array, wki_work_kind way)
{
    size_t bytes = array->count * array->item_bytes;
    if (array->kind == WK_DEVICE || bytes == 0)
        return;
    int at = cost->copy_count < WKI_MOST_COPIES ? cost->copy_count++ : WKI_MOST_COPIES - 1;
    cost->copies[at].words += (float)bytes / 4;
    cost->copies[at].way = (uint8_t)way;
    cost->copies[at].pinned = array->kind != WK_HOST;
}

static double cpu_ns_at(const wki_model *model, const wki_cost *cost, double size, int threads)
{
    double ns = cost->repeats * wki_threads_ns(model, cost->work, size, cost->serial ? 1 : threads);
    return cost->prelude ? ns + wki_threads_ns(model, cost->prelude, size, threads) : ns;
}

/* Heavier items start threads no sooner, but neither do they add to a small call's fixed time. */
static double cpu_ns(const wki_model *model, const wki_cost *cost, int threads)
{
    double weight = cost->weight[WKI_CPU];
    double ns = weight * cpu_ns_at(model, cost, cost->size, threads);
    return weight > 1 ? fmin(ns, cpu_ns_at(model, cost, weight * cost->size, 1)) : ns;
}

wki_prediction wki_predict(const wki_model *model, const wki_cost *cost, int threads)
{
    wki_prediction f = {.cpu_ns = cpu_ns(model, cost, threads),
                        .setup_ns = cost->setup_ns,
                        .calibrated = model != &wki_built_in_model};
    for (int i = 0; i < cost->copy_count; i++) {
        wki_work_kind copy = cost->copies[i].way;
        double words = cost->copies[i].words;
        f.copy_ns += cost->copies[i].pinned ? wki_curve_ns(model->ns[copy][WKI_KERNELS], words)
                                            : wki_threads_ns(model, copy, words, threads);
    }
    f.copy_ns *= cost->repeats;
    double gpu_size = cost->size * cost->weight[WKI_GPU];
    double once_ns = wki_curve_ns(model->ns[cost->work][WKI_KERNELS], gpu_size);
    f.gpu_ns = f.copy_ns + cost->repeats * (once_ns + cost->extra_gpu_ns);
    if (cost->prelude)
        f.gpu_ns += wki_curve_ns(model->ns[cost->prelude][WKI_KERNELS],
                                 cost->size * cost->prelude_gpu_weight);
    if (cost->setup_bytes)
        f.setup_ns += wki_threads_ns(model, WKI_COPY_IN, (double)cost->setup_bytes / 4, threads);
    return f;
}

bool wki_gpu_wins(const wki_prediction *f)
{
    return f->gpu_ns * GPU_MARGIN < f->cpu_ns;
}

/* A gain pays for the subject's setup first, and only what is left for CUDA's start: so many graphs
 * that are each searched once never start it. */
wki_reason wki_weigh(wki_placer *placer, const wki_cost *cost, const wki_prediction *f)
{
    if (!wki_gpu_wins(f))
        return WKI_CPU_IS_FASTER;
    double gain_ns = f->cpu_ns - f->gpu_ns;
    double *by_setup_ns = cost->forgone_ns ? cost->forgone_ns : &placer->forgone_by_setup_ns;
    double paid_ns = fmin(gain_ns, fmax(f->setup_ns - *by_setup_ns, 0));
    double left_ns = gain_ns - paid_ns;
    bool earned = left_ns > 0 && left_ns + placer->forgone_by_start_ns >= f->start_ns;
    if (cost->only_asking)
        return earned ? WKI_GPU_IS_FASTER : WKI_SETUP_NOT_EARNED;
    if (earned) {
        *by_setup_ns = f->setup_ns > 0 ? 0 : *by_setup_ns;
        return WKI_GPU_IS_FASTER;
    }
    *by_setup_ns += paid_ns;
    placer->forgone_by_start_ns += left_ns;
    return WKI_SETUP_NOT_EARNED;
}

/* ---- Which model ---- */

wki_software wki_software_of(const wk_context *ctx)
{
    return (wki_software){WK_VERSION, wki_simd_name(ctx->simd)};
}

static void compare_gpu(wk_context *ctx, wki_stored *stored)
{
    stored->gpu_was_compared = true;
    if (stored->soundness != WKI_MODEL_SOUND || !*stored->model.gpu)
        return;
    wk_gpu_info gpu;
    ctx->backend->describe(ctx->gpu_index, &gpu);
    if (strcmp(gpu.name, stored->model.gpu) == 0)
        return;
    stored->soundness = WKI_MODEL_STALE;
    snprintf(stored->problem, sizeof stored->problem,
             "the stored calibration is for the GPU %.150s, not %.150s", stored->model.gpu,
             gpu.name);
}

wki_stored *wki_stored_of(wk_context *ctx)
{
    wki_stored *stored = ctx->placer->stored;
    if (!stored) {
        stored = ctx->placer->stored = calloc(1, sizeof *stored);
        if (!stored)
            return NULL;
        stored->soundness = wki_model_load(wki_software_of(ctx), &stored->model, stored->problem);
    }
    if (ctx->device && !stored->gpu_was_compared && !wki_forked())
        compare_gpu(ctx, stored);
    return stored;
}

const wki_model *wki_model_for(const wki_placer *placer, int threads)
{
    const wki_stored *stored = placer->stored;
    bool fits = stored && stored->soundness == WKI_MODEL_SOUND && threads <= stored->model.threads;
    return fits ? &stored->model : &wki_built_in_model;
}

static wki_prediction predict_for(const wk_context *ctx, const wki_cost *cost, int threads)
{
    wki_prediction f = wki_predict(wki_model_for(ctx->placer, threads), cost, threads);
    if (ctx->gpu_slowness > 0 && !f.calibrated)
        f.gpu_ns = f.copy_ns + (f.gpu_ns - f.copy_ns) * ctx->gpu_slowness;
    return f;
}

double wki_expected_ns(wk_context *ctx, const wki_cost *cost, wki_processor processor)
{
    if (cpu_ns(&wki_built_in_model, cost, 1) > WORK_WORTH_READING_NS)
        wki_stored_of(ctx);
    wki_prediction f = predict_for(ctx, cost, wki_threads(ctx));
    return processor == WKI_GPU ? f.gpu_ns - f.copy_ns : f.cpu_ns;
}

/* ---- Choosing ---- */

static wki_reason by_the_model(wk_context *ctx, const wki_cost *cost)
{
    wki_placer *placer = ctx->placer;
    double rough_ns = cpu_ns(wki_model_for(placer, 1), cost, 1);
    if (rough_ns < LEAST_GPU_NS)
        return WKI_TOO_SHORT;
    placer->unweighed_ns += rough_ns;
    bool started = ctx->device || wki_gpu_in_use();
    if (started || ctx->on_phase || placer->unweighed_ns > WORK_WORTH_READING_NS)
        wki_stored_of(ctx);
    const wki_model *model = wki_model_for(placer, placer->threads);
    wki_prediction *f = &placer->forecast;
    *f = predict_for(ctx, cost, placer->threads);
    if (!ctx->device)
        f->start_ns = started ? fmin(JOIN_CUDA_NS, model->start_ns) : model->start_ns;
    return wki_weigh(placer, cost, f);
}

static wki_processor find_processor(wk_context *ctx, const wki_array *arrays, int array_count,
                                    const wki_cost *cost, wki_reason *reason)
{
    *reason = WKI_DEVICE_NAMED;
    if (ctx->policy != WKI_AUTO)
        return ctx->policy == WKI_GPU_ONLY ? WKI_GPU : WKI_CPU;
    *reason = WKI_UNSUPPORTED_ON_GPU;
    if (cost->needs & ctx->gpu_lacks)
        return WKI_CPU;
    *reason = WKI_DATA_ON_DEVICE;
    for (int i = 0; i < array_count; i++)
        if (arrays[i].kind == WK_DEVICE)
            return WKI_GPU;
    *reason = WKI_THERE_IS_NO_GPU;
    if (ctx->placer->gpu_unavailable || wki_forked())
        return WKI_CPU;
    *reason = cost->insisted ? WKI_SUBJECT_INSISTS : by_the_model(ctx, cost);
    return cost->insisted || *reason == WKI_GPU_IS_FASTER ? WKI_GPU : WKI_CPU;
}

wki_processor wki_place(wk_context *ctx, const wki_array *arrays, int array_count,
                        const wki_cost *cost)
{
    wki_placer *placer = ctx->placer;
    double began = wki_phase_begin(ctx);
    placer->cost = *cost;
    placer->short_work = WKI_NO_WORK;
    placer->threads = wki_threads(ctx);
    placer->processor = find_processor(ctx, arrays, array_count, cost, &placer->reason);
    double elapsed_ms = wki_phase_begin(ctx) - began;
    bool may_fall_back =
        placer->reason == WKI_GPU_IS_FASTER || placer->reason == WKI_SUBJECT_INSISTS;
    bool starts = placer->processor == WKI_GPU && !ctx->device;
    if (starts && wki_gpu_start(ctx) != WK_OK && may_fall_back) {
        ctx->error[0] = '\0';
        placer->gpu_unavailable = true;
        placer->reason = WKI_THERE_IS_NO_GPU;
        placer->processor = WKI_CPU;
    } else if (starts && (ctx->gpu_lacks || ctx->gpu_slowness > 0)) {
        /* It is not the GPU that was assumed. */
        placer->processor = find_processor(ctx, arrays, array_count, cost, &placer->reason);
    }
    if (ctx->on_phase && ctx->policy == WKI_AUTO && !cost->only_asking)
        wki_tell_choice(ctx, elapsed_ms);
    return placer->processor;
}

void wki_keep_on_cpu(wk_context *ctx, const char *why)
{
    ctx->placer->cost = (wki_cost){.insisted = why};
    ctx->placer->short_work = WKI_NO_WORK;
    ctx->placer->processor = WKI_CPU;
    ctx->placer->reason = WKI_SUBJECT_INSISTS;
    if (ctx->on_phase && ctx->policy == WKI_AUTO)
        wki_tell_choice(ctx, 0);
}

void wki_keep_short_call(wk_context *ctx, wki_work_kind work, size_t size)
{
    wki_placer *placer = ctx->placer;
    placer->short_work = work;
    placer->short_size = size;
    placer->processor = WKI_CPU;
    placer->reason = ctx->policy == WKI_AUTO ? WKI_TOO_SHORT : WKI_DEVICE_NAMED;
}

double wki_last_forgone_ns(const wk_context *ctx)
{
    const wki_placer *placer = ctx->placer;
    const wki_prediction *f = &placer->forecast;
    return placer->reason == WKI_SETUP_NOT_EARNED ? f->cpu_ns - f->gpu_ns : 0;
}
