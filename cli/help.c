/* --help, written from the tables. */
#include "ranks.h"

#include <stdio.h>
#include <string.h>

enum { PAGE_COLUMNS = 80, OPTION_COLUMNS = 26, COMMAND_COLUMNS = 14 };

/* Prints text from the given column on, wrapped at indent, and ends the line. */
static void print_wrapped(const char *text, int column, int indent)
{
    bool line_begun = false;
    while (*text) {
        int length = (int)strcspn(text, " \n");
        if (line_begun && column + 1 + length > PAGE_COLUMNS) {
            putchar('\n');
            column = 0;
            line_begun = false;
        }
        if (length > 0)
            column += printf("%*s%.*s", line_begun ? 1 : indent - column, "", length, text);
        line_begun = line_begun || length > 0;
        text += length;
        if (*text == '\n') {
            putchar('\n');
            column = 0;
            line_begun = false;
        }
        text += *text != '\0';
    }
    putchar('\n');
}

static void append(char *text, size_t room, const char *first, const char *second)
{
    size_t used = strlen(text);
    snprintf(text + used, room - used, "%s%s", first, second);
}

static void print_option(const cli_command *command, const cli_option *option)
{
    bool folder = command->output_is_folder && strcmp(option->name, "output") == 0;
    char letter = cli_letter_of(command, option);
    int column = letter ? printf("  -%c, ", letter) : printf("      ");
    column += printf("--%s", option->name);
    if (option->kind != CLI_FLAG)
        column += printf(" %s", folder ? "DIR" : option->value_name);
    if (column + 2 > OPTION_COLUMNS) {
        putchar('\n');
        column = 0;
    }
    char text[2048] = "";
    append(text, sizeof text, folder ? "the folder for the results" : option->help, "");
    for (int i = 0; option->choice && !option->idea && option->choice(i); i++)
        append(text, sizeof text, i ? ", " : ": ", option->choice(i));
    if (option->fallback) {
        append(text, sizeof text, " (default ", option->fallback);
        append(text, sizeof text, ")", "");
    }
    if (option->repeats)
        append(text, sizeof text, "; may be repeated", "");
    print_wrapped(text, column, OPTION_COLUMNS);
    const char *idea = NULL;
    for (int i = 0; option->idea && option->idea(i, &idea); i++)
        print_wrapped(idea, printf("%10s%s", "", option->choice(i)), OPTION_COLUMNS);
}

void cli_print_help(const cli_command *command)
{
    printf("Usage: %s %s [OPTION]...%s%s\n\n", cli_program, command->name,
           command->operands ? " " : "", command->operands ? command->operands : "");
    if (*cli_preface)
        print_wrapped(cli_preface, 0, 0);
    print_wrapped(command->description ? command->description : command->summary, 0, 0);
    printf("\nOptions:\n");
    const cli_option *option = NULL;
    for (int i = 0; (option = cli_option_at(command, i)); i++)
        print_option(command, option);
    printf("\nExamples:\n");
    for (const cli_example *example = command->examples; example && example->arguments; example++) {
        printf("  %s %s\n", cli_launch, example->arguments);
        print_wrapped(example->effect, 0, 6);
    }
}

void cli_print_overview(void)
{
    printf("Usage: %s COMMAND [ARGUMENT]...\n\n"
           "GPU algorithms for files, with the same answers on the GPU and the CPU.\n\n"
           "Commands:\n",
           cli_program);
    for (const cli_command *const *command = cli_commands; *command; command++)
        print_wrapped((*command)->summary, printf("  %s", (*command)->name), COMMAND_COLUMNS);
    printf("\nOptions of every command:\n");
    for (const cli_option *option = cli_common_options; option->name; option++)
        print_option(&(cli_command){0}, option);
    printf("\nExamples:\n");
    for (const cli_command *const *command = cli_commands; *command; command++)
        if ((*command)->examples)
            printf("  %s %s\n", cli_launch, (*command)->examples->arguments);
    printf("\n%s COMMAND --help tells more, and --version gives the version.\n"
           "Exit status: 0 done, 1 bad input or a failed run, 2 wrong usage, 3 no such device.\n",
           cli_program);
}
