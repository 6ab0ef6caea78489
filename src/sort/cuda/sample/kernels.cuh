/* The chain of kernels for one type of radix key and size of block. Each has a file of its own that
 * includes this one, so that they compile side by side. */
#ifndef WKI_SAMPLE_KERNELS_CUH
#define WKI_SAMPLE_KERNELS_CUH

#include "sort/cuda/sample/finish.cuh"
#include "sort/cuda/sample/partition.cuh"

/* Calls use with the least shape that holds so many items. Small blocks have only the largest. */
template <typename Radix, int THREADS, int MOST_ITEMS, typename Use>
static void with_shape_for(size_t items, Use use)
{
    if constexpr (THREADS == 512) {
        if (items <= 4 * THREADS)
            return use(block_shape<Radix, THREADS, 4>{});
        if (items <= 8 * THREADS)
            return use(block_shape<Radix, THREADS, 8>{});
    }
    use(block_shape<Radix, THREADS, MOST_ITEMS>{});
}

template <typename Radix, int THREADS>
cudaError_t launch_sample_sort(const wki_cuda_device *gpu, const wki_sample_plan &plan,
                               const sample_job &job)
{
    constexpr int TILE_ITEMS = WKI_PARTITION_ITEMS(sizeof(Radix));
    constexpr int SORT_ITEMS = WKI_BLOCK_SORT_ITEMS(sizeof(Radix), THREADS);
    cudaError_t error = cudaSuccess;
    auto launch = [&](auto kernel, size_t blocks, size_t shared_bytes, auto... level) {
        if (error == cudaSuccess && blocks > 0)
            error = launch_chained(gpu, kernel, {blocks, THREADS, shared_bytes}, job, level...);
    };
    for (int level = 0; level < (int)plan.level_count; level++) {
        const wki_sample_level &bounds = plan.levels[level];
        with_shape_for<Radix, THREADS, SORT_ITEMS>(bounds.samples, [&](auto shape) {
            using G = decltype(shape);
            launch(sample_splitters<G>, wki_min(bounds.segments, 32 * (size_t)gpu->multiprocessors),
                   sizeof(splitter_space<G>), level);
        });
        with_shape_for<Radix, THREADS, TILE_ITEMS>(plan.sizes.tile_items, [&](auto shape) {
            using G = decltype(shape);
            launch(partition_tiles<G>, bounds.tiles, partition_space<G>::bytes(job.payload_bytes),
                   level);
            launch(scatter_runs<G>, plan.by_digit ? bounds.tiles : 0, 0);
        });
    }
    with_shape_for<Radix, THREADS, SORT_ITEMS>(plan.sizes.capacity, [&](auto shape) {
        using G = decltype(shape);
        launch(finish_buckets<G>, plan.finish_tasks, sizeof(finish_space<G>));
        launch(sort_short_segments<G>, plan.short_tasks, sizeof(finish_space<G>));
    });
    return error;
}

#endif
