/* Building a formula's generated code into one of the OpenCL kernels, and launching it. */
#include "backends/opencl/launch.h"
#include "core/memory.h"
#include "integrate/launch.h"
#include "integrate/opencl/job.h"

#include <stdlib.h>

extern const char wki_integrate_cl[];

static const struct {
    const char *macro;
    wki_opencl_source source;
} KERNELS[WKI_KERNEL_COUNT] = {
#define JOB wki_grid
    [WKI_KERNEL_grid_tuned] = {"IS_GRID",
                               {WKI_SOURCE_OF(integrate, JOB), .pointers = {WKI_POINTER(parts)}}},
#undef JOB
#define JOB wki_cloud_launch
    [WKI_KERNEL_cloud_points] = {"IS_CLOUD",
                                 {WKI_SOURCE_OF(integrate, JOB),
                                  .pointers = {WKI_POINTER(directions), WKI_POINTER(axes),
                                               WKI_POINTER(parts)}}},
#undef JOB
#define JOB wki_list
    [WKI_KERNEL_listed_points] = {"IS_LIST",
                                  {WKI_SOURCE_OF(integrate, JOB),
                                   .pointers = {WKI_POINTER(points)}}},
#undef JOB
#define JOB wki_sweep_job
    [WKI_KERNEL_sweep_rows] = {
        "IS_SWEEP",
        {WKI_SOURCE_OF(integrate, JOB),
         .pointers = {WKI_POINTER(points), WKI_POINTER(values), WKI_POINTER(errors),
                      WKI_POINTER(swept[0]), WKI_POINTER(swept[1]), WKI_POINTER(swept[2]),
                      WKI_POINTER(swept[3]), WKI_POINTER(swept[4]), WKI_POINTER(swept[5])}}}};
_Static_assert(WKI_MOST_SWEPT == 6, "list each among the pointers");

static wk_status build(wk_context *ctx, wki_code_request request, wki_formula_code *code)
{
    char *text = NULL;
    size_t bytes = 0;
    FILE *out = open_memstream(&text, &bytes);
    if (!out)
        return wki_fail(ctx, WK_OUT_OF_MEMORY, "out of host memory");
    fprintf(out, "static real formula(const real *x) {\nreal s[%d], a, b;\n", WKI_STACK_DEPTH);
    wki_write_formula_code(out, request.formula);
    fputs("return s[0];\n}\n", out);
    bool is_whole = !ferror(out);
    wki_opencl_variant variant = {{{"REAL_BITS", 8 * (int)wki_type_bytes(request.precision)},
                                   {"AXES", request.axis_count},
                                   {KERNELS[request.kernel].macro, 1}}};
    wk_status st =
        fclose(out) == 0 && is_whole
            ? wki_opencl_open(ctx, &KERNELS[request.kernel].source, &variant, text, &code->program)
            : (wk_status)wki_fail(ctx, WK_OUT_OF_MEMORY, "out of host memory");
    free(text);
    code->tried = st == WK_OK;
    return st;
}

wk_status wki_opencl_prepare_launch(wki_launcher *launcher, wki_formula_code *code,
                                    size_t data_bytes)
{
    wk_status st = code->program ? WK_OK : build(launcher->ctx, launcher->request, code);
    if (st != WK_OK || launcher->d_data)
        return st;
    size_t axes_at = wki_round_up(data_bytes, WKI_SCRATCH_ALIGNMENT);
    st = wki_scratch(launcher->ctx, WKI_GPU, axes_at + WKI_MAX_AXES * sizeof(wki_axis),
                     &launcher->d_data);
    if (st == WK_OK)
        launcher->d_axes = (wki_axis *)((char *)launcher->d_data + axes_at);
    return st;
}

static wk_status launch_cloud(const wki_launcher *launcher, size_t parts, const wki_cloud *cloud)
{
    wki_cloud_launch job = {cloud->directions, launcher->d_axes, cloud->parts,
                            cloud->points,     cloud->part_rows, cloud->unbounded};
    wk_status st = wki_gpu_copy(launcher->ctx, launcher->d_axes, WK_DEVICE, cloud->axes, WK_HOST,
                                sizeof cloud->axes);
    return st == WK_OK
               ? wki_opencl_run(launcher->ctx, launcher->code->program, "integrate", parts, &job)
               : st;
}

wk_status wki_opencl_launch_formula(wki_launcher *launcher, size_t blocks, void *job)
{
    wki_kernel_id kernel = launcher->request.kernel;
    if (kernel == WKI_KERNEL_cloud_points)
        return launch_cloud(launcher, blocks, job);
    size_t groups = kernel == WKI_KERNEL_grid_tuned
                        ? blocks
                        : wki_opencl_groups_for(launcher->ctx, blocks * wki_kernel_threads(kernel));
    return wki_opencl_run(launcher->ctx, launcher->code->program, "integrate", groups, job);
}
