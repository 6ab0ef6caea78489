/* As much of an input as is in memory at one time: elements of an array, or rows of text. */
#ifndef WKI_FORMATS_PIECE_H
#define WKI_FORMATS_PIECE_H

#include "formats/input.h"

/* Each key of a row becomes up to three parts, of 64 bits each, and the whole line may follow. */
enum { WKI_MOST_PARTS = 3 * WKI_MOST_KEYS + 1 };
_Static_assert((int)WKI_MOST_PARTS <= WKI_MOST_KEY_COLUMNS, "each part is a column to sort by");

/* All zero is empty. */
typedef struct {
    size_t count; /* of elements or rows */
    wki_buffer data;
    uint64_t first_position; /* of the first, in the whole input */
    wki_buffer positions;    /* if in use, uint64_t: each one's place in the whole input */

    /* For rows alone. */
    wki_buffer spans;                 /* uint64_t: where each row is in data */
    size_t longest, usual_bytes;      /* of a row */
    wki_buffer parts[WKI_MOST_PARTS]; /* uint64_t for each row; see table/keys.h */
    wki_buffer rewritten;             /* the keys that are not in data as they compare */
    wki_row_keys keys;                /* those, as the sort takes them */
} wki_piece;

static inline void wki_piece_free(wki_piece *piece)
{
    wki_buffer_free(&piece->data);
    wki_buffer_free(&piece->positions);
    wki_buffer_free(&piece->spans);
    for (int part = 0; part < WKI_MOST_PARTS; part++)
        wki_buffer_free(&piece->parts[part]);
    wki_buffer_free(&piece->rewritten);
    *piece = (wki_piece){0};
}

#endif
