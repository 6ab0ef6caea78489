/* What a file calls its vertices, and the order of those names. */
#ifndef WKI_GRAPH_VERTEX_NAMES_H
#define WKI_GRAPH_VERTEX_NAMES_H

#include "formats/buffer.h"

enum { WKI_MOST_NAME_BYTES = 1 << 16, WKI_ID_TEXT_BYTES = 16 };

/* A name in a block of them, where it is known by its offset in units of 4 bytes. */
typedef struct {
    union {
        uint32_t length; /* until the names are numbered */
        uint32_t vertex;
    };
    char text[]; /* UTF-8, ended by a zero */
} wki_name;

static inline wki_name *wki_name_at(const wki_buffer *block, uint32_t place)
{
    return (wki_name *)((uint32_t *)block->data + place);
}

/* Names are text, or else ids: integers that need no storing as text. */
typedef struct {
    size_t count;
    uint32_t *keys;      /* by vertex: the name's place, or the id; NULL if each id is its vertex */
    wki_buffer block;    /* empty for ids */
    uint32_t base;       /* an id is written as so much more */
    uint32_t right_from; /* unless 0: ids below it are written L1..., and those from it R1... */
    size_t longest;      /* of the text */
    size_t numbers;      /* the first so many names of text are ordered by value */
    bool by_bytes;       /* none was looked at as a number */
} wki_vertex_names;

void wki_vertex_names_free(wki_vertex_names *names);

/* Writes the digits and gives their number. It may scribble on 8 bytes beyond them. */
size_t wki_put_decimal(uint64_t value, char *to);

/* The name of a vertex, not ended by a zero: in the block, or else written in spare. */
const char *wki_vertex_name(const wki_vertex_names *names, uint32_t vertex,
                            char spare[WKI_ID_TEXT_BYTES], size_t *length);

bool wki_find_vertex(const wki_vertex_names *names, const char *text, uint32_t *vertex);

/* Whether a name is a number: a finite one in C's decimal notation. */
bool wki_name_value(const char *text, size_t length, double *value);

/* For two numbers whose doubles are equal: their order, or 0 if they are the same number. */
int wki_compare_close_numbers(const char *one, const char *other, double value);

#endif
