#include "numbers.h"

#include <math.h>

static wk_type result_type(double alpha, const cli_numbers pair[2])
{
    if (pair[0].type == WK_F32 && pair[1].type == WK_F32)
        return WK_F32;
    if (alpha != floor(alpha) || fabs(alpha) >= 0x1p53 || pair[0].array->missing_count ||
        pair[1].array->missing_count)
        return WK_F64;
    if (alpha >= 0)
        return cli_common_type(pair);
    /* The result must be signed, so each array must fit beside an empty signed one. */
    for (int i = 0; i < 2; i++)
        if (cli_common_type((cli_numbers[]){pair[i], {.type = WK_I64}}) != WK_I64)
            return WK_F64;
    return WK_I64;
}

/* The library's integers wrap, which a file of results must not. */
static int check_fit(double alpha, const cli_numbers pair[2])
{
    __extension__ typedef __int128 wide;
    const wk_number *x = pair[0].values;
    const wk_number *y = pair[1].values;
    bool is_signed = pair[0].type == WK_I64;
    for (size_t i = 0; i < pair[0].count; i++) {
        wide exact = is_signed ? (wide)(int64_t)alpha * x[i].i64 + y[i].i64
                               : (wide)(int64_t)alpha * x[i].u64 + y[i].u64;
        if (is_signed ? exact != (int64_t)exact : exact != (uint64_t)exact)
            return cli_fail("the result overflows %s at position %zu (from 0): give the numbers as "
                            "reals",
                            wk_type_name(pair[0].type), i);
    }
    return CLI_DONE;
}

static int write_axpy(cli_run *run, double alpha, cli_numbers pair[2])
{
    cli_numbers *x = &pair[0];
    cli_numbers *y = &pair[1];
    wk_type type = result_type(alpha, pair);
    int code = cli_widen(run, x, type);
    if (code == CLI_DONE)
        code = cli_widen(run, y, type);
    if (code == CLI_DONE && !cli_is_real(type))
        code = check_fit(alpha, pair);
    if (code == CLI_DONE)
        code = cli_check(run, wk_axpy(run->ctx, type, alpha, x->values, y->values, y->count));
    if (code != CLI_DONE)
        return code;
    return cli_write_array(run, y->array->format, type, y->values, y->count, NULL);
}

static int run_axpy(cli_run *run)
{
    double alpha = 0;
    if (!cli_parse_real(run->operands[0], &alpha))
        return cli_usage_error(run, "ALPHA is a number, such as 2 or -0.5, not \"%s\"",
                               run->operands[0]);
    cli_numbers pair[2] = {{0}};
    int code = cli_read_pair(run, 1, pair);
    if (code == CLI_DONE)
        code = write_axpy(run, alpha, pair);
    cli_close_numbers(run, &pair[0]);
    cli_close_numbers(run, &pair[1]);
    return code;
}

static const cli_example examples[] = {
    {"axpy 1 x.npy y.npy -o sum.npy", "Adds two arrays."},
    {"axpy -1 before.txt after.txt", "Prints each number's change."},
    {0},
};

const cli_command cli_axpy = {
    .name = "axpy",
    .summary = "ALPHA times one array plus another",
    .operands = "ALPHA X Y",
    .least_operands = 3,
    .most_operands = 3,
    .description =
        "Writes ALPHA x + y for each pair of numbers, in the format of Y. Two f32 arrays "
        "give f32. Integers and a whole ALPHA give 64-bit integers, and an error if one "
        "does not fit. Anything else gives f64. A missing cell gives nan.",
    .options = {cli_columns_option, cli_number_options, cli_input_options, cli_dialect_options,
                cli_output_options},
    .examples = examples,
    .run = run_axpy,
};
