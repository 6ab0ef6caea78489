/* Top k of a few long rows, by all multiprocessors, where one block's walk down the tree of minima
 * would take as long as the read of the keys.
 *
 * The k-th least of the minima of disjoint groups is a threshold that at least k keys pass, and
 * usually few more. Those candidates are found through the tree's first level, and each is ranked
 * by counting. Many ties, or keys in order, give too many, and then the walk does the work after
 * all.
 */
#ifndef WKI_SELECT_THRESHOLD_CUH
#define WKI_SELECT_THRESHOLD_CUH

#include "select/cuda/minima_tree.cuh"

constexpr int GROUPS_A_THREAD = 8;
constexpr uint32_t THRESHOLD_GROUPS = GROUPS_A_THREAD * SELECT_BINS;
constexpr int FILTER_THREADS = 256;
constexpr int FILTER_WARPS = FILTER_THREADS / WARP_LANES;

/* A block takes a row, whose top level has at least k nodes. */
template <wk_type WIDTH>
static __global__ void __launch_bounds__(SELECT_BINS)
    find_threshold(const __grid_constant__ minima_tree<WIDTH> tree)
{
    using key = key_of<WIDTH>;
    __shared__ select_storage shared;
    await_earlier_work();
    admit_next_kernel();
    const element<WIDTH> *nodes = tree.nodes_of(blockIdx.x, tree.top);
    uint32_t count = tree.count_at(tree.top);
    key minima[GROUPS_A_THREAD];
    WKI_UNROLL
    for (key &least : minima)
        least = LAST_KEY<key>;
#pragma unroll 4
    for (uint32_t first = threadIdx.x; first < count; first += THRESHOLD_GROUPS) {
        WKI_UNROLL
        for (uint32_t i = 0; i < GROUPS_A_THREAD; i++)
            if (first + i * SELECT_BINS < count)
                minima[i] = min(minima[i], (key)nodes[first + i * SELECT_BINS]);
    }
    auto each = [&](auto take) {
        WKI_UNROLL
        for (uint32_t i = 0; i < GROUPS_A_THREAD; i++)
            if (threadIdx.x + i * SELECT_BINS < count)
                take(minima[i]);
    };
    key threshold = block_select<key>(each, (uint32_t)tree.job.k - 1, shared).range.high;
    if (threadIdx.x == 0)
        tree.filters[blockIdx.x] = {threshold, 0};
}

/* A bit for each of the pack's elements that exists and does not exceed the threshold. */
template <wk_type WIDTH>
WKI_DEVICE unsigned passing_in_pack(const wki_key_order &order, const element<WIDTH> *nodes,
                                    uint32_t count, uint32_t first, key_of<WIDTH> threshold)
{
    pack<WIDTH> loaded = load_nodes<WIDTH>(nodes, count, first);
    unsigned passing = 0;
    WKI_UNROLL
    for (uint32_t j = 0; j < pack<WIDTH>::COUNT; j++)
        passing |=
            (unsigned)(first + j < count && key_from<WIDTH>(order, loaded.item[j]) <= threshold)
            << j;
    return passing;
}

/* A thread takes a pack of the first level, and the children of those nodes that pass. */
template <wk_type WIDTH>
static __global__ void __launch_bounds__(FILTER_THREADS)
    list_candidates(const __grid_constant__ minima_tree<WIDTH> tree, uint32_t row_blocks)
{
    constexpr uint32_t COUNT = pack<WIDTH>::COUNT;
    await_earlier_work();
    admit_next_kernel();
    size_t row = blockIdx.x / row_blocks;
    auto &filter = tree.filters[row];
    key_of<WIDTH> threshold = filter.threshold;
    const element<WIDTH> *keys = tree.nodes_of(row, 0);
    uint32_t first = (blockIdx.x % row_blocks * FILTER_THREADS + threadIdx.x) * COUNT;
    unsigned parents = passing_in_pack<WIDTH>(tree.plain, tree.nodes_of(row, 1), tree.count_at(1),
                                              first, threshold);
    for (; __any_sync(ALL_LANES, parents != 0); parents &= parents - 1) {
        if (__any_sync(ALL_LANES, __ldcg(&filter.candidates) > tree.most_candidates))
            return;
        uint32_t child = (first + __ffs((int)parents) - 1) * FAN_OUT;
        unsigned passing = 0;
        if (parents) {
            WKI_UNROLL
            for (uint32_t j = 0; j < FAN_OUT; j += COUNT)
                passing |=
                    passing_in_pack<WIDTH>(tree.job.order, keys, (uint32_t)tree.job.row_length,
                                           child + j, threshold)
                    << j;
        }
        uint32_t through = warp_inclusive_sum(count_bits(passing));
        uint32_t at = lane_index() == WARP_LANES - 1 ? atomicAdd(&filter.candidates, through) : 0;
        at = __shfl_sync(ALL_LANES, at, WARP_LANES - 1) + through - count_bits(passing);
        for (; passing && at < tree.most_candidates; passing &= passing - 1, at++) {
            uint32_t index = child + __ffs((int)passing) - 1;
            tree.candidates[row * tree.most_candidates + at] = {
                key_from<WIDTH>(tree.job.order, keys[index]), index};
        }
    }
}

/* A block ranks as many candidates as it has warps, and its threads share all the others. */
template <wk_type WIDTH>
static __global__ void __launch_bounds__(FILTER_THREADS)
    rank_candidates(const __grid_constant__ minima_tree<WIDTH> tree)
{
    __shared__ uint32_t in_warp[FILTER_WARPS][FILTER_WARPS];
    await_earlier_work();
    admit_next_kernel();
    size_t row = blockIdx.x * FILTER_WARPS / tree.most_candidates;
    uint32_t first = blockIdx.x * FILTER_WARPS % tree.most_candidates;
    const auto *candidates = tree.candidates + row * tree.most_candidates;
    uint32_t count = tree.filters[row].candidates;
    if (count > tree.most_candidates || first >= count)
        return;
    node<key_of<WIDTH>> own[FILTER_WARPS];
    uint32_t ranks[FILTER_WARPS] = {};
    WKI_UNROLL
    for (int j = 0; j < FILTER_WARPS; j++)
        own[j] = candidates[min(first + j, count - 1)];
    for_each_loaded(
        count, [&](uint32_t i) { return candidates[i]; },
        [&](node<key_of<WIDTH>> other) {
            WKI_UNROLL
            for (int j = 0; j < FILTER_WARPS; j++)
                ranks[j] += own[j].comes_after(other);
        });
    WKI_UNROLL
    for (int j = 0; j < FILTER_WARPS; j++)
        if (uint32_t rank = warp_sum(ranks[j]); lane_index() == 0)
            in_warp[j][warp_index()] = rank;
    __syncthreads();
    uint32_t rank = warp_sum(lane_index() < FILTER_WARPS ? in_warp[warp_index()][lane_index()] : 0);
    if (lane_index() == 0 && first + warp_index() < count && rank < tree.job.k)
        tree.write_result(row, rank, candidates[first + warp_index()].index);
}

#endif
