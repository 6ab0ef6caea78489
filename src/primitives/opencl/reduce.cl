/* Reductions, along the tree of reduce.h: a work-item takes one column of a leaf.
 * Macros: TYPE, KIND and HAS_Y. */
#include "primitives/opencl/partials.cl"

INLINE void add_term(const wki_reduce_launch *job, size_t i, wki_accumulator *into)
{
    const wki_reduction *how = &job->how;
    if (KIND == WKI_EXACT_SUM) {
        wki_add_exact_term(TYPE, HAS_Y, job->all.x, job->all.y, i, &into->exact);
    } else if (KIND == WKI_LEAST_KEY) {
        wki_accumulate(KIND, TYPE, how, job->all.x, i, job->first + i, into);
    } else {
        double a = wki_real_at(TYPE, job->all.x, i);
        double b = HAS_Y ? wki_real_at(TYPE, job->all.y, i) : a;
        double scale = i % 2 ? how->scale[1] : how->scale[0];
        bool skips = how->careful && how->skip_nan && (isnan(a) || isnan(b));
        a = how->careful ? a * scale : a;
        b = how->careful ? b * scale : b;
        into->partial.real.sum += skips ? 0 : HAS_Y ? a * b : a;
        into->partial.real.skipped += skips;
    }
}

KERNEL(reduce_columns)
{
    TAKE_JOB(job);
    local wki_partial all[GROUP];
    const size_t columns = WKI_ROW_BYTES / wki_type_bytes(TYPE);
    size_t column = get_group_id(0) * GROUP + item_in_group();
    size_t top = column / columns * columns * WKI_LEAF_ROWS + column % columns;
    wki_accumulator own = wki_no_accumulator(KIND);
    if (top + (WKI_LEAF_ROWS - 1) * columns < job.all.count) {
#pragma unroll
        for (int row = 0; row < WKI_LEAF_ROWS; row++)
            add_term(&job, top + row * columns, &own);
    } else {
        for (size_t i = top; i < job.all.count; i += columns)
            add_term(&job, i, &own);
    }
    wki_partial total = merge_in_group(KIND, wki_accumulated(KIND, &own), all);
    if (item_in_group() == 0)
        job.partials[get_group_id(0)] = total;
}

KERNEL(merge_partials)
{
    TAKE_JOB(job);
    local wki_partial all[GROUP];
    size_t i = get_group_id(0) * GROUP + item_in_group();
    wki_partial own = wki_no_partial(KIND);
    if (i < job.earlier_count)
        own = job.earlier[i];
    wki_partial total = merge_in_group(KIND, own, all);
    if (item_in_group() == 0)
        job.partials[get_group_id(0)] = total;
}
