/* The files that describe a flow: loading them, and lines of numbers. */
#ifndef WKI_FORMATS_FLOW_TEXT_H
#define WKI_FORMATS_FLOW_TEXT_H

#include "formats/encoding.h"
#include "formats/source.h"

static inline wki_origin wki_origin_of_path(const char *path)
{
    bool is_stdin = path && path[0] == '-' && path[1] == '\0';
    return (wki_origin){.name = is_stdin ? "standard input" : (char *)path, .is_stdin = is_stdin};
}

/* All of a file, uncompressed; one above limit bytes is refused. Free it after a failure too. */
wk_status wki_load_bytes(wk_context *ctx, const wki_origin *origin, size_t limit,
                         wki_buffer *bytes);

typedef struct {
    const char *begin, *end;
} wki_span;

static inline size_t wki_span_bytes(wki_span span)
{
    return (size_t)(span.end - span.begin);
}

static inline wki_excerpt wki_span_excerpt(wki_span span)
{
    return wki_excerpt_of(span.begin, wki_span_bytes(span));
}

wki_span wki_span_of(const char *text);
bool wki_span_is(wki_span span, const char *word); /* in either letter case */
wki_span wki_span_trim(wki_span span);

/* Takes the next word off *rest. Blanks, commas, semicolons, quotes and brackets part them. */
bool wki_take_word(wki_span *rest, wki_span *word);

/* A finite real in C's notation or Fortran's. */
bool wki_word_number(wki_span word, double *value);

bool wki_has_comma_in_number(wki_span span);

typedef struct {
    wk_context *ctx;
    const char *name;
    wki_buffer content; /* UTF-8, with plain spaces and minus signs */
    wki_span rest;
    size_t line; /* of the last one taken, from 1 */
} wki_flow_text;

/* Refuses what is no text. Close it after a failure too. */
wk_status wki_text_open(wk_context *ctx, const wki_origin *origin, size_t limit,
                        wki_flow_text *text);
void wki_text_close(wki_flow_text *text);

/* The next line, trimmed; false at the end. */
bool wki_text_line(wki_flow_text *text, wki_span *line);

/* WK_BAD_INPUT, with the file and the last line taken before the message. */
void wki_text_error(const wki_flow_text *text, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
#define wki_text_fail(...) (wki_text_error(__VA_ARGS__), (wk_status)WK_BAD_INPUT)

enum { WKI_ROW_NUMBERS = 8 };

/* Start from all zero. */
typedef struct {
    wki_span line;
    size_t count; /* 0 at the end of the text */
    double numbers[WKI_ROW_NUMBERS];
    bool has_remark; /* words follow the numbers, without the mark of a comment */
} wki_row_of_numbers;

/* The next line that begins with numbers. It passes over comments (#, ! and %), empty lines, and
 * any titles above the first numbers. */
wk_status wki_text_row(wki_flow_text *text, wki_row_of_numbers *row);

/* Rows of whole numbers that count from base and lie within size, as x, y, z from 0 (int64_t) each.
 * With flagged they must end in a further 1, as Bristol's do; else they may. */
typedef struct {
    int dimensions, base;
    bool flagged, never_flagged;
    const size_t *size;
    const char *form; /* for messages: how a line should look */
} wki_cell_format;
wk_status wki_read_cells(wk_context *ctx, const wki_origin *origin, const wki_cell_format *format,
                         wki_buffer *cells);

#endif
