/* The actions of `warpkit graph` that ask something of a graph. */
#include "graph.h"

#include "../data.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CYCLE_TEXT_BYTES = 3000 };

/* An item for each vertex, unless *code has or gets a failure. */
static void *new_array(cli_graph_job *job, size_t item_bytes, int *code)
{
    void *array = NULL;
    if (*code == CLI_DONE)
        *code = cli_check(job->run, wk_alloc(job->run->ctx, WK_HOST,
                                             (job->info->vertices + 1) * item_bytes, &array));
    job->arrays[job->array_count++] = array;
    return array;
}

static json_t *json_count(size_t count)
{
    return json_integer((json_int_t)count);
}

json_t *cli_graph_json(const wk_graph_info *info)
{
    return json_pack("{sososb}", "vertices", json_count(info->vertices), "edges",
                     json_count(info->edges), "directed", info->directed);
}

/* ---- Printing ---- */

typedef struct {
    const uint32_t *vertices; /* or NULL for all */
    size_t count;
    wk_graph_column columns[3];
    size_t column_count;
    const char *total_name; /* for JSON, unless NULL */
    size_t total;
} result;

static json_t *summarise(cli_graph_job *job, const result *r)
{
    json_t *about = cli_graph_json(job->info);
    json_t *sources = json_array();
    for (size_t i = 0; i < job->source_count; i++)
        json_array_append_new(sources,
                              cli_json_text(wk_graph_file_name(job->file, job->sources[i])));
    if (job->source_count == 1)
        json_object_set(about, "source", json_array_get(sources, 0));
    else if (job->source_count)
        json_object_set(about, "sources", sources);
    json_decref(sources);
    if (job->target != WK_NO_VERTEX)
        json_object_set_new(about, "target",
                            cli_json_text(wk_graph_file_name(job->file, job->target)));
    if (r->total_name)
        json_object_set_new(about, r->total_name, json_count(r->total));
    return about;
}

static int print_result(cli_graph_job *job, const result *r)
{
    cli_run *run = job->run;
    bool as_json = cli_goes_into_json(run);
    if (as_json) {
        json_t *about = summarise(job, r);
        char *fields = json_dumps(about, JSON_INDENT(2));
        json_decref(about);
        if (!fields)
            return cli_fail("out of memory");
        cli_print(run, "%.*s,\n  \"rows\": ", (int)(strlen(fields) - strlen("\n}")), fields);
        free(fields);
    }
    wk_output *output = NULL;
    int code = cli_output(run, &output);
    if (code == CLI_DONE)
        code = cli_check(run, wk_graph_file_write_table(job->file, output, r->vertices, r->count,
                                                        r->columns, r->column_count,
                                                        as_json ? WK_AS_JSON : 0));
    if (code == CLI_DONE && as_json)
        cli_print(run, "\n}\n");
    else if (code == CLI_DONE && run->json)
        code = cli_report_json(run, summarise(job, r));
    return code;
}

/* With --target, only the rows on the path to it. */
static int print_search(cli_graph_job *job, result *r, const uint32_t *parent)
{
    if (job->target == WK_NO_VERTEX)
        return print_result(job, r);
    size_t length = 1;
    uint32_t vertex = job->target;
    for (; parent[vertex] != WK_NO_VERTEX; length++)
        vertex = parent[vertex];
    size_t source = 0;
    while (source < job->source_count && job->sources[source] != vertex)
        source++;
    if (source == job->source_count)
        return cli_fail("no path leads from \"%.255s\"%s to \"%s\"%s%s",
                        wk_graph_file_name(job->file, job->sources[0]),
                        job->source_count > 1 ? " or another source" : "",
                        cli_text(job->run, "target"),
                        cli_given(job->run, "radius") ? " within the radius" : "",
                        job->info->directed ? "; to follow edges both ways, say --undirected" : "");
    int code = CLI_DONE;
    uint32_t *path = new_array(job, sizeof *path, &code);
    if (code != CLI_DONE)
        return code;
    r->vertices = path;
    r->count = length;
    for (vertex = job->target; length-- > 0; vertex = parent[vertex])
        path[length] = vertex;
    return print_result(job, r);
}

/* ---- Searches ---- */

static int need_source(cli_graph_job *job)
{
    if (job->source_count)
        return CLI_DONE;
    if (job->info->vertices == 0)
        return cli_fail("the graph has no vertex to start from");
    job->sources[job->source_count++] = 0;
    cli_note("note: starting at \"%s\"; --source chooses another vertex",
             wk_graph_file_name(job->file, 0));
    return CLI_DONE;
}

int cli_graph_dfs(cli_graph_job *job)
{
    cli_run *run = job->run;
    int code = job->target != WK_NO_VERTEX ? need_source(job) : CLI_DONE;
    uint32_t *preorder = new_array(job, sizeof(uint32_t), &code);
    uint32_t *parent = new_array(job, sizeof(uint32_t), &code);
    uint32_t *depth = new_array(job, sizeof(uint32_t), &code);
    uint32_t *postorder = new_array(job, sizeof(uint32_t), &code);
    uint32_t *finish = new_array(job, sizeof(uint32_t), &code);
    bool has_source = job->source_count > 0;
    unsigned flags = (!has_source || cli_given(run, "all") ? WK_WHOLE_GRAPH : 0U) |
                     (strcmp(cli_text(run, "order"), "stack") == 0 ? WK_STACK_ORDER : 0U);
    size_t reached = 0;
    if (code == CLI_DONE)
        code = cli_check(run, wk_graph_set_dfs_variant(job->graph, cli_text(run, "variant")));
    if (code == CLI_DONE)
        code = cli_check(run, wk_graph_dfs(job->graph, has_source ? job->sources[0] : 0, preorder,
                                           parent, depth, postorder, &reached, flags));
    if (code != CLI_DONE)
        return code;
    for (size_t i = 0; i < reached; i++)
        finish[postorder[i]] = (uint32_t)i;
    result r = {preorder,
                reached,
                {{"parent", WK_COLUMN_VERTEX, parent},
                 {"depth", WK_COLUMN_COUNT, depth},
                 {"finish", WK_COLUMN_COUNT, finish}},
                3,
                "reached",
                reached};
    return print_search(job, &r, parent);
}

static bool is_reached(wk_graph_column measure, size_t vertex)
{
    if (measure.kind == WK_COLUMN_COUNT)
        return ((const uint32_t *)measure.values)[vertex] != WK_NO_DEPTH;
    return measure.kind == WK_COLUMN_REAL
               ? isfinite(((const double *)measure.values)[vertex])
               : ((const uint64_t *)measure.values)[vertex] != WK_NO_DISTANCE;
}

static int print_tree(cli_graph_job *job, wk_graph_column measure, const uint32_t *parent)
{
    int code = CLI_DONE;
    uint32_t *root = job->source_count > 1 ? new_array(job, sizeof *root, &code) : NULL;
    uint32_t *near = cli_given(job->run, "radius") ? new_array(job, sizeof *near, &code) : NULL;
    if (code == CLI_DONE && root)
        code = cli_check(job->run, wk_graph_nearest_sources(job->graph, job->sources,
                                                            job->source_count, parent, root, 0));
    if (code != CLI_DONE)
        return code;
    size_t reached = 0;
    for (uint32_t vertex = 0; vertex < job->info->vertices && (near || job->run->json); vertex++) {
        if (near)
            near[reached] = vertex;
        reached += is_reached(measure, vertex);
    }
    result r = {near,
                near ? reached : job->info->vertices,
                {measure, {"parent", WK_COLUMN_VERTEX, parent}, {"source", WK_COLUMN_VERTEX, root}},
                root ? 3 : 2,
                "reached",
                reached};
    return print_search(job, &r, parent);
}

static double radius_of(const cli_run *run)
{
    return cli_given(run, "radius") ? cli_real(run, "radius") : INFINITY;
}

int cli_graph_bfs(cli_graph_job *job)
{
    int code = need_source(job);
    uint32_t *depth = new_array(job, sizeof *depth, &code);
    uint32_t *parent = new_array(job, sizeof *parent, &code);
    if (code == CLI_DONE)
        code =
            cli_check(job->run, wk_graph_bfs_from(job->graph, job->sources, job->source_count,
                                                  (uint32_t)fmin(radius_of(job->run), WK_NO_DEPTH),
                                                  depth, parent, 0));
    return code == CLI_DONE
               ? print_tree(job, (wk_graph_column){"depth", WK_COLUMN_COUNT, depth}, parent)
               : code;
}

int cli_graph_sssp(cli_graph_job *job)
{
    int code = need_source(job);
    if (code == CLI_DONE && !job->info->weighted && job->info->edges &&
        !cli_given(job->run, "unweighted"))
        cli_note("note: the file has no weights, so each edge counts 1");
    void *distance = new_array(job, sizeof(uint64_t), &code);
    uint32_t *parent = new_array(job, sizeof *parent, &code);
    if (code == CLI_DONE)
        code = cli_check(job->run,
                         wk_graph_shortest_paths_from(job->graph, job->sources, job->source_count,
                                                      radius_of(job->run), distance, parent, 0));
    wk_graph_column_kind kind =
        job->info->distance_type == WK_F64 ? WK_COLUMN_REAL : WK_COLUMN_DISTANCE;
    return code == CLI_DONE ? print_tree(job, (wk_graph_column){"distance", kind, distance}, parent)
                            : code;
}

/* ---- The whole graph ---- */

static int print_sizes(cli_graph_job *job, uint32_t *label, size_t count)
{
    wk_context *ctx = job->run->ctx;
    int code = CLI_DONE;
    uint32_t *size = new_array(job, sizeof *size, &code);
    uint32_t *keys = new_array(job, sizeof *keys, &code);
    if (code == CLI_DONE)
        code = cli_check(job->run, wk_graph_component_sizes(job->graph, label, size, 0));
    for (uint32_t vertex = 0, row = 0; code == CLI_DONE && row < count; vertex++) {
        label[row] = vertex;
        keys[row] = size[vertex];
        row += size[vertex] > 0;
    }
    if (code == CLI_DONE)
        code = cli_check(
            job->run, wk_sort_pairs(ctx, WK_U32, keys, label, sizeof *label, count, WK_DESCENDING));
    result r = {label, count, {{"size", WK_COLUMN_COUNT, size}}, 1, "components", count};
    return code == CLI_DONE ? print_result(job, &r) : code;
}

static int print_components(cli_graph_job *job,
                            wk_status (*find)(wk_graph *, uint32_t *, size_t *, unsigned))
{
    int code = CLI_DONE;
    uint32_t *label = new_array(job, sizeof *label, &code);
    result r = {NULL, job->info->vertices, {{"component", WK_COLUMN_VERTEX, label}},
                1,    "components",        0};
    if (code == CLI_DONE)
        code = cli_check(job->run, find(job->graph, label, &r.total, 0));
    if (code == CLI_DONE && cli_given(job->run, "sizes"))
        return print_sizes(job, label, r.total);
    return code == CLI_DONE ? print_result(job, &r) : code;
}

int cli_graph_components(cli_graph_job *job)
{
    return print_components(job, wk_graph_components);
}

int cli_graph_scc(cli_graph_job *job)
{
    return print_components(job, wk_graph_strong_components);
}

static int refuse_cycle(cli_graph_job *job, const uint32_t *cycle, size_t length)
{
    char text[CYCLE_TEXT_BYTES] = "";
    size_t used = 0;
    for (size_t i = 0; i < length; i++) {
        const char *name = wk_graph_file_name(job->file, cycle[i]);
        if (used + strlen(name) + sizeof " -> ... -> " > sizeof text) {
            memcpy(text + used, "... -> ", sizeof "... -> ");
            break;
        }
        used += (size_t)sprintf(text + used, "%s -> ", name);
    }
    return cli_fail("there is no topological order, because of a cycle of %zu edge%s: %s%s\n"
                    "warpkit graph scc shows every group of vertices that lie on cycles together",
                    length, length == 1 ? "" : "s", text, wk_graph_file_name(job->file, cycle[0]));
}

int cli_graph_topo(cli_graph_job *job)
{
    if (!job->info->directed)
        return cli_fail("the graph is undirected, and so has no topological order");
    int code = CLI_DONE;
    uint32_t *order = new_array(job, sizeof *order, &code);
    if (code != CLI_DONE)
        return code;
    size_t cycle_length = 0;
    wk_status st = wk_graph_topological_order(job->graph, order, &cycle_length, 0);
    if (cycle_length > 0)
        return refuse_cycle(job, order, cycle_length);
    return st == WK_OK ? print_result(job, &(result){order, .count = job->info->vertices})
                       : cli_check(job->run, st);
}

int cli_graph_degrees(cli_graph_job *job)
{
    int code = CLI_DONE;
    bool directed = job->info->directed;
    uint32_t *out = new_array(job, sizeof *out, &code);
    uint32_t *in = directed ? new_array(job, sizeof *in, &code) : NULL;
    uint32_t *both = directed ? new_array(job, sizeof *both, &code) : out;
    if (code == CLI_DONE)
        code = cli_check(job->run, wk_graph_degrees(job->graph, out, in, 0));
    for (size_t v = 0; code == CLI_DONE && directed && v < job->info->vertices; v++)
        both[v] = in[v] + out[v];
    result r = {NULL,
                job->info->vertices,
                {{"degree", WK_COLUMN_COUNT, both},
                 {"in_degree", WK_COLUMN_COUNT, in},
                 {"out_degree", WK_COLUMN_COUNT, out}},
                .column_count = directed ? 3 : 1};
    return code == CLI_DONE ? print_result(job, &r) : code;
}

int cli_graph_pagerank(cli_graph_job *job)
{
    cli_run *run = job->run;
    bool weighted = cli_given(run, "weighted");
    bool has_weights = wk_graph_file_describe(job->file)->has_weights;
    if (weighted && !has_weights)
        cli_note("note: the file has no weights, so each edge counts 1");
    else if (has_weights && !weighted && !cli_given(run, "unweighted"))
        cli_note("note: each edge counts 1; --weighted follows the file's weights");
    int code = CLI_DONE;
    double *rank = new_array(job, sizeof *rank, &code);
    result r = {NULL, job->info->vertices, {{"rank", WK_COLUMN_REAL, rank}}, 1, "iterations", 0};
    if (code == CLI_DONE)
        code =
            cli_check(run, wk_graph_pagerank(job->graph, job->sources, job->source_count,
                                             cli_real(run, "damping"), cli_real(run, "tolerance"),
                                             rank, &r.total, weighted ? WK_WEIGHTED : 0));
    return code == CLI_DONE ? print_result(job, &r) : code;
}

static int find_max_in_degree(cli_graph_job *job, uint32_t *greatest)
{
    int code = CLI_DONE;
    uint32_t *in = new_array(job, sizeof *in, &code);
    if (code == CLI_DONE)
        code = cli_check(job->run, wk_graph_degrees(job->graph, NULL, in, 0));
    for (size_t v = 0; code == CLI_DONE && v < job->info->vertices; v++)
        *greatest = in[v] > *greatest ? in[v] : *greatest;
    return code;
}

int cli_graph_info(cli_graph_job *job)
{
    const wk_graph_info *info = job->info;
    const wk_graph_file_info *file = wk_graph_file_describe(job->file);
    bool weighted = file->has_weights && !cli_given(job->run, "unweighted");
    uint32_t max_in_degree = info->directed ? 0 : (uint32_t)info->max_degree;
    int code = info->directed ? find_max_in_degree(job, &max_in_degree) : CLI_DONE;
    if (code != CLI_DONE)
        return code;
    if (job->run->json) {
        json_t *about = cli_graph_json(info);
        json_object_update_new(about, json_pack("{sbsssososososo}", "weighted", weighted, "format",
                                                file->format, "entries", json_count(file->entries),
                                                "self_loops", json_count(info->self_loops),
                                                "max_degree", json_count(info->max_degree),
                                                "max_out_degree", json_count(info->max_degree),
                                                "max_in_degree", json_count(max_in_degree)));
        return cli_print_json(job->run, about);
    }
    cli_print(job->run,
              "vertices    %zu\nedges       %zu\ndirected    %s\nweighted    %s\nformat      %s\n"
              "entries     %llu\nself loops  %zu\nmax degree  %zu",
              info->vertices, info->edges, info->directed ? "yes" : "no", weighted ? "yes" : "no",
              file->format, (unsigned long long)file->entries, info->self_loops, info->max_degree);
    if (info->directed)
        cli_print(job->run, " out, %u in", max_in_degree);
    cli_print(job->run, "\n");
    return CLI_DONE;
}
