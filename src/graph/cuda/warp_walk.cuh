/* What the depth-first searches by one warp share. */
#ifndef WKI_GRAPH_WARP_WALK_CUH
#define WKI_GRAPH_WARP_WALK_CUH

#include "graph/cuda/expand.cuh"
#include "graph/walk.h"

#define WKI_MEMBER __device__ __forceinline__

/* Every lane holds the same, and must call each function unless that says otherwise. The number
 * vertex_count stands for "no vertex" in tables, and its bit in seen is set. */
struct warp_walk {
    const wki_graph_job &job;
    uint32_t *seen;
    uint32_t entered, exited;
    int32_t steps_left;
    bool paused;

    /* Counts a step that has made progress. True if the launch must end now: each caller then
     * returns at once, leaving a state from which the next launch can go on. */
    WKI_MEMBER bool pauses()
    {
        return paused = --steps_left <= 0;
    }

    /* These three are for any lanes. */

    WKI_MEMBER uint32_t if_unseen(uint32_t vertex) const
    {
        return wki_walk_has_seen(seen, vertex) ? WK_NO_VERTEX : vertex;
    }

    WKI_MEMBER void see(uint32_t vertex) const
    {
        atomicOr(&seen[vertex / 32], 1U << vertex % 32);
    }

    WKI_MEMBER void mark(uint32_t vertex, uint32_t parent, uint32_t depth) const
    {
        see(vertex);
        if (job.parent)
            job.parent[vertex] = parent;
        if (job.depth)
            job.depth[vertex] = depth;
    }

    /* In these two, the first count lanes each give a vertex. */

    WKI_MEMBER void enter(uint32_t vertex, uint32_t count)
    {
        if (job.preorder && (uint32_t)lane_index() < count)
            job.preorder[entered + lane_index()] = vertex;
        entered += count;
    }

    WKI_MEMBER void leave(uint32_t vertex, uint32_t count)
    {
        if (job.postorder && (uint32_t)lane_index() < count)
            job.postorder[exited + lane_index()] = vertex;
        exited += count;
    }

    /* The first unseen vertex in a row from resume on, which moves past seen ones. */
    WKI_MEMBER uint32_t search_row(uint32_t vertex, uint32_t &resume)
    {
        steps_left--;
        const uint32_t *row = job.rows.targets + __ldg(&job.rows.offsets[vertex]);
        for (uint32_t degree = degree_of(job.rows, vertex); resume < degree;) {
            uint32_t target[BATCH];
            FOR_BATCH(i) {
                target[i] = __ldg(&row[min(resume + i * WARP_LANES + lane_index(), degree - 1)]);
            }
            uint32_t least = WK_NO_VERTEX;
            FOR_BATCH(i) {
                least = min(least, if_unseen(target[i]));
            }
            least = warp_min(least);
            if (least != WK_NO_VERTEX)
                return least;
            resume += PIECE_ENTRIES;
            if (resume < degree && pauses())
                break;
        }
        return WK_NO_VERTEX;
    }

    /* Where the search starts again, if it does. All vertices below first have been seen. */
    WKI_MEMBER uint32_t next_root(uint32_t &first)
    {
        uint32_t count = job.rows.vertex_count;
        while ((job.flags & WK_WHOLE_GRAPH) && first < count) {
            uint32_t root = warp_min(if_unseen(min(first + lane_index(), count)));
            if (root != WK_NO_VERTEX)
                return root;
            first += WARP_LANES;
            if (pauses())
                break;
        }
        return WK_NO_VERTEX;
    }
};

static inline void clear_results(gpu_queue &queue, const wki_graph_job *job, uint32_t *d_seen)
{
    uint32_t *results[] = {job->preorder, job->postorder, job->parent, job->depth};
    for (uint32_t *result : results)
        queue.fill(result, 0xFF, job->rows.vertex_count * sizeof *result);
    queue.fill(d_seen, 0, wki_walk_seen_words(job) * sizeof *d_seen);
}

#endif
