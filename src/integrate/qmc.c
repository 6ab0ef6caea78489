/* Randomised quasi-Monte Carlo. Sixteen independently scrambled Sobol sequences each give an
 * unbiased estimate; the value is their mean, and the error is the standard error of that mean. */
#include "integrate/integral.h"

#include "core/device.h"
#include "core/memory.h"
#include "core/simd.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_POINTS = 1 << 22, FIRST_POINTS = 1 << 16, DEFAULT_MAX_POINTS = 1 << 30, GROWTH = 4 };

/* With 15 degrees of freedom, the true error is past this many standard errors once in 110 runs. */
static const double STANDARD_ERRORS = 3;

/* ---- A part on the CPU ---- */

WKI_SIMD_BODY void place_row(wki_axis axis, const unsigned *of_lane, unsigned of_row, double *x,
                             double *stretch)
{
    if (axis.scale != 0)
        for (size_t lane = 0; lane < WKI_LANES; lane++)
            x[lane] = wki_finite_point(axis, of_lane[lane] ^ of_row);
    else
        for (size_t lane = 0; lane < WKI_LANES; lane++)
            x[lane] = wki_unbounded_point(axis, of_lane[lane] ^ of_row, &stretch[lane]);
}

static bool find_culprit(int axes, const double *x, const double *y, size_t lanes,
                         wki_culprit *culprit)
{
    for (size_t lane = 0; lane < lanes && !culprit->found; lane++) {
        culprit->found = !isfinite(y[lane]);
        culprit->value = y[lane];
        for (size_t axis = 0; axis < (size_t)axes; axis++)
            culprit->place[axis] = x[axis * WKI_LANES + lane];
    }
    return culprit->found;
}

WKI_SIMD_BODY void sum_part(const wk_integral *integral, const void *job, size_t part,
                            wki_partial_sum *sum, wki_culprit *culprit)
{
    const wki_cloud *cloud = job;
    int axes = cloud->axis_count;
    const unsigned *directions =
        cloud->directions + part / WKI_REPLICATE_PARTS * WKI_SOBOL_ROWS * (size_t)axes;
    size_t row = part % WKI_REPLICATE_PARTS * cloud->part_rows;
    size_t end = wki_min(row + cloud->part_rows, wki_divide_up(cloud->points, WKI_LANES));

    /* A point's bits are those of its lane and those of its row, without carries. */
    _Alignas(64) unsigned of_lane[WKI_MAX_AXES][WKI_LANES];
    unsigned of_row[WKI_MAX_AXES];
    for (int axis = 0; axis < axes; axis++) {
        of_row[axis] = wki_sobol_bits(directions, axes, axis, wki_sobol_index((unsigned)row, 0));
        of_lane[axis][0] = 0;
        for (int bit = 0; bit < WKI_LANE_BITS; bit++)
            for (int lane = 0; lane < 1 << bit; lane++)
                of_lane[axis][lane + (1 << bit)] =
                    of_lane[axis][lane] ^ directions[bit * axes + axis];
    }
    _Alignas(64) double x[WKI_MAX_AXES * WKI_LANES], y[WKI_LANES], stretch[WKI_LANES];
    _Alignas(64) double sums[WKI_LANES] = {0}, magnitudes[WKI_LANES] = {0};
    for (; row < end; row++) {
        const unsigned *change = directions + (WKI_LANE_BITS + __builtin_ctzll(row + 1)) * axes;
        for (size_t lane = 0; lane < WKI_LANES; lane++)
            stretch[lane] = 1;
        for (size_t axis = 0; axis < (size_t)axes; axis++) {
            place_row(cloud->axes[axis], of_lane[axis], of_row[axis], x + axis * WKI_LANES,
                      stretch);
            of_row[axis] ^= change[axis];
        }
        size_t lanes = wki_min(WKI_LANES, cloud->points - row * WKI_LANES);
        wki_block_f64(integral, x, lanes, y);
        for (size_t lane = 0; lane < lanes; lane++) {
            sums[lane] += y[lane] * stretch[lane];
            magnitudes[lane] += fabs(y[lane] * stretch[lane]);
        }
        if (culprit && find_culprit(axes, x, y, lanes, culprit))
            break;
    }
    *sum = (wki_partial_sum){wki_add_lanes(sums), wki_add_lanes(magnitudes)};
}

WKI_SIMD_VARIANTS(sum_part,
                  (const wk_integral *integral, const void *job, size_t part, wki_partial_sum *sum,
                   wki_culprit *culprit),
                  (integral, job, part, sum, culprit));

/* ---- The whole rule ---- */

static size_t direction_bytes(int axes)
{
    return (size_t)axes * WKI_REPLICATES * WKI_SOBOL_ROWS * sizeof(unsigned);
}

static wk_status sum_on_gpu(wk_integral *integral, wki_cloud cloud, wki_partial_sum *parts)
{
    wk_context *ctx = integral->ctx;
    wk_status st = wki_gpu_enter(ctx);
    if (st != WK_OK)
        return st;
    size_t bytes = direction_bytes(cloud.axis_count);
    wki_launcher launcher = {0};
    st = wki_launcher_for(integral, WKI_KERNEL_cloud_points, bytes, &launcher);
    if (st == WK_OK)
        st = wki_gpu_copy(ctx, launcher.d_data, WK_DEVICE, cloud.directions, WK_HOST, bytes);
    cloud.directions = launcher.d_data;
    cloud.parts = launcher.parts;
    if (st == WK_OK)
        st = wki_launch_formula(&launcher, WKI_MAX_PARTS, &cloud);
    if (st == WK_OK)
        st = wki_gpu_wait(ctx);
    if (st == WK_OK)
        memcpy(parts, launcher.parts, WKI_MAX_PARTS * sizeof *parts);
    return wki_gpu_leave(ctx, st);
}

/* Gives the integral of the absolute value. */
static double summarise(const wki_partial_sum *parts, long double scale, wk_integral_result *report)
{
    long double estimates[WKI_REPLICATES] = {0};
    long double mean = 0;
    long double magnitude = 0;
    for (int part = 0; part < WKI_MAX_PARTS; part++) {
        estimates[part / WKI_REPLICATE_PARTS] += parts[part].value;
        magnitude += parts[part].excess;
    }
    for (int i = 0; i < WKI_REPLICATES; i++)
        mean += estimates[i] / WKI_REPLICATES;
    long double squares = 0;
    for (int i = 0; i < WKI_REPLICATES; i++)
        squares += (estimates[i] - mean) * (estimates[i] - mean);
    long double spread = sqrtl(squares / (WKI_REPLICATES * (WKI_REPLICATES - 1)));
    report->value = (double)(mean * scale);
    report->error = (double)(spread * scale) + 4 * DBL_EPSILON * fabs(report->value);
    return (double)(magnitude * scale / WKI_REPLICATES);
}

static wk_status estimate(wk_integral *integral, wki_cloud cloud, long double volume,
                          uint64_t points, double *magnitude)
{
    wk_context *ctx = integral->ctx;
    cloud.points = wki_divide_up(points, WKI_REPLICATES);
    cloud.part_rows = (unsigned)wki_divide_up(cloud.points, WKI_LANES * WKI_REPLICATE_PARTS);
    wki_processor processor = wki_place_integral(integral, WKI_KERNEL_cloud_points, (double)points);
    wki_part_summer *summer = sum_part_variants[ctx->simd];
    wki_partial_sum parts[WKI_MAX_PARTS] = {{0}};
    double began = wki_phase_begin(ctx);
    wk_status st = processor == WKI_GPU
                       ? sum_on_gpu(integral, cloud, parts)
                       : wki_sum_parts_on_cpu(integral, summer, &cloud, WKI_MAX_PARTS, parts);
    if (st != WK_OK)
        return st;
    wki_phase_end(ctx, began, "integrate", processor, ctx->last_method);
    integral->report.evaluations += cloud.points * WKI_REPLICATES;
    *magnitude = summarise(parts, volume / (long double)cloud.points, &integral->report);
    return wki_check_parts(integral, summer, &cloud, WKI_MAX_PARTS, parts);
}

/* Gives the volume of the finite axes. */
static long double lay_axes(const wki_interval *box, wki_cloud *cloud)
{
    long double volume = 1;
    for (int i = 0; i < cloud->axis_count; i++) {
        double low = box[i].low;
        double high = box[i].high;
        long double width = (long double)high - low;
        wki_axis *axis = &cloud->axes[i];
        if (isinf(low) && isinf(high)) {
            /* The middle half of the points then lies within 2/3 of the origin. */
            *axis = (wki_axis){.up = 0.25, .down = 0.25};
        } else if (isinf(width)) {
            *axis = isinf(high) ? (wki_axis){.origin = low, .up = 1}
                                : (wki_axis){.origin = high, .down = 1};
        } else {
            *axis = (wki_axis){low, fmax((double)(width * 0x1p-32), DBL_TRUE_MIN), 0, 0};
            volume *= width;
        }
        cloud->unbounded |= axis->scale == 0;
    }
    return volume;
}

static wk_status conclude(wk_integral *integral, const wki_cloud *cloud, const wki_interval *box,
                          double points, double magnitude)
{
    wk_integral_result *report = &integral->report;
    bool is_formula = !wki_has_callback(integral);
    bool bounded = is_formula && !cloud->unbounded &&
                   isfinite(wki_magnitude(wki_enclose(integral->formula, box)));
    if (is_formula && wki_finds_missed_peak(integral, cloud, points, magnitude)) {
        report->error = INFINITY;
        return wki_not_converged(integral,
                                 "the points missed a narrow peak: use ranges that fit it");
    }
    if (!bounded && report->error > magnitude / 100)
        return wki_not_converged(integral, "a few points outweigh the rest, so it may diverge: use "
                                           "more points, or ranges that fit the integrand");
    return wki_judge_fixed_rule(integral, STANDARD_ERRORS, magnitude,
                                "use more points or a looser tolerance");
}

static wk_status integrate_box(wk_integral *integral, const wki_interval *box)
{
    const wk_integral_result *report = &integral->report;
    unsigned *directions = NULL;
    wk_status st = wki_alloc_array(integral->ctx, direction_bytes(integral->variable_count), 1,
                                   (void **)&directions);
    if (st != WK_OK)
        return st;
    wki_scrambled_sobol(integral->seed, integral->variable_count, directions);
    wki_cloud cloud = {.directions = directions, .axis_count = integral->variable_count};
    long double volume = lay_axes(box, &cloud);

    bool grows = integral->has_tolerance && !integral->count;
    uint64_t most = integral->max_evaluations ? integral->max_evaluations : DEFAULT_MAX_POINTS;
    uint64_t points = integral->count;
    if (!points)
        points = wki_min(grows ? FIRST_POINTS : DEFAULT_POINTS, most);
    double magnitude = 0;
    st = estimate(integral, cloud, volume, points, &magnitude);
    while (st == WK_OK && grows && points * GROWTH <= WKI_MAX_QMC_POINTS &&
           report->evaluations + points * GROWTH <= most &&
           (STANDARD_ERRORS * report->error > wki_allowed_error(integral, report->value) ||
            (points < DEFAULT_POINTS && report->error >= magnitude / 100))) {
        points *= GROWTH;
        st = estimate(integral, cloud, volume, points, &magnitude);
    }
    free(directions);
    return st == WK_OK ? conclude(integral, &cloud, box, (double)points, magnitude) : st;
}

wk_status wki_integrate_qmc(wk_integral *integral)
{
    wki_formula original = integral->formula;
    wki_formula mapped = {0};
    wki_interval box[WK_MAX_DIMENSIONS];
    wk_status st = wki_map_to_box(integral, &mapped, box);
    if (st != WK_OK || !mapped.steps)
        return st == WK_OK ? integrate_box(integral, box) : st;
    integral->formula = mapped;
    st = integrate_box(integral, box);
    integral->formula = original;
    free(mapped.steps);
    wki_map_from_box(integral, integral->report.place);
    if (integral->report.outcome == WK_INTEGRAL_NOT_FINITE && !isnan(integral->report.place[0]))
        return wki_not_finite(integral, wki_evaluate(original, integral->report.place), "");
    return st;
}
