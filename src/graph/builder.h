/* What a GPU's back end does to make a graph's rows. Call these between wki_gpu_enter and
 * wki_gpu_leave, with arrays in device memory. graph/cpu/methods.h has their counterparts. */
#ifndef WKI_GRAPH_BUILDER_H
#define WKI_GRAPH_BUILDER_H

#include "graph/job.h"
#include "graph/recipe.h"
#include "graph/validate.h"

WKI_BEGIN_C

typedef struct {
    wk_status (*draw_edges)(wk_context *ctx, const wki_recipe *recipe, uint32_t *d_from,
                            uint32_t *d_to, void *d_weights);
    wk_status (*validate_edges)(wk_context *ctx, const wki_edges *edges, wki_edge_summary *summary);
    wk_status (*validate_rows)(wk_context *ctx, const wki_rows *rows, bool mirrored,
                               wki_row_summary *summary);
    wk_status (*list_tails)(wk_context *ctx, const wki_rows *rows, uint32_t *d_tails);
    wk_status (*build_rows)(wk_context *ctx, const wki_edges *edges, wk_type stored,
                            wki_rows *rows);
} wki_graph_builder;

extern const wki_graph_builder wki_cuda_graph_builder;

/* That of the context's GPU. */
const wki_graph_builder *wki_gpu_builder(const wk_context *ctx);

WKI_END_C

#endif
