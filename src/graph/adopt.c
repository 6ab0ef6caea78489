/* Rows become a graph: they are validated, and a fault in them is put into words. */
#include "core/device.h"
#include "graph/builder.h"
#include "graph/cpu/methods.h"
#include "graph/graph.h"

/* About 0.1 s on an H100, where a new launch costs a thousandth of that. */
enum { LAUNCH_STEPS = 1 << 17 };

static wk_status read_item(wk_context *ctx, wki_processor processor, void *to, const void *from,
                           size_t bytes)
{
    if (processor == WKI_GPU)
        return wki_gpu_copy(ctx, to, WK_HOST, from, WK_DEVICE, bytes);
    memcpy(to, from, bytes);
    return WK_OK;
}

static wk_status ends_of_entry(wk_context *ctx, wki_processor processor, const wki_rows *rows,
                               size_t entry, uint32_t *from, uint32_t *to)
{
    wk_status st = read_item(ctx, processor, to, rows->targets + entry, sizeof *to);
    *from = 0;
    for (uint32_t high = rows->vertex_count; st == WK_OK && high - *from > 1;) {
        uint32_t middle = *from + (high - *from) / 2;
        uint64_t begin = 0;
        st = read_item(ctx, processor, &begin, rows->offsets + middle, sizeof begin);
        *(begin <= entry ? from : &high) = middle;
    }
    return st;
}

static wk_status explain_entry(wk_context *ctx, wki_processor processor, const wki_rows *rows,
                               size_t entry)
{
    uint32_t from = 0;
    uint32_t to = 0;
    wk_status st = ends_of_entry(ctx, processor, rows, entry, &from, &to);
    union {
        float f32;
        double f64;
    } weight = {.f64 = 0};
    size_t width = wki_type_bytes(rows->weight_type);
    if (st == WK_OK && rows->weights)
        st = read_item(ctx, processor, &weight, (const char *)rows->weights + entry * width, width);
    if (st != WK_OK)
        return st;
    if (to >= rows->vertex_count)
        return wki_fail(ctx, WK_BAD_INPUT, "targets[%zu] is %u, but there are only %u vertices",
                        entry, to, rows->vertex_count);
    if (wki_type_is_float(rows->weight_type) &&
        !wki_weight_is_finite(rows->weight_type, wki_weight(&weight, rows->weight_type, 0)))
        return wki_fail(ctx, WK_BAD_INPUT, "weights[%zu] is not a finite number", entry);
    return wki_fail(ctx, WK_BAD_INPUT,
                    "the row of vertex %u is not strictly ascending at targets[%zu]: "
                    "wk_graph_from_edges takes edges in any order",
                    from, entry);
}

static wk_status describe(wk_context *ctx, wki_processor processor, const wki_rows *rows,
                          wki_validation validation, wk_graph_info *info)
{
    wki_row_summary summary = wki_empty_row_summary();
    wk_status st = WK_OK;
    if (processor == WKI_CPU)
        wki_cpu_validate_rows(ctx, rows, validation, &summary);
    else
        st = wki_gpu_builder(ctx)->validate_rows(ctx, rows, validation == WKI_MIRRORED, &summary);
    if (st != WK_OK)
        return st;
    if (summary.first_bad_row != WKI_NOWHERE)
        return wki_fail(ctx, WK_BAD_INPUT, "offsets[%zu] is below the one before it",
                        (size_t)summary.first_bad_row + 1);
    if (summary.first_bad_entry != WKI_NOWHERE)
        return explain_entry(ctx, processor, rows, summary.first_bad_entry);
    if (summary.asymmetry)
        return wki_fail(ctx, WK_BAD_INPUT,
                        "with WK_UNDIRECTED each edge must stand in the rows of both its ends, "
                        "with one weight, and some do not");
    info->vertices = rows->vertex_count;
    info->edges = info->directed ? rows->entry_count : (rows->entry_count + summary.self_loops) / 2;
    info->self_loops = summary.self_loops;
    info->max_degree = summary.max_degree;
    info->weighted = rows->weights != NULL;
    info->weight_type = rows->weight_type;
    info->distance_type = wki_type_is_float(rows->weight_type) ? WK_F64 : WK_U64;
    info->negative_from = info->negative_to = WK_NO_VERTEX;
    if (summary.first_negative == WKI_NOWHERE)
        return WK_OK;
    return ends_of_entry(ctx, processor, rows, summary.first_negative, &info->negative_from,
                         &info->negative_to);
}

wk_status wki_graph_adopt(wk_context *ctx, wki_processor processor, wki_rows rows, bool borrowed,
                          bool undirected, wk_graph **graph)
{
    wk_graph_info info = {.directed = !undirected};
    wki_validation validation = !borrowed ? WKI_TRUSTED : undirected ? WKI_MIRRORED : WKI_CHECKED;
    wk_status st = describe(ctx, processor, &rows, validation, &info);
    if (st == WK_OK)
        st = wki_alloc_array(ctx, 1, sizeof **graph, (void **)graph);
    if (st != WK_OK) {
        if (!borrowed)
            wki_rows_free(ctx, processor, &rows);
        return st;
    }
    **graph = (wk_graph){
        .ctx = ctx, .info = info, .entry_count = rows.entry_count, .launch_steps = LAUNCH_STEPS};
    (*graph)->rows[processor] = rows;
    (*graph)->borrowed[processor] = borrowed;
    return WK_OK;
}
