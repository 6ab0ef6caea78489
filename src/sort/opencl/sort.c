/* The OpenCL back end's sort. It brings any shape to the radix sort of rows (radix.h). What that
 * cannot carry is fetched by the keys' positions, and segments are one sort of all the keys, and
 * then a stable one by the segments that they came from. */
#include "sort/sort.h"

#include "backends/opencl/launch.h"
#include "core/arrays.h"
#include "primitives/compact.h"
#include "sort/opencl/positions.h"
#include "sort/opencl/radix.h"
#include "sort/segments.h"

extern const char wki_positions_cl[];

#define JOB wki_position_pass
static const wki_opencl_source POSITIONS = {
    WKI_SOURCE_OF(positions, JOB),
    .pointers = {WKI_POINTER(offsets), WKI_POINTER(live_count), WKI_POINTER(positions),
                 WKI_POINTER(labels), WKI_POINTER(order), WKI_POINTER(reports)}};

/* The kernels count in 32 bits, and a stripe may end some tiles past the keys. */
#define MOST_KEYS ((size_t)4000000000)

static wk_status launch(wk_context *ctx, const char *kernel, size_t items,
                        const wki_position_pass *pass)
{
    return wki_opencl_launch(ctx, &POSITIONS, NULL, kernel, wki_opencl_groups_for(ctx, items),
                             pass);
}

static wk_status check_offsets(wk_context *ctx, wki_position_pass pass)
{
    size_t segment = SIZE_MAX, ends[2] = {0, 0};
    pass.reports = wki_opencl_reports(ctx);
    wk_status st = launch(ctx, "check_offsets", pass.segment_count, &pass);
    if (st == WK_OK)
        st = wki_opencl_least_report(ctx, &segment);
    if (segment == SIZE_MAX)
        return st;
    for (size_t i = 0; i < 2 && st == WK_OK; i++)
        st = wki_gpu_copy(ctx, &ends[i], WK_HOST,
                          (const char *)pass.offsets + (segment + i) * pass.offset_bytes, WK_DEVICE,
                          pass.offset_bytes);
    return st == WK_OK ? wki_refuse_segment(ctx, segment, ends[0], ends[1], pass.count) : st;
}

static wk_status sort_by_segment(wk_context *ctx, const wki_position_pass *pass,
                                 wki_layout *scratch)
{
    wki_radix_sort sort = {
        .type = WK_U32,
        .writes_keys = true,
        .key_bits = 64 - (unsigned)__builtin_clzll(pass->segment_count + 1),
        .payload_bytes = sizeof *pass->positions,
        .rows = 1,
        .row_length = pass->count,
        .arrays = {pass->labels, pass->positions, pass->labels, pass->positions, NULL}};
    const char *method = NULL;
    wk_status st =
        wki_planning(scratch) ? WK_OK : launch(ctx, "label_positions", pass->count, pass);
    return st == WK_OK ? wki_opencl_radix_sort(ctx, &sort, scratch, &method) : st;
}

static wk_status fetch(wk_context *ctx, const wki_position_pass *pass, size_t row_length,
                       const void *items, void *sorted, size_t item_bytes, void *spare)
{
    wki_gathering job = {.count = row_length,
                         .item_size = item_bytes,
                         .items = items,
                         .index_type = WK_U32,
                         .index_count = pass->count,
                         .row_indices = row_length,
                         .indices = pass->positions,
                         .live_count = pass->live_count,
                         .out = sorted};
    return wki_opencl_rearrange(ctx, job, spare);
}

static wk_status sort_by_positions(wk_context *ctx, const wki_sort_shape *shape,
                                   const wki_sort_arrays *a, wki_radix_sort sort,
                                   wki_layout *scratch, const char **method)
{
    bool has_segments = shape->offset_bytes, runs = !wki_planning(scratch);
    size_t key_bytes = has_segments && shape->writes_keys ? wki_type_bytes(shape->type) : 0;
    wki_position_pass pass = {.count = shape->count,
                              .segment_count = shape->segment_count,
                              .offset_bytes = shape->offset_bytes,
                              .order_bytes = shape->order_bytes,
                              .order_from_zero = shape->order_from_zero,
                              .offsets = a->offsets,
                              .live_count = sort.arrays.live_count,
                              .order = a->order};
    pass.positions = wki_layout_take(scratch, shape->count, sizeof *pass.positions);
    pass.labels = has_segments ? wki_layout_take(scratch, shape->count, sizeof *pass.labels) : NULL;
    wki_layout by_key = *scratch, by_segment = *scratch;
    void *spare = wki_layout_take(scratch, shape->count, wki_max(key_bytes, shape->value_size));

    wk_status st =
        runs && shape->segment_count && !shape->no_wait ? check_offsets(ctx, pass) : WK_OK;
    sort.payload_bytes = sizeof *pass.positions;
    sort.arrays.sorted_payloads = pass.positions;
    sort.writes_keys = sort.writes_keys && !has_segments;
    sort.arrays.sorted_keys = sort.writes_keys ? sort.arrays.sorted_keys : NULL;
    if (st == WK_OK)
        st = wki_opencl_radix_sort(ctx, &sort, &by_key, method);
    if (st == WK_OK && has_segments)
        st = sort_by_segment(ctx, &pass, &by_segment);
    wki_layout_cover(scratch, &by_key);
    wki_layout_cover(scratch, &by_segment);
    if (st == WK_OK && runs && (has_segments || shape->order_bytes))
        st = launch(ctx, "write_order", pass.count, &pass);
    if (st == WK_OK && runs && key_bytes)
        st = fetch(ctx, &pass, sort.row_length, a->keys, a->sorted_keys, key_bytes, spare);
    if (st == WK_OK && runs && shape->value_size)
        st = fetch(ctx, &pass, sort.row_length, a->values, a->sorted_values, shape->value_size,
                   spare);
    return st;
}

static wk_status plan_or_sort(wk_context *ctx, const wki_sort_shape *shape,
                              const wki_sort_arrays *a, bool values_are_aligned,
                              wki_layout *scratch, const char **method)
{
    size_t length = wki_longest_sort(shape);
    wki_radix_sort sort = {.type = shape->type,
                           .descending = shape->descending,
                           .stable = wki_sort_is_stable(shape),
                           .may_wait = !shape->no_wait,
                           .writes_keys = shape->writes_keys,
                           .key_bits = shape->key_bits,
                           .rows = shape->count / length,
                           .row_length = length,
                           .arrays = {.keys = a->keys,
                                      .sorted_keys = shape->writes_keys ? a->sorted_keys : NULL,
                                      .live_count = shape->has_live_count ? a->live_count : NULL}};
    bool carries_values = values_are_aligned && !shape->order_bytes &&
                          (shape->value_size == 4 || shape->value_size == 8);
    if (shape->offset_bytes || (shape->value_size && !carries_values))
        return sort_by_positions(ctx, shape, a, sort, scratch, method);
    sort.payload_bytes = shape->order_bytes ? sizeof(uint32_t) : shape->value_size;
    sort.widens = shape->order_bytes == 8;
    sort.arrays.payloads = carries_values ? a->values : NULL;
    sort.arrays.sorted_payloads = carries_values       ? a->sorted_values
                                  : shape->order_bytes ? a->order
                                                       : NULL;
    return wki_opencl_radix_sort(ctx, &sort, scratch, method);
}

/* A shape does not say how its values are aligned, so this allows for both ways. Too many keys ask
 * for more than there is, so that they are sorted in pieces where that can be done. */
size_t wki_opencl_sort_scratch_bytes(const wk_context *ctx, const wki_sort_shape *shape)
{
    if (wki_max(shape->count, shape->segment_count) > MOST_KEYS)
        return WKI_MAX_ARRAY_BYTES;
    wki_layout layouts[2] = {{NULL, 0}, {NULL, 0}};
    const char *method = NULL;
    for (int aligned = 0; aligned < 2; aligned++)
        plan_or_sort((wk_context *)ctx, shape, &(wki_sort_arrays){0}, aligned, &layouts[aligned],
                     &method);
    return wki_max(wki_max(layouts[0].bytes, layouts[1].bytes), WKI_SCRATCH_ALIGNMENT);
}

wk_status wki_opencl_sort(wk_context *ctx, const wki_sort_shape *shape,
                          const wki_sort_arrays *arrays, void *d_scratch, const char **method)
{
    uintptr_t addresses = (uintptr_t)arrays->values | (uintptr_t)arrays->sorted_values;
    return plan_or_sort(ctx, shape, arrays, shape->value_size && addresses % shape->value_size == 0,
                        &(wki_layout){d_scratch, 0}, method);
}
