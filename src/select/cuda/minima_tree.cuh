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

#include "select/cuda/block_select.cuh"
#include "select/top_k.h"

constexpr uint32_t FAN_OUT = 32;
constexpr int MOST_LEVELS = 7; /* for MOST_BLOCK_KEYS */
constexpr int MINIMA_THREADS = 256;
constexpr int MINIMA_PACKS = 4;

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
    const element<WIDTH> *in = tree.levels[level].nodes + row * tree.levels[level].row_stride;
    element<WIDTH> *out = tree.levels[level + 1].nodes + row * tree.levels[level + 1].row_stride;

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

template <typename Key> struct node {
    Key key;
    uint32_t index;

    __device__ bool comes_after(const node &other) const
    {
        return key > other.key || (key == other.key && index > other.index);
    }
};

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

/* Batcher's bitonic sort, of a power of two of nodes. Every thread of the block must call this. */
template <typename Key> WKI_DEVICE void sort_nodes(Key *keys, uint32_t *indices, uint32_t count)
{
    for (uint32_t size = 2; size <= count; size *= 2) {
        for (uint32_t gap = size / 2; gap > 0; gap /= 2) {
            /* While the gap is short, a warp goes on with the nodes that it had. */
            if (gap >= WARP_LANES)
                __syncthreads();
            else
                __syncwarp();
            for (uint32_t pair = threadIdx.x; pair < count / 2; pair += blockDim.x) {
                uint32_t i = 2 * pair - (pair & (gap - 1));
                node<Key> a = {keys[i], indices[i]};
                node<Key> b = {keys[i + gap], indices[i + gap]};
                if (a.comes_after(b) == !(i & size)) {
                    keys[i] = b.key;
                    indices[i] = b.index;
                    keys[i + gap] = a.key;
                    indices[i + gap] = a.index;
                }
            }
        }
    }
    __syncthreads();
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

    template <typename Take> __device__ __forceinline__ void each(Take take) const
    {
        for_each_loaded(
            parents ? parent_count * FAN_OUT : count,
            [&](uint32_t i) {
                uint32_t index = parents ? parents[i / FAN_OUT] * FAN_OUT + i % FAN_OUT : i;
                return node<element<WIDTH>>{nodes[min(index, count - 1)], index};
            },
            [&](node<element<WIDTH>> child) {
                key own = key_from<WIDTH>(order, child.key);
                if (child.index < count &&
                    !node<key>{own, child.index / FAN_OUT}.comes_after(last_parent))
                    take(node<key>{own, child.index});
            });
    }

    /* Copies them to shared memory if they fit, and gives their number. Every thread must call
     * this. */
    __device__ __forceinline__ uint32_t hold(key *keys, uint32_t *indices, uint32_t room) const
    {
        __shared__ uint32_t held;
        if (threadIdx.x == 0)
            held = parents ? 0 : count;
        __syncthreads();
        if (parents || count <= room)
            each([&](node<key> own) {
                if (uint32_t at = parents ? atomicAdd(&held, 1U) : own.index; at < room) {
                    keys[at] = own.key;
                    indices[at] = own.index;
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
    if (tree.count_at(0) == 0)
        return;

    node<key> last = {LAST_KEY<key>, UINT32_MAX};
    uint32_t *chosen = nullptr;
    uint32_t k = 0;
    for (int level = tree.top; level >= 0; level--) {
        children<WIDTH> candidates = {level ? tree.plain : job.order,
                                      tree.levels[level].nodes +
                                          row * tree.levels[level].row_stride,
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

    const element<WIDTH> *row_keys = tree.levels[0].nodes + row * job.row_length;
    for (uint32_t i = threadIdx.x; i < tree.padded_k; i += blockDim.x) {
        keys[i] = i < k ? key_from<WIDTH>(job.order, row_keys[chosen[i]]) : LAST_KEY<key>;
        indices[i] = i < k ? chosen[i] : UINT32_MAX;
    }
    __syncthreads();
    sort_nodes(keys, indices, tree.padded_k);
    for (uint32_t i = threadIdx.x; i < k; i += blockDim.x) {
        static_cast<element<WIDTH> *>(job.top_keys)[row * job.k + i] = row_keys[indices[i]];
        wki_put_integer(job.position_type, job.positions, row * job.k + i, indices[i]);
    }
}

#endif
