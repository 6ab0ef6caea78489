/* The GPU sorts one piece after another into runs in host scratch. The CPU merges those two by two,
 * back and forth between there and the caller's arrays. Where positions are wanted they travel as
 * the pieces' values, and any real values are gathered by them at the end. */
#include "sort/out_of_core.h"

#include "sort/gather.h"
#include "sort/merge/merge.h"
#include "sort/shapes.h"

#include <string.h>

/* With less in a piece, the calls to the GPU would take far longer than the sorting. */
#define LEAST_PIECE_BYTES (16 * WKI_KIB)

typedef struct {
    char *keys, *payloads;
} columns;

typedef struct {
    const wki_sort_shape *shape;
    const wki_sort_arrays *arrays;
    wk_memory keys_kind, values_kind;
    size_t key_bytes, payload_bytes;
    size_t run_keys; /* in every run but the last */
    columns runs, result, on_gpu;
    void *spare_values, *d_scratch;
} piecework;

static wki_sort_shape shape_of_piece(const piecework *w, size_t count)
{
    return (wki_sort_shape){.type = w->shape->type,
                            .descending = w->shape->descending,
                            .count = count,
                            .writes_keys = true,
                            .value_size = w->payload_bytes,
                            .key_bits = w->shape->key_bits};
}

static size_t scratch_for_piece(const wk_context *ctx, const piecework *w, size_t count)
{
    wki_sort_shape piece = shape_of_piece(w, count);
    return count ? wki_sort_backends[ctx->backend->id].scratch_bytes(ctx, &piece) : 0;
}

static size_t lay_out_gpu(const wk_context *ctx, piecework *w, void *base)
{
    wki_layout layout = {base, 0};
    w->on_gpu.keys = wki_layout_take(&layout, w->run_keys, w->key_bytes);
    if (w->payload_bytes)
        w->on_gpu.payloads = wki_layout_take(&layout, w->run_keys, w->payload_bytes);
    /* The shorter last piece may be sorted by a method that needs more. */
    size_t bytes = wki_max(scratch_for_piece(ctx, w, w->run_keys),
                           scratch_for_piece(ctx, w, w->shape->count % w->run_keys));
    w->d_scratch = wki_layout_take(&layout, bytes, 1);
    return layout.bytes;
}

static size_t lay_out_host(piecework *w, void *base)
{
    const wki_sort_arrays *a = w->arrays;
    size_t count = w->shape->count;
    wki_layout layout = {base, 0};
    w->runs.keys = wki_layout_take(&layout, count, w->key_bytes);
    w->runs.payloads = wki_layout_take(&layout, count, w->payload_bytes);
    w->result.keys =
        a->sorted_keys ? a->sorted_keys : wki_layout_take(&layout, count, w->key_bytes);
    w->result.payloads = a->order ? a->order : a->sorted_values;
    if (a->order && a->sorted_values == a->values)
        w->spare_values = wki_layout_take(&layout, count, w->shape->value_size);
    return layout.bytes;
}

/* Settles on few and equal pieces. What seems free cannot always be had in one block, so a failed
 * allocation is followed by a smaller one. */
static wk_status reserve_gpu(wk_context *ctx, piecework *w)
{
    size_t room = wki_scratch_room_on_gpu(ctx);
    for (size_t pieces = 2;; pieces += 1 + pieces / 16) {
        w->run_keys = wki_divide_up(w->shape->count, pieces);
        if (w->run_keys < 2 || w->run_keys * (w->key_bytes + w->payload_bytes) < LEAST_PIECE_BYTES)
            return WK_OUT_OF_MEMORY;
        size_t bytes = lay_out_gpu(ctx, w, NULL);
        if (bytes > room)
            continue;
        void *base = NULL;
        wk_status st = wki_scratch(ctx, WKI_GPU, bytes, &base);
        if (st == WK_OK)
            lay_out_gpu(ctx, w, base);
        if (st != WK_OUT_OF_MEMORY)
            return st;
        room = bytes - bytes / 4;
    }
}

static wk_status reserve_host(wk_context *ctx, piecework *w)
{
    void *base = NULL;
    wk_status st = wki_scratch(ctx, WKI_CPU, lay_out_host(w, NULL), &base);
    if (st == WK_OK)
        lay_out_host(w, base);
    return st;
}

/* ---- Runs ---- */

static wk_status copy_piece_in(wk_context *ctx, const piecework *w, size_t first, size_t count)
{
    bool has_order = w->shape->order_bytes;
    const char *payloads = has_order ? w->runs.payloads : w->arrays->values;
    wk_status st = wki_gpu_copy(ctx, w->on_gpu.keys, WK_DEVICE,
                                (const char *)w->arrays->keys + first * w->key_bytes, w->keys_kind,
                                count * w->key_bytes);
    if (st != WK_OK || !w->payload_bytes)
        return st;
    return wki_gpu_copy(ctx, w->on_gpu.payloads, WK_DEVICE, payloads + first * w->payload_bytes,
                        has_order ? WK_HOST : w->values_kind, count * w->payload_bytes);
}

static wk_status copy_piece_out(wk_context *ctx, const piecework *w, size_t first, size_t count)
{
    wk_status st = wki_gpu_copy(ctx, w->runs.keys + first * w->key_bytes, WK_HOST, w->on_gpu.keys,
                                WK_DEVICE, count * w->key_bytes);
    if (st != WK_OK || !w->payload_bytes)
        return st;
    return wki_gpu_copy(ctx, w->runs.payloads + first * w->payload_bytes, WK_HOST,
                        w->on_gpu.payloads, WK_DEVICE, count * w->payload_bytes);
}

static void number_positions(const wk_context *ctx, const piecework *w)
{
#pragma omp parallel for num_threads(wki_pass_threads(ctx, w->shape->count))
    for (size_t i = 0; i < w->shape->count; i++)
        wki_store_key(w->runs.payloads, w->payload_bytes, i, i);
}

static wk_status make_runs(wk_context *ctx, const piecework *w)
{
    size_t count = w->shape->count;
    double began = wki_phase_begin(ctx);
    const char *method = "";
    if (w->shape->order_bytes)
        number_positions(ctx, w);
    const wki_sort_arrays arrays = {.keys = w->on_gpu.keys,
                                    .values = w->on_gpu.payloads,
                                    .sorted_keys = w->on_gpu.keys,
                                    .sorted_values = w->on_gpu.payloads};
    wk_status st = WK_OK;
    for (size_t first = 0; first < count && st == WK_OK; first += w->run_keys) {
        wki_sort_shape piece = shape_of_piece(w, wki_min(w->run_keys, count - first));
        st = copy_piece_in(ctx, w, first, piece.count);
        if (st == WK_OK)
            st = wki_sort_backends[ctx->backend->id].sort(ctx, &piece, &arrays, w->d_scratch,
                                                          &method);
        if (st == WK_OK)
            st = copy_piece_out(ctx, w, first, piece.count);
        if (st == WK_OK)
            st = wki_progress(ctx, "sort pieces", first + piece.count, count);
    }
    if (st == WK_OK)
        wki_phase_end(ctx, began, "sort pieces", WKI_GPU, method);
    return st;
}

/* ---- Merging them ---- */

static wki_merge_input run_at(const piecework *w, columns all, size_t first, size_t most)
{
    first = wki_min(first, w->shape->count);
    return (wki_merge_input){all.keys + first * w->key_bytes,
                             w->payload_bytes ? all.payloads + first * w->payload_bytes : NULL,
                             wki_min(most, w->shape->count - first)};
}

/* The last round may have one run, which it copies, so that it ends in the result. */
static void merge_runs(const wk_context *ctx, const piecework *w)
{
    const wki_sort_shape *shape = w->shape;
    wki_merging m = {.order = wki_order_for(shape->type, shape->descending),
                     .key_bytes = w->key_bytes,
                     .value_size = w->payload_bytes,
                     .ignored_bits = shape->key_bits ? UINT64_MAX << shape->key_bits : 0};
    bool in_result = false;
    for (size_t width = w->run_keys; width < shape->count || !in_result;
         width *= 2, in_result = !in_result) {
        for (size_t first = 0; first < shape->count; first += 2 * width) {
            wki_merge_input to = run_at(w, in_result ? w->runs : w->result, first, 2 * width);
            m.a = run_at(w, in_result ? w->result : w->runs, first, width);
            m.b = run_at(w, in_result ? w->result : w->runs, first + width, width);
            m.keys = (void *)to.keys;
            m.values = (void *)to.values;
            wki_cpu_merge(ctx->simd, wki_pass_threads(ctx, to.count), &m);
        }
    }
}

wk_status wki_sort_out_of_core(wk_context *ctx, const wki_sort_shape *shape,
                               const wki_sort_arrays *arrays, wk_memory keys_kind,
                               wk_memory values_kind)
{
    piecework w = {.shape = shape,
                   .arrays = arrays,
                   .keys_kind = keys_kind,
                   .values_kind = values_kind,
                   .key_bytes = wki_type_bytes(shape->type),
                   .payload_bytes = shape->order_bytes ? shape->order_bytes : shape->value_size};
    wk_status st = wki_sort_is_whole(shape) ? reserve_gpu(ctx, &w) : WK_OUT_OF_MEMORY;
    if (st == WK_OK)
        st = reserve_host(ctx, &w);
    if (st == WK_OK)
        st = make_runs(ctx, &w);
    if (st != WK_OK)
        return st;
    double began = wki_phase_begin(ctx);
    merge_runs(ctx, &w);
    if (shape->order_bytes && shape->value_size)
        wki_cpu_permute(wki_pass_threads(ctx, shape->count),
                        &(wki_cpu_permutation){arrays->order, shape->order_bytes, 0, shape->count},
                        arrays->values, arrays->sorted_values, shape->value_size, w.spare_values);
    wki_phase_end(ctx, began, "merge", WKI_CPU, "merge path");
    wki_ran(ctx, WKI_GPU, "pieces, merged on the CPU");
    ctx->error[0] = '\0';
    return WK_OK;
}
