#include "numbers.h"

static int print_dot(cli_run *run, cli_numbers pair[2])
{
    wk_type type = pair[0].type == pair[1].type ? pair[0].type : cli_common_type(pair);
    int code = cli_widen(run, &pair[0], type);
    if (code == CLI_DONE)
        code = cli_widen(run, &pair[1], type);
    if (code != CLI_DONE)
        return code;
    size_t missing = cli_drop_missing(pair, 2);
    wk_number total = {0};
    code = cli_check(run, wk_dot(run->ctx, type, pair[0].values, pair[1].values, pair[0].count,
                                 &total, cli_nan_flag(run)));
    if (code == CLI_DONE)
        cli_print_number(run, "dot", cli_widest(type), total, pair[0].count, missing);
    return code;
}

static int run_dot(cli_run *run)
{
    cli_numbers pair[2] = {{0}};
    int code = cli_read_pair(run, 0, pair);
    if (code == CLI_DONE)
        code = print_dot(run, pair);
    cli_close_numbers(run, &pair[0]);
    cli_close_numbers(run, &pair[1]);
    return code;
}

static const cli_example examples[] = {
    {"dot a.npy b.npy", "Prints the dot product."},
    {"dot sales.csv sales.csv -c price -c units", "Totals price times units over a table's rows."},
    {0},
};

const cli_command cli_dot = {
    .name = "dot",
    .summary = "the dot product of two arrays",
    .operands = "A B",
    .least_operands = 2,
    .most_operands = 2,
    .description = "Sums the products of the numbers in A and B, which must be as many. For "
                   "integers the sum is exact, and an error if it does not fit 64 bits. A row in "
                   "which either cell is missing is left out.",
    .options = {cli_columns_option, cli_nan_option, cli_number_options, cli_input_options,
                cli_dialect_options},
    .examples = examples,
    .run = run_dot,
};
