#include "numbers.h"

#include <string.h>

static int write_scan(cli_run *run, cli_numbers *x)
{
    int code = cli_is_real(x->type) ? CLI_DONE : cli_widen(run, x, cli_widest(x->type));
    if (code != CLI_DONE)
        return code;
    size_t bytes = wk_type_size(x->type);
    for (size_t i = 0; x->array->missing && i < x->count; i++)
        if (x->array->missing[i])
            memset((char *)x->values + i * bytes, 0, bytes);
    if (x->array->missing_count)
        cli_note("counted %zu missing values as 0", x->array->missing_count);
    unsigned flags =
        WK_NO_WRAP | cli_nan_flag(run) | (cli_given(run, "exclusive") ? WK_EXCLUSIVE : 0);
    code = cli_check_numbers(run, x,
                             wk_scan(run->ctx, x->type, x->values, x->values, x->count, flags));
    if (code != CLI_DONE)
        return code;
    return cli_write_array(run, x->array->format, x->type, x->values, x->count, NULL);
}

static int run_scan(cli_run *run)
{
    cli_numbers x = {0};
    int code = cli_read_numbers(run, 0, &x);
    if (code == CLI_DONE)
        code = write_scan(run, &x);
    cli_close_numbers(run, &x);
    return code;
}

static const cli_option options[] = {
    {"exclusive", .help = "stop each sum before its own element, so that the first is 0"},
    {"skip-nan", .help = "a NaN adds nothing, as a missing cell does"},
    {0},
};

static const cli_example examples[] = {
    {"scan rain.csv --column mm", "Prints the running total of a column."},
    {"scan sizes.npy --exclusive -o offsets.npy", "Turns sizes into starting offsets."},
    {0},
};

const cli_command cli_scan = {
    .name = "scan",
    .summary = "prefix sums",
    .operands = "[FILE]",
    .most_operands = 1,
    .description = "Writes the prefix sums (running totals) of the numbers in FILE, in its format. "
                   "Integers become "
                   "64-bit, and a sum that does not fit is an error. Reals keep their type, and "
                   "are summed in double precision. A missing cell adds nothing.",
    .options = {options, cli_column_option, cli_number_options, cli_input_options,
                cli_dialect_options, cli_output_options},
    .examples = examples,
    .run = run_scan,
};
