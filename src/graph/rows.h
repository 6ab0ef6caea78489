/* Compressed sparse rows, and the arithmetic of weights and distances, for both back ends. */
#ifndef WKI_GRAPH_ROWS_H
#define WKI_GRAPH_ROWS_H

#include "core/types.h"
#include "warpkit/graph.h"

#include <string.h>

/* An entry is one element of targets: an undirected edge has two, unless it is a self loop. */
typedef struct {
    const uint64_t *offsets; /* NULL while there are no rows */
    const uint32_t *targets;
    const void *weights;
    size_t entry_count;
    uint32_t vertex_count;
    wk_type weight_type;
} wki_rows;

#define WKI_SIGN_BIT ((uint64_t)1 << 63)
#define WKI_INFINITY_BITS ((uint64_t)0x7FF << 52)

WKI_SHARED uint64_t wki_bits_of_double(double real)
{
    uint64_t bits = 0;
    memcpy(&bits, &real, sizeof bits);
    return bits;
}

WKI_SHARED double wki_double_of_bits(uint64_t bits)
{
    double real = 0;
    memcpy(&real, &bits, sizeof real);
    return real;
}

/* A weight in 64 bits: an integer sign-extended, a real as the bits of a double, -0 as +0. */
WKI_SHARED uint64_t wki_weight(const void *weights, wk_type type, size_t at)
{
    if (type == WK_U8)
        return ((const uint8_t *)weights)[at];
    switch (type) {
    case WK_U16:
        return ((const uint16_t *)weights)[at];
    case WK_U32:
        return ((const uint32_t *)weights)[at];
    case WK_I8:
        return (uint64_t)((const int8_t *)weights)[at];
    case WK_I16:
        return (uint64_t)((const int16_t *)weights)[at];
    case WK_I32:
        return (uint64_t)((const int32_t *)weights)[at];
    case WK_F32:
        return wki_bits_of_double((double)((const float *)weights)[at] + 0.0);
    case WK_F64:
        return wki_bits_of_double(((const double *)weights)[at] + 0.0);
    default:
        return ((const uint64_t *)weights)[at];
    }
}

WKI_SHARED bool wki_weight_is_negative(wk_type type, uint64_t weight)
{
    return !wki_type_is_unsigned(type) && (weight & WKI_SIGN_BIT);
}

WKI_SHARED bool wki_weight_is_finite(wk_type type, uint64_t weight)
{
    return !wki_type_is_float(type) || (weight & WKI_INFINITY_BITS) != WKI_INFINITY_BITS;
}

/* While paths are sought, a distance is an integer or the bits of a double, which order alike.
 * WK_NO_DISTANCE is not reached, and a sum that overflows stays at the value given here. */
WKI_SHARED uint64_t wki_too_far(bool real)
{
    return real ? WKI_INFINITY_BITS : WK_NO_DISTANCE - 1;
}

WKI_SHARED uint64_t wki_extend(bool real, uint64_t distance, uint64_t weight)
{
    if (real)
        return wki_bits_of_double(wki_double_of_bits(distance) + wki_double_of_bits(weight));
    return weight < wki_too_far(false) - distance ? distance + weight : wki_too_far(false);
}

/* A distance as the caller gets it; as_real is for integers that are wanted as doubles. */
WKI_SHARED uint64_t wki_final_distance(uint64_t distance, bool real, bool as_real)
{
    if (distance == WK_NO_DISTANCE)
        return real || as_real ? WKI_INFINITY_BITS : distance;
    return as_real && !real ? wki_bits_of_double((double)distance) : distance;
}

WKI_SHARED uint64_t wki_final_hops(uint32_t depth, bool as_real)
{
    return wki_final_distance(depth == WK_NO_DEPTH ? WK_NO_DISTANCE : depth, false, as_real);
}

/* The row that holds an entry. */
WKI_SHARED uint32_t wki_row_of(const wki_rows *rows, size_t entry)
{
    uint32_t low = 0;
    uint32_t high = rows->vertex_count;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        if (rows->offsets[middle] <= entry)
            low = middle;
        else
            high = middle;
    }
    return low;
}

#endif
