/* Reading graphs from files, and writing results in the file's own names for the vertices.
 * docs/graph-files.md describes the formats.
 *
 * The names are numbered from 0 in ascending order: numbers by value, then other names by their
 * UTF-8 bytes. Content that is wrong or ambiguous gives WK_BAD_INPUT, with the file, the line, the
 * cause and the option that settles it; a message writes the option "skip" as --skip. */
#ifndef WARPKIT_GRAPH_FILE_H
#define WARPKIT_GRAPH_FILE_H

#include "graph.h"
#include "output.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The options for reading, and the names in the file that was read last. Until one has been read,
 * every vertex is named by its number. */
typedef struct wk_graph_file wk_graph_file;

/* The context must outlive the handle, and holds its messages. */
WK_API wk_status wk_graph_file_open(wk_context *context, wk_graph_file **file);
WK_API void wk_graph_file_close(wk_graph_file *file); /* takes NULL */

/* "auto", "edges", "csv", "mtx", "dimacs", "metis" and "konect"; NULL past the last. */
WK_API const char *wk_graph_file_format(int index);

/* Each option overrides what would be inferred. Those without a value take NULL.
 *   input-format          a name from wk_graph_file_format
 *   directed, undirected  in a directed graph, each edge of an undirected file goes both ways
 *   unweighted            the graph gets no weights, whatever the file has
 *   lengths               the weights are for shortest paths: refuses one that is negative, and a
 *                         file whose weights cannot be told or used
 *   bipartite             a matrix's rows and columns are different vertices, L1... and R1...
 *   partial               the file may hold less than its header promises
 *   names                 "text": order them all by bytes; "numbers": 7, 007 and 7.0 are one vertex
 *   from-column, to-column, weight-column     a name in the header, or a number from 1
 *   no-comments           a line that begins with # or % is an edge like any other
 *   delimiter, decimal, encoding, header, no-header, skip, ragged, no-quotes   as in wk_input_set
 */
WK_API wk_status wk_graph_file_set(wk_graph_file *file, const char *option, const char *value);

/* path NULL or "-" is standard input. gzip and zstd are undone. The caller closes *graph, before
 * or after the handle. After a failure it is NULL, and the handle is as if nothing had been read.
 */
WK_API wk_status wk_graph_file_read(wk_graph_file *file, const char *path, wk_graph **graph);

/* The same for a file's content. name is for messages, and breaks ties between formats. */
WK_API wk_status wk_graph_file_read_bytes(wk_graph_file *file, const char *name, const void *bytes,
                                          size_t count, wk_graph **graph);

/* The library owns this record and may add fields at its end. */
typedef struct wk_graph_file_info {
    const char *format; /* that was found; "" before a file is read */
    uint64_t entries;   /* the edges as the file lists them, before any merge */
    int has_weights;    /* whether or not they were read */
    const char *notes;  /* what was assumed that a person should check: lines of text, or "" */
} wk_graph_file_info;

/* Valid until the handle reads again or is closed. NULL for NULL. */
WK_API const wk_graph_file_info *wk_graph_file_describe(const wk_graph_file *file);

/* ---- Names ---- */

/* WK_BAD_INPUT if the file has no such vertex. Where every name is a number, any spelling will do.
 */
WK_API wk_status wk_graph_file_find(wk_graph_file *file, const char *name, uint32_t *vertex);

/* In UTF-8, and valid until the next call on the handle. NULL if there is no such vertex. */
WK_API const char *wk_graph_file_name(wk_graph_file *file, uint32_t vertex);

/* ---- Writing ---- */

typedef enum wk_graph_column_kind {
    WK_COLUMN_VERTEX = 0,   /* uint32_t, written as its name; WK_NO_VERTEX is empty */
    WK_COLUMN_COUNT = 1,    /* uint32_t; WK_NO_DEPTH is empty */
    WK_COLUMN_DISTANCE = 2, /* uint64_t; WK_NO_DISTANCE is empty */
    WK_COLUMN_REAL = 3      /* double; what is not finite is empty */
} wk_graph_column_kind;

/* This record will not grow; new meanings come as kinds. */
typedef struct wk_graph_column {
    const char *name;
    wk_graph_column_kind kind;
    const void *values; /* one for each vertex, in memory that the host can read */
} wk_graph_column;

/* A JSON array with an object for each row. Names are strings, and what is empty is null. */
enum { WK_AS_JSON = 0x8000 };

/* Writes CSV with a header: the column "vertex", then at most 16 others. There is a row for each of
 * the count vertices listed or, if that is NULL, for vertices 0 to count - 1. In CSV an
 * apostrophe goes before a name that a spreadsheet would run as a formula. */
WK_API wk_status wk_graph_file_write_table(wk_graph_file *file, wk_output *output,
                                           const uint32_t *vertices, size_t count,
                                           const wk_graph_column *columns, size_t column_count,
                                           unsigned flags);

/* Writes a graph by its vertices' numbers. format is "edges" or "csv", which count from 0 and keep
 * neither isolated vertices nor the lack of direction, or "mtx", which counts from 1 and keeps
 * both. NULL goes by the output's name, and is "edges" where that says nothing. */
WK_API wk_status wk_output_write_graph(wk_output *output, const char *format, wk_graph *graph);

#ifdef __cplusplus
}
#endif

#endif
