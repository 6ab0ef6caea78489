/* Degrees, and the sizes of components. */
#include "graph/cuda/expand.cuh"
#include "graph/cuda/methods.h"

namespace
{

STRIDING_KERNEL measure_rows(wki_rows rows, uint32_t *degree)
{
    await_earlier_work();
    for_each_index(rows.vertex_count,
                   [&](size_t vertex) { degree[vertex] = degree_of(rows, (uint32_t)vertex); });
}

/* Lanes with equal values add once, since one value is often most of them. */
STRIDING_KERNEL count_values(const uint32_t *values, size_t count, uint32_t end, uint32_t *counts)
{
    await_earlier_work();
    for_each_index(wki_round_up(count, WARP_LANES), [&](size_t at) {
        uint32_t value = at < count ? values[at] : end;
        unsigned alike = __match_any_sync(ALL_LANES, value);
        if (value < end && lane_index() == __ffs((int)alike) - 1)
            atomicAdd(&counts[value], count_bits(alike));
    });
}

void queue_counting(gpu_queue &queue, const uint32_t *d_values, size_t count, uint32_t end,
                    uint32_t *d_counts)
{
    queue.fill(d_counts, 0, end * sizeof *d_counts);
    queue.stride(count_values, count, d_values, count, end, d_counts);
}

} // namespace

wk_status wki_cuda_degrees(wk_context *ctx, wki_graph_job *job, wki_layout *scratch)
{
    if (!scratch->base)
        return WK_OK;
    const wki_rows &rows = job->rows;
    gpu_queue queue(ctx);
    if (job->out_degree)
        queue.stride(measure_rows, rows.vertex_count, rows, job->out_degree);
    if (job->in_degree && job->entering.offsets)
        queue.stride(measure_rows, rows.vertex_count, job->entering, job->in_degree);
    else if (job->in_degree)
        queue_counting(queue, rows.targets, rows.entry_count, rows.vertex_count, job->in_degree);
    return queue.status();
}

wk_status wki_cuda_component_sizes(wk_context *ctx, wki_graph_job *job, wki_layout *scratch)
{
    gpu_queue queue(ctx);
    uint32_t count = job->rows.vertex_count;
    if (scratch->base)
        queue_counting(queue, job->given_label, count, count, job->size);
    return queue.status();
}
