/* What every command shares. A command is one file that defines a cli_command, and a row in
 * commands.c. Its tables are all that parsing and --help know of it.
 *
 * Functions that give an int give an exit code, having printed the message if it is not 0. */
#ifndef CLI_H
#define CLI_H

#include "warpkit.h"

#include <jansson.h>
#include <stdbool.h>

enum { CLI_DONE = 0, CLI_FAILED = 1, CLI_USAGE = 2, CLI_NO_DEVICE = 3 };

typedef enum {
    CLI_FLAG,  /* takes no value */
    CLI_TEXT,  /* any word, or one of the option's choices */
    CLI_PATH,  /* a file or folder */
    CLI_COUNT, /* a whole number from 0: 1000000, 1e6 or 2^20 */
    CLI_SIZE,  /* bytes: 4096, 512K, 1.5G */
    CLI_REAL   /* a finite number */
} cli_kind;

/* A table of options ends with a row whose name is NULL. */
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order that rows are written
typedef struct {
    const char *name; /* without the dashes */
    char letter;      /* its short form, or 0 */
    cli_kind kind;
    const char *value_name; /* in --help */
    const char *help;
    const char *fallback;             /* the value where it is not given, or NULL */
    const char *(*choice)(int index); /* if set, the values allowed; NULL past the last */
    bool repeats;                     /* every use counts; else a second value is refused */
    const char *(*idea)(int index, const char **idea); /* if set, --help explains each choice */
    bool last_counts; /* a later value overrides, as no result depends on it */
} cli_option;

typedef struct {
    const char *arguments; /* what follows "warpkit " */
    const char *effect;
} cli_example;

typedef struct cli_run cli_run;

enum { CLI_MOST_TABLES = 8, CLI_ANY_NUMBER = -1 };

typedef struct {
    const char *name;
    const char *summary;  /* one line, in the list of commands */
    const char *operands; /* as in "[FILE]...", or NULL */
    int least_operands, most_operands;
    const char *description; /* --help wraps it; "\n" starts a new line */
    const cli_option *options[CLI_MOST_TABLES];
    const cli_example *examples; /* ends with a row of NULL */
    bool output_is_folder;       /* -o is the command's own affair; cli_print goes to stdout */
    bool ignores_device;         /* its context is "cpu" whatever --device says */
    bool takes_formula;          /* so -x is an operand, unless it is an option */
    int (*run)(cli_run *run);
} cli_command;

typedef struct {
    const cli_option *option;
    const char *value;
} cli_setting;

struct cli_run {
    const cli_command *command;
    wk_context *ctx; /* opened on --device, with --verbose and the progress bar in place */
    bool json, verbose;
    int operand_count;
    const char **operands;
    int setting_count;
    cli_setting *settings;
};

extern const cli_command *const cli_commands[]; /* ends with NULL */
extern const cli_option cli_common_options[];

/* ---- Options, by name. The parser has checked each value against its kind. ---- */

bool cli_given(const cli_run *run, const char *name);

/* The last value given, else the fallback, else NULL or 0. */
const char *cli_text(const cli_run *run, const char *name);
uint64_t cli_count(const cli_run *run, const char *name); /* CLI_COUNT and CLI_SIZE */
double cli_real(const cli_run *run, const char *name);
int cli_choice(const cli_run *run, const char *name); /* the value's index, or -1 */

/* Each use of an option that repeats; NULL past the last. */
const char *cli_text_at(const cli_run *run, const char *name, int index);

/* The same syntax, for operands and the parts of a value. */
bool cli_parse_count(const char *text, uint64_t *count);
bool cli_parse_size(const char *text, uint64_t *bytes);
bool cli_parse_real(const char *text, double *real);

/* Choices for a --type option; the index is the wk_type. */
enum { CLI_TYPES = WK_F16 }; /* text is not read as the half floats, which come last */
const char *cli_type_choice(int index);

/* ---- Messages, on stderr ---- */

#define CLI_PRINTF(at) __attribute__((format(printf, at, (at) + 1)))

/* The exit code for a library call's result. WK_BAD_ARGUMENT counts as wrong usage. */
int cli_check(const cli_run *run, wk_status status);

int cli_fail(const char *format, ...) CLI_PRINTF(1);                            /* CLI_FAILED */
int cli_usage_error(const cli_run *run, const char *format, ...) CLI_PRINTF(2); /* CLI_USAGE */
void cli_note(const char *format, ...) CLI_PRINTF(1);

/* Says so if path, which may be NULL, means standard input and that is a terminal. */
void cli_note_if_typed(const char *path);

/* For a command with a progress callback of its own: the bar, if there is one, and a note. */
void cli_show_progress(const char *phase, uint64_t done, uint64_t total, const char *note);

/* ---- Results: to -o or stdout, committed once the command has returned CLI_DONE ---- */

/* Opens the output on first use. Call it before long work, to learn early of a bad path. */
int cli_output(cli_run *run, wk_output **output);

/* A failure to write is reported when the output is committed. */
void cli_print(cli_run *run, const char *format, ...) CLI_PRINTF(2);

/* Prints the object and releases it; NULL is reported as a lack of memory. The first goes where
 * cli_print does; the second always to stdout, for a command whose -o holds data. */
int cli_print_json(cli_run *run, json_t *object);
int cli_report_json(cli_run *run, json_t *object);

/* Commits now, for a command that has a result to show and yet fails. */
int cli_commit(cli_run *run);

/* A further file that appears whole or not at all, signals included. */
int cli_write_file(cli_run *run, const char *path, const void *bytes, size_t count);

/* Unlike jansson's own, these take anything: bytes that are not UTF-8 become U+FFFD, and a number
 * that JSON lacks becomes null. */
json_t *cli_json_text(const char *text);
json_t *cli_json_bytes(const char *bytes, size_t count);
json_t *cli_json_real(double value);

/* ---- For main ---- */

int cli_parse(cli_run *run, char **words); /* which end with NULL */
void cli_print_overview(void);
void cli_print_help(const cli_command *command);
void cli_watch(cli_run *run);
void cli_clear_progress(void);
void cli_keep_messages(char *last, size_t room); /* from here on, in place of showing anything */
void cli_guard_outputs(void);
void cli_close_output(void);

/* The table's option number index, counting through the command's tables and then the common one;
 * NULL past the last. */
const cli_option *cli_option_at(const cli_command *command, int index);

/* Its short form, or 0. A command's own letters hide the common ones, as sort's -h does. */
char cli_letter_of(const cli_command *command, const cli_option *option);

const cli_command *cli_find_command(const char *name); /* or NULL */

/* letter is the short option in word that is unknown, or 0. */
int cli_unknown_option(const cli_run *run, const char *word, char letter);
int cli_unknown_command(const char *name);

#endif
