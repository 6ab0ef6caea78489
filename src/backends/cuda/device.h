/* A started CUDA GPU, for the code in the cuda/ folders. */
#ifndef WKI_CUDA_DEVICE_H
#define WKI_CUDA_DEVICE_H

#include "core/device.h"

#include <cuda_runtime_api.h>

WKI_BEGIN_C

typedef struct wki_transfer wki_transfer;

enum { WKI_OPTED_IN_KERNELS = 256 };

typedef struct {
    cudaStream_t stream;
    int multiprocessors;
    int compute_capability;    /* 10 major + minor */
    int code_capability;       /* the one that the running kernels were compiled for */
    size_t block_shared_bytes; /* the most that a block can opt in to */
    bool has_pools;

    /* Limits that are the same on every GPU. Tests lower them as they do the shared memory, to
     * reach with little data what lies beyond. */
    size_t
        most_indexed_items;   /* for kernels with 32-bit indices, which may pass it by some tiles */
    int most_nested_launches; /* in one chain of kernels that launch kernels */

    void *mailbox; /* see wki_gpu_mailbox */

    /* The rest is the back end's own. */
    int index;
    void *context, *callers_context; /* CUcontexts: the GPU's primary one, and the one to restore */

    /* Follows the context's last work, so that closing never touches the caller's stream. */
    cudaEvent_t last_work;
    bool must_follow; /* the stream has yet to be ordered after that */
    void *graph_memory;
    wki_transfer *transfer;
    const void **opted_in; /* WKI_OPTED_IN_KERNELS kernels, by a hash of their address */
} wki_cuda_device;

static inline wki_cuda_device *wki_cuda_of(const wk_context *ctx)
{
    return (wki_cuda_device *)ctx->device;
}

/* Turns a CUDA result into a status and a message; doing completes "the GPU failed while ...". */
wk_status wki_cuda_check(wk_context *ctx, cudaError_t error, const char *doing);

/* Lets a kernel be launched with so much dynamic shared memory. */
cudaError_t wki_cuda_allow_shared(const wki_cuda_device *gpu, const void *kernel, size_t bytes);

/* ---- Between the back end's own files ---- */

/* Whether this build has code for the current device, and compiled for which capability. */
cudaError_t wki_cuda_probe_code(int *capability);

/* devices.c */
int wki_cuda_count(bool gpus_only, char *problem, size_t problem_bytes);
void wki_cuda_describe(int index, wk_gpu_info *info);
wki_gpu_facts wki_cuda_facts(const wk_context *ctx);
int wki_cuda_attribute(enum cudaDeviceAttr which, int index);
int wki_cuda_capability(int index);
void wki_cuda_explain_no_code(int index, char *problem, size_t problem_bytes);

/* Whether code for a list such as "80-real;90", as CMake takes it, runs on that capability. */
bool wki_cuda_architectures_cover(const char *architectures, int capability);

/* memory.c */
wk_status wki_cuda_alloc(wk_context *ctx, wk_memory kind, size_t bytes, void **pointer);
wk_status wki_cuda_alloc_in_graph(wk_context *ctx, size_t bytes, void **pointer);
void wki_cuda_free(wk_context *ctx, wk_memory kind, void *pointer);
size_t wki_cuda_free_bytes(wk_context *ctx);
wk_status wki_cuda_clear(wk_context *ctx, void *d_memory, size_t bytes);
void wki_cuda_prefetch(wk_context *ctx, const void *managed, size_t bytes);

/* transfer.c */
wk_status wki_cuda_copy(wk_context *ctx, void *to, wk_memory to_kind, const void *from,
                        wk_memory from_kind, size_t bytes);
void wki_transfer_close(wki_transfer *transfer);

/* module.c */
extern const struct wki_module_operations wki_cuda_modules;

WKI_END_C

#endif
