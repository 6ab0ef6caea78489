/* All that goes to stderr: failures, the phases of --verbose, and the progress bar. */
#include "ranks.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Work that ends sooner shows no bar at all. */
static const double FIRST_DRAW_S = 0.5;
static const double REDRAW_S = 0.1;
enum { BAR_COLUMNS = 30 };

static double next_draw_s;
static bool has_bar, bar_shown;

static char *kept;
static size_t kept_room;

void cli_keep_messages(char *last, size_t room)
{
    kept = last;
    kept_room = room;
}

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void cli_clear_progress(void)
{
    if (bar_shown)
        fputs("\r\033[K", stderr);
    bar_shown = false;
}

void cli_show_progress(const char *phase, uint64_t done, uint64_t total, const char *note)
{
    double now = now_s();
    if (!has_bar || now < next_draw_s)
        return;
    next_draw_s = now + REDRAW_S;
    bar_shown = true;
    if (total == 0) {
        fprintf(stderr, "\r%s: %llu\033[K", phase, (unsigned long long)done);
        return;
    }
    double share = done < total ? (double)done / (double)total : 1.0;
    char bar[BAR_COLUMNS + 1] = "";
    memset(bar, '-', BAR_COLUMNS);
    memset(bar, '#', (size_t)(share * BAR_COLUMNS));
    fprintf(stderr, "\r%s [%s] %3.0f%%%s\033[K", phase, bar, 100 * share, note);
}

static int draw_progress(void *user, const char *phase, uint64_t done, uint64_t total)
{
    /* Results that go to the same terminal must not find the bar in their way. */
    if (strcmp(phase, "write") == 0 && user)
        cli_clear_progress();
    else
        cli_show_progress(phase, done, total, "");
    return 0;
}

static void show_phase(void *user, const char *phase, const char *device, const char *method,
                       double elapsed_ms)
{
    (void)user;
    cli_clear_progress();
    fprintf(stderr, "%-10s %-6s %10.3f ms  %s\n", phase, device, elapsed_ms, method);
}

void cli_watch(cli_run *run)
{
    if (run->verbose)
        wk_set_phase_callback(run->ctx, show_phase, NULL);
    const char *terminal = getenv("TERM");
    if (!kept && isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0)) {
        has_bar = true;
        next_draw_s = now_s() + FIRST_DRAW_S;
        bool shares_terminal = !cli_given(run, "output") && isatty(STDOUT_FILENO);
        wk_set_progress_callback(run->ctx, draw_progress, shares_terminal ? run : NULL);
    }
}

__attribute__((format(printf, 1, 0))) static void say(const char *format, va_list arguments)
{
    char message[4096];
    vsnprintf(message, sizeof message, format, arguments);
    /* A message may quote a file, whose control codes must not reach the terminal. */
    for (char *at = message; *at; at++)
        if (((unsigned char)*at < ' ' && *at != '\n' && *at != '\t') || *at == 0x7F)
            *at = '?';
    cli_clear_progress();
    if (kept)
        snprintf(kept, kept_room, "%s", message);
    else
        fprintf(stderr, "warpkit: %s\n", message);
}

void cli_note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
}

void cli_note_if_typed(const char *path)
{
    if ((!path || strcmp(path, "-") == 0) && isatty(STDIN_FILENO))
        cli_note("reading what you type, until Ctrl-D; name a file to read that instead");
}

int cli_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
    return CLI_FAILED;
}

int cli_usage_error(const cli_run *run, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
    if (!kept)
        fprintf(stderr, "See: %s %s%s--help\n", cli_program, run ? run->command->name : "",
                run ? " " : "");
    return CLI_USAGE;
}

int cli_check(const cli_run *run, wk_status status)
{
    if (status == WK_OK)
        return CLI_DONE;
    if (status == WK_BAD_ARGUMENT)
        return cli_usage_error(run, "%s", wk_error(run->ctx));
    cli_note("%s", wk_error(run->ctx));
    return status == WK_NO_DEVICE ? CLI_NO_DEVICE : CLI_FAILED;
}
