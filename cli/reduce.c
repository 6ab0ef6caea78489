#include "numbers.h"

#include <math.h>
#include <stdlib.h>

typedef enum { SUM, MIN, MAX, MEAN, NORM, ARGMIN, ARGMAX, MEDIAN, QUANTILE } operation;

static const char *op_choice(int index)
{
    return (const char *[]){"sum",    "min",    "max",    "mean",     "norm",
                            "argmin", "argmax", "median", "quantile", NULL}[index];
}

static wk_status reduce(wk_context *ctx, operation op, const cli_numbers *x, unsigned flags,
                        wk_number *result)
{
    switch (op) {
    case SUM:
        return wk_sum(ctx, x->type, x->values, x->count, result, flags);
    case MIN:
        return wk_min(ctx, x->type, x->values, x->count, result, flags);
    case MAX:
        return wk_max(ctx, x->type, x->values, x->count, result, flags);
    case MEAN:
        return wk_mean(ctx, x->type, x->values, x->count, &result->f64, flags);
    case NORM:
        return wk_norm(ctx, x->type, x->values, x->count, &result->f64, flags);
    case ARGMIN:
        return wk_argmin(ctx, x->type, x->values, x->count, &result->i64, flags);
    default:
        return wk_argmax(ctx, x->type, x->values, x->count, &result->i64, flags);
    }
}

/* From a position among the values that are present to one among all rows. */
static int64_t row_of(const uint8_t *missing, int64_t position)
{
    for (int64_t row = 0; missing && row <= position; row++)
        position += missing[row];
    return position;
}

enum { MOST_QUANTILES = 1024 };

typedef struct {
    size_t count;
    double q[MOST_QUANTILES];
} quantiles;

static int parse_quantiles(const cli_run *run, quantiles *list)
{
    const char *text = NULL;
    for (int i = 0; (text = cli_text_at(run, "quantile", i)); i++) {
        const char *at = text;
        char *end = NULL;
        do {
            double q = strtod(at, &end);
            if (end == at || (*end && *end != ',') || !(q >= 0 && q <= 1) ||
                list->count == MOST_QUANTILES)
                return cli_usage_error(run,
                                       "--quantile takes up to %d numbers from 0 to 1, as in "
                                       "0.25,0.5,0.99, not \"%s\"",
                                       MOST_QUANTILES, text);
            list->q[list->count++] = q;
            at = end + 1;
        } while (*end);
    }
    return CLI_DONE;
}

/* One on each line, in the order given. */
static int print_quantiles(cli_run *run, const quantiles *list, const double *results, size_t count,
                           size_t missing)
{
    json_t *asked = json_array();
    json_t *values = json_array();
    for (size_t i = 0; i < list->count; i++) {
        char text[WK_NUMBER_TEXT_BYTES];
        wk_number_text(WK_F64, &results[i], text);
        json_array_append_new(asked, json_real(list->q[i]));
        json_array_append_new(values,
                              isfinite(results[i]) ? json_real(results[i]) : json_string(text));
        if (!run->json)
            cli_print(run, "%s\n", text);
    }
    json_t *object =
        json_pack("{ss so so ss sI sI}", "op", "quantile", "quantiles", asked, "values", values,
                  "type", "f64", "count", (json_int_t)count, "missing", (json_int_t)missing);
    if (run->json)
        return cli_print_json(run, object);
    json_decref(object);
    return CLI_DONE;
}

static int run_quantiles(cli_run *run, operation op)
{
    quantiles list = {op == MEDIAN, {0.5}};
    double results[MOST_QUANTILES];
    wk_input *input = NULL;
    wk_file_sort *sort = NULL;
    int code = parse_quantiles(run, &list);
    if (code == CLI_DONE)
        code = cli_check(run, wk_file_sort_open(run->ctx, &sort));
    if (code == CLI_DONE)
        code = cli_limit_memory(run, sort);
    if (code == CLI_DONE)
        code = cli_open_column(run, run->operand_count ? run->operands[0] : "-",
                               cli_text(run, "column"), &input);
    if (code == CLI_DONE)
        code = cli_check(run, wk_file_sort_quantiles(sort, input, list.q, list.count, results,
                                                     cli_nan_flag(run)));
    if (code == CLI_DONE) {
        const wk_file_report *report = wk_file_sort_report(sort);
        size_t missing = report->items_missing, count = report->items_read - missing;
        cli_note_missing(missing, report->items_read);
        if (op == MEDIAN)
            cli_print_number(run, "median", WK_F64, (wk_number){.f64 = *results}, count, missing);
        else
            code = print_quantiles(run, &list, results, count, missing);
    }
    wk_input_close(input);
    wk_file_sort_close(sort);
    return code;
}

static int run_reduce(cli_run *run)
{
    bool has_quantiles = cli_given(run, "quantile");
    operation op =
        has_quantiles && !cli_given(run, "op") ? QUANTILE : (operation)cli_choice(run, "op");
    if (has_quantiles != (op == QUANTILE))
        return cli_usage_error(run,
                               "--op quantile and --quantile go together, as in --quantile 0.9");
    if (op == MEDIAN || op == QUANTILE)
        return run_quantiles(run, op);
    for (const cli_option *option = cli_memory_options; option->name; option++)
        if (cli_given(run, option->name))
            return cli_usage_error(run, "--%s is for the median and quantiles", option->name);
    cli_numbers x = {0};
    wk_number result = {0};
    size_t missing = 0;
    int code = cli_read_numbers(run, 0, &x);
    if (code == CLI_DONE) {
        missing = cli_drop_missing(&x, 1);
        code = cli_check_numbers(run, &x, reduce(run->ctx, op, &x, cli_nan_flag(run), &result));
    }
    if (code == CLI_DONE) {
        wk_type type = op == MEAN || op == NORM ? WK_F64 : cli_widest(x.type);
        if (op == ARGMIN || op == ARGMAX) {
            type = WK_I64;
            result.i64 = row_of(x.array->missing, result.i64);
        }
        cli_print_number(run, op_choice((int)op), type, result, x.count, missing);
    }
    cli_close_numbers(run, &x);
    return code;
}

static const cli_option options[] = {
    {"op", 0, CLI_TEXT, "OP", "what to work out", "sum", .choice = op_choice},
    {"quantile", 'q', CLI_TEXT, "Q", "the quantiles to print, from 0 to 1, as in 0.25,0.5,0.99",
     .repeats = true},
    {0},
};

static const cli_example examples[] = {
    {"reduce keys.npy --op max", "Prints the greatest key."},
    {"reduce quakes.csv --op mean --column mag", "Averages the cells of mag that have a value."},
    {"reduce quakes.csv --column mag --quantile 0.5,0.99",
     "Prints its median and 99th percentile."},
    {0},
};

const cli_command cli_reduce = {
    .name = "reduce",
    .summary = "sum, min, max, mean, norm, argmin, argmax, median or quantiles",
    .operands = "[FILE]",
    .most_operands = 1,
    .description =
        "Works out one number from all those in FILE. Integers are summed exactly, and a total "
        "that does not fit 64 bits is an error. Reals are summed in double precision, with the "
        "same result on every device.\n"
        "Missing cells are left out. A NaN makes the result nan, and is what argmin and argmax "
        "find. Those two give the first position, from 0, counting missing cells too. "
        "The median and quantiles interpolate between two values, as NumPy's do, and they alone "
        "can spill past --memory.",
    .options = {options, cli_column_option, cli_nan_option, cli_memory_options, cli_number_options,
                cli_input_options, cli_dialect_options},
    .examples = examples,
    .run = run_reduce,
};
