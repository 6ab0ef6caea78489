#include "groups.h"

#include <stdio.h>
#include <stdlib.h>

MPI_Comm comm;
int rank, ranks;

void on_each_group(void (*check)(void), int rounds)
{
    static const int sizes[] = {1, 2, 3, 4, 6};
    int place = 0, all = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &place);
    MPI_Comm_size(MPI_COMM_WORLD, &all);
    for (size_t i = 0; i < WKI_COUNT_OF(sizes) && sizes[i] <= all; i++) {
        MPI_Comm_split(MPI_COMM_WORLD, place / sizes[i], 0, &comm);
        MPI_Comm_rank(comm, &rank);
        MPI_Comm_size(comm, &ranks);
        for (int round = 0; round < rounds * (size_of_tests() == LARGE_TESTS ? 20 : 1); round++)
            check();
        MPI_Comm_free(&comm);
    }
}

int run_on_ranks(int argc, char **argv, const struct CMUnitTest *tests, size_t count)
{
    /* A rank that went on to the next test would leave the others waiting. */
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    int threads = 0, place = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threads);
    MPI_Comm_rank(MPI_COMM_WORLD, &place);
    if (place > 0 && !freopen("/dev/null", "w", stdout))
        MPI_Abort(MPI_COMM_WORLD, 1);
    int result = run_on_device(argc, argv, tests, count);
    MPI_Finalize();
    return result;
}
