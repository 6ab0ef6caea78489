/* Lists of edges on their way to becoming rows, for both back ends.
 *
 * On that way a weight is a radix key: an unsigned integer as wide as the stored type, that orders
 * as the weights do. */
#ifndef WKI_GRAPH_EDGES_H
#define WKI_GRAPH_EDGES_H

#include "graph/rows.h"

typedef struct {
    const uint32_t *from, *to;
    const void *weights;
    size_t count;
    uint32_t vertex_count;
    wk_type weight_type;
    bool undirected;
} wki_edges;

#define WKI_NOWHERE UINT64_MAX

typedef struct {
    uint64_t first_fault; /* or WKI_NOWHERE */
    uint64_t weight_bits; /* all the weights, joined by OR */
} wki_edge_summary;

WKI_SHARED void wki_validate_edge(const wki_edges *edges, size_t at, wki_edge_summary *summary)
{
    uint64_t weight = edges->weights ? wki_weight(edges->weights, edges->weight_type, at) : 0;
    summary->weight_bits |= weight;
    if (edges->from[at] >= edges->vertex_count || edges->to[at] >= edges->vertex_count ||
        !wki_weight_is_finite(edges->weight_type, weight))
        summary->first_fault = wki_min(summary->first_fault, at);
}

WKI_SHARED wk_type wki_stored_type(wk_type given, uint64_t weight_bits)
{
    if (wki_type_is_float(given))
        return WK_F64;
    if (wki_weight_is_negative(given, weight_bits))
        return WK_I64;
    if (weight_bits > UINT16_MAX)
        return weight_bits > UINT32_MAX ? WK_U64 : WK_U32;
    return weight_bits > UINT8_MAX ? WK_U16 : WK_U8;
}

WKI_SHARED uint64_t wki_key_of_weight(wk_type stored, uint64_t weight)
{
    if (stored == WK_F64 && (weight & WKI_SIGN_BIT))
        return ~weight;
    return !wki_type_is_unsigned(stored) ? weight ^ WKI_SIGN_BIT : weight;
}

WKI_SHARED uint64_t wki_weight_of_key(wk_type stored, uint64_t key)
{
    if (stored == WK_F64 && !(key & WKI_SIGN_BIT))
        return ~key;
    return !wki_type_is_unsigned(stored) ? key ^ WKI_SIGN_BIT : key;
}

/* These two take a width of 0, for a graph without weights. */

WKI_SHARED uint64_t wki_load_weight_key(const void *weight_keys, size_t width, size_t at)
{
    if (width == 0)
        return 0;
    if (width == 1)
        return ((const uint8_t *)weight_keys)[at];
    if (width == 8)
        return ((const uint64_t *)weight_keys)[at];
    return width == 2 ? ((const uint16_t *)weight_keys)[at] : ((const uint32_t *)weight_keys)[at];
}

WKI_SHARED void wki_store_weight_key(void *weight_keys, size_t width, size_t at, uint64_t key)
{
    if (width == 0)
        return;
    if (width == 1)
        ((uint8_t *)weight_keys)[at] = (uint8_t)key;
    else if (width == 2)
        ((uint16_t *)weight_keys)[at] = (uint16_t)key;
    else if (width == 4)
        ((uint32_t *)weight_keys)[at] = (uint32_t)key;
    else
        ((uint64_t *)weight_keys)[at] = key;
}

#endif
