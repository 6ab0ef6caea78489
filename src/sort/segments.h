/* Sorting each segment of an array, on either side. */
#ifndef WKI_SORT_SEGMENTS_H
#define WKI_SORT_SEGMENTS_H

#include "sort/classic/words.h"

WKI_BEGIN_C

/* Segment i is [offsets[i], offsets[i + 1]). For a sort of words, this is their detail. */
typedef struct {
    const size_t *offsets; /* where the side can reach them */
    size_t count;
} wki_segments;

/* It checks the offsets before it changes anything, and codes keys itself. */
wki_word_sort wki_cuda_sort_segments;

WKI_SHARED bool wki_segment_is_sound(size_t begin, size_t end, size_t key_count)
{
    return begin <= end && end <= key_count;
}

/* The message for a segment that is not. */
wk_status wki_refuse_segment(wk_context *ctx, size_t segment, size_t begin, size_t end,
                             size_t key_count);

WKI_END_C

#endif
