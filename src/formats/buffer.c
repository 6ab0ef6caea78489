#include "formats/buffer.h"

#include "core/memory.h"

#include <stdlib.h>
#include <string.h>

enum { MOVED_BYTES = 4 << 20 };

void wki_buffer_free(wki_buffer *buffer)
{
    wki_free_pages(buffer->data, buffer->capacity);
    *buffer = (wki_buffer){0};
}

wk_status wki_buffer_resize(wk_context *ctx, wki_buffer *buffer, size_t capacity)
{
    void *block = NULL;
    wk_status st = wki_alloc_array(ctx, wki_min(capacity, PTRDIFF_MAX) + WKI_PADDING, 1, &block);
    if (st != WK_OK)
        return st;
    /* The old pages go as the new ones come, so a large buffer is never in memory twice. */
    for (size_t at = 0; at < buffer->used; at += MOVED_BYTES) {
        size_t bytes = wki_min(buffer->used - at, MOVED_BYTES);
        memcpy((char *)block + at, (char *)buffer->data + at, bytes);
        if (bytes == MOVED_BYTES)
            wki_drop_pages((char *)buffer->data + at, bytes);
    }
    wki_free_pages(buffer->data, buffer->capacity);
    buffer->data = block;
    buffer->capacity = capacity;
    return WK_OK;
}

wk_status wki_buffer_fit(wk_context *ctx, wki_buffer *buffer, size_t bytes)
{
    buffer->used = 0;
    if (buffer->data && bytes <= buffer->capacity &&
        buffer->capacity - bytes <= bytes / 4 + 2 * WKI_MIB)
        return WK_OK;
    wki_buffer_free(buffer);
    /* The next piece may be a little larger, and pages cost nothing until they are touched. */
    return wki_buffer_resize(ctx, buffer, bytes + bytes / 16);
}

wk_status wki_buffer_append(wk_context *ctx, wki_buffer *buffer, const void *bytes, size_t count)
{
    if (count == 0)
        return WK_OK;
    if (count > buffer->capacity - buffer->used) {
        size_t capacity = wki_max(buffer->used + count, 2 * buffer->capacity);
        wk_status st = wki_buffer_resize(ctx, buffer, capacity);
        if (st != WK_OK)
            return st;
    }
    memcpy((char *)buffer->data + buffer->used, bytes, count);
    buffer->used += count;
    return WK_OK;
}
