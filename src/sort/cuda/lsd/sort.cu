/* The host's side of the bottom-digit-first sort (job.cuh): shapes, scratch memory and launches. */
#include "sort/cuda/lsd/count.cuh"
#include "sort/cuda/lsd/sweep.cuh"
#include "sort/cuda/methods.h"

/* Small tiles spread a short array over the GPU. Large ones write longer runs of each digit, which
 * counts once the array is past the L2 cache. The counts at which they draw level are an H200's. */
template <typename Small, typename Large, size_t MOST_IN_SMALL> struct shapes {
    template <typename Use> static auto with(size_t count, Use use)
    {
        return count <= MOST_IN_SMALL ? use(Small{}) : use(Large{});
    }

    /* For this array or any shorter one. */
    static size_t most_tiles(size_t count)
    {
        return wki_max(wki_divide_up(wki_min(count, MOST_IN_SMALL), Small::TILE),
                       wki_divide_up(count, Large::TILE));
    }
};

using keys32 = shapes<sweep_shape<uint32_t, false, 512, 8, 2>,
                      sweep_shape<uint32_t, false, 384, 28, 2>, 1080000>;
using pairs32 = shapes<sweep_shape<uint32_t, true, 512, 8, 2>,
                       sweep_shape<uint32_t, true, 768, 22, 1>, 1080000>;
using keys64 = shapes<sweep_shape<uint64_t, false, 512, 12, 2>,
                      sweep_shape<uint64_t, false, 768, 22, 1>, 12000000>;
using pairs64 = shapes<sweep_shape<uint64_t, true, 512, 10, 2>,
                       sweep_shape<uint64_t, true, 768, 16, 1>, 5000000>;

template <typename Use> static auto with_shapes(const wki_sort_job *job, Use use)
{
    bool keys_alone = job->kind == WKI_SORT_KEYS;
    if (wki_type_bytes(job->type) == sizeof(uint32_t))
        return keys_alone ? use(keys32{}) : use(pairs32{});
    return keys_alone ? use(keys64{}) : use(pairs64{});
}

template <typename Use>
static auto with_shape(const wki_cuda_device *gpu, const wki_sort_job *job, Use use)
{
    return with_shapes(
        job, [&](auto both) { return both.with(gpu->eager ? SIZE_MAX : job->count, use); });
}

bool wki_can_sweep(const wki_cuda_device *gpu, const wki_sort_job *job)
{
    size_t shared_bytes =
        with_shape(gpu, job, [](auto shape) { return sizeof(sweep_space<decltype(shape)>); });
    return wki_type_bytes(job->type) >= sizeof(uint32_t) && job->count <= MOST_SWEPT_KEYS &&
           (job->kind != WKI_SORT_PAIRS || job->value_size == sizeof(uint32_t)) &&
           shared_bytes <= gpu->block_shared_bytes;
}

static sweep_job lay_out(const wki_sort_job *job, wki_layout *layout)
{
    bool argsort = job->kind == WKI_SORT_ORDER;
    size_t key_bytes = wki_type_bytes(job->type);
    size_t tiles = with_shapes(job, [&](auto both) { return both.most_tiles(job->count); });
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
    sweeps.totals = take<tallied_totals<uint64_t>>(layout, 1);
    for (uint32_t *&progress : sweeps.progress)
        progress = words(tiles * RADIX);
    sweeps.coding = wki_order_for(job->type, job->descending);
    sweeps.count = (uint32_t)job->count;
    return sweeps;
}

/* The job has its arrays, and room for the progress of so many tiles. */
template <typename S> static cudaError_t launch_sweeps(const wki_cuda_device *gpu, sweep_job job)
{
    using Key = typename S::Key;
    job.tiles = (uint32_t)wki_divide_up(job.count, S::TILE);
    size_t blocks = wki_divide_up(job.count, COUNT_TILE);
    size_t counter_bytes = sizeof(uint32_t[sizeof(Key)][RADIX]);
    int copy_bits = 0;
    while (blocks > 4 * (size_t)gpu->multiprocessors && counter_bytes << copy_bits < 64 * WKI_KIB)
        copy_bits++;
    size_t total_bytes = S::VALUES ? sizeof(tallied_totals<Key>) : sizeof(sweep_totals);
    cudaError_t error = cudaMemsetAsync(job.totals, 0, total_bytes, gpu->stream);
    if (error == cudaSuccess)
        error = launch_chained(gpu, count_digits<Key, S::VALUES>,
                               {wki_min(blocks, 2 * (size_t)gpu->multiprocessors), COUNT_THREADS,
                                counter_bytes << copy_bits},
                               job, copy_bits);
    for (int byte = 0; byte < (int)sizeof(Key) && error == cudaSuccess; byte++)
        error = launch_chained(gpu, sweep<S>,
                               {wki_min(job.tiles, (size_t)gpu->multiprocessors * S::BLOCKS_PER_SM),
                                S::THREADS, sizeof(sweep_space<S>)},
                               job, byte);
    return error;
}

cudaError_t wki_sort_in_sweeps(wki_cuda_run *run, const wki_sort_job *job, wki_layout *layout)
{
    sweep_job sweeps = lay_out(job, layout);
    sweeps.lane_swaps = run->gpu->eager ? 5 : 0;
    run->done = true;
    run->method = "bottom-digit-first radix";
    if (run->sizing)
        return cudaSuccess;
    return with_shape(run->gpu, job,
                      [&](auto shape) { return launch_sweeps<decltype(shape)>(run->gpu, sweeps); });
}
