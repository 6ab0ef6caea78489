/* Measuring instead of predicting: a kernel's source is compiled and timed for every
 * combination of block shape, register cap and macro values, and each output is checked against
 * that of the first combination that ran.
 *
 * NVRTC compiles device code. A source with host code in it goes to nvcc, as for
 * wk_kernels_compile; its host code is not run.
 *
 * A kernel that faults ruins CUDA for its whole process, so the work is done in forked children,
 * which are replaced when one crashes or hangs. CUDA does not survive a fork: call wk_tune_run
 * before anything in the process has used the GPU.
 *
 * Numbers are formulas of + - * / ^ and brackets over these names, as far as they are known by
 * then: nx, ny, nz (the problem's size) and n (their product); each macro; bx, by, bz (the block's
 * shape); sms. A shape is up to three formulas joined by x, as in "32x8" or "TILExTILE". */
#ifndef WARPKIT_TUNE_H
#define WARPKIT_TUNE_H

#include "occupancy.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct wk_tune wk_tune;

typedef enum wk_tune_option {
    WK_TUNE_SOURCE_FILE = 0, /* it may include files beside it */
    WK_TUNE_SOURCE_TEXT = 1, /* in place of a file */
    WK_TUNE_KERNEL = 2,      /* such as "scale<float>"; needed unless the source has just one */
    WK_TUNE_SIZE = 3,        /* a shape */

    /* The kernel's parameters, between commas. A number is TYPE=VALUE, and an array is
     * [ROLE] TYPE[COUNT][=FILL], as in "f32=2, in f32[n], f32[n], i32=n".
     * ROLE: "in" is only read; "out" starts as zeros and is checked; "scratch" starts as zeros and
     * is not checked; an array without one is read, written and checked.
     * FILL: a formula, "index", "random(LIMIT)", or "random", which is below 1 for reals and below
     * 100 for integers. */
    WK_TUNE_ARGUMENTS = 4,

    WK_TUNE_BLOCKS = 5,        /* shapes between commas; the default suits the size's dimensions */
    WK_TUNE_MAX_REGISTERS = 6, /* caps between commas; 0, the default, is none */
    WK_TUNE_MACRO = 7,         /* adds "NAME=VALUE,VALUE..." */
    WK_TUNE_PER_BLOCK = 8,     /* the shape of the problem that one block covers; default its own */
    WK_TUNE_GRID = 9,          /* the grid's shape, in place of the size over WK_TUNE_PER_BLOCK */
    WK_TUNE_DYNAMIC_SHARED = 10, /* bytes */
    WK_TUNE_FLAG = 11,           /* adds an option for the compiler */

    /* How far reals may differ, relative to the larger of the two or to the array's mean magnitude;
     * the default is 1e-4 for f32 and 1e-10 for f64. Integers must be equal. */
    WK_TUNE_TOLERANCE = 12,
    WK_TUNE_REPEATS = 13,   /* timed launches, default 21; fewer once they have taken a second */
    WK_TUNE_TIMEOUT_S = 14, /* for one launch; default 10 */
    WK_TUNE_GPU = 15,       /* its index; default 0 */
    WK_TUNE_PREDICT_FOR =
        16 /* a capability or card: only compile and predict, which needs no GPU */
} wk_tune_option;

typedef enum wk_tune_outcome {
    WK_TUNE_MEASURED = 0,
    WK_TUNE_PREDICTED = 1, /* not run, by WK_TUNE_PREDICT_FOR */
    WK_TUNE_WRONG = 2,     /* its output differs, or it wrote just outside an array */
    WK_TUNE_NOT_COMPILED = 3,
    WK_TUNE_NOT_LAUNCHED = 4,
    WK_TUNE_CRASHED = 5,
    WK_TUNE_TIMED_OUT = 6
} wk_tune_outcome;

/* The library owns this record and may add fields at its end. */
typedef struct wk_tune_result {
    unsigned block[3], grid[3];
    int max_registers;
    int dynamic_shared_bytes;
    char macros[256]; /* such as "TILE=16 UNROLL=4" */

    wk_tune_outcome outcome;
    char problem[256]; /* "" if it was measured or predicted */
    int is_reference;  /* 1 if the others were checked against it */

    /* If it compiled. */
    int registers, shared_bytes, stack_bytes;
    int blocks_per_sm;
    double occupancy;

    /* If it was measured: the kernel alone, on freshly restored arrays. */
    int launches;
    double median_ms, min_ms, max_ms;
} wk_tune_result;

/* The context must outlive the handle, and holds its messages. */
WK_API wk_status wk_tune_open(wk_context *context, wk_tune **tune);
WK_API void wk_tune_close(wk_tune *tune); /* takes NULL */

/* The text is copied, and is checked by wk_tune_run. */
WK_API wk_status wk_tune_set(wk_tune *tune, wk_tune_option option, const char *text);

/* Tries at most 4096 combinations. One that fails is a result, not a failure of the call; a source
 * that compiles in none is WK_BAD_INPUT. */
WK_API wk_status wk_tune_run(wk_tune *tune);

/* Of the last run, and valid until the next: the fastest first and those that failed last; NULL
 * past the end. */
WK_API const wk_tune_result *wk_tune_at(const wk_tune *tune, size_t rank);
WK_API const char *wk_tune_kernel_name(const wk_tune *tune);     /* readable */
WK_API const wk_occupancy_gpu *wk_tune_gpu(const wk_tune *tune); /* NULL if none was used */
WK_API const char *wk_tune_warning(const wk_tune *tune); /* a doubt about the check, or "" */

/* "measured", "predicted", "wrong", "not-compiled", "not-launched", "crashed" or "timed-out". */
WK_API const char *wk_tune_outcome_name(wk_tune_outcome outcome);

#ifdef __cplusplus
}
#endif

#endif
