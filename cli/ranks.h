/* All in which warpkit and warpkit-mpi differ. alone.c implements it for the first, and mpi/ for
 * the second, where every rank runs the same command and only rank 0 is heard.
 *
 * A command may fail on one rank wherever it likes: each call here that needs all the ranks first
 * learns whether one has failed, and if so gives its exit code. */
#ifndef CLI_RANKS_H
#define CLI_RANKS_H

#include "cli.h"

extern const char cli_program[];
extern const char cli_launch[];  /* how an example in the help begins */
extern const char cli_preface[]; /* what --help says first, or "" */

void cli_join_ranks(int *argc, char ***argv);
int cli_leave_ranks(int code);

int cli_rank_count(void);
bool cli_leads(void);

int cli_open_context(cli_run *run, const char *device);

/* After a run has stopped in good order for a signal, which is 0 on a rank that did not get it. */
int cli_end_by_signal(int number);

/* ---- Sort ---- */

extern const char cli_sort_summary[], cli_sort_description[];
extern const cli_example cli_sort_examples[];

int cli_sort_files(cli_run *run, wk_file_sort *sort, wk_input *input, wk_output *output);

/* ---- Flow ---- */

typedef struct {
    wk_flow *flow;
    struct wk_mpi_flow *split;
    const wk_flow_info *info; /* of the whole grid, from the plan on */
} cli_grid;

extern const cli_option cli_split_options[];

int cli_plan_grid(cli_run *run, cli_grid *grid, uint64_t steps);
int cli_start_job(cli_run *run, cli_grid *grid, const wk_flow_case *flow_case, const char *folder,
                  wk_flow_job **job);
int cli_close_grid(cli_grid *grid, int code); /* passes the command's code on */

/* How the grid is split, as a line for people and as fields of the plan's object. */
void cli_print_split(const cli_grid *grid);
void cli_add_split(const cli_grid *grid, json_t *plan);

#endif
