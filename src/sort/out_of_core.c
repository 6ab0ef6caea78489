/* The GPU sorts one piece after another into runs in host scratch, and the CPU merges those into
 * the caller's arrays. The pieces of an argsort are pairs of key and position, since the merge
 * needs the sorted keys too. */
#include "sort/out_of_core.h"

#include "core/device.h"
#include "sort/cpu/team.h"
#include "sort/merge/runs.h"

/* With less in a piece, the calls to the GPU would take far longer than the sorting. */
#define LEAST_PIECE_BYTES (16 * WKI_KIB)

typedef struct {
    const wki_sort_job *job;
    wk_memory keys_kind, values_kind;
    size_t key_bytes;
    int threads;
    wki_memory_runs runs;
    void *merge_scratch;
    wki_sort_job on_gpu; /* one piece */
    void *d_scratch;
} piecework;

static size_t scratch_for_piece(const wk_context *ctx, wki_sort_job piece, size_t count)
{
    piece.count = count;
    wki_sort_shape shape = wki_shape_of_job(&piece);
    return count ? wki_sort_backends[ctx->backend->id].scratch_bytes(ctx, &shape) : 0;
}

static size_t lay_out_gpu(const wk_context *ctx, piecework *w, void *base)
{
    wki_layout layout = {base, 0};
    size_t count = w->runs.run_keys;
    w->on_gpu.keys = wki_layout_take(&layout, count, w->key_bytes);
    if (w->job->value_size)
        w->on_gpu.values = wki_layout_take(&layout, count, w->job->value_size);
    /* The shorter last piece may be sorted by a method that needs more. */
    size_t bytes = wki_max(scratch_for_piece(ctx, w->on_gpu, count),
                           scratch_for_piece(ctx, w->on_gpu, w->job->count % count));
    w->d_scratch = wki_layout_take(&layout, bytes, 1);
    return layout.bytes;
}

static size_t lay_out_host(piecework *w, void *base)
{
    wki_layout layout = {base, 0};
    w->runs.keys = wki_layout_take(&layout, w->job->count, w->key_bytes);
    w->runs.values = wki_layout_take(&layout, w->job->count, w->job->value_size);
    w->merge_scratch =
        wki_layout_take(&layout, wki_merge_scratch_bytes(w->threads, w->job, w->runs.run_keys), 1);
    return layout.bytes;
}

/* Settles on few and equal pieces. What seems free cannot always be had in one block, so a failed
 * allocation is followed by a smaller one. */
static wk_status reserve_gpu(wk_context *ctx, piecework *w)
{
    size_t room = wki_scratch_room_on_gpu(ctx);
    size_t item_bytes = w->key_bytes + w->job->value_size;
    for (size_t pieces = 2;; pieces += 1 + pieces / 16) {
        w->runs.run_keys = wki_divide_up(w->job->count, pieces);
        if (w->runs.run_keys < 2 || w->runs.run_keys * item_bytes < LEAST_PIECE_BYTES)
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

static void number_positions(int threads, int64_t *positions, size_t count)
{
#pragma omp parallel for num_threads(wki_team_size(&wki_usual_cpu_limits, threads, count))
    for (size_t i = 0; i < count; i++)
        positions[i] = (int64_t)i;
}

static wk_status copy_piece_in(wk_context *ctx, const piecework *w, size_t first)
{
    const wki_sort_job *piece = &w->on_gpu;
    bool argsort = w->job->kind == WKI_SORT_ORDER;
    const char *values = argsort ? w->runs.values : w->job->values;
    wk_status st =
        wki_gpu_copy(ctx, piece->keys, WK_DEVICE, (char *)w->job->keys + first * w->key_bytes,
                     w->keys_kind, piece->count * w->key_bytes);
    if (st != WK_OK || !piece->value_size)
        return st;
    return wki_gpu_copy(ctx, piece->values, WK_DEVICE, values + first * piece->value_size,
                        argsort ? WK_HOST : w->values_kind, piece->count * piece->value_size);
}

static wk_status copy_piece_out(wk_context *ctx, const piecework *w, size_t first)
{
    const wki_sort_job *piece = &w->on_gpu;
    wk_status st = wki_gpu_copy(ctx, (char *)w->runs.keys + first * w->key_bytes, WK_HOST,
                                piece->keys, WK_DEVICE, piece->count * w->key_bytes);
    if (st != WK_OK || !piece->value_size)
        return st;
    return wki_gpu_copy(ctx, (char *)w->runs.values + first * piece->value_size, WK_HOST,
                        piece->values, WK_DEVICE, piece->count * piece->value_size);
}

static wk_status make_runs(wk_context *ctx, piecework *w)
{
    size_t count = w->job->count;
    double began = wki_phase_begin(ctx);
    const char *method = "";
    if (w->job->kind == WKI_SORT_ORDER)
        number_positions(w->threads, w->runs.values, count);
    wk_status st = WK_OK;
    for (size_t first = 0; first < count && st == WK_OK; first += w->runs.run_keys) {
        w->on_gpu.count = wki_min(w->runs.run_keys, count - first);
        st = copy_piece_in(ctx, w, first);
        wki_sort_shape shape = wki_shape_of_job(&w->on_gpu);
        wki_sort_arrays arrays = wki_arrays_of_job(&w->on_gpu);
        if (st == WK_OK)
            st = wki_sort_backends[ctx->backend->id].sort(ctx, &shape, &arrays, w->d_scratch,
                                                          &method);
        if (st == WK_OK)
            st = copy_piece_out(ctx, w, first);
        if (st == WK_OK)
            st = wki_progress(ctx, "sort pieces", first + w->on_gpu.count, count);
    }
    if (st == WK_OK)
        wki_phase_end(ctx, began, "sort pieces", WKI_GPU, method);
    return st;
}

wk_status wki_sort_out_of_core(wk_context *ctx, const wki_sort_job *job, wk_memory keys_kind,
                               wk_memory values_kind)
{
    piecework w = {.job = job,
                   .keys_kind = keys_kind,
                   .values_kind = values_kind,
                   .key_bytes = wki_type_bytes(job->type),
                   .threads = wki_threads(ctx),
                   .on_gpu = *job};
    w.on_gpu.no_wait = false;
    if (job->kind == WKI_SORT_ORDER)
        w.on_gpu.kind = WKI_SORT_PAIRS;
    wk_status st = reserve_gpu(ctx, &w);
    if (st == WK_OK)
        st = reserve_host(ctx, &w);
    if (st == WK_OK)
        st = make_runs(ctx, &w);
    if (st != WK_OK)
        return st;
    double began = wki_phase_begin(ctx);
    wki_merge_runs(w.threads, job, w.runs, w.merge_scratch);
    wki_phase_end(ctx, began, "merge", WKI_CPU, "merge by slices");
    wki_ran(ctx, WKI_GPU, "pieces, merged on the CPU");
    ctx->error[0] = '\0';
    return WK_OK;
}
