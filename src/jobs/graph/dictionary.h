/* The set of a file's names, to which all threads add at once. */
#ifndef WKI_GRAPH_DICTIONARY_H
#define WKI_GRAPH_DICTIONARY_H

#include "formats/graph/vertex_names.h"
#include "formats/table/rows.h"

#include <stdatomic.h>

/* The part of the block that one thread is filling. */
typedef struct {
    _Alignas(64) size_t at;
    size_t end;
    size_t added; /* names, ever */
} wki_name_pool;

/* All zero is empty. */
typedef struct wki_dictionary {
    wki_buffer block;        /* of wki_name */
    _Atomic size_t claimed;  /* bytes of it that pools have taken */
    _Atomic uint64_t *slots; /* 0, or the top half of a name's hash over its place */
    unsigned slot_bits;
    uint64_t seed;
    wki_name_pool *pools; /* by thread */
    int threads;
} wki_dictionary;

/* Makes room for so many more names, which take text_bytes in the file. */
wk_status wki_dictionary_reserve(wk_context *ctx, wki_dictionary *dictionary, size_t names,
                                 size_t text_bytes);

size_t wki_dictionary_count(const wki_dictionary *dictionary);

/* Whether the cell's very bytes are a name. They must be padded. */
bool wki_dictionary_has(const wki_dictionary *dictionary, wki_cell cell);

/* Gives the places of all the names, in no order, and leaves only the block. The caller frees them,
 * after a failure too. */
wk_status wki_dictionary_list(wk_context *ctx, wki_dictionary *dictionary, uint32_t **places,
                              size_t *count);
void wki_dictionary_free(wki_dictionary *dictionary);

enum { WKI_BATCH_NAMES = 64 };

/* Names that one thread has still to look up, so that their cache misses overlap. Set the first
 * two, and count to 0. */
typedef struct {
    wki_dictionary *dictionary;
    bool windows;    /* text is Windows-1252 even where it could be UTF-8 */
    bool from_utf16; /* so it is never Windows-1252, but may hold lone surrogates */
    size_t count;
    struct {
        const char *text;
        uint32_t *place;
        uint32_t length, hash;
    } names[WKI_BATCH_NAMES];
} wki_name_batch;

/* Adds the cell's name unless it is there, and stores its place by the next flush. The text must be
 * padded, and stay until then. False if it holds a zero byte. */
bool wki_batch_add(wki_name_batch *batch, wki_cell cell, uint32_t *place);
void wki_batch_flush(wki_name_batch *batch);

#endif
