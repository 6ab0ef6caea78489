/* What the steps of a breadth-first search share. Every thread of the grid must take each step. */
#ifndef WKI_GRAPH_BFS_SEARCH_CUH
#define WKI_GRAPH_BFS_SEARCH_CUH

#include "graph/cuda/expand.cuh"

namespace
{

struct search {
    wki_rows rows, entering;
    bool directed;
    uint32_t source;
    uint32_t *depth, *parent;
    uint32_t *offers; /* parent, or else depth until the level is settled */
    uint32_t *bitmaps[2];
    piece *lists[2];
    uint32_t words;     /* in a bitmap: whole tiles */
    uint32_t end_level; /* which this launch does not seek */
};

/* Where the search stands; the same in every thread. */
struct progress {
    uint32_t level; /* of the vertices that are sought */
    int bitmap, list;
};

WKI_DEVICE uint32_t *seen_of(const search &s, progress p)
{
    return p.bitmap ? s.bitmaps[1] : s.bitmaps[0];
}

WKI_DEVICE uint32_t *other_bitmap(const search &s, progress p)
{
    return p.bitmap ? s.bitmaps[0] : s.bitmaps[1];
}

WKI_DEVICE piece *frontier_of(const search &s, progress p)
{
    return p.list ? s.lists[1] : s.lists[0];
}

WKI_DEVICE piece *other_list(const search &s, progress p)
{
    return p.list ? s.lists[0] : s.lists[1];
}

WKI_DEVICE bool has(const uint32_t *bits, uint32_t vertex)
{
    return bits[vertex / 32] >> vertex % 32 & 1;
}

/* Follows the atomic that lowered the target's depth from old_depth. True if this thread is the
 * first to reach it. */
WKI_DEVICE bool finish_claim(const search &s, progress p, uint32_t vertex, uint32_t target,
                             uint32_t old_depth)
{
    if (old_depth >= p.level && s.parent)
        atomicMin(&s.parent[target], vertex);
    if (old_depth == WK_NO_DEPTH)
        atomicOr(&seen_of(s, p)[target / 32], 1U << target % 32);
    return old_depth == WK_NO_DEPTH;
}

} // namespace

#endif
