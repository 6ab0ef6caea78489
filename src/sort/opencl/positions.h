/* The passes over a sort's positions, which count from the start of the keys or of their row. */
#ifndef WKI_SORT_OPENCL_POSITIONS_H
#define WKI_SORT_OPENCL_POSITIONS_H

#include "core/portable.h"

typedef struct {
    size_t count, segment_count;
    size_t offset_bytes, order_bytes; /* as in the sort's shape */
    bool order_from_zero;
    WKI_GLOBAL const void *offsets;
    WKI_GLOBAL const size_t *live_count;
    WKI_GLOBAL uint32_t *positions;
    WKI_GLOBAL uint32_t *labels; /* how many offsets are at or before each position */
    WKI_GLOBAL void *order;
    WKI_GLOBAL uint32_t *reports;
} wki_position_pass;

#endif
