/* The jobs of the primitives' OpenCL kernels, where a shared one does not serve as it is. */
#ifndef WKI_PRIMITIVES_OPENCL_JOBS_H
#define WKI_PRIMITIVES_OPENCL_JOBS_H

#ifdef WKI_OPENCL_C
#include "primitives/opencl/exact_sum.cl"
#endif

#include "primitives/compact.h"
#include "primitives/histogram.h"
#include "primitives/segments.h"

enum { WKI_AXPY_ITEM_ELEMENTS = 4 };

typedef struct {
    wki_vectors all;
    wk_number alpha;
    float narrow_alpha, unused; /* for a device without doubles */
} wki_axpy_launch;

typedef struct {
    wki_vectors all;
    wki_bins bins;
} wki_histogram_launch;

/* A work-group leaves one partial: that of its columns, or of its share of the earlier partials. */
typedef struct {
    wki_vectors all;
    wki_reduction how;
    size_t first; /* the position of all.x in the whole array */
    WKI_GLOBAL const wki_partial *earlier;
    size_t earlier_count;
    WKI_GLOBAL wki_partial *partials;
} wki_reduce_launch;

/* A whole array has totals, which are the carry and then one for each tile. Segments have a list.
 */
typedef struct {
    wki_segment_scan scan;
    WKI_GLOBAL wk_number *totals;
    WKI_GLOBAL uint32_t *wraps; /* reports, or NULL */
    bool has_carry;
} wki_scan_launch;

enum { WKI_SHORT_SCAN_RUNS = 8 }; /* a work-item scans a segment of up to so many by itself */

/* Integers have no tree to follow, and a run of them must fit the registers. */
WKI_SHARED size_t wki_opencl_run_count(wk_type type)
{
    return WKI_RUN_BYTES / wki_max(wki_type_bytes(type), wki_type_is_float(type) ? 2 : 4);
}

typedef struct {
    wki_segment_reduction reduction;
    WKI_GLOBAL const size_t *live_segments; /* may be NULL */
} wki_segment_launch;

enum { WKI_ITEM_FLAGS = 16 }; /* of a tile, for each work-item */

/* With no items, the kept ones' positions are written, as size_t. */
typedef struct {
    wki_compaction compaction;
    WKI_GLOBAL uint64_t *tile_counts;
} wki_compact_launch;

/* heads has each run's first index, and then the count. */
typedef struct {
    wki_run_job runs;
    wki_key_order order;
    WKI_GLOBAL uint8_t *is_head;
    WKI_GLOBAL size_t *heads;
} wki_run_launch;

/* A work-item copies so much of one item. */
enum { WKI_GATHERED_BYTES = 32 };

#ifndef WKI_OPENCL_C
/* Work-groups that stride over the segments and take those with more than so many elements. */
static inline size_t wki_opencl_groups_for_long(const wki_segment_list *list, size_t short_count)
{
    if (!list->offsets)
        return list->row_length > short_count ? list->segment_count : 0;
    return wki_min(wki_min(list->segment_count, list->count / (short_count + 1)), 16384);
}

/* wki_opencl_find_runs, which leaves the heads in scratch memory. */
wk_status wki_opencl_find_heads(wk_context *ctx, const wki_run_job *job, wki_layout *scratch,
                                size_t **d_heads);
#endif

#endif
