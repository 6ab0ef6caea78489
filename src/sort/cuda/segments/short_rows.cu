/* Rows of up to 512 keys of any type, with any payload. A warp sorts as many as fill its 512 slots,
 * each row padded to a power of two, by a network on 32-bit tags: some of a key's bits above its
 * column, so that the sort is stable.
 *
 * The first round takes the highest bits that vary. If the order is wrong after that, further
 * rounds take all of them from the lowest up, as in an LSD radix sort. */
#include "sort/cuda/methods.h"
#include "sort/cuda/network.cuh"

static_assert(WKI_SHORT_ROW_KEYS == WARP_KEYS);

struct rows_job {
    wki_sort_arrays arrays;
    key_format format;
    size_t rows;
    uint32_t length, column_bits;
    uint32_t value_bytes, order_bytes;
    bool order_from_zero;
};

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares j
#define EACH_SLOT(j) WKI_UNROLL for (int j = 0; j < LANE_KEYS; j++)

/* DENSE if there is no padding, which spares a third of the work. */
template <typename Radix, bool DENSE> struct warp_of_rows {
    const rows_job &job;
    Radix *keys;       /* as given, by slot */
    uint32_t *sources; /* for each slot, that of the key which belongs there */
    size_t first;      /* item */
    uint32_t slots;    /* of the rows that exist */
    uint32_t column_mask = (1U << job.column_bits) - 1;

    __device__ bool holds(uint32_t slot) const
    {
        return DENSE || (slot < slots && (slot & column_mask) < job.length);
    }

    __device__ uint32_t item_of(uint32_t slot) const
    {
        return DENSE ? slot : (slot >> job.column_bits) * job.length + (slot & column_mask);
    }

    /* Loads and stores take every 32nd slot. */
    WKI_DEVICE uint32_t strided(int j)
    {
        return j * WARP_LANES + lane_index();
    }

    __device__ void load() const
    {
        with_stored_type<Radix>(job.format, [&](auto type) {
            const auto *given = static_cast<const decltype(type) *>(job.arrays.keys) + first;
            Radix loaded[LANE_KEYS];
            EACH_SLOT(j)
            loaded[j] = given[holds(strided(j)) ? item_of(strided(j)) : 0];
            EACH_SLOT(j)
            keys[padded(strided(j))] = loaded[j];
        });
        __syncwarp();
    }

    __device__ bool any_out_of_order(const Radix (&own)[LANE_KEYS]) const
    {
        Radix next_lanes = __shfl_down_sync(ALL_LANES, own[0], 1);
        bool found = false;
        EACH_SLOT(j)
        found |= ((lane_index() * LANE_KEYS + j + 1) & column_mask) != 0 &&
                 own[j] > (j + 1 < LANE_KEYS ? own[(j + 1) % LANE_KEYS] : next_lanes);
        return __any_sync(ALL_LANES, found);
    }

    /* A lane has 16 consecutive slots here. If those are several rows, the row's number leads the
     * tag. */
    __device__ void sort() const
    {
        const uint32_t mine = lane_index() * LANE_KEYS;
        const int slot_bits = max((int)job.column_bits, 4), width = 32 - slot_bits;
        uint32_t from[LANE_KEYS];
        EACH_SLOT(j)
        from[j] = mine + j;
        int lowest = 0, end = 0, shift = 0;
        for (int round = 0; round < 2 || shift + width < end; round++) {
            Radix own[LANE_KEYS];
            with_radix_key<Radix>(job.format, job.format.stable, [&](auto radix_key_of) {
                EACH_SLOT(j)
                own[j] = radix_key_of(keys[padded(from[j])]);
            });
            if (round == 0) {
                Radix varying = 0, any = __shfl_sync(ALL_LANES, own[0], 0);
                EACH_SLOT(j)
                varying |= own[j] ^ any;
                varying = warp_or(varying);
                lowest = varying ? lowest_bit(varying) : 0;
                end = bit_length(varying);
            }
            if (!DENSE && job.length <= column_mask) {
                EACH_SLOT(j)
                own[j] = ((mine + j) & column_mask) < job.length ? own[j] : ~Radix{};
            }
            if (round == 1 && !any_out_of_order(own))
                return;
            shift = round == 0 ? max(end - width, lowest) : round == 1 ? lowest : shift + width;

            uint32_t tags[LANE_KEYS];
            EACH_SLOT(j)
            tags[j] = (uint32_t)(own[j] >> shift) << slot_bits | ((mine + j) & column_mask);
            if (job.column_bits < 4) {
                EACH_SLOT(j)
                tags[j] = __funnelshift_r(tags[j] & ~column_mask, j >> job.column_bits,
                                          4 - job.column_bits) |
                          (j & column_mask);
            }
            sort_in_team(tags, 1 << (slot_bits - 4));
            EACH_SLOT(j)
            from[j] = ((mine + j) & ~column_mask) | (tags[j] & column_mask);
            if (round > 0) {
                EACH_SLOT(j)
                from[j] = sources[padded(from[j])];
                __syncwarp();
            }
            EACH_SLOT(j)
            sources[padded(mine) + j] = from[j];
            __syncwarp();
            if (round == 0 && shift == lowest)
                return;
        }
    }

    /* Every value is read before any is written, since the sort may be in place. */
    template <typename T, typename ValueOf> __device__ void store(void *to, ValueOf value_of) const
    {
        T values[LANE_KEYS];
        EACH_SLOT(j)
        values[j] = (T)value_of(holds(strided(j)) ? sources[padded(strided(j))] : 0);
        __syncwarp();
        EACH_SLOT(j)
        if (holds(strided(j)))
            (static_cast<T *>(to) + first)[item_of(strided(j))] = values[j];
    }

    template <typename T> __device__ void store_payload() const
    {
        const T *values = static_cast<const T *>(job.arrays.values);
        if (job.value_bytes)
            store<T>(job.arrays.sorted_values,
                     [&](uint32_t slot) { return (values + first)[item_of(slot)]; });
        else if (job.order_from_zero)
            store<T>(job.arrays.order, [&](uint32_t slot) { return first + item_of(slot); });
        else
            store<T>(job.arrays.order, [&](uint32_t slot) { return slot & column_mask; });
    }
};

template <typename Radix, bool DENSE>
static __global__ void __launch_bounds__(SHORT_THREADS)
    sort_short_rows(const __grid_constant__ rows_job job)
{
    constexpr int WARPS = SHORT_THREADS / WARP_LANES, ROOM = WARP_KEYS + WARP_KEYS / 32;
    __shared__ Radix keys[WARPS][ROOM];
    __shared__ uint32_t sources[WARPS][ROOM];
    await_earlier_work();
    size_t rows = WARP_KEYS >> job.column_bits, first_row = warp_in_grid<SHORT_THREADS>() * rows;
    if (first_row >= job.rows)
        return;
    const warp_of_rows<Radix, DENSE> warp = {
        job, keys[warp_index()], sources[warp_index()], first_row * job.length,
        (uint32_t)wki_min(rows, job.rows - first_row) << job.column_bits};
    warp.load();
    warp.sort();
    if (job.arrays.sorted_keys)
        with_stored_type<Radix>(job.format, [&](auto type) {
            warp.template store<decltype(type)>(
                job.arrays.sorted_keys, [&](uint32_t slot) { return warp.keys[padded(slot)]; });
        });
    if (job.value_bytes + job.order_bytes == 8)
        warp.template store_payload<uint64_t>();
    else if (job.value_bytes + job.order_bytes == 4)
        warp.template store_payload<uint32_t>();
}

cudaError_t wki_sort_short_rows(const wki_sort_run *run)
{
    const wki_sort_shape &shape = *run->shape;
    rows_job job = {*run->arrays,
                    key_format::of(shape),
                    shape.count / shape.row_length,
                    (uint32_t)shape.row_length,
                    0,
                    (uint32_t)shape.value_size,
                    (uint32_t)shape.order_bytes,
                    shape.order_from_zero};
    job.arrays.sorted_keys = shape.writes_keys ? job.arrays.sorted_keys : nullptr;
    while (job.length > 1U << job.column_bits)
        job.column_bits++;
    size_t blocks = wki_divide_up(job.rows << job.column_bits, (size_t)SHORT_THREADS * LANE_KEYS);
    bool dense = job.length == 1U << job.column_bits && shape.count % WARP_KEYS == 0;
    auto *narrow = dense ? sort_short_rows<uint32_t, true> : sort_short_rows<uint32_t, false>;
    auto *wide = dense ? sort_short_rows<uint64_t, true> : sort_short_rows<uint64_t, false>;
    return launch_chained(run->gpu, job.format.bytes == 8 ? wide : narrow,
                          {blocks, SHORT_THREADS, 0}, job);
}
