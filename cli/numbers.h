/* What the vector commands share: columns of numbers, and printing a single one. */
#ifndef CLI_NUMBERS_H
#define CLI_NUMBERS_H

#include "data.h"

extern const cli_option cli_column_option[];  /* --column, for one file */
extern const cli_option cli_columns_option[]; /* --column, for two */
extern const cli_option cli_nan_option[];     /* --skip-nan */

/* A file's numbers. Start from {0}, and close it after a failure as well. */
typedef struct {
    const char *name; /* for messages */
    wk_input *input;
    const wk_array *array; /* as it was read */
    wk_type type;
    void *values;
    size_t count;
} cli_numbers;

/* Reads the file that is operand number index, or standard input if there is none. */
int cli_read_numbers(cli_run *run, int index, cli_numbers *numbers);

/* Reads the files at index and after it, which must be as long as each other. */
int cli_read_pair(cli_run *run, int index, cli_numbers pair[2]);

void cli_close_numbers(cli_run *run, cli_numbers *numbers);

bool cli_is_real(wk_type type);

/* WK_U64, WK_I64 or WK_F64. */
wk_type cli_widest(wk_type type);

/* One of those three that holds the values of both, exactly if any does. */
wk_type cli_common_type(const cli_numbers pair[2]);

/* To one of those three. A missing cell stays 0 as an integer, and becomes NaN as a real. */
int cli_widen(cli_run *run, cli_numbers *numbers, wk_type type);

void cli_note_missing(size_t missing, size_t rows);

/* Removes the rows in which any of the columns has a missing cell, and says how many. */
size_t cli_drop_missing(cli_numbers *columns, int column_count);

/* WK_SKIP_NAN if --skip-nan was given. */
unsigned cli_nan_flag(const cli_run *run);

/* As cli_check, with the file's name before a complaint about its numbers. */
int cli_check_numbers(const cli_run *run, const cli_numbers *numbers, wk_status status);

/* The number alone, or with --json an object that also has what it was computed from. */
void cli_print_number(cli_run *run, const char *op, wk_type type, wk_number value, size_t count,
                      size_t missing);

#endif
