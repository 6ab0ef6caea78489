#include "graph/query.h"

#include "core/gpu.h"

enum { MOST_ARRAYS = 6 };

/* The arrays that a query writes, and where the job points at each. */
typedef struct {
    int count;
    wki_array arrays[MOST_ARRAYS];
    void **slots[MOST_ARRAYS];
} outputs;

wk_status wki_graph_check_query(const wk_graph *graph, unsigned flags, unsigned known_flags)
{
    return graph ? wki_check_flags(graph->ctx, flags, known_flags) : WK_BAD_ARGUMENT;
}

wk_status wki_graph_check_source(const wk_graph *graph, uint32_t source)
{
    if (source >= graph->info.vertices)
        return wki_fail(graph->ctx, WK_BAD_ARGUMENT,
                        "source is %u, but there are only %zu vertices", source,
                        graph->info.vertices);
    return WK_OK;
}

wk_status wki_graph_check_given(const wk_graph *graph, const void *array, const char *name)
{
    if (!array && graph->info.vertices)
        return wki_fail(graph->ctx, WK_BAD_ARGUMENT, "%s is NULL", name);
    return WK_OK;
}

static outputs list_outputs(wki_graph_job *job, size_t vertex_count)
{
    const struct {
        const char *name;
        void **slot;
        size_t item_bytes;
    } all[MOST_ARRAYS] = {
        {"preorder", (void **)&job->preorder, 4}, {"postorder", (void **)&job->postorder, 4},
        {"parent", (void **)&job->parent, 4},     {"depth", (void **)&job->depth, 4},
        {"the result", (void **)&job->label, 4},  {"distance", (void **)&job->distance, 8},
    };
    outputs out = {0};
    for (int i = 0; i < MOST_ARRAYS; i++) {
        if (!*all[i].slot)
            continue;
        size_t bytes = all[i].item_bytes;
        out.arrays[out.count] =
            (wki_array){all[i].name, *all[i].slot, vertex_count, bytes, bytes, WK_HOST};
        out.slots[out.count++] = all[i].slot;
    }
    return out;
}

/* Managed arrays have a stand-in on the GPU too, where scattered writes would fault page by page.
 */
static bool needs_stand_in(const wki_array *array, wki_side side)
{
    return (array->kind == WK_DEVICE) != (side == WKI_GPU);
}

static size_t bytes_with_stand_ins(const outputs *out, wki_side side)
{
    size_t bytes = 0;
    for (int i = 0; i < out->count; i++)
        if (needs_stand_in(&out->arrays[i], side))
            bytes += out->arrays[i].count * out->arrays[i].item_bytes;
    return bytes;
}

/* Copying the graph seldom pays for one query, so it is a setup that later ones gain from. */
static wki_side choose_side(wk_graph *graph, wki_cost cost, bool with_weights, const outputs *out)
{
    for (int i = 0; i < out->count; i++)
        wki_cost_copy(&cost, &out->arrays[i], WKI_COPY_OUT);
    cost.setup_bytes = wki_graph_bytes_to_bring(graph, with_weights);
    cost.forgone_ns = &graph->forgone_gain_ns;
    if (!graph->rows[WKI_CPU].offsets)
        cost.insisted = "the graph is in device memory";
    return wki_choose_side(graph->ctx, out->arrays, out->count, &cost);
}

static wk_status bring(wk_graph *graph, const wki_graph_query *query, wki_side side,
                       wki_graph_job *job)
{
    wk_status st = wki_graph_bring(graph, side, query->needs_weights);
    if (st != WK_OK)
        return st;
    if (query->gains_from_entering && graph->searches_without_entering[side]++ == 2) {
        st = wki_graph_list_entering(graph, side);
        if (st == WK_OUT_OF_MEMORY) {
            graph->ctx->error[0] = '\0';
            st = WK_OK;
        }
    }
    job->directed = graph->info.directed;
    job->rows = graph->rows[side];
    job->entering = job->directed ? graph->entering[side] : job->rows;
    return st;
}

static wk_status lay_out_and_run(wk_context *ctx, wki_graph_method *run, wki_side side,
                                 wki_graph_job *job, const outputs *out, wki_layout *scratch)
{
    for (int i = 0; i < out->count; i++) {
        const wki_array *array = &out->arrays[i];
        *out->slots[i] = (void *)array->data;
        if (!needs_stand_in(array, side))
            continue;
        void *stand_in = wki_layout_take(scratch, array->count, array->item_bytes);
        if (scratch->base)
            *out->slots[i] = stand_in;
    }
    return run(ctx, job, scratch);
}

static wk_status deliver(wk_context *ctx, wki_side side, const outputs *out)
{
    wk_status st = WK_OK;
    for (int i = 0; i < out->count && st == WK_OK; i++) {
        const wki_array *array = &out->arrays[i];
        if (needs_stand_in(array, side))
            st =
                wk_copy(ctx, (void *)array->data, *out->slots[i], array->count * array->item_bytes);
    }
    return st;
}

static wk_status run_on(wk_graph *graph, const wki_graph_query *query, wki_side side,
                        wki_graph_job *job, const outputs *out)
{
    wk_context *ctx = graph->ctx;
    const wki_graph_way *way = &query->ways[side];
    wk_status st = bring(graph, query, side, job);
    wki_layout scratch = {0};
    if (st == WK_OK)
        st = lay_out_and_run(ctx, way->run, side, job, out, &scratch);
    if (st == WK_OK && side == WKI_GPU && !ctx->scratch[WKI_GPU].lent)
        st = wki_graph_check_limit(ctx, wki_graph_bytes_on_gpu(graph) + scratch.bytes);
    void *base = NULL;
    if (st == WK_OK)
        st = wki_scratch(ctx, side, wki_max(scratch.bytes, 1), &base);
    if (st != WK_OK)
        return st;
    double began = wki_phase_begin(ctx);
    scratch = (wki_layout){base, 0};
    job->wants_count |= ctx->on_phase || bytes_with_stand_ins(out, side);
    st = lay_out_and_run(ctx, way->run, side, job, out, &scratch);
    if (st == WK_OK && !job->declined)
        st = deliver(ctx, side, out);
    wki_ran(ctx, side, way->name);
    if (st == WK_OK)
        wki_phase_end(ctx, began, job->declined ? "check" : query->phase, side, way->name);
    return st;
}

wk_status wki_graph_run(wk_graph *graph, const wki_graph_query *query, wki_graph_job *job)
{
    wk_context *ctx = graph->ctx;
    outputs out = list_outputs(job, graph->info.vertices);
    wk_status st = wki_admit_arrays(ctx, out.arrays, out.count);
    if (st == WK_OK)
        st = wki_progress(ctx, query->phase, 0, 0);
    if (st != WK_OK)
        return st;
    if (!query->ways[WKI_GPU].run) {
        wki_keep_on_cpu(ctx, "each step of this search depends on the last");
    } else if (choose_side(graph, query->cost, query->needs_weights, &out) == WKI_GPU) {
        st = wki_gpu_enter(ctx);
        if (st == WK_OK)
            st = wki_gpu_leave(ctx, run_on(graph, query, WKI_GPU, job, &out));
        if (st != WK_OUT_OF_MEMORY || ctx->policy != WKI_AUTO)
            return st;
        ctx->error[0] = '\0';
    }
    st = wki_ready_for_cpu(ctx, out.arrays, out.count);
    return st == WK_OK ? run_on(graph, query, WKI_CPU, job, &out) : st;
}

/* A program that prepares a graph is taken to search it this often. */
enum { PREPARED_SEARCHES = 1000 };

wk_status wk_graph_prepare(wk_graph *graph, unsigned flags)
{
    wk_status st = wki_graph_check_query(graph, flags, 0);
    if (st != WK_OK)
        return st;
    wk_context *ctx = graph->ctx;
    wki_cost cost = wki_graph_search_cost(graph);
    cost.repeats = PREPARED_SEARCHES;
    cost.only_asking = true;
    if (graph->rows[WKI_GPU].offsets)
        cost.insisted = "the graph is in device memory";
    if (choose_side(graph, cost, true, &(outputs){0}) == WKI_GPU) {
        st = wki_gpu_enter(ctx);
        if (st != WK_OK)
            return st;
        st = wki_graph_bring(graph, WKI_GPU, true);
        if (st == WK_OK)
            st = wki_graph_list_entering(graph, WKI_GPU);
        st = wki_gpu_leave(ctx, st);
        if (st != WK_OUT_OF_MEMORY || ctx->policy != WKI_AUTO)
            return st;
        ctx->error[0] = '\0';
    }
    return wki_graph_list_entering(graph, WKI_CPU);
}
