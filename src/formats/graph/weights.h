/* The weight of an edge: an exact integer while all are, else a double. */
#ifndef WKI_GRAPH_WEIGHTS_H
#define WKI_GRAPH_WEIGHTS_H

#include "formats/graph/reader.h"

/* Stores the cell as the edge's weight or, if weights are not kept, checks that it is some number.
 * False if parsing must stop. */
bool wki_take_weight(const wki_graph_reader *reader, wki_edge_chunk *chunk, wki_cell cell,
                     size_t edge);

/* A finite number in C's decimal notation, or in Fortran's with D for E. */
bool wki_weight_value(const char *text, size_t length, double *value);

bool wki_take_plain_real(const wki_graph_reader *reader, const char *text, size_t length,
                         size_t edge);

/* The same for the usual forms alone: false means only that wki_take_weight must decide. */
WKI_INLINE bool wki_take_plain_weight(const wki_graph_reader *r, const char *text, size_t length,
                                      size_t edge)
{
    int64_t whole = 0;
    if (!wki_read_plain_integer(text, length, &whole))
        return wki_take_plain_real(r, text, length, edge);
    if (!r->keeps_weights)
        return true;
    if (r->as_reals)
        ((double *)r->weights)[edge] = (double)whole;
    else
        ((int64_t *)r->weights)[edge] = whole;
    return whole >= 0 || !r->file->lengths;
}

#endif
