/* What the kernels of the sample sort (sample.h) share: the job, its lists, and a block's items. */
#ifndef WKI_SAMPLE_JOB_CUH
#define WKI_SAMPLE_JOB_CUH

#include "backends/cuda/launch.cuh"
#include "backends/cuda/ptx.cuh"
#include "sort/cuda/radix_keys.cuh"
#include "sort/cuda/sample/sample.h"

constexpr uint32_t NO_COLUMN = UINT32_MAX;

/* A bucket, as its runs: one in each tile of the segment that it came from. An entry of the table
 * of runs has the run's length above its start within the tile, in 16 bits each. With no tiles, it
 * is the tile_items items from first on, in the caller's arrays. */
struct alignas(16) run_column {
    uint32_t entry, tiles;
    uint32_t first, tile_items;
};

/* A segment that a level is to partition. */
struct alignas(16) segment_source {
    run_column runs;
    uint32_t levels_left;
    bool all_equal;
};

/* How a segment's keys find their buckets. */
enum class classifier { DIGIT, CELLS, TREE, TREE_WITH_EQUALITY };

struct alignas(16) segment_layout {
    uint32_t entry, tiles; /* where its runs begin, and how many each bucket has */
    uint32_t splitters;    /* where those begin */
    uint32_t buckets;
    classifier by;
    int cell_shift;
    uint64_t first_splitter;
};

struct alignas(16) tile_task {
    run_column runs; /* from the first run that it takes items of */
    uint32_t first;  /* where it is written */
    uint32_t segment;
    uint32_t number;  /* within the segment, above the levels that are left in 3 bits */
    uint16_t skipped; /* items of that first run */
    uint16_t count;
};

/* A bucket, then every parts-th block-load of the equality bucket after it. Or short segments. */
struct alignas(16) finish_task {
    run_column runs;
    uint32_t equal_entry;
    uint16_t part, parts;
    uint32_t first_segment, segments;
};

struct list_lengths {
    uint32_t segments[WKI_SAMPLE_MOST_LEVELS], tiles[WKI_SAMPLE_MOST_LEVELS];
    uint32_t finish_tasks, short_tasks, splitters, runs;
};

struct item_arrays {
    void *keys, *payload;
};

struct sample_job {
    /* A pass with n levels left writes buffers[n % 2]. buffers[0] may be the outputs. */
    item_arrays input, output, buffers[2];
    key_format format;
    uint32_t payload_bytes;
    uint32_t order_bytes; /* if not 0, the payload is positions, and output.payload this wide */
    bool order_from_zero, by_digit;

    uint32_t count;
    uint32_t row_length; /* 0 with offsets */
    uint32_t row_tiles, level_count;
    uint32_t segment_count, offset_bytes;
    const void *offsets;
    uint32_t offset_base; /* of the first key, modulo 2^32 */
    const size_t *live_count;
    const unsigned long long *fault;

    wki_sample_sizes sizes;
    list_lengths *lengths; /* NULL where every row fits a block */
    segment_source *sources[WKI_SAMPLE_MOST_LEVELS];
    segment_layout *layouts[WKI_SAMPLE_MOST_LEVELS];
    tile_task *tiles[WKI_SAMPLE_MOST_LEVELS];
    finish_task *finish_tasks, *short_tasks;
    void *splitters;
    uint8_t *cells;
    uint32_t *runs;
};

/* Only a segment of so many tiles has a table of cells, which its first tile's number then finds.
 */
constexpr uint32_t TILES_FOR_CELLS = 8;

WKI_DEVICE uint8_t *cells_from_tile(const sample_job &job, uint32_t first_tile)
{
    return job.cells + (size_t)(first_tile / TILES_FOR_CELLS) * WKI_SAMPLE_CELLS;
}

WKI_DEVICE uint32_t live_row_length(const sample_job &job)
{
    return job.live_count ? (uint32_t)wki_min(*job.live_count, job.count) : job.row_length;
}

WKI_DEVICE uint32_t offset_at(const sample_job &job, uint32_t index)
{
    return static_cast<const uint32_t *>(job.offsets)[(size_t)index * (job.offset_bytes / 4)] -
           job.offset_base;
}

/* A block's items lie in its threads' registers: a warp has a consecutive share, and a lane every
 * 32nd item of that. Radix is the type of a radix key. */
template <typename RadixKey, int BLOCK_THREADS, int THREAD_ITEMS, int BLOCKS> struct block_shape {
    using Radix = RadixKey;
    static constexpr int THREADS = BLOCK_THREADS, WARPS = THREADS / WARP_LANES,
                         ITEMS = THREAD_ITEMS;
    static constexpr int SHARE = ITEMS * WARP_LANES, CAPACITY = THREADS * ITEMS;
    static constexpr int BLOCKS_PER_SM = BLOCKS;

    /* So many of a thread's loads from shared memory are made before the first is used. */
    static constexpr int BATCH = ITEMS % 4 == 0 ? 4 : ITEMS % 6 == 0 ? 6 : ITEMS / 2;
};

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares j
#define EACH_ITEM(j) WKI_UNROLL for (int j = 0; j < G::ITEMS; j++)

/* use(j, load(j)) for each of a thread's items. */
template <typename G, typename Load, typename Use> WKI_DEVICE void in_batches(Load load, Use use)
{
    WKI_UNROLL
    for (int first = 0; first < G::ITEMS; first += G::BATCH) {
        decltype(load(0)) loaded[G::BATCH];
        WKI_UNROLL
        for (int i = 0; i < G::BATCH; i++)
            loaded[i] = load(first + i);
        WKI_UNROLL
        for (int i = 0; i < G::BATCH; i++)
            use(first + i, loaded[i]);
    }
}

/* Which of a block's count items this thread holds. At most one warp is partly full. It makes up
 * for what it lacks with padding that stays behind the real items, so that few steps need a test.
 */
template <typename G> struct holding {
    uint32_t warp;  /* by a shuffle, which shows the compiler that no lane branches off alone */
    uint32_t first; /* the index of the thread's item 0 */
    int in_warp;    /* items from the warp's first on */

    __device__ explicit holding(uint32_t count)
        : warp(__shfl_sync(ALL_LANES, warp_index(), 0)), first(warp * G::SHARE + lane_index()),
          in_warp((int)(count - warp * G::SHARE))
    {
    }

    __device__ uint32_t index(int j) const
    {
        return first + j * WARP_LANES;
    }

    __device__ bool has(int j) const
    {
        return j * WARP_LANES + lane_index() < in_warp;
    }

    __device__ bool warp_has_any() const
    {
        return in_warp > 0;
    }

    __device__ bool warp_has_all() const
    {
        return in_warp >= G::SHARE;
    }

    /* Sets the values of the items that the thread lacks. */
    template <typename Padding>
    __device__ void pad(uint32_t (&values)[G::ITEMS], Padding padding) const
    {
        if (!warp_has_all()) {
            int left = in_warp - lane_index() + (int)opaque_zero();
            EACH_ITEM(j)
            values[j] = j * WARP_LANES < left ? values[j] : padding(j);
        }
    }

    /* Stores value_of(j) at first plus the index of each item held. */
    template <typename T, typename ValueOf>
    __device__ void store(void *to, uint32_t at, ValueOf value_of) const
    {
        T *own = static_cast<T *>(to) + at + first;
        if (warp_has_all()) {
            in_batches<G>(value_of, [&](int j, auto value) { own[j * WARP_LANES] = (T)value; });
        } else if (warp_has_any()) {
            int left = in_warp - lane_index() + (int)opaque_zero();
            in_batches<G>(value_of, [&](int j, auto value) {
                if (j * WARP_LANES < left)
                    own[j * WARP_LANES] = (T)value;
            });
        }
    }
};

/* An item's source is its index in memory, less its index in the block, plus this. So the items of
 * one run have the same source, and an address takes one instruction. */
constexpr uint32_t SOURCE_BIAS = 1 << 13;

template <typename T, typename G>
WKI_DEVICE const T *address_of(const void *items, holding<G> held, uint32_t source, int j)
{
    return item_address(static_cast<const T *>(items) - SOURCE_BIAS + held.first, source) +
           j * WARP_LANES;
}

template <typename G>
WKI_DEVICE void load_keys(const sample_job &job, const void *from, holding<G> held,
                          const uint32_t (&sources)[G::ITEMS], typename G::Radix (&keys)[G::ITEMS])
{
    with_stored_type<typename G::Radix>(job.format, [&](auto type) {
        EACH_ITEM(j)
        keys[j] = *address_of<decltype(type)>(from, held, sources[j], j);
    });
}

template <typename G, typename KeyOf>
WKI_DEVICE void store_keys(const sample_job &job, void *to, uint32_t at, holding<G> held,
                           KeyOf key_of)
{
    with_stored_type<typename G::Radix>(
        job.format, [&](auto type) { held.template store<decltype(type)>(to, at, key_of); });
}

/* Writes a block's items in the order that they have. carried is the payload; or if that has 8
 * bytes, its source. */
template <typename G>
WKI_DEVICE void copy_items(const sample_job &job, item_arrays from, item_arrays to, uint32_t first,
                           holding<G> held, const typename G::Radix (&keys)[G::ITEMS],
                           const uint32_t (&carried)[G::ITEMS], bool widens)
{
    if (to.keys)
        store_keys(job, to.keys, first, held, [&](int j) { return keys[j]; });
    if (job.payload_bytes == 8)
        held.template store<uint64_t>(to.payload, first, [&](int j) {
            return *address_of<uint64_t>(from.payload, held, carried[j], j);
        });
    else if (widens)
        held.template store<uint64_t>(to.payload, first, [&](int j) { return carried[j]; });
    else if (job.payload_bytes)
        held.template store<uint32_t>(to.payload, first, [&](int j) { return carried[j]; });
}

/* Turns COUNT keys into their radix keys. */
template <int COUNT, typename Radix>
WKI_DEVICE void to_radix_keys(const sample_job &job, Radix *keys)
{
    with_radix_key<Radix>(job.format, job.format.stable, [&](auto radix_key_of) {
        WKI_UNROLL
        for (int j = 0; j < COUNT; j++)
            keys[j] = radix_key_of(keys[j]);
    });
}

/* Copies one item's key and payload from a buffer to the outputs. */
template <typename Radix>
WKI_DEVICE void deliver_item(const sample_job &job, item_arrays from, uint32_t source, uint32_t to)
{
    if (job.output.keys)
        store_key(job.format, job.output.keys, to, load_key<Radix>(job.format, from.keys, source));
    if (job.payload_bytes == 0)
        return;
    uint64_t payload = job.payload_bytes == 8 ? static_cast<const uint64_t *>(from.payload)[source]
                       : from.payload         ? static_cast<const uint32_t *>(from.payload)[source]
                                              : source;
    if (job.payload_bytes == 8 || job.order_bytes == 8)
        static_cast<uint64_t *>(job.output.payload)[to] = payload;
    else
        static_cast<uint32_t *>(job.output.payload)[to] = (uint32_t)payload;
}

#endif
