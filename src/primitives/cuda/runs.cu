/* Runs on the GPU: a compaction of their heads. A tile's last run ends in a later tile, so it first
 * gets minus its start as its length, and a second kernel adds its end. */
#include "primitives/cuda/runs.cuh"

#include "backends/cuda/prefetch.cuh"
#include "primitives/cuda/pack.cuh"

struct first_head {
    size_t position; /* SIZE_MAX if the tile has none */
    size_t run;
};

/* So far ahead, keys are asked for, since a block that looks back has no loads in flight. */
constexpr size_t PREFETCH_TILES = 128;

template <wk_type WIDTH> constexpr int RUN_THREADS = FLAG_THREADS / (WIDTH == WK_U64 ? 2 : 1);

/* A tile's keys in shared memory. Each thread compares those of one row, and a pack between rows
 * keeps the threads in different banks. */
template <wk_type WIDTH> struct staged_keys {
    static constexpr int THREADS = RUN_THREADS<WIDTH>;
    static constexpr uint32_t TILE = THREADS * WARP_LANES, COUNT = pack<WIDTH>::COUNT;
    alignas(PACK_BYTES) element<WIDTH> items[THREADS * (WARP_LANES + COUNT)];

    __device__ element<WIDTH> &at(uint32_t i)
    {
        return items[i + i / WARP_LANES * COUNT];
    }

    /* Every thread of the block must call this. Past the count, the last key is repeated. */
    __device__ __forceinline__ void load(const element<WIDTH> *keys, uint32_t count)
    {
        if (count == TILE && reinterpret_cast<uintptr_t>(keys) % PACK_BYTES == 0) {
            WKI_UNROLL
            for (uint32_t i = 0; i < TILE; i += THREADS * COUNT)
                copy_to_shared(reinterpret_cast<uint4 *>(&at(threadIdx.x * COUNT) +
                                                         i / WARP_LANES * (WARP_LANES + COUNT)),
                               reinterpret_cast<const uint4 *>(keys + i) + threadIdx.x);
            await_copies();
        } else {
#pragma unroll 8
            for (uint32_t i = threadIdx.x; i < TILE; i += THREADS)
                at(i) = count ? keys[min(i, count - 1)] : 0;
        }
        __syncthreads();
    }

    /* Flags those of the thread's keys whose plain(key) is not that of the one before. */
    template <typename Plain>
    __device__ __forceinline__ unsigned heads(element<WIDTH> before_tile, Plain plain)
    {
        uint32_t first = threadIdx.x * WARP_LANES;
        auto before = plain(first ? at(first - 1) : before_tile);
        unsigned flags = 0;
        WKI_UNROLL
        for (uint32_t i = 0; i < WARP_LANES; i += COUNT) {
            pack<WIDTH> own = load_pack<WIDTH>(&at(first), i);
            WKI_UNROLL
            for (uint32_t j = 0; j < COUNT; j++) {
                if (plain(own.item[j]) != before)
                    flags |= 1U << (i + j);
                before = plain(own.item[j]);
            }
        }
        return flags;
    }
};

/* run is the number of the thread's first head. Every lane of the warp must call this. */
WKI_DEVICE void write_marks(const run_marks &marks, unsigned flags, size_t run)
{
    size_t word = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    size_t through = run + count_bits(flags);
    unsigned lanes = __ballot_sync(ALL_LANES, flags != 0);
    marks.heads[word] = flags;
    if (lane_index() == WARP_LANES - 1)
        marks.runs_through[word / WARP_LANES] = through;
    if (lane_index() == __ffs((int)lanes) - 1)
        marks.starts[run] = word * WARP_LANES + __ffs((int)flags) - 1;
    if (lane_index() == WARP_LANES - 1 - __clz((int)lanes))
        marks.starts[through - 1] = word * WARP_LANES + WARP_LANES - 1 - __clz((int)flags);
}

template <wk_type WIDTH>
static __global__ void __launch_bounds__(RUN_THREADS<WIDTH>)
    find_runs(wki_run_job job, wki_key_order order, run_marks marks, tile_post *posts,
              first_head *first_heads)
{
    using bits = element<WIDTH>;
    constexpr int THREADS = RUN_THREADS<WIDTH>;
    constexpr uint32_t TILE = staged_keys<WIDTH>::TILE;
    auto &staged = launch_shared<staged_keys<WIDTH>>();
    size_t first = size_t{blockIdx.x} * TILE;
    size_t left = job.count - first;
    const bits *keys = static_cast<const bits *>(job.keys) + first;
    bits before_tile = first ? keys[-1] : 0;
    if (left >= (PREFETCH_TILES + 1) * TILE)
        prefetch_range<THREADS>(keys + PREFETCH_TILES * TILE, TILE * sizeof *keys);
    staged.load(keys, (uint32_t)wki_min(left, TILE));
    unsigned flags =
        order.sign_bit
            ? staged.heads(before_tile, [&](bits key) { return key_from<WIDTH>(order, key); })
            : staged.heads(before_tile, [](bits key) { return key; });
    flags |= first + threadIdx.x == 0 && left > 0;
    flagged_list heads = list_flagged<THREADS>(flags, posts, blockIdx.x);
    size_t run = heads.before_tile;

    if (marks.heads)
        write_marks(marks, flags, run + heads.before_thread);
    bool is_last = blockIdx.x == gridDim.x - 1;
    auto write_each = [&](auto *to, uint32_t count, auto item_of) {
        to += run;
#pragma unroll 4
        for (uint32_t i = threadIdx.x; i < count; i += THREADS)
            __stcs(to + i, item_of(heads.places + i));
    };
    auto *run_keys = static_cast<bits *>(job.run_keys);
    if (run_keys && order.sign_bit)
        write_each(run_keys, heads.count,
                   [&](const uint16_t *at) { return (bits)wki_plain_key(&order, staged.at(*at)); });
    else if (run_keys)
        write_each(run_keys, heads.count, [&](const uint16_t *at) { return staged.at(*at); });
    if (job.lengths && heads.count)
        write_each(job.lengths, heads.count - 1,
                   [](const uint16_t *at) { return int64_t{at[1] - at[0]}; });
    if (job.starts)
        write_each(job.starts, heads.count,
                   [&](const uint16_t *at) { return (int64_t)wki_origin_of(&job, first + *at); });
    for (int round = 0; job.inverse && round < WARP_LANES; round++) {
        size_t through = run + __shfl_sync(ALL_LANES, heads.before_thread, round) +
                         count_bits(__shfl_sync(ALL_LANES, flags, round) & lanes_through_mine());
        if (size_t i = item_in_round(round); i < left)
            job.inverse[wki_origin_of(&job, first + i)] = (int64_t)through - 1;
    }
    if (threadIdx.x != 0)
        return;
    if (job.lengths && heads.count)
        job.lengths[run + heads.count - 1] =
            (int64_t)((is_last ? left : 0 - first) - heads.places[heads.count - 1]);
    size_t no_head = is_last ? job.count : SIZE_MAX;
    first_heads[blockIdx.x] = {heads.count ? first + heads.places[0] : no_head, run};
    if (is_last)
        *job.run_count = run + heads.count;
    if (is_last && marks.heads)
        marks.starts[run + heads.count] = job.count;
}

static __global__ void end_runs(const first_head *first_heads, size_t tiles, int64_t *lengths)
{
    await_earlier_work();
    size_t tile = size_t{blockIdx.x} * FLAG_THREADS + threadIdx.x + 1;
    if (tile < tiles && first_heads[tile].position != SIZE_MAX)
        lengths[first_heads[tile].run - 1] += (int64_t)first_heads[tile].position;
}

template <wk_type WIDTH>
static cudaError_t launch_runs(const wki_cuda_device *gpu, const wki_run_job &job, run_marks marks,
                               wki_layout *scratch)
{
    size_t tiles = wki_max(wki_divide_up(job.count, staged_keys<WIDTH>::TILE), 1);
    auto *d_posts = take<tile_post>(scratch, tiles);
    auto *d_first_heads = take<first_head>(scratch, tiles);
    if (wki_planning(scratch))
        return cudaSuccess;
    cudaError_t error = launch_after_clearing(
        gpu, d_posts, tiles > 1 ? tiles * sizeof *d_posts : 0, find_runs<WIDTH>,
        {tiles, RUN_THREADS<WIDTH>, sizeof(staged_keys<WIDTH>)}, job,
        wki_key_order_for(job.type, false), marks, d_posts, d_first_heads);
    if (error == cudaSuccess && job.lengths && tiles > 1)
        error = launch_chained(gpu, end_runs, {wki_divide_up(tiles, FLAG_THREADS), FLAG_THREADS, 0},
                               d_first_heads, tiles, job.lengths);
    return error;
}

cudaError_t wki_cuda_mark_runs(const wki_cuda_device *gpu, const wki_run_job &job, run_marks marks,
                               wki_layout *scratch)
{
    return FOR_WIDTH(wki_type_bytes(job.type), launch_runs)(gpu, job, marks, scratch);
}

wk_status wki_cuda_find_runs(wk_context *ctx, const wki_run_job *job, wki_layout *scratch)
{
    return wki_cuda_check(ctx, wki_cuda_mark_runs(wki_cuda_of(ctx), *job, {}, scratch),
                          "finding runs");
}
