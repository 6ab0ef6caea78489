/* PageRank by the power method, for every back end.
 *
 * Ranks are fixed-point numbers, so sums are exact in any order. An iteration has two passes. The
 * first sums, for each vertex, the shares of those with an edge to it. The second adds what the
 * first did not hand on, evenly, and works out the new shares.
 *
 * The first pass is a product with a sparse matrix, cut into tiles of equally many entries and row
 * ends (merge-based: Merrill and Garland, 2016). A row's sum is a difference of a tile's prefix
 * sums, so no branch depends on the length of a row.
 *
 * With WK_WEIGHTED, the job's rows are the entering edges, weighted by their chances. */
#ifndef WKI_GRAPH_PAGERANK_H
#define WKI_GRAPH_PAGERANK_H

#include "graph/job.h"

#include <math.h>

#define WKI_RANK_ONE ((uint64_t)1 << 62)

WKI_SHARED const wki_rows *wki_ranked_rows(const wki_graph_job *job)
{
    return job->flags & WK_WEIGHTED ? &job->rows : &job->entering;
}

WKI_SHARED size_t wki_tile_count(const wki_rows *rows, size_t tile_items)
{
    return wki_divide_up(rows->vertex_count + rows->entry_count, tile_items);
}

/* How many rows end before that place in the merged list of entries and row ends. */
WKI_SHARED uint32_t wki_rows_before(const wki_rows *rows, size_t place)
{
    uint32_t low = 0;
    for (uint32_t high = rows->vertex_count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (rows->offsets[middle + 1] + middle < place)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

WKI_SHARED uint64_t wki_weighted_share(uint64_t share, double chance)
{
    return (uint64_t)(int64_t)((double)(int64_t)share * chance);
}

/* What each vertex at which the walk starts again gets, after the first pass has handed on so much.
 */
WKI_SHARED uint64_t wki_restart_rank(const wki_graph_job *job, uint64_t handed_on)
{
    return (WKI_RANK_ONE - wki_min(handed_on, WKI_RANK_ONE)) /
           (job->source_count ? job->source_count : job->rows.vertex_count);
}

/* The second pass at one vertex. Clears its sum, and gives the change of its rank. */
WKI_SHARED uint64_t wki_update_rank(const wki_graph_job *job, uint32_t vertex, uint64_t restart,
                                    uint64_t *sums, uint64_t *shares)
{
    uint64_t old = job->rank[vertex];
    uint64_t rank = sums[vertex] + (!job->source_count || wki_is_source(job, vertex) ? restart : 0);
    uint64_t degree = job->rows.offsets[vertex + 1] - job->rows.offsets[vertex];
    double parts = (double)(int64_t)(job->flags & WK_WEIGHTED ? 1 : degree + (degree == 0));
    /* Rounded in integers, since some compilers would fuse an addition. */
    shares[vertex] =
        ((uint64_t)(int64_t)((double)(int64_t)rank * (2 * job->damping) / parts) + 1) / 2;
    job->rank[vertex] = rank;
    sums[vertex] = 0;
    return rank > old ? rank - old : old - rank;
}

WKI_SHARED uint64_t wki_final_rank(uint64_t rank)
{
    return wki_bits_of_double((double)(int64_t)rank / (double)WKI_RANK_ONE);
}

/* The change is at most 2 at first, and shrinks by damping each time. Only rounding can keep it
 * above the tolerance for longer. */
static inline bool wki_ranks_have_settled(const wki_graph_job *job, uint64_t change)
{
    double least = fmax(job->tolerance, 1 / (double)WKI_RANK_ONE);
    return (double)change <= least * (double)WKI_RANK_ONE ||
           2 * pow(job->damping, (double)job->rounds) <= least;
}

#endif
