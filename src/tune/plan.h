/* A run of the tuner: what the description asks for, and what the children report.
 *
 * A variant is one compilation, for a register cap and a value of each macro. A trial is a variant
 * with a block shape; trial t belongs to variant t / shape_count. */
#ifndef WKI_TUNE_PLAN_H
#define WKI_TUNE_PLAN_H

#include "core/string_list.h"
#include "occupancy/driver.h"
#include "tune/formula.h"
#include "warpkit/tune.h"

#include <stdatomic.h>

enum {
    WKI_TUNE_OPTIONS = WK_TUNE_PREDICT_FOR + 1,
    WKI_MOST_ARGUMENTS = 64,
    WKI_MOST_MACROS = 16,
    WKI_MOST_TRIALS = 4096,
    WKI_SYMBOL_BYTES = 4096
};

typedef enum { WKI_FILL_VALUE, WKI_FILL_INDEX, WKI_FILL_RANDOM } wki_fill;

typedef struct {
    wk_type type;
    size_t count; /* 0 for a number */
    bool written, checked;
    wki_fill fill;
    double value; /* of the number, of each element, or the limit of random ones */
} wki_argument;

typedef struct {
    bool compiled;
    char symbol[WKI_SYMBOL_BYTES];
    wk_kernel kernel;
    size_t cubin_offset, cubin_bytes;
    char problem[256];
} wki_tune_variant;

/* In memory that the parent and its children share. */
typedef struct {
    _Atomic double deadline_ms; /* the child is killed if it is still at this step by then */
    atomic_size_t done;         /* variants or trials */
    atomic_bool in_trial, finished;
    wk_status status; /* once finished */
    char error[WKI_ERROR_BYTES];

    atomic_size_t cubins_bytes;
    wk_occupancy_gpu gpu;
    wk_capability capability;
    bool has_reference, reference_changed_data;
} wki_board;

typedef struct {
    const wki_strings *texts; /* by wk_tune_option */
    const char *source;
    wki_arch arch; /* to predict for; its number is 0 for a real run */
    int gpu_index, repeats;
    double tolerance, timeout_s;

    uint64_t size[3];
    const char *shapes;
    size_t argument_count, variant_count, shape_count, trial_count;
    wki_argument arguments[WKI_MOST_ARGUMENTS];

    /* Shared. */
    wki_board *board;
    wki_tune_variant *variants;
    wk_tune_result *trials;
    unsigned char *reference; /* the checked arrays, one after another */
    int cubins;               /* a file */
} wki_plan;

/* The last text given for the option, or otherwise. */
static inline const char *wki_plan_text(const wki_plan *plan, wk_tune_option option,
                                        const char *otherwise)
{
    return plan->texts[option].count ? wki_strings_last(&plan->texts[option]) : otherwise;
}

/* Reads all of the description but the source, and counts the trials. */
wk_status wki_plan_read(wk_context *ctx, wki_plan *plan);

/* Fills in how the trial is launched on a GPU of that many multiprocessors. */
wk_status wki_plan_trial(wk_context *ctx, const wki_plan *plan, size_t index, int sms,
                         wk_tune_result *trial);

/* Adds NVRTC's options for the variant's macros and cap. */
wk_status wki_plan_variant(wk_context *ctx, const wki_plan *plan, size_t index,
                           wki_strings *options);

/* ---- Arguments ---- */

wk_status wki_read_arguments(wk_context *ctx, const char *text, const wki_scope *scope,
                             wki_plan *plan);

static inline size_t wki_argument_bytes(const wki_argument *argument)
{
    return argument->count * wk_type_size(argument->type);
}

/* Writes the first values of argument number index, or the number itself. */
void wki_fill_argument(const wki_argument *argument, size_t index, void *data);

/* False, with the first difference in words, unless got matches want. tolerance is below 0 for
 * the type's default. */
bool wki_arrays_match(const wki_argument *argument, double tolerance, const void *got,
                      const void *want, char *difference, size_t size);

/* ---- What the children do ---- */

static inline void wki_allow(wki_board *board, double seconds)
{
    board->deadline_ms = wki_now_ms() + 1000 * seconds;
}

wk_status wki_compile_variants(wk_context *ctx, wki_plan *plan);

/* For the parent, after that has failed so, with the GPU known. */
wk_status wki_compile_variants_by_nvcc(wk_context *ctx, wki_plan *plan, wk_status by_nvrtc);

/* Goes on from board->done. It stops, with WK_OK, after a trial that ruins the process. */
wk_status wki_measure_trials(wk_context *ctx, wki_plan *plan);

#endif
