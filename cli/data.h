/* For commands that read or write numbers and tables. */
#ifndef CLI_DATA_H
#define CLI_DATA_H

#include "cli.h"

/* Tables to list among a command's options: those of wk_input_set, by wk_input_scope. */
extern cli_option cli_dialect_options[], cli_input_options[], cli_key_options[], cli_gnu_options[];
extern const cli_option cli_number_options[]; /* in place of the keys' */
extern const cli_option cli_output_options[];
extern const cli_option cli_memory_options[];

/* Gives the sort what those last options say. */
int cli_limit_memory(cli_run *run, wk_file_sort *sort);

/* An input with the options given, and as yet no file. Close it after a failure as well. */
int cli_open_input(cli_run *run, wk_input **input);

/* The same with path (NULL or "-" for stdin), and the column of it unless that is NULL. */
int cli_open_column(cli_run *run, const char *path, const char *column, wk_input **input);

/* Also reads that. The array lives until the input is closed. */
int cli_read_array(cli_run *run, const char *path, const char *column, wk_input **input,
                   const wk_array **array);

/* --output-format, else what the name after -o says, else text for a terminal and for --json
 * without -o, else usual. */
wk_format cli_output_format(const cli_run *run, wk_format usual);

/* Writes the array in cli_output_format(run, usual). With --json, it also prints an object: the
 * fields of about (which may be NULL, and is released), count, type, and without -o the values. */
int cli_write_array(cli_run *run, wk_format usual, wk_type type, const void *values, size_t count,
                    json_t *about);

/* The two halves of that, for other data. The output is -o or stdout, except that with --json and
 * no -o its lines go into the object: as numbers under "values", or as strings under "lines" if
 * they are the rows of the sort, which may be NULL. Call the second, with the code so far, in any
 * case. */
bool cli_goes_into_json(const cli_run *run);
int cli_begin_data(cli_run *run, const wk_file_sort *sort, wk_output **output);
int cli_end_data(cli_run *run, wk_output *output, int code, json_t *about);

#endif
