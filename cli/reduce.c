#include "numbers.h"

typedef enum { SUM, MIN, MAX, MEAN, NORM, ARGMIN, ARGMAX } operation;

static const char *op_choice(int index)
{
    return (const char *[]){"sum", "min", "max", "mean", "norm", "argmin", "argmax", NULL}[index];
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

static int run_reduce(cli_run *run)
{
    operation op = (operation)cli_choice(run, "op");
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
    {0},
};

static const cli_example examples[] = {
    {"reduce keys.npy --op max", "Prints the greatest key."},
    {"reduce quakes.csv --op mean --column mag", "Averages the cells of mag that have a value."},
    {0},
};

const cli_command cli_reduce = {
    .name = "reduce",
    .summary = "sum, min, max, mean, norm, argmin or argmax",
    .operands = "[FILE]",
    .most_operands = 1,
    .description =
        "Works out one number from all those in FILE. Integers are summed exactly, and a total "
        "that does not fit 64 bits is an error. Reals are summed in double precision, with the "
        "same result on every device.\n"
        "Missing cells are left out. A NaN makes the result nan, and is what argmin and argmax "
        "find. Those two give the first position, from 0, counting missing cells too.",
    .options = {options, cli_column_option, cli_nan_option, cli_number_options, cli_input_options,
                cli_dialect_options},
    .examples = examples,
    .run = run_reduce,
};
