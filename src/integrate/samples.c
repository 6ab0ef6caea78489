/* Integrating samples. Evenly spaced ones are one weighted sum of the array, mended at its ends. */
#include "warpkit/integrate.h"

#include "core/call.h"
#include "core/float_mode.h"
#include "primitives/reduce.h"

/* The trapezoid or Simpson's rule over count samples, at least 2, for a spacing of 1. */
static wk_status composite(wk_context *ctx, wk_rule rule, wk_type type, const char *samples,
                           size_t count, double *value)
{
    size_t bytes = wki_type_bytes(type);
    double inner = 0;
    double first = 0;
    double last = 0;
    /* The inner samples start at an odd position. */
    bool simpson = rule == WK_RULE_SIMPSON;
    wk_status st = wki_weighted_sum(ctx, type, samples, 1, 0.5, 0, &first);
    if (st == WK_OK)
        st = wki_weighted_sum(ctx, type, samples + (count - 1) * bytes, 1, 0.5, 0, &last);
    if (st == WK_OK)
        st = wki_weighted_sum(ctx, type, samples + bytes, count - 2, simpson ? 2 : 1, 1, &inner);
    *value = simpson ? (inner + (first + last)) / 1.5 : inner + (first + last);
    return st;
}

/* The weights 1 3 3 1, as two pairs. */
static wk_status three_eighths(wk_context *ctx, wk_type type, const char *samples, double *value)
{
    double left = 0;
    double right = 0;
    wk_status st = wki_weighted_sum(ctx, type, samples, 2, 1, 3, &left);
    if (st == WK_OK)
        st = wki_weighted_sum(ctx, type, samples + 2 * wki_type_bytes(type), 2, 3, 1, &right);
    *value = (left + right) * 0.375;
    return st;
}

static wk_status check_call(wk_context *ctx, wk_rule rule, wk_type type, size_t count,
                            double spacing, const double *value)
{
    if (rule != WK_RULE_TRAPEZOID && rule != WK_RULE_SIMPSON)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "samples take WK_RULE_TRAPEZOID or WK_RULE_SIMPSON");
    if (type != WK_F32 && type != WK_F64)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "samples must be WK_F32 or WK_F64");
    if (rule == WK_RULE_SIMPSON && count < 3)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "Simpson's rule needs 3 samples, not %zu", count);
    if (!isfinite(spacing))
        return wki_fail(ctx, WK_BAD_ARGUMENT, "spacing is not finite");
    return value ? WK_OK : wki_fail(ctx, WK_BAD_ARGUMENT, "value is NULL");
}

wk_status wk_integrate_samples(wk_context *ctx, wk_rule rule, wk_type type, const void *samples,
                               size_t count, double spacing, double *value)
{
    WKI_KEEP_SUBNORMALS;
    wk_status st = wki_usable(ctx);
    if (st == WK_OK)
        st = check_call(ctx, rule, type, count, spacing, value);
    if (st != WK_OK)
        return st;
    size_t bytes = wki_type_bytes(type);
    if (count)
        st = wki_admit_arrays(ctx, &(wki_array){"samples", samples, count, bytes, bytes, WK_HOST},
                              1);
    double end = 0;
    double rest = 0;
    if (st == WK_OK && rule == WK_RULE_SIMPSON && count % 2 == 0) {
        count -= 3;
        st = three_eighths(ctx, type, (const char *)samples + (count - 1) * bytes, &end);
    }
    if (st == WK_OK && count >= 2)
        st = composite(ctx, rule, type, samples, count, &rest);
    if (st == WK_OK)
        *value = wki_plain_double((rest + end) * spacing);
    return st;
}

/* ---- At given positions ---- */

typedef struct {
    wk_rule rule;
    wk_type type;
    size_t count;
    double value;
} uneven_job;

static double sample_at(const uneven_job *job, const void *samples, size_t i)
{
    return job->type == WK_F32 ? ((const float *)samples)[i] : ((const double *)samples)[i];
}

/* The integral of the parabola through samples i to i + 2, over both intervals or the second. */
static double parabola(const uneven_job *job, const void *y, const double *x, size_t i, bool both)
{
    double left = x[i + 1] - x[i];
    double right = x[i + 2] - x[i + 1];
    double middle = sample_at(job, y, i + 1);
    double before = (sample_at(job, y, i) - middle) * (right / left);
    double after = sample_at(job, y, i + 2) - middle;
    if (both)
        return (left + right) *
               (middle + (before * (2 * left / right - 1) + after * (2 - left / right)) / 6);
    return right * (middle + after / 2 - (before + after) * right / (6 * (left + right)));
}

static wk_status sum_uneven(wk_context *ctx, wki_frame *frame, wki_layout *scratch)
{
    (void)scratch;
    uneven_job *job = frame->job;
    const void *y = frame->data[0];
    const double *x = frame->data[1];
    long double sum = 0;
    if (job->rule == WK_RULE_TRAPEZOID) {
        for (size_t i = 1; i < job->count; i++)
            sum += (x[i] - x[i - 1]) * (sample_at(job, y, i - 1) / 2 + sample_at(job, y, i) / 2);
    } else {
        for (size_t i = 1; i < job->count; i++)
            if (x[1] > x[0] ? x[i] <= x[i - 1] : x[i] >= x[i - 1] && !isnan(x[0] + x[1]))
                return wki_fail(ctx, WK_BAD_INPUT,
                                "Simpson's rule needs positions that strictly rise or fall, but "
                                "position %zu is %g, after %g",
                                i, x[i], x[i - 1]);
        for (size_t i = 0; i + 2 < job->count; i += 2)
            sum += parabola(job, y, x, i, true);
        if (job->count % 2 == 0)
            sum += parabola(job, y, x, job->count - 3, false);
    }
    job->value = (double)sum;
    return WK_OK;
}

wk_status wk_integrate_uneven_samples(wk_context *ctx, wk_rule rule, wk_type type,
                                      const void *samples, const double *positions, size_t count,
                                      double *value)
{
    WKI_KEEP_SUBNORMALS;
    wk_status st = wki_usable(ctx);
    if (st == WK_OK)
        st = check_call(ctx, rule, type, count, 1, value);
    if (st != WK_OK)
        return st;
    uneven_job job = {rule, type, count, 0};
    wki_call call = {.phase = "integrate",
                     .methods = {WKI_ON_CPU({"uneven samples", NULL, sum_uneven})},
                     .job = &job,
                     .cpu_only = "uneven samples are summed on the CPU"};
    size_t bytes = wki_type_bytes(type);
    wki_call_add(&call, "samples", samples, count, bytes, bytes, WKI_READ);
    wki_call_add(&call, "positions", positions, count, sizeof *positions, sizeof *positions,
                 WKI_READ);
    st = count ? wki_call_run(ctx, &call) : WK_OK;
    if (st == WK_OK)
        *value = wki_plain_double(job.value);
    return st;
}
