/* The commands, in the order that --help lists them. */
#include "cli.h"

extern const cli_command cli_devices;
extern const cli_command cli_gen;
extern const cli_command cli_sort, cli_merge, cli_group;
extern const cli_command cli_occupancy;
extern const cli_command cli_tune;
extern const cli_command cli_lsp;
extern const cli_command cli_flow;
extern const cli_command cli_graph;
extern const cli_command cli_bench, cli_calibrate;
extern const cli_command cli_reduce, cli_dot, cli_scan, cli_axpy, cli_histogram, cli_integrate;

const cli_command *const cli_commands[] = {
    &cli_devices,   &cli_gen,   &cli_sort, &cli_merge, &cli_group,
    &cli_reduce,    &cli_dot,   &cli_scan, &cli_axpy,  &cli_histogram,
    &cli_integrate, &cli_graph, &cli_flow, &cli_bench, &cli_calibrate,
    &cli_occupancy, &cli_tune,  &cli_lsp,  NULL,
};
