/* A run: checking the settings, choosing the rule, and the words in which it ends. */
#include "integrate/integral.h"

#include "core/float_mode.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define refuse(integral, ...) wki_fail((integral)->ctx, WK_BAD_ARGUMENT, __VA_ARGS__)

void wki_clear_report(wk_integral *integral)
{
    integral->report = (wk_integral_result){.value = NAN, .error = NAN};
    for (int i = 0; i < WK_MAX_DIMENSIONS; i++)
        integral->report.place[i] = NAN;
}

static wk_status check_grid(const wk_integral *integral, wk_rule rule)
{
    wki_interval x = wki_constant_range(integral->variables);
    double widest = integral->precision == WK_F32 ? (float)wki_magnitude(x) * 2.0F : x.high - x.low;
    if (!isfinite(widest))
        return refuse(integral, "equal intervals need a finite range: use the adaptive rule");
    if (rule == WK_RULE_SIMPSON && integral->count % 2)
        return refuse(integral, "Simpson's rule needs an even number of intervals");
    if (integral->variant && integral->count > WKI_MAX_VARIANT_INTERVALS)
        return refuse(integral, "the variant %s takes at most 2^35 intervals",
                      integral->variant->name);
    if (integral->variant && integral->has_tolerance)
        return refuse(integral, "the variant %s has no error estimate to hold to a tolerance",
                      integral->variant->name);
    return WK_OK;
}

wk_status wki_check_settings(const wk_integral *integral, wk_rule rule)
{
    if (integral->variable_count == 0)
        return refuse(integral, "the integral has no variable: call wk_integral_over");
    if (!integral->source.steps && !wki_has_callback(integral))
        return refuse(integral, "the integral has no formula or callback");
    bool is_grid = rule == WK_RULE_TRAPEZOID || rule == WK_RULE_SIMPSON;
    if (integral->variable_count > 1 && is_grid)
        return refuse(integral,
                      "only the adaptive rule and quasi-Monte Carlo (qmc) take several variables");
    if (integral->variable_count > WK_MAX_ADAPTIVE_DIMENSIONS && rule == WK_RULE_ADAPTIVE)
        return refuse(integral,
                      "the adaptive rule takes at most %d variables: use quasi-Monte Carlo (qmc)",
                      WK_MAX_ADAPTIVE_DIMENSIONS);
    if (integral->variant && rule != WK_RULE_TRAPEZOID)
        return refuse(integral, "only the trapezoid rule has variants");
    if (is_grid)
        return check_grid(integral, rule);
    if (integral->precision != WK_F64)
        return refuse(integral, "only the trapezoid and Simpson's rule work in f32");
    if (rule == WK_RULE_ADAPTIVE && integral->count)
        return refuse(integral, "the adaptive rule chooses its own intervals: give it a tolerance, "
                                "or use the trapezoid or Simpson's rule");
    if (integral->count > WKI_MAX_QMC_POINTS)
        return refuse(integral, "quasi-Monte Carlo takes at most 2^36 points");
    return WK_OK;
}

static wki_goal adaptive_goal(const wk_integral *integral)
{
    uint64_t most =
        integral->variable_count == 1 || wki_has_callback(integral) ? 10000000 : 1 << 30;
    return (wki_goal){integral->relative, integral->absolute,
                      integral->max_evaluations ? integral->max_evaluations : most, false};
}

/* Several variables, and no rule named. The adaptive rule's work is a power of the dimension, and
 * kinks and jumps make its base large, so it gives way as soon as that shows. */
static wk_status run_first_that_serves(wk_integral *integral)
{
    /* Quasi-Monte Carlo reaches about this with its default points. */
    static const double MODEST = 1e-6;
    wki_goal goal = adaptive_goal(integral);
    goal.may_give_up = true;
    if (!integral->max_evaluations && (!integral->has_tolerance || goal.relative > 10 * MODEST))
        goal.most_evaluations = wki_min(goal.most_evaluations, 1 << 27);
    bool too_long = false;
    wk_status st = wki_integrate_adaptive(integral, goal, &too_long);
    if (!integral->has_tolerance && integral->report.outcome == WK_INTEGRAL_INACCURATE) {
        goal.relative = MODEST;
        st = wki_integrate_adaptive(integral, goal, &too_long);
    }
    bool can_be_mapped = true;
    for (int i = 0; i < integral->variable_count; i++)
        can_be_mapped &= !wki_has_callback(integral) || !wki_is_dependent(&integral->variables[i]);
    if (integral->report.outcome != WK_INTEGRAL_INACCURATE || !too_long)
        return st;
    if (!can_be_mapped) {
        goal.may_give_up = false;
        return wki_integrate_adaptive(integral, goal, &too_long);
    }
    uint64_t evaluations = integral->report.evaluations;
    wki_clear_report(integral);
    integral->report.rule = WK_RULE_QMC;
    st = wki_integrate_qmc(integral);
    integral->report.evaluations += evaluations;
    return st;
}

wk_status wki_run_integral(wk_integral *integral, wk_rule rule)
{
    wk_integral_result *report = &integral->report;
    int variables = integral->variable_count;
    bool needs_qmc = variables > WK_MAX_ADAPTIVE_DIMENSIONS || (variables > 1 && integral->count);
    report->rule = rule != WK_RULE_AUTO ? rule : needs_qmc ? WK_RULE_QMC : WK_RULE_ADAPTIVE;
    wk_status st = wki_bind(integral);
    if (st == WK_OK)
        st = wki_check_settings(integral, report->rule);
    if (st != WK_OK)
        return st;

    bool empty = false;
    bool negate = false;
    for (int i = 0; i < variables; i++) {
        const wki_variable *variable = &integral->variables[i];
        if (!wki_is_dependent(variable) &&
            isunordered(variable->from.number, variable->to.number)) {
            report->outcome = WK_INTEGRAL_NOT_FINITE;
            return wki_fail(integral->ctx, WK_BAD_INPUT, "a bound of %s is NaN", variable->name);
        }
        empty |= variable->from.number == variable->to.number;
        negate ^= variable->from.number > variable->to.number;
    }
    if (empty) {
        report->value = report->error = 0;
        report->outcome = WK_INTEGRAL_CONVERGED;
    } else if (report->rule == WK_RULE_QMC) {
        st = wki_integrate_qmc(integral);
    } else if (report->rule != WK_RULE_ADAPTIVE) {
        st = wki_integrate_grid(integral);
    } else if (rule == WK_RULE_AUTO && variables > 1) {
        st = run_first_that_serves(integral);
    } else {
        st = wki_integrate_adaptive(integral, adaptive_goal(integral), &(bool){false});
    }
    if (report->outcome != WK_INTEGRAL_CONVERGED && report->outcome != WK_INTEGRAL_INACCURATE)
        report->value = report->error = NAN;
    else if (negate)
        report->value = 0 - report->value;
    return st;
}

wk_status wk_integrate(wk_integral *integral, double *value)
{
    WKI_KEEP_SUBNORMALS;
    if (!integral)
        return WK_BAD_ARGUMENT;
    wki_clear_report(integral);
    if (!value)
        return refuse(integral, "value is NULL");
    wk_status st = wki_run_integral(integral, integral->rule);
    *value = integral->report.value;
    return st;
}

const wk_integral_result *wk_integral_report(const wk_integral *integral)
{
    return integral ? &integral->report : NULL;
}

wk_status wk_integrate_formula(wk_context *ctx, const char *formula, double from, double to,
                               double *value, double *error)
{
    WKI_KEEP_SUBNORMALS;
    wk_integral *integral = NULL;
    wk_status st = wk_integral_open(ctx, &integral);
    if (st == WK_OK)
        st = wk_integral_over(integral, "x", from, to);
    if (st == WK_OK)
        st = wk_integral_set_formula(integral, formula);
    if (st == WK_OK)
        st = wk_integrate(integral, value);
    if (error)
        *error = integral ? integral->report.error : NAN;
    wk_integral_close(integral);
    return st;
}

wk_status wk_evaluate_constant(wk_context *ctx, const char *formula, double *value)
{
    WKI_KEEP_SUBNORMALS;
    wk_status st = wki_usable(ctx);
    if (st != WK_OK)
        return st;
    if (!value)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "value is NULL");
    wki_formula parsed;
    st = wki_parse_formula(ctx, formula, NULL, 0, &parsed);
    if (st == WK_OK)
        *value = parsed.steps[0].number;
    free(parsed.steps);
    return st;
}

/* ---- Ending ---- */

double wki_allowed_error(const wk_integral *integral, double value)
{
    return fmax(integral->absolute, integral->relative * fabs(value));
}

/* Whether interval arithmetic shows that the integrand is 0 everywhere. */
static bool is_zero(const wk_integral *integral)
{
    wki_interval box[WK_MAX_DIMENSIONS];
    wki_enclose_ranges(integral, 0, box);
    return integral->formula.steps && wki_magnitude(wki_enclose(integral->formula, box)) == 0;
}

wk_status wki_not_converged(wk_integral *integral, const char *cause)
{
    integral->report.outcome = WK_INTEGRAL_INACCURATE;
    return wki_fail(integral->ctx, WK_BAD_INPUT, "the integral did not converge: %s", cause);
}

wk_status wki_judge_integral(wk_integral *integral, double errors, double allowed, double magnitude,
                             const char *advice)
{
    wk_integral_result *report = &integral->report;
    if (!isfinite(report->value))
        return wki_sum_not_finite(integral);
    if (magnitude == 0 && !is_zero(integral)) {
        report->error = INFINITY;
        return wki_not_converged(integral, "the integrand was 0 wherever it was tried: if it has a "
                                           "narrow peak, use a range that fits it");
    }
    double error = errors * report->error;
    double rounding = (integral->precision == WK_F32 ? FLT_EPSILON : DBL_EPSILON) * 450 * magnitude;
    bool is_zero = fabs(report->value) <= error && error <= rounding;
    if (is_zero || !(error > allowed)) {
        report->outcome = WK_INTEGRAL_CONVERGED;
        return WK_OK;
    }
    char cause[WKI_ERROR_BYTES];
    snprintf(cause, sizeof cause, "its error is about %.2g, where the tolerance allows %.2g; %s",
             report->error, allowed / errors, advice);
    return wki_not_converged(integral, cause);
}

wk_status wki_judge_fixed_rule(wk_integral *integral, double errors, double magnitude,
                               const char *advice)
{
    const wk_integral_result *report = &integral->report;
    double size = fabs(report->value);
    double allowed = integral->has_tolerance ? wki_allowed_error(integral, size) : INFINITY;
    /* An error as large as the value is credible only where the value is small by cancellation. */
    double credible = fmax(size / 2, fmin(integral->absolute, magnitude / 10));
    if (errors * report->error < size || allowed <= credible)
        return wki_judge_integral(integral, errors, allowed, magnitude, advice);
    char both[256];
    snprintf(both, sizeof both,
             "that is as large as the value: %s, or give an absolute tolerance if "
             "the value may be 0",
             advice);
    return wki_judge_integral(integral, errors, credible, magnitude, both);
}

const char *wki_place_text(const wk_integral *integral, char text[WKI_PLACE_BYTES])
{
    text[0] = '\0';
    for (int i = 0; i < integral->variable_count; i++) {
        size_t used = strlen(text);
        if (isnan(integral->report.place[i]))
            continue;
        snprintf(text + used, WKI_PLACE_BYTES - used, "%s%s = %.*g", used ? ", " : "",
                 integral->variables[i].name, integral->variable_count > 4 ? 6 : 15,
                 integral->report.place[i]);
    }
    return text;
}

wk_status wki_not_finite(wk_integral *integral, double value, const char *advice)
{
    char place[WKI_PLACE_BYTES];
    integral->report.outcome = WK_INTEGRAL_NOT_FINITE;
    return wki_fail(integral->ctx, WK_BAD_INPUT, "the integrand is %s at %s%s",
                    isnan(value) ? "NaN" : "infinite", wki_place_text(integral, place), advice);
}

wk_status wki_sum_not_finite(wk_integral *integral)
{
    integral->report.outcome = WK_INTEGRAL_NOT_FINITE;
    return wki_fail(integral->ctx, WK_BAD_INPUT,
                    "the sum of the integrand's values overflows: scale the integrand down");
}
