/* Merge sort. Each thread sorts a leaf of 32 keys by odd-even transposition, and its block merges
 * the leaves in shared memory. Each level of the recursion (recursion.cuh) then merges every two
 * runs into one. At every level all threads have an equal share, found by merge path. */
#include "sort/classic/cuda/recursion.cuh"
#include "sort/merge/cuda/path.cuh"

/* A block works on SCALE times 32 KiB of keys. */
template <typename RadixKey, int SCALE> struct blocks_of {
    using Radix = RadixKey;
    static constexpr int LEAF_THREADS = SCALE * 1024 / sizeof(Radix);
    static constexpr int FIRST_RUN = LEAF_THREADS * WKI_LEAF_KEYS;
    static constexpr size_t RUN_BYTES = (FIRST_RUN + LEAF_THREADS) * sizeof(Radix);
    static constexpr int TILE_THREADS = SCALE * MERGE_THREADS;
    static constexpr int TILE = SCALE * MERGE_TILE<Radix>;
};

/* The keys from place on, of the merge of the two runs at first. */
template <typename Radix>
WKI_DEVICE void merge_stretch(const Radix *stage, int first, int run, int place,
                              Radix (&packed)[WKI_LEAF_KEYS])
{
    int end = first + run;
    int other_end = end + run;
    int from_first = split_at(
        place - first, [&](int i) { return stage[padded(first + i)]; }, run,
        [&](int i) { return stage[padded(end + i)]; }, run);
    int at = first + from_first;
    int other_at = end + place - at;
    Radix other = other_at < other_end ? stage[padded(other_at)] : LARGEST<Radix>;
    WKI_UNROLL
    for (Radix &least : packed) {
        Radix radix_key = at < end ? stage[padded(at)] : LARGEST<Radix>;
        /* at follows the run that the lesser key came from. */
        bool turn = other < radix_key;
        int next = (turn ? other_at : at) + 1;
        int next_end = turn ? other_end : end;
        other_at = turn ? at : other_at;
        other_end = turn ? end : other_end;
        at = next;
        end = next_end;
        least = lesser(radix_key, other);
        other = greater(radix_key, other);
    }
}

/* from may be to. */
template <typename B, typename Radix = typename B::Radix>
static __global__ void __launch_bounds__(B::LEAF_THREADS)
    make_runs(const Radix *from, Radix *to, size_t total_count)
{
    constexpr int THREADS = B::LEAF_THREADS;
    Radix *stage = &launch_shared<Radix>();
    size_t first = (size_t)blockIdx.x * B::FIRST_RUN;
    int count = (int)wki_min(B::FIRST_RUN, total_count - first);
    int thread = (int)threadIdx.x;
    Radix packed[WKI_LEAF_KEYS];
    WKI_UNROLL
    for (int j = 0; j < WKI_LEAF_KEYS; j++)
        packed[j] =
            j * THREADS + thread < count ? from[first + j * THREADS + thread] : LARGEST<Radix>;
    sort_leaf(packed);

    int mine = thread * WKI_LEAF_KEYS;
    for (int run = WKI_LEAF_KEYS;; run *= 2) {
        WKI_UNROLL
        for (int j = 0; j < WKI_LEAF_KEYS; j++)
            stage[padded(mine) + j] = packed[j];
        __syncthreads();
        if (run == B::FIRST_RUN)
            break;
        merge_stretch(stage, mine & -(2 * run), run, mine, packed);
        __syncthreads();
    }
    for (int i = thread; i < count; i += THREADS)
        to[first + i] = stage[padded(i)];
}

/* A plan for path.cuh: every two neighbouring runs of from become one of to. */
template <typename B, typename Radix = typename B::Radix> struct merge_level {
    using Key = Radix;
    wki_order order;
    const Radix *from;
    Radix *to;
    size_t count, run;
    uint32_t pair_tiles;

    __device__ tile_of_merge<Radix> locate(size_t tile) const
    {
        size_t first = (uint32_t)tile / pair_tiles * 2 * run;
        size_t middle = wki_min(first + run, count);
        return {from + first,
                from + middle,
                to + first,
                middle - first,
                wki_min(run, count - middle),
                (size_t)((uint32_t)tile % pair_tiles) * B::TILE};
    }
};

template <typename B, typename Radix = typename B::Radix> struct merge_sort {
    Radix *data, *spare;
    size_t *splits;
    size_t count;
    int merges; /* levels after the first */

    __device__ bool queue_level(chain_report *report, int level) const
    {
        /* The levels take turns with the two arrays, such that the last writes data. */
        bool to_data = (merges - level) % 2 == 0;
        Radix *to = to_data ? data : spare;
        if (level == 0) {
            launch_child<make_runs<B>>(
                report, {wki_divide_up(count, B::FIRST_RUN), B::LEAF_THREADS, B::RUN_BYTES}, data,
                to, count);
            return merges > 0;
        }
        size_t run = (size_t)B::FIRST_RUN << (level - 1);
        size_t pair_tiles = wki_divide_up(2 * run, B::TILE);
        size_t tiles = count / (2 * run) * pair_tiles + wki_divide_up(count % (2 * run), B::TILE);
        merge_level<B> plan = {{}, to_data ? spare : data, to, count, run, (uint32_t)pair_tiles};
        launch_child<find_splits<merge_level<B>>>(report, {split_blocks(tiles), MERGE_THREADS, 0},
                                                  plan, tiles, splits);
        launch_child<merge_tiles<merge_level<B>, B::TILE_THREADS>>(
            report, merge_shape<Radix, B::TILE_THREADS>(tiles), plan, splits);
        return level < merges;
    }
};

template <typename B, typename Radix = typename B::Radix>
static wk_status sort(wk_context *ctx, const wki_packed_keys *packed, wki_layout *layout)
{
    size_t count = packed->count;
    size_t most_tiles = count / B::TILE + count / B::FIRST_RUN + 2;
    merge_sort<B> whole = {static_cast<Radix *>(packed->data), take<Radix>(layout, count),
                           take<size_t>(layout, most_tiles), count, 0};
    while ((size_t)B::FIRST_RUN << whole.merges < count)
        whole.merges++;
    if (wki_planning(layout))
        return WK_OK;
    wk_status st = allow_shared(ctx, make_runs<B>, B::RUN_BYTES);
    if (st == WK_OK)
        st = allow_shared(ctx, merge_tiles<merge_level<B>, B::TILE_THREADS>,
                          merge_shape<Radix, B::TILE_THREADS>(1).shared_bytes);
    return st == WK_OK ? run_recursion(ctx, whole) : st;
}

wk_status wki_cuda_merge_sort(wk_context *ctx, const wki_packed_keys *packed, wki_layout *layout)
{
    return with_radix_type(packed, [&](auto radix_key) {
        using large = blocks_of<decltype(radix_key), 4>;
        if (large::RUN_BYTES <= wki_cuda_of(ctx)->block_shared_bytes)
            return sort<large>(ctx, packed, layout);
        return sort<blocks_of<decltype(radix_key), 1>>(ctx, packed, layout);
    });
}
