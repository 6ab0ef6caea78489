/* Moving items into a sort's order, on the CPU. */
#ifndef WKI_SORT_GATHER_H
#define WKI_SORT_GATHER_H

#include "core/portable.h"

typedef struct {
    const void *positions;
    size_t position_bytes;   /* 4 or 8 */
    uint64_t first_position; /* that of item 0 */
    size_t count;
} wki_cpu_permutation;

/* Sorted item i becomes the item at position i. sorted may be items; only then is spare used, and
 * has room for them all. */
void wki_cpu_permute(int threads, const wki_cpu_permutation *order, const void *items, void *sorted,
                     size_t item_bytes, void *spare);

#endif
