#include "graph/graph.h"

#include "core/free_memory.h"
#include "core/gpu.h"
#include "core/placement.h"
#include "core/process.h"
#include "graph/cpu/methods.h"
#include "graph/gpu/methods.h"

#include <stdlib.h>

static wk_memory memory_on(wki_side side)
{
    return side == WKI_GPU ? WK_DEVICE : WK_HOST;
}

wk_status wki_graph_alloc(wk_context *ctx, wki_side side, size_t count, size_t item_bytes,
                          void **memory)
{
    if (side == WKI_CPU)
        return wki_alloc_array(ctx, count, item_bytes, memory);
    return wki_gpu_alloc(ctx, WK_DEVICE, wki_max(count * item_bytes, 1), memory);
}

void wki_graph_free(wk_context *ctx, wki_side side, const void *memory)
{
    if (side == WKI_CPU)
        free((void *)memory);
    else if (memory)
        wki_gpu_free(ctx, WK_DEVICE, (void *)memory);
}

void wki_rows_free(wk_context *ctx, wki_side side, wki_rows *rows)
{
    wki_graph_free(ctx, side, rows->offsets);
    wki_graph_free(ctx, side, rows->targets);
    wki_graph_free(ctx, side, rows->weights);
    *rows = (wki_rows){0};
}

wk_status wki_graph_check_room(wk_context *ctx, size_t bytes)
{
    size_t room = bytes <= 64 * WKI_MIB ? SIZE_MAX : wki_free_memory("");
    if (bytes > room)
        return wki_fail(ctx, WK_OUT_OF_MEMORY,
                        "this graph needs %zu MiB of host memory, and %zu MiB are free",
                        bytes / WKI_MIB, room / WKI_MIB);
    return WK_OK;
}

wk_status wki_graph_check_limit(wk_context *ctx, size_t bytes)
{
    if (ctx->device_memory_limit && bytes > ctx->device_memory_limit)
        return wki_fail(ctx, WK_OUT_OF_MEMORY,
                        "this graph needs %zu bytes of GPU memory, and the limit is %zu", bytes,
                        ctx->device_memory_limit);
    return WK_OK;
}

static size_t weight_bytes(const wk_graph *graph)
{
    return graph->info.weighted ? graph->entry_count * wki_type_bytes(graph->info.weight_type) : 0;
}

static size_t structure_bytes(const wk_graph *graph)
{
    return (graph->info.vertices + 1) * sizeof(uint64_t) + graph->entry_count * sizeof(uint32_t);
}

size_t wki_graph_bytes_to_bring(const wk_graph *graph, bool with_weights)
{
    const wki_rows *rows = &graph->rows[WKI_GPU];
    return (rows->offsets ? 0 : structure_bytes(graph)) +
           (with_weights && !rows->weights ? weight_bytes(graph) : 0);
}

size_t wki_graph_bytes_on_gpu(const wk_graph *graph)
{
    size_t bytes = graph->entering[WKI_GPU].offsets ? structure_bytes(graph) : 0;
    if (!graph->borrowed[WKI_GPU])
        bytes +=
            structure_bytes(graph) + weight_bytes(graph) - wki_graph_bytes_to_bring(graph, true);
    return bytes;
}

static wk_status copy_across(wk_context *ctx, wki_side to_side, const void *from, size_t bytes,
                             const void **to)
{
    void *memory = NULL;
    wk_status st = wki_graph_alloc(ctx, to_side, bytes, 1, &memory);
    if (st == WK_OK && bytes)
        st = wki_gpu_copy(ctx, memory, memory_on(to_side), from, memory_on(!to_side), bytes);
    if (st == WK_OK)
        *to = memory;
    else
        wki_graph_free(ctx, to_side, memory);
    return st;
}

/* Completes the rows on one side from those on the other. */
static wk_status complete(wk_graph *graph, wki_side side, bool with_weights)
{
    wk_context *ctx = graph->ctx;
    const wki_rows *from = &graph->rows[!side];
    wki_rows *to = &graph->rows[side];
    double began = wki_phase_begin(ctx);
    wk_status st = WK_OK;
    if (!to->offsets) {
        *to =
            (wki_rows){NULL, NULL, NULL, from->entry_count, from->vertex_count, from->weight_type};
        st = copy_across(ctx, side, from->targets, from->entry_count * sizeof *from->targets,
                         (const void **)&to->targets);
        if (st == WK_OK)
            st = copy_across(ctx, side, from->offsets,
                             (graph->info.vertices + 1) * sizeof *from->offsets,
                             (const void **)&to->offsets);
        if (st != WK_OK)
            wki_rows_free(ctx, side, to);
    }
    if (st == WK_OK && with_weights)
        st = copy_across(ctx, side, from->weights, weight_bytes(graph), &to->weights);
    if (st == WK_OK)
        wki_phase_end(ctx, began, "copy", WKI_GPU, side == WKI_GPU ? "in" : "out");
    return st;
}

wk_status wki_graph_bring(wk_graph *graph, wki_side side, bool with_weights)
{
    wk_context *ctx = graph->ctx;
    with_weights = with_weights && graph->info.weighted && !graph->rows[side].weights;
    if (graph->rows[side].offsets && !with_weights)
        return WK_OK;
    wk_status st = WK_OK;
    if (side == WKI_GPU)
        st = wki_graph_check_limit(ctx, wki_graph_bytes_on_gpu(graph) +
                                            wki_graph_bytes_to_bring(graph, with_weights));
    if (st == WK_OK)
        st = wki_gpu_enter(ctx);
    return st == WK_OK ? wki_gpu_leave(ctx, complete(graph, side, with_weights)) : st;
}

static wk_status reverse(wk_graph *graph, wki_side side)
{
    wk_context *ctx = graph->ctx;
    const wki_rows *rows = &graph->rows[side];
    uint32_t *tails = NULL;
    wk_status st = wki_graph_alloc(ctx, side, rows->entry_count, sizeof *tails, (void **)&tails);
    wki_edges edges = {.from = rows->targets,
                       .to = tails,
                       .count = rows->entry_count,
                       .vertex_count = rows->vertex_count};
    if (st == WK_OK && side == WKI_CPU) {
        wki_cpu_list_tails(ctx, rows, tails);
        st = wki_cpu_build_rows(ctx, &edges, WK_U8, false, &graph->entering[side]);
    } else if (st == WK_OK) {
        st = wki_gpu_list_tails(ctx, rows, tails);
        if (st == WK_OK)
            st = wki_gpu_build_rows(ctx, &edges, WK_U8, &graph->entering[side]);
    }
    wki_graph_free(ctx, side, tails);
    return st;
}

wk_status wki_graph_list_entering(wk_graph *graph, wki_side side)
{
    if (!graph->info.directed || graph->entering[side].offsets)
        return WK_OK;
    wk_context *ctx = graph->ctx;
    wk_status st = wki_graph_bring(graph, side, false);
    if (st == WK_OK && side == WKI_GPU)
        st = wki_graph_check_limit(ctx, wki_graph_bytes_on_gpu(graph) + structure_bytes(graph));
    double began = wki_phase_begin(ctx);
    if (st == WK_OK)
        st = reverse(graph, side);
    if (st == WK_OK)
        wki_phase_end(ctx, began, "reverse", side, "");
    return st;
}

static void free_side(wk_graph *graph, wki_side side)
{
    if (!graph->borrowed[side])
        wki_rows_free(graph->ctx, side, &graph->rows[side]);
    wki_rows_free(graph->ctx, side, &graph->entering[side]);
}

void wk_graph_close(wk_graph *graph)
{
    if (!graph)
        return;
    wk_context *ctx = graph->ctx;
    if (graph->rows[WKI_GPU].offsets && !wki_forked() && wki_gpu_enter(ctx) == WK_OK) {
        free_side(graph, WKI_GPU);
        /* Queued queries may still be reading borrowed rows. */
        wki_gpu_leave(ctx, wki_gpu_wait(ctx));
    }
    free_side(graph, WKI_CPU);
    free(graph);
}

const wk_graph_info *wk_graph_describe(const wk_graph *graph)
{
    return graph ? &graph->info : NULL;
}

wk_status wk_graph_csr(wk_graph *graph, const uint64_t **offsets, const uint32_t **targets,
                       const void **weights)
{
    wk_status st = graph ? wki_graph_bring(graph, WKI_CPU, weights != NULL) : WK_BAD_ARGUMENT;
    if (st != WK_OK)
        return st;
    if (offsets)
        *offsets = graph->rows[WKI_CPU].offsets;
    if (targets)
        *targets = graph->rows[WKI_CPU].targets;
    if (weights)
        *weights = graph->rows[WKI_CPU].weights;
    return WK_OK;
}
