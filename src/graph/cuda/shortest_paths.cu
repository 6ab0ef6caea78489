/* Shortest paths by rho-stepping (see graph/cpu/shortest_paths.c), many steps to a launch. A step
 * has two phases: the nearest pending vertices are chosen, and then their edges are relaxed.
 *
 * Integer distances are sought in 32 bits first, which halves what the cache must hold, and again
 * in 64 if one does not fit. */
#include "graph/cuda/expand.cuh"
#include "graph/cuda/methods.h"

namespace
{

/* A step takes one part in SHARE of the pending work. 4 is 6% faster than 8, but relaxes a fifth
 * more entries; the least work hardly matters (H200, Kronecker scale 24). */
constexpr uint32_t SHARE = 6;
constexpr uint32_t LEAST_WORK_A_BLOCK = 4096;

struct answers {
    counter too_far;        /* not 0 if a distance did not fit */
    counter without_parent; /* reached vertices */
};

/* What one launch leaves to the next. */
struct bookmark {
    uint32_t rounds; /* 0 only at first; its parity tells which list is in use */
    bool finished;
    counter count; /* in that list */
};

struct workspace {
    wki_rows rows;
    bool real;
    wki_graph_job job;
    uint32_t *parent;
    uint32_t *is_pending; /* a bit for each vertex */
    uint32_t *pending[2];
    piece *chosen;
    answers *out;
    bookmark *mark;
};

template <typename Distance> struct search : workspace {
    Distance *distance;
};

template <typename Distance> constexpr Distance UNREACHED = ~(Distance)0;

template <typename Distance> WKI_DEVICE Distance too_far(const search<Distance> &s)
{
    return (Distance)wki_too_far(s.real);
}

template <typename Distance>
WKI_DEVICE Distance extend(const search<Distance> &s, Distance distance, uint64_t weight)
{
    if (sizeof(Distance) == 4)
        return (Distance)wki_min(distance + weight, UINT32_MAX - 1);
    return (Distance)wki_extend(s.real, distance, weight);
}

WKI_DEVICE uint64_t weight_at(const wki_rows &rows, size_t at)
{
    return wki_weight(rows.weights, rows.weight_type, at);
}

template <typename Distance> struct sample_memory {
    Distance distance[TEAM_THREADS];
    uint32_t work[TEAM_THREADS];
    uint32_t warp_totals[WARP_LANES];
    Distance too_near, far_enough;
};

/* The distance within which lies a share of the pending work, or enough to keep the GPU busy. Every
 * block finds the same from one sample: each warp weighs one pivot, three times over. */
template <typename Distance>
WKI_DEVICE Distance choose_reach(const search<Distance> &s, const uint32_t *pending, uint32_t count,
                                 sample_memory<Distance> &memory)
{
    constexpr uint32_t MOST_WORK = UINT32_MAX / TEAM_THREADS;
    uint32_t samples = min(count, (uint32_t)TEAM_THREADS);
    uint32_t index = (uint32_t)(lane_index() * TEAM_WARPS + warp_index());
    Distance own = UNREACHED<Distance>;
    uint32_t work = 0;
    if (index < samples) {
        uint32_t vertex = pending[count > samples ? (size_t)count * index / TEAM_THREADS : index];
        own = s.distance[vertex];
        work = min(degree_of(s.rows, vertex) + 4, MOST_WORK);
    }
    memory.distance[threadIdx.x] = own;
    memory.work[threadIdx.x] = work;
    if (threadIdx.x == 0) {
        memory.too_near = 0;
        memory.far_enough = UNREACHED<Distance>;
    }
    uint32_t total = block_scan<TEAM_THREADS>(work, memory.warp_totals).total;
    size_t wanted =
        wki_max((size_t)gridDim.x * LEAST_WORK_A_BLOCK * samples / count, total / SHARE);
    if (wanted >= total)
        return UNREACHED<Distance>;
    for (int round = 0; round < 3; round++) {
        unsigned open = __ballot_sync(ALL_LANES, own >= memory.too_near && own < memory.far_enough);
        Distance pivot = __shfl_sync(ALL_LANES, own, __ffs((int)open) - 1);
        uint32_t within = 0;
        for (int i = lane_index(); open && i < TEAM_THREADS; i += WARP_LANES)
            within += memory.distance[i] <= pivot ? memory.work[i] : 0;
        within = warp_sum(within);
        __syncthreads();
        if (open && lane_index() == 0 && within >= wanted)
            atomicMin(&memory.far_enough, pivot);
        else if (open && lane_index() == 0)
            atomicMax(&memory.too_near, (Distance)(pivot + 1));
        __syncthreads();
    }
    return memory.far_enough;
}

template <typename Distance>
WKI_DEVICE void choose(const search<Distance> &s, const uint32_t *pending, uint32_t count,
                       Distance reach, uint32_t *kept, team_state &team)
{
    counter entries = 0;
    visit_in_batches(count, [&](size_t first) {
        uint32_t near[BATCH];
        uint32_t far[BATCH];
        Distance distance[BATCH];
        FOR_BATCH(i) {
            far[i] =
                first + i * WARP_LANES < count ? pending[first + i * WARP_LANES] : WK_NO_VERTEX;
        }
        FOR_BATCH(i) {
            distance[i] = far[i] == WK_NO_VERTEX ? 0 : s.distance[far[i]];
        }
        FOR_BATCH(i) {
            near[i] = distance[i] <= reach ? far[i] : WK_NO_VERTEX;
            if (near[i] != WK_NO_VERTEX) {
                atomicAnd(&s.is_pending[near[i] / 32], ~(1U << near[i] % 32));
                far[i] = WK_NO_VERTEX;
            }
        }
        list_vertices(far, kept, &team.now->all.vertices);
        entries += list_pieces(s.rows, near, s.chosen, &team.now->all.pieces);
    });
    end_phase(team, entries);
}

/* A distance that is read here may be old. That costs an atomic at most: a vertex whose distance
 * falls in this phase becomes pending again. */
template <typename Distance>
WKI_DEVICE void relax(const search<Distance> &s, uint32_t *newly_pending, team_state &team)
{
    bool outgrown = false;
    visit_pieces(s.rows, s.chosen, team.last.pieces, [&](const entry_batch &batch) {
        uint32_t target[BATCH];
        Distance through[BATCH];
        bool better[BATCH];
        FOR_BATCH(i) {
            bool real_entry = batch.vertex[i] != WK_NO_VERTEX;
            target[i] = real_entry ? __ldcs(&s.rows.targets[batch.at[i]]) : s.job.source;
            through[i] =
                real_entry ? extend(s, s.distance[batch.vertex[i]], weight_at(s.rows, batch.at[i]))
                           : 0;
        }
        FOR_BATCH(i) {
            better[i] = through[i] < s.distance[target[i]] && through[i] <= s.job.limit;
        }
        FOR_BATCH(i) {
            better[i] = better[i] && through[i] < atomicMin(&s.distance[target[i]], through[i]);
        }
        bool any = false;
        FOR_BATCH(i) {
            uint32_t bit = 1U << target[i] % 32;
            outgrown |= sizeof(Distance) == 4 && better[i] && through[i] == too_far(s);
            if (!better[i] || (atomicOr(&s.is_pending[target[i] / 32], bit) & bit))
                target[i] = WK_NO_VERTEX;
            any |= target[i] != WK_NO_VERTEX;
        }
        if (__any_sync(ALL_LANES, any))
            list_vertices(target, newly_pending, &team.now->all.vertices);
    });
    end_phase(team, outgrown);
}

template <typename Distance>
TEAM_KERNEL find_distances(team_board *board, const __grid_constant__ search<Distance> s,
                           bookmark from)
{
    __shared__ team_state team;
    __shared__ sample_memory<Distance> memory;
    join_team(team, board);
    for_each_index(from.rounds ? 0 : from.count, [&](size_t index) {
        s.pending[0][index] = wki_source_at(&s.job, index);
        s.distance[s.pending[0][index]] = 0;
    });
    end_phase(team);
    uint32_t turn = from.rounds & 1;
    auto count = (uint32_t)from.count;
    /* A step of the least work takes about 20 us. */
    for (uint32_t spent = 0; count > 0 && team.last.sums[0] == 0 && spent < s.job.launch_steps;
         turn ^= 1) {
        uint32_t *pending = turn ? s.pending[1] : s.pending[0];
        uint32_t *next = turn ? s.pending[0] : s.pending[1];
        choose(s, pending, count, choose_reach(s, pending, count, memory), next, team);
        spent +=
            20 + (uint32_t)((team.last.sums[0] + count) / (LEAST_WORK_A_BLOCK / 20)) / gridDim.x;
        count = (uint32_t)team.last.vertices;
        relax(s, next + count, team);
        count += (uint32_t)team.last.vertices;
    }
    if (blockIdx.x == 0 && threadIdx.x == 0)
        *s.mark = {2 + turn, count == 0 || team.last.sums[0], count};
    /* The search was given up, though the distance that did not fit may have fallen again since. */
    if (team.last.sums[0] && blockIdx.x == 0 && threadIdx.x == 0)
        s.out->too_far = 1;
}

/* An undirected edge is weighed from the child's row, where its weight often rules it out before
 * the other end's distance is fetched. */
template <typename Distance>
STRIDING_KERNEL find_parents(const __grid_constant__ search<Distance> s)
{
    await_earlier_work();
    visit_all_entries(s.rows, [&](const entry_batch &batch) {
        uint32_t target[BATCH];
        uint64_t weight[BATCH];
        Distance own[BATCH];
        Distance other[BATCH];
        FOR_BATCH(i) {
            bool real_entry = batch.vertex[i] != WK_NO_VERTEX;
            target[i] = real_entry ? __ldcs(&s.rows.targets[batch.at[i]]) : 0;
            weight[i] = real_entry ? weight_at(s.rows, batch.at[i]) : 0;
            own[i] = real_entry ? s.distance[batch.vertex[i]] : UNREACHED<Distance>;
        }
        FOR_BATCH(i) {
            bool possible =
                own[i] != UNREACHED<Distance> && (s.job.directed || weight[i] <= own[i]);
            other[i] = possible ? s.distance[target[i]] : own[i];
        }
        FOR_BATCH(i) {
            Distance above = s.job.directed ? own[i] : other[i];
            Distance below = s.job.directed ? other[i] : own[i];
            if (above < below && extend(s, above, weight[i]) == below)
                atomicMin(&s.parent[s.job.directed ? target[i] : batch.vertex[i]],
                          s.job.directed ? batch.vertex[i] : target[i]);
        }
    });
}

/* result may be the very array of distances. */
template <typename Distance>
STRIDING_KERNEL write_distances(const __grid_constant__ search<Distance> s, uint64_t *result)
{
    await_earlier_work();
    uint32_t overflows = 0;
    uint32_t without_parent = 0;
    for_each_index(s.rows.vertex_count, [&](size_t vertex) {
        Distance distance = s.distance[vertex];
        bool reached = distance != UNREACHED<Distance>;
        overflows += distance == too_far(s);
        without_parent += reached && s.parent && s.parent[vertex] == WK_NO_VERTEX;
        result[vertex] = wki_final_distance(reached ? distance : WK_NO_DISTANCE, s.real, false);
    });
    if (overflows)
        atomicAdd(&s.out->too_far, (counter)overflows);
    if (without_parent)
        atomicAdd(&s.out->without_parent, (counter)without_parent);
}

STRIDING_KERNEL make_real(uint64_t *distance, size_t count)
{
    await_earlier_work();
    for_each_index(count, [&](size_t vertex) {
        distance[vertex] = wki_final_distance(distance[vertex], false, true);
    });
}

/* A breadth-first search along the edges that add nothing, from the sources and every vertex that
 * has a parent. */
TEAM_KERNEL adopt_orphans(team_board *board, const __grid_constant__ search<counter> s,
                          piece *second_list, bookmark from)
{
    __shared__ team_state team;
    join_team(team, board, {from.count, 0, {}, 0});
    uint32_t *level_of = s.pending[0];
    if (from.rounds == 0) {
        list_picked(s.rows, s.rows.vertex_count, s.chosen, &team.now->all.pieces, [&](uint32_t at) {
            bool held =
                s.parent[at] != WK_NO_VERTEX || (s.distance[at] == 0 && wki_is_source(&s.job, at));
            level_of[at] = held ? 0 : WK_NO_DEPTH;
            return held ? at : WK_NO_VERTEX;
        });
        end_phase(team);
    }
    uint32_t level = from.rounds + 1;
    for (uint32_t last = level + s.job.launch_steps / LEVEL_STEPS;
         team.last.pieces > 0 && level <= last; level++) {
        piece *frontier = level & 1 ? s.chosen : second_list;
        piece *spare = level & 1 ? second_list : s.chosen;
        visit_pieces(s.rows, frontier, team.last.pieces, [&](const entry_batch &batch) {
            uint32_t found[BATCH];
            FOR_BATCH(i) {
                found[i] = WK_NO_VERTEX;
                if (batch.vertex[i] == WK_NO_VERTEX)
                    continue;
                counter own = s.distance[batch.vertex[i]];
                uint32_t target = s.rows.targets[batch.at[i]];
                if (extend(s, own, weight_at(s.rows, batch.at[i])) != own ||
                    s.distance[target] != own)
                    continue;
                uint32_t old_level = atomicMin(&level_of[target], level);
                if (old_level >= level)
                    atomicMin(&s.parent[target], batch.vertex[i]);
                found[i] = old_level == WK_NO_DEPTH ? target : WK_NO_VERTEX;
            }
            list_pieces(s.rows, found, spare, &team.now->all.pieces);
        });
        end_phase(team);
    }
    if (blockIdx.x == 0 && threadIdx.x == 0)
        *s.mark = {level - 1, team.last.pieces == 0, team.last.pieces};
}

template <typename Distance>
wk_status find_paths(gpu_queue &queue, team_board *d_board, const search<counter> &wide,
                     Distance *d_distance, answers *found)
{
    size_t count = wide.rows.vertex_count;
    search<Distance> s = {wide, d_distance};
    queue.fill(s.distance, 0xFF, count * sizeof *s.distance);
    queue.fill(s.parent, 0xFF, count * sizeof *s.parent);
    queue.fill(s.is_pending, 0, wki_divide_up(count, 32) * sizeof *s.is_pending);
    queue.fill(s.out, 0, sizeof *s.out);
    bookmark mark = {0, false, s.job.source_count};
    wk_status st = queue.until_finished("sssp", &mark, s.mark, [&](bookmark from) {
        queue.team(find_distances<Distance>, d_board, s, from);
    });
    if (st != WK_OK)
        return st;
    if (s.parent)
        queue.stride(find_parents<Distance>, s.rows.entry_count, s);
    queue.stride(write_distances<Distance>, count, s, (uint64_t *)wide.distance);
    return queue.read(found, s.out);
}

} // namespace

wk_status wki_cuda_shortest_paths(wk_context *ctx, wki_graph_job *job, wki_layout *scratch)
{
    size_t count = job->rows.vertex_count;
    search<counter> s = {};
    s.rows = job->rows;
    s.real = wki_type_is_float(s.rows.weight_type);
    s.job = *job;
    s.distance = reinterpret_cast<counter *>(job->distance);
    s.parent = job->parent;
    s.is_pending = take<uint32_t>(scratch, wki_divide_up(count, 32));
    for (uint32_t *&list : s.pending)
        list = take<uint32_t>(scratch, count);
    s.chosen = take<piece>(scratch, most_pieces(s.rows));
    s.out = take<answers>(scratch, 1);
    piece *d_spare = take<piece>(scratch, most_pieces(s.rows)); /* or the narrow distances */
    team_board *d_board = take<team_board>(scratch, 1);
    if (!scratch->base)
        return WK_OK;

    gpu_queue queue(ctx);
    s.mark = queue.mailbox<bookmark>();
    answers found = {};
    wk_status st = WK_OK;
    bool narrow = !s.real && wki_type_bytes(s.rows.weight_type) <= 4;
    if (narrow)
        st = find_paths(queue, d_board, s, reinterpret_cast<uint32_t *>(d_spare), &found);
    if (st == WK_OK && (!narrow || found.too_far))
        st = find_paths(queue, d_board, s, s.distance, &found);
    job->overflowed = found.too_far > 0;
    if (st != WK_OK || job->overflowed)
        return st;
    bookmark mark = {};
    if (found.without_parent > job->source_count)
        st = queue.until_finished("sssp", &mark, s.mark, [&](bookmark from) {
            queue.team(adopt_orphans, d_board, s, d_spare, from);
        });
    if (st == WK_OK && !s.real && (job->flags & WK_REAL_DISTANCES))
        queue.stride(make_real, count, job->distance, count);
    return st == WK_OK ? queue.status() : st;
}
