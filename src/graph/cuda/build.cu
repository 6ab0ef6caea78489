/* Drawing edges, validating edges and rows, and making rows: the entries are sorted as 64-bit keys,
 * and the first of each run of equal keys is kept, with the least weight of the run. */
#include "graph/cuda/expand.cuh"
#include "graph/cuda/methods.h"
#include "graph/graph.h"
#include "warpkit/sort.h"

namespace
{

STRIDING_KERNEL draw_edges(wki_recipe recipe, uint32_t *from, uint32_t *to, void *weights)
{
    await_earlier_work();
    for_each_index(recipe.edge_count,
                   [&](size_t at) { wki_draw_edge(&recipe, at, from, to, weights); });
}

WKI_DEVICE counter *atomic(uint64_t &field)
{
    return reinterpret_cast<counter *>(&field);
}

/* Every lane of the warp must call these three. */

WKI_DEVICE void join_least(uint64_t &all, uint64_t mine)
{
    mine = warp_min(mine);
    if (lane_index() == 0 && mine != WKI_NOWHERE)
        atomicMin(atomic(all), (counter)mine);
}

WKI_DEVICE void join_sum(uint64_t &all, uint64_t mine)
{
    mine = warp_total(mine);
    if (lane_index() == 0 && mine)
        atomicAdd(atomic(all), (counter)mine);
}

WKI_DEVICE void join_summaries(wki_row_summary *all, const wki_row_summary &mine)
{
    join_least(all->first_bad_row, mine.first_bad_row);
    join_least(all->first_bad_entry, mine.first_bad_entry);
    join_least(all->first_negative, mine.first_negative);
    join_sum(all->self_loops, mine.self_loops);
    join_sum(all->asymmetry, mine.asymmetry);
    uint64_t max_degree = ~warp_min(~mine.max_degree);
    if (lane_index() == 0)
        atomicMax(atomic(all->max_degree), (counter)max_degree);
}

STRIDING_KERNEL validate_edges(wki_edges edges, wki_edge_summary *all)
{
    await_earlier_work();
    wki_edge_summary mine = {WKI_NOWHERE, 0};
    for_each_index(edges.count, [&](size_t at) { wki_validate_edge(&edges, at, &mine); });
    join_least(all->first_fault, mine.first_fault);
    for (int partner = 1; partner < WARP_LANES; partner *= 2)
        mine.weight_bits |= __shfl_xor_sync(ALL_LANES, mine.weight_bits, partner);
    if (lane_index() == 0)
        atomicOr(atomic(all->weight_bits), (counter)mine.weight_bits);
}

STRIDING_KERNEL validate_offsets(wki_rows rows, wki_row_summary *all)
{
    await_earlier_work();
    wki_row_summary mine = wki_empty_row_summary();
    for_each_index(rows.vertex_count,
                   [&](size_t vertex) { wki_validate_row(&rows, (uint32_t)vertex, &mine); });
    join_summaries(all, mine);
}

STRIDING_KERNEL validate_entries(wki_rows rows, bool mirrored, wki_row_summary *all)
{
    await_earlier_work();
    if (all->first_bad_row != WKI_NOWHERE)
        return;
    wki_row_summary mine = wki_empty_row_summary();
    for_each_entry(rows, [&](uint32_t vertex, size_t at) {
        wki_validate_entry(&rows, vertex, at, mirrored, &mine);
    });
    join_summaries(all, mine);
}

STRIDING_KERNEL list_tails(wki_rows rows, uint32_t *tails)
{
    await_earlier_work();
    for_each_entry(rows, [&](uint32_t vertex, size_t at) { tails[at] = vertex; });
}

/* A key is an entry's row, then its target in the low bits. */
struct sorting {
    uint64_t *keys;
    void *weight_keys;
    size_t count, width;
    unsigned target_bits;
    wk_type stored;
    counter *kept_before; /* by block, and then the total */
};

STRIDING_KERNEL write_keys(wki_edges edges, sorting s)
{
    await_earlier_work();
    for_each_index(s.count, [&](size_t at) {
        bool back = at >= edges.count;
        size_t edge = back ? at - edges.count : at;
        uint64_t from = edges.from[edge];
        uint64_t to = edges.to[edge];
        s.keys[at] = back ? to << s.target_bits | from : from << s.target_bits | to;
        if (s.width)
            wki_store_weight_key(
                s.weight_keys, s.width, at,
                wki_key_of_weight(s.stored, wki_weight(edges.weights, edges.weight_type, edge)));
    });
}

WKI_DEVICE bool begins_run(const sorting &s, size_t at)
{
    return at < s.count && (at == 0 || s.keys[at] != s.keys[at - 1]);
}

/* Each block has one stretch of the keys, in whole tiles. */
WKI_DEVICE size_t block_begin(const sorting &s, unsigned block)
{
    return wki_min(wki_round_up(s.count / gridDim.x + 1, TEAM_THREADS) * block, s.count);
}

STRIDING_KERNEL count_runs(sorting s)
{
    await_earlier_work();
    counter runs = 0;
    for (size_t at = block_begin(s, blockIdx.x) + threadIdx.x, end = block_begin(s, blockIdx.x + 1);
         at < end; at += TEAM_THREADS)
        runs += begins_run(s, at);
    runs = warp_total(runs);
    for (unsigned later = blockIdx.x + 1 + lane_index(); runs && later <= gridDim.x;
         later += WARP_LANES)
        atomicAdd(&s.kept_before[later], runs);
}

/* Folds the least key of each run into its first, 64 at a time: call it with span 1, 64 and so on
 * until it leaves *more unset. What it reads may already have been lowered, which does no harm. */
STRIDING_KERNEL fold_runs(sorting s, size_t span, counter *more)
{
    await_earlier_work();
    for_each_index(s.count - span, [&](size_t at) {
        if (s.keys[at] != s.keys[at + span])
            return;
        uint64_t least = wki_load_weight_key(s.weight_keys, s.width, at);
        for (size_t other = at + span, i = 1;
             i < 64 && other < s.count && s.keys[other] == s.keys[at]; other += span, i++)
            least = wki_min(least, wki_load_weight_key(s.weight_keys, s.width, other));
        wki_store_weight_key(s.weight_keys, s.width, at, least);
        if (at + 64 * span < s.count && s.keys[at + 64 * span] == s.keys[at])
            *more = 1;
    });
}

/* It also writes the offset that ends each row that has entries. */
STRIDING_KERNEL keep_runs(sorting s, uint32_t *targets, void *weights, uint64_t *offsets)
{
    __shared__ uint32_t warp_totals[WARP_LANES];
    await_earlier_work();
    size_t kept = s.kept_before[blockIdx.x];
    for (size_t first = block_begin(s, blockIdx.x), end = block_begin(s, blockIdx.x + 1);
         first < end; first += TEAM_THREADS) {
        size_t at = first + threadIdx.x;
        bool begins = begins_run(s, at);
        block_sums sums = block_scan<TEAM_THREADS>(begins, warp_totals);
        size_t place = kept + sums.before;
        if (begins) {
            targets[place] = (uint32_t)(s.keys[at] & (((uint64_t)1 << s.target_bits) - 1));
            wki_store_weight_key(
                weights, s.width, place,
                wki_weight_of_key(s.stored, wki_load_weight_key(s.weight_keys, s.width, at)));
        }
        if (at < s.count &&
            (at + 1 == s.count || s.keys[at + 1] >> s.target_bits != s.keys[at] >> s.target_bits))
            offsets[(s.keys[at] >> s.target_bits) + 1] = place + begins;
        kept += sums.total;
        __syncthreads();
    }
}

/* An empty row ends where the last row with entries before it does, which the keys tell. */
STRIDING_KERNEL end_empty_rows(sorting s, uint64_t *offsets, uint32_t vertex_count)
{
    await_earlier_work();
    for_each_index(vertex_count, [&](size_t vertex) {
        if (offsets[vertex + 1])
            return;
        size_t before = 0;
        for (size_t high = s.count; before < high;) {
            size_t middle = before + (high - before) / 2;
            if (s.keys[middle] >> s.target_bits < vertex)
                before = middle + 1;
            else
                high = middle;
        }
        if (before)
            offsets[vertex + 1] = offsets[(s.keys[before - 1] >> s.target_bits) + 1];
    });
}

template <typename Summary>
wk_status start_summary(wk_context *ctx, const Summary *empty, Summary **d_summary)
{
    wk_status st = wki_scratch(ctx, WKI_GPU, sizeof(Summary), reinterpret_cast<void **>(d_summary));
    return st == WK_OK ? wki_gpu_copy(ctx, *d_summary, WK_DEVICE, empty, WK_HOST, sizeof(Summary))
                       : st;
}

wk_status sort_entries(gpu_queue &queue, const wki_edges &edges, const sorting &s)
{
    queue.stride(write_keys, s.count, edges, s);
    wk_status st = queue.status();
    if (st == WK_OK)
        st = s.width ? wk_sort_pairs(queue.ctx, WK_U64, s.keys, s.weight_keys, s.width, s.count, 0)
                     : wk_sort(queue.ctx, WK_U64, s.keys, s.count, 0);
    counter more = s.width;
    for (size_t span = 1; st == WK_OK && more && span < s.count; span *= 64) {
        queue.fill(s.kept_before, 0, sizeof more);
        queue.stride(fold_runs, s.count, s, span, s.kept_before);
        st = queue.read(&more, s.kept_before);
    }
    return st;
}

wk_status merge_entries(gpu_queue &queue, const sorting &s, launch_shape shape, wki_rows *rows)
{
    wk_context *ctx = queue.ctx;
    size_t offset_count = (size_t)rows->vertex_count + 1;
    queue.fill(s.kept_before, 0, (shape.blocks + 1) * sizeof(counter));
    queue.launch(count_runs, shape, s);
    wk_status st = queue.read_count(true, &rows->entry_count, s.kept_before + shape.blocks);
    void *d_offsets = nullptr;
    void *d_targets = nullptr;
    void *d_weights = nullptr;
    if (st == WK_OK)
        st = wki_graph_alloc(ctx, WKI_GPU, offset_count, sizeof(uint64_t), &d_offsets);
    if (st == WK_OK)
        st = wki_graph_alloc(ctx, WKI_GPU, rows->entry_count, sizeof(uint32_t), &d_targets);
    if (st == WK_OK && s.width)
        st = wki_graph_alloc(ctx, WKI_GPU, rows->entry_count, s.width, &d_weights);
    rows->offsets = (uint64_t *)d_offsets;
    rows->targets = (uint32_t *)d_targets;
    rows->weights = d_weights;
    if (st != WK_OK)
        return st;
    queue.fill(d_offsets, 0, offset_count * sizeof(uint64_t));
    queue.launch(keep_runs, shape, s, (uint32_t *)d_targets, d_weights, (uint64_t *)d_offsets);
    queue.stride(end_empty_rows, offset_count, s, (uint64_t *)d_offsets, rows->vertex_count);
    return queue.status();
}

} // namespace

static wk_status run_draw_edges(wk_context *ctx, const wki_recipe *recipe, uint32_t *d_from,
                                uint32_t *d_to, void *d_weights)
{
    gpu_queue queue(ctx);
    queue.stride(draw_edges, recipe->edge_count, *recipe, d_from, d_to, d_weights);
    return queue.status();
}

static wk_status run_validate_edges(wk_context *ctx, const wki_edges *edges,
                                    wki_edge_summary *summary)
{
    wki_edge_summary *d_summary = nullptr;
    wk_status st = start_summary(ctx, summary, &d_summary);
    if (st != WK_OK)
        return st;
    gpu_queue queue(ctx);
    queue.stride(validate_edges, edges->count, *edges, d_summary);
    return queue.read(summary, d_summary);
}

static wk_status run_validate_rows(wk_context *ctx, const wki_rows *rows, bool mirrored,
                                   wki_row_summary *summary)
{
    wki_row_summary *d_summary = nullptr;
    wk_status st = start_summary(ctx, summary, &d_summary);
    if (st != WK_OK)
        return st;
    gpu_queue queue(ctx);
    queue.stride(validate_offsets, rows->vertex_count, *rows, d_summary);
    queue.stride(validate_entries, rows->entry_count, *rows, mirrored, d_summary);
    return queue.read(summary, d_summary);
}

static wk_status run_list_tails(wk_context *ctx, const wki_rows *rows, uint32_t *d_tails)
{
    gpu_queue queue(ctx);
    queue.stride(list_tails, rows->entry_count, *rows, d_tails);
    return queue.status();
}

static wk_status run_build_rows(wk_context *ctx, const wki_edges *edges, wk_type stored,
                                wki_rows *rows)
{
    sorting s = {};
    s.count = edges->count * (edges->undirected ? 2 : 1);
    s.width = edges->weights ? wki_type_bytes(stored) : 0;
    s.stored = stored;
    while ((size_t)1 << s.target_bits < edges->vertex_count)
        s.target_bits++;
    launch_shape shape = striding_grid(wki_cuda_of(ctx), s.count, TEAM_THREADS);
    wki_layout layout = {};
    auto lay_out = [&] {
        s.keys = take<uint64_t>(&layout, s.count);
        s.weight_keys = take<char>(&layout, s.count * s.width);
        s.kept_before = take<counter>(&layout, shape.blocks + 1);
    };
    lay_out();
    void *d_memory = nullptr;
    wk_status st = wki_graph_check_limit(ctx, layout.bytes + s.count * (4 + s.width) +
                                                  edges->vertex_count * sizeof(uint64_t));
    if (st == WK_OK)
        st = wki_graph_alloc(ctx, WKI_GPU, layout.bytes, 1, &d_memory);
    if (st != WK_OK)
        return st;
    layout = {static_cast<char *>(d_memory), 0};
    lay_out();
    gpu_queue queue(ctx);
    *rows = {nullptr, nullptr, nullptr, 0, edges->vertex_count, stored};
    st = sort_entries(queue, *edges, s);
    /* The sort's scratch is larger than the graph, and than any query's. */
    if (!ctx->scratch[WKI_GPU].lent)
        wki_scratch_drop(ctx, WKI_GPU);
    if (st == WK_OK)
        st = merge_entries(queue, s, shape, rows);
    if (st != WK_OK)
        wki_rows_free(ctx, WKI_GPU, rows);
    wki_graph_free(ctx, WKI_GPU, d_memory);
    return st;
}

const wki_graph_builder wki_cuda_graph_builder = {
    run_draw_edges, run_validate_edges, run_validate_rows, run_list_tails, run_build_rows};
