/* The parts of `warpkit graph`. */
#ifndef CLI_GRAPH_H
#define CLI_GRAPH_H

#include "../cli.h"

typedef struct {
    cli_run *run;
    wk_graph_file *file;
    wk_graph *graph;
    const wk_graph_info *info;
    uint32_t *sources; /* with room for one, at least */
    size_t source_count;
    uint32_t target; /* WK_NO_VERTEX if none is given */

    void *arrays[8]; /* freed at the end */
    size_t array_count;
} cli_graph_job;

int cli_graph_info(cli_graph_job *job);
int cli_graph_dfs(cli_graph_job *job);
int cli_graph_bfs(cli_graph_job *job);
int cli_graph_sssp(cli_graph_job *job);
int cli_graph_components(cli_graph_job *job);
int cli_graph_scc(cli_graph_job *job);
int cli_graph_topo(cli_graph_job *job);
int cli_graph_degrees(cli_graph_job *job);
int cli_graph_pagerank(cli_graph_job *job);

extern const cli_option cli_graph_gen_options[];
int cli_graph_gen(cli_run *run);

/* vertices, edges and directed. */
json_t *cli_graph_json(const wk_graph_info *info);

#endif
