/* The host's side of the bottom-digit-first sort (sweeps.cuh): shapes and scratch memory. */
#include "sort/gpu/methods.h"
#include "sort/gpu/sweeps.cuh"

/* Calls use with the job's shape. Each fits the 99 KiB that GPUs since Ampere give a block. */
template <typename Use> static auto with_shape(const wki_sort_job *job, Use use)
{
    bool keys_alone = job->kind == WKI_SORT_KEYS;
    if (wki_type_bytes(job->type) == sizeof(uint32_t))
        return keys_alone ? use(sweep_shape<uint32_t, false, 512, 20, 2>{})
                          : use(sweep_shape<uint32_t, true, 384, 18, 2>{});
    return keys_alone ? use(sweep_shape<uint64_t, false, 384, 18, 2>{})
                      : use(sweep_shape<uint64_t, true, 384, 14, 2>{});
}

bool wki_can_sweep(const wki_gpu *gpu, const wki_sort_job *job)
{
    size_t shared_bytes =
        with_shape(job, [](auto shape) { return sizeof(sweep_space<decltype(shape)>); });
    return wki_type_bytes(job->type) >= sizeof(uint32_t) && job->count <= MOST_SWEPT_KEYS &&
           (job->kind != WKI_SORT_PAIRS || job->value_size == sizeof(uint32_t)) &&
           shared_bytes <= gpu->block_shared_bytes;
}

static sweep_job lay_out(const wki_sort_job *job, wki_layout *layout)
{
    bool argsort = job->kind == WKI_SORT_ORDER;
    size_t key_bytes = wki_type_bytes(job->type);
    size_t tile = with_shape(job, [](auto shape) { return (size_t) decltype(shape)::TILE; });
    auto words = [&](size_t count) {
        return static_cast<uint32_t *>(wki_layout_take(layout, count, sizeof(uint32_t)));
    };
    sweep_job sweeps = {};
    sweeps.given = job->keys;
    sweeps.keys[0] = argsort ? wki_layout_take(layout, job->count, key_bytes) : job->keys;
    sweeps.keys[1] = wki_layout_take(layout, job->count, key_bytes);
    sweeps.values[0] = argsort ? words(job->count) : static_cast<uint32_t *>(job->values);
    sweeps.values[1] = words(job->kind == WKI_SORT_KEYS ? 0 : job->count);
    sweeps.order = argsort ? static_cast<int64_t *>(job->values) : nullptr;
    sweeps.totals = static_cast<sweep_totals *>(wki_layout_take(layout, 1, sizeof(sweep_totals)));
    for (uint32_t *&progress : sweeps.progress)
        progress = words(wki_divide_up(job->count, tile) * RADIX);
    sweeps.coding = wki_order_for(job->type, job->descending);
    sweeps.count = (uint32_t)job->count;
    return sweeps;
}

cudaError_t wki_sort_in_sweeps(wki_gpu_run *run, const wki_sort_job *job, wki_layout *layout)
{
    sweep_job sweeps = lay_out(job, layout);
    sweeps.lane_swaps = run->gpu->eager ? 5 : 0;
    run->done = true;
    run->method = "bottom-digit-first radix";
    if (run->sizing)
        return cudaSuccess;
    return with_shape(job,
                      [&](auto shape) { return launch_sweeps<decltype(shape)>(run->gpu, sweeps); });
}
