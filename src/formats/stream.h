/* Writing items in order while several threads turn them into bytes. */
#ifndef WKI_FORMATS_STREAM_H
#define WKI_FORMATS_STREAM_H

#include "formats/buffer.h"
#include "formats/encoding.h"
#include "warpkit/output.h"

/* Where bytes go. write is called from any thread, but from one at a time. */
typedef struct {
    wk_context *ctx;
    wk_status (*write)(void *target, const void *bytes, size_t count);
    void *target;
    bool has_own_threads;  /* then it is fed from one */
    wki_encoding encoding; /* if UTF-16, each write is whole characters of UTF-8 to convert */
    const char *phase;     /* under which to report progress, or NULL */
} wki_sink;

wki_sink wki_output_sink(wk_output *output);
wk_status wki_sink_write(const wki_sink *sink, const void *bytes, size_t count);

typedef struct {
    size_t count;
    size_t usual_bytes, most_bytes; /* of one item */
    /* Puts items from *next, up to end, in to while they fit; advances *next and gives the bytes.
     * It may scribble on WKI_PADDING bytes past room. */
    size_t (*fill)(const void *source, size_t *next, size_t end, char *to, size_t room);
    const void *source;
} wki_stream_items;

wk_status wki_stream(const wki_sink *sink, const wki_stream_items *items);

#endif
