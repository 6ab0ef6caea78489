/* Host allocation, and the scratch memory that a context keeps between calls.
 *
 * A call lays out all that it needs first and reserves it as one block before it touches the
 * caller's data. So it can state its need beforehand, work in lent memory, and fail cleanly. */
#ifndef WKI_MEMORY_H
#define WKI_MEMORY_H

#include "core/context.h"

WKI_BEGIN_C

/* Host memory for count items, aligned to 64 bytes and in huge pages where it is large; release it
 * with free. Not for use inside a parallel region, since a failure writes the context's message. */
wk_status wki_alloc_array(wk_context *ctx, size_t count, size_t item_bytes, void **memory);

/* The same for any thread: NULL after a failure, which leaves no message. */
void *wki_alloc_bytes(size_t bytes);

/* As realloc; after a failure *memory is as it was. */
wk_status wki_resize_array(wk_context *ctx, size_t count, size_t item_bytes, void **memory);

/* Gives the whole pages among these bytes back to the system; their contents are lost. */
void wki_drop_pages(void *memory, size_t bytes);

/* free, for a block of so many bytes whose pages must go back to the system: malloc may keep them,
 * where they would count against a budget. */
void wki_free_pages(void *memory, size_t bytes);

/* Counts one allocation; true if a test has asked for this one to fail. */
bool wki_allocation_must_fail(wk_context *ctx);

enum { WKI_SCRATCH_ALIGNMENT = 256 };

/* Parts of one block. Run the same code twice: from a zeroed layout to learn bytes, and again with
 * base set to get the pointers. */
typedef struct {
    char *base;
    size_t bytes;
} wki_layout;

static inline void *wki_layout_take(wki_layout *layout, size_t count, size_t item_bytes)
{
    char *part = layout->base ? layout->base + layout->bytes : NULL;
    layout->bytes += wki_round_up(count * item_bytes, WKI_SCRATCH_ALIGNMENT);
    return part;
}

/* Whether this is the first of those two runs. */
static inline bool wki_planning(const wki_layout *layout)
{
    return layout->base == NULL;
}

/* Steps that follow one another can use the same scratch memory. Give each a copy of the layout,
 * and then this to the original. */
static inline void wki_layout_cover(wki_layout *layout, const wki_layout *used)
{
    layout->bytes = wki_max(layout->bytes, used->bytes);
}

/* The context's block on that processor, grown to at least bytes, contents undefined. There is one
 * block a processor, so it must not be held across another call that uses scratch there. For
 * WKI_GPU, call it between wki_gpu_enter and wki_gpu_leave. */
wk_status wki_scratch(wk_context *ctx, wki_processor processor, size_t bytes, void **memory);

/* What a caller must lend for wki_scratch to find bytes in it, at any alignment. */
static inline size_t wki_scratch_to_lend(size_t bytes)
{
    return bytes ? bytes + WKI_SCRATCH_ALIGNMENT : 0;
}

/* The most that wki_scratch could give on the GPU now. */
size_t wki_scratch_room_on_gpu(wk_context *ctx);

/* So many bytes, or fewer if the driver or the user allows no more in one block. */
size_t wki_within_gpu_limits(const wk_context *ctx, size_t bytes);

/* Frees the block on that processor, or ends its loan. */
void wki_scratch_drop(wk_context *ctx, wki_processor processor);

WKI_END_C

#endif
