/* Ordered depth-first search by one warp, whose path all the other threads foresee.
 *
 * Over some thousands of steps, few of a large graph's vertices are seen. So between rounds of the
 * search, the whole GPU works out for every unseen vertex the next 16 steps from it, as things
 * stand. The warp then gets 16 steps for one load, and takes them up to the first vertex that it
 * has seen since. This is exact: a step goes to the least unseen neighbour, and those that were
 * passed over stay seen. A vertex has two forecasts, by its first and its second unseen neighbour,
 * since the first is often the one from which the search comes. */
#include "graph/cuda/methods.h"
#include "graph/cuda/warp_walk.cuh"

namespace
{

constexpr uint32_t STEPS = WARP_LANES / 2;
constexpr uint32_t CHOICES = 4;
constexpr uint32_t MOST_SCANNED = 64; /* entries of a row, by one thread in one round */
/* On a random graph of 10^6 vertices and degree 16, the warp loads 155,000 forecasts with 122
 * rounds and 173,000 with 61; the rounds that would spare the difference take about as long. */
constexpr size_t ROUNDS = 96;
constexpr int WALK_THREADS = 512; /* all but one warp only move the bitmap */
constexpr int FORECAST_THREADS = 256;

/* Where the search stands between rounds; zero before the first. */
struct bookmark {
    counter entered;
    uint32_t exited, height, first_root;
    bool finished;
};

/* A vertex's first unseen neighbours. They are filled up with vertex_count if its row has no more,
 * and with the vertex itself if it may have. */
struct alignas(16) choices {
    uint32_t of[CHOICES];
};

struct search {
    wki_graph_job job;
    choices *open;
    uint32_t *resume;    /* by vertex: its row has no other unseen neighbour before this */
    uint32_t *forecasts; /* two for each vertex, filled up with vertex_count */
    uint32_t *stack, *seen;
    bookmark *mark;
};

WKI_DEVICE void add_choice(choices &list, uint32_t &count, uint32_t vertex)
{
    WKI_UNROLL
    for (uint32_t i = 0; i < CHOICES; i++)
        list.of[i] = i == count ? vertex : list.of[i];
    count++;
}

STRIDING_KERNEL renew_choices(const __grid_constant__ search s)
{
    await_earlier_work();
    const wki_rows &rows = s.job.rows;
    bool first_round = s.mark->entered == 0;
    for_each_index(s.mark->finished ? 0 : rows.vertex_count, [&](size_t at) {
        auto vertex = (uint32_t)at;
        choices old = first_round ? choices{{vertex, vertex, vertex, vertex}} : s.open[vertex];
        choices kept = {};
        uint32_t count = 0;
        WKI_UNROLL
        for (uint32_t choice : old.of)
            if (choice != vertex && !wki_walk_has_seen(s.seen, choice))
                add_choice(kept, count, choice);
        uint32_t filling = rows.vertex_count;
        if (count < CHOICES && old.of[CHOICES - 1] != rows.vertex_count) {
            const uint32_t *row = rows.targets + rows.offsets[vertex];
            uint32_t degree = degree_of(rows, vertex);
            uint32_t resume = first_round ? 0 : s.resume[vertex];
            for (uint32_t end = min(resume + MOST_SCANNED, degree); resume < end && count < CHOICES;
                 resume++)
                if (row[resume] != vertex && !wki_walk_has_seen(s.seen, row[resume]))
                    add_choice(kept, count, row[resume]);
            s.resume[vertex] = resume;
            filling = resume < degree ? vertex : filling;
        }
        while (count < CHOICES)
            add_choice(kept, count, filling);
        s.open[vertex] = kept;
    });
}

/* A thread for each forecast. */
__global__ __launch_bounds__(FORECAST_THREADS) void forecast(const __grid_constant__ search s)
{
    await_earlier_work();
    size_t which = (size_t)blockIdx.x * FORECAST_THREADS + threadIdx.x;
    uint32_t none = s.job.rows.vertex_count;
    if (which / 2 >= none || s.mark->finished || wki_walk_has_seen(s.seen, (uint32_t)(which / 2)))
        return;
    uint32_t path[1 + STEPS] = {(uint32_t)(which / 2), s.open[which / 2].of[which % 2]};
    path[1] = path[1] == path[0] ? none : path[1];
    WKI_UNROLL
    for (uint32_t step = 2; step <= STEPS; step++) {
        path[step] = none;
        if (path[step - 1] == none)
            continue;
        choices next = s.open[path[step - 1]];
        WKI_UNROLL
        for (int i = CHOICES - 1; i >= 0; i--) {
            bool on_path = false;
            WKI_UNROLL
            for (uint32_t earlier = 0; earlier < step; earlier++)
                on_path |= next.of[i] == path[earlier];
            path[step] = on_path ? path[step] : next.of[i];
        }
    }
    auto *out = reinterpret_cast<uint4 *>(s.forecasts + which * STEPS);
    WKI_UNROLL
    for (uint32_t i = 0; i < STEPS / 4; i++)
        __stcs(&out[i],
               (uint4{path[4 * i + 1], path[4 * i + 2], path[4 * i + 3], path[4 * i + 4]}));
}

struct walker : warp_walk {
    const search &s;
    uint32_t height;

    /* Each lane's frame, counting down from so many below the top. */
    WKI_MEMBER uint32_t load_frame(uint32_t skipped) const
    {
        uint32_t down = skipped + (uint32_t)lane_index();
        return down < height ? s.stack[height - 1 - down] : WK_NO_VERTEX;
    }

    /* The first count lanes each give a vertex, and the one before it. */
    WKI_MEMBER void descend(uint32_t vertex, uint32_t parent, uint32_t count)
    {
        __syncwarp();
        if ((uint32_t)lane_index() < count) {
            mark(vertex, parent, height + lane_index());
            s.stack[height + lane_index()] = vertex;
        }
        enter(vertex, count);
        height += count;
        __syncwarp();
    }

    WKI_MEMBER uint32_t load_forecasts(uint32_t vertex) const
    {
        return __ldcs(&s.forecasts[(size_t)vertex * WARP_LANES + lane_index()]);
    }

    /* Enters top, and follows forecasts until one fails at once or foresees a dead end, or until
     * enough vertices have been entered. Gives each lane its frame. */
    WKI_MEMBER uint32_t follow_forecasts(uint32_t top, uint32_t parent, uint32_t enough)
    {
        uint32_t lane = (uint32_t)lane_index();
        uint32_t foreseen = load_forecasts(top);
        descend(top, parent, 1);
        for (uint32_t frame = load_frame(0);;) {
            unsigned unseen = __ballot_sync(ALL_LANES, !wki_walk_has_seen(seen, foreseen));
            unsigned ended = __ballot_sync(ALL_LANES, foreseen == job.rows.vertex_count);
            uint32_t first = unseen & 1 ? 0 : STEPS;
            auto count = (uint32_t)__ffs((int)(~(unseen >> first) | 1U << STEPS)) - 1;
            if (count == 0)
                return frame;
            bool stops = (count < STEPS && (ended >> (first + count) & 1)) ||
                         entered + count >= enough || pauses();
            uint32_t taken = foreseen;
            /* The first lane's frame is the new top. */
            uint32_t newer = __shfl_sync(ALL_LANES, taken, (int)(first + count - 1 - lane));
            uint32_t last = __shfl_sync(ALL_LANES, taken, (int)(first + count - 1));
            if (!stops)
                foreseen = load_forecasts(last);
            uint32_t before = __shfl_sync(ALL_LANES, taken, (int)(first + lane - 1));
            descend(__shfl_sync(ALL_LANES, taken, (int)(first + lane)), lane ? before : top, count);
            uint32_t older = __shfl_sync(ALL_LANES, frame, (int)(lane - count));
            frame = lane < count ? newer : older;
            top = last;
            if (stops)
                return frame;
        }
    }

    WKI_MEMBER uint32_t search_past_choices(uint32_t vertex)
    {
        uint32_t resume = s.resume[vertex];
        uint32_t child = search_row(vertex, resume);
        if (lane_index() == 0)
            s.resume[vertex] = resume;
        __syncwarp();
        return child;
    }

    /* Leaves the frames above the first that has an unseen neighbour, and gives those two, or
     * WK_NO_VERTEX for both. Each lane brings its frame. */
    WKI_MEMBER uint32_t find_child(uint32_t frame, uint32_t &parent)
    {
        uint32_t none = job.rows.vertex_count;
        while (height > 0) {
            choices own = frame == WK_NO_VERTEX ? choices{{none, none, none, none}} : s.open[frame];
            uint32_t deeper = load_frame(WARP_LANES);
            uint32_t least = min(min(if_unseen(own.of[0]), if_unseen(own.of[1])),
                                 min(if_unseen(own.of[2]), if_unseen(own.of[3])));
            unsigned open =
                __ballot_sync(ALL_LANES, least != WK_NO_VERTEX || own.of[CHOICES - 1] != none);
            for (; open; open &= open - 1) {
                int lane = __ffs((int)open) - 1;
                parent = __shfl_sync(ALL_LANES, frame, lane);
                uint32_t child = __shfl_sync(ALL_LANES, least, lane);
                if (child == WK_NO_VERTEX)
                    child = search_past_choices(parent);
                if (child != WK_NO_VERTEX || paused) {
                    leave(frame, (uint32_t)lane);
                    height -= (uint32_t)lane;
                    return child;
                }
            }
            uint32_t count = min(height, (uint32_t)WARP_LANES);
            leave(frame, count);
            height -= count;
            frame = deeper;
            if (pauses())
                break;
        }
        return parent = WK_NO_VERTEX;
    }

    WKI_MEMBER bookmark walk(uint32_t first_root, uint32_t enough)
    {
        for (uint32_t frame = load_frame(0); entered < enough;) {
            uint32_t parent = WK_NO_VERTEX;
            uint32_t next = find_child(frame, parent);
            if (next == WK_NO_VERTEX && !paused)
                next = entered ? next_root(first_root) : job.source;
            if (next == WK_NO_VERTEX)
                return {entered, exited, height, first_root, !paused};
            frame = follow_forecasts(next, parent, enough);
            if (pauses())
                break;
        }
        return {entered, exited, height, first_root, false};
    }
};

/* One block. It stops once enough vertices have been entered in all, or to pause. */
template <bool SEEN_IS_SHARED>
__global__ __launch_bounds__(WALK_THREADS, 1) void walk_round(const __grid_constant__ search s,
                                                              uint32_t enough)
{
    await_earlier_work();
    bookmark mark = *s.mark;
    if (mark.finished)
        return;
    uint32_t *seen = SEEN_IS_SHARED ? &launch_shared<uint32_t>() : s.seen;
    size_t words = SEEN_IS_SHARED ? wki_walk_seen_words(&s.job) : 0;
    for (size_t word = threadIdx.x; word < words; word += WALK_THREADS)
        seen[word] = s.seen[word];
    __syncthreads();
    if (warp_index() == 0) {
        walker w = {
            {s.job, seen, (uint32_t)mark.entered, mark.exited, (int32_t)s.job.launch_steps, false},
            s,
            mark.height};
        if (threadIdx.x == 0)
            w.see(s.job.rows.vertex_count);
        __syncwarp();
        mark = w.walk(mark.first_root, enough);
        if (threadIdx.x == 0)
            *s.mark = mark;
    }
    __syncthreads();
    for (size_t word = threadIdx.x; word < words; word += WALK_THREADS)
        s.seen[word] = seen[word];
}

} // namespace

wk_status wki_cuda_dfs_forecast(wk_context *ctx, wki_graph_job *job, wki_layout *scratch)
{
    /* In stack order a step marks a whole row, and what lies beyond that is not foreseen. */
    if (job->flags & WK_STACK_ORDER)
        return wki_cuda_dfs_warp(ctx, job, scratch);
    size_t count = job->rows.vertex_count;
    search s = {};
    s.job = *job;
    s.open = take<choices>(scratch, count);
    s.resume = take<uint32_t>(scratch, count);
    s.forecasts = take<uint32_t>(scratch, count * WARP_LANES);
    s.stack = take<uint32_t>(scratch, count);
    s.seen = take<uint32_t>(scratch, wki_walk_seen_words(job));
    s.mark = take<bookmark>(scratch, 1);
    if (!scratch->base)
        return WK_OK;
    gpu_queue queue(ctx);
    clear_results(queue, job, s.seen);
    queue.fill(s.mark, 0, sizeof *s.mark);
    size_t seen_bytes = wki_walk_seen_words(job) * sizeof *s.seen;
    size_t round = wki_max(count / ROUNDS, 64);
    size_t enough = 0;
    bookmark mark = {};
    /* The last of the rounds wants more vertices than there are, and so runs to the end unless it
     * must pause. Then more follow, one at a time. */
    wk_status st = queue.until_finished("dfs", &mark, s.mark, [&](const bookmark &) {
        do {
            enough = wki_min(enough + round, count + 1);
            queue.stride(renew_choices, count, s);
            queue.launch(forecast,
                         {wki_divide_up(2 * count, FORECAST_THREADS), FORECAST_THREADS, 0}, s);
            if (seen_bytes <= wki_cuda_of(ctx)->block_shared_bytes)
                queue.launch(walk_round<true>, {1, WALK_THREADS, seen_bytes}, s, (uint32_t)enough);
            else
                queue.launch(walk_round<false>, {1, WALK_THREADS, 0}, s, (uint32_t)enough);
        } while (enough <= count);
    });
    job->count = mark.entered;
    return st;
}
