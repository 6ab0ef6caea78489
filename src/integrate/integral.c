/* The public handle and its settings. */
#include "integrate/integral.h"

#include "core/device.h"
#include "core/float_mode.h"
#include "core/memory.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

_Static_assert((int)WK_MAX_FORMULA_NESTING == WKI_FORMULA_NESTING &&
                   (int)WK_MAX_FORMULA_STEPS == WKI_FORMULA_STEPS &&
                   WK_MAX_DIMENSIONS + WK_MAX_PARAMETERS <= WKI_FORMULA_VARIABLES,
               "the header states the parser's limits");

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
        wki_clear_report(*integral);
    }
    return st;
}

void wki_drop_code(wk_integral *integral, wki_kernel_id kernel)
{
    wki_unload_formula(integral->ctx, &integral->code[kernel]);
}

static void drop_all_code(wk_integral *integral)
{
    integral->forgone_ns = 0;
    for (wki_kernel_id kernel = 0; kernel < WKI_KERNEL_COUNT; kernel++)
        wki_drop_code(integral, kernel);
}

static void formulas_change(wk_integral *integral)
{
    drop_all_code(integral);
    wki_unbind(integral);
}

static void set_integrand(wk_integral *integral, wki_formula source)
{
    formulas_change(integral);
    free(integral->source.steps);
    integral->source = source;
    integral->callback = NULL;
    integral->batch_callback = NULL;
}

void wk_integral_close(wk_integral *integral)
{
    if (!integral)
        return;
    set_integrand(integral, (wki_formula){0});
    for (int i = 0; i < integral->variable_count; i++) {
        free(integral->variables[i].from.source.steps);
        free(integral->variables[i].to.source.steps);
    }
    free(integral);
}

/* ---- Names ---- */

#define refuse(integral, ...) wki_fail((integral)->ctx, WK_BAD_ARGUMENT, __VA_ARGS__)

/* Each gives the count if there is none of that name. */
static int variable_named(const wk_integral *integral, const char *name)
{
    int i = 0;
    while (i < integral->variable_count && strcmp(integral->variables[i].name, name) != 0)
        i++;
    return i;
}

int wki_parameter_named(const wk_integral *integral, const char *name)
{
    int i = 0;
    while (i < integral->parameter_count && strcmp(integral->parameter_names[i], name) != 0)
        i++;
    return i;
}

static wk_status check_name(const wk_integral *integral, const char *name, bool is_variable)
{
    size_t length = name ? wki_name_length(name) : 0;
    if (length == 0 || length >= WKI_NAME_BYTES || name[length] != '\0')
        return refuse(integral,
                      "\"%.40s\" is no name for a %s: use a letter, then up to 30 letters, "
                      "digits and underscores",
                      name ? name : "", is_variable ? "variable" : "parameter");
    int variable = variable_named(integral, name);
    int parameter = wki_parameter_named(integral, name);
    if (is_variable ? parameter < integral->parameter_count : variable < integral->variable_count)
        return refuse(integral, "%s cannot be both a variable and a parameter", name);
    if (is_variable && variable == WK_MAX_DIMENSIONS)
        return refuse(integral, "an integral has at most %d variables", WK_MAX_DIMENSIONS);
    if (!is_variable && parameter == WK_MAX_PARAMETERS)
        return refuse(integral, "an integral has at most %d parameters", WK_MAX_PARAMETERS);
    return WK_OK;
}

/* A formula in the parameters and the first so many variables. */
static wk_status parse(const wk_integral *integral, const char *text, int variables,
                       wki_formula *source)
{
    const char *names[WKI_FORMULA_VARIABLES] = {0};
    for (int i = 0; i < variables; i++)
        names[i] = integral->variables[i].name;
    for (int i = 0; i < integral->parameter_count; i++)
        names[WKI_FIRST_PARAMETER + i] = integral->parameter_names[i];
    int count =
        integral->parameter_count ? WKI_FIRST_PARAMETER + integral->parameter_count : variables;
    return wki_parse_formula(integral->ctx, text, names, count, source);
}

/* ---- Settings ---- */

/* Takes over the limits' sources. */
static void set_range(wk_integral *integral, const char *name, wki_limit from, wki_limit to)
{
    int index = variable_named(integral, name);
    wki_variable *variable = &integral->variables[index];
    bool is_plain = index < integral->variable_count && !from.source.steps && !to.source.steps &&
                    !variable->from.source.steps && !variable->to.source.steps;
    if (!is_plain)
        formulas_change(integral);
    integral->variable_count += index == integral->variable_count;
    free(variable->from.source.steps);
    free(variable->to.source.steps);
    *variable = (wki_variable){.from = from, .to = to};
    memcpy(variable->name, name, strlen(name));
}

wk_status wk_integral_over(wk_integral *integral, const char *variable, double from, double to)
{
    WKI_KEEP_SUBNORMALS;
    wk_status st = integral ? check_name(integral, variable, true) : WK_BAD_ARGUMENT;
    if (st == WK_OK && (isnan(from) || isnan(to)))
        return refuse(integral, "a bound of %s is NaN", variable);
    if (st == WK_OK)
        set_range(integral, variable, (wki_limit){.number = from}, (wki_limit){.number = to});
    return st;
}

wk_status wk_integral_over_formulas(wk_integral *integral, const char *variable, const char *from,
                                    const char *to)
{
    WKI_KEEP_SUBNORMALS;
    wk_status st = integral ? check_name(integral, variable, true) : WK_BAD_ARGUMENT;
    wki_limit low = {0};
    wki_limit high = {0};
    if (st == WK_OK)
        st = parse(integral, from, variable_named(integral, variable), &low.source);
    if (st == WK_OK)
        st = parse(integral, to, variable_named(integral, variable), &high.source);
    if (st == WK_OK && !(wki_formula_is_number(low.source) && wki_formula_is_number(high.source))) {
        set_range(integral, variable, low, high);
        return WK_OK;
    }
    if (st == WK_OK)
        st = wk_integral_over(integral, variable, low.source.steps->number,
                              high.source.steps->number);
    free(low.source.steps);
    free(high.source.steps);
    return st;
}

wk_status wk_integral_set_parameter(wk_integral *integral, const char *name, double value)
{
    WKI_KEEP_SUBNORMALS;
    wk_status st = integral ? check_name(integral, name, false) : WK_BAD_ARGUMENT;
    if (st != WK_OK)
        return st;
    int index = wki_parameter_named(integral, name);
    formulas_change(integral);
    integral->parameter_count += index == integral->parameter_count;
    memcpy(integral->parameter_names[index], name, strlen(name) + 1);
    integral->parameters[index] = value;
    return WK_OK;
}

wk_status wk_integral_set_formula(wk_integral *integral, const char *formula)
{
    WKI_KEEP_SUBNORMALS;
    if (!integral)
        return WK_BAD_ARGUMENT;
    wki_formula source;
    wk_status st = parse(integral, formula, integral->variable_count, &source);
    if (st == WK_OK)
        set_integrand(integral, source);
    return st;
}

static wk_status set_callback(wk_integral *integral, wk_integrand *callback,
                              wk_batch_integrand *batch_callback, void *user)
{
    if (!integral)
        return WK_BAD_ARGUMENT;
    if (!callback && !batch_callback)
        return refuse(integral, "callback is NULL");
    if (integral->ctx->policy == WKI_GPU_ONLY)
        return refuse(integral, "a callback runs on the CPU, but the context was opened on "
                                "\"gpu\": give a formula, or open it on \"cpu\" or \"auto\"");
    set_integrand(integral, (wki_formula){0});
    integral->callback = callback;
    integral->batch_callback = batch_callback;
    integral->user = user;
    return WK_OK;
}

wk_status wk_integral_set_callback(wk_integral *integral, wk_integrand *callback, void *user)
{
    return set_callback(integral, callback, NULL, user);
}

wk_status wk_integral_set_batch_callback(wk_integral *integral, wk_batch_integrand *callback,
                                         void *user)
{
    return set_callback(integral, NULL, callback, user);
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
    WKI_KEEP_SUBNORMALS;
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
        drop_all_code(integral);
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
