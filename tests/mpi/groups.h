/* The library on groups of 1, 2, 3, 4 and 6 of the ranks, as far as there are so many. Every rank
 * draws the same cases, works out the whole answer alone, and compares its own part. */
#ifndef TEST_MPI_GROUPS_H
#define TEST_MPI_GROUPS_H

#include "support/harness.h"
#include "warpkit_mpi.h"

/* The group that a check runs on. */
extern MPI_Comm comm;
extern int rank, ranks;

/* The world falls into groups of each size, and one of the rest, so no rank idles. */
void on_each_group(void (*check)(void), int rounds);

/* RUN_TESTS, with MPI started around it. */
#define RUN_ON_RANKS(argc, argv, tests) run_on_ranks(argc, argv, tests, WKI_COUNT_OF(tests))
int run_on_ranks(int argc, char **argv, const struct CMUnitTest *tests, size_t count);

#endif
