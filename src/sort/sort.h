/* One call of wk_sort_with, checked, as a back end gets it. */
#ifndef WKI_SORT_SORT_H
#define WKI_SORT_SORT_H

#include "core/context.h"

WKI_BEGIN_C

/* A plan is made from the shape alone, so it holds for any arrays of that shape. */
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): grouped by meaning
typedef struct {
    wk_type type;
    bool descending;
    bool no_wait;
    size_t count; /* at least 1 */

    bool writes_keys;
    size_t value_size;  /* 0 without values */
    size_t order_bytes; /* 4 or 8; 0 without positions */
    unsigned key_bits;  /* fewer than the unsigned type has, or 0 for all */

    size_t row_length;    /* it divides count and is less; or 0 */
    size_t offset_bytes;  /* 4 or 8; 0 without segments. A negative offset counts as a huge one */
    size_t segment_count; /* may be 0, and then there are no offsets to read */
    bool order_from_zero; /* positions count from the start of keys, not from the segment's */
    bool has_live_count;  /* only without rows and segments */
} wki_sort_shape;

/* Where the back end reaches them. An output is its input, or apart from every other array. Keys
 * outside every segment are copied with their values, and their positions are their indices. Past
 * the live count, which is capped at count, nothing is written. */
typedef struct {
    const void *keys, *values, *offsets;
    void *sorted_keys, *sorted_values, *order;
    const size_t *live_count;
} wki_sort_arrays;

/* A stable sort ties -0 with +0, and all NaNs. Only whole keys alone need not be. */
WKI_SHARED bool wki_sort_is_stable(const wki_sort_shape *shape)
{
    return shape->value_size || shape->order_bytes || shape->key_bits;
}

/* Whether it is one sort of all count keys. */
WKI_SHARED bool wki_sort_is_whole(const wki_sort_shape *shape)
{
    return !shape->row_length && !shape->offset_bytes && !shape->has_live_count;
}

/* The most keys that are sorted together. */
WKI_SHARED size_t wki_longest_sort(const wki_sort_shape *shape)
{
    return shape->row_length ? shape->row_length : shape->count;
}

/* What a back end does for sorts. sort works in that much scratch, aligned to
 * WKI_SCRATCH_ALIGNMENT, and names its method by a literal. Unless no_wait is set, it refuses bad
 * offsets before it changes anything. On a GPU, call both between wki_gpu_enter and wki_gpu_leave;
 * the sort may still be running on return. */
typedef struct {
    size_t (*scratch_bytes)(const wk_context *ctx, const wki_sort_shape *shape);
    wk_status (*sort)(wk_context *ctx, const wki_sort_shape *shape, const wki_sort_arrays *arrays,
                      void *scratch, const char **method);
} wki_sort_operations;
extern const wki_sort_operations wki_sort_backends[WKI_BACKENDS];

size_t wki_cpu_sort_scratch_bytes(const wk_context *ctx, const wki_sort_shape *shape);
wk_status wki_cpu_sort(wk_context *ctx, const wki_sort_shape *shape, const wki_sort_arrays *arrays,
                       void *scratch, const char **method);

/* A sort of up to so many keys takes the CPU less time than a launch and the wait for it. */
enum { WKI_SHORT_SORT_KEYS = 1024 };

/* Without offsets: names its method; or NULL, with nothing changed, if it needs scratch memory. */
const char *wki_cpu_sort_if_short(wk_context *ctx, const wki_sort_shape *shape,
                                  const wki_sort_arrays *arrays);

/* For a whole sort: names its method if the keys are in order or in reverse, and it has sorted
 * them. Otherwise NULL, with nothing changed. It needs no scratch memory. */
const char *wki_cpu_sort_if_monotone(const wk_context *ctx, const wki_sort_shape *shape,
                                     const wki_sort_arrays *arrays);

size_t wki_cuda_sort_scratch_bytes(const wk_context *ctx, const wki_sort_shape *shape);
wk_status wki_cuda_sort(wk_context *ctx, const wki_sort_shape *shape, const wki_sort_arrays *arrays,
                        void *d_scratch, const char **method);

size_t wki_opencl_sort_scratch_bytes(const wk_context *ctx, const wki_sort_shape *shape);
wk_status wki_opencl_sort(wk_context *ctx, const wki_sort_shape *shape,
                          const wki_sort_arrays *arrays, void *d_scratch, const char **method);

WKI_END_C

#endif
