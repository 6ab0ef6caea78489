/* A started GPU, for the code that calls CUDA. */
#ifndef WKI_GPU_STATE_H
#define WKI_GPU_STATE_H

#include "core/gpu.h"

#include <cuda_runtime_api.h>

WKI_BEGIN_C

typedef struct wki_transfer wki_transfer;

enum { WKI_MAILBOX_BYTES = 4096 };

struct wki_gpu {
    cudaStream_t stream;
    int multiprocessors;
    int compute_capability;    /* 10 major + minor */
    int code_capability;       /* the one that the running kernels were compiled for */
    size_t block_shared_bytes; /* the most that a block can opt in to */
    bool has_pools;
    bool eager; /* tests set it, so that little data takes the paths meant for much */

    /* Pinned memory that kernels write small answers to; the same address on both sides. */
    void *mailbox;

    /* Follows the context's last work, so that closing never touches the caller's stream. */
    cudaEvent_t last_work;
    int depth;
    int callers_device;
    void *graph_memory;
    wki_transfer *transfer;
};

/* Turns a CUDA result into a status and a message; doing completes "the GPU failed while ...". */
wk_status wki_cuda(wk_context *ctx, cudaError_t error, const char *doing);

/* Whether this build has code for the current device, and compiled for which capability. */
cudaError_t wki_gpu_probe_code(int *capability);

void wki_transfer_close(wki_transfer *transfer);

WKI_END_C

#endif
