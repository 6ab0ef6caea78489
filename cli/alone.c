/* ranks.h for a single process. */
#include "ranks.h"

#include <signal.h>

const char cli_program[] = "warpkit";
const char cli_launch[] = "warpkit";
const char cli_preface[] = "";

void cli_join_ranks(int *argc, char ***argv)
{
    (void)argc;
    (void)argv;
}

int cli_leave_ranks(int code)
{
    return code;
}

int cli_rank_count(void)
{
    return 1;
}

bool cli_leads(void)
{
    return true;
}

int cli_open_context(cli_run *run, const char *device)
{
    return cli_check(run, wk_open(&run->ctx, device));
}

int cli_end_by_signal(int number)
{
    raise(number);
    return CLI_FAILED;
}

/* ---- Sort ---- */

const char cli_sort_summary[] = "sort arrays, lines and tables, of any size";
const char cli_sort_description[] =
    "Sorts .npy and raw arrays, lines of numbers or text, and tables such as CSV; gzip and zstd "
    "are undone. Several files are sorted as one, and - or no file is standard input. An array of "
    "several dimensions is sorted along its last axis.\n\n"
    "Rows come out byte for byte as they went in, below the header. The sort is stable, and "
    "missing values come last. Whether a column holds numbers, dates or text is inferred from all "
    "of it. Where a file is ambiguous, the message names the option that settles it.";

const cli_example cli_sort_examples[] = {
    {"sort quakes.csv --by mag:desc --top 10",
     "Prints the header and the ten rows with the greatest mag."},
    {"sort sales.csv.gz --by region --by amount:desc -o sorted.csv.zst",
     "Sorts by region, and within a region by falling amount."},
    {"sort keys.npy -o keys.npy --device gpu --verbose",
     "Sorts an array in place, and shows each phase."},
    {"sort keys.bin --type u64 --memory 2G -o sorted.bin",
     "Sorts raw keys of any size in 2 GiB of memory."},
    {"sort keys.npy --algo quick --device gpu -v -o sorted.npy", "Times quicksort on the GPU."},
    {0},
};

int cli_sort_files(cli_run *run, wk_file_sort *sort, wk_input *input, wk_output *output)
{
    return cli_check(run, wk_file_sort_run(sort, input, output));
}

/* ---- Flow ---- */

const cli_option cli_split_options[] = {{0}};

int cli_plan_grid(cli_run *run, cli_grid *grid, uint64_t steps)
{
    grid->info = wk_flow_describe(grid->flow);
    return cli_check(run, wk_flow_plan(grid->flow, steps));
}

int cli_start_job(cli_run *run, cli_grid *grid, const wk_flow_case *flow_case, const char *folder,
                  wk_flow_job **job)
{
    wk_status st = wk_flow_start(grid->flow);
    return cli_check(run, st == WK_OK ? wk_flow_job_open(flow_case, grid->flow, folder, job) : st);
}

int cli_close_grid(cli_grid *grid, int code)
{
    wk_flow_close(grid->flow);
    return code;
}

void cli_print_split(const cli_grid *grid)
{
    (void)grid;
}

void cli_add_split(const cli_grid *grid, json_t *plan)
{
    (void)grid;
    (void)plan;
}
