/* The graph behind the handle: its rows on either processor, each copy made when it is first
 * needed. */
#ifndef WKI_GRAPH_GRAPH_H
#define WKI_GRAPH_GRAPH_H

#include "core/context.h"
#include "graph/rows.h"

WKI_BEGIN_C

typedef struct wki_dfs_variant wki_dfs_variant;

struct wk_graph {
    wk_context *ctx;
    wk_graph_info info;
    size_t entry_count;

    /* By wki_processor. Rows on the GPU that were copied there get their weights when a query asks.
     */
    wki_rows rows[2];
    wki_rows entering[2]; /* of a directed graph, without weights */
    bool borrowed[2];

    const wki_dfs_variant *dfs_variant; /* NULL: the fastest */
    uint32_t launch_steps;              /* for each job */
    bool is_no_forest;                  /* a search has found so */

    /* What earlier queries have shown, for placing later ones. */
    size_t searches_without_entering[2];
    size_t levels;          /* of the last search that counted them, or 0 */
    double forgone_gain_ns; /* that a copy on the GPU would have brought so far */
};

/* Makes the handle from rows on one processor, which it owns from here on unless they are borrowed.
 * Borrowed rows are checked. On the GPU, call it between wki_gpu_enter and wki_gpu_leave. */
wk_status wki_graph_adopt(wk_context *ctx, wki_processor processor, wki_rows rows, bool borrowed,
                          bool undirected, wk_graph **graph);

/* See that the rows, or those of the entering edges, are on that processor. For WKI_GPU, call them
 * between wki_gpu_enter and wki_gpu_leave. */
wk_status wki_graph_bring(wk_graph *graph, wki_processor processor, bool with_weights);
wk_status wki_graph_list_entering(wk_graph *graph, wki_processor processor);

/* The bytes that wki_graph_bring would copy to the GPU, and those that the graph owns there. */
size_t wki_graph_bytes_to_bring(const wk_graph *graph, bool with_weights);
size_t wki_graph_bytes_on_gpu(const wk_graph *graph);

/* Memory on either processor. It is never NULL after WK_OK; wki_graph_free takes NULL. */
wk_status wki_graph_alloc(wk_context *ctx, wki_processor processor, size_t count, size_t item_bytes,
                          void **memory);
void wki_graph_free(wk_context *ctx, wki_processor processor, const void *memory);
void wki_rows_free(wk_context *ctx, wki_processor processor, wki_rows *rows);

/* Refuses so much host memory if it is not free: malloc would promise it, and the system would kill
 * the process later. */
wk_status wki_graph_check_room(wk_context *ctx, size_t bytes);

/* Refuses so much GPU memory if it is above the context's limit. */
wk_status wki_graph_check_limit(wk_context *ctx, size_t bytes);

WKI_END_C

#endif
