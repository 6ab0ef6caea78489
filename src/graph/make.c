/* Making a graph from the caller's edges or rows, or from a generator's. Edges are sorted into rows
 * on the processor where they are. */
#include "core/arrays.h"
#include "core/device.h"
#include "core/float_mode.h"
#include "graph/build.h"
#include "graph/builder.h"
#include "graph/cpu/methods.h"
#include "graph/graph.h"

#include <stdlib.h>

static wk_status check_making(wk_context *ctx, size_t vertex_count, unsigned flags,
                              wk_graph **graph)
{
    if (graph)
        *graph = NULL;
    wk_status st = wki_usable(ctx);
    if (st != WK_OK)
        return st;
    if (!graph)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "graph is NULL");
    if (vertex_count > WK_MAX_VERTICES)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "a graph has at most %zu vertices", WK_MAX_VERTICES);
    return wki_check_flags(ctx, flags, WK_UNDIRECTED);
}

static void free_edges(wk_context *ctx, wki_processor processor, const wki_edges *edges)
{
    wki_graph_free(ctx, processor, edges->from);
    wki_graph_free(ctx, processor, edges->to);
    wki_graph_free(ctx, processor, edges->weights);
}

static wk_status explain_edge(wk_context *ctx, const wki_edges *edges, size_t at)
{
    uint32_t from = 0;
    uint32_t to = 0;
    wk_status st = wk_copy(ctx, &from, edges->from + at, sizeof from);
    if (st == WK_OK)
        st = wk_copy(ctx, &to, edges->to + at, sizeof to);
    if (st != WK_OK)
        return st;
    if (from >= edges->vertex_count || to >= edges->vertex_count)
        return wki_fail(ctx, WK_BAD_INPUT, "edge %zu is %u -> %u, but there are only %u vertices",
                        at, from, to, edges->vertex_count);
    return wki_fail(ctx, WK_BAD_INPUT, "the weight of edge %zu (%u -> %u) is not a finite number",
                    at, from, to);
}

static wk_status build(wk_context *ctx, wki_processor processor, wki_edges edges, bool owned,
                       wk_graph **graph)
{
    double began = wki_phase_begin(ctx);
    wki_edge_summary summary = {WKI_NOWHERE, 0};
    wk_status st = WK_OK;
    if (processor == WKI_CPU)
        wki_cpu_validate_edges(ctx, &edges, &summary);
    else
        st = wki_gpu_builder(ctx)->validate_edges(ctx, &edges, &summary);
    if (st == WK_OK && summary.first_fault != WKI_NOWHERE)
        st = explain_edge(ctx, &edges, summary.first_fault);
    wk_type stored = wki_stored_type(edges.weight_type, summary.weight_bits);
    wki_rows rows = {0};
    if (st == WK_OK)
        st = processor == WKI_CPU ? wki_cpu_build_rows(ctx, &edges, stored, owned, &rows)
                                  : wki_gpu_builder(ctx)->build_rows(ctx, &edges, stored, &rows);
    if (owned)
        free_edges(ctx, processor, &edges);
    if (st == WK_OK)
        st = wki_graph_adopt(ctx, processor, rows, false, edges.undirected, graph);
    if (st == WK_OK) {
        const char *method = processor == WKI_CPU ? "buckets of rows" : "sorted edges";
        wki_ran(ctx, processor, method);
        wki_phase_end(ctx, began, "build", processor, method);
    }
    return st;
}

wk_status wki_graph_from_owned_edges(wk_context *ctx, size_t vertex_count, uint32_t *from,
                                     uint32_t *to, wk_type weight_type, void *weights,
                                     size_t edge_count, unsigned flags, wk_graph **graph)
{
    wki_edges edges = {from,
                       to,
                       weights,
                       edge_count,
                       (uint32_t)vertex_count,
                       weights ? weight_type : WK_U8,
                       (flags & WK_UNDIRECTED) != 0};
    wk_status st = check_making(ctx, vertex_count, flags, graph);
    if (st == WK_OK)
        return build(ctx, WKI_CPU, edges, true, graph);
    free_edges(ctx, WKI_CPU, &edges);
    return st;
}

/* Inputs are only read, so they may overlap. Empty ones are left out. */
static wk_status admit_inputs(wk_context *ctx, wki_array *arrays, int count, int *on_device,
                              int *elsewhere)
{
    for (int i = 0; i < count; i++) {
        if (arrays[i].count == 0)
            continue;
        wk_status st = wki_admit_arrays(ctx, &arrays[i], 1);
        if (st != WK_OK)
            return st;
        ++*(arrays[i].kind == WK_DEVICE ? on_device : elsewhere);
    }
    return WK_OK;
}

static wk_status build_on_gpu(wk_context *ctx, wki_edges edges, const wki_array arrays[3],
                              wk_graph **graph)
{
    const void **homes[] = {(const void **)&edges.from, (const void **)&edges.to, &edges.weights};
    void *copies[3] = {NULL};
    wk_status st = WK_OK;
    for (int i = 0; i < 3 && st == WK_OK; i++) {
        if (arrays[i].count == 0 || arrays[i].kind == WK_DEVICE)
            continue;
        size_t bytes = arrays[i].count * arrays[i].item_bytes;
        st = wki_graph_alloc(ctx, WKI_GPU, bytes, 1, &copies[i]);
        if (st == WK_OK)
            st = wki_gpu_copy(ctx, copies[i], WK_DEVICE, arrays[i].data, arrays[i].kind, bytes);
        *homes[i] = copies[i];
    }
    if (st == WK_OK)
        st = build(ctx, WKI_GPU, edges, false, graph);
    for (int i = 0; i < 3; i++)
        wki_graph_free(ctx, WKI_GPU, copies[i]);
    return st;
}

/* wki_gpu_leave, for a call that has made a graph or failed to. */
static wk_status leave_gpu(wk_context *ctx, wk_status st, wk_graph **graph)
{
    st = wki_gpu_leave(ctx, st);
    if (st != WK_OK) {
        wk_graph_close(*graph);
        *graph = NULL;
    }
    return st;
}

wk_status wk_graph_from_edges(wk_context *ctx, size_t vertex_count, const uint32_t *from,
                              const uint32_t *to, wk_type weight_type, const void *weights,
                              size_t edge_count, unsigned flags, wk_graph **graph)
{
    WKI_KEEP_SUBNORMALS;
    weight_type = weights ? weight_type : WK_U8;
    wk_status st = check_making(ctx, vertex_count, flags, graph);
    if (st == WK_OK)
        st = wki_check_type(ctx, weight_type, WKI_C_TYPES);
    if (st != WK_OK)
        return st;
    size_t width = wki_type_bytes(weight_type);
    wki_array arrays[] = {{"from", from, edge_count, 4, 4, WK_HOST},
                          {"to", to, edge_count, 4, 4, WK_HOST},
                          {"weights", weights, weights ? edge_count : 0, width, width, WK_HOST}};
    int on_device = 0;
    int elsewhere = 0;
    st = admit_inputs(ctx, arrays, 3, &on_device, &elsewhere);
    if (st == WK_OK)
        st = on_device ? wki_gpu_enter_for(ctx, "a graph in device memory", WKI_NEEDS_CUDA)
                       : wki_ready_for_cpu(ctx, arrays, 3);
    if (st != WK_OK)
        return st;
    wki_edges edges = {from,
                       to,
                       weights,
                       edge_count,
                       (uint32_t)vertex_count,
                       weight_type,
                       (flags & WK_UNDIRECTED) != 0};
    if (on_device)
        return leave_gpu(ctx, build_on_gpu(ctx, edges, arrays, graph), graph);
    return build(ctx, WKI_CPU, edges, false, graph);
}

static wk_status count_entries(wk_context *ctx, const uint64_t *offsets, size_t vertex_count,
                               size_t *entry_count)
{
    uint64_t first = 0;
    uint64_t last = 0;
    wk_status st = wk_copy(ctx, &first, offsets, sizeof first);
    if (st == WK_OK)
        st = wk_copy(ctx, &last, offsets + vertex_count, sizeof last);
    if (st == WK_OK && first != 0)
        return wki_fail(ctx, WK_BAD_INPUT, "offsets[0] is %zu, and must be 0", (size_t)first);
    *entry_count = last;
    return st;
}

wk_status wk_graph_from_csr(wk_context *ctx, size_t vertex_count, const uint64_t *offsets,
                            const uint32_t *targets, wk_type weight_type, const void *weights,
                            unsigned flags, wk_graph **graph)
{
    WKI_KEEP_SUBNORMALS;
    wki_rows rows = {
        offsets, targets, weights, 0, (uint32_t)vertex_count, weights ? weight_type : WK_U8};
    wki_array arrays[3] = {{"offsets", offsets, vertex_count + 1, 8, 8, WK_HOST}};
    int on_device = 0;
    int elsewhere = 0;
    wk_status st = check_making(ctx, vertex_count, flags, graph);
    if (st == WK_OK)
        st = wki_check_type(ctx, rows.weight_type, WKI_C_TYPES);
    if (st == WK_OK)
        st = admit_inputs(ctx, arrays, 1, &on_device, &elsewhere);
    if (st == WK_OK)
        st = count_entries(ctx, offsets, vertex_count, &rows.entry_count);
    if (st != WK_OK)
        return st;
    size_t width = wki_type_bytes(rows.weight_type);
    arrays[1] = (wki_array){"targets", targets, rows.entry_count, 4, 4, WK_HOST};
    arrays[2] =
        (wki_array){"weights", weights, weights ? rows.entry_count : 0, width, width, WK_HOST};
    st = admit_inputs(ctx, arrays + 1, 2, &on_device, &elsewhere);
    if (st == WK_OK && on_device && elsewhere)
        return wki_fail(
            ctx, WK_BAD_ARGUMENT,
            "of offsets, targets and weights, either all or none must be device memory");
    if (st == WK_OK)
        st = on_device ? wki_gpu_enter_for(ctx, "a graph in device memory", WKI_NEEDS_CUDA)
                       : wki_ready_for_cpu(ctx, arrays, 3);
    if (st != WK_OK)
        return st;
    if (!targets) /* so that empty rows have an address */
        rows.targets = (const uint32_t *)offsets;
    st = wki_graph_adopt(ctx, on_device ? WKI_GPU : WKI_CPU, rows, true,
                         (flags & WK_UNDIRECTED) != 0, graph);
    return on_device ? leave_gpu(ctx, st, graph) : st;
}

static wk_status generate_on(wk_context *ctx, wki_processor processor, const wki_recipe *recipe,
                             unsigned flags, wk_graph **graph)
{
    size_t count = recipe->edge_count;
    wk_type type = wki_stored_type(WK_U32, recipe->max_weight);
    uint32_t *from = NULL;
    uint32_t *to = NULL;
    void *weights = NULL;
    double began = wki_phase_begin(ctx);
    size_t width = recipe->max_weight ? wki_type_bytes(type) : 0;
    size_t edge_bytes = count * (sizeof *from + sizeof *to + width);
    size_t row_bytes = count * (flags & WK_UNDIRECTED ? 2 : 1) * (sizeof *to + width);
    wk_status st = processor == WKI_CPU ? wki_graph_check_room(ctx, edge_bytes + row_bytes)
                                        : wki_graph_check_limit(ctx, edge_bytes + row_bytes);
    if (st == WK_OK)
        st = wki_graph_alloc(ctx, processor, count, sizeof *from, (void **)&from);
    if (st == WK_OK)
        st = wki_graph_alloc(ctx, processor, count, sizeof *to, (void **)&to);
    if (st == WK_OK && width)
        st = wki_graph_alloc(ctx, processor, count, width, &weights);
    if (st == WK_OK && processor == WKI_CPU)
        wki_cpu_draw_edges(ctx, recipe, from, to, weights);
    else if (st == WK_OK)
        st = wki_gpu_builder(ctx)->draw_edges(ctx, recipe, from, to, weights);
    wki_edges edges = {
        from, to, weights, count, recipe->vertex_count, type, (flags & WK_UNDIRECTED) != 0};
    if (st != WK_OK) {
        free_edges(ctx, processor, &edges);
        return st;
    }
    wki_phase_end(ctx, began, "generate", processor, "");
    return build(ctx, processor, edges, true, graph);
}

static wk_status generate(wk_context *ctx, wki_recipe recipe, size_t vertex_count, uint64_t seed,
                          unsigned flags, wk_graph **graph)
{
    wk_status st = check_making(ctx, vertex_count, flags, graph);
    if (st != WK_OK)
        return st;
    if (recipe.edge_count > WKI_MAX_ARRAY_BYTES / 32)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "no memory holds so many edges");
    if (recipe.edge_count && vertex_count == 0)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "edges need at least one vertex");
    recipe.vertex_count = (uint32_t)vertex_count;
    recipe.key = wki_random(seed);
    while ((size_t)1 << recipe.bits < vertex_count)
        recipe.bits++;
    if (ctx->policy != WKI_GPU_ONLY)
        return generate_on(ctx, WKI_CPU, &recipe, flags, graph);
    st = wki_gpu_enter_for(ctx, "a graph", WKI_NEEDS_CUDA);
    return st == WK_OK ? leave_gpu(ctx, generate_on(ctx, WKI_GPU, &recipe, flags, graph), graph)
                       : st;
}

static size_t saturated_product(size_t a, size_t b)
{
    size_t product = 0;
    return __builtin_mul_overflow(a, b, &product) ? SIZE_MAX : product;
}

wk_status wk_graph_kronecker(wk_context *ctx, unsigned scale, size_t edge_factor,
                             uint32_t max_weight, uint64_t seed, unsigned flags, wk_graph **graph)
{
    size_t vertex_count = (size_t)1 << wki_min(scale, 32);
    wki_recipe recipe = {.family = WKI_KRONECKER,
                         .max_weight = max_weight,
                         .edge_count = saturated_product(vertex_count, edge_factor)};
    return generate(ctx, recipe, vertex_count, seed, flags, graph);
}

wk_status wk_graph_uniform(wk_context *ctx, size_t vertex_count, size_t edge_count,
                           uint32_t max_weight, uint64_t seed, unsigned flags, wk_graph **graph)
{
    wki_recipe recipe = {.family = WKI_UNIFORM, .max_weight = max_weight, .edge_count = edge_count};
    return generate(ctx, recipe, vertex_count, seed, flags, graph);
}

wk_status wk_graph_grid(wk_context *ctx, size_t width, size_t height, uint32_t max_weight,
                        uint64_t seed, unsigned flags, wk_graph **graph)
{
    size_t vertex_count = saturated_product(width, height);
    wki_recipe recipe = {.family = WKI_GRID,
                         .width = (uint32_t)width,
                         .max_weight = max_weight,
                         .edge_count = vertex_count ? 2 * vertex_count - width - height : 0};
    return generate(ctx, recipe, vertex_count, seed, flags, graph);
}

wk_status wk_graph_tree(wk_context *ctx, size_t vertex_count, uint32_t max_weight, uint64_t seed,
                        unsigned flags, wk_graph **graph)
{
    wki_recipe recipe = {.family = WKI_TREE,
                         .max_weight = max_weight,
                         .edge_count = vertex_count ? vertex_count - 1 : 0};
    return generate(ctx, recipe, vertex_count, seed, flags, graph);
}
