/* What the solver on a GPU (gpu.c) asks of a back end's kernels, which come as a table for each way
 * of storing populations. Each call stands between wki_gpu_enter and wki_gpu_leave, and need only
 * queue its work. */
#ifndef WKI_FLOW_GPU_H
#define WKI_FLOW_GPU_H

#include "core/device.h"
#include "flow/solver.h"

WKI_BEGIN_C

enum { STEPS_BEGUN_AT_ONCE = 64 };

/* One pass through memory, from flow->grid. */
typedef struct {
    void *to; /* unshifted; NULL to write in place */
    uint64_t step;
    int steps;
    uint64_t *d_sums; /* one for each step */
} wki_flow_pass;

typedef struct {
    /* Fills in the solver's steps_per_trip and warps_per_multiprocessor. */
    void (*choose)(wk_flow *flow);

    wk_status (*fill)(const wk_flow *flow, const void *populations);
    wk_status (*take_pass)(const wk_flow *flow, wki_flow_pass pass);
    wk_status (*check)(const wk_flow *flow, uint64_t step, wki_flow_tally *d_tally);
    wk_status (*copy)(const wk_flow *flow, const wki_flow_copy *box);

    /* The cells' list, if they have one, is in device memory. */
    wk_status (*exchange)(const wk_flow *flow, const wki_flow_cells *cells, void *d_array,
                          bool to_grid);

    wk_status (*sample)(const wk_flow *flow, float weight);

    /* May be NULL. Comes before the passes of each so many steps, or fewer, from that one on. */
    wk_status (*begin_steps)(const wk_flow *flow, uint64_t step, int steps);

    size_t own_bytes; /* of the GPU's memory, at flow->kernels_memory */
} wki_flow_kernels;

/* See before_collision. */
static inline bool wki_flow_has_rich_faces(const wk_flow *flow)
{
    for (int face = 0; face < FACES; face++)
        if (flow->faces[face].kind >= OPEN || wki_signal_is_set(&flow->signals[face]))
            return true;
    return false;
}

extern const wki_flow_kernels wki_flow_kernels_f16, wki_flow_kernels_f32, wki_flow_kernels_f64;
extern const wki_flow_kernels wki_flow_opencl_32, wki_flow_opencl_64; /* by the width of real */

WKI_END_C

#endif
