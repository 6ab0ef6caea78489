/* Depth-first search of a forest, in parallel (after Tarjan and Vishkin, 1985).
 *
 * Once every vertex knows its parent, each step of the search is known from the one before:
 * entering v leads to its first child, and leaving v to its next sibling. These steps form a linked
 * list, and a vertex's places in the two orders are the numbers of enterings and leavings before
 * its own. The parents in an undirected forest come from another list, the tour around each tree,
 * which goes down every edge before it comes back up.
 *
 * A list is ranked as by Helman and JaJa (1999): one element in 32 starts a stretch, a thread walks
 * each stretch, and pointer jumping adds up the stretches. The trees are chained through one more
 * element for each vertex, its turn to be a root. */
#include "graph/cuda/expand.cuh"
#include "graph/cuda/methods.h"

namespace
{

/* A list ends in END if the search gets there, and otherwise in ASIDE. */
constexpr uint32_t ASIDE = UINT32_MAX;
constexpr uint32_t END = UINT32_MAX - 1;
constexpr uint32_t GROUP = 32;

/* A leap along a list, with what lies on the way. */
struct alignas(16) leap {
    uint32_t next, enterings, leavings, least;
};

/* Doubles every leap until each ends its list. The result is in leaps. */
TEAM_KERNEL jump(team_board *board, leap *leaps, leap *spare, uint32_t count)
{
    __shared__ team_state team;
    join_team(team, board);
    for (int round = 0; round == 0 || round % 2 || team.last.sums[0]; round++) {
        const leap *from = round % 2 ? spare : leaps;
        leap *to = round % 2 ? leaps : spare;
        bool unfinished = false;
        for_each_index(count, [&](size_t at) {
            leap own = from[at];
            if (own.next < END) {
                leap then = from[own.next];
                own = {then.next, own.enterings + then.enterings, own.leavings + then.leavings,
                       min(own.least, then.least)};
            }
            unfinished |= own.next < END;
            to[at] = own;
        });
        end_phase(team, unfinished);
    }
}

/* Of the elements below steps, the even ones count as enterings and the odd ones as leavings. Each
 * group of elements has a stretch, and the head has the last. */
struct linked_list {
    uint32_t *next;
    uint32_t elements, steps, head;
    leap *stretches;

    __host__ __device__ uint32_t groups() const
    {
        return (uint32_t)wki_divide_up(elements, GROUP);
    }
};

WKI_DEVICE uint32_t start_in_group(uint32_t group)
{
    return group * GROUP + (uint32_t)(wki_random(group) % GROUP);
}

/* Gives the leap over a stretch. visit gets each step, and the leap up to it. */
template <typename Visit>
WKI_DEVICE leap walk_stretch(const linked_list &list, uint32_t stretch, Visit visit)
{
    uint32_t element = stretch == list.groups() ? list.head : start_in_group(stretch);
    leap sum = {ASIDE, 0, 0, 0};
    if (element >= list.elements)
        return sum;
    do {
        uint32_t next = __ldg(&list.next[element]);
        if (element < list.steps) {
            visit(element, sum);
            sum.enterings += ~element & 1;
            sum.leavings += element & 1;
        }
        element = next;
    } while (element < END && element != start_in_group(element / GROUP));
    sum.next = element < END ? element / GROUP : element;
    return sum;
}

/* Stretches vary much in length, so each has a thread of its own, in small blocks. */
constexpr int WALK_THREADS = 64;

__global__ void measure_stretches(linked_list list)
{
    await_earlier_work();
    uint32_t stretch = blockIdx.x * WALK_THREADS + threadIdx.x;
    if (stretch <= list.groups())
        list.stretches[stretch] = walk_stretch(list, stretch, [](uint32_t, leap) {});
}

/* visit gets each step that the head leads to, and the enterings and leavings before it. */
template <typename Visit> WKI_DEVICE void visit_ranked(const linked_list &list, Visit visit)
{
    uint32_t stretch = blockIdx.x * WALK_THREADS + threadIdx.x;
    if (stretch > list.groups() || list.stretches[stretch].next != END)
        return;
    leap all = list.stretches[list.groups()];
    leap rest = list.stretches[stretch];
    walk_stretch(list, stretch, [&](uint32_t step, leap sum) {
        visit(step, all.enterings - rest.enterings + sum.enterings,
              all.leavings - rest.leavings + sum.leavings);
    });
}

struct forest {
    wki_graph_job job;
    uint32_t *parent; /* in the search over the whole graph */
    uint32_t *label, *mirror, *rank;
    leap *leaps[2];
    counter *answer;
};

/* ---- The parents in an undirected forest. The elements are the entries, then the turns. ---- */

WKI_DEVICE bool is_root(const forest &f, uint32_t vertex)
{
    return vertex == f.job.source || (f.label[vertex] == vertex && vertex != f.label[f.job.source]);
}

WKI_DEVICE uint32_t turn_of(const forest &f, const linked_list &list, uint32_t vertex)
{
    return vertex < f.job.rows.vertex_count ? list.steps + vertex : END;
}

STRIDING_KERNEL link_tour(const __grid_constant__ forest f, linked_list list)
{
    await_earlier_work();
    const wki_rows &rows = f.job.rows;
    for_each_entry(rows, [&](uint32_t vertex, size_t at) {
        uint32_t target = __ldg(&rows.targets[at]);
        auto begin = (uint32_t)__ldg(&rows.offsets[target]);
        auto end = (uint32_t)__ldg(&rows.offsets[target + 1]);
        uint32_t mirror = begin;
        for (uint32_t high = end; high - mirror > 1;) {
            uint32_t middle = mirror + (high - mirror) / 2;
            (__ldg(&rows.targets[middle]) <= vertex ? mirror : high) = middle;
        }
        f.mirror[at] = mirror;
        if (mirror + 1 < end)
            list.next[at] = mirror + 1;
        else
            list.next[at] = is_root(f, target) ? turn_of(f, list, target + 1) : begin;
    });
    for_each_index(rows.vertex_count, [&](size_t at) {
        auto vertex = (uint32_t)at;
        bool starts = is_root(f, vertex) && degree_of(rows, vertex) > 0;
        list.next[list.steps + vertex] =
            starts ? (uint32_t)rows.offsets[vertex] : turn_of(f, list, vertex + 1);
    });
}

__global__ void rank_tour(linked_list list, uint32_t *rank)
{
    await_earlier_work();
    visit_ranked(list,
                 [&](uint32_t step, uint32_t even, uint32_t odd) { rank[step] = even + odd; });
}

STRIDING_KERNEL take_parents(const __grid_constant__ forest f)
{
    await_earlier_work();
    for_each_entry(f.job.rows, [&](uint32_t vertex, size_t at) {
        if (__ldg(&f.rank[at]) > __ldg(&f.rank[__ldg(&f.mirror[at])]))
            f.parent[vertex] = __ldg(&f.job.rows.targets[at]);
    });
}

/* ---- The parents in a directed forest ---- */

STRIDING_KERNEL give_parents(const __grid_constant__ forest f)
{
    await_earlier_work();
    for_each_entry(f.job.rows, [&](uint32_t vertex, size_t at) {
        if (atomicMin(&f.parent[f.job.rows.targets[at]], vertex) != WK_NO_VERTEX)
            *f.answer = 1;
    });
}

/* The order in which vertices get their turn to be a root. */
WKI_DEVICE uint32_t precedence(const forest &f, uint32_t vertex)
{
    return vertex == f.job.source ? 0 : vertex + 1;
}

STRIDING_KERNEL leap_to_parents(const __grid_constant__ forest f)
{
    await_earlier_work();
    for_each_index(f.job.rows.vertex_count, [&](size_t vertex) {
        uint32_t parent = f.parent[vertex];
        f.leaps[0][vertex] = {parent, 0, 0,
                              parent == WK_NO_VERTEX ? UINT32_MAX : precedence(f, parent)};
    });
}

/* A vertex whose turn comes before those of all its ancestors is a root of the search. */
STRIDING_KERNEL cut_early_roots(const __grid_constant__ forest f)
{
    await_earlier_work();
    for_each_index(f.job.rows.vertex_count, [&](size_t vertex) {
        if (precedence(f, (uint32_t)vertex) < f.leaps[0][vertex].least)
            f.parent[vertex] = WK_NO_VERTEX;
    });
}

/* ---- The search. The elements are 2 v for entering v and 2 v + 1 for leaving it, then the turns,
 * and then for a directed forest the passing over of a child that was a root earlier. ---- */

WKI_DEVICE uint32_t passing_over(const forest &f, uint32_t vertex)
{
    return 3 * f.job.rows.vertex_count + vertex;
}

/* What the search does at a vertex that has dealt with so many entries of its row. */
WKI_DEVICE uint32_t step_after(const forest &f, uint32_t vertex, uint32_t done)
{
    const uint32_t *row = f.job.rows.targets + __ldg(&f.job.rows.offsets[vertex]);
    for (uint32_t degree = degree_of(f.job.rows, vertex); done < degree; done++) {
        uint32_t target = __ldg(&row[f.job.flags & WK_STACK_ORDER ? degree - 1 - done : done]);
        if (f.job.directed)
            return __ldg(&f.parent[target]) == vertex ? 2 * target : passing_over(f, target);
        if (target != __ldg(&f.parent[vertex]))
            return 2 * target;
    }
    return 2 * vertex + 1;
}

STRIDING_KERNEL link_search(const __grid_constant__ forest f, linked_list list)
{
    await_earlier_work();
    const wki_rows &rows = f.job.rows;
    for_each_entry(rows, [&](uint32_t vertex, size_t at) {
        uint32_t target = __ldg(&rows.targets[at]);
        if (!f.job.directed && target == __ldg(&f.parent[vertex]))
            return;
        size_t done = f.job.flags & WK_STACK_ORDER ? __ldg(&rows.offsets[vertex + 1]) - at
                                                   : at + 1 - __ldg(&rows.offsets[vertex]);
        bool passed = f.job.directed && __ldg(&f.parent[target]) != vertex;
        list.next[passed ? passing_over(f, target) : 2 * target + 1] =
            step_after(f, vertex, (uint32_t)done);
    });
    bool whole = f.job.flags & WK_WHOLE_GRAPH;
    for_each_index(rows.vertex_count, [&](size_t at) {
        auto vertex = (uint32_t)at;
        bool later_root = whole && vertex != f.job.source && f.parent[vertex] == WK_NO_VERTEX;
        list.next[2 * vertex] = step_after(f, vertex, 0);
        if (vertex == f.job.source)
            list.next[2 * vertex + 1] = whole ? turn_of(f, list, 0) : END;
        if (later_root)
            list.next[2 * vertex + 1] = turn_of(f, list, vertex + 1);
        if (whole)
            list.next[list.steps + vertex] = later_root ? 2 * vertex : turn_of(f, list, vertex + 1);
    });
}

__global__ void write_orders(const __grid_constant__ wki_graph_job job, linked_list list)
{
    await_earlier_work();
    visit_ranked(list, [&](uint32_t step, uint32_t entered, uint32_t left) {
        if (step % 2 && job.postorder)
            job.postorder[left] = step / 2;
        if (step % 2 == 0 && job.preorder)
            job.preorder[entered] = step / 2;
        if (step % 2 == 0 && job.depth)
            job.depth[step / 2] = entered - left;
    });
}

STRIDING_KERNEL write_parents(const __grid_constant__ forest f, linked_list list)
{
    await_earlier_work();
    for_each_index(f.job.parent ? f.job.rows.vertex_count : 0, [&](size_t vertex) {
        f.job.parent[vertex] = f.job.depth[vertex] == WK_NO_DEPTH ? WK_NO_VERTEX : f.parent[vertex];
    });
    if (blockIdx.x == 0 && threadIdx.x == 0)
        *f.answer = list.stretches[list.groups()].enterings;
}

launch_shape one_thread_a_stretch(const linked_list &list)
{
    return {list.groups() / WALK_THREADS + 1, WALK_THREADS, 0};
}

void rank_stretches(gpu_queue &queue, team_board *d_board, const forest &f, const linked_list &list)
{
    queue.launch(measure_stretches, one_thread_a_stretch(list), list);
    queue.team(jump, d_board, f.leaps[0], f.leaps[1], list.groups() + 1);
}

void root_undirected(gpu_queue &queue, team_board *d_board, const forest &f, uint32_t *d_next)
{
    auto entries = (uint32_t)f.job.rows.entry_count;
    linked_list tour = {d_next, entries + f.job.rows.vertex_count, entries, entries, f.leaps[0]};
    queue.stride(link_tour, tour.elements, f, tour);
    rank_stretches(queue, d_board, f, tour);
    queue.launch(rank_tour, one_thread_a_stretch(tour), tour, f.rank);
    queue.stride(take_parents, entries, f);
}

wk_status root_directed(gpu_queue &queue, team_board *d_board, const forest &f, bool *declined)
{
    uint32_t count = f.job.rows.vertex_count;
    queue.fill(f.answer, 0, sizeof *f.answer);
    queue.stride(give_parents, f.job.rows.entry_count, f);
    counter second_parents = 0;
    wk_status st = queue.read(&second_parents, f.answer);
    *declined = second_parents != 0;
    if (st != WK_OK || *declined)
        return st;
    queue.fill(f.parent + f.job.source, 0xFF, sizeof *f.parent);
    if (f.job.flags & WK_WHOLE_GRAPH) {
        queue.stride(leap_to_parents, count, f);
        queue.team(jump, d_board, f.leaps[0], f.leaps[1], count);
        queue.stride(cut_early_roots, count, f);
    }
    return WK_OK;
}

} // namespace

wk_status wki_cuda_dfs_tree(wk_context *ctx, wki_graph_job *job, wki_layout *scratch)
{
    size_t count = job->rows.vertex_count;
    bool whole = job->flags & WK_WHOLE_GRAPH;
    size_t most_elements = count * (job->directed ? 4 : 3);
    if (most_elements >= END - GROUP)
        return wki_fail(ctx, WK_OUT_OF_MEMORY, "the variant \"tree\" takes at most 10^9 vertices");
    forest f = {};
    f.job = *job;
    f.parent = take<uint32_t>(scratch, count);
    f.label = take<uint32_t>(scratch, count);
    f.mirror = take<uint32_t>(scratch, job->directed ? 0 : 2 * count);
    f.rank = take<uint32_t>(scratch, job->directed ? 0 : 2 * count);
    for (leap *&leaps : f.leaps)
        leaps = take<leap>(scratch, (job->directed && whole ? count : most_elements / GROUP) + 2);
    f.answer = take<counter>(scratch, 1);
    uint32_t *d_next = take<uint32_t>(scratch, most_elements);
    team_board *d_board = take<team_board>(scratch, 1);

    /* Without a cycle, each edge joins two components. */
    wki_graph_job components = *job;
    components.label = f.label;
    components.wants_count = true;
    wk_status st = wki_cuda_components(ctx, &components, scratch);
    if (st != WK_OK || !scratch->base)
        return st;
    job->declined = job->rows.entry_count != (count - components.count) * (job->directed ? 1 : 2);
    if (job->declined)
        return WK_OK;

    gpu_queue queue(ctx);
    queue.fill(f.parent, 0xFF, count * sizeof *f.parent);
    if (job->directed)
        st = root_directed(queue, d_board, f, &job->declined);
    else
        root_undirected(queue, d_board, f, d_next);
    if (st != WK_OK || job->declined)
        return st;

    if (job->parent && !job->depth)
        f.job.depth = f.label;
    auto steps = (uint32_t)(2 * count);
    linked_list search = {d_next, job->directed || whole ? (uint32_t)most_elements : steps, steps,
                          2 * job->source, f.leaps[0]};
    queue.fill(d_next, 0xFF, search.elements * sizeof *d_next);
    uint32_t *results[] = {f.job.preorder, f.job.postorder, f.job.depth};
    for (uint32_t *result : results)
        queue.fill(result, 0xFF, whole ? 0 : count * sizeof *result);
    queue.stride(link_search, steps, f, search);
    rank_stretches(queue, d_board, f, search);
    queue.launch(write_orders, one_thread_a_stretch(search), f.job, search);
    queue.stride(write_parents, count, f, search);
    return queue.read_count(job->wants_count, &job->count, f.answer);
}
