/* A flow split over ranks beside that of one process. */
#include "ranks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static wk_flow *open_case(const size_t n[3])
{
    wk_flow *flow = NULL;
    must(wk_flow_open(ctx, n[0], n[1], n[2], &flow));
    must(wk_flow_set_omega(flow, 1.7));
    must(wk_flow_set_initial_velocity(flow, (double[3]){0.05, 0.02, 0}));
    must(wk_flow_set_average(flow, WK_FLOW_MEAN_SPEED, 0));
    return flow;
}

/* A solid cell in the corner, whose wake crosses every face. */
static const int64_t SPECK[3] = {0, 0, 0};

static void time_split(const size_t n[3], uint64_t steps, const char *way, const wk_flow_info *want,
                       double alone_ms)
{
    size_t halo = strtoull(way, NULL, 10);
    unsigned flags = (strchr(way, '+') ? WK_MPI_OVERLAP : 0U) |
                     (strchr(way, '-') ? WK_MPI_NO_OVERLAP : 0U) |
                     (strchr(way, 's') ? WK_MPI_STAGED : 0U);
    wk_flow *flow = open_case(n);
    wk_mpi_flow *split = NULL;
    must(wk_mpi_flow_open(flow, MPI_COMM_WORLD, &split));
    must(wk_mpi_flow_set_halo(split, halo));
    must(wk_mpi_flow_set_flags(split, flags | (ranks == 1 ? WK_MPI_SELF_EXCHANGE : 0)));
    must(wk_mpi_flow_plan(split, steps));
    must(wk_flow_add_cells(flow, 0, SPECK, 1));
    must(wk_mpi_flow_start(split));
    double ms[RUNS];
    for (int run = 0; run < RUNS; run++) {
        double began = wki_now_ms();
        must(wk_mpi_flow_run(split, steps, NULL));
        ms[run] = wki_now_ms() - began;
    }
    const wk_flow_info *got = wk_mpi_flow_describe(split);
    const wk_mpi_flow_layout *l = wk_mpi_flow_describe_layout(split);
    if (rank == 0) {
        require(got->average == want->average && got->mass == want->mass, "the flows differ");
        double updates = (double)(n[0] * n[1] * n[2] * steps) / 1e3, split_ms = median(ms);
        printf("| %zux%zux%zu | %s | %dx%dx%d | %zu | %s | %zu | %.0f of %.0f | %.0f | %.0f | "
               "%.0f to %.0f | %.2f |\n",
               n[0], n[1], n[2], l->transfer, l->ranks[0], l->ranks[1], l->ranks[2],
               wki_max(l->halo[1], wki_max(l->halo[0], l->halo[2])), l->overlaps ? "yes" : "no",
               l->steps_per_exchange, (double)got->memory_bytes / 1e6,
               (double)want->memory_bytes / 1e6, updates / alone_ms, updates / split_ms,
               updates / ms[RUNS - 1], updates / ms[1], alone_ms / split_ms);
    }
    wk_mpi_flow_close(split);
    wk_flow_close(flow);
}

void time_flow(const size_t n[3], uint64_t steps, char **ways)
{
    double ms[RUNS] = {0};
    wk_flow_info want = {0};
    if (rank == 0) {
        must(wk_set_threads(ctx, ranks));
        wk_flow *flow = open_case(n);
        must(wk_flow_add_cells(flow, 0, SPECK, 1));
        must(wk_flow_start(flow));
        for (int run = 0; run < RUNS; run++) {
            double began = wki_now_ms();
            must(wk_flow_run(flow, steps, NULL));
            ms[run] = wki_now_ms() - began;
        }
        want = *wk_flow_describe(flow);
        wk_flow_close(flow);
        puts("| Grid | Through | Split | Halo | Overlap | Steps an exchange | MB a rank | One "
             "process | Ranks | Range | Share |\n|---|---|---|--:|---|--:|--:|--:|--:|--:|--:|");
    }
    sleep_until_all_come();
    must(wk_set_threads(ctx, 1));
    do
        time_split(n, steps, *ways ? *ways : "", &want, median(ms));
    while (*ways && *++ways);
}
