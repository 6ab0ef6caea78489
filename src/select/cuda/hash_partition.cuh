/* The first two steps of hash aggregation: a census of the rows, and their partition by hash. */
#ifndef WKI_SELECT_HASH_PARTITION_CUH
#define WKI_SELECT_HASH_PARTITION_CUH

#include "primitives/cuda/pack.cuh"
#include "primitives/fixed_sum.h"
#include "primitives/runs.h"
#include "select/hashing.h"

constexpr int HASH_THREADS = 1024;
constexpr int BIN_BITS = 12;
constexpr uint32_t BINS = 1 << BIN_BITS; /* a bucket is one or more of them */
constexpr int SKETCH_BITS = 10;
constexpr uint32_t SKETCH_SIZE = 1 << SKETCH_BITS;
constexpr int EXPONENT_BIAS = 2048;

/* Fibonacci hashing, which spreads consecutive keys almost without collisions. */
WKI_DEVICE uint32_t hash_of(uint64_t key)
{
    return (uint32_t)(key * 0x9E3779B97F4A7C15 >> 32);
}

/* One in which no pattern of the keys is left. */
WKI_DEVICE uint32_t rehash(uint32_t hash)
{
    hash = (hash ^ hash >> 16) * 0x85EBCA6B + 1;
    hash = (hash ^ hash >> 13) * 0xC2B2AE35;
    return hash ^ hash >> 16;
}

/* A key and a value, each widened to so many 32-bit words. */
template <int KEY_WORDS, int VALUE_WORDS>
struct alignas(KEY_WORDS + VALUE_WORDS == 3 ? 4 : 4 * (KEY_WORDS + VALUE_WORDS)) hash_row {
    using Key = std::conditional_t<KEY_WORDS == 2, unsigned long long, uint32_t>;
    using Bits = std::conditional_t<VALUE_WORDS == 2, uint64_t, uint32_t>;
    static constexpr bool HAS_VALUE = VALUE_WORDS > 0;
    static constexpr wk_type REAL_TYPE = VALUE_WORDS == 2 ? WK_F64 : WK_F32;
    uint32_t words[KEY_WORDS + VALUE_WORDS];

    __device__ Key key() const
    {
        Key own;
        memcpy(&own, words, sizeof own);
        return own;
    }

    __device__ Bits bits() const
    {
        Bits own = 0;
        memcpy(&own, words + KEY_WORDS, 4 * VALUE_WORDS);
        return own;
    }

    __device__ double real() const
    {
        return wki_real_of_bits(REAL_TYPE, bits());
    }

    __device__ wki_i128 integer(bool is_signed) const
    {
        return is_signed ? (wki_i128)(std::make_signed_t<Bits>)bits() : (wki_i128)bits();
    }
};

/* Takes the items at first and every THREADS after. Those from end on are 0. */
template <int THREADS, typename Stored, typename Wide, int COUNT>
WKI_DEVICE void load_strided(Wide (&to)[COUNT], const void *array, uint32_t first, uint32_t end)
{
    const Stored *own = static_cast<const Stored *>(array) + first;
    WKI_UNROLL
    for (int i = 0; i < COUNT; i++)
        to[i] = i * THREADS < (int)(end - first) ? own[i * THREADS] : Stored{};
}

struct hash_input {
    wki_hash_job job;
    wki_key_order order;
    uint32_t key_bytes, value_bytes;
    bool is_float, is_signed; /* of the values */

    /* As load_strided. */
    template <int THREADS = HASH_THREADS, typename Row, int COUNT>
    __device__ __forceinline__ void load(Row (&rows)[COUNT], uint32_t first, uint32_t end) const
    {
        using Key = typename Row::Key;
        Key keys[COUNT];
        typename Row::Bits values[COUNT] = {};
        if (Row::HAS_VALUE)
            load_strided<THREADS, typename Row::Bits>(values, job.values, first, end);
        if (sizeof(Key) == 8 || key_bytes == 4)
            load_strided<THREADS, Key>(keys, job.keys, first, end);
        else if (key_bytes == 2)
            load_strided<THREADS, uint16_t>(keys, job.keys, first, end);
        else
            load_strided<THREADS, uint8_t>(keys, job.keys, first, end);
        if (order.sign_bit) {
            WKI_UNROLL
            for (Key &key : keys)
                key = (Key)wki_plain_key(&order, key);
        }
        WKI_UNROLL
        for (int i = 0; i < COUNT; i++) {
            memcpy(rows[i].words, &keys[i], sizeof(Key));
            memcpy(rows[i].words + sizeof(Key) / 4, &values[i], sizeof(Row) - sizeof(Key));
        }
    }
};

/* ---- The census ---- */

/* All 0 at first. */
struct census {
    uint32_t bins[BINS];

    /* Each has the greatest of the hashes that it was dealt, which tells how many different ones
     * there were: Lumbroso, "An optimal cardinality estimation algorithm based on order statistics
     * and its full analysis" (2010). */
    uint32_t sketch[SKETCH_SIZE];

    /* All finite values are below 2^(above - bias) in size, and multiples of 2^(bias - below). */
    uint32_t above, below;
    uint32_t has_specials; /* infinities or NaNs */

    /* What the later steps leave. */
    uint32_t groups, blocks_done;
    uint64_t fault;
};

/* The bits that a thread's values span. Magnitudes compare as their bit patterns do. */
template <typename Row> struct value_span {
    using Bits = typename Row::Bits;
    using Real = element<Row::REAL_TYPE>;
    static constexpr Bits SIZE_BITS = ~Bits{0} / 2;
    static constexpr Bits INFINITY_BITS = SIZE_BITS >> wki_fraction_bits(Row::REAL_TYPE)
                                                           << wki_fraction_bits(Row::REAL_TYPE);

    Bits greatest = 0;
    Bits least_step = INFINITY_BITS - 1; /* less 1, so that a zero's wraps round */
    bool has_specials = false;

    __device__ void take_integer(Bits bits, bool is_signed)
    {
        greatest |= is_signed && bits > SIZE_BITS ? 0 - bits : bits;
    }

    /* Clearing the lowest bit takes away what that bit is worth; or of a power of two, half or
     * more. */
    __device__ void take_real(Bits bits)
    {
        Bits size = bits & SIZE_BITS;
        Bits both[] = {size, size & (size - 1)};
        Real reals[2];
        memcpy(reals, both, sizeof reals);
        Real step = reals[0] - reals[1];
        memcpy(&bits, &step, sizeof bits);
        least_step = min(least_step, (Bits)(bits - 1));
        has_specials |= size >= INFINITY_BITS;
        greatest = size < INFINITY_BITS ? max(greatest, size) : greatest;
    }

    __device__ int above(bool is_float) const
    {
        return is_float ? wki_split_double(wki_real_of_bits(Row::REAL_TYPE, greatest)).exponent +
                              WKI_SIGNIFICAND_BITS
                        : 64 - __clzll((long long)(uint64_t)greatest);
    }

    __device__ int below(bool is_float) const
    {
        wki_float_parts step = wki_split_double(wki_real_of_bits(Row::REAL_TYPE, least_step + 1));
        return is_float ? step.exponent + 63 - __clzll((long long)step.significand) : 0;
    }
};

/* Only these GPUs hold 2048 threads on a multiprocessor. */
#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
constexpr int CENSUS_BLOCKS = 2;
#else
constexpr int CENSUS_BLOCKS = 1;
#endif

template <typename Row>
static __global__ void __launch_bounds__(HASH_THREADS, CENSUS_BLOCKS)
    take_census(const __grid_constant__ hash_input in, census *out)
{
    constexpr int IN_FLIGHT = 4;
    __shared__ uint32_t bins[BINS + 1]; /* the last takes what lies past the end */
    __shared__ uint32_t sketch[SKETCH_SIZE];
    for (uint32_t i = threadIdx.x; i < BINS; i += HASH_THREADS)
        bins[i] = sketch[i % SKETCH_SIZE] = 0;
    __syncthreads();
    value_span<Row> span;
    for (uint32_t first = blockIdx.x * IN_FLIGHT * HASH_THREADS + threadIdx.x; first < in.job.count;
         first += gridDim.x * IN_FLIGHT * HASH_THREADS) {
        Row rows[IN_FLIGHT];
        in.load(rows, first, (uint32_t)in.job.count);
        uint32_t hashes[IN_FLIGHT];
        bool is_news = false;
        WKI_UNROLL
        for (int i = 0; i < IN_FLIGHT; i++) {
            uint32_t hash = hash_of(rows[i].key());
            atomicAdd(
                &bins[first + i * HASH_THREADS < (uint32_t)in.job.count ? hash >> (32 - BIN_BITS)
                                                                        : BINS],
                1U);
            hashes[i] = rehash(hash);
            is_news |=
                hashes[i] > *static_cast<volatile uint32_t *>(&sketch[hashes[i] % SKETCH_SIZE]);
        }
        WKI_UNROLL
        for (int i = 0; is_news && i < IN_FLIGHT; i++)
            atomicMax(&sketch[hashes[i] % SKETCH_SIZE], hashes[i]);
        WKI_UNROLL
        for (int i = 0; Row::HAS_VALUE && in.is_float && i < IN_FLIGHT; i++)
            span.take_real(rows[i].bits());
        WKI_UNROLL
        for (int i = 0; Row::HAS_VALUE && !in.is_float && i < IN_FLIGHT; i++)
            span.take_integer(rows[i].bits(), in.is_signed);
    }
    uint32_t biased_above = ~warp_min(~(uint32_t)(EXPONENT_BIAS + span.above(in.is_float)));
    uint32_t biased_below = ~warp_min(~(uint32_t)(EXPONENT_BIAS - span.below(in.is_float)));
    bool has_specials = __syncthreads_or(span.has_specials);
    await_earlier_work();
    if (Row::HAS_VALUE && lane_index() == 0 && biased_above > __ldcg(&out->above))
        atomicMax(&out->above, biased_above);
    if (Row::HAS_VALUE && lane_index() == 0 && biased_below > __ldcg(&out->below))
        atomicMax(&out->below, biased_below);
    if (has_specials && threadIdx.x == 0)
        atomicOr(&out->has_specials, 1U);
    for (uint32_t i = threadIdx.x; i < BINS; i += HASH_THREADS) {
        if (bins[i])
            atomicAdd(&out->bins[i], bins[i]);
        if (i < SKETCH_SIZE && sketch[i])
            atomicMax(&out->sketch[i], sketch[i]);
    }
}

/* Within about 3%, but never much less than the sketch's size. */
static inline double estimate_groups(const census &taken)
{
    double gaps = 0;
    for (uint32_t greatest : taken.sketch)
        gaps += 1 - greatest * 0x1p-32;
    return SKETCH_SIZE * (SKETCH_SIZE - 1) / gaps;
}

/* ---- The partition ---- */

struct hash_buckets {
    int bits; /* a row's bucket is the top so many of its hash; with 0 there is no partition */
    uint32_t *starts;  /* and then the count */
    uint32_t *cursors; /* where each bucket's next row goes */
    void *rows;

    __host__ __device__ uint32_t count() const
    {
        return 1U << bits;
    }
};

/* One block. */
static __global__ void __launch_bounds__(HASH_THREADS)
    place_buckets(const census *taken, hash_buckets buckets)
{
    constexpr uint32_t SHARE = BINS / HASH_THREADS;
    __shared__ uint32_t warp_totals[WARP_LANES];
    uint32_t own = 0;
    for (uint32_t i = 0; i < SHARE; i++)
        own += taken->bins[threadIdx.x * SHARE + i];
    block_sums sums = block_scan<HASH_THREADS>(own, warp_totals);
    uint32_t width = BINS / buckets.count();
    for (uint32_t bin = threadIdx.x * SHARE; bin < (threadIdx.x + 1) * SHARE; bin++) {
        if (bin % width == 0)
            buckets.starts[bin / width] = buckets.cursors[bin / width] = sums.before;
        sums.before += taken->bins[bin];
    }
    if (threadIdx.x == 0)
        buckets.starts[buckets.count()] = sums.total;
}

constexpr int PARTITION_THREADS = 512;
template <typename Row> constexpr int PARTITION_ITEMS = sizeof(Row) <= 8 ? 32 : 272 / sizeof(Row);

/* Two numbers for each bucket, and for each lane a counter that takes what lies past a tile. */
static inline size_t partition_table_bytes(const hash_buckets &buckets)
{
    return (2 * buckets.count() + WARP_LANES) * sizeof(uint32_t);
}

/* A block groups one tile after another by bucket in shared memory, and appends each group to its
 * bucket. The next tile's rows are on their way meanwhile. */
template <typename Row>
static __global__ void __launch_bounds__(PARTITION_THREADS, 1)
    partition_rows(const __grid_constant__ hash_input in, hash_buckets buckets, uint32_t tile)
{
    constexpr int ITEMS = PARTITION_ITEMS<Row>;
    constexpr int SHARE = BINS / PARTITION_THREADS;
    __shared__ uint32_t warp_totals[WARP_LANES];
    Row *staged = &launch_shared<Row>();
    auto *moves = reinterpret_cast<uint32_t *>(staged + tile); /* from the tile to the output */
    uint32_t *starts = moves + buckets.count();
    auto bucket_of = [&](const Row &row) { return hash_of(row.key()) >> (32 - buckets.bits); };
    auto each_own_bucket = [&](auto take) {
        WKI_UNROLL
        for (int i = 0; i < SHARE; i++)
            if (threadIdx.x + i * PARTITION_THREADS < buckets.count())
                take(i, threadIdx.x + i * PARTITION_THREADS);
    };
    Row rows[ITEMS];
    auto load_tile = [&](uint32_t first) {
        in.load<PARTITION_THREADS>(rows, first + threadIdx.x,
                                   min(first + tile, (uint32_t)in.job.count));
    };
    load_tile(blockIdx.x * tile);
    each_own_bucket([&](int, uint32_t bucket) { starts[bucket] = 0; });
    for (uint32_t first = blockIdx.x * tile; first < in.job.count; first += gridDim.x * tile) {
        uint32_t count = min((uint32_t)in.job.count - first, tile);
        int left = (int)count - (int)threadIdx.x;
        __syncthreads();
        auto take_place = [&](int i) {
            bool is_there = i * PARTITION_THREADS < left;
            return atomicAdd(
                &starts[is_there ? bucket_of(rows[i]) : buckets.count() + lane_index()], 1U);
        };
        WKI_UNROLL
        for (int i = 0; i < ITEMS; i++)
            take_place(i);
        __syncthreads();

        /* A thread's buckets lie together in the tile. */
        uint32_t own = 0;
        uint32_t reserved[SHARE] = {};
        each_own_bucket([&](int i, uint32_t bucket) {
            own += starts[bucket];
            reserved[i] =
                atomicAdd(buckets.cursors + threadIdx.x + i * PARTITION_THREADS, starts[bucket]);
        });
        uint32_t before = block_scan<PARTITION_THREADS>(own, warp_totals).before;
        each_own_bucket([&](int, uint32_t bucket) {
            before += starts[bucket];
            moves[bucket] = starts[bucket] = before - starts[bucket];
        });
        __syncthreads();
        WKI_UNROLL
        for (int i = 0; i < ITEMS; i++) {
            uint32_t place = take_place(i);
            if (i * PARTITION_THREADS < left)
                staged[place] = rows[i];
        }
        each_own_bucket(
            [&](int i, uint32_t bucket) { moves[bucket] = reserved[i] - moves[bucket]; });
        __syncthreads();
        load_tile(first + gridDim.x * tile);
        each_own_bucket([&](int, uint32_t bucket) { starts[bucket] = 0; });
#pragma unroll 4
        for (uint32_t i = threadIdx.x; i < count; i += PARTITION_THREADS) {
            Row row = staged[i];
            static_cast<Row *>(buckets.rows)[moves[bucket_of(row)] + i] = row;
        }
    }
}

#endif
