/* Checking a call's arrays, and finding where they live. */
#ifndef WKI_ARRAYS_H
#define WKI_ARRAYS_H

#include "core/context.h"

WKI_BEGIN_C

typedef struct {
    const char *name; /* the parameter's, for messages */
    const void *data;
    size_t count, item_bytes;
    size_t alignment; /* a power of two; 0 for any */
    wk_memory kind;   /* filled in by wki_admit_arrays */
} wki_array;

static inline size_t wki_array_bytes(const wki_array *array)
{
    return array->count * array->item_bytes;
}

bool wki_arrays_overlap(const wki_array *a, const wki_array *b);

/* No address space is this large, and below it no layout's sum can overflow. */
#define WKI_MAX_ARRAY_BYTES ((size_t)1 << 56)

/* Refuses an array that no machine could hold. */
wk_status wki_check_size(wk_context *ctx, const char *name, size_t count, size_t item_bytes);

/* Finds the kind of memory, and refuses device memory that this context cannot reach. */
wk_status wki_admit(wk_context *ctx, const void *pointer, const char *name, wk_memory *kind);

/* wki_admit for each of a call's arrays, none of them empty; also refuses NULL, misaligned,
 * oversized and overlapping ones. */
wk_status wki_admit_arrays(wk_context *ctx, wki_array *arrays, int array_count);

/* Before the CPU touches pinned or managed arrays, waits for the stream that may be writing them.
 */
wk_status wki_ready_for_cpu(wk_context *ctx, const wki_array *arrays, int array_count);

WKI_END_C

#endif
