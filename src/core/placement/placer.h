/* What a context keeps for placing its calls. */
#ifndef WKI_COST_PLACER_H
#define WKI_COST_PLACER_H

#include "core/placement/choice.h"
#include "warpkit/placement.h"

#include <limits.h>

typedef enum {
    WKI_NO_CHOICE_YET,
    WKI_DEVICE_NAMED,
    WKI_DATA_ON_DEVICE,
    WKI_SUBJECT_INSISTS,
    WKI_THERE_IS_NO_GPU,
    WKI_UNSUPPORTED_ON_GPU,
    WKI_TOO_SHORT,
    WKI_CPU_IS_FASTER,
    WKI_GPU_IS_FASTER,
    WKI_SETUP_NOT_EARNED,
} wki_reason;

typedef struct {
    double cpu_ns, gpu_ns, copy_ns; /* the second includes the third */
    double setup_ns, start_ns;      /* the subject's own, and CUDA's */
    bool calibrated;
} wki_prediction;

/* Read only when a call is long enough for it to matter, or somebody asks. */
typedef struct {
    wki_soundness soundness;
    bool gpu_was_compared;
    char problem[WKI_PROBLEM_BYTES];
    wki_model model;

    /* What the public calls hand out. */
    wk_placement placement;
    wk_calibration_info info;
    char words[512], path[PATH_MAX];
} wki_stored;

struct wki_placer {
    wki_stored *stored;
    bool gpu_unavailable;       /* it has looked and found none */
    double unweighed_ns;        /* the work done before the stored model was read */
    double forgone_by_start_ns; /* towards starting CUDA */
    double forgone_by_setup_ns; /* towards the setups of calls that keep no count of their own */

    /* The last choice. The forecast is there only if the reason is one of the last three. */
    wki_reason reason;
    wki_processor processor;
    int threads;
    wki_cost cost;
    wki_prediction forecast;
    wki_work_kind short_work; /* if any, it and the size stand for the cost */
    size_t short_size;
};

/* ---- choice.c ---- */

/* All but start_ns. */
wki_prediction wki_predict(const wki_model *model, const wki_cost *cost, int threads);

bool wki_gpu_wins(const wki_prediction *forecast);

/* One of the last three reasons. It keeps the counts of forgone gain. */
wki_reason wki_weigh(wki_placer *placer, const wki_cost *cost, const wki_prediction *forecast);

/* Reads the stored model unless that has been done; NULL if memory is short. */
wki_stored *wki_stored_of(wk_context *ctx);

/* The stored model if it has been read, is sound and was measured with as many threads; otherwise
 * the built-in one. */
const wki_model *wki_model_for(const wki_placer *placer, int threads);

wki_software wki_software_of(const wk_context *ctx);

/* ---- src/backends/registry.c ---- */

/* Whether this build has a GPU back end whose driver is on this machine. It starts nothing, but may
 * take milliseconds. */
bool wki_gpu_driver_installed(void);

/* ---- explain.c ---- */

/* Gives the last choice to the phase callback. */
void wki_tell_choice(wk_context *ctx, double elapsed_ms);

#endif
