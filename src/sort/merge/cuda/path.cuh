/* Merging by merge path (Green, McColl and Bader, 2012).
 *
 * The first d items of a merge are some i of a and d - i of b, and a binary search finds i. One
 * kernel does that at the border of every tile of the result. In another, a block loads just what
 * makes up its tile, and each thread searches again and merges a short stretch alone.
 *
 * A plan tells which merge each tile belongs to, so these kernels serve wk_merge, the merge sort
 * and long segments alike. It has a type Key, a member order, and locate(tile), which gives a
 * tile_of_merge. A merge's tiles are consecutive. */
#ifndef WKI_SORT_MERGING_PATH_CUH
#define WKI_SORT_MERGING_PATH_CUH

#include "backends/cuda/ptx.cuh"
#include "sort/classic/cuda/packed_keys.cuh"

constexpr int MERGE_THREADS = 256;

/* Odd, so that threads' stretches begin in different banks. */
template <typename Key>
constexpr int MERGE_ITEMS = sizeof(Key) <= 4   ? 31
                            : sizeof(Key) == 8 ? 15
                                               : 7;
template <typename Key> constexpr int MERGE_TILE = MERGE_THREADS *MERGE_ITEMS<Key>;

/* The lanes that share one search through memory, where each step is a long wait. */
constexpr int SPLIT_LANES = 2;

template <typename Key> struct tile_of_merge {
    const Key *a, *b;
    Key *out;
    size_t a_count, b_count;
    size_t first; /* the tile's place in out; at or past the end for a tile with nothing to do */

    __device__ size_t count() const
    {
        return a_count + b_count;
    }
};

template <bool TIES, typename Key> WKI_DEVICE Key radix_key_of(const wki_order &order, Key key)
{
    if constexpr (sizeof(Key) > 8)
        return key;
    else
        return TIES ? stable_radix_key(order, key) : encode(order, key);
}

static inline __host__ __device__ size_t split_blocks(size_t tiles)
{
    return wki_divide_up(tiles * SPLIT_LANES, MERGE_THREADS);
}

/* splits[tile] is the number of a's items that come before the tile. */
template <typename Plan, bool TIES = false>
static __global__ void __launch_bounds__(MERGE_THREADS)
    find_splits(Plan plan, size_t tiles, size_t *splits)
{
    await_earlier_work();
    admit_next_kernel();
    size_t tile = ((size_t)blockIdx.x * MERGE_THREADS + threadIdx.x) / SPLIT_LANES;
    auto m = plan.locate(wki_min(tile, tiles - 1));
    size_t high = wki_min(m.first, m.a_count);
    size_t low = m.first < m.count() ? m.first - wki_min(m.first, m.b_count) : high;
    int member = lane_index() % SPLIT_LANES;
    /* Inputs of like distribution give in proportion to their lengths, within a few square roots.
     * So the first probes stand around that guess, and the later ones evenly. */
    size_t step = (size_t)2 << (63 - __clzll((long long)m.count() | 1)) / 2;
    auto guess = (size_t)((double)m.first * (double)m.a_count / (double)(m.count() | 1));
    size_t first_probe = wki_max(guess - wki_min(guess, step * (SPLIT_LANES - 1) / 2), low);
    if (high - low < 4 * step) {
        step = (high - low) / (SPLIT_LANES + 1) + 1;
        first_probe = low + step - 1;
    }
    while (__any_sync(ALL_LANES, low < high)) {
        size_t probe = first_probe + (size_t)member * step;
        bool taken = probe < high && radix_key_of<TIES>(plan.order, m.a[probe]) <=
                                         radix_key_of<TIES>(plan.order, m.b[m.first - probe - 1]);
        unsigned votes = __ballot_sync(ALL_LANES, taken) >> (lane_index() - member);
        uint32_t passed = count_bits(votes & ((1U << SPLIT_LANES) - 1));
        if (passed > 0)
            low = first_probe + (passed - 1) * step + 1;
        if (passed < SPLIT_LANES)
            high = wki_min(high, first_probe + passed * step);
        step = (high - low) / (SPLIT_LANES + 1) + 1;
        first_probe = low + step - 1;
    }
    if (tile < tiles && member == 0)
        splits[tile] = low;
}

/* What one tile takes from each input. */
struct tile_parts {
    size_t a_first, b_first;
    int a_count, count;
};

/* Unsorted inputs can give splits that fall; the parts then still lie within the inputs. */
template <int TILE, typename Key>
WKI_DEVICE tile_parts parts_of(const tile_of_merge<Key> &m, const size_t *splits)
{
    size_t count = wki_min(TILE, m.count() - m.first);
    size_t a_first = splits[blockIdx.x];
    size_t a_end = m.first + count == m.count() ? m.a_count : splits[blockIdx.x + 1];
    size_t a_count = wki_min(wki_max(a_end, a_first) - a_first, count);
    return {a_first, m.first - a_first, (int)a_count, (int)count};
}

/* The number of a's among the first taken items of a merge; a(i) and b(i) give radix keys. */
template <typename A, typename B>
WKI_DEVICE int split_at(int taken, A a, int a_count, B b, int b_count)
{
    int low = max(0, taken - b_count);
    int high = min(taken, a_count);
    while (low < high) {
        int probe = (low + high) >> 1;
        if (b(taken - probe - 1) < a(probe))
            high = probe;
        else
            low = probe + 1;
    }
    return low;
}

/* A thread's share of the tile's keys, for coalesced loads: those of a, then those of b. */
template <int THREADS, typename Key, int ITEMS>
WKI_DEVICE void load_parts(const tile_of_merge<Key> &m, tile_parts parts, Key (&keys)[ITEMS])
{
    const Key *from_a = m.a + parts.a_first + threadIdx.x;
    const Key *from_b = m.b + parts.b_first + threadIdx.x - parts.a_count;
    int a_left = parts.a_count - (int)threadIdx.x;
    int left = parts.count - (int)threadIdx.x;
    WKI_UNROLL
    for (int j = 0; j < ITEMS; j++) {
        const Key *from = j * THREADS < a_left ? from_a : from_b;
        keys[j] = j * THREADS < left ? from[j * THREADS] : 0;
    }
}

/* Every thread must call this with its stretch of the result, after its last read of stage. */
template <int THREADS, typename Key, int ITEMS>
WKI_DEVICE void store_tile(const Key (&keys)[ITEMS], Key *stage, Key *out, int count)
{
    __syncthreads();
    WKI_UNROLL
    for (int j = 0; j < ITEMS; j++)
        stage[threadIdx.x * ITEMS + j] = keys[j];
    seal_shared();
    __syncthreads();
    auto bytes = (uint32_t)(count * sizeof(Key));
    if (((uintptr_t)out | bytes) % 16 == 0) {
        store_shared<THREADS>(out, stage, bytes);
        await_store();
        return;
    }
    for (int i = (int)threadIdx.x; i < count; i += THREADS)
        out[i] = stage[i];
}

template <typename Key, int THREADS = MERGE_THREADS>
static __host__ __device__ launch_shape merge_shape(size_t tiles)
{
    return {tiles, THREADS, ((THREADS + 2) * MERGE_ITEMS<Key> + 1) * sizeof(Key)};
}

/* Keys alone. Equal radix keys are equal keys, so it does not matter which input one comes from,
 * and a stretch of the largest radix key after each input spares the loop all tests for their ends.
 */
template <typename Plan, int THREADS = MERGE_THREADS>
static __global__ void __launch_bounds__(THREADS) merge_tiles(Plan plan, const size_t *splits)
{
    using Key = typename Plan::Key;
    constexpr int ITEMS = MERGE_ITEMS<Key>;
    Key *stage = &launch_shared<Key>();
    await_earlier_work();
    auto m = plan.locate(blockIdx.x);
    if (m.first >= m.count())
        return;
    tile_parts parts = parts_of<THREADS * ITEMS>(m, splits);
    Key keys[ITEMS];
    load_parts<THREADS>(m, parts, keys);
    encode_each(plan.order, keys);
    int thread = (int)threadIdx.x;
    WKI_UNROLL
    for (int j = 0; j < ITEMS; j++) {
        int i = j * THREADS + thread;
        if (i < parts.count)
            stage[i < parts.a_count ? i : i + ITEMS] = keys[j];
    }
    if (thread <= 2 * ITEMS)
        stage[thread + (thread < ITEMS ? parts.a_count : parts.count)] = (Key) ~(Key)0;
    __syncthreads();

    int b_at = parts.a_count + ITEMS;
    int taken = min(thread * ITEMS, parts.count);
    int at = split_at(
        taken, [&](int i) { return stage[i]; }, parts.a_count,
        [&](int i) { return stage[b_at + i]; }, parts.count - parts.a_count);
    int other_at = b_at + taken - at;
    Key other = stage[other_at];
    WKI_UNROLL
    for (int j = 0; j < ITEMS; j++) {
        Key key = stage[at];
        int next = (other < key ? other_at : at) + 1;
        other_at = other < key ? at : other_at;
        at = next;
        keys[j] = lesser(key, other);
        other = greater(key, other);
    }
    decode_each(plan.order, keys);
    store_tile<THREADS>(keys, stage, m.out + m.first, parts.count);
}

#endif
