/* The public view of placement: the last choice, predictions, and which model is in use. */
#include "core/float_mode.h"
#include "core/placement/placer.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

_Static_assert((int)WKI_MODEL_SOUND == WK_CALIBRATION_IN_USE &&
                   (int)WKI_MODEL_ABSENT == WK_CALIBRATION_ABSENT &&
                   (int)WKI_MODEL_STALE == WK_CALIBRATION_STALE &&
                   (int)WKI_MODEL_DAMAGED == WK_CALIBRATION_DAMAGED,
               "one is handed out as the other");

static const char NO_GPU[] = "no GPU can be used";

static const char *words_for(wki_reason reason, const wki_cost *cost, const wki_prediction *f)
{
    switch (reason) {
    case WKI_DEVICE_NAMED:
        return "the context was opened on this device";
    case WKI_DATA_ON_DEVICE:
        return "the data is in device memory";
    case WKI_SUBJECT_INSISTS:
        return cost->insisted;
    case WKI_THERE_IS_NO_GPU:
        return NO_GPU;
    case WKI_UNSUPPORTED_ON_GPU:
        return "the GPU has no method for this";
    case WKI_TOO_SHORT:
        return "the CPU is done before a kernel could be launched";
    case WKI_CPU_IS_FASTER:
        if (f->gpu_ns < f->cpu_ns)
            return "the two are about as fast";
        return f->gpu_ns - f->copy_ns < f->cpu_ns ? "the transfers cost more than the GPU gains"
                                                  : "the CPU is faster";
    case WKI_SETUP_NOT_EARNED:
        /* Until CUDA has started, it is not known that there is a GPU. */
        return f->start_ns > 0
                   ? "a GPU would be faster, but not yet by enough to pay for starting CUDA"
               : cost->setup_bytes
                   ? "the GPU is faster, but not yet by enough to pay for copying the data there"
                   : "the GPU is faster, but not yet by enough to pay for loading its code";
    default:
        return "the GPU is faster";
    }
}

static const wk_placement *hand_out(wki_stored *stored, wki_processor processor,
                                    const wki_prediction *f, const char *reason)
{
    stored->placement = (wk_placement){.on_gpu = processor == WKI_GPU,
                                       .calibrated = f->calibrated,
                                       .cpu_ms = f->cpu_ns * 1e-6,
                                       .gpu_ms = f->gpu_ns * 1e-6,
                                       .transfer_ms = f->copy_ns * 1e-6,
                                       .setup_ms = (f->setup_ns + f->start_ns) * 1e-6,
                                       .reason = reason};
    return &stored->placement;
}

static wki_prediction predict_short_call(const wki_placer *placer, int threads)
{
    wki_cost cost = wki_cost_of(placer->short_work, (double)placer->short_size);
    for (wki_work_kind way = WKI_COPY_IN; way <= WKI_COPY_BOTH; way++) {
        size_t item_bytes = wki_works[cost.work].copied_bytes[way - WKI_COPY_IN];
        wki_cost_copy(&cost, &(wki_array){.count = placer->short_size, item_bytes}, way);
    }
    return wki_predict(wki_model_for(placer, threads), &cost, threads);
}

const wk_placement *wk_last_placement(wk_context *ctx)
{
    if (wki_usable(ctx) != WK_OK || ctx->placer->reason == WKI_NO_CHOICE_YET)
        return NULL;
    const wki_placer *placer = ctx->placer;
    wki_stored *stored = wki_stored_of(ctx);
    if (!stored)
        return NULL;
    wki_prediction f = {NAN, NAN, NAN, NAN, NAN, false};
    if (placer->reason >= WKI_CPU_IS_FASTER)
        f = placer->forecast;
    else if (placer->short_work)
        f = predict_short_call(placer, wki_threads(ctx));
    else if (placer->cost.work)
        f = wki_predict(wki_model_for(placer, placer->threads), &placer->cost, placer->threads);
    return hand_out(stored, placer->processor, &f,
                    words_for(placer->reason, &placer->cost, &placer->forecast));
}

void wki_tell_choice(wk_context *ctx, double elapsed_ms)
{
    const wk_placement *p = wk_last_placement(ctx);
    if (!p)
        return;
    char setup[64] = "";
    char times[192] = "";
    if (p->setup_ms > 0)
        snprintf(setup, sizeof setup, " after %.3f ms to set up", p->setup_ms);
    bool no_gpu =
        ctx->placer->reason == WKI_THERE_IS_NO_GPU || (!ctx->device && !wki_gpu_driver_installed());
    if (no_gpu && !isnan(p->cpu_ms))
        snprintf(times, sizeof times, " (%s: cpu %.3f ms)",
                 p->calibrated ? "calibrated" : "not calibrated", p->cpu_ms);
    else if (!isnan(p->cpu_ms))
        snprintf(times, sizeof times,
                 " (%s: cpu %.3f ms; gpu %.3f ms%s, with %.3f ms of transfers)",
                 p->calibrated ? "calibrated" : "not calibrated", p->cpu_ms, p->gpu_ms, setup,
                 p->transfer_ms);
    char words[512];
    snprintf(words, sizeof words, "%s%s", no_gpu ? NO_GPU : p->reason, times);
    const char *device = !p->on_gpu ? "cpu" : ctx->device ? ctx->gpu_name : "gpu";
    WKI_IN_CALLERS_FLOAT_MODE;
    ctx->on_phase(ctx->phase_user, "place", device, words, elapsed_ms);
}

/* ---- Predictions ---- */

const char *wk_work(int index, const char **unit)
{
    bool known = index >= 0 && index < WKI_COPY_IN - 1;
    const wki_work_facts *facts = &wki_works[known ? index + 1 : WKI_NO_WORK];
    if (unit)
        *unit = facts->unit;
    return facts->name;
}

wk_status wk_predict(wk_context *ctx, const char *name, size_t size, wk_memory kind,
                     const wk_placement **placement)
{
    if (placement)
        *placement = NULL;
    wk_status st = wki_usable(ctx);
    if (st != WK_OK)
        return st;
    if (!name || !placement)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "%s is NULL", name ? "placement" : "work");
    if ((unsigned)kind > WK_DEVICE)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "kind %d is no kind of memory", (int)kind);
    wki_work_kind work = WKI_NO_WORK + 1;
    while (work < WKI_COPY_IN && strcmp(name, wki_works[work].name) != 0)
        work++;
    if (work == WKI_COPY_IN)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "there is no work \"%.100s\": wk_work lists them",
                        name);
    st = wki_check_size(ctx, name, size, 1);
    if (st != WK_OK)
        return st;
    wki_stored *stored = wki_stored_of(ctx);
    if (!stored)
        return wki_fail(ctx, WK_OUT_OF_MEMORY, "out of host memory");

    wki_cost cost = wki_cost_of(work, (double)size);
    bool stays = kind == WK_MANAGED && (wki_works[work].traits & WKI_STREAMS);
    for (wki_work_kind way = WKI_COPY_IN; way <= WKI_COPY_BOTH && !stays; way++) {
        size_t item_bytes = wki_works[work].copied_bytes[way - WKI_COPY_IN];
        wki_cost_copy(&cost, &(wki_array){.count = size, item_bytes, .kind = kind}, way);
    }
    const wki_model *model = wki_model_for(ctx->placer, wki_threads(ctx));
    wki_prediction f = wki_predict(model, &cost, wki_threads(ctx));
    wki_processor processor = wki_gpu_wins(&f) ? WKI_GPU : WKI_CPU;
    wki_reason reason = processor == WKI_GPU ? WKI_GPU_IS_FASTER : WKI_CPU_IS_FASTER;
    *placement = hand_out(stored, processor, &f, words_for(reason, &cost, &f));
    return WK_OK;
}

/* ---- The stored model ---- */

const wk_calibration_info *wk_calibration_describe(wk_context *ctx)
{
    wki_stored *stored = wki_usable(ctx) == WK_OK ? wki_stored_of(ctx) : NULL;
    if (!stored)
        return NULL;
    const wki_model *model = wki_model_for(ctx->placer, wki_threads(ctx));
    wki_model_path(stored->path);
    stored->info = (wk_calibration_info){.state = (wk_calibration_state)stored->soundness,
                                         .problem = stored->problem,
                                         .path = stored->path,
                                         .cpu = model->cpu,
                                         .gpu = model->gpu,
                                         .threads = model->threads,
                                         .cuda_start_ms = model->start_ns * 1e-6};
    if (stored->soundness == WKI_MODEL_SOUND && model != &stored->model) {
        snprintf(stored->words, sizeof stored->words,
                 "the stored calibration is for up to %d thread%s, not %d", stored->model.threads,
                 stored->model.threads == 1 ? "" : "s", wki_threads(ctx));
        stored->info.state = WK_CALIBRATION_STALE;
        stored->info.problem = stored->words;
    }
    return &stored->info;
}

wk_status wk_calibration_forget(wk_context *ctx)
{
    wk_status st = wki_usable(ctx);
    if (st != WK_OK)
        return st;
    char path[PATH_MAX];
    wki_model_path(path);
    if (*path && unlink(path) != 0 && errno != ENOENT && errno != ENOTDIR)
        return wki_fail(ctx, WK_IO_ERROR, "cannot remove %s: %s", path, strerror(errno));
    free(ctx->placer->stored);
    ctx->placer->stored = NULL;
    return WK_OK;
}
