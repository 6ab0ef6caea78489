/* The ranks beside one process: mpirun --bind-to none -n N bench_mpi WHAT DEVICE SIZE...
 *
 *   sort DEVICE COUNT [TYPE [SHAPE [pairs]]]   u32 and uniform unless given; values have 4 bytes
 *   flow DEVICE NX NY NZ STEPS [WAY...]        periodic, in FP32; one rank exchanges with itself
 *
 * A way is a halo's layers (0 to choose), then + or - to force overlap on or off, and s to stage.
 *
 * Rank 0 first does the whole job alone with N threads, while the others sleep. Then each rank
 * works with one thread. The answers are compared, and each time is the median of five after a
 * warm-up. */
#include "ranks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

wk_context *ctx;
int rank, ranks;

void require(bool holds, const char *problem)
{
    if (holds)
        return;
    fprintf(stderr, "bench_mpi: %s\n", problem);
    MPI_Abort(MPI_COMM_WORLD, 1);
    exit(1);
}

void must(wk_status st)
{
    require(st == WK_OK, wk_error(ctx));
}

void sleep_until_all_come(void)
{
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), !done;)
        usleep(5000);
}

double median(double ms[RUNS])
{
    must(wk_sort(ctx, WK_F64, ms + 1, RUNS - 1, 0));
    return ms[1 + (RUNS - 1) / 2];
}

int main(int argc, char **argv)
{
    int threads = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threads);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    setvbuf(stdout, NULL, _IOLBF, 0);
    bool sorts = argc >= 4 && strcmp(argv[1], "sort") == 0;
    require(
        sorts || (argc >= 7 && strcmp(argv[1], "flow") == 0),
        "give sort DEVICE COUNT [TYPE [SHAPE [pairs]]], or flow DEVICE NX NY NZ STEPS [WAY...]");
    size_t numbers[5] = {0};
    for (int i = 3; i < argc && i < 8; i++)
        numbers[i - 3] = strtoull(argv[i], NULL, 10);
    must(wk_mpi_open(&ctx, MPI_COMM_WORLD, argv[2]));
    if (sorts)
        time_sort(numbers[0], argv + 4);
    else
        time_flow(numbers, numbers[3], argv + 7);
    wk_close(ctx);
    MPI_Finalize();
    return 0;
}
