#include "graph/graph.h"

#include "core/arrays.h"
#include "core/device.h"
#include "core/free_memory.h"
#include "core/process.h"
#include "graph/builder.h"
#include "graph/cpu/methods.h"

#include <stdlib.h>

const wki_graph_builder *wki_gpu_builder(const wk_context *ctx)
{
    static const wki_graph_builder *const builders[WKI_BACKENDS] = {
        WKI_ON_CPU(NULL), WKI_ON_CUDA(&wki_cuda_graph_builder)};
    return builders[ctx->backend->id];
}

static wk_memory memory_on(wki_processor processor)
{
    return processor == WKI_GPU ? WK_DEVICE : WK_HOST;
}

wk_status wki_graph_alloc(wk_context *ctx, wki_processor processor, size_t count, size_t item_bytes,
                          void **memory)
{
    if (processor == WKI_CPU)
        return wki_alloc_array(ctx, count, item_bytes, memory);
    return wki_gpu_alloc(ctx, WK_DEVICE, wki_max(count * item_bytes, 1), memory);
}

void wki_graph_free(wk_context *ctx, wki_processor processor, const void *memory)
{
    if (processor == WKI_CPU)
        free((void *)memory);
    else if (memory)
        wki_gpu_free(ctx, WK_DEVICE, (void *)memory);
}

void wki_rows_free(wk_context *ctx, wki_processor processor, wki_rows *rows)
{
    wki_graph_free(ctx, processor, rows->offsets);
    wki_graph_free(ctx, processor, rows->targets);
    wki_graph_free(ctx, processor, rows->weights);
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

static wk_status copy_across(wk_context *ctx, wki_processor to_processor, const void *from,
                             size_t bytes, const void **to)
{
    void *memory = NULL;
    wk_status st = wki_graph_alloc(ctx, to_processor, bytes, 1, &memory);
    if (st == WK_OK && bytes)
        st = wki_gpu_copy(ctx, memory, memory_on(to_processor), from, memory_on(!to_processor),
                          bytes);
    if (st == WK_OK)
        *to = memory;
    else
        wki_graph_free(ctx, to_processor, memory);
    return st;
}

/* Completes the rows on one processor from those on the other. */
static wk_status complete(wk_graph *graph, wki_processor processor, bool with_weights)
{
    wk_context *ctx = graph->ctx;
    const wki_rows *from = &graph->rows[!processor];
    wki_rows *to = &graph->rows[processor];
    double began = wki_phase_begin(ctx);
    wk_status st = WK_OK;
    if (!to->offsets) {
        *to =
            (wki_rows){NULL, NULL, NULL, from->entry_count, from->vertex_count, from->weight_type};
        st = copy_across(ctx, processor, from->targets, from->entry_count * sizeof *from->targets,
                         (const void **)&to->targets);
        if (st == WK_OK)
            st = copy_across(ctx, processor, from->offsets,
                             (graph->info.vertices + 1) * sizeof *from->offsets,
                             (const void **)&to->offsets);
        if (st != WK_OK)
            wki_rows_free(ctx, processor, to);
    }
    if (st == WK_OK && with_weights)
        st = copy_across(ctx, processor, from->weights, weight_bytes(graph), &to->weights);
    if (st == WK_OK)
        wki_phase_end(ctx, began, "copy", WKI_GPU, processor == WKI_GPU ? "in" : "out");
    return st;
}

wk_status wki_graph_bring(wk_graph *graph, wki_processor processor, bool with_weights)
{
    wk_context *ctx = graph->ctx;
    with_weights = with_weights && graph->info.weighted && !graph->rows[processor].weights;
    if (graph->rows[processor].offsets && !with_weights)
        return WK_OK;
    wk_status st = WK_OK;
    if (processor == WKI_GPU)
        st = wki_graph_check_limit(ctx, wki_graph_bytes_on_gpu(graph) +
                                            wki_graph_bytes_to_bring(graph, with_weights));
    if (st == WK_OK)
        st = wki_gpu_enter(ctx);
    return st == WK_OK ? wki_gpu_leave(ctx, complete(graph, processor, with_weights)) : st;
}

static wk_status reverse(wk_graph *graph, wki_processor processor)
{
    wk_context *ctx = graph->ctx;
    const wki_rows *rows = &graph->rows[processor];
    uint32_t *tails = NULL;
    wk_status st =
        wki_graph_alloc(ctx, processor, rows->entry_count, sizeof *tails, (void **)&tails);
    wki_edges edges = {.from = rows->targets,
                       .to = tails,
                       .count = rows->entry_count,
                       .vertex_count = rows->vertex_count};
    if (st == WK_OK && processor == WKI_CPU) {
        wki_cpu_list_tails(ctx, rows, tails);
        st = wki_cpu_build_rows(ctx, &edges, WK_U8, false, &graph->entering[processor]);
    } else if (st == WK_OK) {
        st = wki_gpu_builder(ctx)->list_tails(ctx, rows, tails);
        if (st == WK_OK)
            st = wki_gpu_builder(ctx)->build_rows(ctx, &edges, WK_U8, &graph->entering[processor]);
    }
    wki_graph_free(ctx, processor, tails);
    return st;
}

wk_status wki_graph_list_entering(wk_graph *graph, wki_processor processor)
{
    if (!graph->info.directed || graph->entering[processor].offsets)
        return WK_OK;
    wk_context *ctx = graph->ctx;
    wk_status st = wki_graph_bring(graph, processor, false);
    if (st == WK_OK && processor == WKI_GPU)
        st = wki_graph_check_limit(ctx, wki_graph_bytes_on_gpu(graph) + structure_bytes(graph));
    double began = wki_phase_begin(ctx);
    if (st == WK_OK)
        st = reverse(graph, processor);
    if (st == WK_OK)
        wki_phase_end(ctx, began, "reverse", processor, "");
    return st;
}

static void free_processor(wk_graph *graph, wki_processor processor)
{
    if (!graph->borrowed[processor])
        wki_rows_free(graph->ctx, processor, &graph->rows[processor]);
    wki_rows_free(graph->ctx, processor, &graph->entering[processor]);
}

void wk_graph_close(wk_graph *graph)
{
    if (!graph)
        return;
    wk_context *ctx = graph->ctx;
    if (graph->rows[WKI_GPU].offsets && !wki_forked() && wki_gpu_enter(ctx) == WK_OK) {
        free_processor(graph, WKI_GPU);
        /* Queued queries may still be reading borrowed rows. */
        wki_gpu_leave(ctx, wki_gpu_wait(ctx));
    }
    free_processor(graph, WKI_CPU);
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
