/* How an "auto" context chooses between the CPU and the GPU, and how to fit that to a machine.
 *
 * It predicts both times from a model: the measured time of each kind of work, and of copies,
 * against size. The model is that which wk_calibrate has stored for this machine. Where there is
 * none, or it is stale or damaged, the built-in one of an NVIDIA H200 with 16 Xeon cores serves.
 * docs/placement.md has the rules.
 *
 * The library owns the records here and may add fields at their end. Each is valid until the next
 * call on its context. Only wk_calibrate starts CUDA. */
#ifndef WARPKIT_PLACEMENT_H
#define WARPKIT_PLACEMENT_H

#include "core.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Predictions are NaN where the call had none. */
typedef struct wk_placement {
    int on_gpu;
    int calibrated;     /* 0 if the built-in model was used */
    double cpu_ms;      /* on the context's threads */
    double gpu_ms;      /* with the transfers, once everything is set up */
    double transfer_ms; /* their part in that */
    /* What was still to be spent once before the GPU could work: on starting CUDA, copying a graph
     * or compiling a formula. */
    double setup_ms;
    const char *reason; /* for people; the words may change */
} wk_placement;

/* The context's last choice of a side, or NULL before the first. wk_last_device says where the work
 * then ran, which is the CPU after all if the GPU lacked the memory. An "auto" context also gives
 * each choice to its phase callback, as the phase "place". */
WK_API const wk_placement *wk_last_placement(wk_context *context);

/* The kinds of work that the model knows, such as "sort/u32", by index from 0; NULL past the last.
 * *unit, unless unit is NULL, is what the size counts. Later versions may add kinds. */
WK_API const char *wk_work(int index, const char **unit);

/* Which processor "auto" takes for one call of that work and size, with its arrays in that kind of
 * memory, if nothing remains to be set up. It runs nothing, and takes it that there is a GPU. */
WK_API wk_status wk_predict(wk_context *context, const char *work, size_t size, wk_memory kind,
                            const wk_placement **placement);

/* Measures this machine with the context's threads, and stores the model in the user's cache folder
 * for this context and all that are opened later. device is as for wk_open, whatever the context's
 * own; "auto" measures a GPU if there is one. CUDA's start can be timed only if nothing has started
 * it yet. seconds is about how long it may take, from 0.1 to 600, or 0 for 18.
 *
 * After WK_IO_ERROR the model is not stored, but this context uses it. */
WK_API wk_status wk_calibrate(wk_context *context, const char *device, double seconds);

/* Removes this machine's stored model, if there is one. */
WK_API wk_status wk_calibration_forget(wk_context *context);

typedef enum wk_calibration_state {
    WK_CALIBRATION_IN_USE = 0,
    WK_CALIBRATION_ABSENT = 1, /* also where the stored ones are all of other hardware */
    WK_CALIBRATION_STALE = 2,  /* of another format, GPU or instruction set, or of fewer threads */
    WK_CALIBRATION_DAMAGED = 3
} wk_calibration_state;

typedef struct wk_calibration_info {
    wk_calibration_state state;
    const char *problem; /* why the stored model is not in use, or "" */
    const char *path;    /* its place, or "" if there is no cache folder */

    /* Of the model in use. */
    const char *cpu;
    const char *gpu; /* "" if none was measured, so that the GPU's figures are the built-in ones */
    int threads;
    double cuda_start_ms; /* with what ending it adds to a process */
} wk_calibration_info;

/* NULL for a context that is NULL or failed to open, or if memory is short. */
WK_API const wk_calibration_info *wk_calibration_describe(wk_context *context);

#ifdef __cplusplus
}
#endif

#endif
