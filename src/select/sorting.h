/* A back end's sort as one step of a longer call. */
#ifndef WKI_SELECT_SORTING_H
#define WKI_SELECT_SORTING_H

#include "primitives/step.h"
#include "sort/estimate.h"

/* Plans or runs the sort, in scratch memory of its own. */
static inline wk_status wki_sort_step(wk_context *ctx, wki_backend_id backend,
                                      const wki_sort_shape *shape, const wki_sort_arrays *arrays,
                                      wki_layout *scratch)
{
    const wki_sort_operations *sorts = &wki_sort_backends[backend];
    void *memory = wki_layout_take(scratch, sorts->scratch_bytes(ctx, shape), 1);
    const char *method = NULL;
    return wki_planning(scratch) ? WK_OK : sorts->sort(ctx, shape, arrays, memory, &method);
}

static inline void wki_shape_rows(wki_sort_shape *shape, size_t rows, size_t row_length)
{
    shape->count = rows * row_length;
    shape->row_length = rows > 1 ? row_length : 0;
}

/* Rows that must be sorted whole are taken so many at a time: enough keys to fill a GPU, in a few
 * tens of MiB of scratch memory. */
static inline size_t wki_rows_in_batch(size_t rows, size_t row_length)
{
    return wki_min(rows, wki_max(((size_t)1 << 21) / row_length, 1));
}

/* Null while planning, when arrays may not be there yet. */
static inline void *wki_item_at(const void *array, size_t index, size_t item_bytes)
{
    return array ? (char *)array + index * item_bytes : NULL;
}

#endif
