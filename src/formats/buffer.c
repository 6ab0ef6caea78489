#include "formats/buffer.h"

#include "core/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* malloc may keep the pages of a freed block, where they would count against the budget. */
static void release(const wki_buffer *buffer)
{
    if (buffer->capacity >= WKI_MIB) {
        size_t page = (size_t)sysconf(_SC_PAGESIZE);
        size_t lead = -(uintptr_t)buffer->data % page;
        madvise((char *)buffer->data + lead, (buffer->capacity - lead) / page * page,
                MADV_DONTNEED);
    }
    free(buffer->data);
}

void wki_buffer_free(wki_buffer *buffer)
{
    release(buffer);
    *buffer = (wki_buffer){0};
}

wk_status wki_buffer_resize(wk_context *ctx, wki_buffer *buffer, size_t capacity)
{
    void *block = NULL;
    wk_status st = wki_alloc_array(ctx, wki_min(capacity, PTRDIFF_MAX) + WKI_PADDING, 1, &block);
    if (st != WK_OK)
        return st;
    if (buffer->used)
        memcpy(block, buffer->data, buffer->used);
    release(buffer);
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
