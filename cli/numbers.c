#include "numbers.h"

#include <math.h>
#include <string.h>

const cli_option cli_column_option[] = {
    {"column", 'c', CLI_TEXT, "COL", .help = "a table's column, by name or by number from 1"},
    {0},
};

const cli_option cli_columns_option[] = {
    {"column", 'c', CLI_TEXT, "COL",
     "a table's column, by name or by number from 1; give it twice for one in each file",
     .repeats = true},
    {0},
};

const cli_option cli_nan_option[] = {
    {"skip-nan", .help = "leave out NaNs too, and not only missing cells"},
    {0},
};

static int read_column(cli_run *run, int index, const char *column, cli_numbers *numbers)
{
    const char *path = index < run->operand_count ? run->operands[index] : "-";
    numbers->name = strcmp(path, "-") == 0 ? "standard input" : path;
    int code = cli_read_array(run, path, column, &numbers->input, &numbers->array);
    if (code == CLI_DONE) {
        numbers->type = numbers->array->type;
        numbers->values = numbers->array->values;
        numbers->count = numbers->array->count;
    }
    return code;
}

int cli_read_numbers(cli_run *run, int index, cli_numbers *numbers)
{
    return read_column(run, index, cli_text(run, "column"), numbers);
}

static bool shapes_clash(const wk_array *a, const wk_array *b)
{
    return a->dimensions > 1 && b->dimensions > 1 &&
           (a->dimensions != b->dimensions ||
            memcmp(a->shape, b->shape, (size_t)a->dimensions * sizeof *a->shape) != 0);
}

int cli_read_pair(cli_run *run, int index, cli_numbers pair[2])
{
    if (strcmp(run->operands[index], "-") == 0 && strcmp(run->operands[index + 1], "-") == 0)
        return cli_usage_error(run, "only one of the two files can be standard input");
    if (cli_text_at(run, "column", 2))
        return cli_usage_error(run, "give --column once for both files, or once for each");
    int code = read_column(run, index, cli_text_at(run, "column", 0), &pair[0]);
    if (code == CLI_DONE)
        code = read_column(run, index + 1, cli_text(run, "column"), &pair[1]);
    if (code != CLI_DONE)
        return code;
    if (pair[0].count != pair[1].count)
        return cli_fail("%s has %zu values, but %s has %zu: they must be the same length",
                        pair[0].name, pair[0].count, pair[1].name, pair[1].count);
    if (shapes_clash(pair[0].array, pair[1].array))
        return cli_fail("%s and %s have different shapes: reshape one of them", pair[0].name,
                        pair[1].name);
    return CLI_DONE;
}

static void free_own_values(cli_run *run, cli_numbers *numbers)
{
    if (numbers->array && numbers->values != numbers->array->values)
        wk_free(run->ctx, numbers->values);
}

void cli_close_numbers(cli_run *run, cli_numbers *numbers)
{
    free_own_values(run, numbers);
    wk_input_close(numbers->input);
}

bool cli_is_real(wk_type type)
{
    return cli_widest(type) == WK_F64;
}

wk_type cli_widest(wk_type type)
{
    wk_number_at(type, NULL, 0, &type);
    return type;
}

/* Whether a value is negative, or for an unsigned type too large for i64. */
static bool uses_top_bit(const cli_numbers *numbers)
{
    for (size_t i = 0; i < numbers->count; i++)
        if (wk_number_at(numbers->type, numbers->values, i, NULL).u64 >> 63)
            return true;
    return false;
}

wk_type cli_common_type(const cli_numbers pair[2])
{
    wk_type first = cli_widest(pair[0].type);
    wk_type second = cli_widest(pair[1].type);
    if (first == second)
        return first;
    if (first == WK_F64 || second == WK_F64)
        return WK_F64;
    if (!uses_top_bit(&pair[second == WK_U64]))
        return WK_I64;
    return uses_top_bit(&pair[second == WK_I64]) ? WK_F64 : WK_U64;
}

/* False if the integer changes. */
static bool round_to_real(wk_type type, wk_number *number)
{
    bool negative = type == WK_I64 && number->i64 < 0;
    uint64_t size = negative ? -number->u64 : number->u64;
    double real = (double)size;
    number->f64 = negative ? -real : real;
    return real < 0x1p64 && (uint64_t)real == size;
}

int cli_widen(cli_run *run, cli_numbers *numbers, wk_type type)
{
    if (numbers->type == type)
        return CLI_DONE;
    void *wide = NULL;
    int code = cli_check(run, wk_alloc(run->ctx, WK_HOST, numbers->count * 8, &wide));
    if (code != CLI_DONE)
        return code;
    const uint8_t *missing = numbers->array->missing;
    for (size_t i = 0; i < numbers->count; i++) {
        wk_type own = type;
        wk_number number = wk_number_at(numbers->type, numbers->values, i, &own);
        if (type == WK_F64 && own != WK_F64 && !round_to_real(own, &number)) {
            wk_free(run->ctx, wide);
            return cli_fail("%s: value %zu is an integer that f64 would round, and no integer type "
                            "holds both files: convert them to f64 if that will do",
                            numbers->name, i + 1);
        }
        if (type == WK_F64 && missing && missing[i])
            number.f64 = NAN;
        ((wk_number *)wide)[i] = number;
    }
    free_own_values(run, numbers);
    numbers->values = wide;
    numbers->type = type;
    return CLI_DONE;
}

void cli_note_missing(size_t missing, size_t rows)
{
    if (missing)
        cli_note("left out %zu of %zu rows, where a value is missing", missing, rows);
}

size_t cli_drop_missing(cli_numbers *columns, int column_count)
{
    const uint8_t *first = columns[0].array->missing;
    const uint8_t *last = columns[column_count - 1].array->missing;
    if (!first && !last)
        return 0;
    size_t rows = columns[0].count;
    for (cli_numbers *column = columns; column < columns + column_count; column++) {
        size_t bytes = wk_type_size(column->type);
        char *values = column->values;
        column->count = 0;
        for (size_t row = 0; row < rows; row++)
            if (!(first && first[row]) && !(last && last[row]))
                memmove(values + column->count++ * bytes, values + row * bytes, bytes);
    }
    cli_note_missing(rows - columns[0].count, rows);
    return rows - columns[0].count;
}

unsigned cli_nan_flag(const cli_run *run)
{
    return cli_given(run, "skip-nan") ? WK_SKIP_NAN : 0;
}

int cli_check_numbers(const cli_run *run, const cli_numbers *numbers, wk_status status)
{
    if (status == WK_BAD_INPUT)
        return cli_fail("%s: %s", numbers->name, wk_error(run->ctx));
    return cli_check(run, status);
}

/* By hand, since jansson's integers stop short of u64. As in arrays, nan and inf are strings. */
void cli_print_number(cli_run *run, const char *op, wk_type type, wk_number value, size_t count,
                      size_t missing)
{
    char text[WK_NUMBER_TEXT_BYTES];
    wk_number_text(type, &value, text);
    const char *quote = type == WK_F64 && !isfinite(value.f64) ? "\"" : "";
    if (!run->json)
        cli_print(run, "%s\n", text);
    else
        cli_print(run,
                  "{\n  \"op\": \"%s\",\n  \"value\": %s%s%s,\n  \"type\": \"%s\",\n"
                  "  \"count\": %zu,\n  \"missing\": %zu\n}\n",
                  op, quote, text, quote, wk_type_name(type), count, missing);
}
