/* The state of one reading of a graph file, and the parsers of its formats. */
#ifndef WKI_GRAPH_READER_H
#define WKI_GRAPH_READER_H

#include "formats/graph/file.h"
#include "formats/table/sample.h"

#define WKI_NO_COLUMN SIZE_MAX
#define WKI_PRINTF(at) __attribute__((format(printf, at, (at) + 1)))

typedef unsigned long long wki_count; /* as printf takes it */

/* How the lines below the head are to be read. */
typedef struct {
    wki_graph_format format;
    wki_dialect dialect;
    char separator; /* the byte that usually parts the cells */
    char tag;       /* the letter that begins an edge's line, or 0 */
    size_t columns[WKI_EDGE_CELLS];
    size_t least_cells, most_cells;
    bool attributes; /* the third cell is a Python dictionary */
    bool tuples;     /* names may be Python tuples, which hold delimiters */
    bool numeric;    /* the names in the sample are all numbers */

    char decimal; /* '.', ',' or 0 if nothing has shown it */
    bool has_weights, real_weights;
    char weight_problem[400]; /* why the file's weights cannot be used, or "" */

    uint32_t limits[2]; /* unless 0, the ends of an edge are numbers from 1 to these */
    bool numbered;      /* they are so, even if the limits are 0 */
    bool all_vertices;  /* each of those numbers is a vertex, with or without an edge */
    bool symmetric, bipartite;
    bool dense, lacks_diagonal; /* a matrix that lists every value */
    size_t leading_numbers;     /* in METIS, before a vertex's neighbours */

    /* Records are entries, edges or, in METIS, vertices. */
    wki_count promised, promise_line, promised_edges;
    bool promise_is_exact;
    const char *record_name;
} wki_edge_layout;

/* A first row that was taken off as a header. */
typedef struct {
    wki_buffer text; /* with a line end */
    size_t length;
    wki_count line;
    bool in_doubt;      /* it is an edge after all, if one of its names comes again */
    bool likely_header; /* or if this is false */
    bool may_repeat;    /* a later row like it is no edge either */
} wki_header_row;

typedef struct {
    wk_graph_file *file;
    wk_context *ctx;
    const wki_origin *origin;
    wki_source *source;
    bool from_utf16;
    wki_count line; /* of what the source gives next */
    wki_edge_layout layout;
    wki_header_row header;

    uint32_t *ends[2]; /* ids, or with as_text the places of names */
    void *weights;     /* int64_t, or with as_reals double */
    size_t count, capacity, touched;
    wki_count records;
    bool keeps_weights, as_text, as_reals;
    uint32_t greatest_id;
    struct wki_dictionary *dictionary; /* of the names */
    uint32_t next_row, next_column;    /* in a dense matrix */
} wki_graph_reader;

/* ---- The head (lines.c) ---- */

enum { WKI_LINE_WORDS = 8 };

typedef struct {
    const char *at;
    size_t length, size; /* without and with the line end; size is 0 at the end of the file */
    size_t count;        /* of words, of which only the first are kept */
    wki_cell words[WKI_LINE_WORDS];
} wki_line;

/* The line at the start of [at, end), without its words. */
wki_line wki_line_at(bool vector, const char *at, const char *end);
void wki_split_words(wki_line *line);

/* The source's next line, with its words; valid until the next peek. */
wk_status wki_peek_line(wki_graph_reader *reader, wki_line *line);
void wki_take_line(wki_graph_reader *reader, const wki_line *line);

/* Peeks the next line that is not blank and does not begin with marker. */
wk_status wki_peek_past_comments(wki_graph_reader *reader, char marker, wki_line *line);

bool wki_word_is(wki_cell word, const char *text); /* in any letter case */

/* For ASCII, whatever the locale: a letter in lower case, a digit as it is, and else 0. */
static inline char wki_folded_alnum(char byte)
{
    char lower = (char)(byte | 0x20);
    return (char)(lower >= 'a' && lower <= 'z' ? lower : byte >= '0' && byte <= '9' ? byte : 0);
}

bool wki_word_count(wki_cell word, wki_count *count);

/* For a line that begins with # or %: whether what follows shows that it is no name. */
bool wki_is_plain_comment(const char *at, size_t length);

/* Sets "FILE, line N: ..." as the message. */
void wki_set_line_error(const wki_graph_reader *reader, wki_count line, const char *format, ...)
    WKI_PRINTF(3);
#define wki_refuse_line(...) (wki_set_line_error(__VA_ARGS__), WK_BAD_INPUT)

void wki_add_note(wki_graph_reader *reader, const char *format, ...) WKI_PRINTF(2);

/* ---- The layouts. Each leaves the source below the head. ---- */

wk_status wki_recognise(wki_graph_reader *reader);

wk_status wki_read_mtx_head(wki_graph_reader *reader);
wk_status wki_read_dimacs_head(wki_graph_reader *reader);
wk_status wki_read_konect_head(wki_graph_reader *reader);
wk_status wki_read_metis_head(wki_graph_reader *reader);
wk_status wki_learn_edge_list(wki_graph_reader *reader, wki_sample *sample);

/* The cell of a sample's row, trimmed; empty if it has none there. */
wki_cell wki_sample_cell(const wki_sample *sample, size_t row, size_t column);

bool wki_is_marked_row(const wki_sample *sample, size_t row); /* by # or % */
bool wki_is_attribute_cell(wki_cell cell);                    /* as networkx's {'weight': 7} */

/* Leaves the sample cut by it. */
void wki_choose_edge_delimiter(const wki_graph_reader *reader, wki_sample *sample);

/* If the sample has tuples, points it at a copy in masked where each is one plain word. */
wk_status wki_mask_tuples(wki_graph_reader *reader, wki_sample *sample, wki_buffer *masked);

/* Whether the sample's rows from first on are a square matrix, with or without labels. */
bool wki_looks_like_matrix(const wki_sample *sample, size_t first);

bool wki_is_mtx_banner(const wki_line *line);
bool wki_is_konect_banner(const wki_line *line);

/* Refuses a header, on the current line, that promises more than can be held. */
wk_status wki_check_promise(wki_graph_reader *reader, wki_count vertices, wki_count edges);

typedef struct {
    bool fits;         /* as far as it goes, the sample keeps every rule of METIS */
    bool whole;        /* and it is not a file cut short */
    bool even;         /* its lines could be those of an edge list */
    bool counts_agree; /* and if so, they are as many and as long as the header says */
    size_t matched;    /* edges that both their ends list */
} wki_metis_evidence;

wki_metis_evidence wki_weigh_metis(bool vector, wki_text sample);

/* ---- The body ---- */

/* Whole lines, which one thread parses. */
typedef struct {
    const char *begin, *end;
    bool quoted;               /* a row may span lines */
    size_t lines;              /* or rows, if so */
    size_t first, room, count; /* of edges in the reader's arrays */
    wki_count first_record;    /* in METIS */
    size_t records, most_records;
    uint32_t greatest_id;

    /* Parsing stops at the first of these. */
    bool needs_text, needs_reals;
    const char *fault_at;
    char fault[400];
} wki_edge_chunk;

/* Records a fault; always false. */
bool wki_chunk_fault(wki_edge_chunk *chunk, const char *at, const char *format, ...) WKI_PRINTF(3);

typedef struct {
    wki_cell cells[WKI_EDGE_CELLS];
    size_t count, extent; /* all the cells, and up to the last that is not empty */
    bool bad_quotes;
} wki_edge_row;

/* The closing parenthesis of a tuple such as (0, (1, 2)) that begins at at; else NULL. */
const char *wki_tuple_end(const char *at, const char *end);

void wki_split_edge_row(const wki_edge_layout *layout, const char *at, size_t length,
                        wki_edge_row *row);

void wki_parse_dense_rows(wki_graph_reader *reader, wki_edge_chunk *chunk); /* in order */
void wki_parse_metis_rows(wki_graph_reader *reader, wki_edge_chunk *chunk);
size_t wki_count_metis_rows(bool vector, const wki_edge_chunk *chunk);

static inline bool wki_is_comment_mark(char byte)
{
    return byte == '#' || byte == '%';
}

/* What is added to the numbers of that end. */
static inline uint32_t wki_offset_of_end(const wki_edge_layout *layout, int end)
{
    return layout->bipartite && end == WKI_TO ? layout->limits[WKI_FROM] : 0;
}

/* Records a fault if the header promises no more records. */
bool wki_is_one_too_many(const wki_edge_layout *layout, wki_edge_chunk *chunk, const char *at);

/* Stores the cell as an end of the edge, in a numbered file. False after a fault. */
bool wki_take_number(const wki_graph_reader *reader, wki_edge_chunk *chunk, wki_cell cell, int end,
                     size_t edge);

/* Checks that every edge is listed by both its ends, and keeps it once. */
wk_status wki_finish_metis(wki_graph_reader *reader);

#endif
