#include "graph/query.h"

#include "core/call.h"

#include <stdlib.h>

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

wk_status wki_graph_check_not_negative(const wk_graph *graph, const char *who_needs)
{
    if (graph->info.negative_from != WK_NO_VERTEX)
        return wki_fail(graph->ctx, WK_BAD_INPUT,
                        "%s weights of at least 0, and that of the edge %u -> %u is negative",
                        who_needs, graph->info.negative_from, graph->info.negative_to);
    return WK_OK;
}

wk_status wki_graph_check_given(const wk_graph *graph, const void *array, const char *name)
{
    if (!array && graph->info.vertices)
        return wki_fail(graph->ctx, WK_BAD_ARGUMENT, "%s is NULL", name);
    return WK_OK;
}

typedef struct {
    wk_graph *graph;
    const wki_graph_query *query;
    wki_graph_job *job;
    void **arrays[WKI_MOST_CALL_ARRAYS]; /* where the job points at each of the call's arrays */
} query_job;

static void add_array(wki_call *call, const char *name, void *slot, size_t count, size_t item_bytes,
                      unsigned use)
{
    query_job *q = call->job;
    void **array = slot;
    if (!*array)
        return;
    q->arrays[call->array_count] = array;
    wki_call_add(call, name, *array, count, item_bytes, item_bytes, use);
}

static void add_output(wki_call *call, const char *name, void *slot, size_t item_bytes)
{
    const query_job *q = call->job;
    add_array(call, name, slot, q->graph->info.vertices, item_bytes, WKI_WRITTEN);
}

/* Copying the graph seldom pays for one query, so it is a setup that later ones gain from. */
static wki_cost with_setup(wk_graph *graph, wki_cost cost, bool with_weights)
{
    cost.setup_bytes = wki_graph_bytes_to_bring(graph, with_weights);
    cost.forgone_ns = &graph->forgone_gain_ns;
    if (!graph->rows[WKI_CPU].offsets)
        cost.insisted = "the graph is in device memory";
    return cost;
}

static wk_status bring(wk_context *ctx, wki_call *call, wki_processor processor)
{
    const query_job *q = call->job;
    wk_graph *graph = q->graph;
    q->job->rows.vertex_count = (uint32_t)graph->info.vertices;
    if (q->query->needs_no_rows)
        return WK_OK;
    wk_status st = wki_graph_bring(graph, processor, q->query->needs_weights);
    if (st == WK_OK && q->query->needs_entering)
        st = wki_graph_list_entering(graph, processor);
    if (st != WK_OK)
        return st;
    if (q->query->gains_from_entering && graph->searches_without_entering[processor]++ == 2) {
        st = wki_graph_list_entering(graph, processor);
        if (st == WK_OUT_OF_MEMORY) {
            ctx->error[0] = '\0';
            st = WK_OK;
        }
    }
    q->job->directed = graph->info.directed;
    q->job->rows = graph->rows[processor];
    q->job->entering = q->job->directed ? graph->entering[processor] : q->job->rows;
    return st;
}

/* A method's plan goes by which outputs are wanted, so it sees the caller's own pointers. */
static wk_status work(wk_context *ctx, wki_frame *frame, wki_layout *scratch)
{
    const query_job *q = frame->job;
    bool planning = wki_planning(scratch);
    for (int i = 0; i < frame->call->array_count; i++)
        *q->arrays[i] = planning ? (void *)frame->call->arrays[i].data : frame->data[i];
    q->job->wants_count |= !planning && (ctx->on_phase || frame->staged);
    wk_status st = q->query->ways[frame->backend].run(ctx, q->job, scratch);
    if (st == WK_OK && planning && frame->processor == WKI_GPU && !ctx->scratch[WKI_GPU].lent)
        return wki_graph_check_limit(ctx, wki_graph_bytes_on_gpu(q->graph) + scratch->bytes);
    frame->declined = q->job->declined;
    return st;
}

wk_status wki_graph_run(wk_graph *graph, const wki_graph_query *query, wki_graph_job *job)
{
    query_job q = {graph, query, job, {NULL}};
    wki_call call = {.phase = query->phase,
                     .name = "a graph",
                     .job = &q,
                     .cost = with_setup(graph, query->cost, query->needs_weights),
                     .cpu_only = query->cpu_only,
                     .prepare = bring};
    for (int backend = 0; backend < WKI_BACKENDS; backend++)
        if (query->ways[backend].run)
            call.methods[backend] = (wki_method){query->ways[backend].name, work, work};
    add_output(&call, "preorder", &job->preorder, sizeof *job->preorder);
    add_output(&call, "postorder", &job->postorder, sizeof *job->postorder);
    add_output(&call, "parent", &job->parent, sizeof *job->parent);
    add_output(&call, "depth", &job->depth, sizeof *job->depth);
    add_output(&call, "the result", &job->label, sizeof *job->label);
    add_output(&call, "distance", &job->distance, sizeof *job->distance);
    add_output(&call, "size", &job->size, sizeof *job->size);
    add_output(&call, "out_degree", &job->out_degree, sizeof *job->out_degree);
    add_output(&call, "in_degree", &job->in_degree, sizeof *job->in_degree);
    add_output(&call, "rank", &job->rank, sizeof *job->rank);
    add_array(&call, "label", &job->given_label, graph->info.vertices, sizeof(uint32_t), WKI_READ);
    add_array(&call, "parent", &job->given_parent, graph->info.vertices, sizeof(uint32_t),
              WKI_READ);
    add_array(&call, "sources", &job->sources, job->source_count, sizeof(uint32_t), WKI_READ);
    job->launch_steps = graph->launch_steps;
    wk_status st = wki_call_admit(graph->ctx, &call);
    if (st == WK_OK)
        st = wki_progress(graph->ctx, query->phase, 0, 0);
    return st == WK_OK ? wki_call_run(graph->ctx, &call) : st;
}

static int ascending(const void *a, const void *b)
{
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

wk_status wki_graph_run_from(wk_graph *graph, const wki_graph_query *query, const uint32_t *sources,
                             size_t source_count, wki_graph_job *job)
{
    wk_context *ctx = graph->ctx;
    wki_array given = {"sources", sources, source_count, sizeof *sources, sizeof *sources, WK_HOST};
    wk_status st = source_count ? wki_admit_arrays(ctx, &given, 1) : WK_OK;
    if (st == WK_OK && given.kind == WK_DEVICE)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "sources must be in host memory");
    for (size_t i = 0; i < source_count && st == WK_OK; i++)
        st = wki_graph_check_source(graph, sources[i]);
    uint32_t *distinct = NULL;
    if (st == WK_OK && source_count > 1)
        st = wki_alloc_array(ctx, source_count, sizeof *distinct, (void **)&distinct);
    if (st != WK_OK)
        return st;
    job->source_count = source_count > 0;
    if (distinct) {
        qsort(memcpy(distinct, sources, source_count * sizeof *sources), source_count,
              sizeof *sources, ascending);
        for (size_t i = 1; i < source_count; i++)
            if (distinct[i] != distinct[i - 1])
                distinct[job->source_count++] = distinct[i];
    }
    job->sources = distinct;
    job->source = distinct ? distinct[0] : source_count ? sources[0] : 0;
    st = wki_graph_run(graph, query, job);
    free(distinct);
    return st;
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
    cost.needs = WKI_NEEDS_CUDA;
    if (graph->rows[WKI_GPU].offsets)
        cost.insisted = "the graph is in device memory";
    cost = with_setup(graph, cost, true);
    if (wki_place(ctx, NULL, 0, &cost) == WKI_GPU) {
        st = wki_gpu_enter_for(ctx, "a graph", WKI_NEEDS_CUDA);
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
