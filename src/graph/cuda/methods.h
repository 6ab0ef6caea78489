/* The queries' methods on CUDA. */
#ifndef WKI_GRAPH_GPU_METHODS_H
#define WKI_GRAPH_GPU_METHODS_H

#include "graph/builder.h"

WKI_BEGIN_C

wki_graph_method wki_cuda_dfs_single_thread, wki_cuda_dfs_warp, wki_cuda_dfs_forecast,
    wki_cuda_dfs_tree;
wki_graph_method wki_cuda_bfs, wki_cuda_count_hops, wki_cuda_shortest_paths, wki_cuda_components;
wki_graph_method wki_cuda_degrees, wki_cuda_component_sizes, wki_cuda_pagerank;

WKI_END_C

#endif
