/* What to say of a command or an option that does not exist: the one that was probably meant. */
#include "cli.h"

#include <stdio.h>
#include <string.h>

/* Words that other programs have taught people. */
typedef struct {
    const char *typed; /* between blanks */
    const char *ours;  /* the advice holds only where this option or command exists */
    const char *advice;
} habit;

static const habit option_habits[] = {
    {" desc descending ", "reverse", "use --reverse, or --by COL:desc"},
    {" column columns ", "by", "use --by COL"},
    {" by key ", "column", "use --column COL"},
    {" t d F sep separator field-separator ", "delimiter", "use --delimiter C"},
    {" head limit ", "top", "use --top K"},
    {" j threads parallel jobs ", "device", "OMP_NUM_THREADS sets the CPU's threads"},
    {" gpu cpu ", "device", "use --device gpu or --device cpu"},
    {0},
};

static const habit command_habits[] = {
    {" sum min max mean median norm argmin argmax ", "reduce", "reduce FILE --op "},
    {" info dfs bfs sssp components scc topo ", "graph", "graph "},
    {0},
};

static bool is_habit(const habit *h, const char *name)
{
    char word[80];
    snprintf(word, sizeof word, " %.64s ", name);
    return strstr(h->typed, word) != NULL;
}

typedef struct {
    const char *name; /* NULL while none is near enough */
    size_t slips;
} suggestion;

static void consider(suggestion *best, const char *typed, const char *name)
{
    size_t slips = wk_spelling_distance(typed, name);
    if (slips <= (strlen(name) > 3 ? 2U : 1U) && (!best->name || slips < best->slips))
        *best = (suggestion){name, slips};
}

static const char *advice_on(const cli_command *command, const char *name)
{
    const cli_option *option = NULL;
    for (const habit *h = option_habits; h->typed; h++)
        for (int i = 0; is_habit(h, name) && (option = cli_option_at(command, i)); i++)
            if (strcmp(option->name, h->ours) == 0)
                return h->advice;
    return NULL;
}

int cli_unknown_option(const cli_run *run, const char *word, char letter)
{
    const cli_command *command = run->command;
    char name[64];
    const char *letters = word + strspn(word, "-");
    snprintf(name, sizeof name, "%.*s", (int)strcspn(letters, "="), letters);
    const char *advice = advice_on(command, name);
    const cli_option *option = NULL;
    suggestion best = {0};
    for (int i = 0; !advice && strlen(name) > 2 && (option = cli_option_at(command, i)); i++)
        consider(&best, name, option->name);
    if (best.name)
        return cli_usage_error(run, "unknown option %s: did you mean --%s?", word, best.name);
    if (!advice && command->operands && strstr(command->operands, "[-- "))
        advice = "the compiler's flags come last, after --";
    if (!advice && letter)
        advice = advice_on(command, (char[]){letter, '\0'});
    return cli_usage_error(run, "unknown option %s%s%s", word, advice ? ": " : "",
                           advice ? advice : "");
}

int cli_unknown_command(const char *name)
{
    for (const habit *h = command_habits; h->typed; h++)
        if (is_habit(h, name) && cli_find_command(h->ours))
            return cli_usage_error(NULL, "unknown command \"%s\": use warpkit %s%s", name,
                                   h->advice, name);
    suggestion best = {0};
    for (const cli_command *const *command = cli_commands; *command; command++)
        consider(&best, name, (*command)->name);
    if (best.name)
        return cli_usage_error(NULL, "unknown command \"%s\": did you mean %s?", name, best.name);
    return cli_usage_error(NULL, "unknown command \"%s\"%s", name,
                           strcmp(name, "version") == 0 ? ": did you mean --version?" : "");
}
