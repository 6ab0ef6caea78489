/* wk_merge on the GPU: by rank, and by merge path (path.cuh). */
#include "sort/cuda/pass.cuh"
#include "sort/merge/cuda/path.cuh"
#include "sort/merge/merge.h"

/* Calls use with a zero of the unsigned type that has so many bytes. */
template <typename Use> WKI_DEVICE void by_width(size_t bytes, Use use)
{
    if (bytes == 1)
        use(uint8_t{});
    else if (bytes == 2)
        use(uint16_t{});
    else if (bytes == 4)
        use(uint32_t{});
    else
        use(uint64_t{});
}

/* The widest step in which values can be moved. */
static size_t part_bytes_of(const wki_merging *job)
{
    size_t bits = (uintptr_t)job->a.values | (uintptr_t)job->b.values | (uintptr_t)job->values |
                  job->value_size | sizeof(uint64_t);
    return bits & -bits;
}

template <typename Key>
WKI_DEVICE Key radix_key_at(const wki_merging &job, const void *keys, size_t i)
{
    Key key = static_cast<const Key *>(keys)[i];
    return job.value_size ? stable_radix_key(job.order, key) : encode(job.order, key);
}

/* ---- By rank ---- */

/* A key's place is its index plus the number of the other array's keys that go before it: for a key
 * of a those that are less, and for a key of b those that are equal too. */
template <typename Key>
static __global__ void __launch_bounds__(PASS_THREADS)
    place_by_rank(wki_merging job, size_t part_bytes)
{
    await_earlier_work();
    for (size_t item = (size_t)blockIdx.x * PASS_THREADS + threadIdx.x;
         item < job.a.count + job.b.count; item += (size_t)gridDim.x * PASS_THREADS) {
        bool of_b = item >= job.a.count;
        wki_merge_input own = of_b ? job.b : job.a;
        wki_merge_input other = of_b ? job.a : job.b;
        size_t index = of_b ? item - job.a.count : item;
        Key radix_key = radix_key_at<Key>(job, own.keys, index);
        size_t rank = 0;
        for (size_t end = other.count; rank < end;) {
            size_t probe = (rank + end) / 2;
            Key rival = radix_key_at<Key>(job, other.keys, probe);
            if (rival < radix_key || (of_b && rival == radix_key))
                rank = probe + 1;
            else
                end = probe;
        }
        static_cast<Key *>(job.keys)[index + rank] = static_cast<const Key *>(own.keys)[index];
        by_width(part_bytes, [&](auto part) {
            using Part = decltype(part);
            size_t parts = job.value_size / sizeof(Part);
            for (size_t i = 0; i < parts; i++)
                static_cast<Part *>(job.values)[(index + rank) * parts + i] =
                    static_cast<const Part *>(own.values)[index * parts + i];
        });
    }
}

/* ---- By path ---- */

/* Pairs hold a source beside each key, so their tiles are smaller. */
constexpr int PAIR_ITEMS = 11;
constexpr int PAIR_TILE = MERGE_THREADS * PAIR_ITEMS;

template <typename KeyType> struct one_merge {
    using Key = KeyType;
    wki_order order;
    tile_of_merge<Key> whole;
    size_t tile_keys;

    __device__ tile_of_merge<Key> locate(size_t tile) const
    {
        tile_of_merge<Key> m = whole;
        m.first = tile * tile_keys;
        return m;
    }
};

/* Item i of the tile is its item sources[i], counting a's part and then b's. */
template <typename Part>
WKI_DEVICE void fetch_items(void *out, const void *a, const void *b, size_t item_bytes,
                            size_t first, tile_parts tile, const uint16_t *sources)
{
    size_t parts = item_bytes / sizeof(Part);
    const Part *from_a = static_cast<const Part *>(a) + tile.a_first * parts;
    const Part *from_b = static_cast<const Part *>(b) + (tile.b_first - tile.a_count) * parts;
    Part *to = static_cast<Part *>(out) + first * parts;
    if (parts > 1) {
        for (size_t i = threadIdx.x; i < tile.count * parts; i += MERGE_THREADS) {
            int source = sources[i / parts];
            to[i] = (source < tile.a_count ? from_a : from_b)[source * parts + i % parts];
        }
        return;
    }
    Part items[PAIR_ITEMS];
    WKI_UNROLL
    for (int j = 0; j < PAIR_ITEMS; j++) {
        int source = sources[min(j * MERGE_THREADS + (int)threadIdx.x, tile.count - 1)];
        items[j] = (source < tile.a_count ? from_a : from_b)[source];
    }
    WKI_UNROLL
    for (int j = 0; j < PAIR_ITEMS; j++)
        if (j * MERGE_THREADS + (int)threadIdx.x < tile.count)
            to[j * MERGE_THREADS + threadIdx.x] = items[j];
}

/* Stable radix keys cannot be decoded, so this notes where each item comes from and then fetches
 * it. */
template <typename Key>
static __global__ void __launch_bounds__(MERGE_THREADS)
    merge_pairs(one_merge<Key> plan, wki_merging job, size_t part_bytes, const size_t *splits)
{
    __shared__ Key radix_keys[PAIR_TILE];
    __shared__ uint16_t sources[PAIR_TILE];
    await_earlier_work();
    auto m = plan.locate(blockIdx.x);
    tile_parts tile = parts_of<PAIR_TILE>(m, splits);
    Key keys[PAIR_ITEMS];
    load_parts<MERGE_THREADS>(m, tile, keys);
    WKI_UNROLL
    for (int j = 0; j < PAIR_ITEMS; j++)
        radix_keys[j * MERGE_THREADS + threadIdx.x] = stable_radix_key(plan.order, keys[j]);
    __syncthreads();

    int taken = min((int)threadIdx.x * PAIR_ITEMS, tile.count);
    int a = split_at(
        taken, [&](int i) { return radix_keys[i]; }, tile.a_count,
        [&](int i) { return radix_keys[tile.a_count + i]; }, tile.count - tile.a_count);
    int b = tile.a_count + taken - a;
    for (int end = min(taken + PAIR_ITEMS, tile.count); taken < end; taken++) {
        bool from_b = a == tile.a_count || (b < tile.count && radix_keys[b] < radix_keys[a]);
        sources[taken] = (uint16_t)(from_b ? b++ : a++);
    }
    __syncthreads();
    fetch_items<Key>(job.keys, job.a.keys, job.b.keys, sizeof(Key), m.first, tile, sources);
    by_width(part_bytes, [&](auto part) {
        fetch_items<decltype(part)>(job.values, job.a.values, job.b.values, job.value_size, m.first,
                                    tile, sources);
    });
}

template <typename Key>
static cudaError_t merge_by_path(const wki_cuda_device *gpu, const wki_merging *job,
                                 wki_layout *layout)
{
    one_merge<Key> plan = {job->order,
                           {static_cast<const Key *>(job->a.keys),
                            static_cast<const Key *>(job->b.keys), static_cast<Key *>(job->keys),
                            job->a.count, job->b.count, 0},
                           (size_t)(job->value_size ? PAIR_TILE : MERGE_TILE<Key>)};
    size_t tiles = wki_divide_up(job->a.count + job->b.count, plan.tile_keys);
    auto *d_splits = take<size_t>(layout, tiles);
    if (wki_planning(layout))
        return cudaSuccess;
    auto *find =
        job->value_size ? find_splits<one_merge<Key>, true> : find_splits<one_merge<Key>, false>;
    cudaError_t error =
        launch_chained(gpu, find, {split_blocks(tiles), MERGE_THREADS, 0}, plan, tiles, d_splits);
    if (error != cudaSuccess)
        return error;
    if (job->value_size)
        return launch_chained(gpu, merge_pairs<Key>, {tiles, MERGE_THREADS, 0}, plan, *job,
                              part_bytes_of(job), d_splits);
    return launch_chained(gpu, merge_tiles<one_merge<Key>>, merge_shape<Key>(tiles), plan,
                          d_splits);
}

/* ---- Checking an input ---- */

template <typename Key>
static __global__ void __launch_bounds__(PASS_THREADS)
    find_disorder(wki_merging job, wki_merge_input input, total *first)
{
    uint64_t found = UINT64_MAX;
    each_item(
        input.count - 1,
        [&](size_t i) {
            return radix_key_at<Key>(job, input.keys, i + 1) <
                   radix_key_at<Key>(job, input.keys, i);
        },
        [&](size_t i, bool falls) { found = falls ? wki_min(found, i + 1) : found; });
    found = warp_min(found);
    if (found != UINT64_MAX && lane_index() == 0)
        atomicMin(first, (total)found);
}

wk_status wki_cuda_merge_by_rank(wk_context *ctx, const wki_merging *job, wki_layout *layout)
{
    cudaError_t error = cudaSuccess;
    void (*kernel)(wki_merging, size_t) = job->key_bytes == 8   ? place_by_rank<uint64_t>
                                          : job->key_bytes == 4 ? place_by_rank<uint32_t>
                                          : job->key_bytes == 2 ? place_by_rank<uint16_t>
                                                                : place_by_rank<uint8_t>;
    if (!wki_planning(layout))
        error = launch_chained(wki_cuda_of(ctx), kernel, pass_over(job->a.count + job->b.count),
                               *job, part_bytes_of(job));
    return wki_cuda_check(ctx, error, "merging");
}

wk_status wki_cuda_merge_by_path(wk_context *ctx, const wki_merging *job, wki_layout *layout)
{
    auto *merge = job->key_bytes == 8   ? merge_by_path<uint64_t>
                  : job->key_bytes == 4 ? merge_by_path<uint32_t>
                  : job->key_bytes == 2 ? merge_by_path<uint16_t>
                                        : merge_by_path<uint8_t>;
    return wki_cuda_check(ctx, merge(wki_cuda_of(ctx), job, layout), "merging");
}

wk_status wki_cuda_find_disorder(wk_context *ctx, const wki_merging *job,
                                 const wki_merge_input *input, wki_layout *layout, size_t *first)
{
    auto *d_first = take<total>(layout, 1);
    *first = SIZE_MAX;
    if (wki_planning(layout) || input->count < 2)
        return WK_OK;
    auto *kernel = job->key_bytes == 8   ? find_disorder<uint64_t>
                   : job->key_bytes == 4 ? find_disorder<uint32_t>
                   : job->key_bytes == 2 ? find_disorder<uint16_t>
                                         : find_disorder<uint8_t>;
    cudaError_t error = cudaMemsetAsync(d_first, 0xFF, sizeof *d_first, wki_cuda_of(ctx)->stream);
    if (error == cudaSuccess)
        error = launch_chained(wki_cuda_of(ctx), kernel, pass_over(input->count), *job, *input,
                               d_first);
    wk_status st = wki_cuda_check(ctx, error, "checking the order of keys");
    return st == WK_OK ? wki_gpu_copy(ctx, first, WK_HOST, d_first, WK_DEVICE, sizeof *first) : st;
}
