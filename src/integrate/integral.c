/* The public handle: its settings, their checks, and the words in which a run ends. */
#include "integrate/integral.h"

#include "core/device.h"
#include "core/memory.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const wki_variant VARIANTS[] = {
    {"atomic", "every thread adds its point to the total", WKI_KERNEL_grid_atomic},
    {"shuffle-warp", "blocks of 32 sum by shuffles first", WKI_KERNEL_grid_shuffle_warp},
    {"shared-warp", "blocks of 32 sum in shared memory first", WKI_KERNEL_grid_shared_warp},
    {"shuffle-block", "blocks of 1024 sum by shuffles first", WKI_KERNEL_grid_shuffle_block},
    {"shared-block", "blocks of 1024 sum in shared memory first", WKI_KERNEL_grid_shared_block},
    {"tuned", "many points a thread, in a fixed order, without atomics", WKI_KERNEL_grid_tuned},
};

const char *wk_integral_variant(int index, const char **idea)
{
    if (index < 0 || (size_t)index >= WKI_COUNT_OF(VARIANTS))
        return NULL;
    if (idea)
        *idea = VARIANTS[index].idea;
    return VARIANTS[index].name;
}

static void clear_report(wk_integral *integral)
{
    integral->report = (wk_integral_result){.value = NAN, .error = NAN};
    for (int i = 0; i < WK_MAX_DIMENSIONS; i++)
        integral->report.place[i] = NAN;
}

wk_status wk_integral_open(wk_context *ctx, wk_integral **integral)
{
    if (integral)
        *integral = NULL;
    wk_status st = wki_usable(ctx);
    if (st != WK_OK)
        return st;
    if (!integral)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "integral is NULL");
    st = wki_alloc_array(ctx, 1, sizeof **integral, (void **)integral);
    if (st == WK_OK) {
        **integral = (wk_integral){.ctx = ctx, .precision = WK_F64, .relative = 1e-10};
        clear_report(*integral);
    }
    return st;
}

static void drop_code(wk_integral *integral)
{
    integral->forgone_ns = 0;
    for (int i = 0; i < WKI_KERNEL_COUNT; i++) {
        if (integral->code[i].module && wki_gpu_enter(integral->ctx) == WK_OK) {
            wki_module_close(integral->ctx, integral->code[i].module);
            wki_gpu_leave(integral->ctx, WK_OK);
        }
        integral->code[i] = (wki_formula_code){0};
    }
}

static void set_integrand(wk_integral *integral, wki_formula formula, wk_integrand *callback,
                          void *user)
{
    drop_code(integral);
    free(integral->formula.steps);
    integral->formula = formula;
    integral->callback = callback;
    integral->user = user;
}

void wk_integral_close(wk_integral *integral)
{
    if (integral)
        set_integrand(integral, (wki_formula){0}, NULL, NULL);
    free(integral);
}

/* ---- Settings ---- */

#define refuse(integral, ...) wki_fail((integral)->ctx, WK_BAD_ARGUMENT, __VA_ARGS__)

wk_status wk_integral_over(wk_integral *integral, const char *variable, double from, double to)
{
    if (!integral)
        return WK_BAD_ARGUMENT;
    size_t length = variable ? wki_name_length(variable) : 0;
    if (length == 0 || length >= WKI_NAME_BYTES || variable[length] != '\0')
        return refuse(integral,
                      "\"%.40s\" is no name for a variable: use a letter, then up to 30 letters, "
                      "digits and underscores",
                      variable ? variable : "");
    if (isnan(from) || isnan(to))
        return refuse(integral, "a bound of %s is NaN", variable);
    int i = 0;
    while (i < integral->variable_count && strcmp(integral->variables[i].name, variable) != 0)
        i++;
    if (i == WK_MAX_DIMENSIONS)
        return refuse(integral, "an integral has at most %d variables", WK_MAX_DIMENSIONS);
    if (i == integral->variable_count) {
        drop_code(integral);
        integral->variable_count++;
    }
    integral->variables[i] = (wki_variable){.from = from, .to = to};
    memcpy(integral->variables[i].name, variable, length);
    return WK_OK;
}

wk_status wk_integral_set_formula(wk_integral *integral, const char *formula)
{
    if (!integral)
        return WK_BAD_ARGUMENT;
    wki_formula parsed;
    const char *names[WK_MAX_DIMENSIONS];
    for (int i = 0; i < integral->variable_count; i++)
        names[i] = integral->variables[i].name;
    wk_status st =
        wki_parse_formula(integral->ctx, formula, names, integral->variable_count, &parsed);
    if (st == WK_OK)
        set_integrand(integral, parsed, NULL, NULL);
    return st;
}

wk_status wk_integral_set_callback(wk_integral *integral, wk_integrand *callback, void *user)
{
    if (!integral)
        return WK_BAD_ARGUMENT;
    if (!callback)
        return refuse(integral, "callback is NULL");
    if (integral->ctx->policy == WKI_GPU_ONLY)
        return refuse(integral, "a callback runs on the CPU, but the context was opened on "
                                "\"gpu\": give a formula, or open it on \"cpu\" or \"auto\"");
    set_integrand(integral, (wki_formula){0}, callback, user);
    return WK_OK;
}

wk_status wk_integral_set_rule(wk_integral *integral, wk_rule rule)
{
    if (!integral)
        return WK_BAD_ARGUMENT;
    if ((unsigned)rule > WK_RULE_QMC)
        return refuse(integral, "rule %d is not one of WK_RULE_AUTO ... WK_RULE_QMC", (int)rule);
    integral->rule = rule;
    return WK_OK;
}

wk_status wk_integral_set_count(wk_integral *integral, uint64_t count)
{
    if (!integral)
        return WK_BAD_ARGUMENT;
    if (count > WKI_MAX_INTERVALS)
        return refuse(integral, "the number of intervals or points is above the limit of 2^48");
    integral->count = count;
    return WK_OK;
}

wk_status wk_integral_set_tolerance(wk_integral *integral, double relative, double absolute)
{
    if (!integral)
        return WK_BAD_ARGUMENT;
    if (!(relative >= 0 && absolute >= 0 && relative + absolute > 0) || isinf(relative + absolute))
        return refuse(integral,
                      "the tolerances are %g and %g: they must be finite and not negative, and one "
                      "must be above 0",
                      relative, absolute);
    integral->has_tolerance = true;
    integral->relative = relative;
    integral->absolute = absolute;
    return WK_OK;
}

wk_status wk_integral_set_max_evaluations(wk_integral *integral, uint64_t evaluations)
{
    if (!integral)
        return WK_BAD_ARGUMENT;
    integral->max_evaluations = evaluations;
    return WK_OK;
}

wk_status wk_integral_set_precision(wk_integral *integral, wk_type precision)
{
    if (!integral)
        return WK_BAD_ARGUMENT;
    if (precision != WK_F32 && precision != WK_F64)
        return refuse(integral, "the precision must be f32 or f64");
    if (precision != integral->precision)
        drop_code(integral);
    integral->precision = precision;
    return WK_OK;
}

wk_status wk_integral_set_seed(wk_integral *integral, uint64_t seed)
{
    if (!integral)
        return WK_BAD_ARGUMENT;
    integral->seed = seed;
    return WK_OK;
}

wk_status wk_integral_set_variant(wk_integral *integral, const char *variant)
{
    if (!integral)
        return WK_BAD_ARGUMENT;
    char names[128] = "";
    for (size_t i = 0; i < WKI_COUNT_OF(VARIANTS); i++) {
        if (!variant || strcmp(variant, VARIANTS[i].name) == 0) {
            bool is_default = !variant || VARIANTS[i].kernel == WKI_KERNEL_grid_tuned;
            integral->variant = is_default ? NULL : &VARIANTS[i];
            return WK_OK;
        }
        size_t used = strlen(names);
        snprintf(names + used, sizeof names - used, "%s%s", i ? ", " : "", VARIANTS[i].name);
    }
    return refuse(integral, "there is no variant \"%.40s\": use one of %s", variant, names);
}

/* ---- Running ---- */

static wk_status check_grid(const wk_integral *integral, wk_rule rule)
{
    const wki_variable *x = &integral->variables[0];
    double widest = integral->precision == WK_F32 ? (float)fmax(fabs(x->from), fabs(x->to)) * 2.0F
                                                  : x->to - x->from;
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

static wk_status check_settings(const wk_integral *integral, wk_rule rule)
{
    if (integral->variable_count == 0)
        return refuse(integral, "the integral has no variable: call wk_integral_over");
    if (!integral->formula.steps && !integral->callback)
        return refuse(integral, "the integral has no formula or callback");
    if (integral->variable_count > 1 && rule != WK_RULE_QMC)
        return refuse(integral, "only quasi-Monte Carlo (qmc) takes several variables");
    if (integral->variant && rule != WK_RULE_TRAPEZOID)
        return refuse(integral, "only the trapezoid rule has variants");
    if (rule == WK_RULE_TRAPEZOID || rule == WK_RULE_SIMPSON)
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

wk_status wk_integrate(wk_integral *integral, double *value)
{
    if (!integral)
        return WK_BAD_ARGUMENT;
    clear_report(integral);
    if (!value)
        return refuse(integral, "value is NULL");
    *value = NAN;
    wk_integral_result *report = &integral->report;
    report->rule = integral->rule;
    if (report->rule == WK_RULE_AUTO)
        report->rule = integral->variable_count > 1 ? WK_RULE_QMC : WK_RULE_ADAPTIVE;
    wk_status st = check_settings(integral, report->rule);
    if (st != WK_OK)
        return st;

    bool empty = false;
    bool negate = false;
    for (int i = 0; i < integral->variable_count; i++) {
        empty |= integral->variables[i].from == integral->variables[i].to;
        negate ^= integral->variables[i].from > integral->variables[i].to;
    }
    if (empty) {
        report->value = report->error = 0;
        report->outcome = WK_INTEGRAL_CONVERGED;
    } else if (report->rule == WK_RULE_ADAPTIVE) {
        st = wki_integrate_adaptive(integral);
    } else {
        st = report->rule == WK_RULE_QMC ? wki_integrate_qmc(integral)
                                         : wki_integrate_grid(integral);
    }
    if (report->outcome != WK_INTEGRAL_CONVERGED && report->outcome != WK_INTEGRAL_INACCURATE)
        report->value = report->error = NAN;
    else if (negate)
        report->value = 0 - report->value;
    *value = report->value;
    return st;
}

const wk_integral_result *wk_integral_report(const wk_integral *integral)
{
    return integral ? &integral->report : NULL;
}

wk_status wk_integrate_formula(wk_context *ctx, const char *formula, double from, double to,
                               double *value, double *error)
{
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

wk_status wki_judge_integral(wk_integral *integral, double errors, const char *advice)
{
    wk_integral_result *report = &integral->report;
    if (!isfinite(report->value))
        return wki_sum_not_finite(integral);
    double allowed = wki_allowed_error(integral, report->value) / errors;
    bool any_will_do = !integral->has_tolerance && report->rule != WK_RULE_ADAPTIVE;
    if (any_will_do || report->error <= allowed) {
        report->outcome = WK_INTEGRAL_CONVERGED;
        return WK_OK;
    }
    report->outcome = WK_INTEGRAL_INACCURATE;
    return wki_fail(integral->ctx, WK_BAD_INPUT,
                    "the integral did not converge: its error is about %.2g, where the tolerance "
                    "allows %.2g; %s",
                    report->error, allowed, advice);
}

const char *wki_place_text(const wk_integral *integral, char text[WKI_PLACE_BYTES])
{
    text[0] = '\0';
    for (int i = 0; i < integral->variable_count; i++) {
        size_t used = strlen(text);
        snprintf(text + used, WKI_PLACE_BYTES - used, "%s%s = %.*g", i ? ", " : "",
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
