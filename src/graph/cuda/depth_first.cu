/* Ordered depth-first search of any graph, by one thread or by one warp.
 *
 * Each step depends on the last, so the time is that of the loads in the chain. The warp makes it
 * one load a vertex: the heads of the rows are first copied to a table of fixed width, which needs
 * no offsets, and the bits of the seen vertices stay in shared memory where they fit. */
#include "graph/cuda/methods.h"
#include "graph/cuda/warp_walk.cuh"

namespace
{

__global__ void search_by_one_thread(const __grid_constant__ wki_graph_job job, wki_walk walk,
                                     wki_walk *later)
{
    await_earlier_work();
    if (threadIdx.x == 0)
        *later = wki_walk_graph(&job, walk, true);
}

struct alignas(8) frame {
    uint32_t vertex;
    uint32_t resume; /* in its row, past the head; in stack order, the depth */
};

/* What one launch leaves to the next. */
struct bookmark {
    frame top; /* its vertex is WK_NO_VERTEX once it has been left */
    uint32_t height, entered, exited, first_root;
    uint32_t path_length, next_entry; /* in stack order; the entry is 0 until top is entered */
    bool finished;
};

struct search {
    wki_graph_job job;
    /* Short rows are filled up with vertex_count, which always counts as seen. */
    uint32_t *heads;
    uint32_t width; /* a power of two from 4 to 32 */
    frame *stack;
    uint32_t *path, *seen;
};

STRIDING_KERNEL copy_heads(wki_rows rows, uint32_t *heads, uint32_t width)
{
    await_earlier_work();
    int shift = __ffs((int)width) - 1;
    for_each_index((size_t)rows.vertex_count * width, [&](size_t at) {
        auto vertex = (uint32_t)(at >> shift);
        uint32_t place = (uint32_t)at & (width - 1);
        heads[at] = place < degree_of(rows, vertex) ? rows.targets[rows.offsets[vertex] + place]
                                                    : rows.vertex_count;
    });
}

struct walker : warp_walk {
    const search &s;

    /* Lanes past the width repeat its last entry. */
    WKI_MEMBER uint32_t load_head(uint32_t vertex) const
    {
        return __ldg(&s.heads[(size_t)vertex * s.width + min((uint32_t)lane_index(), s.width - 1)]);
    }

    WKI_MEMBER bool may_have_more(uint32_t vertex) const
    {
        const auto *head = reinterpret_cast<const uint4 *>(s.heads + (size_t)vertex * s.width);
        uint4 fours[WARP_LANES / 4];
        WKI_UNROLL
        for (uint32_t i = 0; i < WARP_LANES / 4; i++)
            fours[i] = __ldg(&head[min(i, s.width / 4 - 1)]);
        uint32_t all_seen = fours[WARP_LANES / 4 - 1].w == s.job.rows.vertex_count;
        WKI_UNROLL
        for (uint32_t i = 0; i < WARP_LANES / 4; i++)
            if (i * 4 < s.width)
                all_seen &=
                    wki_walk_has_seen(seen, fours[i].x) & wki_walk_has_seen(seen, fours[i].y) &
                    wki_walk_has_seen(seen, fours[i].z) & wki_walk_has_seen(seen, fours[i].w);
        return !all_seen;
    }

    /* Each lane looks at one of the top frames. False if the stack ran out, or on a pause. */
    WKI_MEMBER bool step_back(frame &top, uint32_t &depth)
    {
        while (depth > 0) {
            uint32_t count = min(depth, (uint32_t)WARP_LANES);
            frame mine = s.stack[depth - 1 - min((uint32_t)lane_index(), count - 1)];
            unsigned open = __ballot_sync(ALL_LANES, may_have_more(mine.vertex));
            uint32_t finished = open ? (uint32_t)__ffs((int)open) - 1 : count;
            leave(mine.vertex, finished);
            depth -= finished;
            if (open) {
                top = {__shfl_sync(ALL_LANES, mine.vertex, (int)finished),
                       __shfl_sync(ALL_LANES, mine.resume, (int)finished)};
                depth--;
                return true;
            }
            if (pauses())
                break;
        }
        return false;
    }

    WKI_MEMBER void walk_recursively(frame &top, uint32_t &depth)
    {
        if (top.vertex == WK_NO_VERTEX && !step_back(top, depth))
            return;
        for (uint32_t head = load_head(top.vertex);;) {
            uint32_t child = warp_min(if_unseen(head));
            if (child == WK_NO_VERTEX &&
                __shfl_sync(ALL_LANES, head, WARP_LANES - 1) != s.job.rows.vertex_count)
                child = search_row(top.vertex, top.resume);
            if (child == WK_NO_VERTEX) {
                if (paused)
                    return;
                leave(top.vertex, 1);
                top.vertex = WK_NO_VERTEX;
                if (pauses() || !step_back(top, depth))
                    return;
                head = load_head(top.vertex);
                continue;
            }
            head = load_head(child);
            __syncwarp();
            if (lane_index() == 0) {
                mark(child, top.vertex, depth + 1);
                s.stack[depth] = top;
            }
            depth++;
            enter(child, 1);
            top = {child, s.width};
            __syncwarp();
            if (pauses())
                return;
        }
    }

    WKI_MEMBER void shorten_path(uint32_t &length, uint32_t wanted)
    {
        while (length > wanted) {
            uint32_t count = min(length - wanted, (uint32_t)WARP_LANES);
            leave(s.path[length - 1 - min((uint32_t)lane_index(), count - 1)], count);
            length -= count;
            if (length > wanted && pauses())
                break;
        }
        __syncwarp();
    }

    /* Each lane gives a neighbour, or vertex_count. Gives the last that was pushed, or else last.
     */
    WKI_MEMBER uint32_t push(uint32_t target, frame from, uint32_t &waiting, uint32_t last) const
    {
        bool unseen = !wki_walk_has_seen(seen, target);
        unsigned pushed = __ballot_sync(ALL_LANES, unseen);
        __syncwarp();
        if (unseen) {
            mark(target, from.vertex, from.resume + 1);
            s.stack[waiting + count_bits(pushed & lanes_through_mine()) - 1] = {target,
                                                                                from.resume + 1};
        }
        waiting += count_bits(pushed);
        __syncwarp();
        return pushed ? __shfl_sync(ALL_LANES, target, WARP_LANES - 1 - __clz((int)pushed)) : last;
    }

    /* Enters the top vertex and pushes the head of its row, unless it must pause first. */
    WKI_MEMBER uint32_t push_head(bookmark &at)
    {
        uint32_t none = s.job.rows.vertex_count;
        uint32_t head = load_head(at.top.vertex);
        if (s.job.postorder) {
            shorten_path(at.path_length, at.top.resume);
            if (paused)
                return WK_NO_VERTEX;
            if (lane_index() == 0)
                s.path[at.path_length] = at.top.vertex;
            at.path_length++;
        }
        enter(at.top.vertex, 1);
        at.next_entry = __shfl_sync(ALL_LANES, head, WARP_LANES - 1) == none ? 0 : s.width;
        return push((uint32_t)lane_index() < s.width ? head : none, at.top, at.height,
                    WK_NO_VERTEX);
    }

    /* Pushes the rest of the top vertex's row, from next_entry on. */
    WKI_MEMBER uint32_t push_tail(bookmark &at, uint32_t last)
    {
        const wki_rows &rows = s.job.rows;
        const uint32_t *row = rows.targets + __ldg(&rows.offsets[at.top.vertex]);
        for (uint32_t degree = degree_of(rows, at.top.vertex); at.next_entry < degree;) {
            uint32_t own = at.next_entry + (uint32_t)lane_index();
            last =
                push(own < degree ? __ldg(&row[own]) : rows.vertex_count, at.top, at.height, last);
            at.next_entry += WARP_LANES;
            if (pauses())
                return last;
        }
        at.next_entry = 0;
        return last;
    }

    WKI_MEMBER void walk_in_stack_order(bookmark &at)
    {
        while (at.top.vertex != WK_NO_VERTEX) {
            uint32_t last = at.next_entry ? WK_NO_VERTEX : push_head(at);
            last = at.next_entry ? push_tail(at, last) : last;
            if (paused)
                return;
            if (at.height == 0) {
                at.top.vertex = WK_NO_VERTEX;
            } else {
                at.height--;
                at.top = last == WK_NO_VERTEX ? s.stack[at.height] : frame{last, at.top.resume + 1};
            }
            if (pauses())
                return;
        }
        shorten_path(at.path_length, 0);
    }

    WKI_MEMBER void plant(uint32_t root, frame &top)
    {
        __syncwarp();
        if (lane_index() == 0)
            mark(root, WK_NO_VERTEX, 0);
        __syncwarp();
        bool stack_order = s.job.flags & WK_STACK_ORDER;
        top = {root, stack_order ? 0 : s.width};
        enter(root, !stack_order);
    }
};

/* One warp. */
template <bool SEEN_IS_SHARED>
__global__ __launch_bounds__(WARP_LANES) void search_by_one_warp(const __grid_constant__ search s,
                                                                 bookmark at, bookmark *later)
{
    await_earlier_work();
    uint32_t *seen = SEEN_IS_SHARED ? &launch_shared<uint32_t>() : s.seen;
    walker w = {{s.job, seen, at.entered, at.exited, (int32_t)s.job.launch_steps, false}, s};
    size_t words = SEEN_IS_SHARED ? wki_walk_seen_words(&s.job) : 0;
    for (size_t word = threadIdx.x; word < words; word += WARP_LANES)
        seen[word] = at.entered ? s.seen[word] : 0;
    __syncwarp();
    if (threadIdx.x == 0)
        w.see(s.job.rows.vertex_count);
    __syncwarp();
    for (uint32_t root = at.entered ? WK_NO_VERTEX : s.job.source;;) {
        if (root != WK_NO_VERTEX)
            w.plant(root, at.top);
        if (s.job.flags & WK_STACK_ORDER)
            w.walk_in_stack_order(at);
        else
            w.walk_recursively(at.top, at.height);
        root = w.paused ? WK_NO_VERTEX : w.next_root(at.first_root);
        if (root == WK_NO_VERTEX)
            break;
    }
    __syncwarp();
    for (size_t word = threadIdx.x; w.paused && word < words; word += WARP_LANES)
        s.seen[word] = seen[word];
    at.entered = w.entered;
    at.exited = w.exited;
    at.finished = !w.paused;
    if (threadIdx.x == 0)
        *later = at;
}

} // namespace

wk_status wki_cuda_dfs_single_thread(wk_context *ctx, wki_graph_job *job, wki_layout *scratch)
{
    wki_walk walk = wki_walk_take(job, scratch);
    wki_walk *d_walk = take<wki_walk>(scratch, 1);
    if (!scratch->base)
        return WK_OK;
    gpu_queue queue(ctx);
    clear_results(queue, job, walk.seen);
    wk_status st = queue.until_finished("dfs", &walk, d_walk, [&](const wki_walk &from) {
        queue.launch(search_by_one_thread, {1, WARP_LANES, 0}, *job, from, d_walk);
    });
    job->count = walk.entered;
    return st;
}

wk_status wki_cuda_dfs_warp(wk_context *ctx, wki_graph_job *job, wki_layout *scratch)
{
    size_t count = job->rows.vertex_count;
    search s = {};
    s.job = *job;
    /* Half as much again as the mean degree leaves few rows with a tail. */
    for (s.width = 4;
         s.width < WARP_LANES && 2 * count * s.width < 3 * job->rows.entry_count + 2 * count;)
        s.width *= 2;
    s.heads = take<uint32_t>(scratch, count * s.width);
    s.stack = take<frame>(scratch, count);
    s.path = take<uint32_t>(scratch, job->flags & WK_STACK_ORDER ? count : 0);
    s.seen = take<uint32_t>(scratch, wki_walk_seen_words(job));
    bookmark *d_mark = take<bookmark>(scratch, 1);
    if (!scratch->base)
        return WK_OK;
    gpu_queue queue(ctx);
    clear_results(queue, job, s.seen);
    queue.stride(copy_heads, count * s.width, job->rows, s.heads, s.width);
    size_t seen_bytes = wki_walk_seen_words(job) * sizeof *s.seen;
    bookmark mark = {};
    wk_status st = queue.until_finished("dfs", &mark, d_mark, [&](const bookmark &from) {
        if (seen_bytes <= wki_cuda_of(ctx)->block_shared_bytes)
            queue.launch(search_by_one_warp<true>, {1, WARP_LANES, seen_bytes}, s, from, d_mark);
        else
            queue.launch(search_by_one_warp<false>, {1, WARP_LANES, 0}, s, from, d_mark);
    });
    job->count = mark.entered;
    return st;
}
