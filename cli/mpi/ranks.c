/* ranks.h under MPI, and the commands of warpkit-mpi. */
#include "../ranks.h"

#include "warpkit_mpi.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

extern const cli_command cli_sort, cli_flow;
const cli_command *const cli_commands[] = {&cli_sort, &cli_flow, NULL};

const char cli_program[] = "warpkit-mpi";
const char cli_launch[] = "mpirun -n 4 warpkit-mpi";
const char cli_preface[] = "Start it with mpirun or srun. Every rank must see the same files, by "
                           "the same paths; docs/mpi.md has more.\n";

static int rank, ranks = 1;
static int agreed_code; /* once a failure is known to all, they meet no more */

/* What a rank other than 0 has said. Its real stderr stays open for MPI's own messages. */
static char said[4096];

void cli_join_ranks(int *argc, char ***argv)
{
    int threads = 0;
    MPI_Init_thread(argc, argv, MPI_THREAD_FUNNELED, &threads);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int nowhere = rank > 0 ? open("/dev/null", O_WRONLY) : -1;
    if (nowhere >= 0) {
        dup2(nowhere, STDOUT_FILENO);
        close(nowhere);
    }
    if (rank > 0)
        cli_keep_messages(said, sizeof said);
}

/* The exit code of the lowest rank that has failed. If that is not rank 0, this prints its message.
 * A rank that is done while others are not would leave them waiting, so that is a failure too. */
static int meet(int code, bool done)
{
    if (agreed_code != CLI_DONE)
        return agreed_code;
    int firsts[] = {code == CLI_DONE ? ranks : rank, done ? rank : ranks, done ? ranks : rank};
    MPI_Allreduce(MPI_IN_PLACE, firsts, 3, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    int first = firsts[0];
    if (first == ranks && firsts[1] < ranks && firsts[2] < ranks)
        return agreed_code = cli_fail("rank %d has finished while rank %d has work to share: give "
                                      "all ranks the same command and options",
                                      firsts[1], firsts[2]);
    if (first == ranks)
        return CLI_DONE;
    MPI_Bcast(&code, 1, MPI_INT, first, MPI_COMM_WORLD);
    MPI_Bcast(said, (int)sizeof said, MPI_CHAR, first, MPI_COMM_WORLD);
    if (rank == 0 && first > 0)
        cli_note("rank %d: %s", first, said);
    return agreed_code = code;
}

static int agree(int code)
{
    return meet(code, false);
}

int cli_leave_ranks(int code)
{
    code = meet(code, true);
    MPI_Finalize();
    return code;
}

int cli_rank_count(void)
{
    return ranks;
}

bool cli_leads(void)
{
    return rank == 0;
}

int cli_open_context(cli_run *run, const char *device)
{
    run->verbose = run->verbose && rank == 0;
    int code = agree(CLI_DONE);
    return code == CLI_DONE ? cli_check(run, wk_mpi_open(&run->ctx, MPI_COMM_WORLD, device)) : code;
}

/* A rank that died of the signal would make the launcher kill the others, and report a crash. */
int cli_end_by_signal(int number)
{
    return 128 + (number ? number : SIGTERM);
}

/* ---- Sort ---- */

const char cli_sort_summary[] = "sort .npy and raw arrays";
const char cli_sort_description[] =
    "Sorts .npy arrays of one dimension and raw arrays, to the same bytes as warpkit sort. Several "
    "files are sorted as one, and -o must name a regular file of either format.\n\n"
    "Text, tables, pipes and compressed files are for plain warpkit, and so are their options. "
    "Nothing spills: a rank needs three times its share of the keys, and --memory is a limit on "
    "that.";

const cli_example cli_sort_examples[] = {
    {"sort keys.npy -o sorted.npy --verbose", "Sorts an array, and shows rank 0's phases."},
    {"sort keys.bin --type u64 --index -o order.npy",
     "Writes the positions of raw keys, in their stable order."},
    {0},
};

int cli_sort_files(cli_run *run, wk_file_sort *sort, wk_input *input, wk_output *output)
{
    int code = agree(CLI_DONE);
    return code == CLI_DONE
               ? cli_check(run, wk_mpi_file_sort_run(sort, MPI_COMM_WORLD, input, output))
               : code;
}

/* ---- Flow ---- */

static const char *overlap_choice(int index)
{
    return (const char *[]){"auto", "on", "off", NULL}[index];
}

const cli_option cli_split_options[] = {
    {"split", 0, CLI_TEXT, "XxY[xZ]",
     .help = "ranks along each axis; 0, or an axis left out, is chosen"},
    {"halo", 0, CLI_COUNT, "N",
     .help = "layers in a halo, each of which allows a step between exchanges"},
    {"overlap", 0, CLI_TEXT, "WHEN", "step the interior while the halos travel",
     .choice = overlap_choice},
    {"staged", .help = "pass a GPU's halos through pinned memory, even if MPI is CUDA-aware"},
    {0},
};

static int read_split(const cli_run *run, int along[3])
{
    const char *text = cli_text(run, "split");
    for (int axis = 0; text && axis < 3; axis++) {
        char word[32];
        size_t length = strcspn(text, "xX");
        uint64_t count = 0;
        snprintf(word, sizeof word, "%.*s", (int)length, text);
        if (length >= sizeof word || !cli_parse_count(word, &count) || count > 1 << 30)
            break;
        along[axis] = (int)count;
        text = text[length] ? text + length + 1 : NULL;
    }
    return text ? cli_usage_error(run, "--split takes up to three numbers, as in 2x4, not \"%s\"",
                                  cli_text(run, "split"))
                : CLI_DONE;
}

static unsigned flags_of(const cli_run *run)
{
    const char *overlap = cli_given(run, "overlap") ? cli_text(run, "overlap") : "auto";
    return (cli_given(run, "staged") ? WK_MPI_STAGED : 0U) |
           (strcmp(overlap, "on") == 0 ? WK_MPI_OVERLAP : 0U) |
           (strcmp(overlap, "off") == 0 ? WK_MPI_NO_OVERLAP : 0U);
}

int cli_plan_grid(cli_run *run, cli_grid *grid, uint64_t steps)
{
    int along[3] = {0};
    int code = agree(read_split(run, along));
    if (code != CLI_DONE)
        return code;
    wk_status st = wk_mpi_flow_open(grid->flow, MPI_COMM_WORLD, &grid->split);
    if (st == WK_OK)
        st = wk_mpi_flow_set_ranks(grid->split, along);
    if (st == WK_OK)
        st = wk_mpi_flow_set_halo(grid->split, cli_count(run, "halo"));
    if (st == WK_OK)
        st = wk_mpi_flow_set_flags(grid->split, flags_of(run));
    grid->info = wk_mpi_flow_describe(grid->split);
    code = agree(cli_check(run, st));
    return code == CLI_DONE ? cli_check(run, wk_mpi_flow_plan(grid->split, steps)) : code;
}

int cli_start_job(cli_run *run, cli_grid *grid, const wk_flow_case *flow_case, const char *folder,
                  wk_flow_job **job)
{
    int code = agree(CLI_DONE);
    if (code != CLI_DONE)
        return code;
    wk_status st = wk_mpi_flow_start(grid->split);
    if (st == WK_OK)
        st = wk_mpi_flow_job_open(flow_case, grid->split, folder, job);
    return cli_check(run, st);
}

/* Closing a split is collective, so the ranks must know first whether one has failed. */
int cli_close_grid(cli_grid *grid, int code)
{
    code = agree(code);
    wk_mpi_flow_close(grid->split);
    wk_flow_close(grid->flow);
    return code;
}

static size_t layers_of(const wk_mpi_flow_layout *layout)
{
    return layout->halo[0] ? layout->halo[0] : layout->halo[1] ? layout->halo[1] : layout->halo[2];
}

void cli_print_split(const cli_grid *grid)
{
    const wk_mpi_flow_layout *layout = wk_mpi_flow_describe_layout(grid->split);
    printf("Ranks            %d x %d", layout->ranks[0], layout->ranks[1]);
    if (grid->info->dimensions == 3)
        printf(" x %d", layout->ranks[2]);
    if (ranks > 1)
        printf(", each with that memory; halos of %zu in %s memory%s", layers_of(layout),
               layout->transfer, layout->overlaps ? ", overlapped" : "");
    printf("\n");
}

void cli_add_split(const cli_grid *grid, json_t *plan)
{
    const wk_mpi_flow_layout *layout = wk_mpi_flow_describe_layout(grid->split);
    json_t *split = json_array();
    for (int axis = 0; axis < grid->info->dimensions && axis < 3; axis++)
        json_array_append_new(split, json_integer(layout->ranks[axis]));
    json_object_update_new(plan, json_pack("{si so sI sI ss sb}", "ranks", ranks, "split", split,
                                           "halo", (json_int_t)layers_of(layout), "sent_bytes",
                                           (json_int_t)layout->sent_bytes, "transfer",
                                           layout->transfer, "overlap", layout->overlaps));
}
