/* Runs on the GPU: a compaction of their heads. A tile's last run ends in a later tile, so it first
 * gets minus its start as its length, and a second kernel adds its end. */
#include "primitives/runs.h"

#include "primitives/cuda/flagged.cuh"
#include "primitives/cuda/pack.cuh"

struct first_head {
    size_t position; /* SIZE_MAX if the tile has none */
    size_t run;
};

/* Where the keys are aligned, a lane compares the neighbours in a pack, and the lanes that share a
 * thread's 32 items merge their bits. */
template <wk_type WIDTH>
WKI_DEVICE unsigned heads_in_packs(const wki_key_order &order, const element<WIDTH> *keys)
{
    constexpr int COUNT = pack<WIDTH>::COUNT;
    constexpr int SHARERS = WARP_LANES / COUNT; /* also the rounds that a warp takes */
    constexpr int IN_FLIGHT = SHARERS < 4 ? SHARERS : 4;
    int lane = lane_index();
    const element<WIDTH> *own = keys + warp_index() * WARP_LANES * WARP_LANES;
    key_of<WIDTH> last = key_from<WIDTH>(order, own[-1]);
    unsigned flags = 0;
    WKI_UNROLL
    for (int first = 0; first < SHARERS; first += IN_FLIGHT) {
        pack<WIDTH> loaded[IN_FLIGHT];
        WKI_UNROLL
        for (int i = 0; i < IN_FLIGHT; i++)
            loaded[i] = load_pack<WIDTH>(own, ((first + i) * WARP_LANES + lane) * COUNT);
        WKI_UNROLL
        for (int i = 0; i < IN_FLIGHT; i++) {
            key_of<WIDTH> mine = key_from<WIDTH>(order, loaded[i].item[COUNT - 1]);
            key_of<WIDTH> before =
                __shfl_sync(ALL_LANES, lane == WARP_LANES - 1 ? last : mine, lane - 1);
            last = mine;
            unsigned bits = 0;
            WKI_UNROLL
            for (int j = 0; j < COUNT; j++) {
                key_of<WIDTH> key = key_from<WIDTH>(order, loaded[i].item[j]);
                bits |= (unsigned)(key != before) << j;
                before = key;
            }
            bits <<= lane % SHARERS * COUNT;
            WKI_UNROLL
            for (int partner = 1; partner < SHARERS; partner *= 2)
                bits |= __shfl_xor_sync(ALL_LANES, bits, partner);
            bits = __shfl_sync(ALL_LANES, bits, lane % COUNT * SHARERS);
            flags = lane / COUNT == first + i ? bits : flags;
        }
    }
    return flags;
}

template <wk_type WIDTH>
static __global__ void __launch_bounds__(FLAG_THREADS)
    find_runs(wki_run_job job, wki_key_order order, tile_post *posts, first_head *first_heads)
{
    using bits = element<WIDTH>;
    size_t first = size_t{blockIdx.x} * FLAG_TILE;
    size_t left = job.count - first;
    const bits *keys = static_cast<const bits *>(job.keys) + first;
    auto is_head = [&](int i) {
        return (size_t)i < left && (first + i == 0 || key_from<WIDTH>(order, keys[i]) !=
                                                          key_from<WIDTH>(order, keys[i - 1]));
    };
    bool goes_in_packs =
        first > 0 && left >= FLAG_TILE && reinterpret_cast<uintptr_t>(keys) % PACK_BYTES == 0;
    unsigned flags = goes_in_packs ? heads_in_packs<WIDTH>(order, keys)
                                   : flags_by_test(is_head, [](bool head) { return head; });
    flagged_list heads = list_flagged(flags, posts, blockIdx.x);
    size_t run = heads.before_tile;

    if (job.run_keys)
        move_all(
            heads.count, [&](uint32_t i) { return keys[heads.places[i]]; },
            [&](uint32_t i, bits key) {
                static_cast<bits *>(job.run_keys)[run + i] = (bits)wki_plain_key(&order, key);
            });
    if (job.starts)
        move_all(
            heads.count, [&](uint32_t i) { return wki_origin_of(&job, first + heads.places[i]); },
            [&](uint32_t i, size_t origin) { job.starts[run + i] = (int64_t)origin; });
    bool is_last = blockIdx.x == gridDim.x - 1;
    for (uint32_t i = threadIdx.x; job.lengths && i < heads.count; i += FLAG_THREADS) {
        size_t end = i + 1 < heads.count ? heads.places[i + 1] : is_last ? left : 0 - first;
        job.lengths[run + i] = (int64_t)(end - heads.places[i]);
    }
    for (int round = 0; job.inverse && round < WARP_LANES; round++) {
        size_t through = run + __shfl_sync(ALL_LANES, heads.before_thread, round) +
                         count_bits(__shfl_sync(ALL_LANES, flags, round) & lanes_through_mine());
        if (size_t i = item_in_round(round); i < left)
            job.inverse[wki_origin_of(&job, first + i)] = (int64_t)through - 1;
    }
    if (threadIdx.x != 0)
        return;
    size_t no_head = is_last ? job.count : SIZE_MAX;
    first_heads[blockIdx.x] = {heads.count ? first + heads.places[0] : no_head, run};
    if (is_last)
        *job.run_count = run + heads.count;
    if (is_last && job.ends_starts)
        job.starts[run + heads.count] = (int64_t)job.count;
}

static __global__ void end_runs(const first_head *first_heads, size_t tiles, int64_t *lengths)
{
    await_earlier_work();
    size_t tile = size_t{blockIdx.x} * FLAG_THREADS + threadIdx.x + 1;
    if (tile < tiles && first_heads[tile].position != SIZE_MAX)
        lengths[first_heads[tile].run - 1] += (int64_t)first_heads[tile].position;
}

wk_status wki_cuda_find_runs(wk_context *ctx, const wki_run_job *job, wki_layout *scratch)
{
    size_t tiles = flag_tiles(job->count);
    auto *d_posts = take<tile_post>(scratch, tiles);
    auto *d_first_heads = take<first_head>(scratch, tiles);
    if (wki_planning(scratch))
        return WK_OK;
    const wki_cuda_device *gpu = wki_cuda_of(ctx);
    auto kernel = FOR_WIDTH(wki_type_bytes(job->type), find_runs);
    cudaError_t error = launch_after_clearing(
        gpu, d_posts, tiles > 1 ? tiles * sizeof *d_posts : 0, kernel, {tiles, FLAG_THREADS, 0},
        *job, wki_key_order_for(job->type, false), d_posts, d_first_heads);
    if (error == cudaSuccess && job->lengths && tiles > 1)
        error = launch_chained(gpu, end_runs, {wki_divide_up(tiles, FLAG_THREADS), FLAG_THREADS, 0},
                               d_first_heads, tiles, job->lengths);
    return wki_cuda_check(ctx, error, "finding runs");
}
