/* Top k through a tree of minima, in one read of the keys and with no sample to mislead it.
 *
 * Each node of a level is the least of 32 nodes of the level below, and level 0 is the keys. Ties
 * go to the earlier node. The first k nodes of a level are children of the first k of the level
 * above, since each of those has a child that comes before all children of the others. So one block
 * walks down from the top, looking at 32 k nodes a level. Most fail at once against the k-th
 * parent, and the rest are selected from in shared memory. The idea is that of Gaihre and others'
 * "Dr. Top-k" (2021). */
#ifndef WKI_SELECT_MINIMA_TREE_CUH
#define WKI_SELECT_MINIMA_TREE_CUH

#include "backends/cuda/prefetch.cuh"
#include "select/cuda/block_select.cuh"
#include "select/top_k.h"

constexpr uint32_t FAN_OUT = 32;
constexpr int MOST_LEVELS = 7; /* for MOST_BLOCK_KEYS */
constexpr int MINIMA_THREADS = 256;
constexpr int MINIMA_PACKS = 4;

template <typename Key> struct alignas(sizeof(Key) == 8 ? 16 : 8) node {
    Key key;
    uint32_t index;

    __device__ bool comes_after(node other) const
    {
        if constexpr (sizeof key <= 4)
            return (uint64_t{key} << 32 | index) > (uint64_t{other.key} << 32 | other.index);
        else
            return key > other.key || (key == other.key && index > other.index);
    }
};

/* A row's state in threshold.cuh. */
template <typename Key> struct row_filter {
    Key threshold;
    uint32_t candidates;
};

template <wk_type WIDTH> struct tree_level {
    element<WIDTH> *nodes;
    size_t row_stride;
};

template <wk_type WIDTH> struct minima_tree {
    wki_top_k_job job;
    wki_key_order plain; /* for nodes that are keys already */
    tree_level<WIDTH> levels[MOST_LEVELS];
    int top;
    uint32_t padded_k, room; /* a power of two; the candidates that shared memory holds */

    row_filter<key_of<WIDTH>> *filters; /* null if no threshold is tried */
    node<key_of<WIDTH>> *candidates;
    uint32_t most_candidates; /* of a row */

    __device__ element<WIDTH> *nodes_of(size_t row, int level) const
    {
        return levels[level].nodes + row * levels[level].row_stride;
    }

    __device__ void write_result(size_t row, uint32_t rank, uint32_t position) const
    {
        static_cast<element<WIDTH> *>(job.top_keys)[row * job.k + rank] =
            nodes_of(row, 0)[position];
        wki_put_integer(job.position_type, job.positions, row * job.k + rank, position);
    }

    __device__ uint32_t count_at(int level) const
    {
        size_t keys = wki_live_length(&job);
        return keys ? (uint32_t)((keys - 1) >> 5 * level) + 1 : 0;
    }

    __host__ size_t shared_bytes() const
    {
        return room * (sizeof(key_of<WIDTH>) + 4) + 2 * sizeof(uint32_t) * padded_k;
    }
};

template <wk_type WIDTH>
constexpr uint32_t MINIMA_TILE = MINIMA_THREADS *MINIMA_PACKS *pack<WIDTH>::COUNT;

/* Makes the level above the given one. */
template <wk_type WIDTH>
static __global__ void __launch_bounds__(MINIMA_THREADS)
    find_minima(const __grid_constant__ minima_tree<WIDTH> tree, int level, uint32_t row_tiles)
{
    using key = key_of<WIDTH>;
    constexpr uint32_t COUNT = pack<WIDTH>::COUNT;
    constexpr uint32_t STEP = MINIMA_THREADS * COUNT;
    await_earlier_work();
    admit_next_kernel();
    size_t row = blockIdx.x / row_tiles;
    uint32_t tile_first = blockIdx.x % row_tiles * MINIMA_TILE<WIDTH>;
    uint32_t first = tile_first + threadIdx.x * COUNT;
    uint32_t count = tree.count_at(level);
    const wki_key_order order = level ? tree.plain : tree.job.order;
    const element<WIDTH> *in = tree.nodes_of(row, level);
    element<WIDTH> *out = tree.nodes_of(row, level + 1);

    pack<WIDTH> loaded[MINIMA_PACKS];
    if (tile_first + MINIMA_TILE<WIDTH> <= count &&
        reinterpret_cast<uintptr_t>(in) % PACK_BYTES == 0) {
        WKI_UNROLL
        for (int i = 0; i < MINIMA_PACKS; i++)
            loaded[i] = load_pack<WIDTH>(in, first + i * STEP);
    } else if (tile_first < count) {
        /* Past the end the last node is read again, which changes no minimum. */
        WKI_UNROLL
        for (int i = 0; i < MINIMA_PACKS; i++) {
            WKI_UNROLL
            for (uint32_t j = 0; j < COUNT; j++)
                loaded[i].item[j] = in[min(first + i * STEP + j, count - 1)];
        }
    } else {
        return;
    }
    WKI_UNROLL
    for (int i = 0; i < MINIMA_PACKS; i++) {
        key least = LAST_KEY<key>;
        WKI_UNROLL
        for (element<WIDTH> bits : loaded[i].item)
            least = min(least, key_from<WIDTH>(order, bits));
        WKI_UNROLL
        for (uint32_t partner = 1; partner < FAN_OUT / COUNT; partner *= 2)
            least = min(least, __shfl_xor_sync(ALL_LANES, least, partner));
        if (uint32_t at = first + i * STEP; at % FAN_OUT == 0 && at < count)
            out[at / FAN_OUT] = (element<WIDTH>)least;
    }
}

/* Writes the indices of the first k nodes, in any order, and gives a node that just they do not
 * come after. each(take) calls take(node). Every thread of the block must call this. */
template <typename Key, typename Each>
WKI_DEVICE node<Key> choose_first(Each each, uint32_t k, uint32_t *chosen, select_storage &shared)
{
    __shared__ uint32_t count;
    if (threadIdx.x == 0)
        count = 0;
    selected<Key> found = block_select<Key>(
        [&](auto take) { each([&](node<Key> own) { take(own.key); }); }, k - 1, shared);
    node<Key> last = {found.range.high, UINT32_MAX};
    auto each_tie = [&](auto take) {
        each([&](node<Key> own) {
            if (own.key == last.key)
                take(own.index);
        });
    };
    if (found.through > k)
        last.index = block_select<uint32_t>(each_tie, k - 1 - found.below, shared).range.high;
    each([&](node<Key> own) {
        if (!own.comes_after(last))
            chosen[atomicAdd(&count, 1U)] = own.index;
    });
    __syncthreads();
    return last;
}

/* The steps of a bitonic merge whose gaps are from first_gap down, at most 32. A warp has 64 nodes
 * in registers: each lane those at i and at i + 32. */
template <typename Key>
WKI_DEVICE void merge_in_warp(node<Key> (&own)[2], uint32_t i, uint32_t size, uint32_t first_gap)
{
    if (first_gap == WARP_LANES && own[0].comes_after(own[1]) == !(i & size)) {
        node<Key> first = own[0];
        own[0] = own[1];
        own[1] = first;
    }
    for (uint32_t gap = min(first_gap, WARP_LANES / 2U); gap > 0; gap /= 2) {
        WKI_UNROLL
        for (uint32_t half = 0; half < 2; half++) {
            node<Key> other = {__shfl_xor_sync(ALL_LANES, own[half].key, (int)gap),
                               __shfl_xor_sync(ALL_LANES, own[half].index, (int)gap)};
            bool keeps_first = !((i + half * WARP_LANES) & size) == !(i & gap);
            own[half] = own[half].comes_after(other) == keeps_first ? other : own[half];
        }
    }
}

constexpr uint32_t LEAST_SORTED_NODES = 2 * WARP_LANES;

/* Batcher's bitonic sort, of a power of two of nodes. Every thread of the block must call this. */
template <typename Key> WKI_DEVICE void sort_nodes(Key *keys, uint32_t *indices, uint32_t count)
{
    for (uint32_t size = LEAST_SORTED_NODES; size <= count; size *= 2) {
        for (uint32_t gap = size / 2; gap >= WARP_LANES; gap /= 2) {
            for (uint32_t pair = threadIdx.x; pair < count / 2; pair += blockDim.x) {
                uint32_t i = 2 * pair - (pair & (gap - 1));
                node<Key> own[2] = {{keys[i], indices[i]}, {keys[i + gap], indices[i + gap]}};
                for (uint32_t run = 2; size == LEAST_SORTED_NODES && run < size; run *= 2)
                    merge_in_warp(own, i, run, run / 2);
                bool swaps = gap > WARP_LANES && own[0].comes_after(own[1]) == !(i & size);
                if (gap == WARP_LANES)
                    merge_in_warp(own, i, size, gap);
                uint32_t first = swaps ? i + gap : i;
                keys[first] = own[0].key;
                indices[first] = own[0].index;
                keys[first ^ gap] = own[1].key;
                indices[first ^ gap] = own[1].index;
            }
            __syncthreads();
        }
    }
}

/* Past the end, the last node stands in. */
template <wk_type WIDTH>
WKI_DEVICE pack<WIDTH> load_nodes(const element<WIDTH> *nodes, uint32_t count, uint32_t first)
{
    if (first + pack<WIDTH>::COUNT <= count && reinterpret_cast<uintptr_t>(nodes) % PACK_BYTES == 0)
        return load_pack<WIDTH>(nodes, first);
    pack<WIDTH> loaded;
    WKI_UNROLL
    for (uint32_t j = 0; j < pack<WIDTH>::COUNT; j++)
        loaded.item[j] = nodes[min(first + j, count - 1)];
    return loaded;
}

/* The nodes of a level that may be among its first k: all of the top level, and otherwise the
 * children of the chosen parents that do not come after the last of those. */
template <wk_type WIDTH> struct children {
    using key = key_of<WIDTH>;
    wki_key_order order;
    const element<WIDTH> *nodes;
    uint32_t count;
    const uint32_t *parents; /* null at the top */
    uint32_t parent_count;
    node<key> last_parent;

    static constexpr uint32_t COUNT = pack<WIDTH>::COUNT;
    struct loaded_pack {
        pack<WIDTH> bits;
        uint32_t first;
    };

    __device__ __forceinline__ loaded_pack load(uint32_t i) const
    {
        uint32_t at = i * COUNT;
        uint32_t first = parents ? parents[at / FAN_OUT] * FAN_OUT + at % FAN_OUT : at;
        return {load_nodes<WIDTH>(nodes, count, first), first};
    }

    /* Calls take(keys, first, passing) for each pack that has any; passing has a bit for each. */
    template <typename Take> __device__ __forceinline__ void each_pack(Take take) const
    {
        for_each_loaded(
            parents ? parent_count * (FAN_OUT / COUNT) : (count + COUNT - 1) / COUNT,
            [&](uint32_t i) { return load(i); },
            [&](const loaded_pack &own) {
                key most = last_parent.key - (own.first / FAN_OUT > last_parent.index);
                key keys[COUNT];
                unsigned passing = 0;
                WKI_UNROLL
                for (uint32_t j = 0; j < COUNT; j++) {
                    keys[j] = key_from<WIDTH>(order, own.bits.item[j]);
                    passing |= (unsigned)(keys[j] <= most) << j;
                }
                passing &= (1U << min(max(count, own.first) - own.first, COUNT)) - 1;
                if (passing)
                    take(keys, own.first, passing);
            });
    }

    template <typename Take> __device__ __forceinline__ void each(Take take) const
    {
        each_pack([&](const key *keys, uint32_t first, unsigned passing) {
            WKI_UNROLL
            for (uint32_t j = 0; j < COUNT; j++)
                if (passing >> j & 1)
                    take(node<key>{keys[j], first + j});
        });
    }

    /* Copies them to shared memory if they fit, and gives their number. Every thread must call
     * this. */
    __device__ __forceinline__ uint32_t hold(key *keys, uint32_t *indices, uint32_t room) const
    {
        __shared__ uint32_t held;
        if (threadIdx.x == 0)
            held = parents ? 0 : count;
        for (uint32_t i = threadIdx.x; i < parent_count; i += blockDim.x)
            prefetch_line(nodes + parents[i] * FAN_OUT);
        __syncthreads();
        if (parents || count <= room)
            each_pack([&](const key *own, uint32_t first, unsigned passing) {
                uint32_t at = parents ? atomicAdd(&held, count_bits(passing)) : first;
                passing = at + count_bits(passing) <= room ? passing : 0;
                WKI_UNROLL
                for (uint32_t j = 0; j < COUNT; j++) {
                    if (passing >> j & 1) {
                        keys[at] = own[j];
                        indices[at++] = first + j;
                    }
                }
            });
        __syncthreads();
        return held;
    }
};

/* A block takes a row. */
template <wk_type WIDTH>
static __global__ void __launch_bounds__(SELECT_BINS)
    walk_down(const __grid_constant__ minima_tree<WIDTH> tree)
{
    using key = key_of<WIDTH>;
    __shared__ select_storage shared;
    key *keys = &launch_shared<key>();
    auto *indices = reinterpret_cast<uint32_t *>(keys + tree.room);
    await_earlier_work();
    const wki_top_k_job &job = tree.job;
    size_t row = blockIdx.x;
    if (tree.count_at(0) == 0 ||
        (tree.filters && tree.filters[row].candidates <= tree.most_candidates))
        return;

    node<key> last = {LAST_KEY<key>, UINT32_MAX};
    uint32_t *chosen = nullptr;
    uint32_t k = 0;
    for (int level = tree.top; level >= 0; level--) {
        children<WIDTH> candidates = {level ? tree.plain : job.order,
                                      tree.nodes_of(row, level),
                                      tree.count_at(level),
                                      chosen,
                                      k,
                                      last};
        uint32_t held = candidates.hold(keys, indices, tree.room);
        auto each = [&](auto take) {
            if (held > tree.room)
                candidates.each(take);
            else
                for (uint32_t i = threadIdx.x; i < held; i += blockDim.x)
                    take(node<key>{keys[i], indices[i]});
        };
        chosen = indices + tree.room + level % 2 * tree.padded_k;
        k = min((uint32_t)job.k, candidates.count);
        last = choose_first<key>(each, k, chosen, shared);
    }

    const element<WIDTH> *row_keys = tree.nodes_of(row, 0);
    for (uint32_t i = threadIdx.x; i < tree.padded_k; i += blockDim.x) {
        keys[i] = i < k ? key_from<WIDTH>(job.order, row_keys[chosen[i]]) : LAST_KEY<key>;
        indices[i] = i < k ? chosen[i] : UINT32_MAX;
    }
    __syncthreads();
    sort_nodes(keys, indices, tree.padded_k);
    for (uint32_t i = threadIdx.x; i < k; i += blockDim.x)
        tree.write_result(row, i, indices[i]);
}

#endif
