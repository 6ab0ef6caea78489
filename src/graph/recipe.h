/* The generators. An edge is a function of its number, so any thread on any back end can draw it.
 */
#ifndef WKI_GRAPH_RECIPE_H
#define WKI_GRAPH_RECIPE_H

#include "graph/edges.h"

typedef enum { WKI_KRONECKER, WKI_UNIFORM, WKI_GRID, WKI_TREE } wki_family;

typedef struct {
    wki_family family;
    uint32_t vertex_count, width, max_weight;
    unsigned bits; /* that hold a vertex */
    size_t edge_count;
    uint64_t key; /* the seed, hashed */
} wki_recipe;

/* Evenly below limit, to within 2^-32 of each chance. */
WKI_SHARED uint32_t wki_draw_below(uint64_t random, uint32_t limit)
{
    return (uint32_t)(((random >> 32) * limit + ((random & UINT32_MAX) * limit >> 32)) >> 32);
}

/* A permutation of the numbers below limit: one of all the numbers of so many bits, repeated until
 * it lands in range (Black and Rogaway's cycle walking). */
WKI_SHARED uint32_t wki_shuffled(const wki_recipe *recipe, uint32_t number, uint32_t limit)
{
    uint32_t mask = (uint32_t)(((uint64_t)1 << recipe->bits) - 1);
    do {
        for (unsigned round = 0; round < 3; round++) {
            number = (number + (uint32_t)(recipe->key >> 16 * round)) * 0x9E3779B1U & mask;
            number ^= number >> (recipe->bits / 2 + 1);
        }
    } while (number >= limit);
    return number;
}

/* Each level picks a quadrant with Graph500's chances, 0.57, 0.19, 0.19 and 0.05, from 16 bits. */
WKI_SHARED void wki_kronecker_edge(const wki_recipe *recipe, uint64_t stream, uint32_t *from,
                                   uint32_t *to)
{
    uint32_t row = 0;
    uint32_t column = 0;
    uint64_t random = 0;
    for (unsigned level = 0; level < recipe->bits; level++, random >>= 16) {
        if (level % 4 == 0)
            random = wki_random(stream + 1 + level / 4);
        uint32_t draw = (uint32_t)random & 0xFFFF;
        uint32_t quadrant = (uint32_t)((draw >= 37356) + (draw >= 49807) + (draw >= 62259));
        row = row << 1 | quadrant >> 1;
        column = column << 1 | (quadrant & 1);
    }
    *from = wki_shuffled(recipe, row, recipe->vertex_count);
    *to = wki_shuffled(recipe, column, recipe->vertex_count);
}

WKI_SHARED uint32_t wki_tree_vertex(const wki_recipe *recipe, uint32_t age)
{
    return age ? 1 + wki_shuffled(recipe, age - 1, recipe->vertex_count - 1) : 0;
}

WKI_SHARED void wki_draw_edge(const wki_recipe *recipe, size_t at, uint32_t *from, uint32_t *to,
                              void *weights)
{
    uint64_t stream = recipe->key + 16 * at; /* an edge takes at most nine numbers */
    if (recipe->family == WKI_KRONECKER) {
        wki_kronecker_edge(recipe, stream, &from[at], &to[at]);
    } else if (recipe->family == WKI_UNIFORM) {
        from[at] = wki_draw_below(wki_random(stream + 1), recipe->vertex_count);
        to[at] = wki_draw_below(wki_random(stream + 2), recipe->vertex_count);
    } else if (recipe->family == WKI_TREE) {
        uint32_t age = (uint32_t)at + 1;
        from[at] = wki_tree_vertex(recipe, wki_draw_below(wki_random(stream + 1), age));
        to[at] = wki_tree_vertex(recipe, age);
    } else if (at < recipe->vertex_count - recipe->width) {
        from[at] = (uint32_t)at;
        to[at] = (uint32_t)at + recipe->width;
    } else {
        uint32_t across = (uint32_t)(at - (recipe->vertex_count - recipe->width));
        from[at] = across + across / (recipe->width - 1);
        to[at] = from[at] + 1;
    }
    if (weights)
        wki_store_weight_key(weights, wki_type_bytes(wki_stored_type(WK_U32, recipe->max_weight)),
                             at,
                             1 + (uint64_t)wki_draw_below(wki_random(stream), recipe->max_weight));
}

#endif
