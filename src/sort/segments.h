/* Checking a sort's offsets, on any back end. */
#ifndef WKI_SORT_SEGMENTS_H
#define WKI_SORT_SEGMENTS_H

#include "core/context.h"

WKI_BEGIN_C

WKI_SHARED bool wki_segment_is_sound(size_t begin, size_t end, size_t key_count)
{
    return begin <= end && end <= key_count;
}

#ifndef WKI_OPENCL_C
/* The message for a segment that is not. */
wk_status wki_refuse_segment(wk_context *ctx, size_t segment, size_t begin, size_t end,
                             size_t key_count);
#endif

WKI_END_C

#endif
