/* What the rules share: evaluating blocks, choosing a processor, and summing parts on the CPU. */
#include "integrate/integral.h"

#include "core/float_mode.h"

#include <math.h>
#include <omp.h>
#include <stdatomic.h>
#include <string.h>

_Static_assert((int)WKI_LANES == WKI_BLOCK_POINTS, "a row is a block of the evaluator");
_Static_assert((int)WKI_MAX_AXES == WK_MAX_DIMENSIONS, "every variable needs an axis");

static void call_for_each(const wk_integral *integral, const double *x, size_t count, double *y)
{
    size_t axes = (size_t)integral->variable_count;
    double point[WK_MAX_DIMENSIONS + WK_MAX_PARAMETERS];
    memcpy(point + axes, integral->parameters, (size_t)integral->parameter_count * sizeof *point);
    WKI_IN_CALLERS_FLOAT_MODE;
    for (size_t i = 0; i < count; i++) {
        for (size_t axis = 0; axis < axes; axis++)
            point[axis] = x[axis * WKI_BLOCK_POINTS + i];
        y[i] = integral->callback(integral->user, point);
    }
}

static void call_for_all(const wk_integral *integral, const double *x, size_t count, double *y)
{
    const double *columns[WK_MAX_DIMENSIONS + WK_MAX_PARAMETERS];
    for (int axis = 0; axis < integral->variable_count; axis++)
        columns[axis] = x + (size_t)axis * WKI_BLOCK_POINTS;
    for (int i = 0; i < integral->parameter_count; i++)
        columns[integral->variable_count + i] = &integral->parameters[i];
    WKI_IN_CALLERS_FLOAT_MODE;
    integral->batch_callback(integral->user, columns, count, y);
}

void wki_block_f64(const wk_integral *integral, const double *x, size_t count, double *y)
{
    if (integral->callback)
        call_for_each(integral, x, count, y);
    else if (integral->batch_callback)
        call_for_all(integral, x, count, y);
    else
        wki_evaluate_f64(integral->ctx->simd, integral->formula, x, count, y);
}

void wki_block_f32(const wk_integral *integral, const float *x, size_t count, float *y)
{
    if (!wki_has_callback(integral)) {
        wki_evaluate_f32(integral->ctx->simd, integral->formula, x, count, y);
        return;
    }
    double points[WKI_BLOCK_POINTS] = {0};
    double values[WKI_BLOCK_POINTS];
    for (size_t i = 0; i < count; i++)
        points[i] = x[i];
    wki_block_f64(integral, points, count, values);
    for (size_t i = 0; i < count; i++)
        y[i] = (float)values[i];
}

/* Rough costs on one thread, by which formulas are weighed against those of the model. */
static const double ARITHMETIC_NS = 0.15;
static const double FUNCTION_NS = 3;

/* Less work than this is done before sleeping threads have woken. */
static const double LEAST_SHARED_NS = 80e3;

/* Loading NVRTC and compiling a kernel; loading one that is in the cache. */
static const double COMPILE_NS = 600e6;
static const double LOAD_NS = 2e6;

static double point_ns(int variables, int steps, int calls)
{
    return ARITHMETIC_NS * (2 * variables + steps - calls) + FUNCTION_NS * calls;
}

/* The code of the formula that the rules work on, for one kernel. */
static wki_code_request request_for(const wk_integral *integral, wki_kernel_id kernel)
{
    return (wki_code_request){integral->formula, integral->variable_count, integral->precision,
                              kernel};
}

wki_cost wki_cost_of_integral(wk_integral *integral, wki_kernel_id kernel, double points)
{
    bool is_cloud = kernel == WKI_KERNEL_cloud_points;
    int calls = 0;
    for (int i = 0; i < integral->formula.count; i++) {
        int operation = integral->formula.steps[i].operation;
        calls += operation >= WKI_OP_POWER && operation <= WKI_OP_BESSEL_K;
    }
    double ns = point_ns(integral->variable_count, integral->formula.count, calls);
    integral->is_short = !is_cloud && points * ns < LEAST_SHARED_NS;
    wki_work_kind plain = integral->precision == WK_F32 ? WKI_WORK_GRID_F32 : WKI_WORK_GRID_F64;
    wki_cost cost = wki_cost_of(is_cloud ? WKI_WORK_CLOUD
                                : calls  ? WKI_WORK_GRID_CALLS
                                         : plain,
                                points);
    /* Threads start at the same amount of work, whatever the formula, so it counts as more points.
     * The model's formulas are exp(-a*b*c*d), sin(x) and x^2+1. */
    cost.size *= ns / (is_cloud ? point_ns(4, 9, 1)
                       : calls  ? point_ns(1, 2, 1)
                                : point_ns(1, 4, 0));
    cost.setup_ns = integral->code[kernel].tried ? 0 : COMPILE_NS;
    cost.needs = wki_needs_for_code(request_for(integral, kernel));
    return cost;
}

wki_processor wki_place_integral(wk_integral *integral, wki_kernel_id kernel, double points)
{
    wk_context *ctx = integral->ctx;
    if (wki_has_callback(integral)) {
        wki_keep_on_cpu(ctx, "a callback cannot run on the GPU");
        return WKI_CPU;
    }
    wki_cost cost = wki_cost_of_integral(integral, kernel, points);
    if (integral->variant) {
        cost.insisted = "a variant for the GPU was named";
        cost.needs |= WKI_NEEDS_CUDA;
    }
    wki_processor processor = wki_place(ctx, NULL, 0, &cost);

    /* Looking into the cache takes time too, so it is done once, when loading would have paid. */
    bool has_looked = integral->forgone_ns >= LOAD_NS;
    integral->forgone_ns += ctx->device ? wki_last_forgone_ns(ctx) : 0;
    wki_code_request request = request_for(integral, kernel);
    if (has_looked || integral->forgone_ns < LOAD_NS || !wki_formula_is_cached(ctx, request))
        return processor;
    cost.insisted = "the GPU is faster, and its code is in the cache";
    return wki_place(ctx, NULL, 0, &cost);
}

wk_status wki_launcher_for(wk_integral *integral, wki_kernel_id kernel, size_t data_bytes,
                           wki_launcher *launcher)
{
    wki_code_request request = request_for(integral, kernel);
    wki_formula_code *code = &integral->code[kernel];
    wk_status st = wki_prepare_launch(integral->ctx, request, code, NULL, data_bytes, launcher);
    wki_ran(integral->ctx, WKI_GPU, wki_method_of_code(code));
    return st;
}

wk_status wki_sum_parts_on_cpu(wk_integral *integral, wki_part_summer *summer, const void *job,
                               size_t count, wki_partial_sum *parts)
{
    wk_context *ctx = integral->ctx;
    int threads = wki_has_callback(integral) || integral->is_short
                      ? 1
                      : (int)wki_min((size_t)wki_threads(ctx), count);
    atomic_size_t next = 0;
    wk_status st = WK_OK;
#pragma omp parallel num_threads(threads) if (threads > 1)
    for (size_t part = next++; part < count; part = next++) {
        summer(integral, job, part, &parts[part], NULL);
        if (omp_get_thread_num() == 0 && wki_progress(ctx, "integrate", part + 1, count) != WK_OK) {
            st = WK_CANCELLED;
            next = count;
        }
    }
    wki_ran(ctx, WKI_CPU, wki_has_callback(integral) ? "callback" : "formula in blocks");
    return st;
}

wk_status wki_check_parts(wk_integral *integral, wki_part_summer *summer, const void *job,
                          size_t count, const wki_partial_sum *parts)
{
    for (size_t part = 0; part < count; part++) {
        if (isfinite(parts[part].value))
            continue;
        wki_partial_sum again;
        wki_culprit culprit = {0};
        summer(integral, job, part, &again, &culprit);
        if (!culprit.found)
            return wki_sum_not_finite(integral);
        memcpy(integral->report.place, culprit.place,
               (size_t)integral->variable_count * sizeof(double));
        return wki_not_finite(integral, culprit.value, "");
    }
    return WK_OK;
}

double wki_add_lanes(double *lanes)
{
    for (size_t width = WKI_LANES / 2; width > 0; width /= 2)
        for (size_t i = 0; i < width; i++)
            lanes[i] = lanes[2 * i] + lanes[2 * i + 1];
    return lanes[0];
}
