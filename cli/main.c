/* Finds the command, parses its arguments, opens the context and runs it. */
#include "ranks.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* By default libgomp's idle threads spin for some milliseconds. On a busy machine they so keep out
 * the very thread that they wait for, which made a spilling sort eight times as slow. */
__attribute__((constructor(101))) static void spin_briefly(void)
{
    if (!getenv("OMP_WAIT_POLICY"))
        setenv("GOMP_SPINCOUNT", "4000", 0);
}

/* The place of the command's name, which the common options may precede; argc if there is none. */
static int command_position(int argc, char **argv)
{
    int at = 1;
    while (at < argc && argv[at][0] == '-') {
        const char *word = argv[at++];
        for (const cli_option *option = cli_common_options; option->name; option++) {
            bool named = word[1] == '-' ? strcmp(word + 2, option->name) == 0
                                        : word[1] && word[1] == option->letter && !word[2];
            at += named && option->kind != CLI_FLAG && at < argc;
        }
    }
    return at;
}

static int execute(cli_run *run)
{
    if (cli_given(run, "help")) {
        cli_print_help(run->command);
        return CLI_DONE;
    }
    run->json = cli_given(run, "json");
    run->verbose = cli_given(run, "verbose");
    const char *device = run->command->ignores_device ? "cpu" : cli_text(run, "device");
    int code = cli_open_context(run, device);
    if (code == CLI_DONE) {
        cli_guard_outputs();
        cli_watch(run);
        code = run->command->run(run);
        cli_clear_progress();
    }
    if (code == CLI_DONE)
        code = cli_commit(run);
    cli_close_output();
    wk_close(run->ctx);
    return code;
}

static int without_command(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--version") == 0) {
            printf("warpkit %s\n", wk_version());
            return CLI_DONE;
        }
        if (strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0) {
            cli_print_overview();
            return CLI_DONE;
        }
    }
    return cli_usage_error(NULL, "a command is needed, as in: warpkit sort FILE");
}

static int help(const char *name)
{
    const cli_command *command = name ? cli_find_command(name) : NULL;
    if (name && !command)
        return cli_unknown_command(name);
    if (command)
        cli_print_help(command);
    else
        cli_print_overview();
    return CLI_DONE;
}

static int dispatch(int argc, char **argv)
{
    int at = command_position(argc, argv);
    if (at == argc)
        return without_command(argc, argv);
    if (strcmp(argv[at], "help") == 0)
        return help(at + 1 < argc && argv[at + 1][0] != '-' ? argv[at + 1] : NULL);
    cli_run run = {.command = cli_find_command(argv[at])};
    if (!run.command)
        return cli_unknown_command(argv[at]);
    memmove(argv + 2, argv + 1, (size_t)(at - 1) * sizeof *argv);
    int code = cli_parse(&run, argv + 2);
    if (code == CLI_DONE)
        code = execute(&run);
    free(run.operands);
    free(run.settings);
    return code;
}

/* A file opened in the place of a closed standard stream would receive what is printed. Each
 * substitute is open the wrong way round, so that using it still fails. */
static bool fill_closed_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", fd ? O_RDONLY : O_WRONLY) != fd)
            return false;
    return true;
}

int main(int argc, char **argv)
{
    if (!fill_closed_streams())
        return CLI_FAILED;
    cli_join_ranks(&argc, &argv);
    int code = dispatch(argc, argv);
    if ((fflush(stdout) != 0 || ferror(stdout)) && code == CLI_DONE)
        code = cli_fail("cannot write standard output");
    return cli_leave_ranks(code);
}
