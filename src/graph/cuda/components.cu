/* Connected components by the method of graph/cpu/components.c. A label that a thread reads from
 * its own cache may be old, but it is still an ancestor, and only an atomic changes a root. */
#include "graph/cuda/expand.cuh"
#include "graph/cuda/methods.h"

namespace
{

constexpr uint32_t FIRST_NEIGHBOURS = 2;

struct answers {
    counter pieces[2]; /* of the rows that leave, and of those that enter */
    counter roots;
    uint32_t largest;
};

WKI_DEVICE uint32_t find_root(uint32_t *label, uint32_t vertex)
{
    for (;;) {
        uint32_t above = label[vertex];
        uint32_t higher = label[above];
        if (higher == above)
            return above;
        label[vertex] = higher;
        vertex = higher;
    }
}

WKI_DEVICE void join(uint32_t *label, uint32_t a, uint32_t b)
{
    for (;;) {
        a = find_root(label, a);
        b = find_root(label, b);
        uint32_t high = max(a, b);
        b = min(a, b);
        if (high == b || (a = atomicCAS(&label[high], high, b)) == high)
            return;
    }
}

STRIDING_KERNEL point_at_first_neighbour(wki_rows rows, uint32_t *label)
{
    await_earlier_work();
    for_each_index(rows.vertex_count, [&](size_t at) {
        auto vertex = (uint32_t)at;
        label[vertex] =
            degree_of(rows, vertex) ? min(vertex, rows.targets[rows.offsets[vertex]]) : vertex;
    });
}

STRIDING_KERNEL join_first_neighbours(wki_rows rows, uint32_t *label)
{
    await_earlier_work();
    for_each_index(rows.vertex_count, [&](size_t at) {
        auto vertex = (uint32_t)at;
        const uint32_t *row = rows.targets + rows.offsets[vertex];
        for (uint32_t i = 0, count = min(degree_of(rows, vertex), FIRST_NEIGHBOURS); i < count; i++)
            if (i > 0 || row[0] > vertex)
                join(label, vertex, row[i]);
    });
}

/* Each vertex publishes its progress, which those below it leap along: a chain takes a number of
 * steps that is logarithmic. Most need few, and those are read from the cache. roots may be NULL.
 */
STRIDING_KERNEL flatten(uint32_t *label, uint32_t count, counter *roots)
{
    await_earlier_work();
    uint32_t own_roots = 0;
    for_each_index(count, [&](size_t vertex) {
        volatile uint32_t *fresh = label;
        uint32_t above = label[vertex];
        own_roots += above == vertex;
        for (uint32_t steps = 0;; steps++) {
            uint32_t higher = steps < 4 ? label[above] : fresh[above];
            if (higher == above)
                break;
            fresh[vertex] = above = higher;
        }
    });
    own_roots = warp_sum(own_roots);
    if (roots && own_roots && lane_index() == 0)
        atomicAdd(roots, (counter)own_roots);
}

/* One warp. */
__global__ void find_commonest_label(const uint32_t *label, uint32_t count, answers *out)
{
    await_earlier_work();
    uint32_t mine = label[wki_draw_below(wki_random(threadIdx.x), count)];
    uint32_t different = 0;
    for (int lane = 0; lane < WARP_LANES; lane++)
        different += __shfl_sync(ALL_LANES, mine, lane) != mine;
    uint64_t best = warp_min((uint64_t)different << 32 | mine);
    if (threadIdx.x == 0)
        out->largest = (uint32_t)best;
}

STRIDING_KERNEL list_others(wki_rows rows, const uint32_t *label, const answers *in, piece *list,
                            counter *length)
{
    await_earlier_work();
    uint32_t largest = in->largest;
    list_picked(rows, rows.vertex_count, list, length,
                [&](uint32_t vertex) { return label[vertex] != largest ? vertex : WK_NO_VERTEX; });
}

WKI_DEVICE void join_batch(const wki_rows &rows, uint32_t *label, const entry_batch &batch)
{
    uint32_t theirs[BATCH];
    FOR_BATCH(i) {
        theirs[i] = batch.vertex[i] == WK_NO_VERTEX ? 0 : label[__ldcs(&rows.targets[batch.at[i]])];
    }
    FOR_BATCH(i) {
        if (batch.vertex[i] != WK_NO_VERTEX && label[batch.vertex[i]] != theirs[i])
            join(label, batch.vertex[i], theirs[i]);
    }
}

/* Without a list, it joins along every entry. */
STRIDING_KERNEL join_rows(wki_rows rows, uint32_t *label, const piece *list, const counter *length)
{
    await_earlier_work();
    auto visit = [&](const entry_batch &batch) { join_batch(rows, label, batch); };
    if (list)
        visit_pieces(rows, list, *length, visit);
    else
        visit_all_entries(rows, visit);
}

} // namespace

wk_status wki_cuda_components(wk_context *ctx, wki_graph_job *job, wki_layout *scratch)
{
    const wki_rows rows[2] = {job->rows, job->entering};
    int lists = !job->entering.offsets ? 0 : job->directed ? 2 : 1;
    piece *d_lists[2] = {};
    for (int i = 0; i < lists; i++)
        d_lists[i] = take<piece>(scratch, most_pieces(rows[i]));
    answers *d_answers = take<answers>(scratch, 1);
    if (!scratch->base)
        return WK_OK;
    uint32_t count = job->rows.vertex_count;
    uint32_t *label = job->label;
    gpu_queue queue(ctx);
    queue.fill(d_answers, 0, sizeof *d_answers);
    queue.stride(point_at_first_neighbour, count, rows[0], label);
    queue.stride(flatten, count, label, count, nullptr);
    queue.stride(join_first_neighbours, count, rows[0], label);
    queue.stride(flatten, count, label, count, nullptr);
    queue.launch(find_commonest_label, {1, WARP_LANES, 0}, label, count, d_answers);
    for (int i = 0; i < lists; i++)
        queue.stride(list_others, count, rows[i], label, d_answers, d_lists[i],
                     &d_answers->pieces[i]);
    for (int i = 0; i < (lists ? lists : 1); i++)
        queue.stride(join_rows, rows[i].entry_count, rows[i], label, d_lists[i],
                     &d_answers->pieces[i]);
    queue.stride(flatten, count, label, count, &d_answers->roots);
    return queue.read_count(job->wants_count, &job->count, &d_answers->roots);
}
