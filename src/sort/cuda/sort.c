/* The CUDA back end's sort. It brings any shape to those that the methods take (run.h): it checks
 * the offsets, fetches other values by the keys' order, and takes huge arrays in batches. */
#include "core/placement/placer.h"
#include "sort/classes.h"
#include "sort/cuda/methods.h"
#include "sort/cuda/passes.h"
#include "sort/segments.h"

/* ---- One batch ---- */

static bool may_carry_values(const wki_sort_shape *shape)
{
    return shape->value_size == 0 ||
           (!shape->order_bytes && (shape->value_size == 4 || shape->value_size == 8));
}

/* The sort that finds the keys' order in place of moving the values. */
static wki_sort_shape shape_of_order(const wki_sort_shape *shape)
{
    wki_sort_shape by_order = *shape;
    by_order.value_size = 0;
    by_order.order_bytes = shape->count <= UINT32_MAX ? 4 : 8;
    by_order.order_from_zero = true;
    return by_order;
}

static wki_sort_plan plan_of(const wk_context *ctx, const wki_sort_shape *shape)
{
    wki_sort_plan plan = {0};
    if ((wki_model_for(ctx->placer, 1)->cub_sorts & wki_class_of_sort(shape)) &&
        wki_add_sort_method(wki_cuda_of(ctx), shape, WKI_CUB_SORT, &plan))
        return plan;
    return wki_choose_sort_plan(wki_cuda_of(ctx), shape);
}

/* A shape does not say how its values are aligned, so this allows for both ways. */
static size_t batch_scratch_bytes(const wk_context *ctx, const wki_sort_shape *shape)
{
    size_t bytes = may_carry_values(shape) ? plan_of(ctx, shape).scratch_bytes : 0;
    if (shape->value_size == 0)
        return bytes;
    wki_sort_shape by_order = shape_of_order(shape);
    wki_layout layout = {NULL, 0};
    wki_layout_take(&layout, shape->count, by_order.order_bytes);
    wki_layout_take(
        &layout, wki_max(plan_of(ctx, &by_order).scratch_bytes, shape->count * shape->value_size),
        1);
    return wki_max(bytes, layout.bytes);
}

static cudaError_t sort_as_it_is(const wk_context *ctx, const wki_sort_run *run,
                                 const char **method)
{
    wki_sort_plan plan = plan_of(ctx, run->shape);
    return wki_run_sort_plan(run, &plan, method);
}

static cudaError_t sort_batch(const wk_context *ctx, const wki_sort_run *run, const char **method)
{
    const wki_sort_shape *shape = run->shape;
    const wki_sort_arrays *arrays = run->arrays;
    uintptr_t addresses = (uintptr_t)arrays->values | (uintptr_t)arrays->sorted_values;
    if (may_carry_values(shape) && (shape->value_size == 0 || addresses % shape->value_size == 0))
        return sort_as_it_is(ctx, run, method);

    wki_sort_shape by_order = shape_of_order(shape);
    wki_layout layout = {run->d_scratch, 0};
    wki_sort_arrays with_order = *arrays;
    with_order.order = wki_layout_take(&layout, shape->count, by_order.order_bytes);
    wki_sort_run inner = *run;
    inner.shape = &by_order;
    inner.arrays = &with_order;
    inner.d_scratch = wki_layout_take(&layout, 0, 1);
    wki_permutation order = {with_order.order, by_order.order_bytes, shape->count,
                             shape->has_live_count ? arrays->live_count : NULL, run->d_fault};
    cudaError_t error = sort_as_it_is(ctx, &inner, method);
    if (error == cudaSuccess)
        error = wki_permute(run->gpu, arrays->sorted_values, arrays->values, shape->value_size,
                            order, inner.d_scratch);
    return error == cudaSuccess && shape->order_bytes ? wki_write_order(run, order) : error;
}

/* ---- Rows, segments or a live count among more keys than one batch may have ---- */

static bool needs_batches(const wki_cuda_device *gpu, const wki_sort_shape *shape)
{
    return !wki_sort_is_whole(shape) &&
           wki_max(shape->count, shape->segment_count) > gpu->most_indexed_items;
}

static wki_sort_shape whole_of(const wki_sort_shape *shape, size_t count)
{
    wki_sort_shape whole = *shape;
    whole.count = count;
    whole.row_length = whole.offset_bytes = whole.segment_count = 0;
    whole.has_live_count = false;
    return whole;
}

static wki_sort_shape batch_of(const wki_sort_shape *shape, size_t count, size_t segments)
{
    wki_sort_shape batch = *shape;
    batch.count = count;
    batch.segment_count = segments;
    return segments == 1 || shape->row_length == count ? whole_of(shape, count) : batch;
}

static void *past(const void *items, size_t count, size_t item_bytes)
{
    return items ? (char *)items + count * item_bytes : NULL;
}

/* Sorts the keys from first on as that shape, with the offsets from that segment on. */
static wk_status sort_part(wk_context *ctx, const wki_sort_run *all, wki_sort_shape shape,
                           size_t first, size_t segment, const char **method)
{
    const wki_sort_arrays *a = all->arrays;
    size_t key_bytes = wki_type_bytes(shape.type);
    wki_sort_arrays arrays = {past(a->keys, first, key_bytes),
                              past(a->values, first, shape.value_size),
                              past(a->offsets, segment, shape.offset_bytes),
                              past(a->sorted_keys, first, key_bytes),
                              past(a->sorted_values, first, shape.value_size),
                              past(a->order, first, shape.order_bytes),
                              NULL};
    wki_sort_run run = {all->gpu, &shape, &arrays, all->d_scratch, all->d_fault, first};
    cudaError_t error = shape.count ? sort_batch(ctx, &run, method) : cudaSuccess;
    if (error == cudaSuccess && shape.count && shape.order_bytes && shape.order_from_zero)
        error = wki_shift_order(all->gpu, arrays.order, shape.order_bytes, shape.count, first);
    return wki_cuda_check(ctx, error, "sorting");
}

static wk_status read_offset(wk_context *ctx, const wki_sort_run *run, size_t index, size_t *offset)
{
    size_t bytes = run->shape->offset_bytes;
    *offset = 0;
    return wki_gpu_copy(ctx, offset, WK_HOST, past(run->arrays->offsets, index, bytes), WK_DEVICE,
                        bytes);
}

/* Keys outside every segment are a batch with none. */
static wk_status copy_outside(wk_context *ctx, const wki_sort_run *run, size_t first, size_t end,
                              const char **method)
{
    wk_status st = WK_OK;
    for (size_t most = run->gpu->most_indexed_items; st == WK_OK && first < end; first += most) {
        wki_sort_shape shape = batch_of(run->shape, wki_min(end - first, most), 0);
        shape.order_from_zero = true;
        st = sort_part(ctx, run, shape, first, 0, method);
    }
    return st;
}

static wk_status sort_segments_in_batches(wk_context *ctx, const wki_sort_run *run,
                                          const char **method)
{
    size_t most = run->gpu->most_indexed_items, segments = run->shape->segment_count, first = 0;
    wk_status st = segments ? read_offset(ctx, run, 0, &first) : WK_OK;
    if (st == WK_OK)
        st = copy_outside(ctx, run, 0, first, method);
    for (size_t segment = 0; st == WK_OK && segment < segments;) {
        size_t taken = wki_min(segments - segment, most), end = 0;
        while ((st = read_offset(ctx, run, segment + taken, &end)) == WK_OK && end - first > most &&
               taken > 1)
            taken /= 2;
        if (st == WK_OK)
            st = sort_part(ctx, run, batch_of(run->shape, end - first, taken), first, segment,
                           method);
        first = end;
        segment += taken;
    }
    return st == WK_OK ? copy_outside(ctx, run, first, run->shape->count, method) : st;
}

static size_t keys_in_batch_of_rows(const wki_cuda_device *gpu, const wki_sort_shape *shape)
{
    return wki_max(gpu->most_indexed_items / shape->row_length, 1) * shape->row_length;
}

static wk_status sort_in_batches(wk_context *ctx, const wki_sort_run *run, const char **method)
{
    const wki_sort_shape *shape = run->shape;
    if (shape->offset_bytes)
        return sort_segments_in_batches(ctx, run, method);
    size_t count = shape->count;
    if (shape->has_live_count) {
        wk_status st =
            wki_gpu_copy(ctx, &count, WK_HOST, run->arrays->live_count, WK_DEVICE, sizeof count);
        return st == WK_OK ? sort_part(ctx, run, whole_of(shape, wki_min(count, shape->count)), 0,
                                       0, method)
                           : st;
    }
    wk_status st = WK_OK;
    size_t step = keys_in_batch_of_rows(run->gpu, shape);
    for (size_t first = 0; st == WK_OK && first < count; first += step)
        st =
            sort_part(ctx, run, batch_of(shape, wki_min(step, count - first), 0), first, 0, method);
    return st;
}

/* Batches of segments may have any count, and a shorter one may take a method with more tables. The
 * allowance covers those, since the largest count that each method takes is asked here. */
static size_t scratch_for_batches(const wk_context *ctx, const wki_sort_shape *shape)
{
    const wki_cuda_device *gpu = wki_cuda_of(ctx);
    size_t most = wki_min(gpu->most_indexed_items, shape->count), bytes = 0;
    size_t count = shape->row_length ? keys_in_batch_of_rows(gpu, shape) : most;
    wki_sort_shape shapes[] = {
        batch_of(shape, count, wki_min(shape->segment_count, gpu->most_indexed_items)),
        whole_of(shape, wki_longest_sort(shape)),
        whole_of(shape, wki_min(most, wki_longest_sort(shape)))};
    for (size_t i = 0; i < WKI_COUNT_OF(shapes); i++) {
        shapes[i].has_live_count = false;
        bytes = wki_max(bytes, batch_scratch_bytes(ctx, &shapes[i]));
    }
    return bytes + bytes / 8 + 64 * WKI_MIB;
}

/* ---- The entry ---- */

size_t wki_cuda_sort_scratch_bytes(const wk_context *ctx, const wki_sort_shape *shape)
{
    const wki_cuda_device *gpu = wki_cuda_of(ctx);
    size_t bytes = needs_batches(gpu, shape) ? scratch_for_batches(ctx, shape)
                                             : batch_scratch_bytes(ctx, shape);
    return bytes + (shape->offset_bytes ? WKI_SCRATCH_ALIGNMENT : 0);
}

static wk_status start_checking_offsets(wk_context *ctx, wki_sort_run *run)
{
    unsigned long long *d_fault = run->d_scratch;
    run->d_fault = d_fault;
    run->d_scratch = past(d_fault, WKI_SCRATCH_ALIGNMENT, 1);
    return wki_cuda_check(ctx, wki_check_offsets(run, d_fault), "checking offsets");
}

static wk_status refuse_bad_offsets(wk_context *ctx, const wki_sort_run *run)
{
    if (!run->d_fault || run->shape->no_wait)
        return WK_OK;
    unsigned long long fault = 0;
    wk_status st = wki_gpu_copy(ctx, &fault, WK_HOST, run->d_fault, WK_DEVICE, sizeof fault);
    size_t ends[2] = {0, 0};
    for (size_t i = 0; i < 2 && fault && st == WK_OK; i++)
        st = read_offset(ctx, run, ~fault + i, &ends[i]);
    return st == WK_OK && fault
               ? wki_refuse_segment(ctx, ~fault, ends[0], ends[1], run->shape->count)
               : st;
}

wk_status wki_cuda_sort(wk_context *ctx, const wki_sort_shape *shape, const wki_sort_arrays *arrays,
                        void *d_scratch, const char **method)
{
    wki_sort_run run = {wki_cuda_of(ctx), shape, arrays, d_scratch, NULL, 0};
    bool in_batches = needs_batches(run.gpu, shape);
    if (in_batches && shape->no_wait && !shape->row_length)
        return wki_fail(
            ctx, WK_BAD_ARGUMENT,
            "with offsets or live_count, WK_NO_WAIT takes at most %zu keys and segments",
            run.gpu->most_indexed_items);
    wk_status st = shape->offset_bytes ? start_checking_offsets(ctx, &run) : WK_OK;
    /* The kernels do nothing after a fault, so only the host's own use of offsets must wait. */
    if (st == WK_OK && !in_batches)
        st = wki_cuda_check(ctx, sort_batch(ctx, &run, method), "sorting");
    if (st == WK_OK)
        st = refuse_bad_offsets(ctx, &run);
    return st == WK_OK && in_batches ? sort_in_batches(ctx, &run, method) : st;
}
