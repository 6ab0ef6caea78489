/* Reductions and scans by segment on the CPU. A thread takes whole segments. */
#include "primitives/segments.h"

#include "primitives/cpu/parts.h"
#include "primitives/fixed_sum.h"

enum { COLUMNS = WKI_SEGMENT_COLUMNS };

/* A segment costs as much as this many elements do, besides its own. */
enum { SEGMENT_WEIGHT = 16 };

static size_t work_of(const wki_segment_list *list)
{
    return list->count + SEGMENT_WEIGHT * list->segment_count;
}

/* The first segment with so much work before it. Offsets that fall are reported by the part that
 * gets them: the result never falls as work rises, so parts still cover every segment once. */
static size_t segment_at_work(const wki_segment_list *list, size_t work)
{
    size_t low = 0;
    size_t high = list->segment_count;
    if (work == 0 || work == work_of(list))
        return work ? high : 0;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (wki_min(wki_offset_at(list, middle), list->count) + SEGMENT_WEIGHT * middle < work)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

WKI_SIMD_BODY double sum_piece(wk_type type, bool careful, wki_reduction how, const void *x,
                               size_t first, size_t count, uint64_t *skipped)
{
    double columns[COLUMNS] = {0};
    size_t whole = count / COLUMNS * COLUMNS;
    for (size_t row = first; row < first + whole; row += COLUMNS)
#pragma omp simd
        for (size_t i = 0; i < COLUMNS; i++)
            columns[i] += wki_segment_term(type, careful, &how, x, row + i);
    for (size_t i = 0; i < count - whole; i++)
        columns[i] += wki_segment_term(type, careful, &how, x, first + whole + i);
    for (size_t i = 0; careful && how.skip_nan && i < count; i++)
        *skipped += isnan(wki_real_at(type, x, first + i)) != 0;
    return wki_add_in_pairs(columns, COLUMNS);
}

WKI_SIMD_BODY void sum_long(wk_type type, const wki_reduction *how, const void *x,
                            wki_extent extent, wki_partial *total)
{
    double columns[COLUMNS] = {0};
    uint64_t skipped = 0;
    for (size_t at = 0; at < extent.count; at += WKI_SEGMENT_PIECE) {
        size_t first = extent.first + at, count = wki_min(WKI_SEGMENT_PIECE, extent.count - at);
        double *column = &columns[at / WKI_SEGMENT_PIECE % COLUMNS];
#define TRY(TYPE)                                                                                  \
    if (type == (TYPE))                                                                            \
        *column += how->skip_nan  ? sum_piece(TYPE, true, *how, x, first, count, &skipped)         \
                   : how->squares ? sum_piece(TYPE, true, WKI_SQUARES, x, first, count, &skipped)  \
                                  : sum_piece(TYPE, false, *how, x, first, count, &skipped);
        WKI_EACH_FLOAT_TYPE(TRY)
#undef TRY
    }
    total->real.sum =
        extent.count <= WKI_SEGMENT_PIECE ? columns[0] : wki_add_in_pairs(columns, COLUMNS);
    total->real.skipped = skipped;
}

WKI_SIMD_VARIANTS(sum_long,
                  (wk_type type, const wki_reduction *how, const void *x, wki_extent extent,
                   wki_partial *total),
                  (type, how, x, extent, total));

typedef struct {
    const wki_segment_reduction *job;
    wki_simd simd;
} reducer;

WKI_SIMD_BODY wki_partial reduce_long(wki_reduction_kind kind, wk_type type, const reducer *r,
                                      wki_extent extent)
{
    const wki_segment_reduction *job = r->job;
    wki_partial total = wki_no_partial(kind);
    const char *x = (const char *)job->x + extent.first * wki_type_bytes(type);
    if (kind == WKI_REAL_SUM)
        sum_long_variants[r->simd](type, &job->how, job->x, extent, &total);
    else
        wki_cpu_reduce_part(r->simd, &job->how,
                            &(wki_vectors){.type = type, .count = extent.count, .x = x}, &total);
    return total;
}

/* Spelled out as vectors, the columns stay in registers. */
WKI_SIMD_BODY double sum_short(wk_type type, bool careful, wki_reduction how, const void *x,
                               size_t i, size_t end)
{
    typedef double two __attribute__((vector_size(16)));
#define TERM(offset) wki_segment_term(type, careful, &how, x, i + (offset))
    two left = {0, 0};
    two right = {0, 0};
    for (; i + 4 <= end; i += 4) {
        left += (two){TERM(0), TERM(1)};
        right += (two){TERM(2), TERM(3)};
    }
    left += (two){i < end ? TERM(0) : 0, i + 1 < end ? TERM(1) : 0};
    right += (two){i + 2 < end ? TERM(2) : 0, 0};
    left += right;
    return left[0] + left[1];
#undef TERM
}

WKI_SIMD_BODY wki_partial reduce_short(wki_reduction_kind kind, wk_type type,
                                       const wki_segment_reduction *job, size_t first, size_t count)
{
    wki_accumulator own = wki_no_accumulator(kind);
    if (kind != WKI_REAL_SUM) {
        for (size_t i = 0; i < count; i++)
            wki_accumulate(kind, type, &job->how, job->x, first + i, i, &own);
        return wki_accumulated(kind, &own);
    }
    for (size_t i = 0; job->how.skip_nan && i < count; i++)
        own.partial.real.skipped += isnan(wki_real_at(type, job->x, first + i)) != 0;
    own.partial.real.sum =
        job->how.skip_nan  ? sum_short(type, true, job->how, job->x, first, first + count)
        : job->how.squares ? sum_short(type, true, WKI_SQUARES, job->x, first, first + count)
                           : sum_short(type, false, job->how, job->x, first, first + count);
    return own.partial;
}

WKI_SIMD_BODY wki_partial sum_in_fixed_point(wk_type type, const wki_segment_reduction *job,
                                             wki_extent extent)
{
    wki_term_span span = wki_no_terms();
    for (size_t i = extent.first; i < extent.first + extent.count; i++)
        wki_span_term(wki_real_at(type, job->x, i), &span);
    if (wki_span_is_exact(type, span, extent.count))
        return (wki_partial){.real = {span.sum, 0}};
    double greatest = span.greatest;
    wki_exact_sum sum = wki_no_exact_sum();
    for (size_t i = extent.first; i < extent.first + extent.count; i++)
        wki_add_fixed_term(wki_real_at(type, job->x, i), greatest, &sum);
    return wki_fixed_total(wki_exact_total(sum), greatest, job->how.skip_nan);
}

WKI_SIMD_BODY void reduce_typed(wki_reduction_kind kind, wk_type type, const reducer *r,
                                size_t begin, size_t end)
{
    const wki_segment_reduction job = *r->job;
    for (size_t s = begin; s < end; s++) {
        wki_extent extent = wki_segment_at(&job.list, s);
        size_t count = job.x ? extent.count : 0;
        bool is_short = count <= (kind == WKI_REAL_SUM ? WKI_SHORT_SEGMENT : COLUMNS);
        wki_partial total = kind == WKI_REAL_SUM && job.in_fixed_point
                                ? sum_in_fixed_point(type, &job, extent)
                            : is_short ? reduce_short(kind, type, &job, extent.first, count)
                                       : reduce_long(kind, type, r, extent);
        wki_put_result(&job, s, wki_segment_result(kind, &job, s, extent, total));
    }
}

static void reduce_part(void *context, int part, size_t from_work, size_t to_work)
{
    (void)part;
    const reducer *r = context;
    size_t begin = segment_at_work(&r->job->list, from_work);
    size_t end = segment_at_work(&r->job->list, to_work);
    bool searches = r->job->how.kind == WKI_LEAST_KEY;
#define SEARCH(TYPE)                                                                               \
    if (searches && WKI_KEY_CLASS(r->job->type) == (TYPE))                                         \
        reduce_typed(WKI_LEAST_KEY, TYPE, r, begin, end);
    WKI_EACH_KEY_CLASS(SEARCH)
#define SUM(TYPE)                                                                                  \
    if (!searches && r->job->type == (TYPE))                                                       \
        reduce_typed(wki_type_is_float(TYPE) ? WKI_REAL_SUM : WKI_EXACT_SUM, TYPE, r, begin, end);
    WKI_EACH_TYPE(SUM)
}

wk_status wki_cpu_reduce_segments(wk_context *ctx, const wki_segment_reduction *job,
                                  wki_layout *scratch)
{
    if (wki_planning(scratch))
        return WK_OK;
    size_t work = work_of(&job->list);
    reducer r = {job, ctx->simd};
    wki_in_parts(wki_vector_threads(ctx, 8 * work), work, reduce_part, &r);
    return WK_OK;
}

wk_status wki_cpu_reduce_runs(wk_context *ctx, const wki_segment_reduction *job,
                              wki_layout *scratch)
{
    wki_run_job runs = *job->runs;
    runs.starts = wki_layout_take(scratch, runs.count + 1, sizeof *runs.starts);
    wk_status st = wki_cpu_find_runs(ctx, &runs, scratch);
    if (st != WK_OK || wki_planning(scratch))
        return st;
    runs.starts[*runs.run_count] = (int64_t)runs.count;
    wki_segment_reduction segments = *job;
    segments.list.segment_count = *runs.run_count;
    segments.list.offsets = runs.starts;
    segments.list.offset_type = WK_I64;
    return wki_cpu_reduce_segments(ctx, &segments, scratch);
}

static void scan_part(void *context, int part, size_t from_work, size_t to_work)
{
    (void)part;
    const wki_segment_scan *job = context;
    size_t size = wki_type_bytes(job->type);
    size_t end = segment_at_work(&job->list, to_work);
    for (size_t s = segment_at_work(&job->list, from_work); s < end; s++) {
        wki_extent extent = wki_segment_at(&job->list, s);
        if (extent.count > 0)
            wki_cpu_scan_part(&job->how,
                              (wki_vectors){.type = job->type,
                                            .count = extent.count,
                                            .x = (const char *)job->in + extent.first * size,
                                            .out = (char *)job->out + extent.first * size},
                              NULL);
    }
}

wk_status wki_cpu_scan_segments(wk_context *ctx, const wki_segment_scan *job, wki_layout *scratch)
{
    if (wki_planning(scratch))
        return WK_OK;
    size_t work = work_of(&job->list);
    wki_in_parts(wki_vector_threads(ctx, 32 * work), work, scan_part, (void *)job);
    return WK_OK;
}
