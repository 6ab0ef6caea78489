/* Holding this GPU to the shared memory of a smaller one. Link with --wrap=cudaLaunchKernelExC. */
#ifndef BENCH_SMALLER_GPU_H
#define BENCH_SMALLER_GPU_H

#include "warpkit.h"

/* The context then plans for multiprocessors of so many KiB, and every launch asks for so much more
 * shared memory that no more blocks run at once than would there. 0 ends it. */
void hold_to_shared_kib(wk_context *ctx, size_t kib);

#endif
