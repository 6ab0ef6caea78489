#include "data.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *format_choice(int index)
{
    return wk_format_name((wk_format)index);
}

enum { SCOPES = WK_INPUT_GNU + 1, MOST_OPTIONS = 24 };
cli_option cli_dialect_options[MOST_OPTIONS], cli_input_options[MOST_OPTIONS],
    cli_key_options[MOST_OPTIONS], cli_gnu_options[MOST_OPTIONS];

static const char *number_type_choice(int index)
{
    const char *choice = cli_key_options[0].choice(index);
    return choice && strcmp(choice, "date") != 0 ? choice : NULL;
}

const cli_option cli_number_options[] = {
    {"type", 0, CLI_TEXT, "T", "what the numbers are, where it is not to be inferred",
     .choice = number_type_choice},
    {0},
};

static cli_option *const by_scope[SCOPES] = {[WK_INPUT_DIALECT] = cli_dialect_options,
                                             [WK_INPUT_TABLE] = cli_input_options,
                                             [WK_INPUT_KEYS] = cli_key_options,
                                             [WK_INPUT_GNU] = cli_gnu_options};

__attribute__((constructor)) static void list_input_options(void)
{
    size_t counts[SCOPES] = {0};
    const wk_input_option *o = NULL;
    for (int i = 0; (o = wk_input_option_at(i)) && counts[o->scope] + 1 < MOST_OPTIONS; i++)
        by_scope[o->scope][counts[o->scope]++] = (cli_option){o->name,
                                                              o->letter,
                                                              o->value_name ? CLI_TEXT : CLI_FLAG,
                                                              o->value_name,
                                                              o->help,
                                                              .choice = o->choice,
                                                              .repeats = o->repeats};
}

const cli_option cli_output_options[] = {
    {"output-format", 0, CLI_TEXT, "F", "in place of what the name after -o says",
     .choice = format_choice},
    {0},
};

static bool is_for_input(const cli_option *given)
{
    for (size_t t = 0; t < SCOPES; t++)
        for (const cli_option *option = by_scope[t]; option->name; option++)
            if (option == given)
                return true;
    return given == cli_number_options;
}

int cli_open_input(cli_run *run, wk_input **input)
{
    if ((cli_given(run, "header") || cli_given(run, "header-rows")) && cli_given(run, "no-header"))
        return cli_usage_error(run, "--no-header contradicts --header and --header-rows");
    wk_status st = wk_input_open(run->ctx, input);
    for (int i = 0; i < run->setting_count && st == WK_OK; i++) {
        const cli_option *option = run->settings[i].option;
        if (is_for_input(option))
            st = wk_input_set(*input, option->name,
                              option->kind == CLI_FLAG ? NULL : run->settings[i].value);
    }
    return cli_check(run, st);
}

int cli_open_column(cli_run *run, const char *path, const char *column, wk_input **input)
{
    int code = cli_open_input(run, input);
    if (code != CLI_DONE)
        return code;
    cli_note_if_typed(path);
    wk_status st = wk_input_add_file(*input, path);
    if (st == WK_OK && column)
        st = wk_input_add_column(*input, column);
    wk_output *output = NULL;
    if (st == WK_OK && (code = cli_output(run, &output)) != CLI_DONE)
        return code;
    if (st == WK_OK)
        st = wk_output_watch_input(output, *input);
    return cli_check(run, st);
}

int cli_read_array(cli_run *run, const char *path, const char *column, wk_input **input,
                   const wk_array **array)
{
    *array = NULL;
    int code = cli_open_column(run, path, column, input);
    return code == CLI_DONE ? cli_check(run, wk_input_read(*input, array)) : code;
}

static bool goes_to_stdout(const cli_run *run)
{
    const char *path = cli_text(run, "output");
    return !path || strcmp(path, "-") == 0;
}

bool cli_goes_into_json(const cli_run *run)
{
    return run->json && goes_to_stdout(run);
}

wk_format cli_output_format(const cli_run *run, wk_format usual)
{
    if (cli_goes_into_json(run))
        return WK_FORMAT_TEXT;
    int chosen = cli_choice(run, "output-format");
    wk_format format = chosen > 0 ? (wk_format)chosen : wk_format_of_path(cli_text(run, "output"));
    if (format != WK_FORMAT_AUTO)
        return format;
    return goes_to_stdout(run) && isatty(STDOUT_FILENO) ? WK_FORMAT_TEXT : usual;
}

int cli_write_array(cli_run *run, wk_format usual, wk_type type, const void *values, size_t count,
                    json_t *about)
{
    about = about ? about : json_object();
    json_object_set_new(about, "count", json_integer((json_int_t)count));
    json_object_set_new(about, "type", json_string(wk_type_name(type)));
    wk_output *output = NULL;
    int code = cli_begin_data(run, NULL, &output);
    if (code == CLI_DONE)
        code = cli_check(
            run, wk_output_write_array(output, cli_output_format(run, usual), type, values, count));
    return cli_end_data(run, output, code, about);
}
