/* PageRank on the CPU; graph/pagerank.h has the method. */
#include "graph/pagerank.h"

#include "graph/cpu/methods.h"

enum { TILE_ITEMS = 2048, AHEAD = 64 }; /* a tile's prefix sums take half the first-level cache */

typedef struct {
    wki_rows rows;
    const double *chances;
    uint32_t *first_rows; /* by tile, and one more */
    uint64_t *sums, *shares;
} ranking;

static void sum_prefixes(const ranking *r, size_t first, size_t count, uint64_t *restrict prefixes)
{
    const uint32_t *tails = r->rows.targets + first;
    const uint64_t *shares = r->shares;
    size_t ahead = first + count + AHEAD <= r->rows.entry_count ? AHEAD : 0;
    uint64_t sum = prefixes[0] = 0;
    if (r->chances) {
        for (size_t i = 0; i < count; i++) {
            __builtin_prefetch(&shares[tails[i + ahead]]);
            prefixes[i + 1] = sum += wki_weighted_share(shares[tails[i]], r->chances[first + i]);
        }
        return;
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(&shares[tails[i + ahead]]);
        prefixes[i + 1] = sum += shares[tails[i]];
    }
}

/* Gives the sum over all its entries. Its first and last rows may go on in other tiles. */
static uint64_t sum_tile(const ranking *r, size_t tile)
{
    uint64_t prefixes[TILE_ITEMS + 1];
    uint32_t first_row = r->first_rows[tile];
    uint32_t last_row = r->first_rows[tile + 1];
    size_t first = tile * TILE_ITEMS - first_row;
    size_t count = wki_min((tile + 1) * TILE_ITEMS - last_row, r->rows.entry_count) - first;
    sum_prefixes(r, first, count, prefixes);
    const uint64_t *offsets = r->rows.offsets;
    uint64_t *sums = r->sums;
    uint64_t before = 0;
    if (first_row < last_row) {
        before = prefixes[offsets[first_row + 1] - first];
        __atomic_fetch_add(&sums[first_row], before, __ATOMIC_RELAXED);
    }
    for (size_t row = first_row + 1; row < last_row; row++) {
        uint64_t through = prefixes[offsets[row + 1] - first];
        sums[row] = through - before;
        before = through;
    }
    if (last_row < r->rows.vertex_count)
        __atomic_fetch_add(&sums[last_row], prefixes[count] - before, __ATOMIC_RELAXED);
    return prefixes[count];
}

static uint64_t update_ranks(const ranking *r, const wki_graph_job *job, uint64_t handed_on,
                             int threads)
{
    const wki_graph_job own = *job;
    uint64_t restart = wki_restart_rank(job, handed_on);
    uint64_t *sums = r->sums;
    uint64_t *shares = r->shares;
    uint64_t change = 0;
#pragma omp parallel for num_threads(threads) reduction(+ : change) firstprivate(own)
    for (uint32_t vertex = 0; vertex < own.rows.vertex_count; vertex++)
        change += wki_update_rank(&own, vertex, restart, sums, shares);
    return change;
}

wk_status wki_cpu_pagerank(wk_context *ctx, wki_graph_job *job, wki_layout *scratch)
{
    ranking r = {*wki_ranked_rows(job),
                 .chances = job->flags & WK_WEIGHTED ? job->rows.weights : NULL};
    size_t count = r.rows.vertex_count;
    size_t tiles = wki_tile_count(&r.rows, TILE_ITEMS);
    r.first_rows = wki_layout_take(scratch, tiles + 1, sizeof *r.first_rows);
    r.sums = wki_layout_take(scratch, count, sizeof *r.sums);
    r.shares = wki_layout_take(scratch, count, sizeof *r.shares);
    if (!scratch->base)
        return WK_OK;
    int threads = wki_graph_threads(ctx, count + r.rows.entry_count / 4);
#pragma omp parallel num_threads(threads)
    {
#pragma omp for nowait
        for (size_t tile = 0; tile <= tiles; tile++)
            r.first_rows[tile] = wki_rows_before(&r.rows, tile * TILE_ITEMS);
#pragma omp for nowait
        for (size_t vertex = 0; vertex < count; vertex++)
            r.sums[vertex] = job->rank[vertex] = 0;
    }
    for (uint64_t handed_on = 0;
         !wki_ranks_have_settled(job, update_ranks(&r, job, handed_on, threads)); job->rounds++) {
        wk_status st = wki_progress(ctx, "pagerank", job->rounds, 0);
        if (st != WK_OK)
            return st;
        handed_on = 0;
#pragma omp parallel for num_threads(threads) schedule(dynamic, 8) reduction(+ : handed_on)
        for (size_t tile = 0; tile < tiles; tile++)
            handed_on += sum_tile(&r, tile);
    }
#pragma omp parallel for num_threads(threads)
    for (size_t vertex = 0; vertex < count; vertex++)
        job->rank[vertex] = wki_final_rank(job->rank[vertex]);
    return WK_OK;
}
