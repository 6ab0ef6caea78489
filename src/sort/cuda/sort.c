/* Choosing among the GPU's sorts. Methods are tried in turn until one takes the job, and since only
 * one does, they share their scratch memory. */
#include "core/types.h"
#include "sort/cuda/methods.h"
#include "sort/cuda/passes.h"

/* Up to this size values stay in the L2 cache, where fetching them by their keys' order costs less
 * than carrying them through every pass of CUB's sort. */
#define CACHED_PAIRS_BYTES (16 * WKI_MIB)

/* One block finds the order of so many. */
enum { FEW_PAIRS = 20480 };

/* Below these counts, the fixed work of 65536 counters, and of the passes around a sort of
 * prefixes, outweighs what they save (H200). */
enum { LEAST_COUNTED_SHORTS = 4000000, LEAST_PREFIXED_KEYS = 8000000 };

static void need_at_least(wki_layout *layout, wki_layout other)
{
    layout->bytes = wki_max(layout->bytes, other.bytes);
}

/* A sizing run allows for both, since a shorter piece may take the other. */
static cudaError_t sort_bottom_first(wki_cuda_run *run, const wki_sort_job *job, wki_layout *layout)
{
    wki_layout in_sweeps = *layout;
    cudaError_t error = cudaSuccess;
    bool sweeps = wki_can_sweep(run->gpu, job);
    if (sweeps || (run->sizing && wki_type_bytes(job->type) >= 4))
        error = wki_sort_in_sweeps(run, job, &in_sweeps);
    if (!sweeps || run->sizing)
        error = wki_sort_through_cub(run, job, layout);
    need_at_least(layout, in_sweeps);
    return error;
}

/* A keys-alone sort or an argsort; sets *keys_moved if an argsort was asked to move them and did.
 */
static cudaError_t sort_either_way(wki_cuda_run *run, const wki_sort_job *job, bool *keys_moved,
                                   wki_layout *layout)
{
    wki_layout top_first = *layout;
    cudaError_t error = cudaSuccess;
    if (wki_type_bytes(job->type) >= 4)
        error = wki_sort_top_first(run, job, keys_moved != NULL, &top_first);
    if (keys_moved)
        *keys_moved = run->done;
    if (error == cudaSuccess && !run->done)
        error = sort_bottom_first(run, job, layout);
    need_at_least(layout, top_first);
    return error;
}

static cudaError_t rearrange(const wki_cuda_device *gpu, void *d_items, size_t item_bytes,
                             size_t count, const int64_t *d_order, void *d_copy)
{
    cudaError_t error =
        cudaMemcpyAsync(d_copy, d_items, count * item_bytes, cudaMemcpyDeviceToDevice, gpu->stream);
    return error == cudaSuccess ? wki_gather(gpu, d_items, d_copy, item_bytes, d_order, count)
                                : error;
}

/* Any pairs: an argsort, then a fetch of each value. */
static cudaError_t sort_pairs_by_order(wki_cuda_run *run, const wki_sort_job *job,
                                       wki_layout *layout)
{
    size_t key_bytes = wki_type_bytes(job->type);
    wki_sort_job argsort = *job;
    argsort.kind = WKI_SORT_ORDER;
    argsort.value_size = sizeof(int64_t);
    argsort.values = wki_layout_take(layout, job->count, sizeof(int64_t));
    wki_layout after_sorting = *layout;
    void *d_copy = wki_layout_take(&after_sorting, job->count, wki_max(key_bytes, job->value_size));

    bool keys_moved = false;
    cudaError_t error = sort_either_way(run, &argsort, &keys_moved, layout);
    need_at_least(layout, after_sorting);
    if (run->sizing)
        return error;
    if (error == cudaSuccess && !keys_moved)
        error = rearrange(run->gpu, job->keys, key_bytes, job->count, argsort.values, d_copy);
    if (error == cudaSuccess)
        error =
            rearrange(run->gpu, job->values, job->value_size, job->count, argsort.values, d_copy);
    return error;
}

static cudaError_t sort_pairs(wki_cuda_run *run, const wki_sort_job *job, wki_layout *layout)
{
    size_t key_bytes = wki_type_bytes(job->type);
    size_t value_size = job->value_size;
    /* A sizing run has no pointers to look at, so it allows for values of any alignment. */
    bool plain_values = (value_size == 4 || value_size == 8) &&
                        (run->sizing || (uintptr_t)job->values % value_size == 0);
    bool rides_top_first = plain_values && key_bytes == 8 && value_size == 4;
    bool rides_bottom_first =
        rides_top_first || (plain_values && key_bytes < 8 &&
                            (key_bytes < 4 || job->count * value_size > CACHED_PAIRS_BYTES ||
                             (job->count > FEW_PAIRS && wki_can_sweep(run->gpu, job))));
    /* CUB may turn float pairs down. */
    bool surely_rides = job->aligned_values && rides_bottom_first &&
                        (!wki_type_is_float(job->type) || wki_can_sweep(run->gpu, job));
    wki_layout top_first = *layout;
    wki_layout bottom_first = *layout;
    cudaError_t error = cudaSuccess;
    if (rides_top_first)
        error = wki_sort_top_first(run, job, true, &top_first);
    if (error == cudaSuccess && !run->done && rides_bottom_first)
        error = sort_bottom_first(run, job, &bottom_first);
    if (error == cudaSuccess && (!run->done || (run->sizing && !surely_rides))) {
        run->done = false;
        error = sort_pairs_by_order(run, job, layout);
    }
    need_at_least(layout, top_first);
    need_at_least(layout, bottom_first);
    return error;
}

cudaError_t wki_sort_by_any_method(wki_cuda_run *run, const wki_sort_job *job, wki_layout *layout)
{
    size_t key_bytes = wki_type_bytes(job->type);
    if (job->kind == WKI_SORT_PAIRS)
        return sort_pairs(run, job, layout);
    if (job->kind == WKI_SORT_KEYS &&
        (key_bytes == 1 ||
         (key_bytes == 2 && (job->count >= LEAST_COUNTED_SHORTS || run->gpu->eager))))
        return wki_sort_short_keys(run, job, layout);

    wki_layout by_prefix = *layout;
    cudaError_t error = cudaSuccess;
    if (job->kind == WKI_SORT_ORDER && key_bytes == 8 && job->count >= LEAST_PREFIXED_KEYS)
        error = wki_argsort_by_prefix(run, job, &by_prefix);
    if (error == cudaSuccess && !run->done)
        error = sort_either_way(run, job, NULL, layout);
    need_at_least(layout, by_prefix);
    return error;
}

size_t wki_cuda_sort_job_scratch_bytes(const wk_context *ctx, const wki_sort_job *job)
{
    wki_cuda_run run = {.gpu = wki_cuda_of(ctx), .sizing = true};
    wki_layout layout = {NULL, 0};
    wki_sort_by_any_method(&run, job, &layout);
    return layout.bytes;
}

wk_status wki_cuda_sort_job(wk_context *ctx, const wki_sort_job *job, void *d_scratch,
                            const char **method)
{
    wki_cuda_run run = {.gpu = wki_cuda_of(ctx)};
    wki_layout layout = {d_scratch, 0};
    cudaError_t error = wki_sort_by_any_method(&run, job, &layout);
    *method = run.method;
    /* The arrays may have changed, so no failure here may pass for a plain lack of memory. */
    return wki_cuda_check(ctx, error, "sorting") == WK_OK ? WK_OK : WK_DEVICE_ERROR;
}
