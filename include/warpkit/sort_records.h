/* Sorting an array of structs, in place of qsort.
 *
 *     wk_field by[] = {{offsetof(struct quake, year), WK_I32, 0},
 *                      {offsetof(struct quake, magnitude), WK_F64, WK_DESCENDING}};
 *     wk_sort_records(context, quakes, count, sizeof *quakes, by, 2, 0);
 */
#ifndef WARPKIT_SORT_RECORDS_H
#define WARPKIT_SORT_RECORDS_H

#include "sort.h"

#ifdef __cplusplus
extern "C" {
#endif

/* This record will not grow; new meanings come as flags. */
typedef struct wk_field {
    size_t offset; /* in bytes, at any alignment */
    wk_type type;
    unsigned flags; /* 0 or WK_DESCENDING */
} wk_field;

/* Sorts count records of record_size bytes in place: by the first field, ties by the second, and so
 * on, and stably. Each field follows the order of wk_sort_pairs, so NaNs come last. WK_DESCENDING
 * in flags turns the direction of every field.
 *
 * fields is host memory and holds at least one. count may be 0, and then records may be NULL. The
 * scratch memory is a copy of the records and about 16 bytes more for each, or 50 bytes for each if
 * that is more. The call may wait for the stream. */
WK_API wk_status wk_sort_records(wk_context *context, void *records, size_t count,
                                 size_t record_size, const wk_field *fields, size_t field_count,
                                 unsigned flags);

/* A field of records that are kept as one array for each field. This record will not grow. */
typedef struct wk_column {
    const void *keys;
    wk_type type;
    unsigned flags; /* 0 or WK_DESCENDING */
} wk_column;

/* Writes to order the positions that sort such records as wk_sort_records would: by the first
 * column, ties by the second, and so on. columns is host memory and holds at least one, each of
 * count keys. It takes WK_DESCENDING and WK_NO_WAIT. After a failure order is undefined. */
WK_API wk_status wk_lexsort(wk_context *context, const wk_column *columns, size_t column_count,
                            size_t count, int64_t *order, unsigned flags);

#ifdef __cplusplus
}
#endif

#endif
