/* Integrating evenly spaced samples: one weighted sum of the array, mended at its ends. */
#include "warpkit/integrate.h"

#include "core/arrays.h"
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
    if (!wki_type_is_float(type))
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
