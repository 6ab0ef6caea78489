/* Loading a graph file goes in four steps: recognise the layout from the head, parse the
 * rest piece by piece into arrays of edges, number the names, and hand the arrays to the graph. The
 * text is never in memory as a whole, and memory follows what has come, not what is promised. */
#ifndef WKI_GRAPH_LOAD_H
#define WKI_GRAPH_LOAD_H

#include "formats/graph/reader.h"
#include "jobs/graph/dictionary.h"

/* Fills in the handle's names and information, which are empty before. */
wk_status wki_read_graph(wk_graph_file *file, const wki_origin *origin, wk_graph **graph);

void wki_parse_edge_rows(wki_graph_reader *reader, wki_edge_chunk *chunk);

/* Parses the rest of the source. */
wk_status wki_read_pieces(wki_graph_reader *reader);

/* Parses whole lines that begin on the reader's line. */
wk_status wki_read_edge_lines(wki_graph_reader *reader, const char *text, size_t size);

/* Moves the edges to arrays with room for capacity. */
wk_status wki_resize_edges(wki_graph_reader *reader, size_t capacity);

/* ---- Numbering. Each sets the handle's names, and turns the ends into vertices. ---- */

wk_status wki_number_ids(wki_graph_reader *reader);
wk_status wki_number_names(wki_graph_reader *reader);

/* Turns the ids read so far into names. */
wk_status wki_spell_ids(wki_graph_reader *reader);

/* A context on the CPU with the reader's threads, to sort with: the reader's own may be the GPU's,
 * or have scratch memory on loan. wki_close_sorter passes on its outcome. */
wk_status wki_open_sorter(const wki_graph_reader *reader, wk_context **sorter);
wk_status wki_close_sorter(const wki_graph_reader *reader, wk_context *sorter, wk_status status);

#endif
