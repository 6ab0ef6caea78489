/* What the measurements of ranks share. */
#ifndef BENCH_MPI_RANKS_H
#define BENCH_MPI_RANKS_H

#include "core/context.h"
#include "warpkit_mpi.h"

enum { RUNS = 6 };
extern wk_context *ctx;
extern int rank, ranks;

/* Each ends the job if it is not met. */
void require(bool holds, const char *problem);
void must(wk_status st);

/* MPI's own barrier spins, and would take the processors from rank 0's threads. */
void sleep_until_all_come(void);

/* Leaves out the first, and sorts the rest. */
double median(double ms[RUNS]);

/* words and ways are the arguments after the numbers, up to a NULL. */
void time_sort(size_t total, char **words);
void time_flow(const size_t n[3], uint64_t steps, char **ways);

#endif
