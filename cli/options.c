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

static bool parse_size(const char *text, uint64_t *bytes)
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
    if (option->kind == CLI_SIZE && !parse_size(value, &count))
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

bool cli_resembles(const char *typed, const char *name)
{
    /* What differs lies between the longest common prefix and the longest common suffix. */
    size_t a = strlen(typed);
    size_t b = strlen(name);
    size_t same = 0;
    while (same < a && same < b && typed[same] == name[same])
        same++;
    if (same >= 3 && (same == a || same == b))
        return true;
    while (a > same && b > same && typed[a - 1] == name[b - 1])
        a--, b--;
    size_t slips = strlen(name) > 3 ? 2 : 1;
    return a - same <= slips && b - same <= slips;
}

static int unknown_option(const cli_run *run, const char *word)
{
    char name[64];
    const char *letters = word + strspn(word, "-");
    snprintf(name, sizeof name, "%.*s", (int)strcspn(letters, "="), letters);
    const cli_option *option = NULL;
    for (int i = 0; strlen(name) > 1 && (option = cli_option_at(run->command, i)); i++)
        if (cli_resembles(name, option->name))
            return cli_usage_error(run, "unknown option %s: did you mean --%s?", word,
                                   option->name);
    return cli_usage_error(run, "unknown option %s", word);
}

static bool only_letters(const char *text)
{
    while (isalpha((unsigned char)*text))
        text++;
    return *text == '\0';
}

/* The option that word names, and any value attached to it. NULL with *operand set for a word that
 * only begins like an option, such as -2 or -x^2. */
static const cli_option *identify(const cli_command *command, const char *word, const char **value,
                                  bool *operand)
{
    *operand = word[0] != '-' || word[1] == '\0';
    if (*operand)
        return NULL;
    if (word[1] == '-') {
        size_t length = strcspn(word + 2, "=");
        *value = word[2 + length] ? word + 3 + length : NULL;
        return find_long(command, word + 2, length);
    }
    const cli_option *option = find_short(command, word[1]);
    if (option && (word[2] == '\0' || option->kind != CLI_FLAG)) {
        *value = word[2] ? word + 2 : NULL;
        return option;
    }
    *operand = !only_letters(word + 1);
    return NULL;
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

int cli_parse(cli_run *run, int argc, char **argv)
{
    run->operands = calloc((size_t)argc + 1, sizeof *run->operands);
    run->settings = calloc((size_t)argc + 1, sizeof *run->settings);
    if (!run->operands || !run->settings)
        return cli_fail("out of memory");
    bool options_ended = false;
    for (int i = 0; i < argc; i++) {
        const char *word = argv[i];
        if (!options_ended && strcmp(word, "--") == 0) {
            options_ended = true;
            continue;
        }
        const char *value = NULL;
        bool operand = true;
        const cli_option *option =
            options_ended ? NULL : identify(run->command, word, &value, &operand);
        if (operand) {
            run->operands[run->operand_count++] = word;
            continue;
        }
        if (!option)
            return unknown_option(run, word);
        if (option->kind == CLI_FLAG && value)
            return cli_usage_error(run, "--%s takes no value", option->name);
        if (option->kind != CLI_FLAG && !value && ++i == argc)
            return cli_usage_error(run, "%s needs a value (%s)", word, option->value_name);
        value = value ? value : argv[i];
        int code = check_value(run, option, value);
        if (code != CLI_DONE)
            return code;
        run->settings[run->setting_count++] = (cli_setting){option, value};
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
        parse_size(text, &count);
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
