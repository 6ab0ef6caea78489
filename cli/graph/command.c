/* `warpkit graph`: its options, and reading the file for an action. */
#include "../data.h"
#include "graph.h"

#include <string.h>

static const char *order_choice(int index)
{
    return (const char *[]){"recursive", "stack", NULL}[index];
}

static const char *variant_choice(int index)
{
    return index ? wk_graph_dfs_variant(index - 1, NULL) : "auto";
}

static const char *names_choice(int index)
{
    return (const char *[]){"numbers", "text", NULL}[index];
}

static const cli_option query_options[] = {
    {"source", 's', CLI_TEXT, "V", .help = "a vertex to start from, by its name in the file",
     .repeats = true},
    {"radius", 0, CLI_REAL, "R", .help = "bfs, sssp: print only the vertices at most so far away"},
    {"target", 't', CLI_TEXT, "V", .help = "dfs, bfs, sssp: print only the path to this vertex"},
    {"all", .help = "dfs: after --source, go on over the whole graph"},
    {"order", 0, CLI_TEXT, "O", "dfs: which depth-first order", "recursive",
     .choice = order_choice},
    {"variant", 0, CLI_TEXT, "V", "dfs: how the GPU searches", "auto", .choice = variant_choice},
    {"sizes", .help = "components, scc: print each component once, with its size, largest first"},
    {"damping", 0, CLI_REAL, "D", "pagerank: the chance of following an edge", .fallback = "0.85"},
    {"tolerance", 0, CLI_REAL, "T", "pagerank: the total change at which it stops",
     .fallback = "1e-10"},
    {"weighted", .help = "pagerank: follow edges in proportion to their weights"},
    {0},
};

/* The names in these two tables are those of wk_graph_file_set. */
static const cli_option direction_options[] = {
    {"directed", .help = "edges go one way; those of an undirected file become two"},
    {"undirected", .help = "every edge goes both ways"},
    {0},
};

static const cli_option reading_options[] = {
    {"unweighted", .help = "ignore the file's weights, so that each edge counts 1"},
    {"input-format", 0, CLI_TEXT, "F", "in place of what the content says",
     .choice = wk_graph_file_format},
    {"from-column", 0, CLI_TEXT, "COL", .help = "where edges begin: a name, or a number from 1"},
    {"to-column", 0, CLI_TEXT, "COL", .help = "where they end"},
    {"weight-column", 0, CLI_TEXT, "COL", .help = "their weights"},
    {"names", 0, CLI_TEXT, "KIND", "whether 7 and 007 are one vertex or two",
     .choice = names_choice},
    {"bipartite", .help = "a matrix's rows and columns are different vertices"},
    {"partial", .help = "the file may hold less than its header promises"},
    {"no-comments", .help = "a line that begins with # or % is an edge too"},
    {0},
};

typedef struct {
    const char *name;
    int (*run)(cli_graph_job *job);
    const char *weights;  /* the option for reading them */
    const char *takes[4]; /* of the query's options, besides --source */
} action;

static const action actions[] = {
    {"info", cli_graph_info, "unweighted", {NULL}},
    {"dfs", cli_graph_dfs, "unweighted", {"target", "all", "order", "variant"}},
    {"bfs", cli_graph_bfs, "unweighted", {"target", "radius"}},
    {"sssp", cli_graph_sssp, "lengths", {"target", "radius"}},
    {"components", cli_graph_components, "unweighted", {"sizes"}},
    {"scc", cli_graph_scc, "unweighted", {"sizes"}},
    {"topo", cli_graph_topo, "unweighted", {NULL}},
    {"degrees", cli_graph_degrees, "unweighted", {NULL}},
    {"pagerank", cli_graph_pagerank, "unweighted", {"damping", "tolerance", "weighted"}},
    {"gen", NULL, NULL, {NULL}},
};

static bool is_in(const cli_option *option, const cli_option *table)
{
    while (table->name && table != option)
        table++;
    return table == option;
}

static bool takes(const action *a, const cli_option *option)
{
    if (is_in(option, cli_graph_gen_options))
        return !a->run;
    if (!is_in(option, query_options))
        return a->run || !(is_in(option, reading_options) || is_in(option, cli_dialect_options));
    for (size_t i = 0; i < sizeof a->takes / sizeof *a->takes && a->takes[i]; i++)
        if (strcmp(option->name, a->takes[i]) == 0)
            return true;
    return a->run && strcmp(option->name, "source") == 0;
}

static int check_options(const cli_run *run, const action *a)
{
    for (int i = 0; i < run->setting_count; i++)
        if (!takes(a, run->settings[i].option))
            return cli_usage_error(run, "graph %s takes no --%s", a->name,
                                   run->settings[i].option->name);
    if (cli_given(run, "directed") && cli_given(run, "undirected"))
        return cli_usage_error(run, "give --directed or --undirected, not both");
    if (cli_given(run, "weighted") && cli_given(run, "unweighted"))
        return cli_usage_error(run, "give --weighted or --unweighted, not both");
    if (cli_given(run, "radius") && !(cli_real(run, "radius") >= 0))
        return cli_usage_error(run, "--radius must be at least 0");
    if (a->run == cli_graph_dfs && cli_text_at(run, "source", 1))
        return cli_usage_error(run, "graph dfs takes one --source");
    return CLI_DONE;
}

static wk_status read_file(cli_graph_job *job, const action *a)
{
    const cli_run *run = job->run;
    wk_status st = wk_graph_file_open(run->ctx, &job->file);
    if (st == WK_OK)
        st =
            wk_graph_file_set(job->file, cli_given(run, "weighted") ? "lengths" : a->weights, NULL);
    for (int i = 0; i < run->setting_count && st == WK_OK; i++) {
        const cli_option *option = run->settings[i].option;
        if (is_in(option, direction_options) || is_in(option, reading_options) ||
            is_in(option, cli_dialect_options))
            st = wk_graph_file_set(job->file, option->name,
                                   option->kind == CLI_FLAG ? NULL : run->settings[i].value);
    }
    if (st == WK_OK) {
        cli_note_if_typed(run->operands[1]);
        st = wk_graph_file_read(job->file, run->operands[1], &job->graph);
    }
    if (st != WK_OK)
        return st;
    job->info = wk_graph_describe(job->graph);
    for (const char *note = wk_graph_file_describe(job->file)->notes; *note;) {
        int length = (int)strcspn(note, "\n");
        cli_note("note: %.*s", length, note);
        note += length + 1;
    }
    st = wk_alloc(run->ctx, WK_HOST, ((size_t)run->setting_count + 1) * sizeof *job->sources,
                  (void **)&job->sources);
    for (const char *name;
         st == WK_OK && (name = cli_text_at(run, "source", (int)job->source_count));)
        st = wk_graph_file_find(job->file, name, &job->sources[job->source_count++]);
    if (st == WK_OK && cli_given(run, "target"))
        st = wk_graph_file_find(job->file, cli_text(run, "target"), &job->target);
    return st;
}

static int run_action(cli_run *run, const action *a)
{
    cli_graph_job job = {run, .target = WK_NO_VERTEX};
    wk_output *output = NULL;
    int code = cli_output(run, &output);
    if (code == CLI_DONE)
        code = cli_check(run, read_file(&job, a));
    if (code == CLI_DONE)
        code = a->run(&job);
    for (size_t i = 0; i < job.array_count; i++)
        wk_free(run->ctx, job.arrays[i]);
    wk_free(run->ctx, job.sources);
    wk_graph_close(job.graph);
    wk_graph_file_close(job.file);
    return code;
}

static int run_graph(cli_run *run)
{
    const char *name = run->operands[0];
    const action *end = actions + sizeof actions / sizeof *actions;
    for (const action *a = actions; a < end; a++) {
        if (strcmp(name, a->name) != 0)
            continue;
        int code = check_options(run, a);
        return code != CLI_DONE ? code : a->run ? run_action(run, a) : cli_graph_gen(run);
    }
    return cli_usage_error(run,
                           "graph takes info, dfs, bfs, sssp, components, scc, topo, degrees, "
                           "pagerank or gen first, not \"%s\"",
                           name);
}

static const cli_example examples[] = {
    {"graph bfs wiki-Vote.txt.gz --source 30", "Prints each vertex's depth and parent."},
    {"graph sssp flights.csv --source ATL --target ANC", "Prints one shortest path."},
    {"graph sssp flights.csv -s ATL -s ORD --radius 700", "Prints what lies near either."},
    {"graph dfs mesh.mtx --source 1 --device gpu", "Prints the vertices in preorder."},
    {"graph topo needs.csv",
     "Prints an order in which every edge leads forward, or names a cycle."},
    {"graph gen kronecker --scale 20 --undirected -o k20.mtx", "Writes a graph as Graph500's."},
    {0},
};

const cli_command cli_graph = {
    .name = "graph",
    .summary = "search a graph: DFS, BFS, shortest paths, components, PageRank",
    .operands = "ACTION [FILE]",
    .least_operands = 1,
    .most_operands = 2,
    .description =
        "Reads an edge list, CSV, Matrix Market, DIMACS, METIS or KONECT file, compressed or not, "
        "and prints CSV in the file's names for the vertices. Edge lists and CSV are directed "
        "unless you say --undirected. Neighbours are taken in ascending order. The actions "
        "are:\n\n"
        "info: the numbers of vertices and edges.\n"
        "dfs: vertex,parent,depth,finish in preorder, where finish is the place in postorder, from "
        "0. Without --source it covers the whole graph.\n"
        "bfs: vertex,depth,parent, with empty cells where a vertex is not reached. Without "
        "--source it starts at the first vertex.\n"
        "sssp: vertex,distance,parent likewise, by the edges' weights. From several sources, both "
        "add the column source, which is the nearest.\n"
        "components: vertex,component, which is named by its first vertex; direction is ignored.\n"
        "scc: the same for strongly connected components.\n"
        "topo: the vertices in topological order, or an error that names a cycle.\n"
        "degrees: vertex,degree, and for a directed graph its parts in_degree,out_degree.\n"
        "pagerank: vertex,rank. With --source the walk starts again only there.\n"
        "gen kronecker|uniform|grid|tree: writes a seeded graph.",
    .options = {query_options, direction_options, reading_options, cli_dialect_options,
                cli_graph_gen_options},
    .examples = examples,
    .run = run_graph,
};
