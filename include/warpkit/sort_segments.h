/* Sorting many arrays in one call.
 *
 * The arrays lie one after another among count keys. Segment i is the keys from offsets[i] up to
 * offsets[i + 1], so offsets has segment_count + 1 entries. Segments may be empty or of any length,
 * and keys before the first and after the last stay where they are. Offsets that fall or pass count
 * are refused with WK_BAD_INPUT, before anything is changed.
 *
 * Each segment comes out as the call of warpkit/sort.h would leave it. offsets may be any kind of
 * memory, like the other arrays. The call waits for the stream to check them, unless WK_NO_WAIT
 * takes effect: bad offsets then give a meaningless result, with nothing written outside the
 * arrays. With no segments or no keys, offsets is not read and may be NULL. */
#ifndef WARPKIT_SORT_SEGMENTS_H
#define WARPKIT_SORT_SEGMENTS_H

#include "sort.h"

#ifdef __cplusplus
extern "C" {
#endif

WK_API wk_status wk_sort_segments(wk_context *context, wk_type type, void *keys, size_t count,
                                  const size_t *offsets, size_t segment_count, unsigned flags);

/* The positions count from the start of keys, not from that of the segment. */
WK_API wk_status wk_argsort_segments(wk_context *context, wk_type type, const void *keys,
                                     size_t count, const size_t *offsets, size_t segment_count,
                                     int64_t *order, unsigned flags);

WK_API wk_status wk_sort_pairs_segments(wk_context *context, wk_type type, void *keys, void *values,
                                        size_t value_size, size_t count, const size_t *offsets,
                                        size_t segment_count, unsigned flags);

#ifdef __cplusplus
}
#endif

#endif
