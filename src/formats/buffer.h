/* A block of host memory that is reused from one piece of a file to the next. */
#ifndef WKI_FORMATS_BUFFER_H
#define WKI_FORMATS_BUFFER_H

#include "core/context.h"

/* This much may be read past a buffer's capacity, so that scanning needs no special last step. */
enum { WKI_PADDING = 64 };

/* All zero is empty. */
typedef struct {
    void *data;
    size_t used; /* kept up by wki_buffer_append, or by the owner */
    size_t capacity;
} wki_buffer;

/* Makes room for bytes, and gives back a great excess. The contents are lost. */
wk_status wki_buffer_fit(wk_context *ctx, wki_buffer *buffer, size_t bytes);

/* Moves the bytes in use to a block of the given capacity. */
wk_status wki_buffer_resize(wk_context *ctx, wki_buffer *buffer, size_t capacity);

wk_status wki_buffer_append(wk_context *ctx, wki_buffer *buffer, const void *bytes, size_t count);
void wki_buffer_free(wki_buffer *buffer);

/* The threads for a pass over so many bytes: one or all, since OpenMP ends the threads that a
 * smaller team leaves idle and must start them again. */
static inline int wki_team(const wk_context *ctx, size_t bytes)
{
    return bytes < 256 * WKI_KIB ? 1 : wki_threads(ctx);
}

#endif
