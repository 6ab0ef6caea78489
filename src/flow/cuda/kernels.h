/* The GPU's kernels, for each way of storing populations. Each call only queues its work. */
#ifndef WKI_FLOW_GPU_KERNELS_H
#define WKI_FLOW_GPU_KERNELS_H

#include "backends/cuda/device.h"
#include "flow/solver.h"

WKI_BEGIN_C

/* One pass through memory, from flow->grid. */
typedef struct {
    void *to; /* unshifted; NULL to write in place */
    uint64_t step;
    int steps;
    uint64_t *d_sums; /* one for each step */
} wki_flow_pass;

typedef struct {
    /* Fills in the solver's steps_per_trip and warps_per_multiprocessor. */
    cudaError_t (*choose)(wk_flow *flow);

    cudaError_t (*fill)(const wk_flow *flow, const void *populations);
    cudaError_t (*take_pass)(const wk_flow *flow, wki_flow_pass pass);
    cudaError_t (*check)(const wk_flow *flow, uint64_t step, wki_flow_tally *d_tally);
    cudaError_t (*copy)(const wk_flow *flow, const wki_flow_copy *box);

    /* The cells' list, if they have one, is in device memory. */
    cudaError_t (*exchange)(const wk_flow *flow, const wki_flow_cells *cells, void *d_array,
                            bool to_grid);

    cudaError_t (*sample)(const wk_flow *flow, float weight);
} wki_flow_kernels;

extern const wki_flow_kernels wki_flow_kernels_f16, wki_flow_kernels_f32, wki_flow_kernels_f64;

WKI_END_C

#endif
