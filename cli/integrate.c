#include "cli.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* In the order of wk_rule. */
static const char *rule_choice(int index)
{
    return (const char *[]){"auto", "adaptive", "trapezoid", "simpson", "qmc", NULL}[index];
}

static const char *variant_choice(int index)
{
    return wk_integral_variant(index, NULL);
}

static const char *precision_choice(int index)
{
    return (const char *[]){"f64", "f32", NULL}[index];
}

static char *trimmed(char *text)
{
    for (size_t end = strlen(text); end > 0 && text[end - 1] == ' ';)
        text[--end] = '\0';
    return text + strspn(text, " ");
}

/* Cuts words, a copy of NAME=FROM:TO, into its parts, so that it is left as the name. */
static int add_range(cli_run *run, wk_integral *integral, const char *range, char *words)
{
    char *from = strchr(words, '=');
    char *to = from ? strchr(from, ':') : NULL;
    if (!to)
        return cli_usage_error(run, "--over takes a name and two bounds, as in x=0:pi, not \"%s\"",
                               range);
    *from++ = *to++ = '\0';
    double bounds[2];
    if (wk_evaluate_constant(run->ctx, from, &bounds[0]) != WK_OK ||
        wk_evaluate_constant(run->ctx, to, &bounds[1]) != WK_OK)
        return cli_usage_error(run, "a bound in --over %s is no constant: %s", range,
                               wk_error(run->ctx));
    return cli_check(run, wk_integral_over(integral, trimmed(words), bounds[0], bounds[1]));
}

static int add_ranges(cli_run *run, wk_integral *integral, int *count)
{
    char *names[WK_MAX_DIMENSIONS + 1];
    int code = CLI_DONE;
    const char *range = NULL;
    while (code == CLI_DONE && (range = cli_text_at(run, "over", *count))) {
        char *name = strdup(range);
        code = name ? add_range(run, integral, range, name) : cli_fail("out of memory");
        for (int i = 0; name && code == CLI_DONE && i < *count; i++)
            if (strcmp(trimmed(names[i]), trimmed(name)) == 0)
                code = cli_usage_error(run, "--over gives %s two ranges", trimmed(name));
        if (name)
            names[(*count)++] = name;
    }
    for (int i = 0; i < *count; i++)
        free(names[i]);
    if (code == CLI_DONE && *count == 0)
        return cli_usage_error(run, "give the variable and its range, as in --over x=0:1");
    return code;
}

static int apply_options(cli_run *run, wk_integral *integral, int variables)
{
    wk_rule rule = (wk_rule)cli_choice(run, "rule");
    bool narrow = cli_choice(run, "precision") == 1;
    bool counted = cli_given(run, "count");
    if (rule == WK_RULE_AUTO && variables == 1 && (counted || narrow || cli_given(run, "variant")))
        rule = WK_RULE_TRAPEZOID;
    if (counted && cli_count(run, "count") == 0)
        return cli_usage_error(run, "-n must be at least 1");
    wk_status st = wk_integral_set_rule(integral, rule);
    if (st == WK_OK)
        st = wk_integral_set_count(integral, cli_count(run, "count"));
    if (st == WK_OK)
        st = wk_integral_set_variant(integral, cli_text(run, "variant"));
    if (st == WK_OK)
        st = wk_integral_set_precision(integral, narrow ? WK_F32 : WK_F64);
    if (st == WK_OK)
        st = wk_integral_set_seed(integral, cli_count(run, "seed"));
    if (st == WK_OK)
        st = wk_integral_set_max_evaluations(integral, cli_count(run, "max-evaluations"));
    if (st == WK_OK && (cli_given(run, "tol") || cli_given(run, "abs-tol")))
        st = wk_integral_set_tolerance(integral,
                                       cli_given(run, "tol") ? cli_real(run, "tol") : 1e-10,
                                       cli_real(run, "abs-tol"));
    return cli_check(run, st);
}

static int print_json(cli_run *run, const wk_integral_result *report, int variables,
                      const char *problem)
{
    json_t *object = json_pack(
        "{so so sI sb ss}", "value", cli_json_real(report->value), "error",
        cli_json_real(report->error), "evaluations", (json_int_t)report->evaluations, "converged",
        report->outcome == WK_INTEGRAL_CONVERGED, "rule", rule_choice((int)report->rule));
    if (problem)
        json_object_set_new(object, "problem", cli_json_text(problem));
    if (!isnan(report->place[0])) {
        json_t *place = json_array();
        for (int i = 0; i < variables; i++) {
            double x = report->place[i];
            json_array_append_new(place, isinf(x) ? json_string(x > 0 ? "inf" : "-inf")
                                                  : cli_json_real(x));
        }
        json_object_set_new(object, "place", place);
    }
    return cli_print_json(run, object);
}

static void print_text(cli_run *run, const wk_integral_result *report)
{
    char value[WK_NUMBER_TEXT_BYTES];
    wk_number_text(WK_F64, &report->value, value);
    cli_print(run, "%s\n", value);
    if (report->outcome == WK_INTEGRAL_CONVERGED && !isnan(report->error))
        cli_note("%s %.2g, from %" PRIu64 " evaluations",
                 report->rule == WK_RULE_QMC ? "standard error" : "estimated error", report->error,
                 report->evaluations);
}

static int integrate(cli_run *run, wk_integral *integral, int variables)
{
    double value = 0;
    wk_status st = wk_integrate(integral, &value);
    const wk_integral_result *report = wk_integral_report(integral);
    if (report->outcome == WK_INTEGRAL_NOT_RUN)
        return cli_check(run, st);
    int verdict = cli_check(run, st);
    if (report->rule == WK_RULE_ADAPTIVE && value == 0 && report->error == 0 && report->evaluations)
        cli_note("the integrand was 0 wherever it was tried: if it has a narrow peak, use a range "
                 "that fits it");
    int code = CLI_DONE;
    if (run->json)
        code = print_json(run, report, variables, st == WK_OK ? NULL : wk_error(run->ctx));
    else if (isfinite(value))
        print_text(run, report);
    else
        return verdict;
    if (code == CLI_DONE && verdict != CLI_DONE)
        code = cli_commit(run);
    return code == CLI_DONE ? verdict : code;
}

static int run_integrate(cli_run *run)
{
    wk_integral *integral = NULL;
    wk_output *output = NULL;
    int variables = 0;
    int code = cli_check(run, wk_integral_open(run->ctx, &integral));
    if (code == CLI_DONE)
        code = add_ranges(run, integral, &variables);
    if (code == CLI_DONE)
        code = apply_options(run, integral, variables);
    if (code == CLI_DONE)
        code = cli_check(run, wk_integral_set_formula(integral, run->operands[0]));
    if (code == CLI_DONE)
        code = cli_output(run, &output);
    if (code == CLI_DONE)
        code = integrate(run, integral, variables);
    wk_integral_close(integral);
    return code;
}

static const cli_option options[] = {
    {"over", 0, CLI_TEXT, "x=A:B", "a variable and its bounds, such as x=0:pi/2 or t=-inf:inf",
     .repeats = true},
    {"rule", 0, CLI_TEXT, "R", "the method", "auto", .choice = rule_choice},
    {"count", 'n', CLI_COUNT, "N", .help = "intervals (2^20), or for qmc points (2^22)"},
    {"tol", 0, CLI_REAL, "E", .help = "the relative error to reach (adaptive: 1e-10)"},
    {"abs-tol", 0, CLI_REAL, "E", .help = "an absolute error that will do as well"},
    {"max-evaluations", 0, CLI_COUNT, "N",
     .help = "when to give up on a tolerance (adaptive: 1e7, qmc: 2^30)"},
    {"variant", 0, CLI_TEXT, "V", "how the GPU sums the trapezoid rule (default tuned)",
     .choice = variant_choice, .idea = wk_integral_variant},
    {"precision", 0, CLI_TEXT, "P", "for trapezoid and simpson", "f64", .choice = precision_choice},
    {"seed", 0, CLI_COUNT, "S", "for qmc; the same seed gives the same value", .fallback = "0"},
    {0},
};

static const cli_example examples[] = {
    {"integrate 'x^2+1' --over x=-3:3", "Prints 24."},
    {"integrate 'exp(-x)/sqrt(x)' --over x=0:inf --json", "A singular end and an infinite range."},
    {"integrate 'x^2+1' --over x=-3:3 --rule trapezoid -n 2^30 --precision f32",
     "The trapezoid rule with a billion intervals."},
    {"integrate 'x^2+y^2<1' --over x=-1:1 --over y=-1:1 --tol 1e-4", "The area of a circle."},
    {0},
};

const cli_command cli_integrate = {
    .name = "integrate",
    .summary = "the definite integral of a formula",
    .operands = "FORMULA",
    .least_operands = 1,
    .most_operands = 1,
    .description =
        "Prints the integral, and on stderr its estimated error. The exit code is 1 if the "
        "tolerance is not met, the integral diverges, or the integrand is NaN in the range.\n"
        "The rule auto is qmc (quasi-Monte Carlo) for several variables. For one it is adaptive, "
        "or trapezoid if -n, --variant or --precision f32 is given.\n"
        "A formula has + - * / ^, the comparisons < <= > >= (1 or 0), pi, e, inf, and sqrt cbrt "
        "pow hypot exp expm1 log (natural) log1p log2 log10 sin cos tan asin acos atan atan2 sinh "
        "cosh tanh asinh acosh atanh erf erfc gamma abs sign floor ceil round mod min max.",
    .options = {options},
    .examples = examples,
    .takes_formula = true,
    .run = run_integrate,
};
