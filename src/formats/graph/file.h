/* A graph file's handle: its options, and what the last reading left. */
#ifndef WKI_GRAPH_FILE_H
#define WKI_GRAPH_FILE_H

#include "formats/graph/vertex_names.h"
#include "formats/input.h"
#include "warpkit/graph_file.h"

/* In the order of wk_graph_file_format. */
typedef enum {
    WKI_ANY_GRAPH,
    WKI_EDGES,
    WKI_EDGE_TABLE,
    WKI_MTX,
    WKI_DIMACS,
    WKI_METIS,
    WKI_KONECT
} wki_graph_format;

/* An edge's cells. The direction is Gephi's Type: Directed or Undirected. */
enum { WKI_FROM, WKI_TO, WKI_WEIGHT, WKI_DIRECTION, WKI_EDGE_CELLS };

struct wk_graph_file {
    wk_context *ctx;
    wk_input *input; /* for the options that tables have too */
    wki_graph_format format;
    wki_kind name_kind;
    char *columns[WKI_EDGE_CELLS];
    bool directed, undirected, unweighted, lengths, bipartite, partial, no_comments;

    /* Tests set these, to reach with small files what large ones do; 0 is the usual. */
    size_t piece_bytes, chunk_bytes, memory_bytes;

    wk_graph_file_info info;
    wki_vertex_names names;
    char name[256]; /* of the file, for messages */
    char notes[WKI_ERROR_BYTES];
    char id_text[WKI_ID_TEXT_BYTES];
};

#endif
