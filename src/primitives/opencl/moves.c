/* Gather, compaction, runs and search, on OpenCL. */
#include "backends/opencl/launch.h"
#include "primitives/opencl/jobs.h"
#include "primitives/search.h"

extern const char wki_compact_cl[], wki_gather_cl[], wki_runs_cl[], wki_search_cl[];

#define JOB wki_gathering
static const wki_opencl_source GATHER = {WKI_SOURCE_OF(gather, JOB),
                                         .pointers = {WKI_POINTER(items), WKI_POINTER(indices),
                                                      WKI_POINTER(live_count), WKI_POINTER(out),
                                                      WKI_POINTER(fault)}};
#undef JOB

wk_status wki_opencl_gather(wk_context *ctx, const wki_gathering *job)
{
    size_t parts = job->index_count * wki_divide_up(job->item_size, WKI_GATHERED_BYTES);
    return wki_opencl_launch(ctx, &GATHER, NULL, "gather", wki_opencl_groups_for(ctx, parts), job);
}

wk_status wki_opencl_copy_items(wk_context *ctx, void *to, const void *from, size_t item_bytes,
                                size_t count, const size_t *live_count)
{
    if (!live_count)
        return wki_gpu_copy(ctx, to, WK_DEVICE, from, WK_DEVICE, count * item_bytes);
    return wki_opencl_gather(ctx, &(wki_gathering){.count = count,
                                                   .item_size = item_bytes,
                                                   .items = from,
                                                   .index_count = count,
                                                   .row_indices = count,
                                                   .live_count = live_count,
                                                   .out = to});
}

wk_status wki_opencl_rearrange(wk_context *ctx, wki_gathering job, void *spare)
{
    if (job.out != job.items)
        return wki_opencl_gather(ctx, &job);
    void *items = job.out;
    job.out = spare;
    wk_status st = wki_opencl_gather(ctx, &job);
    return st == WK_OK ? wki_opencl_copy_items(ctx, items, spare, job.item_size, job.index_count,
                                               job.live_count)
                       : st;
}

#define JOB wki_compact_launch
static const wki_opencl_source COMPACT = {
    WKI_SOURCE_OF(compact, JOB),
    .pointers = {WKI_POINTER(compaction.items), WKI_POINTER(compaction.mask),
                 WKI_POINTER(compaction.kept), WKI_POINTER(compaction.kept_count),
                 WKI_POINTER(tile_counts)}};
#undef JOB

wk_status wki_opencl_compact(wk_context *ctx, const wki_compaction *job, wki_layout *scratch)
{
    size_t tiles =
        wki_max(wki_opencl_groups_for(ctx, wki_divide_up(job->count, WKI_ITEM_FLAGS)), 1);
    wki_compact_launch launch = {*job, wki_layout_take(scratch, tiles, sizeof(uint64_t))};
    wki_vectors counts = {
        .type = WK_U64, .count = tiles, .x = launch.tile_counts, .out = launch.tile_counts};
    void *d_totals = wki_layout_take(scratch, wki_opencl_scan_scratch_bytes(ctx, counts), 1);
    if (wki_planning(scratch))
        return WK_OK;
    wk_status st = wki_opencl_launch(ctx, &COMPACT, NULL, "count_tiles", tiles, &launch);
    if (st == WK_OK && tiles > 1)
        st = wki_opencl_scan(ctx, counts, 0, d_totals, &(wki_scan_job){.count = tiles});
    return st == WK_OK ? wki_opencl_launch(ctx, &COMPACT, NULL, "copy_tiles", tiles, &launch) : st;
}

#define JOB wki_run_launch
static const wki_opencl_source RUNS = {
    WKI_SOURCE_OF(runs, JOB),
    .pointers = {WKI_POINTER(runs.keys), WKI_POINTER(runs.origins), WKI_POINTER(runs.run_keys),
                 WKI_POINTER(runs.lengths), WKI_POINTER(runs.starts), WKI_POINTER(runs.inverse),
                 WKI_POINTER(runs.run_count), WKI_POINTER(is_head), WKI_POINTER(heads)}};
#undef JOB

wk_status wki_opencl_find_heads(wk_context *ctx, const wki_run_job *job, wki_layout *scratch,
                                size_t **d_heads)
{
    wki_run_launch launch = {.runs = *job, .order = wki_key_order_for(job->type, false)};
    launch.is_head = wki_layout_take(scratch, job->count, 1);
    *d_heads = launch.heads = wki_layout_take(scratch, job->count + 1, sizeof(size_t));
    wki_compaction heads = {job->count, 0, NULL, launch.is_head, launch.heads, job->run_count};
    size_t groups = wki_planning(scratch) ? 0 : wki_opencl_groups_for(ctx, job->count);
    wk_status st = wki_opencl_launch(ctx, &RUNS, NULL, "mark_heads", groups, &launch);
    if (st == WK_OK)
        st = wki_opencl_compact(ctx, &heads, scratch);
    return st == WK_OK ? wki_opencl_launch(ctx, &RUNS, NULL, "describe_runs", groups, &launch) : st;
}

wk_status wki_opencl_find_runs(wk_context *ctx, const wki_run_job *job, wki_layout *scratch)
{
    size_t *d_heads = NULL;
    return wki_opencl_find_heads(ctx, job, scratch, &d_heads);
}

#define JOB wki_search_job
static const wki_opencl_source SEARCH = {
    WKI_SOURCE_OF(search, JOB), .pointers = {WKI_POINTER(keys), WKI_POINTER(live_count),
                                             WKI_POINTER(queries), WKI_POINTER(positions)}};
#undef JOB

wk_status wki_opencl_search(wk_context *ctx, const wki_search_job *job, wki_layout *scratch)
{
    size_t groups = wki_planning(scratch) ? 0 : wki_opencl_groups_for(ctx, job->query_count);
    return wki_opencl_launch(ctx, &SEARCH, NULL, "search", groups, job);
}
