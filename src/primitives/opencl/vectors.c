/* The calls over whole vectors, on OpenCL. */
#include "backends/opencl/launch.h"
#include "primitives/elementwise.h"
#include "primitives/opencl/jobs.h"

extern const char wki_axpy_cl[], wki_histogram_cl[], wki_reduce_cl[], wki_scan_cl[];

/* ---- Elementwise ---- */

#define JOB wki_axpy_launch
static const wki_opencl_source AXPY = {
    WKI_SOURCE_OF(axpy, JOB),
    .pointers = {WKI_POINTER(all.x), WKI_POINTER(all.y), WKI_POINTER(all.out)}};
#undef JOB

wk_status wki_opencl_axpy(wk_context *ctx, wki_vectors chunk, size_t first, void *scratch,
                          void *alpha)
{
    (void)first, (void)scratch;
    wki_axpy_launch job = {.all = chunk, .alpha = *(const wk_number *)alpha};
    job.narrow_alpha = wki_type_is_float(chunk.type) ? (float)job.alpha.f64 : 0;
    wki_opencl_variant variant = {{{"TYPE", (int)WKI_UNSIGNED(chunk.type)}}};
    return wki_opencl_launch(
        ctx, &AXPY, &variant, "axpy",
        wki_opencl_groups_for(ctx, wki_divide_up(chunk.count, WKI_AXPY_ITEM_ELEMENTS)), &job);
}

/* ---- Histograms ---- */

#define JOB wki_histogram_launch
static const wki_opencl_source HISTOGRAM = {
    WKI_SOURCE_OF(histogram, JOB),
    .pointers = {WKI_POINTER(all.x), WKI_POINTER(all.counts), WKI_POINTER(bins.edges)}};
#undef JOB

wk_status wki_opencl_histogram(wk_context *ctx, wki_vectors chunk, size_t first, void *scratch,
                               void *bins)
{
    (void)scratch;
    wki_histogram_launch job = {chunk, *(const wki_bins *)bins};
    job.bins.edges = chunk.y;
    size_t groups = wki_min(wki_opencl_groups_for(ctx, wki_divide_up(chunk.count, 16)),
                            wki_opencl_many_groups(ctx));
    groups = wki_max(groups, wki_divide_up(chunk.count, INT32_MAX)); /* each counts in 32 bits */
    wk_status st = first ? WK_OK : wki_gpu_clear(ctx, chunk.counts, chunk.bins * sizeof(uint64_t));
    return st == WK_OK ? wki_opencl_launch(ctx, &HISTOGRAM, NULL, "count_bins", groups, &job) : st;
}

/* ---- Reductions ---- */

#define JOB wki_reduce_launch
static const wki_opencl_source REDUCE = {WKI_SOURCE_OF(reduce, JOB),
                                         .pointers = {WKI_POINTER(all.x), WKI_POINTER(all.y),
                                                      WKI_POINTER(earlier), WKI_POINTER(partials)}};
#undef JOB

static size_t column_groups(const wk_context *ctx, wki_vectors chunk)
{
    size_t bytes = wki_type_bytes(chunk.type);
    return wki_opencl_groups_for(ctx, wki_divide_up(chunk.count * bytes, WKI_LEAF_BYTES) *
                                          (WKI_ROW_BYTES / bytes));
}

/* Each level has at most half the partials of the one before. */
size_t wki_opencl_reduce_scratch_bytes(const wk_context *ctx, wki_vectors chunk)
{
    return 2 * column_groups(ctx, chunk) * sizeof(wki_partial);
}

wk_status wki_opencl_reduce(wk_context *ctx, wki_vectors chunk, size_t first, void *scratch,
                            void *job)
{
    wki_reduce_job *reduction = job;
    wki_reduction_kind kind = reduction->how.kind;
    wk_type type = kind == WKI_LEAST_KEY ? WKI_KEY_CLASS(chunk.type) : chunk.type;
    wki_opencl_variant variant = {
        {{"TYPE", (int)type}, {"KIND", (int)kind}, {"HAS_Y", chunk.y != NULL}}};
    wki_partial *d_level = scratch, *total = wki_gpu_mailbox(ctx);
    wki_reduce_launch launch = {.all = chunk, .how = reduction->how, .first = first};
    wk_status st = WK_OK;
    for (size_t groups = column_groups(ctx, chunk); st == WK_OK && launch.earlier_count != 1;) {
        launch.partials = groups == 1 ? total : d_level;
        st = wki_opencl_launch(ctx, &REDUCE, &variant,
                               launch.earlier ? "merge_partials" : "reduce_columns", groups,
                               &launch);
        launch.earlier = d_level;
        launch.earlier_count = groups;
        d_level += groups;
        groups = wki_opencl_groups_for(ctx, groups);
    }
    if (st == WK_OK)
        st = wki_gpu_wait(ctx);
    if (st == WK_OK)
        wki_pairwise_push(kind, &reduction->pairwise, *total);
    return st;
}

/* ---- Scans ---- */

#define JOB wki_scan_launch
static const wki_opencl_source SCAN = {
    WKI_SOURCE_OF(scan, JOB),
    .pointers = {WKI_POINTER(scan.in), WKI_POINTER(scan.out), WKI_POINTER(scan.list.offsets),
                 WKI_POINTER(scan.list.fault), WKI_POINTER(totals), WKI_POINTER(wraps)}};
#undef JOB

static wk_status launch_scan(wk_context *ctx, const char *kernel, size_t groups,
                             const wki_scan_launch *job)
{
    wk_type type = job->scan.type;
    wki_opencl_variant variant = {{{"TYPE", (int)WKI_UNSIGNED(type)},
                                   {"IN_DOUBLES", wki_type_is_float(type)},
                                   {"WORD_BITS", 8 * (int)wki_type_bytes(type)},
                                   {"RUN", (int)wki_opencl_run_count(type)},
                                   {"BY_SEGMENT", !job->totals}}};
    return wki_opencl_launch(ctx, &SCAN, &variant, kernel, groups, job);
}

static size_t tile_count(wki_vectors chunk)
{
    return wki_divide_up(chunk.count,
                         wki_opencl_run_count(chunk.type) * WKI_GROUP_RUNS * WKI_TILE_GROUPS);
}

size_t wki_opencl_scan_scratch_bytes(const wk_context *ctx, wki_vectors chunk)
{
    (void)ctx;
    return (1 + tile_count(chunk)) * sizeof(wk_number);
}

/* The carry stays in the scratch memory from one chunk to the next. */
wk_status wki_opencl_scan(wk_context *ctx, wki_vectors chunk, size_t first, void *scratch,
                          void *job)
{
    wki_scan_job *how = job;
    wki_scan_launch launch = {
        .scan = {{.count = chunk.count}, chunk.type, *how, chunk.x, chunk.out},
        .totals = scratch,
        .has_carry = first > 0};
    wk_status st = launch_scan(ctx, "total_tiles", tile_count(chunk), &launch);
    if (st == WK_OK)
        st = launch_scan(ctx, "sum_totals", 1, &launch);
    launch.wraps = how->no_wrap ? wki_opencl_reports(ctx) : NULL;
    if (st == WK_OK)
        st = launch_scan(ctx, "scan_tiles", tile_count(chunk), &launch);
    size_t wrap = SIZE_MAX;
    if (st == WK_OK && how->no_wrap)
        st = wki_opencl_least_report(ctx, &wrap);
    if (wrap != SIZE_MAX)
        how->first_wrap = wki_min(how->first_wrap, first + wrap);
    return st;
}

wk_status wki_opencl_scan_segments(wk_context *ctx, const wki_segment_scan *job,
                                   wki_layout *scratch)
{
    if (wki_planning(scratch))
        return WK_OK;
    wki_scan_launch launch = {.scan = *job};
    size_t long_ones = wki_opencl_groups_for_long(&job->list, WKI_SHORT_SCAN_RUNS *
                                                                  wki_opencl_run_count(job->type));
    wk_status st = launch_scan(ctx, "scan_short_segments",
                               wki_opencl_groups_for(ctx, job->list.segment_count), &launch);
    return st == WK_OK ? launch_scan(ctx, "scan_long_segments", long_ones, &launch) : st;
}
