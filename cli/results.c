/* A command's results: the output, what a signal does to it, and JSON. */
#include "data.h"
#include "ranks.h"

#include <math.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <utf8proc.h>

/* Where the signal handler finds them. */
static wk_output *main_output;
static wk_output *side_output;

static int output_code; /* of a failure that has been reported */
static bool committed;

static void end_on_signal(int number)
{
    wk_output_abandon(main_output);
    wk_output_abandon(side_output);
    raise(number);
}

void cli_guard_outputs(void)
{
    static const int endings[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGALRM, SIGXCPU};
    struct sigaction action = {.sa_handler = end_on_signal, .sa_flags = (int)SA_RESETHAND};
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
        struct sigaction before;
        if (sigaction(endings[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(endings[i], &action, NULL);
    }
    /* A write past the limit on file size then fails with a message, as on a full disk. */
    signal(SIGXFSZ, SIG_IGN);
}

static void close_guarded(wk_output *volatile *guarded)
{
    wk_output *output = *guarded;
    wk_output_abandon(output);
    *guarded = NULL;
    wk_output_close(output);
}

void cli_close_output(void)
{
    close_guarded(&main_output);
}

static bool writes_arrays(const cli_command *command)
{
    bool found = false;
    for (int t = 0; t < CLI_MOST_TABLES; t++)
        found |= command->options[t] == cli_output_options;
    return found;
}

/* A name can promise a format that the command does not write. */
static int check_output_name(const cli_run *run, const char *path)
{
    static const char *const foreign[] = {".xlsx", ".xls", ".ods", ".parquet", ".npz",
                                          ".zip",  ".bz2", ".xz",  ".lz4"};
    if (wk_format_of_path(path) == WK_FORMAT_NPY && !writes_arrays(run->command))
        return cli_usage_error(
            run, "%s writes text, and %s is the name of a NumPy array: end it in .csv or .txt",
            run->command->name, path);
    const char *ending = path ? strrchr(path, '.') : NULL;
    for (size_t i = 0; ending && i < sizeof foreign / sizeof *foreign; i++)
        if (strcasecmp(ending, foreign[i]) == 0)
            cli_note("note: %s will not be what its name says, since warpkit writes no %s files",
                     path, ending);
    return CLI_DONE;
}

int cli_output(cli_run *run, wk_output **output)
{
    if (!main_output && output_code == CLI_DONE) {
        const char *path =
            run->command->output_is_folder || !cli_leads() ? NULL : cli_text(run, "output");
        output_code = check_output_name(run, path);
        if (output_code == CLI_DONE)
            output_code = cli_check(run, wk_output_open(run->ctx, path, &main_output));
    }
    *output = main_output;
    return output_code;
}

int cli_commit(cli_run *run)
{
    if (main_output && !committed && output_code == CLI_DONE) {
        cli_clear_progress();
        output_code = cli_check(run, wk_output_commit(main_output));
        committed = true;
    }
    return output_code;
}

void cli_print(cli_run *run, const char *format, ...)
{
    wk_output *output = NULL;
    if (cli_output(run, &output) != CLI_DONE)
        return;
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) {
        output_code = cli_fail("out of memory");
        return;
    }
    cli_clear_progress();
    wk_output_write(output, text, (size_t)length);
    free(text);
}

int cli_write_file(cli_run *run, const char *path, const void *bytes, size_t count)
{
    wk_status st = wk_output_open(run->ctx, path, &side_output);
    if (st == WK_OK)
        st = wk_output_write(side_output, bytes, count);
    if (st == WK_OK)
        st = wk_output_commit(side_output);
    close_guarded(&side_output);
    return cli_check(run, st);
}

/* ---- JSON ---- */

static char *dump(json_t *object)
{
    char *text = object ? json_dumps(object, JSON_INDENT(2)) : NULL;
    json_decref(object);
    return text;
}

int cli_print_json(cli_run *run, json_t *object)
{
    char *text = dump(object);
    if (!text)
        return cli_fail("out of memory");
    cli_print(run, "%s\n", text);
    free(text);
    return output_code;
}

int cli_report_json(cli_run *run, json_t *object)
{
    char *text = dump(object);
    int code = text ? cli_commit(run) : cli_fail("out of memory");
    if (code == CLI_DONE)
        puts(text);
    free(text);
    return code;
}

json_t *cli_json_real(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *cli_json_bytes(const char *bytes, size_t count)
{
    static const char replacement[] = {'\xEF', '\xBF', '\xBD'};
    char *clean = malloc(sizeof replacement * count + 1);
    size_t used = 0;
    for (size_t at = 0; clean && at < count;) {
        utf8proc_ssize_t read = utf8proc_iterate((const utf8proc_uint8_t *)bytes + at,
                                                 (utf8proc_ssize_t)(count - at), &(int32_t){0});
        size_t length = read > 0 ? (size_t)read : 0;
        memcpy(clean + used, length ? bytes + at : replacement,
               length ? length : sizeof replacement);
        used += length ? length : sizeof replacement;
        at += length ? length : 1;
    }
    json_t *string = clean ? json_stringn_nocheck(clean, used) : NULL;
    free(clean);
    return string;
}

json_t *cli_json_text(const char *text)
{
    return text ? cli_json_bytes(text, strlen(text)) : json_null();
}
