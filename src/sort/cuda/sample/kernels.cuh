/* The shapes that the kernels are built in, and their launches. Each half of the chain has a file
 * for each type of radix key, which includes this one, so that they compile side by side. */
#ifndef WKI_SAMPLE_KERNELS_CUH
#define WKI_SAMPLE_KERNELS_CUH

#include "sort/cuda/sample/finish.cuh"
#include "sort/cuda/sample/partition.cuh"

/* In rising capacity. Many threads with few items are done soonest; few with many have the least
 * fixed work, and the fewest counters in shared memory. */
template <typename... Shapes> struct shape_list {
    template <typename Use> static void each(Use use)
    {
        (use(Shapes{}), ...);
    }

    /* Calls use with those that hold so many items, until it gives true. */
    template <typename Use> static void with_room_for(size_t items, Use use)
    {
        static_cast<void>(((items <= Shapes::CAPACITY && use(Shapes{})) || ...));
    }
};

template <typename Radix> struct shapes_for;

template <> struct shapes_for<uint32_t> {
    template <int... SIZES> using of = block_shape<uint32_t, SIZES...>;
    using sampler = shape_list<of<512, 4, 2>, of<512, 8, 2>, of<512, 14, 2>>;
    using partition = shape_list<of<512, 4, 2>, of<512, 8, 2>, of<256, 18, 2>, of<512, 10, 2>>;
    using finish =
        shape_list<of<512, 4, 2>, of<512, 6, 2>, of<256, 12, 4>, of<512, 8, 2>, of<512, 14, 2>>;
};

template <> struct shapes_for<uint64_t> {
    template <int... SIZES> using of = block_shape<uint64_t, SIZES...>;
    using sampler = shape_list<of<512, 4, 2>, of<512, 6, 2>, of<512, 8, 2>>;
    using partition = shape_list<of<512, 4, 2>, of<256, 14, 2>, of<256, 16, 2>>;
    using finish = shape_list<of<256, 8, 4>, of<256, 12, 3>, of<256, 16, 3>>;
};

template <typename Radix>
cudaError_t launch_levels(const wki_cuda_device *gpu, const wki_sample_plan &plan,
                          const sample_job &job)
{
    cudaError_t error = cudaSuccess;
    auto launch = [&](auto kernel, launch_shape grid, auto... level) {
        if (error == cudaSuccess && grid.blocks > 0)
            error = launch_chained(gpu, kernel, grid, job, level...);
    };
    for (int level = 0; level < (int)plan.level_count; level++) {
        const wki_sample_level &bounds = plan.levels[level];
        size_t samplers = wki_min(bounds.segments, 32 * (size_t)gpu->multiprocessors);
        shapes_for<Radix>::sampler::with_room_for(bounds.samples, [&](auto shape) {
            using G = decltype(shape);
            launch(sample_splitters<G>, {samplers, G::THREADS, sizeof(splitter_space<G>)}, level);
            return true;
        });
        shapes_for<Radix>::partition::with_room_for(plan.sizes.tile_items, [&](auto shape) {
            using G = decltype(shape);
            launch(partition_tiles<G>,
                   {bounds.tiles, G::THREADS, partition_space<G>::bytes(job.payload_bytes)}, level);
            launch(scatter_runs<G>, {plan.by_digit ? bounds.tiles : 0, G::THREADS, 0});
            return true;
        });
    }
    return error;
}

template <typename Radix>
cudaError_t launch_finish(const wki_cuda_device *gpu, const wki_sample_plan &plan,
                          const sample_job &job)
{
    cudaError_t error = cudaSuccess;
    shapes_for<Radix>::finish::with_room_for(plan.sizes.capacity, [&](auto shape) {
        using G = decltype(shape);
        if (sizeof(finish_space<G>) > plan.block_shared_bytes)
            return false;
        auto launch = [&](auto kernel, size_t blocks) {
            if (error == cudaSuccess && blocks > 0)
                error =
                    launch_chained(gpu, kernel, {blocks, G::THREADS, sizeof(finish_space<G>)}, job);
        };
        launch(finish_buckets<G>, plan.finish_tasks);
        launch(sort_short_segments<G>, plan.short_tasks);
        return true;
    });
    return error;
}

#endif
