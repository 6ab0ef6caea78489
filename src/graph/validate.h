/* Checking rows and counting what is in them, for both back ends. The offsets are validated first,
 * since entries cannot be visited unless those are sound. */
#ifndef WKI_GRAPH_VALIDATE_H
#define WKI_GRAPH_VALIDATE_H

#include "graph/edges.h"

/* Rows that the library made need no checks; those of an undirected graph need one more. */
typedef enum { WKI_TRUSTED, WKI_CHECKED, WKI_MIRRORED } wki_validation;

/* Positions are WKI_NOWHERE where there is nothing to point at. */
typedef struct {
    uint64_t first_bad_row, first_bad_entry, first_negative;
    uint64_t max_degree, self_loops;
    /* A sum of hashes, in which an entry cancels its mirror image. Rows that are not symmetric
     * leave 0 with a chance of 2^-64. */
    uint64_t asymmetry;
} wki_row_summary;

WKI_SHARED wki_row_summary wki_empty_row_summary(void)
{
    wki_row_summary summary = {WKI_NOWHERE, WKI_NOWHERE, WKI_NOWHERE, 0, 0, 0};
    return summary;
}

WKI_SHARED void wki_validate_row(const wki_rows *rows, uint32_t vertex, wki_row_summary *summary)
{
    uint64_t begin = rows->offsets[vertex];
    uint64_t end = rows->offsets[vertex + 1];
    if (end < begin)
        summary->first_bad_row = wki_min(summary->first_bad_row, vertex);
    summary->max_degree = wki_max(summary->max_degree, end - begin);
}

WKI_SHARED void wki_validate_entry(const wki_rows *rows, uint32_t vertex, size_t at, bool mirrored,
                                   wki_row_summary *summary)
{
    uint32_t target = rows->targets[at];
    uint64_t weight = rows->weights ? wki_weight(rows->weights, rows->weight_type, at) : 0;
    if (target >= rows->vertex_count || !wki_weight_is_finite(rows->weight_type, weight) ||
        (at > rows->offsets[vertex] && target <= rows->targets[at - 1]))
        summary->first_bad_entry = wki_min(summary->first_bad_entry, at);
    if (wki_weight_is_negative(rows->weight_type, weight))
        summary->first_negative = wki_min(summary->first_negative, at);
    summary->self_loops += target == vertex;
    if (mirrored && target != vertex) {
        uint64_t ends = wki_min(vertex, target) << 32 | wki_max(vertex, target);
        uint64_t hash = wki_random(wki_random(ends) + weight);
        summary->asymmetry += vertex < target ? hash : 0 - hash;
    }
}

#endif
