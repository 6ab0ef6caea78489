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

/* ---- Variables and parameters ---- */

enum { NAME_BYTES = 32, MOST_SWEPT_ROWS = 1 << 30 };

typedef struct {
    char names[WK_MAX_DIMENSIONS + WK_MAX_PARAMETERS][NAME_BYTES];
    int name_count, variable_count;

    /* The parameters that have a list of values. A row is one combination; the last varies fastest.
     */
    struct {
        const char *name;
        double *values;
        size_t count;
    } lists[WK_MAX_PARAMETERS];
    int list_count;
    size_t rows;
} problem;

/* For a name that the integral has taken. */
static int remember(cli_run *run, problem *p, const char *name, const char *twice)
{
    for (int i = 0; i < p->name_count; i++)
        if (strcmp(p->names[i], name) == 0)
            return cli_usage_error(run, "%s is given two %s", name, twice);
    memcpy(p->names[p->name_count++], name, strlen(name) + 1);
    return CLI_DONE;
}

/* words is a copy of range, to be cut up. */
static int add_range(cli_run *run, wk_integral *integral, problem *p, const char *range,
                     char *words)
{
    char *from = strchr(words, '=');
    char *to = from ? strchr(from, ':') : NULL;
    if (!to)
        return cli_usage_error(run, "--over takes a name and two bounds, as in x=0:pi, not \"%s\"",
                               range);
    *from++ = *to++ = '\0';
    wk_status st = wk_integral_over_formulas(integral, trimmed(words), from, to);
    if (st == WK_BAD_INPUT)
        return cli_usage_error(run,
                               "a bound in --over %s is no constant, nor a formula in the "
                               "parameters and earlier variables: %s",
                               range, wk_error(run->ctx));
    p->variable_count++;
    return st == WK_OK ? remember(run, p, trimmed(words), "ranges") : cli_check(run, st);
}

/* Ends each item at a separator that is outside brackets, and gives their number. */
static size_t split(char *text, char separator)
{
    size_t count = 1;
    for (int depth = 0; *text; text++) {
        depth += (*text == '(') - (*text == ')');
        if (*text == separator && depth == 0) {
            *text = '\0';
            count++;
        }
    }
    return count;
}

static int read_numbers(cli_run *run, const char *items, size_t count, double **values)
{
    *values = calloc(count, sizeof **values);
    for (size_t i = 0; *values && i < count; i++, items += strlen(items) + 1)
        if (wk_evaluate_constant(run->ctx, items, &(*values)[i]) != WK_OK)
            return cli_usage_error(run, "a value of --param is no constant: %s",
                                   wk_error(run->ctx));
    return *values ? CLI_DONE : cli_fail("out of memory");
}

/* From FIRST:LAST:COUNT in *values to so many values, evenly spaced. */
static int space_evenly(cli_run *run, double **values, size_t *count)
{
    double first = (*values)[0];
    double last = (*values)[1];
    double wanted = *count == 3 ? (*values)[2] : 0;
    if (!(wanted >= 2 && wanted <= MOST_SWEPT_ROWS && wanted == floor(wanted)) ||
        !isfinite(last - first))
        return cli_usage_error(
            run, "--param takes finite ends and a count from 2 to 2^30, as in a=0:1:11");
    free(*values);
    *count = (size_t)wanted;
    *values = malloc(*count * sizeof **values);
    for (size_t i = 0; *values && i < *count; i++)
        (*values)[i] = i + 1 == *count ? last : first + (last - first) * (double)i / (wanted - 1);
    return *values ? CLI_DONE : cli_fail("out of memory");
}

static int add_parameter(cli_run *run, wk_integral *integral, problem *p, const char *given,
                         char *words)
{
    char *items = strchr(words, '=');
    if (!items)
        return cli_usage_error(run,
                               "--param takes a name and values, as in a=2, a=1,2,5 or "
                               "a=0:1:11, not \"%s\"",
                               given);
    *items++ = '\0';
    bool is_spaced = strchr(items, ':');
    size_t count = split(items, is_spaced ? ':' : ',');
    double *values = NULL;
    int code = read_numbers(run, items, count, &values);
    if (code == CLI_DONE && values && is_spaced && count > 1)
        code = space_evenly(run, &values, &count);
    if (code == CLI_DONE && count > MOST_SWEPT_ROWS / p->rows)
        code = cli_usage_error(run, "the values of --param make more than 2^30 integrals");
    if (code == CLI_DONE && values)
        code = cli_check(run, wk_integral_set_parameter(integral, trimmed(words), values[0]));
    if (code == CLI_DONE)
        code = remember(run, p, trimmed(words), "values");
    if (code != CLI_DONE || count == 1) {
        free(values);
        return code;
    }
    p->lists[p->list_count].name = p->names[p->name_count - 1];
    p->lists[p->list_count].values = values;
    p->lists[p->list_count++].count = count;
    p->rows *= count;
    return CLI_DONE;
}

static int add_each(cli_run *run, wk_integral *integral, problem *p, const char *option,
                    int (*add)(cli_run *, wk_integral *, problem *, const char *, char *))
{
    int code = CLI_DONE;
    const char *given = NULL;
    for (int i = 0; code == CLI_DONE && (given = cli_text_at(run, option, i)); i++) {
        char *words = strdup(given);
        code = words ? add(run, integral, p, given, words) : cli_fail("out of memory");
        free(words);
    }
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

/* ---- One integral ---- */

static int print_json(cli_run *run, const wk_integral_result *report, int variables,
                      const char *cause)
{
    json_t *object = json_pack(
        "{so so sI sb ss}", "value", cli_json_real(report->value), "error",
        cli_json_real(report->error), "evaluations", (json_int_t)report->evaluations, "converged",
        report->outcome == WK_INTEGRAL_CONVERGED, "rule", rule_choice((int)report->rule));
    if (cause)
        json_object_set_new(object, "problem", cli_json_text(cause));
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

/* ---- A sweep ---- */

/* columns holds the swept parameters, then the values, then the errors. */
static void print_rows(cli_run *run, const problem *p, const double *columns,
                       const uint8_t *outcomes)
{
    for (int k = 0; k < p->list_count; k++)
        cli_print(run, "%s,", p->lists[k].name);
    cli_print(run, "value,error,converged\n");
    for (size_t row = 0; row < p->rows; row++) {
        char line[(WK_MAX_PARAMETERS + 2) * WK_NUMBER_TEXT_BYTES];
        char *end = line;
        for (size_t k = 0; k < (size_t)p->list_count + 2; k++) {
            wk_number_text(WK_F64, &columns[k * p->rows + row], end);
            end += strlen(end);
            *end++ = ',';
        }
        cli_print(run, "%.*s%s\n", (int)(end - line), line,
                  outcomes[row] == WK_INTEGRAL_CONVERGED ? "true" : "false");
    }
}

static json_t *json_column(const double *values, size_t count)
{
    json_t *column = json_array();
    for (size_t row = 0; row < count; row++)
        json_array_append_new(column, cli_json_real(values[row]));
    return column;
}

static int print_json_rows(cli_run *run, const problem *p, const double *columns,
                           const uint8_t *outcomes, uint64_t evaluations, const char *cause)
{
    json_t *parameters = json_object();
    for (int k = 0; k < p->list_count; k++, columns += p->rows)
        json_object_set_new(parameters, p->lists[k].name, json_column(columns, p->rows));
    json_t *converged = json_array();
    for (size_t row = 0; row < p->rows; row++)
        json_array_append_new(converged, json_boolean(outcomes[row] == WK_INTEGRAL_CONVERGED));
    json_t *object = json_pack("{so so so sI so ss}", "params", parameters, "value",
                               json_column(columns, p->rows), "error",
                               json_column(columns + p->rows, p->rows), "evaluations",
                               (json_int_t)evaluations, "converged", converged, "rule", "adaptive");
    if (cause)
        json_object_set_new(object, "problem", cli_json_text(cause));
    return cli_print_json(run, object);
}

static int sweep(cli_run *run, wk_integral *integral, const problem *p)
{
    size_t column_count = (size_t)p->list_count + 2;
    double *columns = calloc(p->rows, column_count * sizeof *columns + 1);
    if (!columns)
        return cli_fail("out of memory");
    wk_parameter_values swept[WK_MAX_PARAMETERS];
    double *column = columns;
    size_t repeats = p->rows;
    for (int k = 0; k < p->list_count; k++, column += p->rows) {
        repeats /= p->lists[k].count;
        for (size_t row = 0; row < p->rows; row++)
            column[row] = p->lists[k].values[row / repeats % p->lists[k].count];
        swept[k] = (wk_parameter_values){p->lists[k].name, column};
    }
    uint8_t *outcomes = (uint8_t *)(column + 2 * p->rows);
    wk_status st = wk_integrate_sweep(integral, swept, p->list_count, p->rows, column,
                                      column + p->rows, outcomes);
    const wk_integral_result *report = wk_integral_report(integral);
    int verdict = cli_check(run, st);
    int code = CLI_DONE;
    if (report->outcome == WK_INTEGRAL_NOT_RUN)
        code = verdict;
    else if (run->json)
        code = print_json_rows(run, p, columns, outcomes, report->evaluations,
                               st == WK_OK ? NULL : wk_error(run->ctx));
    else
        print_rows(run, p, columns, outcomes);
    free(columns);
    if (code == CLI_DONE && verdict != CLI_DONE)
        code = cli_commit(run);
    return code == CLI_DONE ? verdict : code;
}

static int run_integrate(cli_run *run)
{
    wk_integral *integral = NULL;
    wk_output *output = NULL;
    problem p = {.rows = 1};
    int code = cli_check(run, wk_integral_open(run->ctx, &integral));
    if (code == CLI_DONE)
        code = add_each(run, integral, &p, "param", add_parameter);
    if (code == CLI_DONE)
        code = add_each(run, integral, &p, "over", add_range);
    if (code == CLI_DONE && p.variable_count == 0)
        code = cli_usage_error(run, "give the variable and its range, as in --over x=0:1");
    if (code == CLI_DONE)
        code = apply_options(run, integral, p.variable_count);
    if (code == CLI_DONE)
        code = cli_check(run, wk_integral_set_formula(integral, run->operands[0]));
    if (code == CLI_DONE)
        code = cli_output(run, &output);
    if (code == CLI_DONE)
        code = p.list_count ? sweep(run, integral, &p) : integrate(run, integral, p.variable_count);
    for (int k = 0; k < p.list_count; k++)
        free(p.lists[k].values);
    wk_integral_close(integral);
    return code;
}

static const cli_option options[] = {
    {"over", 0, CLI_TEXT, "x=A:B",
     "a variable and its bounds, such as x=0:pi/2, t=-inf:inf or y=0:x", .repeats = true},
    {"param", 0, CLI_TEXT, "a=V", "a named number; a=1,2,5 or a=FIRST:LAST:COUNT gives a table",
     .repeats = true},
    {"rule", 0, CLI_TEXT, "R", "the method", "auto", .choice = rule_choice},
    {"count", 'n', CLI_COUNT, "N", .help = "intervals (2^20), or for qmc points (2^22)"},
    {"tol", 0, CLI_REAL, "E", .help = "the relative error to reach (adaptive: 1e-10)"},
    {"abs-tol", 0, CLI_REAL, "E", .help = "an absolute error that will do as well"},
    {"max-evaluations", 0, CLI_COUNT, "N",
     .help = "when to give up on a tolerance (one variable: 1e7, several: 2^30)"},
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
    {"integrate 'x*y' --over x=0:1 y=0:x", "Over a triangle."},
    {"integrate 'exp(-a*x^2)' --over x=0:inf --param a=1:2:5", "Five integrals, as CSV."},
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
        "The rule auto is adaptive. It is qmc (quasi-Monte Carlo) for more than 5 variables, for "
        "several with -n, and where adaptive would take too long. For one variable it is trapezoid "
        "if -n, --variant or --precision f32 is given.\n"
        "A formula has + - * / ^, the comparisons < <= > >= (1 or 0), if(c,a,b), pi, e, inf, and "
        "sqrt cbrt "
        "pow hypot exp expm1 log (natural) log1p log2 log10 sin cos tan asin acos atan atan2 sinh "
        "cosh tanh asinh acosh atanh erf erfc gamma lgamma sinc besselj bessely besseli besselk "
        "j0 j1 y0 y1 i0 i1 k0 k1 abs sign floor ceil round mod min max.",
    .options = {options},
    .examples = examples,
    .takes_formula = true,
    .run = run_integrate,
};
