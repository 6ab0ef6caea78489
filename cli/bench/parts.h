/* The parts of `warpkit bench`. */
#ifndef CLI_BENCH_PARTS_H
#define CLI_BENCH_PARTS_H

#include "chart/chart.h"
#include "cli.h"

/* Prints what changed between the two files that are the operands. */
int bench_compare(cli_run *run);

/* Writes the report, as one HTML page. */
void bench_write_page(FILE *out, const wk_bench *bench);

/* The part of that page which compares the cases of each group. */
void bench_write_groups(FILE *out, const wk_bench *bench);

extern const char *const bench_mode_labels[]; /* by wk_bench_mode */

#endif
