/* Direction-optimising breadth-first search, many levels to a launch. Each level takes one of four
 * steps.
 *
 *   crew       A small frontier of short rows stays in the shared memory of a few blocks, for as
 *              many levels as it stays small. A level then costs little more than two loads.
 *   listed     Top down: an atomic on depth claims a vertex, and its row is listed.
 *   swept      Top down, for a larger frontier: edges only leave offers, and a sweep settles them.
 *   bottom up  As in graph/cpu/breadth_first.c, where the reason for its parents is given.
 *
 * After the first two the frontier is a list of pieces. After the others it is the difference of
 * the bitmaps seen and seen_before. */
#include "graph/cuda/bfs/bottom_up.cuh"
#include "graph/cuda/bfs/crew.cuh"
#include "graph/cuda/methods.h"

namespace
{

union step_memory {
    crew_memory crew;
    tile_memory tiles[TEAM_WARPS];
};

WKI_DEVICE void step_listed(const search &s, progress p, team_state &team)
{
    counter entries = 0;
    visit_pieces(s.rows, frontier_of(s, p), team.last.pieces, [&](const entry_batch &batch) {
        uint32_t target[BATCH];
        uint32_t old_depth[BATCH];
        FOR_BATCH(i) {
            target[i] = batch.vertex[i] == WK_NO_VERTEX ? WK_NO_VERTEX
                                                        : __ldcs(&s.rows.targets[batch.at[i]]);
        }
        FOR_BATCH(i) {
            old_depth[i] = target[i] == WK_NO_VERTEX ? 0 : atomicMin(&s.depth[target[i]], p.level);
        }
        FOR_BATCH(i) {
            if (!finish_claim(s, p, batch.vertex[i], target[i], old_depth[i]))
                target[i] = WK_NO_VERTEX;
        }
        entries += list_pieces(s.rows, target, other_list(s, p), &team.now->all.pieces);
    });
    end_phase(team, entries);
}

WKI_DEVICE void step_swept(const search &s, progress p, team_state &team)
{
    const uint32_t *seen = seen_of(s, p);
    visit_pieces(s.rows, frontier_of(s, p), team.last.pieces, [&](const entry_batch &batch) {
        uint32_t target[BATCH];
        bool unseen[BATCH];
        FOR_BATCH(i) {
            target[i] =
                batch.vertex[i] == WK_NO_VERTEX ? s.source : __ldcs(&s.rows.targets[batch.at[i]]);
        }
        FOR_BATCH(i) {
            unseen[i] = !has(seen, target[i]);
        }
        FOR_BATCH(i) {
            if (unseen[i])
                atomicMin(&s.offers[target[i]], batch.vertex[i]);
        }
    });
    end_phase(team);

    counter entries = 0;
    visit_in_batches((size_t)s.words * 32, [&](size_t first) {
        uint32_t word[BATCH];
        bool fresh[BATCH];
        FOR_BATCH(i) {
            size_t vertex = first + i * WARP_LANES;
            word[i] = seen[vertex / 32];
            fresh[i] = vertex < s.rows.vertex_count && __ldcg(&s.offers[vertex]) != WK_NO_VERTEX;
        }
        FOR_BATCH(i) {
            fresh[i] &= !(word[i] >> lane_index() & 1);
            entries += fresh[i] ? degree_of(s.rows, (uint32_t)first + i * WARP_LANES) : 0;
        }
        FOR_BATCH(i) {
            size_t vertex = first + i * WARP_LANES;
            if (fresh[i])
                s.depth[vertex] = p.level;
            unsigned bits = __ballot_sync(ALL_LANES, fresh[i]);
            if (lane_index() == 0)
                other_bitmap(s, p)[vertex / 32] = word[i] | bits;
        }
    });
    end_phase(team, entries);
}

/* Lists the difference of the bitmaps. */
WKI_DEVICE void list_frontier(const search &s, progress p, team_state &team)
{
    counter entries = 0;
    for (size_t first = warp_in_grid() * WARP_LANES; first < s.words;
         first += warps_in_grid() * WARP_LANES) {
        uint32_t word = (uint32_t)first + (uint32_t)lane_index();
        uint32_t bits = word < s.words ? s.bitmaps[0][word] ^ s.bitmaps[1][word] : 0;
        while (__any_sync(ALL_LANES, bits != 0)) {
            uint32_t vertex[BATCH];
            FOR_BATCH(i) {
                vertex[i] = bits ? word * 32 + (uint32_t)__ffs((int)bits) - 1 : WK_NO_VERTEX;
                bits &= bits - 1;
            }
            entries += list_pieces(s.rows, vertex, frontier_of(s, p), &team.now->all.pieces);
        }
    }
    end_phase(team, entries);
}

/* These two hardly matter within a factor of two (H200, Kronecker scale 24). An entry costs 0.025
 * ns top down, and a sweep 0.005 ns a vertex. */

WKI_DEVICE bool bottom_up_is_faster(const search &s, counter entries, counter unseen_entries)
{
    return s.entering.offsets && entries > unseen_entries / 20 + s.rows.vertex_count / 32;
}

WKI_DEVICE bool listing_is_faster(const search &s, counter entries)
{
    return entries <= s.rows.vertex_count / 16 + gridDim.x * TEAM_THREADS / 2;
}

WKI_DEVICE void begin_search(const search &s, const wki_graph_job &job, team_state &team)
{
    for_each_index(s.words, [&](size_t word) {
        size_t first = word * 32;
        uint32_t vertices =
            (uint32_t)wki_min(s.rows.vertex_count - wki_min(first, s.rows.vertex_count), 32);
        s.bitmaps[0][word] = (vertices == 32 ? 0 : ALL_LANES << vertices) |
                             (word == s.source / 32 ? 1U << s.source % 32 : 0);
    });
    if (job.sources)
        end_phase(team);
    end_phase(team, list_picked(s.rows, job.source_count, s.lists[0], &team.now->all.pieces,
                                [&](uint32_t index) {
                                    uint32_t source = wki_source_at(&job, index);
                                    s.depth[source] = 0;
                                    if (index > 0)
                                        atomicOr(&s.bitmaps[0][source / 32], 1U << source % 32);
                                    return source;
                                }));
}

/* What one launch leaves to the next. */
struct bookmark {
    progress p;
    counter unseen_entries;
    totals last;
    bool listed, finished;
};

TEAM_KERNEL search_by_levels(team_board *board, const __grid_constant__ search s,
                             const __grid_constant__ wki_graph_job job,
                             const __grid_constant__ bookmark from, bookmark *to)
{
    __shared__ team_state team;
    __shared__ step_memory memory;
    join_team(team, board, from.last);
    progress p = from.p;
    if (p.level == 1)
        begin_search(s, job, team);
    counter unseen_entries = from.unseen_entries;
    bool listed = from.listed;
    for (counter entries; (entries = team.last.sums[0]) > 0 && p.level < s.end_level;) {
        unseen_entries -= wki_min(unseen_entries, entries + team.last.sums[1]);
        if (bottom_up_is_faster(s, entries, unseen_entries)) {
            step_bottom_up(s, p, team, memory.tiles[warp_index()]);
            p = {p.level + 1, !p.bitmap, p.list};
            listed = false;
            continue;
        }
        if (!listed) {
            list_frontier(s, p, team);
        }
        counter pieces = team.last.pieces;
        entries = team.last.sums[0];
        listed = listing_is_faster(s, entries);
        if (!listed) {
            step_swept(s, p, team);
            p = {p.level + 1, !p.bitmap, p.list};
        } else if (suits_crew(pieces, entries)) {
            steps_by_crew(s, p, team, memory.crew);
            p = {(uint32_t)team.last.level, p.bitmap, !p.list};
        } else {
            step_listed(s, p, team);
            p = {p.level + 1, p.bitmap, !p.list};
        }
    }
    if (to && blockIdx.x == 0 && threadIdx.x == 0)
        *to = {p, unseen_entries, team.last, listed, team.last.sums[0] == 0 || p.level > job.limit};
}

STRIDING_KERNEL widen_depths(const uint32_t *depth, uint64_t *distance, size_t count, bool as_real)
{
    await_earlier_work();
    for_each_index(
        count, [&](size_t vertex) { distance[vertex] = wki_final_hops(depth[vertex], as_real); });
}

} // namespace

wk_status wki_cuda_bfs(wk_context *ctx, wki_graph_job *job, wki_layout *scratch)
{
    size_t count = job->rows.vertex_count;
    search s = {};
    s.rows = job->rows;
    s.entering = job->entering;
    s.directed = job->directed;
    s.source = job->source;
    s.depth = job->depth;
    s.parent = job->parent;
    s.offers = job->parent ? job->parent : job->depth;
    s.words = (uint32_t)wki_divide_up(count, TILE_VERTICES) * TILE_WORDS;
    for (int i = 0; i < 2; i++) {
        s.bitmaps[i] = take<uint32_t>(scratch, s.words);
        s.lists[i] = take<piece>(scratch, most_pieces(s.rows));
    }
    team_board *d_board = take<team_board>(scratch, 1);
    if (!scratch->base)
        return WK_OK;
    gpu_queue queue(ctx);
    queue.fill(s.depth, 0xFF, count * sizeof *s.depth);
    queue.fill(s.parent, 0xFF, count * sizeof *s.parent);
    auto *d_mark = queue.mailbox<bookmark>();
    uint32_t levels = job->launch_steps / LEVEL_STEPS + 1;
    auto launch = [&](const bookmark &from) {
        s.end_level = (uint32_t)wki_min(from.p.level + levels, job->limit + 1);
        queue.team(search_by_levels, d_board, s, *job, from, d_mark);
    };
    bookmark mark = {{1, 0, 0}, s.rows.entry_count, {}, true, false};
    if (!job->wants_count && wki_min(count, job->limit) <= levels) {
        d_mark = nullptr; /* the next call may be using the mailbox by then */
        launch(mark);
        return queue.status();
    }
    wk_status st = queue.until_finished("bfs", &mark, d_mark, launch);
    job->rounds = mark.p.level;
    return st;
}

wk_status wki_cuda_count_hops(wk_context *ctx, wki_graph_job *job, wki_layout *scratch)
{
    size_t count = job->rows.vertex_count;
    wki_graph_job hops = *job;
    hops.depth = take<uint32_t>(scratch, count);
    wk_status st = wki_cuda_bfs(ctx, &hops, scratch);
    if (st != WK_OK || !scratch->base)
        return st;
    job->rounds = hops.rounds;
    gpu_queue queue(ctx);
    queue.stride(widen_depths, count, (const uint32_t *)hops.depth, job->distance, count,
                 (job->flags & WK_REAL_DISTANCES) != 0);
    return queue.status();
}
