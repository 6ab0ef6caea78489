/* Sizing the tasks of the kernels that take several steps a pass. Both calls settle flow->tuning.
 */
#ifndef WKI_FLOW_GPU_PASSES_H
#define WKI_FLOW_GPU_PASSES_H

#include "flow/solver.h"

WKI_BEGIN_C

enum { MOST_STRIP_STEPS = 9, MOST_PATCH_STEPS = 16 };

/* A block has so many threads, and shared memory for a patch of so many cells with its rim. */
void wki_flow_plan_flat(wk_flow *flow, size_t patch_cells, int patch_threads);

/* The GPU holds at_once blocks, each for a tile of width by height cells. */
void wki_flow_plan_tiles(wk_flow *flow, int width, int height, size_t at_once);

WKI_END_C

#endif
