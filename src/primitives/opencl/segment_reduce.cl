/* Reductions by segment, along the tree of segments.h: a work-item takes a short segment, and a
 * work-group a long one. Macros: KIND, KIND_IS_REAL and IN_FIXED_POINT. */
#include "primitives/opencl/partials.cl"
#if IN_FIXED_POINT
#include "primitives/opencl/fixed_sum.cl"
#endif

enum { COLUMNS = WKI_SEGMENT_COLUMNS };

INLINE wki_extent extent_of(const wki_segment_reduction *job, size_t s)
{
    wki_extent column = {s, job->list.row_length};
    return job->by_columns ? column : wki_segment_at(&job->list, s);
}

INLINE bool is_short(const wki_segment_reduction *job, wki_extent extent)
{
    return !job->x || extent.count <= WKI_SHORT_SEGMENT;
}

/* The positions from first up to end, so many apart. */
static wki_partial reduce_column(const wki_segment_reduction *job, wki_extent extent, size_t first,
                                 size_t end, size_t step)
{
    wki_accumulator own = wki_no_accumulator(KIND);
    for (size_t i = first; job->x && i < end; i += step)
        wki_accumulate(KIND, job->type, &job->how, job->x, wki_index_in(job, extent, i), i, &own);
    return wki_accumulated(KIND, &own);
}

#if IN_FIXED_POINT
/* As a least key, so that partials merge. */
INLINE wki_partial greatest_of(const wki_segment_reduction *job, wki_extent extent, size_t first,
                               size_t step)
{
    wki_term_span span = wki_no_terms();
    for (size_t i = first; i < extent.count; i += step)
        wki_span_term(wki_real_at(job->type, job->x, extent.first + i), &span);
    return exact_of(~as_ulong(span.greatest), 0, false);
}

INLINE wki_partial sum_fixed(const wki_segment_reduction *job, wki_extent extent, size_t first,
                             size_t step, double greatest)
{
    wki_partial sum = wki_no_partial(WKI_EXACT_SUM);
    for (size_t i = first; i < extent.count; i += step)
        sum = wki_add_exact(sum,
                            fixed_term(wki_real_at(job->type, job->x, extent.first + i), greatest));
    return sum;
}

INLINE wki_partial reduce_short(const wki_segment_reduction *job, wki_extent extent)
{
    double greatest = as_double(~greatest_of(job, extent, 0, 1).best.key);
    return fixed_total(sum_fixed(job, extent, 0, 1, greatest), greatest, job->how.skip_nan);
}

INLINE wki_partial reduce_long(const wki_segment_reduction *job, wki_extent extent,
                               local wki_partial *all)
{
    wki_partial own = greatest_of(job, extent, item_in_group(), GROUP);
    double greatest = as_double(~merge_in_group(WKI_LEAST_KEY, own, all).best.key);
    own = sum_fixed(job, extent, item_in_group(), GROUP, greatest);
    return fixed_total(merge_in_group(WKI_EXACT_SUM, own, all), greatest, job->how.skip_nan);
}
#elif KIND_IS_REAL
INLINE wki_partial reduce_short(const wki_segment_reduction *job, wki_extent extent)
{
    wki_partial c[4];
    for (int i = 0; i < 4; i++)
        c[i] = reduce_column(job, extent, i, extent.count, 4);
    return wki_merge_partials(KIND, wki_merge_partials(KIND, c[0], c[2]),
                              wki_merge_partials(KIND, c[1], c[3]));
}

/* Work-item i holds the column of the pieces' sums that is i, for i below COLUMNS. */
INLINE wki_partial reduce_long(const wki_segment_reduction *job, wki_extent extent,
                               local wki_partial *all)
{
    enum { PIECES = GROUP / COLUMNS };
    uint item = item_in_group();
    wki_partial own = wki_no_partial(KIND);
    for (size_t piece = 0; piece * WKI_SEGMENT_PIECE < extent.count; piece += PIECES) {
        size_t first = (piece + item / COLUMNS) * WKI_SEGMENT_PIECE;
        all[item] = reduce_column(job, extent, first + item % COLUMNS,
                                  wki_min(first + WKI_SEGMENT_PIECE, extent.count), COLUMNS);
        merge_in_pairs(KIND, all, COLUMNS);
        uint place = item - piece % COLUMNS;
        if (place < PIECES)
            own = wki_merge_partials(KIND, own, all[place * COLUMNS]);
        SYNC();
    }
    return merge_in_group(KIND, own, all);
}
#else
INLINE wki_partial reduce_short(const wki_segment_reduction *job, wki_extent extent)
{
    return reduce_column(job, extent, 0, extent.count, 1);
}

INLINE wki_partial reduce_long(const wki_segment_reduction *job, wki_extent extent,
                               local wki_partial *all)
{
    wki_partial own = reduce_column(job, extent, item_in_group(), extent.count, GROUP);
    return merge_in_group(KIND, own, all);
}
#endif

static void finish(const wki_segment_reduction *job, size_t s, wki_extent extent, wki_partial total)
{
    wki_put_result(job, s, wki_segment_result(KIND, job, s, extent, total));
}

INLINE size_t segment_count(const wki_segment_launch *job)
{
    return job->live_segments ? *job->live_segments : job->reduction.list.segment_count;
}

KERNEL(reduce_short_segments)
{
    TAKE_JOB(job);
    size_t s = get_global_id(0);
    if (s >= segment_count(&job))
        return;
    wki_extent extent = extent_of(&job.reduction, s);
    if (is_short(&job.reduction, extent))
        finish(&job.reduction, s, extent, reduce_short(&job.reduction, extent));
}

KERNEL(reduce_long_segments)
{
    TAKE_JOB(job);
    local wki_partial all[GROUP];
    size_t count = segment_count(&job);
    for (size_t s = get_group_id(0); s < count; s += get_num_groups(0)) {
        wki_extent extent = extent_of(&job.reduction, s);
        if (is_short(&job.reduction, extent))
            continue;
        wki_partial total = reduce_long(&job.reduction, extent, all);
        if (item_in_group() == 0)
            finish(&job.reduction, s, extent, total);
    }
}
