/* Top k on the GPU. A warp takes a short row. Otherwise a tree of minima is built, if k keys
 * fit in shared memory; a few long rows then try a threshold, and a block walks down each other.
 * For a greater k, the k-th key is selected and those before it are compacted. */
#include "primitives/cuda/flagged.cuh"
#include "select/cuda/radix_select.cuh"
#include "select/cuda/threshold.cuh"

/* ---- A warp for each row ---- */

constexpr int ROW_THREADS = 128;
constexpr size_t MOST_LANE_KEYS = 32;

/* The row is in registers, and each round takes its least key that is left. */
template <wk_type WIDTH, int ITEMS>
static __global__ void __launch_bounds__(ROW_THREADS) take_by_rounds(wki_top_k_job job)
{
    using key = key_of<WIDTH>;
    size_t row = size_t{blockIdx.x} * (ROW_THREADS / WARP_LANES) + warp_index();
    if (row >= job.rows)
        return;
    const auto *x = static_cast<const element<WIDTH> *>(job.keys) + row * job.row_length;
    auto length = (uint32_t)wki_live_length(&job);
    auto lane = (uint32_t)lane_index();
    key keys[ITEMS];
    unsigned left = 0;
    WKI_UNROLL
    for (int i = 0; i < ITEMS; i++) {
        bool is_there = i * WARP_LANES + lane < length;
        keys[i] = key_from<WIDTH>(job.order, is_there ? x[i * WARP_LANES + lane] : 0);
        left |= (unsigned)is_there << i;
    }
    uint32_t k = min((uint32_t)job.k, length);
    uint32_t own_position = 0;
    for (uint32_t round = 0; round < k; round++) {
        node<key> best = {LAST_KEY<key>, UINT32_MAX};
        WKI_UNROLL
        for (int i = ITEMS - 1; i >= 0; i--)
            if ((left >> i & 1) && keys[i] <= best.key)
                best = {keys[i], i * WARP_LANES + lane};
        uint32_t position = warp_min(warp_min(best.key) == best.key ? best.index : UINT32_MAX);
        left &= ~((unsigned)(position == best.index) << position / WARP_LANES);
        own_position = round == lane ? position : own_position;
    }
    if (lane < k) {
        static_cast<element<WIDTH> *>(job.top_keys)[row * job.k + lane] = x[own_position];
        wki_put_integer(job.position_type, job.positions, row * job.k + lane, own_position);
    }
}

template <wk_type WIDTH>
static cudaError_t by_warps(const wki_cuda_device *gpu, const wki_top_k_job &job)
{
    auto kernel = job.row_length <= 8 * WARP_LANES ? take_by_rounds<WIDTH, 8>
                                                   : take_by_rounds<WIDTH, MOST_LANE_KEYS>;
    return launch_kernel(gpu, kernel,
                         {wki_divide_up(job.rows, ROW_THREADS / WARP_LANES), ROW_THREADS, 0}, job);
}

/* ---- A block for each row ---- */

/* With 1.5 k nodes or more above, about 1.65 k of their children pass at most, but for ties and for
 * keys in order. Where more pass than there is room for, the block selects from global memory. */
template <wk_type WIDTH>
static minima_tree<WIDTH> plan_tree(const wki_top_k_job &job, wki_layout *scratch)
{
    minima_tree<WIDTH> tree = {
        job, wki_key_order_for(WIDTH, false), {}, 0, LEAST_SORTED_NODES, 0, nullptr, nullptr, 0};
    while (tree.padded_k < job.k)
        tree.padded_k *= 2;
    tree.levels[0] = {static_cast<element<WIDTH> *>(const_cast<void *>(job.keys)), job.row_length};
    /* A level takes a launch, which few rows feel more than many do. */
    size_t count = job.row_length;
    while (count > (job.rows > 256 ? 1024 : 4096) && count >= 48 * job.k) {
        count = wki_divide_up(count, FAN_OUT);
        size_t stride = wki_round_up(count, PACK_BYTES);
        tree.levels[++tree.top] = {take<element<WIDTH>>(scratch, job.rows * stride), stride};
    }
    tree.room =
        (uint32_t)wki_max(2 * tree.padded_k, count <= 4096 ? wki_round_up(count, 1024) : 1024);
    /* Ranking by counting is quadratic, and a short walk takes less than the launches. */
    if (job.k <= THRESHOLD_GROUPS / 2 && job.rows * wki_max(job.k, 1024) * job.k <= 1 << 25 &&
        job.rows <= 32 && tree.top >= (job.k >= 512 ? 1 : 2) && !job.has_live_count) {
        tree.most_candidates = (uint32_t)wki_round_up(2 * job.k + 1024, FILTER_WARPS);
        tree.filters = take<row_filter<key_of<WIDTH>>>(scratch, job.rows);
        tree.candidates = take<node<key_of<WIDTH>>>(scratch, job.rows * tree.most_candidates);
    }
    return tree;
}

template <wk_type WIDTH>
static cudaError_t try_threshold(const wki_cuda_device *gpu, const minima_tree<WIDTH> &tree)
{
    size_t rows = tree.job.rows;
    size_t row_blocks =
        wki_divide_up(tree.job.row_length, size_t{FAN_OUT} * FILTER_THREADS * pack<WIDTH>::COUNT);
    cudaError_t error = launch_chained(gpu, find_threshold<WIDTH>, {rows, SELECT_BINS, 0}, tree);
    if (error == cudaSuccess)
        error = launch_chained(gpu, list_candidates<WIDTH>, {rows * row_blocks, FILTER_THREADS, 0},
                               tree, (uint32_t)row_blocks);
    if (error == cudaSuccess)
        error =
            launch_chained(gpu, rank_candidates<WIDTH>,
                           {rows * tree.most_candidates / FILTER_WARPS, FILTER_THREADS, 0}, tree);
    return error;
}

template <wk_type WIDTH> static bool tree_fits(const wki_cuda_device *gpu, const wki_top_k_job &job)
{
    wki_layout unused = {};
    return job.k <= 65536 && job.row_length <= MOST_BLOCK_KEYS && job.rows <= INT32_MAX &&
           plan_tree<WIDTH>(job, &unused).shared_bytes() + sizeof(select_storage) + 64 <=
               gpu->block_shared_bytes;
}

template <wk_type WIDTH>
static cudaError_t by_tree(const wki_cuda_device *gpu, const wki_top_k_job &job,
                           wki_layout *scratch)
{
    minima_tree<WIDTH> tree = plan_tree<WIDTH>(job, scratch);
    if (wki_planning(scratch))
        return cudaSuccess;
    cudaError_t error = cudaSuccess;
    size_t count = job.row_length;
    for (int level = 0; level < tree.top && error == cudaSuccess; level++) {
        size_t row_tiles = wki_divide_up(count, MINIMA_TILE<WIDTH>);
        error = launch_chained(gpu, find_minima<WIDTH>, {job.rows * row_tiles, MINIMA_THREADS, 0},
                               tree, level, (uint32_t)row_tiles);
        count = wki_divide_up(count, FAN_OUT);
    }
    if (tree.filters && error == cudaSuccess)
        error = try_threshold(gpu, tree);
    int threads = select_threads(gpu, job.rows, wki_max(count, tree.top ? FAN_OUT * job.k : 0));
    return error == cudaSuccess ? launch_chained(gpu, walk_down<WIDTH>,
                                                 {job.rows, threads, tree.shared_bytes()}, tree)
                                : error;
}

/* ---- Many blocks for each row ---- */

/* Writes the keys below the k-th, or after those the ones that equal it. If all of those are
 * wanted, the first pass takes them too. */
template <wk_type WIDTH>
static __global__ void __launch_bounds__(FLAG_THREADS)
    collect(wki_top_k_job job, const ranked_key *last, bool takes_ties, tile_post *posts,
            uint32_t row_tiles)
{
    size_t row = blockIdx.x / row_tiles;
    uint32_t tile = blockIdx.x % row_tiles;
    size_t first = size_t{tile} * FLAG_TILE;
    size_t left = job.row_length - first;
    const auto *x = static_cast<const element<WIDTH> *>(job.keys) + row * job.row_length + first;
    ranked_key bound = last[row];
    if (takes_ties && bound.is_last)
        return await_earlier_work();
    unsigned flags = flags_by_test(
        [&](int i) {
            return node<element<WIDTH>>{x[wki_min(i, left - 1)], (uint32_t)i};
        },
        [&](node<element<WIDTH>> own) {
            uint64_t key = key_from<WIDTH>(job.order, own.key);
            return own.index < left && (key == bound.key ? takes_ties || bound.is_last
                                                         : !takes_ties && key < bound.key);
        });
    flagged_list list = list_flagged(flags, posts + row * row_tiles, tile);
    size_t before = list.before_tile + (takes_ties ? bound.below : 0);
    for (size_t i = threadIdx.x; i < list.count && before + i < job.k; i += FLAG_THREADS) {
        static_cast<element<WIDTH> *>(job.top_keys)[row * job.k + before + i] = x[list.places[i]];
        wki_put_integer(job.position_type, job.positions, row * job.k + before + i,
                        first + list.places[i]);
    }
}

template <wk_type WIDTH>
static cudaError_t by_compaction(const wki_cuda_device *gpu, const wki_top_k_job &job,
                                 wki_layout *scratch)
{
    size_t row_tiles = flag_tiles(job.row_length);
    size_t tiles = job.rows * row_tiles;
    auto *d_posts = take<tile_post>(scratch, tiles);
    rank_query query = {
        {job.type, job.order, false, job.rows, job.row_length, 0, job.keys, nullptr, nullptr},
        0,
        job.k - 1,
        take<ranked_key>(scratch, job.rows)};
    cudaError_t error = wki_cuda_radix_select(gpu, query, scratch);
    for (bool takes_ties : {false, true})
        if (error == cudaSuccess && !wki_planning(scratch))
            error = launch_after_clearing(gpu, d_posts, tiles * sizeof *d_posts, collect<WIDTH>,
                                          {tiles, FLAG_THREADS, 0}, job, query.found, takes_ties,
                                          d_posts, (uint32_t)row_tiles);
    return error;
}

/* ---- Choosing ---- */

enum top_k_method { BY_WARPS, BY_TREE, BY_COMPACTION, BY_SORTING };

static top_k_method method_for(const wki_cuda_device *gpu, const wki_top_k_job &job)
{
    if (job.k <= WARP_LANES && job.row_length <= MOST_LANE_KEYS * WARP_LANES)
        return BY_WARPS;
    if (job.k > job.row_length / 4)
        return BY_SORTING;
    if (FOR_WIDTH(wki_type_bytes(job.type), tree_fits)(gpu, job))
        return BY_TREE;
    return job.has_live_count || job.row_length < 65536 ? BY_SORTING : BY_COMPACTION;
}

wki_top_k_form wki_cuda_top_k_form(const wk_context *ctx, const wki_top_k_job *job)
{
    top_k_method method = method_for(wki_cuda_of(ctx), *job);
    return method == BY_SORTING      ? WKI_TOP_K_DECLINED
           : method == BY_COMPACTION ? WKI_TOP_K_UNSORTED
                                     : WKI_TOP_K_SORTED;
}

wk_status wki_cuda_top_k(wk_context *ctx, const wki_top_k_job *job, wki_layout *scratch)
{
    const wki_cuda_device *gpu = wki_cuda_of(ctx);
    size_t bytes = wki_type_bytes(job->type);
    top_k_method method = method_for(gpu, *job);
    cudaError_t error = cudaSuccess;
    if (method == BY_TREE)
        error = FOR_WIDTH(bytes, by_tree)(gpu, *job, scratch);
    else if (method == BY_COMPACTION)
        error = FOR_WIDTH(bytes, by_compaction)(gpu, *job, scratch);
    else if (!wki_planning(scratch))
        error = FOR_WIDTH(bytes, by_warps)(gpu, *job);
    return wki_cuda_check(ctx, error, "selecting the top k");
}
