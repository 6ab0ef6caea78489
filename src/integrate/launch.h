/* Running an integral's kernels: compiled from its formula, or interpreted where CUDA lacks NVRTC.
 */
#ifndef WKI_INTEGRATE_LAUNCH_H
#define WKI_INTEGRATE_LAUNCH_H

#include "core/module.h"
#include "expr/formula.h"
#include "integrate/points.h"

WKI_BEGIN_C

/* X(name in kernels.cuh, its job, threads of a block) */
/* clang-format off */
#define WKI_EACH_GRID_KERNEL(X) \
    X(grid_atomic, wki_grid, 1024) \
    X(grid_shuffle_warp, wki_grid, 32) \
    X(grid_shared_warp, wki_grid, 32) \
    X(grid_shuffle_block, wki_grid, 1024) \
    X(grid_shared_block, wki_grid, 1024) \
    X(grid_tuned, wki_grid, WKI_LANES)
#define WKI_EACH_F64_KERNEL(X) \
    X(cloud_points, wki_cloud, WKI_LANES) \
    X(listed_points, wki_list, 128) \
    X(sweep_rows, wki_sweep_job, 128)
#define WKI_EACH_KERNEL(X) WKI_EACH_GRID_KERNEL(X) WKI_EACH_F64_KERNEL(X)
/* clang-format on */

#define WKI_KERNEL_ID(name, job, threads) WKI_KERNEL_##name,
typedef enum { WKI_EACH_KERNEL(WKI_KERNEL_ID) WKI_KERNEL_COUNT } wki_kernel_id;

unsigned wki_kernel_threads(wki_kernel_id kernel);

/* One formula's code for one kernel. */
typedef struct {
    bool tried;
    wki_module *module; /* CUDA's; NULL where the interpreter serves */
    wki_kernel kernel;
    struct wki_opencl_program *program;
} wki_formula_code;

static inline const char *wki_method_of_code(const wki_formula_code *code)
{
    return code->module || code->program ? "compiled formula" : "interpreted formula";
}

typedef struct {
    wki_formula formula;
    int axis_count;
    wk_type precision;
    wki_kernel_id kernel;
} wki_code_request;

/* Of a GPU, for that code. */
unsigned wki_needs_for_code(wki_code_request request);

/* What a GPU that lacks those needs refuses. */
static inline const char *wki_name_of_integration(wki_code_request request, unsigned needs)
{
    return request.kernel < WKI_KERNEL_grid_tuned ? "a variant of the trapezoid rule"
           : needs & WKI_NEEDS_CUDA               ? "a formula with besselj or bessely"
                                                  : "integration";
}

/* The CUDA source, for the caller to free. Nothing of the user's text is in it. */
wk_status wki_formula_source(wk_context *ctx, wki_code_request request, char **source);

/* The cubin, from the cache or else from NVRTC, for the caller to free. */
wk_status wki_formula_cubin(wk_context *ctx, wki_code_request request, int compute_capability,
                            void **cubin, const char **origin);

/* Whether the cache has the cubin for the context's GPU, which must have been started. */
bool wki_formula_is_cached(wk_context *ctx, wki_code_request request);

void wki_unload_formula(wk_context *ctx, wki_formula_code *code);

/* The rest stand between wki_gpu_enter and wki_gpu_leave. */

/* Fills code, with no module if the formula cannot be compiled or loaded here. */
void wki_load_formula(wk_context *ctx, wki_code_request request, wki_formula_code *code);

/* Launches the interpreter's kernel, which takes a wki_formula in device memory after its job. */
typedef wk_status wki_interpreter(wk_context *ctx, wki_code_request request, size_t blocks,
                                  void **arguments);
wki_interpreter wki_cuda_interpret;

/* A kernel that is ready to launch, with its memory. */
typedef struct {
    wk_context *ctx;
    wki_code_request request;
    const wki_formula_code *code;
    wki_formula d_formula;
    wki_axis *d_axes;
    void *d_data;           /* scratch memory */
    wki_partial_sum *parts; /* WKI_MAX_PARTS of them, which host and GPU reach */
} wki_launcher;

/* d_memory is NULL for the context's scratch memory, or else has wki_launch_bytes. */
size_t wki_launch_bytes(wki_formula formula, size_t data_bytes);
wk_status wki_prepare_launch(wk_context *ctx, wki_code_request request, wki_formula_code *code,
                             void *d_memory, size_t data_bytes, wki_launcher *launcher);
wk_status wki_launch_formula(wki_launcher *launcher, size_t blocks, void *job);

/* opencl/formula.c: the same two. Its cloud's axes follow the data in the scratch memory. */
wk_status wki_opencl_prepare_launch(wki_launcher *launcher, wki_formula_code *code,
                                    size_t data_bytes);
wk_status wki_opencl_launch_formula(wki_launcher *launcher, size_t blocks, void *job);

WKI_END_C

#endif
