/* PageRank on CUDA; graph/pagerank.h has the method. A warp takes a tile. */
#include "graph/pagerank.h"

#include "graph/cuda/methods.h"
#include "graph/cuda/team.cuh"

namespace
{

constexpr int LANE_ITEMS = 7; /* odd, so that the lanes' runs begin in different banks */
constexpr int TILE_ITEMS = LANE_ITEMS * WARP_LANES;
constexpr int TILE_THREADS = 256;
constexpr int TILE_WARPS = TILE_THREADS / WARP_LANES;
/* The rest of the multiprocessor's memory is better spent on caching the hubs' shares. */
constexpr int RESIDENT_BLOCKS = 4;

struct iteration {
    counter handed_on, change;
};

struct ranking {
    wki_graph_job job;
    wki_rows rows;
    uint32_t *first_rows; /* by tile, and one more */
    size_t tiles;
    uint64_t *sums, *shares;
    iteration *totals;
};

STRIDING_KERNEL cut_tiles(const __grid_constant__ ranking r)
{
    await_earlier_work();
    for_each_index(r.tiles + 1, [&](size_t tile) {
        r.first_rows[tile] = wki_rows_before(&r.rows, tile * TILE_ITEMS);
    });
}

/* Every lane must call this. prefixes[i] becomes the sum of the shares of the first i entries. */
template <bool WEIGHTED>
WKI_DEVICE void sum_prefixes(const ranking &r, size_t first, uint32_t count, uint64_t *prefixes)
{
    const auto *chances = static_cast<const double *>(r.rows.weights);
    uint32_t tails[LANE_ITEMS];
    uint64_t values[LANE_ITEMS];
    WKI_UNROLL
    for (uint32_t i = 0, at = lane_index(); i < LANE_ITEMS; i++, at += WARP_LANES)
        tails[i] = at < count ? __ldcs(&r.rows.targets[first + at]) : WK_NO_VERTEX;
    WKI_UNROLL
    for (uint32_t i = 0; i < LANE_ITEMS; i++)
        values[i] = tails[i] == WK_NO_VERTEX ? 0 : r.shares[tails[i]];
    __syncwarp();
    WKI_UNROLL
    for (uint32_t i = 0, at = lane_index(); i < LANE_ITEMS; i++, at += WARP_LANES)
        prefixes[at] = WEIGHTED && at < count
                           ? wki_weighted_share(values[i], __ldcs(&chances[first + at]))
                           : values[i];
    __syncwarp();
    uint64_t *run = prefixes + lane_index() * LANE_ITEMS;
    counter sum = 0;
    WKI_UNROLL
    for (uint32_t i = 0; i < LANE_ITEMS; i++) {
        values[i] = sum;
        sum += run[i];
    }
    counter through_mine = warp_inclusive_sum(sum);
    WKI_UNROLL
    for (uint32_t i = 0; i < LANE_ITEMS; i++)
        run[i] = through_mine - sum + values[i];
    if (lane_index() == WARP_LANES - 1)
        prefixes[TILE_ITEMS] = through_mine;
    __syncwarp();
}

template <bool WEIGHTED>
__global__ __launch_bounds__(TILE_THREADS,
                             RESIDENT_BLOCKS) void sum_tiles(const __grid_constant__ ranking r)
{
    await_earlier_work();
    __shared__ uint64_t memory[TILE_WARPS][TILE_ITEMS + 1];
    uint64_t *prefixes = memory[warp_index()];
    counter handed_on = 0;
    for (size_t tile = (size_t)blockIdx.x * TILE_WARPS + warp_index(); tile < r.tiles;
         tile += (size_t)gridDim.x * TILE_WARPS) {
        uint32_t first_row = r.first_rows[tile];
        uint32_t last_row = r.first_rows[tile + 1];
        size_t first = tile * TILE_ITEMS - first_row;
        size_t end = wki_min((tile + 1) * TILE_ITEMS - last_row, r.rows.entry_count);
        sum_prefixes<WEIGHTED>(r, first, (uint32_t)(end - first), prefixes);
        handed_on += prefixes[TILE_ITEMS];
        for (uint32_t row = first_row + lane_index(); row <= last_row && row < r.rows.vertex_count;
             row += WARP_LANES) {
            counter sum = prefixes[wki_min(__ldcs(&r.rows.offsets[row + 1]), end) - first] -
                          prefixes[wki_max(__ldcs(&r.rows.offsets[row]), first) - first];
            if (sum)
                atomicAdd(reinterpret_cast<counter *>(&r.sums[row]), sum);
        }
    }
    if (lane_index() == 0)
        atomicAdd(&r.totals->handed_on, handed_on);
}

STRIDING_KERNEL update_ranks(const __grid_constant__ ranking r)
{
    await_earlier_work();
    uint64_t restart = wki_restart_rank(&r.job, r.totals->handed_on);
    counter change = 0;
    for_each_index(r.rows.vertex_count, [&](size_t vertex) {
        change += wki_update_rank(&r.job, (uint32_t)vertex, restart, r.sums, r.shares);
    });
    change = warp_total(change);
    if (lane_index() == 0)
        atomicAdd(&r.totals->change, change);
}

STRIDING_KERNEL write_ranks(uint64_t *rank, size_t count)
{
    await_earlier_work();
    for_each_index(count, [&](size_t vertex) { rank[vertex] = wki_final_rank(rank[vertex]); });
}

} // namespace

wk_status wki_cuda_pagerank(wk_context *ctx, wki_graph_job *job, wki_layout *scratch)
{
    size_t count = job->rows.vertex_count;
    ranking r = {};
    r.job = *job;
    r.rows = *wki_ranked_rows(job);
    r.tiles = wki_tile_count(&r.rows, TILE_ITEMS);
    r.first_rows = take<uint32_t>(scratch, r.tiles + 1);
    r.sums = take<uint64_t>(scratch, count);
    r.shares = take<uint64_t>(scratch, count);
    r.totals = take<iteration>(scratch, 1);
    if (!scratch->base)
        return WK_OK;
    launch_shape shape = {wki_min(wki_divide_up(r.tiles, TILE_WARPS),
                                  (size_t)wki_cuda_of(ctx)->multiprocessors * RESIDENT_BLOCKS),
                          TILE_THREADS, 0};
    gpu_queue queue(ctx);
    queue.fill(r.sums, 0, count * sizeof *r.sums);
    queue.fill(job->rank, 0, count * sizeof *job->rank);
    queue.stride(cut_tiles, r.tiles + 1, r);
    for (;; job->rounds++) {
        queue.fill(r.totals, 0, sizeof *r.totals);
        if (job->rounds)
            queue.launch(job->flags & WK_WEIGHTED ? sum_tiles<true> : sum_tiles<false>, shape, r);
        queue.stride(update_ranks, count, r);
        iteration totals = {};
        wk_status st = queue.read(&totals, r.totals);
        if (st == WK_OK && wki_ranks_have_settled(job, totals.change))
            break;
        st = st == WK_OK ? wki_progress(ctx, "pagerank", job->rounds, 0) : st;
        if (st != WK_OK)
            return st;
    }
    queue.stride(write_ranks, count, job->rank, count);
    return queue.status();
}
