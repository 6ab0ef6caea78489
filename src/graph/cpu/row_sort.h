/* Sorting one row by target, and merging its duplicates to their least weight. */
#ifndef WKI_GRAPH_CPU_ROW_SORT_H
#define WKI_GRAPH_CPU_ROW_SORT_H

#include "graph/edges.h"

/* Entries from some position on; weight_keys is NULL without weights. */
typedef struct {
    uint32_t *targets;
    char *weight_keys;
} wki_entries;

static inline wki_entries wki_entries_from(wki_entries all, size_t width, size_t at)
{
    return (wki_entries){all.targets + at, width ? all.weight_keys + at * width : NULL};
}

enum { WKI_ROW_SLACK = 16 }; /* targets past a row that may be read, to no effect */

/* Moves count entries from row to out, sorted and merged, and gives how many are left. Both are
 * scratch up to count. width is that of a key, or 0; every target is below 2^target_bits. */
size_t wki_sort_row(wki_entries row, size_t count, size_t width, unsigned target_bits,
                    wki_entries out);

#endif
