/* A query as a back end gets it. Its arrays are in memory that this back end reaches. */
#ifndef WKI_GRAPH_JOB_H
#define WKI_GRAPH_JOB_H

#include "core/context.h"
#include "core/memory.h"
#include "graph/rows.h"

WKI_BEGIN_C

typedef struct {
    wki_rows rows;
    wki_rows entering; /* the same for an undirected graph; its offsets are NULL until listed */
    bool directed;
    unsigned flags;

    /* Ascending and distinct. With a single one there is no array. source is the first. */
    const uint32_t *sources;
    uint32_t source, source_count;
    uint64_t limit; /* the greatest depth or distance that is reached, in the form of rows.h */
    double damping, tolerance;
    const uint32_t *given_label, *given_parent;

    /* A display's watchdog ends a launch after 2 s or so. A kernel whose steps depend on each other
     * therefore pauses after this many steps of about a microsecond, and is launched again. */
    uint32_t launch_steps;

    /* NULL for those that are not wanted. */
    uint32_t *preorder, *postorder, *parent, *depth, *label, *size, *out_degree, *in_degree;
    uint64_t *distance, *rank;

    /* What the query found. */
    bool wants_count; /* without it, the GPU need not be waited for */
    size_t count;     /* vertices reached, components, or the length of a cycle */
    size_t rounds;    /* levels or steps, one after another; 0 if unknown */
    bool overflowed;  /* a distance did, or a chain of given parents */
    bool declined;    /* the tree search met a graph that is no forest, and wrote nothing */
} wki_graph_job;

WKI_SHARED uint32_t wki_source_at(const wki_graph_job *job, size_t index)
{
    return job->sources ? job->sources[index] : job->source;
}

WKI_SHARED bool wki_is_source(const wki_graph_job *job, uint32_t vertex)
{
    uint32_t first = 0;
    for (uint32_t count = job->source_count; count > 1; count -= count / 2)
        first += job->sources[first + count / 2] <= vertex ? count / 2 : 0;
    return wki_source_at(job, first) == vertex;
}

/* One way to answer a query on one back end. It is called twice: with a layout whose base is NULL
 * it only takes its scratch memory from it, and returns; then it does the work. */
typedef wk_status wki_graph_method(wk_context *ctx, wki_graph_job *job, wki_layout *scratch);

WKI_END_C

#endif
