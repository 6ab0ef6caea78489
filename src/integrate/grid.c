/* The trapezoid and Simpson's rule. The error estimate is the difference from the same rule on
 * every second point, which costs no evaluation. The inner points are summed in parts, on either
 * processor, and the few at the ends here. */
#include "integrate/integral.h"

#include "core/device.h"
#include "core/simd.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { DEFAULT_INTERVALS = 1 << 20 };

/* Weights by the point's index modulo 4. A point at an end has half of its weight. */
typedef struct {
    double weight[4], excess_weight[4], divisor;
    unsigned coarse_span; /* intervals in one panel of the coarser rule */
} grid_rule;

static const grid_rule TRAPEZOID = {{1, 1, 1, 1}, {-1, 1, -1, 1}, 1, 2};
static const grid_rule SIMPSON = {{2, 4, 2, 4}, {-2, 4, -6, 4}, 3, 4};

/* ---- A part on the CPU ---- */

#define LESSER(a, b) ((a) < (b) ? (a) : (b))

/* Adds the count points from index first on, at most a round, to the lanes' sums.
 * NOLINTBEGIN(bugprone-macro-parentheses): real is a type. */
#define DEFINE_ADD_ROUND(suffix, real)                                                             \
    WKI_SIMD_BODY void add_round_##suffix(const wk_integral *integral, wki_grid grid,              \
                                          double first, size_t count, double *sums,                \
                                          wki_culprit *culprit)                                    \
    {                                                                                              \
        _Alignas(64) real top[WKI_LANES], x[WKI_LANES], y[WKI_LANES], of_round[WKI_LANES];         \
        for (int lane = 0; lane < WKI_LANES; lane++) {                                             \
            top[lane] = (real)(grid.low + (first + lane) * grid.step);                             \
            of_round[lane] = 0;                                                                    \
        }                                                                                          \
        for (size_t row = 0; row * WKI_LANES < count; row++) {                                     \
            size_t lanes = wki_min(WKI_LANES, count - row * WKI_LANES);                            \
            for (size_t lane = 0; lane < WKI_LANES; lane++)                                        \
                x[lane] = WKI_ROUND_POINT(real, grid, top[lane], row, LESSER);                     \
            wki_block_##suffix(integral, x, lanes, y);                                             \
            for (size_t lane = 0; lane < lanes; lane++)                                            \
                of_round[lane] += y[lane];                                                         \
            for (size_t lane = 0; culprit && !culprit->found && lane < lanes; lane++)              \
                if (!isfinite(y[lane]))                                                            \
                    *culprit = (wki_culprit){true, y[lane], {x[lane]}};                            \
        }                                                                                          \
        for (size_t lane = 0; lane < WKI_LANES; lane++)                                            \
            sums[lane] += of_round[lane];                                                          \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_ADD_ROUND(f64, double)
DEFINE_ADD_ROUND(f32, float)

WKI_SIMD_BODY void sum_part(const wk_integral *integral, const void *job, size_t part,
                            wki_partial_sum *sum, wki_culprit *culprit)
{
    wki_grid grid = *(const wki_grid *)job;
    size_t end = wki_min((part + 1) * grid.part_points, grid.last);
    _Alignas(64) double sums[WKI_LANES] = {0};
    for (size_t before = part * grid.part_points; before < end && !(culprit && culprit->found);
         before += WKI_ROUND_POINTS) {
        size_t count = wki_min(WKI_ROUND_POINTS, end - before);
        if (integral->precision == WK_F32)
            add_round_f32(integral, grid, (double)(before + 1), count, sums, culprit);
        else
            add_round_f64(integral, grid, (double)(before + 1), count, sums, culprit);
    }
    double excesses[WKI_LANES];
    for (size_t lane = 0; lane < WKI_LANES; lane++) {
        excesses[lane] = sums[lane] * grid.excess_weight[(1 + lane) % 4];
        sums[lane] *= grid.weight[(1 + lane) % 4];
    }
    *sum = (wki_partial_sum){wki_add_lanes(sums), wki_add_lanes(excesses)};
}

WKI_SIMD_VARIANTS(sum_part,
                  (const wk_integral *integral, const void *job, size_t part, wki_partial_sum *sum,
                   wki_culprit *culprit),
                  (integral, job, part, sum, culprit));

/* ---- The inner points ---- */

static wk_status tuned_on_gpu(wk_integral *integral, wki_grid grid, size_t count,
                              wki_partial_sum *parts)
{
    wki_launcher launcher = {0};
    wk_status st = wki_launcher_for(integral, WKI_KERNEL_grid_tuned, 0, &launcher);
    grid.parts = launcher.parts;
    if (st == WK_OK)
        st = wki_launch_formula(&launcher, count, &grid);
    if (st == WK_OK)
        st = wki_gpu_wait(integral->ctx);
    if (st == WK_OK)
        memcpy(parts, launcher.parts, count * sizeof *parts);
    return st;
}

static wk_status variant_on_gpu(wk_integral *integral, wki_grid grid, double *total)
{
    wki_kernel_id kernel = integral->variant->kernel;
    wki_launcher launcher = {0};
    wk_status st = wki_launcher_for(integral, kernel, sizeof *total, &launcher);
    grid.total = launcher.d_data;
    if (st == WK_OK)
        st = wki_gpu_clear(launcher.ctx, launcher.d_data, sizeof *total);
    if (st == WK_OK)
        st = wki_launch_formula(&launcher, wki_divide_up(grid.last, wki_kernel_threads(kernel)),
                                &grid);
    if (st == WK_OK)
        st = wki_gpu_copy(integral->ctx, launcher.parts, WK_PINNED, grid.total, WK_DEVICE,
                          sizeof *total);
    if (st == WK_OK)
        *total = launcher.parts->value;
    return st;
}

/* A variant's total says nothing of where a NaN was, so then the parts are summed after all. */
static wk_status sum_on_gpu(wk_integral *integral, wki_grid grid, size_t *count,
                            wki_partial_sum *parts)
{
    wk_status st = wki_gpu_enter(integral->ctx);
    if (st != WK_OK)
        return st;
    parts[0] = (wki_partial_sum){NAN, NAN};
    if (integral->variant)
        st = variant_on_gpu(integral, grid, &parts[0].value);
    if (isfinite(parts[0].value))
        *count = 1;
    else if (st == WK_OK)
        st = tuned_on_gpu(integral, grid, *count, parts);
    return wki_gpu_leave(integral->ctx, st);
}

static wk_status sum_inner_points(wk_integral *integral, wki_processor processor, wki_grid grid,
                                  wki_partial_sum *sum)
{
    size_t rounds = wki_divide_up(grid.last, WKI_ROUND_POINTS);
    grid.part_points = wki_divide_up(rounds, WKI_MAX_PARTS) * WKI_ROUND_POINTS;
    size_t count = wki_divide_up(grid.last, grid.part_points);
    wki_part_summer *summer = sum_part_variants[integral->ctx->simd];
    wki_partial_sum parts[WKI_MAX_PARTS] = {{0}};
    wk_status st = processor == WKI_GPU
                       ? sum_on_gpu(integral, grid, &count, parts)
                       : wki_sum_parts_on_cpu(integral, summer, &grid, count, parts);
    if (st != WK_OK)
        return st;
    long double value = 0;
    long double excess = 0;
    for (size_t part = 0; part < count; part++) {
        value += parts[part].value;
        excess += parts[part].excess;
    }
    *sum = (wki_partial_sum){(double)value, (double)excess};
    return isfinite(value) ? WK_OK : wki_check_parts(integral, summer, &grid, count, parts);
}

/* ---- The whole rule ---- */

/* Adds point 0 and the points from the end of the coarser rule, at index coarse, on. */
static wk_status add_ends(wk_integral *integral, wki_grid grid, uint64_t intervals, uint64_t coarse,
                          wki_partial_sum *sum)
{
    for (uint64_t i = 0; i <= intervals; i = wki_max(i + 1, coarse)) {
        double x = i == intervals ? grid.high : grid.low + (double)i * grid.step;
        double y = 0;
        if (integral->precision == WK_F32) {
            float narrow = 0;
            wki_block_f32(integral, &(float){(float)x}, 1, &narrow);
            y = narrow;
        } else {
            wki_block_f64(integral, &x, 1, &y);
        }
        if (!isfinite(y)) {
            integral->report.place[0] = x;
            return wki_not_finite(integral, y, ": the adaptive rule takes singular end points");
        }
        sum->value += y * grid.weight[i % 4] * (i == 0 || i == intervals ? 0.5 : 1);
        sum->excess += i <= coarse ? y * grid.excess_weight[0] / 2 : 0;
    }
    return WK_OK;
}

/* The integral of the absolute value, roughly, from up to a block of the rule's points. */
static double magnitude_of(wk_integral *integral, wki_grid grid, uint64_t intervals)
{
    uint64_t stride = wki_divide_up(intervals + 1, WKI_BLOCK_POINTS) | 1;
    size_t count = intervals / stride + 1;
    double x[WKI_BLOCK_POINTS] = {0};
    double y[WKI_BLOCK_POINTS];
    for (size_t i = 0; i < count; i++)
        x[i] = fmin(grid.low + (double)(i * stride) * grid.step, grid.high);
    wki_block_f64(integral, x, count, y);
    integral->report.evaluations += count;
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += fabs(y[i]) * (double)stride * grid.step;
    return sum;
}

wk_status wki_integrate_grid(wk_integral *integral)
{
    wk_context *ctx = integral->ctx;
    wk_integral_result *report = &integral->report;
    const grid_rule *rule = report->rule == WK_RULE_SIMPSON ? &SIMPSON : &TRAPEZOID;
    uint64_t intervals = integral->count ? integral->count : DEFAULT_INTERVALS;
    wki_kernel_id kernel = integral->variant ? integral->variant->kernel : WKI_KERNEL_grid_tuned;
    wki_processor processor = wki_place_integral(integral, kernel, (double)intervals);

    uint64_t coarse = intervals - intervals % rule->coarse_span;
    wki_interval range = wki_constant_range(integral->variables);
    wki_grid grid = {.low = range.low, .high = range.high};
    grid.step = (grid.high - grid.low) / (double)intervals;
    grid.last = coarse ? coarse - 1 : 0;
    memcpy(grid.weight, rule->weight, sizeof grid.weight);
    memcpy(grid.excess_weight, rule->excess_weight, sizeof grid.excess_weight);

    double began = wki_phase_begin(ctx);
    wki_ran(ctx, WKI_CPU, "end points alone");
    wki_partial_sum ends = {0, 0};
    wki_partial_sum inner = {0, 0};
    wk_status st = add_ends(integral, grid, intervals, coarse, &ends);
    if (st == WK_OK && grid.last)
        st = sum_inner_points(integral, processor, grid, &inner);
    if (st != WK_OK)
        return st;
    wki_phase_end(ctx, began, "integrate", grid.last ? processor : WKI_CPU, ctx->last_method);

    report->evaluations = intervals + 1;
    report->value = (inner.value + ends.value) * grid.step / rule->divisor;
    if (coarse && !integral->variant) {
        double excess = (inner.excess + ends.excess) * grid.step / rule->divisor;
        double epsilon = integral->precision == WK_F32 ? FLT_EPSILON : DBL_EPSILON;
        report->error =
            fabs(excess) * ((double)intervals / (double)coarse) + 4 * epsilon * fabs(report->value);
    }
    double magnitude = fabs(report->value);
    if (magnitude == 0 || report->error >= magnitude)
        magnitude = fmax(magnitude, magnitude_of(integral, grid, intervals));
    return wki_judge_fixed_rule(integral, 1, magnitude, "use more intervals, or the adaptive rule");
}
