/* Degrees, the sizes of components, and the source that each vertex belongs to. */
#include "graph/cpu/methods.h"

static void measure_rows(const wk_context *ctx, const wki_rows *rows, uint32_t *degree)
{
#pragma omp parallel for num_threads(wki_graph_threads(ctx, rows->vertex_count / 16))
    for (size_t vertex = 0; vertex < rows->vertex_count; vertex++)
        degree[vertex] = (uint32_t)(rows->offsets[vertex + 1] - rows->offsets[vertex]);
}

/* Each thread counts in an array of its own, where there are many entries to each vertex. */
static size_t counting_threads(const wk_context *ctx, const wki_rows *rows)
{
    return wki_min((size_t)wki_graph_threads(ctx, rows->entry_count / 16),
                   rows->entry_count / rows->vertex_count / 2 + 1);
}

wk_status wki_cpu_degrees(wk_context *ctx, wki_graph_job *job, wki_layout *scratch)
{
    const wki_rows rows = job->rows;
    size_t count = rows.vertex_count;
    size_t parts = job->in_degree && !job->entering.offsets ? counting_threads(ctx, &rows) : 0;
    uint32_t *others = wki_layout_take(scratch, parts ? (parts - 1) * count : 0, sizeof *others);
    if (!scratch->base)
        return WK_OK;
    if (job->out_degree)
        measure_rows(ctx, &rows, job->out_degree);
    if (job->in_degree && !parts)
        measure_rows(ctx, &job->entering, job->in_degree);
    if (!parts)
        return WK_OK;
#pragma omp parallel num_threads(parts > 1 ? wki_threads(ctx) : 1)
    {
#pragma omp for
        for (size_t part = 0; part < parts; part++) {
            uint32_t *own = part ? others + (part - 1) * count : job->in_degree;
            memset(own, 0, count * sizeof *own);
            for (size_t at = rows.entry_count * part / parts,
                        end = rows.entry_count * (part + 1) / parts;
                 at < end; at++)
                own[rows.targets[at]]++;
        }
        for (size_t part = 1; part < parts; part++) {
#pragma omp for schedule(static) nowait
            for (size_t vertex = 0; vertex < count; vertex++)
                job->in_degree[vertex] += others[(part - 1) * count + vertex];
        }
    }
    return WK_OK;
}

wk_status wki_cpu_component_sizes(wk_context *ctx, wki_graph_job *job, wki_layout *scratch)
{
    (void)ctx;
    if (!scratch->base)
        return WK_OK;
    size_t count = job->rows.vertex_count;
    memset(job->size, 0, count * sizeof *job->size);
    for (size_t vertex = 0; vertex < count; vertex++)
        if (job->given_label[vertex] < count)
            job->size[job->given_label[vertex]]++;
    return WK_OK;
}

/* Each chain of parents is followed up to a vertex that is known, and then again to label it. */
wk_status wki_cpu_nearest_sources(wk_context *ctx, wki_graph_job *job, wki_layout *scratch)
{
    (void)ctx;
    if (!scratch->base)
        return WK_OK;
    const uint32_t unknown = WK_NO_VERTEX - 1;
    const uint32_t *parent = job->given_parent;
    uint32_t *nearest = job->label;
    uint32_t count = job->rows.vertex_count;
    for (uint32_t vertex = 0; vertex < count; vertex++)
        nearest[vertex] = parent[vertex] == WK_NO_VERTEX ? WK_NO_VERTEX : unknown;
    for (size_t i = 0; i < job->source_count; i++)
        nearest[wki_source_at(job, i)] = wki_source_at(job, i);
    for (uint32_t vertex = 0; vertex < count; vertex++) {
        uint32_t known = vertex;
        for (size_t steps = 0; nearest[known] == unknown; known = parent[known]) {
            job->overflowed = parent[known] >= count || steps++ == count;
            if (job->overflowed)
                return WK_OK;
        }
        for (uint32_t at = vertex; at != known; at = parent[at])
            nearest[at] = nearest[known];
    }
    return WK_OK;
}
