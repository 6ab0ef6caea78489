/* What the commands for CUDA programmers share: occupancy, tune and lsp. */
#ifndef CLI_OCCUPANCY_TOOLS_H
#define CLI_OCCUPANCY_TOOLS_H

#include "cli.h"

#include <signal.h>
#include <stdio.h>

/* These commands reach the GPU through its driver, so they read --device themselves. */
typedef enum { DEVICE_AUTO, DEVICE_CPU, DEVICE_GPU } device_choice;
int parse_device(const cli_run *run, device_choice *choice, size_t *gpu_index);

/* The command's output as a stream, to be closed before it is committed. */
int open_stream(cli_run *run, FILE **out);

/* Holds back the signals that would end the process, so that nvcc can be stopped and its folder
 * removed first. Restoring the mask in *before lets them through. */
void block_endings(sigset_t *endings, sigset_t *before);

/* The same for one call of the library, which such a signal then cancels. */
typedef struct {
    sigset_t endings, before;
} signal_guard;
void guard_signals(wk_context *ctx, signal_guard *guard);
void release_signals(wk_context *ctx, const signal_guard *guard);

/* Gives nvcc the values of nvcc_options, and the operands from first_flag on as flags. */
extern const cli_option nvcc_options[];
wk_status open_nvcc(const cli_run *run, wk_context *ctx, int first_flag, wk_nvcc **nvcc);

/* Applies each --launch, and adds the number of kernels that it names to matches, unless NULL. */
wk_status set_launches(const cli_run *run, wk_kernels *kernels, size_t *matches);

/* Has nvcc compile for these GPUs where nothing names an architecture. Takes NULL. */
wk_status default_to_gpus(const wk_occupancy_gpus *gpus, wk_nvcc *nvcc);

#endif
