/* Compaction and gather, as a back end gets them. Like every step that takes a layout, each first
 * takes its scratch memory, and does no more while that is being planned. */
#ifndef WKI_PRIMITIVES_COMPACT_H
#define WKI_PRIMITIVES_COMPACT_H

#include "core/memory.h"

WKI_BEGIN_C

typedef struct {
    size_t count, item_size;
    WKI_GLOBAL const void *items;
    WKI_GLOBAL const uint8_t *mask;
    WKI_GLOBAL void *kept;
    WKI_GLOBAL size_t *kept_count;
} wki_compaction;

/* The items are rows of count. Each row has row_indices indices, which count from its start. */
typedef struct {
    size_t count, item_size;
    WKI_GLOBAL const void *items;
    wk_type index_type;
    size_t index_count, row_indices;
    WKI_GLOBAL const void *indices;      /* NULL for 0, 1, 2 ... in each row */
    WKI_GLOBAL const size_t *live_count; /* may be NULL; there are at most so many indices */
    WKI_GLOBAL void *out;
    WKI_GLOBAL uint64_t
        *fault; /* may be NULL; gets 1 + the place of some index that is out of range */
} wki_gathering;

WKI_SHARED size_t wki_live_indices(const wki_gathering *job)
{
    return job->live_count ? wki_min(*job->live_count, job->index_count) : job->index_count;
}

#ifndef WKI_OPENCL_C
typedef wk_status wki_compact_step(wk_context *ctx, const wki_compaction *job, wki_layout *scratch);
wki_compact_step wki_cpu_compact, wki_cuda_compact, wki_opencl_compact;

typedef wk_status wki_gather_step(wk_context *ctx, const wki_gathering *job);
wki_gather_step wki_cpu_gather, wki_cuda_gather, wki_opencl_gather;
extern wki_gather_step *const wki_gather_backends[WKI_BACKENDS];

/* Copies so many items, or the live count of them if that is less. */
wk_status wki_opencl_copy_items(wk_context *ctx, void *to, const void *from, size_t item_bytes,
                                size_t count, const size_t *live_count);

/* A gather whose output may be its items, and then goes by way of spare. */
wk_status wki_opencl_rearrange(wk_context *ctx, wki_gathering job, void *spare);
#endif

WKI_END_C

#endif
