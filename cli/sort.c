/* sort, merge and group. */
#include "data.h"
#include "ranks.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

extern const cli_command cli_merge, cli_group;

/* For an option that not all three have. */
static bool has(const cli_run *run, const char *name)
{
    for (int i = 0; i < run->setting_count; i++)
        if (strcmp(run->settings[i].option->name, name) == 0)
            return true;
    return false;
}

static bool merges(const cli_run *run)
{
    return run->command == &cli_merge || has(run, "merge");
}

static int add_files_and_columns(cli_run *run, wk_input *input)
{
    int from_stdin = 0;
    for (int i = 0; i < run->operand_count; i++)
        from_stdin += strcmp(run->operands[i], "-") == 0;
    if (merges(run) && from_stdin > 1)
        return cli_usage_error(run, "only one of the files can be standard input");
    cli_note_if_typed(run->operands[0]);
    wk_status st = run->operand_count ? WK_OK : wk_input_add_file(input, NULL);
    for (int i = 0; i < run->operand_count && st == WK_OK; i++)
        st = wk_input_add_file(input, run->operands[i]);
    for (int i = 0; cli_text_at(run, "by", i) && st == WK_OK; i++)
        st = wk_input_add_column(input, cli_text_at(run, "by", i));
    return cli_check(run, st);
}

/* GNU sort's sizes count K without a unit; b is bytes, and % a share of the machine's memory. */
static int read_memory(cli_run *run, uint64_t *bytes)
{
    const char *size = cli_text(run, "buffer-size");
    *bytes = cli_count(run, "memory");
    if (!size)
        return CLI_DONE;
    static const char units[] = "bKMGT";
    char *end = NULL;
    double count = (double)strtoull(size, &end, 10);
    const char *unit = strchr(units, !*end ? 'K' : *end == 'b' ? 'b' : *end & ~0x20);
    if (cli_given(run, "memory") || *size < '0' || *size > '9' || (*end && end[1]) ||
        (*end != '%' && !(unit && *unit)))
        return cli_usage_error(run, "-S takes a size such as 500M or 25%%, in place of --memory");
    count = *end == '%' ? count / 100 * (double)sysconf(_SC_PHYS_PAGES) * (double)getpagesize()
                        : ldexp(count, 10 * (int)(unit - units));
    *bytes = (uint64_t)fmin(fmax(count, 4096), 0x1p60);
    return CLI_DONE;
}

int cli_limit_memory(cli_run *run, wk_file_sort *sort)
{
    uint64_t memory = 0;
    int code = read_memory(run, &memory);
    if (code == CLI_DONE)
        code = cli_check(run, wk_file_sort_set_memory(sort, memory));
    if (code == CLI_DONE)
        code = cli_check(run, wk_file_sort_set_temporary_folder(sort, cli_text(run, "temp-dir")));
    return code;
}

static int configure(cli_run *run, wk_file_sort *sort)
{
    bool own_command = run->command == &cli_merge;
    int code = cli_limit_memory(run, sort);
    if (code != CLI_DONE)
        return code;
    if (!own_command && merges(run) && cli_given(run, "algo"))
        return cli_usage_error(run, "--merge takes no --algo: warpkit merge has its own");
    unsigned flags =
        (cli_given(run, "reverse") ? WK_DESCENDING : 0U) | (has(run, "unique") ? WK_UNIQUE : 0U) |
        (has(run, "index") ? WK_POSITIONS : 0U) | (has(run, "count") ? WK_COUNTS : 0U) |
        (cli_goes_into_json(run) ? WK_NO_UTF16 : 0U) | (has(run, "force") ? WK_FORCE : 0U);
    wk_status st = wk_file_sort_set_flags(sort, flags);
    if (st == WK_OK && run->command != &cli_group)
        st = own_command ? wk_file_sort_set_merge_algorithm(sort, cli_text(run, "algo"))
                         : wk_file_sort_set_algorithm(sort, cli_text(run, "algo"));
    if (st == WK_OK && cli_given(run, "top"))
        st = wk_file_sort_set_top(sort, cli_count(run, "top"));
    if (st == WK_OK && run->command != &cli_group)
        st = wk_file_sort_set_output_format(sort, cli_output_format(run, WK_FORMAT_AUTO));
    return cli_check(run, st);
}

static int check_order(cli_run *run, wk_file_sort *sort, wk_input *input)
{
    if (!cli_leads())
        return CLI_DONE;
    int code = cli_check(run, wk_file_sort_check(sort, input));
    const wk_file_report *report = wk_file_sort_report(sort);
    if (code == CLI_DONE && run->json)
        code = cli_report_json(run, json_pack("{sb sI so}", "sorted", !report->disorder, "count",
                                              (json_int_t)report->items_read, "disorder",
                                              cli_json_text(report->disorder)));
    if (code != CLI_DONE || !report->disorder)
        return code;
    return has(run, "check-quietly") ? CLI_FAILED : cli_fail("%s", report->disorder);
}

static const char *op_choice(int index)
{
    /* In the order of wk_op. */
    return (const char *[]){"sum", "min", "max", "mean", "count", NULL}[index];
}

static int run_job(cli_run *run, wk_file_sort *sort, wk_input *input, wk_output *output)
{
    if (run->command == &cli_group) {
        const char *column = cli_text(run, "column");
        wk_op usual = column ? WK_OP_SUM : WK_OP_COUNT;
        wk_op op = cli_given(run, "op") ? (wk_op)cli_choice(run, "op") : usual;
        return cli_check(run, wk_file_sort_group(sort, input, op, column, output));
    }
    if ((merges(run) || has(run, "count")) && cli_rank_count() > 1)
        return cli_usage_error(run, "ranks neither merge nor count: use plain warpkit");
    if (merges(run) || has(run, "count"))
        return cli_check(
            run, (merges(run) ? wk_file_sort_merge : wk_file_sort_run)(sort, input, output));
    return cli_sort_files(run, sort, input, output);
}

static int write_sorted(cli_run *run, wk_file_sort *sort, wk_input *input)
{
    wk_output *output = NULL;
    int code = cli_begin_data(run, sort, &output);
    if (code == CLI_DONE)
        code = run_job(run, sort, input, output);
    const wk_file_report *report = wk_file_sort_report(sort);
    json_t *about =
        json_pack("{ss sI sI sI ss ss}", "format", wk_format_name(report->input_format), "count",
                  (json_int_t)report->items_read, "written", (json_int_t)report->items_written,
                  "runs", (json_int_t)report->runs, "device", wk_last_device(run->ctx), "method",
                  wk_last_method(run->ctx));
    if (report->shape) {
        json_t *shape = json_array();
        for (int axis = 0; axis < report->dimensions; axis++)
            json_array_append_new(shape, json_integer((json_int_t)report->shape[axis]));
        json_object_set_new(about, "shape", shape);
    }
    if (code == CLI_DONE && report->shape && report->items_read > 1 &&
        report->items_read == report->items_written && report->shape[report->dimensions - 1] == 1)
        cli_note("the array is sorted along its last axis, which has one element, so nothing has "
                 "moved: flatten it, as with array.ravel()");
    return cli_end_data(run, output, code, about);
}

static int run_sort(cli_run *run)
{
    static const char *const need_output[] = {"output", "output-format", "index", "top"};
    bool check = has(run, "check") || has(run, "check-quietly");
    for (size_t i = 0; check && i < sizeof need_output / sizeof *need_output; i++)
        if (cli_given(run, need_output[i]))
            return cli_usage_error(run, "--check writes nothing, so it cannot take --%s",
                                   need_output[i]);
    wk_input *input = NULL;
    wk_file_sort *sort = NULL;
    int code = cli_open_input(run, &input);
    if (code == CLI_DONE)
        code = add_files_and_columns(run, input);
    if (code == CLI_DONE)
        code = cli_check(run, wk_file_sort_open(run->ctx, &sort));
    if (code == CLI_DONE)
        code = configure(run, sort);
    if (code == CLI_DONE)
        code = check ? check_order(run, sort, input) : write_sorted(run, sort, input);
    wk_file_sort_close(sort);
    wk_input_close(input);
    return code;
}

static const char *sort_choice(int index)
{
    return wk_sort_algorithm(index) ? wk_sort_algorithm(index)->name : NULL;
}

static const char *merge_choice(int index)
{
    return wk_merge_algorithm(index) ? wk_merge_algorithm(index)->name : NULL;
}

static const cli_option options[] = {
    {"by", 0, CLI_TEXT, "COL[:desc]",
     "a column to sort by: its name, or its number from 1. A suffix such as :text, :natural, "
     ":number or "
     ":date overrides what it seems to hold",
     .repeats = true},
    {"reverse", 'r', .help = "turn the direction of every key; missing values stay last"},
    {"unique", 'u', .help = "of rows with equal keys, keep only the first"},
    {"top", 0, CLI_COUNT, "K", .help = "write only the first K of the order"},
    {"count", .help = "as --unique, with how many rows each stands for before it"},
    {"index", .help = "write the positions, from 0, in place of the rows"},
    {0},
};

const cli_option cli_memory_options[] = {
    {"memory", 0, CLI_SIZE, "SIZE",
     .help = "beyond this much, as in 500M or 2G, spill to temporary files (default: most of what "
             "is free)"},
    {"buffer-size", 'S', CLI_TEXT, "SIZE",
     .help = "--memory as GNU sort spells it, as in 500M or 25%"},
    {"temp-dir", 'T', CLI_PATH, "DIR", .help = "where to spill (default: TMPDIR, or /tmp)"},
    {0},
};

static const cli_option sort_options[] = {
    {"check", 'c', .help = "write nothing, and exit with 1 unless the input is in order"},
    {"check-quietly", 'C', .help = "the same, without a message"},
    {"merge", 'm', .help = "merge files that are each in order"},
    {"algo", 0, CLI_TEXT, "A", "the algorithm; all give the same result", "radix",
     .choice = sort_choice},
    {"force", .help = "let odd-even and insertion sort any number of keys, however long it takes"},
    {0},
};

static const cli_option merge_options[] = {
    {"algo", 0, CLI_TEXT, "A", "the algorithm; both give the same result", "path",
     .choice = merge_choice},
    {0},
};

const cli_command cli_sort = {
    .name = "sort",
    .summary = cli_sort_summary,
    .operands = "[FILE]...",
    .most_operands = CLI_ANY_NUMBER,
    .description = cli_sort_description,
    .options = {options, cli_memory_options, sort_options, cli_key_options, cli_input_options,
                cli_dialect_options, cli_output_options, cli_gnu_options},
    .examples = cli_sort_examples,
    .run = run_sort,
};

static const cli_example merge_examples[] = {
    {"merge a.npy b.npy -o both.npy", "Merges two sorted arrays."},
    {"merge monday.csv tuesday.csv --by time",
     "Merges two tables that are each in order of time, below one header."},
    {0},
};

const cli_command cli_merge = {
    .name = "merge",
    .summary = "merge sorted files into one",
    .operands = "A B...",
    .least_operands = 2,
    .most_operands = CLI_ANY_NUMBER,
    .description = "Merges arrays, files of lines or tables, read as sort reads them. Each must "
                   "already be in the order that the options describe; if one is not, the message "
                   "says where, and nothing is written. Of equal keys, those of A come first, and "
                   "--index counts through A and then B.",
    .options = {options, cli_memory_options, merge_options, cli_key_options, cli_input_options,
                cli_dialect_options, cli_output_options, cli_gnu_options},
    .examples = merge_examples,
    .run = run_sort,
};

static const cli_option group_options[] = {
    {"by", 0, CLI_TEXT, "COL[:desc]", "a column whose values make the groups, as in sort",
     .repeats = true},
    {"op", 0, CLI_TEXT, "OP", "what to work out for each (default: sum with a --column)",
     .choice = op_choice},
    {"column", 'c', CLI_TEXT, "COL", .help = "the numbers for that, by name or by number from 1"},
    {"reverse", 'r', .help = "turn the order of the groups; missing keys stay last"},
    {"top", 0, CLI_COUNT, "K", .help = "write only the first K groups"},
    {0},
};

static const cli_example group_examples[] = {
    {"group sales.csv --by region", "Counts the rows of each region."},
    {"group sales.csv --by region --op mean --column amount", "Also averages their amounts."},
    {0},
};

const cli_command cli_group = {
    .name = "group",
    .summary = "count, sum, min, max or mean for each key of a table",
    .operands = "[FILE]...",
    .most_operands = CLI_ANY_NUMBER,
    .description =
        "Prints CSV with a row for each group of equal keys, in their order: the keys, "
        "the count of rows, and the result. Tables are read as sort reads them, at any "
        "size. Missing cells and NaNs are left out of the result, and sums do not depend "
        "on the order of the rows.",
    .options = {group_options, cli_memory_options, cli_key_options, cli_input_options,
                cli_dialect_options},
    .examples = group_examples,
    .run = run_sort,
};
