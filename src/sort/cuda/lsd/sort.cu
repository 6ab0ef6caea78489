/* The host's side of the LSD radix sort (job.cuh): tiles, scratch memory and launches. */
#include "sort/cuda/lsd/count.cuh"
#include "sort/cuda/lsd/onesweep.cuh"
#include "sort/cuda/lsd/probe.cuh"

/* Small tiles spread a short array over the GPU, and fit any GPU. Large ones write longer runs of
 * each digit, which counts once the array is past the L2 cache. The counts at which they draw level
 * are an H200's. */
template <typename SmallShape, typename LargeShape, size_t MOST> struct shapes {
    using Small = SmallShape;
    using Large = LargeShape;
    static constexpr size_t MOST_IN_SMALL = MOST;
};

template <typename Use> static auto with_shapes(const wki_sort_shape &shape, Use use)
{
    size_t payload_bytes = shape.order_bytes ? 4 : shape.value_size;
    if (wki_type_bytes(shape.type) == 8) {
        if (payload_bytes == 8)
            return use(shapes<lsd_shape<uint64_t, 8, 256, 10, 3>,
                              lsd_shape<uint64_t, 8, 768, 12, 1>, 4000000>{});
        if (payload_bytes == 4)
            return use(shapes<lsd_shape<uint64_t, 4, 256, 10, 4>,
                              lsd_shape<uint64_t, 4, 768, 16, 1>, 4000000>{});
        return use(shapes<lsd_shape<uint64_t, 0, 512, 12, 2>, lsd_shape<uint64_t, 0, 768, 22, 1>,
                          12000000>{});
    }
    if (payload_bytes == 8)
        return use(shapes<lsd_shape<uint32_t, 8, 256, 10, 4>, lsd_shape<uint32_t, 8, 768, 16, 1>,
                          1080000>{});
    if (payload_bytes == 4)
        return use(shapes<lsd_shape<uint32_t, 4, 256, 12, 4>, lsd_shape<uint32_t, 4, 768, 22, 1>,
                          1080000>{});
    return use(
        shapes<lsd_shape<uint32_t, 0, 512, 8, 2>, lsd_shape<uint32_t, 0, 384, 28, 2>, 1080000>{});
}

bool wki_plan_lsd_sort(const wki_cuda_device *gpu, const wki_sort_shape *shape, wki_lsd_plan *plan)
{
    return shape->count <= MOST_POSTED_COUNT && wki_sort_is_whole(shape) &&
           with_shapes(*shape, [&](auto both) {
               using Small = typename decltype(both)::Small;
               using Large = typename decltype(both)::Large;
               bool large = shape->count > both.MOST_IN_SMALL &&
                            sizeof(lsd_space<Large>) <= gpu->block_shared_bytes;
               *plan = {large,
                        (uint32_t)wki_divide_up(shape->count, large ? Large::TILE : Small::TILE),
                        false};
               return sizeof(lsd_space<Small>) <= gpu->block_shared_bytes;
           });
}

static lsd_job lay_out(const wki_lsd_plan &plan, const wki_sort_shape &shape,
                       const wki_sort_arrays &arrays, wki_layout *layout)
{
    lsd_job job = {};
    job.format = key_format::of(shape);
    job.count = (uint32_t)shape.count;
    job.tiles = plan.tiles;
    job.writes_keys = shape.writes_keys;
    job.wide_order = shape.order_bytes == 8;
    job.in_place = (shape.writes_keys && arrays.sorted_keys == arrays.keys) ||
                   (shape.value_size && arrays.sorted_values == arrays.values);
    job.needs_a_pass = shape.order_bytes ||
                       (shape.writes_keys && arrays.sorted_keys != arrays.keys) ||
                       (shape.value_size && arrays.sorted_values != arrays.values);
    job.bytes =
        (uint32_t)wki_round_up(wki_divide_up(wki_radix_bits(&shape), 8), job.in_place ? 2 : 1);
    job.given_keys = arrays.keys;
    job.given_values = shape.value_size ? arrays.values : nullptr;
    job.keys[0] = shape.writes_keys ? arrays.sorted_keys
                                    : wki_layout_take(layout, shape.count, job.format.bytes);
    job.keys[1] = wki_layout_take(layout, shape.count, job.format.bytes);
    job.values[0] = shape.value_size ? arrays.sorted_values : arrays.order;
    job.values[1] = wki_layout_take(layout, shape.count, shape.order_bytes ? 4 : shape.value_size);
    job.totals = take<tallied_totals<uint64_t>>(layout, 1);
    for (uint32_t *&progress : job.progress)
        progress = take<uint32_t>(layout, (size_t)plan.tiles * RADIX);
    return job;
}

size_t wki_lsd_scratch_bytes(const wki_lsd_plan *plan, const wki_sort_shape *shape)
{
    wki_layout layout = {};
    lay_out(*plan, *shape, {}, &layout);
    return layout.bytes;
}

template <typename S>
static cudaError_t launch_passes(const wki_cuda_device *gpu, const lsd_job &job)
{
    using Key = typename S::Key;
    size_t blocks = wki_divide_up(job.count, COUNT_TILE);
    size_t counter_bytes = sizeof(uint32_t[sizeof(Key)][RADIX]);
    size_t room = wki_min(64 * WKI_KIB, gpu->block_shared_bytes - sizeof(tally<Key>));
    int copy_bits = 0;
    while (blocks > 4 * (size_t)gpu->multiprocessors && 2 * counter_bytes << copy_bits <= room)
        copy_bits++;
    size_t total_bytes = S::VALUES ? sizeof(tallied_totals<Key>) : sizeof(lsd_totals);
    cudaError_t error = cudaMemsetAsync(job.totals, 0, total_bytes, gpu->stream);
    if (error == cudaSuccess)
        error = launch_chained(gpu, count_digits<Key, S::VALUES>,
                               {wki_min(blocks, 2 * (size_t)gpu->multiprocessors), COUNT_THREADS,
                                counter_bytes << copy_bits},
                               job, copy_bits);
    for (int byte = 0; byte < (int)job.bytes && error == cudaSuccess; byte++)
        error = launch_chained(gpu, onesweep_pass<S>,
                               {wki_min(job.tiles, (size_t)gpu->multiprocessors * S::BLOCKS_PER_SM),
                                S::THREADS, sizeof(lsd_space<S>)},
                               job, byte);
    return error;
}

static cudaError_t probe(const wki_cuda_device *gpu, const lsd_job &job, wki_sort_verdict *verdict)
{
    auto *slot = static_cast<volatile int *>(gpu->mailbox);
    *slot = WKI_PENDING;
    cudaError_t error =
        launch_chained(gpu, job.format.bytes == 8 ? probe_keys<uint64_t> : probe_keys<uint32_t>,
                       {1, PROBE_THREADS, 0}, job, slot);
    if (error == cudaSuccess)
        error = wki_await_mail(gpu, slot);
    *verdict = (wki_sort_verdict)*slot;
    return error;
}

cudaError_t wki_lsd_sort(const wki_sort_run *run, const wki_lsd_plan *plan,
                         wki_sort_verdict *verdict)
{
    wki_layout layout = {static_cast<char *>(run->d_scratch), 0};
    lsd_job job = lay_out(*plan, *run->shape, *run->arrays, &layout);
    *verdict = WKI_MOVING;
    cudaError_t error = plan->probes ? probe(run->gpu, job, verdict) : cudaSuccess;
    if (error != cudaSuccess || *verdict == WKI_DECLINED)
        return error;
    return with_shapes(*run->shape, [&](auto both) {
        return plan->large_tiles ? launch_passes<typename decltype(both)::Large>(run->gpu, job)
                                 : launch_passes<typename decltype(both)::Small>(run->gpu, job);
    });
}
