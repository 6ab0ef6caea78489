/* Partitioned hash aggregation.
 *
 * A census of all rows tells how many groups there are, and how wide their totals can grow. Unless
 * the groups fit one table in shared memory, the rows are partitioned by hash into buckets whose
 * groups do. Each block then takes an equal share of the rows, bucket by bucket. Where it has had a
 * whole bucket, its totals are final. Other totals meet in a table in global memory, as do rows
 * that find no slot. */
#include "backends/cuda/clear.cuh"
#include "backends/cuda/prefetch.cuh"
#include "select/cuda/hash_table.cuh"

constexpr int HASH_WARPS = HASH_THREADS / WARP_LANES;
constexpr uint32_t MOST_GLOBAL_SLOTS = (1 << 21) - 1;
constexpr size_t STATIC_SHARED_BYTES = 1024;

/* The share of a table's slots that should be in use, and the most at which hashing still pays. */
constexpr double USUAL_LOAD = 0.4, MOST_LOAD = 0.7;

/* With fewer buckets, the lanes of a warp would meet at their counters. */
constexpr int LEAST_BUCKET_BITS = 7;

/* Atomics on one address take turns, so this many lanes do better to add their rows up first. */
constexpr uint32_t CROWDED_LANES = 10;

constexpr int BATCH = 4; /* rows that a lane takes at once */

template <typename Row> struct aggregation {
    using table = hash_table<typename Row::Key>;
    hash_input in;
    hash_buckets buckets;
    table global;
    uint32_t shared_slots;
    census *report;

    /* Every lane must call this. */
    __device__ __attribute__((noinline)) void add_globally(typename Row::Key key, bool is_wanted,
                                                           group_total total) const
    {
        uint32_t slot[] = {__umulhi(rehash(hash_of(key)), global.slots)};
        if (global.find({key}, slot, is_wanted))
            *static_cast<volatile uint64_t *>(&report->fault) = 1;
        else if (is_wanted)
            global.add(slot, {total});
    }

    /* Appends the groups of one of so many warps' slots to the output, and spoils their keys: a
     * list of the slots in use takes their place, so that no lane idles while totals are rounded.
     * Every lane must call this. */
    __device__ __forceinline__ void list_groups(const table &from, uint32_t warp,
                                                uint32_t warps) const
    {
        uint32_t share = (from.slots / warps / WARP_LANES + 1) * WARP_LANES;
        uint32_t begin = warp * share, end = min(begin + share, from.slots + 1);
        uint32_t count = 0;
        for (uint32_t slot = begin + lane_index(); slot < end; slot += WARP_LANES)
            count += from.keys[slot] != table::EMPTY;
        count = warp_sum(count);
        uint32_t at =
            __shfl_sync(ALL_LANES, lane_index() == 0 ? atomicAdd(&report->groups, count) : 0, 0);
        if (at + count > in.job.most_groups)
            return;
        for (uint32_t row = begin, listed = 0; row < end; row += WARP_LANES) {
            uint32_t slot = row + lane_index();
            auto key = slot < end ? from.keys[slot] : table::EMPTY;
            unsigned used = __ballot_sync(ALL_LANES, key != table::EMPTY);
            uint32_t own = listed + count_bits(used & lanes_through_mine()) - 1;
            listed += count_bits(used);
            __syncwarp();
            if (key == table::EMPTY)
                continue;
            from.keys[begin + own] = slot;
            key = slot < from.slots ? key : table::EMPTY;
            if (sizeof key == in.key_bytes)
                static_cast<typename Row::Key *>(in.job.distinct)[at + own] = key;
            else
                wki_put_integer(in.key_bytes == 1 ? WK_U8 : WK_U16, in.job.distinct, at + own, key);
        }
        __syncwarp();
        for (uint32_t i = lane_index(); i < count; i += WARP_LANES)
            in.job.results[at + i] = result_of(
                in, from.format, from.total_at((uint32_t)from.keys[begin + i]), &report->fault);
    }

    /* Every thread of the block must call this. */
    __device__ __forceinline__ void flush(const table &own) const
    {
        for (uint32_t slot = threadIdx.x; slot - lane_index() <= own.slots; slot += HASH_THREADS) {
            bool is_used = slot <= own.slots && own.keys[slot] != table::EMPTY;
            add_globally(own.key_at(slot), is_used, is_used ? own.total_at(slot) : group_total{});
        }
    }

    /* The bucket that holds this row. */
    __device__ uint32_t bucket_at(uint32_t row) const
    {
        uint32_t bucket = 0;
        for (uint32_t step = buckets.count() / 2; step > 0; step /= 2)
            bucket += buckets.starts[bucket + step] <= row ? step : 0;
        return bucket;
    }

    /* A block's first row. It moves a little if that keeps a bucket whole. */
    __device__ uint32_t share_start(uint32_t block) const
    {
        auto row = (uint32_t)(in.job.count * block / gridDim.x);
        const uint32_t *bounds = buckets.starts + bucket_at(row);
        uint32_t nearest = row - bounds[0] < bounds[1] - row ? bounds[0] : bounds[1];
        return max(nearest, row) - min(nearest, row) <= in.job.count / gridDim.x / 24 ? nearest
                                                                                      : row;
    }

    /* Every thread of the block must call this. */
    __device__ __forceinline__ void add_rows(const table &own, uint32_t begin, uint32_t end) const
    {
        constexpr uint32_t STEP = BATCH * HASH_THREADS;
        for (; begin < end; begin += STEP) {
            uint32_t first = begin + threadIdx.x;
            Row rows[BATCH];
            auto prefetch_next = [&](const void *array, uint32_t item_bytes) {
                size_t at = size_t{begin + STEP} * item_bytes + threadIdx.x * CACHE_LINE_BYTES;
                if (threadIdx.x < STEP / CACHE_LINE_BYTES * item_bytes &&
                    at < in.job.count * item_bytes)
                    prefetch_line(static_cast<const char *>(array) + at);
            };
            if (buckets.bits) {
                load_strided<HASH_THREADS, Row>(rows, buckets.rows, first, end);
                prefetch_next(buckets.rows, sizeof(Row));
            } else {
                in.load(rows, first, end);
                prefetch_next(in.job.keys, in.key_bytes);
                prefetch_next(in.job.values, in.value_bytes);
            }
            if (first - lane_index() < end)
                add_batch(own, rows, (int)(end - first));
        }
    }

    /* Row i exists if i * HASH_THREADS is below left. Every lane must call this. One with nothing
     * to add adds zero, which spares branches. */
    __device__ __forceinline__ void add_batch(const table &own, const Row (&rows)[BATCH],
                                              int left) const
    {
        typename Row::Key keys[BATCH];
        uint32_t slots[BATCH];
        WKI_UNROLL
        for (int i = 0; i < BATCH; i++) {
            keys[i] = rows[i].key();
            slots[i] = __umulhi(hash_of(keys[i]) << buckets.bits, own.slots);
        }
        constexpr unsigned ALL_ROWS = (1U << BATCH) - 1;
        unsigned there = (1U << min(max(left + HASH_THREADS - 1, 0) / HASH_THREADS, BATCH)) - 1;
        unsigned lost = own.find(keys, slots, there);
        group_total totals[BATCH];
        make_totals(in, own.format, rows, totals);
        auto drop = [&](int i, bool drops) {
            totals[i] = drops ? group_total{} : totals[i];
            slots[i] = drops ? lane_index() : slots[i];
        };
        if (__any_sync(ALL_LANES, lost || there != ALL_ROWS)) {
            WKI_UNROLL
            for (int i = 0; i < BATCH; i++) {
                if (__any_sync(ALL_LANES, lost != 0))
                    add_globally(keys[i], lost >> i & 1, totals[i]);
                drop(i, (lost | ~there) >> i & 1);
            }
        }
        WKI_UNROLL
        for (int leader = 0; leader < 2; leader++) {
            uint32_t slot = __shfl_sync(ALL_LANES, slots[leader], leader);
            if (count_bits(__ballot_sync(ALL_LANES, slots[leader] == slot)) < CROWDED_LANES)
                break;
            group_total crowd = {};
            WKI_UNROLL
            for (int i = 0; i < BATCH; i++) {
                group_total more = slots[i] == slot ? totals[i] : group_total{};
                crowd = {crowd.sum + more.sum, crowd.count + more.count,
                         crowd.specials | more.specials};
                drop(i, slots[i] == slot);
            }
            crowd = total_in_warp(crowd);
            totals[leader] = lane_index() == leader ? crowd : totals[leader];
            slots[leader] = lane_index() == leader ? slot : slots[leader];
        }
        own.add(slots, totals);
    }
};

template <typename Row>
static __global__ void clear_table(const __grid_constant__ aggregation<Row> work)
{
    work.global.clear(blockIdx.x * HASH_THREADS + threadIdx.x, gridDim.x * HASH_THREADS);
}

template <typename Row>
static __global__ void __launch_bounds__(HASH_THREADS)
    aggregate(const __grid_constant__ aggregation<Row> work)
{
    auto *keys = &launch_shared<typename Row::Key>();
    const typename aggregation<Row>::table own = {
        keys, reinterpret_cast<uint32_t *>(keys + work.shared_slots + 1), work.shared_slots,
        work.global.format};
    uint32_t begin = work.share_start(blockIdx.x);
    uint32_t end = work.share_start(blockIdx.x + 1);
    for (const uint32_t *bounds = work.buckets.starts + work.bucket_at(begin); begin < end;
         bounds++) {
        uint32_t stop = min(bounds[1], end);
        if (stop == begin)
            continue;
        __syncthreads();
        own.clear(threadIdx.x, HASH_THREADS);
        __syncthreads();
        work.add_rows(own, begin, stop);
        __syncthreads();
        if (begin == bounds[0] && stop == bounds[1])
            work.list_groups(own, warp_index(), HASH_WARPS);
        else
            work.flush(own);
        begin = stop;
    }
}

template <typename Row>
static __global__ void __launch_bounds__(HASH_THREADS)
    list_global_groups(const __grid_constant__ aggregation<Row> work)
{
    work.list_groups(work.global, blockIdx.x * HASH_WARPS + warp_index(), gridDim.x * HASH_WARPS);
    const volatile census *report = work.report;
    if (is_last_block(&work.report->blocks_done) && threadIdx.x == 0 && !report->fault &&
        report->groups <= work.in.job.most_groups)
        *work.in.job.group_count = report->groups;
}

/* False if no format holds every total. */
static bool choose_format(const hash_input &in, const census &taken, total_format *format)
{
    int unit = EXPONENT_BIAS - (int)taken.below;
    int value_bits = in.job.op == WK_OP_COUNT ? 0 : (int)taken.above - EXPONENT_BIAS - unit;
    uint32_t largest_group = 0;
    for (uint32_t rows : taken.bins)
        largest_group = (uint32_t)wki_max(largest_group, rows);
    int sum_bits = value_bits + 32 - __builtin_clz(largest_group) + 1;
    *format = {value_bits > 0 ? (sum_bits + 31) / 32 : 0,
               in.job.op != WK_OP_SUM,
               taken.has_specials != 0,
               unit,
               {ldexp(0x1.8p52, unit), ldexp(0x1.8p52, unit + HALF_BITS)}};
    return value_bits <= 0 || (value_bits <= WKI_FIXED_BITS && isfinite(2 * format->rounders[1]));
}

/* False if the groups are too many. */
template <typename Row>
static bool size_tables(const wki_cuda_device *gpu, double groups, aggregation<Row> *work)
{
    size_t slot_bytes = sizeof(typename Row::Key) + 4 * work->global.format.columns();
    size_t room = (gpu->block_shared_bytes - STATIC_SHARED_BYTES) / slot_bytes / 4 * 4 - 1;
    int &bits = work->buckets.bits;
    bits = groups <= USUAL_LOAD * (double)room ? 0 : LEAST_BUCKET_BITS;
    while (bits && bits < BIN_BITS && groups > USUAL_LOAD * (double)(room << bits))
        bits++;
    work->shared_slots =
        (uint32_t)wki_min(room, ((size_t)(64 * groups) >> bits) | (2 * LEAST_SLOTS - 1));
    work->global.slots =
        (uint32_t)wki_min(MOST_GLOBAL_SLOTS, (size_t)(4 * groups) | (2 * LEAST_SLOTS - 1));
    return groups <= MOST_LOAD * (double)(room << bits) &&
           1.1 * groups <= (double)work->in.job.most_groups;
}

template <typename Row>
static cudaError_t launch_aggregation(const wki_cuda_device *gpu, const aggregation<Row> &work)
{
    launch_shape over_table = striding_grid(gpu, work.global.slots / 4, HASH_THREADS);
    cudaError_t error =
        launch_kernel(gpu, place_buckets, {1, HASH_THREADS, 0}, work.report, work.buckets);
    size_t counter_bytes = partition_table_bytes(work.buckets);
    size_t tile =
        wki_min(PARTITION_THREADS * PARTITION_ITEMS<Row>,
                (gpu->block_shared_bytes - STATIC_SHARED_BYTES - counter_bytes) / sizeof(Row));
    auto blocks = (size_t)gpu->multiprocessors;
    if (error == cudaSuccess && work.buckets.bits)
        error = launch_kernel(gpu, partition_rows<Row>,
                              {blocks, PARTITION_THREADS, tile * sizeof(Row) + counter_bytes},
                              work.in, work.buckets, (uint32_t)tile);
    if (error == cudaSuccess)
        error = launch_kernel(gpu, clear_table<Row>, over_table, work);
    size_t table_bytes =
        (work.shared_slots + 1) * (sizeof(typename Row::Key) + 4 * work.global.format.columns());
    if (error == cudaSuccess)
        error = launch_kernel(gpu, aggregate<Row>, {blocks, HASH_THREADS, table_bytes}, work);
    return error == cudaSuccess ? launch_kernel(gpu, list_global_groups<Row>, over_table, work)
                                : error;
}

static wk_status read_report(wk_context *ctx, cudaError_t error, const census *d_report,
                             census *report)
{
    wk_status st = wki_cuda_check(ctx, error, "grouping by hash");
    return st == WK_OK ? wki_gpu_copy(ctx, report, WK_HOST, d_report, WK_DEVICE, sizeof *report)
                       : st;
}

template <int KEY_WORDS, int VALUE_WORDS>
static wk_status group_rows(wk_context *ctx, const hash_input &in, wki_layout *scratch,
                            size_t *found)
{
    using Row = hash_row<KEY_WORDS, VALUE_WORDS>;
    const wki_cuda_device *gpu = wki_cuda_of(ctx);
    aggregation<Row> work = {in,
                             {0, take<uint32_t>(scratch, BINS + 1), take<uint32_t>(scratch, BINS),
                              take<Row>(scratch, in.job.count)},
                             {take<typename Row::Key>(scratch, MOST_GLOBAL_SLOTS + 1),
                              take<uint32_t>(scratch, (Row::HAS_VALUE ? MOST_COLUMNS : 1) *
                                                          size_t{MOST_GLOBAL_SLOTS + 1}),
                              0,
                              {}},
                             0,
                             take<census>(scratch, 1)};
    if (wki_planning(scratch))
        return WK_OK;
    census report;
    cudaError_t error =
        launch_after_clearing(gpu, work.report, sizeof report, take_census<Row>,
                              striding_grid(gpu, in.job.count, HASH_THREADS), in, work.report);
    wk_status st = read_report(ctx, error, work.report, &report);
    if (st != WK_OK || !choose_format(in, report, &work.global.format) ||
        !size_tables(gpu, estimate_groups(report), &work))
        return st;
    st = read_report(ctx, launch_aggregation(gpu, work), work.report, &report);
    if (st == WK_OK && !report.fault && report.groups <= in.job.most_groups)
        *found = report.groups;
    return st;
}

wk_status wki_cuda_group_by_hashing(wk_context *ctx, const wki_hash_job *job, wki_layout *scratch,
                                    size_t *found)
{
    static constexpr decltype(&group_rows<1, 0>) by_words[2][3] = {
        {group_rows<1, 0>, group_rows<1, 1>, group_rows<1, 2>},
        {group_rows<2, 0>, group_rows<2, 1>, group_rows<2, 2>}};
    hash_input in = {*job,
                     wki_key_order_for(job->key_type, false),
                     (uint32_t)wki_type_bytes(job->key_type),
                     job->has_values ? (uint32_t)wki_type_bytes(job->value_type) : 0,
                     job->has_values && wki_type_is_float(job->value_type),
                     wki_type_is_signed_integer(job->value_type)};
    *found = 0;
    return by_words[in.key_bytes / 8][in.value_bytes / 4](ctx, in, scratch, found);
}
