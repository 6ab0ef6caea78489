/* Parses a command's arguments by its tables. Options and operands may come in any order. Long
 * options cannot be abbreviated, so that a new one never changes what a script means. */
#include "cli.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

const cli_command *cli_find_command(const char *name)
{
    const cli_command *const *command = cli_commands;
    while (*command && strcmp(name, (*command)->name) != 0)
        command++;
    return *command;
}

const cli_option *cli_option_at(const cli_command *command, int index)
{
    for (int t = 0; t <= CLI_MOST_TABLES; t++) {
        const cli_option *option = t < CLI_MOST_TABLES ? command->options[t] : cli_common_options;
        for (; option && option->name; option++)
            if (index-- == 0)
                return option;
    }
    return NULL;
}

static const cli_option *find_long(const cli_command *command, const char *name, size_t length)
{
    const cli_option *option = NULL;
    for (int i = 0; (option = cli_option_at(command, i)); i++)
        if (strncmp(option->name, name, length) == 0 && option->name[length] == '\0')
            break;
    return option;
}

static const cli_option *find_short(const cli_command *command, char letter)
{
    const cli_option *option = NULL;
    for (int i = 0; (option = cli_option_at(command, i)); i++)
        if (option->letter == letter)
            break;
    return option;
}

char cli_letter_of(const cli_command *command, const cli_option *option)
{
    return (char)(option->letter && find_short(command, option->letter) == option ? option->letter
                                                                                  : 0);
}

/* ---- Values ---- */

bool cli_parse_real(const char *text, double *real)
{
    char *end = NULL;
    *real = strtod(text, &end);
    return end != text && *end == '\0' && !isspace((unsigned char)*text) && isfinite(*real);
}

static bool whole(double value, uint64_t *count)
{
    if (!(value >= 0 && value < 0x1p64) || value != floor(value))
        return false;
    *count = (uint64_t)value;
    return true;
}

bool cli_parse_count(const char *text, uint64_t *count)
{
    if (!isdigit((unsigned char)*text))
        return false;
    char *end = NULL;
    errno = 0;
    *count = strtoull(text, &end, 10);
    if (*end == '\0')
        return errno == 0;
    double real = 0;
    if (*end != '^')
        return cli_parse_real(text, &real) && whole(real, count);
    return cli_parse_real(end + 1, &real) && whole(pow((double)*count, real), count);
}

bool cli_parse_size(const char *text, uint64_t *bytes)
{
    static const char units[] = "KMGT";
    char *end = NULL;
    double size = strtod(text, &end);
    if (!isdigit((unsigned char)*text))
        return false;
    end += *end == ' ';
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) {
        size = ldexp(size, 10 * (int)(unit - units + 1));
        end += 1 + (end[1] == 'i');
    }
    return (*end == '\0' || strcasecmp(end, "B") == 0) && whole(floor(size), bytes);
}

static int index_of_choice(const cli_option *option, const char *value)
{
    for (int i = 0; value && option->choice && option->choice(i); i++)
        if (strcmp(value, option->choice(i)) == 0)
            return i;
    return -1;
}

static int check_value(const cli_run *run, const cli_option *option, const char *value)
{
    uint64_t count = 0;
    double real = 0;
    char wanted[512] = "";
    if (option->kind == CLI_COUNT && !cli_parse_count(value, &count))
        snprintf(wanted, sizeof wanted, "a whole number from 0, such as 1000 or 1e6");
    if (option->kind == CLI_SIZE && !cli_parse_size(value, &count))
        snprintf(wanted, sizeof wanted, "a size, such as 500M or 2G");
    if (option->kind == CLI_REAL && !cli_parse_real(value, &real))
        snprintf(wanted, sizeof wanted, "a number, such as 0.5 or 1e-9");
    if (option->kind == CLI_PATH && *value == '\0')
        snprintf(wanted, sizeof wanted, "a path");
    if (option->choice && index_of_choice(option, value) < 0) {
        for (int i = 0; option->choice(i); i++) {
            size_t used = strlen(wanted);
            const char *joint = option->choice(i + 1) ? ", " : " or ";
            snprintf(wanted + used, sizeof wanted - used, "%s%s", i ? joint : "",
                     option->choice(i));
        }
    }
    if (*wanted)
        return cli_usage_error(run, "--%s takes %s, not \"%s\"", option->name, wanted, value);
    return CLI_DONE;
}

/* ---- Parsing ---- */

/* Some words only begin like an option, such as -2, or the formula -x^2. */
static bool is_operand(const cli_command *command, const char *word)
{
    if (word[0] != '-' || word[1] == '-')
        return word[0] != '-';
    if (!command->takes_formula)
        return !isalpha((unsigned char)word[1]);
    const cli_option *option = word[1] ? find_short(command, word[1]) : NULL;
    return !option || (option->kind == CLI_FLAG && word[2]);
}

/* value is what was attached to the option. Without one, it takes the word after **at. */
static int add_setting(cli_run *run, const cli_option *option, const char *value, char ***at)
{
    const char *word = **at;
    if (option->kind == CLI_FLAG && value)
        return cli_usage_error(run, "--%s takes no value", option->name);
    if (option->kind != CLI_FLAG && !value && !(value = *++*at))
        return cli_usage_error(run, "%s needs a value (%s)", word, option->value_name);
    value = value ? value : word;
    const char *before = cli_text_at(run, option->name, 0);
    if (before && option->kind != CLI_FLAG && !option->repeats && !option->last_counts &&
        strcmp(before, value) != 0)
        return cli_usage_error(run, "%s takes one --%s, and was given \"%s\" and \"%s\"",
                               run->command->name, option->name, before, value);
    run->settings[run->setting_count++] = (cli_setting){option, value};
    return check_value(run, option, value);
}

static int parse_long(cli_run *run, char ***at)
{
    const char *name = **at + 2;
    size_t length = strcspn(name, "=");
    const cli_option *option = find_long(run->command, name, length);
    if (!option)
        return cli_unknown_option(run, **at, 0);
    int code = add_setting(run, option, name[length] ? name + length + 1 : NULL, at);
    /* Further ranges need no --over of their own, since no formula has a colon. */
    bool takes_ranges = run->command->takes_formula && option->repeats;
    while (code == CLI_DONE && takes_ranges && (*at)[1] && *(*at)[1] != '-' &&
           strchr((*at)[1], ':'))
        code = add_setting(run, option, NULL, at);
    return code;
}

/* Several may share a dash, as in -ru; the rest of the word is the value of one that takes any. */
static int parse_short(cli_run *run, char ***at)
{
    if (strlen(**at) > 3 && find_long(run->command, **at + 1, strlen(**at + 1)))
        return cli_unknown_option(run, **at, 0);
    int code = CLI_DONE;
    for (const char *letter = **at + 1; *letter && code == CLI_DONE; letter++) {
        const cli_option *option = find_short(run->command, *letter);
        if (!option)
            return cli_unknown_option(run, **at, *letter);
        if (option->kind != CLI_FLAG)
            return add_setting(run, option, letter[1] ? letter + 1 : NULL, at);
        code = add_setting(run, option, NULL, at);
    }
    return code;
}

static int check_operands(const cli_run *run)
{
    const cli_command *command = run->command;
    if (cli_given(run, "help"))
        return CLI_DONE;
    if (run->operand_count < command->least_operands)
        return cli_usage_error(run, "%s needs %s", command->name, command->operands);
    if (command->most_operands != CLI_ANY_NUMBER && run->operand_count > command->most_operands)
        return cli_usage_error(run, "unexpected argument \"%s\"",
                               run->operands[command->most_operands]);
    return CLI_DONE;
}

int cli_parse(cli_run *run, char **words)
{
    size_t room = 1;
    for (char **at = words; *at; at++)
        room += 1 + strlen(*at);
    run->operands = calloc(room, sizeof *run->operands);
    run->settings = calloc(room, sizeof *run->settings);
    if (!run->operands || !run->settings)
        return cli_fail("out of memory");
    bool options_ended = false;
    for (char **at = words; *at; at++) {
        int code = CLI_DONE;
        if (options_ended || is_operand(run->command, *at))
            run->operands[run->operand_count++] = *at;
        else if (strcmp(*at, "--") == 0)
            options_ended = true;
        else
            code = (*at)[1] == '-' ? parse_long(run, &at) : parse_short(run, &at);
        if (code != CLI_DONE)
            return code;
    }
    return check_operands(run);
}

/* ---- Looking values up ---- */

static const cli_option *declared(const cli_run *run, const char *name)
{
    const cli_option *option = find_long(run->command, name, strlen(name));
    if (!option) {
        cli_note("bug: %s asks for --%s, which its tables lack", run->command->name, name);
        abort();
    }
    return option;
}

const char *cli_text_at(const cli_run *run, const char *name, int index)
{
    const cli_option *option = declared(run, name);
    for (int i = 0; i < run->setting_count; i++)
        if (run->settings[i].option == option && index-- == 0)
            return run->settings[i].value;
    return NULL;
}

bool cli_given(const cli_run *run, const char *name)
{
    return cli_text_at(run, name, 0) != NULL;
}

const char *cli_text(const cli_run *run, const char *name)
{
    const cli_option *option = declared(run, name);
    for (int i = run->setting_count; i-- > 0;)
        if (run->settings[i].option == option)
            return run->settings[i].value;
    return option->fallback;
}

uint64_t cli_count(const cli_run *run, const char *name)
{
    const char *text = cli_text(run, name);
    uint64_t count = 0;
    if (text && declared(run, name)->kind == CLI_SIZE)
        cli_parse_size(text, &count);
    else if (text)
        cli_parse_count(text, &count);
    return count;
}

double cli_real(const cli_run *run, const char *name)
{
    const char *text = cli_text(run, name);
    return text ? strtod(text, NULL) : 0.0;
}

int cli_choice(const cli_run *run, const char *name)
{
    return index_of_choice(declared(run, name), cli_text(run, name));
}
