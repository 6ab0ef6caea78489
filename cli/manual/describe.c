/* Usage: describe FILE
 * Writes a command's tables as JSON, for its manual and for the record of its flags. */
#include "../ranks.h"

#include <stdio.h>
#include <string.h>

static json_t *describe_option(const cli_command *command, const cli_option *option)
{
    json_t *choices = json_array();
    for (int i = 0; option->choice && option->choice(i); i++)
        json_array_append_new(choices, json_string(option->choice(i)));
    json_t *ideas = json_array();
    const char *idea = NULL;
    for (int i = 0; option->idea && option->idea(i, &idea); i++)
        json_array_append_new(ideas, json_string(idea));
    const char letter[] = {cli_letter_of(command, option), '\0'};
    const char *value = option->kind == CLI_FLAG ? "" : option->value_name;
    const char *help = option->help;
    if (command->output_is_folder && strcmp(option->name, "output") == 0) {
        value = "DIR";
        help = "the folder for the results";
    }
    return json_pack("{ss ss ss ss ss so so sb sb}", "name", option->name, "letter", letter,
                     "value", value, "help", help, "default",
                     option->fallback ? option->fallback : "", "choices", choices, "ideas", ideas,
                     "is_path", option->kind == CLI_PATH, "repeats", option->repeats);
}

static json_t *describe_options(const cli_command *command)
{
    json_t *options = json_array();
    const cli_option *option = NULL;
    for (int i = 0; (option = cli_option_at(command, i)); i++)
        json_array_append_new(options, describe_option(command, option));
    return options;
}

static json_t *describe_command(const cli_command *command)
{
    json_t *examples = json_array();
    for (const cli_example *example = command->examples; example && example->arguments; example++)
        json_array_append_new(examples, json_pack("[ss]", example->arguments, example->effect));
    return json_pack("{ss ss ss ss so so}", "name", command->name, "summary", command->summary,
                     "operands", command->operands ? command->operands : "", "description",
                     command->description ? command->description : command->summary, "options",
                     describe_options(command), "examples", examples);
}

int main(int argc, char **argv)
{
    json_t *commands = json_array();
    for (const cli_command *const *command = cli_commands; *command; command++)
        json_array_append_new(commands, describe_command(*command));
    json_t *program = json_pack("{ss ss ss ss so so}", "name", cli_program, "version", wk_version(),
                                "launch", cli_launch, "preface", cli_preface, "options",
                                describe_options(&(cli_command){0}), "commands", commands);
    bool written = argc == 2 && json_dump_file(program, argv[1], JSON_INDENT(1)) == 0;
    if (!written)
        fprintf(stderr, "describe: cannot write the tables\n");
    json_decref(program);
    return written ? CLI_DONE : CLI_FAILED;
}
