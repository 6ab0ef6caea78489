/* The files of an input as one stream of elements or rows, without their headers. */
#ifndef WKI_FORMATS_BODY_H
#define WKI_FORMATS_BODY_H

#include "formats/spool.h"
#include "formats/table/table.h"

/* Where one file's part of the stream begins. */
typedef struct {
    uint64_t offset;
    const char *file;
    uint64_t line;
    bool was_utf16;
} wki_segment;

/* Set input and the copy's two fields, and the rest to zero. */
typedef struct {
    const wk_input *input;
    wki_spool copy; /* of a stream that cannot be read twice */

    wk_format format; /* never WK_FORMAT_AUTO once open */
    wki_npy array;    /* for a binary format: the first file's header, or the like for raw */
    wki_table table;  /* for the others */
    wki_encoding encoding;

    uint64_t offset; /* bytes given so far */
    bool ended;
    wki_buffer segments; /* of wki_segment */
    wki_work work;

    size_t next_origin;
    wki_source *source;
    wki_npy file_array;
    uint64_t file_begin; /* the offset at which the current file began */
    char last_byte;
    bool can_reopen, copying, replaying;
} wki_body;

wk_status wki_body_open(wki_body *body);
void wki_body_close(wki_body *body);

/* Appends until the buffer holds limit bytes, or a line end more, or the stream ends. Elements
 * come whole if limit allows, and in this machine's byte order. */
wk_status wki_body_fill(wki_body *body, wki_buffer *buffer, size_t limit);

/* Makes sure that the stream can be rewound. The buffer holds all that has been given. */
wk_status wki_body_retain(wki_body *body, const wki_buffer *buffer);

/* Starts a stream of text again, once it has ended. */
wk_status wki_body_rewind(wki_body *body);

/* The last segment that begins at or before offset. */
const wki_segment *wki_body_segment(const wki_body *body, uint64_t offset);

#endif
